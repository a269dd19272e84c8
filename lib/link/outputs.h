/* The files that a link writes. lld deletes an old output before it knows that the link will succeed, and does not ask
 * whether an output is an input. So it writes drafts, which take their places afterwards. */
#ifndef OCELOT_LINK_OUTPUTS_H
#define OCELOT_LINK_OUTPUTS_H

#include "common/system/process.h"

typedef struct LinkOutputs {
    const char *program;
    const char *map, *dependencies; /* Each may be NULL. */
    StringVec other_inputs;         /* Those that lld does not read, such as response files. */
} LinkOutputs;

/* Runs lld's `command` and puts its outputs in their places. Reports why if it returns false. */
bool link_to_outputs(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, const LinkOutputs *outputs);

/* For a link that has failed. clang then deletes the old output, so if it started this process, that is put back. */
void keep_from_clang(Arena *arena, const char *program);

/* dependencies.c. The inputs that lld has listed for make or Ninja, and such a list for another target. */
StringVec dependencies_read(Arena *arena, const char *rules);
Bytes dependencies_text(Arena *arena, const char *target, const StringVec *inputs);

#endif
