#include "common/system/tasks.h"

#include "common/system/resources.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Address space only: LLVM recurses as deep as its input's chains are long. */
enum { STACK_BYTES = 256 << 20 };

/* Under a cap on the address space, stacks and the threads' heaps must leave most of it for the work. */
enum { SPACE_FOR_A_THREAD = 512 << 20, SPACE_FOR_A_STACK_BYTE = 32 };

enum { QUIET_SECONDS = 2 };

typedef struct Job {
    void *item;
    Arena arena;
    Diag diag;
    char *log;
    size_t log_size;
    bool succeeded;
} Job;

typedef struct Queue {
    Task *task;
    Job *jobs;
    size_t count;
    atomic_size_t next, finished;
    const Diag *diag;
    const char *activity; /* NULL if no progress is shown. */
} Queue;

static void *work(void *argument) {
    Queue *queue = argument;
    for (size_t i; (i = queue->next++) < queue->count; queue->finished++) {
        Job *job = &queue->jobs[i];
        FILE *log = job->diag.stream ? open_memstream(&job->log, &job->log_size) : NULL;
        job->diag.stream = log ?: job->diag.stream;
        job->succeeded = queue->task(&job->arena, &job->diag, job->item);
        if (log)
            fclose(log);
    }
    return NULL;
}

static void watch(const Queue *queue, const pthread_t *threads, size_t count) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    FILE *stream = queue->diag->stream;
    long seconds = QUIET_SECONDS;
    for (size_t i = 0; i < count; i++) {
        while (pthread_clockjoin_np(threads[i], NULL, CLOCK_MONOTONIC,
                                    &(struct timespec){now.tv_sec + seconds, now.tv_nsec}) == ETIMEDOUT)
            fprintf(stream, CLEAR_LINE "%s: %s: %zu of %zu done, %ld s", queue->diag->tool, queue->activity,
                    (size_t)queue->finished, queue->count, seconds++);
    }
    if (seconds > QUIET_SECONDS)
        fputs(CLEAR_LINE, stream);
}

static void drain(Arena *arena, Queue *queue) {
    struct rlimit space = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    size_t wanted = min_size(queue->count, space.rlim_cur / SPACE_FOR_A_THREAD ?: 1), started = 0;
    if (wanted > 1)
        wanted = min_size(wanted, core_count());
    pthread_t *threads = arena_array(arena, pthread_t, wanted);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, min_size(STACK_BYTES, space.rlim_cur / SPACE_FOR_A_STACK_BYTE));
    while (started < wanted && pthread_create(&threads[started], &attributes, work, queue) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    if (started == 0)
        work(queue);
    if (queue->activity)
        watch(queue, threads, started);
    for (size_t i = 0; !queue->activity && i < started; i++)
        pthread_join(threads[i], NULL);
}

static void replay(Diag *diag, const Job *job, const Job *previous) {
    if (previous && previous->log && job->log && strcmp(previous->log, job->log) == 0)
        return;
    if (job->log)
        fwrite(job->log, 1, job->log_size, diag->stream);
    diag->errors += job->diag.errors;
    diag->warnings += job->diag.warnings;
}

bool can_show_progress(FILE *stream) {
    const char *terminal = getenv("TERM");
    return stream && isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool run_tasks(Arena *arena, Diag *diag, Task *task, void *items, size_t count, size_t item_size) {
    return run_long_tasks(arena, diag, NULL, task, items, count, item_size);
}

bool run_long_tasks(Arena *arena, Diag *diag, const char *activity, Task *task, void *items, size_t count,
                    size_t item_size) {
    Job *jobs = arena_array(arena, Job, count);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (Job){.item = (char *)items + i * item_size, .diag = {.stream = diag->stream, .tool = diag->tool}};
    drain(arena, &(Queue){.task = task,
                          .jobs = jobs,
                          .count = count,
                          .diag = diag,
                          .activity = can_show_progress(diag->stream) ? activity : NULL});

    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        replay(diag, &jobs[i], i ? &jobs[i - 1] : NULL);
        arena_adopt(arena, &jobs[i].arena);
        succeeded &= jobs[i].succeeded;
    }
    for (size_t i = 0; i < count; i++)
        free(jobs[i].log);
    return succeeded;
}
