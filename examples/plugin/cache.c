/* A plug-in that sends each launch's global accesses through a direct-mapped cache, and prints how many hit.
 *
 *     cc -O2 -shared -fPIC -I PREFIX/include cache.c -o cache.so
 *     ocelot run --plugin=cache.so,64 -- ./app       # a cache of 64 KiB
 */
#include <inttypes.h>
#include <ocelot/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 128, USUAL_KIB = 32, MAX_KIB = 1 << 20 };

/* Launches in different streams may take turns, and then share the cache and the counts. */
typedef struct Cache {
    uint64_t hits, misses;
    size_t line_count;
    uintptr_t lines[];
} Cache;

static void memory(void *data, const OcelotTraceThread *thread, const OcelotTraceAccess *access) {
    (void)thread;
    Cache *cache = data;
    if (access->space != OCELOT_SPACE_GLOBAL)
        return;
    uintptr_t line = (uintptr_t)access->address / LINE_BYTES, *slot = &cache->lines[line % cache->line_count];
    if (*slot == line)
        cache->hits++;
    else
        cache->misses++;
    *slot = line;
}

static void kernel_end(void *data, const OcelotTraceKernel *kernel) {
    Cache *cache = data;
    fprintf(stderr, "%s: %" PRIu64 " hits, %" PRIu64 " misses\n", kernel->name, cache->hits, cache->misses);
    cache->hits = cache->misses = 0;
    memset(cache->lines, 0, cache->line_count * sizeof *cache->lines);
}

int ocelot_plugin_init(OcelotPlugin *plugin, const char *argument) {
    char *rest = "";
    unsigned long kib = *argument ? strtoul(argument, &rest, 10) : USUAL_KIB;
    if (*rest || !kib || kib > MAX_KIB) {
        fprintf(stderr, "cache: expected a size from 1 to %d KiB instead of '%s'\n", MAX_KIB, argument);
        return 1;
    }
    size_t line_count = kib * 1024 / LINE_BYTES;
    Cache *cache = calloc(1, sizeof *cache + line_count * sizeof *cache->lines);
    if (!cache)
        return 1;
    cache->line_count = line_count;
    *plugin = (OcelotPlugin){.data = cache, .memory = memory, .kernel_end = kernel_end, .finish = free};
    return 0;
}
