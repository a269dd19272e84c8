#ifndef OCELOT_TRANSFORMS_CANONICALIZE_REGISTER_TILES_H
#define OCELOT_TRANSFORMS_CANONICALIZE_REGISTER_TILES_H

#include "transforms/analysis/analysis.h"
#include "transforms/target_info.h"

/* Returns whether it has changed the kernel. Keeps canonical loops. */
bool unroll_register_tiles(const Analysis *analysis, const TargetInfo *target);
/* The analysis stays valid. */
void schedule_register_tiles(const Analysis *analysis, const TargetInfo *target);

#endif
