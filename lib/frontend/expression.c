/* Builds operands, and folds constant expressions by the ISA's rules. */
#include "frontend/parse.h"
#include "grammar.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef union DoubleBits {
    uint64_t bits;
    double number;
} DoubleBits;

typedef union SingleBits {
    uint32_t bits;
    float number;
} SingleBits;

PtxOperand *new_operand(Parser *p, PtxOperandKind kind, Loc loc) {
    return arena_clone(p->arena, PtxOperand, &(PtxOperand){kind, .loc = loc});
}

PtxOperand *append_item(Parser *p, PtxOperand *list, PtxOperand *item) {
    if (!list)
        list = new_operand(p, PTX_OPERAND_LIST, item->loc);
    vec_push(p->arena, &list->items, item);
    return list;
}

PtxOperand *without_parentheses(PtxOperand *operand) {
    while (operand->kind == PTX_OPERAND_LIST && operand->items.count == 1)
        operand = operand->items.items[0];
    return operand;
}

bool is_constant(const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_INTEGER || operand->kind == PTX_OPERAND_SINGLE ||
           operand->kind == PTX_OPERAND_DOUBLE;
}

static PtxOperand *fail(Parser *p, Loc loc, const char *message) {
    parse_error(p, loc, "%s", message);
    return new_operand(p, PTX_OPERAND_ERROR, loc);
}

static PtxOperand *set_integer(PtxOperand *operand, uint64_t value, bool is_unsigned) {
    *operand = (PtxOperand){.kind = PTX_OPERAND_INTEGER, .loc = operand->loc, .value = value};
    operand->is_unsigned = is_unsigned;
    return operand;
}

static PtxOperand *set_double(PtxOperand *operand, double number) {
    operand->kind = PTX_OPERAND_DOUBLE;
    operand->value = (DoubleBits){.number = number}.bits;
    return operand;
}

static double number_of(const PtxOperand *constant) {
    return (DoubleBits){.bits = constant->value}.number;
}

PtxOperand *integer_literal(Parser *p, Loc loc, const char *text) {
    bool is_binary = text[0] == '0' && (text[1] == 'b' || text[1] == 'B') && (text[2] == '0' || text[2] == '1');
    char *end;
    errno = 0;
    uint64_t value = is_binary ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
    if (*end && strcmp(end, "U") != 0)
        return fail(p, loc, "malformed number");
    if (errno == ERANGE)
        return fail(p, loc, "a number of more than 64 bits is not supported");
    return set_integer(new_operand(p, PTX_OPERAND_INTEGER, loc), value, *end || value > INT64_MAX);
}

PtxOperand *float_literal(Parser *p, Loc loc, const char *text) {
    bool is_single = text[1] == 'f' || text[1] == 'F';
    PtxOperand *constant = new_operand(p, is_single ? PTX_OPERAND_SINGLE : PTX_OPERAND_DOUBLE, loc);
    if (!is_single && text[1] != 'd' && text[1] != 'D')
        return set_double(constant, strtod(text, NULL));
    constant->value = strtoull(text + 2, NULL, 16);
    return constant;
}

PtxOperand *name_expression(Parser *p, Loc loc, const char *text) {
    PtxOperand *operand = new_operand(p, strcmp(text, "_") == 0 ? PTX_OPERAND_SINK : PTX_OPERAND_NAME, loc);
    const char *dot = strchr(text, '.');
    operand->name = dot ? arena_copy(p->arena, text, (size_t)(dot - text)) : text;
    operand->selector = dot ? dot + 1 : NULL;
    return operand;
}

static bool is_plain_name(const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_NAME && !operand->is_negated && !operand->is_inverted && !operand->address_byte;
}

PtxOperand *unary_expression(Parser *p, Loc loc, int op, PtxOperand *a) {
    a = without_parentheses(a);
    a->loc = loc;
    if (a->kind == PTX_OPERAND_ERROR || (op == '+' && is_constant(a)))
        return a;
    if (a->kind == PTX_OPERAND_INTEGER && op == '!')
        return set_integer(a, !a->value, false);
    if (a->kind == PTX_OPERAND_INTEGER)
        return op == '-' ? set_integer(a, -a->value, a->is_unsigned) : set_integer(a, ~a->value, true);
    if (is_constant(a) && op == '-') {
        a->value ^= 1ULL << (a->kind == PTX_OPERAND_SINGLE ? 31 : 63);
        return a;
    }
    if (!is_plain_name(a) || a->value || (op != '-' && op != '!'))
        return fail(p, loc, "this operator does not apply to its operand");
    a->is_negated = op == '-';
    a->is_inverted = op == '!';
    return a;
}

