// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Indices of the form base + lane that wrap in 32, 16 or 8 bits inside a warp, so that neighbouring lanes
// are not neighbours in memory.
#include "check.h"
const u32 T = 64, K = 7;

// `origin` is the address that element 0 would have if in[0] were element INT_MIN.
__global__ void loads(const u32* in, u64 origin, u32 base, u32 n, u64* out) {
  u32 t = threadIdx.x, i = base + t;
  int s = (int)(i + 0x80000000u);
  out[0 * T + t] = i < n ? in[i] : 1;
  out[1 * T + t] = s < 0 ? *reinterpret_cast<const u32*>(origin + (s64)s * 4) : 2;
  out[2 * T + t] = in[(u16)i];
  out[3 * T + t] = in[(u8)i];
  out[4 * T + t] = (in + 128)[(signed char)(i + 128)];
  out[5 * T + t] = in[t * 0x40000001u * 4];
  out[6 * T + t] = (u64)i + 3 * (u64)(s64)s;
}

__global__ void stores(u32* guarded, u32* ring, u32 base, u32 n) {
  u32 i = base + threadIdx.x;
  if (i < n) guarded[i] = threadIdx.x;
  ring[i & 127] = threadIdx.x;
}

static void test() {
  auto in = mixed(65536);
  Buf<u32> din(in);
  for (u32 back : {0u, 1u, 5u, 16u, 31u, 32u, 43u}) {
    const u32 base = 0 - back, n = 18;
    Buf<u64> d(K * T);
    Buf<u32> dguarded(T), dring(128);
    loads<<<1, T>>>(din.p, (u64)din.p + (4ull << 31), base, n, d.p);
    stores<<<1, T>>>(dguarded.p, dring.p, base, n);
    auto out = d.get();
    auto guarded = dguarded.get(), ring = dring.get();
    for (u32 t = 0; t < T; t++) {
      u32 i = base + t;
      s64 s = t < back ? 0x80000000ll - (back - t) : -0x80000000ll + i;
      const u64 want[K] = {i < n ? in[i] : 1, t >= back ? in[i] : 2, in[i % 65536], in[i % 256], in[i % 256], in[4 * t], i + 3 * (u64)s};
      for (u32 k = 0; k < K; k++) EQ(out[k * T + t], want[k], back * 1000 + k * T + t);
      EQ(guarded[t], t < n ? t + back : POISON, back * 1000 + t);
    }
    for (u32 j = 0; j < 128; j++) EQ(ring[j], (j + back) % 128 < T ? (j + back) % 128 : POISON, back * 1000 + j);
  }
}
