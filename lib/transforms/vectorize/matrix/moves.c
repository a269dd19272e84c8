/* wmma's loads and stores, ldmatrix, stmatrix and movmatrix.
 *
 * Memory holds a tile as pieces: its lines, or if it is transposed its columns. Each piece is moved whole, and a
 * constant permutation lies between the pieces and the lanes' registers. */
#include "transforms/vectorize/matrix/tiles.h"
#include "transforms/vectorize/memory/access.h"

enum { PARAM_BASE, PARAM_LINES }; /* The routines' own. */
enum { MAX_PIECES = 16 };

typedef struct Move {
    Widener *w;
    const Fragment *fragment;
    bool is_store;
    LLVMTypeRef index; /* If each line has an address, which is made as in Addresses. */
    int64_t scale;
} Move;

static LLVMValueRef line_address(const Move *move, unsigned line) {
    Ir *ir = move->w->ir;
    LLVMValueRef place = field_address(ir, own_param(move->w, PARAM_LINES), line * ir_size_of(ir, move->index));
    LLVMValueRef base = move->index == ir->i64 ? NULL : own_param(move->w, PARAM_BASE);
    return lane_address(ir, base, LLVMBuildLoad2(ir->builder, move->index, place, ""), move->scale);
}

/* Of the tile that starts at this line and position. */
static LLVMValueRef piece_address(const Move *move, unsigned line, unsigned position, unsigned piece) {
    Ir *ir = move->w->ir;
    const Fragment *f = move->fragment;
    if (move->index)
        return line_address(move, line + piece);
    unsigned major = (f->is_transposed ? position : line) + piece, minor = f->is_transposed ? line : position;
    LLVMValueRef skipped = LLVMBuildMul(ir->builder, own_param(move->w, PARAM_LINES), ir_i64(ir, major), "");
    return field_address(ir, ir_offset(ir, own_param(move->w, PARAM_BASE), skipped), minor * f->bits / 8);
}

static unsigned count_pieces(const Fragment *f) {
    return f->is_transposed ? tile_length(f) : TILE_LINES;
}

static unsigned words_in_piece(const Fragment *f) {
    return slots_per_tile(f) * OCELOT_WARP_SIZE / count_pieces(f);
}

static LLVMValueRef transpose_tile(Widener *w, const Fragment *f, LLVMValueRef words, unsigned row_length) {
    if (!f->is_transposed)
        return words;
    LLVMValueRef elements = as_vector_of(w->ir, words, LLVMIntTypeInContext(w->ir->context, f->bits));
    return as_vector_of(w->ir, transpose_vector(w, elements, row_length), w->ir->i32);
}

static void load_pieces(const Move *move, unsigned line, unsigned position) {
    Widener *w = move->w;
    const Fragment *f = move->fragment;
    LLVMValueRef pieces[MAX_PIECES] = {0};
    for (unsigned i = 0; i < count_pieces(f); i++) {
        pieces[i] = LLVMBuildLoad2(w->builder, LLVMVectorType(w->ir->i32, words_in_piece(f)),
                                   piece_address(move, line, position, i), "");
        LLVMSetAlignment(pieces[i], 1);
    }
    store_tile(w, tile_at(f, line, position) * slots_per_tile(f),
               transpose_tile(w, f, concatenate(w, pieces, count_pieces(f)), TILE_LINES));
}

static void store_pieces(const Move *move, unsigned line, unsigned position) {
    Widener *w = move->w;
    const Fragment *f = move->fragment;
    LLVMValueRef tile = load_tile(w, tile_at(f, line, position) * slots_per_tile(f), slots_per_tile(f));
    tile = transpose_tile(w, f, tile, tile_length(f));
    for (unsigned i = 0, words = words_in_piece(f); i < count_pieces(f); i++) {
        LLVMValueRef piece = take_run(w, tile, i * words, words);
        LLVMSetAlignment(LLVMBuildStore(w->builder, piece, piece_address(move, line, position, i)), 1);
    }
}

static LLVMValueRef moving_routine(const Move *move, const MatrixCall *call) {
    Widener *w = move->w;
    const char *role =
        arena_printf(w->arena, "%s%lld", move->index == w->ir->i64 ? "far" : "by", (long long)move->scale);
    Routine routine;
    if (!begin_matrix_routine(w, &routine, call, role, move->index ? "pp" : "pl"))
        return routine.function;
    for (unsigned line = 0; line < move->fragment->lines; line += TILE_LINES)
        for (unsigned position = 0; position < move->fragment->length; position += tile_length(move->fragment))
            (move->is_store ? store_pieces : load_pieces)(move, line, position);
    return end_routine(w, &routine);
}

