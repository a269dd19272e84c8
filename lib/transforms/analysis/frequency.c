/* A node's frequency comes from the loops and the tests around it, and so does not depend on any other code. Both arms
 * of an ordinary branch keep the branch's frequency, since a gang often runs both. */
#include "transforms/analysis/frequency.h"

#include "ir/flow.h"
#include "ir/markers.h"

#include <math.h>

enum { ITERATIONS = 8, MAX_DEPTH = 4 };
static const double RARE = 1.0 / (1 << 16), HUGE_MAGNITUDE = 1e5;

static bool reports_fault(const Node *node) {
    ir_each_inst(inst, node->block) {
        if (marker_class_of(inst) == MARKER_CLASS_FATAL || marker_of(inst) == MARKER_PRINTF)
            return true;
    }
    return false;
}

/* Maths functions have long paths for huge arguments. */
static bool means_huge_number(LLVMValueRef test, bool value) {
    if (ir_opcode(test) == LLVMXor && LLVMIsAConstantInt(LLVMGetOperand(test, 1)))
        return means_huge_number(LLVMGetOperand(test, 0), value == LLVMIsNull(LLVMGetOperand(test, 1)));
    if (!LLVMIsAFCmpInst(test) || !ir_calls_prefix(LLVMGetOperand(test, 0), "llvm.fabs.") ||
        !LLVMIsAConstantFP(LLVMGetOperand(test, 1)))
        return false;
    LLVMBool is_rounded;
    bool holds_below = LLVMGetFCmpPredicate(test) & LLVMRealOLT;
    return value != holds_below && LLVMConstRealGetDouble(LLVMGetOperand(test, 1), &is_rounded) >= HUGE_MAGNITUDE;
}

static bool is_rare(const Node *node) {
    const Node *from = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    return from && from->successors.count == 2 &&
           (reports_fault(node) || means_huge_number(LLVMGetCondition(LLVMGetBasicBlockTerminator(from->block)),
                                                     from->successors.items[0] == node));
}

/* The loop that takes the odd iterations of an unrolled one counts them down from `n & 3`. */
static double iterations_of(const Loop *loop) {
    ir_each_phi(phi, loop->header->block) {
        LLVMValueRef first = ir_incoming(phi, loop->header->dominator->block);
        int64_t most;
        if (ir_opcode(first) == LLVMAnd && ir_is_int(LLVMGetOperand(first, 1), &most) && most > 0 && most < ITERATIONS)
            return fmax((double)most / 2, 1);
    }
    return loop->depth <= MAX_DEPTH ? ITERATIONS : 1;
}

double *estimate_frequencies(Arena *arena, const Cfg *cfg) {
    double *frequencies = arena_array(arena, double, cfg->nodes.count);
    frequencies[0] = 1;
    for (size_t i = 1; i < cfg->nodes.count; i++) {
        const Node *node = cfg->nodes.items[i], *outer = node->dominator;
        while (outer->loop && !loop_contains(outer->loop, node))
            outer = outer->loop->header->dominator;
        frequencies[i] = frequencies[outer->order] * (node_is_header(node) ? iterations_of(node->loop)
                                                      : is_rare(node)      ? RARE
                                                                           : 1);
    }
    return frequencies;
}
