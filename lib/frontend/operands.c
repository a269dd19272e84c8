/* Checks an instruction's operands against its row of ops.def, and brings them to one shape. */
#include "frontend/parse.h"

#include <ctype.h>
#include <string.h>

enum { MAX_RULES = 8, MAX_TYPE_NAME = 16 };

/* One operand of a row. */
typedef struct Rule {
    const char *text; /* Starts with its prefixes. */
    size_t prefix_length;
    char name[MAX_TYPE_NAME];
    const PtxType *type;
    char count; /* 'v', 'n' or NUL. */
    bool may_be_paired, is_optional, is_present;
    bool is_piece; /* Of a packed value. */
} Rule;

static bool has_prefix(const Rule *rule, char prefix) {
    return memchr(rule->text, prefix, rule->prefix_length) != NULL;
}

static const PtxType *type_of_rule(const char *name, const PtxMnemonic *mnemonic) {
    if (isdigit(name[0]))
        return mnemonic->types[name[0] - '0'];
    if (strcmp(name, "wide") == 0 && mnemonic->types[0])
        return ptx_sized_type(mnemonic->types[0]->kind, 2 * mnemonic->types[0]->bits);
    return ptx_type(name);
}

static Rule read_rule(const char *text, const PtxMnemonic *mnemonic) {
    Rule rule = {.text = text, .prefix_length = strspn(text, "=#-.+&%^"), .is_present = true};
    text += rule.prefix_length;
    size_t length = strcspn(text, "*|?,");
    memcpy(rule.name, text, length);
    rule.type = type_of_rule(rule.name, mnemonic);
    text += length;
    if (*text == '*')
        rule.count = text[1];
    text += strspn(text, "*vn");
    rule.may_be_paired = *text == '|';
    if (*text == '?' && isalpha(text[1]))
        rule.is_present = ptx_has_modifier(mnemonic, text + 1);
    else
        rule.is_optional = *text == '?';
    return rule;
}

/* The ISA's type rules: bits go with anything of their size, and signed goes with unsigned. */
static bool fits(const PtxType *declared, const PtxType *wanted, bool may_be_wider) {
    if (declared == wanted)
        return true;
    if (declared->kind == PTX_PREDICATE || wanted->kind == PTX_PREDICATE)
        return false;
    bool holds_integers = ptx_is_integer(declared) || declared->lanes > 1;
    bool is_compatible =
        declared->kind == PTX_BITS || wanted->kind == PTX_BITS || (holds_integers && ptx_is_integer(wanted));
    return is_compatible && (declared->bits == wanted->bits || (may_be_wider && declared->bits > wanted->bits));
}

static void check_register(Parser *p, PtxOperand *operand, const Rule *rule) {
    const PtxSymbol *symbol = operand->symbol;
    if (has_prefix(rule, '^') && symbol->type->kind == PTX_PREDICATE)
        operand->type = symbol->type;
    /* Old code reads special registers at 16 bits, and `%gridid` at 32. */
    bool is_special = symbol->kind == PTX_SYMBOL_SPECIAL;
    if (is_special && has_prefix(rule, '='))
        parse_error(p, operand->loc, "'%s' cannot be written", operand->name);
    else if (!fits(symbol->type, operand->type, has_prefix(rule, '+') || is_special))
        parse_error(p, operand->loc, "'%s' has type '.%s', but '.%s' is needed here", operand->name, symbol->type->name,
                    operand->type->name);
    else if (operand->items.count || (operand->value && has_prefix(rule, '=')))
        parse_error(p, operand->loc, "this register cannot have an offset or an index");
    else if (operand->value && !ptx_is_integer(operand->type))
        parse_error(p, operand->loc, "an offset on a '.%s' operand is not supported", operand->type->name);
}

