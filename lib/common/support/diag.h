/* Diagnostics: report, count and carry on. Callers stop between phases when `errors` is not zero. */
#ifndef OCELOT_COMMON_SUPPORT_DIAG_H
#define OCELOT_COMMON_SUPPORT_DIAG_H

#include "common/support/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For a file of PTX, also once it is decompressed. */
enum { MAX_SOURCE_BYTES = 256 << 20 };
#define MAX_SOURCE_TEXT "256 MiB"

typedef struct Source {
    const char *name;
    Bytes text;
} Source;

/* Lines and columns count from 1; a column counts bytes. */
typedef struct Loc {
    const Source *source; /* NULL: the message is about the run as a whole. */
    uint32_t line, column;
} Loc;

#define NO_LOC ((Loc){0})

enum { DIAG_ERROR_LIMIT = 20 };

typedef struct Diag {
    FILE *stream;     /* NULL: count only. */
    const char *tool; /* Stands before a message that has no location. */
    unsigned errors, warnings;
} Diag;

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

void diag_report(Diag *diag, Severity severity, Loc loc, const char *format, ...) PRINTF_LIKE(4, 5);
#define diag_error(diag, ...) diag_report(diag, SEVERITY_ERROR, __VA_ARGS__)
#define diag_warning(diag, ...) diag_report(diag, SEVERITY_WARNING, __VA_ARGS__)
#define diag_note(diag, ...) diag_report(diag, SEVERITY_NOTE, __VA_ARGS__)
/* An error with no location, as a false value for the caller to return. */
#define diag_failure(diag, ...) (diag_error(diag, NO_LOC, __VA_ARGS__), false)

/* Whether so many errors were reported that later ones are only counted. */
bool diag_is_full(const Diag *diag);

#endif
