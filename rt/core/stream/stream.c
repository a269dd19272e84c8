#include "core/stream/stream.h"

#include "core/graph/capture.h"
#include "core/module/module.h"
#include "core/transfer/peers.h"

#include <stdlib.h>

static LIST_HEAD(, Stream) streams;
static Stream *legacy_streams[MAX_DEVICES];
static pthread_key_t per_thread; /* A thread's own stream for each device. */

Stream *stream_create(bool blocking) {
    static uint64_t last_id;
    Context *context = context_current();
    Stream *stream = NEW(Stream);
    *stream = (Stream){
        .context = context, .queue = queue_create(context->device, blocking), .id = ++last_id, .blocking = blocking};
    queue_label(stream->queue, stream->id);
    LIST_INSERT_HEAD(&streams, stream, link);
    handle_set(stream, HANDLE_STREAM);
    return stream;
}

void stream_destroy(Stream *stream) {
    if (stream->capture)
        capture_forget_stream(stream);
    handle_set(stream, HANDLE_NONE);
    LIST_REMOVE(stream, link);
    queue_destroy(stream->queue);
    free(stream->attributes);
    free(stream);
}

void stream_destroy_all(const Context *context) {
    list_each(stream, &streams)
        if (stream->context == context && !stream->is_default)
            stream_destroy(stream);
}

/* All of a device's contexts share its default streams. */
static Stream *default_stream(Stream *of_device[MAX_DEVICES]) {
    Device *device = device_current();
    Stream **stream = &of_device[device->number];
    if (!*stream) {
        *stream = stream_create(true);
        (*stream)->context = &device->primary;
        (*stream)->is_default = true;
    }
    return *stream;
}

Stream *stream_legacy(void) {
    Stream *stream = default_stream(legacy_streams);
    queue_label(stream->queue, 0);
    return stream;
}

static void destroy_at_thread_exit(void *data) {
    Stream **of_device = (Stream **)data;
    runtime_lock();
    for (size_t i = 0; i < MAX_DEVICES; i++)
        if (of_device[i])
            stream_destroy(of_device[i]);
    runtime_unlock();
    free(data);
}

Stream *stream_of_this_thread(void) {
    static bool has_key;
    if (!has_key)
        has_key = pthread_key_create(&per_thread, destroy_at_thread_exit) == 0;
    void *of_device = pthread_getspecific(per_thread);
    if (!of_device)
        pthread_setspecific(per_thread, of_device = must_allocate(MAX_DEVICES, sizeof(Stream *)));
    return default_stream((Stream **)of_device);
}

/* NULL if it has never been used. */
static Stream *legacy_beside(const Stream *stream) {
    return legacy_streams[stream->context->device->number];
}

bool stream_is_legacy(const Stream *stream) {
    return stream == legacy_beside(stream);
}

static Status keep_legacy_order(Stream *stream) {
    const Stream *legacy = legacy_beside(stream);
    if (stream == legacy) {
        Status status = capture_refuse_legacy();
        if (status)
            return status;
        queue_follow_blocking(stream->queue);
    } else if (stream->blocking && legacy) {
        queue_push_wait(stream->queue, queue_end(legacy->queue));
    }
    return STATUS_OK;
}

Status stream_prepare(Stream *stream) {
    if (stream->capture)
        return capture_refuse(stream->capture, ERROR_CAPTURE_UNSUPPORTED);
    Device *device = stream->context->device;
    if (device->ops->expect_work)
        device->ops->expect_work(device);
    queue_throttle(stream->queue);
    queue_push_wait(stream->queue, peers_last_copy(device));
    return keep_legacy_order(stream);
}

Status stream_submit(Stream *stream, Work work) {
    bool is_foreign = work.kind == WORK_LAUNCH && work.launch.kernel->instance->device != stream->context->device;
    if (stream->capture && !is_foreign)
        return capture_add(stream, work);
    Status status = check(!is_foreign, ERROR_INVALID_HANDLE) ?: stream_prepare(stream);
    if (status) {
        work_release(&work);
        return status;
    }
    queue_push(stream->queue, work);
    bool computes = work.kind == WORK_LAUNCH || work.kind == WORK_NATIVE;
    return computes && settings()->launches_block ? stream_synchronize(stream) : STATUS_OK;
}

Status stream_submit_native(Stream *stream, NativeLoop loop) {
    const Device *device = stream->context->device;
    return device->ops->run_native ? stream_submit(stream, work_of_native(loop)) : device_refuse(device, "native code");
}

Status stream_perform(Stream *stream, Work work) {
    Status status = stream_prepare(stream);
    if (status) {
        work_release(&work);
        return status;
    }
    Device *device = stream->context->device; /* Another thread may destroy the stream meanwhile. */
    queue_perform(stream->queue, work);
    return device_observe(device);
}

bool stream_is_idle(Stream *stream) {
    if (stream->capture || !fence_passed(queue_end(stream->queue)))
        return false;
    const Stream *legacy = legacy_beside(stream);
    if (stream == legacy)
        return !queue_any_blocking_busy(stream->context->device);
    return !stream->blocking || !legacy || fence_passed(queue_end(legacy->queue));
}

static Status check_observable(Stream *stream) {
    if (stream->capture)
        return capture_refuse(stream->capture, ERROR_CAPTURE_UNSUPPORTED);
    return stream_is_legacy(stream) ? capture_refuse_legacy() : STATUS_OK;
}

/* A look at the legacy stream takes in the work of all blocking streams, but puts them in no order. */
Status stream_query(Stream *stream) {
    Device *device = stream->context->device;
    Status status = check_observable(stream);
    if (status)
        return status;
    if (fence_passed(queue_end(stream->queue)) && !(stream_is_legacy(stream) && queue_any_blocking_busy(device)))
        return device_observe(device);
    queue_hurry();
    return STATUS_NOT_READY;
}

Status stream_synchronize(Stream *stream) {
    Device *device = stream->context->device;
    Status status = check_observable(stream);
    if (status)
        return status;
    if (stream_is_legacy(stream))
        queue_wait_with_blocking(stream->queue);
    else
        fence_wait(queue_end(stream->queue));
    return device_observe(device);
}
