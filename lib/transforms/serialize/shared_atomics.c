/* Makes atomics on `.shared` memory plain, since a block's threads all run on one host thread and are switched only
 * at calls.
 *
 *     old = atomicrmw add p, v    =>    old = load p;  store (add old, v), p
 *
 * Runs after widening, where lanes that share an address take turns. Preserves the CFG. */
#include "transforms/serialize/shared_atomics.h"

#include "ir/half_sums.h"
#include "transforms/canonicalize/nans.h"

typedef struct Form {
    LLVMAtomicRMWBinOp operation;
    LLVMOpcode opcode;
    const char *intrinsic;
} Form;

static const Form *form_of(LLVMAtomicRMWBinOp operation) {
    static const Form forms[] = {
        {LLVMAtomicRMWBinOpAdd, LLVMAdd, NULL},          {LLVMAtomicRMWBinOpSub, LLVMSub, NULL},
        {LLVMAtomicRMWBinOpAnd, LLVMAnd, NULL},          {LLVMAtomicRMWBinOpOr, LLVMOr, NULL},
        {LLVMAtomicRMWBinOpXor, LLVMXor, NULL},          {LLVMAtomicRMWBinOpFAdd, LLVMFAdd, NULL},
        {LLVMAtomicRMWBinOpMin, LLVMCall, "llvm.smin"},  {LLVMAtomicRMWBinOpMax, LLVMCall, "llvm.smax"},
        {LLVMAtomicRMWBinOpUMin, LLVMCall, "llvm.umin"}, {LLVMAtomicRMWBinOpUMax, LLVMCall, "llvm.umax"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].operation == operation)
            return &forms[i];
    return NULL;
}

bool can_combine(LLVMAtomicRMWBinOp operation) {
    return operation == LLVMAtomicRMWBinOpXchg || form_of(operation);
}

LLVMValueRef combine(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand) {
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    const Form *form = form_of(operation);
    if (!form)
        return operand;
    if (half_format_of(atomic))
        return add_halves(ir, half_format_of(atomic), old, operand);
    if (operation == LLVMAtomicRMWBinOpFAdd)
        return build_canonical_nan(ir, LLVMBuildFAdd(ir->builder, old, operand, ""));
    return form->intrinsic ? ir_intrinsic(ir, form->intrinsic, LLVMTypeOf(old), (LLVMValueRef[]){old, operand})
                           : LLVMBuildBinOp(ir->builder, form->opcode, old, operand, "");
}

static void relax(Ir *ir, LLVMValueRef atomic) {
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef pointer = LLVMGetOperand(atomic, 0), operand = LLVMGetOperand(atomic, 1), updated;
    LLVMPositionBuilderBefore(builder, atomic);
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(operand), pointer, ""), result = old;
    if (LLVMIsAAtomicCmpXchgInst(atomic)) {
        LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, old, operand, "");
        updated = LLVMBuildSelect(builder, matches, LLVMGetOperand(atomic, 2), old, "");
        result = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
        result = LLVMBuildInsertValue(builder, result, matches, 1, "");
    } else {
        updated = combine(ir, atomic, old, operand);
    }

    ir_tag_access(ir, old, IR_MEMORY_SHARED);
    ir_tag_access(ir, LLVMBuildStore(builder, updated, pointer), IR_MEMORY_SHARED);
    ir_replace(atomic, result);
}

void relax_shared_atomics(Ir *ir, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        bool is_plain = LLVMIsAAtomicRMWInst(inst) ? can_combine(LLVMGetAtomicRMWBinOp(inst))
                                                   : LLVMIsAAtomicCmpXchgInst(inst) != NULL;
        if (is_plain && ir_memory_of(ir, inst) == IR_MEMORY_SHARED)
            relax(ir, inst);
    }
}
