/* Arrays, and texture and surface objects. */
#include "api/cuda/driver.h"

#include <string.h>

static const struct Format {
    CUarray_format format;
    int bits;
    enum cudaChannelFormatKind kind;
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
    {CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat},
};

struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
    for (const struct Format *f = formats; f < formats + COUNT_OF(formats); f++)
        if (f->format == format && (count == 1 || count == 2 || count == 4))
            return (struct cudaChannelFormatDesc){f->bits, count > 1 ? f->bits : 0, count > 2 ? f->bits : 0,
                                                  count > 2 ? f->bits : 0, f->kind};
    return (struct cudaChannelFormatDesc){0};
}

CUresult describe_channels(struct cudaChannelFormatDesc channels, CUarray_format *format, unsigned *count) {
    *count = channels.z ? 4 : channels.y ? 2 : 1;
    for (const struct Format *f = formats; f < formats + COUNT_OF(formats); f++)
        if (f->bits == channels.x && f->kind == channels.f) {
            *format = f->format;
            return CUDA_SUCCESS;
        }
    return refuse(ERROR_NOT_SUPPORTED);
}

static struct cudaExtent size_of(const CUDA_ARRAY3D_DESCRIPTOR *d) {
    return (struct cudaExtent){d->Width, d->Height, d->Depth};
}

EXPORT CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *d) {
    if (!d)
        return refuse(ERROR_INVALID_VALUE);
    struct cudaChannelFormatDesc channels = channels_of(d->Format, d->NumChannels);
    return finish(api_malloc_3d_array(in_context, (cudaArray_t *)array, &channels, size_of(d), d->Flags));
}

EXPORT CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *d) {
    return cuArray3DCreate_v2(
        array, d ? &(CUDA_ARRAY3D_DESCRIPTOR){d->Width, d->Height, 0, d->Format, d->NumChannels, 0} : NULL);
}

EXPORT CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *d, unsigned levels) {
    if (!d)
        return refuse(ERROR_INVALID_VALUE);
    struct cudaChannelFormatDesc channels = channels_of(d->Format, d->NumChannels);
    return finish(
        api_malloc_mipmapped_array(in_context, (cudaMipmappedArray_t *)array, &channels, size_of(d), levels, d->Flags));
}

EXPORT CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *d, CUarray array) {
    struct cudaChannelFormatDesc channels;
    struct cudaExtent size;
    unsigned flags;
    CUresult result = d ? finish(api_array_get_info(in_context, &channels, &size, &flags, (cudaArray_t)array))
                        : refuse(ERROR_INVALID_VALUE);
    if (!d || result)
        return result;
    *d = (CUDA_ARRAY3D_DESCRIPTOR){size.width, size.height, size.depth, CU_AD_FORMAT_FLOAT, 1, flags};
    return describe_channels(channels, &d->Format, &d->NumChannels);
}

EXPORT CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *result, CUarray array) {
    CUDA_ARRAY3D_DESCRIPTOR d = {.Format = CU_AD_FORMAT_FLOAT};
    CUresult error = cuArray3DGetDescriptor_v2(result ? &d : NULL, array);
    if (result && !error)
        *result = (CUDA_ARRAY_DESCRIPTOR){d.Width, d.Height, d.Format, d.NumChannels};
    return error;
}

EXPORT CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *texels, CUarray_format format, unsigned count,
                                                   CUdevice number) {
    struct cudaChannelFormatDesc channels = channels_of(format, count);
    return finish(api_device_get_texture_1d_linear_max_width(any_context, texels, &channels, number));
}

/* In either API an array's handle lies where linear memory's address does, and a row's bytes where a plane's width. */
static struct cudaResourceDesc convert_resource(const CUDA_RESOURCE_DESC *given) {
    __auto_type plane = &given->res.pitch2D;
    return (struct cudaResourceDesc){
        .resType = (enum cudaResourceType)given->resType,
        .res.pitch2D = {pointer_of(plane->devPtr), channels_of(plane->format, plane->numChannels), plane->width,
                        plane->height, plane->pitchInBytes},
    };
}

