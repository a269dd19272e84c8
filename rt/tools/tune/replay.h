/* Runs one launch again and again from the same state, in a process that is a copy of the program's. */
#ifndef OCELOT_RT_TOOLS_TUNE_REPLAY_H
#define OCELOT_RT_TOOLS_TUNE_REPLAY_H

#include "common/system/digest.h"
#include "tools/tune/tune.h"

typedef struct Saved {
    char *base, *first;
    size_t bytes;
    bool is_written; /* By any run so far. */
} Saved;

typedef struct Replay {
    Arena arena;
    const Launch *launch;
    Vec(Saved) memory;
    unsigned timeout_seconds;
    int log; /* Under OCELOT_LOG the program's standard error, or else -1. */
} Replay;

/* A kernel's code, and the variables of the image that holds it: NULL for the program's own. */
typedef struct Code {
    OcelotCpuKernel kernel;
    void *const *variables;
} Code;

/* Cuts this process off from the program's output and shared memory, and saves all device memory. */
bool replay_open(Replay *replay, const Launch *launch);

/* Both return the time in milliseconds, which is infinite if the kernel fails. The first uses one worker, so that
 * atomics come in a fixed order, and adds what the run wrote and printed to the digest. */
double replay_check(Replay *replay, const Code *code, Digest *outcome);
double replay_time(Replay *replay, const Code *code);

#endif
