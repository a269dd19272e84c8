#ifndef OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_BYTE_IDIOMS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_ARITHMETIC_BYTE_IDIOMS_H

#include "ir/ir.h"

/* Runs on the IR as translation wrote it, once that is in SSA form. Leaves dead code. */
void recognize_byte_idioms(Ir *ir, LLVMValueRef function);

#endif
