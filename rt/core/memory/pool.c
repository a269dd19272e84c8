/* A pool takes chunks from its device and cuts allocations from them. A free that its queue has yet to reach puts the
 * span in that queue's backlog, stamped with the dead Allocation, which the queue lets go of when it gets there. Until
 * then the span serves only work that comes after the free.
 *
 * The tools follow each allocation by its address, so under them each has memory of its own. */
#include "core/memory/pool.h"

#include "core/graph/capture.h"
#include "core/memory/device_memory.h"
#include "core/tools.h"
#include "core/transfer/timed_wait.h"

#include <search.h>
#include <stdlib.h>

enum {
    /* A small allocation that lives long would hold a large chunk. */
    MAX_CHUNK_FACTOR = 8,
    SMALL_CHUNK_BYTES = 64 << 10,
    GROWTH_SHARE = 4,
    /* Arrays that a kernel walks in step must start in different sets of the caches. */
    STAGGER_BYTES = PAGE_BYTES + DEVICE_ALIGNMENT,
};

typedef struct Chunk {
    char *base;
    size_t bytes;
    Pool *pool;
} Chunk;

/* A span for a new allocation, and the free that it must come after. */
typedef struct Offer {
    Span *span;
    Fence after;
} Offer;

static LIST_HEAD(, Pool) pools;
static void *chunks; /* A tsearch() tree. */
/* Those whose frees are pending, oldest first. */
static TAILQ_HEAD(, Allocation) dying = TAILQ_HEAD_INITIALIZER(dying);

/* Accounts */

static void note_peaks(Pool *pool) {
    pool->peak_used = max_size(pool->peak_used, pool->used);
    pool->peak_reserved = max_size(pool->peak_reserved, pool->reserved);
}

static void collect_pool(Pool *pool) {
    if (!pool->destroyed || pool->allocations)
        return;
    LIST_REMOVE(pool, link);
    arena_free(&pool->arena);
    free(pool);
}

Pool *pool_create(Device *device, MemoryKind kind, size_t limit) {
    Pool *pool = NEW(Pool);
    *pool = (Pool){.device = device, .kind = kind, .limit = limit, .reuse_policies = {1, 1, 1}};
    LIST_INSERT_HEAD(&pools, pool, link);
    handle_set(pool, HANDLE_POOL);
    return pool;
}

void pool_destroy(Pool *pool) {
    handle_set(pool, HANDLE_NONE);
    pool->destroyed = true;
    pool->release_threshold = 0;
    pool_trim_all(pool->device, false);
    collect_pool(pool);
}

Pool *pool_of_graphs(void) {
    static Pool pool = {.kind = MEMORY_DEVICE};
    return &pool;
}

void pool_charge(Pool *pool, size_t bytes) {
    pool->allocations++;
    pool->used += bytes;
    pool->reserved += bytes;
    note_peaks(pool);
}

void pool_refund(Pool *pool, size_t bytes) {
    pool->allocations--;
    pool->used -= bytes;
    pool->reserved -= bytes;
    collect_pool(pool);
}

/* Chunks */

/* Chunks that overlap are equal. */
static int compare_chunks(const void *left, const void *right) {
    const Chunk *a = left, *b = right;
    return ((uintptr_t)a->base >= (uintptr_t)b->base + b->bytes) -
           ((uintptr_t)a->base + a->bytes <= (uintptr_t)b->base);
}

Device *pool_device_of(const void *address) {
    Chunk **found = (Chunk **)tfind(&(Chunk){(char *)address, 1, NULL}, &chunks, compare_chunks);
    return found && (*found)->pool->kind == MEMORY_DEVICE ? (*found)->pool->device : NULL;
}

static Status add_chunk(Pool *pool, size_t bytes, Span **span) {
    void *base;
    Status status = device_memory_allocate(pool->device, pool->kind, bytes, &base);
    if (status)
        return status;
    Chunk *chunk = NEW(Chunk);
    *chunk = (Chunk){base, bytes, pool};
    tsearch(chunk, &chunks, compare_chunks);
    pool->reserved += bytes;
    spans_add(&pool->spare, *span = span_create(chunk, base, bytes));
    return STATUS_OK;
}

