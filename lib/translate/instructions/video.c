/* The video instructions, which work on the bytes and halves of 32-bit registers. */
#include "translate/translator.h"

#include "ir/packed.h"

#include <string.h>

/* A part of a register. */
typedef struct Part {
    unsigned index, bits;
} Part;

/* Whether the type of the result (0) or of a source (1, 2) is signed. `vset` names only its sources' types. */
static bool is_signed_operand(const Translator *t, unsigned index) {
    unsigned missing = 3 - t->mnemonic->type_count;
    return index >= missing && is_signed(t->mnemonic->types[index - missing]);
}

static Part selected_part(Translator *t, size_t index) {
    const char *selector = operand(t, index)->selector;
    int part = selector ? ptx_word_index("b0|b1|b2|b3|h0|h1", selector) : -1;
    if (selector && part < 0)
        malformed(t, "'.%s' selects no byte or half", selector);
    return part < 0 ? (Part){0, 32} : (Part){(unsigned)part % 4, part < 4 ? 8 : 16};
}

static Value scalar_source(Translator *t, unsigned index, unsigned bits) {
    Part part = selected_part(t, index);
    return resize(t, piece(t, source(t, index), part.index, part.bits), bits, is_signed_operand(t, index));
}

static Value merge(Translator *t, Value into, Value value, Part part) {
    int64_t shift = (int64_t)part.index * part.bits, mask = ((1LL << part.bits) - 1) << shift;
    Value placed = apply_with(t, LLVMAnd, apply_with(t, LLVMShl, resize(t, value, 32, false), shift), mask);
    return apply(t, LLVMOr, apply_with(t, LLVMAnd, into, ~mask), placed);
}

static Value shift_amount(Translator *t, Value amount) {
    if (choice(t, "clamp|wrap") == 0)
        return extreme(t, false, false, amount, like(amount, 32));
    return apply_with(t, LLVMAnd, amount, 31);
}

/* The sources are wide enough that nothing overflows. */
static Value operate(Translator *t, Value a, Value b) {
    if (is(t, "vmin|vmin2|vmin4|vmax|vmax2|vmax4"))
        return extreme(t, is(t, "vmax|vmax2|vmax4"), true, a, b);
    if (is(t, "vset|vset2|vset4"))
        return resize(t, compare_integers(t, a, b, true), bits_of(a), false);
    if (is(t, "vshl|vshr"))
        return apply(t, is(t, "vshl") ? LLVMShl : LLVMAShr, a, shift_amount(t, b));
    Value result = apply(t, is(t, "vadd|vadd2|vadd4|vavrg2|vavrg4") ? LLVMAdd : LLVMSub, a, b);
    if (is(t, "vabsdiff|vabsdiff2|vabsdiff4"))
        return INTRINSIC(t, "abs", result, ir_int(t->ir->i1, false));
    if (!is(t, "vavrg2|vavrg4"))
        return result;
    Value rounding = resize(t, compare_with(t, LLVMIntSGE, result, 0), bits_of(result), false);
    return apply_with(t, LLVMAShr, apply(t, LLVMAdd, result, rounding), 1);
}

static Value saturate_if_asked(Translator *t, Value value, unsigned bits, bool is_signed) {
    return has(t, "sat") ? saturate(t, value, bits, is_signed) : value;
}

void emit_scalar_video(Translator *t) {
    Part part = selected_part(t, 0);
    int second = choice(t, "add|min|max");
    if (second >= 0 ? !is_given(t, 3) || part.bits < 32 : !is_given(t, 3) && part.bits < 32) {
        malformed(t, "a fourth operand goes with either a second operation or a selector on the result");
        return;
    }
    unsigned bits = is(t, "vshl") ? 128 : 64;
    Value a = scalar_source(t, 1, bits), b = scalar_source(t, 2, bits);
    Value result = saturate_if_asked(t, operate(t, a, b), part.bits, is_signed_operand(t, 0));
    if (second >= 0) {
        Value c = resize(t, source(t, 3), bits, is_signed_operand(t, 0));
        result = second == 0 ? apply(t, LLVMAdd, result, c) : extreme(t, second == 2, true, result, c);
    } else if (part.bits < 32) {
        result = merge(t, source(t, 3), result, part);
    }
    set_result(t, resize(t, result, 32, false));
}

