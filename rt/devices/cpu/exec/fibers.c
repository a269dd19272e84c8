/* Warps take turns. Within a turn the lanes run one after another, each until it waits, for as long as any can. Lanes
 * that are converged meet before each instruction whose order matters, and of those that have parted, the ones that are
 * furthest behind run first. A lane that polls sits out until its warp's next turn, so every warp makes progress
 * whatever the others do. The fiber that stops picks the next and switches straight to it. */
#include "core/tools.h"
#include "devices/cpu/exec/grid.h"

#include <string.h>

static void wake(Warp *warp, uint32_t lanes, uint32_t result) {
    each_bit(lane, lanes)
        warp->lanes[lane].result = result;
    warp->ready |= lanes;
}

static uint32_t lanes_with_key(const Warp *warp, uint32_t among, uint32_t key) {
    uint32_t lanes = 0;
    each_bit(lane, among)
        lanes |= (uint32_t)(warp->lanes[lane].key == key) << lane;
    return lanes;
}

static const OcelotBlock *abi_of(const Fibers *fibers) {
    return fibers->warps[0].lanes[0].thread.block;
}

static void open_barrier(Fibers *fibers, Barrier *barrier) {
    if (code_is_probed())
        tools->barrier_opened(abi_of(fibers), (uint32_t)(barrier - fibers->barriers), barrier->waiting);
    each_bit(index, barrier->waiting) {
        Warp *warp = &fibers->warps[index];
        wake(warp, warp->parked, barrier->votes);
    }
    *barrier = (Barrier){0};
}

static void try_barrier(Fibers *fibers, Barrier *barrier) {
    if (barrier->arrived && barrier->arrived >= (barrier->needed ?: fibers->live_warps))
        open_barrier(fibers, barrier);
}

/* Counts the warp in, if all its lanes have come to the same barrier. */
static void try_arrival(Fibers *fibers, Warp *warp) {
    if (!warp->arriving || warp->arriving != warp->live)
        return;
    const Fiber *first = &warp->lanes[__builtin_ctz(warp->arriving)];
    if (lanes_with_key(warp, warp->arriving, first->key) != warp->arriving)
        return;
    if (code_is_probed())
        tools->warp_arrived(abi_of(fibers), (uint32_t)(warp - fibers->warps), first->key);
    Barrier *barrier = &fibers->barriers[first->key];
    barrier->needed = (uint32_t)(align_up(first->threads, OCELOT_WARP_SIZE) / OCELOT_WARP_SIZE);
    barrier->arrived++;
    barrier->votes += warp->votes;
    if (warp->staying) {
        barrier->waiting |= 1U << (warp - fibers->warps);
        warp->parked = warp->staying;
    }
    warp->ready |= warp->arriving & ~warp->staying;
    warp->arriving = warp->staying = warp->votes = 0;
    warp->is_scattered = false;
    try_barrier(fibers, barrier);
}

static void run_collective(const Fiber *fiber, uint32_t members) {
    if (fiber->function)
        fiber->function(fiber->thread.slots, members);
    else if (code_is_probed())
        tools->warp_synchronized(fiber->thread.block, fiber->thread.place.index / OCELOT_WARP_SIZE, members);
    fiber->warp->applying &= ~members;
    fiber->warp->ready |= members;
    fiber->warp->is_scattered &= members != fiber->warp->live;
}

/* Runs the collective that a lane waits at, if all its members do. */
static void try_collective(const Fiber *fiber) {
    Warp *warp = fiber->warp;
    uint32_t members = (fiber->key | fiber->bit) & warp->live;
    if (members & ~warp->applying)
        return;
    each_bit(lane, members)
        if (warp->lanes[lane].key != fiber->key || warp->lanes[lane].function != fiber->function)
            return;
    run_collective(fiber, members);
}

