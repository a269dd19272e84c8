/* Gives a nested branch its own join where it shares one with an outer branch.
 *
 *     if (a) { x = ...; if (b) { f(); goto j; } goto j; }  j:    =>    if (a) { x = ...; if (b) f(); goto j; }  j:
 *
 * A gang then blends `x` into the phi once, and not for each edge. Keeps canonical loops. */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "transforms/canonicalize/prepare.h"

enum { MAX_NESTING = 3, MAX_EDGES = 16 };

static bool is_same_on_edges(LLVMValueRef phi, const NodeVec *from) {
    vec_each(node, from)
        if (ir_incoming(phi, (*node)->block) != ir_incoming(phi, from->items[0]->block))
            return false;
    return true;
}

/* A phi whose edges differ needs one more blend than before. */
static bool saves_blends(const Node *join, const NodeVec *from) {
    int saved = 0;
    ir_each_phi(phi, join->block)
        saved += is_same_on_edges(phi, from) ? (int)from->count - 1 : -1;
    return saved > 0;
}

/* The predecessors that come from the innermost branch, if that is not the outermost. */
static NodeVec find_inner_edges(Arena *arena, const Node *join) {
    const NodeVec *all = &join->predecessors;
    Node *branch = join->dominator;
    NodeVec inner = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i]->loop != join->loop)
            return inner;
        for (size_t k = 0; k < i; k++) {
            Node *common = cfg_common_dominator(all->items[i], all->items[k]);
            if (all->items[i] == all->items[k])
                return inner;
            branch = common->order > branch->order ? common : branch;
        }
    }
    vec_each(node, all)
        if (branch != join->dominator && node_dominates(branch, *node))
            vec_push(arena, &inner, *node);
    return inner;
}

static void add_join(Ir *ir, const Node *join, const NodeVec *from) {
    LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(ir->context, join->block, "join");
    LLVMPositionBuilderAtEnd(ir->builder, block);
    ir_each_phi(phi, join->block) {
        bool is_same = is_same_on_edges(phi, from);
        LLVMValueRef value =
            is_same ? ir_incoming(phi, from->items[0]->block) : LLVMBuildPhi(ir->builder, LLVMTypeOf(phi), "");
        for (size_t i = 0; !is_same && i < from->count; i++)
            LLVMAddIncoming(value, (LLVMValueRef[]){ir_incoming(phi, from->items[i]->block)}, &from->items[i]->block,
                            1);
        LLVMAddIncoming(phi, &value, &block, 1);
    }
    LLVMBuildBr(ir->builder, join->block);
    vec_each(node, from) {
        ir_retarget(LLVMGetBasicBlockTerminator((*node)->block), join->block, block);
        ir_remove_phi_edges(ir, join->block, (*node)->block);
    }
}

static bool separate_innermost(Ir *ir, LLVMValueRef function) {
    Arena arena = {0};
    bool changed = false;
    const Cfg *cfg = cfg_build(&arena, function);
    vec_each(node, &cfg->nodes) {
        size_t edges = (*node)->predecessors.count;
        if (edges < 3 || edges > MAX_EDGES || node_is_header(*node))
            continue;
        NodeVec inner = find_inner_edges(&arena, *node);
        if (inner.count && saves_blends(*node, &inner)) {
            add_join(ir, *node, &inner);
            changed = true;
        }
    }
    arena_free(&arena);
    return changed;
}

void separate_joins(Ir *ir, LLVMValueRef function) {
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (int depth = 0; depth < MAX_NESTING && separate_innermost(ir, function); depth++)
        continue;
}
