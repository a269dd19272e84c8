/* Runs blocks that may wait. A worker holds one at a time, or more while they wait, and gives each a turn in every
 * round. They are taken in rising order from a single range, so one that waits for an earlier one waits for a block
 * that has started, or that is next in line. */
#include "devices/cpu/exec/grid.h"

/* Programs count on a grid that fits on their GPU being resident all at once. No GPU has more multiprocessors. */
enum { LARGE_GPU_MULTIPROCESSORS = 192 };

enum { MAX_RESERVED = 32, RESERVED_FRACTION = 4, LONG_WAIT_TURNS = 8 };

/* The blocks that one worker holds are the first `count` of its places. */
typedef struct ResidentBlocks {
    size_t count, prepared, wanted, limit;
    BlockChunk reserved; /* Taken, but not yet begun. */
    uint64_t taken;
    Stall stall;
} ResidentBlocks;

static size_t most_resident_blocks(const Share *share) {
    size_t each = DEVICE_RESIDENT_THREADS / align_up(volume(share->grid->model.ntid), OCELOT_WARP_SIZE);
    size_t all = LARGE_GPU_MULTIPROCESSORS * min_size(each, DEVICE_RESIDENT_BLOCKS);
    return (all + share->members - 1) / share->members;
}

static bool prepare_places(const Share *share, ResidentBlocks *resident, size_t count) {
    while (resident->prepared < resident->count + count && share_prepare_block(share, resident->prepared))
        resident->prepared++;
    return resident->prepared >= resident->count + count;
}

/* Workers that take one short block at a time fight for the scheduler. But blocks that wait for their predecessors
 * would run one after the other if each worker took many, so that ends at the first long wait. */
static BlockChunk take_blocks(const Share *share, ResidentBlocks *resident, size_t count) {
    BlockScheduler *scheduler = share->grid->scheduler;
    BlockChunk *reserved = &resident->reserved;
    if (!reserved->count) {
        bool reserves = count == 1 && resident->wanted == 1 && !scheduler->has_waited && !code_is_probed();
        size_t most =
            reserves ? min_size(resident->taken / RESERVED_FRACTION, min_size(resident->limit, MAX_RESERVED)) : 0;
        *reserved = block_scheduler_take(scheduler, &(unsigned){0}, count, max_size(count, most));
        resident->taken += reserved->count;
    }
    BlockChunk chunk = {reserved->first, min_size(count, reserved->count)};
    *reserved = (BlockChunk){chunk.first + chunk.count, reserved->count - chunk.count};
    return chunk;
}

static bool has_more_blocks(const Share *share, const ResidentBlocks *resident) {
    return resident->reserved.count || !block_scheduler_is_empty(share->grid->scheduler);
}

/* Takes on a whole cluster, if one is left. Returns false if there is no memory for it. */
static bool admit_cluster(const Share *share, ResidentBlocks *resident) {
    Grid *grid = share->grid;
    size_t size = volume(grid->model.cluster_nctaid);
    Cluster *cluster = size > 1 ? worker_idle_cluster(share->worker) : NULL;
    if ((size > 1 && !cluster) || !prepare_places(share, resident, size))
        return false;
    BlockChunk chunk = take_blocks(share, resident, size);
    for (size_t rank = 0; rank < chunk.count; rank++) {
        Block *block = share->worker->blocks.items[resident->count++];
        cluster_place_block(&block->abi, chunk.first + rank);
        if (cluster) {
            block->cluster = cluster;
            block->abi.shared = cluster->windows + rank * OCELOT_SHARED_WINDOW_BYTES;
        }
        block_prepare_window(block);
        fibers_begin(block, chunk.first + rank, cluster ? NULL : &resident->reserved);
    }
    return true;
}

static void admit_blocks(const Share *share, ResidentBlocks *resident) {
    while (resident->count < resident->wanted && has_more_blocks(share, resident) &&
           (resident->count || resident->reserved.count || !share_should_stop(share))) {
        if (admit_cluster(share, resident))
            continue;
        if (share->grid->launch->cooperative && device_fail(&cpu_device, ERROR_OUT_OF_RESOURCES))
            report("no memory for the stacks of a cooperative launch");
        resident->wanted = resident->limit = resident->count;
    }
}

/* Returns whether the block has ended. */
static bool take_turn(const Share *share, Stall *stall, Block *block) {
    Worker *worker = share->worker;
    Polls *polls = &block->polls;
    polls->activity = polls->newly_counted = 0;
    polls->policy = stall->policy;
    block->hold = HOLD_NONE;
    worker->running = block;
    if (code_is_probed())
        tools->resume(share->grid->traced, &block->abi);
    bool has_ended = fibers_advance(block, &worker->home);
    worker->running = NULL;
    if (code_is_probed())
        tools->suspend(&block->abi);
    polls->idle_turns = polls->activity & ACTIVITY_WORKS ? 0 : polls->idle_turns + 1;
    if (polls->idle_turns == LONG_WAIT_TURNS)
        share->grid->scheduler->has_waited = true;
    stall->spinners += polls->newly_counted;
    return has_ended;
}

/* Returns what the threads were seen doing. */
static unsigned run_round(const Share *share, ResidentBlocks *resident) {
    Block **blocks = share->worker->blocks.items;
    size_t count = resident->count;
    unsigned activity = 0;
    resident->count = 0;
    for (size_t i = 0; i < count && !share->device->failure; i++) {
        Block *block = blocks[i];
        if (!take_turn(share, &resident->stall, block)) {
            blocks[i] = blocks[resident->count];
            blocks[resident->count++] = block;
        }
        activity |= block->polls.activity;
    }
    return activity;
}

/* Returns whether the debugger holds any threads. */
static bool notice_holds(const Share *share, ResidentBlocks *resident) {
    size_t held = 0, aside = 0;
    for (size_t i = 0; i < resident->count; i++) {
        held += share->worker->blocks.items[i]->hold != HOLD_NONE;
        aside += share->worker->blocks.items[i]->hold == HOLD_ASIDE;
    }
    resident->wanted = max_size(resident->wanted, aside + 1);
    return held;
}

void run_on_fibers(const Share *share) {
    Grid *grid = share->grid;
    size_t usual = grid->launch->cooperative ? (grid->block_count + share->members - 1) / share->members : 1;
    ResidentBlocks resident = {.wanted = usual, .limit = max_size(usual, most_resident_blocks(share))};
    grid->present++;
    while (admit_blocks(share, &resident), resident.count && !share->device->failure) {
        size_t held = resident.count;
        const Block *oldest = share->worker->blocks.items[0];
        unsigned activity = run_round(share, &resident);
        if (resident.count < held) {
            stall_end(share, &resident.stall);
            /* While the oldest waits on, the others' places are filled at once. */
            if (!resident.count || share->worker->blocks.items[0] != oldest)
                resident.wanted = usual;
        } else if (!code_is_probed() || !notice_holds(share, &resident)) {
            bool is_full = held >= resident.limit || !has_more_blocks(share, &resident);
            size_t wanted = stall_notice(share, &resident.stall, activity, held, is_full);
            resident.wanted = max_size(resident.wanted, min_size(wanted, resident.limit));
        }
    }
    stall_end(share, &resident.stall);
    grid->present--;
}
