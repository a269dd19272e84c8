/* A snapshot of a function's control flow, with dominators and loops. The flow must be reducible.
 *
 * Nodes are in an order in which only back edges lead backwards, and in which each loop, and the nodes that each
 * node dominates within its loop, stand together. */
#ifndef OCELOT_IR_CFG_H
#define OCELOT_IR_CFG_H

#include "common/support/map.h"
#include "ir/ir.h"

typedef struct Node Node;
typedef Vec(Node *) NodeVec;

typedef struct Loop {
    Node *header;
    struct Loop *parent;
    NodeVec exits; /* Outside the loop. */
    unsigned depth;
    unsigned end; /* One past the order of its last node. */
} Loop;

struct Node {
    LLVMBasicBlockRef block;
    unsigned order;
    NodeVec successors, predecessors;
    Node *dominator; /* Immediate. */
    Loop *loop;      /* Innermost, or NULL. */
};

typedef struct Cfg {
    LLVMValueRef function;
    NodeVec nodes; /* The reachable ones. */
    Vec(Loop *) loops;
    Map node_of_block;
} Cfg;

Cfg *cfg_build(Arena *arena, LLVMValueRef function);

bool cfg_is_reducible(LLVMValueRef function);
bool node_dominates(const Node *node, const Node *other);
Node *cfg_common_dominator(Node *a, Node *b);

/* Marks the only way into a duplicated tail. It will stand right after its predecessor, inside that one's loop. */
void cfg_mark_duplicated_tail(LLVMBasicBlockRef block);

Node *cfg_node(const Cfg *cfg, LLVMBasicBlockRef block);
Node *cfg_node_of(const Cfg *cfg, LLVMValueRef inst);

static inline bool loop_contains(const Loop *loop, const Node *node) {
    return node->order >= loop->header->order && node->order < loop->end;
}

static inline bool node_is_header(const Node *node) {
    return node->loop && node->loop->header == node;
}

static inline bool is_back_edge(const Node *from, const Node *to) {
    return to->order <= from->order;
}

/* Adds the node unless it is there. The set stays sorted by order. */
void node_set_add(Arena *arena, NodeVec *set, Node *node);

#endif
