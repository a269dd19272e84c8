/* One configuration as a launcher sees it. The first failure is kept, and later calls do nothing. */
#ifndef OCELOT_TUNE_TRIAL_TRIAL_H
#define OCELOT_TUNE_TRIAL_TRIAL_H

#include "common/support/catalog.h"
#include "tune/search/study.h"
#include "tune/trial/protocol.h"
#include "tune/trial/source.h"

#include <ocelot/tune.h>
#include <signal.h>

/* worker.c. A process that runs one configuration. Whatever the kernels do there, the tuner is safe. */
typedef struct Worker {
    pid_t process; /* 0 once it is gone. */
    int socket, log;
    const volatile sig_atomic_t *is_interrupted;
} Worker;

typedef struct Answer {
    Verdict verdict;
    OcelotStatus status;
    const char *why;
    Bytes bytes;
    double ms;
} Answer;

/* Returns NULL, or why not. */
const char *worker_start(Arena *arena, const Toolchain *toolchain, Worker *worker);
/* Gives up after that many seconds, which may be infinite. */
Answer worker_ask(Arena *arena, Worker *worker, Request request, Bytes payload, double seconds);
/* Returns its wait status. */
int worker_stop(Worker *worker);

typedef struct Buffer {
    const char *name;
    char *address; /* What the launcher calls it. */
    size_t bytes;
    NumberType type;
    bool is_written, takes_reference;
    Tolerance tolerance;
    char *first;    /* What each run starts with. */
    char *expected; /* NULL if it is not validated. */
} Buffer;

typedef Vec(Buffer) BufferVec;

struct OcelotTrial {
    Arena *arena;
    const Space *space;
    const uint32_t *point;
    const BufferVec *buffers;
    Catalog catalog;
    Worker worker;
    double seconds; /* What the launches of one run may take. */
    double ms;      /* What they have taken. */

    Verdict verdict;
    OcelotStatus status;
    const char *why;
    bool is_misfit; /* The fault lies in the description of the problem, and probably not in this configuration. */
};

/* Gives a new worker the library, which may be empty, and the buffers. */
void trial_start(OcelotTrial *trial, const Toolchain *toolchain, Bytes library);
/* Runs the launcher on the buffers' first contents. */
void trial_run(OcelotTrial *trial, OcelotLauncher *launcher, void *context);
/* NULL after a failure. */
const char *trial_read(OcelotTrial *trial, const void *address, size_t bytes);
/* Fails the trial if something wrote just outside the buffer. */
void trial_check_bounds(OcelotTrial *trial, const Buffer *buffer);

/* Both return the trial's status. */
OcelotStatus trial_fail(OcelotTrial *trial, Verdict verdict, OcelotStatus status, const char *why);
OcelotStatus trial_misfit(OcelotTrial *trial, OcelotStatus status, const char *format, ...) PRINTF_LIKE(3, 4);

/* These fail the trial, in the words of `key`, if there is no such thing. A variable must hold `bytes`. */
const KernelInfo *trial_kernel(OcelotTrial *trial, const char *key, const char *name);
const VariableInfo *trial_variable(OcelotTrial *trial, const char *key, const char *name, size_t bytes);
/* NULL if there is none, which is no failure. */
const VariableInfo *trial_find_variable(const OcelotTrial *trial, const char *name);

OcelotStatus trial_launch(OcelotTrial *trial, const KernelInfo *kernel, OcelotLaunch launch, void *const *arguments);
OcelotStatus trial_copy(OcelotTrial *trial, void *destination, const void *source, size_t bytes);
OcelotStatus trial_set_variable(OcelotTrial *trial, const VariableInfo *variable, Bytes contents);

#endif
