/* Each block's own loads are forwarded first. Then, for one variable at a time, values flow forwards through the blocks
 * that it is live into, and a block gets a phi once two different values meet there. */
#include "ir/promote.h"

#include "ir/cfg.h"
#include "ir/passes.h"

#include <stdlib.h>

static const char TRANSIENT[] = "ocelot.transient";

/* What one block does with one variable. */
typedef struct Access {
    Node *node;
    LLVMValueRef load;  /* The one that sees what came into the block, or NULL. */
    LLVMValueRef store; /* The last, or NULL. */
} Access;

typedef struct Variable {
    LLVMValueRef slot;
    Vec(Access) accesses; /* In the order of the nodes. */
} Variable;

/* A *source* is a store, a new phi or a constant. A store stands for its operand, which may yet be replaced. */
typedef struct State {
    const Variable *live, *stored; /* The last variable for which each was true. */
    LLVMValueRef in, out;          /* Sources. */
    LLVMValueRef phi;
} State;

typedef struct Promoter {
    Arena arena;
    Ir *ir;
    const Cfg *cfg;
    State *states; /* By order. */
    NodeVec live;
    unsigned preamble; /* How many nodes at the start always run, once each. */
} Promoter;

LLVMValueRef ir_transient_variable(Ir *ir, LLVMTypeRef type, const char *name) {
    LLVMValueRef slot = ir_alloca(ir, type, name);
    ir_set_metadata(slot, TRANSIENT, NULL, 0);
    return slot;
}

static bool is_access(LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst);
}

static bool can_promote(LLVMValueRef slot) {
    LLVMTypeRef type = LLVMGetAllocatedType(slot);
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return false;
    ir_each_use(use, slot) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!is_access(user) || !ir_is_ordinary(user) || ir_accessed_type(user) != type ||
            (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == slot))
            return false;
    }
    return true;
}

static LLVMValueRef value_of(LLVMValueRef source) {
    return LLVMIsAStoreInst(source) ? LLVMGetOperand(source, 0) : source;
}

static void note_access(Arena *arena, Variable *variable, Node *node, LLVMValueRef inst) {
    if (!variable->accesses.count || variable->accesses.items[variable->accesses.count - 1].node != node)
        vec_push(arena, &variable->accesses, (Access){.node = node});
    Access *access = &variable->accesses.items[variable->accesses.count - 1];
    if (LLVMIsAStoreInst(inst))
        access->store = inst;
    else if (access->store || access->load)
        ir_replace(inst, access->store ? value_of(access->store) : access->load);
    else
        access->load = inst;
}

static State *state_of(const Promoter *promoter, const Node *node) {
    return &promoter->states[node->order];
}

/* A node that dominates the accesses, and that none of them can have stored anything for. */
static Node *find_top(const Variable *variable, const Access *first) {
    const Access *last = &variable->accesses.items[variable->accesses.count - 1];
    Node *top = last->node;
    for (const Access *access = last; access-- > first;)
        top = cfg_common_dominator(top, access->node);
    bool is_transient = ir_has_metadata(variable->slot, TRANSIENT);
    while (top->loop && !(is_transient && loop_contains(top->loop, last->node)))
        top = top->loop->header->dominator;
    return top;
}

static void make_live(Promoter *promoter, const Variable *variable, Node *node) {
    State *state = state_of(promoter, node);
    if (state->live == variable)
        return;
    state->live = variable;
    state->phi = NULL;
    vec_push(&promoter->arena, &promoter->live, node);
}

static int by_order(const void *first, const void *second) {
    return (int)(*(Node *const *)first)->order - (int)(*(Node *const *)second)->order;
}

static void find_live_nodes(Promoter *promoter, const Variable *variable, const Node *top) {
    promoter->live.count = 0;
    vec_each(access, &variable->accesses) {
        if (access->store) {
            state_of(promoter, access->node)->stored = variable;
            state_of(promoter, access->node)->out = access->store;
        }
        if (access->load)
            make_live(promoter, variable, access->node);
    }
    for (size_t i = 0; i < promoter->live.count; i++) {
        const Node *node = promoter->live.items[i];
        vec_each(from, &node->predecessors)
            if (node != top && state_of(promoter, *from)->stored != variable)
                make_live(promoter, variable, *from);
    }
    if (promoter->live.count)
        qsort((void *)promoter->live.items, promoter->live.count, sizeof(Node *), by_order);
}

