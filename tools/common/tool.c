#include "tools/common/tool.h"

#include "common/support/suggest.h"

void tool_print_version(const char *name) {
    printf("%s (Ocelot) %s\n", name, OCELOT_VERSION);
}

static bool asks(const CommandLine *line, const Option *question) {
    vec_each(given, &line->options)
        if (given->option == question)
            return true;
    return false;
}

static const Command *find_command(Arena *arena, Diag *diag, const Command *tool, const char *name) {
    StringVec names = {0};
    for (const Command *const *command = tool->commands; *command; command++) {
        if (name && strcmp(name, (*command)->name) == 0)
            return *command;
        vec_push(arena, &names, (*command)->name);
    }
    diag_error(diag, NO_LOC, "%s; the commands are %s",
               name ? arena_printf(arena, "unknown command '%s'", name) : "no command", text_join(arena, &names, ", "));
    suggest_name(diag, name ?: "", &names);
    return NULL;
}

/* The tool that has refused an option does not know this one's names. */
static void suggest_own_options(Arena *arena, Diag *diag, const Command *command, const StringVec *words) {
    StringVec names = list_option_names(arena, command);
    vec_each(word, words) {
        const char *name = arena_copy(arena, *word, strcspn(*word, "=")), *nearest = nearest_name(name, &names);
        if (name[0] == '-' && nearest && text_after(nearest, "--") && !strings_contain(&names, name))
            diag_note(diag, NO_LOC, "did you mean '%s' instead of '%s'?", nearest, name);
    }
}

static int answer(Arena *arena, Diag *diag, const char **title, const Command *command, char **words) {
    CommandLine line = {0};
    if (!read_command_line(arena, diag, command, words, &line))
        return EXIT_BAD_USAGE;
    if (asks(&line, &help_option)) {
        print_help(arena, *title, command);
    } else if (asks(&line, &version_option)) {
        tool_print_version(diag->tool);
    } else if (command->commands) {
        const Command *chosen = find_command(arena, diag, command, line.operands.items[0]);
        if (!chosen)
            return EXIT_BAD_USAGE;
        *title = arena_printf(arena, "%s %s", *title, chosen->name);
        return answer(arena, diag, title, chosen, (char **)line.operands.items + 1);
    } else {
        int status = command->run(arena, diag, &line);
        if (status && command->operands == OPERANDS_EVERYTHING)
            suggest_own_options(arena, diag, command, &line.operands);
        return status;
    }
    return EXIT_DONE;
}

int tool_main(const Command *tool, int argc, char **argv) {
    process_fail_at_limits();
    Arena arena = {0};
    Diag diag = {.stream = stderr, .tool = tool->name};
    const char *title = tool->name;
    int status = answer(&arena, &diag, &title, tool, argv + (argc > 0));
    if (status == EXIT_BAD_USAGE && diag.errors)
        fprintf(stderr, "Try '%s --help'.\n", title);
    if (fflush(stdout) != 0) {
        diag_error(&diag, NO_LOC, "cannot write to standard output: %m");
        status = EXIT_BAD_INPUT;
    }
    arena_free(&arena);
    return status;
}
