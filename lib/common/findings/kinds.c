#include "common/findings/kinds.h"

#include "common/support/suggest.h"
#include "common/support/text.h"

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

unsigned parse_kinds(Arena *arena, Diag *diag, Loc loc, const char *list) {
    StringVec words = text_split(arena, list, ", \t\r"), names = {0};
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
