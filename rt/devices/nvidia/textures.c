#include "devices/nvidia/textures.h"

#include "devices/gpu/gpu.h"

#include <string.h>

static const Driver *const cuda = &nvidia_driver;

/* Normalized channels are stored as integers. Whether they are read as such is up to the sampler. */
static CUarray_format stored_format(TexelFormat format) {
    if (format.kind == CHANNEL_FLOAT)
        return format.channel_bytes == sizeof(float) ? CU_AD_FORMAT_FLOAT : CU_AD_FORMAT_HALF;
    bool is_signed = format.kind == CHANNEL_SINT || format.kind == CHANNEL_SNORM;
    return (is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8) + format.channel_bytes / 2;
}

static int create_levels(Array *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    int error = cuda->cuMipmappedArrayCreate(&array->code, shape, array->level_count);
    if (error)
        return error;
    for (unsigned i = 0; i < array->level_count && !error; i++)
        error = cuda->cuMipmappedArrayGetLevel(&array->levels[i].code, array->code, i);
    if (error)
        cuda->cuMipmappedArrayDestroy(array->code);
    return error;
}

static Status create_array(Array *array) {
    Gpu *gpu = gpu_of(array->context->device);
    if (array->format.kind == CHANNEL_UNORM_1010102)
        return device_refuse(&gpu->device, "arrays of 10-bit channels");
    Extent size = level_size(array->levels);
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        size.width, size.height, size.depth, stored_format(array->format), array->format.channels, array->flags};
    int error = gpu->ops->activate(gpu);
    if (!error)
        error =
            array->is_mipmapped ? create_levels(array, &shape) : cuda->cuArray3DCreate_v2(&array->levels->code, &shape);
    return gpu_status(gpu, error, "creating an array");
}

static void destroy_array(const Array *array) {
    Gpu *gpu = gpu_of(array->context->device);
    int error = array->is_mipmapped ? GPU_CALL(gpu, cuMipmappedArrayDestroy, array->code)
                                    : GPU_CALL(gpu, cuArrayDestroy, array->levels->code);
    gpu_status(gpu, error, "freeing an array");
}

static CUDA_RESOURCE_DESC resource_of(const Texture *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    const Texels *texels = texture->levels;
    __auto_type plane = &resource.res.pitch2D;
    if (texture->is_mipmapped) {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        resource.res.mipmap.hMipmappedArray = texture->source->array->code;
    } else if (texture->is_array) {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = texture->source->code;
    } else if (texture->dimensions == 1) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear =
            (__typeof__(resource.res.linear)){(uintptr_t)texels->region.base, stored_format(texture->format),
                                              texture->format.channels, texels->size[0] * texel_bytes(texture->format)};
    } else {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        *plane = (__typeof__(*plane)){(uintptr_t)texels->region.base,
                                      stored_format(texture->format),
                                      texture->format.channels,
                                      texels->size[0],
                                      texels->size[1],
                                      texels->region.pitch};
    }
    return resource;
}

