/* A value that has a pattern, as scalars. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_LEADERS_H
#define OCELOT_TRANSFORMS_VECTORIZE_LEADERS_H

#include "transforms/analysis/patterns.h"
#include "transforms/vectorize/widener.h"

/* After a pure instruction has been widened. */
void widen_leaders(Widener *w, LLVMValueRef inst);
/* Freezes the instruction's vector if a guess about patterns starts there. An inactive lane may lead a class, and a
 * guard that has passed must have seen the same number in it as the addresses do. */
LLVMValueRef freeze_for_pattern(Widener *w, LLVMValueRef inst, LLVMValueRef vector);
/* Its lanes, if they are all constants; otherwise NULL. */
LLVMValueRef constant_lanes(Widener *w, LLVMValueRef value);
/* What the pattern says that the lane holds, even if it is inactive. */
LLVMValueRef lane_of_pattern(Widener *w, LLVMValueRef value, unsigned lane);
/* Whether the active lanes are as the pattern says. With more than FEW_CLASSES, all of the vector's lanes then are. */
LLVMValueRef guard_of_pattern(Widener *w, LLVMValueRef value);

#endif
