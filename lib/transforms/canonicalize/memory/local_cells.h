#ifndef OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_LOCAL_CELLS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_LOCAL_CELLS_H

#include "ir/ir.h"

void cut_locals_into_cells(Ir *ir, LLVMValueRef function);

#endif
