/* The commands for programs that were built for NVIDIA's libraries. */
#ifndef OCELOT_TOOLS_OCELOT_RUN_RUN_H
#define OCELOT_TOOLS_OCELOT_RUN_RUN_H

#include "common/support/json.h"
#include "common/system/process.h"

/* Exit statuses, as a shell gives them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SIGNAL_STATUS_BASE = 128 };

/* Becomes the command, with the stand-ins in place of NVIDIA's libraries. Returns an exit status only if it cannot. */
int run_on_ocelot(Arena *arena, Diag *diag, const char *prefix, char **command);

/* supervise.c. Runs a program with tools. The request reaches rt/tools through the environment, in each process that
 * the program starts, and their records come back through a spool: a file with one line of JSON for each. */

/* Adds a member to the request, and takes its reference. */
void request_tool(const char *name, json_t *options);

/* Like run_on_ocelot(), but waits. Returns the status as a shell gives it. `records` gets an array, or NULL after
 * a report of why the program did not start. */
int supervise(Arena *arena, Diag *diag, const char *prefix, char **command, json_t **records);

/* embedded.c. The CUDA code in a program or library that NVIDIA's tools linked. */
typedef struct Embedded {
    BytesVec whole, relocatable; /* The fatbins that a run may compile. */
    size_t without_ptx;
    bool is_linked_by_ocelot;
    bool has_stripped_runtime;  /* NVIDIA's static one, without the symbols by which it could be replaced. */
    const char *shared_runtime; /* Such as "libcudart.so.13", or NULL. */
    unsigned needed_sm;         /* The compute capability that its device code needs. */
} Embedded;

/* Returns NULL, or why the file cannot be read. */
const char *embedded_read(Arena *arena, const char *path, Embedded *embedded);

/* Whether the stand-ins can serve the file. Says how to rebuild it if not. */
bool embedded_check(Diag *diag, const char *path, const Embedded *embedded);

#endif
