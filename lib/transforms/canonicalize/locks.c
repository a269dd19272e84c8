/* Lets the lanes of a gang take turns at a lock. Those that fail to get it step aside while the others use it, and try
 * again after the release:
 *
 *     while (!take(p)) yield;  use;  release(p);
 *     =>  do { all = active();  while (!take(p) && !(aside = active() != all)) yield;
 *              if (!aside) { use;  release(p); } } while (aside);
 *
 * Each thread does just what it did before. Each round has fewer lanes than the last, so the outer loop needs no yield.
 * Where this pattern is missed, the lanes depart. Needs canonical loops, and keeps them. */
#include "transforms/canonicalize/locks.h"

#include "ir/flow.h"
#include "ir/markers.h"
#include "ir/passes.h"
#include "ir/promote.h"
#include "transforms/analysis/loops.h"
#include "transforms/canonicalize/prepare.h"

#include <llvm-c/DebugInfo.h>

/* A round runs from `start` to just after `release`. */
typedef struct Lock {
    LLVMValueRef start, yield, release;
    LLVMBasicBlockRef header;
} Lock;

/* The address, if the instruction may be taking a lock there, or reading whose turn it is. */
static LLVMValueRef tried_address(const Analysis *analysis, LLVMValueRef inst) {
    if (LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMGetOperand(inst, 0);
    if (!LLVMIsAAtomicRMWInst(inst) && !(LLVMIsALoadInst(inst) && !ir_is_ordinary(inst)))
        return NULL;
    bool takes = LLVMIsAAtomicRMWInst(inst) &&
                 (LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg ||
                  (LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpOr && !LLVMIsNull(LLVMGetOperand(inst, 1))));
    LLVMValueRef address = LLVMGetOperand(inst, 0);
    return takes || shape_is_uniform(shape_of(analysis, address)) ? address : NULL;
}

/* Whether they are computed alike. The one in the loop has often not been hoisted. */
static bool is_same_address(LLVMValueRef a, LLVMValueRef b, unsigned depth) {
    enum { MAX_DEPTH = 4 };
    while (LLVMIsAPHINode(b) && LLVMCountIncoming(b) == 1)
        b = LLVMGetIncomingValue(b, 0);
    if (a == b)
        return true;
    bool is_same = depth < MAX_DEPTH && is_pure(a) && ir_opcode(a) == ir_opcode(b) &&
                   LLVMGetNumOperands(a) == LLVMGetNumOperands(b);
    for (unsigned i = 0; is_same && i < (unsigned)LLVMGetNumOperands(a); i++)
        is_same = is_same_address(LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth + 1);
    return is_same;
}

static bool releases(LLVMValueRef inst, LLVMValueRef address) {
    if (LLVMIsAStoreInst(inst))
        return is_same_address(address, ir_pointer_of(inst), 0);
    return (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst)) &&
           is_same_address(address, LLVMGetOperand(inst, 0), 0);
}

static LLVMValueRef find_release(const Cfg *cfg, const Loop *loop, LLVMValueRef address) {
    for (size_t i = loop->end; i < (loop->parent ? loop->parent->end : cfg->nodes.count); i++) {
        ir_each_inst(inst, cfg->nodes.items[i]->block) {
            if (cfg->nodes.items[i]->loop == loop->parent && releases(inst, address))
                return inst;
        }
    }
    return NULL;
}

/* Whether lanes would notice that others are in another round. */
static bool needs_all_lanes(const Cfg *cfg, const Node *first, LLVMValueRef last) {
    for (unsigned i = first->order + 1;; i++) {
        ir_each_inst(inst, cfg->nodes.items[i]->block) {
            MarkerClass class = marker_class_of(inst);
            if (inst == last)
                return false;
            if (is_barrier(inst) || class == MARKER_CLASS_COLLECTIVE || class == MARKER_CLASS_WARP_FENCE)
                return true;
        }
    }
}

static bool find_lock(const Analysis *analysis, const Loop *loop, Lock *lock) {
    const Cfg *cfg = analysis->cfg;
    const Node *latch = loop_latch(cfg, loop);
    *lock = (Lock){.header = loop->header->block, .yield = ir_first_non_phi(latch->block)};
    if (marker_of(lock->yield) != MARKER_YIELD || !flow_of(analysis, loop->header)->loop_diverges ||
        LLVMConstIntGetZExtValue(LLVMGetOperand(lock->yield, 0)) < OCELOT_LOOP_SPINS)
        return false;
    loop_each_inst(inst, cfg, loop) {
        LLVMValueRef address = lock->release ? NULL : tried_address(analysis, inst);
        if (address)
            lock->release = find_release(cfg, loop, address);
    }
    if (!lock->release)
        return false;
    /* The first try may stand before the loop. */
    const Node *first = cfg_common_dominator(loop->header->dominator, cfg_node_of(cfg, lock->release));
    lock->start = LLVMGetBasicBlockTerminator(first->block);
    return first->loop == loop->parent && !needs_all_lanes(cfg, first, lock->release);
}

