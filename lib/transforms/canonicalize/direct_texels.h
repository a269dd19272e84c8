#ifndef OCELOT_TRANSFORMS_CANONICALIZE_DIRECT_TEXELS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_DIRECT_TEXELS_H

#include "ir/ir.h"

/* Only for gangs, since the tools learn of a texture's reads from the runtime. */
void access_texels_directly(Ir *ir, LLVMValueRef function);

#endif
