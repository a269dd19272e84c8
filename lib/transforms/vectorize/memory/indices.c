/* What gathers, scatters and atomics have in common: indices in memory, and the routines that are given them. */
#include "transforms/vectorize/memory/scattered.h"

enum { MEMORY_OF_ARGUMENTS = 3 };
enum { PARAM_VALUES, PARAM_INDICES, PARAM_MASK, PARAM_BASE };

Scattered describe_scattered(Widener *w, Addresses addresses, LLVMTypeRef element, unsigned fields) {
    return (Scattered){.w = w,
                       .element = element,
                       .index = LLVMGetElementType(LLVMTypeOf(addresses.index)),
                       .fields = fields,
                       .scale = addresses.base ? addresses.scale : 1,
                       .base = addresses.base,
                       .mask = w->mask};
}

size_t lane_bytes(const Scattered *s) {
    return s->fields * ir_size_of(s->w->ir, s->element);
}

LLVMValueRef element_at(Widener *w, LLVMValueRef memory, LLVMTypeRef type, LLVMValueRef position) {
    return LLVMBuildGEP2(w->builder, type, memory, &position, 1, "");
}

LLVMValueRef lane_after(Widener *w, LLVMValueRef lane, unsigned count) {
    return LLVMBuildAdd(w->builder, lane, ir_i64(w->ir, count), "");
}

LLVMValueRef is_lane(Widener *w, LLVMValueRef lane) {
    return LLVMBuildICmp(w->builder, LLVMIntULT, lane, ir_i64(w->ir, w->width), "");
}

LLVMValueRef unaligned(LLVMValueRef access) {
    LLVMSetAlignment(access, 1);
    return access;
}

LLVMValueRef as_written(LLVMValueRef access) {
    LLVMSetVolatile(access, true);
    return unaligned(access);
}

LLVMValueRef load_index(const Scattered *s, LLVMValueRef lane) {
    return as_written(LLVMBuildLoad2(s->w->builder, s->index, element_at(s->w, s->indices, s->index, lane), ""));
}

LLVMValueRef load_indices(const Scattered *s) {
    return unaligned(LLVMBuildLoad2(s->w->builder, vector_type(s->w, s->index), s->indices, ""));
}

LLVMValueRef address_at(const Scattered *s, LLVMValueRef index) {
    return lane_address(s->w->ir, s->base, index, s->scale);
}

static void define_routine(Scattered s, LLVMValueRef function, void (*build)(const Scattered *s)) {
    LLVMSetFunctionCallConv(function, LLVMPreserveAllCallConv);
    if (s.base && !s.inst)
        ir_add_attribute(function, "memory", MEMORY_OF_ARGUMENTS);
    s.values = LLVMGetParam(function, PARAM_VALUES);
    s.indices = LLVMGetParam(function, PARAM_INDICES);
    s.mask = LLVMBuildTruncOrBitCast(s.w->builder, LLVMGetParam(function, PARAM_MASK), s.w->mask_type, "");
    s.base = s.base ? LLVMGetParam(function, PARAM_BASE) : NULL;
    build(&s);
}

void call_routine(const Scattered *s, const char *kind, void (*build)(const Scattered *s)) {
    Widener *w = s->w;
    Ir *ir = w->ir;
    const char *name = arena_printf(w->arena, "%s.%ux%zu.%u.%s%lld", kind, s->fields, 8 * ir_size_of(ir, s->element),
                                    w->width, s->base ? "by" : "far", (long long)s->scale);
    Routine routine;
    if (begin_routine(w, &routine, name, (LLVMTypeRef[]){ir->ptr, ir->ptr, ir->i64, ir->ptr}, PARAM_BASE + !!s->base)) {
        define_routine(*s, routine.function, build);
        end_routine(w, &routine);
    }
    ir_call(ir, routine.function, (LLVMValueRef[]){s->values, s->indices, long_mask(w, s->mask), s->base});
}
