/* What all tools share. A command's table gives its parsing, its --help and the hints for mistyped names. The manual
 * pages and the shell's completion are made from --help. */
#ifndef OCELOT_TOOLS_COMMON_TOOL_H
#define OCELOT_TOOLS_COMMON_TOOL_H

#include "common/support/text.h"
#include "common/system/process.h"

#include <string.h>

typedef struct Option {
    const char *names; /* Separated by spaces, as in "-o --output". */
    const char *value; /* NULL for a switch. A word such as "FILE", or the only values, as in "text|json". */
    const char *help;  /* May have several lines. */
} Option;

/* An option as it was given. */
typedef struct Given {
    const Option *option;
    const char *value; /* For a switch, the name that was used. */
} Given;

typedef struct CommandLine {
    Vec(Given) options;
    StringVec operands; /* NULL follows the last. */
    StringVec response_files;
    bool has_dashes; /* "--" ended the options. */
} CommandLine;

typedef enum Operands {
    OPERANDS_FILES,      /* They may stand between the options. */
    OPERANDS_PROGRAM,    /* The first ends the options. */
    OPERANDS_EVERYTHING, /* All words, with @FILE read. Most are for another tool, so the table only serves --help. */
} Operands;

typedef struct Command {
    const char *name;
    const char *synopsis;                   /* What follows the name. */
    const char *summary;                    /* One short sentence. */
    const char *details, *examples;         /* NULL, or whole lines. */
    const Option *options, *shared_options; /* NULL, or a table that ends with {0}. */
    Operands operands;
    /* Returns the exit status. After EXIT_BAD_USAGE and an error, the user is pointed to --help. */
    int (*run)(Arena *arena, Diag *diag, const CommandLine *line);
    const struct Command *const *commands; /* Instead of `run`: a list that ends with NULL. */
} Command;

#define usage_error(diag, ...) (diag_error(diag, NO_LOC, __VA_ARGS__), EXIT_BAD_USAGE)

int tool_main(const Command *tool, int argc, char **argv);
void tool_print_version(const char *name);

/* By any of the option's names: the value that was given last, or NULL; and all that were given. */
const char *option_value(const CommandLine *line, const char *name);
StringVec option_values(Arena *arena, const CommandLine *line, const char *name);

/* options.c and help.c. What tool.c needs to read and describe a command's options. */
typedef Vec(const Option *) OptionVec;

extern const Option help_option, version_option;

/* With --help, and with --version unless the command answers that itself. */
OptionVec list_options(Arena *arena, const Command *command);
StringVec list_option_names(Arena *arena, const Command *command);

/* `words` ends with NULL. Reports why if it returns false. */
bool read_command_line(Arena *arena, Diag *diag, const Command *command, char **words, CommandLine *line);

/* `title` is the name with those of the commands above it. */
void print_help(Arena *arena, const char *title, const Command *command);

#endif
