/* Loading and linking modules, and asking about their kernels. */
#include "api/common/module/library.h"
#include "api/cuda/driver.h"
#include "common/support/text.h"

#include <stdlib.h>

typedef struct Link {
    Arena arena;
    JitJob job;
    SourceVec inputs;
} Link;

static CUresult load(CUmodule *module, const void *image, const char *path, JitList list) {
    return finish(enter_context() ?: library_load(image, path, list, context_bound(), (Module **)module));
}

EXPORT CUresult cuModuleLoad(CUmodule *module, const char *path) {
    return load(module, NULL, path, (JitList){0});
}

EXPORT CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return load(module, image, NULL, (JitList){0});
}

EXPORT CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *names,
                                   void **values) {
    return load(module, image, NULL, (JitList){names, values, count});
}

/* One that belongs to no context is a library's. */
EXPORT CUresult cuModuleUnload(CUmodule handle) {
    Module *module;
    return finish(STEPS(enter_driver(), find_library(handle, &module), check(module->owner, ERROR_NOT_PERMITTED),
                        library_unload(module)));
}

EXPORT CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode) {
    return finish(enter_driver() ?: STORE(mode, CU_MODULE_EAGER_LOADING));
}

EXPORT CUresult cuLibraryGetModule(CUmodule *result, CUlibrary handle) {
    Module *module;
    return finish(STEPS(enter_context(), find_library(handle, &module), STORE(result, (CUmodule)module)));
}

/* Linking */

EXPORT CUresult cuLinkCreate_v2(unsigned count, CUjit_option *names, void **values, CUlinkState *handle) {
    JitJob job;
    Status status = STEPS(enter_context(), jit_job_read((JitList){names, values, count}, &job),
                          STORE(handle, (CUlinkState)NEW(Link)));
    if (!status) {
        ((Link *)*handle)->job = job;
        handle_set(*handle, HANDLE_LINK);
    }
    return finish(status);
}

static Status enter_link(CUlinkState handle, Link **link) {
    *link = (Link *)handle;
    return enter_driver() ?: check(handle_is(handle, HANDLE_LINK), ERROR_INVALID_HANDLE);
}

/* Ocelot has the device runtime built in. */
static Status add_input(Link *link, CUjitInputType kind, const char *name, Bytes image) {
    static bool reported;
    if (kind == CU_JIT_INPUT_LIBRARY && text_ends_with(name, "libcudadevrt.a"))
        return STATUS_OK;
    if (kind > CU_JIT_INPUT_FATBINARY)
        return valid(kind < CU_JIT_NUM_INPUT_TYPES) ?: unsupported("linking anything but PTX and fatbins", &reported);
    return image_add(&link->arena, &link->job, name, image.data, image.size, &link->inputs);
}

EXPORT CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType kind, void *data, size_t bytes, const char *name,
                                 unsigned count, CUjit_option *names, void **values) {
    Link *link;
    return finish(STEPS(enter_link(handle, &link), jit_job_read((JitList){names, values, count}, &(JitJob){0}),
                        add_input(link, kind, name && *name ? name : "<input>", (Bytes){data, bytes})));
}

EXPORT CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType kind, const char *path, unsigned count,
                                 CUjit_option *names, void **values) {
    Link *link;
    Bytes contents;
    return finish(STEPS(enter_link(handle, &link), jit_job_read((JitList){names, values, count}, &(JitJob){0}),
                        image_read_file(&link->arena, path, &contents), add_input(link, kind, path, contents)));
}

EXPORT CUresult cuLinkComplete(CUlinkState handle, void **result, size_t *bytes) {
    Link *link;
    Bytes image;
    return finish(STEPS(enter_link(handle, &link), valid(result),
                        image_link(&link->arena, &link->job, &link->inputs, &image), STORE(result, (void *)image.data),
                        STORE_OPTIONAL(bytes, image.size)));
}

EXPORT CUresult cuLinkDestroy(CUlinkState handle) {
    Link *link;
    Status status = enter_link(handle, &link);
    if (!status) {
        handle_set(link, HANDLE_NONE);
        arena_free(&link->arena);
        free(link);
    }
    return finish(status);
}

/* Kernels. One handle serves as a CUkernel and as a CUfunction. */

EXPORT CUresult cuFuncGetModule(CUmodule *module, CUfunction handle) {
    Function *function;
    return finish(STEPS(enter_driver(), find_function(handle, &function), STORE(module, (CUmodule)function->module)));
}

EXPORT CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle) {
    Kernel *kernel;
    return finish(STEPS(enter_context(), find_kernel(handle, &kernel), STORE(state, CU_FUNCTION_LOADING_STATE_LOADED)));
}

EXPORT CUresult cuFuncLoad(CUfunction handle) {
    Kernel *kernel;
    return finish(STEPS(enter_context(), find_kernel(handle, &kernel), kernel_compile(kernel)));
}

static Status read_attribute(const Kernel *kernel, CUfunction_attribute attribute, int *value) {
    struct cudaFuncAttributes a = kernel_attributes(kernel);
    /* In the order of their numbers. */
    const int values[LAST_FUNCTION_ATTRIBUTE + 1] = {
        a.maxThreadsPerBlock,
        (int)a.sharedSizeBytes,
        (int)a.constSizeBytes,
        (int)a.localSizeBytes,
        a.numRegs,
        a.ptxVersion,
        a.binaryVersion,
        a.cacheModeCA,
        a.maxDynamicSharedSizeBytes,
        a.preferredShmemCarveout,
        a.clusterDimMustBeSet,
        a.requiredClusterWidth,
        a.requiredClusterHeight,
        a.requiredClusterDepth,
        a.nonPortableClusterSizeAllowed,
        a.clusterSchedulingPolicyPreference,
    };
    return valid(attribute < COUNT_OF(values)) ?: STORE(value, values[attribute]);
}

EXPORT CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
    Kernel *kernel;
    return finish(STEPS(enter_driver(), find_kernel(handle, &kernel), read_attribute(kernel, attribute, value)));
}

EXPORT CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice number) {
    Kernel *kernel;
    return finish(STEPS(enter_driver(), check_device(number), find_kernel_on(device_numbered(number), handle, &kernel),
                        read_attribute(kernel, attribute, value)));
}

EXPORT CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice number) {
    return finish(
        api_kernel_set_attribute_for_device(any_context, handle, (enum cudaFuncAttribute)attribute, value, number));
}

EXPORT CUresult cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice number) {
    return check_device(number) ? refuse(ERROR_INVALID_DEVICE)
                                : finish(api_func_set_cache_config(any_context, handle, (enum cudaFuncCache)config));
}
