/* Reads an expression by recursive descent. After the first problem every rule returns at once. */
#include "tune/expression/evaluator.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 1 << 20, MAX_DEPTH = 200 };
enum { LEVEL_OR, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARE, LEVEL_UNARY = 10, LEVEL_POWER };

#define TOO_DEEP "it is nested too deeply"
#define KEYWORDS "and or not in is if else for lambda import None"

/* A spelling comes before those that it starts with. */
static const struct {
    const char *text;
    Operator op;
    unsigned level;
} operators[] = {
    {"or", OP_OR, LEVEL_OR},
    {"and", OP_AND, LEVEL_AND},
    {"**", OP_POWER, LEVEL_POWER},
    {"<<", OP_LEFT, 7},
    {">>", OP_RIGHT, 7},
    {"==", OP_EQUAL, LEVEL_COMPARE},
    {"!=", OP_UNEQUAL, LEVEL_COMPARE},
    {"<=", OP_AT_MOST, LEVEL_COMPARE},
    {">=", OP_AT_LEAST, LEVEL_COMPARE},
    {"<", OP_LESS, LEVEL_COMPARE},
    {">", OP_GREATER, LEVEL_COMPARE},
    {"in", OP_IN, LEVEL_COMPARE},
    {"not", OP_NOT_IN, LEVEL_COMPARE},
    {"|", OP_BIT_OR, 4},
    {"^", OP_BIT_XOR, 5},
    {"&", OP_BIT_AND, 6},
    {"+", OP_ADD, 8},
    {"-", OP_SUBTRACT, 8},
    {"*", OP_MULTIPLY, 9},
    {"//", OP_FLOOR_DIVIDE, 9},
    {"/", OP_DIVIDE, 9},
    {"%", OP_MODULO, 9},
};

typedef struct Parser {
    Arena *arena;
    const char *at, *problem;
    unsigned depth;
} Parser;

static Expression *parse_choice(Parser *parser);
static Expression *parse_level(Parser *parser, unsigned level);

