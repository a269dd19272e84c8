/* What a function does that involves other threads, counting everything that it may call. */
#ifndef OCELOT_TRANSFORMS_EFFECTS_H
#define OCELOT_TRANSFORMS_EFFECTS_H

#include "ir/ir.h"
#include "support/map.h"

typedef enum Effect {
    EFFECT_BARRIER = 1 << 0,
    EFFECT_PARTIAL_BARRIER = 1 << 1, /* With a thread count, or without waiting. */
    EFFECT_COLLECTIVE = 1 << 2,
    EFFECT_LOCKSTEP = 1 << 3, /* Volatile access to what may be shared memory, as old warp-synchronous code makes. */
    EFFECT_POLLS = 1 << 4,
    EFFECT_OBSERVES = 1 << 5, /* A volatile or atomic read, a fence, or a look at a clock. */
    EFFECT_TID_YZ = 1 << 6,

    EFFECTS_THAT_WAIT = EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCKSTEP | EFFECT_POLLS,
} Effect;

typedef struct Effects {
    Ir *ir;
    Map of_function;
    unsigned of_indirect_call;
} Effects;

Effects effects_find(Arena *arena, Ir *ir);
unsigned effects_of_function(const Effects *effects, LLVMValueRef function);
unsigned effects_of_inst(const Effects *effects, LLVMValueRef inst);

bool is_lockstep_access(Ir *ir, LLVMValueRef inst);
bool is_observation(LLVMValueRef inst);
/* A call of a function of the module, direct or not, as against a marker or an intrinsic. */
bool is_device_call(LLVMValueRef inst);
bool is_direct_callee(LLVMUseRef use);
bool is_address_taken(LLVMValueRef function);

#endif
