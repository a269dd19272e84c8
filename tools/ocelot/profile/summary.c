#include "common/profile/counters.h"
#include "tools/ocelot/profile/profile.h"

#include <stdlib.h>

enum { JSON_VERSION = 1 };

/* Rows are gathered in objects, by keys that tell them apart, and sorted into arrays at the end. */
static json_t *row_for(json_t *rows, const char *key) {
    if (!json_object_get(rows, key))
        json_object_set_new(rows, key, json_object());
    return json_object_get(rows, key);
}

static void copy_member(json_t *row, const json_t *from, const char *key) {
    if (json_object_get(from, key))
        json_object_set(row, key, json_object_get(from, key));
}

static void add_counts(json_t *row, const json_t *site) {
    for (unsigned i = 0; i < COUNTERS; i++)
        json_add_at(row, counter_name(i), json_integer_at(site, counter_name(i)));
}

static const char *line_key(Arena *arena, const json_t *place) {
    return arena_printf(arena, "%s:%lld", json_text_at(place, "file"), json_integer_at(place, "line"));
}

static const char *path_key(Arena *arena, const json_t *site) {
    const char *key = line_key(arena, site);
    json_each(call, json_object_get(site, "calls"))
        key = arena_printf(arena, "%s<%s", key, line_key(arena, call));
    return key;
}

static void add_to_line(Arena *arena, const json_t *kernel, json_t *line, const json_t *site) {
    const json_t *file = json_object_get(json_object_get(kernel, "source"), json_text_at(site, "file"));
    json_t *text = json_object_get(file, arena_printf(arena, "%lld", json_integer_at(site, "line")));
    copy_member(line, site, "file");
    copy_member(line, site, "line");
    json_object_set(line, "text", text ?: json_null());
    add_counts(line, site);
}

static void add_site(Arena *arena, json_t *kernel, const json_t *site) {
    add_counts(row_for(kernel, "counts"), site);
    json_t *instruction = row_for(row_for(kernel, "instructions"), json_text_at(site, "mnemonic"));
    copy_member(instruction, site, "mnemonic");
    add_counts(instruction, site);
    add_to_line(arena, kernel, row_for(row_for(kernel, "lines"), line_key(arena, site)), site);
    json_t *path = row_for(row_for(kernel, "paths"), path_key(arena, site));
    copy_member(path, site, "calls");
    add_to_line(arena, kernel, path, site);
}

static json_t *add_activity(Arena *arena, json_t *summary, const json_t *activity) {
    static const char *const names[] = {"name", "symbol", "tier", "width"};
    const char *key = is_kernel(activity)
                          ? arena_printf(arena, "%s %s %lld", json_text_at(activity, "symbol"),
                                         json_text_at(activity, "tier"), json_integer_at(activity, "width"))
                          : json_text_at(activity, "name");
    json_t *row = row_for(row_for(summary, is_kernel(activity) ? "kernels" : "transfers"), key);
    bool is_new = !json_object_size(row);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        copy_member(row, activity, names[i]);
    json_add_at(row, is_kernel(activity) ? "launches" : "count", json_integer_at(activity, "count"));
    if (!is_kernel(activity))
        json_add_at(row, "bytes", json_integer_at(activity, "bytes"));
    json_add_at(row, "time_ns", json_integer_at(activity, "time_ns"));
    if (is_new || json_integer_at(activity, "min_ns") < json_integer_at(row, "min_ns"))
        copy_member(row, activity, "min_ns");
    if (is_new || json_integer_at(activity, "max_ns") > json_integer_at(row, "max_ns"))
        copy_member(row, activity, "max_ns");
    const json_t *sites = json_object_get(activity, "sites");
    if (sites)
        json_object_update_recursive(row_for(row, "source"), json_object_get(activity, "source"));
    json_each(site, sites)
        add_site(arena, row, site);
    return row;
}

static void add_record(Arena *arena, Profile *profile, json_t *record) {
    json_int_t pid = json_integer_at(record, "pid"), place;
    const json_t *activities = json_object_get(record, "activities"), *spans = json_object_get(record, "spans");
    json_object_set(profile->processes, arena_printf(arena, "%lld", pid), record);
    size_t count = json_array_size(activities);
    json_t **rows = arena_array(arena, json_t *, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = add_activity(arena, profile->summary, json_array_get(activities, i));
        profile->event_count += json_integer_at(json_array_get(activities, i), "count");
    }
    json_each(fields, spans) {
        Span span = {.pid = pid};
        int *grid = span.grid, *block = span.block;
        if (json_unpack(fields, "[IIIII iii iii]", &place, &span.stream, &span.start_ns, &span.time_ns, &span.bytes,
                        grid, grid + 1, grid + 2, block, block + 1, block + 2) != 0 ||
            (size_t)place >= count)
            continue;
        span.activity = rows[place];
        vec_push(arena, &profile->spans, span);
    }
}