static bool is_word_part(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool sees(Parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t\r\n");
    const char *rest = parser->problem ? NULL : text_after(parser->at, token);
    return rest && !(is_word_part(*token) && is_word_part(*rest));
}

static bool take(Parser *parser, const char *token) {
    bool is_there = sees(parser, token);
    parser->at += is_there ? strlen(token) : 0;
    return is_there;
}

static Expression *node(Parser *parser, Form form) {
    return arena_clone(parser->arena, Expression, &(Expression){.form = form});
}

static Expression *constant(Parser *parser, Value value) {
    return arena_clone(parser->arena, Expression, &(Expression){FORM_CONSTANT, .constant = value});
}

static Expression *fail(Parser *parser, const char *problem) {
    parser->problem = parser->problem ?: problem;
    return constant(parser, int_value(0));
}

static Expression *fail_here(Parser *parser, const char *expected) {
    return fail(parser, *parser->at ? arena_printf(parser->arena, "expected %s before '%.20s'", expected, parser->at)
                                    : arena_printf(parser->arena, "expected %s at the end", expected));
}

static void expect(Parser *parser, const char *token) {
    if (!take(parser, token))
        fail_here(parser, arena_printf(parser->arena, "'%s'", token));
}

static Expression *with(Parser *parser, Expression *parent, Expression *operand) {
    vec_push(parser->arena, &parent->operands, operand);
    if (operand->height >= parent->height && (parent->height = operand->height + 1) > MAX_DEPTH)
        fail(parser, TOO_DEEP);
    return parent;
}

static Expression *operation(Parser *parser, Operator op, Expression *left, Expression *right) {
    Expression *made = with(parser, node(parser, FORM_OPERATION), left);
    made->op = op;
    return right ? with(parser, made, right) : made;
}

/* With its dots, as in math.ceil. NULL if there is none. */
static const char *take_name(Parser *parser) {
    size_t length = 0;
    if (!sees(parser, "") || isdigit((unsigned char)*parser->at))
        return NULL;
    while (is_word_part(parser->at[length]) || (length && parser->at[length] == '.'))
        length++;
    const char *name = arena_copy(parser->arena, parser->at, length);
    if (!length || text_matches(name, KEYWORDS))
        return NULL;
    parser->at += length;
    return name;
}

static Expression *parse_number(Parser *parser) {
    char digits[128], *end;
    size_t length = 0;
    bool has_base = parser->at[0] == '0' && parser->at[1] && strchr("xXoObB", parser->at[1]);
    for (char c, last = 0; (c = *parser->at) && length + 1 < sizeof digits; last = c, parser->at++) {
        if (!is_word_part(c) && c != '.' && !(strchr("+-", c) && !has_base && tolower(last) == 'e'))
            break;
        if (c != '_')
            digits[length++] = c;
    }
    digits[length] = '\0';
    int base = !has_base ? 10 : tolower(digits[1]) == 'x' ? 16 : tolower(digits[1]) == 'o' ? 8 : 2;
    errno = 0;
    Value value = !has_base && strpbrk(digits, ".eE") ? float_value(strtod(digits, &end))
                                                      : int_value(strtoll(digits + 2 * has_base, &end, base));
    if (*end || errno)
        return fail(parser, arena_printf(parser->arena, "'%s' is %s", digits, *end ? "no number" : "out of range"));
    return constant(parser, value);
}

static Expression *parse_text(Parser *parser) {
    Vec(char) text = {0};
    char quote = *parser->at++;
    for (; *parser->at && *parser->at != quote; parser->at++) {
        parser->at += parser->at[0] == '\\' && parser->at[1] && strchr("\\'\"", parser->at[1]);
        vec_push(parser->arena, &text, *parser->at);
    }
    vec_push(parser->arena, &text, '\0');
    if (!*parser->at)
        return fail_here(parser, "a closing quote");
    parser->at++;
    return constant(parser, (Value){VALUE_TEXT, .text = text.items});
}

/* The `for` and `if` clauses that follow an item. */
static Expression *parse_clauses(Parser *parser, Expression *item, unsigned count) {
    Expression *clause;
    if (count > MAX_DEPTH)
        return fail(parser, TOO_DEEP);
    if (take(parser, "for")) {
        clause = node(parser, FORM_LOOP);
        if (!(clause->name = take_name(parser)))
            return fail_here(parser, "a name");
        expect(parser, "in");
    } else if (take(parser, "if")) {
        clause = node(parser, FORM_FILTER);
    } else {
        return item;
    }
    with(parser, clause, parse_level(parser, LEVEL_OR));
    return with(parser, clause, parse_clauses(parser, item, count + 1));
}

static Expression *parse_item(Parser *parser) {
    Expression *item = parse_choice(parser);
    return sees(parser, "for") ? with(parser, node(parser, FORM_COMPREHENSION), parse_clauses(parser, item, 0)) : item;
}

/* Up to `closing`, which is empty for the end of the text. Returns whether there was a comma. */
static bool parse_items(Parser *parser, Expression *list, const char *closing) {
    bool has_comma = false;
    while (sees(parser, "") && *parser->at != *closing) {
        with(parser, list, parse_item(parser));
        if (!take(parser, ","))
            break;
        has_comma = true;
    }
    if (*closing)
        expect(parser, closing);
    return has_comma;
}

static Expression *parse_group(Parser *parser, const char *closing, bool is_list) {
    Expression *list = node(parser, FORM_LIST);
    bool is_single = !parse_items(parser, list, closing) && list->operands.count == 1;
    if (is_single && (!is_list || list->operands.items[0]->form == FORM_COMPREHENSION))
        return list->operands.items[0];
    /* So that a test such as `x in [1, 2]` allocates nothing. */
    Value *items = arena_array(parser->arena, Value, list->operands.count);
    for (size_t i = 0; i < list->operands.count; i++) {
        if (list->operands.items[i]->form != FORM_CONSTANT || list->operands.items[i]->constant.kind == VALUE_LIST)
            return list;
        items[i] = list->operands.items[i]->constant;
    }
    return constant(parser, (Value){VALUE_LIST, (uint32_t)list->operands.count, .items = items});
}

static Expression *call(Parser *parser, const char *name) {
    Expression *made = node(parser, FORM_CALL);
    made->function = function_named(name);
    return made->function ? made : fail(parser, arena_printf(parser->arena, "unknown function '%s'", name));
}

static Expression *parse_name(Parser *parser) {
    const char *name = take_name(parser);
    if (!name)
        return fail_here(parser, "a value");
    if (text_matches(name, "True true False false"))
        return constant(parser, bool_value(tolower(*name) == 't'));
    if (!take(parser, "("))
        return arena_clone(parser->arena, Expression, &(Expression){FORM_VARIABLE, .name = name});
    Expression *made = call(parser, name);
    parse_items(parser, made, ")");
    size_t count = made->operands.count;
    if (made->function && (count < made->function->fewest || count > made->function->most))
        fail(parser, arena_printf(parser->arena, "'%s' cannot take %zu arguments", name, count));
    return made;
}

static Expression *parse_atom(Parser *parser) {
    if (take(parser, "("))
        return parse_group(parser, ")", false);
    if (take(parser, "["))
        return parse_group(parser, "]", true);
    if (take(parser, "{"))
        return with(parser, call(parser, "set"), parse_group(parser, "}", true));
    if (sees(parser, "'") || sees(parser, "\""))
        return parse_text(parser);
    return isdigit((unsigned char)parser->at[*parser->at == '.']) ? parse_number(parser) : parse_name(parser);
}

static Expression *parse_operand(Parser *parser, unsigned level) {
    if (level <= LEVEL_NOT && take(parser, "not"))
        return operation(parser, OP_NOT, parse_level(parser, LEVEL_NOT), NULL);
    bool is_minus = take(parser, "-");
    if (is_minus || take(parser, "+"))
        return operation(parser, is_minus ? OP_SUBTRACT : OP_ADD, constant(parser, int_value(0)),
                         parse_level(parser, LEVEL_UNARY));
    if (take(parser, "~"))
        return operation(parser, OP_BIT_XOR, constant(parser, int_value(-1)), parse_level(parser, LEVEL_UNARY));
    Expression *value = parse_atom(parser);
    while (take(parser, "[")) {
        value = operation(parser, OP_INDEX, value, parse_choice(parser));
        expect(parser, "]");
    }
    return value;
}

/* Operators of this level and tighter ones. */
static Expression *parse_level(Parser *parser, unsigned level) {
    if (parser->problem || parser->depth > MAX_DEPTH)
        return fail(parser, TOO_DEEP);
    parser->depth++;
    Expression *left = parse_operand(parser, level), *chain = NULL;
    for (;;) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !sees(parser, operators[i].text))
            i++;
        if (i == COUNT_OF(operators) || operators[i].level < level)
            break;
        Operator op = operators[i].op;
        take(parser, operators[i].text);
        if (op == OP_NOT_IN)
            expect(parser, "in");
        Expression *right = parse_level(parser, op == OP_POWER ? LEVEL_UNARY : operators[i].level + 1);
        if (operators[i].level != LEVEL_COMPARE) {
            left = operation(parser, op, left, right);
            continue;
        }
        if (!chain || left != chain)
            left = chain = with(parser, node(parser, FORM_CHAIN), left);
        with(parser, chain, operation(parser, op, right, NULL));
    }
    parser->depth--;
    return left;
}

