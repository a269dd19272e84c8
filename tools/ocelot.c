#include "devices/machine.h"
#include "object/describe.h"
#include "run/run.h"
#include "settings/settings.h"
#include "tool.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

static const char usage[] =
    "usage: ocelot info [FILE]\n"
    "       ocelot run [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
    "       ocelot cache [show | clear | fill FILE...]\n"
    "\n"
    "info lists this machine's devices. With a program, library or object, it lists its kernels and images, and\n"
    "says which image this machine would pick and why.\n"
    "\n"
    "run runs a program that was built for NVIDIA's shared libraries, and all that it starts, on Ocelot.\n"
    "  --target=NAME  compile for this x86 level, or force this image (OCELOT_TARGET)\n"
    "  --tier=TIER    use no tier above vector, warp or thread (OCELOT_TIER)\n"
    "  --threads=N    use at most N workers (OCELOT_THREADS)\n"
    "  --log          say what is compiled and how it runs (OCELOT_LOG)\n"
    "  --config=FILE  read this file instead of ./configure.ocelot (OCELOT_CONFIG)\n"
    "\n"
    "cache shows or clears the cache of compiled code, or fills it with what a run of the programs and\n"
    "libraries would compile.\n";

enum { RUN_TARGET, RUN_TIER, RUN_THREADS, RUN_LOG, RUN_CONFIG };

static const struct option run_options[] = {
    {"target", required_argument, NULL, RUN_TARGET},   {"tier", required_argument, NULL, RUN_TIER},
    {"threads", required_argument, NULL, RUN_THREADS}, {"log", no_argument, NULL, RUN_LOG},
    {"config", required_argument, NULL, RUN_CONFIG},   {0},
};

/* A command's arguments start with its name. */
static int info(Arena *arena, Diag *diag, int count, char **arguments) {
    if (count == 1) {
        describe_devices(arena, stdout, machine_probe);
        return EXIT_DONE;
    }
    if (arguments[1][0] == '-')
        diag_error(diag, NO_LOC, "unknown option '%s'", arguments[1]);
    else if (count > 2)
        diag_error(diag, NO_LOC, "info takes one file");
    else
        return describe_file(arena, diag, stdout, arguments[1], machine_probe) ? EXIT_DONE : EXIT_BAD_INPUT;
    return EXIT_BAD_USAGE;
}

/* An option becomes its variable, so that it reaches the processes that the program starts, in whatever folder. */
static void export_option(Diag *diag, int option, const char *value) {
    static const char *const variables[] = {"OCELOT_TARGET", "OCELOT_TIER", "OCELOT_THREADS", "OCELOT_LOG",
                                            CONFIG_VARIABLE};
    char path[PATH_MAX];
    const char *expected = settings_check(variables[option], value);
    if (expected)
        diag_error(diag, NO_LOC, "--%s=%s: expected %s", run_options[option].name, value, expected);
    else if (option == RUN_CONFIG && !realpath(value, path))
        diag_error(diag, NO_LOC, "cannot read '%s': %m", value);
    else
        setenv(variables[option], option == RUN_CONFIG ? path : value, true);
}

static int run(Arena *arena, Diag *diag, int count, char **arguments) {
    for (int option; !diag->errors && (option = getopt_long(count, arguments, "+:", run_options, NULL)) != -1;) {
        if (option == ':')
            diag_error(diag, NO_LOC, "option '%s' needs a value", arguments[optind - 1]);
        else if (option == '?' && optopt > RUN_CONFIG)
            diag_error(diag, NO_LOC, "unknown option '-%c'", optopt);
        else if (option == '?')
            diag_error(diag, NO_LOC, "unknown option '%s'", arguments[optind - 1]);
        else
            export_option(diag, option, optarg ? optarg : "1");
    }
    if (!diag->errors && optind == count)
        diag_error(diag, NO_LOC, "no program to run");
    return diag->errors ? EXIT_BAD_USAGE : run_on_ocelot(arena, diag, process_prefix(arena, 1), arguments + optind);
}

static int cache(Arena *arena, Diag *diag, int count, char **arguments) {
    const char *action = count > 1 ? arguments[1] : "show";
    if (strcmp(action, "show") == 0 && count <= 2) {
        show_cache(arena, stdout);
    } else if (strcmp(action, "clear") == 0 && count == 2) {
        clear_cache(arena, diag);
    } else if (strcmp(action, "fill") == 0 && count > 2) {
        for (int i = 2; i < count; i++)
            fill_cache(arena, diag, stdout, process_prefix(arena, 1), arguments[i]);
    } else {
        diag_error(diag, NO_LOC, "cache takes 'show', 'clear', or 'fill' and some files");
        return EXIT_BAD_USAGE;
    }
    return diag->errors ? EXIT_BAD_INPUT : EXIT_DONE;
}

static ExitStatus dispatch(Arena *arena, Diag *diag, int argc, char **argv) {
    static const struct {
        const char *name;
        int (*perform)(Arena *arena, Diag *diag, int count, char **arguments);
    } commands[] = {{"info", info}, {"run", run}, {"cache", cache}};
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return (ExitStatus)commands[i].perform(arena, diag, argc - 1, argv + 1);
    if (argc < 2)
        diag_error(diag, NO_LOC, "no command");
    else
        diag_error(diag, NO_LOC, "unknown command '%s'", argv[1]);
    return EXIT_BAD_USAGE;
}

int main(int argc, char **argv) {
    return tool_main(&(Tool){.name = "ocelot", .usage = usage, .run = dispatch, .own_words = 2}, argc, argv);
}
