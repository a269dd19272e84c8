#include "core/memory/array.h"

#include "core/graph/capture.h"
#include "core/memory/memory.h"
#include "core/memory/texture.h"
#include "core/tools.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_WIDTH = 1 << 17, MAX_HEIGHT = 1 << 16, MAX_EDGE = 1 << 15, MAX_LAYERS = 2048 };

static LIST_HEAD(, Array) arrays;

static bool has_layers(unsigned flags) {
    return flags & (ARRAY_LAYERED | ARRAY_CUBE);
}

static bool is_possible(Extent size, unsigned flags, bool is_mipmapped) {
    if (!size.width || flags & ~(ARRAY_LAYERED | ARRAY_SURFACE | ARRAY_CUBE | ARRAY_GATHER | ARRAY_COLOR_ATTACHMENT))
        return false;
    if (flags & ARRAY_GATHER && (!size.height || size.depth))
        return false;
    if (flags & ARRAY_CUBE &&
        (size.width != size.height || (flags & ARRAY_LAYERED ? size.depth % CUBE_FACES : size.depth - CUBE_FACES)))
        return false;
    if (has_layers(flags) ? !size.depth || size.depth > MAX_LAYERS : size.depth && !size.height)
        return false;
    if (size.depth || is_mipmapped || flags & ARRAY_GATHER)
        return max_size(max_size(size.width, size.height), size.depth) <= MAX_EDGE;
    return size.width <= MAX_WIDTH && size.height <= MAX_HEIGHT;
}

static uint32_t halved(size_t size, unsigned times) {
    return (uint32_t)max_size(size >> times, 1);
}

/* Returns the bytes of all levels. */
static size_t lay_out(Array *array, Extent size) {
    size_t bytes = 0;
    for (unsigned i = 0; i < array->level_count; i++) {
        Texels texels = {.size = {halved(size.width, i), halved(size.height, i),
                                  halved(size.depth, has_layers(array->flags) ? 0 : i)}};
        texels.region.pitch = texels.size[0] * texel_bytes(array->format);
        texels.region.slice = texels.size[1] * texels.region.pitch;
        array->levels[i] = (Level){texels, array, NULL};
        bytes += texels.size[2] * texels.region.slice;
    }
    return bytes;
}

static size_t level_bytes(const Level *level) {
    return level->texels.size[2] * level->texels.region.slice;
}

static const TextureOps *ops_of(const Array *array) {
    return array->context->device->ops->textures;
}

static Status allocate_on_cpu(Array *array) {
    Status status =
        device_require_cpu("arrays") ?: memory_allocate_now(MEMORY_DEVICE, array->bytes, 0, (void **)&array->memory);
    if (!status)
        tell_tools(written_unseen, array->memory, array->bytes);
    return status;
}

static Status allocate(Array *array) {
    if (!ops_of(array))
        return allocate_on_cpu(array);
    Status status = capture_refuse_unsafe() ?: ops_of(array)->create_array(array);
    if (status)
        return status;
    array->memory = mmap(NULL, array->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (array->memory != MAP_FAILED &&
        memory_borrow(array->context, MEMORY_DEVICE, OWNER_ARRAY, array->memory, array->bytes))
        return STATUS_OK;
    ops_of(array)->destroy_array(array);
    return ERROR_OUT_OF_MEMORY;
}

Status array_create(TexelFormat format, Extent size, unsigned flags, unsigned levels, Array **created) {
    if (!is_possible(size, flags, levels))
        return ERROR_INVALID_VALUE;
    Array *array = NEW(Array);
    *array = (Array){
        .context = context_current(), .format = format, .flags = flags, .is_mipmapped = levels, .level_count = 1};
    array->dimensions = size.depth && !has_layers(flags) ? 3 : size.height ? 2 : 1;
    size_t longest = max_size(max_size(size.width, size.height), has_layers(flags) ? 0 : size.depth);
    while (array->level_count < levels && longest >> array->level_count)
        array->level_count++;
    array->bytes = lay_out(array, size);
    Status status = allocate(array);
    if (status) {
        free(array);
        return status;
    }
    char *next = array->memory;
    for (Level *level = array->levels; level < array->levels + array->level_count; level++) {
        level->texels.region.base = next;
        next += level_bytes(level);
        handle_set(level, HANDLE_ARRAY);
    }
    handle_set(array, levels ? HANDLE_MIPMAP : HANDLE_NONE);
    LIST_INSERT_HEAD(&arrays, array, link);
    *created = array;
    return STATUS_OK;
}

static void forget_handles(const Array *array) {
    for (unsigned i = 0; i < array->level_count; i++)
        handle_set(&array->levels[i], HANDLE_NONE);
    handle_set(array, HANDLE_NONE);
}

static void forget(Array *array) {
    forget_handles(array);
    if (ops_of(array))
        ops_of(array)->destroy_array(array);
    LIST_REMOVE(array, link);
    free(array);
}

Status array_destroy(Array *array) {
    Status status = capture_refuse_unsafe();
    if (status)
        return status;
    forget_handles(array);
    array->is_doomed = true;
    status = allocation_end_after_work(memory_find(array->memory));
    forget(array);
    return status;
}

void array_forget_all(const Context *context) {
    list_each(array, &arrays)
        if (array->context == context && !array->is_doomed)
            forget(array);
}

Extent level_size(const Level *level) {
    const Array *array = level->array;
    const uint32_t *size = level->texels.size;
    return (Extent){size[0], array->dimensions > 1 ? size[1] : 0,
                    array->dimensions > 2 || has_layers(array->flags) ? size[2] : 0};
}

const Level *level_at(const char *address) {
    list_each(array, &arrays)
        for (const Level *level = array->levels; level < array->levels + array->level_count; level++)
            if ((uintptr_t)address - (uintptr_t)level->texels.region.base < level_bytes(level))
                return level;
    return NULL;
}

static bool fits(size_t start, size_t length, size_t size) {
    return start <= size && length <= size - start;
}

Status level_region(const Level *level, Extent corner, Extent extent, Region *region) {
    const Texels *texels = &level->texels;
    *region = texels->region;
    if (!fits(corner.width, extent.width, region->pitch) || !fits(corner.height, extent.height, texels->size[1]) ||
        !fits(corner.depth, extent.depth, texels->size[2]))
        return valid(extent_is_empty(extent));
    region->base = region_row(*region, corner.height, corner.depth) + corner.width;
    return STATUS_OK;
}
