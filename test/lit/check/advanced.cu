// REQUIRES: nvcc
// RUN: %planted -O1 -lineinfo -arch=compute_90
#include "planted.h"
#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;

#define KERNEL template <bool bug> __global__ void

KERNEL two_stages(const u32* in, u32* out) {
  __shared__ u32 s[2][32];
  for (int stage = 0; stage < 2; stage++) {
    __pipeline_memcpy_async(&s[stage][threadIdx.x], &in[threadIdx.x], 4);
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  __syncthreads();
  out[threadIdx.x] = s[0][threadIdx.x ^ 1];
  if (!bug) __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] += s[1][threadIdx.x ^ 1];  // BUG: race
}
KERNEL whole_grid(u32* out) {
  out[blockIdx.x] = 1;
  cg::this_grid().sync();
  u32 other = out[blockIdx.x ^ 1];
  if (!bug) cg::this_grid().sync();
  out[blockIdx.x] = other + 1;  // BUG: race
}
KERNEL __cluster_dims__(2) remote(u32* out, u32 index) {
  __shared__ u32 s[32];
  auto cluster = cg::this_cluster();
  u32* other = cluster.map_shared_rank(s, cluster.block_rank() ^ 1);
  s[threadIdx.x] = blockIdx.x;
  cluster.sync();
  u32 value = other[threadIdx.x];
  value += other[index];  // BUG: out-of-bounds
  if (!bug) cluster.sync();
  s[threadIdx.x] = value + 7;  // BUG: race
  cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] = s[0];
}
__global__ void fragments(const float* in, float* out, u32 stride) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::load_matrix_sync(sum, in, stride, wmma::mem_row_major);  // BUG: out-of-bounds
  wmma::store_matrix_sync(out, sum, 16, wmma::mem_col_major);
}

// nvcc loads `value` whether it was written or not.
__device__ __noinline__ bool find(const u32* in, u32& value) { return *in && (value = *in); }
__global__ void speculated(const u32* in, u32* out) {
  u32 value;
  *out = find(in, value) ? value : 7;
}

template <bool bug> static void test(u32* scratch) {
  float* matrix = zeros<float>(256);
  two_stages<bug><<<1, 32>>>(scratch + 64, scratch);
  void* arguments[] = {&scratch};
  cudaLaunchCooperativeKernel((void*)whole_grid<bug>, 4, 1, arguments);
  remote<bug><<<4, 32>>>(scratch, 31 + bug);
  fragments<<<1, 32>>>(matrix, (float*)scratch, 16 + 4 * bug);
  speculated<<<1, 1>>>((u32*)matrix, scratch);
  cudaFree(matrix);
}
