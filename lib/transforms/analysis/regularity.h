/* Tells the branches that neighbouring lanes take at nearly the same time from those that depend on their data. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_REGULARITY_H
#define OCELOT_TRANSFORMS_ANALYSIS_REGULARITY_H

#include "transforms/analysis/analysis.h"

/* Only a guess, for costs. */
bool splits_irregularly(const Analysis *analysis, const Node *node);

#endif
