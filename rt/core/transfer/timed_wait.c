#include "core/transfer/timed_wait.h"

#include "core/module/module.h"
#include "core/stream/task.h"

#include <stdlib.h>
#include <string.h>

/* A program that holds up its stream on purpose tends to do so often, so each time it is given less. */
enum { FIRST_TIMEOUT_NS = 500 * NS_PER_MS, LEAST_TIMEOUT_NS = NS_PER_MS, TIMEOUT_DIVISOR = 4 };
/* A kernel that is not seen to poll is most likely just slow, and gets this many times as long. */
enum { SLOW_KERNEL_TERMS = 20 };
enum { MAX_SEARCHED_TASKS = 1024 }; /* About what a GPU's stream holds. */

static Arena arena;
static Map timeouts;  /* Nanoseconds, for each suspect that has been given up on. */
static Map stuck;     /* For each queue, the serial of the last task that was. */
static Map childless; /* Kernels that have been seen to end without launching others. */

/* A kernel that never waits may have children that do. */
static bool may_poll(const Device *device, const Launch *launch) {
    return !device->ops->may_poll || device->ops->may_poll(launch) || launch->kernel->has_children;
}

/* What stands for all work like this, or NULL if it should end by itself. */
static const void *suspect_of(const Device *device, const Work *work) {
    if (work->kind == WORK_HOST_CALL)
        return (const void *)work->call.function;
    if (work->kind == WORK_LAUNCH)
        return may_poll(device, &work->launch) ? work->launch.kernel : NULL;
    /* A GPU's copy may be in one batch with a kernel. */
    return work->kind == WORK_CONDITIONAL || (work_is_for_device(work) && device->ops->finish) ? device : NULL;
}

/* This thread could not give up on work that it performs itself, so it leaves a new kernel to others. */
static void wait_a_while(Fence head) {
    Kernel *kernel = head.task->work.kind == WORK_LAUNCH ? head.task->work.launch.kernel : NULL;
    if (!kernel || map_get(&childless, kernel))
        fence_wait(head);
    else if (fence_wait_until(head, monotonic_ns() + LEAST_TIMEOUT_NS))
        map_put(&arena, &childless, kernel, kernel);
}

static bool wait_for_head(Queue *queue) {
    Fence head = fence_of(queue, queue_head(queue));
    const void *suspect = suspect_of(queue->device, &head.task->work);
    if (!suspect) {
        wait_a_while(head);
        return true;
    }
    if ((uintptr_t)map_get(&stuck, queue) == head.serial)
        return false;
    uintptr_t ns = (uintptr_t)map_get(&timeouts, suspect) ?: FIRST_TIMEOUT_NS;
    bool (*has_polled)(void) = queue->device->ops->has_polled;
    unsigned terms = has_polled && head.task->work.kind == WORK_LAUNCH ? SLOW_KERNEL_TERMS : 1;
    if (has_polled)
        has_polled();
    do {
        if (fence_wait_until(head, monotonic_ns() + ns))
            return true;
    } while (--terms && !has_polled());
    map_put(&arena, &timeouts, suspect, (void *)max_size(ns / TIMEOUT_DIVISOR, LEAST_TIMEOUT_NS));
    map_put(&arena, &stuck, queue, (void *)head.serial);
    return false;
}

bool fence_wait_unless_stuck(Fence fence) {
    Fences path = {0};
    for (Queue *queue; (queue = fence_blocker(fence, &path));)
        if (!wait_for_head(queue))
            break;
    free(path.items);
    return fence_passed(fence);
}

static bool is_given(const Launch *launch, const char *base, size_t bytes) {
    vec_each(param, &launch->kernel->info->params) {
        uintptr_t address = 0;
        if (param->kind != PARAM_AGGREGATE && param->size == sizeof address)
            memcpy(&address, (const char *)launch->params + param->offset, sizeof address);
        if (address - (uintptr_t)base < bytes)
            return true;
    }
    return false;
}

bool queue_gives_kernel(const Queue *queue, const char *base, size_t bytes) {
    const Task *task = queue_head(queue);
    for (size_t count = 0; task && count < MAX_SEARCHED_TASKS; count++, task = STAILQ_NEXT(task, link))
        if (task->work.kind == WORK_LAUNCH && is_given(&task->work.launch, base, bytes))
            return true;
    return false;
}
