/* Fast paths that add a few instructions go wherever code is not rare. Those that add many go to the hottest code
 * first, until the budget is spent. So more code elsewhere in a kernel takes nothing from its hot loops. */
#include "transforms/vectorize/budget.h"

#include "ir/markers.h"
#include "transforms/analysis/frequency.h"
#include "transforms/analysis/patterns.h"
#include "transforms/analysis/wraps.h"

#include <math.h>

/* Unmasked copies may add so many instructions, and as many as the kernel has in loops. */
enum { FREE_GROWTH = 300 };
/* A copy does not pay if it runs more instructions than this for each access that it frees from a mask. */
enum { WORK_FOR_MASK_REGISTERS = 32, WORK_FOR_VECTOR_MASKS = 64 };
enum { MAX_RECORD_STRIDE = 16 };

/* A node with those that it dominates within its loop. */
typedef struct Region {
    const Node *outer; /* The nearest dominator whose region holds this one. */
    bool has_own_mask, has_barrier;
    bool is_unmasked;
    size_t size;
    double work;         /* Instructions, each weighed by its frequency. */
    double accesses;     /* Likewise, those that test the node's mask. */
    unsigned expansions; /* That the node itself might want. */
} Region;

typedef struct Spender {
    const Analysis *analysis;
    const TargetInfo *target;
    const double *frequencies;
    Region *regions;
    NodeBudget *budgets;
    double accesses_outside_loops; /* A record counts once. */
} Spender;

static bool has_own_mask(const Analysis *analysis, const Node *node) {
    if (node_is_header(node))
        return flow_of(analysis, node)->loop_diverges;
    const Node *from = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    return from && flow_of(analysis, from)->splits && (!from->loop || loop_contains(from->loop, node));
}

static bool may_gather(const Analysis *analysis, LLVMValueRef access) {
    Shape address = shape_of(analysis, ir_pointer_of(access));
    return !is_affine_unless_wrapped(analysis, ir_pointer_of(access), false) ||
           (uint64_t)address.stride > ir_size_of(analysis->ir, ir_accessed_type(access));
}

static bool permutes_by_data(const Analysis *analysis, LLVMValueRef inst) {
    return marker_of(inst) == MARKER_SHUFFLE && !pattern_is_constant(pattern_of(analysis, LLVMGetOperand(inst, 2)));
}

/* Of a record's accesses. */
static double share_of(const Analysis *analysis, LLVMValueRef access) {
    double stride = (double)shape_of(analysis, ir_pointer_of(access)).stride;
    double size = (double)ir_size_of(analysis->ir, ir_accessed_type(access));
    return stride > size && stride <= MAX_RECORD_STRIDE ? size / stride : 1;
}

static void add_inst(Spender *s, Region *region, LLVMValueRef inst, double frequency) {
    region->size++;
    region->work += frequency;
    region->has_barrier |= marker_class_of(inst) == MARKER_CLASS_BARRIER && marker_of(inst) != MARKER_YIELD;
    region->expansions +=
        LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst) || permutes_by_data(s->analysis, inst);
    if (!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst))
        return;
    Shape address = shape_of(s->analysis, ir_pointer_of(inst));
    region->accesses += shape_is_uniform(address) ? 0 : frequency;
    s->accesses_outside_loops += frequency == 1 && !shape_is_uniform(address) ? share_of(s->analysis, inst) : 0;
    region->expansions += may_gather(s->analysis, inst);
}

static void measure_regions(Spender *s) {
    const NodeVec *nodes = &s->analysis->cfg->nodes;
    for (size_t i = nodes->count; i-- > 0;) {
        const Node *node = nodes->items[i];
        Region *region = &s->regions[i];
        ir_each_inst(inst, node->block)
            add_inst(s, region, inst, s->frequencies[i]);
        if (i == 0)
            break;
        region->has_own_mask = has_own_mask(s->analysis, node);
        region->outer = node->dominator;
        while (region->outer->loop && !loop_contains(region->outer->loop, node))
            region->outer = region->outer->loop->header->dominator;
        Region *outer = &s->regions[region->outer->order];
        outer->size += region->size;
        outer->work += region->work;
        outer->has_barrier |= region->has_barrier;
        outer->accesses += region->has_own_mask ? 0 : region->accesses;
    }
}

/* Gives a copy to each region that frees at least `price` accesses for each instruction. Returns the growth. */
static size_t buy_copies(const Spender *s, double price) {
    unsigned most_work = s->target->has_mask_registers ? WORK_FOR_MASK_REGISTERS : WORK_FOR_VECTOR_MASKS;
    size_t growth = 0;
    /* The loads and stores around a long computation are too small a part of its time. */
    bool only_loops_pay = s->accesses_outside_loops * most_work < s->regions[0].work;
    for (size_t i = 0; i < s->analysis->cfg->nodes.count; i++) {
        Region *region = &s->regions[i];
        bool runs_once = region->work <= (double)region->size;
        bool pays = s->budgets[i].favours_speed && !region->has_barrier && !(runs_once && only_loops_pay) &&
                    region->accesses * most_work >= region->work && region->accesses >= price * (double)region->size;
        bool is_full = i ? !region->has_own_mask && s->regions[region->outer->order].is_unmasked
                         : s->analysis->form.layout == OCELOT_LAYOUT_TILES;
        s->budgets[i].has_unmasked_copy = pays;
        region->is_unmasked = is_full || pays;
        growth += pays && !is_full ? region->size : 0;
    }
    return growth;
}

/* From the highest frequency down, a step at a time. */
static void allow_expansions(const Spender *s) {
    size_t count = s->analysis->cfg->nodes.count;
    double limit = INFINITY;
    for (unsigned wanted = 0; wanted < MAX_EXPANSIONS;) {
        double highest = 0;
        for (size_t i = 0; i < count; i++)
            highest = s->frequencies[i] < limit ? fmax(highest, s->frequencies[i]) : highest;
        if (highest < 1)
            return;
        for (size_t i = 0; i < count; i++) {
            if (s->frequencies[i] == highest) {
                s->budgets[i].may_expand = s->regions[i].expansions;
                wanted += s->regions[i].expansions;
            }
        }
        limit = highest;
    }
}

NodeBudget *spend_budget(Arena *arena, const Analysis *analysis, const TargetInfo *target, bool is_likely) {
    size_t count = analysis->cfg->nodes.count;
    NodeBudget *budgets = arena_array(arena, NodeBudget, count);
    if (!is_likely)
        return budgets;
    Spender s = {analysis, target, estimate_frequencies(arena, analysis->cfg), arena_array(arena, Region, count),
                 .budgets = budgets};
    size_t allowed = FREE_GROWTH;
    for (size_t i = 0; i < count; i++) {
        budgets[i].favours_speed = s.frequencies[i] >= 1;
        ir_each_inst(inst, analysis->cfg->nodes.items[i]->block)
            allowed += s.frequencies[i] > 1;
    }
    measure_regions(&s);
    allow_expansions(&s);
    double price = 1.0 / WORK_FOR_VECTOR_MASKS;
    while (buy_copies(&s, price) > allowed)
        price *= M_SQRT2;
    return budgets;
}
