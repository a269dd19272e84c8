#include "transforms/vectorize/integers.h"

#include "ir/packed.h"

enum { MAX_REGISTERS_IN_LINE = 4 }; /* For a division of longs. */

static bool is_signed_division(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMSRem;
}

static unsigned element_bits(LLVMTypeRef type) {
    return LLVMGetIntTypeWidth(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type);
}

/* An inactive lane may hold operands on which a CPU traps. No active lane does, so nothing else changes. */
LLVMValueRef divide_safely(Widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = w->builder;
    LLVMTypeRef type = LLVMTypeOf(a);
    if (!LLVMIsAConstant(b))
        b = LLVMBuildFreeze(builder, b, "");
    LLVMValueRef traps = LLVMBuildIsNull(builder, b, "");
    if (is_signed_division(opcode)) {
        a = LLVMBuildFreeze(builder, a, "");
        LLVMValueRef lowest = LLVMBuildShl(builder, ir_int(type, 1), ir_int(type, element_bits(type) - 1), "");
        LLVMValueRef is_lowest = LLVMBuildICmp(builder, LLVMIntEQ, a, lowest, "");
        LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, b, LLVMConstAllOnes(type), "");
        traps = LLVMBuildOr(builder, traps, both(w, is_lowest, negates), "");
    }
    return LLVMBuildBinOp(builder, opcode, a, LLVMBuildSelect(builder, traps, ir_int(type, 1), b, ""), "");
}

/* CPUs lack a fast vector integer division, but a double holds the quotient of 32-bit integers closely enough to be
 * truncated exactly. So does the product with a reciprocal that errs a little on the large side. */
static LLVMValueRef divide_as_doubles(Widener *w, LLVMValueRef inst, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = w->builder;
    LLVMOpcode opcode = ir_opcode(inst), to_double = is_signed_division(opcode) ? LLVMSIToFP : LLVMUIToFP;
    LLVMTypeRef type = LLVMTypeOf(a), doubles = vector_type(w, w->ir->f64);
    LLVMValueRef real = LLVMBuildCast(builder, to_double, a, doubles, ""), divisor = LLVMGetOperand(inst, 1);
    if (shape_is_uniform(shape_of(w->analysis, divisor))) {
        divisor = LLVMBuildCast(builder, to_double, base_of(w, divisor, 0), w->ir->f64, "");
        LLVMValueRef reciprocal = LLVMBuildFDiv(builder, LLVMConstReal(w->ir->f64, 1 + 0x1p-40), divisor, "");
        real = LLVMBuildFMul(builder, real, splat(w, reciprocal, w->width), "");
    } else {
        real = LLVMBuildFDiv(builder, real, LLVMBuildCast(builder, to_double, b, doubles, ""), "");
    }
    LLVMValueRef quotient =
        LLVMBuildCast(builder, is_signed_division(opcode) ? LLVMFPToSI : LLVMFPToUI, real, type, "");
    if (opcode == LLVMSDiv || opcode == LLVMUDiv)
        return quotient;
    return LLVMBuildSub(builder, a, LLVMBuildMul(builder, quotient, b, ""), "");
}

/* Without an instruction, each half becomes the fraction of a double exactly, so only their sum rounds. */
LLVMValueRef convert_longs(Widener *w, LLVMValueRef longs, bool is_signed) {
    LLVMBuilderRef builder = w->builder;
    const uint64_t two_to_52 = 0x4330000000000000, two_to_84 = 0x4530000000000000;
    LLVMTypeRef type = LLVMTypeOf(longs), doubles = vector_type(w, w->ir->f64);
    if (w->target->converts_long_lanes)
        return LLVMBuildCast(builder, is_signed ? LLVMSIToFP : LLVMUIToFP, longs, doubles, "");
    LLVMValueRef low = LLVMBuildOr(builder, both(w, longs, ir_int(type, UINT32_MAX)), ir_int(type, two_to_52), "");
    LLVMValueRef high = LLVMBuildXor(builder, LLVMBuildLShr(builder, longs, ir_int(type, 32), ""),
                                     ir_int(type, two_to_84 | (uint64_t)is_signed << 31), "");
    LLVMValueRef excess = LLVMConstReal(doubles, 0x1p84 + (is_signed ? 0x1p63 : 0) + 0x1p52);
    high = LLVMBuildFSub(builder, LLVMBuildBitCast(builder, high, doubles, ""), excess, "");
    return LLVMBuildFAdd(builder, high, LLVMBuildBitCast(builder, low, doubles, ""), "");
}

