#include "core/stream/event.h"

#include "core/device/device.h"
#include "core/graph/capture.h"
#include "core/ipc/shared_event.h"

#include <stdlib.h>

static LIST_HEAD(, Event) events;

Event *event_create(bool timed) {
    Event *event = NEW(Event);
    *event = (Event){.context = context_current(), .references = 1, .timed = timed};
    LIST_INSERT_HEAD(&events, event, link);
    handle_set(event, HANDLE_EVENT);
    return event;
}

void event_release(Event *event) {
    if (--event->references)
        return;
    shared_file_close(&event->shared);
    free(event);
}

void event_destroy(Event *event) {
    handle_set(event, HANDLE_NONE);
    LIST_REMOVE(event, link);
    event_release(event);
}

void event_destroy_all(const Context *context) {
    list_each(event, &events)
        if (event->context == context)
            event_destroy(event);
}

void event_stamp(Event *event, uint64_t serial) {
    if (event->fence.serial == serial)
        event->time_ns = monotonic_ns();
}

void event_push(Event *event, Queue *queue) {
    event->recorded = true;
    event->capture_id = 0;
    if (event->shared.base) {
        shared_event_push_record(event, queue);
    } else if (fence_passed(queue_end(queue))) {
        event->fence = (Fence){0};
        event->time_ns = monotonic_ns();
    } else {
        event->fence = queue_push(queue, work_of_event(WORK_RECORD, event));
    }
}

void event_push_wait(Event *event, Queue *queue) {
    if (event->shared.base)
        shared_event_push_wait(event, queue);
    else
        queue_push_wait(queue, event->fence);
}

Status event_record(Event *event, Stream *stream, bool external) {
    if (event->context->device != stream->context->device)
        return ERROR_INVALID_HANDLE;
    if (stream->capture)
        return external ? capture_add(stream, work_of_event(WORK_RECORD, event)) : capture_record(stream, event);
    Status status = check(!external, ERROR_ILLEGAL_STATE) ?: stream_prepare(stream);
    if (!status)
        event_push(event, stream->queue);
    return status;
}

Status event_wait(Event *event, Stream *stream, bool external) {
    if (external)
        return stream->capture ? capture_add(stream, work_of_event(WORK_WAIT, event)) : ERROR_ILLEGAL_STATE;
    if (event->capture_id || stream->capture)
        return capture_wait(stream, event);
    event->references++; /* Another thread may destroy it while the stream is throttled. */
    Status status = stream_prepare(stream);
    if (!status)
        event_push_wait(event, stream->queue);
    event_release(event);
    return status;
}

static Status check_not_captured(const Event *event) {
    if (!event->capture_id)
        return STATUS_OK;
    Capture *capture = capture_find(event->capture_id);
    return capture ? capture_refuse(capture, ERROR_CAPTURED_EVENT) : ERROR_INVALID_VALUE;
}

static bool is_reached(const Event *event) {
    return event->shared.base ? shared_event_is_reached(event) : fence_poll(event->fence);
}

Status event_query(Event *event) {
    return STEPS(check_not_captured(event), check(is_reached(event), STATUS_NOT_READY),
                 device_observe(event->context->device));
}

Status event_synchronize(Event *event) {
    Status status = check_not_captured(event);
    if (status)
        return status;
    Device *device = event->context->device; /* Another thread may destroy the event meanwhile. */
    if (event->shared.base)
        shared_event_synchronize(event);
    else
        fence_wait(event->fence);
    return device_observe(device);
}

static Status check_stamped(Event *event) {
    return check_not_captured(event) ?: check(event->timed && event->recorded, ERROR_INVALID_HANDLE);
}

Status event_elapsed(Event *start, Event *end, float *milliseconds) {
    Status status = STEPS(check_stamped(start), check_stamped(end), event_query(start), event_query(end));
    if (!status)
        *milliseconds = (float)((double)(int64_t)(end->time_ns - start->time_ns) / NS_PER_MS);
    return status;
}
