/* Thin helpers over LLVM-C. */
#ifndef OCELOT_IR_IR_H
#define OCELOT_IR_IR_H

#include "common/support/vec.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stdint.h>

/* A module with a builder and its common types. */
typedef struct Ir {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef void_type, i1, i8, i16, i32, i64, f32, f64, ptr;
} Ir;

typedef Vec(LLVMValueRef) ValueVec;

/* ir_dispose() frees the module and its context too. */
Ir ir_create(const char *name);
Ir ir_adopt(LLVMModuleRef module);
void ir_dispose(Ir *ir);

#define ir_each_function(function, module)                                                                             \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
#define ir_each_global(global, module)                                                                                 \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
#define ir_each_block(block, function)                                                                                 \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
/* The current instruction may be erased; instructions added right after it are not visited. */
#define ir_each_inst(inst, block)                                                                                      \
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block), inst##_next;                                              \
         inst && (inst##_next = LLVMGetNextInstruction(inst), true); inst = inst##_next)
#define ir_each_inst_in_function(inst, function)                                                                       \
    ir_each_block(inst##_block, function)                                                                              \
        ir_each_inst(inst, inst##_block)
#define ir_each_phi(phi, block)                                                                                        \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
#define ir_each_use(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

/* Constants. ir_int() truncates, and splats if the type is a vector. */
LLVMValueRef ir_int(LLVMTypeRef type, uint64_t value);
LLVMValueRef ir_i32(const Ir *ir, uint64_t value);
LLVMValueRef ir_i64(const Ir *ir, uint64_t value);
/* Whether the value is an integer constant of at most 64 bits, which is then sign-extended. */
bool ir_is_int(LLVMValueRef value, int64_t *result);

/* A global that only this module sees. */
LLVMValueRef ir_constant(Ir *ir, const char *name, LLVMValueRef value);

const char *ir_name(LLVMValueRef value);
/* 0 for anything but an instruction. */
LLVMOpcode ir_opcode(LLVMValueRef value);
/* The function that a direct call calls, or NULL for any other value. */
LLVMValueRef ir_callee(LLVMValueRef value);

bool ir_calls_prefix(LLVMValueRef value, const char *prefix);

/* For a load or a store. */
LLVMValueRef ir_pointer_of(LLVMValueRef access);
LLVMTypeRef ir_accessed_type(LLVMValueRef access);
/* Neither volatile nor atomic. */
bool ir_is_ordinary(LLVMValueRef access);

/* Finds or declares a function. The signature is spelled as in markers.def. */
LLVMValueRef ir_declare(Ir *ir, const char *name, const char *signature);
LLVMValueRef ir_call(Ir *ir, LLVMValueRef function, LLVMValueRef *args);
/* Calls an intrinsic such as "llvm.fma" that is overloaded on one type, or on none if that is NULL. */
LLVMValueRef ir_intrinsic(Ir *ir, const char *name, LLVMTypeRef overload, LLVMValueRef *args);
LLVMValueRef ir_intrinsic_function(Ir *ir, const char *name, LLVMTypeRef *overloads, size_t overload_count);

/* Values of the `memory` attribute. */
enum { IR_MEMORY_NONE = 0, IR_MEMORY_INACCESSIBLE = 3 << 2 };
LLVMAttributeRef ir_attribute(LLVMContextRef context, const char *name, uint64_t value);
LLVMAttributeRef ir_type_attribute(const char *name, LLVMTypeRef type);
void ir_add_attribute(LLVMValueRef function, const char *name, uint64_t value);
void ir_add_call_attribute(LLVMValueRef call, const char *name, uint64_t value);
void ir_add_string_attribute(LLVMValueRef function, const char *name, const char *value);
void ir_remove_attribute(LLVMValueRef function, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);
bool ir_has_string_attribute(LLVMValueRef function, const char *name);

LLVMValueRef ir_current_function(const Ir *ir);
LLVMBasicBlockRef ir_append_block(Ir *ir, const char *name);
/* An alloca at the head of the current function. */
LLVMValueRef ir_alloca(Ir *ir, LLVMTypeRef type, const char *name);
/* `pointer` plus a number of bytes, with no promise about overflow. */
LLVMValueRef ir_offset(Ir *ir, LLVMValueRef pointer, LLVMValueRef bytes);
void ir_replace(LLVMValueRef inst, LLVMValueRef replacement);
size_t ir_size_of(const Ir *ir, LLVMTypeRef type);

/* Attaches a node with these parts to an instruction. */
void ir_set_metadata(LLVMValueRef inst, const char *kind, LLVMMetadataRef *parts, size_t count);
bool ir_has_metadata(LLVMValueRef inst, const char *kind);

/* Memories that never overlap, for alias analysis. */
typedef enum IrMemory { IR_MEMORY_ANY, IR_MEMORY_GLOBAL, IR_MEMORY_SHARED, IR_MEMORY_FRAME } IrMemory;
void ir_tag_access(Ir *ir, LLVMValueRef access, IrMemory memory);
IrMemory ir_memory_of(Ir *ir, LLVMValueRef access);
/* Metadata of a load whose memory the kernel promises not to write. */
#define IR_READ_ONLY "ocelot.read_only"
void ir_mark_invariant(LLVMValueRef load);
bool ir_is_invariant(const Ir *ir, LLVMValueRef load);

#endif
