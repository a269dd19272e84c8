/* Streams: queues with CUDA's rules for the legacy stream, which may also be capturing into a graph. */
#ifndef OCELOT_RT_CORE_STREAM_STREAM_H
#define OCELOT_RT_CORE_STREAM_STREAM_H

#include "core/graph/graph.h"

typedef struct Capture Capture;

typedef struct Stream {
    LIST_ENTRY(Stream) link;
    Context *context;
    Queue *queue;
    uint64_t id;
    bool blocking, is_default;
    int priority;
    void *attributes; /* For an API's own use. Given to free() with the stream. */

    Capture *capture;
    LIST_ENTRY(Stream) capture_link;
    EdgeVec frontier; /* While capturing: what the next node depends on. A node may be in it twice. */
} Stream;

/* In the current context. */
Stream *stream_create(bool blocking);
/* Work that was submitted still runs. */
void stream_destroy(Stream *stream);
/* All but the default streams. */
void stream_destroy_all(const Context *context);

/* Those of the current device. */
Stream *stream_legacy(void);
Stream *stream_of_this_thread(void);
bool stream_is_legacy(const Stream *stream);

/* Makes the queue of a stream that is not capturing ready for more work. */
Status stream_prepare(Stream *stream);

/* Both take over the work, also when they fail. The second waits for it, so it cannot be captured. */
Status stream_submit(Stream *stream, Work work);
/* Copies the argument. Refuses a device that cannot run native code. */
Status stream_submit_native(Stream *stream, NativeLoop loop);
Status stream_perform(Stream *stream, Work work);

/* Whether work that was submitted now could start at once. */
bool stream_is_idle(Stream *stream);

Status stream_query(Stream *stream);
Status stream_synchronize(Stream *stream);

#endif
