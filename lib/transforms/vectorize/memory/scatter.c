/* The routine for scatters. Of lanes that store to one address, the last wins. */
#include "transforms/vectorize/memory/scattered.h"

static void store_lane(const Scattered *s, LLVMValueRef lane) {
    Widener *w = s->w;
    LLVMTypeRef tuple = s->fields == 1 ? s->element : LLVMVectorType(s->element, s->fields);
    LLVMValueRef place = element_at(w, s->values, LLVMArrayType2(s->element, s->fields), lane);
    LLVMValueRef value = as_written(LLVMBuildLoad2(w->builder, tuple, place, ""));
    unaligned(LLVMBuildStore(w->builder, value, address_at(s, load_index(s, lane))));
}

static void build_scatter(const Scattered *s) {
    Widener *w = s->w;
    IrIf branch = ir_if(w->ir, is_all(w, s->mask), ODDS_EVEN);
    LLVMValueRef first = ir_do(w->ir, ir_i64(w->ir, 0)), next = lane_after(w, first, UNROLLED_LANES);
    for (unsigned i = 0; i < UNROLLED_LANES; i++)
        store_lane(s, lane_after(w, first, i));
    ir_while(w->ir, first, next, is_lane(w, next));
    ir_else(w->ir, &branch);
    LLVMValueRef left = ir_do(w->ir, s->mask);
    store_lane(s, LLVMBuildZExt(w->builder, first_lane(w, left), w->ir->i64, ""));
    end_lane_loop(w, left);
    ir_end_if(w->ir, &branch);
}

static void build_scatter_with_runs(const Scattered *s) {
    Widener *w = s->w;
    LLVMValueRef indices = load_indices(s);
    IrIf branch = ir_if(w->ir, seem_near(s, indices), ODDS_EVEN);
    LLVMTypeRef type = LLVMVectorType(s->element, w->width * s->fields);
    store_runs(s, indices, unaligned(LLVMBuildLoad2(w->builder, type, s->values, "")), branch.second);
    ir_else(w->ir, &branch);
    build_scatter(s);
    ir_end_if(w->ir, &branch);
}

void scatter_by_call(Scattered s, LLVMValueRef indices, LLVMValueRef values, bool seeks_runs) {
    s.indices = spill(s.w, SCRATCH_INDEX, indices);
    s.values = spill(s.w, SCRATCH_STORED, values);
    call_routine(&s, seeks_runs ? "scatter.runs" : "scatter", seeks_runs ? build_scatter_with_runs : build_scatter);
}
