#ifndef OCELOT_TRANSFORMS_SLICES_H
#define OCELOT_TRANSFORMS_SLICES_H

#include "ir/ir.h"
#include "transforms/machine.h"

/* Cuts a gang's vectors to the width of AVX2's registers; for other machines it does nothing. Runs last. */
void slice_vectors(Ir *ir, const Machine *machine);

#endif
