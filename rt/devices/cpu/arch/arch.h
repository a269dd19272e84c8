/* What depends on the host's instruction set. Each folder here implements this, and the switching of exec/stacks.h. */
#ifndef OCELOT_RT_DEVICES_CPU_ARCH_ARCH_H
#define OCELOT_RT_DEVICES_CPU_ARCH_ARCH_H

#include "common/fatbin/select.h"

Processor arch_describe_processor(Arena *arena);
/* A bit for each OcelotExtension that it has. */
uint32_t arch_find_extensions(void);

typedef unsigned FloatControl;

/* Makes this thread round to nearest, keep subnormals and mask all exceptions. Returns what it did before. */
FloatControl arch_enter_kernel_float_control(void);
void arch_restore_float_control(FloatControl earlier);

/* For each turn of a spin loop. */
void arch_spin_hint(void);

/* Makes the signal handler that was given `context` return into this call, on the handler's stack. The function must
 * not return. */
void arch_return_into(void *context, void (*function)(int, int, const void *), int first, int second,
                      const void *third);

#endif
