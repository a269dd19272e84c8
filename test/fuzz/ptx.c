/* PTX through translation, which must give valid IR for all that the front end accepts. */
#include "frontend/frontend.h"
#include "fuzz.h"
#include "ir/passes.h"
#include "targets/x86/x86.h"
#include "translate/translate.h"

#include <stdlib.h>

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    const Source source = {"input.ptx", input};
    const PtxModule *module = ptx_parse(arena, diag, &source);
    if (!module)
        return;
    const Target *target = x86_target("x86-64-v3");
    Program program = {.ir = target->create_module(target, source.name), .dialect = target->dialect};
    TranslateOptions options = {.debug_info = input.size % 2, .lenient = true};
    if (translate(arena, diag, &module, 1, &options, &program) &&
        !ir_check(&(Diag){.stream = stderr, .tool = diag->tool}, &program.ir, "translation"))
        abort();
    ir_dispose(&program.ir);
}
