// REQUIRES: nvcc
// RUN: %cuda_program --targets=native && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// cuda::barrier in shared memory (mbarrier): many phases, arrive apart from wait, arrive_and_drop, and
// cuda::memcpy_async that completes on the barrier.
#include "check.h"
#include <cooperative_groups.h>
#include <cuda/barrier>
#pragma nv_diag_suppress static_var_with_dynamic_init
typedef cuda::barrier<cuda::thread_scope_block> Barrier;
const u32 T = 80, B = 2, ROUNDS = 6, TILES = 3;

// Ten threads drop out at the end of each round.
__global__ void phases(u32* out) {
  __shared__ Barrier barrier;
  __shared__ u32 s[T];
  u32 t = threadIdx.x, v = mix(t);
  if (t == 0) init(&barrier, T);
  __syncthreads();
  for (u32 r = 0, live = T; r < ROUNDS; r++, live -= 10) {
    s[t] = v;
    auto token = barrier.arrive();
    v *= 3;
    barrier.wait(std::move(token));
    v += s[live - 1 - t];
    if (t >= live - 10) { barrier.arrive_and_drop(); break; }
    barrier.arrive_and_wait();
  }
  out[blockIdx.x * T + t] = v;
}

__global__ void staged(const u32* in, u32* out) {
  __shared__ Barrier barrier;
  __shared__ __align__(16) u32 s[T];
  auto block = cooperative_groups::this_thread_block();
  u32 t = threadIdx.x, sum = 0;
  if (t == 0) init(&barrier, T);
  block.sync();
  for (u32 tile = 0; tile < TILES; tile++) {
    cuda::memcpy_async(block, s, in + (blockIdx.x * TILES + tile) * T, cuda::aligned_size_t<16>(sizeof s), barrier);
    barrier.arrive_and_wait();
    sum = sum * 5 + s[T - 1 - t];
    block.sync();
  }
  out[blockIdx.x * T + t] = sum;
}

static void test() {
  Buf<u32> in(mixed(B * TILES * T)), d1(B * T), d2(B * T);
  phases<<<B, T>>>(d1.p);
  staged<<<B, T>>>(in.p, d2.p);
  auto phased = d1.get(), copied = d2.get(), v = mixed(T);
  for (u32 r = 0, live = T; r < ROUNDS; r++, live -= 10) {
    auto s = v;
    for (u32 t = 0; t < live; t++) v[t] = v[t] * 3 + s[live - 1 - t];
  }
  for (u32 i = 0; i < B * T; i++) {
    u32 sum = 0;
    for (u32 tile = 0; tile < TILES; tile++) sum = sum * 5 + mix((i / T * TILES + tile) * T + T - 1 - i % T);
    EQ(phased[i], v[i % T], i);
    EQ(copied[i], sum, i);
  }
}
