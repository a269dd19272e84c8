/* Handing work to another thread costs far more than a small kernel, so work is not handed over at once. A thread
 * that waits for work performs it itself, and nothing else. Meanwhile one executor thread, the watcher, looks at the
 * ready queues on every tick, and takes one that nobody has started since the last. Another executor then watches, so
 * work starts however much is running, which may be waiting for it. The watcher sleeps after a tick with no new work.
 */
#include "core/device/device.h"
#include "core/stream/task.h"

#include <stdlib.h>

enum {
    MAX_BATCH = 256,
    MAX_IDLE_EXECUTORS = 64,
    MAX_CONCURRENT = 160,      /* A GPU runs 128 kernels at once, and copies beside them. */
    BRISK_NS = 50 * NS_PER_US, /* Threads that share tasks this short mostly fight for the lock. */
    TICK_NS = 200 * NS_PER_US,
    BUSY_TICK_NS = 2 * NS_PER_MS, /* While work is running, more threads would only compete for the cores. */
    OVERSUBSCRIBED_TICK_NS = 20 * NS_PER_MS,
};

typedef struct Sleeper {
    LIST_ENTRY(Sleeper) link;
    pthread_cond_t alarm;
    bool is_woken;
} Sleeper;

static QueueList ready = TAILQ_HEAD_INITIALIZER(ready); /* Oldest first. */
static uint64_t ticks, overdue_before;

static struct Threads {
    pthread_cond_t summons, tick;
    unsigned executors, idle;
    unsigned running, calling; /* Tasks that wait for no others, and the host calls among them. */
    unsigned waiting;          /* The program's threads in fence_wait(). */
    unsigned woken;            /* Sleepers that have yet to notice. */
    uint64_t done;             /* Tasks, since the last tick. */
    bool watching, summoned, is_brisk;
} threads;

static _Thread_local struct Current {
    Context *context; /* NULL unless this thread is performing work. */
    uint64_t label;
} current;

uint64_t queue_current_label(void) {
    return current.label;
}

Context *scheduler_context(void) {
    return current.context ?: context_current();
}

void scheduler_offer(Queue *queue) {
    queue->state = QUEUE_READY;
    queue->ready_at = ticks;
    TAILQ_INSERT_TAIL(&ready, queue, ready_link);
}

static void *execute(void *unused);

static bool start_executor(void) {
    bool started = runtime_start_thread(execute, NULL, "ocelot-stream");
    static bool reported;
    if (started) {
        threads.executors++;
    } else if (!reported) {
        report("the system refuses another thread, so at most %u streams run at once", threads.executors + 1);
        reported = true;
    }
    return started;
}

void scheduler_keep_watch(void) {
    if (threads.watching || TAILQ_EMPTY(&ready))
        return;
    if (threads.idle)
        pthread_cond_signal(&threads.summons);
    else if (!start_executor())
        return;
    threads.watching = threads.summoned = true;
}

void queue_hurry(void) {
    scheduler_keep_watch();
    if (!TAILQ_EMPTY(&ready) && TAILQ_FIRST(&ready)->ready_at >= overdue_before)
        pthread_cond_signal(&threads.tick);
    overdue_before = ++ticks;
}

/* Waiting for a GPU costs more than a launch, so it is given all the work that follows, up to any that is waited for.
 * Returns how many tasks are done. */
static size_t perform_batch(Queue *queue) {
    Device *device = queue->device;
    const Task *task = queue_head(queue);
    size_t count = 1;
    work_perform(device, &task->work, task->serial);
    if (!device->ops->finish || !work_is_for_device(&task->work))
        return count;
    for (; count < MAX_BATCH && !task->is_awaited; count++) {
        if (!(task = STAILQ_NEXT(task, link)) || !work_is_for_device(&task->work))
            break;
        work_perform(device, &task->work, task->serial);
    }
    work_finish(device);
    return count;
}

static void run_head(Queue *queue) {
    TAILQ_REMOVE(&ready, queue, ready_link);
    queue->state = QUEUE_RUNNING;
    scheduler_keep_watch();
    bool is_call = queue_head(queue)->work.kind == WORK_HOST_CALL;
    struct Current outer = current;
    current = (struct Current){queue_head(queue)->context, queue->label};
    threads.running++;
    threads.calling += is_call;
    size_t count = perform_batch(queue);
    threads.calling -= is_call;
    threads.running--;
    threads.done += count;
    current = outer;
    queue_retire(queue, count);
}

static bool is_oversubscribed(void) {
    return threads.running - threads.calling >= MAX_CONCURRENT;
}

/* Whether another thread would gain no speed. One is then added only for a queue that stays first for a whole tick. */
static bool is_saturated(void) {
    return is_oversubscribed() || (threads.running && threads.is_brisk);
}

