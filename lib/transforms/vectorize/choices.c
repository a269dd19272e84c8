/* Which regions of a kernel are better off with something other than plain masked code. */
#include "transforms/vectorize/widener.h"

enum { MAX_CONDITION_DEPTH = 4, MAX_GROUPS = 8 };

/* Whether the condition has this value in few lanes: it tests a thread's own number for equality. */
static bool is_rare(const Widener *w, LLVMValueRef test, bool value, unsigned depth) {
    LLVMOpcode opcode = ir_opcode(test);
    if (opcode == LLVMICmp) {
        Shape a = shape_of(w->analysis, LLVMGetOperand(test, 0)), b = shape_of(w->analysis, LLVMGetOperand(test, 1));
        return LLVMGetICmpPredicate(test) == (value ? LLVMIntEQ : LLVMIntNE) && a.kind == SHAPE_AFFINE &&
               b.kind == SHAPE_AFFINE && a.stride != b.stride;
    }
    if (depth == MAX_CONDITION_DEPTH || (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor))
        return false;
    LLVMValueRef a = LLVMGetOperand(test, 0), b = LLVMGetOperand(test, 1);
    if (opcode == LLVMXor)
        return b == ir_int(w->ir->i1, true) && is_rare(w, a, !value, depth + 1);
    if ((opcode == LLVMAnd) == value)
        return is_rare(w, a, value, depth + 1) || is_rare(w, b, value, depth + 1);
    return is_rare(w, a, value, depth + 1) && is_rare(w, b, value, depth + 1);
}

bool should_scalarize(const Widener *w, const Node *node) {
    const Node *from = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    if (!from || !flow_of(w->analysis, from)->splits || (from->loop && !loop_contains(from->loop, node)))
        return false;
    return is_rare(w, LLVMGetCondition(LLVMGetBasicBlockTerminator(from->block)), from->successors.items[0] == node, 0);
}

/* Of a node that is scalarized. */
bool has_one_lane(const Widener *w, const Node *node) {
    LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(node->predecessors.items[0]->block));
    if (!LLVMIsAICmpInst(test) || w->rows > 1)
        return false;
    Shape a = shape_of(w->analysis, LLVMGetOperand(test, 0)), b = shape_of(w->analysis, LLVMGetOperand(test, 1));
    return !a.speculated && !b.speculated && (a.stride - b.stride) % 2;
}

bool deserves_unmasked_copy(const Widener *w, const Node *node) {
    return w->budgets[node->order].has_unmasked_copy && !all_are_active(w) && !should_scalarize(w, node);
}

/* `iterations % factor`, if the node tests that for zero. */
static LLVMValueRef tested_remainder(const Widener *w, const Node *node) {
    LLVMValueRef test =
        flow_of(w->analysis, node)->splits ? LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block)) : NULL;
    if (!LLVMIsAICmpInst(test) || !LLVMIsNull(LLVMGetOperand(test, 1)))
        return NULL;
    LLVMValueRef remainder = LLVMGetOperand(test, 0);
    int64_t mask;
    bool is_remainder = ir_opcode(remainder) == LLVMAnd && ir_is_int(LLVMGetOperand(remainder, 1), &mask) &&
                        (uint64_t)mask < MAX_GROUPS;
    return is_remainder ? remainder : NULL;
}

/* nvcc unrolls a loop behind another that takes the odd iterations. Lanes that differ in their number of those would
 * enter the unrolled loop out of step, and gather all that they could have loaded side by side. */
LLVMValueRef grouping_key(const Widener *w, const Node *node, unsigned end) {
    LLVMValueRef remainder =
        node_is_header(node) || !w->budgets[node->order].favours_speed ? NULL : tested_remainder(w, node);
    bool may_lose_step = false, has_loop_to_follow = false;
    for (unsigned i = node->order + 1; remainder && i < end; i++) {
        const Node *inside = w->analysis->cfg->nodes.items[i];
        has_loop_to_follow |= may_lose_step && node_is_header(inside);
        ir_each_phi(phi, inside->block)
            may_lose_step |= shape_of(w->analysis, phi).check == CHECK_LANES;
    }
    return has_loop_to_follow && can_scalarize(w, node->order, end, false) ? remainder : NULL;
}
