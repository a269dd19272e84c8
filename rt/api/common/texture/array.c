/* Creating arrays, and asking about them. */
#include "api/common/texture/array.h"

#include "core/memory/texture.h"

#include <string.h>

enum { SHAPES = 3 }; /* CUDA numbers formats of one, two and four channels in a row. */

static struct cudaChannelFormatDesc describe(TexelFormat format) {
    if (format.kind == CHANNEL_UNORM_1010102)
        return (struct cudaChannelFormatDesc){10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102};
    unsigned kind = format.kind;
    if (kind > CHANNEL_FLOAT) {
        kind = kind == CHANNEL_UNORM ? cudaChannelFormatKindUnsignedNormalized8X1
                                     : cudaChannelFormatKindSignedNormalized8X1;
        kind += SHAPES * (format.channel_bytes / 2) + format.channels / 2;
    }
    int bits = 8 * (int)format.channel_bytes, last = format.channels > 2 ? bits : 0;
    return (struct cudaChannelFormatDesc){bits, format.channels > 1 ? bits : 0, last, last, kind};
}

static bool exists(TexelFormat format) {
    return format.kind > CHANNEL_FLOAT ? format.channel_bytes <= 2
                                       : format.kind != CHANNEL_FLOAT || format.channel_bytes >= 2;
}

Status format_of(const struct cudaChannelFormatDesc *description, TexelFormat *format) {
    static bool reported;
    if (!description)
        return ERROR_INVALID_VALUE;
    if (description->f == cudaChannelFormatKindNV12 ||
        (description->f >= cudaChannelFormatKindUnsignedBlockCompressed1 &&
         description->f < cudaChannelFormatKindUnsignedNormalized1010102))
        return unsupported("an array in a block-compressed or planar format", &reported);
    for (ChannelKind kind = 0; kind <= CHANNEL_UNORM_1010102; kind++)
        for (unsigned channels = 4; channels; channels /= 2)
            for (unsigned bytes = 1; bytes <= sizeof(uint32_t); bytes *= 2) {
                *format = (TexelFormat){kind, channels, bytes};
                struct cudaChannelFormatDesc candidate = describe(*format);
                if (exists(*format) && memcmp(&candidate, description, sizeof candidate) == 0)
                    return STATUS_OK;
            }
    return ERROR_INVALID_CHANNELS;
}

Status find_level(cudaArray_const_t handle, const Level **level) {
    *level = (const Level *)handle;
    return check(handle_is(handle, HANDLE_ARRAY), ERROR_INVALID_HANDLE);
}

Status find_mipmap(cudaMipmappedArray_const_t handle, Array **array) {
    *array = (Array *)handle;
    return check(handle_is(handle, HANDLE_MIPMAP), ERROR_INVALID_HANDLE);
}

static Status create(const struct cudaChannelFormatDesc *description, struct cudaExtent size, unsigned flags,
                     unsigned levels, Array **array) {
    static bool reported;
    TexelFormat format = {0};
    if (flags & (cudaArraySparse | cudaArrayDeferredMapping))
        return unsupported("an array without memory of its own", &reported);
    return format_of(description, &format)
               ?: array_create(format, (Extent){size.width, size.height, size.depth}, flags, levels, array);
}

Status api_malloc_3d_array(Caller caller, cudaArray_t *handle, const struct cudaChannelFormatDesc *description,
                           struct cudaExtent size, unsigned flags) {
    Array *array = NULL;
    return STEPS(enter(caller), valid(handle), create(description, size, flags, 0, &array),
                 STORE(handle, (cudaArray_t)array->levels));
}

Status api_malloc_array(Caller caller, cudaArray_t *handle, const struct cudaChannelFormatDesc *description,
                        size_t width, size_t height, unsigned flags) {
    return api_malloc_3d_array(caller, handle, description, (struct cudaExtent){width, height, 0}, flags);
}

Status api_malloc_mipmapped_array(Caller caller, cudaMipmappedArray_t *handle,
                                  const struct cudaChannelFormatDesc *description, struct cudaExtent size,
                                  unsigned levels, unsigned flags) {
    return STEPS(enter(caller), valid(handle), create(description, size, flags, levels ?: 1, (Array **)handle));
}

Status api_get_mipmapped_array_level(Caller caller, cudaArray_t *level, cudaMipmappedArray_const_t handle,
                                     unsigned index) {
    Array *array;
    return STEPS(enter(caller), find_mipmap(handle, &array), valid(index < array->level_count),
                 STORE(level, (cudaArray_t)&array->levels[index]));
}

static Status free_array(cudaArray_t handle) {
    const Level *level;
    return STEPS(find_level(handle, &level), valid(!level->array->is_mipmapped), array_destroy(level->array));
}

Status api_free_array(Caller caller, cudaArray_t handle) {
    return enter(caller) ?: handle ? free_array(handle) : STATUS_OK;
}

Status api_free_mipmapped_array(Caller caller, cudaMipmappedArray_t handle) {
    Array *array;
    return enter(caller) ?: handle ? find_mipmap(handle, &array) ?: array_destroy(array) : STATUS_OK;
}

Status api_get_channel_desc(Caller caller, struct cudaChannelFormatDesc *description, cudaArray_const_t handle) {
    const Level *level;
    return STEPS(enter(caller), find_level(handle, &level), STORE(description, describe(level->array->format)));
}

Status api_array_get_info(Caller caller, struct cudaChannelFormatDesc *description, struct cudaExtent *extent,
                          unsigned *flags, cudaArray_t handle) {
    const Level *level;
    Status status = enter(caller) ?: find_level(handle, &level);
    if (status)
        return status;
    Extent size = level_size(level);
    STORE_OPTIONAL(description, describe(level->array->format));
    STORE_OPTIONAL(extent, (struct cudaExtent){size.width, size.height, size.depth});
    STORE_OPTIONAL(flags, level->array->flags);
    return STATUS_OK;
}

Status api_device_get_texture_1d_linear_max_width(Caller caller, size_t *texels,
                                                  const struct cudaChannelFormatDesc *description, int device) {
    TexelFormat format;
    return STEPS(enter_query(caller), check_device(device), format_of(description, &format),
                 STORE(texels, MAX_LINEAR_TEXELS));
}
