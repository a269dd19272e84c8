/* Finds order in addresses at run time. A run is lanes whose data lie side by side, as they do between the ends of a
 * tensor's rows, with a stride that turns out to be 1, or in a sorted tile.
 *
 * One register of lanes seldom holds more than two runs, which its first and last lanes then lead to. So there is no
 * loop over runs, whose exit would be mispredicted. */
#include "transforms/vectorize/memory/records.h"
#include "transforms/vectorize/memory/scattered.h"

enum { SAMPLED_LANES = 16 };

/* The first or the last lane of a slice, which need not be active. */
typedef struct End {
    LLVMValueRef index, address;
    LLVMValueRef run;   /* The active lanes that are in a run with it. */
    LLVMValueRef start; /* Where the slice would start if all were. */
} End;

/* One register of a gang's lanes. */
typedef struct Slice {
    Widener w;
    LLVMValueRef indices, mask;
    End ends[2];
} Slice;

/* For building vectors of fewer lanes. */
static Widener narrowed(const Widener *w, unsigned lanes) {
    Widener slice = *w;
    slice.width = slice.row_lanes = (unsigned)min_size(lanes < UNROLLED_LANES ? UNROLLED_LANES : lanes, w->width);
    slice.rows = 1;
    return slice;
}

uint64_t run_step(const Scattered *s) {
    int64_t size = (int64_t)lane_bytes(s), step = s->scale > 0 && size % s->scale == 0 ? size / s->scale : 0;
    return step & (step - 1) ? 0 : (uint64_t)step;
}

static LLVMValueRef next_lanes(Widener *w, LLVMValueRef vector) {
    LLVMValueRef order[MAX_LANES];
    for (unsigned i = 0; i < w->width; i++)
        order[i] = ir_i32(w->ir, (i + 1) % w->width);
    return LLVMBuildShuffleVector(w->builder, vector, vector, LLVMConstVector(order, w->width), "");
}

LLVMValueRef seem_near(const Scattered *s, LLVMValueRef indices) {
    Widener sample = narrowed(s->w, SAMPLED_LANES), *w = &sample;
    LLVMValueRef these = take_lanes(w, indices, 0, w->width), next = next_lanes(w, these);
    LLVMValueRef near = LLVMBuildICmp(w->builder, LLVMIntULE, LLVMBuildSub(w->builder, next, these, ""),
                                      ir_int(LLVMTypeOf(these), run_step(s)), "");
    LLVMValueRef count = count_lanes(w, both(w, vector_to_mask(w, near), s->mask));
    return LLVMBuildICmp(w->builder, LLVMIntUGE, count, ir_i32(w->ir, w->width * 3 / 4 - 1), "near");
}

/* An index is extended, so two that wrap around do not have neighbouring addresses. */
static LLVMValueRef unless_wrapped(const Scattered *s, LLVMValueRef test, LLVMValueRef low, LLVMValueRef high) {
    return s->base ? both(s->w, test, LLVMBuildICmp(s->w->builder, LLVMIntSLE, low, high, "")) : test;
}

LLVMValueRef lanes_that_lead(const Scattered *s, LLVMValueRef indices) {
    Widener *w = s->w;
    LLVMValueRef next = next_lanes(w, indices), step = ir_int(LLVMTypeOf(indices), run_step(s));
    LLVMValueRef leads = LLVMBuildICmp(w->builder, LLVMIntEQ, LLVMBuildSub(w->builder, next, indices, ""), step, "");
    return both(w, vector_to_mask(w, unless_wrapped(s, leads, indices, next)), low_lanes(w, w->width - 1));
}

LLVMValueRef rows_are_runs(const Scattered *s, LLVMValueRef indices, LLVMValueRef starts[MAX_ROWS]) {
    Widener *w = s->w;
    LLVMValueRef holds = is_all(w, s->mask), rows[MAX_ROWS] = {0};
    int64_t step = (int64_t)run_step(s);
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef first = LLVMBuildExtractElement(w->builder, indices, ir_i32(w->ir, row * w->row_lanes), "");
        first = LLVMBuildFreeze(w->builder, first, "");
        starts[row] = address_at(s, first);
        rows[row] = LLVMBuildAdd(w->builder, splat(w, first, w->row_lanes), steps(s->index, step, w->row_lanes), "");
        holds = unless_wrapped(s, holds, first, at_last_lane(w, first, step));
    }
    LLVMValueRef differs = LLVMBuildICmp(w->builder, LLVMIntNE, indices, concatenate(w, rows, w->rows), "");
    return both(w, holds, LLVMBuildIsNull(w->builder, vector_to_mask(w, differs), ""));
}

static End find_end(const Scattered *s, Slice *slice, unsigned lane) {
    Widener *w = &slice->w;
    LLVMValueRef index = LLVMBuildExtractElement(w->builder, slice->indices, ir_i32(w->ir, lane), "");
    index = LLVMBuildFreeze(w->builder, index, "");
    LLVMValueRef own = splat(w, index, w->width), address = address_at(s, index);
    LLVMValueRef distances = progression(s->index, 0 - lane * run_step(s), run_step(s), w->width);
    LLVMValueRef agrees =
        LLVMBuildICmp(w->builder, LLVMIntEQ, slice->indices, LLVMBuildAdd(w->builder, own, distances, ""), "");
    agrees = unless_wrapped(s, agrees, lane ? slice->indices : own, lane ? own : slice->indices);
    return (End){index, address, both(w, slice->mask, vector_to_mask(w, agrees)),
                 ir_offset(w->ir, address, ir_i64(w->ir, 0 - lane * lane_bytes(s)))};
}

