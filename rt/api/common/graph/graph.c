/* The shape of a graph: making and destroying it, its edges, and listing its nodes. */
#include "api/common/common.h"
#include "core/graph/capture.h"

#include <stdio.h>
#include <string.h>

Status find_graph(cudaGraph_t handle, Graph **graph) {
    return valid(handle_is(handle, HANDLE_GRAPH)) ?: STORE(graph, (Graph *)handle);
}

Status find_node(cudaGraphNode_t handle, Node **node) {
    return valid(handle_is(handle, HANDLE_NODE)) ?: STORE(node, (Node *)handle);
}

static Status enter_graph(Caller caller, cudaGraph_t handle, Graph **graph) {
    return enter(caller) ?: find_graph(handle, graph);
}

static Status enter_node(Caller caller, cudaGraphNode_t handle, Node **node) {
    return enter(caller) ?: find_node(handle, node);
}

Status check_dependencies(const Graph *graph, Dependencies dependencies) {
    Status status = valid(dependencies.nodes || !dependencies.count);
    for (size_t i = 0; i < dependencies.count && !status; i++) {
        Node *node;
        status = find_node(dependencies.nodes[i], &node) ?: valid(node->graph == graph);
    }
    return status;
}

Edge dependency_edge(Dependencies dependencies, size_t index) {
    Edge edge = {.from = (Node *)dependencies.nodes[index]};
    if (dependencies.data)
        memcpy(&edge.data, &dependencies.data[index], sizeof edge.data);
    return edge;
}

cudaGraphEdgeData edge_data(Edge edge) {
    cudaGraphEdgeData data;
    memcpy(&data, &edge.data, sizeof data);
    return data;
}

Status api_graph_create(Caller caller, cudaGraph_t *graph, unsigned flags) {
    return STEPS(enter(caller), valid(!flags), STORE(graph, (cudaGraph_t)graph_create()));
}

Status api_graph_destroy(Caller caller, cudaGraph_t handle) {
    Graph *graph;
    return STEPS(enter_graph(caller, handle, &graph), valid(!graph->is_owned && !capture_fills(graph)),
                 DO(graph_destroy(graph)));
}

static Status check_not_unique(const Graph *graph) {
    return check(!graph_is_unique(graph), ERROR_NOT_SUPPORTED);
}

/* The reuse of memory within a graph rests on its edges. */
static Status check_no_memory_nodes(const Graph *graph) {
    return check(!graph->has_memory_nodes, ERROR_NOT_SUPPORTED);
}

Status api_graph_conditional_handle_create(Caller caller, cudaGraphConditionalHandle *result, cudaGraph_t handle,
                                           unsigned value, unsigned flags) {
    Graph *graph;
    void *address;
    return STEPS(enter_graph(caller, handle, &graph), valid(result && flags <= cudaGraphCondAssignDefault),
                 graph_add_condition(graph, flags, flags ? value : 0, &address), STORE(result, (uintptr_t)address));
}

Status api_graph_clone(Caller caller, cudaGraph_t *clone, cudaGraph_t handle) {
    Graph *graph;
    Status status = STEPS(enter_graph(caller, handle, &graph), check_not_unique(graph),
                          STORE(clone, (cudaGraph_t)graph_clone(graph)));
    if (!status)
        ((Graph *)*clone)->is_owned = false;
    return status;
}

Status api_graph_node_find_in_clone(Caller caller, cudaGraphNode_t *found, cudaGraphNode_t handle, cudaGraph_t in) {
    Node *original;
    Graph *clone;
    return STEPS(enter_node(caller, handle, &original), find_graph(in, &clone),
                 STORE(found, (cudaGraphNode_t)graph_find_clone(clone, original)), valid(*found));
}

Status api_graph_destroy_node(Caller caller, cudaGraphNode_t handle) {
    Node *node;
    return STEPS(enter_node(caller, handle, &node), check_no_memory_nodes(node->graph),
                 check(!capture_fills(node->graph), ERROR_ILLEGAL_STATE), DO(graph_remove(node)));
}

