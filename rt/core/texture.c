#include "core/texture.h"

#include "core/memory.h"

#include <stdlib.h>

enum { BASE_ALIGNMENT = 16, PITCH_ALIGNMENT = 32, MAX_PITCH = 2097120, MAX_WIDTH = 1 << 17, MAX_HEIGHT = 65000 };

Texture *textures[MAX_TEXTURES];
static size_t first_free = 1, end = 1; /* Handle 0 is never given out. */

void texture_over_levels(Texture *texture, const Level *first, unsigned count) {
    const Array *array = first->array;
    texture->format = array->format;
    texture->dimensions = array->dimensions;
    texture->flags = array->flags;
    texture->is_array = true;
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
    return valid(fits && width && memory_find(region.base) && (uintptr_t)region.base % BASE_ALIGNMENT == 0);
}

Status texture_create(const Texture *model, uint64_t *handle) {
    while (first_free < MAX_TEXTURES && textures[first_free])
        first_free++;
    Status status =
        device_require_cpu("textures and surfaces") ?: check(first_free < MAX_TEXTURES, ERROR_OUT_OF_MEMORY);
    if (status) {
        free(model->description);
        return status;
    }
    Texture *texture = NEW(Texture);
    *texture = *model;
    texture->context = context_current();
    textures[first_free] = texture;
    *handle = first_free;
    end = max_size(end, first_free + 1);
    return STATUS_OK;
}

static void forget(uint64_t handle) {
    if (!textures[handle])
        return;
    free(textures[handle]->description);
    free(textures[handle]);
    textures[handle] = NULL;
    first_free = min_size(first_free, handle);
}

Status texture_destroy(uint64_t handle, OcelotHandleKind kind) {
    const Texture *texture = texture_of(handle);
    if (!texture || texture->kind != kind)
        return valid(!handle);
    queue_wait_all();
    forget(handle);
    return STATUS_OK;
}

void texture_destroy_all(const Context *context) {
    for (size_t handle = 1; handle < end; handle++)
        if (textures[handle] && textures[handle]->context == context)
            forget(handle);
}
