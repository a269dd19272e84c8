#include "core/graph/graph.h"

#include "core/graph/capture.h"
#include "core/module/module.h"
#include "core/transfer/transfer.h"

#include <stdlib.h>

static LIST_HEAD(, Graph) graphs;

/* Stands for any kernel of a module that is gone, so that its nodes can still be copied and asked about. */
static KernelInfo lost_info = {.name = "a graph"};
static Module lost_module = {.container.catalog.kernels.items = &lost_info, .kernel_handles = (const void *[]){NULL}};
static Kernel lost_kernel = {&(Instance){.module = &lost_module}, &lost_info,
                             .refusal = "the module of one of its kernels has been unloaded"};

Graph *graph_create(void) {
    static unsigned last_id;
    Graph *graph = NEW(Graph);
    graph->id = ++last_id;
    TAILQ_INIT(&graph->nodes);
    LIST_INSERT_HEAD(&graphs, graph, link);
    handle_set(graph, HANDLE_GRAPH);
    return graph;
}

uint64_t graph_new_mark(void) {
    static uint64_t last_mark;
    return ++last_mark;
}

void node_rank_last(Node *node) {
    static uint64_t last_rank;
    node->sink_rank = ++last_rank;
}

/* It would be in both lists, so the shorter one bounds the search. */
Arc *arc_find(const Node *from, const Node *to) {
    Arc *output = TAILQ_FIRST(&from->outputs), *input = TAILQ_FIRST(&to->inputs);
    for (; output && input; output = TAILQ_NEXT(output, output_link), input = TAILQ_NEXT(input, input_link))
        if (output->to == to || input->from == from)
            return output->to == to ? output : input;
    return NULL;
}

void arc_add(Edge edge, Node *to) {
    Arc *arc = NEW(Arc);
    *arc = (Arc){.from = edge.from, .to = to, .data = edge.data};
    TAILQ_INSERT_TAIL(&to->inputs, arc, input_link);
    TAILQ_INSERT_TAIL(&edge.from->outputs, arc, output_link);
}

void arc_remove(Arc *arc) {
    TAILQ_REMOVE(&arc->to->inputs, arc, input_link);
    TAILQ_REMOVE(&arc->from->outputs, arc, output_link);
    node_rank_last(arc->from);
    free(arc);
}

void node_set_work(Node *node, Work work) {
    work_release(&node->work);
    node->work = work;
    if (work_graph(&work))
        work_graph(&work)->parent = node->graph;
}

Node *graph_add(Graph *graph, Work work, const Edge *inputs, size_t count) {
    static uint64_t last_id;
    Node *node = NEW(Node);
    *node = (Node){.graph = graph, .id = ++last_id, .number = graph->next_node_number++};
    TAILQ_INIT(&node->inputs);
    TAILQ_INIT(&node->outputs);
    node_set_work(node, work);
    node_rank_last(node);
    for (size_t i = 0; i < count; i++)
        arc_add(inputs[i], node);
    TAILQ_INSERT_TAIL(&graph->nodes, node, link);
    graph->node_count++;
    graph->has_memory_nodes |= node_is_memory(node);
    handle_set(node, HANDLE_NODE);
    return node;
}

void graph_remove(Node *node) {
    for (Arc *arc = TAILQ_FIRST(&node->inputs), *next; arc; arc = next) {
        next = TAILQ_NEXT(arc, input_link);
        arc_remove(arc);
    }
    for (Arc *arc = TAILQ_FIRST(&node->outputs), *next; arc; arc = next) {
        next = TAILQ_NEXT(arc, output_link);
        arc_remove(arc);
    }
    TAILQ_REMOVE(&node->graph->nodes, node, link);
    node->graph->node_count--;
    handle_set(node, HANDLE_NONE);
    work_release(&node->work);
    free(node);
}

