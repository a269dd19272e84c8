/* The calls with which objects from before CUDA 12 register and bind texture and surface references. */
#include "api/common/module/binary.h"
#include "api/common/texture/array.h"
#include "api/common/texture/reference.h"
#include "api/cudart/cudart.h"

#include <string.h>

/* CUDA 12 took these out of the headers. The fields that follow are reserved. */
struct textureReference {
    int normalized;
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureAddressMode addressMode[3];
    struct cudaChannelFormatDesc channelDesc;
    int sRGB;
    unsigned maxAnisotropy;
    enum cudaTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};

/* One of the program's structures. The address may later be another library's, which then registers it again. */
typedef struct Registered {
    const void *address;
    OcelotHandleKind kind;
    bool reads_as_float;
    Reference *reference;         /* It may be gone; see bound_reference(). */
    struct textureReference seen; /* When the reference was last updated. */
    size_t offset;
} Registered;

static Arena arena;
static Vec(Registered *) registered;

static Registered *registered_at(const void *address) {
    vec_each(entry, &registered)
        if ((*entry)->address == address)
            return *entry;
    return NULL;
}

static void refresh_registered_textures(void);

static void register_reference(void **handle, const char *prefix, const char *name, Registered model) {
    Arena scratch = {0};
    runtime_lock();
    add_symbol((Binary *)handle, model.address, arena_printf(&scratch, "%s%s", prefix, name), false);
    arena_free(&scratch);
    if (!registered_at(model.address))
        vec_push(&arena, &registered, (Registered *)arena_copy(&arena, &model, sizeof model));
    *registered_at(model.address) = model;
    refresh_references = refresh_registered_textures;
    runtime_unlock();
}

EXPORT void __cudaRegisterTexture(void **handle, const struct textureReference *texture, const void **device_address,
                                  const char *name, int dimensions, int reads_as_float, int is_extern) {
    (void)device_address, (void)dimensions, (void)is_extern;
    register_reference(handle, TEXTURE_BINDING_PREFIX, name,
                       (Registered){texture, OCELOT_HANDLE_TEXTURE, .reads_as_float = reads_as_float});
}

EXPORT void __cudaRegisterSurface(void **handle, const struct surfaceReference *surface, const void **device_address,
                                  const char *name, int dimensions, int is_extern) {
    (void)device_address, (void)dimensions, (void)is_extern;
    register_reference(handle, SURFACE_BINDING_PREFIX, name, (Registered){surface, .kind = OCELOT_HANDLE_SURFACE});
}

static Status enter_registered(Caller caller, const void *address, OcelotHandleKind kind, Registered **entry) {
    Variable *variable;
    Status status = enter(caller);
    *entry = registered_at(address);
    status = STEPS(status,
                   check(*entry && (*entry)->kind == kind,
                         kind == OCELOT_HANDLE_TEXTURE ? ERROR_INVALID_TEXTURE : ERROR_INVALID_SURFACE),
                   device_require_cpu("texture and surface references"), find_variable(address, &variable));
    if (!status)
        ((*entry)->reference = reference_of(variable, kind))->registered = address;
    return status;
}

/* NULL unless the texture is bound, and so its structure is still there. */
static Reference *bound_reference(const Registered *entry) {
    Reference *reference = reference_find(entry->reference, OCELOT_HANDLE_TEXTURE);
    return reference && reference->is_bound && reference->registered == entry->address ? reference : NULL;
}

static Status update_texture(Registered *entry) {
    const struct textureReference *seen = memcpy(&entry->seen, entry->address, sizeof entry->seen);
    entry->reference->sampler = (struct cudaTextureDesc){
        .addressMode = {seen->addressMode[0], seen->addressMode[1], seen->addressMode[2]},
        .filterMode = seen->filterMode,
        .readMode = entry->reads_as_float ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = seen->sRGB,
        .normalizedCoords = seen->normalized,
        .maxAnisotropy = seen->maxAnisotropy,
        .mipmapFilterMode = seen->mipmapFilterMode,
        .mipmapLevelBias = seen->mipmapLevelBias,
        .minMipmapLevelClamp = seen->minMipmapLevelClamp,
        .maxMipmapLevelClamp = seen->maxMipmapLevelClamp,
    };
    return reference_update(entry->reference);
}

