/* Compares each access to shared or global memory with earlier ones, which shadow memory remembers for one launch.
 *
 * A cell keeps two reads and two writes. Of several that nothing orders it keeps the two whose threads are farthest
 * apart, so whichever thread comes next, and whichever whole warps and blocks have met at barriers, one of them shows
 * the race. If the kernel can order threads more finely than that, the rest are kept too, in an overflow set. */
#include "tools/check/races/overflow_sets.h"

#include <assert.h>
#include <string.h>

enum { SHADOW_PAGE_BITS = 10, SHADOW_PAGE_BYTES = 1 << SHADOW_PAGE_BITS, MAX_CELL_BITS = 4, CACHED_PAGE_BITS = 8 };
enum { SHARED_PAGES = (OCELOT_RESERVED_SHARED_OFFSET + OCELOT_RESERVED_SHARED_BYTES) / SHADOW_PAGE_BYTES };

typedef Trace Pair[2];

/* The reads or the writes of each cell of a page. */
typedef struct Accesses {
    Pair *pairs;
    OverflowSet **overflows;
} Accesses;

/* Its cells are as large as the smallest access so far. Each array is made when it is first needed. */
typedef struct ShadowPage {
    uintptr_t number;
    unsigned cell_bits; /* Unless it is untouched. */
    bool is_touched;
    Accesses reads, writes;
    Trace *cached_reads; /* The first through the read-only cache. */
} ShadowPage;

typedef struct GlobalShadow {
    Map pages;
    ShadowPage *cache[1 << CACHED_PAGE_BITS];
} GlobalShadow;

typedef struct Site {
    CallPath *path;
    bool observes;   /* It reads, and what it reads is used. */
    bool swaps;      /* It is a compare-and-swap. */
    bool is_cached;  /* It reads through the read-only cache, which no write of the launch updates. */
    bool is_texture; /* The same, but a write may follow it. */
    bool is_guess;   /* See find_guesses(). */
    uint32_t number;
} Site;

/* The access that is being checked. */
typedef struct Visit {
    const TracedThread *thread;
    const TracedAccess *access;
    BlockOrder *order;
    const Site *site;
    Trace trace;
    Arena *holder; /* Of the present page. */
    bool is_reported;
    bool is_echo; /* In the present cell. */
} Visit;

static Arena arena;
static Vec(Site *) sites;

/* When the numbers run out, the last stands for all the rest. */
static const Site *site_of(const TracedThread *thread, const TracedAccess *access) {
    CallPath *path = call_path_of(thread);
    if (path->check)
        return path->check;
    const TracedInstruction *instruction = path->instruction;
    bool observes = access->form.kind == PROBE_LOAD ||
                    (access->form.kind != PROBE_STORE && has_trait(instruction, TRAIT_RESULT_IS_USED));
    Site *site = arena_new(&arena, Site);
    const PtxStatement *statement = instruction->statement;
    *site = (Site){path,
                   observes,
                   .swaps = ptx_has_modifier(statement->mnemonic, "cas"),
                   .is_cached = ptx_has_modifier(statement->mnemonic, "nc") || has_opcode(statement, "ldu"),
                   .is_texture = has_opcode(statement, "tex|tld4"),
                   .number = (uint32_t)min_size(sites.count, (1 << SITE_BITS) - 1)};
    vec_push(&arena, &sites, site);
    return path->check = site;
}

bool is_guess_site(unsigned site) {
    return sites.items[site]->is_guess;
}

static void unravel(uint64_t number, const uint32_t size[3], uint32_t id[3]) {
    for (size_t axis = 0; axis < 3; number /= size[axis++])
        id[axis] = (uint32_t)(number % size[axis]);
}

static Party party_of_trace(const Visit *visit, Trace trace) {
    Party party = {sites.items[trace.site]->path, .kernel = visit->thread->info.block->kernel};
    unravel(block_of_time(visit->order, trace.time), party.kernel->grid, party.block);
    unravel(trace.thread, party.kernel->block, party.thread);
    return party;
}

