#include "ir/cfg.h"

static const char DUPLICATED_TAIL[] = "ocelot.duplicated.tail";

void cfg_mark_duplicated_tail(LLVMBasicBlockRef block) {
    ir_set_metadata(LLVMGetBasicBlockTerminator(block), DUPLICATED_TAIL, NULL, 0);
}

static bool is_duplicated_tail(const Node *node) {
    return ir_has_metadata(LLVMGetBasicBlockTerminator(node->block), DUPLICATED_TAIL);
}

Node *cfg_node(const Cfg *cfg, LLVMBasicBlockRef block) {
    return map_get(&cfg->node_of_block, block);
}

Node *cfg_node_of(const Cfg *cfg, LLVMValueRef inst) {
    return cfg_node(cfg, LLVMGetInstructionParent(inst));
}

void node_set_add(Arena *arena, NodeVec *set, Node *node) {
    size_t at = set->count;
    while (at > 0 && set->items[at - 1]->order > node->order)
        at--;
    if (at > 0 && set->items[at - 1] == node)
        return;
    vec_push(arena, set, node);
    for (size_t i = set->count - 1; i > at; i--)
        set->items[i] = set->items[i - 1];
    set->items[at] = node;
}

static Node *add_node(Arena *arena, Cfg *cfg, LLVMBasicBlockRef block) {
    Node *node = arena_new(arena, Node);
    node->block = block;
    map_put(arena, &cfg->node_of_block, block, node);
    return node;
}

static void set_order(Cfg *cfg, NodeVec nodes) {
    cfg->nodes = nodes;
    for (unsigned i = 0; i < nodes.count; i++)
        nodes.items[i]->order = i;
}

static void find_nodes_in_reverse_postorder(Arena *arena, Cfg *cfg) {
    NodeVec stack = {0}, finished = {0}, reversed = {0};
    vec_push(arena, &stack, add_node(arena, cfg, LLVMGetEntryBasicBlock(cfg->function)));
    while (stack.count) {
        Node *node = stack.items[stack.count - 1];
        LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
        if (node->successors.count == LLVMGetNumSuccessors(last)) {
            vec_push(arena, &finished, vec_pop(&stack));
            continue;
        }
        LLVMBasicBlockRef block = LLVMGetSuccessor(last, (unsigned)node->successors.count);
        Node *next = cfg_node(cfg, block);
        if (!next) {
            next = add_node(arena, cfg, block);
            vec_push(arena, &stack, next);
        }
        vec_push(arena, &node->successors, next);
        vec_push(arena, &next->predecessors, node);
    }
    while (finished.count)
        vec_push(arena, &reversed, vec_pop(&finished));
    set_order(cfg, reversed);
}

