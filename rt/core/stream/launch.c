#include "core/stream/launch.h"

#include "core/device/device.h"

#include <string.h>

static uint32_t declared_max_threads(const Kernel *kernel) {
    uint64_t bound = volume(kernel->info->required_block) ?: kernel->info->max_threads ?: OCELOT_MAX_BLOCK_THREADS;
    return (uint32_t)min_size(bound, OCELOT_MAX_BLOCK_THREADS);
}

uint32_t kernel_max_threads(const Kernel *kernel) {
    return (uint32_t)min_size(declared_max_threads(kernel), kernel->max_threads ?: UINT32_MAX);
}

/* The CPU also runs PTX for a later capability than its own, which may count on that one's shared memory. */
static size_t max_shared_bytes(const Kernel *kernel) {
    const Device *device = kernel->instance->device;
    unsigned sm = kernel->instance->module->container.catalog.sm;
    bool is_later = !device->ops->has_driver && sm > device->info.sm;
    return max_size(device->info.max_shared_bytes, is_later ? capability_of(sm).block_shared_bytes : 0);
}

uint32_t kernel_max_cluster_blocks(const Kernel *kernel) {
    uint32_t most = kernel->options.allows_large_clusters ? DEVICE_MAX_CLUSTER_BLOCKS : DEVICE_PORTABLE_CLUSTER_BLOCKS;
    return (uint32_t)min_size(kernel->info->max_cluster_blocks ?: most, most);
}

size_t kernel_max_dynamic_shared_bytes(const Kernel *kernel) {
    return max_shared_bytes(kernel) - min_size(kernel->info->shared_bytes, max_shared_bytes(kernel));
}

static size_t shared_bytes_of_multiprocessor(const Kernel *kernel) {
    const Device *device = kernel->instance->device;
    const Capability *limits = &device->capability;
    return device->ops->has_driver ? device->info.max_shared_bytes + limits->reserved_shared_bytes
                                   : limits->shared_bytes;
}

uint32_t kernel_resident_blocks(const Kernel *kernel, uint32_t threads, size_t dynamic_shared_bytes) {
    if (threads > kernel_max_threads(kernel) || dynamic_shared_bytes > kernel->options.max_dynamic_shared_bytes)
        return 0;
    const DeviceOps *ops = kernel->instance->device->ops;
    if (ops->resident_blocks)
        return kernel->code ? ops->resident_blocks(kernel, threads, dynamic_shared_bytes) : 0;
    const Capability *limits = &kernel->instance->device->capability;
    size_t shared = kernel->info->shared_bytes + dynamic_shared_bytes + limits->reserved_shared_bytes;
    size_t by_shared = shared_bytes_of_multiprocessor(kernel) / (align_up(shared, limits->shared_granule) ?: 1);
    by_shared = by_shared ?: kernel->info->shared_bytes + dynamic_shared_bytes <= max_shared_bytes(kernel);
    size_t by_threads = limits->resident_threads / align_up(threads, OCELOT_WARP_SIZE);
    return (uint32_t)min_size(min_size(by_threads, limits->resident_blocks), by_shared);
}

size_t kernel_spare_shared_bytes(const Kernel *kernel, uint32_t resident_blocks) {
    const Capability *limits = &kernel->instance->device->capability;
    size_t each = shared_bytes_of_multiprocessor(kernel) / resident_blocks & -limits->shared_granule;
    size_t taken = kernel->info->shared_bytes + limits->reserved_shared_bytes;
    return each < taken ? 0 : min_size(each - taken, kernel->options.max_dynamic_shared_bytes);
}

static Status refuse(Kernel *kernel, const char *why) {
    if (kernel->last_reported != why)
        report("cannot launch %s: %s", kernel->info->name, why);
    kernel->last_reported = why;
    return ERROR_NOT_SUPPORTED;
}

static bool is_within(const uint32_t size[3], uint32_t width, uint32_t height, uint32_t depth) {
    return size[0] && size[1] && size[2] && size[0] <= width && size[1] <= height && size[2] <= depth;
}

