/* Hands out the blocks of a grid, or the iterations of a native loop, each once.
 *
 * The grid is cut into ranges. A worker begins with its own, so that launch after launch it gets the same blocks and
 * finds their data in its cache, and then helps with the others. Within a range blocks go out in rising order. */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_BLOCK_SCHEDULER_H
#define OCELOT_RT_DEVICES_CPU_EXEC_BLOCK_SCHEDULER_H

#include "devices/cpu/cpu.h"

#include <stdatomic.h>

enum { MAX_RANGES = 64 };

typedef struct BlockScheduler {
    unsigned range_count;
    _Atomic bool has_waited; /* Some block has, for so long that it may have been waiting for another. */
    struct Range {
        _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t next;
        uint64_t end;
    } ranges[MAX_RANGES];
} BlockScheduler;

typedef struct BlockChunk {
    uint64_t first, count;
} BlockChunk;

void block_scheduler_start(BlockScheduler *scheduler, uint64_t blocks, unsigned ranges);
bool block_scheduler_is_empty(const BlockScheduler *scheduler);
/* Takes from `least` to `most` blocks, fewer only at a range's end, and none if none are left. `*range` is where to
 * look first, and where they were found. */
BlockChunk block_scheduler_take(BlockScheduler *scheduler, unsigned *range, uint64_t least, uint64_t most);

#endif
