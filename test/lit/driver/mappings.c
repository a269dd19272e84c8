// Programs map memory to addresses of their choice, and order streams by words of memory.
// REQUIRES: nvcc
// RUN: %driver_program && %t 2>&1 | FileCheck %s --implicit-check-not=ocelot:
#include "driver.h"

#include <stdint.h>
#include <unistd.h>

static const CUmemAllocationProp shareable = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                              .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
static size_t granule;

static CUresult allow(CUdeviceptr address, size_t bytes, CUmemAccess_flags flags) {
    return cuMemSetAccess(address, bytes, &(CUmemAccessDesc){shareable.location, flags}, 1);
}

static CUdeviceptr map(CUmemGenericAllocationHandle handle, CUmemAccess_flags flags) {
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, granule, 0, 0, 0));
    OK(cuMemMap(address, granule, 0, handle, 0));
    OK(allow(address, granule, flags));
    return address;
}

static void blocks_join_and_alias(void) {
    CUmemAllocationProp plain = shareable;
    CUmemGenericAllocationHandle first, second, again;
    CUdeviceptr base, found;
    size_t free_before, free_after;
    plain.requestedHandleTypes = CU_MEM_HANDLE_TYPE_NONE;
    OK(cuMemGetInfo(&free_before, NULL));
    GIVES(cuMemCreate(&first, granule + 1, &plain, 0), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemCreate(&first, 1ULL << 60, &plain, 0), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemCreate(&first, granule, &plain, 0));
    OK(cuMemCreate(&second, granule, &plain, 0));
    GIVES(cuMemExportToShareableHandle(&(int){0}, first, shareable.requestedHandleTypes, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemAddressReserve(&base, 3 * granule, 8 * granule, 0, 0) == CUDA_SUCCESS && base % (8 * granule) == 0);
    GIVES(cuMemMap(base, 2 * granule, 0, first, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemMap(base, granule, 0, first, 0));
    GIVES(cuMemMap(base, granule, 0, second, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemMap(base + granule, granule, 0, second, 0));
    OK(cuMemRelease(second));
    GIVES(cuMemRelease(second), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemsetD32(base, 1, 1), CUDA_ERROR_INVALID_VALUE);
    GIVES(allow(base, 3 * granule, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), CUDA_ERROR_INVALID_VALUE);
    OK(allow(base, 2 * granule, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));

    OK(cuMemcpyHtoD(base + granule - 4, (int[]){1, 2}, 8));
    GIVES(cuMemsetD32(base + 2 * granule - 4, 0, 2), CUDA_ERROR_INVALID_VALUE);
    OK(add(kernel_named("add"), 1, base + granule, NULL));
    EXPECT(cuMemRetainAllocationHandle(&again, (void *)(base + granule + 9)) == CUDA_SUCCESS && again == second);
    EXPECT(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, base + granule) == 0 && found == base);
    CUdeviceptr alias = map(again, CU_MEM_ACCESS_FLAGS_PROT_READ);
    EXPECT(word_at(alias, 0) == 5);
    GIVES(cuMemcpyDtoD(alias, base, 4), CUDA_ERROR_INVALID_VALUE);

    GIVES(cuMemFree(base), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemAddressFree(base, 3 * granule), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemUnmap(base, granule / 2), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemUnmap(base, 2 * granule));
    OK(cuMemAddressFree(base, 3 * granule));
    OK(cuMemRelease(first));
    OK(cuMemRelease(again));
    EXPECT(word_at(alias, 0) == 5);
    OK(cuMemUnmap(alias, granule));
    EXPECT(cuMemGetInfo(&free_after, NULL) == CUDA_SUCCESS && free_after == free_before);
}

static void blocks_travel_as_descriptors(void) {
    CUmemGenericAllocationHandle own, imported;
    int descriptor;
    OK(cuMemCreate(&own, granule, &shareable, 0));
    OK(cuMemExportToShareableHandle(&descriptor, own, shareable.requestedHandleTypes, 0));
    OK(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)descriptor, shareable.requestedHandleTypes));
    close(descriptor);
    GIVES(cuMemImportFromShareableHandle(&own, (void *)1, shareable.requestedHandleTypes), CUDA_ERROR_INVALID_VALUE);
    CUdeviceptr reader = map(imported, CU_MEM_ACCESS_FLAGS_PROT_READ);
    OK(cuMemsetD32(map(own, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), 7, 1));

    CUcontext context = start();
    // CHECK: ocelot: kernel add failed
    OK(add(kernel_named("add"), 1, reader, NULL));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    OK(cuCtxDestroy(context));
    OK(cuDevicePrimaryCtxReset(0));
    EXPECT(word_at(reader, 0) == 7);
}

/* The word starts as `before`, which must hold the stream up, and another stream writes `after`. */
static void wait_for(unsigned flags, unsigned value, unsigned before, unsigned after) {
    CUstream waiter, writer;
    CUdeviceptr words = zeros(2);
    OK(cuMemsetD32(words, before, 1));
    OK(cuStreamCreate(&waiter, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&writer, CU_STREAM_NON_BLOCKING));
    OK(cuStreamWaitValue32(waiter, words, value, flags));
    OK(cuMemcpyDtoDAsync(words + 4, words, 4, waiter));
    usleep(5000);
    GIVES(cuStreamQuery(waiter), CUDA_ERROR_NOT_READY);
    OK(cuStreamWriteValue32(writer, words, after, 0));
    OK(cuStreamSynchronize(waiter));
    EXPECT((unsigned)word_at(words, 1) == after);
}

static void batches_are_whole_or_nothing(void) {
    CUdeviceptr words = zeros(4);
    CUstreamBatchMemOpParams batch[] = {
        {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, words, {.value64 = 5ULL << 32}, 0, 0}},
        {.memoryBarrier = {CU_STREAM_MEM_OP_BARRIER, 0}},
        {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_64, words, {.value64 = 4ULL << 32 | 1}, 0, 0}},
        {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, words + 8, {.value64 = ~0ULL}, 0, 0}},
        {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, words + 4, {0}, 0, 0}},
    };
    GIVES(cuStreamBatchMemOp(NULL, 5, batch, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(word_at(words, 1) == 0);
    OK(cuStreamBatchMemOp(NULL, 4, batch, 0));
    EXPECT(word_at(words, 1) == 5 && word_at(words, 2) == -1 && word_at(words, 3) == 0);
}

int main(void) {
    int can;
    start();
    EXPECT(cuDeviceGetAttribute(&can, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0) == 0 && can);
    OK(cuMemGetAllocationGranularity(&granule, &shareable, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    blocks_join_and_alias();
    blocks_travel_as_descriptors();
    wait_for(CU_STREAM_WAIT_VALUE_GEQ, 0xFFFFFFFF, 0xFFFFFFF0, 1);
    wait_for(CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5);
    wait_for(CU_STREAM_WAIT_VALUE_AND, 6, 9, 2);
    wait_for(CU_STREAM_WAIT_VALUE_NOR, 0xFFFFFFF0, 15, 7);
    batches_are_whole_or_nothing();
    puts("ok"); // CHECK: ok
}
