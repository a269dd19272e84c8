// The services that wait, as include/ocelot/abi.h describes them.
// RUN: %handmade && %t 2>&1 | FileCheck %s && env OCELOT_THREADS=1 %t 2>&1 | FileCheck %s
#include "handmade.h"

#include <stdatomic.h>
#include <string.h>

static uint32_t out[OCELOT_MAX_BLOCK_THREADS];
static volatile uint32_t flag;

static void votes_without_the_exited(OcelotThread *thread) {
    uint32_t t = thread->place.index;
    if (t % 5 == 0 || t / 32 == 1)
        return;
    out[t] = ocelot_rt_barrier(0, 0, 1);
    out[t] += 1000 * ocelot_rt_barrier(0, 0, t == 99);
}

static void counted_barrier_lacking_an_exited_warp(OcelotThread *thread) {
    if (thread->place.index < 64)
        out[thread->place.index] = ocelot_rt_barrier(3, 96, 1);
}

static void warps_hand_over(OcelotThread *thread) {
    EXPECT(thread->place.lanes == (thread->place.index == 64 ? 0x3F : ~0U));
    for (uint32_t round = 1; round <= 3; round++) {
        if (thread->place.index == 64) {
            flag = round;
            ocelot_rt_barrier_arrive(1, 64);
            ocelot_rt_barrier(2, 64, 0);
        } else if (thread->place.index == 0) {
            ocelot_rt_barrier(1, 64, 0);
            out[0] = out[0] * 10 + flag;
            ocelot_rt_barrier_arrive(2, 64);
        }
    }
}

static void sum_lanes(OcelotWarpSlots *slots, uint32_t lanes) {
    uint32_t sum = 0;
    for (int lane = 0; lane < 32; lane++)
        sum += lanes >> lane & 1 ? (*slots)[0][lane] : 0;
    for (int lane = 0; lane < 32; lane++)
        if (lanes >> lane & 1)
            (*slots)[1][lane] = sum;
}

static void collectives_of_halves(OcelotThread *thread) {
    uint32_t t = thread->place.index, lane = t % 32;
    if (lane == 15 || lane == 31) /* The last to run, so its exit is what lets the others go. */
        return;
    (*thread->slots)[0][lane] = t;
    ocelot_rt_warp_apply(sum_lanes, lane < 16 ? 0xFFFF : 0xFFFF0000);
    out[t] = (*thread->slots)[1][lane];
}

static void reconvergence(OcelotThread *thread) {
    uint32_t t = thread->place.index;
    if (t == 0) { /* Spins until a lane at the later site has gone on. */
        while (!flag)
            ocelot_rt_yield();
        return;
    }
    if (t & 1)
        out[32 + t] = ocelot_rt_converge(1);
    out[t] = ocelot_rt_converge(2);
    flag = 1;
}

static atomic_uint arrived;

static void all_blocks_meet(OcelotThread *thread) {
    if (thread->place.index == 0)
        for (arrived++; arrived < thread->block->nctaid[0];)
            ocelot_rt_yield();
    ocelot_rt_barrier(0, 0, 0);
}

static void warps_at_different_barriers(OcelotThread *thread) {
    ocelot_rt_barrier(thread->place.index / 32 + 4, 0, 0);
}

static void lanes_at_different_barriers(OcelotThread *thread) {
    ocelot_rt_barrier(thread->place.index % 2, 0, 0);
}

static void collective_against_barrier(OcelotThread *thread) {
    if (thread->place.index < 8)
        ocelot_rt_warp_apply(NULL, 0x1FF);
    ocelot_rt_barrier(0, 0, 0);
}

static void barrier_sixteen(OcelotThread *thread) {
    ocelot_rt_barrier(16 + thread->place.index, 0, 0);
}

static void trap_among_spinners(OcelotThread *thread) {
    if (thread->block->ctaid[0] == 3 && thread->place.index == 40)
        ocelot_rt_trap();
    for (;;)
        ocelot_rt_yield();
}

static void passes(void (*kernel)(OcelotThread *), OcelotTier tier, unsigned blocks, unsigned threads) {
    memset(out, 0, sizeof out);
    flag = 0;
    EXPECT(run_fibers(kernel, tier, blocks, threads) == OCELOT_OK);
}

static void fails(void (*kernel)(OcelotThread *), unsigned blocks, OcelotStatus status) {
    EXPECT(run_fibers(kernel, OCELOT_TIER_THREAD, blocks, 64) == status);
    EXPECT(ocelot_synchronize() == status && ocelot_reset() == OCELOT_OK);
}

int main(void) {
    // CHECK: block (0,0,0): deadlock: only 1 of 2 warps come to barrier 5
    fails(warps_at_different_barriers, 1, OCELOT_ERROR_LAUNCH_FAILED);
    // CHECK-NEXT: deadlock: the lanes of warp 0 wait at different barriers
    fails(lanes_at_different_barriers, 1, OCELOT_ERROR_LAUNCH_FAILED);
    // CHECK-NEXT: deadlock: lane 0 of warp 0 waits for lanes 0x000001ff
    fails(collective_against_barrier, 9, OCELOT_ERROR_LAUNCH_FAILED);
    // CHECK-NEXT: there is no barrier 16
    fails(barrier_sixteen, 1, OCELOT_ERROR_ILLEGAL_INSTRUCTION);
    // CHECK-NEXT: block (3,0,0): trap
    fails(trap_among_spinners, 100, OCELOT_ERROR_LAUNCH_FAILED);

    passes(votes_without_the_exited, OCELOT_TIER_THREAD, 1, 100);
    for (uint32_t t = 0; t < 100; t++)
        EXPECT(out[t] == (t % 5 == 0 || t / 32 == 1 ? 0 : 1000 + 25 + 29));
    passes(counted_barrier_lacking_an_exited_warp, OCELOT_TIER_THREAD, 1, 96);
    EXPECT(out[0] == 64 && out[63] == 64);
    passes(warps_hand_over, OCELOT_TIER_WARP, 1, 70);
    EXPECT(out[0] == 123);
    passes(collectives_of_halves, OCELOT_TIER_THREAD, 1, 35);
    EXPECT(out[0] == 105 && out[14] == 105 && out[16] == 345 && out[30] == 345 && out[34] == 99);
    passes(reconvergence, OCELOT_TIER_THREAD, 1, 32);
    for (uint32_t t = 1; t < 32; t++)
        EXPECT(out[t] == 0xFFFFFFFE && out[32 + t] == (t & 1 ? 0xAAAAAAAA : 0));
    /* More blocks than workers, in a launch that is not cooperative. */
    passes(all_blocks_meet, OCELOT_TIER_THREAD, 40, 64);
    EXPECT(arrived == 40);
    puts("ok"); // CHECK-NEXT: ok
}
