#include "transforms/canonicalize/native_halves.h"

#include "ir/half_sums.h"
#include "ir/numbers.h"

enum { F16_EXPONENT_BITS = 5, F16_FRACTION_BITS = 10, F16_CANONICAL_NAN = 0x7FFF };

static bool has_constant(LLVMValueRef call, unsigned index, int64_t wanted) {
    int64_t value;
    return ir_is_int(LLVMGetOperand(call, index), &value) && value == wanted;
}

static bool is_for_halves(LLVMValueRef call) {
    return has_constant(call, 1, F16_EXPONENT_BITS) && has_constant(call, 2, F16_FRACTION_BITS);
}

LLVMValueRef half_operand(Ir *ir, LLVMValueRef call, unsigned index) {
    return LLVMBuildFPTrunc(ir->builder, LLVMGetOperand(call, index), LLVMHalfTypeInContext(ir->context), "");
}

static bool is_plain_encoding(LLVMValueRef value) {
    return ir_calls_prefix(value, "builtin_encode") && is_for_halves(value) && has_constant(value, 3, ROUND_NEAREST) &&
           has_constant(value, 4, false);
}

static LLVMValueRef decode(Ir *ir, LLVMValueRef call) {
    if (!is_for_halves(call))
        return NULL;
    LLVMValueRef bits = LLVMGetOperand(call, 0);
    if (is_plain_encoding(bits))
        return LLVMBuildFPExt(ir->builder, half_operand(ir, bits, 0), ir->f32, "");
    bits = LLVMBuildTrunc(ir->builder, bits, ir->i16, "");
    return LLVMBuildFPExt(ir->builder, LLVMBuildBitCast(ir->builder, bits, LLVMHalfTypeInContext(ir->context), ""),
                          ir->f32, "");
}

static LLVMValueRef encode(Ir *ir, LLVMValueRef call) {
    if (!is_plain_encoding(call))
        return NULL;
    LLVMValueRef number = LLVMGetOperand(call, 0);
    LLVMValueRef half = half_operand(ir, call, 0), is_nan = LLVMBuildFCmp(ir->builder, LLVMRealUNO, number, number, "");
    LLVMValueRef bits = LLVMBuildZExt(ir->builder, LLVMBuildBitCast(ir->builder, half, ir->i16, ""), ir->i32, "");
    return LLVMBuildSelect(ir->builder, is_nan, ir_i32(ir, F16_CANONICAL_NAN), bits, "");
}

void replace_calls(Ir *ir, const char *builtin, Replacer *replace) {
    LLVMValueRef callee = LLVMGetNamedFunction(ir->module, builtin);
    for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); callee && function;
         function = LLVMGetNextFunction(function)) {
        ir_each_inst_in_function(inst, function) {
            if (ir_callee(inst) != callee)
                continue;
            LLVMPositionBuilderBefore(ir->builder, inst);
            LLVMValueRef replacement = replace(ir, inst);
            if (replacement)
                ir_replace(inst, replacement);
        }
    }
}

void convert_halves_natively(Ir *ir) {
    replace_calls(ir, "builtin_decode", decode);
    replace_calls(ir, "builtin_encode", encode);
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function)
            if (LLVMIsAAtomicRMWInst(inst) && half_format_of(inst) == HALVES_F16)
                mark_half_sum(inst, HALVES_NATIVE_F16);
    }
}
