/* Texture and surface objects. On the CPU a handle is an index into one table, which kernels read without the lock. */
#ifndef OCELOT_RT_CORE_MEMORY_TEXTURE_H
#define OCELOT_RT_CORE_MEMORY_TEXTURE_H

#include "core/memory/array.h"

/* In the order of cudaTextureAddressMode. */
typedef enum AddressMode { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER } AddressMode;

/* Four channels as an instruction gets them. A cast between the two types keeps the bits. */
typedef float Color __attribute__((vector_size(16)));
typedef uint32_t Words __attribute__((vector_size(16)));

typedef struct Sampler {
    AddressMode modes[3];
    bool is_normalized, is_linear, blends_levels, is_srgb, is_seamless;
    float level_bias, lowest_level, highest_level;
    Color border;
} Sampler;

typedef struct Texture {
    OcelotImage image; /* What compiled code reads. */
    const Context *context;
    uint64_t handle;
    OcelotHandleKind kind;
    TexelFormat format;  /* As it is read. */
    unsigned dimensions; /* Of one layer. */
    unsigned flags;      /* The array's. */
    bool is_array, is_mipmapped;
    bool has_short_offsets; /* Every texel is within 4 GiB of its level's first. */
    bool filters_bytes;     /* Its normalized bytes are filtered as integers, and divided afterwards. */
    uint32_t alpha;         /* The bits of 1, which a format without that channel gives. */
    Sampler sampler;
    const void *owner; /* The reference that it is bound to, or NULL. */
    void *description; /* What the API was given. Freed with the texture. */
    /* These two are good only while it is being created. The view is CUDA's structure, or NULL. */
    const Level *source;
    const void *view;
    unsigned level_count;
    Texels levels[MAX_LEVELS];
} Texture;

/* For a GPU, whose driver makes these things. */
typedef struct TextureOps {
    Status (*create_array)(Array *array);
    void (*destroy_array)(const Array *array);
    /* Sets the handle. */
    Status (*create)(Texture *texture);
    void (*destroy)(const Texture *texture);
} TextureOps;

enum { TEXTURE_BASE_ALIGNMENT = 16, MAX_LINEAR_TEXELS = 1 << 28 };

/* NULL if the handle is no object's. */
static inline const Texture *texture_of(uint64_t handle) {
    return handle < OCELOT_MAX_IMAGES ? (const Texture *)ocelot_rt_images[handle] : NULL;
}

/* For an API: one of the current device's. */
const Texture *texture_find(uint64_t handle, OcelotHandleKind kind);

/* These two set all of a texture but its kind, sampler and description. `height` is 0 for one dimension. */
void texture_over_levels(Texture *texture, const Level *first, unsigned count);
Status texture_over_memory(Texture *texture, TexelFormat format, Region region, size_t width, size_t height);

/* Takes over the description, even if it fails. */
Status texture_create(const Texture *model, uint64_t *handle);
/* Waits for the device first. */
Status texture_destroy(uint64_t handle, OcelotHandleKind kind);
/* Does not wait, and does nothing unless the object is still the owner's. */
void texture_release(uint64_t handle, const void *owner);
void texture_destroy_all(const Context *context);

#endif
