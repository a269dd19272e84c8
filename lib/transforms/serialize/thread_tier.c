#include "transforms/serialize/thread_tier.h"

#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/serialize/context.h"

#include <llvm-c/DebugInfo.h>

typedef struct Lowering {
    Ir *ir;
    LLVMValueRef thread, block;
    LLVMValueRef first_slot; /* The lane's own word of it, once that is needed. */
} Lowering;

LLVMValueRef load_current_thread(Ir *ir) {
    LLVMValueRef variable = LLVMGetNamedGlobal(ir->module, "ocelot_rt_thread");
    if (!variable) {
        variable = LLVMAddGlobal(ir->module, ir->ptr, "ocelot_rt_thread");
        LLVMSetThreadLocalMode(variable, LLVMInitialExecTLSModel);
    }
    return LLVMBuildLoad2(ir->builder, ir->ptr, ir_intrinsic(ir, "llvm.threadlocal.address", ir->ptr, &variable),
                          "thread");
}

static LLVMValueRef load_special(Lowering *lowering, unsigned special) {
    Ir *ir = lowering->ir;
    if (!special_is_per_thread(special))
        return load_block_special(ir, lowering->block, special);
    size_t offset = offsetof(OcelotThread, place) + special_offset_in_gang(special);
    return LLVMBuildLoad2(ir->builder, ir->i32, field_address(ir, lowering->thread, offset), "");
}

/* A kernel may use thousands, so they are all found from one address. */
static LLVMValueRef own_slot(Lowering *lowering, LLVMValueRef marker) {
    Ir *ir = lowering->ir;
    if (!lowering->first_slot) {
        ir_position_after(ir, lowering->block);
        LLVMValueRef index = load_special(lowering, SPECIAL_THREAD_INDEX);
        LLVMValueRef lane = LLVMBuildAnd(ir->builder, index, ir_i32(ir, OCELOT_WARP_SIZE - 1), "");
        lowering->first_slot =
            LLVMBuildGEP2(ir->builder, ir->i32, warp_slot_address(ir, lowering->thread, ir_i32(ir, 0)), &lane, 1, "");
        LLVMPositionBuilderBefore(ir->builder, marker);
    }
    size_t slot = LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 0));
    return field_address(ir, lowering->first_slot, slot * OCELOT_WARP_SIZE * sizeof(uint32_t));
}

static LLVMValueRef call_runtime(Ir *ir, const char *name, const char *signature, LLVMValueRef *args) {
    return ir_call(ir, ir_declare(ir, name, signature), args);
}

static LLVMValueRef apply(Ir *ir, LLVMValueRef function, LLVMValueRef members) {
    return call_runtime(ir, "ocelot_rt_warp_apply", "vpi", (LLVMValueRef[]){function, members});
}

LLVMValueRef warp_function_of(Ir *ir, Marker collective) {
    static const char *const names[MARKER_END] = {
        [MARKER_SHUFFLE] = "shuffle", [MARKER_BALLOT] = "ballot", [MARKER_MATCH] = "match", [MARKER_REDUCE] = "reduce"};
    return helper_function(ir, names[collective]);
}

/* One call, since a kernel may have hundreds of these, and the wait costs far more. */
static LLVMValueRef lower_collective(Lowering *lowering, LLVMValueRef call) {
    Ir *ir = lowering->ir;
    LLVMValueRef first = LLVMGetOperand(call, 1), second = ir_i32(ir, 0);
    if (LLVMGetNumArgOperands(call) > 2)
        second = LLVMGetOperand(call, 2);
    else if (LLVMTypeOf(first) == ir->i64)
        second = LLVMBuildTrunc(ir->builder, LLVMBuildLShr(ir->builder, first, ir_i64(ir, 32), ""), ir->i32, "");
    LLVMValueRef args[] = {lowering->thread, warp_function_of(ir, marker_of(call)), LLVMGetOperand(call, 0),
                           LLVMBuildIntCast2(ir->builder, first, ir->i32, false, ""), second};
    return call_helper(ir, "take_part", args);
}

