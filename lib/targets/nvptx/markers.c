#include "targets/nvptx/nvptx.h"

#include "ir/markers.h"

enum { AXES = 3, MAX_OPERANDS = 5 };

/* The markers that are one function with the same operands. */
static const struct {
    const char *name, *signature;
} counterparts[MARKER_END] = {
    [MARKER_WARP_SYNC] = {"llvm.nvvm.bar.warp.sync"},
    [MARKER_BALLOT] = {"llvm.nvvm.vote.ballot.sync"},
    [MARKER_ACTIVE_MASK] = {"llvm.nvvm.activemask"},
    [MARKER_TRAP] = {"llvm.trap"},
    [MARKER_PRINTF] = {"vprintf", "ipp"},
    [MARKER_ASSERT_FAIL] = {"__assertfail", "vppipl"},
    [MARKER_MALLOC] = {"malloc", "pl"},
    [MARKER_FREE] = {"free", "vp"},
};

static LLVMValueRef read_axis(Arena *arena, Ir *ir, const char *family, unsigned axis) {
    return ir_intrinsic(ir, arena_printf(arena, "llvm.nvvm.read.ptx.sreg.%s.%c", family, "xyz"[axis]), NULL, NULL);
}

static LLVMValueRef thread_index(Arena *arena, Ir *ir) {
    LLVMValueRef index = ir_i32(ir, 0);
    for (unsigned axis = AXES; axis-- > 0;) {
        index = LLVMBuildMul(ir->builder, index, read_axis(arena, ir, "ntid", axis), "");
        index = LLVMBuildAdd(ir->builder, index, read_axis(arena, ir, "tid", axis), "");
    }
    return index;
}

/* Translation asks about clusters this way only on a machine that has none. */
static LLVMValueRef lower_special(Arena *arena, Ir *ir, unsigned special) {
    static const char *const families[] = {"ntid", "ctaid", "nctaid"};
    if (special < SPECIAL_THREAD_INDEX)
        return read_axis(arena, ir, "tid", special - SPECIAL_TID);
    if (special == SPECIAL_THREAD_INDEX)
        return thread_index(arena, ir);
    if (special < SPECIAL_CLUSTER_NCTAID)
        return read_axis(arena, ir, families[(special - SPECIAL_NTID) / AXES], (special - SPECIAL_NTID) % AXES);
    return ir_i32(ir, special != SPECIAL_EXPLICIT_CLUSTER);
}

static LLVMValueRef lower_barrier(Arena *arena, Ir *ir, Marker marker, LLVMValueRef *x) {
    const char *kind = marker == MARKER_BARRIER ? "sync" : marker == MARKER_BARRIER_COUNT ? "red.popc" : "arrive";
    bool is_for_all = LLVMIsNull(x[1]) && marker != MARKER_BARRIER_ARRIVE;
    const char *name = arena_printf(arena, "llvm.nvvm.barrier.cta.%s%s.%s", kind, LLVMIsNull(x[2]) ? "" : ".aligned",
                                    is_for_all ? "all" : "count");
    return ir_intrinsic(ir, name, NULL, (LLVMValueRef[]){x[0], is_for_all ? x[3] : x[1], x[3]});
}

static LLVMValueRef lower(Arena *arena, Ir *ir, LLVMValueRef call) {
    Marker marker = marker_of(call);
    LLVMValueRef x[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        x[i] = LLVMGetOperand(call, i);
    if (marker == MARKER_SPECIAL)
        return lower_special(arena, ir, (unsigned)LLVMConstIntGetZExtValue(x[0]));
    if (marker_info[marker].class == MARKER_CLASS_BARRIER)
        return lower_barrier(arena, ir, marker, x);
    if (marker == MARKER_SHUFFLE)
        return ir_intrinsic(ir, "llvm.nvvm.shfl.sync.idx.i32", NULL,
                            (LLVMValueRef[]){x[0], x[1], x[2], ir_i32(ir, 31)});
    x[MAX_OPERANDS - 1] = ir_i64(ir, sizeof(char)); /* For __assertfail. */
    const char *name = counterparts[marker].name, *signature = counterparts[marker].signature;
    return signature ? ir_call(ir, ir_declare(ir, name, signature), x) : ir_intrinsic(ir, name, NULL, x);
}

void lower_markers_to_nvvm(Arena *arena, Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            if (!marker_of(inst))
                continue;
            LLVMPositionBuilderBefore(ir->builder, inst);
            ir_replace(inst, lower(arena, ir, inst));
        }
    }
}
