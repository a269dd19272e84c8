/* What a function does that involves other threads, counting everything that it may call. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_EFFECTS_H
#define OCELOT_TRANSFORMS_ANALYSIS_EFFECTS_H

#include "common/support/map.h"
#include "ir/ir.h"

typedef enum Effect {
    EFFECT_BARRIER = 1 << 0,
    EFFECT_PARTIAL_BARRIER = 1 << 1, /* With a thread count, or without waiting. */
    EFFECT_COLLECTIVE = 1 << 2,
    EFFECT_LOCKSTEP = 1 << 3, /* An access that shows whether the lanes of a warp are in step. */
    EFFECT_POLLS = 1 << 4,
    EFFECT_OBSERVES = 1 << 5, /* A volatile, atomic or uncached read, a fence, a sleep, or a look at a clock. */
    EFFECT_TID_YZ = 1 << 6,
    EFFECT_VOLATILE = 1 << 7,      /* A lockstep access that the program has declared as such. */
    EFFECT_NAMED_BARRIER = 1 << 8, /* Of the whole block, but perhaps not number 0. */

    EFFECTS_THAT_WAIT = EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCKSTEP | EFFECT_POLLS,
} Effect;

/* The id of a barrier that only orders the gangs of a block, and that nothing needs to reach. See loop_interchange.h.
 */
enum { TURN_BARRIER = -1 };

/* The attribute of a function that no indirect call reaches any more. See canonicalize/dispatch.c. */
#define ATTRIBUTE_DISPATCHED "ocelot-dispatched"

typedef struct Effects {
    Ir *ir;
    Map of_function;
    unsigned of_indirect_call;
} Effects;

Effects effects_find(Arena *arena, Ir *ir);
unsigned effects_of_function(const Effects *effects, LLVMValueRef function);
unsigned effects_of_inst(const Effects *effects, LLVMValueRef inst);

/* A volatile access, or one that has been marked. */
bool is_lockstep_access(LLVMValueRef inst);
void mark_lockstep_access(LLVMValueRef inst);
bool reads_clock(LLVMValueRef inst);
/* A marker that only tells that its loop may be waiting. */
bool is_waiting_hint(LLVMValueRef inst);
bool is_barrier(LLVMValueRef inst);
/* A collective whose first operand is a member mask, and which may pair with one that stands elsewhere. */
bool has_members(LLVMValueRef inst);
/* An arrival at an mbarrier that one lane can make for several. Its last argument says for how many. */
bool is_shared_arrival(LLVMValueRef inst);
/* Whether it is sure to point into a local variable. */
bool is_local_pointer(LLVMValueRef pointer);
/* A call of a function of the module, direct or not, as against a marker or an intrinsic. */
bool is_device_call(LLVMValueRef inst);
/* The same, but not of a builtin, which stands for a single instruction. */
bool calls_ptx(LLVMValueRef inst);
bool is_from_ptx(LLVMValueRef function);
bool is_direct_callee(LLVMUseRef use);
bool is_address_taken(LLVMValueRef function);

#endif
