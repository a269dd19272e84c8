/* Warp operations. The gang is exactly one warp, and every lane which takes part is active, or they would have
 * departed. */
#include "transforms/canonicalize/nans.h"
#include "transforms/vectorize/widener.h"

static bool is_constant_pattern(const Widener *w, LLVMValueRef lanes) {
    int64_t lane;
    for (unsigned i = 0; i < w->width; i++) {
        LLVMValueRef element = LLVMIsAConstant(lanes) ? LLVMGetAggregateElement(lanes, i) : NULL;
        if (!element || !ir_is_int(element, &lane))
            return false;
    }
    return true;
}

static LLVMValueRef take_register(Widener *w, LLVMValueRef vector, unsigned index) {
    unsigned lanes = lanes_in_register(w->target);
    return take_lanes(w, vector, (size_t)index * lanes, lanes);
}

/* One register's worth, from the `count` registers of the values that start with number `first`. */
static LLVMValueRef permute_registers(Widener *w, LLVMValueRef values, LLVMValueRef lanes, unsigned first,
                                      unsigned count) {
    if (count == 1)
        return w->target->permute(w->ir, take_register(w, values, first), lanes);
    unsigned half = count / 2;
    LLVMValueRef bit = ir_int(LLVMTypeOf(lanes), (uint64_t)half * lanes_in_register(w->target));
    LLVMValueRef is_high = LLVMBuildIsNotNull(w->builder, LLVMBuildAnd(w->builder, lanes, bit, ""), "");
    LLVMValueRef low = permute_registers(w, values, lanes, first, half);
    return LLVMBuildSelect(w->builder, is_high, permute_registers(w, values, lanes, first + half, half), low, "");
}

static LLVMValueRef permute(Widener *w, LLVMValueRef values, LLVMValueRef lanes) {
    lanes = LLVMBuildAnd(w->builder, lanes, ir_int(LLVMTypeOf(lanes), OCELOT_WARP_SIZE - 1), "");
    if (is_constant_pattern(w, lanes))
        return LLVMBuildShuffleVector(w->builder, values, LLVMGetPoison(LLVMTypeOf(values)), lanes, "");
    if (!w->target->permute) {
        Addresses sources = {spill(w, SCRATCH_STORED, values), lanes, sizeof(uint32_t)};
        return gather_fields(w, sources, w->ir->i32, 1, may_expand(w)).of[0];
    }
    unsigned count = w->width / lanes_in_register(w->target);
    LLVMValueRef parts[OCELOT_WARP_SIZE] = {0};
    lanes = LLVMBuildFreeze(w->builder, lanes, "");
    for (unsigned i = 0; i < count; i++)
        parts[i] = permute_registers(w, values, take_register(w, lanes, i), 0, count);
    return concatenate(w, parts, count);
}

/* A sum of floats by shuffles would spend half its time on giving NaNs their bits. */
static LLVMValueRef shuffled_values(Widener *w, LLVMValueRef shuffle) {
    LLVMValueRef value = LLVMGetOperand(shuffle, 1), number = without_bitcasts(value);
    if (!canonicalizes_nan(number) || !ignores_nan_bits(w->ir, shuffle))
        return vector_of(w, value);
    return LLVMBuildBitCast(w->builder, vector_of(w, LLVMGetOperand(number, 0)), vector_type(w, w->ir->i32), "");
}

void widen_shuffle(Widener *w, LLVMValueRef call) {
    LLVMValueRef values = shuffled_values(w, call), source = LLVMGetOperand(call, 2);
    values = blend(w, w->mask, values, LLVMConstNull(LLVMTypeOf(values)));
    if (!shape_is_uniform(shape_of(w->analysis, call))) {
        set_vector(w, call, permute(w, values, vector_of(w, source)));
        return;
    }
    LLVMValueRef lane = LLVMBuildAnd(w->builder, base_of(w, source, 0), ir_i32(w->ir, OCELOT_WARP_SIZE - 1), "");
    set_uniform(w, call, LLVMBuildExtractElement(w->builder, values, lane, ""));
}

void widen_ballot(Widener *w, LLVMValueRef call) {
    LLVMValueRef members = LLVMGetOperand(call, 0), votes = both(w, mask_of(w, LLVMGetOperand(call, 1)), w->mask);
    if (shape_is_uniform(shape_of(w->analysis, call)))
        set_uniform(w, call, both(w, votes, base_of(w, members, 0)));
    else
        set_vector(w, call, both(w, splat(w, votes, w->width), vector_of(w, members)));
}

/* A vector that a loop from ir_do() carries. The builder must be at the head of that loop. */
static LLVMValueRef begin_carrying(Widener *w, LLVMValueRef first, LLVMBasicBlockRef before) {
    LLVMValueRef phi = LLVMBuildPhi(w->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, &first, &before, 1);
    return phi;
}

