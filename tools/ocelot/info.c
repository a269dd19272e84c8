#include "common/object/describe.h"
#include "common/settings/settings.h"
#include "core/device/inventory.h"
#include "tools/ocelot/commands.h"

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    const char *file = line->operands.items[0];
    if (line->operands.count > 1)
        return usage_error(diag, "info takes one file");
    if (file)
        return describe_file(arena, diag, stdout, file, inventory_probe) ? EXIT_DONE : EXIT_BAD_INPUT;
    describe_devices(arena, stdout, inventory_probe,
                     resources_workers(resources_find(""), settings_read(diag->stream).max_threads));
    return EXIT_DONE;
}

const Command info_command = {
    .name = "info",
    .synopsis = "[FILE]",
    .summary = "Lists this machine's devices, or a file's kernels and images.",
    .details = "For a program, library or object, it also says which image this machine would pick and why.\n",
    .examples = "ocelot info\n"
                "ocelot info ./app\n",
    .run = run,
};
