/* A value is regular if it is made only of thread numbers, counters, sums and quotients. So are the trips of
 *
 *     for (i = tid / 4; i < n; i += 32)
 *
 * even once that is unrolled, and its remainder counts down from ((n - i - 1) / 32 + 1) % 4. */
#include "transforms/analysis/regularity.h"

#include "transforms/analysis/recurrences.h"

enum { MAX_VISITS = 64 };

static bool keeps_neighbours_close(const Analysis *analysis, LLVMValueRef inst) {
    const Node *node = cfg_node_of(analysis->cfg, inst);
    switch (ir_opcode(inst)) {
    case LLVMPHI: return !node_is_header(node) || !recurrence_of(analysis, inst, node->loop).is_unknown;
    case LLVMICmp:
    case LLVMAdd:
    case LLVMSub:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt: return true;
    case LLVMLShr:
    case LLVMAShr:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMAnd:
    case LLVMXor: return shape_is_uniform(shape_of(analysis, LLVMGetOperand(inst, 1)));
    default: return false;
    }
}

static bool is_regular(const Analysis *analysis, Arena *arena, Map *seen, LLVMValueRef value) {
    if (shape_of(analysis, value).kind == SHAPE_AFFINE || map_get(seen, value))
        return true;
    if (!LLVMIsAInstruction(value) || seen->table.count == MAX_VISITS || !keeps_neighbours_close(analysis, value))
        return false;
    map_put(arena, seen, value, value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_regular(analysis, arena, seen, LLVMGetOperand(value, (unsigned)i)))
            return false;
    return true;
}

bool splits_irregularly(const Analysis *analysis, const Node *node) {
    if (!flow_of(analysis, node)->splits)
        return false;
    Arena arena = {0};
    bool is_irregular =
        !is_regular(analysis, &arena, &(Map){0}, LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block)));
    arena_free(&arena);
    return is_irregular;
}