/* Returns the block that then starts with the instruction. */
static LLVMBasicBlockRef split_before(Ir *ir, LLVMValueRef inst) {
    ir_split_head(ir, inst);
    LLVMBuildBr(ir->builder, LLVMGetInstructionParent(inst));
    return LLVMGetInstructionParent(inst);
}

/* Leaves the builder at the end of a new block, which is the only way into the instruction's. */
static LLVMBasicBlockRef open_before(Ir *ir, LLVMValueRef inst) {
    LLVMBasicBlockRef block = ir_split_head(ir, inst);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(inst));
    return block;
}

static void store_flag(Ir *ir, LLVMValueRef flag, bool value) {
    LLVMBuildStore(ir->builder, ir_int(ir->i1, value), flag);
}

static void branch_on_flag(Ir *ir, LLVMValueRef flag, LLVMBasicBlockRef set, LLVMBasicBlockRef clear) {
    LLVMBuildCondBr(ir->builder, LLVMBuildLoad2(ir->builder, ir->i1, flag, ""), set, clear);
}

/* All values live in variables by now, so edges can be added freely. `first` and `after` start a round and follow it.
 */
static void add_rounds(Ir *ir, const Lock *lock, LLVMBasicBlockRef first, LLVMBasicBlockRef after) {
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef head = LLVMGetFirstInstruction(first), tail = LLVMGetFirstInstruction(after);
    open_before(ir, head);
    LLVMValueRef is_retry = ir_alloca(ir, ir->i1, "is_retry"), is_aside = ir_alloca(ir, ir->i1, "is_aside");
    LLVMBasicBlockRef round = ir_next_block(ir, "round");
    store_flag(ir, is_retry, false);
    LLVMBuildBr(builder, round);
    LLVMPositionBuilderAtEnd(builder, round);
    store_flag(ir, is_aside, false);
    LLVMValueRef all = marker_call(ir, MARKER_ACTIVE_MASK, NULL);
    branch_on_flag(ir, is_retry, lock->header, first);

    LLVMBasicBlockRef released = open_before(ir, tail), retry = ir_next_block(ir, "retry");
    branch_on_flag(ir, is_aside, retry, after);
    LLVMPositionBuilderAtEnd(builder, retry);
    store_flag(ir, is_retry, true);
    LLVMBuildBr(builder, round);

    LLVMValueRef back = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(lock->yield));
    LLVMInstructionRemoveFromParent(lock->yield);
    LLVMPositionBuilderBefore(builder, back);
    LLVMInsertIntoBuilder(builder, lock->yield);
    open_before(ir, lock->yield);
    LLVMValueRef gone =
        LLVMBuildAnd(builder, all, LLVMBuildNot(builder, marker_call(ir, MARKER_ACTIVE_MASK, NULL), ""), "");
    LLVMBasicBlockRef aside = ir_next_block(ir, "aside");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, gone, ""), aside, LLVMGetInstructionParent(back));
    LLVMPositionBuilderAtEnd(builder, aside);
    store_flag(ir, is_aside, true);
    LLVMBuildBr(builder, released);
}

static void take_turns_at(Ir *ir, LLVMValueRef kernel, const Lock *lock) {
    LLVMBasicBlockRef after = split_before(ir, LLVMGetNextInstruction(lock->release));
    LLVMBasicBlockRef first = split_before(ir, lock->start);
    ir_run_function_passes(kernel, "reg2mem");
    add_rounds(ir, lock, first, after);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    promote_variables(ir, kernel);
    ir_run_function_passes(kernel, "instsimplify,adce");
    canonicalize_flow(kernel);
}

bool take_turns_at_lock(const Analysis *analysis) {
    vec_each(loop, &analysis->cfg->loops) {
        Lock lock;
        if (find_lock(analysis, *loop, &lock)) {
            take_turns_at(analysis->ir, analysis->cfg->function, &lock);
            return true;
        }
    }
    return false;
}
