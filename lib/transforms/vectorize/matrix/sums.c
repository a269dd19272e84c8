/* Sums of f16 and f64, of which a slot does not hold one element for each lane. */
#include "transforms/canonicalize/nans.h"
#include "transforms/vectorize/matrix/tiles.h"

enum { TILE_ELEMENTS = SHARE_OF_SUMS * OCELOT_WARP_SIZE };

unsigned slots_for_sums(const MatrixOperation *op) {
    return slots_per_tile(op->c.bits > op->d.bits ? &op->c : &op->d);
}

static LLVMTypeRef sums_type(const Widener *w, const MatrixOperation *op) {
    return LLVMVectorType(plain_words(w, op).sum_type, TILE_ELEMENTS);
}

static LLVMValueRef sums_address(Widener *w, const MatrixOperation *op, LLVMValueRef memory, unsigned tile) {
    return field_address(w->ir, memory, tile * ir_size_of(w->ir, sums_type(w, op)));
}

static LLVMValueRef load_c(Widener *w, const MatrixOperation *op, unsigned tile) {
    Ir *ir = w->ir;
    LLVMValueRef words = load_tile(w, tile * slots_for_sums(op), slots_per_tile(&op->c));
    LLVMTypeRef element = op->c.bits == 16 ? LLVMHalfTypeInContext(ir->context) : plain_words(w, op).sum_type;
    return LLVMBuildFPCast(w->builder, as_vector_of(ir, words, element), sums_type(w, op), "");
}

void start_sums(Widener *w, const MatrixOperation *op, LLVMValueRef memory, unsigned tile) {
    store_aligned(w, transpose_vector(w, load_c(w, op, tile), SHARE_OF_SUMS), sums_address(w, op, memory, tile));
}

void finish_sums(Widener *w, const MatrixOperation *op, LLVMValueRef memory, unsigned tile) {
    LLVMValueRef d = load_aligned(w, sums_type(w, op), sums_address(w, op, memory, tile));
    d = transpose_vector(w, d, OCELOT_WARP_SIZE);
    if (op->c.bits < 64)
        d = LLVMBuildFAdd(w->builder, load_c(w, op, tile), d, "");
    if (op->d.bits == 16)
        d = LLVMBuildFPTrunc(w->builder, build_canonical_nan(w->ir, d),
                             LLVMVectorType(LLVMHalfTypeInContext(w->ir->context), TILE_ELEMENTS), "");
    store_tile(w, tile * slots_for_sums(op), d);
}
