/* Switching to a thread that is behind: it runs until it has come as far as the last stop. */
#include "tools/debug/control.h"
#include "tools/lockstep.h"

#include <string.h>

/* The blocks on the way to another are kept too, if no more than these are then under way. */
enum { MAX_KEPT_BLOCKS = 32 };

/* The last stop, which other threads catch up with. */
static struct {
    Vec(uint32_t) ranks; /* Of each frame. */
    uint64_t arrivals;
} lead;

void take_lead(const TracedThread *thread) {
    lead.ranks.count = 0;
    vec_each(frame, &thread->frames)
        vec_push(&lasting, &lead.ranks, frame->at ? instruction_rank(frame->at) : 0);
    lead.arrivals = debugged(thread)->arrivals;
}

int compare_with_lead(const TracedThread *thread) {
    for (size_t i = 0; i < thread->frames.count && i < lead.ranks.count; i++) {
        const TracedInstruction *at = thread->frames.items[i].at;
        uint32_t rank = at ? instruction_rank(at) : 0;
        if (rank != lead.ranks.items[i])
            return rank < lead.ranks.items[i] ? -1 : 1;
    }
    return (thread->frames.count > lead.ranks.count) - (thread->frames.count < lead.ranks.count);
}

static bool is_about_to_end(const TracedThread *thread) {
    return debugged(thread)->is_enabled &&
           has_opcode(top_frame(thread)->at->statement, thread->frames.count == 1 ? "ret|exit" : "exit");
}

/* One that is further on in the code but has done less is still in a loop's last iteration. */
bool has_caught_up(const TracedThread *thread) {
    int order = compare_with_lead(thread);
    target.was_behind |= order < 0;
    bool is_further = order > 0 || (!order && debugged(thread)->is_executing);
    return (is_further ? target.was_behind || debugged(thread)->arrivals >= lead.arrivals : !order) ||
           is_about_to_end(thread);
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

void end_catching_up(void) {
    session.services->flush_printf();
    look_at(target.thread, compare_with_lead(target.thread) ? SIZE_MAX : target.depth, "");
    wait_for_user();
}
