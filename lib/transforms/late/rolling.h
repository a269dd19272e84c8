/* Rolls arithmetic on a warp's vectors into loops, which take far less time to compile. */
#ifndef OCELOT_TRANSFORMS_LATE_ROLLING_H
#define OCELOT_TRANSFORMS_LATE_ROLLING_H

#include "ir/ir.h"

/* The attribute of a variant that is unlikely to run. */
#define FAVOURS_SIZE "ocelot-favours-size"

/* Each iteration takes `lanes` of the 32. */
void roll_arithmetic(Ir *ir, LLVMValueRef function, unsigned lanes);

#endif
