/* Computes the leaders of a pattern's classes in scalar code, beside the vector. What nothing uses is dropped later. */
#include "transforms/vectorize/leaders.h"

typedef struct Leaders {
    LLVMValueRef of[FEW_CLASSES];
    LLVMValueRef guard;
} Leaders;

static LLVMValueRef plus(Widener *w, LLVMValueRef value, int64_t offset) {
    if (!offset)
        return value;
    return LLVMTypeOf(value) == w->ir->ptr
               ? field_address(w->ir, value, (size_t)offset)
               : LLVMBuildAdd(w->builder, value, ir_int(LLVMTypeOf(value), (uint64_t)offset), "");
}

static LLVMValueRef offsets_of(Widener *w, LLVMValueRef value) {
    const Pattern *pattern = pattern_of(w->analysis, value);
    LLVMTypeRef type = LLVMGetElementType(vector_type(w, LLVMTypeOf(value)));
    LLVMValueRef offsets[MAX_LANES];
    for (unsigned lane = 0; lane < w->width; lane++)
        offsets[lane] = ir_int(type, (uint64_t)pattern->offsets[lane]);
    return LLVMConstVector(offsets, w->width);
}

LLVMValueRef constant_lanes(Widener *w, LLVMValueRef value) {
    return pattern_is_constant(pattern_of(w->analysis, value)) ? offsets_of(w, value) : NULL;
}

LLVMValueRef freeze_for_pattern(Widener *w, LLVMValueRef inst, LLVMValueRef vector) {
    const Pattern *pattern = pattern_of(w->analysis, inst);
    bool starts_guess = pattern && pattern->speculated && (!is_pure(inst) || pattern->source == FROM_SHAPE);
    return starts_guess ? LLVMBuildFreeze(w->builder, vector, "") : vector;
}

static bool follows_shape(const Widener *w, LLVMValueRef value) {
    Shape shape = shape_of(w->analysis, value);
    return pattern_of(w->analysis, value)->source == FROM_SHAPE || (shape.kind == SHAPE_AFFINE && !shape.speculated);
}

LLVMValueRef lane_of_pattern(Widener *w, LLVMValueRef value, unsigned lane) {
    const Pattern *pattern = pattern_of(w->analysis, value);
    bool is_pointer = LLVMTypeOf(value) == w->ir->ptr;
    if (!pattern->base.factor && !is_pointer)
        return ir_int(LLVMTypeOf(value), (uint64_t)pattern->offsets[lane]);
    if (follows_shape(w, value))
        return plus(w, base_of(w, value, lane / w->row_lanes),
                    (int64_t)((uint64_t)shape_of(w->analysis, value).stride * (lane % w->row_lanes)));
    unsigned leader = pattern->leaders[lane], class = 0;
    for (unsigned i = 0; i < leader; i++)
        class += pattern->leaders[i] == i;
    LLVMValueRef scalar;
    if (pattern->source == FROM_OPERANDS) {
        scalar = wide_of(w, value)->leaders->of[class];
    } else {
        scalar = LLVMBuildExtractElement(w->builder, vector_of(w, value), ir_i32(w->ir, leader), "");
        scalar = is_pointer ? LLVMBuildIntToPtr(w->builder, scalar, w->ir->ptr, "") : scalar;
    }
    return plus(w, scalar, distance_from_leader(pattern, lane));
}

static LLVMValueRef test_vector(Widener *w, LLVMValueRef value) {
    const Pattern *pattern = pattern_of(w->analysis, value);
    LLVMValueRef order[MAX_LANES];
    for (unsigned lane = 0; lane < w->width; lane++)
        order[lane] = ir_i32(w->ir, pattern->leaders[lane]);
    LLVMValueRef bases = LLVMBuildSub(w->builder, vector_of(w, value), offsets_of(w, value), "");
    LLVMTypeRef type = LLVMTypeOf(bases);
    LLVMValueRef expected =
        LLVMBuildShuffleVector(w->builder, bases, LLVMGetPoison(type), LLVMConstVector(order, w->width), "");
    expected = both(w, expected, ir_int(type, 0 - pattern->base.factor));
    return LLVMBuildIsNull(w->builder, vector_to_mask(w, LLVMBuildICmp(w->builder, LLVMIntNE, bases, expected, "")),
                           "guard");
}

LLVMValueRef guard_of_pattern(Widener *w, LLVMValueRef value) {
    const Pattern *pattern = pattern_of(w->analysis, value);
    if (!pattern->speculated)
        return ir_int(w->ir->i1, true);
    if (pattern->source == FROM_SHAPE)
        return guard_of(w, value);
    const Leaders *leaders = wide_of(w, value)->leaders;
    return leaders ? leaders->guard : test_vector(w, value);
}

