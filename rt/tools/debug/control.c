/* Decides where to stop.
 *
 * Warps run in lockstep, and the first of the lanes that come to an instruction decides for them all, before any has
 * executed it. While one thread is followed, or a breakpoint waits for it, other warps are held back for as long as it does not need them. So they
 * are still there when the user switches to one, and it then catches up. */
#include "tools/debug/debug.h"
#include "tools/debug/debugger.h"
#include "tools/lockstep.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After so many holds with no end in sight, the thread that is followed must be polling for those that are held. */
enum { PATIENCE = 20000 };
/* The blocks on the way to another are kept too, if no more than these are then under way. */
enum { MAX_KEPT_BLOCKS = 32 };

typedef struct DebuggedThread {
    const TracedInstruction *previous;
    uint64_t arrivals;
    uint64_t shown; /* The arrival at which it last stopped. */
    bool is_enabled;
    bool is_executing; /* It has left its event, and may be waiting within the instruction. */
} DebuggedThread;

typedef struct DebuggedBlock {
    bool is_kept; /* The user may come back to it. */
    Hold holds[MAX_WARPS];
    DebuggedThread threads[];
} DebuggedBlock;

static struct {
    Motion motion;
    uint32_t repeats;
    bool is_starting, has_failed, has_launched;
    unsigned holds;
    TracedThread *running; /* The last to come to an instruction, until its block ends. */
    pthread_t runner;
} control = {.motion = MOTION_CONTINUE};

/* The thread that is followed, and where it set out. */
static struct {
    const TracedLaunch *launch;
    uint32_t block[3], index;
    TracedThread *thread; /* NULL until its block begins. */
    uint64_t arrivals;
    size_t depth, frames;
    PlaceVec places;
    bool was_behind, keeps_blocks;
} target;

/* The last stop, which other threads catch up with. */
static struct {
    Vec(uint32_t) ranks; /* Of each frame. */
    uint64_t arrivals;
} lead;

static volatile sig_atomic_t is_interrupted;

static DebuggedBlock *debugged_block(const TracedBlock *block) {
    return block->debug;
}

static DebuggedThread *debugged(const TracedThread *thread) {
    return &debugged_block(thread->block)->threads[thread->info.index];
}

static bool is_following(void) {
    return control.motion >= MOTION_STEP;
}

bool is_at_prompt(void) {
    return control.motion == MOTION_NONE;
}

/* Stopping */

static void look_at(TracedThread *thread, size_t depth, const char *heading) {
    focus_on(thread, depth);
    debugged_block(thread->block)->is_kept = true;
    say("%s%s[%s] ", heading, *heading ? ", " : "", thread_text(thread));
    show_function(selected_place());
    show_line(selected_place());
}

static void take_lead(const TracedThread *thread) {
    lead.ranks.count = 0;
    vec_each(frame, &thread->frames)
        vec_push(&lasting, &lead.ranks, frame->at ? instruction_rank(frame->at) : 0);
    lead.arrivals = debugged(thread)->arrivals;
}

