/* Moves matrix products down past the loads of later ones' factors.
 *
 *     b = ldmatrix p;  d = mma a, b, c          b = ldmatrix p;  e = ldmatrix q
 *     e = ldmatrix q;  f = mma a, e, g    =>    d = mma a, b, c;  f = mma a, e, g
 *
 * A gang can then do two of them at once, and none waits for a load. Preserves the CFG. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MATRIX_SINKING_H
#define OCELOT_TRANSFORMS_VECTORIZE_MATRIX_SINKING_H

#include "ir/ir.h"

void sink_products(Ir *ir, LLVMValueRef kernel);

#endif
