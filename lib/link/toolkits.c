#include "link/toolkits.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { CUDA_13_PTX_VERSION = 9 };

/* nvcc always writes the newest PTX that it knows. */
static const char *file_of_older_nvcc(const Survey *survey, const UnitVec *units) {
    vec_each(unit, units) {
        const char *version = strstr(unit->source.text.data, ".version");
        if (version && strtol(version + strlen(".version"), NULL, 10) < CUDA_13_PTX_VERSION &&
            strings_contain(&survey->with_module_id, unit->source.name))
            return unit->source.name;
    }
    return NULL;
}

void check_toolkit(Arena *arena, Diag *diag, const Survey *survey) {
    const char *file = file_of_older_nvcc(survey, &survey->whole) ?: file_of_older_nvcc(survey, &survey->relocatable);
    bool uses_nvcc = false;
    StringVec calls = {0};
    vec_each(symbol, &survey->program.symbols) {
        uses_nvcc |= strcmp(symbol->name, NVCC_SYMBOL) == 0;
        if (!symbol->is_defined && text_matches(symbol->name, CHANGED_CALLS))
            vec_push(arena, &calls, symbol->name);
    }
    if (!file || !uses_nvcc || calls.count == 0)
        return;
    diag_error(diag, NO_LOC, "'%s' is from an nvcc before CUDA 13, which changed these calls: %s", file,
               text_join(arena, &calls, ", "));
    diag_note(diag, NO_LOC, "Ocelot has only their newer forms, so compile the program with CUDA 13");
}
