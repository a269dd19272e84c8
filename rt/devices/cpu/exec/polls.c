/* A lane in a loop holds back the lanes that wait for it where their paths join. That keeps a warp in step, but hangs
 * if the loop waits for one of those. Which it is cannot be known, so the lane steps aside once it has waited long
 * enough. The numbers here say how long that is: each loop reaches them in the end, however it was classified. */
#include "devices/cpu/exec/polls.h"

#include "devices/cpu/exec/worker.h"

#include <stdatomic.h>
#include <string.h>

enum {
    /* A spin gives way on every iteration, or after a long stall once in this many. */
    SPIN_PERIOD = 256,
    /* Several lanes that spin mostly contend for a lock. One that spins alone mostly waits on its warp's behalf. */
    CONTENDED_TURNS = 16,
    TELLING_POLLS = 4,
    /* Where lanes have had to pass each other before, those that retry step aside after this many iterations. */
    SCATTERED_ITERATIONS = 32,
    KNOWN_LOOPS = 251,
};

static const struct Thresholds {
    uint64_t working_iterations; /* After these the loop has this activity. */
    ThreadActivity activity;
    uint64_t holding_iterations; /* After these its lanes step aside in any case. */
} thresholds[] = {
    [OCELOT_LOOP_WORKS] = {1 << 24, ACTIVITY_RETRIES, 1 << 24},  [OCELOT_LOOP_SLEEPS] = {0, ACTIVITY_SLEEPS, 1 << 30},
    [OCELOT_LOOP_RETRIES] = {1 << 8, ACTIVITY_RETRIES, 1 << 16}, [OCELOT_LOOP_SPINS] = {4, ACTIVITY_SPINS, 1 << 22},
    [OCELOT_LOOP_BLOCKS] = {4, ACTIVITY_BLOCKS, 1 << 22},
};

static const void *_Atomic known_loops[KNOWN_LOOPS];

void spin_candidate_confirm(SpinCandidate *candidate) {
    if (candidate->polls_left)
        atomic_store_explicit(&known_loops[(uintptr_t)candidate->loop % KNOWN_LOOPS], candidate->loop,
                              memory_order_relaxed);
    candidate->polls_left = 0;
}

static bool is_known(const void *loop) {
    return atomic_load_explicit(&known_loops[(uintptr_t)loop % KNOWN_LOOPS], memory_order_relaxed) == loop;
}

/* For `lanes` that seem to be waiting, while others wait for them. */
static bool have_waited_enough(Polls *polls, ThreadActivity activity, uint32_t lanes, const void *loop) {
    bool contend = activity >= ACTIVITY_SPINS && (lanes & (lanes - 1));
    if (polls->idle_turns >= CONTENDED_TURNS && (contend || is_known(loop)))
        return true;
    polls->activity |= ACTIVITY_HOLDS_LANES | (contend ? ACTIVITY_CONTENDS : 0);
    return polls->policy.steps_aside & activity;
}

/* A thread that has left its loop for a barrier shows only in that it is no longer counted. */
static void count_spinner(Polls *polls, const Fiber *fiber) {
    if (polls->epoch != polls->policy.epoch)
        memset(polls->counted, 0, sizeof polls->counted);
    polls->epoch = polls->policy.epoch;
    uint32_t *counted = &polls->counted[fiber->thread.place.index / OCELOT_WARP_SIZE];
    polls->newly_counted += !(*counted & fiber->bit);
    *counted |= fiber->bit;
}

EXPORT uint32_t ocelot_rt_poll(uint32_t kind, uint64_t trips, uint32_t lanes) {
    const void *loop = __builtin_return_address(0);
    Fiber *fiber = this_fiber();
    Polls *polls = &block_of(fiber)->polls;
    Warp *warp = fiber->warp;
    bool spins = kind >= OCELOT_LOOP_SPINS, is_gang = !fiber->thread.must_meet;
    if (fiber->thread.departed)
        return OCELOT_DEPART;
    fiber->unpolled_waits = 0;
    fiber->candidate.polls_left -= fiber->candidate.polls_left > 0;
    if (spins && polls->policy.is_stalled_long && trips > SPIN_PERIOD && trips % SPIN_PERIOD)
        return OCELOT_GO_ON;
    ThreadActivity activity = trips < thresholds[kind].working_iterations ? ACTIVITY_WORKS : thresholds[kind].activity;
    polls->activity |= activity;
    if (spins && polls->policy.epoch)
        count_spinner(polls, fiber);
    if (!is_gang)
        lanes = warp->converging ? warp->together : 0;
    bool waits = activity >= ACTIVITY_RETRIES;
    bool may_wait = spins || waits || (kind == OCELOT_LOOP_RETRIES && trips > SCATTERED_ITERATIONS);
    bool steps_aside = lanes && (trips >= thresholds[kind].holding_iterations || (warp->is_scattered && may_wait) ||
                                 (waits && have_waited_enough(polls, activity, lanes, loop)));
    if (steps_aside && !warp->is_scattered)
        fiber->candidate = (SpinCandidate){loop, TELLING_POLLS};
    if (is_gang)
        return steps_aside ? OCELOT_DEPART : OCELOT_SIT_OUT;
    warp->is_scattered |= steps_aside;
    fiber_sit_out(fiber, steps_aside);
    return OCELOT_GO_ON;
}

EXPORT void ocelot_rt_yield(void) {
    if (cpu_device.failure)
        kernel_leave();
    Fiber *fiber = this_fiber();
    if (!uses_fibers(block_of(fiber)->variant))
        return;
    cpu_note_poll();
    block_of(fiber)->polls.activity |= ACTIVITY_SLEEPS;
    fiber_sit_out(fiber, true);
}
