/* Makes constants of the sizes of a block that is known, and of the ids along an axis of size 1. If no tile fits it,
 * ids are computed from the thread's index, so that the shapes can see how they repeat. For a block of 4 x 4 x 4:
 *
 *     tid.y    =>    (index >> 2) & 3
 *
 * Keeps canonical loops. */
#include "transforms/canonicalize/block_size.h"

#include "ir/passes.h"
#include "transforms/analysis/analysis.h"
#include "transforms/serialize/context.h"

static bool is_power_of_two(uint32_t number) {
    return (number & (number - 1)) == 0;
}

static LLVMValueRef id_from_index(Ir *ir, const uint32_t size[3], unsigned axis) {
    uint32_t before = 1, after = 1;
    for (unsigned i = 0; i < 3; i++)
        *(i < axis ? &before : &after) *= size[i];
    LLVMValueRef id = marker_special(ir, SPECIAL_THREAD_INDEX);
    id = is_power_of_two(before) ? LLVMBuildLShr(ir->builder, id, ir_i32(ir, (unsigned)__builtin_ctz(before)), "")
                                 : LLVMBuildUDiv(ir->builder, id, ir_i32(ir, before), "");
    if (after == size[axis])
        return id;
    return is_power_of_two(size[axis]) ? LLVMBuildAnd(ir->builder, id, ir_i32(ir, size[axis] - 1), "")
                                       : LLVMBuildURem(ir->builder, id, ir_i32(ir, size[axis]), "");
}

static bool has_warps_as_tiles(const uint32_t size[3]) {
    uint32_t rows = OCELOT_WARP_SIZE / size[0];
    return size[0] % OCELOT_WARP_SIZE == 0 ||
           (rows * size[0] == OCELOT_WARP_SIZE && rows <= MAX_ROWS && size[1] % rows == 0);
}

void fold_block_size(Ir *ir, LLVMValueRef kernel, const uint32_t size[3]) {
    bool uses_index = size[1] * size[2] > 1 && !has_warps_as_tiles(size);
    ir_each_inst_in_function(inst, kernel) {
        if (marker_of(inst) != MARKER_SPECIAL)
            continue;
        unsigned special = special_of(inst);
        LLVMPositionBuilderBefore(ir->builder, inst);
        if (special >= SPECIAL_NTID && special < SPECIAL_NTID + 3)
            ir_replace(inst, ir_i32(ir, size[special - SPECIAL_NTID]));
        else if (special < SPECIAL_TID + 3 && size[special - SPECIAL_TID] == 1)
            ir_replace(inst, ir_i32(ir, 0));
        else if (special < SPECIAL_TID + 3 && uses_index)
            ir_replace(inst, id_from_index(ir, size, special - SPECIAL_TID));
    }
    ir_run_function_passes(kernel, "early-cse,instsimplify,dce,lcssa");
}
