/* Whatever has no vector form (calls, atomics, accesses of odd sizes) runs in a loop over the active lanes. Operands
 * and results pass through scratch memory. */
#include "transforms/analysis/effects.h"
#include "transforms/vectorize/memory/access.h"

enum { SCRATCH_RESULTS = 2 };

/* One scalar operand, or the special register that a call needs set. */
typedef struct LaneInput {
    LLVMValueRef uniform, memory;
    LLVMTypeRef type;
    Addresses addresses; /* If the memory holds an index from which the operand is computed. */
} LaneInput;

typedef struct LaneLoop {
    Widener *w;
    unsigned next_scratch;
    LLVMValueRef lane;
} LaneLoop;

static LaneInput spill_vector(LaneLoop *loop, LLVMValueRef vector, LLVMTypeRef type) {
    Widener *w = loop->w;
    LLVMValueRef padded = LLVMBuildZExtOrBitCast(w->builder, vector, vector_type(w, padded_type(w->ir, type)), "");
    return (LaneInput){.memory = spill(w, loop->next_scratch++, padded), .type = type};
}

static LaneInput prepare_operand(LaneLoop *loop, LLVMValueRef value) {
    Widener *w = loop->w;
    if (shape_is_uniform(shape_of(w->analysis, value)))
        return (LaneInput){.uniform = base_of(w, value, 0)};
    if (LLVMTypeOf(value) != w->ir->ptr)
        return spill_vector(loop, vector_of(w, value), LLVMTypeOf(value));
    Addresses addresses = addresses_of(w, value);
    LaneInput input = spill_vector(loop, addresses.index, addresses.base ? w->ir->i32 : w->ir->ptr);
    input.addresses = addresses;
    return input;
}

static LLVMValueRef own_element(const LaneLoop *loop, LLVMValueRef memory, LLVMTypeRef type) {
    return LLVMBuildGEP2(loop->w->builder, type, memory, (LLVMValueRef[]){loop->lane}, 1, "");
}

static LLVMValueRef fetch(const LaneLoop *loop, const LaneInput *input) {
    Widener *w = loop->w;
    if (input->uniform)
        return input->uniform;
    LLVMTypeRef stored = padded_type(w->ir, input->type);
    LLVMValueRef value = LLVMBuildLoad2(w->builder, stored, own_element(loop, input->memory, stored), "");
    if (!input->addresses.base)
        return LLVMBuildTruncOrBitCast(w->builder, value, input->type, "");
    return lane_address(w->ir, input->addresses.base, value, input->addresses.scale);
}

static void put_result(const LaneLoop *loop, unsigned index, LLVMValueRef value) {
    Widener *w = loop->w;
    LLVMTypeRef stored = padded_type(w->ir, LLVMTypeOf(value));
    LLVMBuildStore(w->builder, LLVMBuildZExtOrBitCast(w->builder, value, stored, ""),
                   own_element(loop, scratch(w, index), stored));
}

static LLVMValueRef collect_results(Widener *w, unsigned index, LLVMTypeRef type) {
    LLVMValueRef padded = LLVMBuildLoad2(w->builder, vector_type(w, padded_type(w->ir, type)), scratch(w, index), "");
    LLVMSetAlignment(padded, VECTOR_ALIGNMENT);
    return LLVMBuildTruncOrBitCast(w->builder, padded, vector_type(w, type), "");
}

static bool needs_place(LLVMValueRef inst) {
    return is_device_call(inst) || marker_of(inst);
}

static void store_place(Widener *w, unsigned special, LLVMValueRef value) {
    size_t offset = offsetof(OcelotThread, place) + special_offset_in_gang(special);
    LLVMBuildStore(w->builder, value, field_address(w->ir, gang_param(w, GANG_THREAD), offset));
}

static LLVMValueRef copy_for_lane(const LaneLoop *loop, LLVMValueRef inst, const LaneInput *operands,
                                  const LaneInput *place) {
    Widener *w = loop->w;
    ValueVec values = {0};
    for (unsigned special = 0; needs_place(inst) && special <= SPECIAL_THREAD_INDEX; special++)
        store_place(w, special, fetch(loop, &place[special]));
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        vec_push(w->arena, &values, fetch(loop, &operands[i]));
    LLVMValueRef copy = plain_copy(w, inst);
    for (unsigned i = 0; i < values.count; i++)
        LLVMSetOperand(copy, i, values.items[i]);
    if (marker_of(inst))
        LLVMSetOperand(copy, LLVMGetNumArgOperands(copy), service_function(w->ir, marker_of(inst)));
    return copy;
}

static void keep_result(const LaneLoop *loop, LLVMValueRef inst, LLVMValueRef result) {
    bool is_pair = LLVMGetTypeKind(LLVMTypeOf(inst)) == LLVMStructTypeKind;
    for (unsigned half = 0; LLVMGetFirstUse(inst) && half <= is_pair; half++)
        put_result(loop, half, is_pair ? LLVMBuildExtractValue(loop->w->builder, result, half, "") : result);
}

void end_lane_loop(Widener *w, LLVMValueRef left) {
    LLVMValueRef rest = both(w, left, LLVMBuildSub(w->builder, left, constant_mask(w, 1), ""));
    ir_while(w->ir, left, rest, is_any(w, rest));
}

void run_lane_by_lane(Widener *w, LLVMValueRef inst) {
    Ir *ir = w->ir;
    LaneLoop loop = {.w = w, .next_scratch = SCRATCH_RESULTS, .lane = ir_i64(ir, 0)};
    LaneInput *operands = arena_array(w->arena, LaneInput, (size_t)LLVMGetNumOperands(inst)),
              place[SPECIAL_THREAD_INDEX + 1] = {0};
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        operands[i] = prepare_operand(&loop, LLVMGetOperand(inst, (unsigned)i));
    for (unsigned special = 0; needs_place(inst) && special <= SPECIAL_THREAD_INDEX; special++)
        place[special] = spill_vector(&loop, special_vector(w, special), ir->i32);
    if (w->width == 1) {
        set_uniform(w, inst, copy_for_lane(&loop, inst, operands, place));
        return;
    }

    LLVMTypeRef type = LLVMTypeOf(inst);
    bool is_used = LLVMGetFirstUse(inst) != NULL, is_pair = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    if (ir_memory_of(ir, inst) == IR_MEMORY_SHARED && may_unroll(w)) {
        for (unsigned lane = 0; lane < w->width; lane++) {
            loop.lane = ir_i64(ir, lane);
            keep_result(&loop, inst, copy_for_lane(&loop, inst, operands, place));
        }
    } else {
        LLVMValueRef left = ir_do(ir, w->mask);
        loop.lane = LLVMBuildZExt(w->builder, first_lane(w, left), ir->i64, "lane");
        keep_result(&loop, inst, copy_for_lane(&loop, inst, operands, place));
        end_lane_loop(w, left);
    }

    if (is_used && is_pair) {
        wide_of(w, inst)->vector = collect_results(w, 0, LLVMStructGetTypeAtIndex(type, 0));
        wide_of(w, inst)->second = collect_results(w, 1, LLVMStructGetTypeAtIndex(type, 1));
    } else if (is_used) {
        set_vector(w, inst, collect_results(w, 0, type));
    }
}
