// Loads, stores and atomics whose addresses turn out at run time to be consecutive, equal, or in no order at all.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers && env OCELOT_TARGET=x86-64 %t
// RUN: %if avx2 %{ env OCELOT_TARGET=x86-64-v3 %t %}
#include "check.h"

#include <sys/mman.h>

enum { THREADS = 128, REACH = 4096, PAGE = 4096, ROUNDS = 300 };

struct Lane {
    u32 index, is_active;
};

// A table is indexed by all of u32, but only the REACH elements at each end exist. So a run must not go on where the
// index wraps, nor past either end of that memory.
template <class T> static T *make_table() {
    size_t bytes = sizeof(T) << 32, part = REACH * sizeof(T);
    char *table = (char *)mmap(NULL, bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(table != MAP_FAILED);
    for (char *start : {table + PAGE, table + PAGE + bytes - part}) {
        mprotect(start, part, PROT_READ | PROT_WRITE);
        std::generate(start, start + part, rand);
    }
    return (T *)(table + PAGE);
}

static void choose_lanes(Lane *lanes) {
    const int starts[] = {-REACH - 9, -40, REACH - 40, 100}, lengths[] = {3, 20, 60, 500}, steps[] = {1, 1, 1, 0, 2};
    int longest = lengths[rand() % 4], gaps = rand() % 3 ? 0 : 1 + rand() % 12, start = starts[rand() % 4];
    for (int t = 0; t < THREADS;) {
        int index = start + rand() % 40, step = steps[rand() % 5];
        for (int left = 1 + rand() % longest; left && t < THREADS; left--, index += step)
            lanes[t++] = {u32(index), index >= -REACH && index < REACH && !(gaps && rand() % gaps == 0)};
    }
}

template <class T> __global__ void take(const Lane *lanes, const T *table, T *values) {
    Lane lane = lanes[threadIdx.x];
    if (lane.is_active)
        values[threadIdx.x] = table[lane.index];
}

template <class T> __global__ void put(const Lane *lanes, T *table, const T *values) {
    Lane lane = lanes[threadIdx.x];
    if (lane.is_active)
        table[lane.index] = values[threadIdx.x];
}

template <class T> static vector<T> contents(const T *table) {
    vector<T> all;
    for (int i = -REACH; i < REACH; i++)
        all.push_back(table[u32(i)]);
    return all;
}

template <class T> static bool are_same(const vector<T> &a, const vector<T> &b) {
    return memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

template <class T> static void test_moves() {
    T *table = make_table<T>();
    Lane lanes[THREADS];
    vector<T> values(THREADS);
    for (int round = 0; round < ROUNDS; round++) {
        choose_lanes(lanes);
        vector<T> loaded = values, stored = contents(table);
        for (int t = 0; t < THREADS; t++)
            if (lanes[t].is_active)
                loaded[t] = table[lanes[t].index];
        take<<<1, THREADS>>>(lanes, table, values.data());
        SYNC();
        EXPECT(are_same(values, loaded));

        std::generate((char *)values.data(), (char *)(values.data() + THREADS), rand);
        for (int t = 0; t < THREADS; t++)
            if (lanes[t].is_active)
                stored[lanes[t].index + REACH] = values[t];
        put<<<1, THREADS>>>(lanes, table, values.data());
        SYNC();
        EXPECT(are_same(contents(table), stored));
    }
}

__global__ void strided(u32 *table, u32 first, u32 step, u32 pitch) {
    table[first + threadIdx.y * pitch + threadIdx.x * step] += 1 + threadIdx.x;
}

static void test_strides() {
    u32 *table = make_table<u32>();
    for (dim3 block : {dim3(64), dim3(16, 4), dim3(45)})
        for (int first : {-REACH, -64, -7, REACH - 64})
            for (u32 step = 1; step <= (first < 0 ? 3 : 1); step++) {
                vector<u32> want = contents(table);
                for (u32 t = 0; t < block.x * block.y; t++)
                    want[first + REACH + t * step] += 1 + t % block.x;
                strided<<<1, block>>>(table, first, step, block.x * step);
                SYNC();
                EXPECT(contents(table) == want);
            }
}

struct Add {
    template <class T> static __device__ T apply(T *place, T value) { return atomicAdd(place, value); }
    template <class T> static T expect(T old, T value) { return old + value; }
};

struct Max {
    template <class T> static __device__ T apply(T *place, T value) { return atomicMax(place, value); }
    template <class T> static T expect(T old, T value) { return std::max(old, value); }
};

template <class Op, class T> __global__ void update(const Lane *lanes, T *table, T *values) {
    Lane lane = lanes[threadIdx.x];
    if (lane.is_active)
        values[threadIdx.x] = Op::apply(table + lane.index, values[threadIdx.x]);
}

// Lanes take their turns in rising order, so sums of floats are exact too.
template <class Op, class T> static void test_updates() {
    T *table = make_table<T>();
    Lane lanes[THREADS];
    for (int i = -REACH; i < REACH; i++)
        table[u32(i)] = 0;
    for (int round = 0; round < ROUNDS; round++) {
        choose_lanes(lanes);
        vector<T> values(THREADS), want = contents(table);
        std::generate(values.begin(), values.end(), [&] { return T(rand() % (round + 1)) / 3; });
        vector<T> found = values;
        for (int t = 0; t < THREADS; t++)
            if (lanes[t].is_active) {
                T &place = want[lanes[t].index + REACH];
                found[t] = place;
                place = Op::expect(place, values[t]);
            }
        update<Op><<<1, THREADS>>>(lanes, table, values.data());
        SYNC();
        EXPECT(values == found && contents(table) == want);
    }
}

// The odd blocks update single words of the cells that the even blocks update whole.
__global__ void contend(float *sums, u32 step) {
    __shared__ float own[THREADS];
    own[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x % 3)
        atomicAdd(&own[threadIdx.x], 2);
    __syncthreads();
    atomicAdd(&sums[threadIdx.x * (blockIdx.x % 2 ? step : 1) % 16], own[THREADS - 1 - threadIdx.x] + 1);
}

static void test_contention() {
    const int blocks = 2000;
    alignas(16) float sums[16] = {}, want[16] = {};
    contend<<<blocks, THREADS>>>(sums, 5);
    SYNC();
    for (int t = 0; t < THREADS; t++)
        for (int step : {1, 5})
            want[t * step % 16] += blocks / 2 * ((THREADS - 1 - t) % 3 ? 3 : 1);
    for (int i = 0; i < 16; i++)
        EQ(sums[i], want[i], i);
}

static void test() {
    test_moves<u8>();
    test_moves<u32>();
    test_moves<u64>();
    test_moves<uint4>();
    test_strides();
    test_updates<Add, u32>();
    test_updates<Add, float>();
    test_updates<Add, double>();
    test_updates<Max, int>();
    test_contention();
}
