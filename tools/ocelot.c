#include "devices/machine.h"
#include "object/describe.h"
#include "tool.h"

static const char usage[] = "usage: ocelot info [FILE]\n"
                            "\n"
                            "Lists this machine's devices. With a program, library or object, lists its kernels and\n"
                            "images, and says which image this machine would pick and why.\n";

static ExitStatus info(Arena *arena, Diag *diag, int count, char **arguments) {
    if (count == 0) {
        describe_devices(arena, stdout, machine_probe);
        return EXIT_DONE;
    }
    if (arguments[0][0] == '-')
        diag_error(diag, NO_LOC, "unknown option '%s'", arguments[0]);
    else if (count > 1)
        diag_error(diag, NO_LOC, "info takes one file");
    else
        return describe_file(arena, diag, stdout, arguments[0], machine_probe) ? EXIT_DONE : EXIT_BAD_INPUT;
    return EXIT_BAD_USAGE;
}

static ExitStatus run(Arena *arena, Diag *diag, int argc, char **argv) {
    if (argc < 2)
        diag_error(diag, NO_LOC, "no command");
    else if (strcmp(argv[1], "info") == 0)
        return info(arena, diag, argc - 2, argv + 2);
    else
        diag_error(diag, NO_LOC, "unknown command '%s'", argv[1]);
    return EXIT_BAD_USAGE;
}

int main(int argc, char **argv) {
    return tool_main(&(Tool){.name = "ocelot", .usage = usage, .run = run}, argc, argv);
}
