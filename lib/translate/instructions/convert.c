/* `cvt`. */
#include "translate/translator.h"

#include <math.h>

static const PtxType *source_type(const Translator *t) {
    return t->mnemonic->types[1];
}

/* The bits of an integer type that are not its sign. */
static unsigned magnitude_bits(const PtxType *type) {
    return type->bits - is_signed(type);
}

static uint64_t highest(const PtxType *type) {
    return UINT64_MAX >> (64 - magnitude_bits(type));
}

static Value clamp_integer(Translator *t, Value value, const PtxType *from, const PtxType *to) {
    if (is_signed(from) && (!is_signed(to) || to->bits < from->bits))
        value = extreme(t, true, true, value, like(value, is_signed(to) ? (int64_t)~highest(to) : 0));
    if (magnitude_bits(to) < magnitude_bits(from))
        value = extreme(t, false, is_signed(from), value, like(value, (int64_t)highest(to)));
    return value;
}

void emit_convert_integer(Translator *t) {
    Value value = source(t, 1);
    if (has(t, "sat"))
        value = clamp_integer(t, value, source_type(t), t->type);
    set_result(t, resize(t, value, t->type->bits, is_signed(source_type(t))));
}

void emit_pack(Translator *t) {
    Value pieces[2];
    for (unsigned i = 0; i < 2; i++)
        pieces[i] = resize(t, clamp_integer(t, source(t, 2 - i), source_type(t), t->type), t->type->bits, false);
    Value packed = resize(t, join(t, pieces, 2), 32, false);
    if (is_given(t, 3))
        packed = apply(t, LLVMOr, packed, apply_with(t, LLVMShl, source(t, 3), 2LL * t->type->bits));
    set_result(t, packed);
}

static Value round_to_whole(Translator *t, Value number) {
    static const char *const names[] = {"llvm.roundeven", "llvm.trunc", "llvm.floor", "llvm.ceil"};
    int mode = choice(t, "rni|rzi|rmi|rpi");
    return mode < 0 ? number : call_intrinsic(t, names[mode], &number);
}

/* Clamps before it converts, since LLVM's conversion of a number out of range is poison. */
void emit_float_to_integer(Translator *t) {
    const PtxType *to = t->type;
    Value number = float_source(t, 1, 0);
    Value whole = has(t, "rzi") ? number : round_to_whole(t, number);
    double limit = ldexp(1, (int)magnitude_bits(to));
    Value lowest = float_like(number, is_signed(to) ? -limit : 0);
    whole = pick(t, compare_floats(t, LLVMRealOGT, whole, lowest), whole, lowest);
    bool holds_highest = to->bits < bits_of(number);
    Value top = float_like(number, holds_highest ? limit - 1 : limit);
    Value is_below = compare_floats(t, LLVMRealOLT, whole, top);
    whole = pick(t, is_below, whole, holds_highest ? top : float_like(number, 0));
    LLVMOpcode opcode = is_signed(to) || to->bits < 32 ? LLVMFPToSI : LLVMFPToUI;
    Value result = LLVMBuildCast(t->builder, opcode, whole, int_type(t, to->bits < 32 ? 32 : to->bits), "");
    if (!holds_highest)
        result = pick(t, is_below, result, like(result, (int64_t)highest(to)));
    result = resize(t, result, to->bits, false);
    /* So far a NaN has become the lowest number. */
    bool nan_has_top_bit = source_type(t)->bits == 64 || to->bits == 64;
    if (nan_has_top_bit != is_signed(to))
        result = pick(t, compare_floats(t, LLVMRealUNO, number, number),
                      like(result, (int64_t)((uint64_t)nan_has_top_bit << (to->bits - 1))), result);
    set_result(t, result);
}

static Value to_nearest_float(Translator *t, Value integer, LLVMTypeRef type) {
    return LLVMBuildCast(t->builder, is_signed(source_type(t)) ? LLVMSIToFP : LLVMUIToFP, integer, type, "");
}

void emit_integer_to_float(Translator *t) {
    const PtxType *from = source_type(t);
    Rounding rounding = rounding_mode(t);
    Value integer = source(t, 1), number;
    if (t->type->bits >= 32 && rounding == ROUND_NEAREST)
        number = to_nearest_float(t, integer, llvm_type(t, t->type));
    else if (from->bits < 64)
        number = to_nearest_float(t, integer, from->bits < 32 ? t->ir->f32 : t->ir->f64);
    else
        number = BUILTIN(t, "builtin_integer_to_f64", integer, word(t, is_signed(from)),
                         word(t, t->type->bits == 64 ? rounding : ROUND_ODD));
    set_result(t, encode_float(t, clamp_float(t, number), t->type, rounding, false));
}

/* Of two sources, the first fills the upper lane. */
void emit_convert_float(Translator *t) {
    Value lanes[2];
    for (unsigned lane = 0; lane < t->type->lanes; lane++) {
        Value number = is_given(t, 2) ? float_source(t, 2 - lane, 0) : float_source(t, 1, lane);
        number = clamp_float(t, round_to_whole(t, number));
        Value result = encode_float(t, number, t->type, rounding_mode(t), has(t, "satfinite"));
        if (bits_of(number) == 64 && t->type->fraction_bits == F32_FRACTION_BITS)
            lanes[lane] = flush_result(
                t, result, encode_float(t, apply(t, LLVMFAdd, number, number), t->type, rounding_mode(t), false));
        else
            lanes[lane] = flush(t, result, t->type);
    }
    set_result(t, join(t, lanes, t->type->lanes));
}
