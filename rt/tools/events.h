/* The events that tools listen to: those of plug-ins, and some more. Each public type is the first member of the one
 * here, so a built-in tool can get at the rest. */
#ifndef OCELOT_RT_TOOLS_EVENTS_H
#define OCELOT_RT_TOOLS_EVENTS_H

#include "common/support/json.h"
#include "core/tools.h"
#include "devices/cpu/exec/worker.h"
#include "tools/call_paths.h"

typedef struct TracedBlock TracedBlock;

struct TracedLaunch {
    OcelotTraceKernel info;
    const Launch *launch;
    const OcelotVariant *variant;
    const OcelotBlock *model;
    const TracedModule *code;        /* NULL without probes. */
    Vec(TracedBlock *) blocks;       /* Those that have begun and not ended. */
    Vec(const Variable *) constants; /* Its module's. None without probes. */
    uint64_t blocks_begun;
    Arena arena;
    void *check, *profile; /* Each tool's own. */
    uint64_t start_ns;     /* The profiler's too. */
};

/* A call that has not returned. */
typedef struct Frame {
    const TracedFunction *function;
    TracedInstruction *instructions; /* The function's. */
    TracedInstruction *at;           /* The last that was probed, or NULL. */
    void *const *addresses;          /* Of the function's symbols. */
    CallPath *call;                  /* NULL for the kernel. */
} Frame;

typedef struct TracedThread {
    OcelotTraceThread info;
    TracedBlock *block;
    Frame *top;
    Vec(Frame) frames; /* The kernel's first. None before it starts and after it ends. */
    uint32_t company;  /* For the profiler: the lanes that it runs with. */
} TracedThread;

struct TracedBlock {
    OcelotTraceBlock info;
    TracedLaunch *launch;
    Block *block;
    uint32_t thread_count;
    void *check, *debug;
    TracedThread threads[OCELOT_MAX_BLOCK_THREADS];
};

typedef struct TracedAccess {
    OcelotTraceAccess info;
    ProbeForm form;
    uintptr_t origin; /* These two are as for ocelot_probe_access(). */
    const void *value;
} TracedAccess;

/* Any member may be NULL. See Tools for those of the same name. */
typedef struct Listener {
    OcelotPlugin plugin; /* Its `instruction` gets only what the probes of the session's level tell. */
    void (*entered)(const TracedThread *thread);
    void (*leaving)(const TracedThread *thread);
    /* Comes before `memory`. Returns false to send the access to scrap memory, which reads as zeros. */
    bool (*permit)(const TracedThread *thread, const TracedAccess *access);
    void (*texel_read)(const TracedThread *thread, const TracedAccess *access);
    /* These three are as for their probes. */
    void (*chose)(const TracedThread *thread, uint32_t statement, ProbeChoice choice);
    void (*shuffling)(const TracedThread *thread, uint32_t members, uint32_t lane);
    void (*shuffled)(const TracedThread *thread);
    /* The checker's finding, for the debugger to stop at. `thread` is NULL if it is not about the one that runs. */
    void (*finding)(const TracedThread *thread);
    void (*failed)(const TracedBlock *block); /* Its threads are still where they were. */

    HOST_EVENTS(EVENT_MEMBER)
    const void *(*launch_origin)(void); /* It may overlap other events. Only one listener has it. */
    bool (*stalled)(const TracedLaunch *launch);
    void (*warp_arrived)(const TracedBlock *block, uint32_t warp, uint32_t barrier);
    void (*collective_joined)(const TracedThread *thread, uint32_t members);
    void (*warp_synchronized)(const TracedBlock *block, uint32_t warp, uint32_t lanes);
    bool (*deadlocked)(const TracedBlock *block);
    void (*device_call)(const TracedThread *thread);
    void (*kernel_allocated)(const TracedThread *thread, void *base, size_t bytes, bool is_heap);
    bool (*kernel_freed)(const TracedThread *thread, const void *base, bool is_valid);
} Listener;

/* Each gets its member of the request. Without one, the first two start only if configure.ocelot asks for them. */
bool start_checker(json_t *options);
bool start_debugger(json_t *options);
bool start_profiler(json_t *options);

/* Only while the tools start. Events go to listeners in this order. */
void add_listener(Listener listener);

void announce_finding(const TracedThread *thread);
void announce_finish(void);

/* Passes the runtime's news on to the listeners. */
extern const Tools event_sources;

static inline Frame *top_frame(const TracedThread *thread) {
    return thread->top;
}

/* NULL if it is not running. */
static inline CallPath *call_path_of(const TracedThread *thread) {
    if (!thread->frames.count)
        return NULL;
    const Frame *frame = top_frame(thread);
    return frame->at ? extend_call_path(frame->call, frame->at) : frame->call;
}

/* Where the thread is in the user's own source, which may be in a caller. NULL if it is not running. */
TracedInstruction *user_instruction(const TracedThread *thread);

/* The block of its cluster whose shared window holds an address, or NULL. */
const TracedBlock *block_of_window(const TracedBlock *block, uintptr_t address);

#endif
