/* Reads the options, and hands each event to the parts that want it. */

#include "tools/check/checker.h"
#include "tools/check/races/order.h"
#include "tools/check/values/undefined.h"

CheckOptions check_options;
static json_int_t launches; /* Chosen ones. */

static void kernel_begin(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    TracedLaunch *launch = (TracedLaunch *)kernel;
    CheckedLaunch *checked = launch->check = arena_new(&launch->arena, CheckedLaunch);
    checked->is_chosen = kernel_is_chosen(kernel);
    checked->is_library = is_library_kernel(kernel);
    launches += checked->is_chosen;
    bounds_begin_launch(launch);
}

static void send_launches(void) {
    if (launches)
        send_record(json_pack("{sI}", "checked launches", launches));
    launches = 0;
}

/* A record for each launch would be too many, but a program that crashes must not seem to have made none. */
static void kernel_end(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    static json_int_t batch = 1;
    report_shortfall((TracedLaunch *)kernel);
    send_counts();
    if (launches >= batch) {
        send_launches();
        batch++;
    }
}

static bool follows_order(const TracedBlock *block) {
    return is_checked(FINDING_RACE) && checked_launch(block->launch)->is_chosen;
}

static void block_begin(void *data, const OcelotTraceBlock *info) {
    (void)data;
    TracedBlock *block = (TracedBlock *)info;
    const uint32_t *grid = info->kernel->grid;
    Arena arena = {0};
    CheckedBlock *checked = block->check = arena_new(&arena, CheckedBlock);
    checked->arena = arena;
    checked->number = info->id[0] + grid[0] * (info->id[1] + (uint64_t)grid[1] * info->id[2]);
    bool is_outer = checked->number == 0 || checked->number == volume(grid) - 1;
    checked->is_chosen = checked_launch(block->launch)->is_chosen && (is_outer || !check_options.is_quick);
    bounds_begin_block(block);
    waits_begin_block(block);
    if (follows_order(block))
        order_begin_block(block);
    note_progress();
}

static void block_end(void *data, const OcelotTraceBlock *info) {
    (void)data;
    const TracedBlock *block = (const TracedBlock *)info;
    waits_end_block(block);
    if (follows_order(block))
        order_end_block(block);
    Arena arena = checked_block(block)->arena;
    arena_free(&arena);
}

static void instruction(void *data, const OcelotTraceThread *info, const OcelotTraceInstruction *next, int is_enabled) {
    (void)data;
    const TracedThread *thread = (const TracedThread *)info;
    const TracedInstruction *traced = (const TracedInstruction *)next;
    if (is_enabled && traced->is_empty_loop)
        check_empty_loop(thread);
    if (is_enabled && traced->is_fence && follows_order(thread->block))
        order_fence(thread, traced->statement->mnemonic);
    if (is_enabled && checked_block(thread->block)->flights)
        follow_copies(thread, traced);
}

static bool permit(const TracedThread *thread, const TracedAccess *access) {
    if (checked_block(thread->block)->taints)
        follow_access(thread, access);
    if (!check_address(thread, access))
        return false;
    if (access->info.space != OCELOT_SPACE_GLOBAL && access->info.space != OCELOT_SPACE_SHARED)
        return true;
    if (access->form.is_strong || is_write(access))
        watch_progress(thread, access);
    if (!follows_order(thread->block))
        return true;
    const CheckedBlock *checked = checked_block(thread->block);
    if (checked->is_chosen && !is_speculative(access)) {
        check_race(thread, access);
        if (checked->flights || access->form.is_asynchronous)
            check_copies(thread, access);
    }
    if (access->form.is_strong)
        order_access(thread, access);
    return true;
}

static void texel_read(const TracedThread *thread, const TracedAccess *access) {
    if (follows_order(thread->block) && checked_block(thread->block)->is_chosen)
        check_race(thread, access);
}

static void chose(const TracedThread *thread, uint32_t statement, ProbeChoice choice) {
    if (checked_block(thread->block)->taints)
        follow_choice(thread, statement, choice);
}

static void entered(const TracedThread *thread) {
    bounds_enter(thread);
    if (checked_block(thread->block)->taints)
        follow_call(thread);
}

static void leaving(const TracedThread *thread) {
    if (checked_block(thread->block)->taints)
        follow_return(thread);
    bounds_leave(thread);
}

