/* mma and wmma.mma. Each operand is unpacked once for all the products that use it, a routine multiplies, and the
 * kernel itself adds C:
 *
 *     d = mma a, b, c;  f = mma a, e, g    =>    pa = unpack a;  pb = unpack b;  pe = unpack e
 *                                                x, y = multiply pa, pb, pe;  d = c + x;  f = g + y
 *
 * That is the order in which the thread tier sums, so the results are the same. */
#include "ir/numbers.h"
#include "transforms/canonicalize/nans.h"
#include "transforms/vectorize/matrix/tiles.h"

#include <string.h>

enum { MAX_LOOKAHEAD = 16 };

/* A tile's worth of the columns of a product. */
typedef struct Strip {
    const MatrixCall *call;
    unsigned column;
} Strip;

bool can_widen_product(const Widener *w, const MatrixOperation *op) {
    bool is_dense = op->kind == MATRIX_MULTIPLY && op->a.length == op->b.length;
    return is_dense && op->a.bits > 1 && op->rounding == ROUND_NEAREST && w->target->has_fma &&
           w->target->converts_halves;
}

static LLVMValueRef unpack(Widener *w, const MatrixCall *call, const Fragment *factor, unsigned line) {
    unsigned count = slots_in_panel(factor);
    Panel panel = {.routine = unpacking_routine(w, call, factor)};
    memcpy(panel.registers, &call->operands[factor->slot + line / TILE_LINES * count], count * sizeof(LLVMValueRef));
    vec_each(known, &w->workspace->panels)
        if (known->routine == panel.routine && memcmp(known->registers, panel.registers, sizeof panel.registers) == 0)
            return known->memory;
    LLVMValueRef args[1 + MAX_FRAGMENT_SLOTS] = {panel.memory = take_workspace(w, panel_bytes(w, &call->op, factor))};
    for (unsigned i = 0; i < count; i++)
        args[1 + i] = words_of(w, panel.registers[i]);
    ir_call(w->ir, panel.routine, args);
    vec_push(w->arena, &w->workspace->panels, panel);
    return panel.memory;
}

static unsigned first_slot(const Fragment *f, unsigned row, unsigned column) {
    return f->slot + tile_at(f, row, column) * slots_per_tile(f);
}

/* Where the routine keeps one of each lane's two sums. */
static LLVMValueRef sum_address(Widener *w, const MatrixOperation *op, unsigned strip, unsigned row, unsigned element) {
    unsigned vector = (strip * op->c.lines + row) / TILE_LINES * SHARE_OF_SUMS + element;
    return slot_in(w, exchange_memory(w), op->c.bits == 64 ? 2 * vector : vector);
}

static void start_from_c(Widener *w, Strip strip, unsigned index, unsigned row) {
    const MatrixCall *call = strip.call;
    const LLVMValueRef *c = &call->operands[first_slot(&call->op.c, row, strip.column)];
    for (size_t i = 0; i < SHARE_OF_SUMS; i++) {
        LLVMValueRef halves[] = {words_of(w, c[2 * i]), words_of(w, c[2 * i + 1])};
        store_aligned(w, join_slots(w, halves, 2), sum_address(w, &call->op, index, row, (unsigned)i));
    }
}

static LLVMValueRef add_words(Widener *w, const MatrixOperation *op, LLVMValueRef c, LLVMValueRef sums) {
    if (op->saturates)
        return ir_intrinsic(w->ir, "llvm.sadd.sat", LLVMTypeOf(c), (LLVMValueRef[]){c, sums});
    if (!op->d.exponent_bits)
        return LLVMBuildAdd(w->builder, c, sums, "");
    LLVMValueRef d =
        LLVMBuildFAdd(w->builder, as_vector_of(w->ir, c, w->ir->f32), as_vector_of(w->ir, sums, w->ir->f32), "");
    return as_vector_of(w->ir, d, w->ir->i32);
}

/* Where C or D is of f16, a lane's two elements lie side by side. Returns D's tile. */
static LLVMValueRef add_pairs(Widener *w, const MatrixOperation *op, const LLVMValueRef *c, LLVMValueRef *sums) {
    Ir *ir = w->ir;
    LLVMTypeRef half = LLVMHalfTypeInContext(ir->context);
    unsigned count = SHARE_OF_SUMS * OCELOT_WARP_SIZE;
    LLVMValueRef slots[] = {words_of(w, c[0]), op->c.bits == 32 ? words_of(w, c[1]) : NULL};
    LLVMValueRef tile =
        as_vector_of(w->ir, join_slots(w, slots, slots_per_tile(&op->c)), op->c.bits == 32 ? ir->f32 : half);
    tile = LLVMBuildFAdd(w->builder, LLVMBuildFPCast(w->builder, tile, LLVMVectorType(ir->f32, count), ""),
                         as_vector_of(w->ir, join_slots(w, sums, SHARE_OF_SUMS), ir->f32), "");
    if (op->d.bits == 16)
        tile = LLVMBuildFPTrunc(w->builder, build_canonical_nan(ir, tile), LLVMVectorType(half, count), "");
    return as_vector_of(w->ir, tile, ir->i32);
}

