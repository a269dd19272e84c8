/* Instructions without effects. An affine one is copied for each base; a varying one becomes a vector operation. */
#include "transforms/vectorize/integers.h"
#include "transforms/vectorize/leaders.h"

#include <llvm-c/DebugInfo.h>

LLVMValueRef plain_copy(Widener *w, LLVMValueRef inst) {
    /* Steps are longer in an interleaved variable. The caller replaces the operands. */
    int64_t scale = gep_scale(w->analysis, inst);
    if (scale > 1) {
        LLVMTypeRef step = LLVMArrayType2(w->ir->i8, (uint64_t)scale);
        return LLVMBuildGEP2(w->builder, step, gang_param(w, GANG_FRAME), (LLVMValueRef[]){ir_i64(w->ir, 1)}, 1, "");
    }
    LLVMValueRef copy = LLVMInstructionClone(inst);
    LLVMInstructionSetDebugLoc(copy, NULL);
    LLVMInsertIntoBuilder(w->builder, copy);
    switch (ir_opcode(copy)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
        LLVMSetNSW(copy, false);
        LLVMSetNUW(copy, false);
        break;
    case LLVMLShr:
    case LLVMAShr: LLVMSetExact(copy, false); break;
    case LLVMOr: LLVMSetIsDisjoint(copy, false); break;
    case LLVMZExt: LLVMSetNNeg(copy, false); break;
    case LLVMICmp: LLVMSetICmpSameSign(copy, false); break;
    case LLVMGetElementPtr: LLVMGEPSetNoWrapFlags(copy, 0); break;
    default: break;
    }
    return copy;
}

/* With `first` in place of the first operand's base, if it is given. */
static LLVMValueRef operate_on_bases(Widener *w, LLVMValueRef inst, unsigned row, LLVMValueRef first) {
    if (is_division(ir_opcode(inst)) && w->width > 1) {
        LLVMValueRef dividend = first ? first : base_of(w, LLVMGetOperand(inst, 0), row);
        return divide_safely(w, ir_opcode(inst), dividend, base_of(w, LLVMGetOperand(inst, 1), row));
    }
    LLVMValueRef copy = plain_copy(w, inst);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, i == 0 && first ? first : base_of(w, LLVMGetOperand(inst, i), row));
    return copy;
}

LLVMValueRef copy_for_row(Widener *w, LLVMValueRef inst, unsigned row) {
    return operate_on_bases(w, inst, row, NULL);
}

/* Folding here, not later, makes lane numbers constant, and with them the patterns of most shuffles. */
static LLVMValueRef folded_base(Widener *w, LLVMValueRef inst, Shape shape, unsigned row) {
    LLVMTypeRef type = LLVMTypeOf(inst);
    if (shape.zeros == 64 && LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        return LLVMConstNull(type);
    bool folds =
        is_pure(inst) && !LLVMIsACallInst(inst) && !LLVMIsAGetElementPtrInst(inst) && !is_division(ir_opcode(inst));
    LLVMValueRef inputs[MAX_INPUTS] = {0};
    for (unsigned i = 0; folds && i < count_inputs(inst); i++) {
        inputs[i] = base_of(w, LLVMGetOperand(inst, i), row);
        folds = LLVMIsAConstantInt(inputs[i]) != NULL;
    }
    return folds ? repeat_operation(w->ir, inst, inputs, type) : copy_for_row(w, inst, row);
}

LLVMValueRef at_last_lane(Widener *w, LLVMValueRef base, int64_t stride) {
    return LLVMBuildAdd(w->builder, base, ir_int(LLVMTypeOf(base), (uint64_t)stride * (w->row_lanes - 1)), "");
}

static LLVMValueRef check_ends(Widener *w, LLVMValueRef inst, Shape shape, unsigned row) {
    LLVMValueRef operand = LLVMGetOperand(inst, 0), first = base_of(w, operand, row);
    int64_t stride = shape_of(w->analysis, operand).stride;
    LLVMValueRef last = at_last_lane(w, first, stride);
    LLVMIntPredicate rises = shape.check == CHECK_SIGNED_ENDS ? LLVMIntSLE : LLVMIntULE;
    LLVMValueRef holds = LLVMBuildICmp(w->builder, rises, stride < 0 ? last : first, stride < 0 ? first : last, "");
    if (LLVMIsACastInst(inst))
        return holds;
    LLVMValueRef expected = at_last_lane(w, base_of(w, inst, row), shape.stride);
    return both(w, holds, LLVMBuildICmp(w->builder, LLVMIntEQ, operate_on_bases(w, inst, row, last), expected, ""));
}

static void widen_affine(Widener *w, LLVMValueRef inst, Shape shape) {
    Wide *wide = wide_of(w, inst);
    for (unsigned row = 0; row < w->rows; row++)
        wide->bases[row] = row == 0 || shape.per_row ? folded_base(w, inst, shape, row) : wide->bases[0];
    if (!shape.speculated)
        return;
    LLVMValueRef holds = ir_int(w->ir->i1, true);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        holds = both(w, holds, guard_of(w, LLVMGetOperand(inst, i)));
    for (unsigned row = 0; shape.check && row < (shape.per_row ? w->rows : 1); row++)
        holds = both(w, holds, LLVMBuildFreeze(w->builder, check_ends(w, inst, shape, row), "guard"));
    wide->guard = holds;
}

static LLVMValueRef operand_vector(Widener *w, LLVMValueRef inst, unsigned index) {
    return vector_of(w, LLVMGetOperand(inst, index));
}

static LLVMValueRef widen_gep(Widener *w, LLVMValueRef gep) {
    LLVMTypeRef addresses = vector_type(w, w->ir->ptr);
    int64_t scale = gep_scale(w->analysis, gep);
    if (scale) {
        LLVMValueRef offset = operand_vector(w, gep, 1);
        if (scale != 1)
            offset = LLVMBuildMul(w->builder, offset, ir_int(addresses, (uint64_t)scale), "");
        return LLVMBuildAdd(w->builder, operand_vector(w, gep, 0), offset, "");
    }
    ValueVec indices = {0};
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i);
        vec_push(w->arena, &indices, LLVMIsAConstant(index) ? index : vector_of(w, index));
    }
    LLVMValueRef pointers =
        LLVMBuildIntToPtr(w->builder, operand_vector(w, gep, 0), LLVMVectorType(w->ir->ptr, w->width), "");
    pointers = LLVMBuildGEP2(w->builder, LLVMGetGEPSourceElementType(gep), pointers, indices.items,
                             (unsigned)indices.count, "");
    return LLVMBuildPtrToInt(w->builder, pointers, addresses, "");
}

