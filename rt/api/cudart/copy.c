/* Copies and fills. */
#include "api/cudart/cudart.h"
#include "core/transfer/transfer.h"

static Status send_to_peer(Caller caller, Route route, Copy copy, int to_device, int from_device) {
    Stream *stream;
    Peers peers = {device_numbered(to_device), device_numbered(from_device)};
    return STEPS(check(peers.to && peers.from, ERROR_INVALID_DEVICE), find_stream(caller, route.stream, &stream),
                 route.async ? stream_copy(stream, copy, true) : stream_copy_peers(stream, copy, peers));
}

static Status copy_2d(Caller caller, Route route, Region to, Region from, size_t width, size_t height,
                      enum cudaMemcpyKind kind) {
    bool fits =
        !height || (width <= min_size(to.pitch, from.pitch) && max_size(to.pitch, from.pitch) <= DEVICE_MAX_PITCH);
    Copy copy = {to, from, {width, height, 1}, (Direction)kind};
    return check(fits, ERROR_INVALID_PITCH) ?: send_copy(caller, route, copy);
}

static Region rows(const void *base, size_t pitch) {
    return (Region){(char *)base, pitch, 0};
}

static Status copy_3d(Caller caller, Route route, const struct cudaMemcpy3DParms *params) {
    Copy copy;
    return copy_of_3d(params, &copy) ?: send_copy(caller, route, copy);
}

static Status copy_3d_peer(Caller caller, Route route, const struct cudaMemcpy3DPeerParms *p) {
    if (!p)
        return ERROR_INVALID_VALUE;
    struct cudaMemcpy3DParms params = {p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                                       p->dstPos,   p->dstPtr, p->extent, cudaMemcpyDeviceToDevice};
    Copy copy;
    return STEPS(check_device(p->srcDevice), check_device(p->dstDevice), copy_of_3d(&params, &copy),
                 send_to_peer(caller, route, copy, p->dstDevice, p->srcDevice));
}

static Status send_to_symbol(Caller caller, Route route, const void *symbol, const void *from, size_t bytes,
                             size_t offset, enum cudaMemcpyKind kind) {
    Copy copy;
    return copy_to_symbol(symbol, from, bytes, offset, kind, &copy) ?: send_copy(caller, route, copy);
}

static Status send_from_symbol(Caller caller, Route route, void *to, const void *symbol, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind) {
    Copy copy;
    return copy_from_symbol(to, symbol, bytes, offset, kind, &copy) ?: send_copy(caller, route, copy);
}

static Status fill_3d(Caller caller, Route route, struct cudaPitchedPtr memory, int value, struct cudaExtent extent) {
    Fill fill = {.extent = extent_of(extent), .value = (uint8_t)value, .element_bytes = 1};
    Status shape = region_of(memory, (struct cudaPos){0}, fill.extent, &fill.to);
    return valid(shape == STATUS_OK) ?: send_fill(caller, route, fill);
}

static Status fill_2d(Caller caller, Route route, void *to, size_t pitch, int value, size_t width, size_t height) {
    return fill_3d(caller, route, (struct cudaPitchedPtr){to, pitch, width, height}, value,
                   (struct cudaExtent){width, height, 1});
}

BOTH_FORMS(cudart_memcpy, cudart_memcpy_async, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
           send_copy, copy_of_bytes(to, from, bytes, (Direction)kind))
BOTH_FORMS(cudart_memcpy_peer, cudart_memcpy_peer_async,
           (void *to, int to_device, const void *from, int from_device, size_t bytes), send_to_peer,
           copy_of_bytes(to, from, bytes, DEVICE_TO_DEVICE), to_device, from_device)
BOTH_FORMS(cudart_memcpy_2d, cudart_memcpy_2d_async,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_2d, rows(to, to_pitch), rows(from, from_pitch), width, height, kind)
BOTH_FORMS(cudart_memcpy_3d, cudart_memcpy_3d_async, (const struct cudaMemcpy3DParms *params), copy_3d, params)
BOTH_FORMS(cudart_memcpy_3d_peer, cudart_memcpy_3d_peer_async, (const struct cudaMemcpy3DPeerParms *params),
           copy_3d_peer, params)
BOTH_FORMS(cudart_memcpy_to_symbol, cudart_memcpy_to_symbol_async,
           (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
           send_to_symbol, symbol, from, bytes, offset, kind)
BOTH_FORMS(cudart_memcpy_from_symbol, cudart_memcpy_from_symbol_async,
           (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind), send_from_symbol, to,
           symbol, bytes, offset, kind)
BOTH_FORMS(cudart_memset, cudart_memset_async, (void *to, int value, size_t bytes), fill_2d, to, bytes, value, bytes, 1)
BOTH_FORMS(cudart_memset_2d, cudart_memset_2d_async, (void *to, size_t pitch, int value, size_t width, size_t height),
           fill_2d, to, pitch, value, width, height)
BOTH_FORMS(cudart_memset_3d, cudart_memset_3d_async,
           (struct cudaPitchedPtr memory, int value, struct cudaExtent extent), fill_3d, memory, value, extent)
