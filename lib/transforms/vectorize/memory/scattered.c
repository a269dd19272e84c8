/* Accesses whose addresses have no shape that is of use. */
#include "transforms/vectorize/memory/access.h"

#include <stdio.h>

enum { MAX_ADDRESS_DEPTH = 8, MAX_HELPER_NAME = 32 };

/* Speculation on an index that was combined with a run-time mask fails in each short step of a sorting network. */
static bool often_fails(const Widener *w, LLVMValueRef value, unsigned depth) {
    Shape shape = shape_of(w->analysis, value);
    if (!shape.speculated || !is_pure(value) || depth == MAX_ADDRESS_DEPTH)
        return false;
    for (unsigned i = 0; i < count_inputs(value); i++)
        if (often_fails(w, LLVMGetOperand(value, i), depth + 1))
            return true;
    return shape.check == CHECK_LANES && LLVMIsABinaryOperator(value);
}

/* Not just a way out for a speculation that rarely fails. */
static bool is_hot(const Access *access) {
    Widener *w = access->w;
    return (w->scope == w->main_scope || often_fails(w, access->pointer, 0)) && !LLVMGetVolatile(access->inst) &&
           may_expand(w);
}

Fields gather(const Access *access) {
    Widener *w = access->w;
    Addresses addresses = addresses_of(w, access->pointer);
    unsigned way = w->choices.of[CHOOSE_GATHER];
    bool has_instruction = access->fields == 1 && access->size >= sizeof(uint32_t) && w->target->has_gathers;
    if (way ? way != GATHER_BY_INSTRUCTION || !has_instruction || LLVMGetVolatile(access->inst)
            : !has_masked_instructions(access))
        return gather_fields(w, addresses, access->element, access->fields,
                             way == GATHER_IN_LINE || (way != GATHER_BY_CALL && is_hot(access)));
    LLVMValueRef pointers = pointer_vector(w, addresses);
    LLVMValueRef args[] = {pointers, mask_to_vector(w, w->mask, w->width),
                           LLVMConstNull(vector_type(w, access->element))};
    return (Fields){{call_masked(access, "llvm.masked.gather", w->width, pointers, args)}};
}

LLVMValueRef call_sized_helper(const Access *access, const char *stem, LLVMValueRef *args) {
    char name[MAX_HELPER_NAME];
    snprintf(name, sizeof name, "%s%zu", stem, 8 * access->size);
    return call_helper(access->w->ir, name, args);
}

void scatter(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    Addresses addresses = addresses_of(w, access->pointer);
    if (has_masked_instructions(access)) {
        LLVMValueRef pointers = pointer_vector(w, addresses);
        call_masked(access, "llvm.masked.scatter", w->width, pointers,
                    (LLVMValueRef[]){values, pointers, mask_to_vector(w, w->mask, w->width)});
        return;
    }
    LLVMValueRef args[] = {spill(w, SCRATCH_STORED, values), spill(w, SCRATCH_INDEX, addresses.index),
                           long_mask(w, w->mask), addresses.base, ir_i64(w->ir, (uint64_t)addresses.scale)};
    call_sized_helper(access, addresses.base ? "scatter" : "scatter_far", args);
}