static LLVMValueRef test_class(Widener *w, LLVMValueRef value, unsigned leader, Assumption assumption) {
    const Pattern *pattern = pattern_of(w->analysis, value);
    unsigned lowest = leader, highest = leader;
    for (unsigned lane = leader; lane < w->width; lane++) {
        int64_t distance = pattern->leaders[lane] == leader ? distance_from_leader(pattern, lane) : 0;
        lowest = distance < distance_from_leader(pattern, lowest) ? lane : lowest;
        highest = distance > distance_from_leader(pattern, highest) ? lane : highest;
    }
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMValueRef base = plus(w, lane_of_pattern(w, value, leader), (int64_t)(0 - (uint64_t)pattern->offsets[leader]));
    LLVMValueRef holds = LLVMBuildIsNull(w->builder, both(w, base, ir_int(type, (1ULL << assumption.zeros) - 1)), "");
    if (!assumption.is_natural)
        return holds;
    LLVMValueRef ends =
        LLVMBuildOr(w->builder, lane_of_pattern(w, value, lowest), lane_of_pattern(w, value, highest), "");
    return both(w, holds, LLVMBuildICmp(w->builder, LLVMIntSGE, ends, LLVMConstNull(type), ""));
}

static LLVMValueRef build_guard(Widener *w, LLVMValueRef inst, const Pattern *pattern) {
    bool assumes = pattern->assumption.is_natural || pattern->assumption.zeros;
    const Pattern *first = pattern_of(w->analysis, LLVMGetOperand(inst, 0));
    /* A guard of scalars says nothing of the vector's inactive lanes. */
    bool needs_vector = assumes && pattern->source == FROM_VECTOR;
    for (unsigned i = 0; i < count_inputs(inst); i++) {
        const Pattern *input = pattern_of(w->analysis, LLVMGetOperand(inst, i));
        needs_vector |= pattern->source == FROM_VECTOR && input->speculated && input->source != FROM_VECTOR;
    }
    if (needs_vector)
        return test_vector(w, inst);
    LLVMValueRef holds = ir_int(w->ir->i1, true);
    for (unsigned i = 0; i < count_inputs(inst); i++)
        holds = both(w, holds, guard_of_pattern(w, LLVMGetOperand(inst, i)));
    for (unsigned lane = 0; assumes && lane < w->width; lane++)
        if (first->leaders[lane] == lane)
            holds = both(w, holds,
                         LLVMBuildFreeze(w->builder, test_class(w, LLVMGetOperand(inst, 0), lane, pattern->assumption),
                                         "guard"));
    return holds;
}

static LLVMValueRef copy_for_lane(Widener *w, LLVMValueRef inst, unsigned lane) {
    LLVMValueRef inputs[MAX_INPUTS] = {0};
    for (unsigned i = 0; i < count_inputs(inst); i++)
        inputs[i] = lane_of_pattern(w, LLVMGetOperand(inst, i), lane);
    LLVMValueRef copy = plain_copy(w, inst);
    for (unsigned i = 0; i < count_inputs(inst); i++)
        LLVMSetOperand(copy, i, inputs[i]);
    return copy;
}

/* A test such as `t / 16 < rows` is made once for each class. */
static LLVMValueRef mask_of_classes(Widener *w, const Pattern *pattern, const Leaders *leaders) {
    LLVMValueRef mask = constant_mask(w, 0);
    for (unsigned leader = 0, class = 0; leader < w->width; leader++) {
        uint64_t lanes = 0;
        for (unsigned lane = leader; lane < w->width; lane++)
            lanes |= (uint64_t)(pattern->leaders[lane] == leader) << lane;
        if (!lanes)
            continue;
        LLVMValueRef is_true = LLVMBuildFreeze(w->builder, leaders->of[class++], "");
        mask = LLVMBuildOr(w->builder, mask,
                           LLVMBuildSelect(w->builder, is_true, constant_mask(w, lanes), constant_mask(w, 0), ""), "");
    }
    return mask;
}

void widen_leaders(Widener *w, LLVMValueRef inst) {
    const Pattern *pattern = pattern_of(w->analysis, inst);
    if (!pattern || pattern->source == FROM_SHAPE)
        return;
    Wide *wide = wide_of(w, inst);
    Leaders *leaders = wide->leaders = arena_new(w->arena, Leaders);
    bool is_computed = pattern->source == FROM_OPERANDS && !follows_shape(w, inst) &&
                       (pattern->base.factor || LLVMTypeOf(inst) == w->ir->ptr);
    for (unsigned lane = 0, class = 0; is_computed && lane < w->width; lane++)
        if (pattern->leaders[lane] == lane)
            leaders->of[class++] = copy_for_lane(w, inst, lane);
    if (pattern->speculated)
        leaders->guard = build_guard(w, inst, pattern);
    if (is_computed && !pattern->speculated && LLVMIsAICmpInst(inst) && !wide->has_scalar_mask) {
        wide->mask = mask_of_classes(w, pattern, leaders);
        wide->has_scalar_mask = true;
    }
}
