/* Building vectors and taking them apart. */
#include "transforms/vectorize/widener.h"

LLVMTypeRef vector_type(const Widener *w, LLVMTypeRef scalar) {
    return LLVMVectorType(scalar == w->ir->ptr ? w->ir->i64 : scalar, w->width);
}

LLVMValueRef splat(Widener *w, LLVMValueRef scalar, unsigned lanes) {
    Ir *ir = w->ir;
    if (LLVMTypeOf(scalar) == ir->ptr)
        scalar = LLVMBuildPtrToInt(w->builder, scalar, ir->i64, "");
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    LLVMValueRef first = LLVMBuildInsertElement(w->builder, empty, scalar, ir_i64(ir, 0), "");
    return LLVMBuildShuffleVector(w->builder, first, empty, LLVMConstNull(LLVMVectorType(ir->i32, lanes)), "");
}

LLVMValueRef progression(LLVMTypeRef type, uint64_t first, uint64_t stride, unsigned lanes) {
    LLVMValueRef values[MAX_FIELDS * MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        values[i] = ir_int(type, first + stride * i);
    return LLVMConstVector(values, lanes);
}

LLVMValueRef steps(LLVMTypeRef type, int64_t stride, unsigned lanes) {
    return progression(type, 0, (uint64_t)stride, lanes);
}

LLVMValueRef concatenate(Widener *w, LLVMValueRef *parts, unsigned count) {
    for (; count > 1; count /= 2) {
        LLVMValueRef order = steps(w->ir->i32, 1, 2 * LLVMGetVectorSize(LLVMTypeOf(parts[0])));
        for (size_t i = 0; i < count / 2; i++)
            parts[i] = LLVMBuildShuffleVector(w->builder, parts[2 * i], parts[2 * i + 1], order, "");
    }
    return parts[0];
}

LLVMValueRef take_lanes(Widener *w, LLVMValueRef vector, size_t first, unsigned length) {
    if (length == LLVMGetVectorSize(LLVMTypeOf(vector)))
        return vector;
    LLVMValueRef order = progression(w->ir->i32, first, 1, length);
    return LLVMBuildShuffleVector(w->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)), order, "");
}

LLVMValueRef take_row(Widener *w, LLVMValueRef vector, unsigned row) {
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(vector)) / w->rows;
    return take_lanes(w, vector, (size_t)row * length, length);
}

LLVMValueRef scratch(Widener *w, unsigned index) {
    while (w->scratch.count <= index) {
        LLVMValueRef memory =
            ir_alloca(w->ir, LLVMArrayType2(w->ir->i8, (uint64_t)MAX_GROUP_BYTES * w->width), "scratch");
        LLVMSetAlignment(memory, VECTOR_ALIGNMENT);
        vec_push(w->arena, &w->scratch, memory);
    }
    return w->scratch.items[index];
}

LLVMValueRef spill(Widener *w, unsigned index, LLVMValueRef vector) {
    LLVMValueRef memory = scratch(w, index);
    LLVMSetAlignment(LLVMBuildStore(w->builder, vector, memory), VECTOR_ALIGNMENT);
    return memory;
}