static void wait_for_user(void) {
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

static void follow(TracedThread *thread, Motion motion) {
    control.motion = motion;
    target.launch = thread->block->launch;
    target.thread = thread;
    target.arrivals = debugged(thread)->arrivals;
    target.depth = motion == MOTION_NEXT || motion == MOTION_FINISH ? focus.selected + 1 : focus.depth;
    find_places(thread, &target.places);
    target.frames = thread->frames.count;
}

/* A step shows only the line, unless it has led to another function. */
static void end_step(TracedThread *thread, size_t depth) {
    session.services->flush_printf();
    focus_on(thread, depth);
    const Place *place = selected_place();
    if (focus.depth != target.depth || place->file != target.places.items[target.depth - 1].file ||
        thread->frames.count != target.frames)
        show_function(place);
    show_line(place);
    if (place->position && (control.motion == MOTION_STEP_INSTRUCTION || control.motion == MOTION_NEXT_INSTRUCTION))
        show_instruction(top_frame(thread)->at);
    take_lead(thread);
    if (--control.repeats)
        follow(thread, control.motion);
    else
        wait_for_user();
}

/* A line may start with inlined code, which a step enters without running anything. */
static bool enter_inlined(void) {
    if (focus.depth >= find_places(focus.thread, &focus.places))
        return false;
    focus_on(focus.thread, focus.depth + 1);
    show_function(selected_place());
    show_line(selected_place());
    return true;
}

void command_move(Arguments arguments) {
    Motion motion = arguments.variant;
    control.repeats = read_count(arguments.text, 1) ?: 1;
    if (motion < MOTION_STEP || !focus.thread || control.has_failed) {
        control.motion = motion < MOTION_STEP ? motion : MOTION_ANY_THREAD;
        return;
    }
    if (motion == MOTION_FINISH && !focus.selected)
        refuse("'finish' needs a caller, and this is the kernel");
    while (motion == MOTION_STEP && enter_inlined())
        if (!--control.repeats)
            return;
    follow(focus.thread, motion);
}

/* Returns at which depth the step has ended, or 0. */
static size_t depth_of_step(const TracedThread *thread) {
    static PlaceVec places;
    if (debugged(thread)->arrivals == target.arrivals)
        return 0;
    if (control.motion == MOTION_STEP_INSTRUCTION || control.motion == MOTION_NEXT_INSTRUCTION)
        return control.motion == MOTION_STEP_INSTRUCTION || thread->frames.count <= target.frames ? SIZE_MAX : 0;
    if (!has_line(top_frame(thread)->at))
        return 0;
    size_t depth = find_places(thread, &places);
    for (size_t i = 0; i < min_size(depth, target.depth - (control.motion == MOTION_FINISH)); i++)
        if (places.items[i].line != target.places.items[i].line || places.items[i].file != target.places.items[i].file)
            return i + 1;
    if (depth < target.depth)
        return depth;
    return control.motion == MOTION_STEP && depth > target.depth ? target.depth + 1 : 0;
}

/* Switching threads */

static int compare_with_lead(const TracedThread *thread) {
    for (size_t i = 0; i < thread->frames.count && i < lead.ranks.count; i++) {
        const TracedInstruction *at = thread->frames.items[i].at;
        uint32_t rank = at ? instruction_rank(at) : 0;
        if (rank != lead.ranks.items[i])
            return rank < lead.ranks.items[i] ? -1 : 1;
    }
    return (thread->frames.count > lead.ranks.count) - (thread->frames.count < lead.ranks.count);
}

static bool is_about_to_end(const TracedThread *thread) {
    const char *opcode = top_frame(thread)->at->statement->mnemonic->form->opcode;
    return debugged(thread)->is_enabled && ptx_word_index(thread->frames.count == 1 ? "ret|exit" : "exit", opcode) >= 0;
}

/* One that is further on in the code but has done less is still in a loop's last trip. */
static bool has_caught_up(const TracedThread *thread) {
    int order = compare_with_lead(thread);
    target.was_behind |= order < 0;
    bool is_further = order > 0 || (!order && debugged(thread)->is_executing);
    return (is_further ? target.was_behind || debugged(thread)->arrivals >= lead.arrivals : !order) ||
           is_about_to_end(thread);
}

static bool can_run(const TracedThread *thread) {
    const Warp *warp = warp_of_thread(thread);
    return warp->ready | warp->converging | warp->yielded;
}

/* The order in which the runtime begins blocks. */
static uint64_t block_ordinal(const OcelotBlock *model, const uint32_t id[3]) {
    uint64_t cluster = 0, rank = 0;
    for (size_t axis = 3; axis-- > 0;) {
        uint32_t size = model->cluster_nctaid[axis];
        cluster = cluster * (model->nctaid[axis] / size) + id[axis] / size;
        rank = rank * size + id[axis] % size;
    }
    return cluster * volume(model->cluster_nctaid) + rank;
}

void go_to_thread(const uint32_t block_id[3], uint32_t index) {
    const TracedLaunch *launch = focus.thread->block->launch;
    TracedThread *thread = NULL;
    vec_each(block, &launch->blocks)
        if (memcmp((*block)->info.id, block_id, sizeof(*block)->info.id) == 0)
            thread = &(*block)->threads[index];
    if (thread ? !(warp_of_thread(thread)->live >> lane_of(thread) & 1)
               : block_ordinal(launch->model, block_id) < launch->blocks_begun)
        refuse("that %s has ended; a breakpoint with 'block' and 'thread' stops it in time",
               thread ? "thread" : "block");
    target.was_behind = false;
    if (thread && thread->frames.count &&
        (control.has_failed || !can_run(thread) || warp_of_thread(thread) == warp_of_thread(focus.thread) ||
         has_caught_up(thread))) {
        look_at(thread, compare_with_lead(thread) ? SIZE_MAX : focus.depth, "");
        return;
    }
    if (control.has_failed)
        refuse("that thread had not started when the kernel failed");
    control.motion = MOTION_CATCH_UP;
    target.launch = launch;
    target.thread = thread;
    target.index = index;
    target.keeps_blocks =
        block_ordinal(launch->model, block_id) - launch->blocks_begun + launch->blocks.count < MAX_KEPT_BLOCKS;
    target.depth = focus.depth;
    memcpy(target.block, block_id, sizeof target.block);
}

static void end_catching_up(void) {
    session.services->flush_printf();
    look_at(target.thread, compare_with_lead(target.thread) ? SIZE_MAX : target.depth, "");
    wait_for_user();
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
    if (control.holds > PATIENCE)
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

static void entered(void *data, const TracedThread *thread) {
    (void)data;
    debugged(thread)->previous = NULL;
}

static void leaving(void *data, const TracedThread *thread) {
    (void)data;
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

static void finding(void *data, const TracedThread *thread) {
    (void)data;
    stop_in((TracedThread *)thread ?: thread_at_hand(), "Stopped at the finding");
}

static void failed(void *data, const TracedBlock *block) {
    (void)data;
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

/* The file does not add the debugger to another tool. */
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
