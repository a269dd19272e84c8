/* SARIF 2.1.0, which code hosts and editors read. */
#include "common/findings/kinds.h"
#include "common/findings/text.h"
#include "common/support/text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A file below the current folder gets a relative name, which a code host can find in the repository. */
static json_t *uri_of(Arena *arena, const char *path) {
    char folder[PATH_MAX];
    const char *below = getcwd(folder, sizeof folder) ? text_after(path, arena_printf(arena, "%s/", folder)) : NULL;
    path = below ? below : path;
    StringVec pieces = STRINGS(*path == '/' ? "file://" : "");
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        strings_printf(arena, &pieces, isalnum(*next) || strchr("/-._~", *next) ? "%c" : "%%%02X", *next);
    return json_text(text_join(arena, &pieces, ""));
}

/* Code hosts refuse a result without a line, so one that is not known counts as the first. */
static json_t *location_of(Arena *arena, const json_t *record) {
    return json_pack("{s{s{so}s{sI}}}", "physicalLocation", "artifactLocation", "uri",
                     uri_of(arena, json_text_at(record, "file")), "region", "startLine",
                     json_integer_at(record, "line") ?: 1);
}

/* A single brace would start a placeholder, and the name of any lambda has some. */
static json_t *message_of(Arena *arena, const char *text) {
    return json_pack("{ss}", "text", text_escape(arena, text, "{}", '\0'));
}

static const char *sentence_of(Arena *arena, const json_t *record) {
    const char *actor = finding_actor(arena, record);
    return arena_printf(arena, "%s%s%s%s", json_text_at(record, "message"), actor ? ", in " : "", actor ?: "",
                        finding_callers(arena, record));
}

static void add_related(Arena *arena, json_t *related, const json_t *record, const char *text) {
    json_t *location = location_of(arena, record);
    json_object_update_new(
        location, json_pack("{sIso}", "id", (json_int_t)json_array_size(related), "message", message_of(arena, text)));
    json_array_append_new(related, location);
}

/* Not every reader shows stacks, so the calls are related locations as well. */
static void add_calls(Arena *arena, json_t *stacks, json_t *related, const json_t *record) {
    const json_t *calls = json_object_get(record, "calls");
    if (!calls)
        return;
    json_t *frames = json_pack("[{so}]", "location", location_of(arena, record));
    json_each(call, calls) {
        json_array_append_new(frames, json_pack("{so}", "location", location_of(arena, call)));
        add_related(arena, related, call, "called from here");
    }
    json_array_append_new(
        stacks, json_pack("{soso}", "message", message_of(arena, json_text_at(record, "message")), "frames", frames));
}

static json_t *result_of(Arena *arena, const json_t *finding) {
    json_t *related = json_array(), *stacks = json_array();
    const char *text = sentence_of(arena, finding);
    add_calls(arena, stacks, related, finding);
    json_each(note, json_object_get(finding, "notes")) {
        if (json_text_at(note, "file"))
            add_related(arena, related, note, sentence_of(arena, note));
        else
            text = arena_printf(arena, "%s; %s", text, sentence_of(arena, note));
        add_calls(arena, stacks, related, note);
    }
    return json_pack("{sOsssos[o]sososO}", "ruleId", json_object_get(finding, "kind"), "level", "error", "message",
                     message_of(arena, text), "locations", location_of(arena, finding), "relatedLocations", related,
                     "stacks", stacks, "occurrenceCount", json_object_get(finding, "count"));
}

json_t *tally_sarif(const json_t *tally) {
    Arena arena = {0};
    json_t *rules = json_array(), *results = json_array();
    for (const KindInfo *kind = finding_kinds; kind < finding_kinds + FINDING_KINDS; kind++)
        json_array_append_new(rules,
                              json_pack("{sss{ss}}", "id", kind->name, "shortDescription", "text", kind->meaning));
    json_each(finding, json_object_get(tally, "findings"))
        json_array_append_new(results, result_of(&arena, finding));
    arena_free(&arena);
    return json_pack("{sss[{s{s{ssssso}}so}]}", "version", "2.1.0", "runs", "tool", "driver", "name", "ocelot check",
                     "version", OCELOT_VERSION, "rules", rules, "results", results);
}
