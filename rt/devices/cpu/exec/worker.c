#include "devices/cpu/exec/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* The part of the shared window that is memory. A page on each side takes what whole vectors reach
     * beyond it, and forgives the small underruns that GPUs do. */
    USABLE_SHARED_BYTES = OCELOT_RESERVED_SHARED_OFFSET + OCELOT_RESERVED_SHARED_BYTES + PAGE_BYTES,
    /* How much larger a frame may be here than on a GPU, which is what the stack limit speaks of. */
    FRAME_GROWTH = 8,
    LIBRARY_STACK_BYTES = 32 * 1024,
    DEPARTING_STACK_BYTES = 512 * 1024, /* For a gang, or one of its threads. */
};

static const size_t ordinary_stack_bytes[] = {
    [OCELOT_TIER_VECTOR] = 16 << 20, [OCELOT_TIER_WARP] = 2 << 20, [OCELOT_TIER_THREAD] = 256 << 10};

EXPORT __thread OcelotThread *ocelot_rt_thread;
static _Thread_local Worker *this_worker;
static pthread_key_t cleanup;

static void unmap_windows(char *windows, size_t count) {
    munmap(windows - PAGE_BYTES, PAGE_BYTES + count * OCELOT_SHARED_WINDOW_BYTES);
}

static char *map_windows(size_t count) {
    size_t bytes = count * OCELOT_SHARED_WINDOW_BYTES;
    char *start = mmap(NULL, PAGE_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    for (size_t offset = 0; offset < bytes; offset += OCELOT_SHARED_WINDOW_BYTES)
        if (mprotect(start + offset, PAGE_BYTES + USABLE_SHARED_BYTES, PROT_READ | PROT_WRITE) != 0) {
            unmap_windows(start + PAGE_BYTES, count);
            return NULL;
        }
    return start + PAGE_BYTES;
}

static Block *block_create(void) {
    Block *block = (Block *)map_pages(sizeof *block);
    if (!block || (block->window = map_windows(1)))
        return block;
    munmap(block, sizeof *block);
    return NULL;
}

static void block_destroy(Block *block) {
    for (size_t i = 0; i < COUNT_OF(block->stacks_of_tier); i++)
        stacks_release(&block->stacks_of_tier[i]);
    arena_free(&block->fibers.departures);
    unmap_windows(block->window, 1);
    munmap(block, sizeof *block);
}

Cluster *worker_idle_cluster(Worker *worker) {
    vec_each(cluster, &worker->clusters)
        if (!(*cluster)->barrier.live)
            return *cluster;
    char *windows = map_windows(DEVICE_MAX_CLUSTER_BLOCKS);
    if (!windows)
        return NULL;
    Cluster *cluster = NEW(Cluster);
    cluster->windows = windows;
    vec_push(&worker->arena, &worker->clusters, cluster);
    return cluster;
}

void worker_trim(Worker *worker, size_t kept) {
    while (worker->blocks.count > kept)
        block_destroy(vec_pop(&worker->blocks));
    while (worker->clusters.count > min_size(kept, 1)) {
        Cluster *cluster = vec_pop(&worker->clusters);
        unmap_windows(cluster->windows, DEVICE_MAX_CLUSTER_BLOCKS);
        free(cluster);
    }
}

static void worker_destroy(void *data) {
    Worker *worker = data;
    worker_trim(worker, 0);
    stop_catching_faults(worker);
    free(worker->line.data);
    arena_free(&worker->arena);
    free(worker);
    this_worker = NULL;
}

static void create_cleanup_key(void) {
    pthread_key_create(&cleanup, worker_destroy);
}

Worker *worker_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!this_worker && (this_worker = aligned_alloc(_Alignof(Worker), sizeof(Worker)))) {
        memset(this_worker, 0, sizeof *this_worker);
        pthread_once(&once, create_cleanup_key);
        pthread_setspecific(cleanup, this_worker);
        catch_faults(this_worker);
    }
    return this_worker;
}

Worker *worker_in_kernel(void) {
    return this_worker && this_worker->running ? this_worker : NULL;
}

Block *worker_prepare_block(Worker *worker, size_t index, const Kernel *kernel, const OcelotVariant *variant,
                            const OcelotBlock *model) {
    Block *block = index < worker->blocks.count ? worker->blocks.items[index] : block_create();
    if (!block)
        return NULL;
    if (index == worker->blocks.count)
        vec_push(&worker->arena, &worker->blocks, block);
    bool departs = variant->may_wait == OCELOT_WAITS_AND_DEPARTS;
    OcelotTier tier = departs ? OCELOT_TIER_THREAD : uses_fibers(variant) ? variant->tier : OCELOT_TIER_VECTOR;
    Stacks *stacks = &block->stacks_of_tier[tier];
    size_t count = departs ? volume(model->ntid) + 1 : tier == OCELOT_TIER_VECTOR ? 1 : model->gang_count;
    size_t stack_bytes = (departs ? DEPARTING_STACK_BYTES : ordinary_stack_bytes[tier]) + variant->stack_bytes +
                         FRAME_GROWTH * cpu_device.limits[LIMIT_STACK];
    if (!stacks_reserve(stacks, count, stack_bytes, (size_t)variant->frame_bytes * model->gang_count))
        return NULL;
    block->abi = *model;
    block->abi.shared = block->window;
    block->alone = (Cluster){0};
    block->cluster = &block->alone;
    block->abi.local_begin = block->abi.frames = stacks->base;
    block->abi.local_bytes = stacks->bytes;
    block->kernel = kernel;
    block->variant = variant;
    block->stacks = stacks;
    return block;
}

void kernel_leave(void) {
    context_switch(&this_worker->abandoned, this_worker->home);
    __builtin_unreachable();
}

void kernel_fail(Status status, const char *format, ...) {
    kernel_probe_stack();
    const Block *block = this_worker->running;
    char what[256];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    const uint32_t *at = block->abi.ctaid;
    const char *name = block->kernel->info->name;
    bool is_first = device_fail(&cpu_device, status);
    if (is_first && block->merged > 1)
        report("kernel %s failed in one of blocks (%u,%u,%u) to (%u,%u,%u): %s", name, at[0], at[1], at[2],
               at[0] + block->merged - 1, at[1], at[2], what);
    else if (is_first)
        report("kernel %s failed in block (%u,%u,%u): %s", name, at[0], at[1], at[2], what);
    kernel_leave();
}

void kernel_probe_stack(void) {
    const volatile char *frame = __builtin_frame_address(0);
    (void)frame[-LIBRARY_STACK_BYTES]; /* A guard is wider than this step. */
}
