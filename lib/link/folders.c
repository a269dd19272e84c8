#include "link/folders.h"

#include "common/support/text.h"
#include "common/system/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Holds only links to the runtime's libraries, so it hides nothing in the folders that follow it. */
#define RUNTIME_FOLDER "lib/ocelot/runtime"

/* An empty entry means the current folder, so those are left out.
 *
 * CMake ends its value with colons, as room for what it puts in that value's place when it installs the program. It
 * must find the value unchanged, and if it puts nothing there, it leaves no empty entry only if the value was last. */
void add_run_path(Arena *arena, const char *prefix, const StringVec *given, StringVec *command) {
    bool has_runtime = false;
    vec_each(value, given) {
        StringVec folders = text_split(arena, *value, ":");
        if (text_ends_with(*value, ":") && !has_runtime) {
            strings_push(arena, command, "-rpath", arena_printf(arena, "%s/" RUNTIME_FOLDER ":%s", prefix, *value));
            has_runtime = true;
        } else if (folders.count) {
            strings_push(arena, command, "-rpath", text_join(arena, &folders, ":"));
        }
    }
    if (!has_runtime)
        strings_push(arena, command, "-rpath", arena_printf(arena, "%s/lib", prefix));
}

void add_toolkit_folders(Arena *arena, StringVec *words) {
    char path[PATH_MAX];
    const char *nvcc = process_find(arena, "nvcc");
    if (!nvcc || !realpath(nvcc, path))
        return;
    const char *folder = arena_printf(arena, "-L%.*s../targets/x86_64-linux/lib", (int)(basename(path) - path), path);
    strings_push(arena, words, folder, arena_printf(arena, "%s/stubs", folder));
}
