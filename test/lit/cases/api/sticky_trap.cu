// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// A trap that no thread reaches is harmless. One that a thread reaches ends the kernel, not the process, though
// other threads wait at a barrier; later calls give the same error and cudaGetLastError does not cure it.
#include "check.h"
__device__ u32 passed;

__global__ void kernel(u32 victim) {
  if (blockIdx.x * blockDim.x + threadIdx.x == victim) __trap();
  __syncthreads();
  atomicAdd(&passed, 1);
}

static void test() {
  u32 n = 0;
  kernel<<<4, 64>>>(256);
  SYNC();
  CK(cudaMemcpyFromSymbol(&n, passed, sizeof n));
  EQ(n, 256, 0);

  kernel<<<4, 64>>>(170);
  cudaError_t e = cudaDeviceSynchronize();
  if (e != cudaErrorLaunchFailure && e != cudaErrorIllegalInstruction) { FAIL("the trap gave %d", (int)e); return; }
  CK_IS(cudaGetLastError(), e);
  CK_IS(cudaDeviceSynchronize(), e);
  CK_IS(cudaStreamSynchronize(0), e);
  void* p;
  CK_IS(cudaMalloc(&p, 16), e);
  CK_IS(cudaMemcpyFromSymbol(&n, passed, sizeof n), e);
  kernel<<<1, 1>>>(256);
  CK_IS(cudaDeviceSynchronize(), e);
}
