/* A space is made of zones, each of them one mapping:
 *
 *     | guard | margin | blocks and the gaps between them | margin | not yet used | guard |
 *                      ^ body                                      ^ open_end
 *
 * Many programs read or write a little outside an array and get away with it on a GPU, so the margins and gaps can be
 * accessed. An access that is farther off faults. */
#include "devices/cpu/memory/space.h"

#include "devices/cpu/cpu.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    MARGIN_BYTES = 1 << 20,
    GUARD_BYTES = 1 << 30,
    MIN_BODY_BYTES = 1 << 30,
    /* Of a limit on the process's addresses. */
    GUARD_SHARE_OF_LIMIT = 256,
    BODY_SHARE_OF_LIMIT = 32,
    /* Faulting pages in costs more than most kernels, so some free ones are kept. */
    MIN_DIRTY_BYTES = 16 << 20,
    DIRTY_SHARE_OF_MEMORY = 16,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
};

typedef struct Zone {
    LIST_ENTRY(Zone) link;
    char *base, *body, *open_end;
    size_t bytes;
    bool is_scarce; /* The host may need its addresses. Otherwise it stays, so that stale pointers are known. */
} Zone;

static char *round_up(const char *address, size_t alignment) {
    return (char *)align_up((uintptr_t)address, alignment);
}

static char *round_down(char *address, size_t alignment) {
    return address - (uintptr_t)address % alignment;
}

/* Zones */

