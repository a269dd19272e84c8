/* Lanes that a branch has switched off wait until the others catch up with them. That is wrong if the others in turn
 * wait for them: at a barrier, at a collective, or in a loop that polls memory. */
#include "transforms/hazards.h"

#include "transforms/columns.h"
#include "transforms/context.h"

#include <string.h>

bool touches_memory(const Ir *ir, LLVMValueRef inst) {
    switch (ir_opcode(inst)) {
    case LLVMLoad: return !ir_is_invariant(ir, inst);
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return true;
    case LLVMCall: return is_device_call(inst) || marker_class_of(inst) == MARKER_CLASS_WARP_FENCE;
    default: return false;
    }
}

static bool is_scalar_type(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMIntegerTypeKind)
        return LLVMGetIntTypeWidth(type) <= 128;
    return kind != LLVMVectorTypeKind && kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind;
}

/* A pair, as a compare-and-swap gives, may be taken apart but not passed on. */
static bool has_lane_type(LLVMValueRef inst) {
    LLVMTypeRef type = LLVMTypeOf(inst);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return is_scalar_type(type);
    ir_each_use(use, inst) {
        if (!LLVMIsAExtractValueInst(LLVMGetUser(use)))
            return false;
    }
    return (LLVMIsAAtomicCmpXchgInst(inst) || LLVMIsACallInst(inst)) && LLVMCountStructElementTypes(type) == 2 &&
           is_scalar_type(LLVMStructGetTypeAtIndex(type, 0)) && is_scalar_type(LLVMStructGetTypeAtIndex(type, 1));
}

bool is_fixed_local(LLVMValueRef variable) {
    int64_t count;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(variable);
    return block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block)) &&
           ir_is_int(LLVMGetOperand(variable, 0), &count) && count == 1;
}

static const char *obstacle_in(const Effects *effects, LLVMValueRef inst) {
    if (is_device_call(inst) && (effects_of_inst(effects, inst) & EFFECTS_THAT_WAIT))
        return "a function that cannot be inlined waits for other threads";
    if (LLVMIsAAllocaInst(inst) ? !is_fixed_local(inst) : ir_calls_prefix(inst, "llvm.stack"))
        return "it allocates stack memory at run time";
    if (!has_lane_type(inst) || (LLVMIsAStoreInst(inst) && !is_scalar_type(LLVMTypeOf(LLVMGetOperand(inst, 0)))))
        return "it holds a value that has no vector form";
    return NULL;
}

const char *find_obstacle(const Effects *effects, LLVMValueRef kernel) {
    ir_each_inst_in_function(inst, kernel) {
        const char *obstacle = obstacle_in(effects, inst);
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

bool is_barrier(LLVMValueRef inst) {
    return marker_class_of(inst) == MARKER_CLASS_BARRIER && marker_of(inst) != MARKER_YIELD;
}

/* A warp function is left out: matrix instructions require all lanes to execute the same one. */
static bool has_members(LLVMValueRef inst) {
    Marker marker = marker_of(inst);
    return marker == MARKER_WARP_SYNC || marker == MARKER_SHUFFLE || marker == MARKER_BALLOT ||
           marker == MARKER_MATCH || marker == MARKER_REDUCE;
}

/* What matters about a node, up to its first barrier. */
typedef struct Summary {
    ValueVec syncs; /* Collectives, then the barrier if there is one. */
    ValueVec writes;
    bool has_barrier, touches;
} Summary;

typedef struct Search {
    const Analysis *analysis;
    Summary *summaries;
    bool *reached, *follows, *escapes;
} Search;

static Summary summarize(const Analysis *analysis, const Node *node) {
    Summary summary = {0};
    ir_each_inst(inst, node->block) {
        if (is_barrier(inst) || (has_members(inst) && !spans_warps(analysis->form)))
            vec_push(analysis->arena, &summary.syncs, inst);
        summary.has_barrier = is_barrier(inst);
        if (summary.has_barrier)
            break;
        bool touches = touches_memory(analysis->ir, inst);
        summary.touches |= touches;
        if (touches && !LLVMIsALoadInst(inst) && marker_of(inst) != MARKER_WARP_SYNC)
            vec_push(analysis->arena, &summary.writes, inst);
    }
    return summary;
}

/* Marks the nodes that the waiting lanes can enter before they meet a barrier. */
static void follow_waiting(Search *search, const NodeVec *waiting) {
    Arena arena = {0};
    NodeVec work = {0};
    memset(search->reached, 0, search->analysis->cfg->nodes.count);
    vec_each(node, waiting)
        vec_push(&arena, &work, *node);
    while (work.count) {
        Node *node = vec_pop(&work);
        if (search->reached[node->order])
            continue;
        search->reached[node->order] = true;
        if (!search->summaries[node->order].has_barrier)
            vec_each(next, &node->successors)
                vec_push(&arena, &work, *next);
    }
    arena_free(&arena);
}

/* Marks the nodes that the running lanes can still enter. */
static void follow_running(Search *search, const Node *from) {
    const Cfg *cfg = search->analysis->cfg;
    memset(search->follows, 0, cfg->nodes.count);
    search->follows[from->order] = true;
    for (size_t i = from->order; i < cfg->nodes.count; i++) {
        vec_each(next, &cfg->nodes.items[i]->successors)
            search->follows[(*next)->order] |= search->follows[i];
    }
}

/* Marks the nodes from which a lane can return without meeting a barrier. */
static void find_escapes(Search *search) {
    const Cfg *cfg = search->analysis->cfg;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = cfg->nodes.count; i-- > 0;) {
            bool escapes = ir_opcode(LLVMGetBasicBlockTerminator(cfg->nodes.items[i]->block)) == LLVMRet;
            vec_each(next, &cfg->nodes.items[i]->successors)
                escapes |= search->escapes[(*next)->order];
            escapes &= !search->summaries[i].has_barrier;
            changed |= escapes != search->escapes[i];
            search->escapes[i] = escapes;
        }
    }
}

