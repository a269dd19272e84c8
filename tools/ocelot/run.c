#include "tools/ocelot/run/run.h"

#include "tools/ocelot/commands.h"

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    if (!export_program_options(arena, diag, line))
        return EXIT_BAD_USAGE;
    return run_on_ocelot(arena, diag, process_prefix(arena, 1), (char **)line->operands.items);
}

const Command run_command = {
    .name = "run",
    .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .summary = "Runs a program that was built for NVIDIA's runtime or driver.",
    .details = "The processes that it starts run on Ocelot too. The exit status is the program's.\n",
    .examples = "nvcc app.cu -o app && ocelot run -- ./app\n"
                "ocelot run --threads=2 --log -- python3 test_kernels.py\n",
    .shared_options = program_options,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
