#include "core/ipc/shared_event.h"

#include "core/device/device.h"

#include <stdatomic.h>

enum { SLOTS = 4095 };

/* Recordings are numbered from 1. Those in different streams are reached in any order, so each has a slot. */
typedef struct Board {
    _Atomic uint64_t latest, reached[SLOTS];
} Board;

typedef struct Recording {
    _Atomic uint64_t *slot;
    uint64_t number;
} Recording;

static Board *board_of(const Event *event) {
    return (Board *)event->shared.base;
}

static Recording recording_numbered(const Event *event, uint64_t number) {
    return (Recording){&board_of(event)->reached[number % SLOTS], number};
}

static Recording latest_recording(const Event *event) {
    return recording_numbered(event, board_of(event)->latest);
}

static bool is_reached(const void *data) {
    const Recording *recording = data;
    return *recording->slot >= recording->number;
}

static void announce(void *data) {
    const Recording *recording = data;
    uint64_t seen = *recording->slot;
    while (seen < recording->number && !atomic_compare_exchange_weak(recording->slot, &seen, recording->number)) {
    }
}

static void await(void *data) {
    work_await(is_reached, data);
}

/* The call is made even after a failure, or other processes would wait for ever. */
static void push_call(Event *event, Queue *queue, void (*function)(void *), Recording recording) {
    queue_push(queue, work_of_call((HostCall){function, &recording, true}, sizeof recording));
    queue_push(queue, work_of_event(WORK_WAIT, event)); /* Keeps the board mapped until then. */
}

void shared_event_push_record(Event *event, Queue *queue) {
    Recording recording = recording_numbered(event, ++board_of(event)->latest);
    if (fence_passed(queue_end(queue)))
        announce(&recording);
    else
        push_call(event, queue, announce, recording);
}

void shared_event_push_wait(Event *event, Queue *queue) {
    Recording recording = latest_recording(event);
    if (!is_reached(&recording))
        push_call(event, queue, await, recording);
}

bool shared_event_is_reached(const Event *event) {
    Recording recording = latest_recording(event);
    return is_reached(&recording);
}

void shared_event_synchronize(Event *event) {
    Queue *queue = queue_create(event->context->device, false);
    shared_event_push_wait(event, queue);
    fence_wait(queue_end(queue));
    queue_destroy(queue);
}

static Status adopt(const SharedFile *file, Event **event) {
    if (file->bytes != sizeof(Board)) {
        shared_file_close(file);
        return ERROR_INVALID_HANDLE;
    }
    *event = event_create(false);
    (*event)->shared = *file;
    return STATUS_OK;
}

Status shared_event_create(Event **event) {
    SharedFile file;
    return shared_file_create(NULL, sizeof(Board), &file) ?: adopt(&file, event);
}

Status shared_event_open(SharedName name, Event **event) {
    SharedFile file;
    return shared_file_open(name, &file) ?: adopt(&file, event);
}
