/* SARIF 2.1.0, which code hosts and editors read. */
#include "findings/kinds.h"
#include "findings/tally.h"
#include "findings/text.h"
#include "support/text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A file below the current folder gets a relative name, which a code host can find in the repository. */
static json_t *uri_of(Arena *arena, const char *path) {
    char folder[PATH_MAX];
    const char *below = getcwd(folder, sizeof folder) ? text_after(path, arena_printf(arena, "%s/", folder)) : NULL;
    path = below ? below : path;
    StringVec pieces = {0};
    vec_push(arena, &pieces, *path == '/' ? "file://" : "");
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        vec_push(arena, &pieces,
                 arena_printf(arena, isalnum(*next) || strchr("/-._~", *next) ? "%c" : "%%%02X", *next));
    return json_text(text_join(arena, &pieces, ""));
}

static json_t *location_of(Arena *arena, const json_t *record) {
    json_t *place = json_pack("{s{so}}", "artifactLocation", "uri", uri_of(arena, json_text_at(record, "file")));
    if (json_integer_at(record, "line"))
        json_object_set_new(place, "region", json_pack("{sO}", "startLine", json_object_get(record, "line")));
    return json_pack("{so}", "physicalLocation", place);
}

static const char *sentence_of(Arena *arena, const json_t *record) {
    const char *actor = finding_actor(arena, record), *message = json_text_at(record, "message");
    return actor ? arena_printf(arena, "%s, in %s", message, actor) : message;
}

static json_t *result_of(Arena *arena, const json_t *finding) {
    json_t *related = json_array();
    const json_t *notes = json_object_get(finding, "notes");
    const char *text = sentence_of(arena, finding);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        if (!json_text_at(note, "file")) {
            text = arena_printf(arena, "%s; %s", text, sentence_of(arena, note));
            continue;
        }
        json_t *location = location_of(arena, note);
        json_object_update_new(
            location, json_pack("{sIs{ss}}", "id", (json_int_t)i, "message", "text", sentence_of(arena, note)));
        json_array_append_new(related, location);
    }
    return json_pack("{sOsss{ss}s[o]sosO}", "ruleId", json_object_get(finding, "kind"), "level", "error", "message",
                     "text", text, "locations", location_of(arena, finding), "relatedLocations", related,
                     "occurrenceCount", json_object_get(finding, "count"));
}

json_t *tally_sarif(const json_t *tally) {
    Arena arena = {0};
    json_t *rules = json_array(), *results = json_array();
    for (const KindInfo *kind = finding_kinds; kind < finding_kinds + FINDING_KINDS; kind++)
        json_array_append_new(rules,
                              json_pack("{sss{ss}}", "id", kind->name, "shortDescription", "text", kind->meaning));
    const json_t *findings = json_object_get(tally, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        json_array_append_new(results, result_of(&arena, json_array_get(findings, i)));
    arena_free(&arena);
    return json_pack("{sss[{s{s{ssssso}}so}]}", "version", "2.1.0", "runs", "tool", "driver", "name", "ocelot check",
                     "version", OCELOT_VERSION, "rules", rules, "results", results);
}
