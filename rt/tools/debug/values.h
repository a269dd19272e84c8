/* Values as C has them, with PTX's types and state spaces. */
#ifndef OCELOT_RT_TOOLS_DEBUG_VALUES_H
#define OCELOT_RT_TOOLS_DEBUG_VALUES_H

#include "tools/debug/debugger.h"

typedef struct Value {
    const PtxType *type; /* Of an array, that of its elements. */
    uint64_t bits;       /* Of an rvalue. */

    bool is_lvalue;
    PtxSpace space;   /* Where an lvalue lies, or where a pointer points. */
    uint64_t address; /* Of an lvalue. See host_address(). */
    size_t length;    /* 0 unless it is an array. */

    const PtxType *pointee; /* NULL unless it is a pointer. */
} Value;

/* Where names are looked up. */
typedef struct Scope {
    const TracedThread *thread; /* These two are NULL outside a kernel. */
    const Frame *frame;
    const PtxType *element; /* What to take untyped memory for, or NULL. */
    bool prefers_floats;    /* For untyped memory, whatever its size. */
} Scope;

#define FORMAT_LETTERS "xdufc"

typedef struct Format {
    char letter;         /* 0 unless one is given. */
    const PtxType *type; /* NULL unless one is named. */
    uint32_t count;
} Format;

/* values.c */

static inline size_t size_of_type(const PtxType *type) {
    return (type->bits + 7) / 8;
}

static inline size_t size_of_value(Value value) {
    return size_of_type(value.type) * (value.length ?: 1);
}

/* Takes C's names too. NULL if there is none, or it is not a number's. */
const PtxType *type_named(const char *name);
/* The same, if the text starts with one, such as `unsigned char`. */
const PtxType *take_type(const char **text);
/* A shared address is an offset into the block's window. In the other spaces a small number is an offset too, and a
 * large one is the host's address. */
const char *host_address(const Scope *scope, PtxSpace space, uint64_t address);
/* Returns false if it is not readable. */
bool read_host_memory(void *to, const char *from, size_t bytes);
void read_memory(const Scope *scope, void *to, PtxSpace space, uint64_t address, size_t bytes);
const char *address_text(PtxSpace space, uint64_t address);
/* Reads an lvalue. An array gives a pointer. */
Value rvalue(const Scope *scope, Value value);
/* These are for rvalues. */
int64_t integer_of(Value value);
double real_of(Value value);
bool is_true(Value value);
Value convert(Value value, const PtxType *type);
Value integer_value(int64_t number);
Value real_value(double number);
/* Its text, from bytes that were read. */
const char *bytes_text(const PtxType *type, const char *bytes, char letter);

/* names.c */

Value value_of_name(const Scope *scope, const char *name);
Value value_of_symbol(const Scope *scope, const Frame *frame, size_t index);
Value value_of_parameter(const Scope *scope, size_t index);
Value value_of_variable(const Scope *scope, const Variable *variable);
size_t count_parameters(const Scope *scope);

/* expression.c */

/* Moves past the expression. The result may be an lvalue. */
Value evaluate(const Scope *scope, const char **text);
/* For a text with nothing else in it. */
Value evaluate_all(const Scope *scope, const char *text);
/* What an address points at. A space other than PTX_GENERIC overrides its own. */
Value dereference(const Scope *scope, Value address, PtxSpace space);

/* print.c */

CommandFunction command_print, command_examine, show_registers, show_parameters, show_variables;
Scope scope_of_focus(const Format *format);
Format read_format(const char *text);
/* Returns PTX_GENERIC if the text does not start with a space's name. */
PtxSpace take_space(const char **text);

#endif
