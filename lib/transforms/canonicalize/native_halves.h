/* Builtins are written for a machine that has only f32 and f64 arithmetic. Before they are inlined, a target can put
 * its own instructions in their place. */
#ifndef OCELOT_TRANSFORMS_CANONICALIZE_NATIVE_HALVES_H
#define OCELOT_TRANSFORMS_CANONICALIZE_NATIVE_HALVES_H

#include "ir/ir.h"

/* Returns NULL if the call must stay. */
typedef LLVMValueRef Replacer(Ir *ir, LLVMValueRef call);
/* In the order of the code. */
void replace_calls(Ir *ir, const char *builtin, Replacer *replace);

/* An f32 argument, rounded to f16. */
LLVMValueRef half_operand(Ir *ir, LLVMValueRef call, unsigned index);
void convert_halves_natively(Ir *ir);

#endif
