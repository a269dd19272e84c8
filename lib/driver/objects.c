#include "driver/objects.h"

#include "support/process.h"
#include "support/text.h"

const char *llvm_tool(Arena *arena, const char *name) {
    return arena_printf(arena, "%s/%s", OCELOT_LLVM_BINDIR, name);
}

bool spill_objects(Arena *arena, Diag *diag, Scratch *scratch, const BytesVec *objects, StringVec *command) {
    vec_each(object, objects) {
        const char *path = scratch_write(arena, diag, scratch, "device.o", *object);
        if (!path)
            return false;
        vec_push(arena, command, path);
    }
    return true;
}

static bool merge_into(Arena *arena, Diag *diag, Scratch *scratch, const BytesVec *objects, const char *path) {
    StringVec merge = {0}, localize = {0};
    strings_push(arena, &merge, llvm_tool(arena, "ld.lld"), "-r", "-o", path);
    strings_push(arena, &localize, llvm_tool(arena, "llvm-objcopy"), "--localize-hidden", path);
    return spill_objects(arena, diag, scratch, objects, &merge) &&
           process_run_long(arena, diag, scratch, &merge, NULL) == 0 && process_run(arena, diag, &localize, NULL) == 0;
}

bool merge_objects(Arena *arena, Diag *diag, const BytesVec *objects, Bytes *merged) {
    Scratch scratch = {0};
    const char *path = scratch_path(arena, diag, &scratch, "merged.o");
    bool done = path && merge_into(arena, diag, &scratch, objects, path) && file_read(arena, diag, path, merged);
    scratch_remove(&scratch);
    return done;
}
