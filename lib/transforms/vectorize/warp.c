/* Markers: thread ids, barriers, and the slots of warp functions. */
#include "transforms/serialize/thread_tier.h"
#include "transforms/vectorize/widener.h"

static LLVMValueRef special_base(Widener *w, unsigned special, unsigned row) {
    Ir *ir = w->ir;
    LLVMValueRef place = gang_param(w, GANG_PLACE);
    size_t offset = special_offset_in_gang(special);
    /* A scalar thread's place is rewritten for each thread, so its load must not be marked invariant. */
    if (w->code.is_scalar_loop)
        return LLVMBuildLoad2(w->builder, ir->i32, field_address(ir, place, offset), "");
    LLVMValueRef first = load_fixed_field(ir, ir->i32, place, offset);
    if (row == 0 || special == SPECIAL_TID || special == SPECIAL_TID + 2)
        return first;
    LLVMValueRef skipped = ir_i32(ir, row);
    if (special == SPECIAL_THREAD_INDEX)
        skipped =
            LLVMBuildMul(w->builder, skipped, load_block_special(ir, gang_param(w, GANG_BLOCK), SPECIAL_NTID), "");
    return LLVMBuildAdd(w->builder, first, skipped, "");
}

static bool comes_from_table(const Widener *w, unsigned special) {
    return w->analysis->form.layout == OCELOT_LAYOUT_LINEAR && special != SPECIAL_THREAD_INDEX;
}

LLVMValueRef special_vector(Widener *w, unsigned special) {
    Ir *ir = w->ir;
    if (comes_from_table(w, special)) {
        LLVMValueRef table = LOAD_FIELD(ir, ptr, gang_param(w, GANG_BLOCK), OcelotBlock, tids);
        LLVMValueRef index = special_base(w, SPECIAL_THREAD_INDEX, 0);
        LLVMValueRef address = LLVMBuildGEP2(w->builder, ir->i32, table, &index, 1, "");
        LLVMValueRef ids = load_fixed_field(ir, vector_type(w, ir->i32), address,
                                            sizeof(uint32_t) * OCELOT_MAX_BLOCK_THREADS * special);
        LLVMSetAlignment(ids, sizeof(uint32_t));
        return ids;
    }
    LLVMValueRef rows[MAX_ROWS] = {0};
    LLVMValueRef lanes = steps(ir->i32, special == SPECIAL_TID || special == SPECIAL_THREAD_INDEX, w->row_lanes);
    for (unsigned row = 0; row < w->rows; row++)
        rows[row] = LLVMBuildAdd(w->builder, splat(w, special_base(w, special, row), w->row_lanes), lanes, "");
    return concatenate(w, rows, w->rows);
}

/* Ids from the table have their usual shape if the gang's threads are all in one row. */
static LLVMValueRef is_in_one_row(Widener *w) {
    Ir *ir = w->ir;
    LLVMValueRef lanes = LOAD_FIELD(ir, i32, gang_param(w, GANG_PLACE), OcelotGang, lanes);
    LLVMValueRef end =
        LLVMBuildAdd(w->builder, special_base(w, SPECIAL_TID, 0), ir_intrinsic(ir, "llvm.ctpop", ir->i32, &lanes), "");
    return LLVMBuildICmp(w->builder, LLVMIntULE, end, load_block_special(ir, gang_param(w, GANG_BLOCK), SPECIAL_NTID),
                         "");
}

static void widen_special(Widener *w, LLVMValueRef call) {
    unsigned special = special_of(call);
    if (!special_is_per_thread(special)) {
        set_uniform(w, call, load_block_special(w->ir, gang_param(w, GANG_BLOCK), special));
        return;
    }
    Wide *wide = wide_of(w, call);
    for (unsigned row = 0; row < w->rows; row++)
        wide->bases[row] =
            row == 0 || shape_of(w->analysis, call).per_row ? special_base(w, special, row) : wide->bases[0];
    if (comes_from_table(w, special)) {
        wide->vector = special_vector(w, special);
        wide->guard = is_in_one_row(w);
    }
}

static void widen_is_local(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    LLVMValueRef block = gang_param(w, GANG_BLOCK), address = LLVMGetOperand(call, 0);
    if (w->width == 1) {
        set_uniform(w, call, build_is_local(ir, block, base_of(w, address, 0)));
        return;
    }
    LLVMValueRef begin = splat(w, LOAD_FIELD(ir, i64, block, OcelotBlock, local_begin), w->width);
    LLVMValueRef size = splat(w, LOAD_FIELD(ir, i64, block, OcelotBlock, local_bytes), w->width);
    set_vector(
        w, call,
        LLVMBuildICmp(w->builder, LLVMIntULT, LLVMBuildSub(w->builder, vector_of(w, address), begin, ""), size, ""));
}

