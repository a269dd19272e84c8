/* A locked instruction takes as long as dozens of others, so a gang uses as few as it can. Lanes that update one
 * address share one, and so do lanes that fill a granule: the most aligned memory that one instruction swaps.
 *
 * Floats are never summed ahead. Each address gets its lanes' operands one by one, in rising order. */
#include "ir/half_sums.h"
#include "transforms/serialize/shared_atomics.h"
#include "transforms/serialize/swap_loops.h"
#include "transforms/vectorize/memory/scattered.h"

typedef struct Update {
    Widener *w;
    LLVMValueRef atomic;
    LLVMValueRef operands;
    LLVMValueRef memory; /* The operands, and then what each lane found. */
} Update;

static bool find_reduction(LLVMValueRef atomic, Reduction *reduction) {
    static const LLVMAtomicRMWBinOp operations[] = {
        [REDUCTION_ADD] = LLVMAtomicRMWBinOpAdd,   [REDUCTION_SMIN] = LLVMAtomicRMWBinOpMin,
        [REDUCTION_SMAX] = LLVMAtomicRMWBinOpMax,  [REDUCTION_UMIN] = LLVMAtomicRMWBinOpUMin,
        [REDUCTION_UMAX] = LLVMAtomicRMWBinOpUMax, [REDUCTION_AND] = LLVMAtomicRMWBinOpAnd,
        [REDUCTION_OR] = LLVMAtomicRMWBinOpOr,     [REDUCTION_XOR] = LLVMAtomicRMWBinOpXor,
    };
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        *reduction = (Reduction)i;
        if (operations[i] == LLVMGetAtomicRMWBinOp(atomic))
            return true;
    }
    return false;
}

static LLVMValueRef operand_place(const Update *u, LLVMValueRef lane) {
    return element_at(u->w, u->memory, LLVMTypeOf(u->atomic), lane);
}

static LLVMValueRef load_operands(const Update *u, LLVMTypeRef type, LLVMValueRef lane) {
    return unaligned(LLVMBuildLoad2(u->w->builder, type, operand_place(u, lane), ""));
}

static void keep_found(const Update *u, LLVMValueRef lane, LLVMValueRef found) {
    if (LLVMGetFirstUse(u->atomic))
        unaligned(LLVMBuildStore(u->w->builder, found, operand_place(u, lane_after(u->w, lane, u->w->width))));
}

static LLVMValueRef lowest_lane(Widener *w, LLVMValueRef mask) {
    return LLVMBuildZExt(w->builder, first_lane(w, mask), w->ir->i64, "lane");
}

static LLVMValueRef apply(const Update *u, LLVMValueRef pointer, LLVMValueRef operand) {
    LLVMValueRef copy = plain_copy(u->w, u->atomic);
    LLVMSetOperand(copy, 0, pointer);
    LLVMSetOperand(copy, 1, operand);
    return copy;
}

/* Applies each lane's operand in turn, and returns the last value. */
static LLVMValueRef take_turns(const Update *u, LLVMValueRef lanes, LLVMValueRef first) {
    Widener *w = u->w;
    LLVMTypeRef type = LLVMTypeOf(u->atomic);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(w->builder);
    LLVMValueRef left = ir_do(w->ir, lanes), found = LLVMBuildPhi(w->builder, type, "found"),
                 lane = lowest_lane(w, left);
    keep_found(u, lane, found);
    LLVMValueRef next = build_update(w->ir, u->atomic, found, load_operands(u, type, lane));
    LLVMAddIncoming(found, (LLVMValueRef[]){first, next}, (LLVMBasicBlockRef[]){before, LLVMGetInsertBlock(w->builder)},
                    2);
    end_lane_loop(w, left);
    return next;
}

static void update_together(const Update *u, LLVMValueRef pointer, LLVMValueRef lanes) {
    Widener *w = u->w;
    Reduction reduction;
    if (find_reduction(u->atomic, &reduction)) {
        LLVMValueRef old = apply(u, pointer, reduce_lanes(w, reduction, u->operands, lanes));
        if (LLVMGetFirstUse(u->atomic))
            take_turns(u, lanes, old);
        return;
    }
    SwapLoop loop = begin_swap_loop(w->ir, pointer, LLVMTypeOf(u->atomic));
    end_swap_loop(w->ir, &loop, u->atomic, take_turns(u, lanes, loop.old));
}

