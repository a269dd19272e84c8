/* min and max of floats, where -0 is below +0 and a NaN loses. */
#ifndef OCELOT_TARGETS_X86_EXTREMES_H
#define OCELOT_TARGETS_X86_EXTREMES_H

#include "ir/ir.h"

/* Puts lanewise functions in the place of the builtins. */
void use_extremes(Ir *ir);
/* Runs after LLVM's passes. `has_range` is for AVX-512's instruction of that name. */
void lower_extremes(Ir *ir, bool has_range);

#endif
