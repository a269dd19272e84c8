#ifndef OCELOT_TRANSFORMS_CANONICALIZE_BLOCK_SIZE_H
#define OCELOT_TRANSFORMS_CANONICALIZE_BLOCK_SIZE_H

#include "ir/ir.h"

/* The kernel then serves only blocks of this size. */
void fold_block_size(Ir *ir, LLVMValueRef kernel, const uint32_t size[3]);

#endif