static void finish_tile(Widener *w, Strip strip, unsigned index, unsigned row) {
    const MatrixOperation *op = &strip.call->op;
    const LLVMValueRef *c = &strip.call->operands[first_slot(&op->c, row, strip.column)],
                       *d = &strip.call->results[first_slot(&op->d, row, strip.column)];
    LLVMTypeRef type = LLVMVectorType(w->ir->i32, op->c.bits == 64 ? 2 * OCELOT_WARP_SIZE : OCELOT_WARP_SIZE);
    LLVMValueRef sums[SHARE_OF_SUMS];
    for (unsigned i = 0; i < SHARE_OF_SUMS; i++)
        sums[i] = load_aligned(w, type, sum_address(w, op, index, row, i));
    LLVMValueRef pairs = op->c.bits == 16 || op->d.bits == 16 ? add_pairs(w, op, c, sums) : NULL;
    for (unsigned i = 0; i < slots_per_tile(&op->d); i++)
        set_vector(w, d[i],
                   pairs              ? take_slot(w, pairs, i)
                   : op->d.bits == 64 ? take_slot(w, sums[i / 2], i % 2)
                                      : add_words(w, op, words_of(w, c[i]), sums[i]));
}

/* The strips have one A. */
static void multiply(Widener *w, const Strip *strips, unsigned count) {
    const MatrixOperation *op = &strips[0].call->op;
    reserve_workspace(w, panel_bytes(w, op, &op->a) + count * panel_bytes(w, op, &op->b));
    LLVMValueRef args[2 + MAX_PANELS] = {exchange_memory(w), unpack(w, strips[0].call, &op->a, 0)};
    for (unsigned i = 0; i < count; i++) {
        args[2 + i] = unpack(w, strips[i].call, &op->b, strips[i].column);
        for (unsigned row = 0; op->c.bits == 64 && row < op->c.lines; row += TILE_LINES)
            start_from_c(w, strips[i], i, row);
    }
    ir_call(w->ir, multiplying_routine(w, strips[0].call, count), args);
    for (unsigned i = 0; i < count; i++)
        for (unsigned row = 0; row < op->c.lines; row += TILE_LINES)
            finish_tile(w, strips[i], i, row);
}

static bool is_widened(Widener *w, LLVMValueRef value) {
    const Wide *wide = wide_of(w, value);
    return wide->vector || wide->bases[0];
}

static bool is_done(Widener *w, const MatrixCall *call) {
    return is_widened(w, call->results[SLOT_C]);
}

static bool can_join(Widener *w, const MatrixCall *call, const MatrixCall *later) {
    for (unsigned slot = SLOT_A; slot < SLOT_ADDRESS; slot++) {
        LLVMValueRef operand = later->operands[slot];
        if (slot < SLOT_B ? operand != call->operands[slot] : operand && !is_widened(w, operand))
            return false;
    }
    return !is_done(w, later);
}

/* A later product with the same A, which can be done at once since its other operands are at hand. */
static bool find_partner(Widener *w, const MatrixCall *call, MatrixCall *partner) {
    LLVMValueRef inst = call->apply;
    for (unsigned tried = 0; tried < MAX_LOOKAHEAD && (inst = LLVMGetNextInstruction(inst));) {
        if (marker_class_of(inst) == MARKER_CLASS_BARRIER)
            break;
        if (marker_of(inst) != MARKER_WARP_APPLY || LLVMGetOperand(inst, 1) != LLVMGetOperand(call->apply, 1))
            continue;
        *partner = read_matrix_call(inst);
        if (can_join(w, call, partner))
            return true;
        tried++;
    }
    return false;
}

void widen_product(Widener *w, const MatrixCall *call) {
    if (is_done(w, call))
        return;
    if (call->op.b.lines == TILE_LINES) {
        MatrixCall partner;
        multiply(w, (Strip[]){{call, 0}, {&partner, 0}}, find_partner(w, call, &partner) ? 2 : 1);
        return;
    }
    for (unsigned column = 0; column < call->op.b.lines; column += MAX_PANELS * TILE_LINES)
        multiply(w, (Strip[]){{call, column}, {call, column + TILE_LINES}}, MAX_PANELS);
}
