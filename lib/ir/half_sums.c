/* An f32 has more than twice the digits of a half, so a sum that is rounded to it first still rounds right. */
#include "ir/half_sums.h"

static const char *const MARKS[] = {[HALVES_F16] = "ocelot.f16", [HALVES_BF16] = "ocelot.bf16"};

enum { HALF_BITS = 16, HALF_SIGN = 0x8000, HALF_NAN = 0x7FFF, F16_EXPONENT = 0x7C00, F32_EXPONENT = 0x7F800000 };
enum { F32_FRACTION = 23, F16_SHIFT = 13 };
/* As bits of f32: the step between the two biases, the least normal f16, and the power of two beyond the greatest. */
enum {
    REBIAS = (127 + 112) << F32_FRACTION,
    F16_LEAST = (127 - 14) << F32_FRACTION,
    F16_END = (127 + 16) << F32_FRACTION
};

void mark_half_sum(LLVMValueRef atomic, HalfFormat format) {
    ir_set_metadata(atomic, MARKS[format], NULL, 0);
}

HalfFormat half_format_of(LLVMValueRef atomic) {
    if (ir_has_metadata(atomic, MARKS[HALVES_F16]))
        return HALVES_F16;
    return ir_has_metadata(atomic, MARKS[HALVES_BF16]) ? HALVES_BF16 : NO_HALVES;
}

/* All values from here on are vectors of i32, even those that are floats. */
static LLVMValueRef with(Ir *ir, LLVMOpcode opcode, LLVMValueRef words, uint64_t constant) {
    return LLVMBuildBinOp(ir->builder, opcode, words, ir_int(LLVMTypeOf(words), constant), "");
}

static LLVMValueRef as_floats(Ir *ir, LLVMValueRef words) {
    return LLVMBuildBitCast(ir->builder, words, LLVMVectorType(ir->f32, LLVMGetVectorSize(LLVMTypeOf(words))), "");
}

static LLVMValueRef on_floats(Ir *ir, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef result = LLVMBuildBinOp(ir->builder, opcode, as_floats(ir, a), as_floats(ir, b), "");
    return LLVMBuildBitCast(ir->builder, result, LLVMTypeOf(a), "");
}

static LLVMValueRef limited(Ir *ir, const char *intrinsic, LLVMValueRef words, uint64_t limit) {
    return ir_intrinsic(ir, intrinsic, LLVMTypeOf(words), (LLVMValueRef[]){words, ir_int(LLVMTypeOf(words), limit)});
}

static LLVMValueRef from_f16(Ir *ir, LLVMValueRef halves) {
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef type = LLVMTypeOf(halves);
    LLVMValueRef size = with(ir, LLVMAnd, halves, HALF_SIGN - 1);
    LLVMValueRef number = on_floats(ir, LLVMFMul, with(ir, LLVMShl, size, F16_SHIFT), ir_int(type, REBIAS));
    LLVMValueRef is_finite = LLVMBuildICmp(builder, LLVMIntSLT, size, ir_int(type, F16_EXPONENT), "");
    number = LLVMBuildSelect(builder, is_finite, number, with(ir, LLVMOr, number, F32_EXPONENT), "");
    return LLVMBuildOr(builder, number, with(ir, LLVMShl, with(ir, LLVMAnd, halves, HALF_SIGN), HALF_BITS), "");
}

/* Adding a power of two whose last bit is the result's does the rounding. */
static LLVMValueRef to_f16(Ir *ir, LLVMValueRef number) {
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef size = limited(ir, "llvm.smin", with(ir, LLVMAnd, number, INT32_MAX), F16_END);
    LLVMValueRef scale = limited(ir, "llvm.smax", with(ir, LLVMAnd, size, F32_EXPONENT), F16_LEAST);
    LLVMValueRef rounder = with(ir, LLVMAdd, scale, F16_SHIFT << F32_FRACTION);
    LLVMValueRef significand = LLVMBuildSub(builder, on_floats(ir, LLVMFAdd, size, rounder), rounder, "");
    LLVMValueRef exponent = with(ir, LLVMLShr, with(ir, LLVMSub, scale, F16_LEAST), F16_SHIFT);
    return LLVMBuildOr(builder, LLVMBuildAdd(builder, significand, exponent, ""),
                       with(ir, LLVMAnd, with(ir, LLVMLShr, number, HALF_BITS), HALF_SIGN), "");
}

static LLVMValueRef to_bf16(Ir *ir, LLVMValueRef number) {
    LLVMValueRef is_odd = with(ir, LLVMAnd, with(ir, LLVMLShr, number, HALF_BITS), 1);
    return with(ir, LLVMLShr, LLVMBuildAdd(ir->builder, with(ir, LLVMAdd, number, HALF_SIGN - 1), is_odd, ""),
                HALF_BITS);
}

LLVMValueRef add_halves(Ir *ir, HalfFormat format, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = ir->builder;
    unsigned count = (unsigned)(ir_size_of(ir, LLVMTypeOf(a)) / sizeof(uint16_t));
    LLVMTypeRef halves = LLVMVectorType(ir->i16, count), words = LLVMVectorType(ir->i32, count);
    LLVMValueRef terms[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        LLVMValueRef bits = LLVMBuildZExt(builder, LLVMBuildBitCast(builder, terms[i], halves, ""), words, "");
        terms[i] = format == HALVES_F16 ? from_f16(ir, bits) : with(ir, LLVMShl, bits, HALF_BITS);
    }
    LLVMValueRef sum = on_floats(ir, LLVMFAdd, terms[0], terms[1]), number = as_floats(ir, sum);
    sum = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, number, number, ""), ir_int(words, HALF_NAN),
                          (format == HALVES_F16 ? to_f16 : to_bf16)(ir, sum), "");
    return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, sum, halves, ""), LLVMTypeOf(a), "");
}