/* Takes over what the program has written into the structures of its bound textures. */
static void refresh_registered_textures(void) {
    for (size_t i = 0; i < registered.count; i++) {
        Registered *entry = registered.items[i];
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding, and any change of bits counts. */
        if (bound_reference(entry) && memcmp(&entry->seen, entry->address, sizeof entry->seen) != 0)
            update_texture(entry);
    }
}

static Status bind_memory(Registered *entry, size_t *offset, const void *address,
                          const struct cudaChannelFormatDesc *channels, size_t width, size_t height, size_t pitch) {
    Reference *reference = entry->reference;
    Status status =
        STEPS(format_of(channels, &(TexelFormat){0}), STORE(&reference->resource.res.linear.desc, *channels),
              reference_over_memory(reference, address, width, height, pitch, offset), update_texture(entry));
    entry->offset = offset && !status ? *offset : 0;
    return status;
}

Status cudart_bind_texture(Caller caller, size_t *offset, const struct textureReference *texture, const void *address,
                           const struct cudaChannelFormatDesc *channels, size_t bytes) {
    Registered *entry;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry), valid(channels),
                 bind_memory(entry, offset, address, channels, bytes, 0, 0));
}

Status cudart_bind_texture_2d(Caller caller, size_t *offset, const struct textureReference *texture,
                              const void *address, const struct cudaChannelFormatDesc *channels, size_t width,
                              size_t height, size_t pitch) {
    Registered *entry;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry), valid(channels && width && height),
                 bind_memory(entry, offset, address, channels, width, height, pitch));
}

/* An array is read in its own format. */
Status cudart_bind_texture_to_array(Caller caller, const struct textureReference *texture, cudaArray_const_t array,
                                    const struct cudaChannelFormatDesc *channels) {
    Registered *entry;
    (void)channels;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry),
                 reference_over_array(entry->reference, array), STORE(&entry->offset, 0), update_texture(entry));
}

Status cudart_bind_texture_to_mipmapped_array(Caller caller, const struct textureReference *texture,
                                              cudaMipmappedArray_const_t mipmap,
                                              const struct cudaChannelFormatDesc *channels) {
    Registered *entry;
    (void)channels;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry),
                 reference_over_mipmap(entry->reference, mipmap), STORE(&entry->offset, 0), update_texture(entry));
}

Status cudart_bind_surface_to_array(Caller caller, const struct surfaceReference *surface, cudaArray_const_t array,
                                    const struct cudaChannelFormatDesc *channels) {
    Registered *entry;
    (void)channels;
    return STEPS(enter_registered(caller, surface, OCELOT_HANDLE_SURFACE, &entry),
                 reference_over_array(entry->reference, array), reference_update(entry->reference));
}

Status cudart_unbind_texture(Caller caller, const struct textureReference *texture) {
    Registered *entry;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry),
                 STORE(&entry->reference->is_bound, false), reference_update(entry->reference));
}

Status cudart_get_texture_alignment_offset(Caller caller, size_t *offset, const struct textureReference *texture) {
    Registered *entry;
    return STEPS(enter_registered(caller, texture, OCELOT_HANDLE_TEXTURE, &entry),
                 check(entry->reference->is_bound, ERROR_TEXTURE_NOT_BOUND), STORE(offset, entry->offset));
}

Status cudart_get_texture_reference(Caller caller, const struct textureReference **texture, const void *symbol) {
    Registered *entry;
    return enter_registered(caller, symbol, OCELOT_HANDLE_TEXTURE, &entry) ?: STORE(texture, symbol);
}

Status cudart_get_surface_reference(Caller caller, const struct surfaceReference **surface, const void *symbol) {
    Registered *entry;
    return enter_registered(caller, symbol, OCELOT_HANDLE_SURFACE, &entry) ?: STORE(surface, symbol);
}
