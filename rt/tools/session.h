/* Starts the tools that `ocelot` or configure.ocelot asks for, and carries what they find back to `ocelot`. */
#ifndef OCELOT_RT_TOOLS_SESSION_H
#define OCELOT_RT_TOOLS_SESSION_H

#include "common/support/json.h"
#include "core/tools.h"

typedef struct Session {
    const ToolServices *services;
    Arena names;       /* Of the files that the request names. */
    const char *spool; /* See tools/ocelot/run/run.h. NULL if no `ocelot` waits for the program. */

    /* A tool raises these as it starts. */
    ProbeLevel probes;
    bool isolates_memory;
    void (*run_launch)(const Launch *launch);
} Session;

extern Session session;

static inline void need_probes(ProbeLevel level) {
    session.probes = level > session.probes ? level : session.probes;
}

/* Sends a record to `ocelot`, and takes its reference. It arrives even if the process then crashes. */
void send_record(json_t *record);

/* Writes one line to standard error. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
