#ifndef OCELOT_TRANSFORMS_ANALYSIS_COST_H
#define OCELOT_TRANSFORMS_ANALYSIS_COST_H

#include "transforms/analysis/analysis.h"
#include "transforms/target_info.h"

/* Rough counts of cycles for each thread. */
typedef struct Cycles {
    double together; /* In gangs of the analyzed form. */
    double alone;    /* In a scalar loop over the threads. */
} Cycles;

Cycles estimate_cycles(const Analysis *analysis, const TargetInfo *target);

/* With this many lanes or fewer in the loop, they are faster one at a time. 0 if that is not worth a second copy. */
unsigned scalarization_threshold(const Analysis *analysis, const TargetInfo *target, const Loop *loop);

#endif
