/* The KernelSpecification of a T1 spec. */
#ifndef OCELOT_TUNE_SPEC_KERNEL_H
#define OCELOT_TUNE_SPEC_KERNEL_H

#include "tune/tuner.h"

/* An expression over the parameters and ProblemSize. */
typedef struct Formula {
    const char *label;
    const Expression *expression; /* NULL if it is absent. */
} Formula;

typedef enum ArgumentKind { ARGUMENT_SCALAR, ARGUMENT_VECTOR, ARGUMENT_LOCAL, ARGUMENT_SYMBOL } ArgumentKind;

typedef struct Argument {
    const char *name, *label;
    ArgumentKind kind;
    NumberType type;
    size_t lanes;    /* Numbers in each element. */
    Formula formula; /* A scalar's value, or the size of shared memory, unless `data` is set. */
    Bytes data;
    bool is_also_symbol;
} Argument;

typedef struct Scope {
    Tuner *tuner;
    StringVec names;
    Value problem_size; /* A list. */
    bool is_size_bare;  /* The spec gives a number, and so expressions see one. */
    Vec(Argument) arguments;
} Scope;

/* Errors are counted in the diagnostics. */
void read_kernel(Tuner *tuner, Key kernel);
void read_arguments(Scope *scope, Key kernel);
Formula read_formula(const Scope *scope, Key key);
/* Without a point, each parameter stands for the list of its values. */
const Value *scope_bind(Arena *arena, const Scope *scope, const uint32_t *point);

/* Beside the spec, or else in the current folder or above the spec's. NULL, after a report, if it cannot be read. */
const char *find_file(Key key, const char *optional_suffix);
/* Passes the key's value to an option. */
void read_option(Key key, TuneOptions *options, const char *name);
/* ValidationMethod and ValidationThreshold. */
Tolerance read_tolerance(const Tuner *tuner, Key key);

#endif
