#ifndef OCELOT_TRANSFORMS_ANALYSIS_MERGING_H
#define OCELOT_TRANSFORMS_ANALYSIS_MERGING_H

#include "ir/ir.h"

#include <ocelot/abi.h>

/* Whether the runtime may run blocks that are neighbours along x as one. */
typedef struct Merging {
    OcelotMerging kind; /* For a tile. */
    uint16_t block_x;   /* If not 0, only where ntid.x is this. */
} Merging;

Merging find_merging(LLVMValueRef kernel);

/* For a kernel of OCELOT_MERGES_THREADS, which must be changed before it is widened for that. */
void add_thread_to_block_id(Ir *ir, LLVMValueRef kernel);

#endif
