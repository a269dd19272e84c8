/* The memory that the host allocates for the device: how blocks are laid out, and how they are shared. */
#include "core/tools.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/memory/quarantine.h"
#include "devices/cpu/memory/space.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAX_SMALL_BYTES = 512 << 10,
    /* Room for a slight overrun to miss the next block. */
    SLACK_SHARE = 16,
    /* Arrays that a kernel walks in step must start in different sets of the first two caches. */
    STAGGER_BYTES = PAGE_BYTES + DEVICE_ALIGNMENT,
    STAGGER_STEPS = 16,
    LARGE_ALIGNMENT = 64 << 10,
};

/* For small blocks and for large ones, by MemoryKind. A slab is shared as a whole, and a host's write to it would be
 * lost as it moves. Nor should an overrun of device memory hit what the host reads. */
static Space spaces[MEMORY_MANAGED + 1][2];

static Arena arena;
static Map shared_files; /* By their bases. */

char *map_pages(size_t bytes) {
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

#define each_space(space)                                                                                              \
    for (size_t kind_ = 0; kind_ < COUNT_OF(spaces); kind_++)                                                          \
        for (Space *space = spaces[kind_]; space < spaces[kind_] + COUNT_OF(*spaces); space++)

static Space *space_for(MemoryKind kind, size_t bytes) {
    Space *space = &spaces[kind][bytes > MAX_SMALL_BYTES];
    space->has_huge_pages = bytes > MAX_SMALL_BYTES;
    space->has_slabs = !space->has_huge_pages && kind == MEMORY_DEVICE;
    return space;
}

static char *place(MemoryKind kind, size_t bytes) {
    static size_t step;
    Space *space = space_for(kind, bytes);
    size_t padded = bytes + min_size(bytes / SLACK_SHARE, HUGE_PAGE_BYTES);
    if (bytes < PAGE_BYTES)
        return space_allocate(space, align_up(bytes, DEVICE_ALIGNMENT), 0);
    if (bytes <= MAX_SMALL_BYTES) /* An odd multiple staggers them. */
        return space_allocate(space, align_up(padded, DEVICE_ALIGNMENT) | DEVICE_ALIGNMENT, 0);
    return space_allocate(space, align_up(padded + (size_t)STAGGER_BYTES * STAGGER_STEPS, LARGE_ALIGNMENT),
                          step++ % STAGGER_STEPS * STAGGER_BYTES);
}

void cpu_trim(void) {
    each_space(space) space_trim(space);
}

static size_t dirty_bytes(void) {
    size_t bytes = 0;
    each_space(space) bytes += space->dirty.bytes;
    return bytes;
}

Status cpu_allocate(Device *device, MemoryKind kind, size_t bytes, void **memory) {
    if (bytes > device->info.memory_bytes - device->used_bytes)
        return ERROR_OUT_OF_MEMORY;
    if (memory_is_isolated())
        return check((*memory = isolated_allocate(bytes)), ERROR_OUT_OF_MEMORY);
    *memory = place(kind, bytes);
    if (!*memory || device->used_bytes + bytes + dirty_bytes() > device->info.memory_bytes)
        cpu_trim();
    return check(*memory || (*memory = place(kind, bytes)), ERROR_OUT_OF_MEMORY);
}

bool cpu_manages(const void *address) {
    each_space(space) if (space_holds(space, address)) return true;
    return false;
}

/* The pages that are shared along with a block. */
static Bytes pages_of(char *memory, size_t bytes) {
    if (memory_is_isolated())
        return (Bytes){memory, align_up(bytes, PAGE_BYTES)};
    if (bytes <= MAX_SMALL_BYTES)
        return (Bytes){memory - (uintptr_t)memory % HUGE_PAGE_BYTES, HUGE_PAGE_BYTES};
    const Span *span = space_find(space_for(MEMORY_DEVICE, bytes), memory);
    return (Bytes){span->base, span->bytes};
}

Status cpu_share(void *memory, size_t bytes, SharedFile *file) {
    Bytes pages = pages_of(memory, bytes);
    const SharedFile *known = map_get(&shared_files, pages.data);
    if (known) {
        *file = *known;
        return STATUS_OK;
    }
    Status status = shared_file_create((void *)pages.data, pages.size, file);
    if (!status) {
        SharedFile *kept = NEW(SharedFile);
        *kept = *file;
        map_put(&arena, &shared_files, kept->base, kept);
    }
    return status;
}

/* Returns false if the block has no file to itself. The pages stay, so that nothing of the host's takes their place. */
static bool close_file(MemoryKind kind, void *memory, size_t bytes) {
    if (kind != MEMORY_DEVICE || (bytes <= MAX_SMALL_BYTES && !memory_is_isolated()))
        return false;
    SharedFile *file = map_get(&shared_files, pages_of(memory, bytes).data);
    if (!file)
        return false;
    map_remove(&shared_files, file->base);
    file->base = NULL;
    shared_file_close(file);
    free(file);
    return true;
}

void cpu_release(Device *device, MemoryKind kind, size_t bytes, void *memory) {
    (void)device;
    bool was_shared = close_file(kind, memory, bytes);
    if (memory_is_isolated())
        isolated_release(memory, bytes, was_shared);
    else
        (was_shared ? space_discard : space_release)(space_for(kind, bytes), memory);
}
