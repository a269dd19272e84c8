/* What the runtime tells the checker, the profiler, the debugger and plug-ins. They lie in a library of their own,
 * rt/tools, which is opened only if one is asked for. */
#ifndef OCELOT_RT_CORE_TOOLS_H
#define OCELOT_RT_CORE_TOOLS_H

#include "common/jit/request.h"
#include "core/stream/work.h"

typedef struct TracedLaunch TracedLaunch;

/* What the host does, as EVENT(name, parameters, arguments...). All but the last two come with the lock held.
 * Memory that is `written_unseen` may change with no event. Of a transfer, either `copy` or `fill` is NULL. */
#define HOST_EVENTS(EVENT)                                                                                             \
    EVENT(allocated, (const Allocation *allocation), allocation)                                                       \
    EVENT(released, (const Allocation *allocation), allocation)                                                        \
    EVENT(clearing, (const Context *context), context)                                                                 \
    EVENT(written_unseen, (const void *base, size_t bytes), base, bytes)                                               \
    EVENT(refused_free, (const void *base), base)                                                                      \
    EVENT(refused_transfer, (const void *base, size_t bytes, bool is_write), base, bytes, is_write)                    \
    EVENT(call_failed, (const char *error), error)                                                                     \
    EVENT(transferred, (const Copy *copy, const Fill *fill, uint64_t start_ns), copy, fill, start_ns)
#define EVENT_MEMBER(name, parameters, ...) void(*name) parameters;

typedef struct Tools {
    JitOptions rebuild;   /* If it has `is_substitute`, each module is compiled again with these. */
    bool isolates_memory; /* Allocations lie far apart, and their addresses are not soon used again. */

    HOST_EVENTS(EVENT_MEMBER)

    /* With the lock held. */
    const void *(*launch_origin)(void); /* What a launch that is being made is to keep as its `origin`. */

    void (*run_launch)(const Launch *launch); /* NULL, or it stands in for the service of that name. */

    /* Without it. */
    TracedLaunch *(*launch_begin)(const Launch *launch, const OcelotVariant *variant, const OcelotBlock *model);
    void (*launch_end)(TracedLaunch *launch);

    /* The rest come only with probes. A launch then has one worker, and blocks run only between these two. */
    void (*resume)(TracedLaunch *launch, OcelotBlock *block);
    void (*suspend)(OcelotBlock *block);
    /* Its blocks do nothing but poll. Returns whether to give up on them. */
    bool (*stalled)(TracedLaunch *launch);

    /* From kernel code. */
    void (*warp_arrived)(const OcelotBlock *block, uint32_t warp, uint32_t barrier);
    void (*barrier_opened)(const OcelotBlock *block, uint32_t barrier, uint32_t warps);
    void (*texel_read)(const void *address, size_t bytes); /* The nearest, of a texture over ordinary memory. */
    void (*collective_joined)(uint32_t members);
    void (*warp_synchronized)(const OcelotBlock *block, uint32_t warp, uint32_t lanes);
    /* No thread can run. Returns whether to let those that wait go on. */
    bool (*deadlocked)(const OcelotBlock *block);
    void (*device_call)(bool is_over); /* Before and after, since it takes the lock. */
    void (*kernel_allocated)(void *base, size_t bytes, bool is_heap);
    bool (*kernel_freed)(const void *base, bool is_valid); /* Returns whether to go on after an invalid one. */
} Tools;

/* What the tools may call, since the runtime exports none of it. */
typedef struct ToolServices {
    const Settings *settings;
    void (*kernel_fail)(Status status, const char *format, ...) PRINTF_LIKE(2, 3);
    void (*kernel_probe_stack)(void);
    /* In a launch or a transfer: the id of its stream, or 0 for the legacy stream. */
    uint64_t (*current_stream)(void);
    void (*flush_printf)(void);

    /* For tuning. */
    const char *prefix;
    /* As fork(), without the lock, for a copy in which a launch can run any number of times with no effect on the
     * program. The child keeps what pending work holds, and has no tools. It must end with _exit(). */
    pid_t (*tuning_fork)(void);
    void (*run_launch)(const Launch *launch); /* On the CPU, with all that it launches. */
    const OcelotVariant *(*choose_variant)(const OcelotCpuKernel *kernel, const uint32_t block[3]);
    Allocation *(*memory_search)(bool (*is_wanted)(const Allocation *allocation, const void *data), const void *data);
} ToolServices;

/* The library's entry. Returns NULL after saying why. */
const Tools *ocelot_tools_start(const ToolServices *services);

/* NULL in an ordinary run. */
extern const Tools *tools;

#define tell_tools(event, ...) (tools ? tools->event(__VA_ARGS__) : (void)0)

static inline bool code_is_probed(void) {
    return tools && tools->rebuild.probes;
}

static inline bool memory_is_isolated(void) {
    return tools && tools->isolates_memory;
}

/* Opens the library if the settings ask for a tool. Returns false if that fails. */
bool tools_open(void);

/* In the child of a tuning fork, from before its fork handlers run. */
bool is_tuning_fork(void);

#endif
