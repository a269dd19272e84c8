/* x86's own instructions exist only for whole registers. */
#ifndef OCELOT_TARGETS_X86_REGISTERS_H
#define OCELOT_TARGETS_X86_REGISTERS_H

#include "ir/lanewise.h"

enum { XMM_BITS = 128, YMM_BITS = 256, ZMM_BITS = 512 };

/* Cuts or pads the operands, which a NULL ends, to registers of so many bits. Builds the instruction for each, and
 * joins the results in the type of the first operand. */
LLVMValueRef by_registers(Ir *ir, unsigned bits, Lowering *build, LLVMValueRef *x, const void *details);
/* The least register that holds the value, or else the largest that there is. */
unsigned register_bits_for(const Ir *ir, LLVMValueRef value, unsigned most_bits);

#endif
