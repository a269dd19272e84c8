// Every block runs once, with the default floating-point mode. Each worker starts blocks in rising order if it is
// alone or if they may wait.
// RUN: %handmade && %t && env OCELOT_THREADS=1 %t alone
#include "handmade.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { MOST = 100000, DEFAULT_MXCSR = 0x1F80, FLUSH_AND_TRUNCATE = 0xFFC0, EXCEPTION_FLAGS = 0x3F };

static atomic_uint runs[MOST], workers_seen;
static unsigned workers;
static bool must_rise;

static void count(OcelotThread *thread) {
    static _Thread_local uint32_t last_grid, last_index;
    const OcelotBlock *b = thread->block;
    uint32_t index = b->ctaid[0] + b->nctaid[0] * (b->ctaid[1] + b->nctaid[1] * b->ctaid[2]);
    EXPECT(b->ctaid[0] < b->nctaid[0] && b->ctaid[1] < b->nctaid[1] && b->smid < b->nsmid);
    EXPECT(!must_rise || b->gridid != last_grid || index > last_index);
    EXPECT((_mm_getcsr() & ~EXCEPTION_FLAGS) == DEFAULT_MXCSR);
    last_grid = b->gridid, last_index = index;
    runs[index]++;
}

/* Ends only if there are as many workers as blocks. */
static void meet(OcelotThread *thread) {
    EXPECT(thread->block->nsmid == workers);
    for (workers_seen++; workers_seen < workers;)
        sched_yield();
}

static const OcelotModule *vector_module(void (*entry)(OcelotThread *)) {
    return module_of(&(OcelotVariant){entry, OCELOT_TIER_VECTOR, OCELOT_LAYOUT_ROWS, 8, 1, .needs_warps = 0}, 1);
}

int main(int argc, char **argv) {
    (void)argv;
    alarm(60);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    workers = argc > 1 ? 1 : (unsigned)CPU_COUNT(&cores);
    EXPECT(run(vector_module(meet), (OcelotDim){workers, 1, 1}, (OcelotDim){1, 1, 1}) == OCELOT_OK);

    const OcelotModule *modules[] = {
        vector_module(count),
        module_of(&(OcelotVariant){count, OCELOT_TIER_WARP, OCELOT_LAYOUT_ROWS, 32, 1, .may_wait = 1}, 1)};
    const OcelotDim grids[] = {{1, 1, 1}, {2, 1, 1}, {17, 1, 1}, {MOST, 1, 1}, {1, 999, 1}, {3, 7, 1000}, {5, 1, 3}};
    _mm_setcsr(FLUSH_AND_TRUNCATE);
    for (size_t i = 0; i < 4 * COUNT_OF(grids); i++) {
        OcelotDim grid = grids[i % COUNT_OF(grids)];
        memset(runs, 0, sizeof runs);
        bool may_wait = i / COUNT_OF(grids) == 3;
        must_rise = may_wait || workers == 1;
        EXPECT(run(modules[may_wait], grid, (OcelotDim){8, 1, 1}) == OCELOT_OK);
        for (unsigned block = 0; block < MOST; block++)
            EXPECT(runs[block] == (block < grid.x * grid.y * grid.z));
    }
    EXPECT((_mm_getcsr() & ~EXCEPTION_FLAGS) == FLUSH_AND_TRUNCATE);
}
