#include "common/findings/kinds.h"

#include "common/support/suggest.h"
#include "common/support/text.h"
#include "common/system/file.h"

#include <string.h>

const KindInfo finding_kinds[FINDING_KINDS] = {
    [FINDING_OUT_OF_BOUNDS] = {"out-of-bounds", "An access or a copy leaves its allocation or variable."},
    [FINDING_MISALIGNED] = {"misaligned", "An address is no multiple of the size of its access."},
    [FINDING_USE_AFTER_FREE] = {"use-after-free", "Freed memory is used, or a free is invalid."},
    [FINDING_RACE] =
        {"race",
         "Nothing orders a write and another access, or the launch writes what it reads through a read-only cache."},
    [FINDING_BARRIER_DIVERGENCE] = {"barrier-divergence", "Threads disagree on a barrier or a mask, or wait for ever."},
    [FINDING_UNINITIALIZED] = {"uninitialized",
                               "A load reads only unwritten bytes, or a shuffle's undefined value is used."},
    [FINDING_LEAK] = {"leak", "An allocation is never freed."},
    [FINDING_API_ERROR] = {"api-error", "A CUDA call returns an error."},
};

#define BLANKS " \t\r"

unsigned parse_kinds(Arena *arena, Diag *diag, Loc loc, const char *list) {
    StringVec words = text_split(arena, list, "," BLANKS), names = {0};
    for (size_t i = 0; i < FINDING_KINDS; i++)
        vec_push(arena, &names, finding_kinds[i].name);
    if (!words.count)
        vec_push(arena, &words, "");
    unsigned kinds = 0;
    vec_each(word, &words) {
        FindingKind kind = 0;
        while (kind < FINDING_KINDS && strcmp(*word, finding_kinds[kind].name) != 0)
            kind++;
        if (kind == FINDING_KINDS && strcmp(*word, "*") != 0) {
            diag_error(diag, loc, "unknown check '%s'; the checks are %s", *word, text_join(arena, &names, ", "));
            suggest_name(diag, *word, &names);
            return 0;
        }
        kinds |= kind == FINDING_KINDS ? (1U << FINDING_KINDS) - 1 : 1U << kind;
    }
    return kinds;
}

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
