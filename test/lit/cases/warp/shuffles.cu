// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// The four shuffles at every width and distance, 64-bit values, the in-range predicate, partial masks in
// both arms of a branch, and a last warp of 8 threads.
#include "check.h"
const u32 T = 64;

__global__ void sweep(u64* out, int width) {
  u32 t = threadIdx.x, d = blockIdx.x, v = mix(t), in_range;
  u64* o = out + (d * T + t) * 7;
  o[0] = __shfl_sync(FULL, v, d, width);
  o[1] = __shfl_sync(FULL, v, t * 3 + d, width);
  o[2] = __shfl_up_sync(FULL, v, d, width);
  o[3] = __shfl_down_sync(FULL, v, d, width);
  o[4] = __shfl_xor_sync(FULL, v, d, width);
  o[5] = __shfl_down_sync(FULL, mix64(t), d, width);
  asm volatile("{\n.reg .pred p;\n.reg .b32 x;\nshfl.sync.up.b32 x|p, %1, %2, %3, 0xffffffff;\nselp.u32 %0, 1, 0, p;\n}"
               : "=r"(in_range) : "r"(v), "r"(d), "r"((32 - width) << 8));
  o[6] = in_range;
}

__global__ void partial(u32* out) {  // 40 threads
  u32 t = threadIdx.x, lane = t % 32, present = t < 32 ? FULL : 0xFF, v = mix(t);
  if (lane & 1) v = __shfl_xor_sync(present & 0xAAAAAAAA, v, 6) + 1;
  else v = __shfl_sync(present & 0x55555555, v, 4) + t;
  if (lane >= 2 && lane < 7) v ^= __shfl_sync(0x7C, v, 2 + (lane + 1) % 5);
  out[t] = v + __shfl_xor_sync(present, v, 1) * 3;
}

static void test() {
  for (u32 w = 1; w <= 32; w *= 2) {
    Buf<u64> dout(32 * T * 7);
    sweep<<<32, T>>>(dout.p, w);
    auto out = dout.get();
    for (u32 d = 0; d < 32; d++)
      for (u32 t = 0; t < T; t++) {
        u32 pos = t % w, first = t - pos, down = pos + d < w ? t + d : t, at = w * 10000 + d * 100 + t;
        u64* o = &out[(d * T + t) * 7];
        EQ(o[0], mix(first + d % w), at);
        EQ(o[1], mix(first + (t * 3 + d) % w), at);
        EQ(o[2], mix(pos >= d ? t - d : t), at);
        EQ(o[3], mix(down), at);
        EQ(o[4], mix((t ^ d) < first + w ? t ^ d : t), at);  // earlier groups can be read, later ones cannot
        EQ(o[5], mix64(down), at);
        EQ(o[6], pos >= d, at);
      }
  }
  Buf<u32> d(40);
  partial<<<1, 40>>>(d.p);
  auto out = d.get();
  u32 a[40], b[40];
  for (u32 t = 0; t < 40; t++) a[t] = t & 1 ? mix(t ^ 6) + 1 : mix(t / 32 * 32 + 4) + t;
  for (u32 t = 0; t < 40; t++) b[t] = t % 32 >= 2 && t % 32 < 7 ? a[t] ^ a[t / 32 * 32 + 2 + (t % 32 + 1) % 5] : a[t];
  for (u32 t = 0; t < 40; t++) EQ(out[t], b[t] + b[t ^ 1] * 3, t);
}
