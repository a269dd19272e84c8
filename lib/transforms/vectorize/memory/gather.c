/* Gathers with a scalar load for each lane, in line or in a routine.
 *
 * The indices go through memory, but the values are put together in registers: a vector load of what was stored lane by
 * lane would wait until all of those stores had left the pipeline, and with them every earlier cache miss. */
#include "transforms/vectorize/memory/scattered.h"

enum { CHUNK_LANES = UNROLLED_LANES, HALF = CHUNK_LANES / 2 };

/* Inactive lanes read what the first active one does, so that nothing else depends on the mask. */
static void redirect_inactive_lanes(const Scattered *s, LLVMValueRef indices) {
    Widener *w = s->w;
    LLVMValueRef safe = splat(w, load_index(s, first_lane(w, s->mask)), w->width);
    as_written(LLVMBuildStore(w->builder, blend(w, s->mask, indices, safe), s->indices));
}

static LLVMValueRef load_lane(const Scattered *s, LLVMValueRef first, unsigned lane) {
    LLVMValueRef address = address_at(s, load_index(s, lane_after(s->w, first, lane)));
    LLVMTypeRef tuple = s->fields == 1 ? s->element : LLVMVectorType(s->element, s->fields);
    return unaligned(LLVMBuildLoad2(s->w->builder, tuple, address, ""));
}

/* Every second element of each half of two vectors, which is one instruction. */
static LLVMValueRef alternate(Widener *w, const LLVMValueRef pair[2], unsigned first) {
    LLVMValueRef order[CHUNK_LANES];
    for (unsigned i = 0; i < CHUNK_LANES; i++)
        order[i] = ir_i32(w->ir, first + i % 2 * 2 + i / 2 % 2 * CHUNK_LANES + i / HALF * HALF);
    return LLVMBuildShuffleVector(w->builder, pair[0], pair[1], LLVMConstVector(order, CHUNK_LANES), "");
}

/* The low halves of the rows hold the first four tuples, and the high halves the others. Leaves a field in each. */
static void transpose(Widener *w, LLVMValueRef *rows, unsigned count) {
    for (unsigned step = 1; step < count; step *= 2) {
        LLVMValueRef next[MAX_FIELDS];
        for (size_t i = 0; i < count; i++)
            next[i] = alternate(w, &rows[2 * i % count], i >= count / 2);
        for (size_t i = 0; i < count; i++)
            rows[i] = next[i];
    }
}

static Fields gather_chunk(const Scattered *s, LLVMValueRef first) {
    Widener *w = s->w;
    Fields rows = {{LLVMGetPoison(LLVMVectorType(s->element, CHUNK_LANES))}};
    if (s->fields == 1) {
        for (unsigned i = 0; i < CHUNK_LANES; i++)
            rows.of[0] = LLVMBuildInsertElement(w->builder, rows.of[0], load_lane(s, first, i), ir_i32(w->ir, i), "");
        return rows;
    }
    unsigned per_half = HALF / s->fields;
    for (unsigned row = 0; row < s->fields; row++) {
        LLVMValueRef tuples[CHUNK_LANES] = {0};
        for (unsigned i = 0; i < 2 * per_half; i++)
            tuples[i] = load_lane(s, first, i / per_half * HALF + row * per_half + i % per_half);
        rows.of[row] = concatenate(w, tuples, 2 * per_half);
    }
    transpose(w, rows.of, s->fields);
    return rows;
}

static Fields gather_in_line(const Scattered *s, LLVMValueRef indices) {
    Widener *w = s->w;
    if (!all_are_active(w))
        redirect_inactive_lanes(s, indices);
    LLVMValueRef chunks[MAX_FIELDS][MAX_LANES / CHUNK_LANES] = {0};
    for (size_t chunk = 0; chunk < w->width / CHUNK_LANES; chunk++) {
        Fields rows = gather_chunk(s, ir_i64(w->ir, chunk * CHUNK_LANES));
        for (unsigned field = 0; field < s->fields; field++)
            chunks[field][chunk] = rows.of[field];
    }
    Fields fields = {0};
    for (unsigned field = 0; field < s->fields; field++)
        fields.of[field] = concatenate(w, chunks[field], w->width / CHUNK_LANES);
    return fields;
}

static void build_routine(const Scattered *s) {
    Widener *w = s->w;
    IrIf branch = ir_if(w->ir, is_all(w, s->mask), ODDS_EVEN);
    ir_else(w->ir, &branch);
    redirect_inactive_lanes(s, load_indices(s));
    ir_end_if(w->ir, &branch);
    LLVMValueRef first = ir_do(w->ir, ir_i64(w->ir, 0)), next = lane_after(w, first, CHUNK_LANES);
    Fields rows = gather_chunk(s, first);
    for (unsigned field = 0; field < s->fields; field++) {
        LLVMValueRef place = element_at(w, s->values, s->element, lane_after(w, first, field * w->width));
        as_written(LLVMBuildStore(w->builder, rows.of[field], place));
    }
    ir_while(w->ir, first, next, is_lane(w, next));
}

Fields gather_fields(Widener *w, Addresses addresses, LLVMTypeRef element, unsigned count, bool in_line) {
    Scattered s = describe_scattered(w, addresses, element, count);
    s.indices = spill(w, SCRATCH_INDEX, addresses.index);
    if (in_line)
        return gather_in_line(&s, addresses.index);
    s.values = scratch(w, SCRATCH_LOADED);
    call_routine(&s, "gather", build_routine);
    Fields fields = {0};
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef field = element_at(w, s.values, element, ir_i64(w->ir, i * w->width));
        fields.of[i] = unaligned(LLVMBuildLoad2(w->builder, vector_type(w, element), field, ""));
    }
    return fields;
}
