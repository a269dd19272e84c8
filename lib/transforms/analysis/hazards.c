/* Lanes that a branch has switched off wait until the others catch up with them. That is wrong if the others in turn
 * wait for them: at a barrier, at a collective, or in a loop that polls memory. */
#include "transforms/analysis/hazards.h"

#include "ir/passes.h"
#include "transforms/serialize/context.h"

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

static const char *why_unvectorizable(LLVMValueRef inst) {
    if (LLVMIsAAllocaInst(inst) ? !is_fixed_local(inst) : ir_calls_prefix(inst, "llvm.stack"))
        return "it allocates stack memory at run time";
    if (!has_lane_type(inst) || (LLVMIsAStoreInst(inst) && !is_scalar_type(LLVMTypeOf(LLVMGetOperand(inst, 0)))))
        return "it holds a value that has no vector form";
    return NULL;
}

const char *why_kernel_is_unvectorizable(const Effects *effects, LLVMValueRef kernel) {
    ir_each_inst_in_function(inst, kernel) {
        if (is_device_call(inst) && (effects_of_inst(effects, inst) & EFFECTS_THAT_WAIT))
            return "a function that cannot be inlined waits for other threads";
        const char *why = why_unvectorizable(inst);
        if (why)
            return why;
    }
    return NULL;
}

bool can_widen_call(LLVMValueRef call) {
    LLVMValueRef function = ir_callee(call);
    if (!function || !is_from_ptx(function) || LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function) ||
        count_inputs(call) > MAX_WIDENED_PARAMETERS || ir_count_instructions(function) > MAX_WIDENED_SIZE)
        return false;
    ir_each_inst_in_function(inst, function) {
        if (why_unvectorizable(inst))
            return false;
    }
    return true;
}

/* What matters about a node, up to the first place at which a lane waits for its whole warp. */
typedef struct Summary {
    ValueVec waits; /* Its yields, collectives and barrier. */
    bool stops;     /* There is such a place. */
    bool touches, acts;
} Summary;

typedef struct Search {
    const Analysis *analysis;
    Summary *summaries;
    bool *reached, *escapes;
    Hazards hazards;
    Map listed;
} Search;

/* Whether another thread could be waiting for it. */
static bool acts(const Ir *ir, LLVMValueRef inst) {
    MarkerClass class = marker_class_of(inst);
    if (class == MARKER_CLASS_SERVICE || class == MARKER_CLASS_FATAL)
        return !reads_clock(inst);
    bool is_private = LLVMIsAStoreInst(inst) && is_local_pointer(ir_pointer_of(inst));
    return touches_memory(ir, inst) && !LLVMIsALoadInst(inst) && !is_private && marker_of(inst) != MARKER_WARP_SYNC;
}

static bool needs_whole_warp(LLVMValueRef inst) {
    int64_t members;
    return is_barrier(inst) || (has_members(inst) && ir_is_int(LLVMGetOperand(inst, 0), &members) && members == -1);
}

static Summary summarize(const Analysis *analysis, const Node *node) {
    Summary summary = {0};
    bool is_putting = false;
    ir_each_inst(inst, node->block) {
        Marker marker = marker_of(inst);
        bool is_matrix = marker == MARKER_WARP_PUT || marker == MARKER_WARP_APPLY;
        bool waits = is_barrier(inst) || marker == MARKER_YIELD ||
                     (!spans_warps(analysis->form) && (has_members(inst) || (is_matrix && !is_putting)));
        is_putting = is_matrix ? marker == MARKER_WARP_PUT : is_putting;
        if (waits)
            vec_push(analysis->arena, &summary.waits, inst);
        if ((summary.stops = waits && needs_whole_warp(inst)))
            break;
        summary.touches |= touches_memory(analysis->ir, inst);
        summary.acts |= acts(analysis->ir, inst);
    }
    return summary;
}

/* Marks the nodes that the waiting lanes can enter before they stop. */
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
        if (!search->summaries[node->order].stops)
            vec_each(next, &node->successors)
                vec_push(&arena, &work, *next);
    }
    arena_free(&arena);
}

/* Marks the nodes from which a lane can return without stopping. */
static void find_escapes(Search *search) {
    const Cfg *cfg = search->analysis->cfg;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = cfg->nodes.count; i-- > 0;) {
            bool escapes = ir_opcode(LLVMGetBasicBlockTerminator(cfg->nodes.items[i]->block)) == LLVMRet;
            vec_each(next, &cfg->nodes.items[i]->successors)
                escapes |= search->escapes[(*next)->order];
            escapes &= !search->summaries[i].stops;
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

/* Whether its members are just the lanes that are there. */
static bool names_active_lanes(LLVMValueRef collective) {
    LLVMValueRef members = LLVMGetOperand(collective, 0);
    return marker_of(members) == MARKER_ACTIVE_MASK &&
           LLVMGetInstructionParent(members) == LLVMGetInstructionParent(collective);
}

static const char *hazard_from(const Search *search, LLVMValueRef wait, size_t order) {
    const Summary *summary = &search->summaries[order];
    if (marker_of(wait) == MARKER_YIELD)
        return summary->acts ? "lanes may wait for each other in a loop" : NULL;
    if (is_barrier(wait) && summary->touches && search->escapes[order])
        return "lanes that skip a barrier go on to use memory";
    vec_each(other, &summary->waits) {
        if (may_pair(wait, *other))
            return is_barrier(wait) ? "lanes may meet at a barrier from different places"
                                    : "lanes may meet at a warp operation from different places";
    }
    return NULL;
}

static void list(Search *search, LLVMValueRef marker) {
    if (map_get(&search->listed, marker))
        return;
    map_put(search->analysis->arena, &search->listed, marker, marker);
    vec_push(search->analysis->arena, &search->hazards.markers, marker);
}

static void examine(Search *search, LLVMValueRef wait) {
    size_t count = search->analysis->cfg->nodes.count;
    const char *hazard = NULL;
    for (size_t i = 0; i < count && !hazard; i++)
        hazard = search->reached[i] ? hazard_from(search, wait, i) : NULL;
    if (!hazard)
        return;
    search->hazards.first = search->hazards.first ?: hazard;
    list(search, wait);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; search->reached[i] && k < search->summaries[i].waits.count; k++)
            list(search, search->summaries[i].waits.items[k]);
}

static void search_node(Search *search, const Node *node) {
    const NodeVec *waiting = &flow_of(search->analysis, node)->waiting;
    bool is_followed = false;
    ir_each_inst(inst, node->block) {
        if (!waiting->count ||
            !(marker_of(inst) == MARKER_YIELD || is_barrier(inst) || (has_members(inst) && !names_active_lanes(inst))))
            continue;
        if (!is_followed)
            follow_waiting(search, waiting);
        is_followed = true;
        examine(search, inst);
    }
}

Hazards find_hazards(const Analysis *analysis) {
    size_t count = analysis->cfg->nodes.count;
    Arena *arena = analysis->arena;
    Search search = {analysis, arena_array(arena, Summary, count), arena_array(arena, bool, count),
                     .escapes = arena_array(arena, bool, count)};
    for (size_t i = 0; i < count; i++)
        search.summaries[i] = summarize(analysis, analysis->cfg->nodes.items[i]);
    find_escapes(&search);
    vec_each(node, &analysis->cfg->nodes)
        search_node(&search, *node);
    return search.hazards;
}
