#include "driver/objects.h"

#include "support/process.h"
#include "support/text.h"

bool spill_objects(Arena *arena, Diag *diag, Scratch *scratch, const BytesVec *objects, StringVec *command) {
    vec_each(object, objects) {
        const char *path = scratch_write(arena, diag, scratch, "device.o", *object);
        if (!path)
            return false;
        vec_push(arena, command, path);
    }
    return true;
}

static bool run_tools(Arena *arena, Diag *diag, Scratch scratch, const StringVec *options, const BytesVec *objects,
                      bool localizes, Bytes *linked) {
    const char *path = scratch_path(arena, diag, &scratch, "linked");
    StringVec link = {0}, localize = {0};
    strings_push(arena, &link, llvm_tool(arena, "ld.lld"), "-o", path);
    strings_append(arena, &link, options);
    strings_push(arena, &localize, llvm_tool(arena, "llvm-objcopy"), "--localize-hidden", path);
    bool done = path && spill_objects(arena, diag, &scratch, objects, &link) &&
                process_run_long(arena, diag, &scratch, &link, NULL) == 0 &&
                (!localizes || process_run(arena, diag, &localize, NULL) == 0) && file_read(arena, diag, path, linked);
    scratch_remove(&scratch);
    return done;
}

bool link_objects(Arena *arena, Diag *diag, const StringVec *options, const BytesVec *objects, Bytes *linked) {
    return run_tools(arena, &(Diag){0}, (Scratch){.prefers_memory = true}, options, objects, false, linked) ||
           run_tools(arena, diag, (Scratch){0}, options, objects, false, linked);
}

bool merge_objects(Arena *arena, Diag *diag, const BytesVec *objects, Bytes *merged) {
    return run_tools(arena, diag, (Scratch){0}, &(StringVec){(const char *[]){"-r"}, .count = 1}, objects, true,
                     merged);
}
