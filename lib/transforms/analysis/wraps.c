#include "transforms/analysis/wraps.h"

enum { MAX_SEEN = 32, MIN_INDEX_BITS = 32 };

typedef struct Search {
    const Analysis *analysis;
    bool is_masked;
    LLVMValueRef seen[MAX_SEEN];
    unsigned count;
} Search;

/* A shift that keeps the lanes apart is how PTX extends the low half of a register. */
static bool checks_for_wrap(const Search *search, LLVMValueRef value, Shape shape) {
    LLVMOpcode opcode = ir_opcode(value);
    bool extends =
        opcode == LLVMSExt || (opcode == LLVMAShr && shape.stride) || (opcode == LLVMZExt && !search->is_masked);
    return extends && shape.check != CHECK_LANES &&
           LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(value, 0))) >= MIN_INDEX_BITS;
}

static bool only_wraps(Search *search, LLVMValueRef value) {
    Shape shape = shape_of(search->analysis, value);
    if (!shape.speculated)
        return true;
    for (unsigned i = 0; i < search->count; i++)
        if (search->seen[i] == value)
            return true;
    if (search->count == MAX_SEEN || !(is_pure(value) || LLVMIsAPHINode(value)) ||
        (shape.check && !checks_for_wrap(search, value, shape)))
        return false;
    search->seen[search->count++] = value;
    for (unsigned i = 0; i < count_inputs(value); i++)
        if (!only_wraps(search, LLVMGetOperand(value, i)))
            return false;
    return true;
}

bool is_affine_unless_wrapped(const Analysis *analysis, LLVMValueRef value, bool is_masked) {
    return shape_of(analysis, value).kind == SHAPE_AFFINE &&
           only_wraps(&(Search){.analysis = analysis, .is_masked = is_masked}, value);
}