__attribute__((cold)) static void report_race(Visit *visit, Trace other, bool other_writes) {
    if (visit->is_reported)
        return;
    visit->is_reported = true;
    const TracedThread *thread = visit->thread;
    const Site *site = sites.items[other.site];
    bool both_write = other_writes && is_write(visit->access);
    uint64_t block = block_of_time(visit->order, other.time);
    bool is_in_warp =
        block == visit->order->number && other.thread / OCELOT_WARP_SIZE == thread->info.index / OCELOT_WARP_SIZE;
    bool is_intended = other_writes ? both_write && is_in_warp && is_intended_dump(thread, visit->access)
                                    : is_intended_overwrite(thread, block);
    is_intended |= is_group_scratch(thread, visit->access);
    Finding *finding = sight(
        &(Sighting){FINDING_RACE, both_write ? "writes" : "read", party_of(thread), site->path, thread, is_intended});
    if (!finding)
        return;
    Party party = party_of_trace(visit, other);
    const char *what = other_writes ? "write" : "read";
    const char *whose = is_in_warp                      ? "another lane of the warp"
                        : block == visit->order->number ? "another warp"
                                                        : "another block";
    note_target(finding, thread, visit->access);
    if (other.strength && visit->trace.strength)
        add_note(finding, NULL, "both are atomic, but the scope of one is only its block");
    if (view_covers(visit->order->threads[thread->info.index].observed[SCOPE_DEVICE], block, other.thread, other.time))
        add_note(finding, NULL,
                 "the other side has released it, but no fence follows the read of the flag on this side");
    add_note(finding, &party, "the other %s is here", what);
    publish(finding, "%s is not ordered with a %s by %s",
            describe_access(finding_arena(finding), thread, visit->access), what, whose);
}

static inline bool is_ordered(const Visit *visit, Trace earlier) {
    return !earlier.time || earlier.strength == OBSERVED ||
           happens_before(visit->order, visit->trace.thread, earlier.thread, earlier.time);
}

/* Of the two accesses, one writes and the other reads through the cache. No barrier makes that right. */
__attribute__((cold)) static void report_cached(Visit *visit, Trace other) {
    if (visit->is_reported)
        return;
    visit->is_reported = true;
    const TracedThread *thread = visit->thread;
    bool writes = is_write(visit->access);
    uint64_t block = block_of_time(visit->order, other.time);
    bool is_intended =
        writes ? (is_ordered(visit, other) && is_intended_in_place(thread)) || is_intended_overwrite(thread, block)
               : is_intended_look_back(thread, block);
    Party party = party_of_trace(visit, other);
    Finding *finding = sight(&(Sighting){FINDING_RACE, "cache", party_of(thread), party.path, thread, is_intended});
    if (!finding)
        return;
    note_target(finding, thread, visit->access);
    if (!visit->site->is_texture)
        add_note(finding, NULL, "what __ldg() or a const __restrict__ pointer reads must not change during the launch");
    add_note(finding, &party, "the %s is here", writes ? "read" : "write");
    publish(finding, "%s %s", describe_access(finding_arena(finding), thread, visit->access),
            writes ? "changes what this launch has read through the read-only cache"
                   : "goes through the read-only cache, but this launch has written there");
}

static unsigned distance(const BlockOrder *order, Trace a, Trace b) {
    if (a.time != b.time && block_of_time(order, a.time) != block_of_time(order, b.time))
        return 2;
    return a.thread / OCELOT_WARP_SIZE != b.thread / OCELOT_WARP_SIZE;
}

/* An earlier access can go if it is ordered before this one and no weaker, since what races with it races with this.
 * Returns any other for which there is no room. */
