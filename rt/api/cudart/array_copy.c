/* Copies of rows to and from arrays. */
#include "api/common/texture/array.h"
#include "api/cudart/cudart.h"
#include "core/transfer/transfer.h"

/* One side of a copy: a place in an array, with `x` in bytes, or else memory. */
typedef struct Side {
    bool is_array;
    cudaArray_const_t array;
    size_t x, y;
    Region memory;
} Side;

static Side in_array(cudaArray_const_t array, size_t x, size_t y) {
    return (Side){.is_array = true, .array = array, .x = x, .y = y};
}

static Side in_memory(const void *base, size_t pitch) {
    return (Side){.memory = {(char *)base, pitch, 0}};
}

/* `as_one_row` is for the old calls that count bytes, and run on from one row into the next. */
static Status locate(Side side, const Copy *copy, Direction refused, bool as_one_row, Region *region) {
    *region = side.memory;
    if (!side.is_array)
        return check(!copy->extent.height || copy->extent.width <= region->pitch, ERROR_INVALID_PITCH);
    const Level *level;
    Status status = find_level(side.array, &level) ?: check_direction(copy->direction, refused);
    if (status)
        return status;
    Extent corner = {side.x, side.y, 0};
    if (!as_one_row)
        return level_region(level, corner, copy->extent, region);
    const Region *whole = &level->texels.region;
    return level_region(level, corner, (Extent){1, 1, 1}, region)
               ?: valid(copy->extent.width <= whole->slice - (size_t)(region->base - whole->base));
}

static Status send(Caller caller, Route route, Side to, Side from, Copy copy, bool as_one_row) {
    return STEPS(locate(to, &copy, DEVICE_TO_HOST, as_one_row, &copy.to),
                 locate(from, &copy, HOST_TO_DEVICE, as_one_row, &copy.from), send_copy(caller, route, copy));
}

static Status copy_rows(Caller caller, Route route, Side to, Side from, size_t width, size_t height,
                        enum cudaMemcpyKind kind) {
    return send(caller, route, to, from, (Copy){.extent = {width, height, 1}, .direction = (Direction)kind}, false);
}

static Status copy_bytes(Caller caller, Route route, Side to, Side from, size_t bytes, enum cudaMemcpyKind kind) {
    return send(caller, route, to, from, copy_of_bytes(NULL, NULL, bytes, (Direction)kind), true);
}

BOTH_FORMS(cudart_memcpy_2d_to_array, cudart_memcpy_2d_to_array_async,
           (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_rows, in_array(to, x, y), in_memory(from, pitch), width, height, kind)
BOTH_FORMS(cudart_memcpy_2d_from_array, cudart_memcpy_2d_from_array_async,
           (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_rows, in_memory(to, pitch), in_array(from, x, y), width, height, kind)
BOTH_FORMS(cudart_memcpy_to_array, cudart_memcpy_to_array_async,
           (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind), copy_bytes,
           in_array(to, x, y), in_memory(from, bytes), bytes, kind)
BOTH_FORMS(cudart_memcpy_from_array, cudart_memcpy_from_array_async,
           (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind), copy_bytes,
           in_memory(to, bytes), in_array(from, x, y), bytes, kind)

Status cudart_memcpy_2d_array_to_array(Caller caller, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                       size_t from_x, size_t from_y, size_t width, size_t height,
                                       enum cudaMemcpyKind kind) {
    return enter(caller)
               ?: copy_rows(caller, blocking, in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height,
                            kind);
}

Status cudart_memcpy_array_to_array(Caller caller, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                    size_t from_x, size_t from_y, size_t bytes, enum cudaMemcpyKind kind) {
    return enter(caller)
               ?: copy_bytes(caller, blocking, in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind);
}

EXPORT struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}
