/* Device memory, apart from the host's heap and with its bookkeeping elsewhere.
 *
 * Many programs read or write a little past an array and get away with it on a GPU. Here too such an access
 * lands in mapped memory, and damages nothing of the host's. */
#include "core/tools.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/quarantine.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    MARGIN_BYTES = 1 << 20,
    SLAB_BYTES = 16 << 20,
    SMALL_CLASSES = 11, /* Powers of two from DEVICE_ALIGNMENT up. */
    MAX_SMALL_BYTES = DEVICE_ALIGNMENT << (SMALL_CLASSES - 1),
    /* Arrays that a kernel walks in step must start in different sets of the first two caches. */
    STAGGER_BYTES = PAGE_BYTES + DEVICE_ALIGNMENT,
    STAGGER_STEPS = 16,
    /* Faulting pages in costs more than most kernels, so the last few large blocks are kept for reuse. */
    MAX_KEPT = 16,
    KEPT_SHARE_OF_MEMORY = 16,
};

typedef struct Span {
    char *base;
    size_t bytes;
} Span;

/* Where small blocks come from. */
typedef struct Slabs {
    Vec(char *) free[SMALL_CLASSES];
    Vec(Span) all;
    Span rest; /* Of the newest. */
} Slabs;

static Arena bookkeeping;
/* By whether they are shareable. A slab is shared as a whole, and a host's write to it would be lost as it moves. */
static Slabs slabs_of[2];
static Vec(SharedFile) shared_spans;
static Span kept[MAX_KEPT]; /* Oldest first. */
static size_t kept_count, kept_bytes;

char *map_pages(size_t bytes) {
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static size_t small_class(size_t bytes) {
    size_t class = 0;
    while ((size_t)DEVICE_ALIGNMENT << class < bytes)
        class++;
    return class;
}

static void *allocate_small(Slabs *slabs, size_t class) {
    if (slabs->free[class].count)
        return vec_pop(&slabs->free[class]);
    size_t bytes = (size_t)DEVICE_ALIGNMENT << class;
    if (bytes >= PAGE_BYTES)
        bytes += bytes >= (size_t)STAGGER_BYTES * STAGGER_STEPS / 2 ? STAGGER_BYTES : DEVICE_ALIGNMENT;
    if (slabs->rest.bytes < bytes) {
        char *pages = map_pages(SLAB_BYTES + 2 * MARGIN_BYTES);
        if (!pages)
            return NULL;
        slabs->rest = (Span){pages + MARGIN_BYTES, SLAB_BYTES};
        vec_push(&bookkeeping, &slabs->all, slabs->rest);
    }
    char *memory = slabs->rest.base;
    slabs->rest = (Span){memory + bytes, slabs->rest.bytes - bytes};
    return memory;
}

static size_t large_bytes(size_t bytes) {
    return align_up(bytes + STAGGER_BYTES * STAGGER_STEPS, HUGE_PAGE_BYTES);
}

/* Starts on a huge page, and has a margin of ordinary pages on both sides. */
static char *map_large(size_t bytes) {
    char *pages = map_pages(bytes + 2 * MARGIN_BYTES + HUGE_PAGE_BYTES);
    if (!pages)
        return NULL;
    char *base = (char *)align_up((uintptr_t)pages + MARGIN_BYTES, HUGE_PAGE_BYTES);
    size_t before = (size_t)(base - MARGIN_BYTES - pages);
    if (before)
        munmap(pages, before);
    munmap(base + bytes + MARGIN_BYTES, HUGE_PAGE_BYTES - before);
    madvise(base, bytes, MADV_HUGEPAGE);
    return base;
}

static void unmap_large(Span span) {
    munmap(span.base - MARGIN_BYTES, span.bytes + 2 * MARGIN_BYTES);
}

static Span take_kept(size_t index) {
    Span span = kept[index];
    memmove(&kept[index], &kept[index + 1], (--kept_count - index) * sizeof *kept);
    kept_bytes -= span.bytes;
    return span;
}

static char *obtain_large(size_t bytes) {
    for (size_t i = kept_count; i-- > 0;)
        if (kept[i].bytes == bytes)
            return take_kept(i).base;
    char *base;
    while (!(base = map_large(bytes)) && kept_count)
        unmap_large(take_kept(0));
    return base;
}

void *cpu_allocate(size_t bytes, bool shareable) {
    static size_t step;
    if (memory_is_isolated())
        return isolated_allocate(bytes);
    if (bytes <= MAX_SMALL_BYTES)
        return allocate_small(&slabs_of[shareable], small_class(bytes));
    char *base = obtain_large(large_bytes(bytes));
    return base ? base + step++ % STAGGER_STEPS * STAGGER_BYTES : NULL;
}

static Span large_span(void *memory, size_t bytes) {
    return (Span){(char *)memory - (uintptr_t)memory % HUGE_PAGE_BYTES, large_bytes(bytes)};
}

static Span span_holding(void *memory, size_t bytes) {
    if (memory_is_isolated())
        return (Span){memory, align_up(bytes, PAGE_BYTES)};
    vec_each(slab, &slabs_of[true].all)
        if ((uintptr_t)memory - (uintptr_t)slab->base < slab->bytes)
            return *slab;
    return large_span(memory, bytes);
}

static SharedFile *find_shared(Span span) {
    vec_each(file, &shared_spans)
        if (file->base == span.base)
            return file;
    return NULL;
}

Status cpu_share(void *memory, size_t bytes, SharedFile *file) {
    Span span = span_holding(memory, bytes);
    const SharedFile *known = find_shared(span);
    if (known) {
        *file = *known;
        return STATUS_OK;
    }
    Status status = shared_file_create(span.base, span.bytes, file);
    if (!status)
        vec_push(&bookkeeping, &shared_spans, *file);
    return status;
}

/* Returns false if the span is not shared. */
static bool unmap_shared(Span span) {
    SharedFile *file = find_shared(span);
    if (file) {
        shared_file_close(file);
        *file = vec_pop(&shared_spans);
    }
    return file;
}

void cpu_release(void *memory, size_t bytes, bool shareable) {
    if (memory_is_isolated()) {
        isolated_release(memory, bytes, unmap_shared(span_holding(memory, bytes)));
        return;
    }
    if (bytes <= MAX_SMALL_BYTES) {
        size_t class = small_class(bytes);
        vec_push(&bookkeeping, &slabs_of[shareable].free[class], memory);
        return;
    }
    Span span = large_span(memory, bytes);
    if (unmap_shared(span)) {
        munmap(span.base - MARGIN_BYTES, MARGIN_BYTES);
        munmap(span.base + span.bytes, MARGIN_BYTES);
        return;
    }
    size_t budget = cpu_device.info.memory_bytes / KEPT_SHARE_OF_MEMORY;
    if (span.bytes > budget) {
        unmap_large(span);
        return;
    }
    while (kept_count == MAX_KEPT || kept_bytes + span.bytes > budget)
        unmap_large(take_kept(0));
    kept[kept_count++] = span;
    kept_bytes += span.bytes;
}
