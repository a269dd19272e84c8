/* Translates several PTX files together, leniently, and prints the catalog and the IR. */
#include "translate/translate.h"
#include "frontend/frontend.h"

#include <stdlib.h>

enum { MAX_FILE_BYTES = 1 << 16 };

static const PtxModule *parse(Arena *arena, Diag *diag, const char *name) {
    FILE *file = fopen(name, "r");
    if (!file)
        exit(2);
    Source *source = arena_new(arena, Source);
    char *text = arena_array(arena, char, MAX_FILE_BYTES);
    *source = (Source){name, {text, fread(text, 1, MAX_FILE_BYTES, file)}};
    fclose(file);
    return ptx_parse(arena, diag, source);
}

int main(int argc, char **argv) {
    static Arena arena;
    Diag diag = {.stream = stdout, .tool = "translate"};
    const PtxModule **units = arena_array(&arena, const PtxModule *, argc);
    for (int i = 1; i < argc; i++)
        units[i - 1] = parse(&arena, &diag, argv[i]);
    static Program program;
    program.ir = ir_create("units");
    if (diag.errors || !translate(&arena, &diag, units, argc - 1, &(TranslateOptions){.lenient = true}, &program))
        return 1;
    vec_each(kernel, &program.catalog.kernels)
        printf("kernel %s unit=%u params=%u shared=%u dynamic=%u local=%u threads=%u %s\n", kernel->name, kernel->unit,
               kernel->param_bytes, kernel->shared_bytes, kernel->dynamic_shared_offset, kernel->local_bytes,
               kernel->max_threads, kernel->unsupported ? kernel->unsupported : "runs");
    vec_each(variable, &program.catalog.variables)
        printf("variable %s unit=%u size=%lu\n", variable->name, variable->unit, variable->size);
    char *text = LLVMPrintModuleToString(program.ir.module);
    puts(text);
    LLVMDisposeMessage(text);
}
