/* cp.async of 16 bytes. The pieces go from memory to memory, and never through the lanes of a vector. */
#include "transforms/vectorize/widener.h"

enum { TO, FROM, AVAILABLE }; /* The builtin's operands. */
enum { PIECE_BYTES = 16 };

bool is_piece_copy(LLVMValueRef call) {
    return ir_calls_prefix(call, "builtin_copy_piece");
}

static LLVMValueRef add_word_to_frame(Widener *w) {
    size_t offset = align_up(w->code.frame_bytes, sizeof(uint64_t));
    w->code.frame_bytes = offset + sizeof(uint64_t);
    return field_address(w->ir, gang_param(w, GANG_FRAME), offset);
}

void widen_piece_copy(Widener *w, LLVMValueRef call) {
    LLVMValueRef available = vector_of(w, LLVMGetOperand(call, AVAILABLE));
    LLVMValueRef is_whole =
        LLVMBuildICmp(w->builder, LLVMIntSGE, available, ir_int(LLVMTypeOf(available), PIECE_BYTES), "");
    bool all_are_whole = is_whole == LLVMConstAllOnes(LLVMTypeOf(is_whole));
    LLVMValueRef whole = all_are_whole ? w->mask : both(w, vector_to_mask(w, is_whole), w->mask);
    LLVMValueRef args[] = {
        spill(w, SCRATCH_INDEX, vector_of(w, LLVMGetOperand(call, TO))),
        spill(w, SCRATCH_LOADED, vector_of(w, LLVMGetOperand(call, FROM))),
        all_are_whole ? LLVMConstNull(w->ir->ptr) : spill(w, SCRATCH_STORED, available),
        long_mask(w, w->mask),
        long_mask(w, whole),
        w->choices.of[CHOOSE_PREFETCH] == PREFETCH_NEVER ? LLVMConstNull(w->ir->ptr) : add_word_to_frame(w),
    };
    call_helper(w->ir, "copy_pieces", args);
}
