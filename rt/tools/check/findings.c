/* Folds repeats, and prints and sends what is new. lib/common/findings describes the records. */
#include "common/findings/text.h"
#include "common/support/text.h"
#include "common/system/file.h"
#include "tools/check/checker.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { RECENT_BITS = 8 };

struct Finding {
    const char *key;
    json_int_t unsent; /* Repeats. */
    bool is_suppressed;

    /* Until it is published. */
    Arena scratch;
    json_t *record;
    const TracedThread *running;
};

/* A faulty access may repeat millions of times, so those of threads are first looked for by address. */
typedef struct Recent {
    const void *variety, *path, *other, *kernel;
    Finding *finding;
} Recent;

static Arena arena;
static StringMap by_key;
static Vec(Finding *) repeated;
static size_t published;

Party party_of(const TracedThread *thread) {
    Party party = {call_path_of(thread), .kernel = thread->info.block->kernel};
    memcpy(party.block, thread->info.block->id, sizeof party.block);
    memcpy(party.thread, thread->info.id, sizeof party.thread);
    return party;
}

static json_t *triple(const uint32_t id[3]) {
    return json_pack("[III]", (json_int_t)id[0], (json_int_t)id[1], (json_int_t)id[2]);
}

static void add_place(json_t *record, const char *file, uint32_t line, Bytes source) {
    json_object_set_new(record, "file", json_text(file));
    json_object_set_new(record, "line", json_integer(line));
    if (source.data)
        json_object_set_new(record, "source", json_bytes(source));
}

static void add_line(json_t *record, const SourceLine *line) {
    add_place(record, line->file, line->number, is_ptx_line(line) ? (Bytes){0} : line_near(line, line->number));
}

static void add_path(json_t *record, CallPath *path) {
    const SourceLineVec *lines = call_path_lines(path);
    add_line(record, lines->items);
    json_object_set_new(record, "instruction", json_text(path->instruction->info.text));
    if (lines->count > 1)
        json_object_set_new(record, "calls", json_array());
    for (size_t i = 1; i < lines->count; i++) {
        json_t *call = json_object();
        add_line(call, &lines->items[i]);
        json_array_append_new(json_object_get(record, "calls"), call);
    }
}

static json_t *describe_party(Arena *scratch, const Party *party) {
    json_t *record = json_object();
    if (party->host) {
        HostPlace place = host_place(scratch, party->host);
        add_place(record, place.file, place.line, place.line ? source_line(place.file, place.line) : (Bytes){0});
        if (place.function)
            json_object_set_new(record, "function", json_text(place.function));
    }
    if (party->path)
        add_path(record, party->path);
    if (party->kernel)
        json_object_set_new(record, "kernel", json_text(party->kernel->name));
    if (party->kernel && !party->host)
        json_object_update_new(record,
                               json_pack("{soso}", "block", triple(party->block), "thread", triple(party->thread)));
    return record;
}

static const char *path_key(Arena *scratch, CallPath *path) {
    const char *key = "";
    vec_each(line, call_path_lines(path))
        key = arena_printf(scratch, "%s%s:%u<", key, line->file, line->number);
    return key;
}

/* The two lines of a race may come in either order. A launch is one mistake, whatever its threads do. */
static const char *key_of(Arena *scratch, const Sighting *sighting, const char *file, uint32_t line) {
    CallPath *path = sighting->party.path;
    const char *own = path ? path_key(scratch, path) : arena_printf(scratch, "%s:%u", file, line);
    const char *other = sighting->other && path ? path_key(scratch, sighting->other) : "";
    bool is_first = strcmp(own, other) < 0;
    return arena_printf(scratch, "%s %s %s %s %s", finding_kinds[sighting->kind].name, sighting->variety,
                        is_first ? own : other, is_first ? other : own,
                        sighting->party.kernel ? sighting->party.kernel->symbol : "");
}

