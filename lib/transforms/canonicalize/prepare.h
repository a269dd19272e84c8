/* Passes that bring one thread's IR into the form that every tier starts from. None of them copies a barrier or a
 * collective, or moves one to other control flow. */
#ifndef OCELOT_TRANSFORMS_CANONICALIZE_PREPARE_H
#define OCELOT_TRANSFORMS_CANONICALIZE_PREPARE_H

#include "ir/ir.h"

/* Gives each loop a preheader, one latch, and exits of its own whose phis carry all that it defines. */
#define CANONICAL_FLOW "lower-switch,unreachableblockelim,fix-irreducible,loop-simplify,lcssa"
void canonicalize_flow(LLVMValueRef function);

/* Promotes registers, and the local variables whose addresses do not escape. */
void build_ssa(Ir *ir, LLVMValueRef function);
void separate_loops(Ir *ir, LLVMValueRef function);
void dispatch_indirect_calls(Ir *ir);
void inline_calls(Ir *ir);
/* Returns whether anything changed. */
bool recover_local_pointers(Ir *ir, LLVMValueRef function);
/* The same for any one pointer that is not a constant. */
bool recover_pointer(Ir *ir, LLVMValueRef variable, unsigned alignment);
void contract_fmas(Ir *ir, LLVMValueRef function, bool has_fma);
void place_yields(Ir *ir);

/* For a CPU, where the lanes of a warp are not in step by themselves. */
void mark_conflicts(Ir *ir, LLVMValueRef function);

/* Only for gangs, since it hides that a kernel expects blocks of several rows. */
void recognize_linear_thread_id(Ir *ir, LLVMValueRef function);

/* So is this, since it copies collectives. */
void unroll_shuffles(LLVMValueRef function);

/* Only gangs gain from this. */
void separate_joins(Ir *ir, LLVMValueRef function);

#endif
