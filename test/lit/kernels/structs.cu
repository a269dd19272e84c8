// Structs of any size, tiles and register tiles give the right values, and touch no byte beyond those of active lanes.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
#include "check.h"

#include <sys/mman.h>

template <class T, int N> struct Struct {
    T of[N];
    __host__ __device__ Struct turned() const {
        Struct result;
        for (int i = 0; i < N; i++)
            result.of[i] = T(of[(i + 1) % N] + i);
        return result;
    }
};

__host__ __device__ bool is_picked(int i) { return i < 64 || mix(i) % 4; }

template <class S> __global__ void __launch_bounds__(64) turn(S *out, const S *in, int n) {
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n && is_picked(i))
        out[i] = in[i].turned();
}

// They end where a page that cannot be touched begins.
template <class T> static T *before_guard(size_t count) {
    const size_t page = 4096, size = 4 * page;
    char *area = (char *)mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(area + size, page, PROT_NONE) == 0);
    for (size_t i = 0; i < size; i++)
        area[i] = char(mix(i));
    return (T *)(area + size) - count;
}

template <class S> static void check_struct() {
    for (int n : {64, 150}) {
        S *in = before_guard<S>(n), *out = before_guard<S>(n);
        turn<<<3, 64>>>(out, in, n);
        SYNC();
        for (int i = 0; i < n; i++) {
            S want = is_picked(i) ? in[i].turned() : in[i];
            EQ(memcmp(&out[i], &want, sizeof want), 0, i);
        }
    }
}

// C = A * B for 32 x 32 results, with 8 x 4 in each thread, and A's tile transposed.
__global__ void __launch_bounds__(32) multiply(u32 *c, const u32 *a, const u32 *b, int depth) {
    __shared__ u32 tile_a[8][33], tile_b[8][32];
    int t = threadIdx.x, row = t / 8 * 8, column = t % 8 * 4;
    u32 sums[8][4] = {};
    for (int first = 0; first < depth; first += 8) {
        for (int i = 0; i < 8; i++) {
            tile_a[t % 8][t / 8 + 4 * i] = a[(t / 8 + 4 * i) * depth + first + t % 8];
            tile_b[i][t] = b[(first + i) * 32 + t];
        }
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < 32; i++)
                sums[i / 4][i % 4] += tile_a[k][row + i / 4] * tile_b[k][column + i % 4];
        __syncthreads();
    }
    for (int i = 0; i < 32; i++)
        c[(row + i / 4) * 32 + column + i % 4] = sums[i / 4][i % 4];
}

static void check_product() {
    const int depth = 24;
    u32 *a = before_guard<u32>(32 * depth), *b = before_guard<u32>(depth * 32), *c = before_guard<u32>(32 * 32);
    multiply<<<1, 32>>>(c, a, b, depth);
    SYNC();
    for (int i = 0; i < 32 * 32; i++) {
        u32 want = 0;
        for (int k = 0; k < depth; k++)
            want += a[i / 32 * depth + k] * b[k * 32 + i % 32];
        EQ(c[i], want, i);
    }
}

template <class T, int N> __host__ __device__ u64 hash_of(const T *parts) {
    u64 hash = 0;
#pragma unroll
    for (int i = 0; i < N; i++)
        hash = hash * 31 + parts[i];
    return hash;
}

template <class T, int N> __global__ void __launch_bounds__(64) hash(u64 *out, const T *text, const u32 *starts) {
    if (is_picked(threadIdx.x + 32))
        out[threadIdx.x] = hash_of<T, N>(text + starts[threadIdx.x]);
}

// Strings start anywhere, and the first one ends at the guard.
template <class T, int N> static void check_strings() {
    const u32 length = 500;
    T *text = before_guard<T>(length);
    u32 *starts = before_guard<u32>(64);
    u64 *out = before_guard<u64>(64);
    for (u32 t = 0; t < 64; t++)
        starts[t] = !is_picked(t + 32) ? length : length - N - (t ? mix(t) % 400 : 0);
    hash<T, N><<<1, 64>>>(out, text, starts);
    SYNC();
    for (u32 t = 0; t < 64; t++)
        if (is_picked(t + 32))
            EQ(out[t], (hash_of<T, N>(text + starts[t])), t);
}

static void test() {
    check_strings<signed char, 31>();
    check_strings<u16, 7>();
    check_struct<Struct<u8, 3>>();
    check_struct<Struct<u16, 9>>();
    check_struct<Struct<u32, 3>>();
    check_struct<Struct<u32, 7>>();
    check_struct<Struct<u64, 2>>();
    check_product();
}