static void release_chunk(Pool *pool, Span *span) {
    spans_remove(span);
    tdelete(span->whole, &chunks, compare_chunks);
    pool->reserved -= span->bytes;
    device_memory_release(pool->device, pool->kind, span->bytes, span->base);
    free(span->whole);
    free(span);
}

/* Releases spare chunks until at most so much is reserved. */
static void trim(Pool *pool, size_t bytes) {
    for (Span *span = pool->spare.oldest, *next; span && pool->reserved > bytes; span = next) {
        next = span->newer;
        release_chunk(pool, span);
    }
}

void pool_trim_to(Pool *pool, size_t kept_bytes) {
    for (Span *span = pool->spare.oldest, *next; span; span = next) {
        next = span->newer;
        if (pool->reserved - span->bytes >= kept_bytes)
            release_chunk(pool, span);
    }
    if (pool->device->ops->trim)
        pool->device->ops->trim();
    else if (device_memory_can_flush(pool->device))
        device_memory_flush(pool->device);
}

void pool_trim_all(const Device *device, bool is_short) {
    list_each(pool, &pools)
        if (pool->device == device)
            trim(pool, is_short ? 0 : pool->release_threshold);
}

static void make_available(Pool *pool, Span *span) {
    spans_add(&pool->gaps, span);
    if (span_is_whole(span))
        spans_add(&pool->spare, spans_remove(span));
}

/* Freeing */

static void add_to_backlog(Pool *pool, Span *span, const Allocation *dead) {
    SpanSet *backlog = map_get(&pool->backlogs, dead->freed.queue);
    if (!backlog)
        map_put(&pool->arena, &pool->backlogs, dead->freed.queue, backlog = NEW(SpanSet));
    size_t before = backlog->bytes;
    spans_add(&pool->gaps, span); /* For the free neighbours. */
    spans_add(backlog, spans_remove(span));
    span->stamp = (uintptr_t)dead;
    pool->used += backlog->bytes - before - dead->size;
}

static void catch_up(Pool *pool, const Allocation *dead) {
    SpanSet *backlog = map_get(&pool->backlogs, dead->freed.queue);
    if (!backlog)
        return;
    while (backlog->oldest && backlog->oldest->stamp == (uintptr_t)dead) {
        pool->used -= backlog->oldest->bytes;
        make_available(pool, spans_remove(backlog->oldest));
    }
    if (!backlog->oldest) {
        map_remove(&pool->backlogs, dead->freed.queue);
        free(backlog);
    }
}

void pool_collect(Allocation *allocation) {
    Pool *pool = allocation->pool;
    if (allocation->freed.queue)
        TAILQ_REMOVE(&dying, allocation, dying_link);
    if (!allocation->is_in_chunk) {
        if (pool)
            pool_refund(pool, allocation->is_trimmed ? 0 : allocation->size);
        return;
    }
    if (allocation->span) {
        pool->used -= allocation->size;
        make_available(pool, allocation->span);
    } else {
        catch_up(pool, allocation);
    }
    /* While a GPU is busy, what is trimmed would serve nobody. */
    if (!pool->device->ops->has_driver || pool->destroyed)
        trim(pool, pool->release_threshold);
    pool->allocations--;
    collect_pool(pool);
}

void allocation_end_in(Queue *queue, Allocation *allocation) {
    queue_push_wait(queue, allocation->born);
    if (!fence_passed(queue_end(queue))) {
        Fence freed = queue_push(queue, work_of_allocation(WORK_FREE, allocation));
        if (allocation->pool != pool_of_graphs()) {
            allocation->freed = freed;
            TAILQ_INSERT_TAIL(&dying, allocation, dying_link);
        }
        if (allocation->span) {
            add_to_backlog(allocation->pool, allocation->span, allocation);
            allocation->span = NULL;
            allocation_give_back(allocation);
        }
    }
    allocation_end(allocation);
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
    allocation_end_in(stream->queue, allocation);
    return STATUS_OK;
}

/* The first pending free of the device's memory that comes after this serial, in one queue or with NULL in any. */
static Fence next_free(const Device *device, const Queue *queue, uint64_t serial) {
    const Allocation *allocation;
    TAILQ_FOREACH(allocation, &dying, dying_link)
        if (allocation->context->device == device && allocation->freed.serial > serial &&
            (!queue || allocation->freed.queue == queue) && !fence_passed(allocation->freed))
            return allocation->freed;
    return (Fence){0};
}

