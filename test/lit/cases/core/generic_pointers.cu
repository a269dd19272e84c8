// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// One load or store whose lanes point into shared, local, global and constant memory; address-space tests;
// pointers kept in memory; round trips through a 32-bit shared address.
#include "check.h"
const u32 T = 72, B = 3, K = 6;
__constant__ u32 fixed[4] = {11, 22, 33, 44};

__device__ __noinline__ void add_to(u32* p, u32 x) { *p += x; }
__device__ __noinline__ u32 load(const u32* p) { return *p; }
__device__ __noinline__ u32 space(const void* p) { return __isShared(p) + 2 * __isLocal(p) + 4 * __isGlobal(p); }

__global__ void kernel(u32* global, u32* out) {
  __shared__ u32 shared[T];
  __shared__ u32* published[T];
  u32 t = threadIdx.x, i = blockIdx.x * T + t, local[4], *o = out + i * K;
  for (u32 j = 0; j < 4; j++) local[j] = 2000 + i + j;
  shared[t] = 1000 + i;
  global[i] = 3000 + i;
  u32* p = t % 3 == 0 ? &shared[t] : t % 3 == 1 ? &local[t % 4] : &global[i];
  add_to(p, 10000);
  o[0] = space(p);
  o[1] = shared[t] + 3 * local[t % 4] + 5 * global[i];
  o[2] = load(t % 5 ? p : &fixed[t % 4]);
  published[t] = t & 1 ? &shared[t] : &global[i];
  __syncthreads();
  atomicAdd(published[T - 1 - t], 7);
  __syncthreads();
  o[3] = *published[t];
  u32 offset = (u32)__cvta_generic_to_shared(shared) + 4 * (T - 1 - t), value;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(offset) : "memory");
  o[4] = value;
  o[5] = __cvta_shared_to_generic(offset) == &shared[T - 1 - t];
}

static void test() {
  Buf<u32> global(B * T), d(B * T * K);
  kernel<<<B, T>>>(global.p, d.p);
  auto out = d.get();
  for (u32 i = 0; i < B * T; i++) {
    u32 t = i % T, u = T - 1 - t, *o = &out[i * K];
    u32 v[3] = {1000 + i, 2000 + i + t % 4, 3000 + i};
    v[t % 3] += 10000;
    EQ(o[0], 1 << t % 3, i);
    EQ(o[1], v[0] + 3 * v[1] + 5 * v[2], i);
    EQ(o[2], t % 5 ? v[t % 3] : 11 * (t % 4 + 1), i);
    EQ(o[3], (t & 1 ? v[0] : v[2]) + 7, i);
    EQ(o[4], 1000 + i - t + u + (u % 3 ? 0 : 10000) + (u & 1 ? 7 : 0), i);
    EQ(o[5], 1, i);
  }
}