/* What all forward edges, or all edges, bring to the node; NULL if they differ. */
static LLVMValueRef common_source(const Promoter *promoter, const Node *node, bool with_back_edges) {
    LLVMValueRef common = NULL;
    vec_each(from, &node->predecessors) {
        if (is_back_edge(*from, node) && !with_back_edges)
            continue;
        LLVMValueRef source = state_of(promoter, *from)->out;
        if (common && value_of(common) != value_of(source))
            return NULL;
        common = source;
    }
    return common;
}

static void add_phi(Promoter *promoter, const Variable *variable, const Node *node) {
    LLVMBuilderRef builder = promoter->ir->builder;
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(node->block));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    state_of(promoter, node)->phi =
        LLVMBuildPhi(builder, LLVMGetAllocatedType(variable->slot), ir_name(variable->slot));
}

/* Guesses that loops without a phi leave the variable alone. Returns whether that was right. */
static bool spread(Promoter *promoter, const Variable *variable, const Node *top, LLVMValueRef initial) {
    vec_each(node, &promoter->live) {
        State *state = state_of(promoter, *node);
        state->in = *node == top ? initial : state->phi ? state->phi : common_source(promoter, *node, false);
        if (!state->in) {
            add_phi(promoter, variable, *node);
            state->in = state->phi;
        }
        if (state->stored != variable)
            state->out = state->in;
    }
    bool was_right = true;
    vec_each(node, &promoter->live) {
        if (*node == top || state_of(promoter, *node)->phi || common_source(promoter, *node, true))
            continue;
        add_phi(promoter, variable, *node);
        was_right = false;
    }
    return was_right;
}

static void fill_phi(const Promoter *promoter, const Node *node) {
    LLVMValueRef phi = state_of(promoter, node)->phi;
    for (size_t i = 0; phi && i < node->predecessors.count; i++) {
        Node *from = node->predecessors.items[i];
        LLVMAddIncoming(phi, (LLVMValueRef[]){value_of(state_of(promoter, from)->out)}, &from->block, 1);
    }
}

static void promote(Promoter *promoter, const Variable *variable) {
    const Access *first = variable->accesses.items;
    LLVMValueRef initial = LLVMGetUndef(LLVMGetAllocatedType(variable->slot));
    if (variable->accesses.count > 1 && first->node->order < promoter->preamble && !first->load)
        initial = first++->store;
    const Node *top = find_top(variable, first);
    find_live_nodes(promoter, variable, top);
    while (!spread(promoter, variable, top, initial))
        continue;
    vec_each(node, &promoter->live)
        fill_phi(promoter, *node);
    vec_each(access, &variable->accesses)
        if (access->load)
            ir_replace(access->load, value_of(state_of(promoter, access->node)->in));
}

static unsigned measure_preamble(const Cfg *cfg) {
    unsigned count = 1;
    while (count < cfg->nodes.count && cfg->nodes.items[count - 1]->successors.count == 1 &&
           cfg->nodes.items[count]->predecessors.count == 1)
        count++;
    return count;
}

static void promote_all(Promoter *promoter, LLVMValueRef function) {
    Arena *arena = &promoter->arena;
    Vec(Variable *) variables = {0};
    Map variable_of_slot = {0};
    ir_each_inst(inst, LLVMGetEntryBasicBlock(function)) {
        if (!LLVMIsAAllocaInst(inst) || !can_promote(inst))
            continue;
        Variable *variable = arena_new(arena, Variable);
        variable->slot = inst;
        vec_push(arena, &variables, variable);
        map_put(arena, &variable_of_slot, inst, variable);
    }
    vec_each(node, &promoter->cfg->nodes) {
        ir_each_inst(inst, (*node)->block) {
            Variable *variable = is_access(inst) ? map_get(&variable_of_slot, ir_pointer_of(inst)) : NULL;
            if (variable)
                note_access(arena, variable, *node, inst);
        }
    }
    vec_each(variable, &variables) {
        if ((*variable)->accesses.count)
            promote(promoter, *variable);
        for (LLVMUseRef use; (use = LLVMGetFirstUse((*variable)->slot));)
            LLVMInstructionEraseFromParent(LLVMGetUser(use));
        LLVMInstructionEraseFromParent((*variable)->slot);
    }
}

void promote_variables(Ir *ir, LLVMValueRef function) {
    ir_run_function_passes(function, "unreachableblockelim");
    if (!cfg_is_reducible(function))
        return;
    Promoter promoter = {.ir = ir};
    promoter.cfg = cfg_build(&promoter.arena, function);
    promoter.states = arena_array(&promoter.arena, State, promoter.cfg->nodes.count);
    promoter.preamble = measure_preamble(promoter.cfg);
    promote_all(&promoter, function);
    arena_free(&promoter.arena);
}
