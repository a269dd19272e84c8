/* Integer operations that processors lack for vectors. Each builder takes an instruction of the scalar kernel. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_INTEGERS_H
#define OCELOT_TRANSFORMS_VECTORIZE_INTEGERS_H

#include "transforms/vectorize/widener.h"

LLVMValueRef widen_division(Widener *w, LLVMValueRef inst);
/* For scalars too. It never traps. */
LLVMValueRef divide_safely(Widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);

/* NULL unless the truncation takes half of a product, and that has a better form. */
LLVMValueRef widen_half_product(Widener *w, LLVMValueRef truncation);

/* To doubles, from lanes of 64 bits. */
LLVMValueRef convert_longs(Widener *w, LLVMValueRef longs, bool is_signed);

#endif
