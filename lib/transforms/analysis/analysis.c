/* Finds shapes and divergence together, optimistically: a varying branch makes phis vary, and they make more
 * branches vary. */
#include "transforms/analysis/analysis.h"

#include "ir/flow.h"

static Shape constant_shape(LLVMValueRef value) {
    Shape shape = {.kind = SHAPE_AFFINE, .bits = 64};
    int64_t number;
    if (ir_is_int(value, &number)) {
        uint64_t bits = LLVMConstIntGetZExtValue(value);
        shape.zeros = (uint8_t)(bits ? __builtin_ctzll(bits) : 64);
        shape.bits = (uint8_t)(bits ? 64 - __builtin_clzll(bits) : 0);
    }
    return shape;
}

Shape shape_of(const Analysis *analysis, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value))
        return constant_shape(value);
    const Shape *shape = map_get(&analysis->shapes, value);
    return shape ? *shape : LLVMIsAArgument(value) ? constant_shape(value) : (Shape){.kind = SHAPE_UNSEEN};
}

/* A shape may only lose facts, which makes the iteration end. */
static bool weaken(Shape *known, Shape found) {
    Shape before = *known;
    if (before.kind == SHAPE_VARYING)
        return false;
    if (before.kind == SHAPE_UNSEEN) {
        *known = found;
        return true;
    }
    if (found.kind == SHAPE_VARYING || found.stride != before.stride) {
        *known = (Shape){.kind = SHAPE_VARYING};
        return true;
    }
    known->per_row |= found.per_row;
    known->speculated |= found.speculated;
    known->check = found.check;
    known->zeros = found.zeros < before.zeros ? found.zeros : before.zeros;
    known->bits = found.bits > before.bits ? found.bits : before.bits;
    known->depth = found.depth > before.depth ? found.depth : before.depth;
    return known->per_row != before.per_row || known->speculated != before.speculated || known->zeros != before.zeros ||
           known->bits != before.bits || known->depth != before.depth;
}

static bool update_node(Analysis *analysis, Node *node) {
    bool changed = false;
    ir_each_inst(inst, node->block) {
        if (LLVMTypeOf(inst) == analysis->ir->void_type)
            continue;
        Shape *shape = map_get(&analysis->shapes, inst);
        if (!shape) {
            shape = arena_new(analysis->arena, Shape);
            map_put(analysis->arena, &analysis->shapes, inst, shape);
        }
        if (shape->kind != SHAPE_VARYING)
            changed |= weaken(shape, infer_shape(analysis, inst));
    }
    NodeFlow *flow = flow_of(analysis, node);
    if (node->successors.count == 2 && !flow->splits &&
        !shape_is_uniform(shape_of(analysis, LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block))))) {
        flow->splits = changed = true;
        spread_divergence(analysis, node);
    }
    return changed;
}

static void find_exits(Analysis *analysis) {
    for (size_t i = analysis->cfg->nodes.count; i-- > 1;) {
        const Node *node = analysis->cfg->nodes.items[i];
        LLVMValueRef first = ir_first_non_phi(node->block);
        bool only_jumps = LLVMIsABranchInst(first) && node->successors.count == 1;
        analysis->flow[i].is_exit = only_jumps ? flow_of(analysis, node->successors.items[0])->is_exit
                                               : ir_opcode(first) == LLVMRet && !LLVMGetNumOperands(first);
    }
}

Analysis *analyze_callee(Arena *arena, Ir *ir, LLVMValueRef function, GangForm form, uint64_t varying) {
    Analysis *analysis = arena_new(arena, Analysis);
    *analysis = (Analysis){.arena = arena, .ir = ir, .cfg = cfg_build(arena, function), .form = form};
    analysis->flow = arena_array(arena, NodeFlow, analysis->cfg->nodes.count);
    analysis->patterns = arena_new(arena, Patterns);
    for (; varying; varying &= varying - 1) {
        Shape *shape = arena_new(arena, Shape);
        shape->kind = SHAPE_VARYING;
        map_put(arena, &analysis->shapes, LLVMGetParam(function, (unsigned)__builtin_ctzll(varying)), shape);
    }
    find_exits(analysis);
    lay_out_locals(analysis);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(node, &analysis->cfg->nodes)
            changed |= update_node(analysis, *node);
    }
    return analysis;
}

Analysis *analyze(Arena *arena, Ir *ir, LLVMValueRef kernel, GangForm form) {
    return analyze_callee(arena, ir, kernel, form, 0);
}

uint64_t varying_arguments(const Analysis *analysis, LLVMValueRef call) {
    uint64_t varying = 0;
    for (unsigned i = 0; i < count_inputs(call); i++)
        varying |= (uint64_t)!shape_is_uniform(shape_of(analysis, LLVMGetOperand(call, i))) << i;
    return varying;
}
