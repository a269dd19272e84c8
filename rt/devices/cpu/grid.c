/* Runs the blocks of a launch. Blocks that may wait are claimed in rising order from a single range, so one that waits
 * for an earlier one waits for a block that has started. */
#include "core/tools.h"
#include "devices/cpu/claims.h"
#include "devices/cpu/team.h"
#include "devices/cpu/worker.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <xmmintrin.h>

enum {
    /* Round to nearest, keep subnormals, mask all exceptions. */
    KERNEL_MXCSR = 0x1F80,
    MAX_CLAIM = 1024,
    /* A grid that is expected to take less than this is not worth calling the team for. */
    QUICK_NS = 5 * NS_PER_US,
    /* A GPU holds many blocks at once, and some kernels count on it. A worker whose blocks have done nothing but
     * poll for this long takes on another. */
    STALL_NS = 2 * NS_PER_MS,
    MAX_RESIDENT_BLOCKS = 256,
    MAX_RESIDENT_THREADS = 16 * 1024,
    ROUNDS_BETWEEN_CLOCKS = 64,
};

typedef struct Grid {
    const Launch *launch;
    const OcelotVariant *variant;
    OcelotBlock model;
    uint64_t block_count;
    uint64_t alone_until; /* If not 0, one thread has begun alone, and stops after this time if the team is free. */
    Claims *claims;
    TracedLaunch *traced; /* NULL without tools. */
    _Alignas(CACHE_LINE_BYTES) uint32_t sync_workspace[CACHE_LINE_BYTES / sizeof(uint32_t)];
} Grid;

/* One worker's part in a grid. */
typedef struct Share {
    Grid *grid;
    const Device *device;
    Worker *worker;
    unsigned member, members, range;
    uint64_t claimed;
} Share;

static bool should_stop(const Share *share) {
    uint64_t alone_until = share->grid->alone_until;
    return share->device->failure || (alone_until && team_is_free() && monotonic_ns() >= alone_until);
}

/* Returns how many blocks from `ctaid` on are now this worker's. */
static uint64_t claim_many(Share *share, uint32_t ctaid[3]) {
    const Grid *grid = share->grid;
    if ((grid->alone_until && claims_are_over(grid->claims)) || should_stop(share))
        return 0;
    /* Doubling takes few looks at the clock, yet little is lost if the grid is slow. */
    uint64_t doubled = grid->alone_until && team_is_free() ? min_size(max_size(share->claimed, 1), MAX_CLAIM) : 0;
    uint64_t fixed = doubled ?: grid->variant->chunk;
    Claim claim = claim_blocks(grid->claims, &share->range, fixed ?: 1, fixed ?: MAX_CLAIM);
    const uint32_t *size = grid->model.nctaid;
    size_t inner = grid->variant->walks_columns, outer = !inner;
    uint64_t line = claim.first / size[inner];
    ctaid[inner] = (uint32_t)(claim.first % size[inner]);
    ctaid[outer] = (uint32_t)(line % size[outer]);
    ctaid[2] = (uint32_t)(line / size[outer]);
    share->claimed += claim.count;
    return claim.count;
}

static void step_to_next_block(OcelotBlock *block, size_t inner) {
    const size_t axes[] = {inner, !inner, 2};
    for (size_t i = 0; i < COUNT_OF(axes) && ++block->ctaid[axes[i]] == block->nctaid[axes[i]]; i++)
        block->ctaid[axes[i]] = 0;
}

static Block *prepare_block(const Share *share, size_t index) {
    const Grid *grid = share->grid;
    Block *block = worker_prepare_block(share->worker, index, grid->launch->kernel, grid->variant, &grid->model);
    if (!block)
        return NULL;
    block->abi.smid = share->member;
    block->family = grid->launch->family;
    return block;
}

/* A masked load is very slow each time that its idle lanes lie in a page which nothing has touched, so the pages on
 * both sides are touched here. */
static void prepare_window(const Block *block) {
    const volatile char *shared = block->abi.shared;
    (void)shared[-1];
    (void)shared[block->abi.total_shared_bytes + PAGE_BYTES - 1];
    if (block->kernel->info->uses_reserved_shared)
        memset(block->abi.shared + OCELOT_RESERVED_SHARED_OFFSET, 0, OCELOT_RESERVED_SHARED_BYTES);
}

/* Kernel code: runs blocks that never wait, all on one stack. */
static void run_straight_through(void *data) {
    Share *share = data;
    Block *block = share->worker->running;
    OcelotBlock *abi = &block->abi;
    void (*entry)(OcelotThread *) = block->variant->entry;
    bool is_vector = block->variant->tier == OCELOT_TIER_VECTOR;
    OcelotThread thread = {.block = abi, .slots = block->slots};
    ocelot_rt_thread = &thread;
    for (uint64_t count; (count = claim_many(share, abi->ctaid));)
        for (; count && !share->device->failure; count--, step_to_next_block(abi, block->variant->walks_columns)) {
            prepare_window(block);
            if (is_vector) {
                entry(&thread);
                continue;
            }
            for (uint32_t i = 0; i < abi->gang_count; i++) {
                thread.place = abi->gangs[i];
                thread.slots = &block->slots[i / OCELOT_WARP_SIZE];
                entry(&thread);
            }
        }
    kernel_leave();
}