static void wait_for_tick(void) {
    uint64_t start = monotonic_ns(), tick = ++ticks;
    uint64_t length = is_oversubscribed() ? OVERSUBSCRIBED_TICK_NS : threads.running ? BUSY_TICK_NS : TICK_NS;
    threads.done = 0;
    while (runtime_wait_until(&threads.tick, start + length) && is_saturated())
        continue;
    threads.is_brisk = threads.done * BRISK_NS > max_size(threads.running, 1) * length;
    overdue_before = max_size(overdue_before, tick);
}

/* Returns a queue to run, or NULL when all is quiet. */
static Queue *watch(void) {
    for (uint64_t first_serial = 0;;) {
        Queue *first = TAILQ_FIRST(&ready);
        if (first && (is_saturated() ? queue_head(first)->serial == first_serial : first->ready_at < overdue_before))
            return first;
        first_serial = first ? queue_head(first)->serial : 0;
        uint64_t seen = last_serial;
        wait_for_tick();
        if (last_serial == seen && TAILQ_EMPTY(&ready)) {
            threads.is_brisk = false;
            return NULL;
        }
    }
}

static void *execute(void *unused) {
    thread_mark_internal();
    runtime_lock();
    while (threads.summoned || threads.idle < MAX_IDLE_EXECUTORS) {
        threads.idle++;
        while (!threads.summoned)
            runtime_wait(&threads.summons);
        threads.idle--;
        threads.summoned = false;
        Queue *queue = watch();
        threads.watching = false;
        for (; queue; queue = queue->state == QUEUE_READY ? queue : TAILQ_FIRST(&ready))
            run_head(queue);
    }
    threads.executors--;
    runtime_unlock();
    return unused;
}

void scheduler_wake_sleepers(Task *task) {
    list_each(sleeper, &task->sleepers) {
        sleeper->is_woken = true;
        threads.woken++;
        pthread_cond_signal(&sleeper->alarm);
    }
}

static bool sleep_until(Fence fence, uint64_t deadline) {
    Sleeper sleeper = {.alarm = PTHREAD_COND_INITIALIZER};
    fence.task->is_awaited = true;
    LIST_INSERT_HEAD(&fence.task->sleepers, &sleeper, link);
    scheduler_keep_watch();
    while (!sleeper.is_woken && runtime_wait_until(&sleeper.alarm, deadline))
        continue;
    if (sleeper.is_woken)
        threads.woken--;
    else
        LIST_REMOVE(&sleeper, link);
    pthread_cond_destroy(&sleeper.alarm);
    return sleeper.is_woken;
}

bool fence_poll(Fence fence) {
    if (fence_passed(fence))
        return true;
    queue_hurry();
    return false;
}

bool fence_wait_until(Fence fence, uint64_t deadline) {
    return fence_poll(fence) || sleep_until(fence, deadline);
}

/* Programs expect their callbacks on another thread. */
static bool leave_to_executor(const Queue *queue) {
    if (queue_head(queue)->work.kind != WORK_HOST_CALL)
        return false;
    queue_hurry();
    return threads.watching;
}

Queue *fence_blocker(Fence fence, Fences *path) {
    while (!fence_passed(fence)) {
        fence.task->is_awaited = true;
        Fence nearest = path->count ? path->items[path->count - 1] : fence;
        if (path->count && fence_passed(nearest))
            path->count--;
        else if (nearest.queue->state == QUEUE_HELD)
            fences_add(path, queue_head(nearest.queue)->after);
        else
            return nearest.queue;
    }
    return NULL;
}

static void work_towards(Fence fence) {
    Fences path = {0};
    for (Queue *queue; (queue = fence_blocker(fence, &path));)
        if (queue->state == QUEUE_READY && !leave_to_executor(queue))
            run_head(queue);
        else /* Without executors, the thread that now runs the queue may leave the rest. */
            sleep_until(threads.executors ? fence : fence_of(queue, queue_head(queue)), UINT64_MAX);
    free(path.items);
}

void fence_wait(Fence fence) {
    if (fence_passed(fence))
        return;
    bool is_nested = current.context && !work_in_host_call();
    bool is_programs = !current.context && !thread_is_internal();
    threads.running -= is_nested;
    threads.waiting += is_programs;
    work_towards(fence);
    threads.waiting -= is_programs;
    threads.running += is_nested;
    scheduler_keep_watch();
}

int scheduler_count_stuck(void) {
    return threads.running == 1 && !threads.woken && TAILQ_EMPTY(&ready) ? (int)threads.waiting : -1;
}

void scheduler_forget_threads(void) {
    threads = (struct Threads){0};
    TAILQ_INIT(&ready);
}
