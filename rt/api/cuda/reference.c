/* Texture and surface references. */
#include "api/common/texture/reference.h"
#include "api/common/module/library.h"
#include "api/cuda/driver.h"

#include <string.h>

enum { AXES = 3 };

static Status find_in_module(Module *module, OcelotHandleKind kind, const char *name, Reference **reference) {
    Arena scratch = {0};
    const char *prefix = kind == OCELOT_HANDLE_TEXTURE ? TEXTURE_BINDING_PREFIX : SURFACE_BINDING_PREFIX;
    const VariableInfo *info = module_variable(module, ANY_UNIT, arena_printf(&scratch, "%s%s", prefix, name));
    arena_free(&scratch);
    Instance *instance;
    return STEPS(check(info, ERROR_NOT_FOUND), device_require_cpu("texture and surface references"),
                 module_use(module, device_current(), &instance),
                 STORE(reference, reference_of(instance_variable_of(instance, info), kind)));
}

static CUresult get_reference(Reference **reference, CUmodule handle, OcelotHandleKind kind, const char *name) {
    Module *module;
    return finish(STEPS(enter_context(), find_library(handle, &module), valid(name),
                        find_in_module(module, kind, name, reference)));
}

EXPORT CUresult cuModuleGetTexRef(CUtexref *result, CUmodule module, const char *name) {
    return get_reference((Reference **)result, module, OCELOT_HANDLE_TEXTURE, name);
}

EXPORT CUresult cuModuleGetSurfRef(CUsurfref *result, CUmodule module, const char *name) {
    return get_reference((Reference **)result, module, OCELOT_HANDLE_SURFACE, name);
}

static Status enter_reference(const void *handle, OcelotHandleKind kind, Reference **reference) {
    return enter_context() ?: valid((*reference = reference_find(handle, kind)));
}

static Status enter_texture(CUtexref handle, Reference **reference) {
    return enter_reference(handle, OCELOT_HANDLE_TEXTURE, reference);
}

EXPORT CUresult cuTexRefCreate(CUtexref *result) {
    return finish(enter_context() ?: STORE(result, (CUtexref)reference_of(NULL, OCELOT_HANDLE_TEXTURE)));
}

EXPORT CUresult cuTexRefDestroy(CUtexref handle) {
    Reference *reference;
    return finish(
        STEPS(enter_texture(handle, &reference), valid(!reference->variable), DO(reference_destroy(reference))));
}

/* A kernel reaches its module's references without this. */
EXPORT CUresult cuParamSetTexRef(CUfunction handle, int unit, CUtexref texture) {
    Reference *reference;
    Function *function;
    (void)unit;
    return finish(enter_texture(texture, &reference) ?: find_function(handle, &function));
}

/* Changing one */

/* The calls come in any order, so the settings need not fit together until a kernel reads the texture. */
static Status apply(Reference *reference) {
    Status status = reference_update(reference);
    return status == ERROR_OUT_OF_MEMORY ? status : STATUS_OK;
}

/* Ends a call whose steps change `reference`. */
#define CHANGE(handle, ...)                                                                                            \
    ({                                                                                                                 \
        Reference *reference;                                                                                          \
        finish(STEPS(enter_texture(handle, &reference), __VA_ARGS__, apply(reference)));                               \
    })

EXPORT CUresult cuTexRefSetAddress_v2(size_t *offset, CUtexref handle, CUdeviceptr address, size_t bytes) {
    return CHANGE(handle, reference_over_memory(reference, pointer_of(address), bytes, 0, 0, offset));
}

static Status set_format(Reference *reference, CUarray_format format, unsigned count) {
    struct cudaChannelFormatDesc channels = channels_of(format, count);
    return valid(channels.x) ?: STORE(&reference->resource.res.linear.desc, channels);
}

EXPORT CUresult cuTexRefSetAddress2D_v3(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *d, CUdeviceptr address,
                                        size_t pitch) {
    Reference *reference;
    return finish(STEPS(enter_texture(handle, &reference), valid(d && d->Width && d->Height),
                        set_format(reference, d->Format, d->NumChannels),
                        reference_over_memory(reference, pointer_of(address), d->Width, d->Height, pitch, NULL),
                        valid(reference_update(reference) != ERROR_INVALID_VALUE)));
}

