#include "link/link.h"
#include "tools/common/compiler_options.h"
#include "tools/common/tool.h"

static const Option options[] = {
    TARGETS_OPTION,
    TUNING_OPTION,
    REMARKS_OPTION,
    STRICT_OPTION,
    CUDA_VERSION_OPTION,
    {"-V --version", NULL, "show nvcc's version, and then Ocelot's"},
    {0},
};

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    const StringVec *words = &line->operands;
    bool asks_version = words->count == 1 && text_matches(words->items[0], "-V --version");
    int status = asks_version && !find_nvcc(arena)
                     ? EXIT_DONE
                     : run_nvcc(arena, diag, process_prefix(arena, 1), words, &line->response_files);
    /* Build systems read nvcc's own answer, so Ocelot's comes after it. */
    if (asks_version)
        tool_print_version(diag->tool);
    return status;
}

static const Command tool = {
    .name = "ocelot-nvcc",
    .synopsis = "[NVCC-OPTIONS] FILES",
    .summary = "Stands in for nvcc, and builds programs that run without an NVIDIA GPU.",
    .details = "It compiles with nvcc so that PTX is embedded, whatever architectures are named, and links as\n"
               "ocelot-ld does. nvcc is found in PATH, or named by OCELOT_NVCC; see 'nvcc --help' for its options.\n"
               "If a Makefile links with plain gcc or g++, also set COMPILER_PATH to Ocelot's libexec/ocelot folder.\n",
    .examples = "ocelot-nvcc -O2 app.cu -o app\n"
                "make NVCC=ocelot-nvcc\n",
    .options = options,
    .operands = OPERANDS_EVERYTHING,
    .run = run,
};

int main(int argc, char **argv) {
    return tool_main(&tool, argc, argv);
}
