/* Links the device library, whose source is in device/. */
#include "ir/parts.h"
#include "targets/amdgpu/passes.h"

#include <llvm-c/Linker.h>
#include <ocelot/gpu_abi.h>
#include <string.h>

extern const char ocelot_amdgpu_library[], ocelot_amdgpu_library_end[];

LLVMValueRef call_library(Ir *ir, const char *name, const char *signature, LLVMValueRef *args) {
    return ir_call(ir, ir_declare(ir, name, signature), args);
}

void refuse_here(Arena *arena, Ir *ir, const char *why) {
    LLVMValueRef refusal = LLVMAddFunction(ir->module, "refusal", LLVMFunctionType(ir->void_type, NULL, 0, false));
    ir_add_string_attribute(refusal, "dontcall-error", arena_printf(arena, GPU_REFUSAL_MARK "%s", why));
    ir_call(ir, refusal, NULL);
}

/* Only what is used is linked. */
static void prepare_for_linking(LLVMModuleRef library) {
    ir_each_function(function, library) {
        if (LLVMIsDeclaration(function))
            continue;
        if (!ir_has_attribute(function, "noinline"))
            ir_add_attribute(function, "alwaysinline", 0);
        if (LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    }
    ir_each_global(global, library)
        if (LLVMGetLinkage(global) == LLVMExternalLinkage)
            LLVMSetLinkage(global, LLVMLinkOnceAnyLinkage);
}

/* Without these promises, a kernel with an indirect call would ask HIP for hidden arguments and their services. */
static void renounce_services(LLVMValueRef function) {
    static const char *const promises[] = {
        "amdgpu-no-completion-action", "amdgpu-no-default-queue",      "amdgpu-no-heap-ptr",  "amdgpu-no-hostcall-ptr",
        "amdgpu-no-implicitarg-ptr",   "amdgpu-no-multigrid-sync-arg", "amdgpu-no-queue-ptr", "amdgpu-no-lds-kernel-id",
    };
    for (size_t i = 0; i < COUNT_OF(promises); i++)
        ir_add_string_attribute(function, promises[i], "");
}

bool link_library(const GpuJob *job) {
    Ir *ir = &job->program->ir;
    size_t size = (uintptr_t)ocelot_amdgpu_library_end - (uintptr_t)ocelot_amdgpu_library;
    LLVMModuleRef library = read_bitcode(ir->context, (Bytes){ocelot_amdgpu_library, size});
    prepare_for_linking(library);
    if (LLVMLinkModules2(ir->module, library))
        return diag_failure(job->diag, "cannot link the device library");
    ir_each_function(function, ir->module) {
        if (LLVMIsDeclaration(function))
            continue;
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, "target-features",
                                         (unsigned)strlen("target-features"));
        ir_add_string_attribute(function, "target-cpu", job->target->name);
        renounce_services(function);
    }
    return true;
}

/* Those that the runtime sets, if the optimized code still uses them. */
void export_library_variables(const GpuJob *job) {
    static const char *const names[] = {OCELOT_MAILBOX_SYMBOL, OCELOT_HEAP_SYMBOL};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        LLVMValueRef variable = LLVMGetNamedGlobal(job->program->ir.module, names[i]);
        if (!variable)
            continue;
        LLVMSetLinkage(variable, LLVMExternalLinkage);
        gpu_export(variable, names[i]);
    }
}