static LLVMValueRef shift_by_word(Widener *w, LLVMOpcode opcode, LLVMValueRef longs) {
    return LLVMBuildBinOp(w->builder, opcode, longs, ir_int(LLVMTypeOf(longs), 32), "");
}

/* Drops the fraction of numbers from 0 to 2^52. */
static LLVMValueRef truncate_to_longs(Widener *w, LLVMValueRef reals) {
    LLVMTypeRef type = vector_type(w, w->ir->i64);
    if (w->target->converts_long_lanes)
        return LLVMBuildFPToSI(w->builder, reals, type, "");
    LLVMValueRef offset = LLVMConstReal(LLVMTypeOf(reals), 0x1p52);
    reals = LLVMBuildFAdd(w->builder, ir_intrinsic(w->ir, "llvm.trunc", LLVMTypeOf(reals), &reals), offset, "");
    return LLVMBuildXor(w->builder, LLVMBuildBitCast(w->builder, reals, type, ""), LLVMConstBitCast(offset, type), "");
}

/* Long division in two steps, for the high and the low word of the quotient. The reciprocal errs on the small side by
 * more than all roundings together, so no step takes too much, and the last leaves less than twice the divisor. */
static LLVMValueRef divide_magnitudes(Widener *w, LLVMValueRef a, LLVMValueRef b, LLVMValueRef reciprocal,
                                      bool wants_quotient) {
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef scaled = LLVMBuildFMul(builder, reciprocal, LLVMConstReal(LLVMTypeOf(reciprocal), 0x1p-32), "");
    LLVMValueRef high = truncate_to_longs(w, LLVMBuildFMul(builder, convert_longs(w, a, false), scaled, ""));
    high = shift_by_word(w, LLVMShl, high);
    a = LLVMBuildSub(builder, a, LLVMBuildMul(builder, high, b, ""), "");
    LLVMValueRef low = truncate_to_longs(w, LLVMBuildFMul(builder, convert_longs(w, a, false), reciprocal, ""));
    a = LLVMBuildSub(builder, a, LLVMBuildMul(builder, low, b, ""), "");
    LLVMValueRef is_short = LLVMBuildICmp(builder, LLVMIntUGE, a, b, "");
    if (!wants_quotient)
        return LLVMBuildSelect(builder, is_short, LLVMBuildSub(builder, a, b, ""), a, "");
    return LLVMBuildAdd(builder, LLVMBuildAdd(builder, high, low, ""),
                        LLVMBuildZExt(builder, is_short, LLVMTypeOf(a), ""), "");
}

static LLVMValueRef magnitude_of(Widener *w, LLVMValueRef value, bool is_signed) {
    LLVMValueRef operands[] = {value, ir_int(w->ir->i1, false)};
    return is_signed ? ir_intrinsic(w->ir, "llvm.abs", LLVMTypeOf(value), operands) : value;
}

/* `uniform` is the divisor as a scalar, or NULL if the lanes' differ. */
static LLVMValueRef divide_longs(Widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b, LLVMValueRef uniform) {
    if (!w->target->has_fma)
        return divide_safely(w, opcode, a, b);
    const double below_one = 1 - 0x1p-48;
    LLVMBuilderRef builder = w->builder;
    bool is_signed = is_signed_division(opcode), wants_quotient = opcode == LLVMSDiv || opcode == LLVMUDiv;
    LLVMValueRef size = magnitude_of(w, b, is_signed);
    LLVMValueRef real = uniform ? LLVMBuildUIToFP(builder, magnitude_of(w, uniform, is_signed), w->ir->f64, "")
                                : convert_longs(w, size, false);
    real = LLVMBuildFDiv(builder, LLVMConstReal(LLVMTypeOf(real), below_one), real, "");
    LLVMValueRef result = divide_magnitudes(w, magnitude_of(w, a, is_signed), size,
                                            uniform ? splat(w, real, w->width) : real, wants_quotient);
    if (!is_signed)
        return result;
    LLVMValueRef sign = wants_quotient ? LLVMBuildXor(builder, a, b, "") : a;
    LLVMValueRef is_negative = LLVMBuildICmp(builder, LLVMIntSLT, sign, LLVMConstNull(LLVMTypeOf(a)), "");
    return LLVMBuildSelect(builder, is_negative, LLVMBuildNeg(builder, result, ""), result, "");
}

