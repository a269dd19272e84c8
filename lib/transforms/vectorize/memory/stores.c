/* No store touches the memory of an inactive lane if another block may own it. */
#include "transforms/vectorize/memory/cells.h"

static void store_whole(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    for (unsigned row = 0; row < w->rows; row++)
        like_original(access, LLVMBuildStore(w->builder, take_row(w, values, row), base_of(w, access->pointer, row)));
}

static void store_masked(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    LLVMValueRef spilled = has_masked_instructions(access) ? NULL : spill(w, SCRATCH_STORED, values);
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef base = base_of(w, access->pointer, row), mask = row_mask(w, row);
        if (spilled) {
            LLVMValueRef source = field_address(w->ir, spilled, access->size * w->row_lanes * row);
            call_sized_helper(access, "store", (LLVMValueRef[]){source, base, long_mask(w, mask)});
        } else {
            LLVMValueRef args[] = {take_row(w, values, row), base, mask_to_vector(w, mask, w->row_lanes)};
            call_masked(access, "llvm.masked.store", w->row_lanes, base, args);
        }
    }
}

/* Inactive lanes write back what they read. */
static void store_blended(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef base = readable_base(access, row), fresh = take_row(w, values, row);
        LLVMValueRef old = load_for_write_back(access, LLVMTypeOf(fresh), base);
        write_back(access, old, mask_to_vector(w, row_mask(w, row), w->row_lanes), fresh);
    }
}

/* The rows of a tile's halo overlap what was just stored, and a load of that would wait for those stores to finish. */
static bool may_be_halo(const Access *access) {
    return access->w->rows > 1 && ir_memory_of(access->w->ir, access->inst) == IR_MEMORY_SHARED;
}

static void store_contiguous(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    if (all_are_active(w)) {
        store_whole(access, values);
    } else if (may_be_halo(access) && has_masked_instructions(access)) {
        store_masked(access, values);
    } else if (is_private(access)) {
        store_blended(access, values);
    } else {
        IrIf branch = ir_if(w->ir, is_all(w, w->mask), ODDS_LIKELY);
        store_whole(access, values);
        ir_else(w->ir, &branch);
        store_masked(access, values);
        ir_end_if(w->ir, &branch);
    }
}

static void store_vector(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    if (!is_contiguous(access) || !access->shape.speculated) {
        (is_contiguous(access) ? store_contiguous : scatter)(access, values);
        return;
    }
    IrIf branch = ir_if(w->ir, guard_of(w, access->pointer), ODDS_LIKELY);
    store_contiguous(access, values);
    ir_else(w->ir, &branch);
    start_side_scope(w);
    (access->fields == 1 && prefers_cells(w, access->pointer) ? store_cells : scatter)(access, values);
    end_side_scope(w);
    ir_end_if(w->ir, &branch);
}

/* Of lanes that store to one address the last wins, as it does in a scatter and in the thread tier. */
static void store_last_lane(Widener *w, LLVMValueRef store, LLVMValueRef lanes, unsigned row) {
    LLVMValueRef last = LLVMBuildAdd(w->builder, last_lane(w, lanes), ir_i32(w->ir, row * w->row_lanes), "");
    LLVMValueRef value = value_in_lane(w, LLVMGetOperand(store, 0), last), copy = plain_copy(w, store);
    LLVMSetOperand(copy, 0, value);
    LLVMSetOperand(copy, 1, base_of(w, LLVMGetOperand(store, 1), row));
}

static void store_last_lanes(Widener *w, LLVMValueRef store) {
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef lanes = row_mask(w, row);
        IrIf branch = ir_if(w->ir, is_any(w, lanes), ODDS_EVEN);
        start_side_scope(w);
        store_last_lane(w, store, lanes, row);
        end_side_scope(w);
        ir_end_if(w->ir, &branch);
    }
}

/* The last field's store writes the whole group. */
static void store_group(Widener *w, LLVMValueRef store) {
    const InterleaveGroup *group = interleave_group_of(w, store);
    if (group->fields[group->count - 1] != store)
        return;
    LLVMValueRef fields[MAX_FIELDS] = {0};
    for (unsigned i = 0; i < group->count; i++)
        fields[i] = vector_of(w, LLVMGetOperand(group->fields[i], 0));
    Access access = describe_access(w, group->fields[0], group->count);
    prefetch_ahead(w, access.inst);
    store_vector(&access, interleave_fields(w, fields, group->count));
}

void widen_store(Widener *w, LLVMValueRef store) {
    Shape address = shape_of(w->analysis, ir_pointer_of(store));
    if (shape_is_uniform(address))
        store_last_lane(w, store, w->mask, 0);
    else if (shape_is_uniform_in_rows(address))
        store_last_lanes(w, store);
    else if (record_of(w, store))
        store_record(w, record_of(w, store), store);
    else if (has_vector_form(w, store))
        store_group(w, store);
    else
        run_lane_by_lane(w, store);
}