/* Turns `array[3]` into an offset, and leaves the register of `array[r + 3]` as the only item. */
static void check_index(Parser *p, PtxOperand *operand) {
    if (!operand->items.count)
        return;
    PtxOperand *index = operand->items.items[0];
    if (!resolve_name(p, index))
        return;
    bool is_register = index->kind == PTX_OPERAND_NAME && index->symbol->kind == PTX_SYMBOL_REGISTER;
    if (!operand->symbol->is_array) {
        parse_error(p, operand->loc, "'%s' is not an array", operand->name);
    } else if (is_register && ptx_is_integer(index->symbol->type)) {
        check_typed_operand(p, index, "0", index->symbol->type);
    } else if (index->kind == PTX_OPERAND_INTEGER) {
        operand->value += index->value * (operand->symbol->type->bits / 8) * operand->symbol->vector_length;
        operand->items.count = 0;
    } else {
        parse_error(p, index->loc, "an index must be an integer or an integer register");
    }
}

static void check_symbol_address(Parser *p, PtxOperand *operand, const Rule *rule) {
    PtxSymbol *symbol = operand->symbol;
    if (!has_prefix(rule, '&') || (symbol->kind != PTX_SYMBOL_VARIABLE && symbol->kind != PTX_SYMBOL_FUNCTION))
        parse_error(p, operand->loc, "'%s' is not a register", operand->name);
    else if (!ptx_is_integer(operand->type) || operand->type->bits < 16 || operand->type->bits > 64)
        parse_error(p, operand->loc, "an address cannot have type '.%s'", operand->type->name);
    else
        check_index(p, operand);
    symbol->is_address_taken = true;
}

static bool check_decorations(Parser *p, const PtxOperand *operand, const Rule *rule) {
    bool reads_predicate = rule->type && rule->type->kind == PTX_PREDICATE && !has_prefix(rule, '=');
    if (operand->is_inverted && !reads_predicate)
        parse_error(p, operand->loc, "'!' applies only to a predicate that is read");
    else if (operand->is_negated && !has_prefix(rule, '-'))
        parse_error(p, operand->loc, "this operand cannot be negated");
    else if (operand->selector && !has_prefix(rule, '.'))
        parse_error(p, operand->loc, "'%s' has no element '.%s'", operand->name, operand->selector);
    else if (operand->address_byte)
        parse_error(p, operand->loc, "a mask is allowed only in an initializer");
    else
        return true;
    return false;
}

static void check_scalar(Parser *p, PtxOperand *operand, const Rule *rule) {
    *operand = *without_parentheses(operand);
    if (!resolve_name(p, operand) || !check_decorations(p, operand, rule))
        return;
    operand->type = rule->type;
    bool is_written = has_prefix(rule, '=');
    if (is_constant(operand) && !is_written)
        convert_constant(p, operand, rule->type);
    else if (has_prefix(rule, '#'))
        parse_error(p, operand->loc, "expected a constant");
    else if (operand->kind == PTX_OPERAND_SINK &&
             (is_written || rule->is_piece || (rule->count == 'v' && has_prefix(rule, '+'))))
        return;
    else if (operand->kind != PTX_OPERAND_NAME)
        parse_error(p, operand->loc, is_written ? "expected a register" : "expected a register or a constant");
    else if (operand->symbol->kind == PTX_SYMBOL_REGISTER || operand->symbol->kind == PTX_SYMBOL_SPECIAL)
        check_register(p, operand, rule);
    else
        check_symbol_address(p, operand, rule);
}

static void check_packed(Parser *p, PtxOperand *vector, Rule rule) {
    size_t count = vector->items.count;
    if (rule.type->kind != PTX_BITS || (count != 2 && count != 4) || rule.type->bits / count < 8) {
        parse_error(p, vector->loc, "%zu values cannot be packed into '.%s'", count, rule.type->name);
        return;
    }
    vector->type = rule.type;
    rule.type = ptx_sized_type(PTX_BITS, rule.type->bits / (unsigned)count);
    rule.is_piece = true;
    vec_each(item, &vector->items)
        check_scalar(p, *item, &rule);
}

static bool is_register_of(Parser *p, PtxOperand *operand, unsigned bits) {
    return resolve_name(p, operand) && operand->kind == PTX_OPERAND_NAME &&
           operand->symbol->kind == PTX_SYMBOL_REGISTER && operand->symbol->type->bits == bits;
}

