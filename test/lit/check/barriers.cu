// REQUIRES: nvcc
// RUN: %planted -O1 -lineinfo -arch=compute_80
// RUN: %planted -G -arch=compute_80
#include "planted.h"
#include <cooperative_groups.h>

const u32 FULL = ~0u;

__global__ void one_warp_less(u32* out, u32 limit) {
  if (threadIdx.x < limit) {
    out[threadIdx.x] = 1;
    __syncthreads();  // BUG: barrier-divergence
  }
  out[threadIdx.x] += 2;
  __syncthreads();
  out[threadIdx.x] += 3;
}
// The stray barrier is the later one in the source.
__global__ void in_loop(u32* out, u32 limit, u32 rounds) {
#pragma unroll 1
  for (u32 round = 0; round < rounds; round++) {
    __syncthreads();
    out[threadIdx.x] += 1;
    if (threadIdx.x < limit) __syncthreads_or(out[threadIdx.x]);  // BUG: barrier-divergence
  }
}
__global__ void not_a_member(u32* out, u32 members) {
  out[threadIdx.x] = __shfl_sync(members, threadIdx.x, 0);  // BUG: barrier-divergence
}
__global__ void absent_members(u32* out, u32 members) {
  if (threadIdx.x < 16) out[threadIdx.x] = __ballot_sync(members, 1);  // BUG: barrier-divergence
  __syncthreads();
  out[threadIdx.x] += 1;
}
template <u32 half> __global__ void two_masks(u32* out, bool bug) {
  u32 own = threadIdx.x & 16;
  out[threadIdx.x] = __any_sync(bug && own == half ? FULL : 0xFFFFu << own, 1);  // BUG: barrier-divergence
}
__global__ void short_count(u32 count) {
  if (threadIdx.x < 32) asm volatile("bar.sync 1, %0;" ::"r"(count));  // BUG: barrier-divergence
  __syncthreads();
}
__global__ void waits_in_vain(volatile u32* flag, u32 value) {
  if (blockIdx.x) *flag = value;
  else while (!*flag) {}  // BUG: barrier-divergence
}

// What only looks wrong.
__global__ void leave_early(u32* out) {
  if (threadIdx.x % 3) return;
  __syncthreads();
  out[threadIdx.x] = __ballot_sync(FULL, 1);
}

// With -G, these copy fields that were never set.
__global__ void groups() {
  cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block()).sync();
  if (threadIdx.x & 1) cooperative_groups::coalesced_threads().sync();
}

template <bool bug> static void test(u32* scratch) {
  one_warp_less<<<1, 64>>>(scratch, bug ? 32 : 64);
  in_loop<<<1, 64>>>(scratch, bug ? 7 : 64, 3);
  not_a_member<<<1, 32>>>(scratch, FULL >> bug);
  absent_members<<<1, 32>>>(scratch, bug ? FULL : 0xFFFF);
  two_masks<0><<<1, 32>>>(scratch, bug);
  two_masks<16><<<1, 32>>>(scratch, bug);
  short_count<<<1, 64>>>(32 << bug);
  groups<<<1, 32>>>();
  leave_early<<<1, 70>>>(scratch);
  cudaMemset(scratch, 0, 4);
  waits_in_vain<<<2, 32>>>(scratch, !bug);
}
