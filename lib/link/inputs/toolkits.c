#include "link/inputs/survey.h"

#include "common/support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CUDA_12_PTX_VERSION = 8, CUDA_13_PTX_VERSION = 9 };

/* 0 if it names none. */
static long version_of(const Unit *unit) {
    const char *version = strstr(unit->source.text.data, ".version");
    return version ? strtol(version + strlen(".version"), NULL, 10) : 0;
}

/* nvcc always writes the newest PTX that it knows. */
static const char *file_of_older_nvcc(const Survey *survey, const UnitVec *units, long ptx_version) {
    vec_each(unit, units)
        if (version_of(unit) < ptx_version && strings_contain(&survey->with_module_id, unit->source.name))
            return unit->source.name;
    return NULL;
}

/* Other compilers' objects do not tell which headers they read, but the runtime that the line asks for does. */
static const char *find_runtime(Arena *arena, const StringVec *command) {
    char path[PATH_MAX];
    const char *before = "";
    vec_each(word, command) {
        const char *folder = text_matches(before, "-L") ? *word : text_after(*word, "-L");
        before = *word;
        if (folder && *folder && realpath(arena_printf(arena, "%s/libcudart.so", folder), path))
            return arena_strdup(arena, path);
    }
    return "";
}

void check_toolkit(Arena *arena, Diag *diag, const Survey *survey, const StringVec *command) {
    UnitVec units = {0};
    vec_append(arena, &units, &survey->whole);
    vec_append(arena, &units, &survey->relocatable);
    bool uses_nvcc = false, has_ptx_of_13 = false;
    vec_each(unit, &units)
        has_ptx_of_13 |= version_of(unit) >= CUDA_13_PTX_VERSION;
    vec_each(symbol, &survey->program.symbols)
        uses_nvcc |= strcmp(symbol->name, NVCC_SYMBOL) == 0;
    const char *file = uses_nvcc ? file_of_older_nvcc(survey, &units, CUDA_13_PTX_VERSION) : NULL;
    const char *runtime = has_ptx_of_13 ? "" : find_runtime(arena, command);
    bool is_before_12 =
        file ? file_of_older_nvcc(survey, &units, CUDA_12_PTX_VERSION) != NULL : text_matches(runtime, "*.so.1[01].*");
    StringVec calls = {0};
    vec_each(symbol, &survey->program.symbols)
        if (!symbol->is_defined && text_matches(symbol->name, CHANGED_CALLS) &&
            (is_before_12 || strcmp(symbol->name, PROPERTIES_CALL) != 0))
            vec_push(arena, &calls, symbol->name);
    if (calls.count == 0 || !(file || text_matches(runtime, "*.so.1[012].*")))
        return;
    diag_error(diag, NO_LOC, "'%s' is from %s before CUDA 13, which changed these calls: %s", file ?: runtime,
               file ? "an nvcc" : "a toolkit", text_join(arena, &calls, ", "));
    diag_note(diag, NO_LOC, "Ocelot has only their newer forms, so compile the program with CUDA 13");
}