static Span *map_zone(Space *space, size_t body_bytes, size_t guard_bytes, bool is_scarce) {
    size_t edge = align_up(guard_bytes, PAGE_BYTES) + MARGIN_BYTES + HUGE_PAGE_BYTES;
    size_t bytes = align_up(body_bytes, PAGE_BYTES) + 2 * edge;
    char *base = mmap(NULL, bytes, PROT_NONE, ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return NULL;
    if (space->has_huge_pages)
        madvise(base, bytes, MADV_HUGEPAGE);
    char *body = round_down(base + edge, HUGE_PAGE_BYTES);
    Zone *zone = NEW(Zone);
    *zone = (Zone){.base = base, .body = body, .open_end = body - MARGIN_BYTES, .bytes = bytes, .is_scarce = is_scarce};
    LIST_INSERT_HEAD(&space->zones, zone, link);
    Span *span = span_create(zone, body, body_bytes);
    spans_add(&space->clean, span);
    return span;
}

static void unmap_zone(Zone *zone) {
    munmap(zone->base, zone->bytes);
    LIST_REMOVE(zone, link);
    free(zone);
}

/* Under a limit the body holds a whole number of blocks, since more of this size are likely to follow. */
static Span *add_zone(Space *space, size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    size_t guard = min_size(limit.rlim_cur / GUARD_SHARE_OF_LIMIT, GUARD_BYTES), body = MIN_BODY_BYTES;
    bool is_scarce = guard < GUARD_BYTES;
    if (is_scarce)
        body = align_up(limit.rlim_cur / BODY_SHARE_OF_LIMIT, bytes);
    while (body < bytes)
        body *= 2;
    return map_zone(space, body, guard, is_scarce) ?: map_zone(space, bytes, 0, true);
}

static char *end_of_margin(const char *end) {
    return round_up(end + MARGIN_BYTES, HUGE_PAGE_BYTES);
}

static bool open_up_to(Zone *zone, char *end) {
    if (end <= zone->open_end)
        return true;
    if (mprotect(zone->open_end, (size_t)(end - zone->open_end), PROT_READ | PROT_WRITE) != 0)
        return false;
    zone->open_end = end;
    return true;
}

/* Giving pages back */

/* MADV_DONTNEED may leave tables of small pages behind, where no huge page can then go. */
static void map_anew(char *start, const char *end, int protection) {
    size_t bytes = (size_t)(end - start);
    if (start < end && mmap(start, bytes, protection, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        madvise(start, bytes, MADV_HUGEPAGE);
}

/* Pages that the span shares with clean neighbours go too. */
static void clean(Space *space, Span *span) {
    Zone *zone = span->whole;
    size_t page_bytes = space->has_huge_pages ? HUGE_PAGE_BYTES : PAGE_BYTES;
    char *start = round_down(span->base, page_bytes), *end = round_up(span_end(span), page_bytes);
    spans_add(&space->clean, span);
    if (start < span->base)
        start = round_up(span->base, PAGE_BYTES);
    if (end > span_end(span))
        end = round_down(span_end(span), PAGE_BYTES);
    if (!space->has_huge_pages) {
        if (start < end)
            madvise(start, (size_t)(end - start), MADV_DONTNEED);
        return;
    }
    if (zone->is_scarce && span_is_whole(span)) {
        free(spans_remove(span));
        unmap_zone(zone);
        return;
    }
    if (!span->above && end_of_margin(span->base) < zone->open_end) {
        map_anew(end_of_margin(span->base), zone->open_end, PROT_NONE);
        zone->open_end = end_of_margin(span->base);
    }
    map_anew(start, end < zone->open_end ? end : zone->open_end, PROT_READ | PROT_WRITE);
}

static void clean_down_to(Space *space, size_t dirty_bytes) {
    while (space->dirty.bytes > dirty_bytes)
        clean(space, spans_remove(space->dirty.oldest));
}

void space_trim(Space *space) {
    clean_down_to(space, 0);
    space->allowance = 0;
}

/* Blocks */

/* Eight to each power of two. */
static size_t *freed_of_size(Space *space, size_t bytes) {
    int shift = 60 - __builtin_clzll(bytes | 8);
    return &space->freed[(size_t)shift * 8 + (bytes >> shift)];
}

/* The bytes to pass over, so that a block does not cross into the next slab. */
static size_t skip_for(const Space *space, const Span *span, size_t bytes) {
    size_t rest = HUGE_PAGE_BYTES - (uintptr_t)span->base % HUGE_PAGE_BYTES;
    return space->has_slabs && rest < bytes ? rest : 0;
}

static Span *find_room(const Space *space, const SpanSet *set, size_t bytes) {
    Span *span = spans_best_fit(set, bytes);
    return span && skip_for(space, span, bytes) + bytes > span->bytes ? spans_best_fit(set, 2 * bytes) : span;
}

char *space_allocate(Space *space, size_t bytes, size_t offset) {
    Span *room = find_room(space, &space->dirty, bytes) ?: find_room(space, &space->clean, bytes);
    if (!room && !(room = add_zone(space, bytes)))
        return NULL;
    size_t skip = skip_for(space, room, bytes);
    if (!open_up_to(room->whole, end_of_margin(room->base + skip + bytes)))
        return NULL;
    SpanSet *set = room->set;
    Span *skipped = skip ? span_cut(room, skip) : NULL, *span = span_cut(room, bytes);
    if (skipped)
        spans_add(set, skipped);
    size_t *freed = freed_of_size(space, bytes), repeated = min_size(*freed, bytes);
    *freed -= repeated;
    if (set == &space->clean)
        space->allowance += repeated;
    map_put(&space->arena, &space->blocks, span->base + offset, span);
    return span->base + offset;
}

Span *space_find(const Space *space, const void *block) {
    return map_get(&space->blocks, block);
}

static Span *forget_block(Space *space, const void *block) {
    Span *span = space_find(space, block);
    map_remove(&space->blocks, block);
    return span;
}

void space_release(Space *space, const void *block) {
    Span *span = forget_block(space, block);
    *freed_of_size(space, span->bytes) += span->bytes;
    spans_add(&space->dirty, span);
    clean_down_to(space,
                  min_size(MIN_DIRTY_BYTES + space->allowance, cpu_device.info.memory_bytes / DIRTY_SHARE_OF_MEMORY));
}

void space_discard(Space *space, const void *block) {
    clean(space, forget_block(space, block));
}

static void release_span(void *span, void *space) {
    spans_add(&((Space *)space)->dirty, span);
}

void space_release_all(Space *space) {
    map_each(&space->blocks, release_span, space);
    space->blocks = (Map){0};
    arena_free(&space->arena);
    space_trim(space);
}

bool space_holds(const Space *space, const void *address) {
    list_each(zone, &space->zones)
        if ((uintptr_t)address - (uintptr_t)zone->base < zone->bytes)
            return true;
    return false;
}
