/* Float arithmetic. Formats narrower than f32 are computed in f32, which has enough bits that rounding a sum, a
 * difference or a product twice does no harm. */
#include "translate/translator.h"

#include <math.h>

enum { MAX_SOURCES = 3 };

/* `x` holds one lane of each source. */
typedef Value FloatOperation(Translator *t, Value *x);

static bool is_narrow(const PtxType *type) {
    return type->fraction_bits < F32_FRACTION_BITS;
}

Rounding rounding_mode(Translator *t) {
    int mode = choice(t, "rn|rz|rm|rp|rna");
    return mode < 0 ? ROUND_NEAREST : (Rounding)mode;
}

Value decode_float(Translator *t, Value bits, const PtxType *type) {
    if (is_narrow(type))
        return BUILTIN(t, "builtin_decode", bits, word(t, type->exponent_bits), word(t, type->fraction_bits));
    return as_type(t, bits, bits_of(bits) == 32 ? t->ir->f32 : t->ir->f64);
}

Value encode_float(Translator *t, Value number, const PtxType *type, Rounding rounding, bool stays_finite) {
    unsigned bits = type->bits / type->lanes;
    if (bits == 64)
        return LLVMBuildFPExt(t->builder, number, t->ir->f64, "");
    if (bits_of(number) == 64 && !is_narrow(type) && rounding == ROUND_NEAREST)
        return LLVMBuildFPTrunc(t->builder, number, t->ir->f32, "");
    if (bits_of(number) == 64)
        number = BUILTIN(t, "builtin_f64_to_f32", number, word(t, is_narrow(type) ? ROUND_ODD : rounding));
    if (!is_narrow(type))
        return number;
    Value encoded = BUILTIN(t, "builtin_encode", number, word(t, type->exponent_bits), word(t, type->fraction_bits),
                            word(t, rounding), word(t, stays_finite));
    unsigned padding = bits - 1 - type->exponent_bits - type->fraction_bits;
    return resize(t, apply_with(t, LLVMShl, encoded, padding), bits, false);
}

static bool flushes(Translator *t, const PtxType *type) {
    bool is_single = type->fraction_bits == F32_FRACTION_BITS;
    if (is(t, "cvt") && !is_single)
        return false;
    const PtxModule *unit = t->units[t->entity->unit];
    bool keeps_legacy_subnormals = is(t, "cvt") && unit->version <= 14 && ptx_has_modifier(t->mnemonic, "f64|u64|s64");
    return has(t, "ftz") || (is_single && unit->sm < FIRST_SM_WITH_SUBNORMALS && !keeps_legacy_subnormals);
}

static Value note_flushed(Translator *t, Value lane, const PtxType *type) {
    map_put(t->arena, &t->body.flushed, lane, (void *)type);
    return lane;
}

Value without_subnormal(Translator *t, Value lane, const PtxType *type) {
    if (map_get(&t->body.flushed, lane) == type)
        return lane;
    if (type->fraction_bits == F32_FRACTION_BITS)
        return note_flushed(t, BUILTIN(t, "builtin_flush", as_type(t, lane, t->ir->f32)), type);
    Value bits = as_bits(t, lane);
    int64_t exponent_mask = ((1LL << type->exponent_bits) - 1) << type->fraction_bits;
    Value is_tiny = compare_with(t, LLVMIntEQ, apply_with(t, LLVMAnd, bits, exponent_mask), 0);
    bits = pick(t, is_tiny, apply_with(t, LLVMAnd, bits, (int64_t)(1ULL << (bits_of(bits) - 1))), bits);
    return note_flushed(t, as_type(t, bits, LLVMTypeOf(lane)), type);
}

Value flush(Translator *t, Value lane, const PtxType *type) {
    return flushes(t, type) ? without_subnormal(t, lane, type) : lane;
}

