/* Work that is pending when the process exits or forks. */
#include "core/device/device.h"
#include "core/module/jit.h"
#include "core/stream/task.h"
#include "core/tools.h"

#include <stdlib.h>

enum { TIMEOUT_NS = NS_PER_S, MAX_NAMED = 4 };

static _Atomic bool started;
static bool exiting;
static Fence given_up;

bool queue_exiting(void) {
    return exiting;
}

/* Lets a program that forgot to synchronize see its output, without hanging on a kernel that never ends. */
static void drain(void) {
    Fences ends = queue_ends(NULL);
    uint64_t deadline = monotonic_ns() + TIMEOUT_NS;
    exiting = true;
    vec_each(end, &ends)
        if (!work_in_host_call() && fence_passed(given_up) && !fence_wait_until(*end, deadline))
            given_up = *end;
    free(ends.items);
    device_flush_all();
}

static void drain_at_exit(void) {
    runtime_lock();
    drain();
    runtime_unlock();
}

void exit_add_handler(void) {
    atexit(drain_at_exit);
}

/* NULL for what a program would not miss. */
static const char *describe(Arena *arena, const Work *work) {
    switch (work->kind) {
    case WORK_LAUNCH: return arena_printf(arena, "kernel %s", work->launch.kernel->info->name);
    case WORK_COPY: return "a copy";
    case WORK_FILL: return "a fill";
    case WORK_NATIVE: return "a library call";
    case WORK_HOST_CALL: return "a host function or a wait";
    case WORK_CONDITIONAL: return "a conditional node";
    default: return NULL;
    }
}

typedef struct Losses {
    Arena arena;
    const char *names;
    size_t count;
} Losses;

static void add_losses(Losses *losses, uint64_t serial, bool running) {
    const Queue *queue;
    const Task *task;
    TAILQ_FOREACH(queue, &busy_queues, link)
        STAILQ_FOREACH(task, &queue->tasks, link) {
            bool runs = queue->state == QUEUE_RUNNING && task == queue_head(queue);
            bool is_exiting = runs && work_in_host_call() && task->work.kind == WORK_HOST_CALL;
            const char *name = describe(&losses->arena, &task->work);
            if (name && runs == running && task->serial <= serial && !is_exiting && losses->count++ < MAX_NAMED)
                losses->names = losses->names ? arena_printf(&losses->arena, "%s, %s", losses->names, name) : name;
        }
}

/* After the program's own destructors, which may still launch work or wait for it, and after the runtime's others. */
__attribute__((destructor(101))) static void report_losses(void) {
    if (!started)
        return;
    runtime_lock();
    uint64_t serial = last_serial;
    drain();
    Losses losses = {0};
    add_losses(&losses, serial, true);
    add_losses(&losses, serial, false);
    if (losses.count)
        report("the program exits with work unfinished: %s%s", losses.names,
               losses.count > MAX_NAMED ? arena_printf(&losses.arena, " and %zu more", losses.count - MAX_NAMED) : "");
    arena_free(&losses.arena);
    runtime_unlock();
}

/* The child has none of the threads, so work that was under way is lost. */
static void recover_after_fork(void) {
    scheduler_forget_threads();
    thread_forget_others();
    jit_forget_threads();
    if (is_tuning_fork())
        TAILQ_INIT(&busy_queues);
    if (!TAILQ_EMPTY(&busy_queues))
        device_fail_all(ERROR_INITIALIZATION);
    queue_drop_all();
    runtime_unlock();
}

void queue_start(void) {
    pthread_atfork(jit_before_fork, jit_after_fork, recover_after_fork);
    exit_add_handler();
    at_quick_exit(report_losses);
    started = true;
}
