#include "core/graph/capture.h"

#include "core/device/device.h"
#include "core/stream/event.h"

#include <stdlib.h>

static LIST_HEAD(, Capture) captures;
static _Thread_local CaptureMode thread_mode;

#define each_stream(stream, capture)                                                                                   \
    for (Stream *stream = LIST_FIRST(&(capture)->streams); stream; stream = LIST_NEXT(stream, capture_link))

static Capture *capture_of(const Graph *graph) {
    list_each(capture, &captures)
        if (capture->graph == graph)
            return capture;
    return NULL;
}

bool capture_fills(const Graph *graph) {
    return capture_of(graph);
}

static void join(Capture *capture, Stream *stream) {
    stream->capture = capture;
    stream->frontier = (EdgeVec){0};
    LIST_INSERT_HEAD(&capture->streams, stream, capture_link);
}

Status capture_begin(Stream *stream, CaptureMode mode, Graph *graph) {
    static uint64_t last_id;
    if (stream_is_legacy(stream))
        return ERROR_CAPTURE_UNSUPPORTED;
    if (stream->capture || capture_fills(graph))
        return ERROR_ILLEGAL_STATE;
    Capture *capture = NEW(Capture);
    *capture = (Capture){.id = ++last_id,
                         .graph = graph ?: graph_create(),
                         .owns_graph = !graph,
                         .mode = mode,
                         .thread = pthread_self(),
                         .origin = stream};
    join(capture, stream);
    LIST_INSERT_HEAD(&captures, capture, link);
    return STATUS_OK;
}

static void finish(Capture *capture) {
    each_stream(stream, capture)
        stream->capture = NULL;
    if (capture->spoiled && capture->owns_graph)
        graph_destroy(capture->graph);
    LIST_REMOVE(capture, link);
    arena_free(&capture->arena);
    free(capture);
}

void capture_drop_frontier(Stream *stream) {
    edges_make_distinct(&stream->frontier);
    vec_each(edge, &stream->frontier) {
        node_rank_last(edge->from);
        vec_push(&stream->capture->arena, &stream->capture->dropped, *edge);
    }
    stream->frontier.count = 0;
}

/* Returns whether the first stream has taken in all that the others have done. */
static bool close_origin(Capture *capture) {
    capture_drop_frontier(capture->origin);
    uint64_t reached = graph_mark_ancestors(&capture->dropped);
    each_stream(stream, capture)
        vec_each(edge, &stream->frontier)
            if (edge->from->mark != reached)
                return false;
    return true;
}

Status capture_end(Stream *stream, Graph **graph) {
    Capture *capture = stream->capture;
    *graph = NULL;
    if (!capture)
        return ERROR_ILLEGAL_STATE;
    if (stream != capture->origin)
        return capture_refuse(capture, ERROR_CAPTURE_UNMATCHED);
    Status status = STATUS_OK;
    if (capture->mode != CAPTURE_RELAXED && !pthread_equal(capture->thread, pthread_self()))
        status = ERROR_CAPTURE_WRONG_THREAD;
    else if (capture->spoiled)
        status = ERROR_CAPTURE_INVALIDATED;
    else if (!close_origin(capture))
        status = ERROR_CAPTURE_UNJOINED;
    else
        *graph = capture->graph;
    capture->spoiled = status != STATUS_OK;
    finish(capture);
    return status;
}

static void abandon(Capture *capture) {
    capture->spoiled = true;
    finish(capture);
}

void capture_abandon_all(const Context *context) {
    list_each(capture, &captures)
        if (capture->origin->context == context)
            abandon(capture);
}

void capture_forget_stream(Stream *stream) {
    Capture *capture = stream->capture;
    if (stream == capture->origin)
        abandon(capture);
    else
        LIST_REMOVE(stream, capture_link);
}

void capture_forget_graph(const Graph *graph) {
    Capture *capture = capture_of(graph);
    if (capture && !capture->owns_graph)
        abandon(capture);
}

Capture *capture_find(uint64_t id) {
    list_each(capture, &captures)
        if (capture->id == id)
            return capture;
    return NULL;
}

CaptureMode capture_exchange_mode(CaptureMode mode) {
    CaptureMode previous = thread_mode;
    thread_mode = mode;
    return previous;
}

void capture_depend(Stream *stream, Edge edge) {
    vec_push(&stream->capture->arena, &stream->frontier, edge);
}

Status capture_add(Stream *stream, Work work) {
    if (stream->capture->spoiled) {
        work_release(&work);
        return ERROR_CAPTURE_INVALIDATED;
    }
    edges_make_distinct(&stream->frontier);
    Node *node = graph_add(stream->capture->graph, work, stream->frontier.items, stream->frontier.count);
    node->priority = stream->priority;
    stream->frontier.count = 0;
    capture_depend(stream, (Edge){node, 0});
    return STATUS_OK;
}

Status capture_record(Stream *stream, Event *event) {
    Capture *capture = stream->capture;
    if (capture->spoiled)
        return ERROR_CAPTURE_INVALIDATED;
    event->capture_id = capture->id;
    event->frontier = (EdgeVec){0};
    edges_make_distinct(&stream->frontier);
    vec_each(edge, &stream->frontier)
        vec_push(&capture->arena, &event->frontier, *edge);
    return STATUS_OK;
}

Status capture_wait(Stream *stream, Event *event) {
    if (!event->capture_id)
        return event->recorded ? capture_refuse(stream->capture, ERROR_CAPTURE_ISOLATION) : STATUS_OK;
    Capture *capture = capture_find(event->capture_id);
    if (!capture)
        return ERROR_INVALID_VALUE;
    if (stream_is_legacy(stream))
        return capture_refuse(capture, ERROR_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture) {
        stream->capture->spoiled = true;
        return capture_refuse(capture, ERROR_CAPTURE_MERGE);
    }
    if (!stream->capture)
        join(capture, stream);
    vec_each(edge, &event->frontier)
        capture_depend(stream, *edge);
    return check(!capture->spoiled, ERROR_CAPTURE_INVALIDATED);
}

Status capture_refuse(Capture *capture, Status status) {
    capture->spoiled = true;
    return status;
}

static Status refuse_where(bool (*is_in_the_way)(const Capture *), Status refusal) {
    Status status = STATUS_OK;
    list_each(capture, &captures)
        if (is_in_the_way(capture))
            status = capture_refuse(capture, refusal);
    return status;
}

static bool has_blocking_stream(const Capture *capture) {
    each_stream(stream, capture)
        if (stream->blocking && stream->context->device == device_current())
            return true;
    return false;
}

static bool forbids_unsafe_calls(const Capture *capture) {
    if (thread_mode == CAPTURE_RELAXED || capture->mode == CAPTURE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == CAPTURE_GLOBAL && capture->mode == CAPTURE_GLOBAL);
}

static bool is_capture(const Capture *capture) {
    return capture != NULL;
}

Status capture_refuse_legacy(void) {
    return refuse_where(has_blocking_stream, ERROR_CAPTURE_IMPLICIT);
}

Status capture_refuse_unsafe(void) {
    return refuse_where(forbids_unsafe_calls, ERROR_CAPTURE_UNSUPPORTED);
}

Status capture_refuse_any(void) {
    return refuse_where(is_capture, ERROR_CAPTURE_UNSUPPORTED);
}

bool capture_blocks_legacy(void) {
    list_each(capture, &captures)
        if (has_blocking_stream(capture))
            return true;
    return false;
}
