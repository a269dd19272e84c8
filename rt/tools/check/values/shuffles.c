/* Finds out whether the lane that a shuffle reads from has taken part, and hands on any taint of its value. */
#include "tools/check/values/undefined.h"

typedef struct ShuffleLane {
    uint32_t members, source;
    bool is_waiting;
    const char *absence; /* Why its source took no part, or NULL. */
    const Taint *offered, *received;
    Vec(Taint *) taints; /* That its shuffles have raised, each once. */
} ShuffleLane;

static bool is_followed(const TracedBlock *block) {
    return is_checked(FINDING_UNINITIALIZED) && checked_block(block)->is_chosen;
}

void begin_shuffle(const TracedThread *thread, uint32_t members, uint32_t lane) {
    CheckedBlock *checked = checked_block(thread->block);
    if (!is_followed(thread->block))
        return;
    if (!checked->shuffles)
        checked->shuffles =
            arena_array(&checked->arena, ShuffleLane, align_up(thread->block->thread_count, OCELOT_WARP_SIZE));
    ShuffleLane *own = &checked->shuffles[thread->info.index];
    own->members = members;
    own->source = lane;
    own->is_waiting = true;
    own->offered = checked->taints ? offer_value(thread) : NULL;
}

/* Lanes that disagree on their masks are a finding of their own. */
static const char *absence_of(const TracedBlock *block, uint32_t first, uint32_t lane, const ShuffleLane *own) {
    if (first + own->source >= block->thread_count)
        return "lies beyond the end of the block";
    if (!(own->members >> lane & 1))
        return NULL;
    if (!(own->members >> own->source & 1))
        return "is not in the member mask";
    return block->threads[first + own->source].frames.count ? NULL : "has exited";
}

/* The first lane to go on does this for all, while none has yet moved. */
static void settle(const TracedBlock *block, uint32_t index) {
    uint32_t first = index - index % OCELOT_WARP_SIZE;
    ShuffleLane *lanes = &checked_block(block)->shuffles[first];
    uint32_t members = lanes[index - first].members;
    each_bit(lane, members | 1U << (index - first)) {
        ShuffleLane *own = &lanes[lane];
        if (!own->is_waiting || own->members != members)
            continue;
        own->is_waiting = false;
        own->absence = absence_of(block, first, lane, own);
        own->received = lanes[own->source].offered;
    }
}

static const Taint *raise_taint(const TracedThread *thread, ShuffleLane *own) {
    const CallPath *path = call_path_of(thread);
    vec_each(known, &own->taints)
        if ((*known)->shuffle.path == path && (*known)->lane == own->source && (*known)->reason == own->absence)
            return *known;
    Arena *arena = &checked_block(thread->block)->arena;
    Taint *taint = arena_new(arena, Taint);
    *taint = (Taint){party_of(thread), own->source, own->absence};
    vec_push(arena, &own->taints, taint);
    return taint;
}

void end_shuffle(const TracedThread *thread) {
    if (!is_followed(thread->block))
        return;
    CheckedBlock *checked = checked_block(thread->block);
    ShuffleLane *own = &checked->shuffles[thread->info.index];
    if (own->is_waiting)
        settle(thread->block, thread->info.index);
    if (own->absence || checked->taints)
        receive_value(thread, own->absence ? raise_taint(thread, own) : own->received);
}