bool pool_wait_for_free(const Device *device) {
    for (Fence fence = {0}; (fence = next_free(device, NULL, fence.serial)).queue;)
        if (fence_wait_unless_stuck(fence))
            return true;
    return false;
}

/* Allocating */

typedef struct Search {
    size_t bytes, max_chunk_bytes;
    Offer best;
} Search;

static void consider(Search *search, Span *span, Fence after) {
    if (span && ((const Chunk *)span->whole)->bytes <= search->max_chunk_bytes &&
        (!search->best.span || span->bytes < search->best.span->bytes))
        search->best = (Offer){span, after};
}

static void search_backlog(Search *search, const SpanSet *backlog, uint64_t last_serial) {
    Span *span = backlog ? spans_best_fit(backlog, search->bytes) : NULL;
    Fence freed = span ? ((const Allocation *)span->stamp)->freed : (Fence){0};
    if (freed.serial <= last_serial)
        consider(search, span, freed);
}

static void search_whole_backlog(void *backlog, void *search) {
    search_backlog(search, backlog, UINT64_MAX);
}

/* Looks for what the queue can use without waiting any longer than it does. */
static Offer find_ordered(const Pool *pool, const Queue *queue, size_t bytes, size_t max_chunk_bytes) {
    Search search = {.bytes = bytes, .max_chunk_bytes = max_chunk_bytes};
    search_whole_backlog(map_get(&pool->backlogs, queue), &search);
    const Fence *followed = queue_followed(queue);
    for (size_t i = 0; i < MAX_FOLLOWED && pool->reuse_policies[REUSE_FOLLOWED]; i++)
        if (followed[i].queue)
            search_backlog(&search, map_get(&pool->backlogs, followed[i].queue), followed[i].serial);
    consider(&search, spans_best_fit(&pool->gaps, bytes), (Fence){0});
    consider(&search, spans_best_fit(&pool->spare, bytes), (Fence){0});
    return search.best;
}

static Offer find_by_waiting(const Pool *pool, Queue *queue, size_t bytes) {
    Search search = {.bytes = bytes, .max_chunk_bytes = SIZE_MAX};
    if (pool->reuse_policies[REUSE_BY_WAITING])
        map_each(&pool->backlogs, search_whole_backlog, &search);
    queue_push_wait(queue, search.best.after);
    return search.best;
}

static bool is_within_limit(const Pool *pool, size_t bytes, size_t freed_bytes) {
    return !pool->limit || pool->used - freed_bytes <= pool->limit - bytes;
}

static void count_backlog(void *backlog, void *bytes) {
    *(size_t *)bytes += ((const SpanSet *)backlog)->bytes;
}

/* Whether there is room once all pending frees are done. Under the tools, the accounts show that only then. */
static bool could_fit(const Pool *pool, size_t bytes) {
    size_t pending = tools ? pool->used : 0;
    if (pool->limit)
        map_each(&pool->backlogs, count_backlog, &pending);
    return bytes <= (pool->limit ?: SIZE_MAX) && is_within_limit(pool, bytes, pending);
}

static void follow_backlog(void *backlog, void *queue) {
    const Span *last = ((const SpanSet *)backlog)->newest;
    if (last)
        queue_push_wait(queue, ((const Allocation *)last->stamp)->freed);
}

/* Pending frees that are too small one by one may be enough together, and a GPU would map their pages anew. So the
 * limit counts only what is still in use when the queue comes to the new allocation. */
static bool make_way(const Pool *pool, Queue *queue, size_t bytes) {
    const SpanSet *own = map_get(&pool->backlogs, queue);
    if (is_within_limit(pool, bytes, own ? own->bytes : 0))
        return true;
    if (!pool->reuse_policies[REUSE_BY_WAITING] || !could_fit(pool, bytes))
        return false;
    map_each(&pool->backlogs, follow_backlog, queue);
    return true;
}

