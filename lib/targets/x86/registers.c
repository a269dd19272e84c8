#include "targets/x86/registers.h"

#include <limits.h>

enum { MAX_ELEMENTS = 256 };

typedef struct Job {
    Ir *ir;
    Lowering *build;
    const void *details;
    LLVMValueRef vectors[MAX_LANEWISE_OPERANDS + 1];
    unsigned register_lanes;
} Job;

/* Of the two vectors side by side. Lanes past the end are zeros. */
static LLVMValueRef take_lanes(Ir *ir, LLVMValueRef low, LLVMValueRef high, unsigned first, unsigned count) {
    LLVMValueRef order[MAX_ELEMENTS];
    unsigned length = count_lanes_of(low);
    if (!high && count == length)
        return low;
    for (unsigned i = 0; i < count; i++)
        order[i] = ir_i32(ir, high || first + i < length ? first + i : length);
    return LLVMBuildShuffleVector(ir->builder, low, high ?: LLVMConstNull(LLVMTypeOf(low)),
                                  LLVMConstVector(order, count), "");
}

/* `lanes` is a power of two. */
static LLVMValueRef build_lanes(const Job *job, unsigned first, unsigned lanes) {
    Ir *ir = job->ir;
    if (lanes > job->register_lanes) {
        LLVMValueRef low = build_lanes(job, first, lanes / 2);
        return take_lanes(ir, low, build_lanes(job, first + lanes / 2, lanes / 2), 0, lanes);
    }
    LLVMValueRef x[MAX_LANEWISE_OPERANDS + 1] = {0};
    for (unsigned i = 0; job->vectors[i]; i++)
        x[i] = take_lanes(ir, job->vectors[i], NULL, first, job->register_lanes);
    LLVMTypeRef type = LLVMVectorType(LLVMGetElementType(LLVMTypeOf(job->vectors[0])), job->register_lanes);
    return take_lanes(ir, LLVMBuildBitCast(ir->builder, job->build(ir, x, job->details), type, ""), NULL, 0, lanes);
}

static LLVMValueRef as_vector(Ir *ir, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? value : as_vector_of(ir, value, type);
}

LLVMValueRef by_registers(Ir *ir, unsigned bits, Lowering *build, LLVMValueRef *x, const void *details) {
    unsigned lanes = count_lanes_of(x[0]), lane_bytes = (unsigned)ir_size_of(ir, LLVMTypeOf(x[0])) / lanes;
    Job job = {ir, build, details, .register_lanes = bits / CHAR_BIT / lane_bytes};
    for (unsigned i = 0; x[i]; i++)
        job.vectors[i] = as_vector(ir, x[i]);
    return LLVMBuildBitCast(ir->builder, build_lanes(&job, 0, lanes), LLVMTypeOf(x[0]), "");
}

unsigned register_bits_for(const Ir *ir, LLVMValueRef value, unsigned most_bits) {
    size_t bits = ir_size_of(ir, LLVMTypeOf(value)) * CHAR_BIT;
    return bits < XMM_BITS ? XMM_BITS : bits < most_bits ? (unsigned)bits : most_bits;
}