Graph *graph_clone(const Graph *graph) {
    Graph *clone = graph_create();
    clone->is_owned = true;
    each_node(original, graph) {
        Node *node = original->counterpart = graph_add(clone, work_clone(&original->work), NULL, 0);
        node->original_id = original->id;
        node->sink_rank = original->sink_rank;
        node->priority = original->priority;
        node->disabled = original->disabled;
        node->attribute_bytes = original->attribute_bytes;
        if (original->attributes)
            node->attributes = arena_copy(&clone->arena, original->attributes, original->attribute_bytes);
    }
    each_node(original, graph)
        each_input(arc, original)
            arc_add((Edge){arc->from->counterpart, arc->data}, original->counterpart);
    graph_share_user_objects(clone, graph);
    return clone;
}

void graph_destroy(Graph *graph) {
    capture_forget_graph(graph);
    for (Node *node = TAILQ_FIRST(&graph->nodes), *next; node; node = next) {
        next = TAILQ_NEXT(node, link);
        graph_remove(node);
    }
    graph_share_user_objects(graph, &(Graph){0});
    graph_release_heap(graph);
    handle_set(graph, HANDLE_NONE);
    LIST_REMOVE(graph, link);
    arena_free(&graph->clone_arena);
    arena_free(&graph->arena);
    free(graph);
}

bool edges_make_distinct(EdgeVec *edges) {
    uint64_t mark = graph_new_mark();
    size_t count = edges->count;
    edges->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (edges->items[i].from->mark != mark)
            edges->items[edges->count++] = edges->items[i];
        edges->items[i].from->mark = mark;
    }
    return edges->count == count;
}

uint64_t graph_mark_ancestors(const EdgeVec *edges) {
    uint64_t mark = graph_new_mark();
    Arena scratch = {0};
    NodeVec pending = {0};
    vec_each(edge, edges)
        vec_push(&scratch, &pending, edge->from);
    while (pending.count) {
        Node *node = vec_pop(&pending);
        if (node->mark == mark)
            continue;
        node->mark = mark;
        each_input(arc, node)
            vec_push(&scratch, &pending, arc->from);
    }
    arena_free(&scratch);
    return mark;
}

static void list_clones(Graph *top, const Graph *graph) {
    each_node(node, graph) {
        if (node->original_id)
            map_put(&top->clone_arena, &top->clones, (void *)node->original_id, node);
        if (work_graph(&node->work))
            list_clones(top, work_graph(&node->work));
    }
}

Node *graph_find_clone(Graph *clone, const Node *original) {
    Node *node = map_get(&clone->clones, (void *)original->id);
    if (handle_is(node, HANDLE_NODE) && node->original_id == original->id && graph_holds(clone, node->graph))
        return node;
    arena_free(&clone->clone_arena);
    clone->clones = (Map){0};
    list_clones(clone, clone);
    return map_get(&clone->clones, (void *)original->id);
}

bool graph_holds(const Graph *graph, const Graph *inner) {
    while (inner && inner != graph)
        inner = inner->parent;
    return inner;
}

bool graph_is_unique(const Graph *graph) {
    each_node(node, graph)
        if (node->work.kind == WORK_CONDITIONAL || (node->work.kind == WORK_GRAPH && graph_is_unique(node->work.graph)))
            return true;
    return graph->has_memory_nodes;
}

void graph_forget_module(const Module *module) {
    lost_kernel.instance->device = device_host() ?: device_default();
    list_each(graph, &graphs)
        each_node(node, graph)
            if (node->work.kind == WORK_LAUNCH && node->work.launch.kernel->instance->module == module)
                node->work.launch.kernel = &lost_kernel;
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
    each_node(node, graph) {
        const Work *work = &node->work;
        const char *loss = node->disabled ? NULL : find_loss(work);
        if (loss)
            report("cannot launch %s: %s", lost_info.name, loss);
        if (loss || (work_graph(work) && graph_check_losses(work_graph(work))))
            return ERROR_INVALID_VALUE;
    }
    return STATUS_OK;
}
