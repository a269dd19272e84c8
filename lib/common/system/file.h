/* Reading files, and writing them so that a failure damages nothing. The path "-" is the standard stream. */
#ifndef OCELOT_COMMON_SYSTEM_FILE_H
#define OCELOT_COMMON_SYSTEM_FILE_H

#include "common/support/diag.h"
#include "common/support/vec.h"

#include <sys/types.h>

/* The contents are followed by a NUL. Returns false with errno set. */
bool file_try_read(Arena *arena, const char *path, Bytes *contents);
bool file_read(Arena *arena, Diag *diag, const char *path, Bytes *contents);
bool file_read_at_most(Arena *arena, Diag *diag, const char *path, size_t limit, Bytes *contents);
/* For what people write. It drops a byte-order mark, and refuses a file with a NUL, as UTF-16 has. */
bool file_read_text(Arena *arena, Diag *diag, const char *path, Bytes *text);

/* For an open file. Both return false with errno set. */
bool file_read_rest(Arena *arena, int file, Bytes *contents);
bool file_write_rest(int file, Bytes rest);
/* All that a child has written to a file or a pipe. Empty if it cannot be read. */
Bytes file_read_log(Arena *arena, int file);

/* A file in memory that holds the bytes, or -1 with errno set. */
int memory_file(const char *name, Bytes contents);

typedef struct OutputFile {
    const char *path;
    Bytes contents;
} OutputFile;

/* Replaces no file until all have been written in full. */
bool file_write_all(Arena *arena, Diag *diag, const OutputFile *files, size_t count);

/* A file that is written beside its final place, and then renamed. */
typedef struct Draft {
    const char *path, *final_path;
} Draft;

/* A device, a pipe or a stream that others write to cannot be replaced, so its draft has no path. */
Draft file_plan_draft(Arena *arena, const char *path);

/* Whether writing one would replace the other, also if it does not exist yet. NULL is no file. */
bool file_is_same(const char *path, const char *other);

/* Reports each output that is one of the inputs or an earlier output, and returns whether there is none. */
bool file_check_outputs(Diag *diag, const StringVec *outputs, const StringVec *inputs);

/* janitor.c. Removes temporary files even if this process is killed. The janitor is a child that does nothing until
 * then. */
typedef struct Janitor {
    const char *folder;
    const char *prefix;      /* Of the files' names. If it is empty, the folder goes too. */
    bool waits_for_children; /* For the programs that this process starts, which could still make such files. */
    pid_t child;
    int lifeline;
} Janitor;

/* For one whose first three fields are set. If no process can be started, only janitor_finish() removes the files. */
void janitor_start(Janitor *janitor);

/* Removes the files now. */
void janitor_finish(Janitor *janitor);

/* Plain names for folders whose own names other programs would misread. LLVM's tools take a '%' for a random digit of
 * a temporary file's name, and nvcc splits names at commas and hands them to a shell. */

/* The folder's own name if that is plain. Otherwise it leads through a descriptor, which children inherit, and which
 * goes to `descriptor` unless that is NULL. */
const char *folder_alias(Arena *arena, const char *folder, int *descriptor);

/* Gives TMPDIR a plain name, for the compilers that this process starts. */
void alias_tmpdir(Arena *arena);

/* A private folder for files that another tool must read or write. Starts as {0}, and is made on first use. */
typedef struct Scratch {
    const char *folder; /* A name that any tool can take. The janitor has the real one. */
    Janitor janitor;
    int descriptor; /* Behind that name, or 0. */
    unsigned files;
} Scratch;

/* Return a fresh path that ends in `name`, or NULL after reporting why there is none. */
const char *scratch_path(Arena *arena, Diag *diag, Scratch *scratch, const char *name);
const char *scratch_write(Arena *arena, Diag *diag, Scratch *scratch, const char *name, Bytes contents);
void scratch_remove(Scratch *scratch);

#endif
