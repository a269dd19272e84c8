// REQUIRES: nvcc
// RUN: %cuda_program --targets=native && %run_tiers
// RUN: ocelot check -- %t
// Ways of working together that CUDA programmers have long copied from each other.
#include "check.h"

const u32 THREADS = 128, BLOCKS = 5, ALL = THREADS * BLOCKS;

__device__ u32 global_id() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// One lane adds for all the lanes that have come together.
__device__ u32 aggregated_increment(u32 *counter) {
    u32 active = __activemask(), lane = threadIdx.x % 32, leader = __ffs(active) - 1, first = 0;
    if (lane == leader)
        first = atomicAdd(counter, __popc(active));
    return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));
}

__global__ void append(u32 *counts, u32 *lists) {
    u32 i = global_id();
    for (u32 copy = 0; copy < mix(i) % 4; copy++) {
        if (mix(i + copy) & 64)
            lists[aggregated_increment(&counts[0])] = i;
        else
            lists[3 * ALL + aggregated_increment(&counts[1])] = i;
    }
}

__global__ void count_peers(u32 *bins) {
    u32 i = global_id(), bin = mix(i) % 7;
    if (mix(~i) % 3 == 0)
        return;
    u32 peers = __match_any_sync(__activemask(), bin);
    if (threadIdx.x % 32 == __ffs(peers) - 1)
        atomicAdd(&bins[bin], __popc(peers));
}

static void test_aggregation() {
    Buf<u32> counts(vector<u32>(2)), lists(6 * ALL), bins(vector<u32>(7));
    append<<<BLOCKS, THREADS>>>(counts.p, lists.p);
    count_peers<<<BLOCKS, THREADS>>>(bins.p);
    vector<u32> want[2], want_bins(7), got = lists.get();
    for (u32 i = 0; i < ALL; i++) {
        for (u32 copy = 0; copy < mix(i) % 4; copy++)
            want[!(mix(i + copy) & 64)].push_back(i);
        want_bins[mix(i) % 7] += mix(~i) % 3 != 0;
    }
    for (u32 list = 0; list < 2; list++) {
        vector<u32> items(&got[list * 3 * ALL], &got[list * 3 * ALL + counts.get()[list]]);
        std::sort(items.begin(), items.end());
        EXPECT(items == want[list]);
    }
    EXPECT(bins.get() == want_bins);
}

__device__ void reduce_last_warp(volatile u32 *cells, u32 t) {
    for (u32 step = 32; step; step /= 2)
        cells[t] += cells[t + step];
}

__device__ u32 block_sum(u32 value) {
    __shared__ u32 cells[THREADS];
    u32 t = threadIdx.x;
    cells[t] = value;
    __syncthreads();
    for (u32 step = blockDim.x / 2; step > 32; step /= 2) {
        if (t < step)
            cells[t] += cells[t + step];
        __syncthreads();
    }
    if (t < 32)
        reduce_last_warp(cells, t);
    __syncthreads();
    return cells[0];
}

__device__ u32 finished;

