/* Puts each variable in its address space, and tells each access the space that its tag names. LLVM infers the rest.
 *
 * The shared window is the start of the LDS, so a `.shared` address is the hardware's own. */
#include "targets/amdgpu/passes.h"

#include <string.h>

static LLVMTypeRef pointer_to(const Ir *ir, unsigned space) {
    return LLVMPointerTypeInContext(ir->context, space);
}

static LLVMValueRef move_global(Arena *arena, Ir *ir, LLVMValueRef old, unsigned space) {
    const char *name = arena_strdup(arena, ir_name(old));
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(ir->module, LLVMGlobalGetValueType(old), "", space);
    LLVMSetInitializer(global, LLVMGetInitializer(old));
    LLVMSetAlignment(global, LLVMGetAlignment(old));
    LLVMSetLinkage(global, LLVMGetLinkage(old));
    LLVMSetGlobalConstant(global, LLVMIsGlobalConstant(old));
    LLVMReplaceAllUsesWith(old, LLVMConstAddrSpaceCast(global, ir->ptr));
    LLVMDeleteGlobal(old);
    LLVMSetValueName2(global, name, strlen(name));
    return global;
}

static void move_globals(Arena *arena, Program *program) {
    Ir *ir = &program->ir;
    for (size_t i = 0; i < program->catalog.variables.count; i++) {
        unsigned space = program->catalog.variables.items[i].is_constant ? SPACE_CONSTANT : SPACE_GLOBAL;
        program->variables[i] = move_global(arena, ir, program->variables[i], space);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(ir->module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        if (LLVMTypeOf(global) == ir->ptr)
            move_global(arena, ir, global, SPACE_CONSTANT);
    }
}

static void move_local(Ir *ir, LLVMValueRef old) {
    LLVMValueRef variable = LLVMBuildAlloca(ir->builder, LLVMGetAllocatedType(old), "");
    LLVMSetAlignment(variable, LLVMGetAlignment(old));
    for (LLVMUseRef use = LLVMGetFirstUse(old), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef user = LLVMGetUser(use);
        if (!ir_calls_prefix(user, "llvm.lifetime."))
            continue;
        const char *name = ir_calls_prefix(user, "llvm.lifetime.start") ? "llvm.lifetime.start" : "llvm.lifetime.end";
        LLVMPositionBuilderBefore(ir->builder, user);
        ir_replace(user, ir_intrinsic(ir, name, LLVMTypeOf(variable), &variable));
    }
    LLVMPositionBuilderBefore(ir->builder, old);
    ir_replace(old, LLVMBuildAddrSpaceCast(ir->builder, variable, ir->ptr, ""));
}

static void narrow_access(Ir *ir, LLVMValueRef access) {
    IrMemory memory = ir_memory_of(ir, access);
    unsigned index = LLVMIsAStoreInst(access) != NULL;
    if (memory == IR_MEMORY_ANY)
        return;
    LLVMTypeRef type = pointer_to(ir, memory == IR_MEMORY_SHARED ? SPACE_SHARED : SPACE_GLOBAL);
    LLVMSetOperand(access, index, LLVMBuildAddrSpaceCast(ir->builder, LLVMGetOperand(access, index), type, ""));
}

static bool is_access(LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst) || LLVMIsAAtomicRMWInst(inst) ||
           LLVMIsAAtomicCmpXchgInst(inst);
}

void assign_address_spaces(Arena *arena, Program *program) {
    Ir *ir = &program->ir;
    LLVMValueRef window = LLVMConstAddrSpaceCast(LLVMConstNull(pointer_to(ir, SPACE_SHARED)), ir->ptr);
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function) {
            LLVMPositionBuilderBefore(ir->builder, inst);
            if (LLVMIsAAllocaInst(inst))
                move_local(ir, inst);
            else if (marker_of(inst) == MARKER_SHARED_WINDOW)
                ir_replace(inst, window);
            else if (is_access(inst))
                narrow_access(ir, inst);
        }
    }
    move_globals(arena, program);
}