static void widen_barrier(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    LLVMValueRef votes = ir_i32(ir, 0);
    bool counts = marker_of(call) == MARKER_BARRIER_COUNT;
    if (counts)
        votes = count_lanes(w, both(w, mask_of(w, LLVMGetOperand(call, 3)), w->mask));
    if (w->tier == OCELOT_TIER_WARP) {
        LLVMValueRef lane = first_lane(w, w->mask);
        LLVMValueRef id = value_in_lane(w, LLVMGetOperand(call, 0), lane),
                     threads = value_in_lane(w, LLVMGetOperand(call, 1), lane);
        set_uniform(w, call, call_barrier_service(ir, marker_of(call), id, threads, votes));
        return;
    }
    LLVMValueRef tally = gang_param(w, GANG_VOTES);
    if (counts)
        LLVMBuildStore(w->builder, LLVMBuildAdd(w->builder, LLVMBuildLoad2(w->builder, ir->i32, tally, ""), votes, ""),
                       tally);
    marker_call(ir, MARKER_BARRIER, (LLVMValueRef[]){ir_i32(ir, 0), ir_i32(ir, 0), ir_int(ir->i1, true)});
    if (counts)
        set_uniform(w, call, LLVMBuildLoad2(w->builder, ir->i32, field_address(ir, tally, sizeof(uint32_t)), ""));
    w->code.has_barriers = true;
    /* Vectors are cheaper to build again than to keep across a barrier. */
    start_main_scope(w);
}

static LLVMValueRef slot_address(Widener *w, LLVMValueRef slot) {
    return warp_slot_address(w->ir, gang_param(w, GANG_THREAD), slot);
}

static void put_slot(Widener *w, LLVMValueRef slot, LLVMValueRef vector) {
    LLVMSetAlignment(LLVMBuildStore(w->builder, vector, slot_address(w, slot)), sizeof(uint32_t));
}

static LLVMValueRef get_slot(Widener *w, LLVMValueRef slot) {
    LLVMValueRef vector = LLVMBuildLoad2(w->builder, vector_type(w, w->ir->i32), slot_address(w, slot), "");
    LLVMSetAlignment(vector, sizeof(uint32_t));
    return vector;
}

static void apply(Widener *w, LLVMValueRef function) {
    Ir *ir = w->ir;
    LLVMTypeRef type = LLVMFunctionType(ir->void_type, (LLVMTypeRef[]){ir->ptr, ir->i32}, 2, false);
    LLVMBuildCall2(w->builder, type, function, (LLVMValueRef[]){slot_address(w, ir_i32(ir, 0)), w->mask}, 2, "");
}

static void widen_slot_marker(Widener *w, LLVMValueRef call) {
    if (widen_matrix_marker(w, call))
        return;
    if (marker_of(call) == MARKER_WARP_PUT)
        put_slot(w, LLVMGetOperand(call, 0), vector_of(w, LLVMGetOperand(call, 1)));
    else if (marker_of(call) == MARKER_WARP_APPLY)
        apply(w, LLVMGetOperand(call, 1));
    else
        set_vector(w, call, get_slot(w, LLVMGetOperand(call, 0)));
}

void widen_shared_arrival(Widener *w, LLVMValueRef call) {
    LLVMValueRef lanes = count_lanes(w, w->mask), copy = copy_for_row(w, call, 0);
    LLVMSetOperand(copy, count_inputs(call) - 1, lanes);
    set_uniform(w, call, copy);
}

void widen_marker(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    switch (marker_of(call)) {
    case MARKER_SPECIAL: widen_special(w, call); break;
    case MARKER_SHARED_WINDOW:
        set_uniform(w, call, LOAD_FIELD(ir, ptr, gang_param(w, GANG_BLOCK), OcelotBlock, shared));
        break;
    case MARKER_IS_LOCAL: widen_is_local(w, call); break;
    case MARKER_BARRIER:
    case MARKER_BARRIER_COUNT:
    case MARKER_BARRIER_ARRIVE: widen_barrier(w, call); break;
    case MARKER_WARP_SYNC: break;
    case MARKER_SHUFFLE: widen_shuffle(w, call); break;
    case MARKER_BALLOT: widen_ballot(w, call); break;
    case MARKER_MATCH: widen_match(w, call); break;
    case MARKER_REDUCE: widen_reduce(w, call); break;
    case MARKER_ACTIVE_MASK: set_uniform(w, call, w->mask); break;
    case MARKER_WARP_PUT:
    case MARKER_WARP_APPLY:
    case MARKER_WARP_GET: widen_slot_marker(w, call); break;
    case MARKER_YIELD: sit_out_if_advised(w, call, poll_in_loop(w, call, constant_mask(w, 0))); break;
    case MARKER_TEXTURE: widen_texture(w, call); break;
    case MARKER_CLOCK:
    case MARKER_NANOSECONDS: set_uniform(w, call, ir_call(ir, service_function(ir, marker_of(call)), NULL)); break;
    default: run_lane_by_lane(w, call); break;
    }
}