static Status check_shape(const Launch *launch) {
    bool is_possible =
        is_within(launch->grid, DEVICE_MAX_GRID_WIDTH, DEVICE_MAX_GRID_HEIGHT, DEVICE_MAX_GRID_HEIGHT) &&
        is_within(launch->block, OCELOT_MAX_BLOCK_THREADS, OCELOT_MAX_BLOCK_THREADS, DEVICE_MAX_BLOCK_DEPTH) &&
        volume(launch->block) <= OCELOT_MAX_BLOCK_THREADS;
    if (!is_possible)
        return ERROR_INVALID_CONFIGURATION;
    const uint32_t *required = launch->kernel->info->required_block;
    return valid(volume(launch->block) <= declared_max_threads(launch->kernel) &&
                 (!required[0] || memcmp(required, launch->block, sizeof launch->block) == 0));
}

static Status check_resources(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    if (launch->shared_bytes > kernel->options.max_dynamic_shared_bytes)
        return ERROR_INVALID_VALUE;
    if (kernel->info->shared_bytes + launch->shared_bytes > max_shared_bytes(kernel) ||
        volume(launch->block) > kernel_max_threads(kernel))
        return ERROR_OUT_OF_RESOURCES;
    if (!launch->cooperative)
        return STATUS_OK;
    uint64_t each = kernel_resident_blocks(kernel, (uint32_t)volume(launch->block), launch->shared_bytes);
    return check(volume(launch->grid) <= each * kernel->instance->device->info.multiprocessors,
                 ERROR_COOPERATIVE_TOO_LARGE);
}

static bool is_given(const uint32_t shape[3]) {
    return shape[0] || shape[1] || shape[2];
}

Launch launch_resolve(const Launch *given) {
    Launch launch = *given;
    const KernelInfo *info = launch.kernel->info;
    if (!is_given(launch.cluster))
        memcpy(launch.cluster, launch.kernel->options.cluster, sizeof launch.cluster);
    if (!info->grid_counts_clusters)
        return launch;
    if (volume(launch.block) == 1)
        memcpy(launch.block, info->required_block, sizeof launch.block);
    for (size_t axis = 0; axis < 3; axis++)
        launch.grid[axis] = (uint32_t)min_size((size_t)launch.grid[axis] * launch.cluster[axis], UINT32_MAX);
    return launch;
}

Status launch_check_cluster(const Launch *launch) {
    const uint32_t *size = launch->cluster, *required = launch->kernel->options.cluster;
    if (!is_given(size))
        return check(!launch->kernel->info->needs_cluster, ERROR_INVALID_CLUSTER);
    uint32_t most = kernel_max_cluster_blocks(launch->kernel);
    bool fits = is_within(size, most, most, most) && volume(size) <= most &&
                (!is_given(required) || memcmp(required, size, sizeof launch->cluster) == 0);
    for (size_t axis = 0; axis < 3; axis++)
        fits = fits && launch->grid[axis] % size[axis] == 0;
    return check(fits, ERROR_INVALID_CLUSTER);
}

Status launch_check(const Launch *given) {
    Launch launch = launch_resolve(given);
    Kernel *kernel = launch.kernel;
    const DeviceOps *ops = kernel->instance->device->ops;
    const char *refusal = kernel->refusal ?: ops->refuse ? ops->refuse(&launch) : NULL;
    if (refusal)
        return refuse(kernel, refusal);
    return STEPS(check_shape(&launch), launch_check_cluster(&launch), check_resources(&launch));
}

static Status find_code(Launch *launch) {
    const DeviceOps *ops = launch->kernel->instance->device->ops;
    launch->code = launch->kernel->code;
    return ops->find_code ? ops->find_code(launch) : STATUS_OK;
}

Status kernel_compile(Kernel *kernel) {
    return kernel->refusal ? STATUS_OK : find_code(&(Launch){.kernel = kernel});
}

Status launch_work(Launch launch, void *const *arguments, Work *work) {
    const KernelInfo *info = launch.kernel->info;
    Status status = launch_check(&launch);
    for (size_t i = 0; i < info->params.count && !status; i++)
        status = valid(arguments && arguments[i]);
    if (status || (status = find_code(&launch)))
        return status;
    *work = (Work){.kind = WORK_LAUNCH, .launch = launch};
    char *params = work_reserve_params(work);
    for (size_t i = 0; i < info->params.count; i++)
        memcpy(params + info->params.items[i].offset, arguments[i], info->params.items[i].size);
    return STATUS_OK;
}
