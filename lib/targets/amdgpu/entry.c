/* A kernel as the hardware enters it: its arguments, its shared memory and its bounds. */
#include "targets/amdgpu/device/layout.h"
#include "targets/amdgpu/passes.h"
#include "transforms/serialize/context.h"

#include <llvm-c/DebugInfo.h>
#include <ocelot/abi.h>

void move_body(LLVMValueRef from, LLVMValueRef to) {
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(from));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
    LLVMSetSubprogram(to, LLVMGetSubprogram(from));
    LLVMSetSubprogram(from, NULL);
    ir_add_attribute(to, "nounwind", 0);
    ir_add_attribute(to, "null_pointer_is_valid", 0);
}

static bool is_in_memory(const ParamInfo *param) {
    return param->kind == PARAM_AGGREGATE || param->alignment != param->size;
}

static LLVMTypeRef param_type(const Ir *ir, const ParamInfo *param) {
    if (is_in_memory(param) || param->kind == PARAM_POINTER)
        return LLVMPointerTypeInContext(ir->context, is_in_memory(param) ? SPACE_CONSTANT : SPACE_GLOBAL);
    return LLVMIntTypeInContext(ir->context, 8 * param->size);
}

/* The parameters only describe the argument block. The code reads it as on any other target. */
static LLVMValueRef declare_entry(Arena *arena, Ir *ir, const KernelInfo *info) {
    unsigned count = (unsigned)info->params.count;
    LLVMTypeRef *types = arena_array(arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = param_type(ir, &info->params.items[i]);
    LLVMValueRef entry = LLVMAddFunction(ir->module, "kernel", LLVMFunctionType(ir->void_type, types, count, false));
    LLVMSetFunctionCallConv(entry, LLVMAMDGPUKERNELCallConv);
    for (unsigned i = 0; i < count; i++) {
        const ParamInfo *param = &info->params.items[i];
        if (!is_in_memory(param))
            continue;
        LLVMAddAttributeAtIndex(entry, i + 1, ir_type_attribute("byref", LLVMArrayType2(ir->i8, param->size)));
        LLVMAddAttributeAtIndex(entry, i + 1, ir_attribute(ir->context, "align", param->alignment));
    }
    return entry;
}

static void set_bounds(Arena *arena, LLVMValueRef entry, const KernelInfo *info, uint32_t shared_bytes) {
    const uint32_t *block = info->required_block;
    uint64_t most = block[0] ? (uint64_t)block[0] * block[1] * block[2] : info->max_threads;
    if (!most || most > OCELOT_MAX_BLOCK_THREADS)
        most = OCELOT_MAX_BLOCK_THREADS;
    ir_add_string_attribute(entry, "amdgpu-flat-work-group-size", arena_printf(arena, "1,%u", (unsigned)most));
    ir_add_string_attribute(entry, "amdgpu-lds-size", arena_printf(arena, "%u", shared_bytes));
    ir_add_string_attribute(entry, "uniform-work-group-size", "true");
}

static bool reads_shared_size(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_SPECIAL &&
           (special_of(inst) == SPECIAL_DYNAMIC_SHARED_BYTES || special_of(inst) == SPECIAL_TOTAL_SHARED_BYTES);
}

/* The library knows only the size of everything together. */
static void correct_shared_sizes(Ir *ir, LLVMValueRef entry, const KernelInfo *info, uint32_t fixed_bytes) {
    ir_each_inst_in_function(inst, entry) {
        if (!reads_shared_size(inst))
            continue;
        uint32_t excess =
            fixed_bytes - (special_of(inst) == SPECIAL_TOTAL_SHARED_BYTES ? info->dynamic_shared_offset : 0);
        LLVMPositionBuilderBefore(ir->builder, inst);
        ir_replace(inst, LLVMBuildSub(ir->builder, marker_special(ir, special_of(inst)), ir_i32(ir, excess), ""));
    }
}

static bool counts_votes(LLVMValueRef kernel) {
    ir_each_inst_in_function(inst, kernel) {
        if (marker_of(inst) == MARKER_BARRIER_COUNT)
            return true;
    }
    return false;
}

LLVMValueRef first_statement(LLVMValueRef function) {
    LLVMValueRef inst = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(inst))
        inst = LLVMGetNextInstruction(inst);
    return inst;
}

LLVMValueRef build_entry(Arena *arena, Ir *ir, LLVMValueRef kernel, const KernelInfo *info, WorkspaceUse use) {
    uint32_t reserved_bytes = info->uses_reserved_shared ? OCELOT_RESERVED_SHARED_BYTES : 0;
    uint32_t fixed_bytes = info->dynamic_shared_offset;
    if (use || reserved_bytes || counts_votes(kernel))
        fixed_bytes += reserved_bytes + (uint32_t)sizeof(Workspace) + WORKSPACE_ALIGNMENT;
    LLVMValueRef entry = declare_entry(arena, ir, info);
    set_bounds(arena, entry, info, fixed_bytes);
    move_body(kernel, entry);
    correct_shared_sizes(ir, entry, info, fixed_bytes);

    LLVMPositionBuilderBefore(ir->builder, first_statement(entry));
    LLVMValueRef block = ir_intrinsic(ir, "llvm.amdgcn.kernarg.segment.ptr", NULL, NULL);
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel, 0), LLVMBuildAddrSpaceCast(ir->builder, block, ir->ptr, "params"));
    LLVMDeleteFunction(kernel);
    if (use == WORKSPACE_CLEARED || reserved_bytes)
        call_library(ir, "ocelot.begin.block", "vi", (LLVMValueRef[]){ir_i32(ir, reserved_bytes)});
    const uint32_t *cluster = info->required_cluster;
    if ((uint64_t)cluster[0] * cluster[1] * cluster[2] > 1)
        refuse_here(arena, ir, "it needs clusters");
    return entry;
}

void refuse_shared_sizes(Arena *arena, Ir *ir) {
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            if (LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv || !reads_shared_size(inst))
                continue;
            LLVMPositionBuilderBefore(ir->builder, inst);
            refuse_here(arena, ir, "a function that cannot be inlined reads the size of shared memory");
        }
    }
}