static void end_carrying(Widener *w, LLVMValueRef phi, LLVMValueRef next) {
    LLVMAddIncoming(phi, &next, (LLVMBasicBlockRef[]){LLVMGetInsertBlock(w->builder)}, 1);
}

/* Takes a vote on each bit in which the keys differ, which are mostly few. */
void widen_match(Widener *w, LLVMValueRef call) {
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef key = LLVMGetOperand(call, 1);
    LLVMValueRef members = both(w, vector_of(w, LLVMGetOperand(call, 0)), splat(w, w->mask, w->width));
    if (shape_is_uniform(shape_of(w->analysis, key))) {
        set_vector(w, call, members);
        return;
    }
    if (LLVMIsAZExtInst(key) && LLVMTypeOf(LLVMGetOperand(key, 0)) == w->ir->i32)
        key = LLVMGetOperand(key, 0);
    LLVMValueRef keys = vector_of(w, key), first = LLVMBuildExtractElement(builder, keys, first_lane(w, w->mask), "");
    LLVMValueRef differing =
        reduce_lanes(w, REDUCTION_OR, LLVMBuildXor(builder, keys, splat(w, first, w->width), ""), w->mask);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef left = ir_do(w->ir, differing), alike = begin_carrying(w, members, before);
    LLVMValueRef bit = LLVMBuildAnd(builder, left, LLVMBuildNeg(builder, left, ""), "");
    LLVMValueRef is_set = LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, keys, splat(w, bit, w->width), ""), "");
    LLVMValueRef ones = splat(w, vector_to_mask(w, is_set), w->width);
    LLVMValueRef next = both(w, alike, LLVMBuildSelect(builder, is_set, ones, LLVMBuildNot(builder, ones, ""), ""));
    LLVMValueRef rest = LLVMBuildXor(builder, left, bit, "");
    end_carrying(w, alike, next);
    ir_while(w->ir, left, rest, is_any(w, rest));
    set_vector(w, call, next);
}

LLVMValueRef reduce_lanes(Widener *w, Reduction reduction, LLVMValueRef vector, LLVMValueRef mask) {
    static const struct {
        const char *intrinsic;
        bool top_bit, other_bits; /* Of the value that changes nothing. */
    } reductions[] = {
        [REDUCTION_ADD] = {"llvm.vector.reduce.add", false, false},
        [REDUCTION_SMIN] = {"llvm.vector.reduce.smin", false, true},
        [REDUCTION_SMAX] = {"llvm.vector.reduce.smax", true, false},
        [REDUCTION_UMIN] = {"llvm.vector.reduce.umin", true, true},
        [REDUCTION_UMAX] = {"llvm.vector.reduce.umax", false, false},
        [REDUCTION_AND] = {"llvm.vector.reduce.and", true, true},
        [REDUCTION_OR] = {"llvm.vector.reduce.or", false, false},
        [REDUCTION_XOR] = {"llvm.vector.reduce.xor", false, false},
    };
    LLVMTypeRef type = LLVMTypeOf(vector);
    uint64_t top = 1ULL << (LLVMGetIntTypeWidth(LLVMGetElementType(type)) - 1);
    LLVMValueRef identity =
        ir_int(type, (reductions[reduction].top_bit ? top : 0) | (reductions[reduction].other_bits ? top - 1 : 0));
    return ir_intrinsic(w->ir, reductions[reduction].intrinsic, type,
                        (LLVMValueRef[]){blend(w, mask, vector, identity)});
}

void widen_reduce(Widener *w, LLVMValueRef call) {
    LLVMBuilderRef builder = w->builder;
    Reduction reduction = (Reduction)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2));
    LLVMValueRef members = LLVMGetOperand(call, 0), values = vector_of(w, LLVMGetOperand(call, 1));
    if (shape_is_uniform(shape_of(w->analysis, call))) {
        set_uniform(w, call, reduce_lanes(w, reduction, values, both(w, w->mask, base_of(w, members, 0))));
        return;
    }
    /* Once for each group of members. */
    LLVMValueRef groups = spill(w, SCRATCH_INDEX, vector_of(w, members));
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef left = ir_do(w->ir, w->mask), totals = begin_carrying(w, values, before), leader = first_lane(w, left);
    LLVMValueRef group =
        LLVMBuildLoad2(builder, w->mask_type, LLVMBuildGEP2(builder, w->mask_type, groups, &leader, 1, ""), "");
    group = both(w, LLVMBuildOr(builder, group, mask_of_lane(w, leader), ""), left);
    LLVMValueRef next = blend(w, group, splat(w, reduce_lanes(w, reduction, values, group), w->width), totals);
    LLVMValueRef rest = LLVMBuildXor(builder, left, group, "");
    end_carrying(w, totals, next);
    ir_while(w->ir, left, rest, is_any(w, rest));
    set_vector(w, call, next);
}