static Expression *parse_choice(Parser *parser) {
    Expression *value = parse_level(parser, LEVEL_OR);
    if (!take(parser, "if"))
        return value;
    Expression *choice = with(parser, with(parser, node(parser, FORM_CHOICE), parse_level(parser, LEVEL_OR)), value);
    expect(parser, "else");
    parser->depth++;
    with(parser, choice, parse_choice(parser));
    parser->depth--;
    return choice;
}

static bool find_name(const char *const *names, size_t count, Expression *variable) {
    for (variable->slot = count; variable->slot-- > 0;)
        if (strcmp(names[variable->slot], variable->name) == 0)
            return true;
    return false;
}

/* A pass of its own, since an item comes before the loop that names its variable. */
static void resolve(Parser *parser, Expression *at, const StringVec *names, const char **loops, size_t depth) {
    if (at->form == FORM_VARIABLE && find_name(loops, depth, at))
        at->form = FORM_LOOP_VARIABLE;
    else if (at->form == FORM_VARIABLE && !find_name(names->items, names->count, at))
        fail(parser, arena_printf(parser->arena, "unknown parameter '%s'", at->name));
    if (at->form == FORM_LOOP && depth == MAX_LOOP_DEPTH)
        fail(parser, TOO_DEEP);
    for (size_t i = 0; i < at->operands.count && !parser->problem; i++) {
        if (at->form == FORM_LOOP && i == 1)
            loops[at->slot = depth++] = at->name;
        resolve(parser, at->operands.items[i], names, loops, depth);
    }
}

const char *expression_parse(Arena *arena, const char *text, const StringVec *names, const Expression **expression) {
    if (strlen(text) > MAX_TEXT_BYTES)
        return "it is too long";
    Parser parser = {arena, .at = text};
    if (sees(&parser, "") && !*parser.at)
        return "it is empty";
    Expression *root = parse_group(&parser, "", false);
    if (sees(&parser, "") && *parser.at)
        fail_here(&parser, "an operator");
    if (!parser.problem)
        resolve(&parser, root, names, (const char *[MAX_LOOP_DEPTH]){0}, 0);
    *expression = root;
    return parser.problem;
}

bool expression_uses(const Expression *expression, size_t name) {
    vec_each(operand, &expression->operands)
        if (expression_uses(*operand, name))
            return true;
    return expression->form == FORM_VARIABLE && expression->slot == name;
}
