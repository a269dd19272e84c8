/* Builtins are written for a machine that has only f32 and f64 arithmetic. These GPUs also have f16, and their own
 * exponential and logarithm. */
#include "builtins/builtins.h"
#include "targets/amdgpu/passes.h"

#include "support/text.h"

enum { F16_EXPONENT_BITS = 5, F16_FRACTION_BITS = 10, F16_CANONICAL_NAN = 0x7FFF };

/* Returns NULL if the call must stay. */
typedef LLVMValueRef Replacer(Ir *ir, LLVMValueRef call);

static bool has_constant(LLVMValueRef call, unsigned index, int64_t wanted) {
    int64_t value;
    return ir_is_int(LLVMGetOperand(call, index), &value) && value == wanted;
}

static bool is_for_halves(LLVMValueRef call) {
    return has_constant(call, 1, F16_EXPONENT_BITS) && has_constant(call, 2, F16_FRACTION_BITS);
}

static LLVMValueRef half_operand(Ir *ir, LLVMValueRef call, unsigned index) {
    return LLVMBuildFPTrunc(ir->builder, LLVMGetOperand(call, index), LLVMHalfTypeInContext(ir->context), "");
}

static LLVMValueRef decode(Ir *ir, LLVMValueRef call) {
    if (!is_for_halves(call))
        return NULL;
    LLVMValueRef bits = LLVMBuildTrunc(ir->builder, LLVMGetOperand(call, 0), ir->i16, "");
    return LLVMBuildFPExt(ir->builder, LLVMBuildBitCast(ir->builder, bits, LLVMHalfTypeInContext(ir->context), ""),
                          ir->f32, "");
}

static LLVMValueRef encode(Ir *ir, LLVMValueRef call) {
    if (!is_for_halves(call) || !has_constant(call, 3, ROUND_NEAREST) || !has_constant(call, 4, false))
        return NULL;
    LLVMValueRef half = half_operand(ir, call, 0), is_nan = LLVMBuildFCmp(ir->builder, LLVMRealUNO, half, half, "");
    LLVMValueRef bits = LLVMBuildZExt(ir->builder, LLVMBuildBitCast(ir->builder, half, ir->i16, ""), ir->i32, "");
    return LLVMBuildSelect(ir->builder, is_nan, ir_i32(ir, F16_CANONICAL_NAN), bits, "");
}

static LLVMValueRef fuse_halves(Ir *ir, LLVMValueRef call) {
    LLVMValueRef x[] = {half_operand(ir, call, 0), half_operand(ir, call, 1), half_operand(ir, call, 2)};
    return LLVMBuildFPExt(ir->builder, ir_intrinsic(ir, "llvm.fma", LLVMTypeOf(x[0]), x), ir->f32, "");
}

static LLVMValueRef exponential(Ir *ir, LLVMValueRef call) {
    return ir_intrinsic(ir, "llvm.exp2", ir->f32, (LLVMValueRef[]){LLVMGetOperand(call, 0)});
}

static LLVMValueRef flushing_exponential(Ir *ir, LLVMValueRef call) {
    return ir_intrinsic(ir, "llvm.amdgcn.exp2", ir->f32, (LLVMValueRef[]){LLVMGetOperand(call, 0)});
}

static LLVMValueRef logarithm(Ir *ir, LLVMValueRef call) {
    return ir_intrinsic(ir, "llvm.log2", ir->f32, (LLVMValueRef[]){LLVMGetOperand(call, 0)});
}

static void replace_calls(Ir *ir, const char *builtin, Replacer *replace) {
    LLVMValueRef function = LLVMGetNamedFunction(ir->module, builtin);
    for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL, next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMPositionBuilderBefore(ir->builder, LLVMGetUser(use));
        LLVMValueRef replacement = replace(ir, LLVMGetUser(use));
        if (replacement)
            ir_replace(LLVMGetUser(use), replacement);
    }
}

void use_hardware_builtins(Ir *ir) {
    replace_calls(ir, "builtin_decode", decode);
    replace_calls(ir, "builtin_encode", encode);
    replace_calls(ir, "builtin_fma_f16", fuse_halves);
    replace_calls(ir, "builtin_ex2", exponential);
    replace_calls(ir, "builtin_ex2_ftz", flushing_exponential);
    replace_calls(ir, "builtin_lg2", logarithm);
    /* What runs lane by lane on the CPU is ordinary code here. */
    ir_each_function(function, ir->module) {
        if (text_after(ir_name(function), "builtin_"))
            ir_remove_attribute(function, "noinline");
    }
}
