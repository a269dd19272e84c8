/* Functions that widened code calls instead of repeating their instructions, one of each kind in a module. */
#include "transforms/vectorize/widener.h"

#include <llvm-c/DebugInfo.h>

bool begin_routine(Widener *w, Routine *routine, const char *name, LLVMTypeRef *parameters, unsigned count) {
    Ir *ir = w->ir;
    name = arena_printf(w->arena, "ocelot.routine.%s", name);
    *routine = (Routine){LLVMGetNamedFunction(ir->module, name), LLVMGetInsertBlock(w->builder),
                         LLVMGetCurrentDebugLocation2(w->builder)};
    if (routine->function)
        return false;
    routine->function = LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->void_type, parameters, count, false));
    LLVMSetLinkage(routine->function, LLVMInternalLinkage);
    ir_add_attribute(routine->function, "noinline", 0);
    ir_add_attribute(routine->function, "nounwind", 0);
    ir_add_attribute(routine->function, "null_pointer_is_valid", 0);
    LLVMSetCurrentDebugLocation2(w->builder, NULL);
    LLVMPositionBuilderAtEnd(w->builder, LLVMAppendBasicBlockInContext(ir->context, routine->function, "entry"));
    return true;
}

LLVMValueRef end_routine(Widener *w, const Routine *routine) {
    LLVMBuildRetVoid(w->builder);
    LLVMPositionBuilderAtEnd(w->builder, routine->caller);
    LLVMSetCurrentDebugLocation2(w->builder, routine->line);
    return routine->function;
}
