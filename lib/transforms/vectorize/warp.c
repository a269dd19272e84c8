/* Markers: thread ids, barriers and collectives. A gang that runs a collective is exactly one warp, and
 * every lane which takes part is active, or they would have departed. */
#include "transforms/serialize/helpers/collectives.h"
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

static LLVMValueRef true_lanes(Widener *w, LLVMValueRef condition) {
    return both(w, mask_of(w, condition), w->mask);
}

static void widen_barrier(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    LLVMValueRef votes = ir_i32(ir, 0);
    bool counts = marker_of(call) == MARKER_BARRIER_COUNT;
    if (counts)
        votes = count_lanes(w, true_lanes(w, LLVMGetOperand(call, 3)));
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

static void run_warp_function(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    LLVMTypeRef words = vector_type(w, ir->i32);
    unsigned slot = SLOT_MEMBERS;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef operand = vector_of(w, LLVMGetOperand(call, i));
        put_slot(w, ir_i32(ir, slot++), LLVMBuildIntCast2(w->builder, operand, words, false, ""));
        if (LLVMTypeOf(LLVMGetOperand(call, i)) == ir->i64) {
            LLVMValueRef high = LLVMBuildLShr(w->builder, operand, ir_int(LLVMTypeOf(operand), 32), "");
            put_slot(w, ir_i32(ir, slot++), LLVMBuildTrunc(w->builder, high, words, ""));
        }
    }
    apply(w, warp_function_of(ir, marker_of(call)));
    set_vector(w, call, get_slot(w, ir_i32(ir, SLOT_RESULT)));
}

static bool is_constant_pattern(const Widener *w, LLVMValueRef lanes) {
    int64_t lane;
    for (unsigned i = 0; i < w->width; i++) {
        LLVMValueRef element = LLVMIsAConstant(lanes) ? LLVMGetAggregateElement(lanes, i) : NULL;
        if (!element || !ir_is_int(element, &lane))
            return false;
    }
    return true;
}

static LLVMValueRef permute(Widener *w, LLVMValueRef values, LLVMValueRef lanes) {
    lanes = LLVMBuildAnd(w->builder, lanes, ir_int(LLVMTypeOf(lanes), OCELOT_WARP_SIZE - 1), "");
    if (is_constant_pattern(w, lanes))
        return LLVMBuildShuffleVector(w->builder, values, LLVMGetPoison(LLVMTypeOf(values)), lanes, "");
    Addresses sources = {spill(w, SCRATCH_STORED, values), lanes, sizeof(uint32_t)};
    return gather_fields(w, sources, w->ir->i32, 1, may_expand(w)).of[0];
}

static void widen_shuffle(Widener *w, LLVMValueRef call) {
    LLVMValueRef values = vector_of(w, LLVMGetOperand(call, 1)), source = LLVMGetOperand(call, 2);
    values = blend(w, w->mask, values, LLVMConstNull(LLVMTypeOf(values)));
    if (!shape_is_uniform(shape_of(w->analysis, call))) {
        set_vector(w, call, permute(w, values, vector_of(w, source)));
        return;
    }
    LLVMValueRef lane = LLVMBuildAnd(w->builder, base_of(w, source, 0), ir_i32(w->ir, OCELOT_WARP_SIZE - 1), "");
    set_uniform(w, call, LLVMBuildExtractElement(w->builder, values, lane, ""));
}

static void widen_ballot(Widener *w, LLVMValueRef call) {
    LLVMValueRef members = LLVMGetOperand(call, 0), votes = true_lanes(w, LLVMGetOperand(call, 1));
    if (shape_is_uniform(shape_of(w->analysis, call)))
        set_uniform(w, call, both(w, votes, base_of(w, members, 0)));
    else
        set_vector(w, call, both(w, splat(w, votes, w->width), vector_of(w, members)));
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

static void widen_reduce(Widener *w, LLVMValueRef call) {
    if (!shape_is_uniform(shape_of(w->analysis, call))) {
        run_warp_function(w, call);
        return;
    }
    Reduction reduction = (Reduction)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2));
    LLVMValueRef lanes = both(w, w->mask, base_of(w, LLVMGetOperand(call, 0), 0));
    set_uniform(w, call, reduce_lanes(w, reduction, vector_of(w, LLVMGetOperand(call, 1)), lanes));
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
    case MARKER_MATCH: run_warp_function(w, call); break;
    case MARKER_REDUCE: widen_reduce(w, call); break;
    case MARKER_ACTIVE_MASK: set_uniform(w, call, w->mask); break;
    case MARKER_WARP_PUT:
    case MARKER_WARP_APPLY:
    case MARKER_WARP_GET: widen_slot_marker(w, call); break;
    case MARKER_YIELD: sit_out_if_advised(w, poll_in_loop(w, call, constant_mask(w, 0))); break;
    case MARKER_TEXTURE: widen_texture(w, call); break;
    case MARKER_CLOCK:
    case MARKER_NANOSECONDS: set_uniform(w, call, ir_call(ir, service_function(ir, marker_of(call)), NULL)); break;
    default: run_lane_by_lane(w, call); break;
    }
}
