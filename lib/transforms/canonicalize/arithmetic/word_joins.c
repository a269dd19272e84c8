/* CUDA's maths takes an f64 apart to change its high word. A gang would shuffle its vectors for that, and back.
 *
 *     y = join(low x, high x + k)    =>    y = x + (k << 32)
 *
 * Preserves the CFG. */
#include "transforms/canonicalize/arithmetic/word_joins.h"

#include "transforms/analysis/operations.h"

enum { MAX_DEPTH = 3 };

static LLVMValueRef operand_of(LLVMValueRef value, LLVMOpcode opcode) {
    return value && ir_opcode(value) == opcode ? LLVMGetOperand(value, 0) : NULL;
}

static LLVMValueRef shifted_by_word(const Ir *ir, LLVMValueRef value, LLVMOpcode shift) {
    return operand_of(value, shift) && LLVMGetOperand(value, 1) == ir_i64(ir, 32) ? LLVMGetOperand(value, 0) : NULL;
}

/* The whole with this in place of its high word, or NULL if that is not made from the word that is there. */
static LLVMValueRef with_high_word(Ir *ir, LLVMValueRef whole, LLVMValueRef word, unsigned depth) {
    LLVMValueRef source = shifted_by_word(ir, operand_of(word, LLVMTrunc), LLVMLShr);
    if (source)
        return without_bitcasts(source) == without_bitcasts(whole) ? whole : NULL;
    LLVMOpcode opcode = ir_opcode(word);
    bool commutes = opcode == LLVMAdd || opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    unsigned sides = depth == MAX_DEPTH ? 0 : commutes ? 2 : opcode == LLVMSub;
    for (unsigned side = 0; side < sides; side++) {
        LLVMValueRef result = with_high_word(ir, whole, LLVMGetOperand(word, side), depth + 1);
        if (!result)
            continue;
        LLVMValueRef other = LLVMBuildZExt(ir->builder, LLVMGetOperand(word, !side), ir->i64, "");
        other = LLVMBuildShl(ir->builder, other, ir_i64(ir, 32), "");
        if (opcode == LLVMAnd)
            other = LLVMBuildOr(ir->builder, other, ir_i64(ir, UINT32_MAX), "");
        return LLVMBuildBinOp(ir->builder, opcode, result, other, "");
    }
    return NULL;
}

static void avoid_join(Ir *ir, LLVMValueRef join) {
    LLVMValueRef low = operand_of(LLVMGetOperand(join, 0), LLVMZExt), whole = operand_of(low, LLVMTrunc);
    LLVMValueRef high = operand_of(shifted_by_word(ir, LLVMGetOperand(join, 1), LLVMShl), LLVMZExt);
    if (!whole || !high || LLVMTypeOf(whole) != ir->i64 || LLVMTypeOf(low) != ir->i32 || LLVMTypeOf(high) != ir->i32)
        return;
    LLVMPositionBuilderBefore(ir->builder, join);
    LLVMValueRef result = with_high_word(ir, whole, high, 0);
    if (result)
        ir_replace(join, result);
}

void avoid_word_joins(Ir *ir, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (ir_opcode(inst) == LLVMOr && LLVMTypeOf(inst) == ir->i64)
            avoid_join(ir, inst);
    }
}