/* Returns the lanes that have the address of this one. */
static LLVMValueRef update_address(const Update *u, const Scattered *s, LLVMValueRef indices, LLVMValueRef left) {
    Widener *w = u->w;
    LLVMValueRef lane = lowest_lane(w, left), index = load_index(s, lane), pointer = address_at(s, index);
    LLVMValueRef equal = LLVMBuildICmp(w->builder, LLVMIntEQ, indices, splat(w, index, w->width), "");
    LLVMValueRef peers = both(w, left, vector_to_mask(w, equal)), own = mask_of_lane(w, first_lane(w, left));
    IrIf branch = ir_if(w->ir, LLVMBuildICmp(w->builder, LLVMIntEQ, peers, own, ""), ODDS_EVEN);
    keep_found(u, lane, apply(u, pointer, load_operands(u, LLVMTypeOf(u->atomic), lane)));
    ir_else(w->ir, &branch);
    update_together(u, pointer, peers);
    ir_end_if(w->ir, &branch);
    return ir_merge(w->ir, &branch, own, peers);
}

static unsigned lanes_in_granule(const Scattered *s) {
    return (unsigned)(s->w->target->swap_bytes / lane_bytes(s));
}

/* The lanes at the start of a granule, whose neighbours have the rest of it. */
static LLVMValueRef find_granules(const Scattered *s, LLVMValueRef indices) {
    Widener *w = s->w;
    LLVMBuilderRef builder = w->builder;
    if (!run_step(s) || lanes_in_granule(s) == 1)
        return constant_mask(w, 0);
    LLVMTypeRef type = LLVMTypeOf(indices);
    LLVMValueRef origin = LLVMBuildPtrToInt(builder, address_at(s, ir_int(s->index, 0)), s->index, "");
    LLVMValueRef low = LLVMBuildAdd(builder, LLVMBuildMul(builder, indices, ir_int(type, (uint64_t)s->scale), ""),
                                    splat(w, origin, w->width), "");
    low = both(w, low, ir_int(type, lanes_in_granule(s) * lane_bytes(s) - 1));
    LLVMValueRef starts = vector_to_mask(w, LLVMBuildIsNull(builder, low, "")), leads = lanes_that_lead(s, indices);
    for (unsigned i = 0; i + 1 < lanes_in_granule(s); i++)
        starts = both(w, starts, LLVMBuildLShr(builder, leads, constant_mask(w, i), ""));
    return starts;
}

static void update_granule(const Update *u, const Scattered *s, LLVMValueRef lane) {
    Ir *ir = u->w->ir;
    LLVMTypeRef type = LLVMVectorType(s->element, lanes_in_granule(s));
    LLVMValueRef operands = load_operands(u, type, lane);
    SwapLoop loop = begin_swap_loop(ir, address_at(s, load_index(s, lane)), type);
    end_swap_loop(ir, &loop, u->atomic, build_update(ir, u->atomic, loop.old, operands));
    keep_found(u, lane, loop.old);
}

/* A locked instruction lets nothing overtake it, so the cache misses would come one after the other. */
static void prefetch_lanes(const Scattered *s, LLVMValueRef lanes) {
    Widener *w = s->w;
    LLVMValueRef left = ir_do(w->ir, lanes);
    prefetch(w->ir, address_at(s, load_index(s, lowest_lane(w, left))));
    end_lane_loop(w, left);
}

