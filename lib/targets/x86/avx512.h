#ifndef OCELOT_TARGETS_X86_AVX512_H
#define OCELOT_TARGETS_X86_AVX512_H

#include "ir/ir.h"

/* Before the tiers are built: puts lanewise functions in the place of some builtins. */
void use_avx512(Ir *ir);
/* After that: turns those functions into instructions. */
void lower_avx512(Ir *ir);
/* After LLVM's passes, which would undo it: picks shorter forms than the back end does. */
void select_avx512(Ir *ir);

#endif
