/* Turns what one thread does into what a gang does, with a thread in each SIMD lane. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_WIDEN_H
#define OCELOT_TRANSFORMS_VECTORIZE_WIDEN_H

#include "common/tuning/choices.h"
#include "transforms/analysis/analysis.h"
#include "transforms/target_info.h"

/* The parameters of a gang function. It returns where to resume: GANG_DONE, unless split_at_barriers() has run. */
typedef enum GangParam {
    GANG_THREAD, /* OcelotThread *, for calls that a single lane makes. */
    GANG_BLOCK,  /* OcelotBlock * */
    GANG_PLACE,  /* OcelotGang * */
    GANG_FRAME,  /* The gang's own memory, which outlasts barriers. */
    GANG_VOTES,  /* Two i32: votes cast at the coming barrier, and their sum at the last one. */
    GANG_STATE,  /* i32: GANG_START, or what the last call returned. */
} GangParam;

/* The states after these are those at each barrier, and then those in which a gang sits out. */
enum { GANG_DONE, GANG_START };

/* Of frames, as the runtime provides them, and of scratch memory. */
enum { VECTOR_ALIGNMENT = 64 };

typedef struct GangCode {
    LLVMValueRef function;
    size_t frame_bytes;
    size_t state_offset; /* In the frame, once it is split. */
    bool has_barriers; /* Or other markers to split at, in the vector tier. The warp tier calls the runtime instead. */
    bool departs;      /* Lanes may leave the gang. */
    bool is_scalar_loop; /* A gang is one thread, whose place may be a variable. */
    bool runs_backwards; /* Each round begins with the last gang. */

    unsigned first_sitting_state; /* Once it is split; 0 if it never sits out. */
    unsigned region_count;        /* How many states get a copy of the code that they lead to: all, or none. */
} GangCode;

/* Builds a new function beside the kernel, which must be vectorizable, and have a departure for each hazard.
 * Needs the helpers.
 * Only a variant that `favours_speed` over size has a budget for fast paths. */
GangCode widen(const Analysis *analysis, const TargetInfo *target, OcelotTier tier, bool favours_speed, Choices choices,
               const char *suffix);

/* Makes the function return at each barrier and yield, and carry on from there when it is called with what it returned.
 */
void split_at_barriers(Ir *ir, GangCode *code);
/* Of a function that has been split; 0 if the copies would be too large. */
unsigned count_regions(LLVMValueRef function);

/* The attribute of a function that runs a block's threads one after the other. */
#define SCALAR_THREAD_LOOP "ocelot-scalar-thread-loop"

/* The function that the runtime calls: a loop over the block's gangs, or in the warp tier one gang. */
LLVMValueRef build_gang_entry(Ir *ir, const GangCode *code, OcelotTier tier);

#endif