Value clamp_float(Translator *t, Value number) {
    Value zero = float_like(number, 0), one = float_like(number, 1);
    if (has(t, "relu"))
        return pick(t, compare_floats(t, LLVMRealUGT, number, zero), number, zero);
    if (!has(t, "sat"))
        return number;
    number = pick(t, compare_floats(t, LLVMRealOGT, number, zero), number, zero);
    number = pick(t, compare_floats(t, LLVMRealOLT, number, one), number, one);
    map_put(t->arena, &t->body.saturated, number, number);
    return number;
}

Value float_source(Translator *t, size_t index, unsigned lane) {
    const PtxType *type = operand(t, index)->type;
    return decode_float(t, flush(t, lane_of(t, source(t, index), type, lane), type), type);
}

static bool is_constant_above(Value number, double limit) {
    return LLVMIsAConstantFP(number) && fabs(LLVMConstRealGetDouble(number, &(LLVMBool){false})) >= limit;
}

/* Changes the sources to give twice the result. Returns false, and leaves them, unless a result that must be flushed
 * could round up to the least normal number. */
static bool double_sources(Translator *t, Value *x) {
    if (t->type->fraction_bits != F32_FRACTION_BITS || !flushes(t, t->type) || !is(t, "mul|fma|mad|div|rcp") ||
        ptx_has_modifier(t->mnemonic, "approx|full"))
        return false;
    if (is(t, "mul") ? is_constant_above(x[0], 1) || is_constant_above(x[1], 1)
                     : x[2] && is_constant_above(x[2], 0x1p-60))
        return false;
    for (size_t i = 0; i < MAX_SOURCES && x[i]; i += 2)
        x[i] = apply(t, LLVMFMul, x[i], float_like(x[i], is(t, "rcp") ? 0.5 : 2));
    return true;
}

Value flush_result(Translator *t, Value result, Value doubled) {
    return flushes(t, t->type) ? note_flushed(t, BUILTIN(t, "builtin_flush_result", result, doubled), t->type) : result;
}

static Value compute_lanes(Translator *t, FloatOperation *operation) {
    Value lanes[2];
    for (unsigned lane = 0; lane < t->type->lanes; lane++) {
        Value x[MAX_SOURCES] = {0};
        for (size_t i = 0; is_given(t, i + 1); i++)
            x[i] = float_source(t, i + 1, lane);
        Value result = encode_float(t, clamp_float(t, operation(t, x)), t->type, rounding_mode(t), false);
        lanes[lane] = double_sources(t, x) ? flush_result(t, result, operation(t, x)) : flush(t, result, t->type);
    }
    return join(t, lanes, t->type->lanes);
}

static void emit_lanes(Translator *t, FloatOperation *operation) {
    set_result(t, compute_lanes(t, operation));
}

/* Calls builtin_<name>_f32 or _f64, which takes the rounding mode after `count` numbers. */
static Value directed(Translator *t, const char *name, const Value *x, unsigned count, Rounding rounding) {
    Value args[MAX_SOURCES + 1];
    for (unsigned i = 0; i < count; i++)
        args[i] = x[i];
    args[count] = word(t, rounding);
    return call_builtin(t, arena_printf(t->arena, "builtin_%s_f%u", name, bits_of(x[0])), args);
}

static Value negate(Translator *t, Value number) {
    return LLVMBuildFNeg(t->builder, number, "");
}

static Value magnitude(Translator *t, Value number) {
    return INTRINSIC(t, "fabs", number);
}

static Value arithmetic(Translator *t, Value *x) {
    Rounding rounding = rounding_mode(t);
    if (rounding != ROUND_NEAREST)
        return directed(t, is(t, "mul") ? "multiply" : "add", (Value[]){x[0], is(t, "sub") ? negate(t, x[1]) : x[1]}, 2,
                        rounding);
    Value result = apply(t, is(t, "add") ? LLVMFAdd : is(t, "sub") ? LLVMFSub : LLVMFMul, x[0], x[1]);
    if (!has(t, "rn") && !is_narrow(t->type) && LLVMIsAInstruction(result))
        LLVMSetFastMathFlags(result, LLVMFastMathAllowContract);
    return result;
}

