/* Compiles a module for a CPU in steps: at first without its kernels, and then each when the runtime asks for it.
 *
 * Every step reads the whole text, so that all agree on the symbols and the layout of shared memory. But it only skims
 * the functions that it does not compile. */
#ifndef OCELOT_DRIVER_LAZY_H
#define OCELOT_DRIVER_LAZY_H

#include "common/jit/request.h"
#include "driver/driver.h"

/* The hidden symbol of a kernel's OcelotCpuKernel. */
#define LAZY_KERNEL_SYMBOL "ocelot.kernel"

typedef struct LazyStep {
    const JitRequest *request;
    const CompileOptions *options;
    Module *module;
    Unit *units;             /* The module's, which are yet to be parsed. */
    const char *unsupported; /* Why the kernel that was asked for cannot be compiled, or NULL. */
} LazyStep;

/* A Task, which adds to the module's outputs. */
bool take_lazy_step(Arena *arena, Diag *diag, void *step);

#endif
