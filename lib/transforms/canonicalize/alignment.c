/* Checks only the part of an address that may be misaligned, as early as the access is sure to follow.
 *
 *     loop { aligned(p + 4 * i, 4);  load }    =>    check(p & 3 != 0);  loop { load }
 *
 * That part is mostly a kernel's argument, so a gang tests it once, in scalar code. */
#include "transforms/canonicalize/alignment.h"

#include "ir/flow.h"
#include "ir/markers.h"
#include "ir/passes.h"
#include "transforms/analysis/congruences.h"
#include "transforms/analysis/operations.h"

#include <llvm-c/DebugInfo.h>

#define CHECK "ocelot.check.alignment"

enum { ADDRESS, ALIGNMENT, IS_MADE }; /* The marker's operands. */

typedef struct Placer {
    Ir *ir;
    const Cfg *cfg;
    Map congruences;
    bool *may_stop;          /* By order. */
    const Node **leads_here; /* By order: a dominator from whose end every thread comes to the node, or NULL. */
} Placer;

static unsigned alignment_of(LLVMValueRef marker) {
    return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(marker, ALIGNMENT));
}

static bool is_byte_offset(const Ir *ir, LLVMValueRef pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && LLVMGetGEPSourceElementType(pointer) == ir->i8;
}

static LLVMValueRef without_variable(Ir *ir, LLVMValueRef pointer) {
    if (!is_byte_offset(ir, pointer))
        return LLVMConstNull(ir->ptr);
    return ir_offset(ir, without_variable(ir, LLVMGetOperand(pointer, 0)), LLVMGetOperand(pointer, 1));
}

void detach_alignments(Ir *ir, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (marker_of(inst) != MARKER_ALIGNED)
            continue;
        LLVMValueRef address = LLVMGetOperand(inst, ADDRESS), root = address;
        while (is_byte_offset(ir, root))
            root = LLVMGetOperand(root, 0);
        if (!LLVMIsAAllocaInst(root) || LLVMGetAlignment(root) < alignment_of(inst))
            continue;
        LLVMPositionBuilderBefore(ir->builder, inst);
        LLVMSetOperand(inst, ADDRESS, without_variable(ir, address));
    }
}

bool is_alignment_check(LLVMValueRef inst) {
    return ir_calls_prefix(inst, CHECK);
}

/* Whether a thread may end or wait here, or do what must show even if it fails afterwards. */
static bool may_stop(LLVMValueRef inst) {
    switch (ir_opcode(inst)) {
    case LLVMRet:
    case LLVMUnreachable:
    case LLVMAtomicCmpXchg: return true;
    case LLVMAtomicRMW: return LLVMGetFirstUse(inst) != NULL;
    case LLVMLoad:
    case LLVMStore: return !ir_is_ordinary(inst);
    case LLVMCall: break;
    default: return false;
    }
    MarkerClass class = marker_class_of(inst);
    return !is_pure(inst) && class != MARKER_CLASS_PURE && class != MARKER_CLASS_COLLECTIVE &&
           class != MARKER_CLASS_ASSERTION;
}

static const Node *find_leader(const Placer *placer, const Node *node) {
    const Node *leader = node->dominator;
    if (!node->order || node_is_header(node))
        return node->order && leader->successors.count == 1 ? leader : NULL;
    while (leader->order && leader->loop != node->loop)
        leader = leader->dominator;
    for (unsigned i = leader->order; i < node->order; i++) {
        if (i > leader->order && placer->may_stop[i])
            return NULL;
        vec_each(next, &placer->cfg->nodes.items[i]->successors) {
            if ((*next)->order <= leader->order || (*next)->order > node->order)
                return NULL;
        }
    }
    return leader;
}

/* The order of the first node that has the value from its start. */
static unsigned first_order_with(const Placer *placer, LLVMValueRef value) {
    return LLVMIsAInstruction(value) ? cfg_node_of(placer->cfg, value)->order + 1 : 0;
}

/* For a marker before which no thread stops in its own node. */
static LLVMValueRef earliest_place(const Placer *placer, LLVMValueRef marker, const Congruence *congruence) {
    unsigned first = first_order_with(placer, LLVMGetOperand(marker, IS_MADE));
    for (unsigned i = 0; i < congruence->count; i++) {
        unsigned order = first_order_with(placer, congruence->terms[i].value);
        first = order > first ? order : first;
    }
    const Node *node = cfg_node_of(placer->cfg, marker);
    LLVMValueRef place = node->order < first ? marker : ir_first_non_phi(node->block);
    while ((node = placer->leads_here[node->order]) && node->order + 1 >= first) {
        place = LLVMGetBasicBlockTerminator(node->block);
        if (placer->may_stop[node->order])
            break;
    }
    return place;
}

