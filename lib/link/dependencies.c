#include "link/dependencies.h"

#include "support/text.h"

#include <string.h>

static const char *dependency_file(const StringVec *words) {
    const char *path = NULL;
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0 && strcmp(words->items[i - 1], "--dependency-file") == 0)
            path = words->items[i];
        path = text_after(words->items[i], "--dependency-file=") ?: path;
    }
    return path;
}

/* lld writes "TARGET: \", an indented line for each input, and then an empty rule for each. */
bool mend_dependency_file(Arena *arena, Diag *diag, const StringVec *words, const Scratch *scratch,
                          const char *target) {
    const char *path = dependency_file(words);
    Bytes rules;
    if (!path || !file_plan_draft(arena, path).path || !file_try_read(arena, path, &rules))
        return true;
    StringVec lines = text_split(arena, rules.data, "\n"), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = i == 0 && target ? arena_printf(arena, "%s: \\", target) : lines.items[i];
        /* The empty line before a rule ends the one above, even if that has lost its last input. */
        if (!scratch->folder || !strstr(line, basename(scratch->folder)))
            vec_push(arena, &kept, arena_printf(arena, "%s%s\n", i > 0 && *line != ' ' ? "\n" : "", line));
    }
    return file_write_all(arena, diag, &(OutputFile){path, text_bytes(text_join(arena, &kept, ""))}, 1);
}