/* Returns 0 or 1, or -1 if the operator is no comparison. */
static int fold_comparison(int op, bool is_less, bool is_equal, bool is_greater) {
    switch (op) {
    case '<': return is_less;
    case '>': return is_greater;
    case LESS_EQUAL: return is_less || is_equal;
    case GREATER_EQUAL: return is_greater || is_equal;
    case EQUAL: return is_equal;
    case NOT_EQUAL: return !is_equal;
    default: return -1;
    }
}

static uint64_t signed_quotient(uint64_t x, uint64_t y) {
    return y == UINT64_MAX ? -x : (uint64_t)((int64_t)x / (int64_t)y);
}

static uint64_t shift_right(const PtxOperand *a, uint64_t count) {
    uint64_t fill = !a->is_unsigned && a->value > INT64_MAX ? UINT64_MAX : 0;
    return count < 64 ? ((a->value ^ fill) >> count) ^ fill : fill;
}

static PtxOperand *fold_integers(Parser *p, Loc loc, int op, PtxOperand *a, const PtxOperand *b) {
    uint64_t x = a->value, y = b->value;
    bool is_unsigned = a->is_unsigned || b->is_unsigned;
    if ((op == '/' || op == '%') && y == 0)
        return fail(p, loc, "division by zero in a constant expression");
    switch (op) {
    case '+': return set_integer(a, x + y, is_unsigned);
    case '-': return set_integer(a, x - y, is_unsigned);
    case '*': return set_integer(a, x * y, is_unsigned);
    case '/': return set_integer(a, is_unsigned ? x / y : signed_quotient(x, y), is_unsigned);
    case '%': return set_integer(a, x % y, false);
    case '&': return set_integer(a, x & y, is_unsigned);
    case '|': return set_integer(a, x | y, is_unsigned);
    case '^': return set_integer(a, x ^ y, is_unsigned);
    case SHIFT_LEFT: return set_integer(a, y < 64 ? x << y : 0, a->is_unsigned);
    case SHIFT_RIGHT: return set_integer(a, shift_right(a, y), a->is_unsigned);
    case AND: return set_integer(a, x && y, false);
    case OR: return set_integer(a, x || y, false);
    default: break;
    }
    bool is_less = is_unsigned ? x < y : (int64_t)x < (int64_t)y;
    return set_integer(a, fold_comparison(op, is_less, x == y, !is_less && x != y), false);
}

static PtxOperand *fold_floats(Parser *p, Loc loc, int op, PtxOperand *a, const PtxOperand *b) {
    double x = number_of(a), y = number_of(b);
    switch (op) {
    case '+': return set_double(a, x + y);
    case '-': return set_double(a, x - y);
    case '*': return set_double(a, x * y);
    case '/': return set_double(a, x / y);
    default: break;
    }
    int truth = fold_comparison(op, x < y, x == y, y < x);
    return truth < 0 ? fail(p, loc, "this operator takes integers") : set_integer(a, truth, false);
}

static bool can_be_paired(const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_NAME || operand->kind == PTX_OPERAND_SINK ||
           operand->kind == PTX_OPERAND_VECTOR;
}

PtxOperand *binary_expression(Parser *p, Loc loc, int op, PtxOperand *a, PtxOperand *b) {
    a = without_parentheses(a);
    b = without_parentheses(b);
    if (a->kind == PTX_OPERAND_ERROR || b->kind == PTX_OPERAND_ERROR)
        return new_operand(p, PTX_OPERAND_ERROR, loc);
    if (a->kind == PTX_OPERAND_INTEGER && b->kind == PTX_OPERAND_INTEGER)
        return fold_integers(p, loc, op, a, b);
    if (a->kind == PTX_OPERAND_DOUBLE && b->kind == PTX_OPERAND_DOUBLE)
        return fold_floats(p, loc, op, a, b);
    if (is_plain_name(a) && b->kind == PTX_OPERAND_INTEGER && (op == '+' || op == '-')) {
        a->value += op == '+' ? b->value : -b->value;
        return a;
    }
    if (op == '|' && can_be_paired(a) && can_be_paired(b))
        return append_item(p, append_item(p, new_operand(p, PTX_OPERAND_PAIR, a->loc), a), b);
    return fail(p, loc, "this operator does not apply to its operands");
}

