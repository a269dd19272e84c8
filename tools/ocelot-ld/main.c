#include "link/link.h"
#include "tools/common/compiler_options.h"
#include "tools/common/tool.h"

static const Option options[] = {
    {"-o", "FILE", "where the output goes (default: a.out)"},
    TARGETS_OPTION,
    TUNING_OPTION,
    REMARKS_OPTION,
    STRICT_OPTION,
    CUDA_VERSION_OPTION,
    {"-g -G", NULL, "give the kernels source lines for gdb and perf"},
    {"-shared", NULL, "make a shared library"},
    {"-ccbin", "CC", "link through this compiler (default: cc)"},
    {0},
};

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    return (int)link_with_compiler(arena, diag, process_prefix(arena, 1), &line->operands, &line->response_files);
}

static const Command tool = {
    .name = "ocelot-ld",
    .synopsis = "[OPTIONS] FILES -o OUT",
    .summary = "Links a CUDA program so that it runs without an NVIDIA GPU.",
    .details = "It stands where cc or nvcc stands on a link line. It compiles the PTX in objects and archives from\n"
               "nvcc and clang, adds Ocelot's runtime and the C++ and maths libraries, and links with lld. It also\n"
               "takes the arguments of gcc, the link options of nvcc, and @FILE.\n",
    .examples = "nvcc -c app.cu && ocelot-ld app.o -o app\n"
                "ocelot-ld --targets=native,sm_80 --remarks main.o libkernels.a -o app\n",
    .options = options,
    .operands = OPERANDS_EVERYTHING,
    .run = run,
};

int main(int argc, char **argv) {
    return tool_main(&tool, argc, argv);
}
