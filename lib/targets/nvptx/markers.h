/* Replaces markers with NVVM's intrinsics and the driver's system calls. */
#ifndef OCELOT_TARGETS_NVPTX_MARKERS_H
#define OCELOT_TARGETS_NVPTX_MARKERS_H

#include "ir/ir.h"

void lower_markers_to_nvvm(Arena *arena, Ir *ir);

#endif
