/* How far an address moves from one block to the next, or from one iteration of a loop to the next. The answers steer
 * only what is prefetched, so they ignore wrapping and may be wrong. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_RECURRENCES_H
#define OCELOT_TRANSFORMS_ANALYSIS_RECURRENCES_H

#include "transforms/analysis/analysis.h"

enum { MAX_FACTORS = 2 };

/* The constant times the factors, shifted right. Those are uniform integers that are at hand wherever the value is. */
typedef struct Recurrence {
    bool is_unknown;
    uint64_t constant;
    LLVMValueRef factors[MAX_FACTORS];
    unsigned shift;
} Recurrence;

/* With no loop, along `ctaid.x`. */
Recurrence recurrence_of(const Analysis *analysis, LLVMValueRef value, const Loop *loop);

#endif
