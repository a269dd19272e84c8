/* The kinds of finding, for the checker and for `ocelot check`. */
#ifndef OCELOT_COMMON_FINDINGS_KINDS_H
#define OCELOT_COMMON_FINDINGS_KINDS_H

#include "common/support/diag.h"
#include "common/support/json.h"

typedef enum FindingKind {
    FINDING_OUT_OF_BOUNDS,
    FINDING_MISALIGNED,
    FINDING_USE_AFTER_FREE,
    FINDING_RACE,
    FINDING_BARRIER_DIVERGENCE,
    FINDING_UNINITIALIZED,
    /* The rest only on request. */
    FINDING_LEAK,
    FINDING_API_ERROR,
    FINDING_KINDS,
} FindingKind;

enum { USUAL_CHECKS = (1 << FINDING_LEAK) - 1, USUAL_MAX_REPORTS = 100, USUAL_DEADLOCK_SECONDS = 5 };

typedef struct KindInfo {
    const char *name, *meaning;
} KindInfo;

extern const KindInfo finding_kinds[FINDING_KINDS];

/* A list such as "race,leak", or "*", as a bit for each kind. 0 after reporting what is wrong. */
unsigned parse_kinds(Arena *arena, Diag *diag, Loc loc, const char *list);

/* suppressions.c. Appends an object with `kinds` and `pattern` for each line of the form KINDS:PATTERN. Reports any
 * other. */
void read_suppressions(Arena *arena, Diag *diag, const char *path, json_t *rules);

#endif
