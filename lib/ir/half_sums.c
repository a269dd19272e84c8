/* An f32 has more than twice the digits of a half, so a sum that is rounded to it first still rounds right. */
#include "ir/half_sums.h"

static const char *const MARKS[] = {
    [HALVES_BF16] = "ocelot.bf16", [HALVES_F16] = "ocelot.f16", [HALVES_NATIVE_F16] = "ocelot.native_f16"};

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
    HalfFormat format = HALVES_NATIVE_F16;
    while (format && !ir_has_metadata(atomic, MARKS[format]))
        format--;
    return format;
}

/* Here even floats are passed as vectors of i32. */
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

static LLVMTypeRef f16_vector(const Ir *ir, LLVMValueRef like) {
    return LLVMVectorType(LLVMHalfTypeInContext(ir->context), LLVMGetVectorSize(LLVMTypeOf(like)));
}

static LLVMValueRef decode(Ir *ir, HalfFormat format, LLVMValueRef halves) {
    LLVMBuilderRef builder = ir->builder;
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(halves));
    LLVMTypeRef words = LLVMVectorType(ir->i32, count);
    if (format == HALVES_NATIVE_F16) {
        halves = LLVMBuildBitCast(builder, halves, f16_vector(ir, halves), "");
        return LLVMBuildBitCast(builder, LLVMBuildFPExt(builder, halves, LLVMVectorType(ir->f32, count), ""), words,
                                "");
    }
    halves = LLVMBuildZExt(builder, halves, words, "");
    return format == HALVES_F16 ? from_f16(ir, halves) : with(ir, LLVMShl, halves, HALF_BITS);
}

static LLVMValueRef encode(Ir *ir, HalfFormat format, LLVMValueRef number, LLVMTypeRef halves) {
    if (format != HALVES_NATIVE_F16)
        return LLVMBuildTrunc(ir->builder, (format == HALVES_F16 ? to_f16 : to_bf16)(ir, number), halves, "");
    number = LLVMBuildFPTrunc(ir->builder, as_floats(ir, number), f16_vector(ir, number), "");
    return LLVMBuildBitCast(ir->builder, number, halves, "");
}

LLVMValueRef add_halves(Ir *ir, HalfFormat format, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef halves = LLVMVectorType(ir->i16, (unsigned)(ir_size_of(ir, LLVMTypeOf(a)) / sizeof(uint16_t)));
    LLVMValueRef first = decode(ir, format, LLVMBuildBitCast(builder, a, halves, ""));
    LLVMValueRef second = decode(ir, format, LLVMBuildBitCast(builder, b, halves, ""));
    LLVMValueRef sum = on_floats(ir, LLVMFAdd, first, second), number = as_floats(ir, sum);
    LLVMValueRef is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, number, number, "");
    sum = LLVMBuildSelect(builder, is_nan, ir_int(halves, HALF_NAN), encode(ir, format, sum, halves), "");
    return LLVMBuildBitCast(builder, sum, LLVMTypeOf(a), "");
}
