/* What the workers that run one launch share. */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_GRID_H
#define OCELOT_RT_DEVICES_CPU_EXEC_GRID_H

#include "core/tools.h"
#include "devices/cpu/exec/block_scheduler.h"
#include "devices/cpu/exec/worker.h"

typedef struct Grid {
    const Launch *launch;
    const OcelotVariant *variant;
    Band band; /* The part of the grid that they run. */
    OcelotBlock model;
    uint64_t block_count; /* In the band. Merged blocks count as one. */
    uint64_t alone_until; /* If not 0, one thread has begun alone, and stops after this time if the team is free. */
    BlockScheduler *scheduler;
    TracedLaunch *traced; /* NULL without tools. */
    /* The workers that hold blocks on fibers, those whose blocks all wait, and those where that has lasted. */
    _Alignas(CACHE_LINE_BYTES) _Atomic unsigned present, idle, stalled;
    _Atomic uint64_t ballot; /* Its number, above how many workers have voted that theirs cannot stop waiting. */
    _Atomic bool has_reported_wait;
    _Alignas(CACHE_LINE_BYTES) uint32_t sync_workspace[CACHE_LINE_BYTES / sizeof(uint32_t)];
} Grid;

/* One worker's part in a grid. */
typedef struct Share {
    Grid *grid;
    const Device *device;
    Worker *worker;
    unsigned member, members, range;
    uint64_t taken;
} Share;

/* grid.c */
bool share_should_stop(const Share *share);
/* Makes the worker's place of this index ready for one of the grid's blocks. NULL if the system has no room. */
Block *share_prepare_block(const Share *share, size_t index);
void block_prepare_window(const Block *block);

/* resident_blocks.c */
void run_on_fibers(const Share *share);

/* forward_progress.c. What a worker knows of its blocks since one of them last ended. Times are 0 until they apply. */
typedef struct Stall {
    uint64_t since;         /* When a thread last worked. */
    uint64_t retried_since; /* The same, not counting those that retry. */
    uint64_t grown_at;      /* When the worker last made room for more blocks. */
    uint64_t looked_at;     /* When it last asked whether anything else could end the wait. */
    uint64_t rounds, waiting_rounds;
    uint64_t ballot, voting_round;
    uint64_t lonely_ballot;              /* During this one, nothing else was found running. */
    bool is_idle, is_stalled, is_stuck;  /* As counted in the grid. */
    uint64_t spinners, earlier_spinners; /* In this epoch, and in the last. */
    WaitPolicy policy;
} Stall;

/* After a round in which no block ended. `held` is how many the worker has, and `is_full` says that it can get no more.
 * Returns how many it should have. */
size_t stall_notice(const Share *share, Stall *stall, unsigned activity, size_t held, bool is_full);
void stall_end(const Share *share, Stall *stall);

#endif
