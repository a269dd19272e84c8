#include "driver/options.h"

#include "fatbin/select.h"
#include "support/text.h"
#include "targets/x86/x86.h"

#define KNOWN_TARGETS "x86-64, x86-64-v2, x86-64-v3, x86-64-v4 and native"

const Target *target_named(const char *name) {
    return x86_target(name);
}

bool parse_targets(Arena *arena, Diag *diag, const char *list, StringVec *targets) {
    StringVec names = text_split(arena, list, ",");
    unsigned errors = diag->errors;
    if (names.count == 0)
        diag_error(diag, NO_LOC, "--targets names no target; the targets are " KNOWN_TARGETS);
    *targets = (StringVec){0};
    vec_each(name, &names) {
        X86Level level = x86_level_named(*name);
        if (text_matches(*name, "sm_[1-9][0-9]* gfx[1-9]*"))
            diag_error(diag, NO_LOC, "GPU target '%s' is not supported yet; the targets are " KNOWN_TARGETS, *name);
        else if (level == X86_NONE)
            diag_error(diag, NO_LOC, "unknown target '%s'; the targets are " KNOWN_TARGETS, *name);
        else if (!strings_contain(targets, x86_level_name(level)))
            vec_push(arena, targets, x86_level_name(level));
    }
    return diag->errors == errors;
}
