/* Decides where to stop.
 *
 * Warps run in lockstep, and the first of the lanes that come to an instruction decides for them all, before any has
 * executed it. While one thread is followed, or a breakpoint waits for it, other warps are held back for as long as it
 * does not need them. So they are still there when the user switches to one, and it then catches up. */
#include "tools/debug/control.h"

#include "tools/lockstep.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After so many holds with no end in sight, the thread that is followed must be polling for those that are held. */
enum { MAX_HOLDS = 20000 };

Control control = {.motion = MOTION_CONTINUE};
Followed target;

static volatile sig_atomic_t is_interrupted;

static bool is_following(void) {
    return control.motion >= MOTION_STEP;
}

bool is_at_prompt(void) {
    return control.motion == MOTION_NONE;
}

/* Stopping */

void look_at(TracedThread *thread, size_t depth, const char *heading) {
    focus_on(thread, depth);
    debugged_block(thread->block)->is_kept = true;
    say("%s%s[%s] ", heading, *heading ? ", " : "", thread_text(thread));
    show_function(selected_place());
    show_line(selected_place());
}

void wait_for_user(void) {
    control.motion = MOTION_NONE;
    prompt();
    control.holds = is_interrupted = 0;
}

static void stop_at_depth(TracedThread *thread, size_t depth, const char *heading) {
    session.services->flush_printf();
    if (thread) {
        look_at(thread, depth, heading);
        take_lead(thread);
    } else {
        focus.thread = NULL;
        say("%s\n", heading);
    }
    wait_for_user();
}

void stop_in(TracedThread *thread, const char *heading) {
    if (control.motion != MOTION_DETACH)
        stop_at_depth(thread, SIZE_MAX, heading);
}

/* Deciding */

static void mark_shown(TracedThread *warp, uint32_t lanes) {
    each_bit(lane, lanes)
        debugged(&warp[lane])->shown = debugged(&warp[lane])->arrivals;
}

static bool stop_at_breakpoint(TracedThread *warp, uint32_t lanes, uint32_t candidates) {
    each_bit(lane, has_breakpoints() ? candidates : 0) {
        const DebuggedThread *state = debugged(&warp[lane]);
        Hit hit = state->shown == state->arrivals ? (Hit){0} : hit_breakpoint(&warp[lane], state->previous);
        if (!hit.number)
            continue;
        mark_shown(warp, hit.is_for_one_lane ? 1U << lane : lanes);
        if (control.motion != MOTION_CONTINUE || !--control.repeats)
            stop_at_depth(&warp[lane], hit.depth, arena_printf(&scratch, "Breakpoint %d", hit.number));
        return true;
    }
    return false;
}

/* The first stop is before the kernel, so a breakpoint at its start is still to come. */
static void stop_anywhere(TracedThread *leader, uint32_t lanes) {
    const char *heading = is_interrupted ? "\nInterrupted" : "";
    if (control.is_starting) {
        focus.thread = leader;
        show_kernel((Arguments){0});
    } else {
        mark_shown(first_lane(leader), lanes);
    }
    control.is_starting = false;
    stop_in(leader, heading);
}

/* Returns whether it has, and must then be asked again. */
static bool stop_if_due(TracedThread *leader, uint32_t lanes) {
    TracedThread *warp = first_lane(leader);
    if (control.motion == MOTION_DETACH)
        return false;
    if (control.motion == MOTION_ANY_THREAD || is_interrupted) {
        stop_anywhere(leader, lanes);
        return true;
    }
    if (control.motion == MOTION_CONTINUE)
        return stop_at_breakpoint(warp, lanes, lanes);
    TracedThread *thread = target.thread;
    if (!thread || first_lane(thread) != warp || !(lanes >> lane_of(thread) & 1))
        return false;
    bool is_catching_up = control.motion == MOTION_CATCH_UP;
    if (!is_catching_up && debugged(thread)->arrivals != target.arrivals &&
        stop_at_breakpoint(warp, lanes, 1U << lane_of(thread)))
        return true;
    size_t depth = is_catching_up ? has_caught_up(thread) : depth_of_step(thread);
    if (!depth)
        return false;
    mark_shown(warp, lanes);
    if (is_catching_up)
        end_catching_up();
    else
        end_step(thread, depth);
    return true;
}

static Hold hold_for(const TracedThread *leader, const TracedThread *awaited) {
    return awaited && warp_of_thread(leader) != warp_of_thread(awaited) && can_run(awaited) ? HOLD_THREADS : HOLD_NONE;
}

static Hold choose_hold(const TracedThread *leader) {
    if (control.holds > MAX_HOLDS)
        return HOLD_NONE;
    if (control.motion == MOTION_CONTINUE)
        return hold_for(leader, thread_of_breakpoint(leader->block));
    if (!is_following() || leader->block->launch != target.launch)
        return HOLD_NONE;
    if (!target.thread || leader->block != target.thread->block)
        return !debugged_block(leader->block)->is_kept ? HOLD_NONE : target.thread ? HOLD_THREADS : HOLD_ASIDE;
    return hold_for(leader, target.thread);
}

/* Rather than let a warp run on from the place that the user is looking at. */
static bool gives_up_on_target(const TracedThread *leader) {
    return control.motion == MOTION_CATCH_UP && target.thread && target.thread->frames.count &&
           warp_of_thread(leader) != warp_of_thread(target.thread) && leader->block->launch == target.launch &&
           debugged_block(leader->block)->is_kept && !choose_hold(leader) && !compare_with_lead(leader);
}

