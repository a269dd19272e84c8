/* Puts the IR in a form in which known faults of the back end cannot show. It runs just before the structurizer. */
#include "ir/flow.h"
#include "targets/amdgpu/passes.h"

/* LLVM 22's structurizer may hoist a free instruction out of a branch's arm if it feeds a phi, and then gives the phi
 * wrong values where more than two paths meet. It looks only at the block right before the phi. */
static void keep_values_from_phis(Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_block(block, function) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
            if (LLVMGetNumSuccessors(branch) == 1 && ir_first_non_phi(block) != branch &&
                LLVMIsAPHINode(LLVMGetFirstInstruction(LLVMGetSuccessor(branch, 0)))) {
                ir_split_head(ir, branch);
                LLVMBuildBr(ir->builder, block);
            }
        }
    }
}

/* LLVM 22 narrows a product to f16 with a fused instruction that adds +0 to it, which loses the sign of -0. */
static void keep_narrowing_apart(Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            if (ir_opcode(inst) != LLVMFPTrunc)
                continue;
            LLVMValueRef wide = LLVMGetOperand(inst, 0);
            LLVMPositionBuilderBefore(ir->builder, inst);
            LLVMSetOperand(inst, 0, ir_intrinsic(ir, "llvm.arithmetic.fence", LLVMTypeOf(wide), &wide));
        }
    }
}

void avoid_faults_of_llvm(Ir *ir) {
    keep_narrowing_apart(ir);
    keep_values_from_phis(ir);
}
