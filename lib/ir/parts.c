#include "ir/parts.h"

#include "common/support/map.h"
#include "common/support/text.h"
#include "ir/passes.h"

#include <assert.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <string.h>

/* Named metadata, with the names of a part's kernels and variables in the order of its catalog. */
#define KERNEL_LIST "ocelot.kernels"
#define VARIABLE_LIST "ocelot.variables"
#define PART_NAME "ocelot"

typedef struct Walk {
    Arena arena;
    Map seen;
    ValueVec pending;
} Walk;

static void reach(Walk *walk, LLVMValueRef value) {
    if (!LLVMIsAConstant(value) || map_get(&walk->seen, value))
        return;
    map_put(&walk->arena, &walk->seen, value, value);
    vec_push(&walk->arena, &walk->pending, value);
}

/* Returns false if one of the first `count` operands is a function. */
static bool reach_operands(Walk *walk, LLVMValueRef user, int count) {
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(user, (unsigned)i);
        if (LLVMIsAFunction(operand))
            return false;
        reach(walk, operand);
    }
    return true;
}

static bool body_can_be_copied(Walk *walk, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        bool is_call = LLVMIsACallInst(inst) != NULL;
        if ((is_call && !ir_callee(inst)) || !reach_operands(walk, inst, LLVMGetNumOperands(inst) - is_call))
            return false;
        if (is_call)
            reach(walk, ir_callee(inst));
    }
    return true;
}

static bool can_be_copied(Walk *walk, LLVMValueRef constant) {
    if (LLVMIsAFunction(constant))
        return body_can_be_copied(walk, constant);
    if (LLVMIsAGlobalVariable(constant) && !LLVMIsDeclaration(constant) &&
        (!LLVMIsGlobalConstant(constant) || LLVMGetUnnamedAddress(constant) == LLVMNoUnnamedAddr))
        return false;
    return reach_operands(walk, constant, LLVMGetNumOperands(constant));
}

static bool can_stand_alone(LLVMValueRef kernel) {
    Walk walk = {0};
    bool can = true;
    for (reach(&walk, kernel); can && walk.pending.count;)
        can = can_be_copied(&walk, vec_pop(&walk.pending));
    arena_free(&walk.arena);
    return can;
}

Bytes write_bitcode(Arena *arena, LLVMModuleRef module) {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
    size_t size = LLVMGetBufferSize(buffer);
    Bytes bytes = {arena_copy(arena, LLVMGetBufferStart(buffer), size), size};
    LLVMDisposeMemoryBuffer(buffer);
    return bytes;
}

LLVMModuleRef read_bitcode(LLVMContextRef context, Bytes bitcode) {
    LLVMModuleRef module = NULL;
    LLVMGetBitcodeModuleInContext2(
        context, LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false), &module);
    assert(module);
    return module;
}

static void list_names(LLVMModuleRef module, const char *list, const LLVMValueRef *values, size_t count) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    for (size_t i = 0; i < count; i++) {
        const char *name = values[i] ? ir_name(values[i]) : "";
        LLVMMetadataRef text = LLVMMDStringInContext2(context, name, strlen(name));
        LLVMAddNamedMetadataOperand(module, list,
                                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &text, 1)));
    }
}

static LLVMValueRef *find_listed(Arena *arena, LLVMModuleRef module, const char *list,
                                 LLVMValueRef (*find)(LLVMModuleRef, const char *, size_t)) {
    unsigned count = LLVMGetNamedMetadataNumOperands(module, list), length;
    LLVMValueRef *values = arena_array(arena, LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(module, list, values);
    for (unsigned i = 0; i < count; i++) {
        const char *name = LLVMGetMDString(LLVMGetOperand(values[i], 0), &length);
        values[i] = find(module, name, length);
    }
    return values;
}

/* LLVM's linker takes only those internal things that an external one reaches. */
Ir load_function(Bytes library, const char *name) {
    Ir ir = ir_create(PART_NAME);
    LLVMModuleRef source = read_bitcode(ir.context, library);
    LLVMSetLinkage(LLVMGetNamedFunction(source, name), LLVMExternalLinkage);
    bool failed = LLVMLinkModules2(ir.module, source);
    assert(!failed);
    return ir;
}

static Bytes extract(Arena *arena, Bytes library, const char *name) {
    Ir ir = load_function(library, name);
    list_names(ir.module, KERNEL_LIST, (LLVMValueRef[]){LLVMGetNamedFunction(ir.module, name)}, 1);
    Bytes part = write_bitcode(arena, ir.module);
    ir_dispose(&ir);
    return part;
}

static void set_kernel_linkage(Program *program, LLVMLinkage linkage) {
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        if (program->kernels[i])
            LLVMSetLinkage(program->kernels[i], linkage);
}

/* Takes the initializers out of the variables, or puts them back. */
static void swap_initializers(Program *program, LLVMValueRef *initializers) {
    for (size_t i = 0; i < program->catalog.variables.count; i++) {
        LLVMValueRef old = LLVMGetInitializer(program->variables[i]);
        LLVMSetInitializer(program->variables[i], initializers[i]);
        initializers[i] = old;
    }
}

static BytesVec extract_kernels(Arena *arena, Program *program) {
    Arena scratch = {0};
    LLVMValueRef *initializers = arena_array(&scratch, LLVMValueRef, program->catalog.variables.count);
    swap_initializers(program, initializers);
    set_kernel_linkage(program, LLVMInternalLinkage);
    Bytes library = write_bitcode(&scratch, program->ir.module);
    BytesVec parts = {0};
    for (size_t i = 0; i < program->catalog.kernels.count; i++) {
        LLVMValueRef kernel = program->kernels[i];
        vec_push(arena, &parts,
                 kernel && can_stand_alone(kernel) ? extract(arena, library, ir_name(kernel)) : (Bytes){0});
    }
    set_kernel_linkage(program, LLVMExternalLinkage);
    swap_initializers(program, initializers);
    arena_free(&scratch);
    return parts;
}

void remove_kernel(Program *program, size_t index) {
    if (program->kernels[index])
        LLVMDeleteFunction(program->kernels[index]);
    program->kernels[index] = NULL;
}

BytesVec split_program(Arena *arena, Program *program) {
    LLVMModuleRef module = program->ir.module;
    for (size_t i = 0; i < program->catalog.variables.count; i++)
        LLVMSetVisibility(program->variables[i], LLVMHiddenVisibility);
    BytesVec parts = extract_kernels(arena, program);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].size)
            remove_kernel(program, i);
    ir_run_passes(&program->ir, "globaldce", NULL);
    LLVMSetSourceFileName(module, PART_NAME, strlen(PART_NAME));
    list_names(module, KERNEL_LIST, program->kernels, program->catalog.kernels.count);
    list_names(module, VARIABLE_LIST, program->variables, program->catalog.variables.count);
    vec_push(arena, &parts, write_bitcode(arena, module));
    return parts;
}

