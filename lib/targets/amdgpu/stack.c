/* A thread's stack has a fixed size, and the hardware does not notice when it overflows. */
#include "targets/amdgpu/passes.h"
#include "transforms/analysis/hazards.h"

enum { KERNEL_POOL_BYTES = 16 * 1024, FUNCTION_POOL_BYTES = 2 * 1024 };
/* ROCm 5.7 to 6.3 give a kernel 16 KiB in all if its stack has no known bound. Spills need some of that. */
enum { MOST_BYTES_BESIDE_OPEN_STACK = 15 * 1024 };

typedef struct Pool {
    LLVMValueRef top, end; /* The first points at a pointer. */
} Pool;

static Pool add_pool(Ir *ir, LLVMValueRef function) {
    size_t bytes = LLVMGetLinkage(function) == LLVMExternalLinkage ? KERNEL_POOL_BYTES : FUNCTION_POOL_BYTES;
    LLVMPositionBuilderBefore(ir->builder, first_statement(function));
    LLVMValueRef start = ir_alloca(ir, LLVMArrayType2(ir->i8, bytes), "pool");
    Pool pool = {ir_alloca(ir, ir->ptr, "top"), ir_offset(ir, start, ir_i64(ir, bytes))};
    LLVMBuildStore(ir->builder, start, pool.top);
    return pool;
}

static LLVMValueRef use_pool(Ir *ir, Pool pool, LLVMValueRef inst) {
    if (ir_calls_prefix(inst, "llvm.stacksave"))
        return LLVMBuildLoad2(ir->builder, ir->ptr, pool.top, "");
    if (!LLVMIsAAllocaInst(inst))
        return LLVMBuildStore(ir->builder, LLVMGetOperand(inst, 0), pool.top);
    LLVMValueRef count = LLVMBuildZExtOrBitCast(ir->builder, LLVMGetOperand(inst, 0), ir->i64, "");
    LLVMValueRef bytes = LLVMBuildMul(ir->builder, count, ir_i64(ir, ir_size_of(ir, LLVMGetAllocatedType(inst))), "");
    return call_library(ir, "ocelot.take.from.pool", "pppll",
                        (LLVMValueRef[]){pool.top, pool.end, bytes, ir_i64(ir, LLVMGetAlignment(inst))});
}

/* All lanes have one stack pointer, so they could not move it at different times. */
void pool_dynamic_variables(Ir *ir) {
    ir_each_function(function, ir->module) {
        Pool pool = {0};
        ir_each_inst_in_function(inst, function) {
            if (LLVMIsAAllocaInst(inst) ? is_fixed_local(inst) : !ir_calls_prefix(inst, "llvm.stack"))
                continue;
            if (!pool.top)
                pool = add_pool(ir, function);
            LLVMPositionBuilderBefore(ir->builder, inst);
            ir_replace(inst, use_pool(ir, pool, inst));
        }
    }
}

/* An indirect call may lead anywhere. */
static bool may_reach(Arena *arena, LLVMValueRef from, LLVMValueRef function, Map *seen) {
    map_put(arena, seen, from, from);
    ir_each_inst_in_function(inst, from) {
        LLVMValueRef callee = ir_callee(inst);
        if (is_device_call(inst) &&
            (!callee || callee == function || (!map_get(seen, callee) && may_reach(arena, callee, function, seen))))
            return true;
    }
    return false;
}

static size_t bytes_of_variables(const Ir *ir, LLVMValueRef function) {
    size_t bytes = 0;
    ir_each_inst(inst, LLVMGetEntryBasicBlock(function)) {
        if (LLVMIsAAllocaInst(inst))
            bytes += ir_size_of(ir, LLVMGetAllocatedType(inst));
    }
    return bytes;
}

typedef struct Stack {
    size_t bytes; /* Of the variables along the deepest chain of direct calls. */
    bool is_open; /* There is recursion, or an indirect call. */
} Stack;

static Stack measure_stack(Arena *arena, const Ir *ir, LLVMValueRef function, Map *known) {
    Stack *stack = map_get(known, function), own = {0};
    if (stack)
        return *stack;
    map_put(arena, known, function, stack = arena_new(arena, Stack));
    stack->is_open = true; /* For a call that comes back to it. */
    ir_each_inst_in_function(inst, function) {
        if (!is_device_call(inst))
            continue;
        Stack below = ir_callee(inst) ? measure_stack(arena, ir, ir_callee(inst), known) : (Stack){.is_open = true};
        own = (Stack){below.bytes > own.bytes ? below.bytes : own.bytes, own.is_open || below.is_open};
    }
    own.bytes += bytes_of_variables(ir, function);
    return *stack = own;
}

static void refuse_large_open_stacks(Arena *arena, Ir *ir) {
    Map known = {0};
    ir_each_function(function, ir->module) {
        if (LLVMGetFunctionCallConv(function) != LLVMAMDGPUKERNELCallConv)
            continue;
        Stack stack = measure_stack(arena, ir, function, &known);
        if (!stack.is_open || stack.bytes <= MOST_BYTES_BESIDE_OPEN_STACK)
            continue;
        LLVMPositionBuilderBefore(ir->builder, first_statement(function));
        refuse_here(
            arena, ir,
            arena_printf(arena,
                         "it has %zu bytes of local memory, but with recursion or an indirect call the limit is %d",
                         stack.bytes, MOST_BYTES_BESIDE_OPEN_STACK));
    }
}

/* LLVM can only guess how much stack a function needs that is recursive, or is called through a pointer. */
void guard_stack(Arena *arena, Ir *ir) {
    refuse_large_open_stacks(arena, ir);
    ir_each_function(function, ir->module) {
        if (LLVMGetLinkage(function) != LLVMInternalLinkage)
            continue;
        size_t bytes = bytes_of_variables(ir, function);
        if (!may_reach(arena, function, function, &(Map){0}) && !(bytes && is_address_taken(function)))
            continue;
        LLVMPositionBuilderBefore(ir->builder, first_statement(function));
        call_library(ir, "ocelot.check.stack", "vi", (LLVMValueRef[]){ir_i32(ir, bytes)});
    }
}