static void converge_lowest_site(Warp *warp) {
    uint64_t site = UINT64_MAX;
    uint32_t lanes = 0;
    each_bit(lane, warp->converging) {
        uint64_t own = warp->lanes[lane].site;
        if (own <= site)
            lanes = (own == site ? lanes : 0) | 1U << lane;
        site = min_size(site, own);
    }
    warp->converging &= ~lanes;
    warp->ready = warp->together = lanes;
}

/* Gives the lanes that have departed their warps. The first takes over `vacant`, unless that is NULL. */
static void start_departed(Fibers *fibers, Warp *vacant) {
    for (size_t number = 0; number < MAX_WARPS; number++) {
        uint32_t lanes = fibers->departing[number];
        if (!lanes)
            continue;
        fibers->live_warps += !vacant;
        Warp *warp = vacant ?: &fibers->warps[fibers->warp_count++];
        *warp = (Warp){.lanes = &fibers->all[number * OCELOT_WARP_SIZE], .live = lanes, .ready = lanes};
        each_bit(lane, lanes) {
            warp->lanes[lane].warp = warp;
            warp->is_scattered |= warp->lanes[lane].candidate.polls_left > 0;
        }
        fibers->departing[number] = 0;
        vacant = NULL;
    }
    fibers->has_departing = false;
}

/* Nothing waits for a thread that has exited. */
static void retire(Fibers *fibers, Fiber *fiber) {
    Warp *warp = fiber->warp;
    spin_candidate_confirm(&fiber->candidate);
    block_of(fiber)->polls.activity |= ACTIVITY_WORKS | ACTIVITY_ENDS;
    cluster_retire(block_of(fiber)->cluster, fiber);
    if (fibers->has_departing) {
        start_departed(fibers, warp);
        return;
    }
    warp->live &= ~fiber->bit;
    each_bit(lane, warp->applying)
        if (warp->applying >> lane & 1)
            try_collective(&warp->lanes[lane]);
    try_arrival(fibers, warp);
    if (warp->live)
        return;
    fibers->live_warps--;
    for (size_t id = 0; id < BARRIER_COUNT; id++)
        try_barrier(fibers, &fibers->barriers[id]);
}

/* When nothing else can run: opens a counted barrier that lacks only warps that have exited. */
static bool excuse_exited_warps(Fibers *fibers) {
    for (size_t id = 0; id < BARRIER_COUNT; id++) {
        Barrier *barrier = &fibers->barriers[id];
        if (barrier->waiting && barrier->needed &&
            barrier->arrived + fibers->warp_count - fibers->live_warps >= barrier->needed) {
            open_barrier(fibers, barrier);
            return true;
        }
    }
    return false;
}

static _Noreturn void report_deadlock(const Fibers *fibers) {
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        const Warp *warp = &fibers->warps[i];
        each_bit(lane, warp->applying)
            kernel_fail(ERROR_LAUNCH_FAILED,
                        "deadlock: lane %u of warp %u waits for lanes 0x%08x, which do not all come", lane, i,
                        warp->lanes[lane].key);
        if (warp->arriving)
            kernel_fail(ERROR_LAUNCH_FAILED, "deadlock: the lanes of warp %u wait at different barriers", i);
    }
    uint32_t id = stuck_barrier(fibers);
    const Barrier *barrier = &fibers->barriers[id];
    kernel_fail(ERROR_LAUNCH_FAILED, "deadlock: only %u of %u warps come to barrier %u", barrier->arrived,
                barrier->needed ?: fibers->live_warps, id);
}

/* For the checker, which goes on after a deadlock. Lanes that wait in vain for their warp go first. */
static void break_deadlock(Fibers *fibers) {
    for (Warp *warp = fibers->warps; warp < fibers->warps + fibers->warp_count; warp++) {
        if (warp->applying) {
            const Fiber *first = &warp->lanes[__builtin_ctz(warp->applying)];
            run_collective(first, lanes_with_key(warp, warp->applying, first->key));
            return;
        }
        if (warp->arriving) {
            wake(warp, warp->arriving, warp->votes);
            warp->arriving = warp->staying = warp->votes = 0;
            return;
        }
    }
    open_barrier(fibers, &fibers->barriers[stuck_barrier(fibers)]);
}