static void run_without_fibers(Share *share) {
    Worker *worker = share->worker;
    if (!(worker->running = prepare_block(share, 0)))
        return;
    uint64_t start = monotonic_ns();
    context_start(&worker->home, stack_top(worker->running->stacks, 0), run_straight_through, share);
    worker->running = NULL;
    const Launch *launch = share->grid->launch;
    if (share->member == 0 && share->claimed)
        launch->kernel->ns_per_thread =
            (float)(monotonic_ns() - start) / (float)(share->claimed * volume(launch->block));
}

/* The blocks that one worker holds are the first `count` of its places. */
typedef struct Residents {
    size_t count, prepared, wanted;
    uint64_t rounds, stalled_since;
} Residents;

static bool prepare_places(const Share *share, Residents *residents, size_t count) {
    while (residents->prepared < residents->count + count && prepare_block(share, residents->prepared))
        residents->prepared++;
    return residents->prepared >= residents->count + count;
}

/* Takes on a whole cluster, if one is left. Returns false if there is no memory for it. */
static bool admit_cluster(const Share *share, Residents *residents) {
    Grid *grid = share->grid;
    size_t size = volume(grid->model.cluster_nctaid);
    Cluster *cluster = size > 1 ? worker_idle_cluster(share->worker) : NULL;
    if ((size > 1 && !cluster) || !prepare_places(share, residents, size))
        return false;
    Claim claim = claim_blocks(grid->claims, &(unsigned){0}, size, size);
    for (size_t rank = 0; rank < claim.count; rank++) {
        Block *block = share->worker->blocks.items[residents->count++];
        cluster_place_block(&block->abi, claim.first + rank);
        if (cluster) {
            block->cluster = cluster;
            block->abi.shared = cluster->windows + rank * OCELOT_SHARED_WINDOW_BYTES;
        }
        prepare_window(block);
        fibers_begin(block);
    }
    return true;
}

static void admit_blocks(const Share *share, Residents *residents) {
    while (residents->count < residents->wanted && !claims_are_over(share->grid->claims) &&
           (residents->count || !should_stop(share))) {
        if (admit_cluster(share, residents))
            continue;
        if (share->grid->launch->cooperative && device_fail(&cpu_device, ERROR_OUT_OF_RESOURCES))
            report("no memory for the stacks of a cooperative launch");
        residents->wanted = residents->count;
    }
}

/* Gives each block a turn, and returns whether any ended. */
static bool advance_blocks(const Share *share, Residents *residents) {
    Worker *worker = share->worker;
    size_t count = residents->count;
    residents->count = 0;
    for (size_t i = 0; i < count && !share->device->failure; i++) {
        Block *block = worker->running = worker->blocks.items[i];
        block->hold = HOLD_NONE;
        if (code_is_probed())
            tools->resume(share->grid->traced, &block->abi);
        bool has_ended = fibers_advance(block, &worker->home);
        worker->running = NULL;
        if (code_is_probed())
            tools->suspend(&block->abi);
        if (!has_ended) {
            worker->blocks.items[i] = worker->blocks.items[residents->count];
            worker->blocks.items[residents->count++] = block;
        }
    }
    return residents->count < count;
}

static void notice_stall(const Share *share, Residents *residents) {
    if (++residents->rounds % ROUNDS_BETWEEN_CLOCKS)
        return;
    sched_yield(); /* What they wait for may be a thread that has no core. */
    if (code_is_probed() && tools->stalled(share->grid->traced))
        device_fail(&cpu_device, ERROR_LAUNCH_FAILED);
    uint64_t now = monotonic_ns();
    if (!residents->stalled_since)
        residents->stalled_since = now;
    size_t limit = min_size(MAX_RESIDENT_BLOCKS, MAX_RESIDENT_THREADS / volume(share->grid->model.ntid));
    if (now - residents->stalled_since >= STALL_NS && residents->count < limit) {
        residents->wanted = max_size(residents->wanted, residents->count + 1);
        residents->stalled_since = now;
    }
}

/* Returns whether the debugger holds any threads. */
static bool notice_holds(const Share *share, Residents *residents) {
    size_t held = 0, aside = 0;
    for (size_t i = 0; i < residents->count; i++) {
        held += share->worker->blocks.items[i]->hold != HOLD_NONE;
        aside += share->worker->blocks.items[i]->hold == HOLD_ASIDE;
    }
    residents->wanted = max_size(residents->wanted, aside + 1);
    return held;
}

static void run_on_fibers(const Share *share) {
    const Grid *grid = share->grid;
    size_t usual = grid->launch->cooperative ? (grid->block_count + share->members - 1) / share->members : 1;
    Residents residents = {.wanted = usual};
    while (admit_blocks(share, &residents), residents.count && !share->device->failure) {
        if (advance_blocks(share, &residents))
            residents = (Residents){.count = residents.count, .prepared = residents.prepared, .wanted = usual};
        else if (!code_is_probed() || !notice_holds(share, &residents))
            notice_stall(share, &residents);
    }
}

