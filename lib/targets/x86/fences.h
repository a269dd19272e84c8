#ifndef OCELOT_TARGETS_X86_FENCES_H
#define OCELOT_TARGETS_X86_FENCES_H

#include "ir/ir.h"

/* For AVX2, once vectors are sliced. */
void fence_scheduler(Ir *ir);

#endif
