/* cp.async of 16 bytes. The pieces go from memory to memory, and never through the lanes of a vector. */
#include "transforms/vectorize/widener.h"

enum { TO, FROM, AVAILABLE }; /* The builtin's operands. */
enum { PIECE_BYTES = 16 };

bool is_piece_copy(LLVMValueRef call) {
    return ir_calls_prefix(call, "builtin_copy_piece");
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
    };
    call_helper(w->ir, "copy_pieces", args);
}