LLVMValueRef call_barrier_service(Ir *ir, Marker barrier, LLVMValueRef id, LLVMValueRef threads, LLVMValueRef votes) {
    LLVMValueRef args[] = {id, threads, votes};
    if (barrier == MARKER_BARRIER_ARRIVE)
        return call_runtime(ir, "ocelot_rt_barrier_arrive", "vii", args);
    return call_runtime(ir, "ocelot_rt_barrier", "iiii", args);
}

static LLVMValueRef lower_barrier(Ir *ir, LLVMValueRef call) {
    bool counts = marker_of(call) == MARKER_BARRIER_COUNT;
    LLVMValueRef votes = counts ? LLVMBuildZExt(ir->builder, LLVMGetOperand(call, 3), ir->i32, "") : ir_i32(ir, 0);
    return call_barrier_service(ir, marker_of(call), LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), votes);
}

static LLVMValueRef lower_marker(Lowering *lowering, LLVMValueRef call) {
    Ir *ir = lowering->ir;
    LLVMValueRef first = LLVMGetOperand(call, 0);
    switch (marker_of(call)) {
    case MARKER_SPECIAL: return load_special(lowering, special_of(call));
    case MARKER_SHARED_WINDOW: return LOAD_FIELD(ir, ptr, lowering->block, OcelotBlock, shared);
    case MARKER_IS_LOCAL: return build_is_local(ir, lowering->block, first);
    case MARKER_BARRIER:
    case MARKER_BARRIER_COUNT:
    case MARKER_BARRIER_ARRIVE: return lower_barrier(ir, call);
    case MARKER_WARP_SYNC: return apply(ir, LLVMConstNull(ir->ptr), first);
    case MARKER_YIELD: return call_helper(ir, "poll_as_thread", (LLVMValueRef[]){first, LLVMGetOperand(call, 1)});
    case MARKER_WARP_PUT: return LLVMBuildStore(ir->builder, LLVMGetOperand(call, 1), own_slot(lowering, call));
    case MARKER_WARP_APPLY: return apply(ir, LLVMGetOperand(call, 1), first);
    case MARKER_WARP_GET: return LLVMBuildLoad2(ir->builder, ir->i32, own_slot(lowering, call), "");
    default: return lower_collective(lowering, call);
    }
}

static void lower_inst(Lowering *lowering, LLVMValueRef inst) {
    Ir *ir = lowering->ir;
    Marker marker = marker_of(inst);
    if (marker_info[marker].service) {
        LLVMSetOperand(inst, LLVMGetNumArgOperands(inst), service_function(ir, marker));
    } else if (marker) {
        LLVMPositionBuilderBefore(ir->builder, inst);
        ir_replace(inst, lower_marker(lowering, inst));
    }
}

void lower_markers_for_thread(Ir *ir, LLVMValueRef function) {
    Lowering lowering = {.ir = ir};
    LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    lowering.thread = load_current_thread(ir);
    lowering.block = LOAD_FIELD(ir, ptr, lowering.thread, OcelotThread, block);
    ir_each_inst_in_function(inst, function)
        lower_inst(&lowering, inst);
}

LLVMValueRef build_thread_entry(Ir *ir, LLVMValueRef kernel, const char *suffix) {
    LLVMValueRef entry = begin_function(ir, kernel, suffix, "vp");
    LLVMValueRef block = LOAD_FIELD(ir, ptr, LLVMGetParam(entry, 0), OcelotThread, block);
    ir_call(ir, kernel, (LLVMValueRef[]){LOAD_FIELD(ir, ptr, block, OcelotBlock, params)});
    LLVMBuildRetVoid(ir->builder);
    return entry;
}

LLVMValueRef *copy_kernels_for_threads(Arena *arena, Program *program) {
    LLVMValueRef *entries = arena_array(arena, LLVMValueRef, program->catalog.kernels.count);
    /* A call that has only just turned out to be direct must stay as it was analysed. */
    ir_each_function(function, program->ir.module)
        ir_remove_attribute(function, "alwaysinline");
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        if (program->kernels[i]) {
            entries[i] = build_thread_entry(&program->ir, program->kernels[i], "thread");
            ir_remove_attribute(program->kernels[i], "noinline");
            ir_add_attribute(program->kernels[i], "alwaysinline", 0);
        }
    ir_run_passes(&program->ir, "always-inline", NULL);
    return entries;
}
