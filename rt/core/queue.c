/* Handing work to another thread costs far more than a small kernel, so work is not handed over at once. A thread
 * that waits for work performs it itself. Meanwhile one executor thread, the watcher, looks at the queues on every
 * tick, and takes one that nobody has started since the last. It sleeps after a tick with no new work. */
#include "core/queue.h"

#include "core/device.h"
#include "core/rehearsal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAX_EXECUTORS = 64,
    MAX_QUEUE_LENGTH = 1 << 16,
    MAX_BATCH = 256,
    TICK_NS = 200 * NS_PER_US,
    BUSY_TICK_NS = 2 * NS_PER_MS, /* While work is running, more threads would only compete for the cores. */
    EXIT_PATIENCE_NS = NS_PER_S,
};

typedef struct Task {
    STAILQ_ENTRY(Task) link;
    uint64_t serial;
    Context *context; /* That of the thread which submitted it. */
    Fence after;
    Work work;
} Task;

struct Queue {
    TAILQ_ENTRY(Queue) link; /* In `busy` while it has tasks; in `spare` once it is also destroyed. */
    STAILQ_HEAD(, Task) tasks;
    Device *device;
    size_t length;
    uint64_t label;
    uint64_t awaited; /* The lowest serial that a sleeping thread waits for, or 0. */
    bool blocking, running, overdue, destroyed;
};

static TAILQ_HEAD(, Queue) busy = TAILQ_HEAD_INITIALIZER(busy), spare = TAILQ_HEAD_INITIALIZER(spare);
static uint64_t last_serial;
static bool exiting;
static _Thread_local uint64_t current_label;

static struct Threads {
    pthread_cond_t progress, summons, tick;
    unsigned executors, idle, running;
    bool watching, summoned;
} threads;

Queue *queue_create(Device *device, bool blocking) {
    Queue *queue = TAILQ_FIRST(&spare);
    if (queue)
        TAILQ_REMOVE(&spare, queue, link);
    else
        queue = NEW(Queue);
    *queue = (Queue){.device = device, .blocking = blocking};
    STAILQ_INIT(&queue->tasks);
    return queue;
}

void queue_destroy(Queue *queue) {
    queue->destroyed = true;
    if (!queue->length)
        TAILQ_INSERT_HEAD(&spare, queue, link);
}

void queue_label(Queue *queue, uint64_t label) {
    queue->label = label;
}

uint64_t queue_current_label(void) {
    return current_label;
}

static Task *head(const Queue *queue) {
    return STAILQ_FIRST(&queue->tasks);
}

Fence queue_end(Queue *queue) {
    return (Fence){queue, last_serial};
}

bool fence_passed(Fence fence) {
    return !fence.queue || !fence.queue->length || head(fence.queue)->serial > fence.serial;
}

static bool can_start(const Queue *queue) {
    return queue->length && !queue->running && fence_passed(head(queue)->after);
}

static Queue *find_startable(bool only_overdue) {
    Queue *queue;
    TAILQ_FOREACH(queue, &busy, link)
        if (can_start(queue) && (queue->overdue || !only_overdue))
            return queue;
    return NULL;
}

static void *execute(void *unused);

static bool start_executor(void) {
    /* The program's signals are for its own threads. Workers unblock the faults that they handle. */
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool started = threads.executors < MAX_EXECUTORS && pthread_create(&thread, NULL, execute, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) {
        pthread_setname_np(thread, "ocelot-stream");
        pthread_detach(thread);
        threads.executors++;
    }
    return started;
}

/* Upholds the rule that there is a watcher whenever some queue could start. */
static void keep_watch(void) {
    if (threads.watching || !find_startable(false))
        return;
    if (threads.idle)
        pthread_cond_signal(&threads.summons);
    else if (!start_executor())
        return;
    threads.watching = threads.summoned = true;
}

static void hurry(Queue *queue) {
    keep_watch();
    if (!queue->overdue)
        pthread_cond_signal(&threads.tick);
    queue->overdue = true;
}

static void remove_head(Queue *queue) {
    Task *task = head(queue);
    STAILQ_REMOVE_HEAD(&queue->tasks, link);
    if (!--queue->length) {
        TAILQ_REMOVE(&busy, queue, link);
        if (queue->destroyed)
            queue_destroy(queue);
    }
    if (queue->awaited && fence_passed((Fence){queue, queue->awaited})) {
        queue->awaited = 0;
        pthread_cond_broadcast(&threads.progress);
    }
    bool is_spoiled = queue->device->failure && (work_is_for_device(&task->work) || task->work.kind == WORK_CHOICE);
    if (is_spoiled && task->context->device == queue->device)
        task->context->failure = queue->device->failure;
    work_release(&task->work);
    free(task);
}

/* Waiting for a GPU costs more than a launch, so it is given all the work that follows, short of any that is later
 * than what some thread waits for. Returns how many tasks are done. */
static size_t perform_batch(Queue *queue, uint64_t wanted) {
    Device *device = queue->device;
    const Task *task = head(queue);
    size_t count = 1;
    work_perform(device, &task->work, task->serial);
    if (!device->ops->finish || !work_is_for_device(&task->work))
        return count;
    for (; count < MAX_BATCH && (task = STAILQ_NEXT(task, link)); count++) {
        if (!work_is_for_device(&task->work) || task->serial > min_size(wanted, queue->awaited ?: wanted))
            break;
        work_perform(device, &task->work, task->serial);
    }
    work_finish(device);
    return count;
}

static void run_head(Queue *queue, uint64_t wanted) {
    queue->running = true;
    threads.running++;
    keep_watch();
    current_label = queue->label;
    size_t count = perform_batch(queue, wanted);
    threads.running--;
    queue->running = queue->overdue = false;
    while (count--)
        remove_head(queue);
}

