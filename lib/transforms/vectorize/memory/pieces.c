/* Chooses the pieces of memory in which a record moves. Each size from a cell to a register is tried.
 *
 * A load's pieces stay between the bytes that lanes ask for, so they cannot fault, except that shared memory has room
 * around it. A store's pieces have holes only where those can be masked or written back. */
#include "transforms/vectorize/memory/records.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_SPAN_BYTES = PAGE_BYTES / 2, MIN_MASKED_BYTES = 16 };
/* In halves of an instruction. */
enum {
    COST_OF_STEP = 2,
    COST_OF_LOAD = 2,
    COST_OF_STORE = 3,
    COST_OF_MASK = 2,
    COST_OF_WRITE_BACK = 5,
    COST_OF_INSERT = 1
};

enum { COST_OF_SPAN = 4, COST_OF_CALL = 24 };
/* What a variant may spend on records, in loops and outside them. Gathers are far shorter. */
enum { LOOP_BUDGET = 10000, STRAIGHT_BUDGET = 2400, COLD_SHARE = 3 };

typedef struct Cell {
    unsigned span, lane, column;
    int64_t offset;  /* From the span's low end. */
    int64_t residue; /* Cells of one piece are a whole number of cells apart. */
    unsigned piece;
} Cell;

typedef struct Planner {
    Widener *w;
    Arena *arena;
    const Record *record;
    const int *elements;
    unsigned count;
    Vec(Cell) cells;  /* By address. */
    Vec(Cell) splats; /* Cells that fill a register. */
    Cover common;
} Planner;

/* Of a piece, by its first cell. Pieces of one family serve the same registers on the lanes' side. */
typedef struct Rank {
    unsigned family, lane, piece;
} Rank;

