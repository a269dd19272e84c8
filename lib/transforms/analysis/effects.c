#include "transforms/analysis/effects.h"

#include "transforms/serialize/context.h"

static const char LOCKSTEP[] = "ocelot.lockstep";

/* A vector is one of the builtins' indivisible accesses, which programs use between blocks. */
static bool is_volatile_access(LLVMValueRef inst) {
    return (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && LLVMGetVolatile(inst) &&
           LLVMGetTypeKind(ir_accessed_type(inst)) != LLVMVectorTypeKind && !is_local_pointer(ir_pointer_of(inst));
}

bool is_lockstep_access(LLVMValueRef inst) {
    return is_volatile_access(inst) || (LLVMHasMetadata(inst) && ir_has_metadata(inst, LOCKSTEP));
}

void mark_lockstep_access(LLVMValueRef inst) {
    ir_set_metadata(inst, LOCKSTEP, NULL, 0);
}

bool reads_clock(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_CLOCK || marker_of(inst) == MARKER_NANOSECONDS;
}

bool is_waiting_hint(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_OBSERVE || marker_of(inst) == MARKER_SLEEP;
}

static bool is_observation(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return !ir_is_ordinary(inst) && !is_local_pointer(ir_pointer_of(inst));
    if (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMGetFirstUse(inst) != NULL;
    return LLVMIsAFenceInst(inst) || reads_clock(inst) || is_waiting_hint(inst) || marker_of(inst) == MARKER_MALLOC;
}

bool is_barrier(LLVMValueRef inst) {
    int64_t id;
    return marker_class_of(inst) == MARKER_CLASS_BARRIER && marker_of(inst) != MARKER_YIELD &&
           !(ir_is_int(LLVMGetOperand(inst, 0), &id) && id == TURN_BARRIER);
}

/* A warp function is left out: matrix instructions require all lanes to execute the same one. */
bool has_members(LLVMValueRef inst) {
    Marker marker = marker_of(inst);
    return marker == MARKER_WARP_SYNC || marker == MARKER_SHUFFLE || marker == MARKER_BALLOT ||
           marker == MARKER_MATCH || marker == MARKER_REDUCE;
}

bool is_shared_arrival(LLVMValueRef inst) {
    return ir_calls_prefix(inst, "builtin_mbarrier_arrive");
}

bool is_local_pointer(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) != NULL;
}

bool is_device_call(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) && (!ir_callee(inst) || !LLVMIsDeclaration(ir_callee(inst)));
}

bool calls_ptx(LLVMValueRef inst) {
    return is_device_call(inst) && (!ir_callee(inst) || is_from_ptx(ir_callee(inst)));
}

bool is_from_ptx(LLVMValueRef function) {
    bool is_kernel = !LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage;
    return is_kernel || ir_has_string_attribute(function, ATTRIBUTE_FROM_PTX);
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
            return EFFECT_BARRIER | (LLVMIsNull(LLVMGetOperand(call, 0)) ? 0 : EFFECT_NAMED_BARRIER);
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
           (is_volatile_access(inst) ? EFFECT_VOLATILE : 0);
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
        *known |= effects_of_inst(effects, inst) | (is_lockstep_access(inst) ? EFFECT_LOCKSTEP : 0);
    if (is_address_taken(function) && !ir_has_string_attribute(function, ATTRIBUTE_DISPATCHED))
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
