/* The commands of `ocelot`. Each has a file in this folder. */
#ifndef OCELOT_TOOLS_COMMANDS_H
#define OCELOT_TOOLS_COMMANDS_H

#include "tool.h"

extern const Command info_command;

extern const Command run_command;

extern const Command check_command;

extern const Command tune_command;

extern const Command cache_command;

/* The shared options of the commands that run a program. */
extern const Option program_options[];

/* Puts those in the environment, and checks that there is a program. Reports why if it returns false. */
bool export_program_options(Arena *arena, Diag *diag, const CommandLine *line);

#endif
