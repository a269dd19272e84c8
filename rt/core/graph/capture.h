/* Stream capture: work that is submitted becomes the nodes of a graph, and waits for events become its edges. */
#ifndef OCELOT_RT_CORE_GRAPH_CAPTURE_H
#define OCELOT_RT_CORE_GRAPH_CAPTURE_H

#include "core/stream/stream.h"

/* In the order of cudaStreamCaptureMode. */
typedef enum CaptureMode { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED } CaptureMode;

struct Capture {
    LIST_ENTRY(Capture) link;
    Arena arena;
    uint64_t id;
    Graph *graph;
    bool owns_graph, spoiled;
    CaptureMode mode;
    pthread_t thread;
    Stream *origin;
    LIST_HEAD(, Stream) streams;
    EdgeVec dropped; /* What the program has taken out of frontiers, and need not join. */
};

/* `graph` is NULL for a new one. */
Status capture_begin(Stream *stream, CaptureMode mode, Graph *graph);
Status capture_end(Stream *stream, Graph **graph);
void capture_abandon_all(const Context *context);
void capture_forget_stream(Stream *stream);
/* A graph that is being filled may go with its parent. */
void capture_forget_graph(const Graph *graph);

/* NULL once it has ended. */
Capture *capture_find(uint64_t id);
CaptureMode capture_exchange_mode(CaptureMode mode);

/* Takes over the work. */
Status capture_add(Stream *stream, Work work);
void capture_depend(Stream *stream, Edge edge);
void capture_drop_frontier(Stream *stream);
Status capture_record(Stream *stream, Event *event);
Status capture_wait(Stream *stream, Event *event);

/* Spoils the capture and returns `status`. */
Status capture_refuse(Capture *capture, Status status);

/* Each fails, and spoils the captures in its way: for using the legacy stream; for a call that a graph would not
 * replay, such as an allocation; and for waiting for the whole device. */
Status capture_refuse_legacy(void);
Status capture_refuse_unsafe(void);
Status capture_refuse_any(void);

bool capture_blocks_legacy(void);
bool capture_fills(const Graph *graph);

#endif
