#include "ir/passes.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>

static LLVMPassBuilderOptionsRef create_options(void) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    return options;
}

void ir_run_passes(Ir *ir, const char *pipeline, LLVMTargetMachineRef machine) {
    LLVMPassBuilderOptionsRef options = create_options();
    LLVMCantFail(LLVMRunPasses(ir->module, pipeline, machine, options));
    LLVMDisposePassBuilderOptions(options);
}

void ir_run_function_passes(LLVMValueRef function, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = create_options();
    LLVMCantFail(LLVMRunPassesOnFunction(function, pipeline, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}

const char *ir_verify(Arena *arena, const Ir *ir) {
    char *message = NULL;
    const char *fault =
        LLVMVerifyModule(ir->module, LLVMReturnStatusAction, &message) ? arena_strdup(arena, message) : NULL;
    LLVMDisposeMessage(message);
    return fault;
}

bool ir_check(Diag *diag, const Ir *ir, const char *stage) {
    Arena arena = {0};
    const char *fault = ir_verify(&arena, ir);
    if (fault)
        diag_error(diag, NO_LOC, "internal error: invalid IR after %s: %s", stage, fault);
    arena_free(&arena);
    return !fault;
}

size_t ir_count_instructions(LLVMValueRef function) {
    size_t count = 0;
    ir_each_inst_in_function(inst, function)
        count++;
    return count;
}
