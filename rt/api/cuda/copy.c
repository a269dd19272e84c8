/* Copies and fills. */
#include "api/common/entry.h"
#include "api/common/texture/array.h"
#include "api/cuda/driver.h"
#include "core/transfer/transfer.h"

#define ENTRY(name, per_thread, parameters, send, ...)                                                                 \
    EXPORT CUresult name parameters {                                                                                  \
        Caller caller = {CONTEXT_REQUIRED, per_thread};                                                                \
        return finish(enter(caller) ?: send(caller, __VA_ARGS__));                                                     \
    }

/* Most of these calls have a form that waits, and one that takes a stream. */
#define WAITING(name, parameters, send, ...) EACH_NAME(ENTRY, name, ptds, parameters, send, blocking, __VA_ARGS__)
#define BOTH_FORMS(waiting, async, parameters, send, ...)                                                              \
    WAITING(waiting, parameters, send, __VA_ARGS__)                                                                    \
    EACH_NAME(ENTRY, async, ptsz, (LIST parameters, CUstream stream), send, on(stream), __VA_ARGS__)

/* One side of a copy, with `x` in bytes. */
typedef struct Side {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
} Side;

static Status locate(Side side, Extent extent, Region *region) {
    const Level *level;
    if (side.type == CU_MEMORYTYPE_ARRAY)
        return find_level((cudaArray_t)side.array, &level)
                   ?: level_region(level, (Extent){side.x, side.y, side.z}, extent, region);
    void *base = side.type == CU_MEMORYTYPE_HOST ? (void *)side.host : pointer_of(side.device);
    return valid(side.type >= CU_MEMORYTYPE_HOST && side.type <= CU_MEMORYTYPE_UNIFIED)
               ?: region_of((struct cudaPitchedPtr){base, side.pitch, extent.width, side.height},
                            (struct cudaPos){side.x, side.y, side.z}, extent, region);
}

static Status copy_between(Side to, Side from, Extent extent, Copy *copy) {
    static const Direction directions[2][2] = {{ANY_DIRECTION, DEVICE_TO_HOST}, {HOST_TO_DEVICE, DEVICE_TO_DEVICE}};
    bool is_unified = to.type == CU_MEMORYTYPE_UNIFIED || from.type == CU_MEMORYTYPE_UNIFIED;
    *copy = (Copy){.extent = extent, .direction = ANY_DIRECTION};
    if (!is_unified)
        copy->direction = directions[to.type != CU_MEMORYTYPE_HOST][from.type != CU_MEMORYTYPE_HOST];
    return locate(to, extent, &copy->to) ?: locate(from, extent, &copy->from);
}

static Status send_between(Caller caller, Route route, Side to, Side from, Extent extent) {
    Copy copy;
    return copy_between(to, from, extent, &copy) ?: send_copy(caller, route, copy);
}

/* Rows of bytes */

static Side on_host(const void *address) {
    return (Side){CU_MEMORYTYPE_HOST, .host = address};
}

static Side on_device(CUdeviceptr address) {
    return (Side){CU_MEMORYTYPE_DEVICE, .device = address};
}

static Side anywhere(CUdeviceptr address) {
    return (Side){CU_MEMORYTYPE_UNIFIED, .device = address};
}

static Side in_array(CUarray array, size_t offset) {
    return (Side){CU_MEMORYTYPE_ARRAY, .array = array, .x = offset};
}

static Status send_row(Caller caller, Route route, Side to, Side from, size_t bytes) {
    return send_between(caller, route, to, from, (Extent){bytes, 1, 1});
}

static Status send_to_peer(Caller caller, Route route, Side to, CUcontext to_context, Side from, CUcontext from_context,
                           size_t bytes) {
    Context *target, *source;
    Stream *stream;
    Copy copy;
    return STEPS(find_context(to_context, &target), find_context(from_context, &source),
                 copy_between(to, from, (Extent){bytes, 1, 1}, &copy), find_stream(caller, route.stream, &stream),
                 route.async ? stream_copy(stream, copy, true)
                             : stream_copy_peers(stream, copy, (Peers){target->device, source->device}));
}

