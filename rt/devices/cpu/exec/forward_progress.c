/* What a worker does while its blocks wait. On a GPU all that they could be waiting for would be running already, so it
 * starts those things, the cheapest first: more blocks and the kernels that they have launched, then the lanes that
 * their own warps hold back. It fails the launch only if nothing is left that could end the wait. */
#include "core/module/jit.h"
#include "core/stream/child_launches.h"
#include "core/stream/queue.h"
#include "devices/cpu/exec/grid.h"

#include <sched.h>

enum {
    /* Between two doublings of the resident blocks: if nothing but waiting goes on, and otherwise. More blocks only
     * add to the contention for a lock, so it takes this long without a thread coming to its end. */
    STALLED_GROWTH_NS = 2 * NS_PER_MS,
    BUSY_GROWTH_NS = 100 * NS_PER_MS,
    /* Lanes that spin alone step aside after the first if nothing outside the launch could release them. */
    ALONE_RESORT_NS = 20 * NS_PER_MS,
    RESORT_NS = 500 * NS_PER_MS,
    /* And those that retry after this. It comes before their count of iterations only if those are slow. */
    RETRYING_RESORT_NS = 200 * NS_PER_MS,
    DEADLOCK_NS = NS_PER_S,
    /* Time alone shows nothing, since one round may hold any amount of work in loops that never give way. */
    SURE_ROUNDS = 64,
    EPOCH_ROUNDS = 16,
    LONG_ROUNDS = 256,
    VOTE_BITS = 32,
    REPORT_SECONDS = 10,
    /* A pause is this fraction of the wait so far, and at most what a GPU takes for the tries of one round. */
    PAUSE_FRACTION = 16,
    LONGEST_PAUSE_NS = 80 * NS_PER_US,
    /* But the wait may be for a kernel that is being compiled, which on a GPU would have started already. */
    COMPILING_PAUSE_NS = 5 * NS_PER_MS,
    ROUNDS_BETWEEN_YIELDS = 64,
    WAITING = ACTIVITY_SPINS | ACTIVITY_BLOCKS,
};

static _Atomic bool has_polled;

void cpu_note_poll(void) {
    if (!has_polled) /* All waiting workers would fight for the line. */
        has_polled = true;
}

bool cpu_has_polled(void) {
    return atomic_exchange(&has_polled, false);
}

static void count_worker(_Atomic unsigned *count, bool *is_counted, bool counts) {
    if (*is_counted != counts)
        atomic_fetch_add(count, counts ? 1 : -1U);
    *is_counted = counts;
}

/* A worker that gets stuck may just have released another, so that starts a new ballot, as does one that gets on. */
static void count_as_stuck(Grid *grid, Stall *stall, bool is_stuck) {
    uint64_t old = grid->ballot;
    while (stall->is_stuck != is_stuck &&
           !atomic_compare_exchange_weak(&grid->ballot, &old, ((old >> VOTE_BITS) + 1) << VOTE_BITS))
        continue;
    stall->is_stuck = is_stuck;
}

/* Returns whether all workers have stayed stuck for some rounds of the same ballot. */
static bool vote_for_deadlock(Grid *grid, Stall *stall) {
    uint64_t old = grid->ballot;
    if (stall->ballot != old >> VOTE_BITS) {
        stall->ballot = old >> VOTE_BITS;
        stall->voting_round = stall->rounds + SURE_ROUNDS;
    }
    if (stall->rounds >= stall->voting_round && atomic_compare_exchange_strong(&grid->ballot, &old, old + 1))
        stall->voting_round = UINT64_MAX;
    return (uint32_t)old == grid->present;
}

/* Some thread has got on. */
static void end_wait(const Share *share, Stall *stall) {
    count_worker(&share->grid->idle, &stall->is_idle, false);
    count_worker(&share->grid->stalled, &stall->is_stalled, false);
    count_as_stuck(share->grid, stall, false);
    *stall = (Stall){.retried_since = stall->retried_since, .grown_at = stall->grown_at, .rounds = stall->rounds};
}

void stall_end(const Share *share, Stall *stall) {
    end_wait(share, stall);
    *stall = (Stall){0};
}

/* A loop that gives up after so many tries expects them to take a GPU's time. What it waits for may also be a thread
 * that has no core. */
static void pause_between_tries(uint64_t now, uint64_t waited) {
    uint64_t pause = waited / PAUSE_FRACTION;
    if (pause >= LONGEST_PAUSE_NS) {
        pause = min_size(pause, jit_is_busy() ? COMPILING_PAUSE_NS : LONGEST_PAUSE_NS);
        nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
        return;
    }
    do
        sched_yield();
    while (monotonic_ns() < now + pause);
}

static bool is_alone(const Share *share, Stall *stall, uint64_t now, uint64_t interval) {
    if (now - stall->looked_at < interval)
        return false;
    stall->looked_at = now;
    return launch_tree_is_alone(share->grid->launch->node) && queue_is_alone();
}

/* What ended just before the first look may have released a thread, so only a second one counts. */
static bool stays_alone(Stall *stall) {
    bool was_alone = stall->lonely_ballot == stall->ballot;
    stall->lonely_ballot = stall->ballot;
    return was_alone;
}

