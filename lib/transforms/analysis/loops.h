/* What a loop has to do with other threads. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_LOOPS_H
#define OCELOT_TRANSFORMS_ANALYSIS_LOOPS_H

#include "ir/cfg.h"
#include "transforms/analysis/effects.h"

#include <ocelot/abi.h>

/* A guess, which decides only how soon the runtime takes the loop to be waiting. The exception is OCELOT_LOOP_BLOCKS,
 * which is given only if it is certain. */
OcelotLoop classify_loop(const Effects *effects, const Cfg *cfg, const Loop *loop);

typedef enum LoopLimit {
    LIMIT_OWN,   /* Neither memory nor a clock decides when it ends. */
    LIMIT_TRIES, /* Memory does, and a count of its iterations. */
    LIMIT_OTHER,
} LoopLimit;

LoopLimit find_loop_limit(const Effects *effects, const Cfg *cfg, const Loop *loop);

/* Makes the sleeps between a limited number of tries take their time. */
void time_sleeps(const Effects *effects, LLVMValueRef function);

/* For a loop that spins. Leaves variables to promote. */
void start_clocks_late(Ir *ir, const Cfg *cfg, const Loop *loop);

/* Whether the loop is sure to end soon, whatever other threads do or fail to do. */
bool loop_ends_soon(Ir *ir, const Cfg *cfg, const Loop *loop);

static inline Node *loop_latch(const Cfg *cfg, const Loop *loop) {
    return cfg->nodes.items[loop->end - 1];
}

#define loop_each_inst(inst, cfg, loop)                                                                                \
    for (unsigned inst##_order = (loop)->header->order; inst##_order < (loop)->end; inst##_order++)                    \
        ir_each_inst(inst, (cfg)->nodes.items[inst##_order]->block)

#endif
