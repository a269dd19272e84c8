/* Takes over the markers of those matrix instructions that have vector code, and keeps what their parts share. */
#include "transforms/vectorize/matrix/tiles.h"

#include <string.h>

enum { EXCHANGE_BYTES = MAX_FRAGMENT_SLOTS * SLOT_BYTES, WORKSPACE_BYTES = 16 << 10, MAX_ELEMENTS = 256 };

static bool read_operation(LLVMValueRef apply, MatrixOperation *op) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(apply));
    LLVMValueRef bytes,
        node = LLVMGetMetadata(apply, LLVMGetMDKindIDInContext(context, MATRIX_METADATA, sizeof MATRIX_METADATA - 1));
    if (!node)
        return false;
    LLVMGetMDNodeOperands(node, &bytes);
    memcpy(op, LLVMGetMDString(bytes, &(unsigned){0}), sizeof *op);
    return true;
}

static unsigned slot_of(LLVMValueRef marker) {
    return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 0));
}

static LLVMValueRef without_bitcast(LLVMValueRef value) {
    return LLVMIsABitCastInst(value) ? LLVMGetOperand(value, 0) : value;
}

MatrixCall read_matrix_call(LLVMValueRef apply) {
    MatrixCall call = {.apply = apply};
    read_operation(apply, &call.op);
    for (LLVMValueRef inst = apply; (inst = LLVMGetPreviousInstruction(inst)) && marker_of(inst) != MARKER_WARP_APPLY;)
        if (marker_of(inst) == MARKER_WARP_PUT)
            call.operands[slot_of(inst)] = without_bitcast(LLVMGetOperand(inst, 1));
    for (LLVMValueRef inst = apply; (inst = LLVMGetNextInstruction(inst)) && marker_of(inst) != MARKER_WARP_APPLY;)
        if (marker_of(inst) == MARKER_WARP_GET)
            call.results[slot_of(inst)] = inst;
    return call;
}

static LLVMValueRef apply_of(LLVMValueRef marker) {
    bool is_later = marker_of(marker) == MARKER_WARP_PUT;
    while (marker_of(marker) != MARKER_WARP_APPLY)
        marker = is_later ? LLVMGetNextInstruction(marker) : LLVMGetPreviousInstruction(marker);
    return marker;
}

bool widen_matrix_marker(Widener *w, LLVMValueRef marker) {
    LLVMValueRef apply = apply_of(marker);
    MatrixOperation op;
    if (!read_operation(apply, &op))
        return false;
    bool multiplies = op.kind == MATRIX_MULTIPLY || op.kind == MATRIX_MULTIPLY_QUADS;
    if (multiplies && !can_widen_product(w, &op))
        return false;
    if (marker == apply) {
        MatrixCall call = read_matrix_call(apply);
        (multiplies ? widen_product : widen_matrix_move)(w, &call);
    }
    return true;
}

const char *routine_name(Widener *w, const MatrixCall *call, const char *role, int64_t number) {
    return arena_printf(w->arena, "%s.%s%lld", ir_name(LLVMGetOperand(call->apply, 1)), role, (long long)number);
}

LLVMValueRef words_of(Widener *w, LLVMValueRef operand) {
    return as_vector_of(w->ir, vector_of(w, operand), w->ir->i32);
}

LLVMValueRef slot_in(Widener *w, LLVMValueRef memory, unsigned slot) {
    return field_address(w->ir, memory, (size_t)slot * SLOT_BYTES);
}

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

LLVMValueRef exchange_memory(Widener *w) {
    if (!w->workspace) {
        w->workspace = arena_new(w->arena, Workspace);
        w->workspace->memory = ir_alloca(w->ir, LLVMArrayType2(w->ir->i8, WORKSPACE_BYTES), "workspace");
        w->workspace->used = WORKSPACE_BYTES;
        LLVMSetAlignment(w->workspace->memory, VECTOR_ALIGNMENT);
    }
    return w->workspace->memory;
}

void reserve_workspace(Widener *w, size_t bytes) {
    exchange_memory(w);
    Workspace *space = w->workspace;
    if (space->scope == w->main_scope && space->used + bytes <= WORKSPACE_BYTES)
        return;
    space->scope = w->main_scope;
    space->used = EXCHANGE_BYTES;
    space->panels.count = 0;
}

LLVMValueRef take_workspace(Widener *w, size_t bytes) {
    LLVMValueRef memory = field_address(w->ir, w->workspace->memory, w->workspace->used);
    w->workspace->used += align_up(bytes, VECTOR_ALIGNMENT);
    return memory;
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

LLVMValueRef join_slots(Widener *w, LLVMValueRef *slots, unsigned count) {
    return count == 1 ? slots[0] : transpose_vector(w, concatenate(w, slots, count), OCELOT_WARP_SIZE);
}

LLVMValueRef take_slot(Widener *w, LLVMValueRef tile, unsigned slot) {
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(tile)) / OCELOT_WARP_SIZE, order[OCELOT_WARP_SIZE];
    for (unsigned lane = 0; lane < OCELOT_WARP_SIZE; lane++)
        order[lane] = lane * count + slot;
    return count == 1 ? tile : reorder(w, tile, order, OCELOT_WARP_SIZE);
}
