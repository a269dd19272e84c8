#ifndef OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_WORD_JOINS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_WORD_JOINS_H

#include "ir/ir.h"

/* Runs on the IR as translation wrote it, once that is in SSA form. */
void avoid_word_joins(Ir *ir, LLVMValueRef function);

#endif
