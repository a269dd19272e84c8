#include "transforms/analysis/operations.h"

#include <string.h>

bool calls_intrinsic_among(LLVMValueRef call, const char *const *names, size_t count) {
    unsigned id = ir_callee(call) ? LLVMGetIntrinsicID(ir_callee(call)) : 0;
    size_t length;
    const char *name = id ? LLVMIntrinsicGetName(id, &length) : NULL;
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(name + strlen("llvm."), names[i]) == 0)
            return true;
    return false;
}

bool is_elementwise_call(LLVMValueRef call) {
    static const char *const names[] = {
        "abs",      "bitreverse", "bswap",    "ceil",       "copysign",   "ctlz",   "ctpop",     "cttz",
        "fabs",     "floor",      "fma",      "fptosi.sat", "fptoui.sat", "fshl",   "fshr",      "is.fpclass",
        "maximum",  "maximumnum", "maxnum",   "minimum",    "minimumnum", "minnum", "nearbyint", "rint",
        "round",    "roundeven",  "sadd.sat", "smax",       "smin",       "sqrt",   "ssub.sat",  "trunc",
        "uadd.sat", "umax",       "umin",     "usub.sat",
    };
    return calls_intrinsic_among(call, names, COUNT_OF(names)) || ir_calls_prefix(call, LANEWISE_PREFIX);
}

bool is_division(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

LLVMValueRef without_bitcasts(LLVMValueRef value) {
    while (LLVMIsABitCastInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

bool only_computes(LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (!is_pure(inst) && !LLVMIsAPHINode(inst) && !LLVMIsATerminatorInst(inst))
            return false;
    }
    return !LLVMIsDeclaration(function);
}

unsigned count_inputs(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) ? LLVMGetNumArgOperands(inst) : (unsigned)LLVMGetNumOperands(inst);
}

/* An `immarg` operand stays as it is. */
static LLVMValueRef repeat_intrinsic(Ir *ir, LLVMValueRef call, LLVMValueRef *inputs, LLVMTypeRef result) {
    LLVMValueRef callee = ir_callee(call);
    if (ir_calls_prefix(call, LANEWISE_PREFIX))
        return call_lanewise(ir, ir_name(callee) + strlen(LANEWISE_PREFIX), inputs, count_inputs(call));
    unsigned immarg = LLVMGetEnumAttributeKindForName("immarg", strlen("immarg"));
    for (unsigned i = 0; i < count_inputs(call); i++) {
        if (LLVMGetEnumAttributeAtIndex(callee, i + 1, immarg))
            inputs[i] = LLVMGetOperand(call, i);
    }
    LLVMTypeRef overloads[] = {result, LLVMTypeOf(inputs[0])};
    bool is_test = LLVMGetElementType(result) == ir->i1 && overloads[0] != overloads[1];
    size_t count = is_test || overloads[0] == overloads[1] ? 1 : 2;
    return ir_call(ir, LLVMGetIntrinsicDeclaration(ir->module, LLVMGetIntrinsicID(callee), overloads + is_test, count),
                   inputs);
}

LLVMValueRef repeat_operation(Ir *ir, LLVMValueRef inst, LLVMValueRef *inputs, LLVMTypeRef result) {
    LLVMBuilderRef builder = ir->builder;
    switch (ir_opcode(inst)) {
    case LLVMCall: return repeat_intrinsic(ir, inst, inputs, result);
    case LLVMSelect: return LLVMBuildSelect(builder, inputs[0], inputs[1], inputs[2], "");
    case LLVMICmp: return LLVMBuildICmp(builder, LLVMGetICmpPredicate(inst), inputs[0], inputs[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(inst), inputs[0], inputs[1], "");
    case LLVMFNeg: return LLVMBuildFNeg(builder, inputs[0], "");
    case LLVMFreeze: return LLVMBuildFreeze(builder, inputs[0], "");
    default:
        return LLVMIsACastInst(inst) ? LLVMBuildCast(builder, ir_opcode(inst), inputs[0], result, "")
                                     : LLVMBuildBinOp(builder, ir_opcode(inst), inputs[0], inputs[1], "");
    }
}

bool is_pure(LLVMValueRef inst) {
    return LLVMIsABinaryOperator(inst) || LLVMIsAUnaryOperator(inst) || LLVMIsACastInst(inst) || LLVMIsACmpInst(inst) ||
           LLVMIsASelectInst(inst) || LLVMIsAFreezeInst(inst) || LLVMIsAGetElementPtrInst(inst) ||
           LLVMIsAShuffleVectorInst(inst) || LLVMIsAInsertElementInst(inst) || is_elementwise_call(inst);
}