/* A new one has a record, unless it is suppressed. */
static Finding *find_or_add(const Sighting *sighting) {
    Arena scratch = {0};
    json_t *record = describe_party(&scratch, &sighting->party);
    const char *file = json_text_at(record, "file") ?: "";
    uint32_t line = (uint32_t)json_integer_at(record, "line");
    const char *key = key_of(&scratch, sighting, line ? file : json_text_at(record, "function") ?: file, line);
    Finding *finding = string_map_get(&by_key, key);
    if (!finding) {
        finding = arena_new(&arena, Finding);
        *finding = (Finding){arena_strdup(&arena, key), .is_suppressed = is_suppressed(&scratch, sighting, file, line)};
        string_map_put(&arena, &by_key, finding->key, finding);
        json_object_set_new(record, "kind", json_text(finding_kinds[sighting->kind].name));
        json_object_set_new(record, "notes", json_array());
        finding->record = finding->is_suppressed ? NULL : json_incref(record);
        finding->running = sighting->running;
    }
    json_decref(record);
    arena_free(&scratch);
    return finding;
}

static Finding *find(const Sighting *sighting) {
    static Recent recent[1 << RECENT_BITS];
    const Party *party = &sighting->party;
    if (!party->path || !party->kernel)
        return find_or_add(sighting);
    Recent wanted = {sighting->variety, party->path, sighting->other, party->kernel->name, NULL};
    uintptr_t sum = (uintptr_t)wanted.variety + (uintptr_t)wanted.path + 3 * (uintptr_t)wanted.other;
    Recent *entry = &recent[scatter(sum, RECENT_BITS)];
    if (memcmp(entry, &wanted, offsetof(Recent, finding)) != 0) {
        *entry = wanted;
        entry->finding = find_or_add(sighting);
    }
    return entry->finding;
}

Finding *sight(const Sighting *sighting) {
    if (!is_checked(sighting->kind))
        return NULL;
    static Finding intended = {"", .is_suppressed = true};
    Finding *finding = sighting->is_intended ? &intended : find(sighting);
    if (finding->record)
        return finding;
    if (!finding->unsent++)
        vec_push(&arena, &repeated, finding);
    return NULL;
}

Finding *sight_in(const TracedThread *thread, FindingKind kind, const char *variety) {
    if (!checked_block(thread->block)->is_chosen)
        return NULL;
    return sight(&(Sighting){kind, variety, party_of(thread), .running = thread});
}

Arena *finding_arena(Finding *finding) {
    return &finding->scratch;
}

void add_note(Finding *finding, const Party *party, const char *format, ...) {
    json_t *note = party ? describe_party(&finding->scratch, party) : json_object();
    va_list args;
    va_start(args, format);
    json_object_set_new(note, "message", json_text(arena_vprintf(&finding->scratch, format, args)));
    va_end(args);
    json_array_append_new(json_object_get(finding->record, "notes"), note);
}

/* At once and in one piece, so that it stands where it belongs in the program's own output. */
static void print(const char *text) {
    int file = check_options.log_file ? open(check_options.log_file, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    file_write_rest(file < 0 ? STDERR_FILENO : file, text_bytes(text));
    if (file >= 0)
        close(file);
}

void publish(Finding *finding, const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_object_set_new(finding->record, "message", json_text(arena_vprintf(&finding->scratch, format, args)));
    va_end(args);
    if (published++ < (check_options.max_reports ?: SIZE_MAX))
        print(finding_text(&finding->scratch, finding->record));
    else if (published == check_options.max_reports + 1)
        print("ocelot: further findings are only counted\n");
    send_record(json_pack("{sosisO}", "key", json_text(finding->key), "count", 1, "finding", finding->record));
    json_decref(finding->record);
    finding->record = NULL;
    arena_free(&finding->scratch);
    announce_finding(finding->running);
}

void send_counts(void) {
    while (repeated.count) {
        Finding *finding = vec_pop(&repeated);
        send_record(json_pack("{sosIsb}", "key", json_text(finding->key), "count", finding->unsent, "suppressed",
                              finding->is_suppressed));
        finding->unsent = 0;
    }
}

void close_findings(void) {
    send_counts();
    if (published && !session.spool)
        complain("the checker, which configure.ocelot asks for, has %zu finding%s", published, plural(published));
}
