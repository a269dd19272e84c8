#include "tools/ocelot/run/run.h"

#include "common/fatbin/container.h"
#include "common/fatbin/nvidia.h"
#include "common/object/object.h"
#include "common/support/text.h"

#include <string.h>

/* The fatbins lie back to back, perhaps with padding. */
static BytesVec list_fatbins(Arena *arena, const Section *section) {
    BytesVec fatbins = {0};
    Bytes all = section ? section->bytes : (Bytes){0};
    for (size_t at = 0; at + sizeof(NvidiaFatbinHeader) <= all.size;) {
        size_t size = nvidia_is_fatbin(all.data + at) ? nvidia_fatbin_extent(all.data + at).size : 0;
        if (size > all.size - at)
            break;
        if (size)
            vec_push(arena, &fatbins, (Bytes){all.data + at, size});
        at += align_up(size ? size : 1, sizeof(uint64_t));
    }
    return fatbins;
}

static bool has_device_link(const Object *object) {
    const Section *wrappers = object_section(object, NVIDIA_WRAPPER_SECTION);
    NvidiaWrapper wrapper;
    for (size_t at = 0; wrappers && at + sizeof wrapper <= wrappers->bytes.size; at += sizeof wrapper) {
        memcpy(&wrapper, wrappers->bytes.data + at, sizeof wrapper);
        if (wrapper.version == NVIDIA_WRAPPER_DEVICE_LINKED)
            return true;
    }
    return false;
}

const char *embedded_read(Arena *arena, const char *path, Embedded *embedded) {
    static const ObjectFilter wanted = {FATBIN_SECTION " " RELOCATABLE_SECTION " " CONTAINER_SECTION
                                                       " " NVIDIA_WRAPPER_SECTION " " DYNAMIC_NAMES,
                                        STATIC_RUNTIME_PREFIX "*"};
    ObjectVec objects = {0};
    const char *error = object_read(arena, path, wanted, &objects);
    if (error || objects.count != 1 || !object_section(objects.items, DYNAMIC_NAMES))
        return error ? error : "it is not a dynamically linked program or library";
    const Object *object = objects.items;
    *embedded = (Embedded){.relocatable = list_fatbins(arena, object_section(object, RELOCATABLE_SECTION)),
                           .is_linked_by_ocelot = object_section(object, CONTAINER_SECTION) != NULL,
                           .shared_runtime = object_loader_name(object, "libcudart.so.*")};
    BytesVec whole = list_fatbins(arena, object_section(object, FATBIN_SECTION));
    embedded->needed_sm = nvidia_linked_sm(&embedded->relocatable);
    vec_each(fatbin, &whole) {
        unsigned sm = nvidia_fatbin_sm(*fatbin);
        embedded->needed_sm = sm > embedded->needed_sm ? sm : embedded->needed_sm;
        if (nvidia_declares_anything(*fatbin))
            vec_push(arena, &embedded->whole, *fatbin);
        else if (!sm)
            embedded->without_ptx++;
    }
    /* nvcc's device link leaves one that nobody needs. */
    if (embedded->without_ptx && has_device_link(object))
        embedded->without_ptx--;
    embedded->has_stripped_runtime =
        !object->symbols.count && (embedded->whole.count || embedded->relocatable.count || embedded->without_ptx) &&
        !embedded->is_linked_by_ocelot && !object_loader_name(object, "__cudaRegisterFatBinary");
    return NULL;
}

bool embedded_check(Diag *diag, const char *path, const Embedded *embedded) {
    if (embedded->has_stripped_runtime)
        return diag_failure(diag, "'%s' " STRIPPED_RUNTIME_MESSAGE, path);
    if (!embedded->shared_runtime || text_matches(embedded->shared_runtime, RUNTIME_STANDINS))
        return true;
    diag_error(diag, NO_LOC, "'%s' needs %s, but Ocelot stands in only for those of CUDA 11 to 13", path,
               embedded->shared_runtime);
    diag_note(diag, NO_LOC, "rebuild it with one of those");
    return false;
}
