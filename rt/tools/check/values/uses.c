/* What becomes of the value that an instruction reads. Each question costs a walk through its function. */
#include "tools/check/checker.h"

enum { MAX_SPECULATED_STEPS = 3, MAX_COPYING_STEPS = 6 };

bool has_result(const PtxStatement *statement) {
    return statement->mnemonic && statement->mnemonic->form->operands[0] == '=';
}

static bool names(const PtxOperand *operand, const PtxSymbol *symbol) {
    bool is_found = symbol && operand->symbol == symbol;
    vec_each(item, &operand->items)
        is_found |= names(*item, symbol);
    return is_found;
}

/* Of a vector, the first register. */
static const PtxSymbol *result_of(const PtxStatement *statement) {
    if (!has_result(statement))
        return NULL;
    const PtxOperand *result = statement->operands.items[0];
    return (result->items.count ? result->items.items[0] : result)->symbol;
}

static bool reads(const PtxStatement *statement, const PtxSymbol *symbol) {
    for (size_t i = 0; i < statement->operands.count; i++)
        if (names(statement->operands.items[i], symbol) && (i || result_of(statement) != symbol))
            return true;
    return statement->guard && names(statement->guard, symbol);
}

static bool is_result_used(const TracedInstruction *instruction) {
    const PtxSymbol *result = result_of(instruction->statement);
    vec_each(statement, &instruction->function->ptx->body)
        if (reads(statement, result))
            return true;
    return false;
}

/* `and.pred` and `or.pred` are how `&&` and `||` choose. */
static bool chooses(const PtxMnemonic *mnemonic) {
    return ptx_word_index("selp", mnemonic->form->opcode) >= 0 ||
           (ptx_word_index("and|or", mnemonic->form->opcode) >= 0 && ptx_has_modifier(mnemonic, "pred"));
}

static bool is_only_offered(const PtxFunction *function, const PtxStatement *source, unsigned steps) {
    const PtxSymbol *value = result_of(source);
    bool is_used = false;
    vec_each(user, &function->body) {
        if (!value || user == source || !reads(user, value))
            continue;
        is_used = true;
        bool decides = user->operands.count > 3 && names(user->operands.items[3], value);
        if (chooses(user->mnemonic)
                ? decides
                : !steps || user->mnemonic->form->kind != PTX_FORM_PURE || !is_only_offered(function, user, steps - 1))
            return false;
    }
    return is_used;
}

static bool is_value_only_offered(const TracedInstruction *load) {
    return has_opcode(load->statement, "ld") &&
           is_only_offered(load->function->ptx, load->statement, MAX_SPECULATED_STEPS);
}

static bool may_be_speculated(const TracedInstruction *load) {
    if (!has_opcode(load->statement, "ld"))
        return false;
    const PtxSymbol *base = load->statement->operands.items[1]->symbol;
    bool is_fixed = load->statement->mnemonic->spaces[0] == PTX_LOCAL || (base && base->kind == PTX_SYMBOL_VARIABLE);
    return is_fixed && has_trait(load, TRAIT_IS_ONLY_OFFERED);
}

static bool moves_bits(const PtxStatement *statement, bool packs_bytes) {
    const PtxMnemonic *mnemonic = statement->mnemonic;
    if (has_opcode(statement, "cvt"))
        return packs_bytes && ptx_is_integer(mnemonic->types[0]) && ptx_is_integer(mnemonic->types[1]);
    return has_opcode(statement, "mov|selp|shfl|prmt|bfi") || (packs_bytes && has_opcode(statement, "shl|shr|and|or"));
}

static bool is_only_stored(const PtxFunction *function, const PtxOperand *value, bool packs_bytes, unsigned steps) {
    if (value->kind == PTX_OPERAND_PAIR)
        return is_only_stored(function, value->items.items[0], packs_bytes, steps);
    vec_each(item, &value->items)
        if (!is_only_stored(function, *item, packs_bytes, steps))
            return false;
    vec_each(user, &function->body) {
        bool is_read = false;
        for (size_t i = has_result(user); i < user->operands.count; i++)
            is_read |= names(user->operands.items[i], value->symbol);
        if (is_read &&
            (has_opcode(user, "st") ? names(user->operands.items[0], value->symbol)
                                    : !steps || !moves_bits(user, packs_bytes) ||
                                          !is_only_stored(function, user->operands.items[0], packs_bytes, steps - 1)))
            return false;
    }
    return true;
}

/* The compiler may gather bytes into words on their way. */
static bool is_only_copied(const TracedInstruction *load) {
    const PtxStatement *statement = load->statement;
    return has_opcode(statement, "ld") && is_only_stored(load->function->ptx, statement->operands.items[0],
                                                         statement->mnemonic->types[0]->bits == 8, MAX_COPYING_STEPS);
}

/* Adding 0 is how programs poll. */
static bool takes_ticket(const TracedInstruction *instruction) {
    const PtxStatement *statement = instruction->statement;
    if (!has_opcode(statement, "atom") || !ptx_has_modifier(statement->mnemonic, "add|inc|dec") ||
        !ptx_is_integer(statement->mnemonic->types[0]))
        return false;
    const PtxOperand *step = statement->operands.items[2]->items.items[0];
    return (step->kind != PTX_OPERAND_INTEGER || step->value) && has_trait(instruction, TRAIT_RESULT_IS_USED);
}

void learn_trait(TracedInstruction *instruction, Trait trait) {
    static bool (*const tests[])(const TracedInstruction *) = {
        [TRAIT_RESULT_IS_USED] = is_result_used, [TRAIT_IS_ONLY_OFFERED] = is_value_only_offered,
        [TRAIT_IS_ONLY_COPIED] = is_only_copied, [TRAIT_IS_SPECULATIVE] = may_be_speculated,
        [TRAIT_TAKES_TICKET] = takes_ticket,
    };
    bool has_it = tests[trait](instruction);
    instruction->traits |= (uint8_t)(has_it << trait);
    instruction->known_traits |= (uint8_t)(1U << trait);
}
