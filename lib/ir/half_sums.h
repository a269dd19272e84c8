/* Atomic sums of f16 and bf16 on the CPU. Each is an `atomicrmw fadd` with a mark, on a float of its size that only
 * carries the bits of one half or two. So it is analyzed and widened like any other sum of floats. */
#ifndef OCELOT_IR_HALF_SUMS_H
#define OCELOT_IR_HALF_SUMS_H

#include "ir/ir.h"

typedef enum HalfFormat {
    NO_HALVES,
    HALVES_BF16,
    HALVES_F16,
    HALVES_NATIVE_F16, /* The processor converts them. */
} HalfFormat;

/* Of several marks, the latest in that list holds. */
void mark_half_sum(LLVMValueRef atomic, HalfFormat format);
HalfFormat half_format_of(LLVMValueRef atomic);

/* Takes the bits of two values of any one type for halves, and adds those. */
LLVMValueRef add_halves(Ir *ir, HalfFormat format, LLVMValueRef a, LLVMValueRef b);

#endif