/* A worker that gets no memory claims no block, and leaves the grid to the others. */
static void take_part(void *data, unsigned member, unsigned members) {
    Share share = {.grid = data, .device = &cpu_device, .member = member, .members = members, .range = member};
    if (claims_are_over(share.grid->claims) || !(share.worker = worker_get()))
        return;
    unsigned host_mxcsr = _mm_getcsr();
    _mm_setcsr(KERNEL_MXCSR);
    if (uses_fibers(share.grid->variant))
        run_on_fibers(&share);
    else
        run_without_fibers(&share);
    _mm_setcsr(host_mxcsr);
    /* A failure leaves fibers and frames behind. */
    worker_trim(share.worker, cpu_device.failure ? 0 : DEVICE_RESIDENT_BLOCKS);
}

static void log_variant(Kernel *kernel, const OcelotVariant *variant) {
    static const char *const tiers[] = {"vector", "warp", "thread"};
    static const char *const layouts[] = {"tiles", "rows", "linear"};
    const OcelotCpuKernel *code = kernel->code;
    uint64_t bit = 1ULL << (variant - code->variants) % 64;
    if (atomic_fetch_or(&kernel->logged_variants, bit) & bit)
        return;
    if (variant->tier == OCELOT_TIER_THREAD)
        report("kernel %s: tier=thread", kernel->info->name);
    else
        report("kernel %s: tier=%s gang=%ux%u layout=%s", kernel->info->name, tiers[variant->tier], variant->gang_x,
               variant->gang_y, layouts[variant->layout]);
}

static void describe_blocks(Grid *grid, const Plan *plan) {
    static _Atomic uint32_t last_gridid;
    const Launch *launch = grid->launch;
    const KernelInfo *info = launch->kernel->info;
    OcelotBlock *model = &grid->model;
    *model = (OcelotBlock){
        .cluster_nctaid = {launch->cluster[0] ?: 1, launch->cluster[1] ?: 1, launch->cluster[2] ?: 1},
        .explicit_cluster = launch->cluster[0] != 0,
        .nsmid = cpu_device.info.multiprocessors,
        .gridid = ++last_gridid,
        .dynamic_shared_bytes = (uint32_t)launch->shared_bytes,
        .total_shared_bytes = (uint32_t)(info->shared_bytes + launch->shared_bytes),
        .params = launch->params,
        .tids = plan->tids,
        .gangs = plan->gangs,
        .gang_count = plan->gang_count,
    };
    memcpy(model->ntid, launch->block, sizeof model->ntid);
    memcpy(model->nctaid, launch->grid, sizeof model->nctaid);
    if (launch->cooperative) {
        /* Cooperative groups find a size and their barrier at this address. */
        grid->sync_workspace[0] = sizeof grid->sync_workspace;
        model->envreg[1] = (uint32_t)((uintptr_t)grid->sync_workspace >> 32);
        model->envreg[2] = (uint32_t)(uintptr_t)grid->sync_workspace;
    }
}

static bool is_quick(const Grid *grid) {
    float each = grid->launch->kernel->ns_per_thread;
    return each > 0 && !uses_fibers(grid->variant) &&
           each * (float)grid->block_count * (float)volume(grid->launch->block) < QUICK_NS;
}

static void run_alone(Grid *grid, uint64_t at_least_ns) {
    grid->alone_until = monotonic_ns() + at_least_ns;
    take_part(grid, 0, 1);
    grid->alone_until = 0;
}

static void run_grid(Grid *grid) {
    const Device *device = &cpu_device;
    unsigned workers = device->info.multiprocessors;
    if (workers == 1 || grid->block_count == 1 || code_is_probed()) {
        take_part(grid, 0, 1);
        return;
    }
    if (is_quick(grid))
        run_alone(grid, 2 * QUICK_NS);
    while (!claims_are_over(grid->claims) && !device->failure && !team_try(workers, take_part, grid))
        run_alone(grid, 0);
}

void cpu_run(const Launch *launch) {
    Claims claims;
    Grid grid = {
        .claims = &claims,
        .launch = launch,
        .variant = choose_variant(launch->kernel->code, launch->block),
        .block_count = volume(launch->grid),
    };
    claims_start(&claims, grid.block_count,
                 uses_fibers(grid.variant) || grid.variant->chunk ? 1 : cpu_device.info.multiprocessors);
    if (settings()->log)
        log_variant(launch->kernel, grid.variant);
    Worker *leader = worker_get();
    if (leader) {
        plan_update(&leader->plan, grid.variant, launch->block);
        describe_blocks(&grid, &leader->plan);
        grid.traced = tools ? tools->launch_begin(launch, grid.variant, &grid.model) : NULL;
        run_grid(&grid);
        tell_tools(launch_end, grid.traced);
    }
    if (!claims_are_over(&claims) && device_fail(&cpu_device, ERROR_OUT_OF_RESOURCES))
        report("no memory for the stacks of kernel %s", launch->kernel->info->name);
}
