/* Turns a stretch of elementwise operations into a loop that takes a few lanes at a time.
 *
 *     c = fmul <32 x float> a, a        store a
 *     d = fadd <32 x float> c, a   =>   for (i = 0; i < 32; i += 4) { x = a[i]; d[i] = x * x + x; }
 *     ...                               d = load
 *
 * The back end would repeat each operation for every register, and then spill most of them. A stretch ends where
 * anything else uses one of its results. Runs after LLVM's passes, which could not see through the memory. */
#include "transforms/late/rolling.h"

#include "common/support/map.h"
#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/analysis/operations.h"

#include <llvm-c/DebugInfo.h>
#include <ocelot/abi.h>

/* In operations: what a loop costs, and each vector that enters or leaves it through memory. */
enum { COST_OF_LOOP = 2, COST_OF_TRANSFER = 1 };
enum { MAX_STACK_BYTES = 64 << 10, SLOT_ALIGNMENT = 32, WORD_BITS = 32 };

typedef struct Roller {
    Arena arena;
    Ir *ir;
    unsigned lanes;
    Map slot_of;          /* Of the results of earlier loops. */
    ValueVec input_slots; /* Each loop reuses them. */
    size_t stack_bytes;

    /* Of the stretch at hand. */
    ValueVec stretch;
    Map members, subvector_of, inputs;
    LLVMValueRef first_lane;
} Roller;

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_of(LLVMValueRef vector) {
    return LLVMGetElementType(LLVMTypeOf(vector));
}

/* Memory holds a condition as words. */
static LLVMTypeRef stored_element(const Ir *ir, LLVMValueRef vector) {
    return element_of(vector) == ir->i1 ? ir->i32 : element_of(vector);
}

static bool can_be_cut(const Ir *ir, LLVMValueRef value) {
    if (!is_vector(value) || LLVMGetVectorSize(LLVMTypeOf(value)) != OCELOT_WARP_SIZE)
        return false;
    LLVMTypeRef type = stored_element(ir, value);
    return type == ir->f32 || type == ir->f64 ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && ir_size_of(ir, type) <= sizeof(uint64_t) &&
            LLVMGetIntTypeWidth(type) == 8 * ir_size_of(ir, type));
}

static bool is_elementwise(const Ir *ir, LLVMValueRef inst) {
    if (!can_be_cut(ir, inst) || !is_pure(inst) || LLVMIsAShuffleVectorInst(inst) || LLVMIsAInsertElementInst(inst))
        return false;
    for (unsigned i = 0; i < count_inputs(inst); i++)
        if (is_vector(LLVMGetOperand(inst, i)) ? !can_be_cut(ir, LLVMGetOperand(inst, i))
                                               : LLVMIsACastInst(inst) != NULL)
            return false;
    return true;
}

/* The scalar in all its lanes, or NULL. */
static LLVMValueRef splatted(LLVMValueRef vector) {
    bool is_constant = LLVMIsAConstant(vector) != NULL;
    LLVMValueRef first = is_constant                        ? LLVMGetAggregateElement(vector, 0)
                         : LLVMIsAShuffleVectorInst(vector) ? LLVMGetOperand(vector, 0)
                                                            : NULL;
    for (unsigned i = 0; first && i < OCELOT_WARP_SIZE; i++)
        if (is_constant ? LLVMGetAggregateElement(vector, i) != first : LLVMGetMaskValue(vector, i) != 0)
            return NULL;
    if (is_constant || !first)
        return first;
    int64_t lane;
    return LLVMIsAInsertElementInst(first) && ir_is_int(LLVMGetOperand(first, 2), &lane) && lane == 0
               ? LLVMGetOperand(first, 1)
               : NULL;
}

static bool is_spread_mask(const Ir *ir, LLVMValueRef vector) {
    return LLVMIsABitCastInst(vector) && LLVMTypeOf(LLVMGetOperand(vector, 0)) == ir->i32;
}

static bool must_be_stored(const Roller *r, LLVMValueRef value) {
    return is_vector(value) && !map_get(&r->members, value) && !map_get(&r->slot_of, value) && !splatted(value) &&
           !is_spread_mask(r->ir, value);
}

static bool is_result(const Roller *r, LLVMValueRef inst) {
    ir_each_use(use, inst) {
        if (!map_get(&r->members, LLVMGetUser(use)))
            return true;
    }
    return false;
}

