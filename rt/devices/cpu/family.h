/* The work that kernels submit. It is done one piece at a time once the grid has ended: first in the order of
 * submission, which suits every stream and event, and then the tail launches. Each piece brings its own family. */
#ifndef OCELOT_RT_CPU_FAMILY_H
#define OCELOT_RT_CPU_FAMILY_H

#include "core/work.h"
#include "support/map.h"

typedef struct Child Child;

/* What belongs to one running grid. */
struct Family {
    struct Children {
        Child *first, *last;
    } ordinary, tail;
    Arena arena;
    Map buffers; /* The API's record of each parameter buffer. */
    Map errors;  /* The last error of each thread that has had one. */
};

/* Takes over a launch, a copy or a fill. */
void family_add(Family *family, Work work, bool is_tail);

/* Runs a grid and all that descends from it. Called without the lock. */
void family_run(const Launch *launch);

#endif
