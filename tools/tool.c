#include "tool.h"

void tool_print_version(const char *name) {
    printf("%s (Ocelot) %s\n", name, OCELOT_VERSION);
}

static bool answer_question(const Tool *tool, int argc, char **argv) {
    for (int i = 1, words = 0; tool->usage && i < argc; i++) {
        words += argv[i][0] != '-';
        if (tool->own_words && (words == tool->own_words || strcmp(argv[i], "--") == 0))
            return false;
        /* It belongs to the program that gets it passed on. */
        if (text_matches(argv[i], "-X* --")) {
            i++;
        } else if (strcmp(argv[i], "--help") == 0 || (i == 1 && strcmp(argv[i], "-h") == 0)) {
            fputs(tool->usage, stdout);
            return true;
        } else if (strcmp(argv[i], "--version") == 0 && !tool->has_own_version) {
            tool_print_version(tool->name);
            return true;
        }
    }
    return false;
}

int tool_main(const Tool *tool, int argc, char **argv) {
    Arena arena = {0};
    Diag diag = {.stream = stderr, .tool = tool->name};
    ExitStatus status = answer_question(tool, argc, argv) ? EXIT_DONE : tool->run(&arena, &diag, argc, argv);
    if (status == EXIT_BAD_USAGE && diag.errors && tool->usage)
        fprintf(stderr, "Try '%s --help'.\n", tool->name);
    if (fflush(stdout) != 0) {
        diag_error(&diag, NO_LOC, "cannot write to standard output: %m");
        status = EXIT_BAD_INPUT;
    }
    arena_free(&arena);
    return (int)status;
}
