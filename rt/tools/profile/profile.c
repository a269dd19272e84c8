/* Times launches and transfers. tools/ocelot/profile adds up what it sends.
 *
 * A record holds what has happened since the last. At first one is sent for each event, so that a crash loses nothing.
 * A long run sends ever fewer, so that they cost next to nothing. */

#include "tools/patterns.h"
#include "tools/profile/counts.h"
#include "tools/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    EAGER_ROWS = 1024,   /* After so many have been sent... */
    AGE_PER_RECORD = 64, /* ...the next record waits until the process is older by one part in this many. */
};

/* One kind of transfer, or a kernel in one tier and width. */
typedef struct Activity {
    const char *name;
    const char *symbol; /* NULL for a transfer. */
    uint32_t tier, width;
    KernelCounts *counts;   /* NULL unless it is counted. */
    struct Activity *other; /* Of the same kernel. */

    /* Since the last record. */
    struct Totals {
        uint64_t count, bytes, time_ns, min_ns, max_ns;
        size_t place; /* In `pending`. */
    } totals;
} Activity;

typedef struct Span {
    size_t activity;
    uint64_t stream, start_ns, time_ns, bytes;
    uint32_t grid[3], block[3];
} Span;

static struct {
    bool counts;
    json_t *patterns;
    uint64_t spans_left;

    Arena arena;
    Map kernels; /* From the address of a name to its first activity. */
    Vec(Activity *) pending;
    Vec(Span) spans;
    uint64_t start_ns, due_ns;
    size_t rows_sent;
} profile;

static Activity transfers[] = {
    [HOST_TO_HOST] = {.name = "copy host to host"},
    [HOST_TO_DEVICE] = {.name = "copy host to device"},
    [DEVICE_TO_HOST] = {.name = "copy device to host"},
    [DEVICE_TO_DEVICE] = {.name = "copy device to device"},
    {.name = "fill"},
};

static json_t *describe_activity(const Activity *activity) {
    static const char *const tiers[] = {"vector", "warp", "thread"};
    const struct Totals *totals = &activity->totals;
    json_t *row = json_pack("{so sI sI sI sI}", "name", json_text(activity->name), "count", totals->count, "time_ns",
                            totals->time_ns, "min_ns", totals->min_ns, "max_ns", totals->max_ns);
    json_object_update_new(row, activity->symbol ? json_pack("{so ss si}", "symbol", json_text(activity->symbol),
                                                             "tier", tiers[activity->tier], "width", activity->width)
                                                 : json_pack("{sI}", "bytes", totals->bytes));
    if (activity->counts)
        profile.rows_sent += take_counts(activity->counts, row);
    return row;
}

static json_t *describe_span(const Span *span) {
    const uint32_t *grid = span->grid, *block = span->block;
    return json_pack("[IIIII iii iii]", span->activity, span->stream, span->start_ns, span->time_ns, span->bytes,
                     grid[0], grid[1], grid[2], block[0], block[1], block[2]);
}

static void send_pending(bool is_last) {
    json_t *activities = json_array(), *spans = json_array();
    vec_each(activity, &profile.pending) {
        json_array_append_new(activities, describe_activity(*activity));
        (*activity)->totals = (struct Totals){0};
    }
    vec_each(span, &profile.spans)
        json_array_append_new(spans, describe_span(span));
    profile.rows_sent += profile.pending.count;
    profile.pending.count = profile.spans.count = 0;
    bool is_eager = profile.rows_sent < EAGER_ROWS;
    send_record(json_pack("{si so sb so so}", "pid", getpid(), "program", json_text(program_invocation_short_name),
                          "is_complete", is_eager || is_last, "activities", activities, "spans", spans));
    uint64_t now = monotonic_ns();
    profile.due_ns = is_eager ? 0 : now + (now - profile.start_ns) / AGE_PER_RECORD;
}

static void note(Activity *activity, Span span) {
    uint64_t now = monotonic_ns();
    struct Totals *totals = &activity->totals;
    if (!totals->count++) {
        totals->place = profile.pending.count;
        totals->min_ns = UINT64_MAX;
        vec_push(&profile.arena, &profile.pending, activity);
    }
    span.time_ns = now - span.start_ns;
    totals->bytes += span.bytes;
    totals->time_ns += span.time_ns;
    totals->min_ns = min_size(totals->min_ns, span.time_ns);
    totals->max_ns = max_size(totals->max_ns, span.time_ns);
    if (profile.spans_left) {
        profile.spans_left--;
        span.activity = totals->place;
        span.stream = session.services->current_stream();
        vec_push(&profile.arena, &profile.spans, span);
    }
    if (now >= profile.due_ns)
        send_pending(false);
}

static Activity *activity_of(const TracedLaunch *launch) {
    const OcelotTraceKernel *kernel = &launch->info;
    uint32_t tier = launch->variant->tier;
    uint32_t width = tier == OCELOT_TIER_THREAD ? 1 : launch->variant->gang_x * launch->variant->gang_y;
    Activity *first = map_get(&profile.kernels, kernel->name), *activity = first;
    while (activity && (activity->tier != tier || activity->width != width))
        activity = activity->other;
    if (activity)
        return activity;
    activity = arena_new(&profile.arena, Activity);
    *activity = (Activity){kernel->name, arena_strdup(&profile.arena, kernel->symbol), tier, width, .other = first};
    if (profile.counts && (!json_array_size(profile.patterns) || any_matches(profile.patterns, kernel)))
        activity->counts = new_counts();
    map_put(&profile.arena, &profile.kernels, kernel->name, activity);
    return activity;
}

static void kernel_begin(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    TracedLaunch *launch = (TracedLaunch *)kernel;
    launch->profile = activity_of(launch)->counts;
    launch->start_ns = monotonic_ns();
}

static void kernel_end(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    const TracedLaunch *launch = (const TracedLaunch *)kernel;
    Span span = {.start_ns = launch->start_ns};
    memcpy(span.grid, kernel->grid, sizeof span.grid);
    memcpy(span.block, kernel->block, sizeof span.block);
    note(activity_of(launch), span);
}

/* Only a kernel's copy comes without a direction. */
static void transferred(const Copy *copy, const Fill *fill, uint64_t start_ns) {
    Extent extent = copy ? copy->extent : fill->extent;
    note(&transfers[copy ? min_size(copy->direction, DEVICE_TO_DEVICE) : COUNT_OF(transfers) - 1],
         (Span){.start_ns = start_ns, .bytes = extent_bytes(extent)});
}

static void finish(void *data) {
    (void)data;
    send_pending(true);
}

/* What is pending is the parent's to send. */
static void start_afresh(void) {
    vec_each(activity, &profile.pending) {
        json_decref(describe_activity(*activity));
        (*activity)->totals = (struct Totals){0};
    }
    profile.pending.count = profile.spans.count = profile.rows_sent = profile.due_ns = 0;
}

bool start_profiler(json_t *options) {
    if (!options)
        return true;
    profile.counts = json_is_true(json_object_get(options, "counts"));
    profile.patterns = json_object_get(options, "kernels");
    profile.spans_left = (uint64_t)json_integer_at(options, "spans");
    profile.start_ns = monotonic_ns();
    pthread_atfork(NULL, NULL, start_afresh);
    if (profile.counts)
        start_counting();
    add_listener((Listener){.plugin = {.kernel_begin = kernel_begin, .kernel_end = kernel_end, .finish = finish},
                            .transferred = transferred});
    return true;
}