LLVMValueRef build_vector_operation(Widener *w, LLVMValueRef inst) {
    LLVMOpcode opcode = ir_opcode(inst);
    LLVMTypeRef type = vector_type(w, LLVMTypeOf(inst));
    if ((opcode == LLVMSIToFP || opcode == LLVMUIToFP) && LLVMTypeOf(LLVMGetOperand(inst, 0)) == w->ir->i64 &&
        LLVMTypeOf(inst) == w->ir->f64)
        return convert_longs(w, operand_vector(w, inst, 0), opcode == LLVMSIToFP);
    LLVMValueRef half = opcode == LLVMTrunc ? widen_half_product(w, inst) : NULL;
    if (half)
        return half;
    if (opcode == LLVMGetElementPtr)
        return widen_gep(w, inst);
    if (is_division(opcode))
        return widen_division(w, inst);
    if (opcode == LLVMPtrToInt || opcode == LLVMIntToPtr)
        return LLVMBuildIntCast2(w->builder, operand_vector(w, inst, 0), type, false, "");
    LLVMValueRef inputs[MAX_INPUTS] = {0}, first = LLVMGetOperand(inst, 0);
    bool selects_all = opcode == LLVMSelect && shape_is_uniform(shape_of(w->analysis, first));
    for (unsigned i = 0; i < count_inputs(inst); i++)
        inputs[i] = i == 0 && selects_all ? base_of(w, first, 0) : operand_vector(w, inst, i);
    return repeat_operation(w->ir, inst, inputs, type);
}

static void widen_half_of_pair(Widener *w, LLVMValueRef inst) {
    const Wide *pair = wide_of(w, LLVMGetOperand(inst, 0));
    set_vector(w, inst, LLVMGetIndices(inst)[0] == 0 ? pair->vector : pair->second);
}

void widen_arithmetic(Widener *w, LLVMValueRef inst) {
    Shape shape = shape_of(w->analysis, inst);
    if (shape.kind == SHAPE_AFFINE && shape.check != CHECK_LANES)
        widen_affine(w, inst, shape);
    else if (LLVMIsAExtractValueInst(inst))
        widen_half_of_pair(w, inst);
    else
        set_vector(w, inst, constant_lanes(w, inst) ?: build_vector_operation(w, inst));
    if (shape.kind == SHAPE_VARYING && LLVMTypeOf(inst) == w->ir->i1)
        find_scalar_mask(w, inst);
    widen_leaders(w, inst);
}