EXPORT CUresult cuTexRefSetArray(CUtexref handle, CUarray array, unsigned flags) {
    struct cudaChannelFormatDesc channels = {0};
    return finish(api_array_get_info(in_context, &channels, NULL, NULL, (cudaArray_t)array))
               ?: CHANGE(handle, valid(flags <= CU_TRSA_OVERRIDE_FORMAT),
                         reference_over_array(reference, (cudaArray_t)array),
                         STORE(&reference->resource.res.linear.desc, channels));
}

EXPORT CUresult cuTexRefSetMipmappedArray(CUtexref handle, CUmipmappedArray mipmap, unsigned flags) {
    return CHANGE(handle, valid(flags <= CU_TRSA_OVERRIDE_FORMAT),
                  reference_over_mipmap(reference, (cudaMipmappedArray_t)mipmap));
}

EXPORT CUresult cuTexRefSetFormat(CUtexref handle, CUarray_format format, int count) {
    return CHANGE(handle, set_format(reference, format, (unsigned)count));
}

EXPORT CUresult cuTexRefSetAddressMode(CUtexref handle, int axis, CUaddress_mode mode) {
    return CHANGE(handle, valid((unsigned)axis < AXES && mode <= CU_TR_ADDRESS_MODE_BORDER),
                  STORE(&reference->sampler.addressMode[axis], (enum cudaTextureAddressMode)mode));
}

EXPORT CUresult cuTexRefSetFilterMode(CUtexref handle, CUfilter_mode mode) {
    return CHANGE(handle, valid(mode <= CU_TR_FILTER_MODE_LINEAR),
                  STORE(&reference->sampler.filterMode, (enum cudaTextureFilterMode)mode));
}

EXPORT CUresult cuTexRefSetMipmapFilterMode(CUtexref handle, CUfilter_mode mode) {
    return CHANGE(handle, valid(mode <= CU_TR_FILTER_MODE_LINEAR),
                  STORE(&reference->sampler.mipmapFilterMode, (enum cudaTextureFilterMode)mode));
}

EXPORT CUresult cuTexRefSetMipmapLevelBias(CUtexref handle, float bias) {
    return CHANGE(handle, STORE(&reference->sampler.mipmapLevelBias, bias));
}

EXPORT CUresult cuTexRefSetMipmapLevelClamp(CUtexref handle, float lowest, float highest) {
    return CHANGE(handle, STORE(&reference->sampler.minMipmapLevelClamp, lowest),
                  STORE(&reference->sampler.maxMipmapLevelClamp, highest));
}

EXPORT CUresult cuTexRefSetMaxAnisotropy(CUtexref handle, unsigned most) {
    return CHANGE(handle, STORE(&reference->sampler.maxAnisotropy, most));
}

static Status copy_color(float *to, const float *from) {
    return valid(to && from && memcpy(to, from, sizeof((struct cudaTextureDesc){0}.borderColor)));
}

EXPORT CUresult cuTexRefSetBorderColor(CUtexref handle, float *color) {
    return CHANGE(handle, copy_color(reference->sampler.borderColor, color));
}

static struct cudaTextureDesc with_flags(const struct cudaTextureDesc *own, unsigned flags) {
    CUDA_TEXTURE_DESC sampler;
    describe_sampler(own, &sampler);
    sampler.flags = flags;
    return convert_sampler(&sampler);
}

EXPORT CUresult cuTexRefSetFlags(CUtexref handle, unsigned flags) {
    return CHANGE(handle, STORE(&reference->sampler, with_flags(&reference->sampler, flags)));
}

EXPORT CUresult cuSurfRefSetArray(CUsurfref handle, CUarray array, unsigned flags) {
    Reference *reference;
    return finish(STEPS(enter_reference(handle, OCELOT_HANDLE_SURFACE, &reference), valid(!flags),
                        reference_over_array(reference, (cudaArray_t)array), reference_update(reference)));
}