static LLVMValueRef add_slot(Roller *r, LLVMTypeRef element) {
    LLVMValueRef slot = ir_alloca(r->ir, LLVMArrayType2(element, OCELOT_WARP_SIZE), "subvectors");
    LLVMSetAlignment(slot, SLOT_ALIGNMENT);
    r->stack_bytes += OCELOT_WARP_SIZE * ir_size_of(r->ir, element);
    return slot;
}

static LLVMValueRef aligned(const Ir *ir, LLVMValueRef access) {
    LLVMSetAlignment(access, (unsigned)min_size(ir_size_of(ir, ir_accessed_type(access)), SLOT_ALIGNMENT));
    return access;
}

static void store(Ir *ir, LLVMValueRef vector, LLVMValueRef place) {
    LLVMTypeRef type = LLVMVectorType(stored_element(ir, vector), LLVMGetVectorSize(LLVMTypeOf(vector)));
    aligned(ir, LLVMBuildStore(ir->builder, LLVMBuildSExtOrBitCast(ir->builder, vector, type, ""), place));
}

/* Of a vector like this one. */
static LLVMValueRef load(Ir *ir, LLVMValueRef vector, unsigned lanes, LLVMValueRef place) {
    LLVMTypeRef type = LLVMVectorType(stored_element(ir, vector), lanes);
    LLVMValueRef loaded = aligned(ir, LLVMBuildLoad2(ir->builder, type, place, ""));
    return element_of(vector) == ir->i1 ? LLVMBuildICmp(ir->builder, LLVMIntSLT, loaded, LLVMConstNull(type), "")
                                        : loaded;
}

static LLVMValueRef place_of_subvector(Roller *r, LLVMValueRef vector, LLVMValueRef slot) {
    return LLVMBuildGEP2(r->ir->builder, stored_element(r->ir, vector), slot, &r->first_lane, 1, "");
}

static LLVMValueRef splat_subvector(const Roller *r, LLVMValueRef scalar) {
    Ir *ir = r->ir;
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), r->lanes));
    return LLVMBuildShuffleVector(ir->builder, LLVMBuildInsertElement(ir->builder, none, scalar, ir_i32(ir, 0), ""),
                                  none, LLVMConstNull(LLVMVectorType(ir->i32, r->lanes)), "");
}

static LLVMValueRef spread_mask(const Roller *r, LLVMValueRef mask) {
    Ir *ir = r->ir;
    LLVMValueRef bits[WORD_BITS];
    for (unsigned i = 0; i < r->lanes; i++)
        bits[i] = ir_i32(ir, 1U << i);
    LLVMValueRef own = LLVMConstVector(bits, r->lanes);
    mask = LLVMBuildLShr(ir->builder, mask, LLVMBuildTrunc(ir->builder, r->first_lane, ir->i32, ""), "");
    return LLVMBuildICmp(ir->builder, LLVMIntEQ, LLVMBuildAnd(ir->builder, splat_subvector(r, mask), own, ""), own, "");
}

static LLVMValueRef subvector_of(Roller *r, LLVMValueRef value) {
    LLVMValueRef subvector = is_vector(value) ? map_get(&r->subvector_of, value) : value;
    if (subvector)
        return subvector;
    LLVMValueRef slot = map_get(&r->slot_of, value) ?: map_get(&r->inputs, value);
    subvector = slot              ? load(r->ir, value, r->lanes, place_of_subvector(r, value, slot))
                : splatted(value) ? splat_subvector(r, splatted(value))
                                  : spread_mask(r, LLVMGetOperand(value, 0));
    map_put(&r->arena, &r->subvector_of, value, subvector);
    return subvector;
}

static ValueVec find_inputs(Roller *r) {
    ValueVec inputs = {0};
    vec_each(inst, &r->stretch) {
        for (unsigned i = 0; i < count_inputs(*inst); i++) {
            LLVMValueRef input = LLVMGetOperand(*inst, i);
            if (map_get(&r->inputs, input) || !must_be_stored(r, input))
                continue;
            map_put(&r->arena, &r->inputs, input, input);
            vec_push(&r->arena, &inputs, input);
        }
    }
    return inputs;
}

