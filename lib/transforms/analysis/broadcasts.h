#ifndef OCELOT_TRANSFORMS_ANALYSIS_BROADCASTS_H
#define OCELOT_TRANSFORMS_ANALYSIS_BROADCASTS_H

#include "transforms/analysis/analysis.h"

/* A guess. Only the order of the gangs depends on it, which no valid kernel relies on. */
bool overwrites_broadcast(const Analysis *analysis);

#endif
