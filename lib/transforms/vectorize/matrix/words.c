/* The forms in which the processor multiplies the elements of matrices. */
#include "ir/numbers.h"
#include "transforms/vectorize/matrix/tiles.h"

enum { E4M3_EXPONENT_BITS = 4, E4M3_NAN = 0x7F, TF32_UNUSED_BITS = 13 };

Words plain_words(const Widener *w, const MatrixOperation *op) {
    const Ir *ir = w->ir;
    unsigned share = lane_share(&op->a);
    if (!op->a.exponent_bits)
        return (Words){WORD_SHORT_PAIR, ir->i32, ir->i32, .parts = share / 2};
    return op->a.bits == 64 ? (Words){WORD_DOUBLE, ir->f64, ir->f64, .parts = share}
                            : (Words){WORD_FLOAT, ir->f32, ir->f32, .parts = share};
}

void for_each_kind_of_words(Widener *w, const MatrixOperation *op, void (*build)(Words words, void *data), void *data) {
    Ir *ir = w->ir;
    bool is_integer = !op->a.exponent_bits, is_bf16 = op->a.bits == 16 && op->a.exponent_bits == F32_EXPONENT_BITS;
    if (!w->target->has_extension || !(is_integer || is_bf16)) {
        build(plain_words(w, op), data);
        return;
    }
    Words pairs = {WORD_BF16_PAIR, ir->i32, ir->f32, .parts = 1};
    Words bytes = {WORD_BYTES,
                   ir->i32,
                   ir->i32,
                   .parts = lane_share(&op->a) / 4,
                   .flips_a = op->a.is_signed == op->b.is_signed,
                   .has_signed_b = op->b.is_signed};
    IrIf branch =
        ir_if(ir, w->target->has_extension(ir, is_integer ? OCELOT_BYTE_PRODUCTS : OCELOT_BF16_PRODUCTS), ODDS_LIKELY);
    build(is_integer ? bytes : pairs, data);
    ir_else(ir, &branch);
    build(plain_words(w, op), data);
    ir_end_if(ir, &branch);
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
    LLVMValueRef halves = as_vector_of(w->ir, bits, LLVMHalfTypeInContext(w->ir->context));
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

static LLVMValueRef make_bytes(Widener *w, Words words, const Fragment *f, LLVMValueRef tile, unsigned part) {
    LLVMValueRef bytes = extend_field(w, f, as_vector_of(w->ir, tile, w->ir->i8), part);
    return words.flips_a && f->slot == SLOT_A ? apply_with(w, LLVMXor, bytes, INT8_MIN) : bytes;
}

static LLVMValueRef make_bits(Widener *w, Words words, const Fragment *f, LLVMValueRef tile, unsigned part) {
    switch (words.kind) {
    case WORD_FLOAT: return extend_float(w, f, tile, part);
    case WORD_SHORT_PAIR: return extend_field(w, f, as_vector_of(w->ir, tile, w->ir->i16), part);
    case WORD_BYTES: return make_bytes(w, words, f, tile, part);
    case WORD_BF16_PAIR: /* The processor adds the product of the high halves first. */
        return ir_intrinsic(w->ir, "llvm.fshl", LLVMTypeOf(tile),
                            (LLVMValueRef[]){tile, tile, ir_int(LLVMTypeOf(tile), 16)});
    default: return tile;
    }
}

LLVMValueRef make_words(Widener *w, Words words, const Fragment *factor, LLVMValueRef tile, unsigned part) {
    return as_vector_of(w->ir, make_bits(w, words, factor, tile, part), words.type);
}

LLVMValueRef add_products(Widener *w, Words words, LLVMValueRef sums, LLVMValueRef a, LLVMValueRef b) {
    Ir *ir = w->ir;
    switch (words.kind) {
    case WORD_BF16_PAIR: return w->target->dot_product(ir, OCELOT_BF16_PRODUCTS, sums, a, b);
    case WORD_BYTES:
        return w->target->dot_product(ir, OCELOT_BYTE_PRODUCTS, sums, words.has_signed_b ? a : b,
                                      words.has_signed_b ? b : a);
    case WORD_SHORT_PAIR: return LLVMBuildAdd(w->builder, sums, LANEWISE(ir, "dot_halves", a, b), "");
    default: return ir_intrinsic(ir, "llvm.fma", LLVMTypeOf(sums), (LLVMValueRef[]){a, b, sums});
    }
}
