/* PTX through translation, which must give valid IR for all that the front end accepts. */
#include "driver/options.h"
#include "frontend/frontend.h"
#include "fuzz.h"
#include "ir/passes.h"
#include "translate/translate.h"

#include <stdlib.h>

typedef struct Way {
    const char *target;
    TranslateOptions options;
} Way;

/* The input's size picks one. A GPU's target also lowers the markers, which few other tests vary. */
static const Way ways[] = {
    {"x86-64-v3", {.lenient = true}},
    {"x86-64-v3", {.lenient = true, .debug_info = true}},
    {"x86-64-v3", {.lenient = true, .probes = PROBES_MEMORY}},
    {"x86-64-v3", {.lenient = true, .probes = PROBES_REGISTERS}},
    {"sm_75", {.lenient = true}},
    {"sm_90", {.lenient = true, .debug_info = true}},
    {"gfx942", {.lenient = true}},
};

static bool lower(Arena *arena, Diag *diag, const Target *target, Program *program) {
    return target->is_cpu ||
           target->compile(target, arena, diag, program, &(ImageOptions){.emit = EMIT_LLVM}, &(Image){0});
}

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    const Source source = {"input.ptx", input};
    const PtxModule *module = ptx_parse(arena, diag, &source);
    if (!module)
        return;
    const Way *way = &ways[input.size % COUNT_OF(ways)];
    const Target *target = target_named(way->target);
    Program program = {.ir = target->create_module(target, source.name), .dialect = target->dialect};
    Diag faults = {.stream = stderr, .tool = diag->tool};
    if (translate(arena, diag, &module, 1, &way->options, &program) &&
        !(ir_check(&faults, &program.ir, "translation") && lower(arena, &faults, target, &program)))
        abort();
    ir_dispose(&program.ir);
}