static Trace put_in_pair(const Visit *visit, Pair pair) {
    Trace trace = visit->trace;
    if (visit->is_echo)
        trace.is_echo = true;
    else if (pair[0].time && pair[0].strength != OBSERVED && pair[1].time == trace.time &&
             pair[1].strength <= trace.strength && !distance(visit->order, trace, pair[1]))
        return trace;
    bool is_spent[2];
    for (size_t i = 0; i < 2; i++)
        is_spent[i] = !pair[i].time || (pair[i].strength >= trace.strength && is_ordered(visit, pair[i]));
    if (is_spent[0] || is_spent[1]) {
        Trace kept = is_spent[0] ? pair[1] : pair[0];
        bool keeps = !is_spent[0] || !is_spent[1];
        pair[0] = keeps ? kept : trace;
        pair[1] = keeps ? trace : NO_TRACE;
        return NO_TRACE;
    }
    bool is_first = trace.strength < pair[0].strength && pair[1].strength <= pair[0].strength;
    if (!is_first && (trace.strength > pair[1].strength ||
                      (trace.strength == pair[1].strength &&
                       distance(visit->order, trace, pair[0]) < distance(visit->order, pair[1], pair[0]))))
        return trace;
    Trace lost = pair[!is_first];
    pair[!is_first] = trace;
    return lost;
}

/* Whether all that races with the lost access races with one of the pair too. Weak writes that nothing orders have been
 * reported, or else are all of one value. */
static bool stands_for(const Visit *visit, const Pair pair, Trace lost) {
    if (lost.strength == WEAK && is_write(visit->access))
        return true;
    if (pair[0].strength != lost.strength || pair[1].strength != lost.strength)
        return false;
    Grain grain = visit->order->launch->grain;
    return grain == GRAIN_WHOLE || (grain == GRAIN_PARTS && distance(visit->order, pair[0], pair[1]) == 2);
}

static size_t cell_count(const ShadowPage *page) {
    return SHADOW_PAGE_BYTES >> page->cell_bits;
}

static void remember(const Visit *visit, const ShadowPage *page, Accesses *accesses, size_t index) {
    assert(accesses->pairs);
    Trace lost = put_in_pair(visit, accesses->pairs[index]);
    if (!lost.time || stands_for(visit, accesses->pairs[index], lost))
        return;
    if (!accesses->overflows)
        accesses->overflows = arena_array(visit->holder, OverflowSet *, cell_count(page));
    overflow_add(visit->holder, &accesses->overflows[index], visit->order, visit->trace, lost);
}

static bool *has_echoed(const Visit *visit) {
    return &visit->order->has_echoed[visit->trace.thread];
}

static bool leaves_value(const Visit *visit, uintptr_t cell, size_t bytes) {
    const TracedAccess *access = visit->access;
    return access->value && !check_options.reports_same_value_writes &&
           memcmp((const void *)cell, (const char *)access->value + (cell - (uintptr_t)access->info.address), bytes) ==
               0;
}

static bool is_past(const Visit *visit, Trace write) {
    return write.time && write.strength != OBSERVED && is_ordered(visit, write);
}

/* Threads that all write one value may each read it back, although the cell does not keep all their writes. */
static bool reads_own_echo(const Visit *visit, const Pair writes) {
    return !is_write(visit->access) && (writes[0].is_echo || writes[1].is_echo) &&
           (*has_echoed(visit) || is_ordered(visit, writes[0]) || is_past(visit, writes[1]));
}

static void clash_with_write(Visit *visit, const Pair writes, Trace write, uintptr_t cell, size_t bytes) {
    if (leaves_value(visit, cell, bytes))
        visit->is_echo = *has_echoed(visit) = true;
    else if (!reads_own_echo(visit, writes))
        report_race(visit, write, true);
}

static OverflowSet *overflow_at(const Accesses *accesses, size_t index) {
    return accesses->overflows ? accesses->overflows[index] : NULL;
}

/* A strong write that has been observed comes before all that the observer does next, so it is forgotten. */
static void compare_with_writes(Visit *visit, const Accesses *accesses, size_t index, uintptr_t cell, size_t bytes) {
    Trace *writes = accesses->pairs[index];
    for (size_t i = 0; i < 2; i++) {
        if (is_ordered(visit, writes[i]))
            continue;
        if (!are_both_strong(visit->order, visit->trace, writes[i]))
            clash_with_write(visit, writes, writes[i], cell, bytes);
        else if (visit->site->observes)
            writes[i].strength = OBSERVED;
    }
    OverflowSet *overflow = overflow_at(accesses, index);
    if (!overflow || visit->is_reported)
        return;
    Trace other = overflow_find_race(overflow, visit->order, visit->trace);
    if (other.time)
        clash_with_write(visit, writes, other, cell, bytes);
    if (visit->trace.strength && visit->site->observes)
        overflow_observe(overflow, visit->order, visit->trace);
}

