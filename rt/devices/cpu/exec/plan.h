/* Which variant of a kernel runs a block shape, and how that shape is cut into gangs. */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_PLAN_H
#define OCELOT_RT_DEVICES_CPU_EXEC_PLAN_H

#include "core/runtime.h"

/* Starts as {0}. In the thread tier every thread is a gang. */
typedef struct Plan {
    struct Cut {
        uint32_t layout, gang_x, gang_y;
        uint32_t ntid[3];
    } cut;
    uint32_t gang_count;
    OcelotGang gangs[OCELOT_MAX_BLOCK_THREADS];
    _Alignas(64) uint32_t tids[3][OCELOT_MAX_BLOCK_THREADS];
} Plan;

/* For a block on its own. */
bool variant_fits(const OcelotVariant *variant, const uint32_t ntid[3]);
/* The first that fits, or else the last. */
const OcelotVariant *choose_variant(const OcelotCpuKernel *kernel, const uint32_t ntid[3]);

/* Columns of a grid that one variant runs. */
typedef struct Band {
    const OcelotVariant *variant;
    uint32_t first;  /* A ctaid.x. */
    uint32_t merged; /* So many blocks run as one. */
    uint32_t count;  /* Of those merged blocks, along x. */
} Band;

/* The longest that starts at this column. Blocks are merged where that fills gangs, and leaves work for all workers. */
Band choose_band(const OcelotCpuKernel *kernel, const uint32_t ntid[3], const uint32_t nctaid[3], uint32_t first,
                 unsigned workers);

/* Does nothing if the plan is right already, which also leaves it in the other workers' caches. */
void plan_update(Plan *plan, const OcelotVariant *variant, const uint32_t ntid[3]);

#endif
