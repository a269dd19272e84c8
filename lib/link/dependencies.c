/* lld lists a link's inputs for make or Ninja. The file has "TARGET: \", an indented line for each input, an empty
 * line, and then an empty rule for each input. */
#include "common/support/text.h"
#include "link/outputs.h"

#include <string.h>

#define SEPARATOR " \\\n "

static const char *unescape(Arena *arena, const char *start, const char *end) {
    char *name = arena_array(arena, char, (size_t)(end - start) + 1), *out = name;
    for (const char *at = start; at < end; at++) {
        at += text_after(at, "\\ ") || text_after(at, "\\#") || text_after(at, "$$");
        *out++ = *at;
    }
    return name;
}

static const char *escape(Arena *arena, const char *name) {
    return text_escape(arena, text_escape(arena, name, "$", '\0'), " #", '\\');
}

StringVec dependencies_read(Arena *arena, const char *rules) {
    StringVec inputs = {0};
    for (const char *at = strstr(rules, SEPARATOR); at;) {
        const char *start = at + strlen(SEPARATOR);
        at = strstr(start, SEPARATOR);
        vec_push(arena, &inputs, unescape(arena, start, at ?: strstr(start, "\n\n") ?: start));
    }
    return inputs;
}

Bytes dependencies_text(Arena *arena, const char *target, const StringVec *inputs) {
    StringVec rule = STRINGS(arena_printf(arena, "%s:", escape(arena, target))), empty_rules = {0};
    vec_each(input, inputs) {
        vec_push(arena, &rule, escape(arena, *input));
        strings_printf(arena, &empty_rules, "\n%s:\n", escape(arena, *input));
    }
    return text_bytes(
        arena_printf(arena, "%s\n%s", text_join(arena, &rule, SEPARATOR), text_join(arena, &empty_rules, "")));
}
