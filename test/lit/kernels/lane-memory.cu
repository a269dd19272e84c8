// Networks on shared memory with steps that are known only at run time, local arrays of several sizes, and atomic sums
// of halves.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers && env OCELOT_TARGET=x86-64 %t
// RUN: %if avx2 %{ env OCELOT_TARGET=x86-64-v3 %t %}
#include "check.h"

enum { THREADS = 128, CELLS = 4 * THREADS };

__host__ __device__ static u32 place(bool swaps, u32 t, u32 bits) {
    return 1 + (swaps ? t ^ bits : 2 * t - (t & bits));
}

template <class T, bool SWAPS> __global__ void __launch_bounds__(THREADS) network(T *out, u32 bits, u32 idle) {
    __shared__ T cells[CELLS], sources[CELLS];
    u32 t = threadIdx.x;
    for (u32 i = 0; i < CELLS; i += THREADS)
        cells[i + t] = sources[i + t] = (T)mix64(i + t);
    __syncthreads();
    if (!(mix(t) & idle))
        cells[place(SWAPS, t, bits)] = sources[place(SWAPS, t, bits)] * 3;
    __syncthreads();
    for (u32 i = 0; i < CELLS; i += THREADS)
        out[i + t] = cells[i + t];
}

// Bits that are not all at the bottom give places that no strip holds, and some of them twice.
template <class T, bool SWAPS> static void check_network() {
    Buf<T> out(CELLS);
    for (u32 round = 0; round < 3 * THREADS; round++) {
        u32 bits = round % THREADS, idle = (1 << round / THREADS * 2) - 1;
        vector<T> want(CELLS);
        for (u32 i = 0; i < CELLS; i++)
            want[i] = (T)mix64(i);
        for (u32 t = 0; t < THREADS; t++)
            if (!(mix(t) & idle))
                want[place(SWAPS, t, bits)] = (T)mix64(place(SWAPS, t, bits)) * 3;
        network<T, SWAPS><<<1, THREADS>>>(out.p, bits, idle);
        EXPECT(out.get() == want);
    }
}

__host__ __device__ static u64 use_arrays(u32 seed, u32 rounds) {
    u8 bytes[12] = {};
    short halves[6] = {};
    u64 longs[4] = {1, 2, 3, 4}, sum = 0;
    u32 sorted[4] = {};
    for (u32 i = 0; i < rounds; i++) {
        u32 r = mix(seed * 64 + i), k = 3;
        bytes[r % 12] += (u8)(r >> 8);
        halves[i % 6] ^= (short)(r >> 12);
        longs[r >> 30] += mix64(r);
        for (; k && sorted[k - 1] < r; k--)
            sorted[k] = sorted[k - 1];
        sorted[k] = r;
        sum = sum * 33 + bytes[i % 12] + halves[r % 6] + longs[bytes[0] % 4] + sorted[r & 3];
    }
    return sum;
}

__global__ void arrays(u64 *out, u32 rounds) {
    out[threadIdx.x] = use_arrays(threadIdx.x, rounds + threadIdx.x % 3);
}

// Each atomic sum is compared with the plain one. `step` parts the lanes' addresses.
#define ADD_HALVES(name, T, reg, type, plain)                                                                          \
    __global__ void name(T *sums, u32 *faults, u32 step) {                                                             \
        __shared__ T tile[THREADS];                                                                                    \
        u32 t = blockIdx.x * THREADS + threadIdx.x;                                                                    \
        T a = (T)(t * 0x3571'0001U), b = (T)(t % 4 ? mix(t) : a ^ (mix(t) & 0x83FF83FF)), want, old, old_in_tile;      \
        T *sum = &sums[t * step];                                                                                      \
        *sum = tile[threadIdx.x] = a;                                                                                  \
        asm(plain : "=" reg(want) : reg(a), reg(b));                                                                   \
        asm volatile("atom.add.noftz." type " %0, [%1], %2;" : "=" reg(old) : "l"(sum), reg(b) : "memory");            \
        asm volatile("atom.shared.add.noftz." type " %0, [%1], %2;"                                                    \
                     : "=" reg(old_in_tile)                                                                            \
                     : "r"((u32)__cvta_generic_to_shared(&tile[threadIdx.x])), reg(b)                                  \
                     : "memory");                                                                                      \
        if (old != a || old_in_tile != a || *sum != want || tile[threadIdx.x] != want)                                 \
            atomicAdd(faults, 1);                                                                                      \
    }
ADD_HALVES(add_f16, u16, "h", "f16", "add.f16 %0, %1, %2;")
ADD_HALVES(add_f16x2, u32, "r", "f16x2", "add.f16x2 %0, %1, %2;")
ADD_HALVES(add_bf16, u16, "h", "bf16", "add.bf16 %0, %1, %2;")
ADD_HALVES(add_bf16x2, u32, "r", "bf16x2", "add.bf16x2 %0, %1, %2;")

template <class T> static void check_sums(void (*kernel)(T *, u32 *, u32)) {
    enum { SUMS = 1 << 17 };
    Buf<T> sums(3 * SUMS);
    Buf<u32> faults(vector<u32>{0});
    for (u32 step : {1, 3})
        kernel<<<SUMS / THREADS, THREADS>>>(sums.p, faults.p, step);
    EQ(faults.get()[0], 0, sizeof(T));
}

void test() {
    check_network<u32, false>();
    check_network<u32, true>();
    check_network<u64, false>();
    check_network<u64, true>();

    Buf<u64> out(THREADS);
    arrays<<<1, THREADS>>>(out.p, 40);
    vector<u64> got = out.get();
    for (u32 t = 0; t < THREADS; t++)
        EQ(got[t], use_arrays(t, 40 + t % 3), t);

    check_sums(add_f16);
    check_sums(add_f16x2);
    check_sums(add_bf16);
    check_sums(add_bf16x2);
}
