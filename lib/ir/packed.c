#include "ir/packed.h"

#include "ir/lanewise.h"

#include <stdio.h>

#define MULTIPLY_WORDS "multiply_words"
#define MULTIPLY_HIGH_WORDS "multiply_high_words"

typedef struct Operation {
    const char *name, *intrinsic;
    unsigned opcode; /* An LLVMOpcode, if there is no intrinsic. */
} Operation;

static const Operation operations[PACKED_COUNT] = {
    [PACKED_ADD] = {"add", .opcode = LLVMAdd},
    [PACKED_SUB] = {"sub", .opcode = LLVMSub},
    [PACKED_SHL] = {"shl", .opcode = LLVMShl},
    [PACKED_SHR] = {"lshr", .opcode = LLVMLShr},
    [PACKED_SIGNED_SHR] = {"ashr", .opcode = LLVMAShr},
    [PACKED_ADD_SAT] = {"uadd_sat", .intrinsic = "llvm.uadd.sat"},
    [PACKED_SIGNED_ADD_SAT] = {"sadd_sat", .intrinsic = "llvm.sadd.sat"},
    [PACKED_SUB_SAT] = {"usub_sat", .intrinsic = "llvm.usub.sat"},
    [PACKED_SIGNED_SUB_SAT] = {"ssub_sat", .intrinsic = "llvm.ssub.sat"},
    [PACKED_MIN] = {"umin", .intrinsic = "llvm.umin"},
    [PACKED_SIGNED_MIN] = {"smin", .intrinsic = "llvm.smin"},
    [PACKED_MAX] = {"umax", .intrinsic = "llvm.umax"},
    [PACKED_SIGNED_MAX] = {"smax", .intrinsic = "llvm.smax"},
    [PACKED_SIGNED_LESS] = {"slt", .opcode = LLVMICmp},
};

typedef struct Form {
    const Operation *operation;
    unsigned bits;
    char name[sizeof "uadd_sat_i16"];
} Form;

static Form form_of(Packed operation, unsigned bits) {
    Form form = {&operations[operation], .bits = bits};
    snprintf(form.name, sizeof form.name, "%s_%s", form.operation->name, bits == 8 ? "i8" : "i16");
    return form;
}

LLVMValueRef call_packed(Ir *ir, Packed operation, unsigned bits, LLVMValueRef a, LLVMValueRef b) {
    Form form = form_of(operation, bits);
    return LANEWISE(ir, form.name, a, b);
}

static LLVMValueRef operate_on_parts(Ir *ir, LLVMValueRef *x, const void *details) {
    const Form *form = details;
    const Operation *operation = form->operation;
    LLVMTypeRef part = LLVMIntTypeInContext(ir->context, form->bits);
    LLVMValueRef a = as_vector_of(ir, x[0], part), b = as_vector_of(ir, x[1], part);
    if (operation->intrinsic)
        return ir_intrinsic(ir, operation->intrinsic, LLVMTypeOf(a), (LLVMValueRef[]){a, b});
    if (operation->opcode != LLVMICmp)
        return LLVMBuildBinOp(ir->builder, (LLVMOpcode)operation->opcode, a, b, "");
    return LLVMBuildSExt(ir->builder, LLVMBuildICmp(ir->builder, LLVMIntSLT, a, b, ""), LLVMTypeOf(a), "");
}

LLVMValueRef multiply_words(Ir *ir, LLVMValueRef a, LLVMValueRef b) {
    return LANEWISE(ir, MULTIPLY_WORDS, a, b);
}

/* The back end has one instruction for this, if it finds the masks beside the product. */
static LLVMValueRef multiply_masked(Ir *ir, LLVMValueRef *x, const void *details) {
    (void)details;
    LLVMValueRef mask = ir_int(LLVMTypeOf(x[0]), UINT32_MAX), a = LLVMBuildAnd(ir->builder, x[0], mask, "");
    return LLVMBuildMul(ir->builder, a, LLVMBuildAnd(ir->builder, x[1], mask, ""), "");
}

LLVMValueRef multiply_high_words(Ir *ir, LLVMValueRef a, LLVMValueRef b) {
    return LANEWISE(ir, MULTIPLY_HIGH_WORDS, a, b);
}

/* The even and the odd lanes are multiplied where they are. */
static LLVMValueRef multiply_in_pairs(Ir *ir, LLVMValueRef *x, const void *details) {
    LLVMValueRef evens[2], odds[2], order[MAX_LANES];
    for (unsigned i = 0; i < 2; i++) {
        evens[i] = as_vector_of(ir, x[i], ir->i64);
        odds[i] = LLVMBuildLShr(ir->builder, evens[i], ir_int(LLVMTypeOf(evens[i]), 32), "");
    }
    unsigned lanes = count_lanes_of(x[0]);
    for (unsigned i = 0; i < lanes; i++)
        order[i] = ir_i32(ir, i % 2 ? lanes + i : i + 1);
    LLVMValueRef even = as_vector_of(ir, multiply_masked(ir, evens, details), ir->i32);
    LLVMValueRef odd = as_vector_of(ir, multiply_masked(ir, odds, details), ir->i32);
    return LLVMBuildShuffleVector(ir->builder, even, odd, LLVMConstVector(order, lanes), "");
}

void lower_packed(Ir *ir) {
    lower_lanewise(ir, MULTIPLY_HIGH_WORDS, multiply_in_pairs, NULL);
    lower_lanewise(ir, MULTIPLY_WORDS, multiply_masked, NULL);
    for (Packed operation = 0; operation < PACKED_COUNT; operation++) {
        for (unsigned bits = 8; bits <= 16; bits *= 2) {
            Form form = form_of(operation, bits);
            lower_lanewise(ir, form.name, operate_on_parts, &form);
        }
    }
}