static Status enter_edges(Caller caller, cudaGraph_t handle, Dependencies from, const cudaGraphNode_t *to,
                          Graph **graph) {
    return STEPS(enter_graph(caller, handle, graph), check_dependencies(*graph, from),
                 check_dependencies(*graph, (Dependencies){to, NULL, from.count}));
}

Status api_graph_add_dependencies(Caller caller, cudaGraph_t handle, const cudaGraphNode_t *from,
                                  const cudaGraphNode_t *to, const cudaGraphEdgeData *data, size_t count) {
    Graph *graph;
    Dependencies sources = {from, data, count};
    Status status = enter_edges(caller, handle, sources, to, &graph);
    for (size_t i = 0; i < count && !status; i++) {
        Node *node = (Node *)to[i];
        Edge edge = dependency_edge(sources, i);
        if (!(status = valid(edge.from != node && !arc_find(edge.from, node))))
            arc_add(edge, node);
    }
    return status;
}

Status api_graph_remove_dependencies(Caller caller, cudaGraph_t handle, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *data, size_t count) {
    Graph *graph;
    Dependencies sources = {from, data, count};
    Status status = enter_edges(caller, handle, sources, to, &graph) ?: check_no_memory_nodes(graph);
    for (size_t i = 0; i < count && !status; i++) {
        Edge wanted = dependency_edge(sources, i);
        Arc *arc = arc_find(wanted.from, (Node *)to[i]);
        if (!(status = valid(arc && arc->data == wanted.data)))
            arc_remove(arc);
    }
    return status;
}

/* The answer to a query. With no arrays the program wants only the count. */
typedef struct Listing {
    cudaGraphNode_t *nodes, *targets;
    cudaGraphEdgeData *data;
    size_t *room;
    size_t count;
    bool is_lossy;
} Listing;

static void list(Listing *listing, Edge edge, const Node *target) {
    size_t index = listing->count++;
    if (!listing->nodes || index >= *listing->room)
        return;
    listing->nodes[index] = (cudaGraphNode_t)edge.from;
    if (listing->targets)
        listing->targets[index] = (cudaGraphNode_t)target;
    if (listing->data)
        listing->data[index] = edge_data(edge);
    listing->is_lossy |= edge.data && !listing->data;
}

static Status finish(Listing *listing) {
    size_t count = listing->nodes ? min_size(listing->count, *listing->room) : listing->count;
    while (listing->nodes && listing->count < *listing->room)
        list(listing, (Edge){0}, NULL);
    *listing->room = count;
    return check(!listing->is_lossy, ERROR_LOSSY_QUERY);
}

static Status list_nodes(const Graph *graph, bool only_roots, Listing listing) {
    if (!listing.nodes && !only_roots)
        return STORE(listing.room, graph->node_count);
    each_node(node, graph)
        if (!only_roots || TAILQ_EMPTY(&node->inputs))
            list(&listing, (Edge){node, 0}, NULL);
    return finish(&listing);
}

static Status list_edges(const Graph *graph, Listing listing) {
    each_node(node, graph)
        each_input(arc, node)
            list(&listing, (Edge){arc->from, arc->data}, node);
    return finish(&listing);
}

static Status list_inputs(const Node *node, Listing listing) {
    each_input(arc, node)
        list(&listing, (Edge){arc->from, arc->data}, NULL);
    return finish(&listing);
}

static Status list_dependents(const Node *node, Listing listing) {
    each_output(arc, node)
        list(&listing, (Edge){arc->to, arc->data}, NULL);
    return finish(&listing);
}

Status api_graph_get_nodes(Caller caller, cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
    Graph *graph;
    return STEPS(enter_graph(caller, handle, &graph), valid(count),
                 list_nodes(graph, false, (Listing){nodes, .room = count}));
}

Status api_graph_get_root_nodes(Caller caller, cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
    Graph *graph;
    return STEPS(enter_graph(caller, handle, &graph), valid(count),
                 list_nodes(graph, true, (Listing){nodes, .room = count}));
}

Status api_graph_get_edges(Caller caller, cudaGraph_t handle, cudaGraphNode_t *from, cudaGraphNode_t *to,
                           cudaGraphEdgeData *data, size_t *count) {
    Graph *graph;
    Listing listing = {from, to, data, .room = count};
    return STEPS(enter_graph(caller, handle, &graph), valid(count && !from == !to), list_edges(graph, listing));
}