static Slice take_slice(const Scattered *s, LLVMValueRef indices, unsigned first) {
    Slice slice = {.w = narrowed(s->w, lanes_in_register(s->w->target))};
    Widener *w = &slice.w;
    slice.indices = take_lanes(w, indices, first, w->width);
    slice.mask = both(w, LLVMBuildLShr(w->builder, s->mask, constant_mask(w, first), ""), all_lanes(w));
    slice.ends[0] = find_end(s, &slice, 0);
    slice.ends[1] = find_end(s, &slice, w->width - 1);
    return slice;
}

void go_on_if(Ir *ir, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
    LLVMBasicBlockRef next = ir_next_block(ir, "runs");
    LLVMBuildCondBr(ir->builder, condition, next, otherwise);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

LLVMValueRef call_on_run(Ir *ir, const char *intrinsic, LLVMValueRef values, LLVMValueRef *args) {
    LLVMTypeRef overloads[] = {LLVMTypeOf(values), ir->ptr};
    return ir_call(ir, ir_intrinsic_function(ir, intrinsic, overloads, COUNT_OF(overloads)), args);
}

static LLVMValueRef load_for_peers(const Scattered *s, Slice *slice, LLVMValueRef address, LLVMValueRef peers) {
    Widener *w = &slice->w;
    if (slice->mask != all_lanes(w))
        address = LLVMBuildSelect(w->builder, is_any(w, peers), address, scratch(s->w, SCRATCH_LOADED), "");
    return splat(w, unaligned(LLVMBuildLoad2(w->builder, s->element, address, "")), w->width);
}

/* Lanes may also have the very address of an end, as they do where an index is clamped or divided. */
static LLVMValueRef load_slice(const Scattered *s, Slice *slice, LLVMBasicBlockRef otherwise) {
    Widener *w = &slice->w;
    LLVMValueRef found = constant_mask(w, 0), peers[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef own = splat(w, slice->ends[i].index, w->width);
        peers[i] =
            both(w, slice->mask, vector_to_mask(w, LLVMBuildICmp(w->builder, LLVMIntEQ, slice->indices, own, "")));
        found = LLVMBuildOr(w->builder, LLVMBuildOr(w->builder, slice->ends[i].run, peers[i], ""), found, "");
    }
    go_on_if(w->ir, LLVMBuildICmp(w->builder, LLVMIntEQ, found, slice->mask, ""), otherwise);
    LLVMValueRef values = load_for_peers(s, slice, slice->ends[1].address, peers[1]);
    values = blend(w, peers[0], load_for_peers(s, slice, slice->ends[0].address, peers[0]), values);
    for (const End *end = slice->ends; end < slice->ends + 2; end++)
        values = call_on_run(w->ir, "llvm.masked.load", values,
                             (LLVMValueRef[]){end->start, mask_to_vector(w, end->run, w->width), values});
    return values;
}

LLVMValueRef load_runs(const Scattered *s, LLVMValueRef indices, LLVMBasicBlockRef otherwise) {
    LLVMValueRef slices[MAX_LANES / UNROLLED_LANES] = {0};
    unsigned count = 0;
    for (unsigned first = 0; first < s->w->width;) {
        Slice slice = take_slice(s, indices, first);
        slices[count++] = load_slice(s, &slice, otherwise);
        first += slice.w.width;
    }
    return concatenate(s->w, slices, count);
}

static void store_under_masks(Slice *slice, LLVMValueRef values, LLVMBasicBlockRef otherwise) {
    Widener *w = &slice->w;
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef head = slice->ends[0].run, rest = LLVMBuildXor(builder, slice->mask, head, "");
    LLVMValueRef runs[] = {head, both(w, rest, slice->ends[1].run)};
    /* If the runs overlap, the later lanes must win. */
    LLVMValueRef below = LLVMBuildSub(builder, both(w, rest, LLVMBuildNeg(builder, rest, "")), constant_mask(w, 1), "");
    go_on_if(w->ir,
             both(w, LLVMBuildICmp(builder, LLVMIntEQ, runs[1], rest, ""),
                  LLVMBuildICmp(builder, LLVMIntULE, head, below, "")),
             otherwise);
    for (unsigned i = 0; i < 2; i++)
        call_on_run(w->ir, "llvm.masked.store", values,
                    (LLVMValueRef[]){values, slice->ends[i].start, mask_to_vector(w, runs[i], w->width)});
}

void store_runs(const Scattered *s, LLVMValueRef indices, LLVMValueRef values, LLVMBasicBlockRef otherwise) {
    for (unsigned first = 0; first < s->w->width;) {
        Slice slice = take_slice(s, indices, first);
        Widener *w = &slice.w;
        LLVMValueRef own = take_lanes(w, values, (size_t)first * s->fields, w->width * s->fields);
        if (w->target->has_mask_registers && s->fields == 1) {
            store_under_masks(&slice, own, otherwise);
        } else {
            go_on_if(w->ir, is_all(w, slice.ends[0].run), otherwise);
            unaligned(LLVMBuildStore(w->builder, own, slice.ends[0].start));
        }
        first += w->width;
    }
}
