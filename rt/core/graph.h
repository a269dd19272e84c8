/* Graphs of work, and their executable copies. */
#ifndef OCELOT_RT_CORE_GRAPH_H
#define OCELOT_RT_CORE_GRAPH_H

#include "core/queue.h"

#include <sys/queue.h>

typedef struct Node Node;
typedef struct Stream Stream;

/* `data` can ask for a weaker order than a full dependency. It is kept, but every edge is run as a full one. */
typedef struct Edge {
    Node *from;
    uint64_t data;
} Edge;

typedef Vec(Edge) EdgeVec;
typedef Vec(Node *) NodeVec;

struct Node {
    Graph *graph;
    size_t index;
    uint64_t id, original_id; /* The second is that of the node that this one was cloned from. */
    Work work;
    EdgeVec inputs;
    bool disabled;

    /* For an API's own use, in the graph's arena. Clones get the attributes. */
    void *attributes;
    size_t attribute_bytes;
    Vec(void *) arguments;
};

/* Something of the program's that graphs keep alive. */
typedef struct UserObject {
    HostCall destructor;
    uint64_t references;
} UserObject;

typedef struct Holding {
    UserObject *object;
    uint64_t references;
} Holding;

/* The word that kernels set and a Choice reads. */
typedef struct Condition {
    Allocation *word;
    bool has_default; /* It is set to `value` whenever the graph is launched. */
    uint32_t value;
} Condition;

struct Graph {
    LIST_ENTRY(Graph) link;
    Arena arena;
    NodeVec nodes; /* In order of creation. */
    Vec(Holding) holdings;
    Vec(Condition) conditions;
    struct Executable *newest_executable; /* May have been destroyed since. */
    bool is_owned;                        /* By a node or an executable, and so not for the program to destroy. */
};

Graph *graph_create(void);
/* The clone is owned. */
Graph *graph_clone(const Graph *graph);
void graph_destroy(Graph *graph);

/* Takes over the work. The edges are from distinct nodes of the graph. */
Node *graph_add(Graph *graph, Work work, const Edge *inputs, size_t count);
void graph_remove(Node *node);
void node_set_work(Node *node, Work work);

static inline bool node_is_memory(const Node *node) {
    return node->work.kind == WORK_ALLOCATE || node->work.kind == WORK_FREE;
}

Edge *edges_find(const EdgeVec *edges, const Node *from);
void edges_remove(EdgeVec *edges, const Node *from);

/* For each node, by index, whether the edges depend on it, however indirectly. */
bool *graph_ancestors(Arena *arena, const Graph *graph, const EdgeVec *edges);

/* Looks in child graphs too. */
Node *graph_find_clone(const Graph *clone, const Node *original);
/* Whether `inner` is the graph itself, or lies in it at any depth. */
bool graph_holds(const Graph *graph, const Graph *inner);
/* Whether it or a child graph allocates, frees or chooses. Such memory has one address, so the program may not copy
 * the graph. */
bool graph_is_unique(const Graph *graph);

/* For a module that is being unloaded. A node that launches one of its kernels cannot run until it is given another. */
void graph_forget_module(const Module *module);
/* Reports it if the graph, or a child graph, has such a node, or one whose device memory is gone. */
Status graph_check_losses(const Graph *graph);

/* Gives `to` a share in the objects and conditions of `from`, in place of those that it had. */
void graph_share_holdings(Graph *to, const Graph *from);

Status graph_add_condition(Graph *graph, bool has_default, uint32_t value, void **address);
/* The bodies are empty. */
Status choice_work(ChoiceKind kind, const void *condition, size_t body_count, Work *work);
void choice_perform(Device *device, const Choice *choice);

UserObject *user_object_create(HostCall destructor, uint64_t references);
/* The destructor runs on another thread, after all the work that is now pending. */
void user_object_release(UserObject *object, uint64_t references);
/* The graph takes over the references. */
void graph_hold(Graph *graph, UserObject *object, uint64_t references);
Status graph_let_go(Graph *graph, UserObject *object, uint64_t references);

typedef struct Executable {
    Graph *graph;
    const Graph *source; /* May have been destroyed since. */
    NodeVec order;
    uint64_t flags; /* As the API was given them. */
    bool frees_on_launch;
    Fence last_launch;
} Executable;

/* In the order of cudaGraphExecUpdateResult. */
typedef enum Mismatch {
    MISMATCH_NONE,
    MISMATCH_OTHER,
    MISMATCH_TOPOLOGY,
    MISMATCH_KIND,
} Mismatch;

typedef struct Update {
    Mismatch mismatch;
    Node *node, *from;
} Update;

/* Appends the nodes to `order`, each after its inputs, with those of child graphs in their parent's place. Returns
 * false on a cycle. */
bool graph_sort(Arena *arena, const Graph *graph, NodeVec *order);

/* Fails on a cycle, on a node that the body of a choice may not hold, or if the graph is unique and has an
 * executable already. */
Status executable_create(Graph *graph, Executable **executable);
void executable_destroy(Executable *executable);
Status executable_launch(Executable *executable, Stream *stream);
/* Takes the work of a graph of the same shape. On a mismatch nothing changes. */
Update executable_update(Graph *target, const Graph *source);

#endif