static void warp_arrived(const TracedBlock *block, uint32_t warp, uint32_t barrier) {
    waits_arrive(block, warp, barrier);
    if (follows_order(block))
        order_arrive(block, warp, barrier);
}

static void barrier_opened(void *data, const OcelotTraceBlock *info, uint32_t barrier, uint32_t warps) {
    (void)data;
    const TracedBlock *block = (const TracedBlock *)info;
    waits_open(block, barrier);
    if (follows_order(block))
        order_open(block, barrier, warps);
}

static void warp_synchronized(const TracedBlock *block, uint32_t warp, uint32_t lanes) {
    if (follows_order(block))
        order_lanes(block, warp, lanes,
                    latest_members(block, warp * OCELOT_WARP_SIZE + (uint32_t)__builtin_ctz(lanes)));
}

static void transferred(const Copy *copy, const Fill *fill, uint64_t start_ns) {
    (void)start_ns;
    follow_transfer(copy, fill);
    note_progress();
}

static void call_failed(const char *error) {
    HostStack stack = is_checked(FINDING_API_ERROR) ? host_stack() : (HostStack){0};
    Finding *finding = sight(&(Sighting){FINDING_API_ERROR, error, .party.host = &stack});
    if (finding)
        publish(finding, "%s returned %s", host_place(finding_arena(finding), &stack).call ?: "a call", error);
}

static void finish(void *data) {
    (void)data;
    report_leaks(NULL);
    send_launches();
    close_findings();
}

static CheckOptions options_of_file(const Settings *settings) {
    unsigned memory = 1 << FINDING_OUT_OF_BOUNDS | 1 << FINDING_MISALIGNED | 1 << FINDING_USE_AFTER_FREE |
                      (unsigned)settings->checks_initialization << FINDING_UNINITIALIZED;
    return (CheckOptions){
        .kinds = (settings->checks_memory ? memory : 0) |
                 (settings->checks_races ? 1 << FINDING_RACE | 1 << FINDING_BARRIER_DIVERGENCE : 0),
        .reports_same_value_writes = settings->reports_same_value_writes,
        .max_reports = USUAL_MAX_REPORTS,
        .deadlock_ns = (uint64_t)USUAL_DEADLOCK_SECONDS * NS_PER_S,
    };
}

static json_int_t number_or(const json_t *options, const char *key, json_int_t usual) {
    return json_object_get(options, key) ? json_integer_at(options, key) : usual;
}

static CheckOptions options_of_request(const json_t *options) {
    return (CheckOptions){
        .kinds = (unsigned)number_or(options, "kinds", USUAL_CHECKS),
        .is_quick = json_is_true(json_object_get(options, "quick")),
        .reports_same_value_writes = json_is_true(json_object_get(options, "same-value-writes")),
        .max_reports = (size_t)number_or(options, "max-reports", USUAL_MAX_REPORTS),
        .deadlock_ns = (uint64_t)number_or(options, "deadlock-timeout", USUAL_DEADLOCK_SECONDS) * NS_PER_S,
        .log_file = json_path_value(&session.names, json_object_get(options, "log-file")),
        .kernels = json_object_get(options, "kernels"),
        .skipped_kernels = json_object_get(options, "skipped-kernels"),
        .suppressions = json_object_get(options, "suppressions"),
    };
}

/* The file does not add the checker to another tool, whose measurements it would spoil. */
bool start_checker(json_t *options) {
    if (options || !session.spool)
        check_options = options ? options_of_request(options) : options_of_file(session.services->settings);
    if (!check_options.kinds)
        return true;
    Listener listener = {
        .plugin = {NULL, kernel_begin, kernel_end, block_begin, block_end, instruction, NULL, barrier_opened, finish},
        .entered = entered,
        .leaving = leaving,
        .permit = permit,
        .texel_read = texel_read,
        .chose = chose,
        .shuffling = begin_shuffle,
        .shuffled = end_shuffle,
        .launch_origin = launch_origin,
        .device_call = bounds_device_call,
        .clearing = report_leaks,
        .call_failed = call_failed,
        .transferred = transferred,
        .stalled = check_stall,
        .warp_arrived = warp_arrived,
        .collective_joined = check_members,
        .warp_synchronized = warp_synchronized,
        .deadlocked = check_deadlock,
    };
    listen_to_allocations(&listener);
    add_listener(listener);
    need_probes(PROBES_MEMORY);
    session.isolates_memory = true;
    return true;
}
