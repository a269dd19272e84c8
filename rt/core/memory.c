#include "core/memory.h"

#include "core/capture.h"
#include "core/device.h"
#include "core/tools.h"
#include "support/map.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

static LIST_HEAD(, Allocation) allocations;
static void *by_address; /* A tsearch() tree. */

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    if ((uintptr_t)a->base < (uintptr_t)b->base)
        return (uintptr_t)b->base - (uintptr_t)a->base < a->size ? 0 : -1;
    return (uintptr_t)a->base - (uintptr_t)b->base < b->size ? 0 : 1;
}

Allocation *memory_find_within(const void *base, size_t bytes) {
    Allocation key = {.base = (char *)base, .size = bytes};
    Allocation **found = (Allocation **)tfind(&key, &by_address, compare_ranges);
    return found ? *found : NULL;
}

Allocation *memory_find(const void *address) {
    return memory_find_within(address, 1);
}

Allocation *memory_find_base(const void *address) {
    Allocation *allocation = memory_find(address);
    return allocation && allocation->base == address && allocation->owner == OWNER_RUNTIME ? allocation : NULL;
}

Allocation *memory_search(bool (*is_wanted)(const Allocation *allocation, const void *data), const void *data) {
    Allocation *allocation = LIST_FIRST(&allocations);
    while (allocation && !is_wanted(allocation, data))
        allocation = LIST_NEXT(allocation, link);
    return allocation;
}

Allocation *memory_borrow(Context *context, MemoryKind kind, MemoryOwner owner, void *base, size_t bytes) {
    Allocation *allocation = NEW(Allocation);
    *allocation = (Allocation){
        .context = context, .base = base, .alias = base, .size = bytes, .kind = kind, .owner = owner, .live = true};
    Allocation **entry = (Allocation **)tsearch(allocation, &by_address, compare_ranges);
    if (!entry || *entry != allocation) {
        free(allocation);
        return NULL;
    }
    static uint64_t last_serial;
    allocation->serial = ++last_serial;
    LIST_INSERT_HEAD(&allocations, allocation, link);
    tell_tools(allocated, allocation);
    return allocation;
}

Status memory_register(void *base, size_t bytes, unsigned flags) {
    Device *device = device_current();
    void *alias;
    Status status = check(!memory_find_within(base, bytes), ERROR_ALREADY_REGISTERED)
                        ?: device->ops->pin(device, base, bytes, &alias);
    if (status)
        return status;
    Allocation *allocation = memory_borrow(context_current(), MEMORY_HOST, OWNER_PROGRAM, base, bytes);
    if (!allocation) {
        device->ops->unpin(device, base);
        return ERROR_OUT_OF_MEMORY;
    }
    allocation->alias = alias;
    allocation->flags = flags;
    return STATUS_OK;
}

Status memory_unregister(void *base) {
    queue_wait_all(); /* The program may free the memory next. */
    Allocation *allocation = memory_find(base);
    if (!allocation || allocation->owner != OWNER_PROGRAM || allocation->base != base)
        return ERROR_NOT_REGISTERED;
    allocation_end(allocation);
    return STATUS_OK;
}

static void charge(Pool *pool, size_t bytes) {
    pool->used += bytes;
    pool->peak_used = max_size(pool->peak_used, pool->used);
    pool->peak_reserved = max_size(pool->peak_reserved, pool->used);
}

Status memory_allocate(MemoryKind kind, size_t bytes, Pool *pool, Allocation **allocation) {
    Context *context = context_current();
    if (pool && pool->device && pool->device != context->device)
        context = &pool->device->primary;
    Device *device = context->device;
    void *base;
    Status status = check(!pool || !pool->limit || bytes <= pool->limit - pool->used, ERROR_OUT_OF_MEMORY)
                        ?: device->ops->allocate(device, kind, bytes, &base);
    if (status)
        return status;
    /* The program may have unmapped registered memory that lay here without saying so. */
    for (Allocation *stale; (stale = memory_find_within(base, bytes));)
        allocation_end(stale);
    if (!(*allocation = memory_borrow(context, kind, OWNER_RUNTIME, base, bytes))) {
        device->ops->release(device, kind, bytes, base);
        return ERROR_OUT_OF_MEMORY;
    }
    device->used_bytes += bytes;
    (*allocation)->pool = pool;
    if (pool)
        charge(pool, bytes);
    return STATUS_OK;
}

