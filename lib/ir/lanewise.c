#include "ir/lanewise.h"

#include "common/support/text.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LANEWISE_NAME = 64 };

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

unsigned count_lanes_of(LLVMValueRef value) {
    return is_vector(value) ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
}

LLVMTypeRef with_lanes_of(LLVMValueRef value, LLVMTypeRef element) {
    return is_vector(value) ? LLVMVectorType(element, count_lanes_of(value)) : element;
}

LLVMValueRef as_vector_of(Ir *ir, LLVMValueRef value, LLVMTypeRef element) {
    size_t count = ir_size_of(ir, LLVMTypeOf(value)) / ir_size_of(ir, element);
    return LLVMBuildBitCast(ir->builder, value, LLVMVectorType(element, (unsigned)count), "");
}

/* Its name ends in the number of lanes, which for a scalar is 0. */
LLVMValueRef call_lanewise(Ir *ir, const char *name, LLVMValueRef *inputs, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(inputs[0]), parameters[MAX_LANEWISE_OPERANDS] = {type, type, type};
    char symbol[MAX_LANEWISE_NAME];
    snprintf(symbol, sizeof symbol, LANEWISE_PREFIX "%.*s.%u", (int)strcspn(name, "."), name,
             is_vector(inputs[0]) ? count_lanes_of(inputs[0]) : 0);
    LLVMValueRef function = LLVMGetNamedFunction(ir->module, symbol);
    if (!function) {
        function = LLVMAddFunction(ir->module, symbol, LLVMFunctionType(type, parameters, count, false));
        ir_add_attribute(function, "memory", IR_MEMORY_NONE);
        ir_add_attribute(function, "nounwind", 0);
        ir_add_attribute(function, "willreturn", 0);
    }
    return ir_call(ir, function, inputs);
}

bool is_lanewise(LLVMValueRef function, const char *name) {
    const char *rest = text_after(ir_name(function), LANEWISE_PREFIX);
    return rest && (rest = text_after(rest, name)) && *rest == '.';
}

void lower_lanewise(Ir *ir, const char *name, Lowering *lower, const void *details) {
    ir_each_function(function, ir->module) {
        for (LLVMUseRef use; is_lanewise(function, name) && (use = LLVMGetFirstUse(function));) {
            LLVMValueRef call = LLVMGetUser(use), x[MAX_LANEWISE_OPERANDS + 1] = {0};
            for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
                x[i] = LLVMGetOperand(call, i);
            LLVMPositionBuilderBefore(ir->builder, call);
            LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call));
            ir_replace(call, LLVMBuildBitCast(ir->builder, lower(ir, x, details), LLVMTypeOf(call), ""));
        }
    }
}
