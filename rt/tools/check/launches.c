/* A launch that gives too little dynamic shared memory. That is one mistake, however many accesses overrun. */
#include "common/support/text.h"
#include "tools/check/checker.h"

typedef struct Shortfall {
    Party first;
    const char *access; /* What that one did. */
    size_t needed_bytes;
} Shortfall;

void note_shortfall(const TracedThread *thread, const TracedAccess *access, size_t needed_bytes) {
    TracedLaunch *launch = thread->block->launch;
    Shortfall **shortfall = &checked_launch(launch)->shortfall;
    if (!checked_block(thread->block)->is_chosen)
        return;
    if (!*shortfall) {
        *shortfall = arena_new(&launch->arena, Shortfall);
        **shortfall = (Shortfall){party_of(thread), describe_access(&launch->arena, thread, access), 0};
    }
    (*shortfall)->needed_bytes = max_size((*shortfall)->needed_bytes, needed_bytes);
}

/* If the launch's own line is not known, the first access tells more. */
void report_shortfall(TracedLaunch *launch) {
    const Shortfall *shortfall = checked_launch(launch)->shortfall;
    if (!shortfall)
        return;
    HostStack stack = launch_stack(launch->launch->origin, launch->info.name);
    Party host = {.kernel = &launch->info, .host = &stack};
    HostPlace place = host_place(&launch->arena, &stack);
    Finding *finding = sight(&(Sighting){FINDING_OUT_OF_BOUNDS, "dynamic shared", place.line ? host : shortfall->first,
                                         .other = place.line ? shortfall->first.path : NULL});
    if (!finding)
        return;
    if (place.line)
        add_note(finding, &shortfall->first, "the first access beyond them is this %s", shortfall->access);
    else if (place.function)
        add_note(finding, NULL, "the launch is in host function %s; nvcc's -g would give its line", place.function);
    size_t given = launch->info.dynamic_shared_bytes;
    publish(finding, "the launch gives %zu byte%s of dynamic shared memory, but the kernel uses %zu", given,
            plural(given), shortfall->needed_bytes);
}
