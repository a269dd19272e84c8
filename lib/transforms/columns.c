#include "transforms/columns.h"

#include "transforms/effects.h"

static LLVMValueRef strip_cast(LLVMValueRef value) {
    return ir_opcode(value) == LLVMIntToPtr ? LLVMGetOperand(value, 0) : value;
}

static Column column_of(const Analysis *analysis, LLVMValueRef pointer) {
    LLVMValueRef sum = strip_cast(pointer);
    Shape shape = shape_of(analysis, sum);
    if (ir_opcode(sum) != LLVMAdd || shape.kind != SHAPE_AFFINE || shape.guessed || shape.stride <= 0)
        return (Column){0};
    LLVMValueRef table = LLVMGetOperand(sum, 0);
    unsigned lanes = spans_warps(analysis->form) ? gang_width(analysis->form) : OCELOT_WARP_SIZE;
    unsigned row_bits = (unsigned)__builtin_ctzll((uint64_t)shape.stride * lanes);
    bool is_column =
        shape_is_uniform(shape_of(analysis, table)) && shape_of(analysis, LLVMGetOperand(sum, 1)).zeros >= row_bits;
    return is_column ? (Column){table, shape.stride} : (Column){0};
}

static bool is_same(Column a, Column b) {
    return a.table == b.table && a.cell_bytes == b.cell_bytes;
}

Column polled_column(const Analysis *analysis, const Loop *loop) {
    Column polled = {0};
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        ir_each_inst(inst, analysis->cfg->nodes.items[i]->block) {
            if (LLVMIsAFenceInst(inst) || (!is_observation(inst) && !is_device_call(inst) && !LLVMIsALoadInst(inst)))
                continue;
            if (!LLVMIsALoadInst(inst) || ir_memory_of(analysis->ir, inst) != IR_MEMORY_GLOBAL)
                return (Column){0};
            Column column = column_of(analysis, LLVMGetOperand(inst, 0));
            if (!column.table || (polled.table && !is_same(polled, column)))
                return (Column){0};
            polled = column;
        }
    }
    return polled;
}

/* The kernel argument that an address is an offset from, or NULL. */
static LLVMValueRef argument_behind(const Ir *ir, LLVMValueRef address) {
    while (LLVMIsAGetElementPtrInst(address) || ir_opcode(address) == LLVMIntToPtr || ir_opcode(address) == LLVMAdd)
        address = LLVMGetOperand(address, 0);
    return LLVMIsALoadInst(address) && ir_is_invariant(ir, address) ? address : NULL;
}

/* An ordinary store through another argument is no signal: the memory model does not promise that it is ever seen. */
bool may_release_other_lane(const Analysis *analysis, Column polled, LLVMValueRef write) {
    if (!polled.table)
        return true;
    if (ir_memory_of(analysis->ir, write) == IR_MEMORY_SHARED)
        return false;
    if (!LLVMIsAStoreInst(write))
        return true;
    LLVMValueRef pointer = LLVMGetOperand(write, 1), argument = argument_behind(analysis->ir, pointer);
    if (is_same(polled, column_of(analysis, pointer)))
        return false;
    return !ir_is_ordinary(write) || !argument || argument == argument_behind(analysis->ir, polled.table);
}