/* After every warp has had a turn: whether to go round again rather than let other blocks run. */
static bool goes_on(Fibers *fibers) {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        if (fibers->warps[i].polling | fibers->warps[i].yielded)
            return false;
        ready |= fibers->warps[i].ready;
    }
    if (!ready && fibers->live_warps && !excuse_exited_warps(fibers)) {
        if (!code_is_probed() || !tools->deadlocked(abi_of(fibers)))
            report_deadlock(fibers);
        break_deadlock(fibers);
    }
    if (!fibers->live_warps && stacks_have_overflowed(block_of(this_fiber())->stacks, fibers->stacks_taken))
        kernel_fail(ERROR_STACK_OVERFLOW, "stack overflow; cudaLimitStackSize raises the limit");
    return fibers->live_warps && !cpu_device.failure;
}

/* NULL when the block has ended or must give way. */
static Fiber *pick_next(Fibers *fibers) {
    for (;;) {
        Warp *warp = &fibers->warps[fibers->turn];
        if (!warp->ready && !warp->polling && warp->converging)
            converge_lowest_site(warp);
        if (warp->ready) {
            Fiber *fiber = &warp->lanes[__builtin_ctz(warp->ready)];
            warp->ready &= warp->ready - 1;
            return fiber;
        }
        if (++fibers->turn == fibers->warp_count) {
            fibers->turn = 0;
            if (!goes_on(fibers))
                return NULL;
        }
    }
}

static void run_fibers(void *first);

/* Saves the running context and goes on with `next`, or if that is NULL with the worker's own code. */
static void switch_to(Block *block, void **save, Fiber *next) {
    Fibers *fibers = &block->fibers;
    if (!next) {
        context_switch(save, worker_in_kernel()->home);
        return;
    }
    ocelot_rt_thread = &next->thread;
    if (next->context) {
        context_switch(save, next->context);
        return;
    }
    next->stack = fibers->spare_count ? fibers->spare_stacks[--fibers->spare_count]
                                      : stacks_take(block->stacks, fibers->stacks_taken++);
    context_start(save, next->stack, run_fibers, next);
}

/* Makes the block, which has ended, the next one. That costs far less than ending its fiber and beginning another. */
static bool moves_on(Block *block, Fiber *fiber) {
    Fibers *fibers = &block->fibers;
    if (!fibers->following || !fibers->following->count || cpu_device.failure)
        return false;
    if (fibers->following->first != fibers->number + 1 || ++block->abi.ctaid[0] == block->abi.nctaid[0])
        cluster_place_block(&block->abi, fibers->following->first);
    fibers->number = fibers->following->first++;
    fibers->following->count--;
    spin_candidate_confirm(&fiber->candidate);
    block->polls.activity |= ACTIVITY_WORKS | ACTIVITY_ENDS;
    block->polls.idle_turns = 0;
    block_prepare_window(block);
    return true;
}

/* The bottom of every stack. It runs one fiber after another for as long as the next has yet to start. */
static void run_fibers(void *first) {
    Fiber *fiber = first;
    Block *block = block_of(fiber);
    Fibers *fibers = &block->fibers;
    char *stack = fiber->stack;
    do {
        ocelot_rt_thread = &fiber->thread;
        do
            fiber->entry(&fiber->thread);
        while (moves_on(block, fiber));
        retire(fibers, fiber);
        fiber = pick_next(fibers);
    } while (fiber && !fiber->context);
    fibers->spare_stacks[fibers->spare_count++] = stack;
    void *finished;
    switch_to(block, &finished, fiber);
}

static uint32_t suspend(Fiber *fiber) {
    Block *block = block_of(fiber);
    Fiber *next = pick_next(&block->fibers);
    if (next != fiber)
        switch_to(block, &fiber->context, next);
    return fiber->result;
}