void emit_float_arithmetic(Translator *t) {
    emit_lanes(t, arithmetic);
}

/* Whether a number was decoded from these bits. */
static bool is_decoded(Translator *t, Value number, uint32_t bits) {
    return ir_calls_prefix(number, "builtin_decode") && LLVMGetOperand(number, 0) == word(t, bits);
}

/* Before sm_90, CUDA writes a sum, a difference or a product of bf16 as an `fma` with 1, -1 or -0. */
static Value fuse_bfloats(Translator *t, Value *x) {
    enum { ONE = 0x3F80, SIGN = 0x8000 };
    if (is_decoded(t, x[2], SIGN))
        return apply(t, LLVMFMul, x[0], x[1]);
    if (is_decoded(t, x[1], ONE))
        return apply(t, LLVMFAdd, x[0], x[2]);
    return is_decoded(t, x[1], SIGN | ONE) ? apply(t, LLVMFSub, x[2], x[0]) : call_builtin(t, "builtin_fma_bf16", x);
}

static Value fused_multiply_add(Translator *t, Value *x) {
    Rounding rounding = rounding_mode(t);
    if (t->type->exponent_bits < F32_EXPONENT_BITS)
        return call_builtin(t, "builtin_fma_f16", x);
    if (is_narrow(t->type) && rounding == ROUND_NEAREST)
        return fuse_bfloats(t, x);
    if (rounding == ROUND_NEAREST)
        return call_intrinsic(t, "llvm.fma", x);
    if (bits_of(x[0]) == 64)
        return directed(t, "fma", x, 3, rounding);
    return BUILTIN(t, "builtin_fma_f32", x[0], x[1], x[2], word(t, rounding),
                   word(t, map_get(&t->body.saturated, x[0]) != NULL));
}

void emit_fma(Translator *t) {
    emit_lanes(t, fused_multiply_add);
}

/* A GPU has quicker instructions that are off by a unit in the last place. */
static Value approximately(Translator *t, Value result) {
    if (!t->dialect->gpus || !ptx_has_modifier(t->mnemonic, "approx|full") || bits_of(result) != 32 ||
        !LLVMIsAInstruction(result))
        return result;
    LLVMMetadataRef ulps = LLVMValueAsMetadata(LLVMConstReal(t->ir->f32, is(t, "div") ? 2.5 : 1));
    ir_set_metadata(result, "fpmath", &ulps, 1);
    if (is(t, "rsqrt"))
        LLVMSetFastMathFlags(result, LLVMFastMathAllowContract);
    return result;
}

static Value quotient(Translator *t, Value a, Value b) {
    Rounding rounding = rounding_mode(t);
    return rounding == ROUND_NEAREST ? approximately(t, apply(t, LLVMFDiv, a, b))
                                     : directed(t, "divide", (Value[]){a, b}, 2, rounding);
}

static Value divide(Translator *t, Value *x) {
    /* `.approx` multiplies by a reciprocal, which is zero for the largest divisors. */
    if (choice(t, "approx|full") == 0) {
        Value is_huge = compare_floats(t, LLVMRealOGT, magnitude(t, x[1]), float_like(x[1], 0x1p126));
        x[1] = pick(t, is_huge, INTRINSIC(t, "copysign", float_like(x[1], INFINITY), x[1]), x[1]);
    }
    return quotient(t, x[0], x[1]);
}

void emit_float_divide(Translator *t) {
    emit_lanes(t, divide);
}

static Value root(Translator *t, Value *x) {
    has(t, "approx"); /* The nearest number is within every bound. */
    Rounding rounding = rounding_mode(t);
    Value result = x[0];
    if (!is(t, "rcp"))
        result = rounding == ROUND_NEAREST ? approximately(t, INTRINSIC(t, "sqrt", result))
                                           : directed(t, "sqrt", x, 1, rounding);
    return is(t, "sqrt") ? result : quotient(t, float_like(result, 1), result);
}

