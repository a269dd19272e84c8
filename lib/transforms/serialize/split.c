/* Turns a gang function into one that returns at each barrier and can be resumed there.
 *
 *     v = ...; barrier; use v    =>    v = ...; frame.v = v; return 2;   case 2: use frame.v
 *
 * A value is stored once, where it is made, and loaded wherever a barrier may have come between. Each gang has its own
 * state, so gangs may wait at different barriers. A loop's phi shares its place with its next value where it can.
 *
 * A loop that does not spin seldom yields. Its values stay in registers, and pass through the frame only when it does.
 */
#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/serialize/context.h"
#include "transforms/vectorize/widen.h"

enum { MAX_REMATERIALIZED_DEPTH = 4 };
/* The regions' copies may add so many instructions, and a share of the function's. */
enum { FREE_GROWTH = 2000, GROWTH_SHARE = 4 };

typedef struct Marks {
    bool is_resumed;                  /* A barrier stands on the only edge into the node. */
    bool is_rare;                     /* It is a yield that is seldom taken. */
    LLVMValueRef live, stale, loaded; /* The last value for which each was found. */
    LLVMValueRef reload;
} Marks;

typedef struct Splitter {
    Arena arena;
    Ir *ir;
    GangCode *code;
    const Cfg *cfg;
    Marks *marks; /* By order. */
    NodeVec work;
    NodeVec crossed; /* The resumed nodes at which the value at hand is live. */
    Map successors;  /* A Carried for each value that shares the place of a phi. */
} Splitter;

typedef struct Use {
    LLVMValueRef user;
    unsigned operand;
    Node *node; /* For a phi, the source of the edge. */
} Use;

typedef Vec(Use) UseVec;

static UseVec uses_elsewhere(Splitter *splitter, LLVMValueRef value, const Node *home) {
    UseVec uses = {0};
    ir_each_use(use, value) {
        Use found = {.user = LLVMGetUser(use)};
        while (LLVMGetOperandUse(found.user, found.operand) != use)
            found.operand++;
        bool is_phi = LLVMIsAPHINode(found.user) != NULL;
        found.node = cfg_node(splitter->cfg, is_phi ? LLVMGetIncomingBlock(found.user, found.operand)
                                                    : LLVMGetInstructionParent(found.user));
        if (found.node != home)
            vec_push(&splitter->arena, &uses, found);
    }
    return uses;
}

/* Marks the nodes that the value can enter after it has lived through a barrier. */
static void mark_stale(Splitter *splitter, LLVMValueRef value, const Node *home, const UseVec *uses) {
    Arena *arena = &splitter->arena;
    splitter->crossed.count = 0;
    vec_each(use, uses)
        vec_push(arena, &splitter->work, use->node);
    while (splitter->work.count) {
        Node *node = vec_pop(&splitter->work);
        Marks *marks = &splitter->marks[node->order];
        if (node == home || marks->live == value)
            continue;
        marks->live = value;
        if (marks->is_resumed)
            vec_push(arena, &splitter->crossed, node);
        vec_each(from, &node->predecessors)
            vec_push(arena, &splitter->work, *from);
    }
    vec_each(node, &splitter->crossed)
        vec_push(arena, &splitter->work, *node);
    while (splitter->work.count) {
        Node *node = vec_pop(&splitter->work);
        Marks *marks = &splitter->marks[node->order];
        if (marks->live != value || marks->stale == value)
            continue;
        marks->stale = value;
        vec_each(next, &node->successors)
            vec_push(arena, &splitter->work, *next);
    }
}

/* Ids and kernel arguments are as cheap to load from where they are. */
static bool can_rematerialize(const Ir *ir, LLVMValueRef value, unsigned depth) {
    if (!LLVMIsAInstruction(value))
        return true;
    bool is_field =
        LLVMIsAGetElementPtrInst(value) && LLVMGetNumOperands(value) == 2 && LLVMIsAConstant(LLVMGetOperand(value, 1));
    bool is_fixed = LLVMIsALoadInst(value) && ir_is_invariant(ir, value);
    return depth < MAX_REMATERIALIZED_DEPTH && (is_field || is_fixed) &&
           can_rematerialize(ir, LLVMGetOperand(value, 0), depth + 1);
}

