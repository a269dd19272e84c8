/* Runs one block that may wait, on a stack for each thread, for each warp, or in the vector tier for the whole block.
 */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_FIBERS_H
#define OCELOT_RT_DEVICES_CPU_EXEC_FIBERS_H

#include "devices/cpu/exec/polls.h"

#define each_bit(index, mask)                                                                                          \
    for (uint32_t rest_##index = (mask), index; rest_##index && (index = (uint32_t)__builtin_ctz(rest_##index), 1);    \
         rest_##index &= rest_##index - 1)

typedef struct Block Block;

enum { BARRIER_COUNT = 16 };

typedef struct Fiber {
    OcelotThread thread; /* First, so that ocelot_rt_thread points at the fiber. */
    void (*entry)(OcelotThread *thread);
    void *context; /* NULL until it starts. */
    char *stack;
    struct Warp *warp;
    struct TracedThread *traced; /* The tools' notes. */
    uint32_t bit;                /* Its lane's. */
    uint32_t result;
    uint32_t unpolled_waits; /* The barriers and collectives that it has come to since it last polled. */
    SpinCandidate candidate;
    uint64_t cluster_phase; /* The one that its last arrival at the cluster's barrier leads to. */
    /* What it waits for. */
    uint64_t site;
    uint32_t key; /* A barrier or a member mask. */
    uint32_t threads;
    OcelotWarpFunction *function;
} Fiber;

/* A fiber of widened code stands as lane 0 of a warp of its own. Each live lane that is not running is in just one of
 * `ready`, `polling`, `yielded`, `applying`, `converging`, `arriving` and `parked`. */
typedef struct Warp {
    Fiber *lanes;
    uint32_t live, ready, applying, converging;
    uint32_t polling;  /* Until the warp's next turn. Lanes that are converging wait for these. */
    uint32_t yielded;  /* Likewise, but the others go on without them. */
    uint32_t arriving; /* At a barrier, until the rest of the warp is there. */
    uint32_t staying;  /* Those that are arriving and will wait for the other warps. */
    uint32_t parked;   /* Waiting for the other warps. */
    uint32_t votes;
    uint32_t together; /* The lanes that last went on from a meeting. */
    bool is_scattered; /* Lanes have stepped aside since it last was at a barrier. */
} Warp;

typedef struct Barrier {
    uint32_t needed; /* Warps, or 0 for all that are live. */
    uint32_t arrived, votes;
    uint32_t waiting; /* A bit for each warp. */
} Barrier;

typedef struct Fibers {
    uint32_t warp_count, live_warps;
    uint32_t turn;                       /* The warp that is running. */
    Barrier barriers[BARRIER_COUNT + 1]; /* The last gathers one warp for the cluster's barrier. */
    Warp warps[MAX_WARPS];               /* By their numbers, except in the vector tier. */
    uint32_t
        departing[MAX_WARPS]; /* By the number of the warp: lanes that have left their gang, and have yet to start. */
    bool has_departing;
    Arena departures;
    /* In the vector tier, until lanes depart: blocks that the one fiber goes on to. Otherwise NULL. */
    struct BlockChunk *following;
    uint64_t number; /* Of the block in its grid. */
    /* A fiber takes a stack when it starts, so threads that never wait all use the same. */
    uint32_t stacks_taken, spare_count;
    char *spare_stacks[OCELOT_MAX_BLOCK_THREADS];
    Fiber gangs[MAX_WARPS];
    Fiber all[OCELOT_MAX_BLOCK_THREADS]; /* By the index of the thread. */
} Fibers;

/* The one to blame if all warps wait at barriers: the last, since number 0 is mostly where the others have gone on to.
 */
static inline uint32_t stuck_barrier(const Fibers *fibers) {
    uint32_t id = BARRIER_COUNT - 1;
    while (id && !fibers->barriers[id].waiting)
        id--;
    return id;
}

static inline Fiber *this_fiber(void) {
    return (Fiber *)ocelot_rt_thread;
}

static inline Block *block_of(const Fiber *fiber) {
    return (Block *)fiber->thread.block;
}

/* `following` may be NULL. */
void fibers_begin(Block *block, uint64_t number, struct BlockChunk *following);

/* Runs the block until it has ended, which is when this returns true, or until it has polled. `home` is the
 * worker's. */
bool fibers_advance(Block *block, void **home);

/* For kernel code: waits until the warp's next turn. If the fiber `steps_aside`, the other lanes go on meanwhile. */
void fiber_sit_out(Fiber *fiber, bool steps_aside);

#endif
