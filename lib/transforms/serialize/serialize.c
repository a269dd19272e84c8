/* Runs a block on one host thread, gang after gang. With barriers, each round takes every gang to its next one.
 * A gang that polls sits out instead, and gets rounds of its own until it is there too. */
#include "ir/flow.h"
#include "transforms/serialize/context.h"
#include "transforms/serialize/thread_tier.h"
#include "transforms/vectorize/widen.h"

typedef struct Serializer {
    Ir *ir;
    const GangCode *code;
    LLVMValueRef thread, block, votes;
    LLVMValueRef next, reached; /* Variables of a round: the gang whose turn it is, and the highest state so far. */
} Serializer;

static LLVMValueRef element(Ir *ir, LLVMValueRef array, LLVMValueRef index, size_t size) {
    return ir_offset(ir, array, LLVMBuildMul(ir->builder, index, ir_i64(ir, size), ""));
}

static LLVMValueRef frame_of(const Serializer *s, LLVMValueRef index) {
    return element(s->ir, LOAD_FIELD(s->ir, ptr, s->block, OcelotBlock, frames), index, s->code->frame_bytes);
}

static LLVMValueRef run_at(const Serializer *s, LLVMValueRef place, LLVMValueRef frame, LLVMValueRef state) {
    return ir_call(s->ir, s->code->function, (LLVMValueRef[]){s->thread, s->block, place, frame, s->votes, state});
}

static LLVMValueRef run_gang(const Serializer *s, LLVMValueRef index, LLVMValueRef frame, LLVMValueRef state) {
    Ir *ir = s->ir;
    LLVMValueRef place = element(ir, LOAD_FIELD(ir, ptr, s->block, OcelotBlock, gangs), index, sizeof(OcelotGang));
    return run_at(s, place, frame, state);
}

static LLVMValueRef begin_gang_loop(const Serializer *s) {
    return ir_do(s->ir, ir_i64(s->ir, 0));
}

static LLVMValueRef count_gangs(const Serializer *s) {
    Ir *ir = s->ir;
    return LLVMBuildZExt(ir->builder, LOAD_FIELD(ir, i32, s->block, OcelotBlock, gang_count), ir->i64, "");
}

static LLVMValueRef is_gang(const Serializer *s, LLVMValueRef index) {
    return LLVMBuildICmp(s->ir->builder, LLVMIntULT, index, count_gangs(s), "");
}

static LLVMValueRef after(Ir *ir, LLVMValueRef index) {
    return LLVMBuildAdd(ir->builder, index, ir_i64(ir, 1), "");
}

static void end_gang_loop(const Serializer *s, LLVMValueRef index) {
    LLVMValueRef next = after(s->ir, index);
    ir_while(s->ir, index, next, is_gang(s, next));
}

static LLVMValueRef load_word(Ir *ir, LLVMValueRef address) {
    return LLVMBuildLoad2(ir->builder, ir->i32, address, "");
}

static LLVMValueRef is_running(Ir *ir, LLVMValueRef state) {
    return LLVMBuildICmp(ir->builder, LLVMIntNE, state, ir_i32(ir, GANG_DONE), "");
}

static LLVMValueRef state_slot(const Serializer *s, LLVMValueRef index) {
    return field_address(s->ir, frame_of(s, index), s->code->state_offset);
}

static void note_state(const Serializer *s, LLVMValueRef state) {
    Ir *ir = s->ir;
    LLVMValueRef highest = ir_intrinsic(ir, "llvm.umax", ir->i32, (LLVMValueRef[]){load_word(ir, s->reached), state});
    LLVMBuildStore(ir->builder, highest, s->reached);
}

static void resume(const Serializer *s, LLVMValueRef index, LLVMValueRef state) {
    Ir *ir = s->ir;
    if (s->code->departs)
        LLVMBuildStore(ir->builder, ir_i32(ir, 0), field_address(ir, s->thread, offsetof(OcelotThread, departed)));
    LLVMValueRef gang =
        s->code->runs_backwards ? LLVMBuildSub(ir->builder, count_gangs(s), after(ir, index), "") : index;
    state = run_gang(s, gang, frame_of(s, index), state);
    LLVMBuildStore(ir->builder, state, state_slot(s, index));
    note_state(s, state);
}

/* Resumes gangs from `first` on for as long as they have this state. It is a constant, so the loop holds only the
 * code that the state leads to. */
