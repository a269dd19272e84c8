/* What becomes of the value that an instruction reads. Each question costs a walk through its function. */
#include "tools/check/checker.h"

enum { MAX_SPECULATED_STEPS = 3 };

static bool names(const PtxOperand *operand, const PtxSymbol *symbol) {
    bool is_found = symbol && operand->symbol == symbol;
    vec_each(item, &operand->items)
        is_found |= names(*item, symbol);
    return is_found;
}

/* Of a vector, the first register. */
static const PtxSymbol *result_of(const PtxStatement *statement) {
    const PtxOperand *result = statement->operands.items[0];
    if (result->kind == PTX_OPERAND_ADDRESS)
        return NULL;
    return (result->items.count ? result->items.items[0] : result)->symbol;
}

static bool reads(const PtxStatement *statement, const PtxSymbol *symbol) {
    for (size_t i = 0; i < statement->operands.count; i++)
        if (names(statement->operands.items[i], symbol) && (i || result_of(statement) != symbol))
            return true;
    return statement->guard && names(statement->guard, symbol);
}

bool is_result_used(const TracedInstruction *instruction) {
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

bool is_value_only_offered(const TracedInstruction *load) {
    if (!load->offering)
        ((TracedInstruction *)load)->offering =
            ptx_word_index("ld", load->statement->mnemonic->form->opcode) >= 0 &&
                    is_only_offered(load->function->ptx, load->statement, MAX_SPECULATED_STEPS)
                ? 1
                : -1;
    return load->offering > 0;
}

/* A compiler can do so only where it knows that the address is valid, and that is never in global memory. */
bool is_speculative(const TracedAccess *access) {
    TracedInstruction *load = (TracedInstruction *)access->info.instruction;
    if (access->form.kind != PROBE_LOAD || access->form.is_strong || access->info.space == OCELOT_SPACE_GLOBAL)
        return false;
    if (!load->speculation) {
        const PtxSymbol *base = load->statement->operands.items[1]->symbol;
        bool is_fixed = access->form.space == PTX_LOCAL || (base && base->kind == PTX_SYMBOL_VARIABLE);
        load->speculation = is_fixed && is_value_only_offered(load) ? 1 : -1;
    }
    return load->speculation > 0;
}