static void begin_fiber(Block *block, Fiber *fiber, OcelotGang place) {
    *fiber = (Fiber){
        .thread = {&block->abi, &block->slots[place.index / OCELOT_WARP_SIZE], place, .must_meet = true},
        .entry = block->variant->entry,
        .bit = 1U << place.index % OCELOT_WARP_SIZE,
    };
}

static void begin_warp_of_threads(Block *block, Warp *warp, uint32_t first) {
    uint32_t live = (uint32_t)((1ULL << min_size(OCELOT_WARP_SIZE, block->abi.gang_count - first)) - 1);
    *warp = (Warp){.lanes = &block->fibers.all[first], .live = live, .ready = live};
    each_bit(lane, live) {
        begin_fiber(block, &warp->lanes[lane], block->abi.gangs[first + lane]);
        warp->lanes[lane].warp = warp;
    }
}

static void begin_widened(Block *block, Warp *warp, uint32_t number) {
    Fiber *fiber = &block->fibers.gangs[number];
    *warp = (Warp){.lanes = fiber, .live = 1, .ready = 1};
    begin_fiber(block, fiber, block->abi.gangs[number]);
    fiber->warp = warp;
    fiber->thread.must_meet = false;
    if (block->variant->tier == OCELOT_TIER_VECTOR)
        fiber->thread.slots = &block->slots[MAX_WARPS];
}

void fibers_begin(Block *block, uint64_t number, BlockChunk *following) {
    Fibers *fibers = &block->fibers;
    OcelotTier tier = block->variant->tier;
    uint32_t count = tier == OCELOT_TIER_VECTOR ? 1 : block->abi.gang_count;
    uint32_t each = tier == OCELOT_TIER_THREAD ? OCELOT_WARP_SIZE : 1;
    fibers->warp_count = fibers->live_warps = (count + each - 1) / each;
    fibers->turn = fibers->stacks_taken = fibers->spare_count = 0;
    fibers->number = number;
    fibers->following = tier == OCELOT_TIER_VECTOR ? following : NULL;
    arena_free(&fibers->departures);
    block->traced = NULL;
    block->polls.idle_turns = 0;
    block->cluster->barrier.live += count;
    memset(fibers->barriers, 0, sizeof fibers->barriers);
    for (uint32_t i = 0; i < fibers->warp_count; i++)
        (each > 1 ? begin_warp_of_threads : begin_widened)(block, &fibers->warps[i], i * each);
}

bool fibers_advance(Block *block, void **home) {
    Fibers *fibers = &block->fibers;
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        Warp *warp = &fibers->warps[i];
        warp->ready |= warp->polling | warp->yielded;
        warp->polling = warp->yielded = 0;
    }
    /* Some lane is ready, so this cannot find a deadlock, which only kernel code may report. */
    switch_to(block, home, pick_next(fibers));
    return !fibers->live_warps;
}

/* The fiber that called a service that waits. */
static Fiber *waiter(void) {
    Fiber *fiber = this_fiber();
    if (!uses_fibers(block_of(fiber)->variant))
        kernel_fail(ERROR_UNKNOWN, "internal error: code that was compiled not to wait is waiting");
    if (block_of(fiber)->fibers.has_departing)
        start_departed(&block_of(fiber)->fibers, NULL);
    return fiber;
}

/* A loop that waits may hold a few barriers and collectives. A thread that passes more is getting on. */
static Fiber *synchronizer(void) {
    enum { WAITS_IN_A_TRIP = 16 };
    Fiber *fiber = waiter();
    if (++fiber->unpolled_waits > WAITS_IN_A_TRIP)
        block_of(fiber)->polls.activity |= ACTIVITY_WORKS;
    return fiber;
}