static unsigned longs_in_register(const Widener *w) {
    return lanes_in_register(w->target) / 2;
}

/* Divides the longs at its first parameter in place, a register at a time. */
static void build_division_loop(const Widener *gang, LLVMValueRef function, LLVMOpcode opcode, bool is_uniform) {
    Ir *ir = gang->ir;
    Widener w = *gang;
    w.width = longs_in_register(gang);
    LLVMTypeRef type = vector_type(&w, ir->i64);
    LLVMValueRef second = LLVMGetParam(function, 1), uniform = is_uniform ? second : NULL;
    LLVMValueRef offset = ir_do(ir, ir_i64(ir, 0)), place = ir_offset(ir, LLVMGetParam(function, 0), offset);
    LLVMValueRef a = LLVMBuildLoad2(w.builder, type, place, "");
    LLVMValueRef b =
        uniform ? splat(&w, uniform, w.width) : LLVMBuildLoad2(w.builder, type, ir_offset(ir, second, offset), "");
    LLVMBuildStore(w.builder, divide_longs(&w, opcode, a, b, uniform), place);
    LLVMValueRef next = LLVMBuildAdd(w.builder, offset, ir_i64(ir, ir_size_of(ir, type)), "");
    ir_while(ir, offset, next,
             LLVMBuildICmp(w.builder, LLVMIntULT, next, ir_i64(ir, gang->width * sizeof(uint64_t)), ""));
}

/* Not in scratch memory, which a load or a store may be using while it computes its address. */
static LLVMValueRef pass_in_memory(Widener *w, LLVMValueRef vector) {
    LLVMValueRef memory = ir_alloca(w->ir, LLVMArrayType2(w->ir->i64, w->width), "operand");
    LLVMSetAlignment(memory, VECTOR_ALIGNMENT);
    LLVMSetAlignment(LLVMBuildStore(w->builder, vector, memory), VECTOR_ALIGNMENT);
    return memory;
}

/* Written out for many registers, a division would be hundreds of instructions, and spill anyway. */
static LLVMValueRef divide_by_call(Widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b,
                                   LLVMValueRef uniform) {
    Ir *ir = w->ir;
    LLVMValueRef args[] = {pass_in_memory(w, a), uniform ?: pass_in_memory(w, b)};
    const char *name = arena_printf(w->arena, "divide.%s.%d.%u%s", w->target->has_fma ? "vectors" : "lanes", opcode,
                                    w->width, uniform ? ".uniform" : "");
    Routine routine;
    if (begin_routine(w, &routine, name, (LLVMTypeRef[]){ir->ptr, LLVMTypeOf(args[1])}, COUNT_OF(args))) {
        build_division_loop(w, routine.function, opcode, uniform);
        end_routine(w, &routine);
    }
    ir_call(ir, routine.function, args);
    LLVMValueRef result = LLVMBuildLoad2(w->builder, LLVMTypeOf(a), args[0], "");
    LLVMSetAlignment(result, VECTOR_ALIGNMENT);
    return result;
}

static bool is_power_of_two(LLVMValueRef value) {
    int64_t constant;
    return ir_is_int(value, &constant) && __builtin_popcountll((uint64_t)constant) == 1;
}

