/* A checked PTX module. Every name is resolved, and every operand fits a row of ops.def. */
#ifndef OCELOT_FRONTEND_MODULE_H
#define OCELOT_FRONTEND_MODULE_H

#include "common/support/map.h"
#include "common/support/spaces.h"
#include "common/support/vec.h"
#include "frontend/frontend.h"

typedef enum PtxTypeKind {
    PTX_BITS,
    PTX_UNSIGNED,
    PTX_SIGNED,
    PTX_FLOAT,
    PTX_PREDICATE,
    PTX_OPAQUE, /* Textures, samplers and surfaces. */
} PtxTypeKind;

/* Each type exists once, so types compare by address. */
typedef struct PtxType {
    const char *name;
    PtxTypeKind kind;
    unsigned bits;                         /* Of all lanes together. */
    unsigned lanes;                        /* 2 for `.f16x2`. */
    unsigned exponent_bits, fraction_bits; /* Of one lane of a float. */
    bool is_declarable;
} PtxType;

/* The name has no dot. Returns NULL if it is not a type's. */
const PtxType *ptx_type(const char *name);
const PtxType *ptx_sized_type(PtxTypeKind kind, unsigned bits);
bool ptx_is_integer(const PtxType *type);

/* Ignores a sub-qualifier such as `::cta`. Returns PTX_GENERIC for any other word. */
PtxSpace ptx_space(const char *word);
const char *ptx_space_name(PtxSpace space);

/* In rising order of strength. */
typedef enum PtxLinkage { PTX_INTERNAL, PTX_EXTERN, PTX_WEAK, PTX_COMMON, PTX_VISIBLE } PtxLinkage;

typedef struct PtxSymbol PtxSymbol;
typedef struct PtxFunction PtxFunction;
typedef struct PtxOperand PtxOperand;
typedef Vec(PtxSymbol *) PtxSymbolVec;
typedef Vec(PtxOperand *) PtxOperandVec;

typedef enum PtxOperandKind {
    PTX_OPERAND_ABSENT,  /* An optional operand that was left out. */
    PTX_OPERAND_INTEGER, /* Once checked, any constant: `value` holds its bits in `type`. */
    PTX_OPERAND_SINGLE,
    PTX_OPERAND_DOUBLE,
    PTX_OPERAND_NAME,    /* `symbol` plus the offset `value`. An array's may have an index register in `items`. */
    PTX_OPERAND_SINK,    /* _ */
    PTX_OPERAND_VECTOR,  /* {items}, or a vector register's elements */
    PTX_OPERAND_LIST,    /* (items) */
    PTX_OPERAND_ADDRESS, /* [items] */
    PTX_OPERAND_PAIR,    /* item|item */
    PTX_OPERAND_ERROR,   /* Already reported. */
} PtxOperandKind;

struct PtxOperand {
    PtxOperandKind kind;
    bool is_unsigned;
    bool is_negated, is_inverted; /* -name, !name */
    bool is_generic;              /* generic(name), in an initializer */
    uint8_t address_byte;         /* 1 to 8 in an initializer that takes one byte of an address, else 0. */
    Loc loc;
    const PtxType *type; /* As the instruction reads or writes it. A register may be wider. */
    uint64_t value;
    const char *name;
    const char *selector; /* What follows the dot in a video operand. */
    PtxSymbol *symbol;
    PtxOperandVec items;
};

typedef enum PtxSymbolKind {
    PTX_SYMBOL_REGISTER,
    PTX_SYMBOL_SPECIAL,
    PTX_SYMBOL_VARIABLE,
    PTX_SYMBOL_FUNCTION,
    PTX_SYMBOL_LABEL,
    PTX_SYMBOL_BRANCH_TARGETS,
    PTX_SYMBOL_PROTOTYPE, /* Also a `.calltargets` list. */
    PTX_SYMBOL_ERROR,
} PtxSymbolKind;

/* One element of an initializer. */
typedef struct PtxDatum {
    uint64_t offset;
    const PtxOperand *value; /* A constant or an address. */
} PtxDatum;

struct PtxSymbol {
    PtxSymbolKind kind;
    PtxLinkage linkage;
    PtxSpace space;
    const char *name;
    Loc loc;
    const PtxFunction *owner; /* NULL at module scope. */

    const PtxType *type;
    unsigned vector_length; /* 1 for a scalar. */
    PtxSymbol *elements;    /* Of a vector register. */
    const char *family;     /* For `%r5` and `%tid.y`: `%r` and `%tid`... */
    uint64_t index;         /* ...and 5 and 1. */
    uint64_t size, alignment;
    bool is_array, is_pointer, is_managed, has_initializer;
    Vec(PtxDatum) data; /* In rising order of offset. */

