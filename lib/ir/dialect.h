/* What translation must know about a machine. All zeros is the CPU. */
#ifndef OCELOT_IR_DIALECT_H
#define OCELOT_IR_DIALECT_H

#include <stdbool.h>

/* Instructions that a machine cannot execute. */
typedef struct Lack {
    const char *feature;
    const char *words; /* "a|b": opcodes, modifiers or families of special registers. */
} Lack;

typedef struct Dialect {
    /* The name of a family of GPUs, for messages. On any GPU the threads of a block run at once, vector accesses stay
     * whole, and `.approx` may use the hardware's own approximations. */
    const char *gpus;
    const Lack *lacks;     /* Ends with zeros. */
    const char *scopes[4]; /* LLVM's names for `.cta`, `.cluster`, `.gpu` and `.sys`. Without any, see set_scope(). */
    /* Set if the machine executes PTX. It then lays out shared memory and arguments itself, and keeps as they are the
     * instructions that LLVM cannot express. See translate/native.c. */
    unsigned sm;
} Dialect;

/* NVPTX's and AMDGPU's numbers agree. */
enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED = 3, SPACE_CONSTANT, SPACE_PRIVATE };

#endif
