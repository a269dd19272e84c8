/* Takes over the markers of those matrix instructions that have vector code, and calls their routines. */
#include "transforms/vectorize/matrix/tiles.h"

#include <string.h>

enum { MAX_OWN_PARAMS = 1 + MAX_PANELS };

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

MatrixCall read_matrix_call(LLVMValueRef apply) {
    MatrixCall call = {.apply = apply};
    read_operation(apply, &call.op);
    for (LLVMValueRef inst = apply; (inst = LLVMGetPreviousInstruction(inst)) && marker_of(inst) != MARKER_WARP_APPLY;)
        if (marker_of(inst) == MARKER_WARP_PUT)
            call.operands[slot_of(inst)] = without_bitcasts(LLVMGetOperand(inst, 1));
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

Workspace *workspace_of(Widener *w) {
    if (!w->workspace)
        w->workspace = arena_new(w->arena, Workspace);
    return w->workspace;
}

LLVMValueRef words_of(Widener *w, LLVMValueRef operand) {
    return as_vector_of(w->ir, vector_of(w, operand), w->ir->i32);
}

bool begin_matrix_routine(Widener *w, Routine *routine, const MatrixCall *call, const char *role,
                          const char *signature) {
    const char *name = arena_printf(w->arena, "%s.%s", ir_name(LLVMGetOperand(call->apply, 1)), role);
    LLVMTypeRef parameters[FIRST_OWN_PARAM + MAX_OWN_PARAMS] = {w->ir->ptr, w->ir->ptr};
    unsigned count = FIRST_OWN_PARAM;
    for (; *signature; signature++)
        parameters[count++] = *signature == 'p' ? w->ir->ptr : w->ir->i64;
    if (!begin_routine(w, routine, name, parameters, count))
        return false;
    ir_add_string_attribute(routine->function, HAS_SLOTS, "");
    return true;
}

static LLVMValueRef passed_slot(Widener *w, unsigned slot) {
    Workspace *space = workspace_of(w);
    if (!space->slots) {
        space->slots = ir_alloca(w->ir, LLVMArrayType2(w->ir->i8, (uint64_t)MAX_ROUTINE_SLOTS * SLOT_BYTES), "slots");
        LLVMSetAlignment(space->slots, VECTOR_ALIGNMENT);
    }
    return field_address(w->ir, space->slots, (size_t)slot * SLOT_BYTES);
}

void call_matrix_routine(Widener *w, LLVMValueRef routine, const Slots *slots, const LLVMValueRef *own_args) {
    LLVMValueRef vectors[MAX_ROUTINE_SLOTS] = {0};
    for (unsigned i = 0; i < slots->count; i++)
        vectors[i] = slots->operands[i] ? words_of(w, slots->operands[i]) : NULL;
    for (unsigned i = 0; i < slots->count; i++)
        if (vectors[i])
            store_aligned(w, vectors[i], passed_slot(w, i));
    LLVMValueRef args[FIRST_OWN_PARAM + MAX_OWN_PARAMS] = {
        passed_slot(w, 0), ir_constant(w->ir, "offsets", steps(w->ir->i32, SLOT_BYTES, slots->count))};
    memcpy(args + FIRST_OWN_PARAM, own_args, (LLVMCountParams(routine) - FIRST_OWN_PARAM) * sizeof(LLVMValueRef));
    ir_call(w->ir, routine, args);
    for (unsigned i = 0; i < slots->count; i++)
        if (slots->results[i])
            set_vector(w, slots->results[i], load_aligned(w, vector_type(w, w->ir->i32), passed_slot(w, i)));
    if (!slots->results[0])
        ir_add_string_attribute(routine, KEEPS_SLOTS, "");
}

LLVMValueRef own_param(Widener *w, unsigned index) {
    return LLVMGetParam(ir_current_function(w->ir), FIRST_OWN_PARAM + index);
}

LLVMValueRef slot_at(Widener *w, LLVMValueRef index) {
    Ir *ir = w->ir;
    LLVMValueRef routine = ir_current_function(ir);
    LLVMValueRef entry = LLVMBuildGEP2(w->builder, ir->i32, LLVMGetParam(routine, PARAM_OFFSETS), &index, 1, "");
    return ir_offset(ir, LLVMGetParam(routine, PARAM_HOMES),
                     LLVMBuildZExt(w->builder, load_fixed_field(ir, ir->i32, entry, 0), ir->i64, ""));
}

LLVMValueRef load_slot(Widener *w, unsigned slot) {
    return load_aligned(w, vector_type(w, w->ir->i32), slot_at(w, ir_i64(w->ir, slot)));
}

void store_slot(Widener *w, unsigned slot, LLVMValueRef vector) {
    store_aligned(w, vector, slot_at(w, ir_i64(w->ir, slot)));
}
