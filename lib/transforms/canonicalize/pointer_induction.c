/* Splits a pointer that all lanes advance alike into where each started and how far they have come.
 *
 *     p = phi(start, p + step)    =>    distance = phi(0, distance + step);  p = start + distance
 *
 * The loop then carries one scalar instead of a vector of pointers, and a gather can see the 32-bit index that `start`
 * was made from. An index with a pattern is split too, so that scalar code can follow it. Preserves the CFG. */
#include "transforms/canonicalize/pointer_induction.h"

#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/analysis/patterns.h"

/* What the value adds to the phi, if that is one uniform number. */
static LLVMValueRef step_of(const Analysis *analysis, LLVMValueRef phi, LLVMValueRef next) {
    for (unsigned side = 0; ir_opcode(next) == LLVMAdd && side < 2; side++) {
        LLVMValueRef step = LLVMGetOperand(next, !side);
        if (LLVMGetOperand(next, side) == phi && shape_is_uniform(shape_of(analysis, step)))
            return step;
    }
    return NULL;
}

static bool split_induction(const Analysis *analysis, const Loop *loop, LLVMValueRef phi) {
    Ir *ir = analysis->ir;
    Shape shape = shape_of(analysis, phi);
    LLVMTypeRef type = LLVMTypeOf(phi);
    bool is_index = type == ir->i32 && shape.kind == SHAPE_VARYING && pattern_of(analysis, phi);
    if (!(type == ir->i64 || is_index) || LLVMCountIncoming(phi) != 2 ||
        (shape.kind == SHAPE_AFFINE && !shape.speculated))
        return false;
    unsigned back = loop_contains(loop, cfg_node(analysis->cfg, LLVMGetIncomingBlock(phi, 1)));
    LLVMBasicBlockRef blocks[] = {LLVMGetIncomingBlock(phi, !back), LLVMGetIncomingBlock(phi, back)};
    LLVMValueRef start = LLVMGetIncomingValue(phi, !back),
                 step = step_of(analysis, phi, LLVMGetIncomingValue(phi, back));
    if (!step)
        return false;
    LLVMPositionBuilderBefore(ir->builder, phi);
    LLVMValueRef distance = LLVMBuildPhi(ir->builder, type, "distance");
    LLVMPositionBuilderBefore(ir->builder, LLVMGetBasicBlockTerminator(blocks[1]));
    LLVMAddIncoming(distance, (LLVMValueRef[]){ir_int(type, 0), LLVMBuildAdd(ir->builder, distance, step, "")}, blocks,
                    2);
    LLVMPositionBuilderBefore(ir->builder, ir_first_non_phi(loop->header->block));
    LLVMReplaceAllUsesWith(phi, LLVMBuildAdd(ir->builder, start, distance, "induction"));
    return true;
}

bool split_pointer_inductions(const Analysis *analysis) {
    bool changed = false;
    vec_each(loop, &analysis->cfg->loops) {
        ir_each_phi(phi, (*loop)->header->block)
            changed |= split_induction(analysis, *loop, phi);
    }
    if (changed)
        ir_run_function_passes(analysis->cfg->function, "dce");
    return changed;
}
