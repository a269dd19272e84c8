/* Copies and fills. Each shape is turned into the core's three-dimensional one. */
#include "api/common/texture/array.h"
#include "core/transfer/transfer.h"

Status send_copy(Caller caller, Route route, Copy copy) {
    Stream *stream;
    return find_stream(caller, route.stream, &stream) ?: stream_copy(stream, copy, route.async);
}

Status send_fill(Caller caller, Route route, Fill fill) {
    Stream *stream;
    return find_stream(caller, route.stream, &stream) ?: stream_fill(stream, fill, route.async);
}

Status send_in_batch(Stream *stream, Copy copy, enum cudaMemcpySrcAccessOrder order) {
    bool is_early = order == cudaMemcpySrcAccessOrderDuringApiCall;
    return valid(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny)
               ?: stream_copy_async(stream, copy, is_early ? SOURCE_DURING_CALL : SOURCE_IN_STREAM);
}

Status region_of(struct cudaPitchedPtr memory, struct cudaPos at, Extent extent, Region *region) {
    *region = (Region){memory.ptr, memory.pitch, memory.pitch * memory.ysize};
    if (extent_is_empty(extent))
        return STATUS_OK;
    bool has_slices = extent.depth > 1 || at.z, has_rows = has_slices || extent.height > 1 || at.y;
    if (has_rows && (extent.width > memory.pitch || at.x > memory.pitch - extent.width))
        return ERROR_INVALID_PITCH;
    if (!memory.ptr || (has_slices && (extent.height > memory.ysize || at.y > memory.ysize - extent.height)))
        return ERROR_INVALID_VALUE;
    /* A position that wraps round would name other memory. */
    double slice = has_slices ? (double)memory.pitch * (double)memory.ysize : 0;
    if (slice * ((double)at.z + 1) + (double)memory.pitch * (double)at.y + (double)at.x >= (double)PTRDIFF_MAX)
        return ERROR_INVALID_VALUE;
    region->base = region_row(*region, at.y, at.z) + at.x;
    return STATUS_OK;
}

Status copy_of_3d(const struct cudaMemcpy3DParms *params, Copy *copy) {
    struct cudaMemcpy3DParms plain;
    return STEPS(valid(params), STORE(&plain, *params), replace_arrays(&plain),
                 STORE(copy, (Copy){.extent = extent_of(plain.extent), .direction = (Direction)plain.kind}),
                 region_of(plain.dstPtr, plain.dstPos, copy->extent, &copy->to),
                 region_of(plain.srcPtr, plain.srcPos, copy->extent, &copy->from));
}

/* `with_host` is the direction if the other side is host memory. */
static Status locate_in_symbol(const void *symbol, size_t offset, Direction with_host, const Copy *copy,
                               char **address) {
    Variable *variable;
    Direction direction = copy->direction;
    return STEPS(find_variable(symbol, &variable),
                 check(direction == with_host || direction == DEVICE_TO_DEVICE || direction == ANY_DIRECTION,
                       ERROR_INVALID_DIRECTION),
                 valid(offset <= variable->info->size && copy->extent.width <= variable->info->size - offset),
                 STORE(address, variable->address + offset));
}

Status copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                      Copy *copy) {
    *copy = copy_of_bytes(NULL, from, bytes, (Direction)kind);
    return locate_in_symbol(symbol, offset, HOST_TO_DEVICE, copy, &copy->to.base);
}

Status copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                        Copy *copy) {
    *copy = copy_of_bytes(to, NULL, bytes, (Direction)kind);
    return locate_in_symbol(symbol, offset, DEVICE_TO_HOST, copy, &copy->from.base);
}

static bool are_runs(const size_t *starts, size_t run_count, size_t count) {
    for (size_t i = 0; i < run_count; i++)
        if (starts[i] >= count || (i ? starts[i] <= starts[i - 1] : starts[i]))
            return false;
    return run_count || !count;
}

Status api_memcpy_batch_with_index(Caller caller, void *const *to, const void *const *from, const size_t *sizes,
                                   size_t count, struct cudaMemcpyAttributes *attributes, size_t *starts,
                                   size_t attribute_count, size_t *failed, cudaStream_t handle) {
    Stream *stream;
    STORE_OPTIONAL(failed, SIZE_MAX);
    Status status = STEPS(enter_stream(caller, handle, &stream), valid(to && from && sizes && attributes && starts),
                          valid(are_runs(starts, attribute_count, count)));
    for (size_t i = 0, run = 0; i < count && !status; i++) {
        run += run + 1 < attribute_count && starts[run + 1] == i;
        status = send_in_batch(stream, copy_of_bytes(to[i], from[i], sizes[i], ANY_DIRECTION),
                               attributes[run].srcAccessOrder);
        STORE_OPTIONAL(failed, status ? i : SIZE_MAX);
    }
    return status;
}

Status api_memcpy_batch_async(Caller caller, void *const *to, const void *const *from, const size_t *sizes,
                              size_t count, struct cudaMemcpyAttributes *attributes, size_t *starts,
                              size_t attribute_count, cudaStream_t handle) {
    return api_memcpy_batch_with_index(caller, to, from, sizes, count, attributes, starts, attribute_count, NULL,
                                       handle);
}

Status api_memcpy_with_attributes_async(Caller caller, void *to, const void *from, size_t bytes,
                                        struct cudaMemcpyAttributes *attributes, cudaStream_t handle) {
    return api_memcpy_batch_async(caller, &to, &from, &bytes, 1, attributes, &(size_t){0}, 1, handle);
}