static int compare_numbers(json_int_t a, json_int_t b) {
    return (a > b) - (a < b);
}

static int by_track_and_time(const void *first, const void *second) {
    const Span *a = first, *b = second;
    return compare_numbers(a->pid, b->pid)
               ?: compare_numbers(a->stream, b->stream) ?: compare_numbers(a->branch, b->branch) ?: compare_numbers(a->start_ns, b->start_ns);
}

/* Gives each span the first of its stream's branches that is free. */
static void number_branches(Arena *arena, Profile *profile) {
    Vec(json_int_t) ends = {0};
    vec_each(span, &profile->spans) {
        if (ends.count && (span->pid != span[-1].pid || span->stream != span[-1].stream))
            ends.count = 0;
        size_t branch = 0;
        while (branch < ends.count && ends.items[branch] > span->start_ns)
            branch++;
        if (branch >= ends.count)
            vec_push(arena, &ends, span->start_ns + span->time_ns);
        else
            ends.items[branch] = span->start_ns + span->time_ns;
        span->branch = (json_int_t)branch;
    }
}

static void order_spans(Arena *arena, Profile *profile) {
    if (!profile->spans.count)
        return;
    json_int_t origin = profile->spans.items[0].start_ns;
    vec_each(span, &profile->spans)
        origin = span->start_ns < origin ? span->start_ns : origin;
    vec_each(span, &profile->spans)
        span->start_ns -= origin;
    qsort(profile->spans.items, profile->spans.count, sizeof(Span), by_track_and_time);
    number_branches(arena, profile);
    qsort(profile->spans.items, profile->spans.count, sizeof(Span), by_track_and_time);
}

static json_int_t time_of(const json_t *row) {
    return json_integer_at(row, "time_ns");
}

static json_int_t instructions_of(const json_t *row) {
    return json_integer_at(row, "warp_instructions");
}

static json_t *sort_member(Arena *arena, json_t *object, const char *member, RowWeight *weigh) {
    RowVec rows = {0};
    const char *key;
    json_t *row, *gathered = json_object_get(object, member), *array = json_array();
    json_object_foreach(gathered, key, row) {
        vec_push(arena, &rows, row);
    }
    sort_rows(&rows, weigh);
    vec_each(sorted, &rows)
        json_array_append(array, *sorted);
    json_object_set_new(object, member, array);
    return array;
}

static void warn_of_losses(Diag *diag, json_t *processes) {
    const char *pid;
    json_t *record;
    json_object_foreach(processes, pid, record) {
        if (!json_is_true(json_object_get(record, "is_complete")))
            diag_warning(diag, NO_LOC, "process %s (%s) did not call exit(), so its last launches may be missing", pid,
                         json_text_at(record, "program"));
    }
}

Profile profile_summarize(Arena *arena, Diag *diag, const json_t *records, const StringVec *command, int status) {
    json_t *words = json_array();
    vec_each(word, command)
        json_array_append_new(words, json_text(*word));
    Profile profile = {.summary = json_pack("{si so si s{} s{}}", "version", JSON_VERSION, "command", words,
                                            "exit_status", status, "kernels", "transfers"),
                       .processes = json_object()};
    json_each(record, records)
        if (json_object_get(record, "activities"))
            add_record(arena, &profile, record);
    order_spans(arena, &profile);
    sort_member(arena, profile.summary, "transfers", time_of);
    const json_t *kernels = sort_member(arena, profile.summary, "kernels", time_of);
    json_each(kernel, kernels) {
        if (!json_object_get(kernel, "counts"))
            continue;
        sort_member(arena, kernel, "instructions", instructions_of);
        sort_member(arena, kernel, "lines", instructions_of);
        sort_member(arena, kernel, "paths", instructions_of);
    }
    warn_of_losses(diag, profile.processes);
    return profile;
}

void profile_release(Profile *profile) {
    json_decref(profile->summary);
    json_decref(profile->processes);
}

void write_profile_json(Arena *arena, FILE *out, const Profile *profile) {
    (void)arena;
    json_dumpf(profile->summary, out, JSON_INDENT(2));
    fputc('\n', out);
}
