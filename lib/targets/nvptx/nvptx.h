/* NVIDIA's GPUs, through LLVM's NVPTX back end and ptxas. */
#ifndef OCELOT_TARGETS_NVPTX_NVPTX_H
#define OCELOT_TARGETS_NVPTX_NVPTX_H

#include "ir/target.h"

/* Ends with one that has no name. */
extern const Target nvptx_targets[];

/* markers.c. Replaces markers with NVVM's intrinsics and the driver's system calls. */
void lower_markers_to_nvvm(Arena *arena, Ir *ir);

#endif
