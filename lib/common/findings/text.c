#include "common/findings/text.h"

#include "common/support/text.h"

#include <string.h>

enum { MAX_SOURCE_BYTES = 200 };

static const char *triple(Arena *arena, const json_t *id) {
    json_int_t x = 0, y = 0, z = 0;
    json_unpack((json_t *)id, "[III]", &x, &y, &z);
    return arena_printf(arena, "(%lld,%lld,%lld)", x, y, z);
}

const char *finding_actor(Arena *arena, const json_t *record) {
    const char *kernel = json_text_at(record, "kernel"), *function = json_text_at(record, "function");
    if (kernel && !json_object_get(record, "block"))
        return arena_printf(arena, "host function %s, which launches %s", function ?: "?", kernel);
    if (!kernel)
        return function ? arena_printf(arena, "host function %s", function) : NULL;
    /* A note is about the same kernel as its finding. */
    return arena_printf(
        arena, "%sblock %s, thread %s", json_text_at(record, "kind") ? arena_printf(arena, "kernel %s, ", kernel) : "",
        triple(arena, json_object_get(record, "block")), triple(arena, json_object_get(record, "thread")));
}

const char *finding_callers(Arena *arena, const json_t *record) {
    const char *text = "";
    json_each(call, json_object_get(record, "calls"))
        text = arena_printf(arena, "%s, %sfrom %s:%lld", text, *text ? "" : "called ", json_text_at(call, "file"),
                            json_integer_at(call, "line"));
    return text;
}

static void add_source(Arena *arena, StringVec *lines, const json_t *record) {
    const char *source = json_text_at(record, "source");
    if (source)
        strings_printf(arena, lines, "    %lld | %.*s\n", json_integer_at(record, "line"), MAX_SOURCE_BYTES,
                       source + strspn(source, " \t"));
}

static void add_lines(Arena *arena, StringVec *lines, const json_t *record, const char *severity) {
    const char *file = json_text_at(record, "file"), *message = json_text_at(record, "message");
    const char *actor = finding_actor(arena, record), *instruction = json_text_at(record, "instruction");
    json_int_t line = json_integer_at(record, "line");
    vec_push(arena, lines,
             file ? arena_printf(arena, "%s:%lld: %s: %s\n", file, line, severity, message)
                  : arena_printf(arena, "    %s\n", message));
    if (actor)
        strings_printf(arena, lines, "    in %s\n", actor);
    if (instruction)
        strings_printf(arena, lines, "    at %s\n", instruction);
    add_source(arena, lines, record);
    json_each(call, json_object_get(record, "calls")) {
        strings_printf(arena, lines, "    called from %s:%lld\n", json_text_at(call, "file"),
                       json_integer_at(call, "line"));
        add_source(arena, lines, call);
    }
}

const char *finding_text(Arena *arena, const json_t *finding) {
    StringVec lines = {0};
    add_lines(arena, &lines, finding, arena_printf(arena, "error: %s", json_text_at(finding, "kind")));
    json_each(note, json_object_get(finding, "notes"))
        add_lines(arena, &lines, note, "note");
    return text_join(arena, &lines, "");
}
