#ifndef OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_FLUSHES_H
#define OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_FLUSHES_H

#include "ir/ir.h"

/* Runs once products are fused and NaNs canonical, and before the builtins are replaced or inlined. */
void remove_needless_flushes(Ir *ir, LLVMValueRef function);

#endif
