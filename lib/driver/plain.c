#include "driver/plain.h"

#include "targets/cpu/cpu.h"
#include "targets/x86/x86.h"

#include <assert.h>

enum { MAX_FORWARDED_ARGUMENTS = 6 };

Ir plain_create(const char *name) {
    const Target *baseline = x86_target("x86-64");
    return baseline->create_module(baseline, name);
}

LLVMValueRef plain_forwarder(Ir *ir, const char *name, const char *signature, LLVMValueRef callee,
                             LLVMValueRef *arguments) {
    LLVMValueRef function = ir_declare(ir, name, signature), own[MAX_FORWARDED_ARGUMENTS];
    assert(LLVMCountParams(function) <= MAX_FORWARDED_ARGUMENTS);
    LLVMGetParams(function, own);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, function, ""));
    LLVMSetTailCallKind(ir_call(ir, callee, arguments ? arguments : own),
                        arguments ? LLVMTailCallKindTail : LLVMTailCallKindMustTail);
    LLVMBuildRetVoid(ir->builder);
    return function;
}

bool plain_finish(Arena *arena, Diag *diag, Ir *ir, BytesVec *objects) {
    Bytes object;
    bool done = cpu_emit_plain_object(x86_target("x86-64"), arena, diag, ir, &object);
    ir_dispose(ir);
    if (done)
        vec_push(arena, objects, object);
    return done;
}
