/* Dot products and permutations of the bytes of a word. */
#ifndef OCELOT_TARGETS_X86_BYTES_H
#define OCELOT_TARGETS_X86_BYTES_H

#include "ir/ir.h"

/* A lanewise function (sum, unsigned bytes, signed bytes), as VNNI has it. */
#define DOT_BYTES "dot_bytes"

/* Before the tiers are built: puts lanewise functions in the place of the builtins. */
void use_byte_instructions(Ir *ir, unsigned vector_bits);
/* At the end: turns those functions into instructions that every processor of the level has. */
void lower_byte_instructions(Ir *ir, unsigned vector_bits);

#endif
