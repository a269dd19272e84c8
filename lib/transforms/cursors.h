#ifndef OCELOT_TRANSFORMS_CURSORS_H
#define OCELOT_TRANSFORMS_CURSORS_H

#include "transforms/analysis.h"

/* Returns whether anything changed, which outdates the analysis. */
bool split_cursors(const Analysis *analysis);

#endif
