/* Runs the blocks of a launch on the workers. Those that may wait are left to resident_blocks.c. */
#include "devices/cpu/exec/grid.h"

#include "devices/cpu/arch/arch.h"
#include "devices/cpu/team/team.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MAX_CHUNK = 1024,
    /* A grid that is expected to take less than this is not worth calling the team for. */
    QUICK_NS = 5 * NS_PER_US,
};

bool share_should_stop(const Share *share) {
    uint64_t alone_until = share->grid->alone_until;
    return share->device->failure || (alone_until && team_is_free() && monotonic_ns() >= alone_until);
}

/* Returns how many blocks from `ctaid` on are now this worker's. */
static uint64_t take_chunk(Share *share, uint32_t ctaid[3]) {
    const Grid *grid = share->grid;
    if ((grid->alone_until && block_scheduler_is_empty(grid->scheduler)) || share_should_stop(share))
        return 0;
    /* Doubling takes few looks at the clock, yet little is lost if the grid is slow. */
    uint64_t doubled = grid->alone_until && team_is_free() ? min_size(max_size(share->taken, 1), MAX_CHUNK) : 0;
    uint64_t fixed = doubled ?: grid->variant->chunk;
    BlockChunk chunk = block_scheduler_take(grid->scheduler, &share->range, fixed ?: 1, fixed ?: MAX_CHUNK);
    const uint32_t size[] = {grid->band.count, grid->model.nctaid[1]};
    size_t inner = grid->variant->walks_columns, outer = !inner;
    uint64_t line = chunk.first / size[inner];
    ctaid[inner] = (uint32_t)(chunk.first % size[inner]);
    ctaid[outer] = (uint32_t)(line % size[outer]);
    ctaid[2] = (uint32_t)(line / size[outer]);
    ctaid[0] = grid->band.first + ctaid[0] * grid->band.merged;
    share->taken += chunk.count;
    return chunk.count;
}

/* Returns whether it has come round to the start. */
static bool step_along(OcelotBlock *block, const Band *band, size_t axis) {
    uint32_t first = axis ? 0 : band->first, end = axis ? block->nctaid[axis] : first + band->count * band->merged;
    block->ctaid[axis] += axis ? 1 : band->merged;
    if (block->ctaid[axis] != end)
        return false;
    block->ctaid[axis] = first;
    return true;
}

static void step_to_next_block(OcelotBlock *block, const Band *band) {
    size_t inner = band->variant->walks_columns;
    if (step_along(block, band, inner) && step_along(block, band, !inner))
        step_along(block, band, 2);
}

Block *share_prepare_block(const Share *share, size_t index) {
    const Grid *grid = share->grid;
    Block *block = worker_prepare_block(share->worker, index, grid->launch->kernel, grid->variant, &grid->model);
    if (!block)
        return NULL;
    block->abi.smid = share->member;
    block->launch = grid->launch;
    block->merged = grid->band.merged;
    return block;
}

/* A masked load is very slow each time that its idle lanes lie in a page which nothing has touched, so the pages on
 * both sides are touched here. */
