#include "transforms/effects.h"

#include "transforms/context.h"

/* A vector is one of the builtins' indivisible accesses, which programs use between blocks. */
bool is_lockstep_access(Ir *ir, LLVMValueRef inst) {
    if ((!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst)) || !LLVMGetVolatile(inst))
        return false;
    LLVMTypeRef type = ir_accessed_type(inst);
    return ir_memory_of(ir, inst) != IR_MEMORY_GLOBAL && LLVMGetTypeKind(type) != LLVMVectorTypeKind;
}

bool is_observation(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return !ir_is_ordinary(inst);
    if (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMGetFirstUse(inst) != NULL;
    return LLVMIsAFenceInst(inst) || marker_of(inst) == MARKER_CLOCK || marker_of(inst) == MARKER_NANOSECONDS;
}

bool is_device_call(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) && (!ir_callee(inst) || !LLVMIsDeclaration(ir_callee(inst)));
}

bool is_direct_callee(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsACallInst(user) && LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use;
}

static unsigned effects_of_marker(LLVMValueRef call) {
    int64_t operand;
    switch (marker_of(call)) {
    case MARKER_SPECIAL:
        return special_of(call) == SPECIAL_TID + 1 || special_of(call) == SPECIAL_TID + 2 ? EFFECT_TID_YZ : 0;
    case MARKER_BARRIER:
    case MARKER_BARRIER_COUNT:
        if (ir_is_int(LLVMGetOperand(call, 1), &operand) && operand == 0)
            return EFFECT_BARRIER;
        return EFFECT_BARRIER | EFFECT_PARTIAL_BARRIER;
    case MARKER_BARRIER_ARRIVE: return EFFECT_BARRIER | EFFECT_PARTIAL_BARRIER;
    case MARKER_YIELD: return EFFECT_POLLS;

    default: break;
    }
    MarkerClass class = marker_class_of(call);
    return class == MARKER_CLASS_COLLECTIVE || class == MARKER_CLASS_WARP_FENCE ? EFFECT_COLLECTIVE : 0;
}

unsigned effects_of_function(const Effects *effects, LLVMValueRef function) {
    const unsigned *found = map_get(&effects->of_function, function);
    return found ? *found : 0;
}

unsigned effects_of_inst(const Effects *effects, LLVMValueRef inst) {
    if (is_device_call(inst))
        return ir_callee(inst) ? effects_of_function(effects, ir_callee(inst)) : effects->of_indirect_call;
    return effects_of_marker(inst) | (is_observation(inst) ? EFFECT_OBSERVES : 0) |
           (is_lockstep_access(effects->ir, inst) ? EFFECT_LOCKSTEP : 0);
}

bool is_address_taken(LLVMValueRef function) {
    ir_each_use(use, function) {
        if (!is_direct_callee(use))
            return true;
    }
    return false;
}

static bool update(Effects *effects, LLVMValueRef function) {
    unsigned *known = map_get(&effects->of_function, function), before = *known;
    ir_each_inst_in_function(inst, function)
        *known |= effects_of_inst(effects, inst);
    if (is_address_taken(function))
        effects->of_indirect_call |= *known;
    return *known != before;
}

Effects effects_find(Arena *arena, Ir *ir) {
    Effects effects = {.ir = ir};
    ir_each_function(function, ir->module)
        map_put(arena, &effects.of_function, function, arena_new(arena, unsigned));
    for (bool changed = true; changed;) {
        changed = false;
        ir_each_function(function, ir->module)
            changed |= update(&effects, function);
    }
    return effects;
}
