#ifndef OCELOT_TRANSFORMS_SERIALIZE_SHARED_ATOMICS_H
#define OCELOT_TRANSFORMS_SERIALIZE_SHARED_ATOMICS_H

#include "ir/ir.h"

void relax_shared_atomics(Ir *ir, LLVMValueRef function);

bool can_combine(LLVMAtomicRMWBinOp operation);
/* What an atomic with such an operation leaves in memory. */
LLVMValueRef combine(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand);

#endif
