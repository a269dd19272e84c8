/* A wait that backs off notes the time at which it starts, and mostly ends before it looks at the clock again. So its
 * first look stands for the start:
 *
 *     start = now();  while (!done) if (++tries > 16) pause(now() - start);
 *     =>  start = 0;  while (!done) if (++tries > 16) { t = now();  start = start ?: t;  pause(t - start); }
 *
 * The tries of a loop that spins leave no trace, so the thread might as well have come later. Preserves the CFG. */
#include "ir/markers.h"
#include "transforms/analysis/loops.h"
#include "transforms/analysis/operations.h"

static bool only_measures_wait(const Cfg *cfg, const Loop *loop, LLVMValueRef start) {
    ir_each_use(use, start) {
        LLVMValueRef user = LLVMGetUser(use), now = LLVMGetOperand(user, 0);
        if (ir_opcode(user) != LLVMSub || marker_of(now) != marker_of(start) ||
            !loop_contains(loop, cfg_node_of(cfg, now)) || !loop_contains(loop, cfg_node_of(cfg, user)))
            return false;
    }
    return true;
}

void start_clocks_late(Ir *ir, const Cfg *cfg, const Loop *loop) {
    LLVMValueRef start = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(loop->header->dominator->block));
    while (start && is_pure(start))
        start = LLVMGetPreviousInstruction(start);
    if (!start || !reads_clock(start) || !only_measures_wait(cfg, loop, start))
        return;
    LLVMBuilderRef builder = ir->builder;
    LLVMPositionBuilderBefore(builder, start);
    LLVMValueRef variable = ir_alloca(ir, ir->i64, "start");
    LLVMBuildStore(builder, ir_i64(ir, 0), variable);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(start));) {
        LLVMValueRef elapsed = LLVMGetUser(use);
        LLVMPositionBuilderBefore(builder, elapsed);
        LLVMValueRef known = LLVMBuildLoad2(builder, ir->i64, variable, "");
        known = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, known, ""), LLVMGetOperand(elapsed, 0), known, "");
        LLVMBuildStore(builder, known, variable);
        LLVMSetOperand(elapsed, 1, known);
    }
    LLVMInstructionEraseFromParent(start);
}