static void run_region(const Serializer *s, LLVMValueRef first, LLVMValueRef state, LLVMBasicBlockRef end) {
    Ir *ir = s->ir;
    LLVMValueRef index = ir_do(ir, first);
    resume(s, index, state);
    LLVMValueRef next = after(ir, index);
    LLVMBuildStore(ir->builder, next, s->next);
    LLVMBasicBlockRef more = ir_next_block(ir, "more");
    LLVMBuildCondBr(ir->builder, is_gang(s, next), more, end);
    LLVMPositionBuilderAtEnd(ir->builder, more);
    ir_while(ir, index, next, LLVMBuildICmp(ir->builder, LLVMIntEQ, load_word(ir, state_slot(s, next)), state, ""));
    LLVMBuildBr(ir->builder, end);
}

static void choose_region(const Serializer *s, LLVMValueRef index, LLVMValueRef state) {
    Ir *ir = s->ir;
    LLVMBasicBlockRef end = ir_next_block(ir, "end");
    LLVMValueRef choice = LLVMBuildSwitch(ir->builder, state, end, s->code->region_count);
    for (unsigned i = 0; i < s->code->region_count; i++) {
        LLVMBasicBlockRef region = LLVMInsertBasicBlockInContext(ir->context, end, "region");
        LLVMAddCase(choice, ir_i32(ir, GANG_START + i), region);
        LLVMPositionBuilderAtEnd(ir->builder, region);
        run_region(s, index, ir_i32(ir, GANG_START + i), end);
    }
    LLVMPositionBuilderAtEnd(ir->builder, end);
}

/* Resumes the gangs whose state is at least `least`, and returns the highest state that any then has. */
static LLVMValueRef run_round(const Serializer *s, LLVMValueRef least) {
    Ir *ir = s->ir;
    LLVMBuildStore(ir->builder, ir_i32(ir, GANG_DONE), s->reached);
    LLVMValueRef index = begin_gang_loop(s), state = load_word(ir, state_slot(s, index));
    LLVMBuildStore(ir->builder, after(ir, index), s->next);
    IrIf branch = ir_if(ir, LLVMBuildICmp(ir->builder, LLVMIntUGE, state, least, ""), ODDS_LIKELY);
    (s->code->region_count ? choose_region : resume)(s, index, state);
    ir_else(ir, &branch);
    if (s->code->first_sitting_state)
        note_state(s, state);
    ir_end_if(ir, &branch);
    LLVMValueRef next = LLVMBuildLoad2(ir->builder, ir->i64, s->next, "");
    ir_while(ir, index, next, is_gang(s, next));
    return load_word(ir, s->reached);
}

/* Returns whether any gang has come to a barrier. */
static LLVMValueRef run_to_barrier(const Serializer *s) {
    Ir *ir = s->ir;
    if (!s->code->first_sitting_state)
        return is_running(ir, run_round(s, ir_i32(ir, GANG_START)));
    LLVMValueRef least = ir_do(ir, ir_i32(ir, GANG_START)), sitting = ir_i32(ir, s->code->first_sitting_state);
    LLVMValueRef highest = run_round(s, least), sits = LLVMBuildICmp(ir->builder, LLVMIntUGE, highest, sitting, "");
    IrIf branch = ir_if(ir, sits, ODDS_UNLIKELY);
    ir_call(ir, ir_declare(ir, "ocelot_rt_sit_out", "v"), NULL);
    ir_end_if(ir, &branch);
    ir_while(ir, least, sitting, sits);
    return is_running(ir, highest);
}

/* Returns the sum of the votes, with those of the threads that have departed. */
static LLVMValueRef await_departed(const Serializer *s, LLVMValueRef any_waits) {
    Ir *ir = s->ir;
    LLVMValueRef votes = load_word(ir, s->votes), zero = ir_i32(ir, 0);
    if (!s->code->departs)
        return votes;
    LLVMValueRef has_any = LLVMBuildIsNotNull(
        ir->builder, load_word(ir, field_address(ir, s->thread, offsetof(OcelotThread, has_departures))), "");
    IrIf branch = ir_if(ir, LLVMBuildAnd(ir->builder, any_waits, has_any, ""), ODDS_UNLIKELY);
    LLVMValueRef all = call_barrier_service(ir, MARKER_BARRIER, zero, zero, votes);
    ir_end_if(ir, &branch);
    return ir_merge(ir, &branch, all, votes);
}

