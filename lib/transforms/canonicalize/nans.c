/* Which NaN a CPU computes depends on the order of the operands and on where negations stand, and LLVM may change
 * both. Arithmetic does not care, so a NaN is made canonical only where its bits get out.
 *
 *     s = fadd a, b;  t = fmul s, c;  store t    =>    s = fadd a, b;  t = fmul s, c;  store canonical(t)
 *
 * An f32 becomes the NaN that a GPU computes. An f64 keeps its payload, as on a GPU, and loses its sign. What is only
 * moved keeps all its bits, since it may be no float at all. Preserves the CFG. */
#include "transforms/canonicalize/nans.h"

#include "common/support/map.h"
#include "common/support/text.h"
#include "ir/flow.h"
#include "transforms/analysis/operations.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>

enum { TESTED_LANES = 8 };

typedef struct Canonicalizer {
    Arena arena;
    Ir *ir;
    ValueVec computed; /* Results of arithmetic, and the moves that may hold one. */
    Map is_computed;
    Map is_mixed; /* Those moves that may also hold other bits. */
    Map is_canonical;
} Canonicalizer;

static bool is_float(const Ir *ir, LLVMValueRef value) {
    return LLVMTypeOf(value) == ir->f32 || LLVMTypeOf(value) == ir->f64;
}

/* Passes on the bits of an operand, but perhaps for the sign. */
static bool is_move(LLVMValueRef inst) {
    return LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst) || LLVMIsABitCastInst(inst) || ir_opcode(inst) == LLVMFNeg ||
           ir_calls_prefix(inst, "llvm.fabs.");
}

static unsigned first_moved(LLVMValueRef move) {
    return LLVMIsASelectInst(move) != NULL;
}

/* Gives the same number for every NaN. */
static bool is_arithmetic(LLVMValueRef inst) {
    switch (ir_opcode(inst)) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFCmp:
    case LLVMFPTrunc:
    case LLVMFPToSI:
    case LLVMFPToUI: return true;
    case LLVMCall:
        return ir_calls_prefix(inst, "builtin_") ||
               (is_elementwise_call(inst) && !is_move(inst) && !ir_calls_prefix(inst, "llvm.copysign."));
    default: return false;
    }
}

static bool is_finite_constant(LLVMValueRef value) {
    return LLVMIsAConstantFP(value) && isfinite(LLVMConstRealGetDouble(value, &(LLVMBool){false}));
}

/* CUDA's expf() takes the bits of such a sum. Its first factor is from 0 to 1. */
static bool scales_saturated(LLVMValueRef value) {
    return ir_calls_prefix(value, "builtin_fma_f32") && !LLVMIsNull(LLVMGetOperand(value, 4)) &&
           is_finite_constant(LLVMGetOperand(value, 1)) && is_finite_constant(LLVMGetOperand(value, 2));
}

static bool is_no_nan(const Ir *ir, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        value = LLVMConstBitCast(value, LLVMTypeOf(value) == ir->i32 ? ir->f32 : ir->f64);
    if (LLVMIsAConstantFP(value))
        return !isnan(LLVMConstRealGetDouble(value, &(LLVMBool){false}));
    return LLVMIsUndef(value) || ir_opcode(value) == LLVMSIToFP || ir_opcode(value) == LLVMUIToFP ||
           scales_saturated(value);
}

static void add(Canonicalizer *s, Map *set, ValueVec *members, LLVMValueRef value) {
    if (map_get(set, value))
        return;
    map_put(&s->arena, set, value, value);
    vec_push(&s->arena, members, value);
}

static void spread_through_moves(Canonicalizer *s, Map *set, ValueVec *members) {
    for (size_t i = 0; i < members->count; i++) {
        ir_each_use(use, members->items[i])
            if (is_move(LLVMGetUser(use)))
                add(s, set, members, LLVMGetUser(use));
    }
}

static void classify(Canonicalizer *s, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (is_float(s->ir, inst) && (is_arithmetic(inst) || ir_opcode(inst) == LLVMFPExt) && !is_no_nan(s->ir, inst))
            add(s, &s->is_computed, &s->computed, inst);
    }
    spread_through_moves(s, &s->is_computed, &s->computed);
    ValueVec mixed = {0};
    vec_each(value, &s->computed) {
        for (unsigned i = first_moved(*value); is_move(*value) && i < count_inputs(*value); i++) {
            LLVMValueRef input = LLVMGetOperand(*value, i);
            if (!map_get(&s->is_computed, input) && !is_no_nan(s->ir, input))
                add(s, &s->is_mixed, &mixed, *value);
        }
    }
    spread_through_moves(s, &s->is_mixed, &mixed);
}

static void canonicalize_input(Ir *ir, LLVMValueRef user, unsigned index) {
    LLVMValueRef value = LLVMGetOperand(user, index);
    bool is_single = ir_size_of(ir, LLVMTypeOf(value)) == sizeof(float);
    LLVMPositionBuilderBefore(
        ir->builder, LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, index)) : user);
    LLVMValueRef number = LLVMBuildBitCast(ir->builder, value, is_single ? ir->f32 : ir->f64, "");
    number = call_lanewise(ir, is_single ? SETTLE_F32 : SETTLE_F64, &number, 1);
    number = LLVMBuildBitCast(ir->builder, number, LLVMTypeOf(value), "");
    /* A phi may name a block twice, and must then give it one value. */
    for (unsigned i = 0; i < count_inputs(user); i++)
        if (i == index || (LLVMIsAPHINode(user) && LLVMGetIncomingBlock(user, i) == LLVMGetIncomingBlock(user, index)))
            LLVMSetOperand(user, i, number);
}