/* The loop that builds an atomic operation from compare-and-swap starts with a plain load, as in CUDA's own headers. A
 * stale value only costs a round, so a load that a thread follows with such a swap counts as volatile from then on. */
static void find_guesses(const Visit *visit, Pair reads) {
    bool may_be_evicted = reads[0].time && reads[1].time && reads[0].site == reads[1].site;
    for (size_t i = 0; i < 2; i++) {
        if (!reads[i].time || reads[i].strength != WEAK)
            continue;
        Site *site = sites.items[reads[i].site];
        site->is_guess |= block_of_time(visit->order, reads[i].time) == visit->order->number &&
                          (reads[i].thread == visit->trace.thread ||
                           (may_be_evicted &&
                            site->path->own->instruction->function == visit->site->path->own->instruction->function));
        if (site->is_guess)
            reads[i].strength = STRONG;
    }
}

static void compare_with_reads(Visit *visit, const Accesses *accesses, size_t index) {
    Trace *reads = accesses->pairs[index];
    if (visit->site->swaps)
        find_guesses(visit, reads);
    for (size_t i = 0; i < 2; i++)
        if (!is_ordered(visit, reads[i]) && !are_both_strong(visit->order, visit->trace, reads[i]))
            report_race(visit, reads[i], false);
    OverflowSet *overflow = overflow_at(accesses, index);
    Trace other = overflow && !visit->is_reported ? overflow_find_race(overflow, visit->order, visit->trace) : NO_TRACE;
    if (other.time)
        report_race(visit, other, false);
}

/* Each of the old cells becomes 2^`bits` of the page's. */
static void *split_cells(Arena *holder, const ShadowPage *page, unsigned bits, const void *old, size_t size) {
    char *cells = old ? arena_alloc(holder, cell_count(page), size) : NULL;
    for (size_t i = 0; old && i < cell_count(page); i++)
        memcpy(cells + i * size, (const char *)old + (i >> bits) * size, size);
    return cells;
}

static void split_accesses(Arena *holder, const ShadowPage *page, unsigned bits, Accesses *accesses) {
    accesses->pairs = split_cells(holder, page, bits, accesses->pairs, sizeof(Pair));
    accesses->overflows =
        (OverflowSet **)split_cells(holder, page, bits, (const void *)accesses->overflows, sizeof(OverflowSet *));
    for (size_t i = 0; accesses->overflows && i < cell_count(page); i++)
        accesses->overflows[i] = overflow_copy(holder, accesses->overflows[i]);
}

static void split_page(Arena *holder, ShadowPage *page, unsigned cell_bits) {
    unsigned bits = page->is_touched ? page->cell_bits - cell_bits : 0;
    page->cell_bits = cell_bits;
    page->is_touched = true;
    split_accesses(holder, page, bits, &page->reads);
    split_accesses(holder, page, bits, &page->writes);
    page->cached_reads = split_cells(holder, page, bits, page->cached_reads, sizeof(Trace));
}

static ShadowPage *global_page(TracedLaunch *launch, uintptr_t number) {
    GlobalShadow **shadow = &checked_launch(launch)->shadow;
    if (!*shadow)
        *shadow = arena_new(&launch->arena, GlobalShadow);
    ShadowPage **cached = &(*shadow)->cache[scatter(number, CACHED_PAGE_BITS)];
    if ((*cached && (*cached)->number == number) || (*cached = map_get(&(*shadow)->pages, (void *)number)))
        return *cached;
    *cached = arena_new(&launch->arena, ShadowPage);
    (*cached)->number = number;
    map_put(&launch->arena, &(*shadow)->pages, (void *)number, *cached);
    return *cached;
}

