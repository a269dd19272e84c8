/* Runs the lanes of a warp together, as a GPU does. Lanes that have parted meet again as early as they can: those that
 * are furthest behind run first. Needs PROBES_INSTRUCTIONS. */
#ifndef OCELOT_RT_TOOLS_LOCKSTEP_H
#define OCELOT_RT_TOOLS_LOCKSTEP_H

#include "tools/events.h"

/* From a thread's `instruction` event: waits for the lanes that can still come to the same instruction, and returns all
 * that have. They then go on one after another, the lowest first, each until it waits again. */
uint32_t gather_lanes(const TracedThread *thread);

/* Ranks rise along every path through a function, except where it goes round a loop. */
uint32_t instruction_rank(const TracedInstruction *instruction);

/* Whether the next instruction may be another than the following one. */
bool is_jump(const PtxStatement *statement);

static inline uint32_t lane_of(const TracedThread *thread) {
    return thread->info.index % OCELOT_WARP_SIZE;
}

/* The threads of a warp lie side by side. */
static inline TracedThread *first_lane(const TracedThread *thread) {
    return &thread->block->threads[thread->info.index - lane_of(thread)];
}

static inline bool leads(const TracedThread *thread, uint32_t lanes) {
    return lane_of(thread) == (uint32_t)__builtin_ctz(lanes);
}

#endif