static void build_routine(const Scattered *s) {
    Widener *w = s->w;
    LLVMBuilderRef builder = w->builder;
    Update u = {.w = w, .atomic = s->inst, .memory = s->values};
    u.operands = load_operands(&u, vector_type(w, s->element), ir_i64(w->ir, 0));
    LLVMValueRef indices = load_indices(s), granules = find_granules(s, indices);
    prefetch_lanes(s, s->mask);

    LLVMValueRef left = ir_do(w->ir, s->mask), own = mask_of_lane(w, first_lane(w, left));
    /* Lanes that a granule needs may be inactive, or done. */
    LLVMValueRef granule = LLVMBuildMul(builder, both(w, own, granules), low_lanes(w, lanes_in_granule(s)), "");
    LLVMValueRef is_whole = LLVMBuildICmp(builder, LLVMIntEQ, both(w, granule, left), granule, "");
    IrIf branch = ir_if(w->ir, both(w, is_any(w, granule), is_whole), ODDS_EVEN);
    update_granule(&u, s, lowest_lane(w, left));
    ir_else(w->ir, &branch);
    LLVMValueRef peers = update_address(&u, s, indices, left);
    ir_end_if(w->ir, &branch);
    LLVMValueRef rest = LLVMBuildXor(builder, left, ir_merge(w->ir, &branch, granule, peers), "");
    ir_while(w->ir, left, rest, is_any(w, rest));
}

static void update_by_call(const Update *u) {
    Widener *w = u->w;
    LLVMValueRef atomic = u->atomic;
    Addresses addresses = addresses_of(w, LLVMGetOperand(atomic, 0));
    Scattered s = describe_scattered(w, addresses, LLVMTypeOf(atomic), 1);
    s.indices = spill(w, SCRATCH_INDEX, addresses.index);
    s.values = u->memory;
    s.inst = atomic;
    call_routine(&s,
                 arena_printf(w->arena, "%s.%d.%d.%d.%d.%d", LLVMGetFirstUse(atomic) ? "atom" : "red",
                              LLVMGetAtomicRMWBinOp(atomic), LLVMGetTypeKind(s.element), LLVMGetOrdering(atomic),
                              ir_memory_of(w->ir, atomic), half_format_of(atomic)),
                 build_routine);
}

static void update_in_steps(Widener *w, LLVMValueRef atomic) {
    LLVMValueRef pointer = LLVMGetOperand(atomic, 0), operands = vector_of(w, LLVMGetOperand(atomic, 1));
    Update u = {w, atomic, operands, spill(w, SCRATCH_STORED, operands)};
    if (shape_is_uniform(shape_of(w->analysis, pointer)))
        update_together(&u, base_of(w, pointer, 0), w->mask);
    else
        update_by_call(&u);
    if (LLVMGetFirstUse(atomic))
        set_vector(w, atomic, load_operands(&u, LLVMTypeOf(operands), ir_i64(w->ir, w->width)));
}

/* No other host thread uses `.shared` memory, so inactive lanes may write back what they read. */
static LLVMValueRef update_rows(const Access *access) {
    Widener *w = access->w;
    LLVMValueRef operands = vector_of(w, LLVMGetOperand(access->inst, 1)), found[MAX_ROWS] = {0};
    for (unsigned row = 0; row < w->rows; row++) {
        LLVMValueRef base = readable_base(access, row), own = take_row(w, operands, row);
        found[row] = load_for_write_back(access, LLVMTypeOf(own), base);
        LLVMValueRef updated = combine(w->ir, access->inst, found[row], own);
        write_back(access, found[row], mask_to_vector(w, row_mask(w, row), w->row_lanes), updated);
    }
    return concatenate(w, found, w->rows);
}

/* Without locks, scalar code for each lane is quicker than a gather and a scatter, and needs no test for conflicts. */
static void update_shared(Widener *w, LLVMValueRef atomic) {
    Access access = describe_access(w, atomic, 1);
    if (is_contiguous(&access) && !access.shape.speculated)
        set_vector(w, atomic, update_rows(&access));
    else
        run_lane_by_lane(w, atomic);
}

void widen_atomic(Widener *w, LLVMValueRef atomic) {
    if (w->width == 1 || !LLVMIsAAtomicRMWInst(atomic) || !can_combine(LLVMGetAtomicRMWBinOp(atomic)) ||
        ir_size_of(w->ir, LLVMTypeOf(atomic)) > sizeof(uint64_t))
        run_lane_by_lane(w, atomic);
    else if (ir_memory_of(w->ir, atomic) == IR_MEMORY_SHARED &&
             !shape_is_uniform(shape_of(w->analysis, LLVMGetOperand(atomic, 0))))
        update_shared(w, atomic);
    else
        update_in_steps(w, atomic);
}
