/* Turns a call through a pointer into a choice among the module's functions of that type, which can be inlined or
 * widened. A gang then runs each target once, for all the lanes that call it.
 *
 *     r = p(x)    =>    r = dispatch(x, p);    dispatch(x, p) { return p == f ? f(x) : p == g ? g(x) : p(x); }
 *
 * The last choice is for a function of another module. Runs before inlining. */
#include "ir/flow.h"
#include "ir/markers.h"
#include "ir/passes.h"
#include "transforms/analysis/effects.h"
#include "transforms/canonicalize/prepare.h"
#include "transforms/late/lines.h"

#include <llvm-c/DebugInfo.h>

/* The last two count instructions: of all the targets, and of those in all the copies that inlining would make. */
enum { MAX_TARGETS = 24, MAX_SIZE = 4000, MAX_INLINED_SIZE = 3000 };

typedef struct Dispatch {
    LLVMTypeRef type;
    ValueVec calls, targets;
    size_t size;
} Dispatch;

typedef Vec(Dispatch) DispatchVec;

static Dispatch *find_dispatch(const DispatchVec *all, LLVMTypeRef type) {
    vec_each(dispatch, all)
        if (dispatch->type == type)
            return dispatch;
    return NULL;
}

static void note_call(Arena *arena, DispatchVec *all, LLVMValueRef call) {
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    if (!find_dispatch(all, type))
        vec_push(arena, all, (Dispatch){.type = type});
    vec_push(arena, &find_dispatch(all, type)->calls, call);
}

/* The tools keep every function out of line, and show the program's own calls. */
static bool is_worthwhile(const Dispatch *dispatch) {
    vec_each(target, &dispatch->targets)
        if (ir_has_attribute(*target, "noinline"))
            return false;
    return dispatch->targets.count && dispatch->targets.count <= MAX_TARGETS && dispatch->size <= MAX_SIZE;
}

static void call_and_return(Ir *ir, LLVMTypeRef type, LLVMValueRef callee, LLVMValueRef *args) {
    LLVMValueRef result = LLVMBuildCall2(ir->builder, type, callee, args, LLVMCountParamTypes(type), "");
    LLVMBuildRet(ir->builder, LLVMTypeOf(result) == ir->void_type ? NULL : result);
}

static LLVMValueRef declare_dispatcher(Arena *arena, Ir *ir, const Dispatch *dispatch) {
    unsigned count = LLVMCountParamTypes(dispatch->type);
    LLVMTypeRef *types = arena_array(arena, LLVMTypeRef, count + 1);
    LLVMGetParamTypes(dispatch->type, types);
    types[count] = ir->ptr;
    LLVMValueRef function = LLVMAddFunction(
        ir->module, "ocelot.dispatch", LLVMFunctionType(LLVMGetReturnType(dispatch->type), types, count + 1, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, "nounwind", 0);
    ir_add_attribute(function, "null_pointer_is_valid", 0);
    ir_add_string_attribute(function, ATTRIBUTE_FROM_PTX, "");
    if (dispatch->calls.count > 1 && dispatch->size * dispatch->calls.count > MAX_INLINED_SIZE)
        ir_add_attribute(function, "noinline", 0);
    return function;
}

static LLVMValueRef build_dispatcher(Arena *arena, Ir *ir, const Dispatch *dispatch) {
    LLVMValueRef function = declare_dispatcher(arena, ir, dispatch), pointer = LLVMGetLastParam(function);
    LLVMValueRef *args = arena_array(arena, LLVMValueRef, LLVMCountParams(function));
    LLVMGetParams(function, args);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, function, "entry"));
    describe_like(ir, dispatch->targets.items[0], true);
    vec_each(target, &dispatch->targets) {
        LLVMBasicBlockRef chosen = ir_append_block(ir, "chosen"), other = ir_append_block(ir, "other");
        LLVMBuildCondBr(ir->builder, LLVMBuildICmp(ir->builder, LLVMIntEQ, pointer, *target, ""), chosen, other);
        LLVMPositionBuilderAtEnd(ir->builder, chosen);
        call_and_return(ir, dispatch->type, *target, args);
        LLVMPositionBuilderAtEnd(ir->builder, other);
        ir_add_string_attribute(*target, ATTRIBUTE_DISPATCHED, "");
        if (ir_has_string_attribute(*target, ATTRIBUTE_IN_STEP))
            ir_add_string_attribute(function, ATTRIBUTE_IN_STEP, "");
    }
    call_and_return(ir, dispatch->type, pointer, args);
    return function;
}

/* A call's last operand is its callee, so its operands are the dispatcher's arguments. */
static void redirect(Arena *arena, Ir *ir, LLVMValueRef call, LLVMValueRef dispatcher) {
    ValueVec args = {0};
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(call); i++)
        vec_push(arena, &args, LLVMGetOperand(call, i));
    LLVMPositionBuilderBefore(ir->builder, call);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call));
    ir_replace(call, ir_call(ir, dispatcher, args.items));
}

void dispatch_indirect_calls(Ir *ir) {
    Arena arena = {0};
    DispatchVec all = {0};
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            if (is_device_call(inst) && !ir_callee(inst))
                note_call(&arena, &all, inst);
        }
    }
    ir_each_function(function, ir->module) {
        Dispatch *dispatch = find_dispatch(&all, LLVMGlobalGetValueType(function));
        if (dispatch && ir_has_string_attribute(function, ATTRIBUTE_FROM_PTX) && is_address_taken(function) &&
            LLVMGetLinkage(function) == LLVMInternalLinkage) {
            vec_push(&arena, &dispatch->targets, function);
            dispatch->size += ir_count_instructions(function);
        }
    }
    vec_each(dispatch, &all) {
        LLVMValueRef dispatcher = is_worthwhile(dispatch) ? build_dispatcher(&arena, ir, dispatch) : NULL;
        for (size_t i = 0; dispatcher && i < dispatch->calls.count; i++)
            redirect(&arena, ir, dispatch->calls.items[i], dispatcher);
    }
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    arena_free(&arena);
}
