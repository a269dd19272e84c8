/* What the main functions of all tools share. */
#ifndef OCELOT_TOOLS_TOOL_H
#define OCELOT_TOOLS_TOOL_H

#include "support/process.h"
#include "support/text.h"

#include <string.h>

typedef struct Tool {
    const char *name;
    const char *usage; /* NULL if the tool answers --help and --version itself. */
    ExitStatus (*run)(Arena *arena, Diag *diag, int argc, char **argv);
    bool has_own_version;
    int own_words; /* If not 0: what follows this many words that are not options belongs to another program. */
} Tool;

int tool_main(const Tool *tool, int argc, char **argv);
void tool_print_version(const char *name);

#endif
