/* Warps take turns. Within a turn the lanes run one after another, each until it waits, for as long as any can.
 * A lane that polls sits out until its warp's next turn, so every thread makes progress whatever the others do.
 * The fiber that stops picks the next and switches straight to it. */
#include "core/tools.h"
#include "devices/cpu/worker.h"

#include <string.h>

static Fiber *this_fiber(void) {
    return (Fiber *)ocelot_rt_thread;
}

static Block *block_of(const Fiber *fiber) {
    return (Block *)fiber->thread.block;
}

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
    return fibers->all[0].thread.block;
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
    try_barrier(fibers, barrier);
}

static void run_collective(const Fiber *fiber, uint32_t members) {
    if (fiber->function)
        fiber->function(fiber->thread.slots, members);
    else if (code_is_probed())
        tools->warp_synchronized(fiber->thread.block, fiber->thread.place.index / OCELOT_WARP_SIZE, members);
    fiber->warp->applying &= ~members;
    fiber->warp->ready |= members;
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
    uint32_t site = UINT32_MAX;
    each_bit(lane, warp->converging)
        site = (uint32_t)min_size(site, warp->lanes[lane].key);
    uint32_t lanes = lanes_with_key(warp, warp->converging, site);
    warp->converging &= ~lanes;
    wake(warp, lanes, lanes);
}

/* Nothing waits for a thread that has exited. */
static void retire(Fibers *fibers, const Fiber *fiber) {
    Warp *warp = fiber->warp;
    cluster_retire(block_of(fiber)->cluster, fiber);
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
        if (fibers->warps[i].yielded)
            return false;
        ready |= fibers->warps[i].ready;
    }
    if (!ready && fibers->live_warps && !excuse_exited_warps(fibers)) {
        if (!code_is_probed() || !tools->deadlocked(abi_of(fibers)))
            report_deadlock(fibers);
        break_deadlock(fibers);
    }
    return fibers->live_warps && !cpu_device.failure;
}

/* NULL when the block has ended or must give way. */
static Fiber *pick_next(Fibers *fibers) {
    for (;;) {
        Warp *warp = &fibers->warps[fibers->turn];
        if (!warp->ready && warp->converging)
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
                                      : stack_top(block->stacks, fibers->stacks_taken++);
    context_start(save, next->stack, run_fibers, next);
}

/* The bottom of every stack. It runs one fiber after another for as long as the next has yet to start. */
static void run_fibers(void *first) {
    Fiber *fiber = first;
    Block *block = block_of(fiber);
    Fibers *fibers = &block->fibers;
    char *stack = fiber->stack;
    do {
        ocelot_rt_thread = &fiber->thread;
        block->variant->entry(&fiber->thread);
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

void fibers_begin(Block *block) {
    Fibers *fibers = &block->fibers;
    uint32_t count = block->abi.gang_count, each = block->variant->tier == OCELOT_TIER_WARP ? 1 : OCELOT_WARP_SIZE;
    fibers->warp_count = fibers->live_warps = (count + each - 1) / each;
    fibers->turn = fibers->stacks_taken = fibers->spare_count = 0;
    block->traced = NULL;
    block->cluster->barrier.live += count;
    memset(fibers->barriers, 0, sizeof fibers->barriers);
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        Warp *warp = &fibers->warps[i];
        uint32_t live = (uint32_t)((1ULL << min_size(each, count - i * each)) - 1);
        *warp = (Warp){.lanes = &fibers->all[i * each], .live = live, .ready = live};
        each_bit(lane, live)
            warp->lanes[lane] = (Fiber){
                .thread = {&block->abi, &block->slots[i], block->abi.gangs[i * each + lane]},
                .warp = warp,
                .bit = 1U << lane,
            };
    }
}

bool fibers_advance(Block *block, void **home) {
    Fibers *fibers = &block->fibers;
    for (uint32_t i = 0; i < fibers->warp_count; i++) {
        Warp *warp = &fibers->warps[i];
        warp->ready |= warp->yielded;
        warp->yielded = 0;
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
    return fiber;
}

static uint32_t come_to_barrier(uint32_t id, uint32_t threads, uint32_t votes, bool stays) {
    Fiber *fiber = waiter();
    if (id >= BARRIER_COUNT && id != OCELOT_CLUSTER_BARRIER)
        kernel_fail(ERROR_ILLEGAL_INSTRUCTION, "there is no barrier %u", id);
    Warp *warp = fiber->warp;
    fiber->key = (uint32_t)min_size(id, BARRIER_COUNT);
    fiber->threads = threads;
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
    Fiber *fiber = waiter();
    if (code_is_probed())
        tools->collective_joined(members);
    fiber->key = members;
    fiber->function = function;
    fiber->warp->applying |= fiber->bit;
    try_collective(fiber);
    suspend(fiber);
}

EXPORT uint32_t ocelot_rt_converge(uint32_t site) {
    Fiber *fiber = waiter();
    fiber->key = site;
    fiber->warp->converging |= fiber->bit;
    return suspend(fiber);
}

EXPORT void ocelot_rt_yield(void) {
    if (cpu_device.failure)
        kernel_leave();
    Fiber *fiber = this_fiber();
    if (!uses_fibers(block_of(fiber)->variant))
        return;
    fiber->warp->yielded |= fiber->bit;
    suspend(fiber);
}