void emit_root(Translator *t) {
    emit_lanes(t, root);
}

/* Only the upper words of the source and the result count. */
static Value coarse_root(Translator *t, Value *x) {
    const int64_t upper_word = -(1LL << 32);
    Value is_nan = compare_floats(t, LLVMRealUNO, x[0], x[0]);
    x[0] = as_type(t, apply_with(t, LLVMAnd, as_bits(t, x[0]), upper_word), t->ir->f64);
    Value result = root(t, x);
    is_nan = apply(t, LLVMOr, is_nan, compare_floats(t, LLVMRealUNO, result, result));
    Value bits = pick(t, is_nan, ir_i64(t->ir, INT64_MAX), as_bits(t, result));
    return as_type(t, apply_with(t, LLVMAnd, bits, upper_word), t->ir->f64);
}

void emit_coarse_root(Translator *t) {
    emit_lanes(t, coarse_root);
}

static Value approximation(Translator *t, Value *x) {
    return call_builtin(t, arena_printf(t->arena, "builtin_%s", t->mnemonic->form->opcode), x);
}

void emit_approximation(Translator *t) {
    /* The heart of expf(). A subnormal source gives 1 either way, and this builtin never gives a subnormal. */
    if (is(t, "ex2") && !is_narrow(t->type) && flushes(t, t->type))
        set_result(t, BUILTIN(t, "builtin_ex2_ftz", decode_float(t, source(t, 1), t->type)));
    else
        emit_lanes(t, approximation);
}

static Value change_sign(Translator *t, Value *x) {
    if (is(t, "copysign"))
        return INTRINSIC(t, "copysign", x[1], x[0]);
    return is(t, "abs") ? magnitude(t, x[0]) : negate(t, x[0]);
}

void emit_float_sign(Translator *t) {
    emit_lanes(t, change_sign);
}

static Value canonical_nan(Translator *t, Value model) {
    return as_type(t, ir_int(int_type(t, bits_of(model)), UINT64_MAX >> (65 - bits_of(model))), LLVMTypeOf(model));
}

/* A NaN loses unless the instruction says `.NaN`. */
static Value min_or_max(Translator *t, Value a, Value b) {
    Value result = BUILTIN(t, arena_printf(t->arena, "builtin_%s_f%u", t->mnemonic->form->opcode, bits_of(a)), a, b);
    return has(t, "NaN") ? pick(t, compare_floats(t, LLVMRealUNO, a, b), canonical_nan(t, a), result) : result;
}

static Value float_extreme(Translator *t, Value *x) {
    Value result = NULL;
    for (size_t i = 0; i < MAX_SOURCES && x[i]; i++) {
        Value next = has(t, "abs") ? magnitude(t, x[i]) : x[i];
        result = result ? min_or_max(t, result, next) : next;
    }
    return result;
}

/* A NaN among the sources gives its sign too, so that is taken from their bits. */
static Value with_product_sign(Translator *t, Value magnitudes) {
    Value signs = apply(t, LLVMXor, as_bits(t, source(t, 1)), as_bits(t, source(t, 2))), lanes[2];
    for (unsigned lane = 0; lane < t->type->lanes; lane++) {
        Value bits = as_bits(t, lane_of(t, magnitudes, t->type, lane));
        Value sign = apply_with(t, LLVMAnd, lane_of(t, signs, t->type, lane), 1LL << (bits_of(bits) - 1));
        int64_t infinity = ((1LL << t->type->exponent_bits) - 1) << t->type->fraction_bits;
        lanes[lane] = pick(t, compare_with(t, LLVMIntUGT, bits, infinity), bits, apply(t, LLVMOr, bits, sign));
    }
    return join(t, lanes, t->type->lanes);
}

void emit_float_extreme(Translator *t) {
    Value result = compute_lanes(t, float_extreme);
    set_result(t, has(t, "xorsign") ? with_product_sign(t, result) : result);
}
