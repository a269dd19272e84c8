// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Threads, whole warps and whole blocks that return before a barrier. The PTX ISA (exit, barrier) says that
// exited threads do not hold up a barrier of the whole block.
#include "check.h"
const u32 T = 128;

__global__ void reverse_range(u32* out, u32 lo, u32 hi) {
  __shared__ u32 s[T];
  u32 t = threadIdx.x;
  if (blockIdx.x == 1 || t < lo || t >= hi) return;
  s[t] = mix(blockIdx.x * T + t);
  __syncthreads();
  out[blockIdx.x * T + t] = s[lo + hi - 1 - t];
}

__global__ void shrinking_sum(u32* out) {
  __shared__ u32 s[T];
  u32 t = threadIdx.x;
  s[t] = mix(t);
  for (u32 half = blockDim.x / 2; half; half /= 2) {
    __syncthreads();
    if (t >= half) { out[t] = s[t]; return; }
    s[t] += s[t + half];
  }
  out[0] = s[0];
}

static void test() {
  const u32 ranges[][2] = {{0, 128}, {0, 1}, {0, 45}, {1, 64}, {37, 101}, {96, 128}, {127, 128}, {5, 5}};
  for (auto& r : ranges) {
    Buf<u32> d(3 * T);
    reverse_range<<<3, T>>>(d.p, r[0], r[1]);
    auto out = d.get();
    for (u32 i = 0; i < 3 * T; i++) {
      u32 b = i / T, t = i % T;
      EQ(out[i], b == 1 || t < r[0] || t >= r[1] ? POISON : mix(b * T + r[0] + r[1] - 1 - t), i);
    }
  }
  Buf<u32> d(T);
  shrinking_sum<<<1, T>>>(d.p);
  auto sums = d.get(), s = mixed(T);
  for (u32 half = T / 2; half; half /= 2)
    for (u32 t = 0; t < half; t++) s[t] += s[t + half];
  for (u32 t = 0; t < T; t++) EQ(sums[t], s[t], t);
}
