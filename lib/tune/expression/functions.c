/* The functions that an expression may call. */
#include "tune/expression/evaluator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Value wrong_type(Evaluator *evaluator) {
    return evaluator_fail(evaluator, "a function does not fit the types of its arguments");
}

static Value call_range(Evaluator *evaluator, const Value *arguments, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (arguments[i].kind > VALUE_INT)
            return wrong_type(evaluator);
    __int128 start = count > 1 ? arguments[0].integer : 0, step = count > 2 ? arguments[2].integer : 1;
    if (step == 0)
        return evaluator_fail(evaluator, "a range's step is zero");
    __int128 length = (arguments[count > 1].integer - start + step + (step > 0 ? -1 : 1)) / step;
    Value *items, list = evaluator_list(evaluator, length < 0 ? 0 : (uint64_t)length, &items);
    for (size_t i = 0; i < list.count; i++)
        items[i] = int_value((int64_t)(start + step * i));
    return list;
}

/* The rest take one argument, or treat all alike. */
#define FUNCTION(name)                                                                                                 \
    static Value name(Evaluator *evaluator, const Value *arguments, __attribute__((unused)) size_t count)

FUNCTION(call_list) {
    if (arguments->kind == VALUE_LIST)
        return *arguments;
    wrong_type(evaluator);
    return (Value){.kind = VALUE_LIST};
}

FUNCTION(call_len) {
    return int_value(call_list(evaluator, arguments, count).count);
}

FUNCTION(call_reversed) {
    Value *items, list = evaluator_list(evaluator, call_list(evaluator, arguments, count).count, &items);
    for (size_t i = 0; i < list.count; i++)
        items[i] = arguments->items[list.count - 1 - i];
    return list;
}

static int by_value(const void *first, const void *second, void *evaluator) {
    Value a = *(const Value *)first, b = *(const Value *)second;
    return (int)(evaluator_apply(evaluator, OP_LESS, b, a).integer - evaluator_apply(evaluator, OP_LESS, a, b).integer);
}

FUNCTION(call_sorted) {
    Value list = call_reversed(evaluator, arguments, count);
    qsort_r((Value *)list.items, list.count, sizeof(Value), by_value, evaluator);
    return list;
}

FUNCTION(call_set) {
    Value list = call_sorted(evaluator, arguments, count), *items = (Value *)list.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (!kept || by_value(&items[kept - 1], &items[i], evaluator))
            items[kept++] = items[i];
    list.count = kept;
    return list;
}

/* A lone number is its own extreme, so that max(NAME) means the same for one value as for a parameter's list. */
static Value extreme(Evaluator *evaluator, Operator beats, const Value *items, size_t count) {
    if (count == 1 && items->kind == VALUE_LIST) {
        count = items->count;
        items = items->items;
    }
    if (!count)
        return evaluator_fail(evaluator, "an empty list has no least or greatest item");
    Value best = *items;
    for (size_t i = 1; i < count && evaluator_spend(evaluator, 1); i++)
        best = evaluator_apply(evaluator, beats, items[i], best).integer ? items[i] : best;
    return best;
}

/* A sum or a product, or with a bitwise operator, whether any or all items are true. */
static Value fold(Evaluator *evaluator, Operator op, const Value *arguments, size_t count) {
    Value list = call_list(evaluator, arguments, count), total = int_value(op == OP_MULTIPLY || op == OP_BIT_AND);
    for (size_t i = 0; i < list.count && evaluator_spend(evaluator, 1); i++) {
        Value item = op < OP_ADD ? bool_value(value_is_true(list.items[i])) : list.items[i];
        total = evaluator_apply(evaluator, op, total, item);
    }
    return op < OP_ADD ? bool_value(total.integer) : total;
}

FUNCTION(call_abs) {
    bool is_negative = evaluator_apply(evaluator, OP_LESS, *arguments, int_value(0)).integer;
    return evaluator_apply(evaluator, is_negative ? OP_SUBTRACT : OP_ADD, int_value(0), *arguments);
}