/* A canonical f64 differs only in its high word. CUDA's exp() reads a rounded integer from the low one. */
static bool reads_low_word(const Ir *ir, LLVMValueRef inst) {
    return ir_opcode(inst) == LLVMTrunc && LLVMTypeOf(LLVMGetOperand(inst, 0)) == ir->i64;
}

static void canonicalize_function(Ir *ir, LLVMValueRef function) {
    Canonicalizer s = {.ir = ir};
    classify(&s, function);
    ValueVec viewers = {0};
    vec_each(value, &s.computed) {
        ir_each_use(use, *value) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!is_move(user) && !reads_low_word(ir, user) && !(is_float(ir, *value) && is_arithmetic(user)))
                add(&s, &s.is_canonical, &viewers, user);
        }
    }
    for (size_t next = 0; next < viewers.count; next++) {
        LLVMValueRef viewer = viewers.items[next];
        for (unsigned i = 0; i < count_inputs(viewer); i++) {
            LLVMValueRef input = LLVMGetOperand(viewer, i);
            if (map_get(&s.is_mixed, input))
                add(&s, &s.is_canonical, &viewers, input);
            else if (map_get(&s.is_computed, input))
                canonicalize_input(ir, viewer, i);
        }
    }
    arena_free(&s.arena);
}

void canonicalize_nans(Ir *ir) {
    ir_each_function(function, ir->module) {
        if (!LLVMIsDeclaration(function) && !text_after(ir_name(function), "builtin_"))
            canonicalize_function(ir, function);
    }
}

bool canonicalizes_nan(LLVMValueRef inst) {
    LLVMValueRef callee = ir_callee(inst);
    return callee && (is_lanewise(callee, SETTLE_F32) || is_lanewise(callee, SETTLE_F64));
}

bool ignores_nan_bits(const Ir *ir, LLVMValueRef value) {
    ir_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsABitCastInst(user) ? !ignores_nan_bits(ir, user)
                                     : LLVMTypeOf(value) != ir->f32 || !is_arithmetic(user))
            return false;
    }
    return true;
}

LLVMValueRef build_canonical_nan(Ir *ir, LLVMValueRef number) {
    const uint64_t quiet_bit = 1ULL << 51;
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef type = LLVMTypeOf(number);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    bool is_single = (is_vector ? LLVMGetElementType(type) : type) == ir->f32;
    LLVMTypeRef bits = is_single ? ir->i32 : ir->i64;
    bits = is_vector ? LLVMVectorType(bits, LLVMGetVectorSize(type)) : bits;
    LLVMValueRef nan = ir_int(bits, is_single ? INT32_MAX : quiet_bit);
    if (!is_single) {
        LLVMValueRef payload =
            LLVMBuildAnd(builder, LLVMBuildBitCast(builder, number, bits, ""), ir_int(bits, INT64_MAX), "");
        nan = LLVMBuildOr(builder, payload, nan, "");
    }
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, number, number, ""),
                           LLVMBuildBitCast(builder, nan, type, ""), number, "");
}

static LLVMValueRef half_of(Ir *ir, LLVMValueRef vector, unsigned index) {
    LLVMValueRef order[MAX_LANES];
    unsigned lanes = count_lanes_of(vector) / 2;
    for (unsigned i = 0; i < lanes; i++)
        order[i] = ir_i32(ir, index * lanes + i);
    return LLVMBuildShuffleVector(ir->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)), LLVMConstVector(order, lanes),
                                  "");
}

/* A sum keeps any NaN. Opposite infinities make one too, which does no harm. */
static LLVMValueRef may_hold_nan(Ir *ir, LLVMValueRef vector) {
    LLVMValueRef low = half_of(ir, vector, 0), high = half_of(ir, vector, 1);
    if (count_lanes_of(low) > TESTED_LANES)
        return may_hold_nan(ir, LLVMBuildFAdd(ir->builder, low, high, ""));
    LLVMValueRef lanes = LLVMBuildFCmp(ir->builder, LLVMRealUNO, low, high, "");
    return LLVMBuildIsNotNull(ir->builder, LLVMBuildBitCast(ir->builder, lanes, ir->i8, ""), "");
}

/* Mending takes three or four operations for each register, and what follows would wait for them. */
static void test_first(Ir *ir, LLVMValueRef call) {
    LLVMValueRef numbers = LLVMGetOperand(call, 0);
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(call);
    ir_split_head(ir, call);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call));
    IrIf branch = ir_if(ir, may_hold_nan(ir, LLVMBuildFreeze(ir->builder, numbers, "")), ODDS_UNLIKELY);
    LLVMValueRef mended = ir_copy(ir, call);
    ir_end_if(ir, &branch);
    ir_replace(call, ir_merge(ir, &branch, mended, numbers));
    LLVMBuildBr(ir->builder, rest);
}

void test_for_nans(Ir *ir) {
    Arena arena = {0};
    ValueVec calls = {0};
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function)
            if (count_lanes_of(inst) >= 2 * TESTED_LANES && ir_callee(inst) && is_lanewise(ir_callee(inst), SETTLE_F64))
                vec_push(&arena, &calls, inst);
    }
    vec_each(call, &calls)
        test_first(ir, *call);
    arena_free(&arena);
}

void lower_canonical_nans(Ir *ir) {
    ir_each_function(function, ir->module) {
        for (LLVMUseRef use; (use = LLVMGetFirstUse(function)) && canonicalizes_nan(LLVMGetUser(use));) {
            LLVMValueRef call = LLVMGetUser(use);
            LLVMPositionBuilderBefore(ir->builder, call);
            ir_replace(call, build_canonical_nan(ir, LLVMGetOperand(call, 0)));
        }
    }
}
