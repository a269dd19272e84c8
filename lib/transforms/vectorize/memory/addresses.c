/* Finds the scalar base and the 32-bit index behind a varying address. Such a vector is half the size of one of
 * pointers, and the multiplication and addition move into the addressing mode. */
#include "transforms/vectorize/widener.h"

enum { MAX_TERMS = 8 };

/* index * scale + the sum of each term times its factor. */
typedef struct Sum {
    LLVMValueRef index; /* A scalar value of at most 32 bits, or one that is exactly affine; NULL if there is none. */
    bool is_signed;
    uint64_t scale;
    LLVMValueRef terms[MAX_TERMS];
    uint64_t factors[MAX_TERMS];
    unsigned count, visits;
} Sum;

static bool fits_as_index(const Widener *w, Shape shape) {
    int64_t limit = INT32_MAX / (int64_t)w->width;
    return shape.kind == SHAPE_AFFINE && !shape.speculated && w->rows == 1 && shape.stride < limit &&
           shape.stride > -limit;
}

static bool take_index(Sum *sum, LLVMValueRef index, bool is_signed, uint64_t factor) {
    if (sum->index)
        return false;
    sum->index = index;
    sum->is_signed = is_signed;
    sum->scale = factor;
    return true;
}

static bool gather_terms(const Widener *w, Sum *sum, LLVMValueRef value, uint64_t factor) {
    Shape shape = shape_of(w->analysis, value);
    if (sum->count == MAX_TERMS || ++sum->visits > 4 * MAX_TERMS)
        return false;
    if (shape_is_uniform(shape) || fits_as_index(w, shape)) {
        sum->terms[sum->count] = value;
        sum->factors[sum->count++] = factor;
        return !shape.stride || take_index(sum, value, true, factor);
    }
    LLVMOpcode opcode = ir_opcode(value);
    if (!LLVMIsABinaryOperator(value) && !LLVMIsACastInst(value) && !gep_scale(w->analysis, value))
        return false;
    LLVMValueRef a = LLVMGetOperand(value, 0);
    int64_t constant;
    switch (opcode) {
    case LLVMIntToPtr:
    case LLVMPtrToInt: return ir_size_of(w->ir, LLVMTypeOf(a)) == sizeof(uint64_t) && gather_terms(w, sum, a, factor);
    case LLVMSExt:
    case LLVMZExt: return LLVMGetIntTypeWidth(LLVMTypeOf(a)) <= 32 && take_index(sum, a, opcode == LLVMSExt, factor);
    case LLVMAdd: return gather_terms(w, sum, a, factor) && gather_terms(w, sum, LLVMGetOperand(value, 1), factor);
    case LLVMSub: return gather_terms(w, sum, a, factor) && gather_terms(w, sum, LLVMGetOperand(value, 1), 0 - factor);
    case LLVMGetElementPtr:
        return gather_terms(w, sum, a, factor) &&
               gather_terms(w, sum, LLVMGetOperand(value, 1), factor * (uint64_t)gep_scale(w->analysis, value));
    case LLVMMul:
        return ir_is_int(LLVMGetOperand(value, 1), &constant) && gather_terms(w, sum, a, factor * (uint64_t)constant);
    case LLVMShl:
        return ir_is_int(LLVMGetOperand(value, 1), &constant) && (uint64_t)constant < 64 &&
               gather_terms(w, sum, a, factor << constant);
    default: return false;
    }
}

/* The lanes' copies of a local variable lie together, so 32 bits reach them all. */
static Addresses local_addresses(Widener *w, LLVMValueRef pointer) {
    if (LLVMIsAAllocaInst(pointer))
        return (Addresses){base_of(w, pointer, 0), steps(w->ir->i32, shape_of(w->analysis, pointer).stride, w->width),
                           1};
    Addresses addresses = local_addresses(w, LLVMGetOperand(pointer, 0));
    LLVMTypeRef type = LLVMTypeOf(addresses.index);
    LLVMValueRef index = LLVMBuildTrunc(w->builder, vector_of(w, LLVMGetOperand(pointer, 1)), type, "");
    index = LLVMBuildMul(w->builder, index, ir_int(type, (uint64_t)gep_scale(w->analysis, pointer)), "");
    addresses.index = LLVMBuildAdd(w->builder, addresses.index, index, "");
    return addresses;
}

Addresses addresses_of(Widener *w, LLVMValueRef pointer) {
    Ir *ir = w->ir;
    if (is_interleaved(w->analysis, pointer))
        return local_addresses(w, pointer);
    Sum sum = {0};
    if (!gather_terms(w, &sum, pointer, 1) || !sum.index)
        return (Addresses){.index = vector_of(w, pointer)};
    LLVMTypeRef indices = vector_type(w, ir->i32);
    LLVMValueRef index, base = ir_i64(ir, 0);
    if (ir_size_of(ir, LLVMTypeOf(sum.index)) == sizeof(uint64_t))
        index = steps(ir->i32, shape_of(w->analysis, sum.index).stride, w->width);
    else
        index = LLVMBuildIntCast2(w->builder, vector_of(w, sum.index), indices, sum.is_signed, "");
    if (!sum.is_signed && LLVMTypeOf(sum.index) == ir->i32) {
        index = LLVMBuildXor(w->builder, index, ir_int(indices, 1ULL << 31), "");
        base = ir_i64(ir, sum.scale << 31);
    }
    for (unsigned i = 0; i < sum.count; i++) {
        LLVMValueRef term = LLVMBuildPointerCast(w->builder, base_of(w, sum.terms[i], 0), ir->i64, "");
        base = LLVMBuildAdd(w->builder, base, LLVMBuildMul(w->builder, term, ir_i64(ir, sum.factors[i]), ""), "");
    }
    return (Addresses){LLVMBuildIntToPtr(w->builder, base, ir->ptr, ""), index, (int64_t)sum.scale};
}
