/* Gives each operand in the form that its user needs. An affine value is only its bases until a vector is asked for. */
#include "transforms/vectorize/leaders.h"

enum { MAX_REDONE = 8 };

Wide *wide_of(Widener *w, LLVMValueRef value) {
    Wide *wide = map_get(&w->values, value);
    if (wide)
        return wide;
    wide = arena_new(w->arena, Wide);
    map_put(w->arena, &w->values, value, wide);
    /* An undefined constant could steer a branch that the lanes which really use it never reach. */
    if (LLVMIsAConstant(value))
        set_uniform(w, value, LLVMIsUndef(value) ? LLVMConstNull(LLVMTypeOf(value)) : value);
    return wide;
}

void set_uniform(Widener *w, LLVMValueRef inst, LLVMValueRef scalar) {
    Wide *wide = wide_of(w, inst);
    for (unsigned row = 0; row < w->rows; row++)
        wide->bases[row] = scalar;
}

LLVMValueRef base_of(Widener *w, LLVMValueRef value, unsigned row) {
    return wide_of(w, value)->bases[row];
}

LLVMValueRef guard_of(Widener *w, LLVMValueRef value) {
    LLVMValueRef holds = wide_of(w, value)->guard;
    return holds ? holds : ir_int(w->ir->i1, true);
}

void start_main_scope(Widener *w) {
    w->scope = w->main_scope = ++w->scope_count;
}

void start_side_scope(Widener *w) {
    w->scope = ++w->scope_count;
}

void end_side_scope(Widener *w) {
    w->scope = w->main_scope;
}

/* The lanes as the shape has them, whether or not it holds. */
static LLVMValueRef affine_vector(Widener *w, LLVMValueRef value) {
    Shape shape = shape_of(w->analysis, value);
    LLVMValueRef rows[MAX_ROWS] = {0};
    if (!shape.per_row && !shape.stride)
        return splat(w, base_of(w, value, 0), w->width);
    for (unsigned row = 0; row < w->rows; row++) {
        rows[row] = splat(w, base_of(w, value, row), w->row_lanes);
        if (!shape.stride)
            continue;
        LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(rows[row]));
        rows[row] = LLVMBuildAdd(w->builder, rows[row], steps(type, shape.stride, w->row_lanes), "");
    }
    return concatenate(w, rows, w->rows);
}

LLVMValueRef errors_of(Widener *w, LLVMValueRef value) {
    if (!shape_of(w->analysis, value).speculated)
        return LLVMConstNull(vector_type(w, LLVMTypeOf(value)));
    for (LLVMValueRef shifted; (shifted = shifted_operand(w->analysis, value));)
        value = shifted;
    LLVMValueRef errors = wide_of(w, value)->errors;
    return errors ? errors : LLVMBuildSub(w->builder, vector_of(w, value), affine_vector(w, value), "");
}

static LLVMValueRef build_vector(Widener *w, LLVMValueRef value) {
    const Wide *wide = wide_of(w, value);
    if (wide->mask)
        return mask_to_vector(w, wide->mask, w->width);
    if (!shape_of(w->analysis, value).speculated)
        return affine_vector(w, value);
    if (wide->errors || shifted_operand(w->analysis, value))
        return LLVMBuildAdd(w->builder, affine_vector(w, value), errors_of(w, value), "");
    return build_vector_operation(w, value);
}

LLVMValueRef vector_of(Widener *w, LLVMValueRef value) {
    Wide *wide = wide_of(w, value);
    if (wide->vector)
        return wide->vector;
    if (wide->built && (wide->built_scope == w->scope || wide->built_scope == w->main_scope))
        return wide->built;
    wide->built = build_vector(w, value);
    wide->built_scope = w->scope;
    return wide->built;
}

LLVMValueRef mask_of(Widener *w, LLVMValueRef condition) {
    const Wide *wide = wide_of(w, condition);
    if (wide->mask)
        return wide->mask;
    LLVMValueRef none = constant_mask(w, 0), mask = none;
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef lanes = move_to_row(w, low_lanes(w, w->row_lanes), row);
        LLVMValueRef is_true = LLVMBuildFreeze(w->builder, wide->bases[row], "");
        mask = LLVMBuildOr(w->builder, mask, LLVMBuildSelect(w->builder, is_true, lanes, none, ""), "");
    }
    return mask;
}