/* To ptxas, one register of bits makes the whole vector one of bits. The ISA says nothing of a constant there. */
static void check_elements(Parser *p, PtxOperand *vector, const Rule *rule) {
    const PtxType *type = rule->type;
    Rule as_bits = *rule;
    vec_each(item, &vector->items)
        if (is_register_of(p, *item, type->bits) && (*item)->symbol->type->kind == PTX_BITS)
            as_bits.type = (*item)->symbol->type;
    vec_each(item, &vector->items) {
        if (as_bits.type != type && is_constant(*item) &&
            ((*item)->kind == PTX_OPERAND_INTEGER) == (type->kind == PTX_FLOAT)) {
            parse_error(p, (*item)->loc, "such a constant is not supported in a vector of '.%s'", type->name);
            continue;
        }
        check_scalar(p, *item, is_register_of(p, *item, type->bits) && !(*item)->value ? &as_bits : rule);
        (*item)->type = type;
    }
}

/* Whatever may be a vector becomes one, even if it has one element. Nothing else stays one, unless it is packed. */
static void check_value(Parser *p, PtxOperand *operand, const Rule *rule, unsigned vector_length) {
    if (!resolve_name(p, operand))
        return;
    if (operand->kind == PTX_OPERAND_VECTOR && operand->items.count == 1 && !rule->count)
        *operand = *operand->items.items[0];
    if (operand->kind == PTX_OPERAND_VECTOR && has_prefix(rule, '%')) {
        check_packed(p, operand, *rule);
        return;
    }
    if (!rule->count) {
        check_scalar(p, operand, rule);
        return;
    }
    if (operand->kind != PTX_OPERAND_VECTOR) {
        PtxOperand *element = arena_clone(p->arena, PtxOperand, operand);
        *operand = (PtxOperand){.kind = PTX_OPERAND_VECTOR, .loc = element->loc};
        for (unsigned i = 0; i < (element->kind == PTX_OPERAND_SINK ? vector_length : 1); i++)
            append_item(p, operand, element);
    }
    if (rule->count == 'v' && operand->items.count != vector_length)
        parse_error(p, operand->loc, "expected %u value%s, not %zu", vector_length, vector_length == 1 ? "" : "s",
                    operand->items.count);
    operand->type = rule->type;
    check_elements(p, operand, rule);
}

void check_typed_operand(Parser *p, PtxOperand *operand, const char *rule, const PtxType *type) {
    Rule parsed = read_rule(rule, &(PtxMnemonic){.types = {type}});
    if (parsed.count)
        check_value(p, operand, &parsed, 1);
    else
        check_scalar(p, operand, &parsed);
}

/* Leaves the base, with its offset, in place of the brackets. */
static void check_address(Parser *p, PtxOperand *operand, const Rule *rule, PtxSpace space) {
    if (operand->kind == PTX_OPERAND_ADDRESS && operand->items.count == 1) {
        *operand = *without_parentheses(operand->items.items[0]);
    } else if (operand->kind != PTX_OPERAND_ERROR && (operand->kind != PTX_OPERAND_NAME || !operand->items.count)) {
        parse_error(p, operand->loc, "expected an address in brackets");
        return;
    }
    if (!resolve_name(p, operand) || !check_decorations(p, operand, rule) || operand->kind == PTX_OPERAND_INTEGER)
        return;
    const PtxSymbol *base = operand->kind == PTX_OPERAND_NAME ? operand->symbol : NULL;
    bool is_register = base && base->kind == PTX_SYMBOL_REGISTER && !operand->items.count;
    if (is_register && ptx_is_integer(base->type) && base->type->bits <= 64)
        operand->type = base->type;
    else if (!base || base->kind != PTX_SYMBOL_VARIABLE)
        parse_error(p, operand->loc, "an address must be a variable, an integer register or an integer");
    else if (space != PTX_GENERIC && space != base->space && (space != PTX_LOCAL || base->space != PTX_PARAM))
        parse_error(p, operand->loc, "'%s' is in '.%s', not '.%s'", operand->name, ptx_space_name(base->space),
                    ptx_space_name(space));
    else
        check_index(p, operand);
}

static void check_targets(Parser *p, PtxOperand *operand) {
    if (resolve_name(p, operand) &&
        (operand->kind != PTX_OPERAND_NAME || operand->symbol->kind != PTX_SYMBOL_BRANCH_TARGETS))
        parse_error(p, operand->loc, "expected the label of a '.branchtargets' list");
}

