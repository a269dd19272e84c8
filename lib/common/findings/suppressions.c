/* Reads a file that says which findings not to report. */
#include "common/findings/kinds.h"
#include "common/support/text.h"
#include "common/system/file.h"

#include <string.h>

#define BLANKS " \t\r"

static char *trimmed(Arena *arena, const char *text, size_t length) {
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    char *copy = arena_copy(arena, text, length);
    return copy + strspn(copy, BLANKS);
}

static void read_rule(Arena *arena, Diag *diag, Loc loc, const char *line, json_t *rules) {
    const char *colon = strchr(line, ':'), *pattern = colon ? trimmed(arena, colon + 1, strlen(colon + 1)) : "";
    if (!*pattern) {
        diag_error(diag, loc, "expected a check, a colon and a pattern, as in 'race:my_kernel'");
        return;
    }
    unsigned kinds = parse_kinds(arena, diag, loc, arena_copy(arena, line, (size_t)(colon - line)));
    json_array_append_new(rules, json_pack("{siso}", "kinds", kinds, "pattern", json_text(pattern)));
}

void read_suppressions(Arena *arena, Diag *diag, const char *path, json_t *rules) {
    Source source = {.name = path};
    if (!file_read_text(arena, diag, path, &source.text))
        return;
    const char *next = source.text.data;
    for (Loc loc = {&source, 1, 1}; *next; loc.line++) {
        const char *line = trimmed(arena, next, strcspn(next, "#\r\n"));
        if (*line)
            read_rule(arena, diag, loc, line, rules);
        next += strcspn(next, "\r\n");
        next += text_after(next, "\r\n") ? 2 : *next != '\0';
    }
}
