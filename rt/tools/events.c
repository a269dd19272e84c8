#include "tools/events.h"

#include "common/support/demangle.h"
#include "tools/session.h"

#include <stdlib.h>
#include <string.h>

/* The most that one instruction can move is all of shared memory. */
enum { SCRAP_BYTES = 256 << 10, SCRAP_ALIGNMENT = 64 };

/* Held for each event, and for as long as a probed block runs. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Arena arena;
static Vec(Listener) listeners;
static Vec(TracedBlock *) spare_blocks;
static Vec(TracedLaunch *) spare_launches;
static StringMap kernel_names; /* Demangled. */
static _Thread_local bool is_in_device_call;

#define tell(event, ...)                                                                                               \
    vec_each(listener, &listeners)                                                                                     \
        if (listener->event)                                                                                           \
    listener->event(__VA_ARGS__)

#define tell_plugins(event, ...) tell(plugin.event, listener->plugin.data, __VA_ARGS__)

#define tell_locked(event, ...)                                                                                        \
    do {                                                                                                               \
        pthread_mutex_lock(&lock);                                                                                     \
        tell(event, __VA_ARGS__);                                                                                      \
        pthread_mutex_unlock(&lock);                                                                                   \
    } while (0)

/* Whether any listener says yes. */
#define ask(event, ...)                                                                                                \
    ({                                                                                                                 \
        bool answer = false;                                                                                           \
        vec_each(listener, &listeners)                                                                                 \
            answer |= listener->event && listener->event(__VA_ARGS__);                                                 \
        answer;                                                                                                        \
    })

void add_listener(Listener listener) {
    vec_push(&arena, &listeners, listener);
}

void announce_finding(const TracedThread *thread) {
    tell(finding, thread);
}

void announce_finish(void) {
    tell_locked(plugin.finish, listener->plugin.data);
}

/* The host */

#define FORWARD(name, parameters, ...)                                                                                 \
    static void name parameters {                                                                                      \
        tell_locked(name, __VA_ARGS__);                                                                                \
    }
HOST_EVENTS(FORWARD)

/* A launch must not wait for a kernel that runs, so this takes no lock. */
static const void *launch_origin(void) {
    vec_each(listener, &listeners)
        if (listener->launch_origin && !is_in_device_call)
            return listener->launch_origin();
    return NULL;
}

/* Launches and blocks */

static OcelotTraceKernel describe_launch(const Launch *launch) {
    const char *symbol = launch->kernel->info->name;
    OcelotTraceKernel info = {string_map_get(&kernel_names, symbol), symbol,
                              .dynamic_shared_bytes = launch->shared_bytes};
    if (!info.name) {
        symbol = arena_strdup(&arena, symbol);
        info.name = demangle(&arena, symbol);
        string_map_put(&arena, &kernel_names, symbol, (void *)info.name);
    }
    memcpy(info.grid, launch->grid, sizeof info.grid);
    memcpy(info.block, launch->block, sizeof info.block);
    return info;
}

static void find_code(TracedLaunch *launch, const Instance *instance) {
    launch->code = code_of_module(instance->module);
    vec_each(info, &instance->module->container.catalog.variables)
        if (info->is_constant)
            vec_push(&launch->arena, &launch->constants, instance_variable_of(instance, info));
}

static TracedLaunch *launch_begin(const Launch *launch, const OcelotVariant *variant, const OcelotBlock *model) {
    pthread_mutex_lock(&lock);
    TracedLaunch *traced = spare_launches.count ? vec_pop(&spare_launches) : arena_new(&arena, TracedLaunch);
    *traced = (TracedLaunch){describe_launch(launch), launch, variant, .model = model};
    if (session.probes)
        find_code(traced, launch->kernel->instance);
    tell_plugins(kernel_begin, &traced->info);
    pthread_mutex_unlock(&lock);
    return traced;
}

static void begin_block(TracedLaunch *launch, Block *block) {
    TracedBlock *traced = block->traced = spare_blocks.count ? vec_pop(&spare_blocks) : arena_new(&arena, TracedBlock);
    traced->info.kernel = &launch->info;
    memcpy(traced->info.id, block->abi.ctaid, sizeof traced->info.id);
    traced->launch = launch;
    traced->block = block;
    traced->thread_count = block->abi.gang_count;
    for (uint32_t i = 0; i < traced->thread_count; i++) {
        TracedThread *thread = &traced->threads[i];
        const uint32_t *id = block->abi.gangs[i].tid;
        thread->info = (OcelotTraceThread){&traced->info, {id[0], id[1], id[2]}, i};
        thread->block = traced;
        block->fibers.all[i].traced = thread;
        thread->frames.count = 0;
    }
    vec_push(&launch->arena, &launch->blocks, traced);
    launch->blocks_begun++;
    tell_plugins(block_begin, &traced->info);
}