static int order_of(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_cells(const void *first, const void *second) {
    const Cell *a = first, *b = second;
    return order_of(a->span, b->span) ?: order_of(a->residue, b->residue) ?: order_of(a->offset, b->offset) ?: order_of(a->lane, b->lane);
}

static int compare_ranks(const void *first, const void *second) {
    const Rank *a = first, *b = second;
    return order_of(a->family, b->family) ?: order_of(a->lane, b->lane) ?: order_of(a->piece, b->piece);
}

static void add_lane(Planner *p, Span *span, unsigned lane) {
    const Record *record = p->record;
    span->lanes |= 1ULL << lane;
    bool is_splat = fills_register(record, lane);
    for (unsigned i = 0; i < record->columns.count; i++) {
        int64_t offset = distance_from_leader(record->pattern, lane) + record->columns.items[i].offset - span->low;
        Cell cell = {(unsigned)p->common.spans.count, lane, i, offset, .residue = offset % (int64_t)record->cell_bytes};
        span->high = span->low + offset + (int64_t)record->cell_bytes;
        if (is_splat)
            vec_push(p->arena, &p->splats, cell);
        else
            vec_push(p->arena, &p->cells, cell);
    }
}

static void find_cells(Planner *p) {
    const Record *record = p->record;
    Cell lanes[MAX_LANES];
    size_t count = 0;
    for (unsigned lane = 0; lane < p->w->width; lane++)
        if (record->lanes >> lane & 1)
            lanes[count++] =
                (Cell){record->pattern->leaders[lane], lane, .offset = distance_from_leader(record->pattern, lane)};
    qsort(lanes, count, sizeof *lanes, compare_cells);
    for (size_t first = 0, i = 0; first < count; first = i) {
        Span span = {lanes[first].span, .low = lanes[first].offset + record->columns.items[0].offset};
        for (; i < count && lanes[i].span == span.leader && lanes[i].offset - lanes[first].offset < MAX_SPAN_BYTES;
             i++) {
            add_lane(p, &span, lanes[i].lane);
            p->common.has_duplicates |= i > first && lanes[i].offset == lanes[i - 1].offset;
        }
        vec_push(p->arena, &p->common.spans, span);
    }
    if (p->cells.count)
        qsort(p->cells.items, p->cells.count, sizeof(Cell), compare_cells);
}

/* Takes the cells from `*next` on that one piece can hold. Fails if no piece of this size may be there. */
static bool add_piece(Planner *p, Cover *cover, size_t *next) {
    const Record *record = p->record;
    int64_t size = (int64_t)record->cell_bytes, bytes = size * cover->piece_length, filled = 0, last = -1;
    Cell first = p->cells.items[*next];
    const Span *span = &cover->spans.items[first.span];
    for (; *next < p->cells.count; ++*next) {
        Cell *cell = &p->cells.items[*next];
        if (cell->span != first.span || cell->residue != first.residue || cell->offset >= first.offset + bytes)
            break;
        cell->piece = (unsigned)cover->pieces.count;
        filled += cell->offset == last ? 0 : size;
        last = cell->offset;
    }
    Piece piece = {first.span, first.offset, .has_holes = filled < bytes};
    while (!record->is_store && !record->is_shared && piece.offset + bytes > span->high - span->low)
        piece.offset -= size;
    vec_push(p->arena, &cover->pieces, piece);
    if (!record->is_store) {
        cover->cost += COST_OF_LOAD;
        return piece.offset >= 0;
    }
    bool has_masks = p->w->target->has_mask_registers;
    cover->cost += COST_OF_STORE + (!piece.has_holes ? 0 : has_masks ? COST_OF_MASK : COST_OF_WRITE_BACK);
    return !piece.has_holes || (bytes >= MIN_MASKED_BYTES && (has_masks || record->is_shared));
}

/* Puts the pieces into registers, and returns their number. If it `deals` a family out like cards, each piece comes to
 * the block in which its lanes are wanted. */
static unsigned place_pieces(const Planner *p, Cover *cover, Rank *ranks, bool deals) {
    unsigned count = (unsigned)cover->pieces.count, length = p->record->length, registers = 0;
    unsigned per_register = length / cover->piece_length,
             hand = block_length(p->record->cell_bytes) / cover->piece_length ?: 1;
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (unsigned first = 0, end = 0; first < count; first = end) {
        while (end < count && (!deals || ranks[end].family == ranks[first].family))
            end++;
        unsigned needed = (end - first + per_register - 1) / per_register;
        for (unsigned i = 0; i < end - first; i++) {
            unsigned slot = deals ? i / hand % needed * per_register + i / hand / needed * hand + i % hand : i;
            cover->pieces.items[ranks[first + i].piece].place = registers * length + slot * cover->piece_length;
        }
        registers += needed;
    }
    cover->cost += (count - registers) * COST_OF_INSERT;
    return registers;
}

static int *nothing(Arena *arena, size_t count) {
    int *elements = arena_array(arena, int, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = NOTHING;
    return elements;
}

static int element_of(const Planner *p, const Cell *cell) {
    return p->elements[cell->column * p->w->width + cell->lane];
}

static int place_of_cell(const Planner *p, const Cover *cover, const Cell *cell) {
    const Piece *piece = &cover->pieces.items[cell->piece];
    return (int)(piece->place + (cell->offset - piece->offset) / (int64_t)p->record->cell_bytes);
}

static void connect_load(const Planner *p, Cover *cover, unsigned registers) {
    unsigned length = p->record->length;
    int *wanted = nothing(p->arena, p->count * length), *splat_of = nothing(p->arena, p->count);
    vec_each(cell, &p->cells)
        wanted[element_of(p, cell)] = place_of_cell(p, cover, cell);
    vec_each(cell, &p->splats) {
        int element = element_of(p, cell), *splat = &splat_of[element / (int)length];
        if (*splat == NOTHING) {
            *splat = (int)(registers++ * length);
            vec_push(p->arena, &cover->pieces, (Piece){cell->span, cell->offset, (unsigned)*splat, .is_splat = true});
        }
        wanted[element] = *splat + element % (int)length;
    }
    cover->network = (Network){length, registers, p->count, .element_bytes = p->record->cell_bytes};
    plan_network(p->arena, &cover->network, wanted);
}

/* Of lanes that store to one address the last wins, as it does in a scatter. */
static void connect_store(const Planner *p, Cover *cover, unsigned registers) {
    unsigned length = p->record->length;
    int *wanted = nothing(p->arena, registers * length);
    vec_each(cell, &p->cells)
        wanted[place_of_cell(p, cover, cell)] = element_of(p, cell);
    cover->network = (Network){length, p->count, registers, .element_bytes = p->record->cell_bytes};
    plan_network(p->arena, &cover->network, wanted);
}

static void try_cover(Planner *p, unsigned piece_length, bool deals, Cover *best) {
    const Record *record = p->record;
    Cover cover = p->common;
    cover.piece_length = piece_length;
    Rank *ranks = arena_array(p->arena, Rank, p->cells.count + 1);
    for (size_t next = 0; next < p->cells.count;) {
        const Cell *first = &p->cells.items[next];
        unsigned family = first->lane / record->length * (unsigned)record->columns.count + first->column / piece_length;
        ranks[cover.pieces.count] = (Rank){family, first->lane, (unsigned)cover.pieces.count};
        if (!add_piece(p, &cover, &next) || cover.cost >= best->cost)
            return;
    }
    unsigned registers = place_pieces(p, &cover, ranks, deals);
    cover.owners = arena_array(p->arena, uint64_t, registers * record->length + 1);
    vec_each(cell, &p->cells)
        cover.owners[place_of_cell(p, &cover, cell)] |= 1ULL << cell->lane;
    (record->is_store ? connect_store : connect_load)(p, &cover, registers);
    cover.cost += COST_OF_STEP * network_cost(&cover.network, p->w->target);
    if (cover.cost < best->cost)
        *best = cover;
}

Cover cover_record(Widener *w, Arena *arena, const Record *record, const int *elements, unsigned count) {
    Planner planner = {w, arena, record, elements, .count = count};
    find_cells(&planner);
    planner.common.has_splats = planner.splats.count;
    Cover best = {.cost = UINT_MAX};
    for (unsigned length = record->length; length; length /= 2) {
        try_cover(&planner, length, false, &best);
        if (length > 1 && length < record->length && record->length > block_length(record->cell_bytes))
            try_cover(&planner, length, true, &best);
    }
    return best;
}

bool is_worth_building(Widener *w, const Record *record, const Cover *cover) {
    size_t cost = cover->cost + COST_OF_SPAN * cover->spans.count;
    if (!all_are_active(w) && (record->is_store || !record->is_shared))
        cost += COST_OF_MASK * 2 * cover->pieces.count;
    if (cost <= COST_OF_CALL)
        return true;
    bool is_in_loop = cfg_node_of(w->analysis->cfg, record->first)->loop;
    size_t *spent = &w->record_costs[is_in_loop], budget = is_in_loop ? LOOP_BUDGET : STRAIGHT_BUDGET;
    if (*spent + cost > (w->favours_speed ? budget : budget / COLD_SHARE))
        return false;
    *spent += cost;
    return true;
}

/* From memory, which is cheaper than taking so many lanes out of a register. */
static LLVMValueRef load_address(Widener *w, Addresses addresses, LLVMValueRef indices, unsigned lane) {
    Ir *ir = w->ir;
    LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(addresses.index));
    LLVMValueRef index = LLVMBuildLoad2(w->builder, type, field_address(ir, indices, lane * ir_size_of(ir, type)), "");
    LLVMSetVolatile(index, true);
    return lane_address(ir, addresses.base, index, addresses.scale);
}

LLVMValueRef *span_addresses(Widener *w, const Record *record, const Cover *cover) {
    LLVMValueRef *lows = arena_array(w->arena, LLVMValueRef, cover->spans.count), indices = NULL, root = NULL;
    Addresses addresses = {0};
    if (record->pattern->classes > FEW_CLASSES) {
        addresses = addresses_of(w, record->root);
        indices = spill(w, SCRATCH_INDEX, addresses.index);
    }
    for (size_t i = 0; i < cover->spans.count; i++) {
        const Span *span = &cover->spans.items[i];
        if (!i || span->leader != span[-1].leader)
            root = indices ? load_address(w, addresses, indices, span->leader)
                           : lane_of_pattern(w, record->root, span->leader);
        lows[i] = field_address(w->ir, root, (size_t)span->low);
    }
    return lows;
}

void redirect_idle_spans(Widener *w, const Cover *cover, LLVMValueRef *addresses) {
    if (cover->spans.count == 1 || all_are_active(w))
        return;
    LLVMValueRef window = LOAD_FIELD(w->ir, ptr, gang_param(w, GANG_BLOCK), OcelotBlock, shared);
    for (size_t i = 0; i < cover->spans.count; i++) {
        LLVMValueRef is_used = is_any(w, both(w, w->mask, constant_mask(w, cover->spans.items[i].lanes)));
        addresses[i] = LLVMBuildSelect(w->builder, is_used, addresses[i], window, "");
    }
}

bool suits_masks(const Record *record, const Cover *cover) {
    return cover->piece_length * record->cell_bytes >= MIN_MASKED_BYTES && !cover->has_splats;
}

LLVMValueRef mask_piece(Widener *w, const Cover *cover, const Piece *piece, LLVMValueRef mask) {
    const uint64_t *owners = &cover->owners[piece->place];
    uint64_t all = 0;
    for (unsigned i = 0; i < cover->piece_length; i++)
        all |= owners[i];
    /* Of 64 lanes, those of one piece mostly fit in a word. */
    unsigned first = w->width == MAX_LANES ? (unsigned)__builtin_ctzll(all) : 0;
    LLVMTypeRef type = all >> first > UINT32_MAX ? w->ir->i64 : w->ir->i32;
    mask = LLVMBuildTruncOrBitCast(w->builder, LLVMBuildLShr(w->builder, mask, constant_mask(w, first), ""), type, "");
    LLVMValueRef bits[MAX_LANES];
    for (unsigned i = 0; i < cover->piece_length; i++)
        bits[i] = ir_int(type, owners[i] >> first);
    LLVMValueRef own = LLVMConstVector(bits, cover->piece_length);
    return LLVMBuildIsNotNull(w->builder, both(w, splat(w, mask, cover->piece_length), own), "");
}

LLVMValueRef is_full(Widener *w, const Record *record) {
    LLVMValueRef lanes = constant_mask(w, record->lanes);
    return LLVMBuildICmp(w->builder, LLVMIntEQ, all_are_active(w) ? lanes : w->mask, lanes, "full");
}
