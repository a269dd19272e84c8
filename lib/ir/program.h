/* A translated module, as translation hands it to a target. */
#ifndef OCELOT_IR_PROGRAM_H
#define OCELOT_IR_PROGRAM_H

#include "common/support/catalog.h"
#include "common/support/diag.h"
#include "ir/dialect.h"
#include "ir/ir.h"

/* The kernels and variables have external linkage, so that passes keep them; everything else is internal. No name
 * taken from PTX starts with "llvm." or "ocelot.", or is that of a C library function that LLVM knows. */
typedef struct Program {
    Ir ir;                /* Made by the target, with its triple and data layout. */
    Dialect dialect;      /* Likewise the target's. */
    unsigned ptx_version; /* The highest, such as 78. */
    Catalog catalog;
    Loc *kernel_locs;
    LLVMValueRef *kernels;   /* One for each of the catalog's; NULL for an unsupported one, or one in another part. */
    LLVMValueRef *variables; /* Likewise, never NULL. */
} Program;

#endif
