/* A kernel's attributes and occupancy. */
#include "api/common/common.h"

/* Few enough that occupancy calculators never find registers to be the limit. */
enum { NOMINAL_REGISTERS = 32 };

static Status enter_kernel(Caller caller, const void *function, Kernel **kernel) {
    return enter(caller) ?: find_kernel(function, kernel);
}

static size_t constant_bytes(const Kernel *kernel) {
    size_t bytes = 0;
    vec_each(variable, &kernel->instance->module->container.catalog.variables)
        bytes += variable->is_constant ? variable->size : 0;
    return bytes;
}

struct cudaFuncAttributes kernel_attributes(const Kernel *kernel) {
    const KernelInfo *info = kernel->info;
    unsigned sm = kernel->instance->module->container.catalog.sm;
    return (struct cudaFuncAttributes){
        .sharedSizeBytes = info->shared_bytes,
        .constSizeBytes = constant_bytes(kernel),
        .localSizeBytes = info->local_bytes,
        .maxThreadsPerBlock = (int)kernel_max_threads(kernel),
        .numRegs = kernel->registers ?: NOMINAL_REGISTERS,
        .ptxVersion = (int)sm,
        .binaryVersion = (int)max_size(kernel->instance->device->info.sm, sm),
        .maxDynamicSharedSizeBytes = (int)kernel->options.max_dynamic_shared_bytes,
        .preferredShmemCarveout = kernel->options.shared_carveout,
        .clusterDimMustBeSet = info->needs_cluster,
        .requiredClusterWidth = (int)kernel->options.cluster[0],
        .requiredClusterHeight = (int)kernel->options.cluster[1],
        .requiredClusterDepth = (int)kernel->options.cluster[2],
        .clusterSchedulingPolicyPreference = kernel->options.cluster_policy,
        .nonPortableClusterSizeAllowed = kernel->options.allows_large_clusters,
    };
}

Status api_func_get_attributes(Caller caller, struct cudaFuncAttributes *attributes, const void *function) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: STORE(attributes, kernel_attributes(kernel));
}

static Status set_carveout(Kernel *kernel, int percent) {
    const DeviceOps *ops = kernel->instance->device->ops;
    kernel->options.shared_carveout = percent;
    if (ops->set_carveout && kernel->code)
        ops->set_carveout(kernel);
    return STATUS_OK;
}

static Status set_attribute(Kernel *kernel, enum cudaFuncAttribute attribute, int value) {
    KernelOptions *options = &kernel->options;
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        return valid(value >= 0 && (size_t)value <= kernel_max_dynamic_shared_bytes(kernel))
                   ?: STORE(&options->max_dynamic_shared_bytes, (size_t)value);
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        return valid(value >= -1 && value <= 100) ?: set_carveout(kernel, value);
    case cudaFuncAttributeNonPortableClusterSizeAllowed: return STORE(&options->allows_large_clusters, value != 0);
    case cudaFuncAttributeClusterSchedulingPolicyPreference: return STORE(&options->cluster_policy, value);
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth:
        return STEPS(valid(value >= 0), check(!kernel->info->required_cluster[0], ERROR_NOT_PERMITTED),
                     STORE(&options->cluster[attribute - cudaFuncAttributeRequiredClusterWidth], (uint32_t)value));
    default: return ERROR_INVALID_VALUE;
    }
}

Status api_func_set_attribute(Caller caller, const void *function, enum cudaFuncAttribute attribute, int value) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: set_attribute(kernel, attribute, value);
}

Status api_kernel_set_attribute_for_device(Caller caller, cudaKernel_t handle, enum cudaFuncAttribute attribute,
                                           int value, int device) {
    Kernel *kernel;
    Device *target;
    return STEPS(enter_device(caller, device, &target), find_kernel_on(target, handle, &kernel),
                 set_attribute(kernel, attribute, value));
}

Status api_func_set_cache_config(Caller caller, const void *function, enum cudaFuncCache config) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: valid(config <= cudaFuncCachePreferEqual);
}