void block_prepare_window(const Block *block) {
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
    const Band band = share->grid->band;
    OcelotThread thread = {.block = abi, .slots = block->slots};
    ocelot_rt_thread = &thread;
    for (uint64_t count; (count = take_chunk(share, abi->ctaid));)
        for (; count && !share->device->failure; count--, step_to_next_block(abi, &band)) {
            block_prepare_window(block);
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

static float threads_in(const Grid *grid, uint64_t blocks) {
    return (float)blocks * (float)(grid->band.merged * volume(grid->launch->block));
}

static void run_without_fibers(Share *share) {
    Worker *worker = share->worker;
    if (!(worker->running = share_prepare_block(share, 0)))
        return;
    uint64_t start = monotonic_ns();
    context_start(&worker->home, stacks_take(worker->running->stacks, 0), run_straight_through, share);
    worker->running = NULL;
    const Grid *grid = share->grid;
    if (share->member == 0 && share->taken && grid->band.first == 0)
        grid->launch->kernel->ns_per_thread = (float)(monotonic_ns() - start) / threads_in(grid, share->taken);
}

/* A worker that gets no memory takes no block, and leaves the grid to the others. */
static void take_part(void *data, unsigned member, unsigned members) {
    Share share = {.grid = data, .device = &cpu_device, .member = member, .members = members, .range = member};
    if (block_scheduler_is_empty(share.grid->scheduler) || !(share.worker = worker_get()))
        return;
    FloatControl host = arch_enter_kernel_float_control();
    if (uses_fibers(share.grid->variant))
        run_on_fibers(&share);
    else
        run_without_fibers(&share);
    arch_restore_float_control(host);
    /* A failure leaves fibers and frames behind. */
    worker_trim(share.worker, cpu_device.failure ? 0 : DEVICE_RESIDENT_BLOCKS);
}

static void log_variant(const Launch *launch, const Band *band) {
    const OcelotVariant *variant = band->variant;
    static const char *const tiers[] = {"vector", "warp", "thread"};
    static const char *const layouts[] = {"tiles", "rows", "linear"};
    Kernel *kernel = launch->kernel;
    const OcelotCpuKernel *code = launch->code;
    uint64_t bit = 1ULL << (variant - code->variants) % 64;
    if (atomic_fetch_or(&kernel->logged_variants, bit) & bit)
        return;
    if (variant->tier == OCELOT_TIER_THREAD)
        report("kernel %s: tier=thread", kernel->info->name);
    else
        report("kernel %s: tier=%s gang=%ux%u layout=%s%s", kernel->info->name, tiers[variant->tier], variant->gang_x,
               variant->gang_y, layouts[variant->layout], band->merged > 1 ? " blocks=merged" : "");
}

static void describe_blocks(Grid *grid, const Plan *plan, uint32_t gridid) {
    const Launch *launch = grid->launch;
    const KernelInfo *info = launch->kernel->info;
    OcelotBlock *model = &grid->model;
    *model = (OcelotBlock){
        .cluster_nctaid = {launch->cluster[0] ?: 1, launch->cluster[1] ?: 1, launch->cluster[2] ?: 1},
        .explicit_cluster = launch->cluster[0] != 0,
        .nsmid = cpu_device.info.multiprocessors,
        .gridid = gridid,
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
    return each > 0 && !uses_fibers(grid->variant) && each * threads_in(grid, grid->block_count) < QUICK_NS;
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
    while (!block_scheduler_is_empty(grid->scheduler) && !device->failure && !team_try(workers, take_part, grid))
        run_alone(grid, 0);
}

/* Returns whether its blocks found room. */
static bool run_band(const Launch *launch, Band band, uint32_t gridid, TracedLaunch **traced) {
    BlockScheduler scheduler;
    Grid grid = {
        .scheduler = &scheduler,
        .launch = launch,
        .variant = band.variant,
        .band = band,
        .block_count = (uint64_t)band.count * launch->grid[1] * launch->grid[2],
    };
    block_scheduler_start(&scheduler, grid.block_count,
                          uses_fibers(grid.variant) || grid.variant->chunk ? 1 : cpu_device.info.multiprocessors);
    if (settings()->log)
        log_variant(launch, &band);
    Worker *leader = worker_get();
    if (!leader)
        return false;
    const uint32_t extent[] = {launch->block[0] * band.merged, launch->block[1], launch->block[2]};
    plan_update(&leader->plan, grid.variant, extent);
    describe_blocks(&grid, &leader->plan, gridid);
    if (tools && band.first == 0)
        *traced = tools->launch_begin(launch, grid.variant, &grid.model);
    grid.traced = *traced;
    run_grid(&grid);
    bool is_done = block_scheduler_is_empty(&scheduler);
    if (!is_done || band.first + band.count * band.merged == launch->grid[0])
        tell_tools(launch_end, grid.traced);
    return is_done;
}

/* There is more than one band only if the last columns are too few to be merged like the others. */
void cpu_run(const Launch *launch) {
    static _Atomic uint32_t last_gridid;
    uint32_t gridid = ++last_gridid;
    TracedLaunch *traced = NULL;
    bool has_room = true;
    for (uint32_t first = 0; has_room && first < launch->grid[0];) {
        Band band = choose_band(launch->code, launch->block, launch->grid, first, cpu_device.info.multiprocessors);
        has_room = run_band(launch, band, gridid, &traced);
        first += band.count * band.merged;
    }
    if (!has_room && device_fail(&cpu_device, ERROR_OUT_OF_RESOURCES))
        report("no memory for the stacks of kernel %s", launch->kernel->info->name);
}
