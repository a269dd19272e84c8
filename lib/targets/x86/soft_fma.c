/* LLVM would call fmaf() for each lane. But the product of two f32 is exact in f64, and a sum that is rounded to odd
 * there rounds right a second time, so SSE2 can do whole vectors. */
#include "targets/x86/soft_fma.h"

#include "common/support/text.h"

#include <stdio.h>

enum { MAX_NAME = 32 };

static LLVMValueRef build_sum_to_odd(Ir *ir, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef type = LLVMTypeOf(a), longs = LLVMVectorType(ir->i64, LLVMGetVectorSize(type));
    LLVMValueRef sum = LLVMBuildFAdd(builder, a, b, ""), b_part = LLVMBuildFSub(builder, sum, a, "");
    LLVMValueRef a_error = LLVMBuildFSub(builder, a, LLVMBuildFSub(builder, sum, b_part, ""), "");
    LLVMValueRef error = LLVMBuildFAdd(builder, a_error, LLVMBuildFSub(builder, b, b_part, ""), "");
    LLVMValueRef outward = LLVMBuildFMul(builder, error, sum, ""), zero = LLVMConstNull(type);
    LLVMValueRef is_inside = LLVMBuildFCmp(builder, LLVMRealOLT, outward, zero, "");
    LLVMValueRef is_inexact =
        LLVMBuildFCmp(builder, LLVMRealOGT, ir_intrinsic(ir, "llvm.fabs", type, &outward), zero, "");
    LLVMValueRef bits = LLVMBuildBitCast(builder, sum, longs, "");
    bits = LLVMBuildAdd(builder, bits, LLVMBuildSExt(builder, is_inside, longs, ""), "");
    bits = LLVMBuildOr(builder, bits, LLVMBuildZExt(builder, is_inexact, longs, ""), "");
    return LLVMBuildBitCast(builder, bits, type, "");
}

/* It is not inlined, which keeps the image quick to compile. */
static LLVMValueRef define_fma(Ir *ir, LLVMTypeRef signature) {
    LLVMTypeRef type = LLVMGetReturnType(signature), doubles = LLVMVectorType(ir->f64, LLVMGetVectorSize(type));
    char name[MAX_NAME];
    snprintf(name, sizeof name, "ocelot.fma.%u", LLVMGetVectorSize(type));
    LLVMValueRef function = LLVMAddFunction(ir->module, name, signature), x[3];
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, "memory", IR_MEMORY_NONE);
    ir_add_attribute(function, "noinline", 0);
    ir_add_attribute(function, "nounwind", 0);
    ir_add_attribute(function, "willreturn", 0);
    ir_add_attribute(function, "uwtable", 2);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, function, "entry"));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (unsigned i = 0; i < COUNT_OF(x); i++)
        x[i] = LLVMBuildFPExt(ir->builder, LLVMGetParam(function, i), doubles, "");
    LLVMValueRef sum = build_sum_to_odd(ir, LLVMBuildFMul(ir->builder, x[0], x[1], ""), x[2]);
    LLVMBuildRet(ir->builder, LLVMBuildFPTrunc(ir->builder, sum, type, ""));
    return function;
}

void emulate_vector_fmas(Ir *ir) {
    ir_each_function(function, ir->module) {
        if (text_after(ir_name(function), "llvm.fma.v") && text_ends_with(ir_name(function), "f32"))
            LLVMReplaceAllUsesWith(function, define_fma(ir, LLVMGlobalGetValueType(function)));
    }
}
