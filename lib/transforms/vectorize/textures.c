/* One call of the runtime makes the texture lookups of all lanes that have the same handle. Their OcelotLookups are a
 * local variable that is interleaved, so each operand and each channel of the result is a vector in memory. */
#include "transforms/vectorize/widener.h"

enum { AXES = 3, FEWEST_LANES = 8 };
enum { HANDLE, FORM, COORDINATES, LOOKUP = COORDINATES + AXES };

static LLVMValueRef spill_coordinates(Widener *w, LLVMValueRef call) {
    uint64_t form = LLVMConstIntGetZExtValue(LLVMGetOperand(call, FORM));
    size_t axes = form & OCELOT_IMAGE_CUBE ? AXES : form & OCELOT_IMAGE_DIMENSIONS;
    LLVMValueRef rows = scratch(w, SCRATCH_STORED);
    for (size_t axis = 0; axis < axes; axis++) {
        LLVMValueRef values = vector_of(w, LLVMGetOperand(call, COORDINATES + (unsigned)axis));
        LLVMValueRef row = field_address(w->ir, rows, axis * w->width * sizeof(uint32_t));
        LLVMSetAlignment(LLVMBuildStore(w->builder, values, row), sizeof(uint32_t));
    }
    return rows;
}

static void call_sampler(Widener *w, LLVMValueRef call, LLVMValueRef handle, LLVMValueRef lanes, LLVMValueRef at) {
    Ir *ir = w->ir;
    const char *name =
        arena_printf(w->arena, "ocelot_rt_texture_x%zu", min_size(w->width, 2UL * lanes_in_register(w->target)));
    LLVMValueRef args[] = {handle,
                           LLVMGetOperand(call, FORM),
                           long_mask(w, lanes),
                           ir_i32(ir, w->width),
                           at,
                           base_of(w, LLVMGetOperand(call, LOOKUP), 0)};
    ir_call(ir, ir_declare(ir, name, "vlilipp"), args);
}

void widen_texture(Widener *w, LLVMValueRef call) {
    if (w->width < FEWEST_LANES || !is_interleaved(w->analysis, LLVMGetOperand(call, LOOKUP))) {
        run_lane_by_lane(w, call);
        return;
    }
    LLVMValueRef handle = LLVMGetOperand(call, HANDLE), at = spill_coordinates(w, call);
    if (shape_is_uniform(shape_of(w->analysis, handle))) {
        call_sampler(w, call, base_of(w, handle, 0), w->mask, at);
        return;
    }
    LLVMValueRef handles = vector_of(w, handle), left = ir_do(w->ir, w->mask);
    LLVMValueRef first = LLVMBuildExtractElement(w->builder, handles, first_lane(w, left), "");
    LLVMValueRef are_same = LLVMBuildICmp(w->builder, LLVMIntEQ, handles, splat(w, first, w->width), "");
    LLVMValueRef lanes = both(w, left, vector_to_mask(w, are_same));
    call_sampler(w, call, first, lanes, at);
    LLVMValueRef rest = LLVMBuildXor(w->builder, left, lanes, "");
    ir_while(w->ir, left, rest, is_any(w, rest));
}
