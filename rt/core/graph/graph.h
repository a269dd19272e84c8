/* Graphs of work, and their executable copies. */
#ifndef OCELOT_RT_CORE_GRAPH_GRAPH_H
#define OCELOT_RT_CORE_GRAPH_GRAPH_H

#include "common/support/map.h"
#include "core/stream/queue.h"

typedef struct Node Node;
typedef struct Stream Stream;

/* `data` can ask for a weaker order than a full dependency. It is kept, but every edge is run as a full one. */
typedef struct Edge {
    Node *from;
    uint64_t data;
} Edge;

typedef Vec(Edge) EdgeVec;
typedef Vec(Node *) NodeVec;

/* An edge as its graph holds it. */
typedef struct Arc {
    Node *from, *to;
    uint64_t data;
    TAILQ_ENTRY(Arc) input_link, output_link;
} Arc;

struct Node {
    TAILQ_ENTRY(Node) link;
    Graph *graph;
    uint64_t id, original_id; /* The second is that of the node that this one was cloned from. */
    unsigned number;          /* Within its graph. */
    Work work;
    TAILQ_HEAD(, Arc) inputs, outputs; /* In order of creation. */
    uint64_t sink_rank;                /* Orders the nodes that have no outputs. */
    int priority;
    bool disabled;
    struct ChainPlace *place; /* See reachability.h. */

    /* Set by graph_plan(). A node runs in the queue of its leader, which is one of its inputs, or in a new one. */
    Node *next_planned, *leader;
    bool leads;

    /* These last for one pass over the graph. */
    uint64_t mark;
    size_t count;
    Node *counterpart;
    Queue *queue;
    Fence end;

    /* For an API's own use, in the graph's arena. Clones get the attributes. */
    void *attributes;
    size_t attribute_bytes;
    Vec(void *) arguments;
};

/* Something of the program's that graphs keep alive. */
typedef struct UserObject {
    HostCall destructor;
    uint64_t references;
    Queue *queue; /* For the destructor. It waits for the launches of graphs that have let go. */
} UserObject;

typedef struct UserObjectShare {
    UserObject *object;
    uint64_t references;
} UserObjectShare;

/* The word that kernels set and a conditional node reads. */
typedef struct Condition {
    Allocation *word;
    bool has_default; /* It is set to `value` whenever the graph is launched. */
    uint32_t value;
} Condition;

struct Graph {
    LIST_ENTRY(Graph) link;
    Arena arena;
    Graph *parent;
    TAILQ_HEAD(, Node) nodes; /* In order of creation. */
    size_t node_count;
    unsigned id, next_node_number;
    Node *first_planned;
    Fence last_run;
    Vec(UserObjectShare) user_objects;
    Map user_object_numbers; /* By object, from 1. */
    Vec(Condition) conditions;
    struct GraphHeap *heap;
    Arena clone_arena;
    Map clones;                           /* By original_id, with those of child graphs. It may be out of date. */
    struct Executable *newest_executable; /* May have been destroyed since. */
    bool is_owned;                        /* By a node or an executable, and so not for the program to destroy. */
    bool has_memory_nodes;
};

#define each_node(node, graph) for (Node *node = TAILQ_FIRST(&(graph)->nodes); node; node = TAILQ_NEXT(node, link))
#define each_input(arc, node) for (Arc *arc = TAILQ_FIRST(&(node)->inputs); arc; arc = TAILQ_NEXT(arc, input_link))
#define each_output(arc, node) for (Arc *arc = TAILQ_FIRST(&(node)->outputs); arc; arc = TAILQ_NEXT(arc, output_link))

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

/* Puts the node after all others in the order of sinks. */
void node_rank_last(Node *node);

/* A value that no node's `mark` has. */
uint64_t graph_new_mark(void);
/* Gives a new mark to the nodes that the edges depend on, however indirectly, and returns it. */
uint64_t graph_mark_ancestors(const EdgeVec *edges);
/* Keeps the first edge from each node. Returns whether that is all of them. */
bool edges_make_distinct(EdgeVec *edges);

Arc *arc_find(const Node *from, const Node *to);
void arc_add(Edge edge, Node *to);
void arc_remove(Arc *arc);

/* Looks in child graphs too. */
Node *graph_find_clone(Graph *clone, const Node *original);
/* Whether `inner` is the graph itself, or lies in it at any depth. */
bool graph_holds(const Graph *graph, const Graph *inner);
/* Whether it or a child graph allocates, frees or has a conditional node. Such memory has one address, so the program
 * may not copy the graph. */
bool graph_is_unique(const Graph *graph);

/* For a module that is being unloaded. A node that launches one of its kernels cannot run until it is given another. */
void graph_forget_module(const Module *module);
/* Reports it if the graph, or a child graph, has such a node, or one whose device memory is gone. */
Status graph_check_losses(const Graph *graph);

/* Gives `to` a share in the objects and conditions of `from`, in place of those that it had. */
void graph_share_user_objects(Graph *to, const Graph *from);
/* For a graph that is being destroyed. */
void graph_release_heap(Graph *graph);

Status graph_add_condition(Graph *graph, bool has_default, uint32_t value, void **address);
/* The bodies are empty. */
Status conditional_work(ConditionalKind kind, const void *condition, size_t body_count, Work *work);
void conditional_perform(Device *device, const Conditional *conditional);

UserObject *user_object_create(HostCall destructor, uint64_t references);
/* The destructor runs on another thread, after the launches of the graphs that held the object. */
void user_object_release(UserObject *object, uint64_t references);
/* The graph takes over the references. */
void graph_retain_object(Graph *graph, UserObject *object, uint64_t references);
Status graph_release_object(Graph *graph, UserObject *object, uint64_t references);

typedef struct Executable {
    Graph *graph;
    Graph *source;  /* May have been destroyed since. */
    uint64_t flags; /* As the API was given them. */
    bool frees_on_launch;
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

/* Puts the nodes of the graph, and of those in it, each after its inputs. Returns false on a cycle. */
bool graph_plan(Graph *graph);
/* Submits a graph that has a plan. It comes after the queue's earlier work, and before its later. */
void graph_push(Graph *graph, Queue *queue);

/* Fails on a cycle, on a node that the body of a conditional node may not hold, or if the graph is unique and
 * has an executable already. */
Status executable_create(Graph *graph, Executable **executable);
void executable_destroy(Executable *executable);
Status executable_launch(Executable *executable, Stream *stream);
/* Takes the work of a graph of the same shape. On a mismatch nothing changes. */
Update executable_update(Graph *target, const Graph *source);

#endif
