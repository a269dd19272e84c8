/* Allocating memory, and asking what an address is. */
#include "api/cuda/driver.h"
#include "core/memory/mapping.h"
#include "core/transfer/transfer.h"

#include <string.h>

EXPORT CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    return finish(api_malloc(in_context, bytes ? (void **)address : NULL, bytes));
}

EXPORT CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    if (!bytes)
        return finish(enter_context() ?: ERROR_INVALID_VALUE);
    return finish(api_malloc_managed(in_context, (void **)address, bytes, flags));
}

EXPORT CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                                   unsigned element_bytes) {
    bool is_sane = width && height && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    return finish(api_malloc_pitch(in_context, is_sane ? (void **)address : NULL, pitch, width, height));
}

EXPORT CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
    const Allocation *allocation;
    return finish(STEPS(enter_context(), check((allocation = memory_find(pointer_of(address))), ERROR_NOT_FOUND),
                        STORE_OPTIONAL(base, (uintptr_t)allocation->base), STORE_OPTIONAL(bytes, allocation->size)));
}

typedef struct Answer {
    size_t bytes; /* 0 for an attribute that is not known. */
    uint64_t value;
} Answer;

#define ANSWER(Type, value) ((Answer){sizeof(Type), (uint64_t)(value)})

/* Memory that is not known is described by an empty Allocation. */
static Answer describe(const Allocation *a, CUdeviceptr address, CUpointer_attribute attribute) {
    bool is_known = a->size, is_host = a->kind == MEMORY_HOST;
    const Reservation *range = a->backing ? reservation_find(a->base) : NULL;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return ANSWER(void *, a->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER(unsigned, !is_known ? 0 : is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER(void *, is_known ? a->alias + (address - (uintptr_t)a->base) : NULL);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return ANSWER(void *, a->kind == MEMORY_DEVICE ? 0 : address);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return ANSWER(unsigned, a->syncs_transfers);
    case CU_POINTER_ATTRIBUTE_MAPPED: return ANSWER(unsigned, is_known);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return ANSWER(uint64_t, a->serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return ANSWER(unsigned, a->kind == MEMORY_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER(int, is_known ? a->context->device->number : cudaInvalidDeviceId);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return ANSWER(unsigned, a->kind == MEMORY_DEVICE && a->owner == OWNER_RUNTIME && !a->pool &&
                                    a->context->device->ops->share);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return ANSWER(void *, range ? range->base : a->base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return ANSWER(size_t, range ? range->bytes : a->size);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return ANSWER(void *, a->base);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return ANSWER(size_t, a->size);
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return ANSWER(uint64_t, (uintptr_t)a->backing ?: a->serial);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return ANSWER(unsigned,
                      a->backing && a->backing->descriptor >= 0 ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return ANSWER(unsigned, a->backing || !is_known ? a->device_access : ACCESS_ALL);
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: return ANSWER(unsigned, 0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return ANSWER(void *, a->pool == pool_of_graphs() ? NULL : a->pool);
    default: return (Answer){0};
    }
}

static Status write_answer(void *data, Answer answer) {
    return valid(data && answer.bytes && memcpy(data, &answer.value, answer.bytes));
}

EXPORT CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
    const Allocation *allocation;
    return finish(STEPS(enter_driver(), valid((allocation = memory_find(pointer_of(address)))),
                        valid(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->kind != MEMORY_DEVICE),
                        write_answer(data, describe(allocation, address, attribute))));
}

EXPORT CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                       CUdeviceptr address) {
    static const Allocation unknown;
    Status status = enter_driver() ?: valid(attributes && data);
    for (unsigned i = 0; i < count && !status; i++)
        status = write_answer(data[i], describe(memory_find(pointer_of(address)) ?: &unknown, address, attributes[i]));
    return finish(status);
}

EXPORT CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    Allocation *allocation;
    return finish(STEPS(enter_driver(), valid(value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS),
                        valid((allocation = memory_find(pointer_of(address)))),
                        DO(allocation_sync_transfers(allocation, *(const unsigned *)value))));
}

/* The calls from before a place was a CUmemLocation. */

EXPORT CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice number) {
    return finish(
        api_mem_advise(any_context, pointer_of(address), bytes, (enum cudaMemoryAdvise)advice, location_of(number)));
}

Status driver_mem_prefetch_async(Caller caller, CUdeviceptr address, size_t bytes, CUdevice number, CUstream stream) {
    return api_mem_prefetch_async(caller, pointer_of(address), bytes, location_of(number), 0, stream);
}
