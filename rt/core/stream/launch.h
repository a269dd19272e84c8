/* Whether a launch is allowed, and how many of its blocks the device holds at once. */
#ifndef OCELOT_RT_CORE_STREAM_LAUNCH_H
#define OCELOT_RT_CORE_STREAM_LAUNCH_H

#include "core/module/module.h"

/* Fills in what the kernel says about the shapes of its clusters and blocks. A device runs only such launches. */
Launch launch_resolve(const Launch *given);
/* Takes a resolved launch. */
Status launch_check_cluster(const Launch *launch);
Status launch_check(const Launch *given);

/* Checks the launch, finds its code and copies its arguments: `arguments` points at each in turn. It lets go of the
 * lock if the kernel has to be compiled. */
Status launch_work(Launch launch, void *const *arguments, Work *work);
/* So that no launch of it has to. */
Status kernel_compile(Kernel *kernel);

uint32_t kernel_max_threads(const Kernel *kernel);
uint32_t kernel_max_cluster_blocks(const Kernel *kernel);
/* The most that it may ask for. */
size_t kernel_max_dynamic_shared_bytes(const Kernel *kernel);

/* On one multiprocessor. */
uint32_t kernel_resident_blocks(const Kernel *kernel, uint32_t threads, size_t dynamic_shared_bytes);
size_t kernel_spare_shared_bytes(const Kernel *kernel, uint32_t resident_blocks);

#endif