static LLVMValueRef rematerialize(Ir *ir, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return value;
    LLVMValueRef pointer = rematerialize(ir, LLVMGetOperand(value, 0)), copy = ir_copy(ir, value);
    LLVMSetOperand(copy, 0, pointer);
    return copy;
}

static size_t alignment_in_frame(const Ir *ir, LLVMValueRef value) {
    size_t size = ir_size_of(ir, LLVMTypeOf(value)), alignment = size & -size;
    return alignment < VECTOR_ALIGNMENT ? alignment : VECTOR_ALIGNMENT;
}

/* A value that lives through barriers. */
typedef struct Carried {
    LLVMValueRef value;
    bool is_rematerialized;
    size_t offset;         /* In the frame, unless it is rematerialized. */
    LLVMValueRef variable; /* If it stays in a register meanwhile. */
    bool is_always_loaded; /* For a use in another node, even with no barrier between. */
} Carried;

/* Stores a value to its place in the frame, or if that is NULL loads it from there. */
static LLVMValueRef access_frame(Splitter *splitter, const Carried *carried, LLVMValueRef stored) {
    Ir *ir = splitter->ir;
    LLVMValueRef address = field_address(ir, LLVMGetParam(splitter->code->function, GANG_FRAME), carried->offset);
    LLVMValueRef access = stored ? LLVMBuildStore(ir->builder, stored, address)
                                 : LLVMBuildLoad2(ir->builder, LLVMTypeOf(carried->value), address, "");
    LLVMSetAlignment(access, (unsigned)alignment_in_frame(ir, carried->value));
    ir_tag_access(ir, access, IR_MEMORY_FRAME);
    return access;
}

static LLVMValueRef restore(Splitter *splitter, const Carried *carried) {
    return carried->is_rematerialized ? rematerialize(splitter->ir, carried->value)
                                      : access_frame(splitter, carried, NULL);
}

static LLVMValueRef read_variable(Ir *ir, const Carried *carried) {
    return LLVMBuildLoad2(ir->builder, LLVMTypeOf(carried->value), carried->variable, "");
}

static bool stays_in_register(const Splitter *splitter, const UseVec *uses) {
    vec_each(node, &splitter->crossed)
        if (!splitter->marks[(*node)->order].is_rare)
            return false;
    vec_each(use, uses)
        if (use->node->loop)
            return true;
    return false;
}

static void keep_in_variable(Splitter *splitter, Carried *carried, bool saves_at_yields) {
    Ir *ir = splitter->ir;
    carried->variable = ir_alloca(ir, LLVMTypeOf(carried->value), "carried");
    LLVMBuildStore(ir->builder, carried->value, carried->variable);
    vec_each(node, &splitter->crossed) {
        LLVMPositionBuilderBefore(ir->builder, LLVMGetBasicBlockTerminator((*node)->predecessors.items[0]->block));
        if (saves_at_yields)
            access_frame(splitter, carried, read_variable(ir, carried));
        LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction((*node)->block));
        LLVMBuildStore(ir->builder, restore(splitter, carried), carried->variable);
    }
}

/* Of the value that mark_stale() has seen last. */
static bool outlives(const Splitter *splitter, LLVMValueRef value, const UseVec *uses, LLVMValueRef other) {
    const Node *node = cfg_node_of(splitter->cfg, other);
    vec_each(next, &node->successors)
        if (splitter->marks[(*next)->order].live == value)
            return true;
    vec_each(use, uses) {
        LLVMValueRef before = use->node == node ? use->user : NULL;
        while (before && before != other && !LLVMIsAPHINode(use->user))
            before = LLVMGetPreviousInstruction(before);
        if (before && use->user != other)
            return true;
    }
    return false;
}

