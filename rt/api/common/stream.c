/* Streams, their callbacks, and capturing them. */
#include "api/common/common.h"
#include "core/graph/capture.h"

#include <string.h>

/* The handles that are not addresses. */
enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2 };

/* Priorities are kept, but decide nothing. */
enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

Status find_stream(Caller caller, cudaStream_t handle, Stream **stream) {
    const Context *context = context_bound();
    uintptr_t number = (uintptr_t)handle ?: caller.per_thread ? PER_THREAD_HANDLE : LEGACY_HANDLE;
    if (number <= PER_THREAD_HANDLE && caller.context != CONTEXT_IMPLICIT && !(context && context_is_alive(context)))
        return context ? ERROR_CONTEXT_DESTROYED : ERROR_INVALID_CONTEXT;
    if (number <= PER_THREAD_HANDLE)
        return STORE(stream, number == LEGACY_HANDLE ? stream_legacy() : stream_of_this_thread());
    return check(handle_is(handle, HANDLE_STREAM), ERROR_INVALID_HANDLE) ?: STORE(stream, (Stream *)handle);
}

static void set_priority(Stream *stream, int priority) {
    stream->priority = priority > LEAST_PRIORITY      ? LEAST_PRIORITY
                       : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                                      : priority;
}

Status api_stream_create_with_priority(Caller caller, cudaStream_t *handle, unsigned flags, int priority) {
    return STEPS(enter(caller), valid(flags <= cudaStreamNonBlocking),
                 STORE(handle, (cudaStream_t)stream_create(!flags)), DO(set_priority((Stream *)*handle, priority)));
}

Status api_stream_create_with_flags(Caller caller, cudaStream_t *handle, unsigned flags) {
    return api_stream_create_with_priority(caller, handle, flags, LEAST_PRIORITY);
}

Status api_stream_create(Caller caller, cudaStream_t *handle) {
    return api_stream_create_with_flags(caller, handle, 0);
}

Status api_stream_destroy(Caller caller, cudaStream_t handle) {
    return STEPS(enter(caller), check(handle_is(handle, HANDLE_STREAM), ERROR_INVALID_HANDLE),
                 DO(stream_destroy((Stream *)handle)));
}

Status api_device_get_stream_priority_range(Caller caller, int *least, int *greatest) {
    STORE_OPTIONAL(least, LEAST_PRIORITY);
    STORE_OPTIONAL(greatest, GREATEST_PRIORITY);
    return enter(caller);
}

Status api_stream_get_priority(Caller caller, cudaStream_t handle, int *priority) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: STORE(priority, stream->priority);
}

Status api_stream_get_flags(Caller caller, cudaStream_t handle, unsigned *flags) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: STORE(flags, stream->blocking ? 0 : cudaStreamNonBlocking);
}

Status api_stream_get_id(Caller caller, cudaStream_t handle, unsigned long long *id) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: STORE(id, stream->id);
}

Status api_stream_get_device(Caller caller, cudaStream_t handle, int *device) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: STORE(device, stream->context->device->number);
}

static cudaLaunchAttributeValue *attributes_of(Stream *stream) {
    cudaLaunchAttributeValue *values = stream->attributes ?: (stream->attributes = NEW(LaunchAttributes));
    values[cudaLaunchAttributePriority].priority = stream->priority;
    return values;
}

Status api_stream_get_attribute(Caller caller, cudaStream_t handle, cudaLaunchAttributeID id,
                                cudaLaunchAttributeValue *value) {
    Stream *stream;
    return STEPS(enter_stream(caller, handle, &stream), check_attribute(id), STORE(value, attributes_of(stream)[id]));
}

Status api_stream_set_attribute(Caller caller, cudaStream_t handle, cudaLaunchAttributeID id,
                                const cudaLaunchAttributeValue *value) {
    Stream *stream;
    Status status = STEPS(enter_stream(caller, handle, &stream), check_attribute(id), valid(value));
    if (!status && id == cudaLaunchAttributePriority)
        set_priority(stream, value->priority);
    else if (!status)
        attributes_of(stream)[id] = *value;
    return status;
}

Status api_stream_copy_attributes(Caller caller, cudaStream_t to_handle, cudaStream_t from_handle) {
    Stream *to, *from;
    Status status = enter_stream(caller, to_handle, &to) ?: find_stream(caller, from_handle, &from);
    if (!status) {
        to->priority = from->priority;
        memmove(attributes_of(to), attributes_of(from), sizeof(LaunchAttributes));
    }
    return status;
}

Status api_stream_query(Caller caller, cudaStream_t handle) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: stream_query(stream);
}

Status api_stream_synchronize(Caller caller, cudaStream_t handle) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: stream_synchronize(stream);
}

Status api_launch_host_func(Caller caller, cudaStream_t handle, cudaHostFn_t function, void *data) {
    Stream *stream;
    Work work = {.kind = WORK_HOST_CALL, .call = {.function = function, .data = data}};
    return STEPS(enter_stream(caller, handle, &stream), valid(function), stream_submit(stream, work));
}

/* The mode only says whether the thread that calls the function sleeps or spins until then. */
Status api_launch_host_func_with_mode(Caller caller, cudaStream_t handle, cudaHostFn_t function, void *data,
                                      unsigned mode) {
    return mode <= 1 ? api_launch_host_func(caller, handle, function, data) : enter(caller) ?: ERROR_INVALID_VALUE;
}