static void end_block(TracedBlock *traced) {
    tell_plugins(block_end, &traced->info);
    TracedLaunch *launch = traced->launch;
    TracedBlock **place = launch->blocks.items;
    while (*place != traced)
        place++;
    *place = vec_pop(&launch->blocks);
    vec_push(&arena, &spare_blocks, traced);
}

/* A launch that fails leaves blocks behind. */
static void launch_end(TracedLaunch *launch) {
    pthread_mutex_lock(&lock);
    while (launch->blocks.count)
        end_block(launch->blocks.items[0]);
    tell_plugins(kernel_end, &launch->info);
    arena_free(&launch->arena);
    vec_push(&arena, &spare_launches, launch);
    pthread_mutex_unlock(&lock);
}

static TracedBlock *traced_block(const OcelotBlock *block) {
    return ((const Block *)block)->traced;
}

static void resume(TracedLaunch *launch, OcelotBlock *block) {
    pthread_mutex_lock(&lock);
    if (!traced_block(block))
        begin_block(launch, (Block *)block);
}

/* A kernel that has failed in a device call does not hold the lock, and the second unlock then does nothing. */
static void suspend(OcelotBlock *block) {
    pthread_mutex_lock(&lock);
    if (!((const Block *)block)->fibers.live_warps)
        end_block(traced_block(block));
    else if (((const Block *)block)->kernel->instance->device->failure)
        tell(failed, traced_block(block));
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&lock);
}

static bool stalled(TracedLaunch *launch) {
    pthread_mutex_lock(&lock);
    bool gives_up = ask(stalled, launch);
    pthread_mutex_unlock(&lock);
    return gives_up;
}

const TracedBlock *block_of_window(const TracedBlock *block, uintptr_t address) {
    if (address - (uintptr_t)block->block->abi.shared < OCELOT_SHARED_WINDOW_BYTES)
        return block;
    if (block->block->cluster != &block->block->alone)
        vec_each(other, &block->launch->blocks)
            if ((*other)->block->cluster == block->block->cluster &&
                address - (uintptr_t)(*other)->block->abi.shared < OCELOT_SHARED_WINDOW_BYTES)
                return *other;
    return NULL;
}

/* Kernel code */

static TracedThread *this_thread(void) {
    return ((const Fiber *)ocelot_rt_thread)->traced;
}

TracedInstruction *user_instruction(const TracedThread *thread) {
    for (size_t depth = thread->frames.count; depth-- > 0;) {
        TracedInstruction *at = thread->frames.items[depth].at;
        if (at && !at->is_in_toolkit)
            return at;
    }
    return thread->frames.count ? top_frame(thread)->at : NULL;
}

static void warp_arrived(const OcelotBlock *block, uint32_t warp, uint32_t barrier) {
    tell(warp_arrived, traced_block(block), warp, barrier);
}

static void barrier_opened(const OcelotBlock *block, uint32_t barrier, uint32_t warps) {
    if (barrier < BARRIER_COUNT)
        tell_plugins(barrier, &traced_block(block)->info, barrier, warps);
}

static void texel_read(const void *address, size_t bytes) {
    const TracedThread *thread = this_thread();
    TracedAccess access = {
        .info = {&top_frame(thread)->at->info, OCELOT_ACCESS_LOAD, OCELOT_SPACE_GLOBAL, address, bytes}};
    tell(texel_read, thread, &access);
}

static void collective_joined(uint32_t members) {
    tell(collective_joined, this_thread(), members);
}

static void warp_synchronized(const OcelotBlock *block, uint32_t warp, uint32_t lanes) {
    tell(warp_synchronized, traced_block(block), warp, lanes);
}

static bool deadlocked(const OcelotBlock *block) {
    return ask(deadlocked, traced_block(block));
}

static void device_call(bool is_over) {
    is_in_device_call = !is_over;
    if (is_over) {
        pthread_mutex_lock(&lock);
        tell(device_call, this_thread());
    } else {
        pthread_mutex_unlock(&lock);
    }
}

static void kernel_allocated(void *base, size_t bytes, bool is_heap) {
    tell_locked(kernel_allocated, this_thread(), base, bytes, is_heap);
}

static bool kernel_freed(const void *base, bool is_valid) {
    return ask(kernel_freed, this_thread(), base, is_valid);
}

EXPORT void ocelot_probe_enter(uint32_t unit, uint32_t symbol, void *const *addresses) {
    TracedThread *thread = this_thread();
    if (thread->frames.count)
        session.services->kernel_probe_stack(); /* Recursion must not overflow it in the midst of an event. */
    const TracedFunction *function = code_of_function(&thread->block->launch->code->units[unit], symbol);
    Frame frame = {function, function->instructions, .addresses = addresses, .call = call_path_of(thread)};
    vec_push(&arena, &thread->frames, frame);
    thread->top = &thread->frames.items[thread->frames.count - 1];
    tell(entered, thread);
}

