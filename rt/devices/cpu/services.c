/* The services that neither wait nor print: failures, clocks and the device heap. */
#include "core/tools.h"
#include "devices/cpu/quarantine.h"
#include "devices/cpu/worker.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

EXPORT void ocelot_rt_assert_fail(const char *condition, const char *file, uint32_t line, const char *function) {
    kernel_probe_stack();
    const uint32_t *block = ocelot_rt_thread->block->ctaid, *thread = ocelot_rt_thread->place.tid;
    char *message;
    if (asprintf(&message, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
                 function, block[0], block[1], block[2], thread[0], thread[1], thread[2], condition) >= 0) {
        fputs(message, stderr);
        free(message);
    }
    device_fail(&cpu_device, ERROR_ASSERT);
    kernel_leave();
}

EXPORT void ocelot_rt_trap(void) {
    kernel_fail(ERROR_LAUNCH_FAILED, "trap");
}

EXPORT uint64_t ocelot_rt_clock(void) {
    return monotonic_ns();
}

EXPORT uint64_t ocelot_rt_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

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
