/* Lanewise functions: operations that LLVM lacks, or would spoil. Each takes up to three operands of one type, which is
 * also its result's. They are widened like any arithmetic, and become instructions after that. */
#ifndef OCELOT_IR_LANEWISE_H
#define OCELOT_IR_LANEWISE_H

#include "ir/ir.h"

#define LANEWISE_PREFIX "ocelot.lanewise."

enum { MAX_LANES = 64 }; /* Of a gang. */
enum { MAX_LANEWISE_OPERANDS = 3 };

/* The name ends at its first dot. */
LLVMValueRef call_lanewise(Ir *ir, const char *name, LLVMValueRef *inputs, unsigned count);
#define LANEWISE(ir, name, ...)                                                                                        \
    call_lanewise(ir, name, (LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__})))
bool is_lanewise(LLVMValueRef function, const char *name);

/* Builds something from operands that are all scalars or all vectors. A NULL follows the last. */
typedef LLVMValueRef Lowering(Ir *ir, LLVMValueRef *x, const void *details);
/* Replaces all calls of that name, at every width. */
void lower_lanewise(Ir *ir, const char *name, Lowering *lower, const void *details);

/* 1 for a scalar. */
unsigned count_lanes_of(LLVMValueRef value);
/* A scalar type, or a vector of it, as the value is. */
LLVMTypeRef with_lanes_of(LLVMValueRef value, LLVMTypeRef element);
/* The same bits, as a vector of these. */
LLVMValueRef as_vector_of(Ir *ir, LLVMValueRef value, LLVMTypeRef element);

#endif
