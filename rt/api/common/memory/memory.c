/* Allocating memory of each kind, and asking what an address is. */
#include "api/common/common.h"
#include "core/graph/capture.h"

/* Rows start on this boundary, as on a GPU. */
enum { PITCH_ALIGNMENT = DEVICE_ALIGNMENT };

Status api_malloc(Caller caller, void **pointer, size_t bytes) {
    return enter(caller) ?: memory_allocate_now(MEMORY_DEVICE, bytes, 0, pointer);
}

/* The size may be 0, as in NVIDIA's runtime, though its header says otherwise. */
Status api_malloc_managed(Caller caller, void **pointer, size_t bytes, unsigned flags) {
    bool is_known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return STEPS(enter(caller), valid(is_known), memory_allocate_now(MEMORY_MANAGED, bytes, flags, pointer));
}

Status api_host_alloc(Caller caller, void **pointer, size_t bytes, unsigned flags) {
    bool is_known = flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    return STEPS(enter(caller), valid(is_known), memory_allocate_now(MEMORY_HOST, bytes, flags, pointer));
}

Status api_malloc_host(Caller caller, void **pointer, size_t bytes) {
    return api_host_alloc(caller, pointer, bytes, 0);
}

static Status allocate_pitched(void **pointer, size_t *pitch, struct cudaExtent extent) {
    if (!pitch)
        return ERROR_INVALID_VALUE;
    *pitch = align_up(extent.width, PITCH_ALIGNMENT);
    size_t bytes;
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        return ERROR_OUT_OF_MEMORY;
    return memory_allocate_now(MEMORY_DEVICE, bytes, 0, pointer);
}

Status api_malloc_pitch(Caller caller, void **pointer, size_t *pitch, size_t width, size_t height) {
    return enter(caller) ?: allocate_pitched(pointer, pitch, (struct cudaExtent){width, height, 1});
}

Status api_malloc_3d(Caller caller, struct cudaPitchedPtr *result, struct cudaExtent extent) {
    return STEPS(enter(caller), STORE(result, (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height}),
                 allocate_pitched(&result->ptr, &result->pitch, extent));
}

Status api_free(Caller caller, void *pointer) {
    return enter(caller) ?: memory_free(pointer, false);
}

Status api_free_host(Caller caller, void *pointer) {
    return enter(caller) ?: memory_free(pointer, true);
}

Status api_mem_get_info(Caller caller, size_t *free_bytes, size_t *total_bytes) {
    return STEPS(enter(caller), free_bytes ? memory_count_free(device_current(), free_bytes) : STATUS_OK,
                 STORE_OPTIONAL(total_bytes, device_current()->info.memory_bytes));
}

Status api_host_register(Caller caller, void *pointer, size_t bytes, unsigned flags) {
    bool is_sane = pointer && bytes && bytes <= PTRDIFF_MAX && flags < 2 * cudaHostRegisterReadOnly;
    return STEPS(enter(caller), valid(is_sane), capture_refuse_unsafe(), memory_register(pointer, bytes, flags));
}

Status api_host_unregister(Caller caller, void *pointer) {
    return STEPS(enter(caller), valid(pointer), capture_refuse_unsafe(), memory_unregister(pointer));
}

static void *alias_of(const Allocation *allocation, const char *pointer) {
    return allocation->alias + (pointer - allocation->base);
}

static Status find_pinned(const void *pointer, Allocation **allocation) {
    *allocation = memory_find(pointer);
    return valid(*allocation && (*allocation)->kind == MEMORY_HOST);
}

Status api_host_get_device_pointer(Caller caller, void **device_pointer, void *pointer, unsigned flags) {
    Allocation *allocation;
    return STEPS(enter(caller), valid(!flags), find_pinned(pointer, &allocation),
                 STORE(device_pointer, alias_of(allocation, pointer)));
}

Status api_host_get_flags(Caller caller, unsigned *flags, void *pointer) {
    Allocation *allocation;
    return STEPS(enter(caller), find_pinned(pointer, &allocation), STORE(flags, allocation->flags));
}

static void *pageable_alias(void *pointer) {
    return device_reaches_pageable(device_current()) && memory_may_be_pageable(pointer) ? pointer : NULL;
}

static struct cudaPointerAttributes attributes_of(void *pointer) {
    static const enum cudaMemoryType types[] = {[MEMORY_HOST] = cudaMemoryTypeHost,
                                                [MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged};
    const Allocation *allocation = memory_find(pointer);
    if (!allocation)
        return (struct cudaPointerAttributes){
            .device = cudaInvalidDeviceId, .devicePointer = pageable_alias(pointer), .hostPointer = pointer};
    return (struct cudaPointerAttributes){.type = types[allocation->kind],
                                          .device = allocation->context->device->number,
                                          .devicePointer = alias_of(allocation, pointer),
                                          .hostPointer = allocation->kind == MEMORY_DEVICE ? NULL : pointer};
}

Status api_pointer_get_attributes(Caller caller, struct cudaPointerAttributes *attributes, const void *pointer) {
    return enter(caller) ?: STORE(attributes, attributes_of((void *)pointer));
}
