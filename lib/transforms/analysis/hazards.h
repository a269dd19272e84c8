/* Decides whether a kernel keeps its meaning when the lanes of a gang run in lockstep. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_HAZARDS_H
#define OCELOT_TRANSFORMS_ANALYSIS_HAZARDS_H

#include "transforms/analysis/analysis.h"
#include "transforms/analysis/effects.h"

/* NULL, or why only the thread tier can run the kernel. */
const char *why_kernel_is_unvectorizable(const Effects *effects, LLVMValueRef kernel);

/* The second counts the instructions of all the functions that are widened for one variant. */
enum { MAX_WIDENED_PARAMETERS = 64, MAX_WIDENED_SIZE = 6000 };
/* For a call that a vectorizable kernel makes, or one of its callees. */
bool can_widen_call(LLVMValueRef call);

typedef struct Hazards {
    const char *first; /* NULL, or how the running lanes may come to wait for some that are switched off. */
    ValueVec markers;  /* Where they may, and where the others may come to wait in turn. */
} Hazards;

Hazards find_hazards(const Analysis *analysis);

/* Gives lanes that leave for good, while others go on to a barrier, their own copy of the rest of the kernel, to run
 * at once. Returns whether it changed the kernel, which outdates the analysis. */
bool duplicate_tails(const Analysis *analysis);

/* Whether an alloca is made once, with a constant size. */
bool is_fixed_local(LLVMValueRef variable);
/* Whether another thread could notice when the instruction runs. */
bool touches_memory(const Ir *ir, LLVMValueRef inst);

#endif