static uint32_t come_to_barrier(uint32_t id, uint32_t threads, uint32_t votes, bool stays) {
    Fiber *fiber = synchronizer();
    if (id >= BARRIER_COUNT && id != OCELOT_CLUSTER_BARRIER)
        kernel_fail(ERROR_ILLEGAL_INSTRUCTION, "there is no barrier %u", id);
    Warp *warp = fiber->warp;
    fiber->key = (uint32_t)min_size(id, BARRIER_COUNT);
    fiber->threads = threads;
    spin_candidate_confirm(&fiber->candidate);
    warp->arriving |= fiber->bit;
    warp->staying |= stays ? fiber->bit : 0;
    warp->votes += votes;
    try_arrival(&block_of(fiber)->fibers, warp);
    return suspend(fiber);
}

EXPORT uint32_t ocelot_rt_barrier(uint32_t id, uint32_t threads, uint32_t votes) {
    if (id == OCELOT_CLUSTER_BARRIER)
        cluster_wait(block_of(waiter())->cluster, this_fiber());
    return come_to_barrier(id, threads, votes, true);
}

EXPORT void ocelot_rt_barrier_arrive(uint32_t id, uint32_t threads) {
    come_to_barrier(id, threads, 0, false);
    if (id == OCELOT_CLUSTER_BARRIER)
        cluster_arrive(block_of(this_fiber())->cluster, this_fiber());
}

EXPORT void ocelot_rt_warp_apply(OcelotWarpFunction *function, uint32_t members) {
    Fiber *fiber = synchronizer();
    if (code_is_probed())
        tools->collective_joined(members);
    fiber->key = members;
    fiber->function = function;
    fiber->warp->applying |= fiber->bit;
    try_collective(fiber);
    suspend(fiber);
}

static uint32_t meet_at(Fiber *fiber, uint64_t site) {
    fiber->site = site;
    fiber->warp->converging |= fiber->bit;
    suspend(fiber);
    return fiber->warp->together;
}

EXPORT uint32_t ocelot_rt_meet(uint32_t site) {
    Fiber *fiber = this_fiber();
    return meet_at(fiber, (uint64_t)(INT32_MAX - fiber->thread.depth) << 32 | site);
}

EXPORT uint32_t ocelot_rt_converge(uint32_t site) {
    return meet_at(waiter(), (uint64_t)UINT32_MAX << 32 | site);
}

void fiber_sit_out(Fiber *fiber, bool steps_aside) {
    *(steps_aside ? &fiber->warp->yielded : &fiber->warp->polling) |= fiber->bit;
    suspend(fiber);
}

EXPORT void ocelot_rt_sit_out(void) {
    fiber_sit_out(waiter(), false);
}

EXPORT void *ocelot_rt_depart(void (*entry)(OcelotThread *thread), uint32_t lanes, uint32_t bytes) {
    kernel_probe_stack();
    Fiber *gang = this_fiber();
    Block *block = block_of(gang);
    void *saved = arena_try_alloc(&block->fibers.departures, 1, bytes);
    if (!saved)
        kernel_fail(ERROR_OUT_OF_RESOURCES, "no memory for the registers of its threads");
    const uint32_t *size = block->abi.ntid, number = gang->thread.place.index / OCELOT_WARP_SIZE;
    each_bit(lane, lanes) {
        uint32_t index = number * OCELOT_WARP_SIZE + lane, row = index / size[0];
        Fiber *fiber = &block->fibers.all[index];
        begin_fiber(block, fiber, (OcelotGang){{index % size[0], row % size[1], row / size[1]}, index, 1});
        fiber->entry = entry;
        fiber->thread.saved = saved;
        fiber->candidate = gang->candidate;
        fiber->cluster_phase = gang->cluster_phase;
        cluster_join(block->cluster, fiber);
    }
    gang->candidate = (SpinCandidate){0};
    gang->thread.departed |= lanes;
    gang->thread.has_departures = block->fibers.has_departing = true;
    block->fibers.departing[number] |= lanes;
    block->fibers.following = NULL;
    return saved;
}
