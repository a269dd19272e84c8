#ifndef OCELOT_TRANSFORMS_VECTORIZE_SLOW_SPOTS_H
#define OCELOT_TRANSFORMS_VECTORIZE_SLOW_SPOTS_H

#include "ir/ir.h"

/* For --remarks: a line for each kind of slow code in a variant, with a newline before each. The variant is the gang's
 * function and the kernel's functions that follow it. Needs line tables. */
const char *describe_slow_spots(Arena *arena, LLVMValueRef gang_function, unsigned lanes);

#endif