/* clang-format off */
BOTH_FORMS(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           send_row, anywhere(to), anywhere(from), bytes)
BOTH_FORMS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes),
           send_row, on_device(to), on_host(from), bytes)
BOTH_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes),
           send_row, on_host(to), on_device(from), bytes)
BOTH_FORMS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           send_row, on_device(to), on_device(from), bytes)
BOTH_FORMS(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, (CUarray to, size_t offset, const void *from, size_t bytes),
           send_row, in_array(to, offset), on_host(from), bytes)
BOTH_FORMS(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, (void *to, CUarray from, size_t offset, size_t bytes),
           send_row, on_host(to), in_array(from, offset), bytes)
BOTH_FORMS(cuMemcpyPeer, cuMemcpyPeerAsync,
           (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes),
           send_to_peer, on_device(to), to_context, on_device(from), from_context, bytes)
WAITING(cuMemcpyDtoA_v2, (CUarray to, size_t offset, CUdeviceptr from, size_t bytes),
        send_row, in_array(to, offset), on_device(from), bytes)
WAITING(cuMemcpyAtoD_v2, (CUdeviceptr to, CUarray from, size_t offset, size_t bytes),
        send_row, on_device(to), in_array(from, offset), bytes)
WAITING(cuMemcpyAtoA_v2, (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
        send_row, in_array(to, to_offset), in_array(from, from_offset), bytes)
/* clang-format on */

/* Planes and volumes. A pitch or a height of 0 stands for that of the copy. */

#define SIDE(p, side, z, height)                                                                                       \
    ((Side){(p)->side##MemoryType, (p)->side##Host, (p)->side##Device, (p)->side##Array, (p)->side##XInBytes,          \
            (p)->side##Y, z, (p)->side##Pitch ?: (p)->WidthInBytes, (height) ?: (p)->Height})

static Status send_plane(Caller caller, Route route, const CUDA_MEMCPY2D *p) {
    return valid(p)
               ?: send_between(caller, route, SIDE(p, dst, 0, 0), SIDE(p, src, 0, 0),
                               (Extent){p->WidthInBytes, p->Height, 1});
}

static Status copy_of_volume(const CUDA_MEMCPY3D *p, Copy *copy) {
    return valid(p && !p->srcLOD && !p->dstLOD)
               ?: copy_between(SIDE(p, dst, p->dstZ, p->dstHeight), SIDE(p, src, p->srcZ, p->srcHeight),
                               (Extent){p->WidthInBytes, p->Height, p->Depth}, copy);
}

static Status send_volume(Caller caller, Route route, const CUDA_MEMCPY3D *p) {
    Copy copy;
    return copy_of_volume(p, &copy) ?: send_copy(caller, route, copy);
}

BOTH_FORMS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *plane), send_plane, plane)
BOTH_FORMS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *volume), send_volume, volume)

Status convert_copy(const CUDA_MEMCPY3D *given, struct cudaMemcpy3DParms *params) {
    Copy copy;
    runtime_lock();
    Status status = copy_of_volume(given, &copy) ?: STORE(params, copy_params(&copy));
    runtime_unlock();
    return status;
}

/* Fills */

static Status fill_rows(Caller caller, Route route, CUdeviceptr to, size_t pitch, uint32_t value, uint32_t size,
                        size_t count, size_t rows) {
    Fill fill = {{pointer_of(to), pitch, 0}, {count * size, rows, 1}, value, size};
    bool is_sane = count <= PTRDIFF_MAX / size && to % size == 0 &&
                   (rows <= 1 || (pitch % size == 0 && fill.extent.width <= pitch));
    return valid(is_sane) ?: send_fill(caller, route, fill);
}

#define FILLS(bits, Value)                                                                                             \
    BOTH_FORMS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, (CUdeviceptr to, Value value, size_t count), fill_rows,   \
               to, 0, value, sizeof value, count, 1)                                                                   \
    BOTH_FORMS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                                       \
               (CUdeviceptr to, size_t pitch, Value value, size_t count, size_t rows), fill_rows, to, pitch, value,    \
               sizeof value, count, rows)

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
