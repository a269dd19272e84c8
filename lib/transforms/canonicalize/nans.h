/* Gives a computed NaN the same bits in every image and tier. */
#ifndef OCELOT_TRANSFORMS_CANONICALIZE_NANS_H
#define OCELOT_TRANSFORMS_CANONICALIZE_NANS_H

#include "ir/ir.h"

#define SETTLE_F32 "settle_f32"
#define SETTLE_F64 "settle_f64"

/* Puts a lanewise call wherever the bits of a computed float can be seen. Runs before the builtins are inlined. */
void canonicalize_nans(Ir *ir);
bool canonicalizes_nan(LLVMValueRef inst);
/* Whether the value goes only into f32 arithmetic, which takes one NaN for another. */
bool ignores_nan_bits(const Ir *ir, LLVMValueRef value);
/* Moves each such call on a wide vector of f64 behind one test of all its lanes. */
void test_for_nans(Ir *ir);
/* Puts build_canonical_nan() in their place. Runs after LLVM's passes, which take one NaN for another. */
void lower_canonical_nans(Ir *ir);

/* The number, or vector of numbers, with each NaN made canonical. */
LLVMValueRef build_canonical_nan(Ir *ir, LLVMValueRef number);

#endif