static LLVMValueRef affine_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane) {
    Ir *ir = w->ir;
    Shape shape = shape_of(w->analysis, value);
    LLVMValueRef base = base_of(w, value, 0);
    for (unsigned row = 1; shape.per_row && row < w->rows; row++) {
        LLVMValueRef is_past =
            LLVMBuildICmp(w->builder, LLVMIntUGE, lane, ir_i32(ir, (uint64_t)row * w->row_lanes), "");
        base = LLVMBuildSelect(w->builder, is_past, base_of(w, value, row), base, "");
    }
    if (!shape.stride)
        return base;
    LLVMTypeRef type = LLVMGetElementType(vector_type(w, LLVMTypeOf(value)));
    LLVMValueRef position = LLVMBuildIntCast2(w->builder, both(w, lane, ir_i32(ir, w->row_lanes - 1)), type, false, "");
    LLVMValueRef distance = LLVMBuildMul(w->builder, position, ir_int(type, (uint64_t)shape.stride), "");
    return LLVMTypeOf(value) == ir->ptr ? ir_offset(ir, base, distance) : LLVMBuildAdd(w->builder, base, distance, "");
}

static LLVMValueRef vector_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane) {
    LLVMValueRef element = LLVMBuildExtractElement(w->builder, vector_of(w, value), lane, "");
    return LLVMTypeOf(value) == w->ir->ptr ? LLVMBuildIntToPtr(w->builder, element, w->ir->ptr, "") : element;
}

static LLVMValueRef speculated_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane) {
    IrIf branch = ir_if(w->ir, guard_of(w, value), ODDS_LIKELY);
    LLVMValueRef guess = affine_lane(w, value, lane);
    ir_else(w->ir, &branch);
    unsigned outer = w->scope;
    start_side_scope(w);
    LLVMValueRef truth = vector_lane(w, value, lane);
    w->scope = outer;
    ir_end_if(w->ir, &branch);
    return ir_merge(w->ir, &branch, guess, truth);
}

/* One lane's arithmetic costs less than checking a speculation, so it is done again while the budget lasts. */
static LLVMValueRef find_in_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane, unsigned *budget) {
    const Wide *wide = wide_of(w, value);
    if (wide->mask)
        return is_any(w, both(w, wide->mask, mask_of_lane(w, lane)));
    if (wide->vector)
        return vector_lane(w, value, lane);
    if (!shape_of(w->analysis, value).speculated)
        return affine_lane(w, value, lane);
    if (!*budget || !is_pure(value) || LLVMGetNumOperands(value) > MAX_INPUTS)
        return speculated_lane(w, value, lane);
    --*budget;
    LLVMValueRef operands[MAX_INPUTS] = {0};
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        operands[i] = find_in_lane(w, LLVMGetOperand(value, i), lane, budget);
    LLVMValueRef copy = plain_copy(w, value);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, operands[i]);
    return copy;
}

LLVMValueRef value_in_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane) {
    return find_in_lane(w, value, lane, &(unsigned){MAX_REDONE});
}

/* Takes each row's base from its first active lane, and sees whether the other active lanes agree. */
static void check_lanes(Widener *w, LLVMValueRef inst, Wide *wide) {
    Ir *ir = w->ir;
    LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(wide->vector));
    LLVMValueRef stride = ir_int(type, (uint64_t)shape_of(w->analysis, inst).stride);
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef lanes =
            LLVMBuildOr(w->builder, row_mask(w, row), constant_mask(w, 1ULL << (w->row_lanes - 1)), "");
        LLVMValueRef lane = first_lane(w, lanes);
        LLVMValueRef value = LLVMBuildExtractElement(w->builder, take_row(w, wide->vector, row), lane, "");
        LLVMValueRef distance =
            LLVMBuildMul(w->builder, LLVMBuildIntCast2(w->builder, lane, type, false, ""), stride, "");
        LLVMValueRef base = LLVMBuildSub(w->builder, LLVMBuildFreeze(w->builder, value, ""), distance, "");
        wide->bases[row] = LLVMTypeOf(inst) == ir->ptr ? LLVMBuildIntToPtr(w->builder, base, ir->ptr, "") : base;
    }
    LLVMValueRef differs = LLVMBuildICmp(w->builder, LLVMIntNE, wide->vector, affine_vector(w, inst), "");
    wide->guard = LLVMBuildIsNull(w->builder, both(w, vector_to_mask(w, differs), w->mask), "guard");
}

void set_vector(Widener *w, LLVMValueRef inst, LLVMValueRef vector) {
    Wide *wide = wide_of(w, inst);
    if (LLVMTypeOf(inst) == w->ir->i1) {
        *wide = (Wide){.mask = vector_to_mask(w, vector), .built = vector, .built_scope = w->scope};
        return;
    }
    wide->vector = freeze_for_pattern(w, inst, vector);
    if (shape_of(w->analysis, inst).kind == SHAPE_AFFINE)
        check_lanes(w, inst, wide);
}
