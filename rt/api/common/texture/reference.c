#include "api/common/texture/reference.h"

#include "api/common/texture/array.h"
#include "core/memory/memory.h"
#include "core/memory/texture.h"

#include <limits.h>
#include <stdlib.h>

static LIST_HEAD(, Reference) references;
void (*refresh_references)(void);

static uint64_t *handle_place(const Reference *reference) {
    return (uint64_t *)reference->variable->address;
}

static void release_object(const Reference *reference) {
    texture_release(*handle_place(reference), reference);
    *handle_place(reference) = OCELOT_UNBOUND_HANDLE + reference->kind;
}

void reference_destroy(Reference *reference) {
    if (reference->variable) {
        release_object(reference);
        reference->variable->before_unload = NULL;
    }
    LIST_REMOVE(reference, link);
    free(reference);
}

static void destroy_reference_of(Variable *variable) {
    reference_destroy(reference_of(variable, OCELOT_HANDLE_NONE));
}

Reference *reference_of(Variable *variable, OcelotHandleKind kind) {
    Reference *reference;
    LIST_FOREACH(reference, &references, link)
        if (variable && reference->variable == variable)
            return reference;
    reference = NEW(Reference);
    *reference =
        (Reference){.kind = kind,
                    .variable = variable,
                    .resource.res.linear.desc = {.x = sizeof(float) * CHAR_BIT, .f = cudaChannelFormatKindFloat},
                    .sampler.readMode = cudaReadModeNormalizedFloat};
    LIST_INSERT_HEAD(&references, reference, link);
    if (variable)
        variable->before_unload = destroy_reference_of;
    return reference;
}

Reference *reference_find(const void *handle, OcelotHandleKind kind) {
    list_each(reference, &references)
        if (reference == handle && reference->kind == kind)
            return reference;
    return NULL;
}

/* The runtime API's size is UINT_MAX by default, and stands for all that there is. */
Status reference_over_memory(Reference *reference, const void *address, size_t width, size_t height, size_t pitch,
                             size_t *offset) {
    __auto_type plane = &reference->resource.res.pitch2D;
    const Allocation *allocation = memory_find(address);
    size_t skew = (uintptr_t)address % TEXTURE_BASE_ALIGNMENT;
    TexelFormat format;
    Status status = valid(!address || (allocation && (offset || !skew))) ?: format_of(&plane->desc, &format);
    if (status)
        return status;
    STORE_OPTIONAL(offset, skew);
    reference->is_bound = address && width;
    reference->resource.resType = height ? cudaResourceTypePitch2D : cudaResourceTypeLinear;
    if (allocation && width == UINT_MAX)
        width = min_size((uintptr_t)allocation->base + allocation->size - (uintptr_t)address,
                         MAX_LINEAR_TEXELS * texel_bytes(format) - skew);
    plane->devPtr = (void *)((uintptr_t)address - skew);
    plane->width = width + (height ? skew / texel_bytes(format) : skew); /* Also linear memory's sizeInBytes. */
    plane->height = height;
    plane->pitchInBytes = pitch;
    return STATUS_OK;
}

Status reference_over_array(Reference *reference, cudaArray_const_t array) {
    const Level *level;
    Status status = find_level(array, &level);
    if (status)
        return status;
    reference->is_bound = true;
    reference->resource.resType = cudaResourceTypeArray;
    reference->resource.res.array.array = (cudaArray_t)array;
    return STATUS_OK;
}

Status reference_over_mipmap(Reference *reference, cudaMipmappedArray_const_t mipmap) {
    Array *array;
    Status status = find_mipmap(mipmap, &array);
    if (status)
        return status;
    reference->is_bound = true;
    reference->resource.resType = cudaResourceTypeMipmappedArray;
    reference->resource.res.mipmap.mipmap = (cudaMipmappedArray_t)mipmap;
    return STATUS_OK;
}

Status reference_update(Reference *reference) {
    if (!reference->variable)
        return STATUS_OK;
    if (texture_of(*handle_place(reference)))
        queue_wait_all();
    release_object(reference);
    return reference->is_bound ? reference_create_object(reference, handle_place(reference)) : STATUS_OK;
}
