/* The heap of kernels' malloc and free. */
#include "core/tools.h"
#include "devices/cpu/quarantine.h"
#include "devices/cpu/worker.h"

#include <search.h>
#include <stdlib.h>

typedef struct HeapBlock {
    size_t bytes;
    _Alignas(16) char data[];
} HeapBlock;

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static void *heap_blocks; /* A tsearch() tree, so that a bad free is known for what it is. */
static size_t heap_bytes;

static void free_block(void *block, size_t bytes) {
    (void)bytes;
    free(block);
}

static Quarantine freed_blocks = {.release = free_block, .max_bytes = 256 << 20};

/* If a thread of the parent held the lock, the tree may be half changed. The device has then failed. */
static void forget_parent(void) {
    if (pthread_mutex_trylock(&heap_lock))
        heap_blocks = NULL;
    heap_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static HeapBlock *add_heap_block(size_t bytes) {
    size_t limit = cpu_device.limits[LIMIT_HEAP];
    cpu_limit_is_fixed[LIMIT_HEAP] = true;
    if (bytes > limit || heap_bytes > limit - bytes)
        return NULL;
    HeapBlock *block = malloc(sizeof *block + bytes);
    if (!block || !tsearch(block, &heap_blocks, compare_addresses)) {
        free(block);
        return NULL;
    }
    block->bytes = bytes;
    heap_bytes += bytes;
    return block;
}

EXPORT void *ocelot_rt_malloc(uint64_t bytes) {
    kernel_probe_stack();
    pthread_mutex_lock(&heap_lock);
    HeapBlock *block = add_heap_block(bytes);
    pthread_mutex_unlock(&heap_lock);
    if (block && code_is_probed())
        tools->kernel_allocated(block->data, bytes, true);
    return block ? block->data : NULL;
}

EXPORT void ocelot_rt_free(void *memory) {
    if (!memory)
        return;
    kernel_probe_stack();
    HeapBlock *block = (HeapBlock *)((char *)memory - offsetof(HeapBlock, data));
    pthread_mutex_lock(&heap_lock);
    bool is_known = tdelete(block, &heap_blocks, compare_addresses);
    if (is_known) {
        heap_bytes -= block->bytes;
        if (memory_is_isolated())
            quarantine_add(&freed_blocks, block, block->bytes);
        else
            free(block);
    }
    pthread_mutex_unlock(&heap_lock);
    bool is_excused = code_is_probed() && tools->kernel_freed(memory, is_known);
    if (!is_known && !is_excused)
        kernel_fail(ERROR_ILLEGAL_ADDRESS, "free of %p, which malloc did not return or is already freed", memory);
}

void cpu_reset_heap(void) {
    pthread_mutex_lock(&heap_lock);
    tdestroy(heap_blocks, free);
    heap_blocks = NULL;
    heap_bytes = 0;
    pthread_mutex_unlock(&heap_lock);
}
