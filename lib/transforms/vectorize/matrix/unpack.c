/* Turns the registers of a factor into a panel.
 *
 * A's words stay in their lanes. B's are sorted by their position along the line, and then as C has its columns: the
 * even ones and then the odd ones. */
#include "ir/numbers.h"
#include "transforms/vectorize/matrix/tiles.h"

enum { E4M3_EXPONENT_BITS = 4, E4M3_NAN = 0x7F, TF32_UNUSED_BITS = 13 };

Words words_for(const Widener *w, const MatrixOperation *op) {
    const Ir *ir = w->ir;
    unsigned share = lane_share(&op->a);
    if (!op->a.exponent_bits)
        return (Words){WORD_SHORTS, ir->i32, share / 2};
    return op->a.bits == 64 ? (Words){WORD_DOUBLE, ir->f64, share} : (Words){WORD_FLOAT, ir->f32, share};
}

static unsigned tiles_in_panel(const Fragment *factor) {
    return factor->length / tile_length(factor) * (factor->slot == SLOT_A ? factor->lines / TILE_LINES : 1);
}

unsigned slots_in_panel(const Fragment *factor) {
    return tiles_in_panel(factor) * slots_per_tile(factor);
}

size_t panel_bytes(const Widener *w, const MatrixOperation *op, const Fragment *factor) {
    Words words = words_for(w, op);
    return (size_t)tiles_in_panel(factor) * words.parts * OCELOT_WARP_SIZE * ir_size_of(w->ir, words.type);
}

static LLVMValueRef apply_with(Widener *w, LLVMOpcode opcode, LLVMValueRef vector, uint64_t constant) {
    return LLVMBuildBinOp(w->builder, opcode, vector, ir_int(LLVMTypeOf(vector), constant), "");
}

/* Of each of the vector's elements, one field at the top and zeros below it. */
static LLVMValueRef raise_field(Widener *w, LLVMValueRef vector, unsigned bits, unsigned index) {
    unsigned below = LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector))) - bits;
    return apply_with(w, LLVMAnd, apply_with(w, LLVMShl, vector, below - index * bits), UINT64_MAX << below);
}

static LLVMValueRef extend_field(Widener *w, const Fragment *f, LLVMValueRef vector, unsigned index) {
    unsigned below = LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector))) - f->bits;
    return apply_with(w, f->is_signed ? LLVMAShr : LLVMLShr, raise_field(w, vector, f->bits, index), below);
}

static LLVMValueRef extend_halves(Widener *w, LLVMValueRef bits) {
    LLVMValueRef halves = as_elements(w, bits, LLVMHalfTypeInContext(w->ir->context));
    return LLVMBuildFPExt(w->builder, halves, vector_type(w, w->ir->f32), "");
}

/* With a zero before its exponent, it is an f16 that is 256 times too small. */
static LLVMValueRef extend_e4m3(Widener *w, LLVMValueRef raised) {
    LLVMValueRef bits = apply_with(w, LLVMAnd, apply_with(w, LLVMAShr, raised, 1), ~0x4000U);
    LLVMValueRef is_nan = LLVMBuildICmp(w->builder, LLVMIntEQ, apply_with(w, LLVMAnd, raised, E4M3_NAN << 8),
                                        ir_int(LLVMTypeOf(bits), E4M3_NAN << 8), "");
    bits = LLVMBuildSelect(w->builder, is_nan, raised, bits, "");
    return LLVMBuildFMul(w->builder, extend_halves(w, bits), splat(w, LLVMConstReal(w->ir->f32, 256), w->width), "");
}

static LLVMValueRef extend_float(Widener *w, const Fragment *f, LLVMValueRef packed, unsigned index) {
    if (f->bits == 32)
        return apply_with(w, LLVMAnd, packed, UINT64_MAX << TF32_UNUSED_BITS);
    LLVMValueRef raised = raise_field(w, packed, f->bits, index);
    if (f->exponent_bits == F32_EXPONENT_BITS)
        return raised;
    raised = LLVMBuildTrunc(w->builder, apply_with(w, LLVMLShr, raised, 16), vector_type(w, w->ir->i16), "");
    return f->exponent_bits == E4M3_EXPONENT_BITS ? extend_e4m3(w, raised) : extend_halves(w, raised);
}

static LLVMValueRef part_of(Widener *w, WordKind kind, const Fragment *f, LLVMValueRef tile, unsigned part) {
    switch (kind) {
    case WORD_FLOAT: return extend_float(w, f, tile, part);
    case WORD_SHORTS: return extend_field(w, f, as_elements(w, tile, w->ir->i16), part);
    default: return tile;
    }
}

static LLVMValueRef sort_columns(Widener *w, LLVMValueRef words) {
    unsigned order[OCELOT_WARP_SIZE];
    for (unsigned i = 0; i < OCELOT_WARP_SIZE; i++) {
        unsigned column = i % LANES_PER_LINE * SHARE_OF_SUMS + i / LANES_PER_LINE % SHARE_OF_SUMS;
        order[i] = column * LANES_PER_LINE + i / TILE_LINES;
    }
    return reorder(w, words, order, OCELOT_WARP_SIZE);
}

static void unpack_tiles(Widener *w, Words words, const Fragment *f, LLVMValueRef routine) {
    unsigned across = f->slot == SLOT_A ? f->lines / TILE_LINES : 1;
    for (unsigned tile = 0; tile < tiles_in_panel(f); tile++) {
        LLVMValueRef slots[2] = {0};
        for (unsigned i = 0; i < slots_per_tile(f); i++)
            slots[i] = LLVMGetParam(routine, 1 + tile * slots_per_tile(f) + i);
        LLVMValueRef packed = join_slots(w, slots, slots_per_tile(f));
        if (f->slot == SLOT_B)
            packed = as_elements(w, sort_columns(w, as_elements(w, packed, words.type)), w->ir->i32);
        for (unsigned part = 0; part < words.parts; part++) {
            LLVMValueRef vector = as_elements(w, part_of(w, words.kind, f, packed, part), words.type);
            size_t place = (tile / across * words.parts + part) * across + tile % across;
            store_aligned(
                w, vector,
                field_address(w->ir, LLVMGetParam(routine, 0), place * ir_size_of(w->ir, LLVMTypeOf(vector))));
        }
    }
}

LLVMValueRef unpacking_routine(Widener *w, const MatrixCall *call, const Fragment *factor) {
    LLVMTypeRef parameters[1 + MAX_FRAGMENT_SLOTS] = {w->ir->ptr};
    unsigned count = slots_in_panel(factor);
    for (unsigned i = 0; i < count; i++)
        parameters[1 + i] = vector_type(w, w->ir->i32);
    Routine routine;
    if (!begin_routine(w, &routine, routine_name(w, call, "unpack", factor->slot == SLOT_B), parameters, 1 + count))
        return routine.function;
    unpack_tiles(w, words_for(w, &call->op), factor, routine.function);
    return end_routine(w, &routine);
}
