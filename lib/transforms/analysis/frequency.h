#ifndef OCELOT_TRANSFORMS_ANALYSIS_FREQUENCY_H
#define OCELOT_TRANSFORMS_ANALYSIS_FREQUENCY_H

#include "ir/cfg.h"

/* For each node, by order, a guess at how often it runs for one run of the kernel. Below 1 only for rare code. */
double *estimate_frequencies(Arena *arena, const Cfg *cfg);

#endif
