/* Adds up the records of rt/tools/profile, from all of a program's processes, and writes the reports. */
#ifndef OCELOT_TOOLS_OCELOT_PROFILE_PROFILE_H
#define OCELOT_TOOLS_OCELOT_PROFILE_PROFILE_H

#include "common/support/diag.h"
#include "common/support/json.h"
#include "common/support/vec.h"

/* A launch or a transfer. */
typedef struct Span {
    const json_t *activity; /* Its kernel or kind of transfer, in the summary. */
    json_int_t pid, stream, start_ns, time_ns, bytes;
    json_int_t branch; /* Spans of a stream that overlap, as the nodes of a graph do, have different ones. */
    int grid[3], block[3];
} Span;

typedef struct Profile {
    json_t *summary;        /* What --json writes. */
    json_t *processes;      /* From each number to the last record. */
    Vec(Span) spans;        /* In order of process, stream, branch and time. The first starts at 0. */
    json_int_t event_count; /* Also of those that have no span. */
    size_t hot_lines;       /* How many to show for each kernel. */
} Profile;

Profile profile_summarize(Arena *arena, Diag *diag, const json_t *records, const StringVec *command, int status);
void profile_release(Profile *profile);

/* What a timeline calls the span's stream. */
const char *stream_name(Arena *arena, const Span *span);

static inline bool is_on_same_track(const Span *a, const Span *b) {
    return a->pid == b->pid && a->stream == b->stream && a->branch == b->branch;
}

static inline bool is_kernel(const json_t *activity) {
    return json_object_get(activity, "symbol");
}

typedef void ProfileWriter(Arena *arena, FILE *out, const Profile *profile);
ProfileWriter write_profile_text, write_profile_json, write_profile_html, write_profile_timeline;

/* tables.c. The tables of a profile, as text that either report can lay out. */
typedef Vec(json_t *) RowVec;
typedef json_int_t RowWeight(const json_t *row);

/* The heaviest first. Equal rows keep their order. */
void sort_rows(RowVec *rows, RowWeight *weigh);

typedef struct Cell {
    const char *text;
    bool is_number;
    bool is_wasteful; /* A GPU would lose time here. */
    double share;     /* From 0 to 1, for a bar. Negative if it has none, as in all but the first column. */
} Cell;

typedef struct Table {
    const char *title;
    size_t width;
    Vec(Cell *) rows; /* The first has the heads. */
} Table;

typedef Vec(Table) TableVec;

/* Tables with nothing in them are left out. */
TableVec program_tables(Arena *arena, const Profile *profile);
TableVec kernel_tables(Arena *arena, const Profile *profile, const json_t *kernel);
/* For each file, the lines that ran and those around them. */
TableVec source_tables(Arena *arena, const json_t *kernel);

const char *command_text(Arena *arena, const Profile *profile);
const char *duration_text(Arena *arena, double ns);
/* What the reader must know, or NULL. */
const char *profile_caveat(const Profile *profile);

#endif