    PtxFunction *function; /* Of a function or prototype. */
    PtxSymbol *aliasee;
    PtxSymbol *binding; /* Of a texture or surface reference: the variable that holds what is bound to it. */
    bool is_address_taken;
    bool forbids_unrolling; /* Of a label that `.pragma "nounroll"` follows. */
    PtxOperandVec targets;  /* Of a `.branchtargets` list. */
    PtxSymbolVec uses;      /* The functions and the non-private variables that its body or initializer names. */
};

typedef enum PtxFormKind {
    PTX_FORM_PURE,   /* Only computes registers, so it may run even when its guard is false. */
    PTX_FORM_EFFECT, /* Any other that is translated. */
    PTX_FORM_MISSING,
} PtxFormKind;

/* A row of ops.def. */
typedef struct PtxForm {
    const char *opcode, *modifiers, *operands;
    PtxFormKind kind;
    const char *feature; /* What a missing form belongs to. */
} PtxForm;

extern const PtxForm ptx_forms[];

enum { PTX_MAX_MODIFIERS = 24, PTX_MAX_TYPES = 6 };

/* An opcode with its modifiers. Instructions that are spelled alike share one. */
typedef struct PtxMnemonic {
    const char *text;
    const PtxForm *form;
    const char *modifiers[PTX_MAX_MODIFIERS]; /* Without their dots. */
    const PtxType *types[PTX_MAX_TYPES];      /* The modifiers that are types, in order. */
    PtxSpace spaces[2];                       /* Likewise. */
    unsigned modifier_count, type_count, space_count;
    unsigned vector_length; /* From `.v4` or `.x4`, else 1. */
    uint32_t settled;       /* A bit for each modifier that is a hint, or is told by the other fields. */
} PtxMnemonic;

/* Which of the words in "a|b|c" this is, or -1. The list ends at a space or a question mark. */
int ptx_word_index(const char *alternatives, const char *word);
bool ptx_has_modifier(const PtxMnemonic *mnemonic, const char *alternatives);

/* A number, or an offset from a symbol or a section's label. Of a difference of symbols, only the first is kept. */
typedef struct PtxSectionValue {
    const char *symbol; /* NULL for a number. */
    uint64_t number;
} PtxSectionValue;

/* From `.loc`. */
typedef struct PtxPosition {
    uint32_t file, line, column;
    bool is_known;
    const struct PtxPosition *inlined_at; /* The call, or NULL. */
    const PtxSectionValue *function_name; /* Of the inlined function, in `.debug_str`; or NULL. */
} PtxPosition;

/* An instruction, or a label if it has no mnemonic. A call's operands are results, callee, arguments. */
typedef struct PtxStatement {
    const PtxMnemonic *mnemonic;
    PtxSymbol *label;
    const PtxOperand *guard;
    PtxOperandVec operands;       /* One for each of the form's. */
    const PtxFunction *signature; /* Of a call. */
    Loc loc;
    PtxPosition position;
} PtxStatement;

struct PtxFunction {
    PtxSymbol *symbol;
    bool is_kernel, has_body, calls_indirectly;
    bool is_skimmed;              /* See ptx_skim(). */
    PtxSymbolVec results, params; /* Vector registers are listed by element. */
    Vec(PtxStatement) body;
    uint32_t max_block[3], required_block[3], required_cluster[3]; /* Zeros if not given. */
    uint32_t max_cluster_blocks, max_registers, min_resident_blocks;
    bool needs_cluster, grid_counts_clusters;
};

/* A variable that stands for a texture, a sampler or a surface. */
bool ptx_is_image_reference(const PtxSymbol *symbol);
/* Arrays and vectors are passed by address. */
bool ptx_is_aggregate(const PtxSymbol *parameter);
bool ptx_signatures_match(const PtxFunction *a, const PtxFunction *b);

typedef struct PtxFile {
    uint64_t index;
    const char *name;
} PtxFile;

/* What the `.section`s of one name hold, which is DWARF. */
typedef struct PtxSection {
    Vec(char) bytes;  /* A NUL follows them. Where a symbol stands, they hold what is added to it. */
    Map symbols;      /* From each such offset, plus 1, to the symbol's name. */
    StringMap labels; /* To their offsets, plus 1. */
} PtxSection;

struct PtxModule {
    const Source *source;
    unsigned version; /* 78 for 7.8. */
    unsigned sm;      /* 90 for sm_90a. */
    bool maps_f64_to_f32;
    PtxSymbolVec symbols; /* The functions, and the variables of every scope in .global, .const and .shared. */
    Vec(PtxFile) files;
    StringMap sections; /* By their names, without the dot. */
};

#endif
