/* Loads and stores whose addresses have a pattern, such as any constant stride.
 *
 * Neighbouring accesses to one struct form a *record*. Its bytes are cut into *columns* of one size, and a *cell* is
 * one lane's share of a column. The gang moves *pieces* of memory that cover the cells, and a network sorts them out.
 */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MEMORY_RECORDS_H
#define OCELOT_TRANSFORMS_VECTORIZE_MEMORY_RECORDS_H

#include "transforms/vectorize/leaders.h"
#include "transforms/vectorize/memory/access.h"
#include "transforms/vectorize/memory/network.h"

/* A record's slow path is rare, so it is kept short and leaves the budget to the fast ones. */
static inline NodeBudget begin_slow_path(Widener *w) {
    NodeBudget budget = {.favours_speed = w->favours_speed, .may_expand = w->may_expand};
    w->favours_speed = w->may_expand = false;
    start_side_scope(w);
    return budget;
}

static inline void end_slow_path(Widener *w, NodeBudget budget) {
    end_side_scope(w);
    w->favours_speed = budget.favours_speed;
    w->may_expand = budget.may_expand;
}

/* A field or a column. The offset is from the record's root. */
typedef struct Extent {
    int64_t offset;
    size_t size;
    LLVMValueRef access; /* Of a field. */
    LLVMValueRef vector; /* While the record is being moved. */
} Extent;
typedef Vec(Extent) ExtentVec;

typedef struct Record {
    LLVMValueRef root, first, last;
    const Pattern *pattern;    /* Of the root. */
    uint64_t lanes;            /* Those that can be active. */
    ExtentVec fields, columns; /* In rising order of address. */
    size_t cell_bytes;
    LLVMTypeRef cell_type;
    unsigned length; /* Cells in a register. */
    bool is_store, is_shared;
    /* Its fields are loaded only to be stored. They then stay as they are in memory, one lane's after the other's. */
    bool is_copied;
    LLVMValueRef *packed;
} Record;

/* records.c. NULL if the access is better off alone, or has no pattern. */
Record *record_of(Widener *w, LLVMValueRef access);
/* Whether a load can broadcast the lane's cells, since all the lanes of its register have its address. */
bool fills_register(const Record *record, unsigned lane);
/* Makes the vectors of the first extents from those of the second. */
void regroup_bytes(Widener *w, ExtentVec *to, const ExtentVec *from);
/* How many of the fields from this one on can be gathered or scattered as one. */
unsigned count_neighbours(const Record *record, size_t first);

/* Lanes of one class whose records lie so close that a page can hold them. */
typedef struct Span {
    unsigned leader;
    uint64_t lanes;
    int64_t low, high; /* From the root in the leader's lane. */
} Span;

typedef struct Piece {
    unsigned span;
    int64_t offset; /* From the span's low end. */
    unsigned place; /* The element at which it begins, in the registers on memory's side of the network. */
    bool is_splat;  /* One cell, which fills a register. */
    bool has_holes;
} Piece;

typedef struct Cover {
    Vec(Span) spans;
    Vec(Piece) pieces;
    unsigned piece_length; /* In cells. */
    Network network;
    uint64_t *owners; /* The lanes that ask for each element on memory's side. */
    bool has_splats;
    bool has_duplicates; /* Lanes share an address. */
    unsigned cost;
} Cover;

/* pieces.c. `elements[column * width + lane]` is where that cell is, in `count` registers on the lanes' side. */
Cover cover_record(Widener *w, Arena *arena, const Record *record, const int *elements, unsigned count);
/* Whether its code is short, or else the budget has room for it. */
bool is_worth_building(Widener *w, const Record *record, const Cover *cover);
/* The low end of each span. */
LLVMValueRef *span_addresses(Widener *w, const Record *record, const Cover *cover);
/* Points the spans with no active lane at memory that can be read and written back. */
void redirect_idle_spans(Widener *w, const Cover *cover, LLVMValueRef *addresses);
/* Whether the pieces are large enough to be worth a mask each. */
bool suits_masks(const Record *record, const Cover *cover);
/* Which of the piece's cells belong to a lane of the mask. */
LLVMValueRef mask_piece(Widener *w, const Cover *cover, const Piece *piece, LLVMValueRef mask);
/* Whether all the lanes that can be active are. */
LLVMValueRef is_full(Widener *w, const Record *record);

/* record_loads.c and record_stores.c. Each is called for every field. */
void load_record(Widener *w, Record *record, LLVMValueRef load);
void store_record(Widener *w, Record *record, LLVMValueRef store);
/* Gives the columns of a copied record their vectors. */
void unpack_columns(Widener *w, Record *record);

#endif
