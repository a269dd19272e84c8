/* The parts of the CPU device that device.c puts in its table. DeviceOps says what they do. */
#ifndef OCELOT_RT_DEVICES_CPU_CPU_H
#define OCELOT_RT_DEVICES_CPU_CPU_H

#include "core/device/device.h"

extern Device cpu_device;

/* Readable, writable and zero, but costing nothing until it is touched. NULL on failure. */
char *map_pages(size_t bytes);

/* Aligned to DEVICE_ALIGNMENT. */
Status cpu_allocate(Device *device, MemoryKind kind, size_t bytes, void **memory);
void cpu_release(Device *device, MemoryKind kind, size_t bytes, void *memory);
void cpu_trim(void);
bool cpu_manages(const void *address);
Status cpu_share(void *memory, size_t bytes, SharedFile *file);

void cpu_copy(Device *device, const Copy *copy);
void cpu_fill(Device *device, const Fill *fill);
/* One grid, without what it launches. */
void cpu_run(const Launch *launch);
void cpu_run_native(const NativeLoop *loop);

void cpu_flush_output(void);
void cpu_reset_heap(void);

/* Set once a kernel has used what the limit governs. */
extern _Atomic bool cpu_limit_is_fixed[LIMIT_COUNT];

bool cpu_has_polled(void);
void cpu_note_poll(void);

#endif