/* The driver numbers address modes as the core does, and its linear filter is 1. */
static CUDA_TEXTURE_DESC sampler_of(const Texture *texture) {
    const Sampler *s = &texture->sampler;
    CUDA_TEXTURE_DESC sampler = {
        .addressMode = {s->modes[0], s->modes[1], s->modes[2]},
        .filterMode = s->is_linear,
        .flags = (texture->format.kind <= CHANNEL_UINT ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (s->is_normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (s->is_srgb ? CU_TRSF_SRGB : 0) |
                 (s->is_seamless ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .mipmapFilterMode = s->blends_levels,
        .mipmapLevelBias = s->level_bias,
        .minMipmapLevelClamp = s->lowest_level,
        .maxMipmapLevelClamp = s->highest_level,
    };
    memcpy(sampler.borderColor, &s->border, sizeof sampler.borderColor);
    return sampler;
}

static Status create(Texture *texture) {
    Gpu *gpu = gpu_of(texture->context->device);
    if (texture->format.kind == CHANNEL_UNORM_1010102)
        return device_refuse(&gpu->device, "textures of 10-bit channels");
    CUDA_RESOURCE_DESC resource = resource_of(texture);
    CUDA_TEXTURE_DESC sampler = sampler_of(texture);
    int error = texture->kind == OCELOT_HANDLE_SURFACE
                    ? GPU_CALL(gpu, cuSurfObjectCreate, &texture->handle, &resource)
                    : GPU_CALL(gpu, cuTexObjectCreate, &texture->handle, &resource, &sampler, texture->view);
    return gpu_status(gpu, error, "creating a texture or a surface");
}

static void destroy(const Texture *texture) {
    Gpu *gpu = gpu_of(texture->context->device);
    int error = texture->kind == OCELOT_HANDLE_SURFACE ? GPU_CALL(gpu, cuSurfObjectDestroy, texture->handle)
                                                       : GPU_CALL(gpu, cuTexObjectDestroy, texture->handle);
    gpu_status(gpu, error, "destroying a texture or a surface");
}

const TextureOps nvidia_texture_ops = {create_array, destroy_array, create, destroy};

/* One side of a copy, as the driver names it. */
typedef struct Side {
    CUmemorytype type;
    CUdeviceptr address;
    CUarray array;
    size_t x, y, z, pitch, height;
    size_t room; /* The bytes to the end of its first row. */
} Side;

static Side side_of(Region region, const Level *level, size_t offset, Extent extent) {
    if (!level) {
        size_t pitch = max_size(region.pitch, extent.width);
        return (Side){CU_MEMORYTYPE_UNIFIED, (uintptr_t)region.base + offset, .pitch = pitch,
                      .height = max_size(region.slice / pitch, extent.height), .room = SIZE_MAX};
    }
    const Region *whole = &level->texels.region;
    size_t at = (size_t)(region.base - whole->base) + offset, x = at % whole->pitch;
    return (Side){CU_MEMORYTYPE_ARRAY,    .array = level->code,    .x = x, .y = at % whole->slice / whole->pitch,
                  .z = at / whole->slice, .room = whole->pitch - x};
}

#define SIDE(p, side)                                                                                                  \
    .p##MemoryType = (side).type, .p##Device = (side).address, .p##Array = (side).array, .p##XInBytes = (side).x,      \
    .p##Y = (side).y, .p##Z = (side).z, .p##Pitch = (side).pitch, .p##Height = (side).height

static CUDA_MEMCPY3D copy_between(Side to, Side from, Extent extent) {
    return (CUDA_MEMCPY3D){SIDE(dst, to), SIDE(src, from), .WidthInBytes = extent.width, .Height = extent.height,
                           .Depth = extent.depth};
}

/* The old calls that count bytes run on from one row of an array into the next, so a copy may take several pieces. */
void nvidia_copy(Device *device, const Copy *copy) {
    runtime_lock();
    const Level *to_level = level_at(copy->to.base), *from_level = level_at(copy->from.base);
    runtime_unlock();
    if ((!to_level && !from_level) || extent_is_empty(copy->extent)) {
        gpu_copy(device, copy);
        return;
    }
    Extent piece = copy->extent;
    void *stream;
    for (size_t done = 0; done < copy->extent.width && (stream = gpu_begin(gpu_of(device))); done += piece.width) {
        Side to = side_of(copy->to, to_level, done, copy->extent);
        Side from = side_of(copy->from, from_level, done, copy->extent);
        piece.width = min_size(copy->extent.width - done, min_size(to.room, from.room));
        CUDA_MEMCPY3D volume = copy_between(to, from, piece);
        gpu_fail(gpu_of(device), cuda->cuMemcpy3DAsync_v2(&volume, stream), "a copy to or from an array");
    }
}
