#ifndef OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_UNPACKED_HALVES_H
#define OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_UNPACKED_HALVES_H

#include "ir/ir.h"

/* Runs once NaNs are canonical, and before the builtins are replaced or inlined. */
void keep_halves_unpacked(Ir *ir, LLVMValueRef function);

#endif
