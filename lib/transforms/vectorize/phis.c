/* Other code may run between the time that lanes take an edge and the time that they enter its target, so a phi's
 * value travels in variables. They become phis again once the new flow is complete. */
#include "transforms/vectorize/widener.h"

typedef struct PhiVariable {
    LLVMValueRef phi;
    Wide slots; /* An alloca in place of each value. */
} PhiVariable;

struct PhiVariables {
    Vec(PhiVariable) phis;
    ValueVec slots;
    bool is_join;
};

static LLVMValueRef add_slot(Widener *w, PhiVariables *all, LLVMTypeRef type) {
    LLVMValueRef slot = ir_transient_variable(w->ir, type, "phi");
    vec_push(w->arena, &all->slots, slot);
    return slot;
}

static Wide declare_slots(Widener *w, PhiVariables *all, LLVMValueRef phi) {
    Shape shape = shape_of(w->analysis, phi);
    LLVMTypeRef type = LLVMTypeOf(phi);
    if (shape.kind == SHAPE_VARYING && type == w->ir->i1)
        return (Wide){.mask = add_slot(w, all, w->mask_type)};
    if (shape.kind == SHAPE_VARYING || shape.check == CHECK_LANES)
        return (Wide){.vector = add_slot(w, all, vector_type(w, type))};
    Wide slots = {0};
    for (unsigned row = 0; row < (shape.per_row ? w->rows : 1); row++)
        slots.bases[row] = add_slot(w, all, type);
    if (shape.speculated) {
        slots.guard = add_slot(w, all, w->ir->i1);
        slots.errors = add_slot(w, all, vector_type(w, type));
    }
    return slots;
}

PhiVariables *declare_phis(Widener *w, const Node *node) {
    PhiVariables *all = arena_new(w->arena, PhiVariables);
    all->is_join = flow_of(w->analysis, node)->is_join;
    ir_each_phi(phi, node->block) {
        PhiVariable variable = {phi, declare_slots(w, all, phi)};
        vec_push(w->arena, &all->phis, variable);
    }
    return all;
}

static LLVMValueRef load(Widener *w, LLVMValueRef slot) {
    return slot ? LLVMBuildLoad2(w->builder, LLVMGetAllocatedType(slot), slot, "") : NULL;
}

/* They are all zero if the speculation holds, which is nearly always, so they are worked out on a side path. */
static LLVMValueRef incoming_errors(Widener *w, LLVMValueRef value) {
    LLVMValueRef origin = value;
    for (LLVMValueRef shifted; (shifted = shifted_operand(w->analysis, origin));)
        origin = shifted;
    if (!shape_of(w->analysis, value).speculated || wide_of(w, origin)->errors)
        return errors_of(w, value);
    IrIf branch = ir_if(w->ir, guard_of(w, value), ODDS_LIKELY);
    ir_else(w->ir, &branch);
    start_side_scope(w);
    LLVMValueRef errors = errors_of(w, value);
    end_side_scope(w);
    ir_end_if(w->ir, &branch);
    return ir_merge(w->ir, &branch, LLVMConstNull(LLVMTypeOf(errors)), errors);
}

static void write_vector(Widener *w, LLVMValueRef slot, LLVMValueRef vector, LLVMValueRef lanes) {
    LLVMBuildStore(w->builder, blend(w, lanes, vector, load(w, slot)), slot);
}

static void write_mask(Widener *w, LLVMValueRef slot, LLVMValueRef mask, LLVMValueRef lanes) {
    LLVMValueRef kept = both(w, load(w, slot), LLVMBuildXor(w->builder, lanes, all_lanes(w), ""));
    LLVMBuildStore(w->builder, LLVMBuildOr(w->builder, kept, both(w, mask, lanes), ""), slot);
}

static void write_phi(Widener *w, const Wide *slots, LLVMValueRef value, LLVMValueRef lanes) {
    if (slots->vector)
        write_vector(w, slots->vector, vector_of(w, value), lanes);
    if (slots->mask)
        write_mask(w, slots->mask, mask_of(w, value), lanes);
    for (unsigned row = 0; row < w->rows && slots->bases[row]; row++)
        LLVMBuildStore(w->builder, base_of(w, value, row), slots->bases[row]);
    if (slots->guard) {
        LLVMBuildStore(w->builder, guard_of(w, value), slots->guard);
        LLVMBuildStore(w->builder, incoming_errors(w, value), slots->errors);
    }
}

/* A matrix instruction needs the whole warp, so no other lanes can have a value for the phi that takes its result. */
static bool is_fragment_of(const Widener *w, LLVMValueRef value, const Node *from) {
    value = without_bitcasts(value);
    return marker_of(value) == MARKER_WARP_GET && LLVMGetInstructionParent(value) == from->block &&
           !flow_of(w->analysis, from)->splits;
}

void write_phis(Widener *w, const PhiVariables *phis, const Node *from, LLVMValueRef mask) {
    vec_each(variable, &phis->phis) {
        LLVMValueRef value = ir_incoming(variable->phi, from->block);
        write_phi(w, &variable->slots, value, phis->is_join && !is_fragment_of(w, value, from) ? mask : all_lanes(w));
    }
}

void write_phis_of_lane(Widener *w, const PhiVariables *phis, const Node *from, LLVMValueRef lane, const Map *scalars) {
    LLVMValueRef lanes = mask_of_lane(w, lane);
    vec_each(variable, &phis->phis) {
        const Wide *slots = &variable->slots;
        LLVMValueRef value = map_get(scalars, ir_incoming(variable->phi, from->block));
        if (slots->vector)
            write_vector(w, slots->vector, splat(w, value, w->width), lanes);
        else
            write_mask(w, slots->mask,
                       LLVMBuildSExt(w->builder, LLVMBuildFreeze(w->builder, value, ""), w->mask_type, ""), lanes);
    }
}

void read_phis(Widener *w, const PhiVariables *phis) {
    vec_each(variable, &phis->phis) {
        const Wide *slots = &variable->slots;
        Wide *wide = wide_of(w, variable->phi);
        *wide = (Wide){.guard = load(w, slots->guard), .errors = load(w, slots->errors), .mask = load(w, slots->mask)};
        for (unsigned row = 0; row < w->rows; row++)
            wide->bases[row] = slots->bases[row] ? load(w, slots->bases[row]) : wide->bases[0];
        if (slots->vector)
            set_vector(w, variable->phi, load(w, slots->vector));
    }
}

/* A mask is zeroed instead, since poison in some of its bits would spread to the rest. */
void forget_phis(Widener *w, const PhiVariables *phis) {
    vec_each(slot, &phis->slots)
        LLVMBuildStore(w->builder, LLVMGetPoison(LLVMGetAllocatedType(*slot)), *slot);
    vec_each(variable, &phis->phis) {
        if (variable->slots.mask)
            LLVMBuildStore(w->builder, constant_mask(w, 0), variable->slots.mask);
    }
}
