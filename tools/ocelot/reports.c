/* The files that a command writes about a program. A slip in their names must cost neither a file nor a whole run. */
#include "common/settings/settings.h"
#include "tools/ocelot/commands.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Any word of the program's command line may name a file that it reads. */
static StringVec list_inputs(Arena *arena, const CommandLine *line) {
    StringVec inputs = option_values(arena, line, "--suppressions"), plugins = option_values(arena, line, "--plugin");
    strings_push(arena, &inputs, "/dev/stdin", CONFIG_FILE, getenv(CONFIG_VARIABLE), option_value(line, "--config"));
    vec_each(plugin, &plugins)
        vec_push(arena, &inputs, plugin_file(arena, *plugin));
    vec_each(word, &line->operands) {
        bool is_searched = word == line->operands.items && !strchr(*word, '/');
        const char *equals = strchr(*word, '=');
        strings_push(arena, &inputs, is_searched ? process_find(arena, *word) : *word, equals ? equals + 1 : NULL);
    }
    return inputs;
}

/* Which sources and libraries a program has is not known before it runs, so all of them are spared. */
static bool holds_code(const char *path) {
    char real[PATH_MAX], magic[SELFMAG];
    int file = realpath(path, real) ? open(real, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool is_elf = read(file, magic, sizeof magic) == sizeof magic && memcmp(magic, ELFMAG, sizeof magic) == 0;
    close(file);
    return is_elf || text_matches(real, "*.cu *.cuh *.ptx *.[ch] *.[ch]pp *.[ch]xx *.cc *.hh *.inl *.py *.fatbin");
}

void check_reports(Arena *arena, Diag *diag, const CommandLine *line, const char *options) {
    StringVec names = text_split(arena, options, " "), inputs = list_inputs(arena, line);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = option_value(line, names.items[i]);
        if (!path || !file_plan_draft(arena, path).path)
            continue;
        if (access(path, W_OK) != 0 && (errno != ENOENT || access(dirname(arena_strdup(arena, path)), W_OK) != 0))
            diag_error(diag, NO_LOC, "cannot write '%s': %m", path);
        else if (file_check_outputs(diag, &STRINGS(path), &inputs) && holds_code(path))
            diag_error(diag, NO_LOC, "%s would replace '%s', which holds code", names.items[i], path);
        for (size_t other = 0; other < i; other++)
            if (file_is_same(path, option_value(line, names.items[other])))
                diag_error(diag, NO_LOC, "%s and %s name the same file", names.items[other], names.items[i]);
    }
}
