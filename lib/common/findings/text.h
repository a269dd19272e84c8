/* A finding is a JSON object, with the members that docs/check.md lists. */
#ifndef OCELOT_COMMON_FINDINGS_TEXT_H
#define OCELOT_COMMON_FINDINGS_TEXT_H

#include "common/support/json.h"

/* Whole lines, as a compiler would write them. */
const char *finding_text(Arena *arena, const json_t *finding);

/* Who a finding or a note speaks of, such as "kernel f(), block (0,0,0), thread (5,0,0)". NULL if nobody. */
const char *finding_actor(Arena *arena, const json_t *record);

/* Its calls, innermost first, such as ", called from a.cu:7, from a.cu:20". Empty if it has none. */
const char *finding_callers(Arena *arena, const json_t *record);

/* tally.c. The findings of all the processes of a run.
 *
 * A record from the checker has a `key`, which its repeats share, and a `count`. The first with a key also has the
 * `finding`, unless it is `suppressed`. Other records count `checked launches`. */

/* What --json writes: an object with `findings`, each of which has its `count`. */
json_t *tally_findings(const json_t *records);

/* Whole lines. It lists at most `limit` findings, or all if that is 0. */
const char *tally_summary(Arena *arena, const json_t *tally, size_t limit);

json_t *tally_sarif(const json_t *tally);

#endif
