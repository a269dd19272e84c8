
#include "common/findings/text.h"
#include "common/support/text.h"

enum { JSON_FORMAT_VERSION = 1 };

json_t *tally_findings(const json_t *records) {
    json_t *findings = json_array(), *by_key = json_object();
    json_t *tally =
        json_pack("{sisisiso}", "version", JSON_FORMAT_VERSION, "launches", 0, "suppressed", 0, "findings", findings);
    json_each(record, records) {
        const char *key = json_text_at(record, "key");
        json_t *finding = json_object_get(record, "finding");
        json_add_at(tally, "launches", json_integer_at(record, "checked launches"));
        if (key && finding && !json_object_get(by_key, key)) {
            json_object_set(by_key, key, finding);
            json_array_append(findings, finding);
        }
        if (json_is_true(json_object_get(record, "suppressed")))
            json_add_at(tally, "suppressed", json_integer_at(record, "count"));
        else if (key)
            json_add_at(json_object_get(by_key, key), "count", json_integer_at(record, "count"));
    }
    json_decref(by_key);
    return tally;
}

static const char *count_of(Arena *arena, size_t count, const char *one, const char *many) {
    return count ? arena_printf(arena, "%zu %s", count, count == 1 ? one : many) : arena_printf(arena, "no %s", many);
}

const char *tally_summary(Arena *arena, const json_t *tally, size_t limit) {
    const json_t *findings = json_object_get(tally, "findings");
    size_t count = json_array_size(findings), suppressed = (size_t)json_integer_at(tally, "suppressed");
    StringVec lines = {0};
    strings_printf(arena, &lines, "ocelot check: %s in %s%s\n", count_of(arena, count, "finding", "findings"),
                   count_of(arena, (size_t)json_integer_at(tally, "launches"), "launch", "launches"),
                   suppressed ? arena_printf(arena, "; %zu suppressed", suppressed) : "");
    for (size_t i = 0; i < count && (!limit || i < limit); i++) {
        const json_t *finding = json_array_get(findings, i);
        strings_printf(arena, &lines, "%10lld x %s at %s, line %lld%s\n", json_integer_at(finding, "count"),
                       json_text_at(finding, "kind"), json_text_at(finding, "file"), json_integer_at(finding, "line"),
                       finding_callers(arena, finding));
    }
    return text_join(arena, &lines, "");
}
