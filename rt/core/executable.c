/* A graph runs as its nodes, pushed to the stream one after another in an order that respects the edges. */
#include "core/capture.h"
#include "core/event.h"
#include "core/memory.h"

#include <stdlib.h>

typedef enum Mark { UNSEEN, OPEN, DONE } Mark;

typedef struct Visit {
    Node *node;
    size_t next_input;
} Visit;

/* A captured graph is one long chain, so the search keeps its own stack. */
static bool sort(Arena *arena, Arena *scratch, const Graph *graph, NodeVec *order) {
    Mark *marks = arena_array(scratch, Mark, graph->nodes.count);
    Vec(Visit) path = {0};
    vec_each(root, &graph->nodes) {
        if (marks[(*root)->index] == UNSEEN)
            vec_push(scratch, &path, (Visit){*root, 0});
        while (path.count) {
            Visit *visit = &path.items[path.count - 1];
            Node *node = visit->node;
            marks[node->index] = OPEN;
            if (visit->next_input < node->inputs.count) {
                Node *input = node->inputs.items[visit->next_input++].from;
                if (marks[input->index] == OPEN)
                    return false;
                if (marks[input->index] == UNSEEN)
                    vec_push(scratch, &path, (Visit){input, 0});
                continue;
            }
            marks[node->index] = DONE;
            path.count--;
            if (node->work.kind != WORK_GRAPH)
                vec_push(arena, order, node);
            else if (!sort(arena, scratch, node->work.graph, order))
                return false;
        }
    }
    return true;
}

bool graph_sort(Arena *arena, const Graph *graph, NodeVec *order) {
    Arena scratch = {0};
    bool is_acyclic = sort(arena, &scratch, graph, order);
    arena_free(&scratch);
    return is_acyclic;
}

/* The body of a choice may hold only what needs nothing done when it is submitted. */
static bool is_runnable(Arena *arena, const Graph *graph, bool is_body, NodeVec *order) {
    if (!graph_sort(arena, graph, order))
        return false;
    vec_each(node, order) {
        const Work *work = &(*node)->work;
        if (is_body && (work->kind == WORK_HOST_CALL || work->kind >= WORK_RECORD))
            return false;
        if (work->kind == WORK_CHOICE && !is_runnable(arena, work->choice.bodies, true, &(NodeVec){0}))
            return false;
    }
    return true;
}

Status executable_create(Graph *graph, Executable **executable) {
    const Executable *other = graph->newest_executable;
    if (handle_is(other, HANDLE_EXECUTABLE) && other->source == graph && graph_is_unique(graph))
        return ERROR_INVALID_VALUE;
    Graph *clone = graph_clone(graph);
    NodeVec order = {0};
    if (!is_runnable(&clone->arena, clone, false, &order)) {
        graph_destroy(clone);
        return ERROR_INVALID_VALUE;
    }
    *executable = graph->newest_executable = NEW(Executable);
    **executable = (Executable){.graph = clone, .source = graph, .order = order};
    handle_set(*executable, HANDLE_EXECUTABLE);
    return STATUS_OK;
}

void executable_destroy(Executable *executable) {
    graph_destroy(executable->graph);
    handle_set(executable, HANDLE_NONE);
    free(executable);
}

static void push(Queue *queue, const Work *work) {
    switch (work->kind) {
    case WORK_NOTHING: break;
    case WORK_RECORD: event_push(work->event, queue); break;
    case WORK_WAIT: event_push_wait(work->event, queue); break;
    case WORK_ALLOCATE: work->allocation->live = true; break;
    case WORK_FREE:
        work->allocation->live = false;
        queue_push(queue, work_clone(work));
        break;
    default: queue_push(queue, work_clone(work)); break;
    }
}

static Work assign_default(const Condition *condition) {
    Fill fill = {region_at(condition->word->base), {sizeof(uint32_t), 1, 1}, condition->value, sizeof(uint32_t)};
    return condition->has_default ? (Work){.kind = WORK_FILL, .fill = fill} : (Work){0};
}

static Work keep_alive(const Condition *condition) {
    return work_of_allocation(WORK_FREE, condition->word);
}

static void push_for_conditions(Queue *queue, const Graph *graph, Work (*make)(const Condition *)) {
    vec_each(condition, &graph->conditions)
        queue_push(queue, make(condition));
    vec_each(node, &graph->nodes)
        if (work_graph(&(*node)->work))
            push_for_conditions(queue, work_graph(&(*node)->work), make);
}

Status executable_launch(Executable *executable, Stream *stream) {
    if (stream->capture)
        return capture_add(stream, (Work){.kind = WORK_GRAPH, .graph = graph_clone(executable->graph)});
    Status status = stream_prepare(stream) ?: graph_check_losses(executable->graph);
    if (status)
        return status;
    vec_each(node, &executable->order)
        if ((*node)->work.kind == WORK_ALLOCATE && (*node)->work.allocation->live && !executable->frees_on_launch)
            return ERROR_INVALID_VALUE;
    queue_push_wait(stream->queue, executable->last_launch);
    push_for_conditions(stream->queue, executable->graph, assign_default);
    vec_each(node, &executable->order)
        if (!(*node)->disabled)
            push(stream->queue, &(*node)->work);
    push_for_conditions(stream->queue, executable->graph, keep_alive);
    executable->last_launch = queue_end(stream->queue);
    return STATUS_OK;
}

static Update compare_nodes(const Node *target, Node *source);

static Update compare_graphs(const Graph *target, const Graph *source) {
    if (target->nodes.count != source->nodes.count)
        return (Update){.mismatch = MISMATCH_TOPOLOGY};
    Update update = {0};
    for (size_t i = 0; i < target->nodes.count && !update.mismatch; i++)
        update = compare_nodes(target->nodes.items[i], source->nodes.items[i]);
    return update;
}

static Update compare_nodes(const Node *target, Node *source) {
    if (target->inputs.count != source->inputs.count)
        return (Update){MISMATCH_TOPOLOGY, source, NULL};
    for (size_t i = 0; i < source->inputs.count; i++)
        if (target->inputs.items[i].from->index != source->inputs.items[i].from->index)
            return (Update){MISMATCH_TOPOLOGY, source, source->inputs.items[i].from};
    if (target->work.kind != source->work.kind)
        return (Update){MISMATCH_KIND, source, NULL};
    const Graph *inner = work_graph(&source->work);
    return inner ? compare_graphs(work_graph(&target->work), inner) : (Update){0};
}

static void take_work(Graph *target, const Graph *source) {
    for (size_t i = 0; i < target->nodes.count; i++) {
        Node *node = target->nodes.items[i];
        const Work *work = &source->nodes.items[i]->work;
        if (work->kind == WORK_GRAPH)
            take_work(node->work.graph, work->graph);
        else
            node_set_work(node, work_clone(work));
    }
    graph_share_holdings(target, source);
}

Update executable_update(Graph *target, const Graph *source) {
    Update update = compare_graphs(target, source);
    if (!update.mismatch)
        take_work(target, source);
    return update;
}
