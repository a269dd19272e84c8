/* Queues of work, and the threads that perform it. Each queue runs in order; different queues run side by side. */
#ifndef OCELOT_RT_CORE_QUEUE_H
#define OCELOT_RT_CORE_QUEUE_H

#include "core/work.h"

typedef struct Queue Queue;

/* A point in a queue, passed once all of the queue's work up to `serial` is done. {0} is always passed. */
typedef struct Fence {
    Queue *queue;
    uint64_t serial;
} Fence;

/* A `blocking` queue keeps order with its device's legacy stream. Queues are reused, never freed, so fences stay valid.
 */
Queue *queue_create(Device *device, bool blocking);
void queue_destroy(Queue *queue);

/* For the tools: a number for the queue, and that of the queue whose work this thread is performing. The second needs
 * no lock. */
void queue_label(Queue *queue, uint64_t label);
uint64_t queue_current_label(void);

/* Takes over the work. */
Fence queue_push(Queue *queue, Work work);
/* The same, and waits for it. */
void queue_perform(Queue *queue, Work work);
/* Holds back later work until the fence is passed. */
void queue_push_wait(Queue *queue, Fence fence);
/* The same, for all that other queues now hold, or the blocking ones of the same device. */
void queue_push_wait_for_others(Queue *queue, bool only_blocking);

/* Waits if the queue is very long, which bounds the memory of a program that never synchronizes. */
void queue_throttle(Queue *queue);

bool queue_any_blocking_busy(const Device *device);
Fence queue_end(Queue *queue);
bool fence_passed(Fence fence);
/* The same, for a caller that polls: the work is started at once. */
bool fence_poll(Fence fence);
void fence_wait(Fence fence);
/* NULL stands for all devices. */
void queue_wait_device(const Device *device);
void queue_wait_all(void);
/* The same, and for whatever is submitted meanwhile: no work runs until the caller lets go of the lock. */
void queue_wait_until_quiet(void);

/* From now on fork() takes the lock. */
void queue_survive_forks(void);

/* Whether exit() was called. Work that is still pending then may never end. */
bool queue_exiting(void);

#endif