/* `lines` is the memory of their indices, or else the bytes from one piece to the next. */
static void call_to_move(const Move *move, const MatrixCall *call, LLVMValueRef base, LLVMValueRef lines) {
    const Fragment *f = move->fragment;
    Slots slots = {.count = f->lines * f->length * f->bits / 8 / SLOT_BYTES};
    for (unsigned i = 0; i < slots.count; i++) {
        slots.operands[i] = call->operands[f->slot + i];
        slots.results[i] = call->results[f->slot + i];
    }
    call_matrix_routine(move->w, moving_routine(move, call), &slots, (LLVMValueRef[]){base, lines});
}

static LLVMValueRef join_halves(Widener *w, LLVMValueRef low, LLVMValueRef high, LLVMTypeRef type) {
    high = LLVMBuildShl(w->builder, LLVMBuildZExt(w->builder, high, type, ""), ir_int(type, 32), "");
    return LLVMBuildOr(w->builder, LLVMBuildZExt(w->builder, low, type, ""), high, "");
}

static Addresses addresses_of_lines(Widener *w, const MatrixCall *call) {
    LLVMValueRef low = call->operands[SLOT_ADDRESS], high = call->operands[SLOT_ADDRESS + 1];
    LLVMValueRef shifted = ir_opcode(high) == LLVMTrunc ? LLVMGetOperand(high, 0) : high;
    if (ir_opcode(low) == LLVMTrunc && ir_opcode(shifted) == LLVMLShr &&
        LLVMGetOperand(shifted, 0) == LLVMGetOperand(low, 0) && LLVMGetOperand(shifted, 1) == ir_i64(w->ir, 32))
        return addresses_of(w, LLVMGetOperand(low, 0));
    return (Addresses){.index = join_halves(w, words_of(w, low), words_of(w, high), vector_type(w, w->ir->i64))};
}

static void move_lines(Move *move, const MatrixCall *call) {
    Widener *w = move->w;
    Addresses lines = addresses_of_lines(w, call);
    move->index = LLVMGetElementType(LLVMTypeOf(lines.index));
    move->scale = lines.scale;
    call_to_move(move, call, lines.base ?: LLVMConstNull(w->ir->ptr), spill(w, SCRATCH_INDEX, lines.index));
}

/* All lanes must give the same. */
static LLVMValueRef common_word(Widener *w, const MatrixCall *call, unsigned slot) {
    return LLVMBuildBitCast(w->builder, value_in_lane(w, call->operands[slot], first_lane(w, w->mask)), w->ir->i32, "");
}

static void move_fragment(Move *move, const MatrixCall *call) {
    Widener *w = move->w;
    Ir *ir = w->ir;
    LLVMValueRef low = common_word(w, call, SLOT_ADDRESS), high = common_word(w, call, SLOT_ADDRESS + 1);
    LLVMValueRef base = LLVMBuildIntToPtr(w->builder, join_halves(w, low, high, ir->i64), ir->ptr, "");
    LLVMValueRef stride = LLVMBuildSExt(w->builder, common_word(w, call, SLOT_STRIDE), ir->i64, "");
    LLVMValueRef bits = LLVMBuildMul(w->builder, stride, ir_i64(ir, move->fragment->bits), "");
    call_to_move(move, call, base, LLVMBuildAShr(w->builder, bits, ir_i64(ir, 3), ""));
}

void widen_matrix_move(Widener *w, const MatrixCall *call) {
    const Fragment *f = &call->op.d;
    MatrixKind kind = call->op.kind;
    if (kind == MATRIX_TRANSPOSE) {
        set_vector(w, call->results[f->slot], transpose_tile(w, f, words_of(w, call->operands[f->slot]), TILE_LINES));
        return;
    }
    Move move = {w, f, .is_store = kind == MATRIX_STORE_FRAGMENT || kind == MATRIX_STORE_LINES};
    (kind == MATRIX_LOAD_LINES || kind == MATRIX_STORE_LINES ? move_lines : move_fragment)(&move, call);
}
