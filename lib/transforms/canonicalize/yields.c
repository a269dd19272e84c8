/* Makes each loop that can observe another thread count its iterations, and give way on its back edge.
 *
 *     do body; while (more);    =>    for (iterations = 1; body, more; iterations++) yield(KIND, iterations);
 *
 * How its exit is computed does not matter, unless that proves it short. A loop that spins on a plain load gives way
 * too. Needs canonical loops, and keeps them. */
#include "ir/flow.h"
#include "ir/markers.h"
#include "ir/promote.h"
#include "transforms/analysis/loops.h"
#include "transforms/canonicalize/prepare.h"

#include <llvm-c/DebugInfo.h>

typedef struct Yield {
    LLVMBasicBlockRef preheader, header, latch;
    OcelotLoop kind;
    const Loop *loop;
    LLVMValueRef renewal, marker;
} Yield;

typedef Vec(Yield) YieldVec;

static bool observes(const Effects *effects, const Cfg *cfg, const Loop *loop) {
    loop_each_inst(inst, cfg, loop) {
        if (effects_of_inst(effects, inst) & EFFECT_OBSERVES)
            return true;
    }
    return false;
}

static bool is_update(LLVMValueRef inst) {
    return LLVMIsAAtomicRMWInst(inst) && (LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpAdd ||
                                          LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpSub);
}

/* `while (add(p, 1) >= n) add(p, -1);` comes rotated, so that a thread holds its claim on the back edge. Threads that
 * gave way there would keep each other out for ever. Returns the claim that follows the withdrawal, or NULL. */
static LLVMValueRef find_renewal(const Cfg *cfg, const Loop *loop) {
    LLVMValueRef claim = NULL;
    for (const Node *node = loop_latch(cfg, loop); loop_contains(loop, node); node = node->dominator) {
        LLVMValueRef inst = node->loop == loop ? LLVMGetLastInstruction(node->block) : NULL;
        for (; inst; inst = LLVMGetPreviousInstruction(inst)) {
            if (!is_update(inst))
                continue;
            if (LLVMGetFirstUse(inst))
                claim = inst;
            else if (claim && LLVMGetOperand(inst, 0) == LLVMGetOperand(claim, 0))
                return claim;
        }
    }
    return NULL;
}

static YieldVec choose_yields(Arena *arena, const Effects *effects, const Cfg *cfg) {
    YieldVec yields = {0};
    bool *is_in_spin = arena_array(arena, bool, cfg->nodes.count); /* By the order of a header. */
    vec_each(node, &cfg->nodes) {
        const Loop *loop = (*node)->loop;
        if (!node_is_header(*node))
            continue;
        OcelotLoop kind = classify_loop(effects, cfg, loop);
        bool spins = kind >= OCELOT_LOOP_SPINS, is_inner = loop->parent && is_in_spin[loop->parent->header->order];
        bool is_pause = is_inner && kind < OCELOT_LOOP_RETRIES;
        bool yields_here =
            !is_pause && (spins || observes(effects, cfg, loop)) && !loop_ends_soon(effects->ir, cfg, loop);
        is_in_spin[(*node)->order] = is_inner || (spins && yields_here);
        if (yields_here)
            vec_push(arena, &yields,
                     (Yield){(*node)->dominator->block, (*node)->block, loop_latch(cfg, loop)->block, kind, loop,
                             .renewal = find_renewal(cfg, loop)});
    }
    return yields;
}

static void place(Ir *ir, Yield *yield) {
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(yield->latch);
    LLVMPositionBuilderBefore(ir->builder, jump);
    LLVMBasicBlockRef again = ir_next_block(ir, "again");
    ir_retarget(jump, yield->header, again);
    ir_each_phi(phi, yield->header)
        LLVMAddIncoming(phi, (LLVMValueRef[]){ir_incoming(phi, yield->latch)}, &again, 1);
    ir_remove_phi_edges(ir, yield->header, yield->latch);
    LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction(yield->header));
    LLVMValueRef iterations = LLVMBuildPhi(ir->builder, ir->i64, "iterations");
    LLVMPositionBuilderAtEnd(ir->builder, again);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(jump));
    yield->marker = marker_call(ir, MARKER_YIELD, (LLVMValueRef[]){ir_i32(ir, yield->kind), iterations});
    LLVMValueRef next = LLVMBuildAdd(ir->builder, iterations, ir_i64(ir, 1), "");
    LLVMBuildBr(ir->builder, yield->header);
    LLVMAddIncoming(iterations, (LLVMValueRef[]){ir_i64(ir, 1), next}, (LLVMBasicBlockRef[]){yield->preheader, again},
                    2);
}

/* To the end of a block of its own, as on a back edge. */
static void move_to_renewal(Ir *ir, const Yield *yield) {
    ir_split_head(ir, yield->renewal);
    LLVMInstructionRemoveFromParent(yield->marker);
    LLVMInsertIntoBuilder(ir->builder, yield->marker);
    LLVMBuildBr(ir->builder, LLVMGetInstructionParent(yield->renewal));
}

void place_yields(Ir *ir) {
    Arena arena = {0};
    Effects effects = effects_find(&arena, ir);
    ir_each_function(function, ir->module) {
        if (!is_from_ptx(function))
            continue;
        const Cfg *cfg = cfg_build(&arena, function);
        YieldVec yields = choose_yields(&arena, &effects, cfg);
        vec_each(yield, &yields)
            if (yield->kind >= OCELOT_LOOP_SPINS)
                start_clocks_late(ir, cfg, yield->loop);
        vec_each(yield, &yields)
            place(ir, yield);
        vec_each(yield, &yields)
            if (yield->renewal)
                move_to_renewal(ir, yield);
        if (yields.count)
            promote_variables(ir, function);
        if (effects_of_function(&effects, function) & EFFECT_OBSERVES)
            time_sleeps(&effects, function);
        ir_each_inst_in_function(inst, function) {
            if (is_waiting_hint(inst))
                LLVMInstructionEraseFromParent(inst);
        }
    }
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    arena_free(&arena);
}
