/* The file in which lld lists a link's inputs for make or Ninja. */
#ifndef OCELOT_LINK_DEPENDENCIES_H
#define OCELOT_LINK_DEPENDENCIES_H

#include "support/file.h"
#include "support/vec.h"

/* Tells the stand-in for ld what its output will be renamed to. */
#define FINAL_OUTPUT_OPTION "--ocelot-final-output="

/* If lld's `words` ask for such a file, takes the files in `scratch` out of it, since they are about to vanish and the
 * output would never be up to date. A `target` that is not NULL replaces the one that lld wrote. */
bool mend_dependency_file(Arena *arena, Diag *diag, const StringVec *words, const Scratch *scratch, const char *target);

#endif
