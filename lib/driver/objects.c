#include "driver/objects.h"

#include "common/support/text.h"

#include <ar.h>
#include <string.h>

bool spill_objects(Arena *arena, Diag *diag, Scratch *scratch, const BytesVec *objects, StringVec *command) {
    vec_each(object, objects) {
        const char *path = scratch_write(arena, diag, scratch, "device.o", *object);
        if (!path)
            return false;
        vec_push(arena, command, path);
    }
    return true;
}

/* Only an archive lets one stream carry many objects. A member's header has its name, date, owner, group, mode and
 * size, and starts at an even offset. */
static Bytes pack_archive(Arena *arena, const BytesVec *objects) {
    size_t size = SARMAG;
    vec_each(object, objects)
        size += sizeof(struct ar_hdr) + align_up(object->size, 2);
    char *archive = arena_alloc(arena, size + 1, 1), *end = stpcpy(archive, ARMAG);
    vec_each(object, objects) {
        end += sprintf(end, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, "device.o/", 0, 0, 0, 0, object->size);
        end = (char *)memcpy(end, object->data, object->size) + align_up(object->size, 2);
    }
    return (Bytes){archive, size};
}

/* For `-o -`, lld would delete a file of that name. */
Filter start_linker(Arena *arena, Diag *diag, const StringVec *options) {
    StringVec command = STRINGS(llvm_tool(arena, "ld.lld"), "-o", "/proc/self/fd/1");
    strings_append(arena, &command, options);
    strings_push(arena, &command, "--whole-archive", "/proc/self/fd/0");
    return filter_start(arena, diag, &command);
}

bool link_objects(Arena *arena, Diag *diag, const Filter *linker, const BytesVec *objects, Bytes *linked) {
    return filter_finish(arena, diag, linker, pack_archive(arena, objects), linked);
}

bool merge_objects(Arena *arena, Diag *diag, const BytesVec *objects, Bytes *merged) {
    Filter linker = start_linker(arena, diag, &STRINGS("-r"));
    if (!link_objects(arena, diag, &linker, objects, merged))
        return false;
    StringVec command = STRINGS(llvm_tool(arena, "llvm-objcopy"), "--localize-hidden", "-", "-");
    Filter localizer = filter_start(arena, diag, &command);
    return filter_finish(arena, diag, &localizer, *merged, merged);
}
