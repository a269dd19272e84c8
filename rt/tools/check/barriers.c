/* Checks that threads agree on their barriers, and lanes on their member masks. */
#include "tools/check/checker.h"

enum { FIRST_SM_WITH_UNALIGNED_BARRIERS = 70 };

typedef struct Collective {
    const TracedInstruction *instruction;
    uint32_t members;
} Collective;

/* Two threads that met at different barriers. Which of those is the stray one shows when they go on. */
typedef struct Mismatch {
    const TracedThread *threads[2];
    Party parties[2];
} Mismatch;

typedef struct BlockWaits {
    const TracedThread *first[BARRIER_COUNT]; /* To wait at a barrier of the whole block. */
    Mismatch mismatch;
    bool has_diverged;   /* All its later barriers are out of step. */
    Collective latest[]; /* For each thread. */
} BlockWaits;

static BlockWaits *waits_of(const TracedBlock *block) {
    return checked_block(block)->waits;
}

void waits_begin_block(const TracedBlock *block) {
    CheckedBlock *checked = checked_block(block);
    checked->waits = arena_alloc(&checked->arena, 1, sizeof(BlockWaits) + block->thread_count * sizeof(Collective));
}

static void report_mismatch(Mismatch *mismatch, size_t stray, const TracedThread *running) {
    const Party *other = &mismatch->parties[!stray];
    mismatch->threads[0] = NULL;
    Finding *finding = sight(
        &(Sighting){FINDING_BARRIER_DIVERGENCE, "barrier", mismatch->parties[stray], other->path, .running = running});
    if (!finding)
        return;
    add_note(finding, other, "meanwhile this thread waits here");
    publish(finding, "not all threads of the block come to this barrier");
}

static uint32_t line_of(const Party *party) {
    return party->path->own->instruction->info.line;
}

void waits_end_block(const TracedBlock *block) {
    Mismatch *mismatch = &waits_of(block)->mismatch;
    if (mismatch->threads[0])
        report_mismatch(mismatch, line_of(&mismatch->parties[1]) < line_of(&mismatch->parties[0]), NULL);
}

/* A thread that now comes to where the other waited has made one stop too many. */
static void follow_mismatch(Mismatch *mismatch, const TracedThread *thread) {
    for (size_t i = 0; i < 2 && mismatch->threads[0]; i++)
        if (mismatch->threads[i] == thread && user_instruction(thread) == mismatch->parties[!i].path->own->instruction)
            report_mismatch(mismatch, i, thread);
}

static bool is_aligned(const TracedThread *thread) {
    const TracedInstruction *barrier = top_frame(thread)->at;
    const PtxMnemonic *mnemonic = barrier->statement->mnemonic;
    return ptx_word_index("bar", mnemonic->form->opcode) >= 0 || ptx_has_modifier(mnemonic, "aligned") ||
           barrier->function->unit->ptx->sm < FIRST_SM_WITH_UNALIGNED_BARRIERS;
}

static void compare_barriers(BlockWaits *waits, const TracedThread *a, const TracedThread *b) {
    if (waits->has_diverged || user_instruction(a) == user_instruction(b) || !is_aligned(a) || !is_aligned(b))
        return;
    waits->has_diverged = true;
    waits->mismatch = (Mismatch){{a, b}, {party_of(a), party_of(b)}};
}

/* Warps may come to a barrier that has a count by different instructions, as a producer and its consumer do. */
void waits_arrive(const TracedBlock *block, uint32_t warp, uint32_t barrier) {
    if (!is_checked(FINDING_BARRIER_DIVERGENCE) || !checked_block(block)->is_chosen)
        return;
    BlockWaits *waits = waits_of(block);
    const Warp *lanes = &block->block->fibers.warps[warp];
    const TracedThread *threads = &block->threads[warp * OCELOT_WARP_SIZE];
    int leader = __builtin_ctz(lanes->arriving);
    if (waits->has_diverged) {
        each_bit(lane, lanes->arriving)
            follow_mismatch(&waits->mismatch, &threads[lane]);
        return;
    }
    each_bit(lane, lanes->arriving)
        compare_barriers(waits, &threads[leader], &threads[lane]);
    if (barrier == BARRIER_COUNT || lanes->lanes[leader].threads || !(lanes->staying >> leader & 1))
        return;
    if (waits->first[barrier])
        compare_barriers(waits, waits->first[barrier], &threads[leader]);
    else
        waits->first[barrier] = &threads[leader];
}

void waits_open(const TracedBlock *block, uint32_t barrier) {
    waits_of(block)->first[barrier] = NULL;
}

/* A lane may exit instead of coming. But one that has passed the same instruction with another mask was meant to. */
static void compare_masks(const TracedThread *waiter, const TracedThread *gone, const TracedThread *running) {
    const Collective *latest = waits_of(waiter->block)->latest;
    Collective own = latest[waiter->info.index], other = latest[gone->info.index];
    uint32_t lane = gone->info.index % OCELOT_WARP_SIZE;
    if (own.instruction != other.instruction || own.members == other.members || !(own.members >> lane & 1))
        return;
    Finding *finding = sight(&(Sighting){FINDING_BARRIER_DIVERGENCE, "masks", party_of(waiter), .running = running});
    if (finding)
        publish(finding, "the member mask 0x%08x names lane %u, which has used the mask 0x%08x", own.members, lane,
                other.members);
}

void waits_exit(const TracedThread *thread) {
    const TracedBlock *block = thread->block;
    uint32_t warp = thread->info.index / OCELOT_WARP_SIZE;
    if (checked_block(block)->is_chosen)
        each_bit(lane, block->block->fibers.warps[warp].applying)
            compare_masks(&block->threads[warp * OCELOT_WARP_SIZE + lane], thread, thread);
}

uint32_t latest_members(const TracedBlock *block, uint32_t thread) {
    return waits_of(block)->latest[thread].members;
}

void check_members(const TracedThread *thread, uint32_t members) {
    const TracedBlock *block = thread->block;
    uint32_t index = thread->info.index, own = index % OCELOT_WARP_SIZE, first = index - own;
    waits_of(block)->latest[index] = (Collective){user_instruction(thread), members};
    if (!checked_block(block)->is_chosen)
        return;
    Finding *finding = members >> own & 1 ? NULL : sight_in(thread, FINDING_BARRIER_DIVERGENCE, "mask");
    if (finding)
        publish(finding, "lane %u is not in its own member mask, 0x%08x", own, members);
    each_bit(lane, members & ~block->block->fibers.warps[index / OCELOT_WARP_SIZE].live)
        if (first + lane < block->thread_count)
            compare_masks(thread, &block->threads[first + lane], thread);
}
