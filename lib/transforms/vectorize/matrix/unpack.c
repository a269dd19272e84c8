/* Turns the registers of a factor into a panel.
 *
 * A's words stay in their lanes. B's are sorted by their position along the line, and then as C has its columns: the
 * even ones and then the odd ones. */
#include "transforms/vectorize/matrix/tiles.h"

typedef struct Unpacker {
    Widener *w;
    const Fragment *factor;
} Unpacker;

static unsigned tiles_in_panel(const Fragment *factor) {
    return factor->length / tile_length(factor) * (factor->slot == SLOT_A ? factor->lines / TILE_LINES : 1);
}

unsigned slots_in_panel(const Fragment *factor) {
    return tiles_in_panel(factor) * slots_per_tile(factor);
}

size_t panel_bytes(const Widener *w, const MatrixOperation *op, const Fragment *factor) {
    Words words = plain_words(w, op);
    return (size_t)tiles_in_panel(factor) * words.parts * OCELOT_WARP_SIZE * ir_size_of(w->ir, words.type);
}

static LLVMValueRef sort_columns(Widener *w, LLVMValueRef words) {
    unsigned order[OCELOT_WARP_SIZE];
    for (unsigned i = 0; i < OCELOT_WARP_SIZE; i++) {
        unsigned column = i % LANES_PER_LINE * SHARE_OF_SUMS + i / LANES_PER_LINE % SHARE_OF_SUMS;
        order[i] = column * LANES_PER_LINE + i / TILE_LINES;
    }
    return reorder(w, words, order, OCELOT_WARP_SIZE);
}

static void store_words(const Unpacker *u, LLVMValueRef vector, size_t place) {
    Ir *ir = u->w->ir;
    size_t bytes = OCELOT_WARP_SIZE * ir_size_of(ir, LLVMGetElementType(LLVMTypeOf(vector)));
    store_aligned(u->w, vector, field_address(ir, own_param(u->w, 0), place * bytes));
}

/* From what the flipped bits of A add to the products with each of B's words. */
static LLVMValueRef offsets_of_columns(Widener *w, LLVMValueRef excess) {
    LLVMValueRef offsets = LLVMConstNull(LLVMVectorType(w->ir->i32, TILE_LINES));
    for (unsigned holder = 0; holder < LANES_PER_LINE; holder++)
        offsets = LLVMBuildSub(w->builder, offsets, take_run(w, excess, holder * TILE_LINES, TILE_LINES), "");
    return offsets;
}

static LLVMValueRef packed_tile(const Unpacker *u, Words words, unsigned tile) {
    Widener *w = u->w;
    unsigned count = slots_per_tile(u->factor);
    LLVMValueRef packed = load_tile(w, tile * count, count);
    return u->factor->slot == SLOT_A
               ? packed
               : as_vector_of(w->ir, sort_columns(w, as_vector_of(w->ir, packed, words.type)), w->ir->i32);
}

static void unpack_tiles(Words words, void *data) {
    const Unpacker *u = data;
    Widener *w = u->w;
    const Fragment *f = u->factor;
    unsigned across = f->slot == SLOT_A ? f->lines / TILE_LINES : 1;
    LLVMValueRef excess = words.flips_a && f->slot == SLOT_B ? LLVMConstNull(vector_type(w, w->ir->i32)) : NULL;
    for (unsigned tile = 0; tile < tiles_in_panel(f); tile++) {
        LLVMValueRef packed = packed_tile(u, words, tile);
        for (unsigned part = 0; part < words.parts; part++) {
            LLVMValueRef vector = make_words(w, words, f, packed, part);
            store_words(u, vector, (tile / across * words.parts + part) * across + tile % across);
            if (excess)
                excess = add_products(w, words, excess, ir_int(LLVMTypeOf(excess), 0x80808080), vector);
        }
    }
    if (excess)
        store_words(u, offsets_of_columns(w, excess), (size_t)tiles_in_panel(f) * words.parts);
}

LLVMValueRef unpacking_routine(Widener *w, const MatrixCall *call, const Fragment *factor) {
    Routine routine;
    if (!begin_matrix_routine(w, &routine, call, factor->slot == SLOT_A ? "unpack_a" : "unpack_b", "p"))
        return routine.function;
    for_each_kind_of_words(w, &call->op, unpack_tiles, &(Unpacker){w, factor});
    return end_routine(w, &routine);
}
