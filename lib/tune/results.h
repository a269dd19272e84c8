/* Results on disk, in the T4 format: saved as they come, and read back to resume a search or to replay one. */
#ifndef OCELOT_TUNE_RESULTS_H
#define OCELOT_TUNE_RESULTS_H

#include "common/support/keys.h"
#include "common/system/digest.h"
#include "tune/search/study.h"

typedef enum TimeUnit { MILLISECONDS, NANOSECONDS, MICROSECONDS, SECONDS, TIME_UNITS } TimeUnit;
/* Each is a list of spellings. */
extern const char *const time_unit_names[TIME_UNITS];
/* As T4 has them. */
extern const char *const verdict_names[VERDICTS];

typedef struct Journal {
    const char *path; /* NULL if nothing is saved. */
    const char *target;
    TimeUnit unit;
    Digest problem; /* Of all that the results depend on, but for the space and the search. */

    StringVec entries; /* The results so far, as JSON. */
    double next_save;
    bool is_stream;     /* It can be written only once. */
    bool is_in_the_way; /* The file is not of this problem. */
} Journal;

/* Gives the study the results that the file has of this problem, but for time-outs that a longer
 * `timeout` may cure. Changes no file. */
bool journal_open(Journal *journal, Study *study);
/* Unless it must, it waits while writing would take much of the time. A file of another problem is renamed first. */
bool journal_save(Journal *journal, const Study *study, bool must);

/* Reads T4, KTT's JSON or Kernel Tuner's cache into a map from point_key() to a Result. */
bool recording_read(Space *space, const char *path, StringMap *recording);

/* values.c. Parameters' values in JSON. */

/* False for a list, an object or null. A text points into the JSON. */
bool json_to_value(const json_t *json, Value *value);
json_t *json_from_value(Value value);

/* A text as it is, or a number's digits. */
const char *key_word(Key key);

#endif
