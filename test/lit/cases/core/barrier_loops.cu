// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Barriers in loops: trip counts that differ by block (zero too), break and continue on a shared value,
// and a loop of per-thread length whose barriers lie only in the iterations that all threads run.
#include "check.h"
const u32 T = 96, B = 5;

__global__ void rotate(u32* out) {
  __shared__ u32 s[T];
  u32 t = threadIdx.x, v = mix(blockIdx.x * T + t), sum = 0;
  for (u32 r = 0; r < blockIdx.x * 3; r++) {
    s[t] = v;
    __syncthreads();
    for (u32 j = 0; j <= t % 5; j++) v += s[(t + 37 * j + r + 1) % T];
    sum ^= v + r;
    __syncthreads();
  }
  out[blockIdx.x * T + t] = v + 3 * sum;
}

__global__ void until_zero(u32* out) {
  __shared__ u32 live;
  u32 t = threadIdx.x, v = mix(t) >> (t % 16 + 3 * blockIdx.x), acc = 0;
  for (;;) {
    if (t == 0) live = 0;
    __syncthreads();
    if (v) atomicAdd(&live, 1);
    __syncthreads();
    u32 n = live;
    __syncthreads();
    if (n == 0) break;
    v >>= 1;
    acc = acc * 3 + n;
    if (n & 1) continue;
    __syncthreads();
    acc += t;
  }
  out[blockIdx.x * T + t] = acc;
}

__global__ void ragged(u32* out, u32 common) {
  __shared__ u32 s[T];
  u32 t = threadIdx.x, v = mix(t);
#pragma unroll 1
  for (u32 i = 0; i < common + t % 4; i++) {
    if (i < common) {
      s[t] = v;
      __syncthreads();
      v += s[T - 1 - t];
      __syncthreads();
    }
    v = v * 5 + t;
  }
  out[t] = v;
}

static void test() {
  Buf<u32> d1(B * T), d2(B * T), d3(T);
  rotate<<<B, T>>>(d1.p);
  until_zero<<<B, T>>>(d2.p);
  ragged<<<1, T>>>(d3.p, 3);
  auto rotated = d1.get(), counted = d2.get(), uneven = d3.get();
  for (u32 b = 0; b < B; b++) {
    vector<u32> v = mixed(T, b * T), sum(T), acc(T);
    for (u32 r = 0; r < b * 3; r++) {
      auto s = v;
      for (u32 t = 0; t < T; t++) {
        for (u32 j = 0; j <= t % 5; j++) v[t] += s[(t + 37 * j + r + 1) % T];
        sum[t] ^= v[t] + r;
      }
    }
    for (u32 t = 0; t < T; t++) EQ(rotated[b * T + t], v[t] + 3 * sum[t], b * T + t);
    for (u32 t = 0; t < T; t++) v[t] = mix(t) >> (t % 16 + 3 * b);
    while (u32 n = T - std::count(v.begin(), v.end(), 0u))
      for (u32 t = 0; t < T; t++) v[t] >>= 1, acc[t] = acc[t] * 3 + n + (n & 1 ? 0 : t);
    for (u32 t = 0; t < T; t++) EQ(counted[b * T + t], acc[t], b * T + t);
  }
  auto v = mixed(T);
  for (int i = 0; i < 3; i++) {
    auto s = v;
    for (u32 t = 0; t < T; t++) v[t] = (v[t] + s[T - 1 - t]) * 5 + t;
  }
  for (u32 t = 0; t < T; t++) {
    for (u32 i = 0; i < t % 4; i++) v[t] = v[t] * 5 + t;
    EQ(uneven[t], v[t], t);
  }
}
