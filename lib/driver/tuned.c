#include "driver/tuned.h"

#include "common/support/demangle.h"
#include "common/support/text.h"
#include "common/tuning/tuning.h"

#include <string.h>

typedef enum Match { MATCH_NONE, MATCH_NAME, MATCH_CODE } Match;

static Match match(Arena *arena, const TunedKernel *entry, const Module *module, const KernelInfo *kernel) {
    if (strcmp(entry->name, kernel->name) != 0)
        return MATCH_NONE;
    const char *ptx = module->units.items[kernel->unit]->source.text.data;
    return !entry->fingerprint || strcmp(entry->fingerprint, kernel_fingerprint(arena, ptx, kernel->name)) == 0
               ? MATCH_CODE
               : MATCH_NAME;
}

const Choices *choices_for(Arena *arena, const CompileOptions *options, const Module *module, const Catalog *catalog,
                           const char *target) {
    Choices *choices = arena_array(arena, Choices, catalog->kernels.count);
    for (size_t i = 0; i < catalog->kernels.count; i++) {
        choices[i] = options->trial.choices;
        vec_each(entry, &options->tuning.kernels)
            if (strcmp(entry->target ?: target, target) == 0 &&
                match(arena, entry, module, &catalog->kernels.items[i]) == MATCH_CODE)
                choices[i] = entry->choices;
    }
    return choices;
}

void report_unused_tuning(Arena *arena, Diag *diag, const CompileOptions *options, const Module *modules, size_t count,
                          bool is_whole_program) {
    vec_each(entry, &options->tuning.kernels) {
        Match best = MATCH_NONE;
        for (const Module *module = modules; module < modules + count; module++) {
            vec_each(kernel, &module->catalog.kernels) {
                Match found = match(arena, entry, module, kernel);
                best = found > best ? found : best;
            }
        }
        const char *why = NULL;
        if (best == MATCH_NAME)
            why = "the kernel has changed since it was tuned";
        else if (best == MATCH_NONE && is_whole_program)
            why = "this link compiles no such kernel";
        else if (best == MATCH_CODE && entry->target && !strings_contain(&options->targets, entry->target))
            why = arena_printf(arena, "it is for %s, which is not among the targets", entry->target);
        if (why)
            diag_warning(diag, NO_LOC, "%s: the entry for %s is ignored: %s", options->tuning.path,
                         demangle(arena, entry->name), why);
    }
}
