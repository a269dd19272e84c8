/* Here `cp.async` is done at once, so this keeps track of the copies that on a GPU might still be on their way. */
#include "tools/check/checker.h"

#include <string.h>

enum { WORD_BYTES = 4, SHARED_WORDS = OCELOT_RESERVED_SHARED_OFFSET / WORD_BYTES };

typedef struct Flight {
    uint32_t first, count; /* Words of shared memory. */
    uint32_t group;
    CallPath *path;
} Flight;

typedef struct ThreadFlights {
    Vec(Flight) flights; /* Oldest first. */
    uint32_t open_group;
} ThreadFlights;

typedef struct BlockFlights {
    uint16_t senders[SHARED_WORDS]; /* A thread's index plus 1, or 0. */
    ThreadFlights threads[];
} BlockFlights;

static void report_early(const TracedThread *thread, const TracedAccess *access, uint32_t sender, size_t word) {
    Party party = party_of(&thread->block->threads[sender]);
    vec_each(flight, &checked_block(thread->block)->flights->threads[sender].flights)
        if (word - flight->first < flight->count)
            party.path = flight->path;
    Finding *finding = sight(&(Sighting){FINDING_RACE, "copy", party_of(thread), party.path, .running = thread});
    if (!finding)
        return;
    note_target(finding, thread, access);
    add_note(finding, &party, "the copy starts here");
    publish(finding, "%s comes before the wait for an asynchronous copy",
            describe_access(finding_arena(finding), thread, access));
}

static void start_flight(const TracedThread *thread, size_t first, size_t count) {
    CheckedBlock *checked = checked_block(thread->block);
    if (!checked->flights)
        checked->flights =
            arena_alloc(&checked->arena, 1, sizeof(BlockFlights) + thread->block->thread_count * sizeof(ThreadFlights));
    ThreadFlights *own = &checked->flights->threads[thread->info.index];
    vec_push(&checked->arena, &own->flights,
             (Flight){(uint32_t)first, (uint32_t)count, own->open_group, call_path_of(thread)});
    for (size_t word = first; word < first + count; word++)
        checked->flights->senders[word] = (uint16_t)(thread->info.index + 1);
}

void check_copies(const TracedThread *thread, const TracedAccess *access) {
    const BlockFlights *block = checked_block(thread->block)->flights;
    size_t offset = (uintptr_t)access->info.address - (uintptr_t)thread->block->block->abi.shared;
    size_t first = offset / WORD_BYTES, end = (offset + access->info.bytes + WORD_BYTES - 1) / WORD_BYTES;
    if (first >= SHARED_WORDS || end > SHARED_WORDS)
        return;
    if (access->form.is_asynchronous) {
        start_flight(thread, first, end - first);
        return;
    }
    while (first < end && !block->senders[first])
        first++;
    if (first < end)
        report_early(thread, access, block->senders[first] - 1U, first);
}

/* A later copy to the same place takes it over. */
static void land(BlockFlights *block, uint32_t sender, uint32_t below_group) {
    ThreadFlights *own = &block->threads[sender];
    size_t landed = 0;
    for (; landed < own->flights.count && own->flights.items[landed].group < below_group; landed++) {
        const Flight *flight = &own->flights.items[landed];
        for (size_t word = flight->first; word < flight->first + flight->count; word++)
            if (block->senders[word] == sender + 1)
                block->senders[word] = 0;
    }
    own->flights.count -= landed;
    if (landed)
        memmove(own->flights.items, own->flights.items + landed, own->flights.count * sizeof(Flight));
}

/* An arrival at an mbarrier hands the copies over to the ordinary rules. */
void follow_copies(const TracedThread *thread, const TracedInstruction *instruction) {
    BlockFlights *block = checked_block(thread->block)->flights;
    uint32_t index = thread->info.index, *open_group = &block->threads[index].open_group;
    if (has_opcode(instruction->statement, "cp.async.commit_group"))
        ++*open_group;
    else if (has_opcode(instruction->statement, "cp.async.wait_group"))
        land(block, index,
             *open_group - (uint32_t)min_size(*open_group, instruction->statement->operands.items[0]->value));
    else if (has_opcode(instruction->statement, "cp.async.wait_all|cp.async.mbarrier.arrive"))
        land(block, index, UINT32_MAX);
}
