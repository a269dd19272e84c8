/* Devices and contexts. A context's handle is its Context. */
#include "api/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { API_VERSION = 3020 };

/* This thread's stack of contexts, below the current one. */
typedef struct Outer {
    Context *context;
    struct Outer *next;
} Outer;

static _Thread_local Outer *outer;

EXPORT CUresult cuInit(unsigned flags) {
    if (!flags)
        return finish(device_enter_query());
    runtime_lock();
    return finish(ERROR_INVALID_VALUE);
}

EXPORT CUresult cuDeviceGet(CUdevice *result, int number) {
    Device *device;
    return finish(enter_device(any_context, number, &device) ?: STORE(result, number));
}

EXPORT CUresult cuDeviceGetName(char *name, int bytes, CUdevice number) {
    Device *device;
    return finish(enter_device(any_context, number, &device)
                      ?: valid(name && bytes > 0 && snprintf(name, (size_t)bytes, "%s", device->info.name) >= 0));
}

EXPORT CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice number) {
    Device *device;
    return finish(enter_device(any_context, number, &device)
                      ?: valid(uuid && memcpy(uuid, device->info.uuid, sizeof device->info.uuid)));
}

EXPORT CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice number) {
    Device *device;
    return finish(enter_device(any_context, number, &device) ?: STORE(bytes, device->info.memory_bytes));
}

/* These have no counterparts in the runtime API. A GPU may have the feature, but Ocelot does not pass it on. */
static bool is_cpu_feature(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR: return true;
    default: return false;
    }
}

EXPORT CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice number) {
    Device *device;
    if (is_cpu_feature(attribute))
        return finish(enter_device(any_context, number, &device) ?: STORE(value, device->ops->has_host_memory));
    return finish(api_device_get_attribute(any_context, value, (enum cudaDeviceAttr)attribute, number));
}

EXPORT CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice number) {
    Device *device;
    return finish(STEPS(enter_device(any_context, number, &device), STORE(major, (int)device->info.sm / 10),
                        STORE(minor, (int)device->info.sm % 10)));
}

/* Primary contexts */

EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice number) {
    Device *device;
    return finish(STEPS(enter_device(any_context, number, &device), STORE(handle, (CUcontext)&device->primary),
                        DO(device->primary.retains++)));
}

static Status release(Context *primary) {
    if (!primary->retains)
        return ERROR_INVALID_CONTEXT;
    primary->retains--;
    return context_is_alive(primary) ? STATUS_OK : context_clear(primary);
}

EXPORT CUresult cuDevicePrimaryCtxRelease_v2(CUdevice number) {
    Device *device;
    return finish(enter_device(any_context, number, &device) ?: release(&device->primary));
}

EXPORT CUresult cuDevicePrimaryCtxReset_v2(CUdevice number) {
    Device *device;
    return finish(enter_device(any_context, number, &device) ?: context_clear(&device->primary));
}

EXPORT CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice number, unsigned flags) {
    return finish(api_init_device(any_context, number, flags, cudaInitDeviceFlagsAreValid));
}

EXPORT CUresult cuDevicePrimaryCtxGetState(CUdevice number, unsigned *flags, int *is_active) {
    Device *device;
    return finish(STEPS(enter_device(any_context, number, &device), STORE(flags, device->primary.flags),
                        STORE(is_active, context_is_alive(&device->primary))));
}

/* The stack */

Status find_context(CUcontext handle, Context **context) {
    *context = handle ? (Context *)handle : context_bound();
    return check(handle_is(*context, HANDLE_CONTEXT), ERROR_INVALID_CONTEXT)
               ?: check(context_is_alive(*context), ERROR_CONTEXT_DESTROYED);
}

static Status enter_given_context(CUcontext handle, Context **context) {
    return enter_driver() ?: find_context(handle, context);
}

static Status push(Context *context) {
    if (context_bound()) {
        Outer *below = NEW(Outer);
        *below = (Outer){context_bound(), outer};
        outer = below;
    }
    context_bind(context);
    return STATUS_OK;
}

static Status pop(void) {
    Outer *below = outer;
    context_bind(below ? below->context : NULL);
    outer = below ? below->next : NULL;
    free(below);
    return STATUS_OK;
}

EXPORT CUresult cuCtxPushCurrent_v2(CUcontext handle) {
    Context *context;
    return finish(STEPS(enter_driver(), valid(handle), find_context(handle, &context), push(context)));
}

EXPORT CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
    Status status = enter_driver() ?: check(context_bound(), ERROR_INVALID_CONTEXT);
    STORE_OPTIONAL(handle, status ? NULL : (CUcontext)context_bound());
    return finish(status ?: pop());
}