void remove_separable_kernels(Arena *arena, Program *program, const bool *stays) {
    LLVMValueRef *initializers = arena_array(arena, LLVMValueRef, program->catalog.variables.count);
    swap_initializers(program, initializers);
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        if (program->kernels[i] && !stays[i] && can_stand_alone(program->kernels[i]))
            remove_kernel(program, i);
    swap_initializers(program, initializers);
}

void isolate_kernel(Arena *arena, Program *program, size_t index, const char *prefix) {
    Catalog *catalog = &program->catalog;
    for (size_t i = 0; i < catalog->kernels.count; i++)
        if (i != index)
            remove_kernel(program, i);
    for (size_t i = 0; i < catalog->variables.count; i++) {
        Bytes name = text_bytes(arena_printf(arena, "%s%zu", prefix, i));
        LLVMSetValueName2(program->variables[i], name.data, name.size);
        LLVMSetInitializer(program->variables[i], NULL);
        LLVMSetLinkage(program->variables[i], LLVMExternalWeakLinkage);
    }
    program->kernels += index;
    program->kernel_locs += index;
    *catalog = (Catalog){catalog->sm, .kernels = {catalog->kernels.items + index, 1, 1}};
}

static bool is_variable(LLVMValueRef global) {
    return LLVMGetVisibility(global) == LLVMHiddenVisibility;
}

static LLVMModuleRef read_whole(Bytes part) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(part.data, part.size, PART_NAME, false);
    LLVMModuleRef module;
    bool failed = LLVMParseBitcodeInContext2(context, buffer, &module);
    assert(!failed);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

Program load_part(Arena *arena, Bytes part, const Catalog *catalog, const char *prefix) {
    LLVMModuleRef module = read_whole(part);
    Program program = {.ir = ir_adopt(module),
                       .catalog = *catalog,
                       .kernels = find_listed(arena, module, KERNEL_LIST, LLVMGetNamedFunctionWithLength),
                       .variables = find_listed(arena, module, VARIABLE_LIST, LLVMGetNamedGlobalWithLength)};
    ir_each_global(global, module) {
        if (!is_variable(global))
            continue;
        Bytes name = text_bytes(arena_printf(arena, "%s.%s", prefix, ir_name(global)));
        LLVMSetValueName2(global, name.data, name.size);
    }
    return program;
}

bool part_uses_variables(Bytes part) {
    Ir ir = ir_adopt(read_bitcode(LLVMContextCreate(), part));
    bool found = false;
    ir_each_global(global, ir.module)
        found |= is_variable(global);
    ir_dispose(&ir);
    return found;
}

static void hide_if_internal(LLVMValueRef global) {
    if (LLVMGetLinkage(global) != LLVMInternalLinkage && LLVMGetLinkage(global) != LLVMPrivateLinkage)
        return;
    if (!*ir_name(global))
        LLVMSetValueName2(global, PART_NAME, strlen(PART_NAME));
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

Bytes write_for_slicing(Arena *arena, LLVMModuleRef module) {
    ir_each_function(function, module)
        hide_if_internal(function);
    ir_each_global(global, module)
        hide_if_internal(global);
    return write_bitcode(arena, module);
}

size_t count_module_instructions(LLVMModuleRef module) {
    size_t count = 0;
    ir_each_function(function, module)
        count += ir_count_instructions(function);
    return count;
}

Ir load_slice(Bytes bitcode, size_t index, size_t count) {
    Ir ir = ir_adopt(read_whole(bitcode));
    size_t total = count_module_instructions(ir.module), before = 0;
    ir_each_function(function, ir.module) {
        size_t size = ir_count_instructions(function);
        if (size && (before + size / 2) * count / (total + 1) != index)
            LLVMSetLinkage(function, LLVMAvailableExternallyLinkage);
        before += size;
    }
    ir_each_global(global, ir.module)
        if (index && !LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMAvailableExternallyLinkage);
    ir_run_passes(&ir, "elim-avail-extern", NULL);
    return ir;
}
