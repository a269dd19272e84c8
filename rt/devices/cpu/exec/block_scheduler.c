#include "devices/cpu/exec/block_scheduler.h"

/* A chunk is this fraction of what is left of its range, so chunks shrink towards the end. */
enum { CHUNK_FRACTION = 8 };

void block_scheduler_start(BlockScheduler *scheduler, uint64_t blocks, unsigned ranges) {
    unsigned count = scheduler->range_count = (unsigned)min_size(ranges, MAX_RANGES);
    atomic_init(&scheduler->has_waited, false);
    for (uint64_t i = 0, first = 0; i < count; i++) {
        atomic_init(&scheduler->ranges[i].next, first);
        scheduler->ranges[i].end = first += blocks / count + (i < blocks % count);
    }
}

static uint64_t left_in(const struct Range *range) {
    uint64_t next = atomic_load_explicit(&range->next, memory_order_relaxed);
    return next < range->end ? range->end - next : 0;
}

bool block_scheduler_is_empty(const BlockScheduler *scheduler) {
    for (unsigned i = 0; i < scheduler->range_count; i++)
        if (left_in(&scheduler->ranges[i]))
            return false;
    return true;
}

BlockChunk block_scheduler_take(BlockScheduler *scheduler, unsigned *range, uint64_t least, uint64_t most) {
    for (unsigned tried = 0; tried < scheduler->range_count; tried++, ++*range) {
        struct Range *here = &scheduler->ranges[ *range %= scheduler->range_count];
        uint64_t left = left_in(here);
        if (!left)
            continue;
        uint64_t wanted = min_size(max_size(left / CHUNK_FRACTION, least), most);
        uint64_t first = atomic_fetch_add_explicit(&here->next, wanted, memory_order_relaxed);
        if (first < here->end)
            return (BlockChunk){first, min_size(wanted, here->end - first)};
    }
    return (BlockChunk){0};
}