/* What the back edge brings to a loop's phi, if that can be stored straight to the phi's place. */
static LLVMValueRef find_successor(const Splitter *splitter, LLVMValueRef phi, const Node *home, const UseVec *uses) {
    if (!LLVMIsAPHINode(phi) || !node_is_header(home) || home->predecessors.count != 2)
        return NULL;
    unsigned back = is_back_edge(home->predecessors.items[1], home);
    LLVMValueRef next = ir_incoming(phi, home->predecessors.items[back]->block);
    const Node *node = LLVMIsAInstruction(next) ? cfg_node_of(splitter->cfg, next) : home;
    bool is_loop_phi = LLVMIsAPHINode(next) && node_is_header(node);
    return node != home && loop_contains(home->loop, node) && !is_loop_phi && !map_get(&splitter->successors, next) &&
                   !outlives(splitter, phi, uses, next)
               ? next
               : NULL;
}

/* It stores `next` too, which may be the reload of an older value, and then gets no turn of its own. */
static void share_place(Splitter *splitter, const Carried *phi, LLVMValueRef next) {
    Carried *shared = arena_new(&splitter->arena, Carried);
    *shared = (Carried){next, .offset = phi->offset,
                        .is_always_loaded = LLVMGetTypeKind(LLVMTypeOf(next)) == LLVMVectorTypeKind};
    map_put(&splitter->arena, &splitter->successors, next, shared);
    ir_position_after(splitter->ir, next);
    access_frame(splitter, shared, next);
    unsigned entry = LLVMGetIncomingValue(phi->value, 0) == next;
    LLVMPositionBuilderBefore(splitter->ir->builder,
                              LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi->value, entry)));
    access_frame(splitter, phi, LLVMGetIncomingValue(phi->value, entry));
}

static Carried save(Splitter *splitter, LLVMValueRef value, const Node *home, const UseVec *uses) {
    Ir *ir = splitter->ir;
    Carried carried = {value, .is_rematerialized = can_rematerialize(ir, value, 0)};
    bool stays = stays_in_register(splitter, uses);
    bool saves_at_yields = stays && home->loop && !carried.is_rematerialized;
    ir_position_after(ir, value);
    if (!carried.is_rematerialized) {
        carried.offset = align_up(splitter->code->frame_bytes, alignment_in_frame(ir, value));
        splitter->code->frame_bytes = carried.offset + ir_size_of(ir, LLVMTypeOf(value));
    }
    LLVMValueRef next = stays ? NULL : find_successor(splitter, value, home, uses);
    if (next)
        share_place(splitter, &carried, next);
    else if (!carried.is_rematerialized && !saves_at_yields)
        access_frame(splitter, &carried, value);
    if (stays)
        keep_in_variable(splitter, &carried, saves_at_yields);
    return carried;
}

static void carry_over_barriers(Splitter *splitter, LLVMValueRef value) {
    Ir *ir = splitter->ir;
    const Node *home = cfg_node_of(splitter->cfg, value);
    UseVec uses = uses_elsewhere(splitter, value, home);
    mark_stale(splitter, value, home, &uses);
    const Carried *shared = map_get(&splitter->successors, value);
    if (!splitter->crossed.count && !shared)
        return;
    Carried carried = shared ? *shared : save(splitter, value, home, &uses);
    vec_each(use, &uses) {
        Marks *marks = &splitter->marks[use->node->order];
        if (marks->stale != value && !carried.is_always_loaded)
            continue;
        /* All of a phi's entries for one block must be the same value. */
        bool is_phi = LLVMIsAPHINode(use->user) != NULL;
        if (is_phi && marks->loaded == value) {
            LLVMSetOperand(use->user, use->operand, marks->reload);
            continue;
        }
        LLVMPositionBuilderBefore(ir->builder, is_phi ? LLVMGetBasicBlockTerminator(use->node->block) : use->user);
        marks->loaded = value;
        marks->reload = carried.variable ? read_variable(ir, &carried) : restore(splitter, &carried);
        LLVMSetOperand(use->user, use->operand, marks->reload);
    }
}

static void list_markers(Splitter *splitter, Marker marker, ValueVec *list) {
    ir_each_inst_in_function(inst, splitter->code->function) {
        if (marker_of(inst) == marker)
            vec_push(&splitter->arena, list, inst);
    }
}