void emit_vmad(Translator *t) {
    static const int64_t scales[] = {0, 7, 15};
    bool negates_product = operand(t, 1)->is_negated != operand(t, 2)->is_negated,
         negates_c = operand(t, 3)->is_negated;
    if (negates_product && negates_c)
        malformed(t, "only one of the product and the addend can be negated");
    bool is_signed = is_signed_operand(t, 1) || is_signed_operand(t, 2) || negates_product || negates_c;
    Value a = scalar_source(t, 1, 128), product = apply(t, LLVMMul, a, scalar_source(t, 2, 128));
    Value c = resize(t, source(t, 3), 128, is_signed);
    Value sum = negates_product ? apply(t, LLVMSub, c, product) : apply(t, negates_c ? LLVMSub : LLVMAdd, product, c);
    sum = apply_with(t, LLVMAShr, apply_with(t, LLVMAdd, sum, has(t, "po")), scales[choice(t, "shr7|shr15") + 1]);
    set_result(t, resize(t, saturate_if_asked(t, sum, 32, is_signed), 32, false));
}

/* The digits of a selector such as `b3210`, each below `limit`. Returns NULL after an error. */
static const char *selector_digits(Translator *t, size_t index, unsigned lanes, unsigned limit) {
    static const char *const defaults[2][3] = {{"h10", "h10", "h32"}, {"b3210", "b3210", "b7654"}};
    const char *standard = defaults[lanes == 4][index], *selector = operand(t, index)->selector;
    if (!selector)
        selector = standard;
    size_t count = strlen(selector) - 1;
    bool is_valid = selector[0] == standard[0] && (index == 0 ? count >= 1 : count == lanes);
    for (size_t i = 1; is_valid && i <= count; i++)
        is_valid = (unsigned)(selector[i] - '0') < limit && (index != 0 || i == 1 || selector[i] < selector[i - 1]);
    if (!is_valid)
        malformed(t, "'.%s' is not a selector of this operand", selector);
    return is_valid ? selector + 1 : NULL;
}

static Value simd_source(Translator *t, unsigned index, char digit, unsigned lanes) {
    unsigned part = (unsigned)(digit - '0');
    return resize(t, piece(t, source(t, 1 + part / lanes), part % lanes, 32 / lanes), 32, is_signed_operand(t, index));
}

/* NULL if the whole registers cannot be taken at once. */
static Value operate_on_registers(Translator *t, unsigned bits) {
    bool is_signed = is_signed_operand(t, 1), sums = has(t, "add"), saturates = has(t, "sat");
    bool is_distance = is(t, "vabsdiff2|vabsdiff4");
    if (t->dialect->gpus || is_signed != is_signed_operand(t, 2) ||
        (saturates && is_signed != is_signed_operand(t, 0)) || (sums && !(is_distance && bits == 8)) ||
        (is_distance && saturates && is_signed))
        return NULL;
    Value a = source(t, 1), b = source(t, 2);
    if (is(t, "vadd2|vadd4"))
        return call_packed(t->ir, saturates ? PACKED_ADD_SAT + is_signed : PACKED_ADD, bits, a, b);
    if (is(t, "vsub2|vsub4"))
        return call_packed(t->ir, saturates ? PACKED_SUB_SAT + is_signed : PACKED_SUB, bits, a, b);
    if (is(t, "vmin2|vmin4|vmax2|vmax4"))
        return call_packed(t->ir, (is(t, "vmin2|vmin4") ? PACKED_MIN : PACKED_MAX) + is_signed, bits, a, b);
    if (!is_distance)
        return NULL;
    Value high = call_packed(t->ir, PACKED_MAX + is_signed, bits, a, b);
    Value distances =
        call_packed(t->ir, PACKED_SUB, bits, high, call_packed(t->ir, PACKED_MIN + is_signed, bits, a, b));
    return sums
               ? BUILTIN(t, "builtin_dp4a", distances, word(t, 0x01010101), source(t, 3), word(t, false), word(t, true))
               : distances;
}

void emit_simd_video(Translator *t) {
    unsigned lanes = strchr(t->mnemonic->form->opcode, '4') ? 4 : 2;
    const char *mask = selector_digits(t, 0, lanes, lanes);
    const char *a_parts = selector_digits(t, 1, lanes, 2 * lanes), *b_parts = selector_digits(t, 2, lanes, 2 * lanes);
    if (!mask || !a_parts || !b_parts)
        return;
    bool is_plain =
        strlen(mask) == lanes && strcmp(a_parts, mask) == 0 && strcmp(b_parts, lanes == 4 ? "7654" : "32") == 0;
    Value whole = is_plain ? operate_on_registers(t, 32 / lanes) : NULL, result = whole ?: source(t, 3);
    for (; !whole && *mask; mask++) {
        unsigned lane = (unsigned)(*mask - '0');
        Value a = simd_source(t, 1, a_parts[lanes - 1 - lane], lanes);
        Value b = simd_source(t, 2, b_parts[lanes - 1 - lane], lanes);
        Value value = saturate_if_asked(t, operate(t, a, b), 32 / lanes, is_signed_operand(t, 0));
        result = has(t, "add") ? apply(t, LLVMAdd, result, value) : merge(t, result, value, (Part){lane, 32 / lanes});
    }
    set_result(t, result);
}
