/* Integer arithmetic. */
#include "translate/translator.h"

/* The condition code is a register that no PTX can name. */
static const PtxType carry_type = {.name = "pred", .kind = PTX_PREDICATE, .bits = 1, .lanes = 1};
static const PtxFunction any_function;
static const PtxSymbol carry_flag = {.name = "carry", .type = &carry_type, .owner = &any_function};

typedef Value LaneOperation(Translator *t, Value a, Value b);

static void emit_lanes(Translator *t, LaneOperation *operation) {
    Value a = source(t, 1), b = source(t, 2), lanes[2];
    for (unsigned i = 0; i < t->type->lanes; i++)
        lanes[i] = operation(t, lane_of(t, a, t->type, i), lane_of(t, b, t->type, i));
    set_result(t, join(t, lanes, t->type->lanes));
}

static Value add(Translator *t, Value a, Value b) {
    if (has(t, "sat"))
        return is(t, "sub") ? INTRINSIC(t, "ssub.sat", a, b) : INTRINSIC(t, "sadd.sat", a, b);
    return apply(t, is(t, "sub") ? LLVMSub : LLVMAdd, a, b);
}

void emit_add(Translator *t) {
    emit_lanes(t, add);
}

static Value min_or_max(Translator *t, Value a, Value b) {
    Value result = extreme(t, is(t, "max"), is_signed(t->type), a, b);
    return has(t, "relu") ? extreme(t, true, true, result, like(result, 0)) : result;
}

void emit_extreme(Translator *t) {
    emit_lanes(t, min_or_max);
}

static Value wide_product(Translator *t, Value a, Value b, unsigned bits) {
    a = resize(t, a, bits, is_signed(t->type));
    return apply(t, LLVMMul, a, resize(t, b, bits, is_signed(t->type)));
}

static Value product(Translator *t) {
    Value a = source(t, 1), b = source(t, 2);
    if (has(t, "lo"))
        return apply(t, LLVMMul, a, b);
    Value whole = wide_product(t, a, b, 2 * t->type->bits);
    return has(t, "hi") ? piece(t, whole, 1, t->type->bits) : whole;
}

static void accumulate(Translator *t, Value product) {
    set_result(t, is_given(t, 3) ? add(t, product, source(t, 3)) : product);
}

void emit_multiply(Translator *t) {
    accumulate(t, product(t));
}

static Value low_24_bits(Translator *t, size_t index) {
    return apply_with(t, is_signed(t->type) ? LLVMAShr : LLVMLShr, apply_with(t, LLVMShl, source(t, index), 8), 8);
}

void emit_multiply24(Translator *t) {
    Value a = low_24_bits(t, 1), b = low_24_bits(t, 2);
    if (choice(t, "lo|hi") == 0)
        accumulate(t, apply(t, LLVMMul, a, b));
    else
        accumulate(t, resize(t, apply_with(t, LLVMLShr, wide_product(t, a, b, 64), 16), 32, false));
}

/* After a subtraction the flag is set if there was no borrow. That shows only in a chain that mixes `addc` and `subc`,
 * as nvcc's 128-bit division does. */
static Value borrow_or_carry(Translator *t, Value flag) {
    return is(t, "sub|subc") ? invert(t, flag) : flag;
}

/* It shows in the top bits of the operands and the result. That takes vectors less than two comparisons do. */
static Value carry_out(Translator *t, Value a, Value b, Value result, bool subtracts) {
    a = subtracts ? invert(t, a) : a;
    Value passed = apply(t, LLVMAnd, apply(t, LLVMOr, a, b), subtracts ? result : invert(t, result));
    return compare_with(t, LLVMIntSLT, apply(t, LLVMOr, apply(t, LLVMAnd, a, b), passed), 0);
}

void emit_carry(Translator *t) {
    bool multiplies = is(t, "mad|madc"), subtracts = is(t, "sub|subc");
    LLVMOpcode opcode = subtracts ? LLVMSub : LLVMAdd;
    Value a = multiplies ? product(t) : source(t, 1), b = source(t, multiplies ? 3 : 2);
    Value result = apply(t, opcode, a, b);
    if (is(t, "addc|subc|madc")) {
        Value carry_in = borrow_or_carry(t, read_register(t, &carry_flag));
        result = apply(t, opcode, result, resize(t, carry_in, t->type->bits, false));
    }
    if (has(t, "cc"))
        write_register(t, &carry_flag, borrow_or_carry(t, carry_out(t, a, b, result, subtracts)));
    set_result(t, result);
}

void emit_sad(Translator *t) {
    Value a = source(t, 1), b = source(t, 2);
    Value high = extreme(t, true, is_signed(t->type), a, b), low = extreme(t, false, is_signed(t->type), a, b);
    accumulate(t, apply(t, LLVMSub, high, low));
}

/* x86 traps on a divisor of 0, and of -1 under the lowest number. A quotient by 0 is all ones, and the remainder is
 * the dividend. */
void emit_divide(Translator *t) {
    static const LLVMOpcode opcodes[2][2] = {{LLVMURem, LLVMSRem}, {LLVMUDiv, LLVMSDiv}};
    Value a = source(t, 1), b = source(t, 2);
    bool is_quotient = is(t, "div");
    Value is_zero = compare_with(t, LLVMIntEQ, b, 0);
    Value negates = is_signed(t->type) ? compare_with(t, LLVMIntEQ, b, -1) : ir_int(t->ir->i1, false);
    Value divisor = pick(t, is_zero, like(b, 1), pick(t, negates, like(b, 1), b));
    Value result = apply(t, opcodes[is_quotient][is_signed(t->type)], a, divisor);
    if (is_quotient && is_signed(t->type)) {
        /* A choice between -a and the quotient would hide that neighbouring threads mostly have the same one. */
        Value sign = LLVMBuildSExt(t->builder, negates, LLVMTypeOf(a), "");
        result = apply(t, LLVMSub, apply(t, LLVMXor, result, sign), sign);
    }
    set_result(t, pick(t, is_zero, is_quotient ? like(a, -1) : a, result));
}

void emit_abs(Translator *t) {
    set_result(t, INTRINSIC(t, "abs", source(t, 1), ir_int(t->ir->i1, false)));
}

void emit_neg(Translator *t) {
    set_result(t, LLVMBuildNeg(t->builder, source(t, 1), ""));
}

static Value dot_halves(Translator *t, Value a, Value b, Value sum) {
    unsigned first_byte = choice(t, "lo|hi") == 1 ? 2 : 0;
    for (unsigned i = 0; i < 2; i++) {
        Value x = resize(t, piece(t, a, i, 16), 32, is_signed(t->mnemonic->types[0]));
        Value y = resize(t, piece(t, b, first_byte + i, 8), 32, is_signed(t->mnemonic->types[1]));
        sum = apply(t, LLVMAdd, sum, apply(t, LLVMMul, x, y));
    }
    return sum;
}

void emit_dot_product(Translator *t) {
    Value a = source(t, 1), b = source(t, 2), sum = source(t, 3);
    if (is(t, "dp2a"))
        set_result(t, dot_halves(t, a, b, sum));
    else
        set_result(t, BUILTIN(t, "builtin_dp4a", a, b, sum, word(t, is_signed(t->mnemonic->types[0])),
                              word(t, is_signed(t->mnemonic->types[1]))));
}