EXPORT void ocelot_probe_leave(void) {
    TracedThread *thread = this_thread();
    tell(leaving, thread);
    thread->top -= --thread->frames.count > 0;
}

static const OcelotTraceInstruction *move_to(const TracedThread *thread, uint32_t statement) {
    Frame *frame = top_frame(thread);
    frame->at = &frame->instructions[statement];
    return &frame->at->info;
}

EXPORT void ocelot_probe_step(uint32_t statement, uint32_t guard) {
    const TracedThread *thread = this_thread();
    const OcelotTraceInstruction *instruction = move_to(thread, statement);
    tell_plugins(instruction, &thread->info, instruction, (int)guard);
}

EXPORT void ocelot_probe_choice(uint32_t statement, uint32_t word) {
    tell(chose, this_thread(), statement, (ProbeChoice){.word = word});
}

EXPORT void ocelot_probe_shuffle(uint32_t members, uint32_t lane) {
    tell(shuffling, this_thread(), members, lane);
}

EXPORT void ocelot_probe_shuffled(void) {
    tell(shuffled, this_thread());
}

static OcelotSpace space_of_generic(const TracedBlock *traced, uintptr_t address) {
    const Block *block = traced->block;
    if (block_of_window(traced, address))
        return OCELOT_SPACE_SHARED;
    if (address - (uintptr_t)block->abi.local_begin < block->abi.local_bytes)
        return OCELOT_SPACE_LOCAL;
    vec_each(constant, &traced->launch->constants)
        if (address - (uintptr_t)(*constant)->address < (*constant)->info->size)
            return OCELOT_SPACE_CONSTANT;
    bool is_parameter = address - (uintptr_t)block->abi.params < block->kernel->info->param_bytes;
    return is_parameter ? OCELOT_SPACE_PARAMETER : OCELOT_SPACE_GLOBAL;
}

static void *scrap_memory(uint32_t bytes) {
    static _Alignas(SCRAP_ALIGNMENT) char scrap[SCRAP_BYTES];
    if (bytes > SCRAP_BYTES)
        session.services->kernel_fail(ERROR_ILLEGAL_ADDRESS, "a copy of %u bytes", bytes);
    return memset(scrap, 0, bytes);
}

EXPORT void *ocelot_probe_access(uint32_t statement, uint32_t word, void *address, uint64_t origin, uint32_t bytes,
                                 const void *value) {
    static const OcelotAccessKind kinds[] = {[PROBE_LOAD] = OCELOT_ACCESS_LOAD,
                                             [PROBE_STORE] = OCELOT_ACCESS_STORE,
                                             [PROBE_UPDATE] = OCELOT_ACCESS_ATOMIC,
                                             [PROBE_EXCHANGE] = OCELOT_ACCESS_ATOMIC};
    static const OcelotSpace spaces[PTX_TEX + 1] = {[PTX_SHARED] = OCELOT_SPACE_SHARED,
                                                    [PTX_LOCAL] = OCELOT_SPACE_LOCAL,
                                                    [PTX_CONST] = OCELOT_SPACE_CONSTANT,
                                                    [PTX_PARAM] = OCELOT_SPACE_PARAMETER};
    if (!bytes)
        return address;
    const TracedThread *thread = this_thread();
    ProbeForm form = {.word = word};
    OcelotSpace space = form.space ? spaces[form.space] : space_of_generic(thread->block, (uintptr_t)address);
    TracedAccess access = {{move_to(thread, statement), kinds[form.kind], space, address, bytes}, form, origin, value};
    bool is_permitted = true, is_checked = false;
    vec_each(listener, &listeners) {
        is_checked |= listener->permit != NULL;
        if (listener->permit)
            is_permitted &= listener->permit(thread, &access);
        if (listener->plugin.memory)
            listener->plugin.memory(listener->plugin.data, &thread->info, &access.info);
    }
    /* The checker has reported it, and goes on to find more. */
    if (!is_checked && form.must_be_aligned && (uintptr_t)address % form.alignment && space != OCELOT_SPACE_PARAMETER)
        session.services->kernel_fail(ERROR_MISALIGNED_ADDRESS, "misaligned address %p", address);
    return is_permitted ? address : scrap_memory(bytes);
}

#define SOURCE(name, ...) .name = name,
const Tools event_sources = {.launch_origin = launch_origin,
                             .launch_begin = launch_begin,
                             .launch_end = launch_end,
                             .resume = resume,
                             .suspend = suspend,
                             .stalled = stalled,
                             .warp_arrived = warp_arrived,
                             .barrier_opened = barrier_opened,
                             .texel_read = texel_read,
                             .collective_joined = collective_joined,
                             .warp_synchronized = warp_synchronized,
                             .deadlocked = deadlocked,
                             .device_call = device_call,
                             .kernel_allocated = kernel_allocated,
                             .kernel_freed = kernel_freed,
                             HOST_EVENTS(SOURCE)};
