/* The inside of queues, for the files that implement queue.h: queue.c keeps the order, scheduler.c finds threads for
 * the work, internal_threads.c tells whose threads there are, and exit.c sees to what is left at the end. */
#ifndef OCELOT_RT_CORE_STREAM_TASK_H
#define OCELOT_RT_CORE_STREAM_TASK_H

#include "core/stream/internal_threads.h"
#include "core/stream/queue.h"

typedef struct Task {
    STAILQ_ENTRY(Task) link; /* Among the spare once it is done. */
    uint64_t serial;
    Context *context; /* That of the thread which submitted it. */
    Fence after;
    SLIST_HEAD(, Queue) held; /* Those whose heads come after it. */
    LIST_HEAD(, Sleeper) sleepers;
    bool is_awaited; /* By a thread, or by a task anywhere in a queue. */
    Work work;
    _Alignas(16) char params[64]; /* Of a launch that was copied, if they fit. */
} Task;

typedef enum QueueState { QUEUE_EMPTY, QUEUE_HELD, QUEUE_READY, QUEUE_RUNNING } QueueState;

struct Queue {
    TAILQ_ENTRY(Queue) link; /* Among the busy while it has tasks; among the spare once it is also destroyed. */
    TAILQ_ENTRY(Queue) ready_link;
    SLIST_ENTRY(Queue) held_link;
    LIST_ENTRY(Queue) unfollowed_link;
    STAILQ_HEAD(, Task) tasks;
    Task *last;
    QueueState state;
    Device *device;
    Queue *trunk;  /* Itself, unless it is a branch. */
    size_t load;   /* Its tasks and those of its branches. */
    size_t excess; /* The submissions that it has taken while full. */
    uint64_t label;
    uint64_t ready_at; /* By the scheduler's clock. */
    Fence followed[MAX_FOLLOWED];
    bool blocking, is_unfollowed, destroyed;
};

typedef TAILQ_HEAD(, Queue) QueueList;
/* Not in an arena, whose first chunk costs more than a small kernel. `items` is for free(). */
typedef Vec(Fence) Fences;

extern QueueList busy_queues;
extern uint64_t last_serial;

static inline Task *queue_head(const Queue *queue) {
    return STAILQ_FIRST(&queue->tasks);
}

static inline Fence fence_of(Queue *queue, Task *task) {
    return (Fence){queue, task->serial, task};
}

/* For a thread that is going to wait for the fence. It is left out if it is passed. */
void fences_add(Fences *fences, Fence fence);
/* Of the queues of a device, or with NULL of all. */
Fences queue_ends(const Device *device);

/* Removes the first tasks of a running queue, which are done, and offers the scheduler what can then start. */
void queue_retire(Queue *queue, size_t count);
/* In a forked child. */
void queue_drop_all(void);

/* The queue's head can start. */
void scheduler_offer(Queue *queue);
/* Upholds the rule that there is a watcher whenever some queue is ready. */
void scheduler_keep_watch(void);
void scheduler_wake_sleepers(Task *task);
/* That of the work which this thread is performing, or else its own. */
Context *scheduler_context(void);
/* If one piece of work runs and no other can start, how many of the program's threads wait for it. Otherwise -1. */
int scheduler_count_stuck(void);
void scheduler_forget_threads(void);

/* The ready or running queue that holds up the fence, or NULL once that is passed. `path` starts as {0} and keeps the
 * way there, so that a long chain of waits is walked once. */
Queue *fence_blocker(Fence fence, Fences *path);
/* Leaves the work to other threads. Returns whether the fence is passed before monotonic_ns() reaches the deadline. */
bool fence_wait_until(Fence fence, uint64_t deadline);

/* Handlers run last to first, so this one comes before those of all that is now loaded. */
void exit_add_handler(void);

#endif
