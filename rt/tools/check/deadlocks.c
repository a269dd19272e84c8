/* Threads that would wait for ever: at a barrier, or in a loop that polls memory which nobody changes. */
#include "tools/check/checker.h"

#include <string.h>

/* A loop may repeat a deadlock without end. */
enum { MAX_DEADLOCKS = 1 << 16 };
/* A longer gap between two looks was spent elsewhere, as at the debugger's prompt. */
enum { MAX_GAP_NS = 100 * NS_PER_MS };

static uint64_t progress; /* Rises with anything that a waiting thread might notice, in any launch. */

static Finding *sight_waiter(const TracedThread *waiter, const char *variety) {
    return sight(&(Sighting){FINDING_BARRIER_DIVERGENCE, variety, .party = party_of(waiter)});
}

static void note_absent(Finding *finding, const TracedThread *absent) {
    Party party = party_of(absent);
    add_note(finding, &party, "meanwhile this thread waits here");
}

static void report_collective(const Warp *warp, const TracedThread *threads) {
    int lane = __builtin_ctz(warp->applying);
    uint32_t members = warp->lanes[lane].key, absent = members & warp->live;
    each_bit(other, warp->applying)
        if (warp->lanes[other].key == members && warp->lanes[other].function == warp->lanes[lane].function)
            absent &= ~(1U << other);
    Finding *finding = sight_waiter(&threads[lane], "collective");
    if (!finding)
        return;
    if (absent)
        note_absent(finding, &threads[__builtin_ctz(absent)]);
    publish(finding, "deadlock: the member mask 0x%08x names lanes 0x%08x, which do not come with that mask", members,
            absent);
}

static void report_split_warp(const Warp *warp, const TracedThread *threads) {
    int lane = __builtin_ctz(warp->arriving);
    Finding *finding = sight_waiter(&threads[lane], "split");
    if (!finding)
        return;
    uint32_t others = 0;
    each_bit(other, warp->arriving)
        others |= (uint32_t)(warp->lanes[other].key != warp->lanes[lane].key) << other;
    if (others)
        note_absent(finding, &threads[__builtin_ctz(others)]);
    publish(finding, "deadlock: the lanes of a warp wait at barriers with different numbers");
}

static void report_barrier(const TracedBlock *block, uint32_t id) {
    const Fibers *fibers = &block->block->fibers;
    const Barrier *barrier = &fibers->barriers[id];
    int warp = __builtin_ctz(barrier->waiting);
    Finding *finding =
        sight_waiter(&block->threads[warp * OCELOT_WARP_SIZE + __builtin_ctz(fibers->warps[warp].parked)], "short");
    if (finding)
        publish(finding, "deadlock: only %u of %u warps come to barrier %u", barrier->arrived,
                barrier->needed ?: fibers->live_warps, id);
}

/* It looks in the order in which the runtime then lets threads go on. */
bool check_deadlock(const TracedBlock *block) {
    CheckedBlock *checked = checked_block(block);
    if (!is_checked(FINDING_BARRIER_DIVERGENCE) || !checked->is_chosen || ++checked->deadlocks > MAX_DEADLOCKS)
        return false;
    const Fibers *fibers = &block->block->fibers;
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        const Warp *warp = &fibers->warps[i];
        if (warp->applying || warp->arriving) {
            (warp->applying ? report_collective : report_split_warp)(warp, &block->threads[i * OCELOT_WARP_SIZE]);
            return true;
        }
    }
    report_barrier(block, stuck_barrier(fibers));
    return true;
}

void check_empty_loop(const TracedThread *thread) {
    if (!is_checked(FINDING_BARRIER_DIVERGENCE))
        return;
    Finding *finding = sight(&(Sighting){FINDING_BARRIER_DIVERGENCE, "loop", party_of(thread), .running = thread});
    if (finding)
        publish(finding, "deadlock: this loop never ends, since what it tests is not volatile or atomic");
    session.services->kernel_fail(ERROR_LAUNCH_FAILED, "deadlock");
}

void note_progress(void) {
    progress++;
}

/* An atomic operation that changes something leaves another value for the next one to find. */
static bool finds_other_value(CheckedLaunch *launch, const TracedAccess *access) {
    uint64_t value = 0;
    memcpy(&value, access->info.address, min_size(access->info.bytes, sizeof value));
    struct Found *last = &launch->found[scatter((uintptr_t)access->info.address, FOUND_BITS)];
    bool is_other = last->address == access->info.address && last->value != value;
    *last = (struct Found){access->info.address, value};
    return is_other;
}

void watch_progress(const TracedThread *thread, const TracedAccess *access) {
    CheckedLaunch *launch = checked_launch(thread->block->launch);
    if (access->form.is_strong && access->form.kind != PROBE_STORE)
        launch->poller = thread;
    checked_block(thread->block)->has_polled |= !is_write(access);
    if (access->form.kind == PROBE_STORE)
        progress += !access->value || memcmp(access->value, access->info.address, access->info.bytes) != 0;
    else if (is_write(access))
        progress += finds_other_value(launch, access);
}

/* A kernel that only watches the clock is not stuck. */
bool check_stall(const TracedLaunch *traced) {
    CheckedLaunch *launch = checked_launch(traced);
    const TracedThread *poller = launch->poller;
    uint64_t now = monotonic_ns();
    bool is_stuck = poller && launch->progress == progress;
    launch->stalled_ns = is_stuck ? launch->stalled_ns + min_size(now - launch->looked_at, MAX_GAP_NS) : 0;
    launch->looked_at = now;
    launch->progress = progress;
    launch->poller = NULL;
    if (!is_stuck || !check_options.deadlock_ns || launch->stalled_ns < check_options.deadlock_ns ||
        !is_checked(FINDING_BARRIER_DIVERGENCE))
        return false;
    Finding *finding = sight_waiter(poller, "poll");
    if (finding)
        publish(finding, "deadlock: threads have polled for %u s, and no memory has changed",
                (unsigned)(check_options.deadlock_ns / NS_PER_S));
    return true;
}
