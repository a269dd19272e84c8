/* Atomics as loops around a compare-and-swap. Sums of floats need one, to be formed as a GPU forms them: on global
 * memory it flushes subnormal f32 inputs and results to zero. Minima, maxima and flags gain by one, since they mostly
 * change nothing, and a relaxed atomic that changes nothing need only be a load. */
#ifndef OCELOT_TRANSFORMS_SERIALIZE_SWAP_LOOPS_H
#define OCELOT_TRANSFORMS_SERIALIZE_SWAP_LOOPS_H

#include "ir/ir.h"

/* What an `atomicrmw` leaves in memory; also for vectors of its type. May go on in a new block. */
LLVMValueRef build_update(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand);

typedef struct SwapLoop {
    LLVMValueRef pointer, bits;
    LLVMValueRef old; /* What the loop has found in memory. */
} SwapLoop;

/* What is built between these two is repeated until `updated` has taken the place of `old`. */
SwapLoop begin_swap_loop(Ir *ir, LLVMValueRef pointer, LLVMTypeRef type);
void end_swap_loop(Ir *ir, const SwapLoop *loop, LLVMValueRef atomic, LLVMValueRef updated);

/* A load may overtake the stores before a fence that only releases, and an atomic may not. So where there is such a
 * fence, this makes the relaxed atomics release too. */
void release_fenced_atomics(Ir *ir);

/* Runs after widening. */
void expand_swap_loops(Ir *ir);

#endif
