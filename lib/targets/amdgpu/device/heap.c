/* malloc and free, with no lock, which lanes in lockstep could not share. Blocks come in four sizes for each power of
 * two. A freed block serves only its own size again. */
#include "targets/amdgpu/device/device.h"

#include <ocelot/gpu_abi.h>

enum { UNIT_BYTES = 16, STEP_BITS = 2, SIZE_CLASSES = 32 << STEP_BITS };

/* What stands before each block. Places and sizes count units. */
typedef struct Header {
    _Alignas(UNIT_BYTES) uint32_t size_class;
    uint32_t next_free;
} Header;

typedef struct Heap {
    OcelotHeap shared;
    uint64_t used;
    /* The place of the first free block, under a count of changes that tells a stale view from the current one. */
    uint64_t free_lists[SIZE_CLASSES];
} Heap;

Heap *heap __asm__(OCELOT_HEAP_SYMBOL);

void *allocate(uint64_t bytes) NAMED("malloc");
void deallocate(void *memory) NAMED("free");

static bool replace(uint64_t *word, uint64_t *old, uint64_t replacement) {
    return __scoped_atomic_compare_exchange_n(word, old, replacement, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE,
                                              __MEMORY_SCOPE_DEVICE);
}

static uint64_t current(const uint64_t *word) {
    return __scoped_atomic_load_n(word, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}

static uint64_t list_after(uint64_t old, uint32_t first) {
    return ((old >> 32) + 1) << 32 | first;
}

static Header *header_at(uint32_t place) {
    return (Header *)heap + place;
}

static Header *reuse(uint64_t *list) {
    uint64_t old = current(list);
    while ((uint32_t)old && !replace(list, &old, list_after(old, header_at((uint32_t)old)->next_free)))
        continue;
    return (uint32_t)old ? header_at((uint32_t)old) : 0;
}

static Header *carve(uint64_t units) {
    const uint64_t start = sizeof(Heap) / UNIT_BYTES, capacity = heap->shared.capacity / UNIT_BYTES;
    uint64_t used = current(&heap->used);
    do {
        if (start + used + units > (capacity < UINT32_MAX ? capacity : UINT32_MAX))
            return 0;
    } while (!replace(&heap->used, &used, used + units));
    return header_at((uint32_t)(start + used));
}

CALLED void *allocate(uint64_t bytes) {
    if (!heap || heap->shared.capacity < sizeof(Heap) || bytes / UNIT_BYTES >= UINT32_MAX)
        return 0;
    uint32_t last_unit = (uint32_t)((bytes ? bytes - 1 : 0) / UNIT_BYTES);
    uint32_t shift = 31 - (uint32_t)__builtin_clz(last_unit >> STEP_BITS | 1), steps = last_unit >> shift;
    uint32_t size_class = (shift << STEP_BITS) + steps;
    Header *header = reuse(&heap->free_lists[size_class]) ?: carve(1 + ((uint64_t)(steps + 1) << shift));
    if (!header)
        return 0;
    header->size_class = size_class;
    return header + 1;
}

CALLED void deallocate(void *memory) {
    if (!memory)
        return;
    Header *header = (Header *)memory - 1;
    uint64_t *list = &heap->free_lists[header->size_class], old = current(list);
    do
        header->next_free = (uint32_t)old;
    while (!replace(list, &old, list_after(old, (uint32_t)(header - header_at(0)))));
}
