#include "core/graph.h"

#include "core/capture.h"
#include "core/module.h"
#include "core/transfer.h"

#include <stdlib.h>
#include <string.h>

static LIST_HEAD(, Graph) graphs;

/* Stands for any kernel of a module that is gone, so that its nodes can still be copied and asked about. */
static KernelInfo lost_info = {.name = "a graph"};
static Module lost_module = {.container.catalog.kernels.items = &lost_info, .kernel_handles = (const void *[]){NULL}};
static Kernel lost_kernel = {&(Instance){.module = &lost_module, .device = &cpu_device}, &lost_info,
                             .refusal = "the module of one of its kernels has been unloaded"};

Graph *graph_create(void) {
    Graph *graph = NEW(Graph);
    LIST_INSERT_HEAD(&graphs, graph, link);
    handle_set(graph, HANDLE_GRAPH);
    return graph;
}

Node *graph_add(Graph *graph, Work work, const Edge *inputs, size_t count) {
    static uint64_t last_id;
    Node *node = arena_new(&graph->arena, Node);
    *node = (Node){.graph = graph, .index = graph->nodes.count, .id = ++last_id, .work = work};
    for (size_t i = 0; i < count; i++)
        vec_push(&graph->arena, &node->inputs, inputs[i]);
    vec_push(&graph->arena, &graph->nodes, node);
    handle_set(node, HANDLE_NODE);
    return node;
}

Graph *graph_clone(const Graph *graph) {
    Graph *clone = graph_create();
    clone->is_owned = true;
    vec_each(each, &graph->nodes) {
        const Node *original = *each;
        Node *node = graph_add(clone, work_clone(&original->work), original->inputs.items, original->inputs.count);
        node->original_id = original->id;
        node->disabled = original->disabled;
        node->attribute_bytes = original->attribute_bytes;
        if (original->attributes)
            node->attributes = arena_copy(&clone->arena, original->attributes, original->attribute_bytes);
    }
    vec_each(node, &clone->nodes)
        vec_each(edge, &(*node)->inputs)
            edge->from = clone->nodes.items[edge->from->index];
    graph_share_holdings(clone, graph);
    return clone;
}

static void release_node(Node *node) {
    handle_set(node, HANDLE_NONE);
    work_release(&node->work);
}

void graph_destroy(Graph *graph) {
    capture_forget_graph(graph);
    vec_each(node, &graph->nodes)
        release_node(*node);
    graph_share_holdings(graph, &(Graph){0});
    handle_set(graph, HANDLE_NONE);
    LIST_REMOVE(graph, link);
    arena_free(&graph->arena);
    free(graph);
}

Edge *edges_find(const EdgeVec *edges, const Node *from) {
    vec_each(edge, edges)
        if (edge->from == from)
            return edge;
    return NULL;
}

void edges_remove(EdgeVec *edges, const Node *from) {
    Edge *edge = edges_find(edges, from);
    if (edge)
        memmove(edge, edge + 1, (--edges->count - (size_t)(edge - edges->items)) * sizeof *edge);
}

void graph_remove(Node *node) {
    NodeVec *nodes = &node->graph->nodes;
    nodes->count--;
    for (size_t i = node->index; i < nodes->count; i++) {
        nodes->items[i] = nodes->items[i + 1];
        nodes->items[i]->index = i;
    }
    vec_each(other, nodes)
        edges_remove(&(*other)->inputs, node);
    release_node(node);
}

void node_set_work(Node *node, Work work) {
    work_release(&node->work);
    node->work = work;
}

bool *graph_ancestors(Arena *arena, const Graph *graph, const EdgeVec *edges) {
    bool *reached = arena_array(arena, bool, graph->nodes.count);
    Vec(const EdgeVec *) pending = {0};
    vec_push(arena, &pending, edges);
    while (pending.count) {
        const EdgeVec *next = vec_pop(&pending);
        vec_each(edge, next) {
            if (!reached[edge->from->index])
                vec_push(arena, &pending, &edge->from->inputs);
            reached[edge->from->index] = true;
        }
    }
    return reached;
}

Node *graph_find_clone(const Graph *clone, const Node *original) {
    if (original->index < clone->nodes.count && clone->nodes.items[original->index]->original_id == original->id)
        return clone->nodes.items[original->index];
    vec_each(each, &clone->nodes) {
        Node *node = *each;
        if (node->original_id == original->id)
            return node;
        if (work_graph(&node->work) && (node = graph_find_clone(work_graph(&node->work), original)))
            return node;
    }
    return NULL;
}

bool graph_holds(const Graph *graph, const Graph *inner) {
    vec_each(node, &graph->nodes)
        if (work_graph(&(*node)->work) && graph_holds(work_graph(&(*node)->work), inner))
            return true;
    return graph == inner;
}

bool graph_is_unique(const Graph *graph) {
    vec_each(node, &graph->nodes) {
        const Work *work = &(*node)->work;
        if (node_is_memory(*node) || work->kind == WORK_CHOICE ||
            (work->kind == WORK_GRAPH && graph_is_unique(work->graph)))
            return true;
    }
    return false;
}

void graph_forget_module(const Module *module) {
    Graph *graph;
    LIST_FOREACH(graph, &graphs, link)
        vec_each(node, &graph->nodes)
            if ((*node)->work.kind == WORK_LAUNCH && (*node)->work.launch.kernel->instance->module == module)
                (*node)->work.launch.kernel = &lost_kernel;
}

/* NULL if the work can be done. */
static const char *find_loss(const Work *work) {
    if (work->kind == WORK_LAUNCH && work->launch.kernel == &lost_kernel)
        return lost_kernel.refusal;
    if (work->kind == WORK_COPY ? copy_check(&work->copy) : work->kind == WORK_FILL && fill_check(&work->fill))
        return "the memory of one of its copies or fills has been freed or unmapped";
    return NULL;
}

Status graph_check_losses(const Graph *graph) {
    vec_each(node, &graph->nodes) {
        const Work *work = &(*node)->work;
        const char *loss = (*node)->disabled ? NULL : find_loss(work);
        if (loss)
            report("cannot launch %s: %s", lost_info.name, loss);
        if (loss || (work_graph(work) && graph_check_losses(work_graph(work))))
            return ERROR_INVALID_VALUE;
    }
    return STATUS_OK;
}