/* Returns the barriers and then the yields, each now first in its block. */
static ValueVec isolate_barriers(Splitter *splitter) {
    ValueVec barriers = {0};
    list_markers(splitter, MARKER_BARRIER, &barriers);
    size_t count = barriers.count;
    list_markers(splitter, MARKER_YIELD, &barriers);
    splitter->code->first_sitting_state = barriers.count > count ? GANG_START + 1 + (unsigned)count : 0;
    vec_each(barrier, &barriers) {
        ir_split_head(splitter->ir, *barrier);
        LLVMBuildBr(splitter->ir->builder, LLVMGetInstructionParent(*barrier));
    }
    return barriers;
}

static void return_at_barriers(Splitter *splitter, const ValueVec *barriers) {
    Ir *ir = splitter->ir;
    LLVMValueRef function = splitter->code->function,
                 jump = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function));
    LLVMPositionBuilderBefore(ir->builder, jump);
    LLVMValueRef dispatch = LLVMBuildSwitch(ir->builder, LLVMGetParam(function, GANG_STATE), LLVMGetSuccessor(jump, 0),
                                            (unsigned)barriers->count);
    LLVMInstructionEraseFromParent(jump);
    for (size_t i = 0; i < barriers->count; i++) {
        const Node *node = cfg_node_of(splitter->cfg, barriers->items[i]);
        LLVMValueRef state = ir_i32(ir, GANG_START + 1 + i);
        jump = LLVMGetBasicBlockTerminator(node->predecessors.items[0]->block);
        LLVMPositionBuilderBefore(ir->builder, jump);
        LLVMBuildRet(ir->builder, state);
        LLVMInstructionEraseFromParent(jump);
        LLVMInstructionEraseFromParent(barriers->items[i]);
        LLVMAddCase(dispatch, state, node->block);
    }
}

static bool is_rare_yield(LLVMValueRef marker) {
    return marker_of(marker) == MARKER_YIELD && LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 0)) < OCELOT_LOOP_SPINS;
}

void split_at_barriers(Ir *ir, GangCode *code) {
    /* With these phis, a value that an inner loop keeps changing is stored only once the loop ends. */
    ir_run_function_passes(code->function, "unreachableblockelim,loop-simplify,lcssa");
    Splitter splitter = {.ir = ir, .code = code};
    code->state_offset = align_up(code->frame_bytes, sizeof(uint32_t));
    code->frame_bytes = code->state_offset + sizeof(uint32_t);
    ValueVec barriers = isolate_barriers(&splitter), values = {0};
    splitter.cfg = cfg_build(&splitter.arena, code->function);
    splitter.marks = arena_array(&splitter.arena, Marks, splitter.cfg->nodes.count);
    vec_each(barrier, &barriers)
        splitter.marks[cfg_node_of(splitter.cfg, *barrier)->order] = (Marks){true, .is_rare = is_rare_yield(*barrier)};
    /* In this order a loop's phi comes before its next value. */
    vec_each(node, &splitter.cfg->nodes) {
        ir_each_inst(inst, (*node)->block) {
            if (!LLVMIsAAllocaInst(inst))
                vec_push(&splitter.arena, &values, inst);
        }
    }
    vec_each(value, &values)
        carry_over_barriers(&splitter, *value);
    return_at_barriers(&splitter, &barriers);
    if (code->first_sitting_state)
        ir_run_function_passes(code->function, "mem2reg");
    arena_free(&splitter.arena);
}

static size_t count_reachable(LLVMBasicBlockRef first) {
    Arena arena = {0};
    size_t count = 0;
    BlockVec blocks = reachable_blocks(&arena, first);
    vec_each(block, &blocks) {
        ir_each_inst(inst, *block)
            count++;
    }
    arena_free(&arena);
    return count;
}

unsigned count_regions(LLVMValueRef function) {
    LLVMValueRef dispatch = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function));
    size_t size = 0, whole = ir_count_instructions(function), limit = whole + whole / GROWTH_SHARE + FREE_GROWTH;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(dispatch) && size <= limit; i++)
        size += count_reachable(LLVMGetSuccessor(dispatch, i));
    return size <= limit ? LLVMGetNumSuccessors(dispatch) : 0;
}