typedef struct Callback {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *data;
} Callback;

static void call_back(void *data) {
    const Callback *callback = data;
    callback->function(callback->stream, (cudaError_t)device_current()->failure, callback->data);
}

Status api_stream_add_callback(Caller caller, cudaStream_t handle, cudaStreamCallback_t function, void *data,
                               unsigned flags) {
    Stream *stream;
    HostCall call = {call_back, &(Callback){function, handle, data}, .despite_failure = true};
    return STEPS(enter_stream(caller, handle, &stream), valid(function && !flags), stream_prepare(stream),
                 DO(queue_push(stream->queue, work_of_call(call, sizeof(Callback)))));
}

static Status begin_capture(Stream *stream, enum cudaStreamCaptureMode mode, Graph *graph) {
    return valid(mode <= cudaStreamCaptureModeRelaxed) ?: capture_begin(stream, (CaptureMode)mode, graph);
}

static Status depend_on(Stream *stream, Dependencies dependencies) {
    for (size_t i = 0; i < dependencies.count; i++)
        capture_depend(stream, dependency_edge(dependencies, i));
    return STATUS_OK;
}

Status api_stream_begin_capture(Caller caller, cudaStream_t handle, enum cudaStreamCaptureMode mode) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: begin_capture(stream, mode, NULL);
}

Status api_stream_begin_capture_to_graph(Caller caller, cudaStream_t handle, cudaGraph_t target,
                                         const cudaGraphNode_t *nodes, const cudaGraphEdgeData *data, size_t count,
                                         enum cudaStreamCaptureMode mode) {
    Stream *stream;
    Graph *graph;
    Dependencies dependencies = {nodes, data, count};
    return STEPS(enter_stream(caller, handle, &stream), find_graph(target, &graph),
                 check_dependencies(graph, dependencies), begin_capture(stream, mode, graph),
                 depend_on(stream, dependencies));
}

Status api_stream_update_capture_dependencies(Caller caller, cudaStream_t handle, cudaGraphNode_t *nodes,
                                              const cudaGraphEdgeData *data, size_t count, unsigned flags) {
    Stream *stream;
    Dependencies dependencies = {nodes, data, count};
    Status status = STEPS(enter_stream(caller, handle, &stream), check(stream->capture, ERROR_ILLEGAL_STATE),
                          valid(flags <= cudaStreamSetCaptureDependencies),
                          check_dependencies(stream->capture->graph, dependencies));
    if (!status && flags == cudaStreamSetCaptureDependencies)
        capture_drop_frontier(stream);
    return status ?: depend_on(stream, dependencies);
}

Status api_stream_end_capture(Caller caller, cudaStream_t handle, cudaGraph_t *result) {
    Stream *stream;
    Graph *graph = NULL;
    Status status = enter_stream(caller, handle, &stream) ?: capture_end(stream, &graph);
    STORE_OPTIONAL(result, (cudaGraph_t)graph);
    return status;
}

Status api_thread_exchange_stream_capture_mode(Caller caller, enum cudaStreamCaptureMode *mode) {
    return STEPS(enter_query(caller), valid(mode && *mode <= cudaStreamCaptureModeRelaxed),
                 STORE(mode, (enum cudaStreamCaptureMode)capture_exchange_mode((CaptureMode)*mode)));
}

static Status capture_status(Stream *stream, enum cudaStreamCaptureStatus *status) {
    if (stream_is_legacy(stream) && capture_blocks_legacy())
        return ERROR_CAPTURE_IMPLICIT;
    if (!stream->capture)
        return STORE(status, cudaStreamCaptureStatusNone);
    return STORE(status, stream->capture->spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive);
}

Status api_stream_is_capturing(Caller caller, cudaStream_t handle, enum cudaStreamCaptureStatus *status) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: capture_status(stream, status);
}

/* The lists last as long as the capture. */
static Status list_frontier(Stream *stream, const cudaGraphNode_t **nodes_out, const cudaGraphEdgeData **data_out) {
    const EdgeVec *frontier = &stream->frontier;
    cudaGraphNode_t *nodes = arena_array(&stream->capture->arena, cudaGraphNode_t, frontier->count);
    cudaGraphEdgeData *data = arena_array(&stream->capture->arena, cudaGraphEdgeData, frontier->count);
    for (size_t i = 0; i < frontier->count; i++) {
        nodes[i] = (cudaGraphNode_t)frontier->items[i].from;
        data[i] = edge_data(frontier->items[i]);
        if (frontier->items[i].data && !data_out)
            return ERROR_LOSSY_QUERY;
    }
    STORE_OPTIONAL(data_out, data);
    return STORE(nodes_out, nodes);
}

Status api_stream_get_capture_info(Caller caller, cudaStream_t handle, enum cudaStreamCaptureStatus *state,
                                   unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **nodes,
                                   const cudaGraphEdgeData **data, size_t *count) {
    Stream *stream;
    Status status = enter_stream(caller, handle, &stream) ?: capture_status(stream, state);
    if (status || *state != cudaStreamCaptureStatusActive)
        return status;
    STORE_OPTIONAL(id, stream->capture->id);
    STORE_OPTIONAL(graph, (cudaGraph_t)stream->capture->graph);
    if (count || nodes || data)
        edges_make_distinct(&stream->frontier);
    STORE_OPTIONAL(count, stream->frontier.count);
    return nodes || data ? list_frontier(stream, nodes, data) : STATUS_OK;
}