/* Shared memory's shadow ends with its block. NULL for an address that only other checks would have stopped. */
static ShadowPage *find_page(Visit *visit, uintptr_t address) {
    const TracedBlock *own = visit->thread->block;
    if (visit->access->info.space == OCELOT_SPACE_GLOBAL) {
        visit->holder = &own->launch->arena;
        return address >= SHADOW_PAGE_BYTES ? global_page(own->launch, address / SHADOW_PAGE_BYTES) : NULL;
    }
    const TracedBlock *block = block_of_window(own, address);
    size_t number = block ? (address - (uintptr_t)block->block->abi.shared) / SHADOW_PAGE_BYTES : SHARED_PAGES;
    if (number >= SHARED_PAGES)
        return NULL;
    CheckedBlock *checked = checked_block(block);
    visit->holder = &checked->arena;
    if (!checked->shadow)
        checked->shadow = arena_array(visit->holder, ShadowPage, SHARED_PAGES);
    return &checked->shadow[number];
}

static size_t index_of(const ShadowPage *page, uintptr_t cell) {
    return cell % SHADOW_PAGE_BYTES >> page->cell_bits;
}

static void find_earlier_write(Visit *visit, const ShadowPage *page, uintptr_t from, uintptr_t to) {
    for (size_t index = index_of(page, from); page->writes.pairs && index <= index_of(page, to - 1); index++)
        if (page->writes.pairs[index][0].time)
            report_cached(visit, page->writes.pairs[index][0]);
}

/* It races with any write of the launch, so only the first such read is kept. */
static void remember_cached(const Visit *visit, ShadowPage *page, uintptr_t from, uintptr_t to) {
    if (!page->cached_reads)
        page->cached_reads = arena_array(visit->holder, Trace, cell_count(page));
    for (size_t index = index_of(page, from); index <= index_of(page, to - 1); index++)
        if (!page->cached_reads[index].time)
            page->cached_reads[index] = visit->trace;
}

static void visit_cells(Visit *visit, ShadowPage *page, uintptr_t from, uintptr_t to) {
    size_t bytes = (size_t)1 << page->cell_bits;
    bool writes = is_write(visit->access);
    Accesses *own = writes ? &page->writes : &page->reads;
    if (!own->pairs)
        own->pairs = arena_array(visit->holder, Pair, cell_count(page));
    for (uintptr_t cell = from; cell < to; cell += bytes) {
        size_t index = index_of(page, cell);
        visit->is_echo = false;
        if (page->writes.pairs)
            compare_with_writes(visit, &page->writes, index, cell, bytes);
        if (writes && page->reads.pairs && !visit->is_echo)
            compare_with_reads(visit, &page->reads, index);
        if (writes && page->cached_reads && page->cached_reads[index].time)
            report_cached(visit, page->cached_reads[index]);
        if (writes && visit->trace.strength == WEAK && !visit->is_echo) {
            overflow_clear(overflow_at(&page->reads, index));
            overflow_clear(overflow_at(&page->writes, index));
        }
        remember(visit, page, own, index);
    }
}

void check_race(const TracedThread *thread, const TracedAccess *access) {
    BlockOrder *order = checked_block(thread->block)->order;
    if (order->launch->has_run_out)
        return;
    if (order->launch->grain == GRAIN_UNKNOWN)
        order->launch->grain = find_grain(thread);
    const Site *site = site_of(thread, access);
    Strength strength = site->is_guess                 ? STRONG
                        : !access->form.is_strong      ? WEAK
                        : access->form.has_block_scope ? STRONG_IN_BLOCK
                                                       : STRONG;
    Visit visit = {thread, access, order, site,
                   .trace = make_trace(order->now, thread->info.index, site->number, strength)};
    uintptr_t from = (uintptr_t)access->info.address, end = from + access->info.bytes;
    unsigned cell_bits = (unsigned)__builtin_ctzll(from | end | 1U << MAX_CELL_BITS);
    for (uintptr_t to; from < end; from = to) {
        to = min_size(end, (from | (SHADOW_PAGE_BYTES - 1)) + 1);
        ShadowPage *page = find_page(&visit, from);
        if (!page)
            return;
        if (!page->is_touched || cell_bits < page->cell_bits)
            split_page(visit.holder, page, cell_bits);
        if (site->is_cached || site->is_texture)
            find_earlier_write(&visit, page, from, to);
        if (site->is_cached)
            remember_cached(&visit, page, from, to);
        else
            visit_cells(&visit, page, from, to);
    }
}