FUNCTION(call_pow) {
    return evaluator_apply(evaluator, OP_POWER, arguments[0], arguments[1]);
}

FUNCTION(call_gcd) {
    Value a = arguments[0], b = arguments[1];
    if (a.kind > VALUE_INT || b.kind > VALUE_INT)
        return wrong_type(evaluator);
    while (b.integer) {
        Value rest = evaluator_apply(evaluator, OP_MODULO, a, b);
        a = b;
        b = rest;
    }
    return call_abs(evaluator, &a, 1);
}

FUNCTION(call_bool) {
    (void)evaluator;
    return bool_value(value_is_true(*arguments));
}

FUNCTION(call_str) {
    if (arguments->kind == VALUE_LIST || arguments->kind == VALUE_BOOL)
        return wrong_type(evaluator);
    return (Value){VALUE_TEXT, .text = value_text(evaluator->arena, *arguments)};
}

static double same(double real) {
    return real;
}

static const Function functions[] = {
    {"range arange", 1, 3, .call = call_range},
    {"list tuple", 1, 1, .call = call_list},
    {"len", 1, 1, .call = call_len},
    {"reversed", 1, 1, .call = call_reversed},
    {"sorted", 1, 1, .call = call_sorted},
    {"set", 1, 1, .call = call_set},
    {"min", 1, MAX_CALL_ARGUMENTS, .reduce = extreme, OP_LESS},
    {"max", 1, MAX_CALL_ARGUMENTS, .reduce = extreme, OP_GREATER},
    {"sum", 1, 1, .reduce = fold, OP_ADD},
    {"prod", 1, 1, .reduce = fold, OP_MULTIPLY},
    {"all", 1, 1, .reduce = fold, OP_BIT_AND},
    {"any", 1, 1, .reduce = fold, OP_BIT_OR},
    {"abs", 1, 1, .call = call_abs},
    {"pow", 2, 2, .call = call_pow},
    {"gcd", 2, 2, .call = call_gcd},
    {"bool", 1, 1, .call = call_bool},
    {"str", 1, 1, .call = call_str},
    {"int trunc", 1, 1, .of_real = trunc, true},
    {"round", 1, 1, .of_real = nearbyint, true},
    {"ceil", 1, 1, .of_real = ceil, true},
    {"floor", 1, 1, .of_real = floor, true},
    {"float", 1, 1, .of_real = same},
    {"fabs", 1, 1, .of_real = fabs},
    {"sqrt", 1, 1, .of_real = sqrt},
    {"exp", 1, 1, .of_real = exp},
    {"log", 1, 1, .of_real = log},
    {"log2", 1, 1, .of_real = log2},
    {"log10", 1, 1, .of_real = log10},
    {"sin", 1, 1, .of_real = sin},
    {"cos", 1, 1, .of_real = cos},
};

const Function *function_named(const char *name) {
    name = text_matches(name, "math.* np.* numpy.*") ? strchr(name, '.') + 1 : name;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_matches(name, functions[i].names))
            return &functions[i];
    return NULL;
}

Value function_call(Evaluator *evaluator, const Function *function, const Value *arguments, size_t count) {
    if (function->reduce)
        return function->reduce(evaluator, function->op, arguments, count);
    if (function->call)
        return function->call(evaluator, arguments, count);
    if (!value_is_number(*arguments))
        return wrong_type(evaluator);
    if (function->gives_integer && arguments->kind != VALUE_FLOAT)
        return int_value(arguments->integer);
    double result = function->of_real(value_real(*arguments));
    if (!isfinite(result) || (function->gives_integer && fabs(result) >= 0x1p63))
        return evaluator_fail(evaluator, "a function's argument is out of range");
    return function->gives_integer ? int_value((int64_t)result) : float_value(result);
}
