#ifndef OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_TWO_WAY_LOADS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_MEMORY_TWO_WAY_LOADS_H

#include "ir/ir.h"

void select_two_way_loads(Ir *ir, LLVMValueRef function);

#endif
