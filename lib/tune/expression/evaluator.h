/* What the parser, the evaluator and the functions of expressions share. */
#ifndef OCELOT_TUNE_EXPRESSION_EVALUATOR_H
#define OCELOT_TUNE_EXPRESSION_EVALUATOR_H

#include "tune/expression/expression.h"

enum { MAX_LOOP_DEPTH = 8, MAX_CALL_ARGUMENTS = 16 };

typedef enum Operator {
    OP_OR,
    OP_AND,
    OP_NOT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_GREATER,
    OP_IN,
    OP_NOT_IN,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_LEFT,
    OP_RIGHT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_INDEX,
} Operator;

typedef enum Form {
    FORM_CONSTANT,
    FORM_VARIABLE,
    FORM_LOOP_VARIABLE,
    FORM_OPERATION,
    FORM_CHAIN,  /* a < b < c: the first value, then an operation with one operand for each further one. */
    FORM_CHOICE, /* The test, and the two values. */
    FORM_LIST,
    FORM_CALL,
    FORM_COMPREHENSION, /* Its one operand is a loop. */
    FORM_LOOP,          /* The list, and a loop, a filter or the item. */
    FORM_FILTER,        /* The test, and the same. */
} Form;

typedef struct Evaluator {
    Arena *arena;
    const Value *variables;
    Value loop_variables[MAX_LOOP_DEPTH];
    uint64_t work;
    const char *problem; /* The first. After it, values mean nothing. */
} Evaluator;

typedef struct Function {
    const char *names;
    unsigned fewest, most;
    Value (*call)(Evaluator *evaluator, const Value *arguments, size_t count);
    Value (*reduce)(Evaluator *evaluator, Operator op, const Value *arguments, size_t count);
    Operator op;
    double (*of_real)(double); /* A function has this, `reduce` or `call`. */
    bool gives_integer;
} Function;

struct Expression {
    Form form;
    Operator op;
    unsigned height;
    size_t slot;
    const char *name;
    Value constant;
    const Function *function;
    Vec(Expression *) operands;
};

/* NULL if there is none. */
const Function *function_named(const char *name);
Value function_call(Evaluator *evaluator, const Function *function, const Value *arguments, size_t count);

Value evaluator_fail(Evaluator *evaluator, const char *problem);
/* Counts work, and returns whether to go on. */
bool evaluator_spend(Evaluator *evaluator, uint64_t work);
/* An empty list if it would be too long. */
Value evaluator_list(Evaluator *evaluator, uint64_t count, Value **items);
Value evaluator_apply(Evaluator *evaluator, Operator op, Value left, Value right);
bool value_is_true(Value value);

#endif