/* Returns a queue to run, or NULL when all is quiet. */
static Queue *watch(void) {
    Queue *queue;
    while (!(queue = find_startable(true))) {
        TAILQ_FOREACH(queue, &busy, link)
            queue->overdue = can_start(queue);
        uint64_t seen = last_serial;
        runtime_wait_until(&threads.tick, monotonic_ns() + (threads.running ? BUSY_TICK_NS : TICK_NS));
        if (last_serial == seen && !find_startable(false))
            break;
    }
    return queue;
}

static void *execute(void *unused) {
    runtime_lock();
    for (;;) {
        threads.idle++;
        while (!threads.summoned)
            runtime_wait(&threads.summons);
        threads.idle--;
        threads.summoned = false;
        Queue *queue = watch();
        threads.watching = false;
        for (; queue; queue = can_start(queue) ? queue : find_startable(false))
            run_head(queue, UINT64_MAX);
    }
    return unused;
}

/* The queue whose head holds up a fence that is not yet passed. */
static Queue *holding_up(Fence fence) {
    Queue *queue = fence.queue;
    while (!fence_passed(head(queue)->after))
        queue = head(queue)->after.queue;
    return queue;
}

static void ask_for_news_of(Fence fence) {
    if (!fence.queue->awaited || fence.queue->awaited > fence.serial)
        fence.queue->awaited = fence.serial;
}

bool fence_poll(Fence fence) {
    if (fence_passed(fence))
        return true;
    Queue *queue = holding_up(fence);
    if (!queue->running)
        hurry(queue);
    return false;
}

void fence_wait(Fence fence) {
    while (!fence_passed(fence)) {
        Queue *queue = holding_up(fence);
        /* Programs expect their callbacks on another thread. */
        bool is_for_executor = head(queue)->work.kind == WORK_HOST_CALL && threads.executors;
        if (!queue->running && !is_for_executor) {
            run_head(queue, fence.serial);
            continue;
        }
        fence_poll(fence);
        keep_watch();
        ask_for_news_of(fence);
        runtime_wait(&threads.progress);
    }
    keep_watch();
}

static Fence first_unpassed(const Device *device, uint64_t serial) {
    Queue *queue;
    TAILQ_FOREACH(queue, &busy, link)
        if (head(queue)->serial <= serial && (!device || queue->device == device))
            return (Fence){queue, serial};
    return (Fence){0};
}

void queue_wait_device(const Device *device) {
    uint64_t serial = last_serial;
    for (Fence fence; (fence = first_unpassed(device, serial)).queue;)
        fence_wait(fence);
}

void queue_wait_all(void) {
    queue_wait_device(NULL);
}

void queue_wait_until_quiet(void) {
    while (!TAILQ_EMPTY(&busy))
        queue_wait_all();
}

void queue_throttle(Queue *queue) {
    if (queue->length >= MAX_QUEUE_LENGTH)
        fence_wait((Fence){queue, head(queue)->serial + MAX_QUEUE_LENGTH / 2});
}

/* Lets a program that forgot to synchronize see its output, without hanging on a kernel that never ends. */
static void drain_at_exit(void) {
    runtime_lock();
    exiting = true;
    uint64_t serial = last_serial, deadline = monotonic_ns() + EXIT_PATIENCE_NS;
    for (Fence fence; !work_in_host_call() && (fence = first_unpassed(NULL, serial)).queue;) {
        fence_poll(fence);
        ask_for_news_of(fence);
        if (!runtime_wait_until(&threads.progress, deadline))
            break;
    }
    device_flush_all();
    runtime_unlock();
}

/* The child has none of the threads, so work that was under way is lost. */
static void recover_after_fork(void) {
    threads = (struct Threads){0};
    if (is_rehearsal())
        TAILQ_INIT(&busy);
    if (!TAILQ_EMPTY(&busy))
        device_fail_all(ERROR_INITIALIZATION);
    for (Queue *queue; (queue = TAILQ_FIRST(&busy));) {
        queue->running = false;
        remove_head(queue);
    }
    runtime_unlock();
}

void queue_survive_forks(void) {
    pthread_atfork(runtime_lock, runtime_unlock, recover_after_fork);
}

bool queue_exiting(void) {
    return exiting;
}

static Fence push(Queue *queue, Work work, Fence after) {
    if (!last_serial)
        atexit(drain_at_exit);
    Task *task = NEW(Task);
    *task = (Task){.serial = ++last_serial, .context = context_current(), .after = after, .work = work};
    STAILQ_INSERT_TAIL(&queue->tasks, task, link);
    if (!queue->length++)
        TAILQ_INSERT_TAIL(&busy, queue, link);
    return queue_end(queue);
}

Fence queue_push(Queue *queue, Work work) {
    Fence fence = push(queue, work, (Fence){0});
    keep_watch();
    return fence;
}

void queue_push_wait(Queue *queue, Fence fence) {
    if (fence.queue != queue && !fence_passed(fence))
        push(queue, (Work){0}, fence);
}

void queue_push_wait_for_others(Queue *queue, bool only_blocking) {
    Queue *other;
    TAILQ_FOREACH(other, &busy, link)
        if (!only_blocking || (other->blocking && other->device == queue->device))
            queue_push_wait(queue, queue_end(other));
}

void queue_perform(Queue *queue, Work work) {
    fence_wait(push(queue, work, (Fence){0}));
}

bool queue_any_blocking_busy(const Device *device) {
    Queue *queue;
    TAILQ_FOREACH(queue, &busy, link)
        if (queue->blocking && queue->device == device)
            return true;
    return false;
}
