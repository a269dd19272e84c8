#include "transforms/vectorize/matrix/sinking.h"

#include "common/support/map.h"
#include "ir/markers.h"
#include "ir/matrix.h"
#include "transforms/analysis/operations.h"
#include "transforms/canonicalize/alignment.h"

enum { MAX_SINKING = 16 };

typedef struct Sinker {
    Arena arena;
    Ir *ir;
    ValueVec sinking; /* The products' markers, and casts of their results. */
    Map is_sinking;
    unsigned products;
    ValueVec puts; /* Of the instruction at hand. Nothing may be placed among its markers. */
    bool sinks_gets;
} Sinker;

static void sink(Sinker *s, LLVMValueRef inst) {
    vec_push(&s->arena, &s->sinking, inst);
    map_put(&s->arena, &s->is_sinking, inst, inst);
}

static void settle_before(Sinker *s, LLVMValueRef inst) {
    LLVMPositionBuilderBefore(s->ir->builder, s->puts.count ? s->puts.items[0] : inst);
    LLVMSetCurrentDebugLocation2(s->ir->builder, NULL);
    vec_each(sunk, &s->sinking) {
        map_remove(&s->is_sinking, *sunk);
        LLVMInstructionRemoveFromParent(*sunk);
        LLVMInsertIntoBuilder(s->ir->builder, *sunk);
    }
    s->sinking.count = s->products = 0;
    s->sinks_gets = false;
}

static bool uses_sinking(const Sinker *s, LLVMValueRef inst) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        if (map_get(&s->is_sinking, LLVMGetOperand(inst, i)))
            return true;
    return false;
}

static void visit_apply(Sinker *s, LLVMValueRef apply) {
    bool is_product = false, needs_results = false;
    vec_each(put, &s->puts) {
        is_product |= LLVMGetOperand(*put, 0) == ir_i32(s->ir, SLOT_B);
        needs_results |= uses_sinking(s, *put);
    }
    if (is_product ? s->products == MAX_SINKING : needs_results)
        settle_before(s, apply);
    if (is_product) {
        vec_each(put, &s->puts)
            sink(s, *put);
        sink(s, apply);
        s->products++;
    }
    s->sinks_gets = is_product;
    s->puts.count = 0;
}

static bool can_be_passed(LLVMValueRef inst) {
    return is_pure(inst) || is_alignment_check(inst) || marker_class_of(inst) == MARKER_CLASS_PURE ||
           (LLVMIsALoadInst(inst) && ir_is_ordinary(inst));
}

static void visit(Sinker *s, LLVMValueRef inst) {
    switch (marker_of(inst)) {
    case MARKER_WARP_PUT: vec_push(&s->arena, &s->puts, inst); break;
    case MARKER_WARP_APPLY: visit_apply(s, inst); break;
    case MARKER_WARP_GET:
        if (s->sinks_gets)
            sink(s, inst);
        break;
    default:
        if (s->sinking.count && LLVMIsABitCastInst(inst) && uses_sinking(s, inst))
            sink(s, inst);
        else if (s->sinking.count && (uses_sinking(s, inst) || !can_be_passed(inst)))
            settle_before(s, inst);
    }
}

void sink_products(Ir *ir, LLVMValueRef kernel) {
    Sinker s = {.ir = ir};
    if (!LLVMGetNamedFunction(ir->module, marker_info[MARKER_WARP_APPLY].symbol))
        return;
    ir_each_inst_in_function(inst, kernel)
        visit(&s, inst);
    arena_free(&s.arena);
}
