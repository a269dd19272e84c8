/* The ways to launch a kernel, and occupancy. */
#include "api/common/module/library.h"
#include "api/cuda/driver.h"

#include <string.h>

static cudaLaunchConfig_t convert(const CUlaunchConfig *c) {
    return (cudaLaunchConfig_t){{c->gridDimX, c->gridDimY, c->gridDimZ},
                                {c->blockDimX, c->blockDimY, c->blockDimZ},
                                c->sharedMemBytes,
                                c->hStream,
                                (cudaLaunchAttribute *)c->attrs,
                                c->numAttrs};
}

Status driver_launch_kernel_ex(Caller caller, const CUlaunchConfig *given, CUfunction function, void **arguments,
                               void **extra) {
    cudaLaunchConfig_t config;
    return STEPS(enter(caller), valid(given), STORE(&config, convert(given)),
                 launch_configured(caller, &config, function, arguments, extra));
}

Status driver_launch_kernel(Caller caller, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                            void **arguments, void **extra) {
    return driver_launch_kernel_ex(caller,
                                   &(CUlaunchConfig){grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, NULL, 0},
                                   function, arguments, extra);
}

Status driver_launch_cooperative_kernel(Caller caller, CUfunction function, unsigned grid_x, unsigned grid_y,
                                        unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                                        CUstream stream, void **arguments) {
    CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return driver_launch_kernel_ex(
        caller, &(CUlaunchConfig){grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, &cooperative, 1}, function,
        arguments, NULL);
}

/* The oldest way: the shape and the arguments are set beforehand. */

static Status enter_function(CUfunction handle, Function **function) {
    return enter_context() ?: find_function(handle, function);
}

EXPORT CUresult cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
    Function *function;
    return finish(STEPS(enter_function(handle, &function), valid(x > 0 && y > 0 && z > 0),
                        DO(memcpy(function->block, (int[]){x, y, z}, sizeof function->block))));
}

EXPORT CUresult cuFuncSetSharedSize(CUfunction handle, unsigned bytes) {
    Function *function;
    return finish(enter_function(handle, &function) ?: STORE(&function->shared_bytes, bytes));
}

static char *arguments_of(Function *function) {
    return function->arguments
               ?: (function->arguments = arena_array(&function->module->arena, char, MAX_ARGUMENT_BYTES));
}

EXPORT CUresult cuParamSetSize(CUfunction handle, unsigned bytes) {
    Function *function;
    return finish(STEPS(enter_function(handle, &function), valid(bytes <= MAX_ARGUMENT_BYTES),
                        STORE(&function->argument_bytes, bytes)));
}

EXPORT CUresult cuParamSetv(CUfunction handle, int offset, void *value, unsigned bytes) {
    Function *function;
    return finish(STEPS(enter_function(handle, &function),
                        valid(value && offset >= 0 && (size_t)offset + bytes <= MAX_ARGUMENT_BYTES),
                        DO(memcpy(arguments_of(function) + offset, value, bytes))));
}

EXPORT CUresult cuParamSeti(CUfunction handle, int offset, unsigned value) {
    return cuParamSetv(handle, offset, &value, sizeof value);
}

EXPORT CUresult cuParamSetf(CUfunction handle, int offset, float value) {
    return cuParamSetv(handle, offset, &value, sizeof value);
}

static Status launch_as_set(Caller caller, Function *function, dim3 grid, CUstream stream) {
    const uint32_t *block = function->block;
    cudaLaunchConfig_t config = {grid, {block[0], block[1], block[2]}, function->shared_bytes, stream, NULL, 0};
    size_t bytes = function->argument_bytes;
    void *extra[] = {(void *)EXTRA_BUFFER, arguments_of(function), (void *)EXTRA_BUFFER_SIZE, &bytes, NULL};
    return launch_configured(caller, &config, function, NULL, extra);
}

EXPORT CUresult cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream) {
    Function *function;
    return finish(enter_function(handle, &function)
                      ?: launch_as_set(in_context, function, (dim3){(unsigned)width, (unsigned)height, 1}, stream));
}

EXPORT CUresult cuLaunchGrid(CUfunction handle, int width, int height) {
    return cuLaunchGridAsync(handle, width, height, NULL);
}

EXPORT CUresult cuLaunch(CUfunction handle) {
    return cuLaunchGrid(handle, 1, 1);
}

/* Occupancy */

/* The largest block of those that keep the most threads resident. The program's function is called without the lock. */
EXPORT CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction handle,
                                                          CUoccupancyB2DSize bytes_for, size_t bytes, int limit,
                                                          unsigned flags) {
    Kernel *kernel;
    Status status = STEPS(enter_context(), find_kernel(handle, &kernel), valid(grid && block && limit >= 0));
    int most = status ? 0 : (int)min_size(kernel_max_threads(kernel), (size_t)limit ?: SIZE_MAX);
    int multiprocessors = status ? 0 : (int)device_current()->info.multiprocessors;
    CUresult result = finish(status);
    if (!result)
        *grid = *block = 0;
    for (int threads = most; threads > 0 && !result; threads = (threads - 1) / OCELOT_WARP_SIZE * OCELOT_WARP_SIZE) {
        size_t shared_bytes = bytes_for ? bytes_for(threads) : bytes;
        int blocks = 0;
        result = finish(api_occupancy_max_active_blocks_per_multiprocessor_with_flags(in_context, &blocks, handle,
                                                                                      threads, shared_bytes, flags));
        if (blocks * multiprocessors * threads > *grid * *block) {
            *grid = blocks * multiprocessors;
            *block = threads;
        }
    }
    return result;
}

EXPORT CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction handle, CUoccupancyB2DSize bytes_for,
                                                 size_t bytes, int limit) {
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, handle, bytes_for, bytes, limit, 0);
}

#define CONVERTED(given) ((given) ? (cudaLaunchConfig_t[]){convert(given)} : NULL)

EXPORT CUresult cuOccupancyMaxPotentialClusterSize(int *blocks, CUfunction handle, const CUlaunchConfig *config) {
    return finish(api_occupancy_max_potential_cluster_size(in_context, blocks, handle, CONVERTED(config)));
}

EXPORT CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction handle, const CUlaunchConfig *config) {
    return finish(api_occupancy_max_active_clusters(in_context, clusters, handle, CONVERTED(config)));
}
