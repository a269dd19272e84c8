#include "transforms/serialize/swap_loops.h"

#include "ir/flow.h"
#include "ir/half_sums.h"
#include "transforms/canonicalize/nans.h"
#include "transforms/serialize/shared_atomics.h"

#include <float.h>
#include <llvm-c/DebugInfo.h>

/* A subnormal input changes no bit of a sum that is this large. */
static const double LEAST_PLAIN_SUM = 0x1p-96;

static LLVMValueRef compare_size(Ir *ir, LLVMRealPredicate test, LLVMValueRef number, double limit) {
    LLVMTypeRef type = LLVMTypeOf(number);
    return LLVMBuildFCmp(ir->builder, test, ir_intrinsic(ir, "llvm.fabs", type, &number), LLVMConstReal(type, limit),
                         "");
}

static LLVMValueRef flushed(Ir *ir, LLVMValueRef number) {
    LLVMTypeRef type = LLVMTypeOf(number);
    LLVMValueRef zero = ir_intrinsic(ir, "llvm.copysign", type, (LLVMValueRef[]){LLVMConstNull(type), number});
    return LLVMBuildSelect(ir->builder, compare_size(ir, LLVMRealOLT, number, FLT_MIN), zero, number, "");
}

static bool flushes(Ir *ir, LLVMValueRef atomic) {
    return LLVMTypeOf(atomic) == ir->f32 && ir_memory_of(ir, atomic) == IR_MEMORY_GLOBAL;
}

static LLVMValueRef exact_sum(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand) {
    if (!flushes(ir, atomic))
        return combine(ir, atomic, old, operand);
    return build_canonical_nan(ir, flushed(ir, LLVMBuildFAdd(ir->builder, flushed(ir, old), flushed(ir, operand), "")));
}

/* The branch keeps the rare work out of a chain of sums. */
static LLVMValueRef quick_sum(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand) {
    LLVMValueRef sum = LLVMBuildFAdd(ir->builder, old, operand, "");
    IrIf branch =
        ir_if(ir, compare_size(ir, LLVMRealULT, sum, flushes(ir, atomic) ? LEAST_PLAIN_SUM : 0), ODDS_UNLIKELY);
    LLVMValueRef rare = exact_sum(ir, atomic, old, operand);
    ir_end_if(ir, &branch);
    return ir_merge(ir, &branch, rare, sum);
}

LLVMValueRef build_update(Ir *ir, LLVMValueRef atomic, LLVMValueRef old, LLVMValueRef operand) {
    if (LLVMGetAtomicRMWBinOp(atomic) != LLVMAtomicRMWBinOpFAdd || half_format_of(atomic))
        return combine(ir, atomic, old, operand);
    return (LLVMTypeOf(old) == LLVMTypeOf(atomic) ? quick_sum : exact_sum)(ir, atomic, old, operand);
}

SwapLoop begin_swap_loop(Ir *ir, LLVMValueRef pointer, LLVMTypeRef type) {
    size_t size = ir_size_of(ir, type);
    LLVMValueRef first =
        LLVMBuildLoad2(ir->builder, LLVMIntTypeInContext(ir->context, 8 * (unsigned)size), pointer, "");
    /* An atomic load of more than a word would be a swap too, and here each element need only be whole. */
    if (size > sizeof(uint64_t))
        LLVMSetVolatile(first, true);
    else
        LLVMSetOrdering(first, LLVMAtomicOrderingMonotonic);
    LLVMValueRef bits = ir_do(ir, first);
    return (SwapLoop){pointer, bits, LLVMBuildBitCast(ir->builder, bits, type, "")};
}

static bool is_relaxed(LLVMValueRef atomic) {
    return LLVMGetOrdering(atomic) == LLVMAtomicOrderingMonotonic;
}

void end_swap_loop(Ir *ir, const SwapLoop *loop, LLVMValueRef atomic, LLVMValueRef updated) {
    LLVMBuilderRef builder = ir->builder;
    updated = LLVMBuildBitCast(builder, updated, LLVMTypeOf(loop->bits), "");
    LLVMValueRef must_write =
        is_relaxed(atomic) ? LLVMBuildICmp(builder, LLVMIntNE, updated, loop->bits, "") : ir_int(ir->i1, true);
    IrIf branch = ir_if(ir, must_write, ODDS_EVEN);
    LLVMValueRef swap = LLVMBuildAtomicCmpXchg(builder, loop->pointer, loop->bits, updated, LLVMGetOrdering(atomic),
                                               LLVMAtomicOrderingMonotonic, false);
    ir_tag_access(ir, swap, ir_memory_of(ir, atomic));
    LLVMValueRef found = LLVMBuildExtractValue(builder, swap, 0, "");
    LLVMValueRef has_failed = LLVMBuildNot(builder, LLVMBuildExtractValue(builder, swap, 1, ""), "");
    ir_end_if(ir, &branch);
    found = ir_merge(ir, &branch, found, loop->bits);
    ir_while(ir, loop->bits, found, ir_merge(ir, &branch, has_failed, ir_int(ir->i1, false)));
}

static bool has_release_fence(const Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            LLVMAtomicOrdering order = LLVMIsAFenceInst(inst) ? LLVMGetOrdering(inst) : LLVMAtomicOrderingNotAtomic;
            if (order == LLVMAtomicOrderingRelease || order == LLVMAtomicOrderingAcquireRelease)
                return true;
        }
    }
    return false;
}

void release_fenced_atomics(Ir *ir) {
    if (!has_release_fence(ir))
        return;
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function)
            if (LLVMIsAAtomicRMWInst(inst) && is_relaxed(inst))
                LLVMSetOrdering(inst, LLVMAtomicOrderingRelease);
    }
}

static void expand(Ir *ir, LLVMValueRef atomic) {
    ir_split_head(ir, atomic);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(atomic));
    SwapLoop loop = begin_swap_loop(ir, LLVMGetOperand(atomic, 0), LLVMTypeOf(atomic));
    end_swap_loop(ir, &loop, atomic, build_update(ir, atomic, loop.old, LLVMGetOperand(atomic, 1)));
    LLVMBuildBr(ir->builder, LLVMGetInstructionParent(atomic));
    ir_replace(atomic, loop.old);
}

static bool needs_loop(LLVMValueRef atomic) {
    switch (LLVMGetAtomicRMWBinOp(atomic)) {
    case LLVMAtomicRMWBinOpFAdd: return true;
    case LLVMAtomicRMWBinOpMin:
    case LLVMAtomicRMWBinOpMax:
    case LLVMAtomicRMWBinOpUMin:
    case LLVMAtomicRMWBinOpUMax:
    case LLVMAtomicRMWBinOpAnd:
    case LLVMAtomicRMWBinOpOr: return is_relaxed(atomic);
    default: return false;
    }
}

void expand_swap_loops(Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function)
            if (LLVMIsAAtomicRMWInst(inst) && needs_loop(inst))
                expand(ir, inst);
    }
}