Status api_graph_node_get_dependencies(Caller caller, cudaGraphNode_t handle, cudaGraphNode_t *nodes,
                                       cudaGraphEdgeData *data, size_t *count) {
    Node *node;
    Listing listing = {nodes, NULL, data, .room = count};
    return STEPS(enter_node(caller, handle, &node), valid(count), list_inputs(node, listing));
}

Status api_graph_node_get_dependent_nodes(Caller caller, cudaGraphNode_t handle, cudaGraphNode_t *nodes,
                                          cudaGraphEdgeData *data, size_t *count) {
    Node *node;
    Listing listing = {nodes, NULL, data, .room = count};
    return STEPS(enter_node(caller, handle, &node), valid(count), list_dependents(node, listing));
}

static const struct {
    enum cudaGraphNodeType type;
    const char *label;
} node_kinds[] = {
    [WORK_NOTHING] = {cudaGraphNodeTypeEmpty, "empty"},
    [WORK_LAUNCH] = {cudaGraphNodeTypeKernel, "kernel"},
    [WORK_COPY] = {cudaGraphNodeTypeMemcpy, "memcpy"},
    [WORK_FILL] = {cudaGraphNodeTypeMemset, "memset"},
    [WORK_NATIVE] = {cudaGraphNodeTypeKernel, "native"}, /* As a library's work is on a GPU. */
    [WORK_HOST_CALL] = {cudaGraphNodeTypeHost, "host"},
    [WORK_RECORD] = {cudaGraphNodeTypeEventRecord, "record"},
    [WORK_WAIT] = {cudaGraphNodeTypeWaitEvent, "wait"},
    [WORK_ALLOCATE] = {cudaGraphNodeTypeMemAlloc, "allocate"},
    [WORK_FREE] = {cudaGraphNodeTypeMemFree, "free"},
    [WORK_GRAPH] = {cudaGraphNodeTypeGraph, "graph"},
    [WORK_CONDITIONAL] = {cudaGraphNodeTypeConditional, "conditional"},
};

Status api_graph_node_get_type(Caller caller, cudaGraphNode_t handle, enum cudaGraphNodeType *type) {
    Node *node;
    return enter_node(caller, handle, &node) ?: STORE(type, node_kinds[node->work.kind].type);
}

Status api_graph_node_get_containing_graph(Caller caller, cudaGraphNode_t handle, cudaGraph_t *graph) {
    Node *node;
    return enter_node(caller, handle, &node) ?: STORE(graph, (cudaGraph_t)node->graph);
}

Status api_graph_get_id(Caller caller, cudaGraph_t handle, unsigned *id) {
    Graph *graph;
    return enter_graph(caller, handle, &graph) ?: STORE(id, graph->id);
}

Status api_graph_node_get_local_id(Caller caller, cudaGraphNode_t handle, unsigned *id) {
    Node *node;
    return enter_node(caller, handle, &node) ?: STORE(id, node->number);
}

Status api_graph_node_get_tools_id(Caller caller, cudaGraphNode_t handle, unsigned long long *id) {
    Node *node;
    return enter_node(caller, handle, &node) ?: STORE(id, node->id);
}

static Status write_dot(const Graph *graph, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file)
        return ERROR_OPERATING_SYSTEM;
    fprintf(file, "digraph graph_%u {\n", graph->id);
    each_node(node, graph) {
        const Work *work = &node->work;
        fprintf(file, "  n%u [label=\"%s\"];\n", node->number,
                work->kind == WORK_LAUNCH ? work->launch.kernel->info->name : node_kinds[work->kind].label);
        each_input(arc, node)
            fprintf(file, "  n%u -> n%u;\n", arc->from->number, node->number);
    }
    fputs("}\n", file);
    return check(fclose(file) == 0, ERROR_OPERATING_SYSTEM);
}

Status api_graph_debug_dot_print(Caller caller, cudaGraph_t handle, const char *path, unsigned flags) {
    (void)flags;
    Graph *graph;
    return STEPS(enter_graph(caller, handle, &graph), valid(path), write_dot(graph, path));
}