Node *cfg_common_dominator(Node *a, Node *b) {
    while (a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* One pass is enough, since back edges do not change dominators in reducible flow. A node's latest predecessors come
 * first, so that one with thousands of them climbs the tree only once. */
static void find_dominators(Arena *arena, Cfg *cfg) {
    NodeVec *earlier = arena_array(arena, NodeVec, cfg->nodes.count);
    vec_each(node, &cfg->nodes) {
        for (NodeVec *sources = &earlier[(*node)->order]; sources->count;) {
            Node *from = vec_pop(sources);
            (*node)->dominator = (*node)->dominator ? cfg_common_dominator((*node)->dominator, from) : from;
        }
        vec_each(to, &(*node)->successors)
            if (!is_back_edge(*node, *to))
                vec_push(arena, &earlier[(*to)->order], *node);
    }
}

static Loop *outermost(Loop *loop) {
    while (loop->parent)
        loop = loop->parent;
    return loop;
}

/* Walks back from the latches. Inner loops were found before, and are adopted whole. */
static void find_loop(Arena *arena, Cfg *cfg, Node *header) {
    NodeVec work = {0};
    vec_each(from, &header->predecessors) {
        if (is_back_edge(*from, header))
            vec_push(arena, &work, *from);
    }
    if (!work.count)
        return;
    Loop *loop = header->loop = arena_new(arena, Loop);
    loop->header = header;
    vec_push(arena, &cfg->loops, loop);
    while (work.count) {
        Node *node = vec_pop(&work);
        if (node->loop) {
            Loop *inner = outermost(node->loop);
            if (inner == loop)
                continue;
            inner->parent = loop;
            node = inner->header;
        } else {
            node->loop = loop;
        }
        vec_each(from, &node->predecessors)
            vec_push(arena, &work, *from);
    }
}

static void move_tails_into_loops(Arena *arena, Cfg *cfg) {
    Loop **host = arena_array(arena, Loop *, cfg->nodes.count);
    for (size_t i = 1; i < cfg->nodes.count; i++) {
        Node *node = cfg->nodes.items[i];
        host[i] = is_duplicated_tail(node) ? node->dominator->loop : host[node->dominator->order];
        if (!node->loop)
            node->loop = host[i];
        else if (node_is_header(node) && !node->loop->parent)
            node->loop->parent = host[i];
    }
}

static bool encloses(const Loop *outer, const Loop *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

/* The dominator, or if the node is outside that one's loops, the header of the outermost of them. */
static Node *nesting_parent(const Node *node) {
    Node *parent = node->dominator;
    for (Loop *loop = parent->loop; !encloses(loop, node->loop); loop = loop->parent)
        parent = loop->header;
    return parent;
}

/* Siblings go in this order, and otherwise in reverse postorder. */
static int sibling_rank(const Node *parent, const Node *node) {
    if (is_duplicated_tail(node))
        return 0;
    int rank = 1;
    for (Loop *loop = parent->loop; !encloses(loop, node->loop); loop = loop->parent)
        rank++;
    return rank;
}

static void order_by_nesting(Arena *arena, Cfg *cfg) {
    NodeVec *children = arena_array(arena, NodeVec, cfg->nodes.count), stack = {0}, ordered = {0};
    for (size_t i = 1; i < cfg->nodes.count; i++) {
        Node *node = cfg->nodes.items[i], *parent = nesting_parent(node);
        NodeVec *siblings = &children[parent->order];
        vec_push(arena, siblings, node);
        size_t at = siblings->count - 1;
        for (; at > 0 && sibling_rank(parent, siblings->items[at - 1]) > sibling_rank(parent, node); at--)
            siblings->items[at] = siblings->items[at - 1];
        siblings->items[at] = node;
    }
    vec_push(arena, &stack, cfg_node(cfg, LLVMGetEntryBasicBlock(cfg->function)));
    while (stack.count) {
        Node *node = vec_pop(&stack);
        vec_push(arena, &ordered, node);
        while (children[node->order].count)
            vec_push(arena, &stack, vec_pop(&children[node->order]));
    }
    set_order(cfg, ordered);
}

static void measure_loops(Arena *arena, Cfg *cfg) {
    vec_each(node, &cfg->nodes) {
        for (Loop *loop = (*node)->loop; loop; loop = loop->parent) {
            loop->end = (*node)->order + 1;
            (*node)->loop->depth += node_is_header(*node);
        }
    }
    vec_each(node, &cfg->nodes) {
        vec_each(to, &(*node)->successors) {
            for (Loop *loop = (*node)->loop; loop && !loop_contains(loop, *to); loop = loop->parent)
                node_set_add(arena, &loop->exits, *to);
        }
    }
}

bool node_dominates(const Node *node, const Node *other) {
    while (other->order > node->order)
        other = other->dominator;
    return other == node;
}

bool cfg_is_reducible(LLVMValueRef function) {
    Arena arena = {0};
    Cfg cfg = {.function = function};
    find_nodes_in_reverse_postorder(&arena, &cfg);
    find_dominators(&arena, &cfg);
    bool is_reducible = true;
    vec_each(node, &cfg.nodes)
        vec_each(to, &(*node)->successors)
            is_reducible &= !is_back_edge(*node, *to) || node_dominates(*to, *node);
    arena_free(&arena);
    return is_reducible;
}

Cfg *cfg_build(Arena *arena, LLVMValueRef function) {
    Cfg *cfg = arena_new(arena, Cfg);
    cfg->function = function;
    find_nodes_in_reverse_postorder(arena, cfg);
    find_dominators(arena, cfg);
    for (size_t i = cfg->nodes.count; i-- > 0;)
        find_loop(arena, cfg, cfg->nodes.items[i]);
    move_tails_into_loops(arena, cfg);
    order_by_nesting(arena, cfg);
    measure_loops(arena, cfg);
    return cfg;
}