struct cudaTextureDesc convert_sampler(const CUDA_TEXTURE_DESC *given) {
    struct cudaTextureDesc sampler = {
        .filterMode = (enum cudaTextureFilterMode)given->filterMode,
        .readMode = given->flags & CU_TRSF_READ_AS_INTEGER ? 0 : cudaReadModeNormalizedFloat,
        .sRGB = (given->flags & CU_TRSF_SRGB) != 0,
        .normalizedCoords = (given->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = given->maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)given->mipmapFilterMode,
        .mipmapLevelBias = given->mipmapLevelBias,
        .minMipmapLevelClamp = given->minMipmapLevelClamp,
        .maxMipmapLevelClamp = given->maxMipmapLevelClamp,
        .disableTrilinearOptimization = (given->flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0,
        .seamlessCubemap = (given->flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0,
    };
    memcpy(sampler.addressMode, given->addressMode, sizeof sampler.addressMode);
    memcpy(sampler.borderColor, given->borderColor, sizeof sampler.borderColor);
    return sampler;
}

EXPORT CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *given_resource,
                                  const CUDA_TEXTURE_DESC *given_sampler, const CUDA_RESOURCE_VIEW_DESC *view) {
    if (!given_resource || !given_sampler)
        return refuse(ERROR_INVALID_VALUE);
    struct cudaResourceDesc resource = convert_resource(given_resource);
    struct cudaTextureDesc sampler = convert_sampler(given_sampler);
    return finish(
        api_create_texture_object(in_context, handle, &resource, &sampler, (const struct cudaResourceViewDesc *)view));
}

EXPORT CUresult cuSurfObjectCreate(CUsurfObject *handle, const CUDA_RESOURCE_DESC *given) {
    if (!given)
        return refuse(ERROR_INVALID_VALUE);
    struct cudaResourceDesc resource = convert_resource(given);
    return finish(api_create_surface_object(in_context, handle, &resource));
}

/* Reading them back */

static CUresult describe_resource(const struct cudaResourceDesc *own, CUDA_RESOURCE_DESC *result) {
    __auto_type plane = &own->res.pitch2D;
    *result = (CUDA_RESOURCE_DESC){.resType = (CUresourcetype)own->resType};
    __auto_type told = &result->res.pitch2D;
    told->devPtr = (uintptr_t)plane->devPtr;
    if (result->resType < CU_RESOURCE_TYPE_LINEAR)
        return CUDA_SUCCESS;
    told->width = plane->width;
    if (result->resType == CU_RESOURCE_TYPE_PITCH2D) {
        told->height = plane->height;
        told->pitchInBytes = plane->pitchInBytes;
    }
    return describe_channels(plane->desc, &told->format, &told->numChannels);
}

EXPORT CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *result, CUtexObject handle) {
    struct cudaResourceDesc own;
    return result ? finish(api_get_texture_object_resource_desc(in_context, &own, handle))
                        ?: describe_resource(&own, result)
                  : refuse(ERROR_INVALID_VALUE);
}

EXPORT CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *result, CUsurfObject handle) {
    struct cudaResourceDesc own;
    return result ? finish(api_get_surface_object_resource_desc(in_context, &own, handle))
                        ?: describe_resource(&own, result)
                  : refuse(ERROR_INVALID_VALUE);
}

CUresult describe_sampler(const struct cudaTextureDesc *own, CUDA_TEXTURE_DESC *result) {
    *result = (CUDA_TEXTURE_DESC){
        .filterMode = (unsigned)own->filterMode,
        .flags = (own->readMode == cudaReadModeNormalizedFloat ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (own->sRGB ? CU_TRSF_SRGB : 0) | (own->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (own->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (own->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = own->maxAnisotropy,
        .mipmapFilterMode = (unsigned)own->mipmapFilterMode,
        .mipmapLevelBias = own->mipmapLevelBias,
        .minMipmapLevelClamp = own->minMipmapLevelClamp,
        .maxMipmapLevelClamp = own->maxMipmapLevelClamp,
    };
    memcpy(result->addressMode, own->addressMode, sizeof result->addressMode);
    memcpy(result->borderColor, own->borderColor, sizeof result->borderColor);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *result, CUtexObject handle) {
    struct cudaTextureDesc own;
    return result
               ? finish(api_get_texture_object_texture_desc(in_context, &own, handle)) ?: describe_sampler(&own, result)
               : refuse(ERROR_INVALID_VALUE);
}
