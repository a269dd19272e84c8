/* Moves vectors, and sorts their elements. */
#include "transforms/vectorize/matrix/tiles.h"

enum { MAX_ELEMENTS = 256, MAX_TILE_SLOTS = 4 };

static LLVMValueRef aligned(Widener *w, LLVMValueRef access) {
    size_t size = ir_size_of(w->ir, ir_accessed_type(access));
    LLVMSetAlignment(access, size < VECTOR_ALIGNMENT ? (unsigned)size : VECTOR_ALIGNMENT);
    return access;
}

LLVMValueRef load_aligned(Widener *w, LLVMTypeRef type, LLVMValueRef address) {
    return aligned(w, LLVMBuildLoad2(w->builder, type, address, ""));
}

void store_aligned(Widener *w, LLVMValueRef value, LLVMValueRef address) {
    aligned(w, LLVMBuildStore(w->builder, value, address));
}

LLVMValueRef reorder(Widener *w, LLVMValueRef vector, const unsigned *order, unsigned count) {
    LLVMValueRef indices[MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        indices[i] = ir_i32(w->ir, order[i]);
    return LLVMBuildShuffleVector(w->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                  LLVMConstVector(indices, count), "");
}

LLVMValueRef take_run(Widener *w, LLVMValueRef vector, unsigned first, unsigned count) {
    return LLVMBuildShuffleVector(w->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                  progression(w->ir->i32, first, 1, count), "");
}

LLVMValueRef transpose_vector(Widener *w, LLVMValueRef vector, unsigned row_length) {
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(vector)), rows = count / row_length, order[MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        order[i] = i % rows * row_length + i / rows;
    return reorder(w, vector, order, count);
}

LLVMValueRef load_tile(Widener *w, unsigned first, unsigned count) {
    LLVMValueRef slots[MAX_TILE_SLOTS] = {0};
    for (unsigned i = 0; i < count; i++)
        slots[i] = load_slot(w, first + i);
    return transpose_vector(w, concatenate(w, slots, count), OCELOT_WARP_SIZE);
}

void store_tile(Widener *w, unsigned first, LLVMValueRef tile) {
    tile = as_vector_of(w->ir, tile, w->ir->i32);
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(tile)) / OCELOT_WARP_SIZE, order[OCELOT_WARP_SIZE];
    for (unsigned i = 0; i < count; i++) {
        for (unsigned lane = 0; lane < OCELOT_WARP_SIZE; lane++)
            order[lane] = lane * count + i;
        store_slot(w, first + i, reorder(w, tile, order, OCELOT_WARP_SIZE));
    }
}