static Hold decide(TracedThread *leader, uint32_t lanes) {
    for (;;) {
        if (gives_up_on_target(leader))
            end_catching_up();
        else if (!stop_if_due(leader, lanes))
            break;
    }
    Hold hold = choose_hold(leader);
    control.holds += hold != HOLD_NONE;
    return hold;
}

/* Events */

static void instruction(void *data, const OcelotTraceThread *info, const OcelotTraceInstruction *next, int is_enabled) {
    (void)data;
    if (control.motion == MOTION_DETACH)
        return;
    TracedThread *thread = (TracedThread *)info;
    DebuggedThread *state = debugged(thread);
    state->arrivals++;
    state->is_enabled = is_enabled;
    state->is_executing = false;
    check_watchpoints(thread);
    for (Hold *hold = &debugged_block(thread->block)->holds[info->index / OCELOT_WARP_SIZE];; ocelot_rt_yield()) {
        uint32_t lanes = gather_lanes(thread);
        if (leads(thread, lanes))
            *hold = decide(thread, lanes);
        if (!*hold)
            break;
        thread->block->block->hold = *hold;
    }
    if (has_line((const TracedInstruction *)next))
        state->previous = (const TracedInstruction *)next;
    state->is_executing = true;
    control.running = thread;
    control.runner = pthread_self();
}

static void entered(const TracedThread *thread) {
    debugged(thread)->previous = NULL;
}

static void leaving(const TracedThread *thread) {
    size_t frames_left = thread->frames.count - 1;
    check_watchpoints((TracedThread *)thread);
    drop_watchpoints_of(thread, frames_left);
    debugged(thread)->previous = frames_left ? thread->frames.items[frames_left - 1].at : NULL;
    if (!frames_left && is_following() && thread == target.thread) {
        say("[%s] has ended\n", thread_text(thread));
        control.motion = MOTION_ANY_THREAD;
    }
}

static void kernel_begin(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    if (!control.has_launched)
        send_record(json_pack("{sb}", "has launched", true));
    control.has_launched = true;
    meet_module(((const TracedLaunch *)kernel)->code);
}

static void kernel_end(void *data, const OcelotTraceKernel *kernel) {
    (void)data;
    if (is_following() && &target.launch->info == kernel)
        control.motion = MOTION_ANY_THREAD;
}

static void block_begin(void *data, const OcelotTraceBlock *info) {
    (void)data;
    TracedBlock *block = (TracedBlock *)info;
    block->debug = calloc(1, sizeof(DebuggedBlock) + block->thread_count * sizeof(DebuggedThread));
    if (!block->debug)
        abort();
    if (control.motion != MOTION_CATCH_UP || block->launch != target.launch || target.thread)
        return;
    if (memcmp(info->id, target.block, sizeof target.block) == 0)
        target.thread = &block->threads[target.index];
    else
        debugged_block(block)->is_kept = target.keeps_blocks;
    control.holds = 0;
}

static void block_end(void *data, const OcelotTraceBlock *info) {
    (void)data;
    const TracedBlock *block = (const TracedBlock *)info;
    for (uint32_t i = 0; i < block->thread_count; i++)
        drop_watchpoints_of(&block->threads[i], 0);
    if (control.running && control.running->block == block)
        control.running = NULL;
    control.holds = 0;
    free(block->debug);
}

/* Some thread of the block that this host thread is running, or NULL. */
static TracedThread *thread_at_hand(void) {
    if (!control.running || !pthread_equal(control.runner, pthread_self()))
        return NULL;
    TracedBlock *block = control.running->block;
    for (uint32_t i = 0; i < block->thread_count && !control.running->frames.count; i++)
        control.running = &block->threads[i];
    return control.running->frames.count ? control.running : NULL;
}

static void finding(const TracedThread *thread) {
    stop_in((TracedThread *)thread ?: thread_at_hand(), "Stopped at the finding");
}

static void failed(const TracedBlock *block) {
    control.has_failed = true;
    if (thread_at_hand() && control.running->block == block)
        stop_in(control.running, "The kernel has failed");
    control.has_failed = false;
}

static void finish(void *data) {
    (void)data;
    warn_of_pending_breakpoints();
}

/* If no kernel has answered the first, the second ends the program. */
static void interrupt(int number) {
    if (control.motion == MOTION_DETACH || (is_interrupted && !is_at_prompt())) {
        signal(number, SIG_DFL);
        kill(getpid(), number);
    }
    is_interrupted = true;
}

/* It runs in the program's own process, so that configure.ocelot can start it too, though not beside another tool. */
bool start_debugger(json_t *options) {
    const Settings *settings = session.services->settings;
    if (!options && (session.spool || !settings->debugs))
        return true;
    open_console(options);
    if ((control.is_starting = options))
        control.motion = MOTION_ANY_THREAD;
    else if (settings->debugs_every_kernel || settings->debugged_kernel)
        break_at_kernels(settings->debugs_every_kernel ? "*" : settings->debugged_kernel);
    control.repeats = 1;
    if (options && console_is_terminal())
        signal(SIGINT, interrupt);
    Listener listener = {
        .plugin = {NULL, kernel_begin, kernel_end, block_begin, block_end, instruction, .finish = finish},
        .entered = entered,
        .leaving = leaving,
        .finding = finding,
        .failed = failed};
    listen_for_watchpoints(&listener);
    add_listener(listener);
    need_probes(PROBES_REGISTERS);
    return true;
}
