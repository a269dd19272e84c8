#ifndef OCELOT_TRANSFORMS_CANONICALIZE_LOCKS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_LOCKS_H

#include "transforms/analysis/analysis.h"

/* Rewrites one lock that it has not rewritten before. Returns whether there was one, which outdates the analysis. */
bool take_turns_at_lock(const Analysis *analysis);

#endif
