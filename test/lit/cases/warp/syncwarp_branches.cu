// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// From sm_70 on, a __syncwarp or shuffle in one arm of a branch pairs with one in the other arm.
// Also __syncwarp on halves of a warp that loop a different number of times.
#include "check.h"
const u32 T = 64;

// Two functions, so that the compiler cannot merge the two arms' calls into one.
__device__ __noinline__ u32 odd_arm(u32 *s, u32 t) {
    s[t] = mix(t);
    __syncwarp();
    u32 v = s[t - 1] + 1;
    return v + __shfl_xor_sync(FULL, v, 3);
}
__device__ __noinline__ u32 even_arm(u32 *s, u32 t) {
    s[t] = t * 7;
    __syncwarp();
    u32 v = s[t + 1] * 5;
    return v ^ __shfl_xor_sync(FULL, v, 3);
}
__global__ void called(u32 *out) {
    __shared__ u32 s[T];
    u32 t = threadIdx.x;
    out[t] = t & 1 ? odd_arm(s, t) : even_arm(s, t);
}

__global__ void inlined(u32 *out) {
    __shared__ u32 low[T], high[T];
    u32 t = threadIdx.x, first = t / 32 * 32;
    if (t % 32 < 11) {
        low[t] = mix(t);
        __syncwarp();
        out[t] = high[first + 31 - t % 32];
    } else {
        high[t] = t * t;
        __syncwarp();
        atomicExch(&out[t], low[first + t % 11] + 1);
    }
}

__global__ void halves(u32 *out) {
    __shared__ u32 s[T];
    u32 t = threadIdx.x, v = mix(t), mask = t & 16 ? 0xFFFF0000 : 0x0000FFFF;
    for (u32 r = 0; r <= t / 16 * 2; r++) {
        s[t] = v;
        __syncwarp(mask);
        v = v * 3 + s[t / 16 * 16 + (t + 1) % 16];
        __syncwarp(mask);
    }
    s[t] = v;
    __syncwarp();
    out[t] = s[t ^ 16];
}

static void test() {
    Buf<u32> d1(T), d2(T), d3(T);
    called<<<1, T>>>(d1.p);
    inlined<<<1, T>>>(d2.p);
    halves<<<1, T>>>(d3.p);
    auto from_calls = d1.get(), from_arms = d2.get(), from_halves = d3.get(), v = mixed(T);
    auto read = [](u32 t) { return t & 1 ? (t - 1) * 7 + 1 : mix(t + 1) * 5; };
    for (u32 r = 0; r <= 6; r++) {
        auto s = v;
        for (u32 t = 0; t < T; t++)
            if (r <= t / 16 * 2)
                v[t] = v[t] * 3 + s[t / 16 * 16 + (t + 1) % 16];
    }
    for (u32 t = 0; t < T; t++) {
        EQ(from_calls[t], t & 1 ? read(t) + read(t ^ 3) : read(t) ^ read(t ^ 3), t);
        EQ(from_arms[t], t % 32 < 11 ? (t ^ 31) * (t ^ 31) : mix(t / 32 * 32 + t % 11) + 1, t);
        EQ(from_halves[t], v[t ^ 16], t);
    }
}
