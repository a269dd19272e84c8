/* What the lexer, the grammar and its actions share. Statements are checked as they are read. */
#ifndef OCELOT_FRONTEND_PARSE_H
#define OCELOT_FRONTEND_PARSE_H

#include "common/support/map.h"
#include "frontend/module.h"

typedef struct Scope {
    struct Scope *parent;
    StringMap names;
    StringMap families;       /* `%r` for `%r<100>`; the members are made when they are first named. */
    PtxOperandVec label_uses; /* Resolved when the scope ends. */
} Scope;

typedef struct Parser {
    Arena *arena;
    Diag *diag;
    PtxModule *module;

    Loc next;                         /* Of the byte that the lexer reads next. */
    int previous_token;               /* With the depths, tells a block's braces from a list's. */
    unsigned block_depth, list_depth; /* Of braces. */

    Scope *scope, *module_scope;
    PtxFunction *function;  /* The one being defined. */
    PtxFunction *signature; /* The one whose parameters are being read. */
    PtxSymbolVec *params;   /* Where they go. */
    PtxSymbol specifiers;   /* What the declaration being read gives to each of its names. */
    PtxSection *section;    /* The one being read. */
    unsigned value_bytes;   /* Of each value in its current list. */
    PtxPosition position;
    StringMap positions; /* The latest `.loc` of each place, which says where that was inlined in turn. */
    StringMap mnemonics;
    Map last_users;          /* Keeps repeats out of PtxSymbol.uses. */
    uint64_t numbered_names; /* How many names the lists of branch targets have stood for. */
    bool has_address_size;

    const StringMap *unskimmed;  /* See ptx_skim(). NULL if all is read. */
    bool has_name_like_register; /* A variable or function has, so no statement can be skipped by its looks. */
} Parser;

#define parse_error(parser, loc, ...) diag_error((parser)->diag, loc, __VA_ARGS__)

/* expression.c. Constants are folded as they are read. An operator is its token. */

PtxOperand *new_operand(Parser *p, PtxOperandKind kind, Loc loc);
PtxOperand *append_item(Parser *p, PtxOperand *list, PtxOperand *item);
PtxOperand *without_parentheses(PtxOperand *operand);
PtxOperand *integer_literal(Parser *p, Loc loc, const char *text);
PtxOperand *float_literal(Parser *p, Loc loc, const char *text);
PtxOperand *name_expression(Parser *p, Loc loc, const char *text);
PtxOperand *unary_expression(Parser *p, Loc loc, int op, PtxOperand *a);
PtxOperand *binary_expression(Parser *p, Loc loc, int op, PtxOperand *a, PtxOperand *b);
PtxOperand *conditional_expression(Parser *p, PtxOperand *condition, PtxOperand *a, PtxOperand *b);
PtxOperand *cast_expression(Parser *p, Loc loc, const char *type, PtxOperand *a);
PtxOperand *apply_expression(Parser *p, PtxOperand *function, PtxOperand *argument);
bool is_constant(const PtxOperand *operand);
/* Replaces a constant by its bits in a type. */
void convert_constant(Parser *p, PtxOperand *constant, const PtxType *type);
/* Returns `low` after an error. */
uint64_t bounded_integer(Parser *p, PtxOperand *operand, uint64_t low, uint64_t high, const char *what);

/* scope.c */
void open_module_scope(Parser *p);
void open_scope(Parser *p);
void close_scope(Parser *p);
PtxSymbol *new_symbol(Parser *p, PtxSymbolKind kind, Loc loc, const char *name);
void declare(Parser *p, PtxSymbol *symbol);
void declare_family(Parser *p, const PtxSymbol *pattern, uint64_t count);
PtxSymbol *find_symbol(Parser *p, const char *name);
/* Sets the symbol of a name, or makes the operand an error. A vector register becomes its elements. */
bool resolve_name(Parser *p, PtxOperand *operand);
void resolve_label_later(Parser *p, PtxOperand *operand);
void record_use(Parser *p, PtxSymbol *user, PtxSymbol *used);

/* variables.c */
void begin_specifiers(Parser *p, PtxLinkage linkage, Loc loc, const char *space);
void add_specifier(Parser *p, Loc loc, const char *word);
void set_alignment(Parser *p, PtxOperand *alignment);
void add_attributes(Parser *p, Loc loc, const char *word, bool has_arguments);
void declare_variable(Parser *p, Loc loc, const char *name, PtxOperand *dimensions, PtxOperand *initializer);
void declare_variables(Parser *p, Loc loc, const char *prefix, PtxOperand *count);

/* directives.c */
void set_version(Parser *p, Loc loc, const char *text);
void add_target(Parser *p, Loc loc, const char *name);
void finish_header(Parser *p, Loc loc);
void set_address_size(Parser *p, PtxOperand *size);
void add_file(Parser *p, PtxOperand *index, const char *directory, const char *name);
PtxPosition read_position(Parser *p, PtxOperand *file, PtxOperand *line, PtxOperand *column);
void set_position(Parser *p, PtxPosition position);
void set_inlined_position(Parser *p, PtxPosition position, PtxSectionValue function_name, PtxPosition call);
void begin_section(Parser *p, const char *name);
void add_section_label(Parser *p, const char *name);
void add_section_value(Parser *p, PtxSectionValue value);
void end_section(Parser *p);
void expect_word(Parser *p, Loc loc, const char *word, const char *expected);

/* functions.c */
void begin_signature(Parser *p, bool is_kernel);
void name_function(Parser *p, PtxLinkage linkage, Loc loc, const char *name);
void add_function_directive(Parser *p, Loc loc, const char *word, PtxOperand *values);
void begin_body(Parser *p);
void end_body(Parser *p);
void end_declaration(Parser *p);
void end_open_declaration(Parser *p, Loc next, bool has_semicolon);
void abandon_function(Parser *p);
void abandon_signature(Parser *p);
void add_alias(Parser *p, PtxOperand *alias, PtxOperand *aliasee);
void add_label(Parser *p, Loc loc, const char *name);
void add_pragma(Parser *p, const char *text);
void add_prototype(Parser *p, Loc loc, const char *name);
void add_branch_targets(Parser *p, Loc loc, const char *name, PtxOperand *labels);
void add_call_targets(Parser *p, Loc loc, const char *name, PtxOperand *functions);
PtxOperand *append_numbered_names(Parser *p, PtxOperand *list, Loc loc, const char *prefix, PtxOperand *count);

/* forms.c. Returns NULL after an error. */
const PtxMnemonic *find_mnemonic(Parser *p, Loc loc, const char *text);

/* images.c. With coordinates, the operand's items become a handle, a sampler that may be absent, and a vector. */
void check_image(Parser *p, PtxOperand *operand, bool has_coordinates);
/* Adds the brackets that old code leaves out. */
void bracket_texture(Parser *p, PtxStatement *instruction);

/* operands.c */
void add_instruction(Parser *p, PtxOperand *guard, Loc loc, const char *mnemonic, PtxOperand *operands);
/* Checks an operand against one entry of a row of ops.def, in which `0` is `type`. */
void check_typed_operand(Parser *p, PtxOperand *operand, const char *rule, const PtxType *type);

/* calls.c */
void check_call(Parser *p, PtxStatement *call);

#endif