// The block that finishes last sums the others' sums.
__global__ void sum_all(volatile u32 *sums) {
    __shared__ bool is_last;
    u32 sum = block_sum(mix(global_id()));
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) {
        sum = block_sum(threadIdx.x < gridDim.x ? sums[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            sums[0] = sum;
    }
}

__global__ void scan_warps(u32 *out) {
    __shared__ volatile u32 cells[THREADS];
    u32 t = threadIdx.x;
    cells[t] = mix(t);
    for (u32 step = 1; step < 32; step *= 2)
        if (t % 32 >= step)
            cells[t] += cells[t - step];
    out[t] = cells[t];
}

// Lanes tag what they write, and try again if another's write won.
__global__ void tagged_histogram(u32 *out) {
    __shared__ volatile u32 bins[32];
    u32 t = threadIdx.x, bin = mix(t) % 5, count;
    bins[t] = 0;
    __syncthreads();
    do {
        count = t << 27 | ((bins[bin] & 0x7FFFFFF) + 1);
        bins[bin] = count;
    } while (bins[bin] != count);
    __syncthreads();
    out[t] = bins[t] & 0x7FFFFFF;
}

static void test_lockstep() {
    Buf<u32> sums(BLOCKS), prefixes(THREADS), bins(32);
    u32 total = 0, running = 0;
    for (u32 i = 0; i < ALL; i++)
        total += mix(i);
    for (int launch = 0; launch < 2; launch++) {
        sum_all<<<BLOCKS, THREADS>>>(sums.p);
        EQ(sums.get()[0], total, launch);
    }
    scan_warps<<<1, THREADS>>>(prefixes.p);
    auto got = prefixes.get();
    for (u32 t = 0; t < THREADS; t++)
        EQ(got[t], running = (t % 32 ? running : 0) + mix(t), t);
    tagged_histogram<<<1, 32>>>(bins.p);
    vector<u32> want(32);
    for (u32 t = 0; t < 32; t++)
        want[mix(t) % 5]++;
    EXPECT(bins.get() == want);
}

__global__ void vote_until_done(u32 *out) {
    u32 left = mix(threadIdx.x) % 9, tally = 0;
    while (__syncthreads_or(left)) {
        tally = tally * 7 + __syncthreads_count(left % 2) * 2 + !!__syncthreads_and(left < 5);
        left -= left > 0;
    }
    out[threadIdx.x] = tally;
}

static void test_votes(u32 threads) {
    Buf<u32> out(threads);
    vote_until_done<<<1, threads>>>(out.p);
    u32 tally = 0;
    for (int round = 0;; round++) {
        int odd = 0, most = 0;
        for (u32 t = 0; t < threads; t++) {
            int left = std::max((int)(mix(t) % 9) - round, 0);
            odd += left % 2;
            most = std::max(most, left);
        }
        if (!most)
            break;
        tally = tally * 7 + odd * 2 + (most < 5);
    }
    EXPECT(out.get() == vector<u32>(threads, tally));
}

struct Shared {
    double sum;
    float least;
    u32 next_ticket, serving, locks[3], counts[3], queued, arrived, seen, table[2 * ALL];
};

__global__ void swap_loops(Shared *shared) {
    u32 i = global_id();
    u64 old = *(u64 *)&shared->sum, assumed;
    do {
        assumed = old;
        old = atomicCAS((u64 *)&shared->sum, assumed, __double_as_longlong(i * 0.25 + __longlong_as_double(assumed)));
    } while (assumed != old);
    float value = -(float)mix(i);
    for (int seen = 0, before; value < __int_as_float(seen); seen = before)
        if ((before = atomicCAS((int *)&shared->least, seen, __float_as_int(value))) == seen)
            break;
    for (u32 slot = mix(i) % 64; atomicCAS(&shared->table[slot], 0, i + 1);)
        slot++;
}

__global__ void locks(Shared *shared) {
    u32 which = mix(global_id()) % 3;
    for (bool done = false; !done;) {
        if (atomicExch(&shared->locks[which], 1) == 0) {
            ((volatile u32 *)shared->counts)[which]++;
            __threadfence();
            atomicExch(&shared->locks[which], 0);
            done = true;
        }
    }
    u32 ticket = atomicAdd(&shared->next_ticket, 1);
    while (atomicAdd(&shared->serving, 0) != ticket)
        __nanosleep(20);
    *(volatile u32 *)&shared->queued += 2;
    __threadfence();
    atomicAdd(&shared->serving, 1);
}

// A barrier for the grid, in an ordinary launch.
__global__ void meet(Shared *shared) {
    if (threadIdx.x == 0) {
        atomicAdd(&shared->arrived, 1);
        while (*(volatile u32 *)&shared->arrived < gridDim.x) {
        }
    }
    __syncthreads();
    atomicAdd(&shared->seen, shared->arrived);
}

static void test_exclusion() {
    Buf<Shared> shared(vector<Shared>(1));
    swap_loops<<<BLOCKS, THREADS>>>(shared.p);
    locks<<<BLOCKS, THREADS>>>(shared.p);
    meet<<<BLOCKS, THREADS>>>(shared.p);
    Shared got = shared.get()[0], want = {};
    std::sort(got.table, got.table + 2 * ALL);
    for (u32 i = 0; i < ALL; i++) {
        want.sum += i * 0.25;
        want.least = std::min(want.least, -(float)mix(i));
        want.counts[mix(i) % 3]++;
        EQ(got.table[ALL + i], i + 1, i);
    }
    EQ(got.sum, want.sum, 0);
    EQ(got.least, want.least, 0);
    for (u32 which = 0; which < 3; which++)
        EQ(got.counts[which], want.counts[which], which);
    EQ(got.queued, 2 * ALL, 0);
    EQ(got.seen, BLOCKS * ALL, 0);
}

static void test() {
    test_aggregation();
    test_lockstep();
    for (u32 threads : {1, 45, 256})
        test_votes(threads);
    test_exclusion();
}