LLVMValueRef widen_division(Widener *w, LLVMValueRef inst) {
    LLVMValueRef divisor = LLVMGetOperand(inst, 1), a = vector_of(w, LLVMGetOperand(inst, 0)),
                 b = vector_of(w, divisor);
    if (element_bits(LLVMTypeOf(a)) <= 32 && !LLVMIsAConstant(divisor))
        return divide_as_doubles(w, inst, a, b);
    if (element_bits(LLVMTypeOf(a)) != 64 || is_power_of_two(divisor))
        return divide_safely(w, ir_opcode(inst), a, b);
    LLVMValueRef uniform = shape_is_uniform(shape_of(w->analysis, divisor)) ? base_of(w, divisor, 0) : NULL;
    bool is_long = !LLVMIsAConstant(divisor) && w->width > MAX_REGISTERS_IN_LINE * longs_in_register(w);
    return (is_long ? divide_by_call : divide_longs)(w, ir_opcode(inst), a, b, uniform);
}

/* What a factor was before it was extended in that way, or NULL. */
static LLVMValueRef narrow_factor(LLVMValueRef factor, LLVMOpcode extension, LLVMTypeRef type, LLVMBuilderRef builder) {
    if (!LLVMIsAConstantInt(factor))
        return ir_opcode(factor) == extension && LLVMTypeOf(LLVMGetOperand(factor, 0)) == type
                   ? LLVMGetOperand(factor, 0)
                   : NULL;
    LLVMValueRef narrow = LLVMConstTrunc(factor, type);
    return LLVMBuildCast(builder, extension, narrow, LLVMTypeOf(factor), "") == factor ? narrow : NULL;
}

/* From four products of words. None of the sums can overflow. */
static LLVMValueRef multiply_high(Widener *w, LLVMValueRef a, LLVMValueRef b, bool is_signed) {
    Ir *ir = w->ir;
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef a_high = shift_by_word(w, LLVMLShr, a), b_high = shift_by_word(w, LLVMLShr, b);
    LLVMValueRef first = shift_by_word(w, LLVMLShr, multiply_words(ir, a, b));
    first = LLVMBuildAdd(builder, multiply_words(ir, a_high, b), first, "");
    LLVMValueRef second = both(w, first, ir_int(LLVMTypeOf(a), UINT32_MAX));
    second = LLVMBuildAdd(builder, multiply_words(ir, a, b_high), second, "");
    LLVMValueRef high = multiply_words(ir, a_high, b_high);
    high = LLVMBuildAdd(builder, high, shift_by_word(w, LLVMLShr, first), "");
    high = LLVMBuildAdd(builder, high, shift_by_word(w, LLVMLShr, second), "");
    for (unsigned i = 0; is_signed && i < 2; i++) {
        LLVMValueRef sign = LLVMBuildAShr(builder, i ? b : a, ir_int(LLVMTypeOf(a), 63), "");
        high = LLVMBuildSub(builder, high, both(w, sign, i ? a : b), "");
    }
    return high;
}

/* LLVM would build 128-bit products lane by lane, and keep others wide once two operations share a product or a factor.
 */
LLVMValueRef widen_half_product(Widener *w, LLVMValueRef truncation) {
    static const LLVMOpcode extensions[] = {LLVMZExt, LLVMSExt};
    LLVMTypeRef type = LLVMTypeOf(truncation);
    LLVMValueRef product = LLVMGetOperand(truncation, 0);
    unsigned bits = LLVMGetIntTypeWidth(type);
    bool is_high = bits >= 32 && ir_opcode(product) == LLVMLShr &&
                   LLVMGetOperand(product, 1) == LLVMConstInt(LLVMTypeOf(product), bits, false);
    product = is_high ? LLVMGetOperand(product, 0) : product;
    if (w->width == 1 || ir_opcode(product) != LLVMMul || LLVMGetIntTypeWidth(LLVMTypeOf(product)) != 2 * bits)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        LLVMValueRef a = narrow_factor(LLVMGetOperand(product, 0), extensions[i], type, w->builder);
        LLVMValueRef b = narrow_factor(LLVMGetOperand(product, 1), extensions[i], type, w->builder);
        bool is_signed = extensions[i] == LLVMSExt;
        if (!a || !b || (is_high && bits != 64 && (bits != 32 || is_signed)))
            continue;
        a = vector_of(w, a);
        b = vector_of(w, b);
        if (!is_high)
            return LLVMBuildMul(w->builder, a, b, "");
        return bits == 64 ? multiply_high(w, a, b, is_signed) : multiply_high_words(w->ir, a, b);
    }
    return NULL;
}
