/* Follows, in probed code, which object each address was derived from, so that an overrun is caught wherever it lands.
 *
 * Each integer register has a shadow, its origin. A value that comes from memory is its own origin if it looks like an
 * address, and an index has origin 0. Origins add and subtract as their values do, so `a + (b - a)`, which compilers
 * write to save a register, has the origin of `b`. LLVM removes the shadows that reach no access. */
#include "translate/translator.h"

/* Linux puts mappings, stacks and position-independent programs in this range. */
#define LOWEST_ADDRESS (INT64_C(1) << 44)
#define ADDRESS_LIMIT (INT64_C(1) << 47)

static bool may_hold_address(const PtxType *type) {
    return (type->bits == 32 || type->bits == 64) && type->kind != PTX_FLOAT && type->lanes == 1;
}

static const PtxSymbol *shadow_of(Translator *t, const PtxSymbol *symbol) {
    PtxSymbol *shadow = map_get(&t->body.shadows, symbol);
    if (!shadow) {
        shadow = arena_clone(t->arena, PtxSymbol,
                             &(PtxSymbol){.name = "origin", .owner = t->body.function, .type = ptx_type("u64")});
        map_put(t->arena, &t->body.shadows, symbol, shadow);
    }
    return shadow;
}

/* A variable's origin is its second byte, which cannot be taken for the end of its neighbour. */
Value origin_of(Translator *t, const PtxOperand *operand) {
    const PtxSymbol *symbol = operand->symbol;
    if (symbol && symbol->kind == PTX_SYMBOL_REGISTER && may_hold_address(symbol->type))
        return read_register(t, shadow_of(t, symbol));
    if (symbol && symbol->kind == PTX_SYMBOL_VARIABLE && !ptx_is_image_reference(symbol))
        return apply_with(t, LLVMAdd, generic_address(t, symbol_pointer(t, symbol)), 1);
    return ir_i64(t->ir, 0);
}

static Value source_origin(Translator *t, size_t index) {
    return origin_of(t, operand(t, index));
}

/* An `and` that aligns an address, as against one that takes its low bits. */
static bool keeps_high_bits(const PtxOperand *mask) {
    return mask->kind == PTX_OPERAND_INTEGER && mask->value >> (mask->type->bits - 1) & 1;
}

Value derive_origin(Translator *t) {
    if (!t->options->probes || !t->type || !may_hold_address(t->type) || t->mnemonic->vector_length > 1)
        return NULL;
    if (is(t, "mov|cvta|cvt"))
        return operand(t, 0)->kind == PTX_OPERAND_VECTOR || operand(t, 1)->kind == PTX_OPERAND_VECTOR
                   ? NULL
                   : source_origin(t, 1);
    if (is(t, "add|sub|or|xor"))
        return apply(t, is(t, "sub") ? LLVMSub : LLVMAdd, source_origin(t, 1), source_origin(t, 2));
    if (is(t, "neg|not"))
        return LLVMBuildNeg(t->builder, source_origin(t, 1), "");
    if (is(t, "selp"))
        return pick(t, source(t, 3), source_origin(t, 1), source_origin(t, 2));
    if (is(t, "mad"))
        return source_origin(t, 3);
    if (is(t, "and") && keeps_high_bits(operand(t, 2)))
        return source_origin(t, 1);
    return is(t, "and|mul|shl|shr|div|rem") ? ir_i64(t->ir, 0) : NULL;
}

static Value own_origin(Translator *t, Value value) {
    if (bits_of(value) < 64)
        return ir_i64(t->ir, 0);
    Value above_lowest = apply_with(t, LLVMSub, value, LOWEST_ADDRESS);
    return pick(t, compare_with(t, LLVMIntULT, above_lowest, ADDRESS_LIMIT - LOWEST_ADDRESS), value, like(value, 0));
}

void write_origin(Translator *t, const PtxSymbol *symbol, Value value) {
    if (t->options->probes && may_hold_address(symbol->type))
        assign_register(t, shadow_of(t, symbol), t->body.origin ?: own_origin(t, value));
}
