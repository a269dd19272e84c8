/* One step of a stream or a graph. */
#ifndef OCELOT_RT_CORE_STREAM_WORK_H
#define OCELOT_RT_CORE_STREAM_WORK_H

#include "core/runtime.h"

typedef struct Allocation Allocation;
typedef struct Context Context;
typedef struct Device Device;
typedef struct Event Event;
typedef struct LaunchNode LaunchNode;
typedef struct Graph Graph;
typedef struct Kernel Kernel;
typedef struct Module Module;

typedef struct Launch {
    Kernel *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* Zeros unless the launch names a cluster shape. */
    size_t shared_bytes;
    bool cooperative;
    const void *code; /* The kernel's, or what the device has made for this shape of block. */
    const void *params;
    const void *origin; /* The tools' note of where the program made it. */
    LaunchNode *node;   /* Set while it runs. */
} Launch;

/* `width` counts bytes. */
typedef struct Extent {
    size_t width, height, depth;
} Extent;

/* Rows lie `pitch` bytes apart, and slices `slice` bytes. */
typedef struct Region {
    char *base;
    size_t pitch, slice;
} Region;

/* In the order of cudaMemcpyKind. */
typedef enum Direction { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, ANY_DIRECTION } Direction;

typedef struct Copy {
    Region to, from;
    Extent extent;
    Direction direction;
} Copy;

typedef struct Fill {
    Region to;
    Extent extent;
    uint32_t value, element_bytes; /* 1, 2 or 4. */
} Fill;

typedef struct HostCall {
    void (*function)(void *data);
    void *data;
    bool despite_failure; /* Called even if a kernel has failed. */
} HostCall;

/* Native code as a parallel loop. The workers call `body` on parts of [0, count) that do not overlap, in any order. */
typedef struct NativeLoop {
    void (*body)(const void *argument, size_t begin, size_t end);
    const void *argument;
    size_t argument_bytes, count;
} NativeLoop;

/* In the order of cudaGraphConditionalNodeType. */
typedef enum ConditionalKind { CONDITIONAL_IF, CONDITIONAL_WHILE, CONDITIONAL_SWITCH } ConditionalKind;

/* Runs graphs as a word of device memory says at the time. Each node of `bodies` holds one of them. */
typedef struct Conditional {
    ConditionalKind kind;
    Allocation *condition;
    Graph *bodies;
} Conditional;

typedef enum WorkKind {
    WORK_NOTHING,
    WORK_LAUNCH,
    WORK_COPY,
    WORK_FILL,
    WORK_NATIVE,
    WORK_HOST_CALL,
    WORK_CONDITIONAL,
    WORK_RECORD,
    /* The rest take effect when they are submitted, and at most keep something alive in a queue. */
    WORK_WAIT,
    WORK_ALLOCATE,
    WORK_FREE,
    WORK_GRAPH,
} WorkKind;

/* Owns its graph and its storage, and a reference to its event or allocation. */
typedef struct Work {
    WorkKind kind;
    union {
        Launch launch;
        Copy copy;
        Fill fill;
        NativeLoop native;
        HostCall call;
        Conditional conditional;
        Event *event;
        Allocation *allocation;
        Graph *graph;
    };
    void *storage; /* A launch's parameters, a native loop's or a call's data, or the staged source of a copy. */
} Work;

Work work_of_event(WorkKind kind, Event *event);
Work work_of_allocation(WorkKind kind, Allocation *allocation);
/* Copies the argument. */
Work work_of_native(NativeLoop loop);
/* Copies so many bytes of the call's data. It cannot be cloned, and so is not for a graph. */
Work work_of_call(HostCall call, size_t bytes);

/* Gives a launch zeroed storage for its parameters, and its origin if it is new. */
char *work_reserve_params(Work *work);

/* Gives a copy a snapshot of its source. Returns false if too much is staged already. */
bool work_stage(Work *work);

Work work_clone(const Work *work);
void work_release(Work *work);

/* Does the work of one of the device's queues. `serial` is its place among all that was ever queued. A GPU may
 * only begin what is for it, and must then be told to finish before anything else is done. */
void work_perform(Device *device, const Work *work, uint64_t serial);
void work_finish(Device *device);

static inline bool work_is_for_device(const Work *work) {
    return work->kind >= WORK_LAUNCH && work->kind <= WORK_NATIVE;
}

/* Whether this thread is inside a program's callback, where waiting for the device would never end. */
bool work_in_host_call(void);

/* For a host call: polls until something that no queue knows of has happened, or the device has failed. */
void work_await(bool (*has_happened)(const void *data), const void *data);

/* The graph that it owns, or NULL. */
static inline Graph *work_graph(const Work *work) {
    if (work->kind == WORK_CONDITIONAL)
        return work->conditional.bodies;
    return work->kind == WORK_GRAPH ? work->graph : NULL;
}

static inline Region region_at(const void *base) {
    return (Region){.base = (char *)base};
}

static inline char *region_row(Region region, size_t y, size_t z) {
    return region.base + y * region.pitch + z * region.slice;
}

static inline size_t extent_bytes(Extent extent) {
    return extent.width * extent.height * extent.depth;
}

static inline bool extent_is_empty(Extent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

static inline Copy copy_of_bytes(void *to, const void *from, size_t bytes, Direction direction) {
    return (Copy){region_at(to), region_at(from), {bytes, 1, 1}, direction};
}

static inline Fill fill_of_bytes(void *to, uint8_t value, size_t bytes) {
    return (Fill){region_at(to), {bytes, 1, 1}, value, 1};
}

static inline uint64_t volume(const uint32_t dimensions[3]) {
    return (uint64_t)dimensions[0] * dimensions[1] * dimensions[2];
}

#endif