static void run_in_rounds(const Serializer *s) {
    Ir *ir = s->ir;
    LLVMValueRef index = begin_gang_loop(s);
    LLVMBuildStore(ir->builder, ir_i32(ir, GANG_START), state_slot(s, index));
    end_gang_loop(s, index);

    LLVMValueRef votes = ir_do(ir, ir_i32(ir, 0));
    LLVMBuildStore(ir->builder, ir_i32(ir, 0), s->votes);
    LLVMBuildStore(ir->builder, votes, field_address(ir, s->votes, sizeof(uint32_t)));
    LLVMValueRef any_waits = run_to_barrier(s);
    ir_while(ir, votes, await_departed(s, any_waits), any_waits);
}

/* Ids are counted rather than read from the table of gangs, since a load would add to the cost of the mispredicted
 * exit with which each thread's loop ends. */
static void build_scalar_thread_loop(const Serializer *s) {
    Ir *ir = s->ir;
    LLVMValueRef place = ir_alloca(ir, LLVMArrayType2(ir->i32, sizeof(OcelotGang) / sizeof(uint32_t)), "place");
    LLVMValueRef tid[3], ntid[3], index = ir_i32(ir, 0);
    for (unsigned axis = 3; axis-- > 0;) {
        ntid[axis] = load_block_special(ir, s->block, SPECIAL_NTID + axis);
        tid[axis] = ir_do(ir, ir_i32(ir, 0));
        index = LLVMBuildAdd(ir->builder, LLVMBuildMul(ir->builder, index, ntid[axis], ""), tid[axis], "");
        LLVMBuildStore(ir->builder, tid[axis], field_address(ir, place, special_offset_in_gang(SPECIAL_TID + axis)));
    }
    LLVMBuildStore(ir->builder, index, field_address(ir, place, offsetof(OcelotGang, index)));
    run_at(s, place, frame_of(s, ir_i64(ir, 0)), ir_i32(ir, GANG_START));
    for (unsigned axis = 0; axis < 3; axis++) {
        LLVMValueRef next = LLVMBuildAdd(ir->builder, tid[axis], ir_i32(ir, 1), "");
        ir_while(ir, tid[axis], next, LLVMBuildICmp(ir->builder, LLVMIntULT, next, ntid[axis], ""));
    }
}

static void run_own_warp(const Serializer *s) {
    Ir *ir = s->ir;
    LLVMValueRef first =
        LLVMBuildLoad2(ir->builder, ir->i32, field_address(ir, s->thread, offsetof(OcelotThread, place.index)), "");
    LLVMValueRef warp = LLVMBuildUDiv(ir->builder, first, ir_i32(ir, OCELOT_WARP_SIZE), "");
    warp = LLVMBuildZExt(ir->builder, warp, ir->i64, "");
    run_gang(s, warp, frame_of(s, warp), ir_i32(ir, GANG_START));
}

LLVMValueRef build_gang_entry(Ir *ir, const GangCode *code, OcelotTier tier) {
    ir_add_attribute(code->function, "alwaysinline", 0);
    LLVMValueRef entry = begin_function(ir, code->function, tier == OCELOT_TIER_WARP ? "warp" : "block", "vp");

    Serializer s = {.ir = ir, .code = code, .thread = LLVMGetParam(entry, 0)};
    s.block = LOAD_FIELD(ir, ptr, s.thread, OcelotThread, block);
    s.votes = ir_alloca(ir, LLVMArrayType2(ir->i32, 2), "votes");
    if (tier == OCELOT_TIER_WARP) {
        run_own_warp(&s);
    } else if (code->has_barriers) {
        s.next = ir_alloca(ir, ir->i64, "next");
        s.reached = ir_alloca(ir, ir->i32, "reached");
        run_in_rounds(&s);
    } else if (code->is_scalar_loop) {
        build_scalar_thread_loop(&s);
    } else {
        LLVMValueRef index = begin_gang_loop(&s);
        /* Gangs that run to their end one after the other can all use the first frame. */
        run_gang(&s, index, frame_of(&s, ir_i64(ir, 0)), ir_i32(ir, GANG_START));
        end_gang_loop(&s, index);
    }
    LLVMBuildRetVoid(ir->builder);
    return entry;
}
