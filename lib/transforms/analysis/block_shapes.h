/* What a kernel's code tells about the blocks that it is launched with. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_BLOCK_SHAPES_H
#define OCELOT_TRANSFORMS_ANALYSIS_BLOCK_SHAPES_H

#include "ir/cfg.h"

/* A guess at the most that ntid.x can be, or 0. Hints of less than `least` are ignored. Only speed may depend on it. */
unsigned guess_block_width(Arena *arena, const Cfg *cfg, unsigned least);

#endif
