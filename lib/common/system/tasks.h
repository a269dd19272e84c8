/* Independent pieces of work, on all cores. */
#ifndef OCELOT_COMMON_SYSTEM_TASKS_H
#define OCELOT_COMMON_SYSTEM_TASKS_H

#include "common/support/diag.h"

/* Gets an arena and diagnostics of its own, and a stack that is deep enough for LLVM. */
typedef bool Task(Arena *arena, Diag *diag, void *item);

/* Runs the task on each item of an array, and returns whether all succeeded. What they allocate joins `arena`. Their
 * messages appear in the order of the items; those that only repeat the previous item's are left out. */
bool run_tasks(Arena *arena, Diag *diag, Task *task, void *items, size_t count, size_t item_size);

/* The same, and if the messages go to a terminal and it takes long, a line there says how far `activity` has got. */
bool run_long_tasks(Arena *arena, Diag *diag, const char *activity, Task *task, void *items, size_t count,
                    size_t item_size);

/* Whether the stream is a terminal that knows CLEAR_LINE. */
bool can_show_progress(FILE *stream);
#define CLEAR_LINE "\r\033[K"

#endif