/* A free that falls just short suggests that the sizes are growing, and the next ones should fit. */
static size_t room_to_grow(const Pool *pool, const Queue *queue, size_t bytes) {
    const SpanSet *backlog = map_get(&pool->backlogs, queue);
    const Span *near = backlog && !pool->limit ? spans_best_fit(backlog, bytes / 2) : NULL;
    return near && near->bytes < bytes ? align_up(bytes / GROWTH_SHARE, DEVICE_ALIGNMENT) : 0;
}

static Status grow(Pool *pool, const Queue *queue, size_t bytes, Span **span) {
    if (device_memory_can_flush(pool->device)) { /* The spare chunks are of the wrong sizes. */
        trim(pool, 2 * pool->peak_used);
        device_memory_flush(pool->device);
    }
    if (pool->limit)
        trim(pool, pool->limit - min_size(bytes, pool->limit));
    size_t extra = room_to_grow(pool, queue, bytes);
    return extra && add_chunk(pool, bytes + extra, span) == STATUS_OK ? STATUS_OK : add_chunk(pool, bytes, span);
}

static Status find_offer(Pool *pool, Queue *queue, size_t bytes, Offer *offer) {
    size_t whole = align_up(bytes, DEVICE_ALIGNMENT);
    *offer = find_ordered(pool, queue, whole, max_size(whole * MAX_CHUNK_FACTOR, SMALL_CHUNK_BYTES));
    if (offer->span)
        return STATUS_OK;
    bool is_full = !is_within_limit(pool, bytes, 0);
    Status status = is_full ? ERROR_OUT_OF_MEMORY : grow(pool, queue, whole, &offer->span);
    if (status != ERROR_OUT_OF_MEMORY)
        return status;
    *offer = find_ordered(pool, queue, whole, SIZE_MAX);
    if (!offer->span)
        *offer = find_by_waiting(pool, queue, whole);
    if (offer->span)
        return STATUS_OK;
    return is_full && make_way(pool, queue, bytes) ? grow(pool, queue, whole, &offer->span) : ERROR_OUT_OF_MEMORY;
}

static Span *cut(Pool *pool, Span *room, size_t bytes) {
    bytes = align_up(bytes, DEVICE_ALIGNMENT);
    if (bytes > SMALL_CHUNK_BYTES && !pool->limit)
        bytes = min_size(bytes + STAGGER_BYTES, room->bytes);
    if (room->set == &pool->spare)
        spans_add(&pool->gaps, spans_remove(room));
    else if (room->set != &pool->gaps)
        pool->used -= bytes;
    return span_cut(room, bytes);
}

static Status try_allocate(Pool *pool, Queue *queue, size_t bytes, Allocation **allocation) {
    if (tools)
        return check(is_within_limit(pool, bytes, 0), ERROR_OUT_OF_MEMORY)
                   ?: memory_allocate(pool->kind, bytes, pool, allocation);
    Offer offer;
    Status status = find_offer(pool, queue, bytes, &offer);
    if (status)
        return status;
    Span *span = cut(pool, offer.span, bytes);
    if (!(*allocation = memory_adopt(pool->kind, span->base, bytes, pool)))
        return ERROR_OUT_OF_MEMORY;
    (*allocation)->is_in_chunk = true;
    (*allocation)->span = span;
    (*allocation)->born = offer.after;
    pool->allocations++;
    pool->used += bytes;
    note_peaks(pool);
    return STATUS_OK;
}

/* The last resort is for the host to wait. Returns false if nothing has changed. */
static bool make_room(Pool *pool, const Queue *queue) {
    if (memory_reclaim(pool->device))
        return true;
    Fence own = next_free(pool->device, queue, 0);
    fence_wait(own);
    return own.queue || (pool->reuse_policies[REUSE_BY_WAITING] && pool_wait_for_free(pool->device));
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
    bool is_possible = could_fit(pool, bytes) && memory_could_hold(pool->device, pool->kind, bytes);
    Status status = check(is_possible, ERROR_OUT_OF_MEMORY) ?: stream_prepare(stream);
    if (status)
        return status;
    Queue *queue = stream->queue;
    Allocation *allocation;
    do
        status = try_allocate(pool, queue, bytes, &allocation);
    while (status == ERROR_OUT_OF_MEMORY && make_room(pool, queue));
    if (!status)
        *base = allocation->base;
    return status;
}
