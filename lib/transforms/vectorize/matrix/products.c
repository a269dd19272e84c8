/* mma and wmma.mma. Each factor is unpacked once for all the products that use it, and two that have the same A are
 * done together:
 *
 *     d = mma a, b, c;  f = mma a, e, g    =>    pa = unpack a;  pb = unpack b;  pe = unpack e
 *                                                d, f = multiply pa, pb, pe, c, g */
#include "ir/numbers.h"
#include "transforms/vectorize/matrix/tiles.h"

#include <string.h>

enum { MAX_LOOKAHEAD = 16, PANEL_MEMORY_BYTES = 12 << 10 };

/* A tile's worth of the columns of a product. */
typedef struct Columns {
    const MatrixCall *call;
    unsigned first;
} Columns;

bool can_widen_product(const Widener *w, const MatrixOperation *op) {
    bool is_dense = op->kind == MATRIX_MULTIPLY && op->a.length == op->b.length;
    return is_dense && op->a.bits > 1 && op->rounding == ROUND_NEAREST && w->target->has_fma &&
           w->target->converts_halves;
}

/* It may forget all panels. */
static void make_room_for_panels(Widener *w, size_t bytes) {
    Workspace *space = workspace_of(w);
    if (!space->panel_memory) {
        space->panel_memory = ir_alloca(w->ir, LLVMArrayType2(w->ir->i8, PANEL_MEMORY_BYTES), "panels");
        LLVMSetAlignment(space->panel_memory, VECTOR_ALIGNMENT);
    }
    if (space->scope == w->main_scope && space->used + bytes <= PANEL_MEMORY_BYTES)
        return;
    space->scope = w->main_scope;
    space->used = space->panels.count = 0;
}

static LLVMValueRef unpack(Widener *w, const MatrixCall *call, const Fragment *factor, unsigned line) {
    Workspace *space = workspace_of(w);
    LLVMValueRef routine = unpacking_routine(w, call, factor);
    Slots slots = {.count = slots_in_panel(factor)};
    for (unsigned i = 0; i < slots.count; i++)
        slots.operands[i] = call->operands[factor->slot + line / TILE_LINES * slots.count + i];
    vec_each(known, &space->panels)
        if (known->routine == routine && memcmp(known->slots.operands, slots.operands, sizeof slots.operands) == 0)
            return known->memory;
    Panel panel = {routine, slots, field_address(w->ir, space->panel_memory, space->used)};
    space->used += panel_bytes(w, &call->op, factor);
    vec_push(w->arena, &space->panels, panel);
    call_matrix_routine(w, routine, &slots, &panel.memory);
    return panel.memory;
}

static LLVMValueRef value_in_tile(const LLVMValueRef *by_slot, const Fragment *f, unsigned tile, unsigned index) {
    return index < slots_per_tile(f) ? by_slot[f->slot + tile * slots_per_tile(f) + index] : NULL;
}

static void add_slots(Slots *slots, Columns part) {
    const MatrixCall *call = part.call;
    for (unsigned row = 0; row < call->op.c.lines; row += TILE_LINES) {
        unsigned tile = tile_at(&call->op.c, row, part.first);
        for (unsigned i = 0; i < slots_for_sums(&call->op); i++, slots->count++) {
            slots->operands[slots->count] = value_in_tile(call->operands, &call->op.c, tile, i);
            slots->results[slots->count] = value_in_tile(call->results, &call->op.d, tile, i);
        }
    }
}

/* The parts have one A. */
static void multiply(Widener *w, const Columns *parts, unsigned count) {
    const MatrixOperation *op = &parts[0].call->op;
    make_room_for_panels(w, panel_bytes(w, op, &op->a) + count * panel_bytes(w, op, &op->b));
    LLVMValueRef panels[1 + MAX_PANELS] = {unpack(w, parts[0].call, &op->a, 0)};
    Slots slots = {0};
    for (unsigned i = 0; i < count; i++) {
        panels[1 + i] = unpack(w, parts[i].call, &op->b, parts[i].first);
        add_slots(&slots, parts[i]);
    }
    call_matrix_routine(w, multiplying_routine(w, parts[0].call, count), &slots, panels);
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
        multiply(w, (Columns[]){{call, 0}, {&partner, 0}}, find_partner(w, call, &partner) ? 2 : 1);
        return;
    }
    for (unsigned column = 0; column < call->op.b.lines; column += MAX_PANELS * TILE_LINES)
        multiply(w, (Columns[]){{call, column}, {call, column + TILE_LINES}}, MAX_PANELS);
}