static LLVMValueRef build_test(Ir *ir, const Congruence *congruence) {
    LLVMBuilderRef builder = ir->builder;
    uint64_t mask = (1U << congruence->bits) - 1;
    LLVMValueRef sum = ir_i32(ir, congruence->constant & mask);
    for (unsigned i = 0; i < congruence->count; i++) {
        LLVMValueRef term = congruence->terms[i].value;
        term = LLVMTypeOf(term) == ir->ptr ? LLVMBuildPtrToInt(builder, term, ir->i32, "")
                                           : LLVMBuildIntCast2(builder, term, ir->i32, false, "");
        term = LLVMBuildMul(builder, term, ir_i32(ir, congruence->terms[i].factor & mask), "");
        sum = LLVMBuildAdd(builder, term, sum, "");
    }
    return LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, sum, ir_i32(ir, mask), ""), "misaligned");
}

static void place_check(Placer *placer, LLVMValueRef marker, bool may_move) {
    Ir *ir = placer->ir;
    unsigned alignment = alignment_of(marker);
    Congruence congruence =
        congruence_in(ir, &placer->congruences, LLVMGetOperand(marker, ADDRESS), (unsigned)__builtin_ctz(alignment));
    if (!congruence.count && congruence.constant % alignment == 0)
        return;
    LLVMPositionBuilderBefore(ir->builder, may_move ? earliest_place(placer, marker, &congruence) : marker);
    /* It keeps its own line. A debugger would take it for the start of the one that it has moved to. */
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(marker));
    LLVMValueRef fails = LLVMBuildAnd(ir->builder, build_test(ir, &congruence), LLVMGetOperand(marker, IS_MADE), "");
    ir_call(ir, ir_declare(ir, CHECK, "vb"), &fails);
}

static void place_checks(Ir *ir, LLVMValueRef function) {
    Arena arena = {0};
    const Cfg *cfg = cfg_build(&arena, function);
    Placer placer = {ir, cfg, find_congruences(&arena, ir, cfg), arena_array(&arena, bool, cfg->nodes.count),
                     arena_array(&arena, const Node *, cfg->nodes.count)};
    vec_each(node, &cfg->nodes) {
        unsigned order = (*node)->order;
        placer.leads_here[order] = find_leader(&placer, *node);
        ir_each_inst(inst, (*node)->block) {
            placer.may_stop[order] |= may_stop(inst);
            if (marker_of(inst) == MARKER_ALIGNED) {
                place_check(&placer, inst, !placer.may_stop[order]);
                LLVMInstructionEraseFromParent(inst);
            }
        }
    }
    arena_free(&arena);
    ir_run_function_passes(function, "early-cse,adce,lcssa");
}

void place_alignment_checks(Ir *ir) {
    LLVMValueRef marker = marker_function(ir, MARKER_ALIGNED), check = ir_declare(ir, CHECK, "vb");
    /* As a call that touches nothing, a check is dropped where an equal one dominates it. */
    ir_add_attribute(check, "nounwind", 0);
    ir_add_attribute(check, "memory", IR_MEMORY_NONE);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(marker));)
        place_checks(ir, LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))));
    /* Nothing is hoisted past a call that may not return. No harm is done by what is hoisted past this one. */
    ir_add_attribute(check, "memory", IR_MEMORY_INACCESSIBLE);
    ir_add_attribute(check, "willreturn", 0);
}

static LLVMBasicBlockRef build_failure(Ir *ir, LLVMValueRef check) {
    LLVMValueRef service = ir_declare(ir, "ocelot_rt_misaligned", "v");
    ir_add_attribute(service, "noreturn", 0);
    ir_add_attribute(service, "cold", 0);
    LLVMPositionBuilderBefore(ir->builder, check);
    LLVMBasicBlockRef block = ir_append_block(ir, "misaligned");
    LLVMPositionBuilderAtEnd(ir->builder, block);
    ir_call(ir, service, NULL);
    LLVMBuildUnreachable(ir->builder);
    return block;
}

void lower_alignment_checks(Ir *ir) {
    ir_each_function(function, ir->module) {
        LLVMBasicBlockRef failure = NULL;
        ir_each_inst_in_function(inst, function) {
            if (!is_alignment_check(inst))
                continue;
            if (!LLVMIsNull(LLVMGetOperand(inst, 0))) {
                failure = failure ?: build_failure(ir, inst);
                ir_split_head(ir, inst);
                LLVMBuildCondBr(ir->builder, LLVMGetOperand(inst, 0), failure, LLVMGetInstructionParent(inst));
            }
            LLVMInstructionEraseFromParent(inst);
        }
    }
}
