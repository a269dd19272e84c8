/* Addresses for one kind of memory, far from everything else in the process. Its user keeps calls apart. */
#ifndef OCELOT_RT_DEVICES_CPU_MEMORY_SPACE_H
#define OCELOT_RT_DEVICES_CPU_MEMORY_SPACE_H

#include "common/support/map.h"
#include "core/memory/spans.h"

enum { HUGE_PAGE_BYTES = 2 << 20, SIZE_CLASSES = 64 * 8 };

/* It starts as {0}, but for the first two. */
typedef struct Space {
    bool has_huge_pages;
    /* No block crosses a multiple of HUGE_PAGE_BYTES, and the slabs between those are never mapped anew. */
    bool has_slabs;
    LIST_HEAD(, Zone) zones;
    SpanSet dirty, clean;       /* The first may still have pages. */
    size_t freed[SIZE_CLASSES]; /* Bytes that have not been asked for again. */
    size_t allowance;           /* How much more may be dirty, since the program tends to come back for it. */
    Arena arena;
    Map blocks; /* To their spans. */
} Space;

/* Returns the address `offset` bytes into a new span, or NULL. Spans are as aligned as all of their sizes are. */
char *space_allocate(Space *space, size_t bytes, size_t offset);
/* NULL unless the block is allocated. */
Span *space_find(const Space *space, const void *block);
void space_release(Space *space, const void *block);
/* The same, but with huge pages it also takes away whatever has been mapped over the span. */
void space_discard(Space *space, const void *block);

/* Gives the system all free pages. */
void space_trim(Space *space);
/* The same, after releasing every block. */
void space_release_all(Space *space);

/* Whether the address is the space's, in a block or not. */
bool space_holds(const Space *space, const void *address);

#endif
