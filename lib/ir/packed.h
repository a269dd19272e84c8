/* Operations on the parts of an integer, such as each byte of an i32. A gang does one in a single instruction. */
#ifndef OCELOT_IR_PACKED_H
#define OCELOT_IR_PACKED_H

#include "ir/ir.h"

/* Where there is a pair, the signed form is one higher. */
typedef enum Packed {
    PACKED_ADD,
    PACKED_SUB,
    PACKED_SHL,
    PACKED_SHR,
    PACKED_SIGNED_SHR,
    PACKED_ADD_SAT,
    PACKED_SIGNED_ADD_SAT,
    PACKED_SUB_SAT,
    PACKED_SIGNED_SUB_SAT,
    PACKED_MIN,
    PACKED_SIGNED_MIN,
    PACKED_MAX,
    PACKED_SIGNED_MAX,
    PACKED_SIGNED_LESS, /* Gives all ones or zero. */
    PACKED_COUNT,
} Packed;

/* A lanewise call, on parts of 8 or 16 bits. */
LLVMValueRef call_packed(Ir *ir, Packed operation, unsigned bits, LLVMValueRef a, LLVMValueRef b);
/* Another: the whole product of the low words of two i64. */
LLVMValueRef multiply_words(Ir *ir, LLVMValueRef a, LLVMValueRef b);
/* And the high words of the unsigned products of two vectors of i32. */
LLVMValueRef multiply_high_words(Ir *ir, LLVMValueRef a, LLVMValueRef b);
/* Turns those into operations on vectors of parts. Runs after LLVM's passes, to which an inactive lane may be poison.
 */
void lower_packed(Ir *ir);

#endif
