/* Instructions that only some AVX-512 processors have. They stand behind a test of what the runtime has found. */
#ifndef OCELOT_TARGETS_X86_EXTENSIONS_H
#define OCELOT_TARGETS_X86_EXTENSIONS_H

#include "ir/ir.h"

#include <ocelot/abi.h>

/* An i1 that is the same throughout a run. */
LLVMValueRef has_extension(Ir *ir, OcelotExtension extension);
/* Only where that is true: `sum` plus the dot product of the parts of each lane of `a` and `b`, which are i32. For
 * OCELOT_BYTE_PRODUCTS, `sum` is i32, `a` has unsigned bytes and `b` signed ones. For OCELOT_BF16_PRODUCTS it is f32;
 * subnormals count as zeros, and each step rounds to nearest. The number of lanes is a power of two. */
LLVMValueRef build_dot_product(Ir *ir, OcelotExtension extension, LLVMValueRef sum, LLVMValueRef a, LLVMValueRef b);

/* Gives each run of operations that an extension does better a copy that uses it. */
void use_extensions(Ir *ir);

#endif
