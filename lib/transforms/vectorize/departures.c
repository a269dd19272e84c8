/* How a gang gives way in a loop, and how its lanes depart. See transforms/serialize/departures.h. */
#include "transforms/serialize/departures.h"

#include "transforms/analysis/effects.h"
#include "transforms/vectorize/widener.h"

static LLVMValueRef departed_lanes(Widener *w) {
    LLVMValueRef field = field_address(w->ir, gang_param(w, GANG_THREAD), offsetof(OcelotThread, departed));
    return LLVMBuildLoad2(w->builder, w->ir->i32, field, "departed");
}

LLVMValueRef poll_in_loop(Widener *w, LLVMValueRef yield, LLVMValueRef waiting) {
    LLVMValueRef iterations = value_in_lane(w, LLVMGetOperand(yield, 1), first_lane(w, w->mask));
    LLVMValueRef lanes = LLVMBuildSelect(w->builder, is_any(w, waiting), w->mask, constant_mask(w, 0), "");
    LLVMValueRef args[] = {gang_param(w, GANG_THREAD), gang_param(w, GANG_PLACE), LLVMGetOperand(yield, 0), iterations,
                           lanes};
    return call_helper(w->ir, "poll_as_gang", args);
}

void sit_out_if_advised(Widener *w, LLVMValueRef yield, LLVMValueRef advice) {
    Ir *ir = w->ir;
    IrIf branch = ir_if(ir, LLVMBuildIsNotNull(w->builder, advice, ""), ODDS_UNLIKELY);
    if (w->tier == OCELOT_TIER_WARP)
        ir_call(ir, ir_declare(ir, "ocelot_rt_sit_out", "v"), NULL);
    else
        marker_call(ir, MARKER_YIELD, (LLVMValueRef[]){LLVMGetOperand(yield, 0), ir_i64(ir, 0)});
    ir_end_if(ir, &branch);
    w->code.has_barriers |= w->tier != OCELOT_TIER_WARP;
    start_main_scope(w);
}

/* The lanes that any active one names. */
static LLVMValueRef all_members(Widener *w, LLVMValueRef members) {
    if (shape_is_uniform(shape_of(w->analysis, members)))
        return base_of(w, members, 0);
    return reduce_lanes(w, REDUCTION_OR, vector_of(w, members), w->mask);
}

LLVMValueRef lacks_lanes(Widener *w, LLVMValueRef marker, LLVMValueRef waiting) {
    /* Matrix instructions need the whole warp, so lanes that are switched off have no more part in them. */
    if (marker_of(marker) == MARKER_WARP_PUT || marker_of(marker) == MARKER_WARP_APPLY)
        waiting = constant_mask(w, 0);
    LLVMValueRef absent = LLVMBuildOr(w->builder, waiting, departed_lanes(w), "");
    return is_any(w, has_members(marker) ? both(w, absent, all_members(w, LLVMGetOperand(marker, 0))) : absent);
}

static void save(Widener *w, LLVMValueRef memory, size_t *offset, LLVMValueRef vector, LLVMTypeRef type) {
    vector = LLVMBuildZExtOrBitCast(w->builder, vector, vector_type(w, padded_type(w->ir, type)), "");
    LLVMSetAlignment(LLVMBuildStore(w->builder, vector, field_address(w->ir, memory, *offset)), 1);
    *offset += saved_bytes(w->ir, type);
}

void depart(Widener *w, const Departure *departure) {
    Ir *ir = w->ir;
    size_t bytes = saved_bytes(ir, ir->i32), offset = 0;
    vec_each(value, &departure->saved)
        bytes += saved_bytes(ir, LLVMTypeOf(*value));
    LLVMValueRef args[] = {gang_param(w, GANG_THREAD), gang_param(w, GANG_PLACE), departure->entry, w->mask,
                           ir_i32(ir, bytes)};
    LLVMValueRef memory = call_helper(ir, "depart", args);
    save(w, memory, &offset, ir_int(vector_type(w, ir->i32), departure->number), ir->i32);
    vec_each(value, &departure->saved)
        save(w, memory, &offset, vector_of(w, *value), LLVMTypeOf(*value));
    w->code.departs = true;
    /* So that each gang has a frame of its own, for the local variables of its lanes. */
    w->code.has_barriers |= w->tier != OCELOT_TIER_WARP;
}
