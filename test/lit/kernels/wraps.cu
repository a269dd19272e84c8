// Structs whose signed index wraps inside a warp, so that a gang's accesses lie at both ends of an array.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers && env OCELOT_TARGET=x86-64 %t
// RUN: %if avx2 %{ env OCELOT_TARGET=x86-64-v3 %t %}
#include "check.h"

#include <sys/mman.h>

enum { THREADS = 64, PAGE = 4096 };

// Only a page at each end exists.
template <class T> static T *make_array() {
    size_t bytes = sizeof(T) << 32;
    char *array = (char *)mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(array != MAP_FAILED);
    for (char *start : {array, array + bytes - PAGE}) {
        mprotect(start, PAGE, PROT_READ | PROT_WRITE);
        std::generate(start, start + PAGE, rand);
    }
    return (T *)(array + bytes / 2);
}

struct Gapped {
    u16 kept, first;
    u8 untouched[4];
    u32 second;
};

#define BOTH __host__ __device__ static
BOTH void update(u16 &to, const u16 &from) { to = from * 3; }
BOTH void update(uint4 &to, const uint4 &from) { to = from; }
BOTH void update(uchar4 &to, const uchar4 &from) { to = make_uchar4(from.w, from.x + from.y, from.z, 7); }
BOTH void update(uint3 &to, const uint3 &from) { to = make_uint3(from.z + 1, from.x * from.y, from.y); }
BOTH void update(Gapped &to, const Gapped &from) { to.first = from.second, to.second = from.first; }

template <class T> __global__ void apply(T *__restrict__ to, const T *__restrict__ from, u32 base, u64 lanes) {
    int index = (int)(base + threadIdx.x);
    asm("" : "+r"(index)); // Or nvcc may assume that it does not wrap.
    if (lanes >> threadIdx.x & 1)
        update(to[index], from[index]);
}

template <class T> static void test_type() {
    T *to = make_array<T>(), *from = make_array<T>();
    for (u64 lanes : {~0ull, 0x9E3779B97F4A7C15ull}) {
        for (u32 back : {1u, 13u, 40u}) {
            u32 base = 0x80000000u - back;
            T wanted[THREADS];
            for (u32 t = 0; t < THREADS; t++) {
                memset(&to[(int)(base + t)], back, sizeof(T));
                wanted[t] = to[(int)(base + t)];
                if (lanes >> t & 1)
                    update(wanted[t], from[(int)(base + t)]);
            }
            apply<<<1, THREADS>>>(to, from, base, lanes);
            EXPECT(cudaDeviceSynchronize() == cudaSuccess);
            for (u32 t = 0; t < THREADS; t++)
                EQ(memcmp(&to[(int)(base + t)], &wanted[t], sizeof(T)), 0, sizeof(T) * 10000 + back * 100 + t);
        }
    }
}

static void test() {
    test_type<u16>();
    test_type<uint4>();
    test_type<uchar4>();
    test_type<uint3>();
    test_type<Gapped>();
}