static void store_inputs(Roller *r, const ValueVec *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (i == r->input_slots.count)
            vec_push(&r->arena, &r->input_slots, add_slot(r, r->ir->i64));
        store(r->ir, inputs->items[i], r->input_slots.items[i]);
        map_put(&r->arena, &r->inputs, inputs->items[i], r->input_slots.items[i]);
    }
}

static void build_body(Roller *r) {
    vec_each(inst, &r->stretch) {
        LLVMSetCurrentDebugLocation2(r->ir->builder, LLVMInstructionGetDebugLoc(*inst));
        LLVMValueRef inputs[MAX_INPUTS] = {0};
        for (unsigned i = 0; i < count_inputs(*inst); i++)
            inputs[i] = subvector_of(r, LLVMGetOperand(*inst, i));
        LLVMValueRef subvector = repeat_operation(r->ir, *inst, inputs, LLVMVectorType(element_of(*inst), r->lanes));
        map_put(&r->arena, &r->subvector_of, *inst, subvector);
        if (!is_result(r, *inst))
            continue;
        LLVMValueRef slot = add_slot(r, stored_element(r->ir, *inst));
        store(r->ir, subvector, place_of_subvector(r, *inst, slot));
        map_put(&r->arena, &r->slot_of, *inst, slot);
    }
}

static void replace_results(Roller *r) {
    vec_each(inst, &r->stretch) {
        LLVMValueRef slot = map_get(&r->slot_of, *inst);
        LLVMValueRef whole = slot ? load(r->ir, *inst, OCELOT_WARP_SIZE, slot) : LLVMGetPoison(LLVMTypeOf(*inst));
        if (slot) {
            map_remove(&r->slot_of, *inst);
            map_put(&r->arena, &r->slot_of, whole, slot);
        }
        ir_replace(*inst, whole);
    }
}

static void build_loop(Roller *r, const ValueVec *inputs, LLVMValueRef before) {
    Ir *ir = r->ir;
    ir_split_head(ir, before);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(r->stretch.items[0]));
    store_inputs(r, inputs);
    r->first_lane = ir_do(ir, ir_i64(ir, 0));
    build_body(r);
    LLVMValueRef next = LLVMBuildAdd(ir->builder, r->first_lane, ir_i64(ir, r->lanes), "");
    ir_while(ir, r->first_lane, next, LLVMBuildICmp(ir->builder, LLVMIntULT, next, ir_i64(ir, OCELOT_WARP_SIZE), ""));
    LLVMBuildBr(ir->builder, LLVMGetInstructionParent(before));
    LLVMPositionBuilderBefore(ir->builder, before);
    replace_results(r);
}

/* The loop makes each operation shorter by all of its subvectors but one. */
static void end_stretch(Roller *r, LLVMValueRef before) {
    ValueVec inputs = find_inputs(r);
    size_t transfers = inputs.count, subvectors = OCELOT_WARP_SIZE / r->lanes;
    vec_each(inst, &r->stretch)
        transfers += is_result(r, *inst);
    if (r->stretch.count * (subvectors - 1) > (COST_OF_LOOP + COST_OF_TRANSFER * transfers) * (subvectors + 1) &&
        r->stack_bytes + transfers * OCELOT_WARP_SIZE * sizeof(uint64_t) <= MAX_STACK_BYTES)
        build_loop(r, &inputs, before);
    r->stretch.count = 0;
    r->members = r->subvector_of = r->inputs = (Map){0};
}

static bool needs_stretch(const Roller *r, LLVMValueRef inst) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        if (map_get(&r->members, LLVMGetOperand(inst, i)))
            return true;
    return r->stretch.count && LLVMIsATerminatorInst(inst);
}

static void roll_block(Roller *r, LLVMBasicBlockRef block) {
    ir_each_inst(inst, block) {
        if (is_elementwise(r->ir, inst)) {
            map_put(&r->arena, &r->members, inst, inst);
            vec_push(&r->arena, &r->stretch, inst);
        } else if (needs_stretch(r, inst)) {
            end_stretch(r, inst);
        }
    }
}

void roll_arithmetic(Ir *ir, LLVMValueRef function, unsigned lanes) {
    Roller r = {.ir = ir, .lanes = lanes};
    BlockVec blocks = reachable_blocks(&r.arena, LLVMGetEntryBasicBlock(function));
    vec_each(block, &blocks)
        roll_block(&r, *block);
    if (r.stack_bytes)
        ir_run_function_passes(function, "dce");
    arena_free(&r.arena);
}