static void fail_as_deadlock(const Share *share) {
    const char *name = share->grid->launch->kernel->info->name;
    if (!device_fail(&cpu_device, ERROR_LAUNCH_FAILED))
        return;
    if (block_scheduler_is_empty(share->grid->scheduler))
        report("kernel %s failed: deadlock: its threads wait for a change in memory that nothing is left to make",
               name);
    else
        report("kernel %s failed: deadlock: its blocks wait for others, but no GPU holds all %llu at once", name,
               (unsigned long long)share->grid->block_count);
}

/* All that the worker's threads do is wait. */
static void wait_on(const Share *share, Stall *stall, unsigned activity, bool is_full, uint64_t now) {
    Grid *grid = share->grid;
    uint64_t waited = now - stall->since;
    bool holds_lanes = activity & ACTIVITY_HOLDS_LANES;
    count_worker(&grid->stalled, &stall->is_stalled, ++stall->waiting_rounds >= SURE_ROUNDS);
    stall->policy.is_stalled_long = stall->waiting_rounds >= LONG_ROUNDS && !jit_is_busy();
    count_as_stuck(grid, stall, stall->is_stalled && waited >= DEADLOCK_NS && is_full && activity == ACTIVITY_BLOCKS);
    if (holds_lanes && !stall->policy.steps_aside && waited >= ALONE_RESORT_NS && grid->stalled == grid->present &&
        (waited >= RESORT_NS || is_alone(share, stall, now, ALONE_RESORT_NS)))
        stall->policy.steps_aside = WAITING;
    /* The checker has more to say of a deadlock, and the debugger's user can end one. */
    if (stall->is_stuck && !code_is_probed() && vote_for_deadlock(grid, stall) &&
        is_alone(share, stall, now, DEADLOCK_NS) && stays_alone(stall))
        fail_as_deadlock(share);
    if (waited >= (uint64_t)REPORT_SECONDS * NS_PER_S && grid->stalled == grid->present &&
        !atomic_exchange(&grid->has_reported_wait, true))
        report("kernel %s has waited %d s for a change in memory, and goes on waiting",
               grid->launch->kernel->info->name, REPORT_SECONDS);
    pause_between_tries(now, waited);
}

/* Returns whether some thread has stopped spinning. */
static bool recount_spinners(Stall *stall) {
    static _Thread_local uint64_t last;
    if (!stall->waiting_rounds || stall->waiting_rounds % EPOCH_ROUNDS)
        return false;
    bool has_shrunk = stall->spinners < stall->earlier_spinners;
    stall->earlier_spinners = stall->spinners;
    stall->spinners = 0;
    stall->policy.epoch = ++last;
    return has_shrunk;
}

size_t stall_notice(const Share *share, Stall *stall, unsigned activity, size_t held, bool is_full) {
    if (activity & WAITING && recount_spinners(stall))
        activity |= ACTIVITY_WORKS;
    bool is_idle = !(activity & (ACTIVITY_WORKS | ACTIVITY_RETRIES));
    stall->rounds++;
    if (activity & (WAITING | ACTIVITY_RETRIES))
        cpu_note_poll();
    if (!is_idle)
        end_wait(share, stall);
    if (activity & ACTIVITY_WORKS)
        stall->retried_since = 0;
    if (activity & ACTIVITY_ENDS)
        stall->grown_at = 0;
    if (activity == ACTIVITY_WORKS || activity & ACTIVITY_ENDS)
        return held;
    count_worker(&share->grid->idle, &stall->is_idle, is_idle && !(activity & ACTIVITY_CONTENDS));
    if (stall->rounds % ROUNDS_BETWEEN_YIELDS == 0) {
        sched_yield();
        if (code_is_probed() && tools->stalled(share->grid->traced))
            device_fail(&cpu_device, ERROR_LAUNCH_FAILED);
    }
    uint64_t now = monotonic_ns();
    stall->grown_at = stall->grown_at ?: now;
    stall->since = is_idle ? stall->since ?: now : 0;
    stall->retried_since = stall->retried_since ?: now;
    if (activity & ACTIVITY_RETRIES && now - stall->retried_since >= RETRYING_RESORT_NS)
        stall->policy.steps_aside = ACTIVITY_RETRIES | WAITING;
    if (is_idle && activity & WAITING)
        wait_on(share, stall, activity, is_full, now);
    /* A loop that retries may give up long before the time is over. */
    size_t wanted = held + (activity & ACTIVITY_RETRIES && held < DEVICE_RESIDENT_BLOCKS);
    bool is_at_rest = stall->is_idle && (activity == ACTIVITY_SLEEPS || share->grid->idle == share->grid->present);
    bool is_due = now - stall->grown_at >= BUSY_GROWTH_NS ||
                  (is_at_rest && now - max_size(stall->grown_at, stall->since) >= STALLED_GROWTH_NS);
    if (is_due || wanted > held)
        launch_tree_hurry(share->grid->launch->node);
    stall->grown_at = is_due ? now : stall->grown_at;
    return is_due ? 2 * held : wanted;
}