static bool may_pair(LLVMValueRef a, LLVMValueRef b) {
    if (is_barrier(a) || is_barrier(b))
        return is_barrier(a) && is_barrier(b);
    LLVMValueRef mine = LLVMGetOperand(a, 0), theirs = LLVMGetOperand(b, 0);
    return marker_of(a) == marker_of(b) && (mine == theirs || !LLVMIsAConstant(mine) || !LLVMIsAConstant(theirs));
}

static bool is_vote(LLVMValueRef value) {
    Marker marker = marker_of(value);
    return marker == MARKER_ACTIVE_MASK || marker == MARKER_BALLOT || marker == MARKER_MATCH;
}

/* A mask that the warp computed by voting, perhaps on the trip before, names the lanes that go the same way. */
static bool is_voted(LLVMValueRef members) {
    for (unsigned i = 0; LLVMIsAPHINode(members) && i < LLVMCountIncoming(members); i++) {
        LLVMValueRef incoming = LLVMGetIncomingValue(members, i);
        while (LLVMIsAPHINode(incoming) && LLVMCountIncoming(incoming) == 1)
            incoming = LLVMGetIncomingValue(incoming, 0);
        if (is_vote(incoming))
            return true;
    }
    return is_vote(members);
}

/* Whether the program vouches that the lanes which take part are those that are here. Even then it is not believed
 * if a partner stands in another arm of a branch, since such code does run on GPUs. */
static bool claims_convergence(LLVMValueRef sync) {
    return is_barrier(sync) ? !LLVMIsNull(LLVMGetOperand(sync, 2)) : is_voted(LLVMGetOperand(sync, 0));
}

static const char *hazard_of_sync(const Search *search, LLVMValueRef sync) {
    for (size_t i = 0; i < search->analysis->cfg->nodes.count; i++) {
        const Summary *summary = &search->summaries[i];
        if (!search->reached[i])
            continue;
        if (is_barrier(sync) && summary->touches && search->escapes[i])
            return "lanes that skip a barrier go on to use memory";
        if (claims_convergence(sync) && search->follows[i])
            continue;
        vec_each(other, &summary->syncs) {
            if (may_pair(sync, *other))
                return is_barrier(sync) ? "lanes may meet at a barrier from different places"
                                        : "lanes may meet at a warp operation from different places";
        }
    }
    return NULL;
}

static const char *hazard_of_polling(const Search *search, const Loop *loop) {
    Column polled = polled_column(search->analysis, loop);
    for (size_t i = 0; i < search->analysis->cfg->nodes.count; i++) {
        vec_each(write, &search->summaries[i].writes) {
            if (search->reached[i] && may_release_other_lane(search->analysis, polled, *write))
                return "lanes may wait for each other in a loop";
        }
    }
    return NULL;
}

static const char *hazard_in(Search *search, const Node *node) {
    const NodeVec *waiting = &flow_of(search->analysis, node)->waiting;
    bool is_followed = false;
    ir_each_inst(inst, node->block) {
        bool polls = marker_of(inst) == MARKER_YIELD;
        if (!waiting->count || !(polls || is_barrier(inst) || has_members(inst)))
            continue;
        if (!is_followed) {
            follow_waiting(search, waiting);
            follow_running(search, node);
            is_followed = true;
        }
        const char *hazard = polls ? hazard_of_polling(search, node->loop) : hazard_of_sync(search, inst);
        if (hazard)
            return hazard;
    }
    return NULL;
}

const char *find_hazard(const Analysis *analysis) {
    size_t count = analysis->cfg->nodes.count;
    Arena *arena = analysis->arena;
    Search search = {analysis, arena_array(arena, Summary, count), arena_array(arena, bool, count),
                     arena_array(arena, bool, count), arena_array(arena, bool, count)};
    for (size_t i = 0; i < count; i++)
        search.summaries[i] = summarize(analysis, analysis->cfg->nodes.items[i]);
    find_escapes(&search);
    vec_each(node, &analysis->cfg->nodes) {
        const char *hazard = hazard_in(&search, *node);
        if (hazard)
            return hazard;
    }
    return NULL;
}