Status memory_allocate_now(MemoryKind kind, size_t bytes, unsigned flags, void **base) {
    if (!base)
        return ERROR_INVALID_VALUE;
    *base = NULL;
    if (!bytes)
        return STATUS_OK;
    Allocation *allocation;
    Status status = capture_refuse_unsafe() ?: memory_allocate(kind, bytes, NULL, &allocation);
    if (!status) {
        allocation->flags = flags;
        *base = allocation->base;
    }
    return status;
}

static void collect_pool(Pool *pool) {
    if (pool->destroyed && !pool->used)
        free(pool);
}

static void give_back(Allocation *allocation) {
    Device *device = allocation->context->device;
    if (allocation->is_gone)
        return;
    allocation->is_gone = true;
    tell_tools(released, allocation);
    tdelete(allocation, &by_address, compare_ranges);
    LIST_REMOVE(allocation, link);
    if (allocation->owner == OWNER_ARRAY)
        munmap(allocation->base, allocation->size);
    if (allocation->owner == OWNER_PROGRAM)
        device->ops->unpin(device, allocation->base);
    if (allocation->owner == OWNER_RUNTIME) {
        device->ops->release(device, allocation->kind, allocation->size, allocation->base);
        device->used_bytes -= allocation->size;
    }
}

static void collect(Allocation *allocation) {
    if (allocation->live || allocation->references)
        return;
    give_back(allocation);
    if (allocation->pool) {
        allocation->pool->used -= allocation->size;
        collect_pool(allocation->pool);
    }
    shared_file_close(&allocation->imported);
    free(allocation);
}

void allocation_end(Allocation *allocation) {
    allocation->live = false;
    collect(allocation);
}

void allocation_release(Allocation *allocation) {
    allocation->references--;
    collect(allocation);
}

Status allocation_end_after_work(Allocation *allocation) {
    allocation->live = false;
    allocation->references++;
    Device *device = allocation->context->device;
    if (!allocation->pool)
        queue_wait_all();
    allocation_release(allocation);
    return device_observe(device);
}

static Status check_free(const void *base, bool is_valid) {
    if (!is_valid)
        tell_tools(refused_free, base);
    return valid(is_valid);
}

Status memory_free(void *base, bool host) {
    if (!base)
        return STATUS_OK;
    Allocation *allocation = memory_find_base(base);
    bool is_expected_kind = allocation && ((allocation->kind == MEMORY_HOST) == host || allocation->pool);
    return STEPS(check_free(base, is_expected_kind && allocation->live), capture_refuse_unsafe(),
                 allocation_end_after_work(allocation));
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

Status memory_count_free(Device *device, size_t *bytes) {
    if (device->ops->count_free_bytes)
        return device->ops->count_free_bytes(device, bytes);
    *bytes = device->info.memory_bytes - device->used_bytes;
    return STATUS_OK;
}

void memory_clear(const Context *context) {
    bool is_gpu = context->device != &cpu_device;
    tell_tools(clearing, context);
    for (Allocation *allocation = LIST_FIRST(&allocations), *next; allocation; allocation = next) {
        next = LIST_NEXT(allocation, link);
        bool lasts = allocation->owner == OWNER_MODULE || allocation->block || (allocation->pool && !is_gpu);
        if (allocation->context != context || lasts)
            continue;
        if (is_gpu) /* Its reset takes the memory, whatever still refers to it. */
            give_back(allocation);
        allocation_end(allocation);
    }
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
