// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// Independent thread scheduling: every thread of a warp takes a spin lock (in shared and in global memory)
// and a ticket lock, and lanes wait for each other in a scrambled order.
#include "check.h"
const u32 T = 64, B = 4;

__device__ void add_under_lock(u32 *lock, volatile u32 *sum, u32 x) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    *sum = *sum + x;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void locks(u32 *global, u32 *out) {
    __shared__ u32 lock, sum, next;
    __shared__ volatile u32 serving, served;
    u32 t = threadIdx.x;
    if (t == 0) {
        lock = sum = next = 0;
        serving = 0;
        served = 0;
    }
    __syncthreads();
    for (u32 i = 0; i <= t % 2; i++)
        add_under_lock(&lock, &sum, mix(t));
    add_under_lock(&global[0], &global[1], mix(blockIdx.x * T + t));
    u32 ticket = atomicAdd(&next, 1);
    while (serving != ticket) {
    }
    __threadfence_block();
    served = served * 3 + ticket;
    __threadfence_block();
    serving = ticket + 1;
    __syncthreads();
    if (t == 0) {
        out[2 * blockIdx.x] = sum;
        out[2 * blockIdx.x + 1] = served;
    }
}

__global__ void relay(u32 *out) {
    __shared__ volatile u32 turn, baton;
    u32 t = threadIdx.x, place = (T - 1 - t) * 5 % T;
    if (t == 0) {
        turn = 0;
        baton = 1;
    }
    __syncthreads();
    while (turn != place) {
    }
    __threadfence_block();
    u32 v = mix(baton + t);
    baton = v;
    __threadfence_block();
    turn = place + 1;
    out[t] = v;
}

static void test() {
    Buf<u32> dglobal(vector<u32>{0, 0}), dsums(2 * B), drelay(T);
    locks<<<B, T>>>(dglobal.p, dsums.p);
    relay<<<1, T>>>(drelay.p);
    auto global = dglobal.get(), sums = dsums.get(), relayed = drelay.get();
    u32 all = 0, sum = 0, served = 0, baton = 1;
    for (u32 i = 0; i < B * T; i++)
        all += mix(i);
    for (u32 t = 0; t < T; t++)
        sum += mix(t) * (1 + t % 2), served = served * 3 + t;
    EQ(global[0], 0, 0);
    EQ(global[1], all, 0);
    for (u32 b = 0; b < B; b++) {
        EQ(sums[2 * b], sum, b);
        EQ(sums[2 * b + 1], served, b);
    }
    for (u32 place = 0; place < T; place++)
        for (u32 t = 0; t < T; t++)
            if ((T - 1 - t) * 5 % T == place) {
                baton = mix(baton + t);
                EQ(relayed[t], baton, t);
            }
}
