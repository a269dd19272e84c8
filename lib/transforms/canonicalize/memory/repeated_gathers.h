#ifndef OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_REPEATED_GATHERS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_REPEATED_GATHERS_H

#include "ir/ir.h"

/* Needs canonical loops, and keeps them. */
void keep_repeated_gathers(Ir *ir, LLVMValueRef kernel);

#endif
