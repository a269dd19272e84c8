#ifndef OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_LOCAL_ELEMENTS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_LOCAL_ELEMENTS_H

#include "ir/ir.h"

void cut_locals_into_elements(Ir *ir, LLVMValueRef function);

#endif
