/* Where a variant may trade size for speed. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_BUDGET_H
#define OCELOT_TRANSFORMS_VECTORIZE_BUDGET_H

#include "transforms/analysis/analysis.h"
#include "transforms/target_info.h"

typedef struct NodeBudget {
    bool favours_speed;     /* It may have fast paths of a few instructions. */
    bool may_expand;        /* It may have instructions written out for each lane. */
    bool has_unmasked_copy; /* Of the nodes that it dominates, unless its mask is known to be full. */
} NodeBudget;

/* Of the instructions that are written out for each lane. LLVM's instruction selection is slow on long blocks. */
enum { MAX_EXPANSIONS = 16 };

/* An item for each node, by order. A variant that is unlikely to run gets nothing. */
NodeBudget *spend_budget(Arena *arena, const Analysis *analysis, const TargetInfo *target, bool is_likely);

#endif