static void check_operand(Parser *p, const PtxMnemonic *mnemonic, PtxOperand *operand, const Rule *rule, size_t index) {
    if (rule->may_be_paired && operand->kind == PTX_OPERAND_PAIR) {
        check_value(p, operand->items.items[0], rule, mnemonic->vector_length);
        check_typed_operand(p, operand->items.items[1], "=pred", NULL);
    } else if (rule->type) {
        check_value(p, operand, rule, mnemonic->vector_length);
    } else if (strcmp(rule->name, "[]") == 0) {
        check_address(p, operand, rule, mnemonic->spaces[mnemonic->space_count == 2 && index == 1]);
    } else if (ptx_word_index("image|texel", rule->name) >= 0) {
        check_image(p, operand, strcmp(rule->name, "texel") == 0);
    } else if (strcmp(rule->name, "label") == 0) {
        resolve_label_later(p, operand);
    } else {
        check_targets(p, operand);
    }
}

static size_t read_rules(const PtxMnemonic *mnemonic, Rule rules[MAX_RULES]) {
    size_t count = 0;
    for (const char *text = mnemonic->form->operands; *text; text += strspn(text, ", ")) {
        rules[count++] = read_rule(text, mnemonic);
        text += strcspn(text, ",");
    }
    return count;
}

static bool check_count(Parser *p, const PtxStatement *instruction, size_t least, size_t most) {
    size_t given = instruction->operands.count;
    if (given >= least && given <= most)
        return true;
    const char *range = least == most ? "" : arena_printf(p->arena, "%zu or ", least);
    parse_error(p, instruction->loc, "'%s' takes %s%zu operand%s, not %zu", instruction->mnemonic->text, range, most,
                most == 1 ? "" : "s", given);
    return false;
}

/* Of an optional vector and an optional scalar after it, a lone scalar is the second. */
static bool is_left_out(Parser *p, const Rule *rule, PtxOperand *const *next, size_t spare) {
    if (!rule->is_present || !rule->is_optional)
        return !rule->is_present;
    return !spare || (rule->count && spare == 1 && resolve_name(p, *next) && (*next)->kind != PTX_OPERAND_VECTOR);
}

static void check_operands(Parser *p, PtxStatement *instruction) {
    bracket_texture(p, instruction);
    Rule rules[MAX_RULES];
    size_t count = read_rules(instruction->mnemonic, rules), least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        least += rules[i].is_present && !rules[i].is_optional;
        most += rules[i].is_present;
    }
    if (!check_count(p, instruction, least, most))
        return;
    size_t spare = instruction->operands.count - least;
    PtxOperand **given = instruction->operands.items, **all = arena_array(p->arena, PtxOperand *, count);
    for (size_t i = 0; i < count; i++) {
        if (is_left_out(p, &rules[i], given, spare)) {
            all[i] = new_operand(p, PTX_OPERAND_ABSENT, instruction->loc);
            continue;
        }
        spare -= rules[i].is_optional;
        all[i] = *given++;
        check_operand(p, instruction->mnemonic, all[i], &rules[i], i);
    }
    instruction->operands = (PtxOperandVec){all, count, count};
}

static void resolve_names(Parser *p, const PtxOperandVec *operands) {
    vec_each(operand, operands)
        if (resolve_name(p, *operand))
            resolve_names(p, &(*operand)->items);
}

void add_instruction(Parser *p, PtxOperand *guard, Loc loc, const char *mnemonic, PtxOperand *operands) {
    if (guard)
        check_typed_operand(p, guard, "pred", NULL);
    PtxStatement instruction = {.guard = guard, .operands = operands->items, .loc = loc, .position = p->position};
    instruction.mnemonic = find_mnemonic(p, loc, mnemonic);
    if (!instruction.mnemonic)
        return;
    const char *rules = instruction.mnemonic->form->operands;
    if (strcmp(rules, "...") == 0)
        resolve_names(p, &instruction.operands);
    else if (strcmp(rules, "call") == 0)
        check_call(p, &instruction);
    else
        check_operands(p, &instruction);
    vec_push(p->arena, &p->function->body, instruction);
}