/* A primary context may be made current before it is retained. */
EXPORT CUresult cuCtxSetCurrent(CUcontext handle) {
    Status status = enter_driver() ?: handle ? check(handle_is(handle, HANDLE_CONTEXT), ERROR_INVALID_CONTEXT) : pop();
    if (!status && handle)
        context_bind((Context *)handle);
    return finish(status);
}

EXPORT CUresult cuCtxGetCurrent(CUcontext *handle) {
    return finish(enter_driver() ?: STORE(handle, (CUcontext)context_bound()));
}

/* Other contexts */

EXPORT CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice number) {
    Device *device;
    return finish(STEPS(enter_device(any_context, number, &device), check_context_flags(flags),
                        STORE(handle, (CUcontext)context_create(device, flags)), push((Context *)*handle)));
}

EXPORT CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags,
                               CUdevice number) {
    return affinities && count ? refuse(ERROR_UNSUPPORTED_AFFINITY) : cuCtxCreate_v2(handle, flags, number);
}

EXPORT CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *given, unsigned flags, CUdevice number) {
    CUctxCreateParams params = given ? *given : (CUctxCreateParams){0};
    return params.cigParams
               ? refuse(ERROR_NOT_SUPPORTED)
               : cuCtxCreate_v3(handle, params.execAffinityParams, params.numExecAffinityParams, flags, number);
}

static Status destroy(Context *context) {
    return STEPS(check(context != &context->device->primary, ERROR_INVALID_CONTEXT), context_clear(context),
                 context == context_bound() ? pop() : STATUS_OK);
}

EXPORT CUresult cuCtxDestroy_v2(CUcontext handle) {
    Context *context;
    return finish(STEPS(enter_driver(), valid(handle), find_context(handle, &context), destroy(context)));
}

EXPORT CUresult cuCtxAttach(CUcontext *handle, unsigned flags) {
    Context *context;
    return finish(STEPS(enter_given_context(NULL, &context), valid(!flags), STORE(handle, (CUcontext)context),
                        DO(context->retains++)));
}

static Status detach(Context *context) {
    if (context == &context->device->primary)
        return release(context);
    if (!context->retains)
        return destroy(context);
    context->retains--;
    return STATUS_OK;
}

EXPORT CUresult cuCtxDetach(CUcontext handle) {
    Context *context;
    return finish(enter_given_context(handle, &context) ?: detach(context));
}

/* Questions about a context */

EXPORT CUresult cuCtxGetDevice_v2(CUdevice *number, CUcontext handle) {
    Context *context;
    return finish(enter_given_context(handle, &context) ?: STORE(number, context->device->number));
}

EXPORT CUresult cuCtxGetDevice(CUdevice *number) {
    return cuCtxGetDevice_v2(number, NULL);
}

EXPORT CUresult cuCtxGetFlags(unsigned *flags) {
    Context *context;
    return finish(enter_given_context(NULL, &context) ?: STORE(flags, context->flags));
}

EXPORT CUresult cuCtxSetFlags(unsigned flags) {
    Context *context;
    return finish(
        STEPS(enter_given_context(NULL, &context), check_context_flags(flags), STORE(&context->flags, flags)));
}

EXPORT CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
    Context *context;
    return finish(enter_given_context(handle, &context) ?: STORE(id, (uintptr_t)context));
}

EXPORT CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version) {
    Context *context;
    return finish(enter_given_context(handle, &context) ?: STORE(version, API_VERSION));
}

EXPORT CUresult cuCtxSynchronize_v2(CUcontext handle) {
    Context *context;
    return finish(
        STEPS(enter_given_context(handle, &context), context_check(context), device_synchronize(context->device)));
}

EXPORT CUresult cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}

static Status enter_peer(CUcontext handle, bool *is_same_device) {
    Context *peer;
    return STEPS(enter_context(), check(handle, ERROR_INVALID_CONTEXT), find_context(handle, &peer),
                 STORE(is_same_device, peer->device == device_current()));
}

EXPORT CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
    bool is_same_device;
    return finish(STEPS(enter_peer(handle, &is_same_device), valid(!flags),
                        is_same_device ? ERROR_INVALID_DEVICE : ERROR_PEER_UNSUPPORTED));
}

EXPORT CUresult cuCtxDisablePeerAccess(CUcontext handle) {
    bool is_same_device;
    return finish(enter_peer(handle, &is_same_device) ?: ERROR_PEER_NOT_ENABLED);
}

Status driver_stream_get_ctx_v2(Caller caller, CUstream handle, CUcontext *context, CUgreenCtx *green) {
    Stream *stream;
    STORE_OPTIONAL(green, NULL);
    return STEPS(enter_query(caller), find_stream(caller, handle, &stream),
                 STORE(context, (CUcontext)(stream->is_default ? context_bound() : stream->context)));
}

Status driver_stream_get_ctx(Caller caller, CUstream handle, CUcontext *context) {
    return driver_stream_get_ctx_v2(caller, handle, context, NULL);
}
