/* Keeps LLVM's time in proportion to a kernel's size: many of its passes are quadratic in the size of a function. */
#ifndef OCELOT_TRANSFORMS_OUTLINE_H
#define OCELOT_TRANSFORMS_OUTLINE_H

#include "ir/ir.h"

bool is_huge(LLVMValueRef function);

/* Moves the code of a huge function into pieces of bounded size, which it calls in turn. The function must hold no
 * marker. Returns how many bytes of stack that takes. */
size_t outline_if_huge(Ir *ir, LLVMValueRef function);

#endif