Status api_func_set_shared_mem_config(Caller caller, const void *function, enum cudaSharedMemConfig config) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: valid(config <= cudaSharedMemBankSizeEightByte);
}

Status api_func_get_name(Caller caller, const char **name, const void *function) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: STORE(name, kernel->info->name);
}

Status api_func_get_param_info(Caller caller, const void *function, size_t index, size_t *offset, size_t *size) {
    Kernel *kernel;
    return STEPS(enter_kernel(caller, function, &kernel), valid(index < kernel->info->params.count),
                 STORE(offset, kernel->info->params.items[index].offset),
                 STORE_OPTIONAL(size, kernel->info->params.items[index].size));
}

Status api_func_get_param_count(Caller caller, const void *function, size_t *count) {
    Kernel *kernel;
    return enter_kernel(caller, function, &kernel) ?: STORE(count, kernel->info->params.count);
}

Status api_occupancy_max_active_blocks_per_multiprocessor_with_flags(Caller caller, int *blocks, const void *function,
                                                                     int threads, size_t shared_bytes, unsigned flags) {
    Kernel *kernel;
    return STEPS(enter_kernel(caller, function, &kernel), valid(threads > 0 && flags <= 1),
                 STORE(blocks, (int)kernel_resident_blocks(kernel, (uint32_t)threads, shared_bytes)));
}

Status api_occupancy_max_active_blocks_per_multiprocessor(Caller caller, int *blocks, const void *function, int threads,
                                                          size_t shared_bytes) {
    return api_occupancy_max_active_blocks_per_multiprocessor_with_flags(caller, blocks, function, threads,
                                                                         shared_bytes, 0);
}

Status api_occupancy_available_dynamic_smem_per_block(Caller caller, size_t *bytes, const void *function, int blocks,
                                                      int threads) {
    Kernel *kernel;
    return STEPS(
        enter_kernel(caller, function, &kernel),
        valid(threads > 0 && blocks > 0 && (uint32_t)blocks <= kernel_resident_blocks(kernel, (uint32_t)threads, 0)),
        STORE(bytes, kernel_spare_shared_bytes(kernel, (uint32_t)blocks)));
}

static Status enter_configuration(Caller caller, const cudaLaunchConfig_t *config, const void *function,
                                  Launch *launch) {
    Stream *stream;
    return STEPS(enter(caller), configure_launch(caller, config, function, launch, &stream),
                 STORE(launch, launch_resolve(launch)), valid(volume(launch->block)));
}

static uint32_t resident_blocks(const Launch *launch) {
    uint32_t threads = (uint32_t)min_size(volume(launch->block), UINT32_MAX);
    return kernel_resident_blocks(launch->kernel, threads, launch->shared_bytes);
}

Status api_occupancy_max_potential_cluster_size(Caller caller, int *blocks, const void *function,
                                                const cudaLaunchConfig_t *config) {
    Launch launch;
    Status status = enter_configuration(caller, config, function, &launch);
    if (status)
        return status;
    uint64_t most = volume(launch.kernel->options.cluster) ?: kernel_max_cluster_blocks(launch.kernel);
    return STORE(blocks, resident_blocks(&launch) ? (int)most : 0);
}

/* A worker holds a whole cluster, however large. */
static int active_clusters(const Launch *launch) {
    size_t blocks = (size_t)resident_blocks(launch) * launch->kernel->instance->device->info.multiprocessors;
    return (int)max_size(blocks / volume(launch->cluster), blocks != 0);
}

Status api_occupancy_max_active_clusters(Caller caller, int *clusters, const void *function,
                                         const cudaLaunchConfig_t *config) {
    Launch launch;
    return STEPS(enter_configuration(caller, config, function, &launch),
                 check(volume(launch.cluster), ERROR_INVALID_CLUSTER), launch_check_cluster(&launch),
                 STORE(clusters, active_clusters(&launch)));
}
