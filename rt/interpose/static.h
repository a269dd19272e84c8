/* Replacing NVIDIA's static runtime in a program or library that the loader has mapped. */
#ifndef OCELOT_INTERPOSE_STATIC_H
#define OCELOT_INTERPOSE_STATIC_H

#include "common/support/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct LoadedFile {
    Bytes bytes;    /* As they are on disk. Empty if it cannot be read. */
    uintptr_t base; /* What the loader adds to its addresses. */
} LoadedFile;

bool has_static_runtime(const LoadedFile *file);

/* `runtime` is libocelot.so. Returns NULL, or why it has changed nothing. */
const char *replace_static_runtime(const LoadedFile *file, const LoadedFile *runtime);

#endif
