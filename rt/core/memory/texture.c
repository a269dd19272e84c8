#include "core/memory/texture.h"

#include "core/memory/memory.h"

#include <stdlib.h>

enum { PITCH_ALIGNMENT = 32, MAX_PITCH = 2097120, MAX_WIDTH = 1 << 17, MAX_HEIGHT = 65000 };

OcelotImage *ocelot_rt_images[OCELOT_MAX_IMAGES];
static size_t first_free = 1, end = 1; /* Handle 0 is never given out. */

void texture_over_levels(Texture *texture, const Level *first, unsigned count) {
    const Array *array = first->array;
    texture->format = array->format;
    texture->dimensions = array->dimensions;
    texture->flags = array->flags;
    texture->is_array = true;
    texture->source = first;
    texture->level_count = count;
    for (unsigned i = 0; i < count; i++)
        texture->levels[i] = first[i].texels;
}

Status texture_over_memory(Texture *texture, TexelFormat format, Region region, size_t width, size_t height) {
    bool fits = height ? width <= MAX_WIDTH && height <= MAX_HEIGHT && region.pitch <= MAX_PITCH &&
                             region.pitch % PITCH_ALIGNMENT == 0 && width * texel_bytes(format) <= region.pitch
                       : width <= MAX_LINEAR_TEXELS;
    texture->format = format;
    texture->dimensions = height ? 2 : 1;
    texture->level_count = 1;
    texture->levels[0] = (Texels){region, {(uint32_t)width, (uint32_t)max_size(height, 1), 1}};
    return valid(fits && width && memory_find(region.base) && (uintptr_t)region.base % TEXTURE_BASE_ALIGNMENT == 0);
}

static Status realize(Texture *texture) {
    const Device *device = texture->context->device;
    if (texture->source && texture->source->array->context->device != device)
        return ERROR_INVALID_HANDLE;
    return device->ops->textures ? device->ops->textures->create(texture) : device_require_cpu("textures and surfaces");
}

static OcelotImage image_of(const Texture *texture) {
    const Texels *texels = texture->levels;
    TexelFormat format = texture->format;
    bool is_surface = texture->kind == OCELOT_HANDLE_SURFACE;
    OcelotImage image = {texels->region.base,  texels->region.pitch,
                         texels->region.slice, texels->size[0],
                         texels->size[1],      .depth = is_surface || texture->dimensions > 2 ? texels->size[2] : 1};
    if (is_surface)
        image.surface_bytes = (uint32_t)texels->region.pitch;
    else if (format.kind <= CHANNEL_UINT || (format.kind == CHANNEL_FLOAT && format.channel_bytes == sizeof(float)))
        image.fetched_layout = OCELOT_TEXEL_LAYOUT(format.channels, format.channel_bytes);
    if (!texture->sampler.is_linear && !texture->sampler.is_normalized && !(texture->flags & ARRAY_CUBE) &&
        image.width <= MAX_WIDTH)
        image.sampled_layout = image.fetched_layout;
    return image;
}

/* All that the filter can read must be a whole number of 255ths. */
static bool can_filter_bytes(const Texture *texture) {
    const Sampler *sampler = &texture->sampler;
    for (unsigned i = 0; i < sizeof(Color) / sizeof(float); i++)
        if (((Words)sampler->border)[i] && sampler->border[i] != 1)
            return false;
    return texture->format.kind == CHANNEL_UNORM && texture->format.channel_bytes == 1 && !sampler->is_srgb &&
           !sampler->is_seamless;
}

static void prepare_for_kernels(Texture *texture) {
    const Texels *texels = texture->levels;
    texture->image = image_of(texture);
    texture->filters_bytes = can_filter_bytes(texture);
    texture->alpha = texture->format.kind <= CHANNEL_UINT ? 1 : ((Words)(Color){1})[0];
    texture->has_short_offsets =
        max_size(texels->size[1] * texels->region.pitch, texels->size[2] * texels->region.slice) <= UINT32_MAX;
}

Status texture_create(const Texture *model, uint64_t *handle) {
    while (first_free < OCELOT_MAX_IMAGES && texture_of(first_free))
        first_free++;
    Texture *texture = NEW(Texture);
    *texture = *model;
    texture->context = context_current();
    texture->handle = first_free;
    Status status = check(first_free < OCELOT_MAX_IMAGES, ERROR_OUT_OF_MEMORY) ?: realize(texture);
    if (status) {
        free(texture->description);
        free(texture);
        return status;
    }
    prepare_for_kernels(texture);
    ocelot_rt_images[first_free] = &texture->image;
    *handle = texture->handle;
    end = max_size(end, first_free + 1);
    return STATUS_OK;
}

static bool is_at(size_t index, uint64_t handle, OcelotHandleKind kind) {
    const Texture *texture = texture_of(index);
    return texture && texture->handle == handle && texture->kind == kind &&
           texture->context->device == device_current();
}

/* 0 if there is none. */
static size_t index_of(uint64_t handle, OcelotHandleKind kind) {
    if (is_at(handle, handle, kind))
        return handle;
    size_t index = end - 1;
    while (index && !is_at(index, handle, kind))
        index--;
    return index;
}

const Texture *texture_find(uint64_t handle, OcelotHandleKind kind) {
    return texture_of(index_of(handle, kind));
}

static void forget(size_t index) {
    Texture *texture = (Texture *)ocelot_rt_images[index];
    if (!texture)
        return;
    ocelot_rt_images[index] = NULL;
    if (texture->context->device->ops->textures)
        texture->context->device->ops->textures->destroy(texture);
    free(texture->description);
    free(texture);
    first_free = min_size(first_free, index);
}

Status texture_destroy(uint64_t handle, OcelotHandleKind kind) {
    if (!texture_find(handle, kind))
        return valid(!handle);
    queue_wait_all();
    forget(index_of(handle, kind));
    return STATUS_OK;
}

void texture_release(uint64_t handle, const void *owner) {
    if (texture_of(handle) && texture_of(handle)->owner == owner)
        forget(handle);
}

void texture_destroy_all(const Context *context) {
    for (size_t index = 1; index < end; index++)
        if (texture_of(index) && texture_of(index)->context == context)
            forget(index);
}
