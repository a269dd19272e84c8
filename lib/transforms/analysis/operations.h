/* Instructions that work lane by lane, and so can be repeated at any width. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_OPERATIONS_H
#define OCELOT_TRANSFORMS_ANALYSIS_OPERATIONS_H

#include "ir/lanewise.h"

enum { MAX_INPUTS = 4 }; /* Of such an instruction. */

bool calls_intrinsic_among(LLVMValueRef call, const char *const *names, size_t count);
/* Whether a call has a form that works on whole vectors, lane by lane. */
bool is_elementwise_call(LLVMValueRef call);
/* Only computes a value from its operands. */
bool is_pure(LLVMValueRef inst);
/* Has nothing but such instructions and control flow. */
bool only_computes(LLVMValueRef function);
bool is_division(LLVMOpcode opcode);
LLVMValueRef without_bitcasts(LLVMValueRef value);
/* Its operands, less a callee. */
unsigned count_inputs(LLVMValueRef inst);
/* Builds the same arithmetic, cast, comparison, selection or elementwise call on other inputs, without its flags. */
LLVMValueRef repeat_operation(Ir *ir, LLVMValueRef inst, LLVMValueRef *inputs, LLVMTypeRef result);

#endif
