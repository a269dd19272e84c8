// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// Refused launches and bad arguments: the right code, nothing runs, the error stays until cudaGetLastError
// reads it (even across calls that succeed), and the device is still usable afterwards.
#include "check.h"
__device__ u32 runs;
__global__ void count() { atomicAdd(&runs, 1); }
__global__ void __launch_bounds__(64) count_bounded() { atomicAdd(&runs, 1); }

static void refused(const char* what, bool also_resources = false) {
  cudaError_t e = cudaPeekAtLastError();
  // Which of these codes a refused launch gets has varied between CUDA releases.
  if (e != cudaErrorInvalidConfiguration && e != cudaErrorInvalidValue && !(also_resources && e == cudaErrorLaunchOutOfResources))
    FAIL("%s gave %d", what, (int)e);
  CK(cudaDeviceSynchronize());
  CK_IS(cudaPeekAtLastError(), e);
  CK_IS(cudaGetLastError(), e);
  CK(cudaGetLastError());
}
#define FAILS(call, code) do { CK_IS(call, code); CK_IS(cudaGetLastError(), code); CK(cudaGetLastError()); } while (0)

static void test() {
  cudaDeviceProp p;
  int devices = 0;
  CK(cudaGetDeviceCount(&devices));
  CK(cudaGetDeviceProperties(&p, 0));
  EQ(p.warpSize, 32, 0);
  EQ(p.maxThreadsPerBlock, 1024, 0);
  count<<<1, 1025>>>();                                refused("1025 threads");
  count<<<1, dim3(32, 33)>>>();                        refused("32x33 threads");
  count<<<1, dim3(1, 1, p.maxThreadsDim[2] + 1)>>>();  refused("block too deep");
  count<<<1, 0>>>();                                   refused("empty block");
  count<<<dim3(4, 0), 32>>>();                         refused("empty grid");
  count<<<dim3(1, p.maxGridSize[1] + 1u), 1>>>();      refused("grid too tall");
  count<<<1, 1, p.sharedMemPerBlock + 1>>>();          refused("too much shared memory");
  count_bounded<<<1, 65>>>();                          refused("beyond the launch bounds", true);

  Buf<u32> d(4);
  u32 host[4] = {};
  void* huge = nullptr;
  FAILS(cudaMalloc(&huge, 1ull << 60), cudaErrorMemoryAllocation);
  FAILS(cudaSetDevice(devices), cudaErrorInvalidDevice);
  FAILS(cudaMemcpy(d.p, host, 4, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemcpy2D(d.p, 4, host, 4, 8, 2, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  FAILS(cudaMemcpyToSymbol(runs, host, 8), cudaErrorInvalidValue);
  CK(cudaFree(nullptr));
  EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
  EXPECT(!strcmp(cudaGetErrorString((cudaError_t)998), "unrecognized error code"));

  count<<<2, 33>>>();
  SYNC();
  CK(cudaMemcpyFromSymbol(host, runs, 4));
  EQ(host[0], 66, 0);
  for (u32 x : d.get()) EQ(x, POISON, 0);
}
