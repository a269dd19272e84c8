/* A copy of a struct reads its padding, which nothing has written. PTX has no structs, so padding is known by its
 * shape: it fills up an aligned unit that starts with a member, and one thread copies it along with its neighbours.
 * A member that was never set may look the same, so the copy stays unwritten, and a later use of it is still found. */
#include "tools/check/checker.h"

enum { MAX_ALIGNMENT = 256, MAX_MEMBER_BYTES = 16, MAX_ADDITIONS = 4 };

/* Bytes that a store is about to take from padding. */
typedef struct Hole {
    const PtxStatement *store;
    uint32_t offset, bytes;
} Hole;

typedef struct ThreadCopies {
    uintptr_t next_byte; /* After the last single byte that it has loaded. */
    Vec(Hole) holes;
} ThreadCopies;

/* A register or a variable, plus a constant. */
typedef struct Address {
    const PtxSymbol *base;
    int64_t offset;
} Address;

/* From a load's own address. */
typedef struct Stretch {
    int64_t from, to;
} Stretch;

static ThreadCopies *copies_of(const TracedThread *thread) {
    CheckedBlock *checked = checked_block(thread->block);
    if (!checked->copies)
        checked->copies = arena_array(&checked->arena, ThreadCopies, thread->block->thread_count);
    return &checked->copies[thread->info.index];
}

static Address address_of(const PtxFunction *function, const PtxStatement *load) {
    Address address = {load->operands.items[1]->symbol, (int64_t)load->operands.items[1]->value};
    unsigned additions = 0;
    for (const PtxStatement *at = load; at > function->body.items && !at->label && additions < MAX_ADDITIONS;) {
        at--;
        PtxOperand *const *operands = at->operands.items;
        if (!has_result(at) || operands[0]->symbol != address.base)
            continue;
        if (!has_opcode(at, "add") || operands[2]->kind != PTX_OPERAND_INTEGER)
            break;
        address = (Address){operands[1]->symbol, address.offset + (int64_t)operands[2]->value};
        additions++;
    }
    return address;
}

static bool is_from_same_expression(const PtxStatement *a, const PtxStatement *b) {
    return a->position.file == b->position.file && a->position.line == b->position.line &&
           a->position.column == b->position.column;
}

static int64_t loaded_bytes(const PtxStatement *load) {
    return element_bytes(load) * load->mnemonic->vector_length;
}

/* All that the load and its neighbours in the code read side by side. Where the compiler leaves out a member that is
 * about to be overwritten, it takes the padding as bytes, so those may lie apart. */
static Stretch find_stretch(const PtxFunction *function, const PtxStatement *load) {
    const PtxStatement *first = load, *end = function->body.items + function->body.count;
    while (first > function->body.items && !first[-1].label)
        first--;
    Arena scratch = {0};
    Vec(Stretch) parts = {0};
    Address own = address_of(function, load);
    for (const PtxStatement *other = first; other < end && !other->label; other++) {
        if (!has_opcode(other, "ld") || !is_from_same_expression(other, load))
            continue;
        Address address = address_of(function, other);
        int64_t from = address.offset - own.offset;
        if (address.base == own.base)
            vec_push(&scratch, &parts, (Stretch){from, from + loaded_bytes(other)});
    }
    Stretch whole = {0, loaded_bytes(load)};
    int64_t gap = element_bytes(load) == 1 ? MAX_MEMBER_BYTES / 2 : 0;
    for (int64_t size = 0; size < whole.to - whole.from;) {
        size = whole.to - whole.from;
        vec_each(part, &parts)
            if (part->from <= whole.to + gap && part->to >= whole.from - gap)
                whole = (Stretch){part->from < whole.from ? part->from : whole.from,
                                  part->to > whole.to ? part->to : whole.to};
    }
    arena_free(&scratch);
    return whole;
}

static Stretch stretch_of(const TracedInstruction *load) {
    static Arena arena;
    static Map stretches;
    Stretch *stretch = map_get(&stretches, load);
    if (!stretch) {
        map_put(&arena, &stretches, load, stretch = arena_new(&arena, Stretch));
        *stretch = find_stretch(load->function->ptx, load->statement);
    }
    return *stretch;
}

/* A loop that goes byte by byte, as `memcpy` does, is taken to cover the largest member's unit. */
static Stretch copied_stretch(const TracedThread *thread, const TracedAccess *access) {
    const TracedInstruction *load = instruction_of(access);
    Stretch stretch = stretch_of(load);
    if (stretch.to - stretch.from == 1)
        return copies_of(thread)->next_byte == (uintptr_t)access->info.address
                   ? (Stretch){-MAX_MEMBER_BYTES, MAX_MEMBER_BYTES}
                   : stretch;
    if (element_bytes(load->statement) == 1)
        stretch.from -= MAX_MEMBER_BYTES;
    return stretch;
}

static bool has_shape_of_padding(const Object *object, uintptr_t address, size_t bytes, Stretch copied) {
    for (size_t unit = 2 * bytes; unit <= MAX_ALIGNMENT; unit *= 2) {
        size_t before = address % unit, rest = unit - before;
        if ((int64_t)before > -copied.from || (int64_t)rest > copied.to ||
            !object_holds(object, address - before, unit) || !is_uninitialized(object, address, rest))
            return false;
        if (before && !is_uninitialized(object, address - before, before))
            return true;
    }
    return false;
}

static void add_holes(const TracedThread *thread, const PtxStatement *load, const PtxStatement *store) {
    const PtxOperandVec *values = &store->operands.items[1]->items;
    uint32_t bytes = element_bytes(store);
    for (uint32_t i = 0; i < values->count; i++)
        vec_each(result, &load->operands.items[0]->items)
            if ((*result)->symbol && (*result)->symbol == values->items[i]->symbol)
                vec_push(&checked_block(thread->block)->arena, &copies_of(thread)->holes,
                         (Hole){store, i * bytes, bytes});
}

/* Only those that are sure to follow. */
static void expect_stores(const TracedThread *thread, const TracedInstruction *load) {
    const PtxFunction *function = load->function->ptx;
    const PtxStatement *end = function->body.items + function->body.count;
    for (const PtxStatement *at = load->statement; at < end && !at->guard; at++) {
        if (has_opcode(at, "bra|brx.idx|call|ret|exit"))
            return;
        if (has_opcode(at, "st") && at->mnemonic->spaces[0] != PTX_PARAM)
            add_holes(thread, load->statement, at);
    }
}

bool copies_padding(const TracedThread *thread, const TracedAccess *access, const Object *object) {
    const TracedInstruction *load = instruction_of(access);
    if (!has_trait(load, TRAIT_IS_ONLY_COPIED) ||
        !has_shape_of_padding(object, (uintptr_t)access->info.address, access->info.bytes,
                              copied_stretch(thread, access)))
        return false;
    expect_stores(thread, load);
    return true;
}

void follow_byte(const TracedThread *thread, const TracedAccess *load) {
    copies_of(thread)->next_byte = (uintptr_t)load->info.address + 1;
}

void leave_holes(const TracedThread *thread, const TracedAccess *store, const Object *object) {
    ThreadCopies *copies = copies_of(thread);
    for (size_t i = copies->holes.count; i-- > 0;) {
        Hole hole = copies->holes.items[i];
        if (hole.store != instruction_of(store)->statement)
            continue;
        mark_unwritten(object, (uintptr_t)store->info.address + hole.offset, hole.bytes);
        copies->holes.items[i] = vec_pop(&copies->holes);
    }
}
