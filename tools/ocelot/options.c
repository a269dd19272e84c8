/* The options that several commands share, and the values of options. */
#include "tools/ocelot/run/run.h"

#include "common/fatbin/select.h"
#include "common/settings/keys.h"
#include "common/settings/settings.h"
#include "common/support/suggest.h"
#include "tools/ocelot/commands.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const Option program_options[] = {
    {"--target", "NAME", "compile for this x86 level, or force this image (OCELOT_TARGET)"},
    {"--tier", "vector|warp|thread", "use no tier above this one (OCELOT_TIER)"},
    {"--threads", "N", "use at most N workers (OCELOT_THREADS)"},
    {"--capability", "X.Y", "give the CPU device this compute capability, such as 9.0\n(OCELOT_CAPABILITY)"},
    {"--log", NULL, "say what is compiled and how it runs (OCELOT_LOG)"},
    {"-g", NULL, "give code that is compiled at run time source lines for gdb and perf\n(OCELOT_DEBUG_INFO)"},
    {"--config", "FILE", "read this file instead of ./configure.ocelot (" CONFIG_VARIABLE ")"},
    {"--plugin", "FILE[,ARGUMENT]", "load an analysis of your own; may be repeated"},
    {0},
};

int read_number(Diag *diag, const CommandLine *line, const char *option, int usual, int most) {
    const char *value = option_value(line, option);
    int number = usual;
    if (value && (!read_whole_number(value, &number) || number < 0 || number > most))
        diag_error(diag, NO_LOC, "%s=%s: expected a whole number from 0 to %d", option, value, most);
    return number;
}

json_t *list_values(Arena *arena, const CommandLine *line, const char *option) {
    json_t *list = json_array();
    StringVec values = option_values(arena, line, option);
    vec_each(value, &values)
        json_array_append_new(list, json_text(*value));
    return list;
}

/* An option becomes its variable, so that it reaches the processes that the program starts. */
static void export_variable(Diag *diag, const char *option, const char *variable, const char *value) {
    const char *expected = value ? settings_check(variable, value) : NULL;
    if (expected)
        diag_error(diag, NO_LOC, "%s=%s: expected %s", option, value, expected);
    else if (value)
        setenv(variable, value, true);
}

/* Only the program knows which GPUs it has images for. */
static void check_target(Arena *arena, Diag *diag, const char *target) {
    StringVec names = x86_level_names(arena);
    if (!target || strings_contain(&names, target) || text_matches(target, "sm_[0-9]* gfx[0-9]*"))
        return;
    diag_error(diag, NO_LOC, "unknown target '%s'; the targets are %s, sm_NN and gfxNNN", target,
               text_join(arena, &names, ", "));
    suggest_name(diag, target, &names);
}

/* The file's own name may hold commas. */
const char *plugin_file(Arena *arena, const char *value) {
    for (const char *end = value; (end = strchr(end, ',')); end++) {
        const char *file = arena_copy(arena, value, (size_t)(end - value));
        struct stat status;
        if (stat(file, &status) == 0 && !S_ISDIR(status.st_mode))
            return file;
    }
    return access(value, F_OK) == 0 ? value : arena_copy(arena, value, strcspn(value, ","));
}

static void request_plugins(Arena *arena, Diag *diag, const StringVec *values) {
    json_t *plugins = json_array();
    vec_each(value, values) {
        const char *file = plugin_file(arena, *value), *argument = text_after(*value + strlen(file), ",") ?: "";
        char path[PATH_MAX];
        if (realpath(file, path))
            json_array_append_new(plugins, json_pack("[oo]", json_path(path), json_path(argument)));
        else
            diag_error(diag, NO_LOC, "cannot read '%s': %m", file);
    }
    request_tool("plugins", plugins);
}

bool export_program_options(Arena *arena, Diag *diag, const CommandLine *line) {
    const char *config = option_value(line, "--config");
    char path[PATH_MAX];
    if (config && !realpath(config, path))
        diag_error(diag, NO_LOC, "cannot read '%s': %m", config);
    else if (config)
        setenv(CONFIG_VARIABLE, path, true);
    check_target(arena, diag, option_value(line, "--target"));
    export_variable(diag, "--target", "OCELOT_TARGET", option_value(line, "--target"));
    export_variable(diag, "--tier", "OCELOT_TIER", option_value(line, "--tier"));
    export_variable(diag, "--threads", "OCELOT_THREADS", option_value(line, "--threads"));
    export_variable(diag, "--capability", "OCELOT_CAPABILITY", option_value(line, "--capability"));
    export_variable(diag, "--log", "OCELOT_LOG", option_value(line, "--log") ? "1" : NULL);
    export_variable(diag, "-g", "OCELOT_DEBUG_INFO", option_value(line, "-g") ? "1" : NULL);
    StringVec plugins = option_values(arena, line, "--plugin");
    if (plugins.count)
        request_plugins(arena, diag, &plugins);
    if (!diag->errors && !line->operands.count)
        diag_error(diag, NO_LOC, "no program to run");
    return !diag->errors;
}