PtxOperand *conditional_expression(Parser *p, PtxOperand *condition, PtxOperand *a, PtxOperand *b) {
    condition = without_parentheses(condition);
    a = without_parentheses(a);
    b = without_parentheses(b);
    if (condition->kind != PTX_OPERAND_INTEGER || !is_constant(a) || a->kind != b->kind)
        return fail(p, condition->loc, "'?:' takes an integer and two constants of one kind");
    a->is_unsigned = b->is_unsigned = a->is_unsigned || b->is_unsigned;
    return condition->value ? a : b;
}

PtxOperand *cast_expression(Parser *p, Loc loc, const char *type, PtxOperand *a) {
    a = without_parentheses(a);
    if (a->kind != PTX_OPERAND_INTEGER || ptx_word_index("s64|u64", type) < 0)
        return fail(p, loc, "only an integer can be cast, to '.s64' or '.u64'");
    return set_integer(a, a->value, type[0] == 'u');
}

/* generic(x) changes nothing, since the variables that an initializer can name have generic addresses already. */
PtxOperand *apply_expression(Parser *p, PtxOperand *function, PtxOperand *argument) {
    argument = without_parentheses(argument);
    if (function->kind == PTX_OPERAND_NAME && strcmp(function->name, "generic") == 0 && is_plain_name(argument)) {
        argument->is_generic = true;
        return argument;
    }
    for (unsigned byte = 0; function->kind == PTX_OPERAND_INTEGER && byte < 8; byte++) {
        if (function->value != 0xFFULL << 8 * byte)
            continue;
        if (argument->kind == PTX_OPERAND_INTEGER)
            return set_integer(argument, argument->value >> 8 * byte & 0xFF, true);
        if (!is_plain_name(argument))
            break;
        argument->address_byte = (uint8_t)(byte + 1);
        return argument;
    }
    return fail(p, function->loc, "expected 'generic(name)', or a mask of one byte such as '0xFF00(name)'");
}

void convert_constant(Parser *p, PtxOperand *constant, const PtxType *type) {
    bool is_integer = constant->kind == PTX_OPERAND_INTEGER;
    bool holds_float = type == ptx_type("f32") || type == ptx_type("f64") ||
                       (type->kind == PTX_BITS && (type->bits == 32 || type->bits == 64));
    if (!is_integer && type->kind == PTX_BITS && !holds_float)
        parse_error(p, constant->loc, "a float constant is not supported in '.%s'", type->name);
    else if (is_integer ? type->kind == PTX_FLOAT : !holds_float)
        parse_error(p, constant->loc, "%s constant cannot have type '.%s'", is_integer ? "an integer" : "a float",
                    type->name);
    else if (type->kind == PTX_PREDICATE)
        constant->value = constant->value != 0;
    else if (is_integer && type->bits < 64)
        constant->value &= (1ULL << type->bits) - 1;
    else if (constant->kind == PTX_OPERAND_DOUBLE && type->bits == 32)
        constant->value = (SingleBits){.number = (float)number_of(constant)}.bits;
    else if (constant->kind == PTX_OPERAND_SINGLE && type->bits == 64)
        diag_warning(p->diag, constant->loc, "as in ptxas, a '0f' constant in '.%s' keeps its bits and not its value",
                     type->name);
    constant->kind = PTX_OPERAND_INTEGER;
    constant->type = type;
}

uint64_t bounded_integer(Parser *p, PtxOperand *operand, uint64_t low, uint64_t high, const char *what) {
    operand = without_parentheses(operand);
    if (operand->kind == PTX_OPERAND_INTEGER && operand->value >= low && operand->value <= high)
        return operand->value;
    if (operand->kind != PTX_OPERAND_ERROR)
        parse_error(p, operand->loc, "%s must be an integer from %" PRIu64 " to %" PRIu64, what, low, high);
    return low;
}