/* Reading one back */

#define READ(handle, ...)                                                                                              \
    ({                                                                                                                 \
        Reference *reference;                                                                                          \
        finish(STEPS(enter_texture(handle, &reference), __VA_ARGS__, STATUS_OK));                                      \
    })

static Status is_over(const Reference *reference, enum cudaResourceType first, enum cudaResourceType last) {
    return valid(reference->is_bound && reference->resource.resType >= first && reference->resource.resType <= last);
}

EXPORT CUresult cuTexRefGetAddress_v2(CUdeviceptr *address, CUtexref handle) {
    return READ(handle, is_over(reference, cudaResourceTypeLinear, cudaResourceTypePitch2D),
                STORE(address, (uintptr_t)reference->resource.res.linear.devPtr));
}

static CUresult get_array(CUarray *array, const void *handle, OcelotHandleKind kind) {
    Reference *reference;
    return finish(STEPS(enter_reference(handle, kind, &reference),
                        is_over(reference, cudaResourceTypeArray, cudaResourceTypeArray),
                        STORE(array, (CUarray)reference->resource.res.array.array)));
}

EXPORT CUresult cuTexRefGetArray(CUarray *array, CUtexref handle) {
    return get_array(array, handle, OCELOT_HANDLE_TEXTURE);
}

EXPORT CUresult cuSurfRefGetArray(CUarray *array, CUsurfref handle) {
    return get_array(array, handle, OCELOT_HANDLE_SURFACE);
}

EXPORT CUresult cuTexRefGetMipmappedArray(CUmipmappedArray *mipmap, CUtexref handle) {
    return READ(handle, is_over(reference, cudaResourceTypeMipmappedArray, cudaResourceTypeMipmappedArray),
                STORE(mipmap, (CUmipmappedArray)reference->resource.res.mipmap.mipmap));
}

EXPORT CUresult cuTexRefGetFormat(CUarray_format *format, int *count, CUtexref handle) {
    struct cudaChannelFormatDesc channels = {0};
    return READ(handle, STORE(&channels, reference->resource.res.linear.desc))
               ?: describe_channels(channels, format ?: &(CUarray_format){CU_AD_FORMAT_FLOAT},
                                    (unsigned *)count ?: &(unsigned){0});
}

EXPORT CUresult cuTexRefGetAddressMode(CUaddress_mode *mode, CUtexref handle, int axis) {
    return READ(handle, valid((unsigned)axis < AXES),
                STORE(mode, (CUaddress_mode)reference->sampler.addressMode[axis]));
}

EXPORT CUresult cuTexRefGetFilterMode(CUfilter_mode *mode, CUtexref handle) {
    return READ(handle, STORE(mode, (CUfilter_mode)reference->sampler.filterMode));
}

EXPORT CUresult cuTexRefGetMipmapFilterMode(CUfilter_mode *mode, CUtexref handle) {
    return READ(handle, STORE(mode, (CUfilter_mode)reference->sampler.mipmapFilterMode));
}

EXPORT CUresult cuTexRefGetMipmapLevelBias(float *bias, CUtexref handle) {
    return READ(handle, STORE(bias, reference->sampler.mipmapLevelBias));
}

EXPORT CUresult cuTexRefGetMipmapLevelClamp(float *lowest, float *highest, CUtexref handle) {
    return READ(handle, STORE(lowest, reference->sampler.minMipmapLevelClamp),
                STORE(highest, reference->sampler.maxMipmapLevelClamp));
}

EXPORT CUresult cuTexRefGetMaxAnisotropy(int *most, CUtexref handle) {
    return READ(handle, STORE(most, (int)reference->sampler.maxAnisotropy));
}

EXPORT CUresult cuTexRefGetBorderColor(float *color, CUtexref handle) {
    return READ(handle, copy_color(color, reference->sampler.borderColor));
}

EXPORT CUresult cuTexRefGetFlags(unsigned *flags, CUtexref handle) {
    CUDA_TEXTURE_DESC sampler;
    return READ(handle, (Status)describe_sampler(&reference->sampler, &sampler), STORE(flags, sampler.flags));
}
