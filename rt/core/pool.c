#include "core/pool.h"

#include "core/capture.h"
#include "support/map.h"

#include <stdlib.h>

static void collect_pool(Pool *pool) {
    if (pool->destroyed && !pool->used)
        free(pool);
}

Pool *pool_create(Device *device, MemoryKind kind, size_t limit) {
    Pool *pool = NEW(Pool);
    *pool = (Pool){.device = device, .kind = kind, .limit = limit, .reuse_policies = {1, 1, 1}};
    handle_set(pool, HANDLE_POOL);
    return pool;
}

void pool_destroy(Pool *pool) {
    handle_set(pool, HANDLE_NONE);
    pool->destroyed = true;
    collect_pool(pool);
}

Pool *pool_of_graphs(void) {
    static Pool pool = {.kind = MEMORY_DEVICE};
    return &pool;
}

void pool_charge(Pool *pool, size_t bytes) {
    pool->used += bytes;
    pool->peak_used = max_size(pool->peak_used, pool->used);
    pool->peak_reserved = max_size(pool->peak_reserved, pool->used);
}

void pool_refund(Pool *pool, size_t bytes) {
    pool->used -= bytes;
    collect_pool(pool);
}

static bool is_freed_last(const Graph *graph, const Allocation *allocation) {
    for (size_t i = graph->nodes.count; i-- > 0;) {
        const Node *node = graph->nodes.items[i];
        if (node_is_memory(node) && node->work.allocation == allocation)
            return node->work.kind == WORK_FREE;
    }
    return false;
}

/* Memory that the graph allocated, and has certainly freed by the time it comes to the new node. Taking it again
 * keeps a captured loop from needing the sum of all its temporaries. */
static Allocation *find_reusable(const Graph *graph, const EdgeVec *inputs, size_t bytes) {
    Arena scratch = {0};
    const bool *is_earlier = graph_ancestors(&scratch, graph, inputs);
    Map last_nodes = {0};
    Allocation *found = NULL;
    for (size_t i = graph->nodes.count; i-- > 0 && !found;) {
        Node *node = graph->nodes.items[i];
        if (!node_is_memory(node) || node->work.allocation->size != bytes)
            continue;
        const Node *last = map_get(&last_nodes, node->work.allocation);
        if (!last)
            map_put(&scratch, &last_nodes, node->work.allocation, node);
        else if (node->work.kind == WORK_ALLOCATE && last->work.kind == WORK_FREE && is_earlier[last->index])
            found = node->work.allocation;
    }
    arena_free(&scratch);
    return found;
}

Status memory_allocation_node(const Graph *graph, const EdgeVec *inputs, size_t bytes, Work *work) {
    Allocation *allocation = find_reusable(graph, inputs, bytes);
    if (!allocation) {
        Status status = memory_allocate(MEMORY_DEVICE, bytes, pool_of_graphs(), &allocation);
        if (status)
            return status;
        allocation->live = false;
    }
    *work = work_of_allocation(WORK_ALLOCATE, allocation);
    return STATUS_OK;
}

Status memory_free_node(const Graph *graph, void *base, Work *work) {
    Allocation *allocation = memory_find_base(base);
    if (!allocation || allocation->pool != pool_of_graphs() || is_freed_last(graph, allocation))
        return ERROR_INVALID_VALUE;
    *work = work_of_allocation(WORK_FREE, allocation);
    return STATUS_OK;
}

Status memory_allocate_async(Stream *stream, Pool *pool, size_t bytes, void **base) {
    *base = NULL;
    if (!bytes)
        return STATUS_OK;
    if (stream->capture) {
        Work work;
        Status status = memory_allocation_node(stream->capture->graph, &stream->frontier, bytes, &work)
                            ?: capture_add(stream, work);
        if (!status)
            *base = work.allocation->base;
        return status;
    }
    Allocation *allocation;
    Status status = memory_allocate(pool->kind, bytes, pool, &allocation);
    if (status == ERROR_OUT_OF_MEMORY && !stream_is_idle(stream)) /* Frees may be waiting in the stream. */
        status = stream_synchronize(stream) ?: memory_allocate(pool->kind, bytes, pool, &allocation);
    if (!status)
        *base = allocation->base;
    return status;
}

Status memory_free_async(Stream *stream, void *base) {
    Work work;
    if (!base)
        return STATUS_OK;
    if (stream->capture)
        return memory_free_node(stream->capture->graph, base, &work) ?: capture_add(stream, work);
    Status status = stream_prepare(stream);
    if (status)
        return status;
    Allocation *allocation = memory_find_base(base);
    if (!allocation || !allocation->live || (allocation->kind == MEMORY_HOST && !allocation->pool))
        return check_free(base, false);
    if (!fence_passed(queue_end(stream->queue)))
        queue_push(stream->queue, work_of_allocation(WORK_FREE, allocation));
    allocation_end(allocation);
    return STATUS_OK;
}
