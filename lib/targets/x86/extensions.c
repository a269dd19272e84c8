/* Neighbouring operations share one test, and what lies between them is copied.
 *
 *     s = dot_bytes(r, a, b)          if (VNNI) { s1 = vpdpbusd r, a, b;    c1 = load p;  t1 = vpdpbusd s1, a, c1 }
 *     c = load p                =>    else      { s2 = dot_bytes(r, a, b);  c2 = load p;  t2 = dot_bytes(s2, a, c2) }
 *     t = dot_bytes(s, a, c)          t = phi t1, t2
 *
 * The instructions are inline assembly, since LLVM would use a feature that it was told of anywhere in the function. */
#include "targets/x86/extensions.h"

#include "common/support/map.h"
#include "common/support/text.h"
#include "ir/flow.h"
#include "targets/x86/bytes.h"
#include "targets/x86/registers.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_GAP = 12 }; /* Instructions. */

typedef struct Instruction {
    OcelotExtension extension;
    const char *text, *constraints;
} Instruction;

static const Instruction byte_products = {OCELOT_BYTE_PRODUCTS, "vpdpbusd $3, $2, $0", "=v,0,v,v"};
static const Instruction bf16_products = {OCELOT_BF16_PRODUCTS, "vdpbf16ps $3, $2, $0", "=v,0,v,v"};
static const Instruction count_words = {OCELOT_BIT_COUNTS, "vpopcntd $1, $0", "=v,v"};
static const Instruction count_longs = {OCELOT_BIT_COUNTS, "vpopcntq $1, $0", "=v,v"};

LLVMValueRef has_extension(Ir *ir, OcelotExtension extension) {
    static const char NAME[] = "ocelot_rt_extensions";
    LLVMValueRef variable = LLVMGetNamedGlobal(ir->module, NAME) ?: LLVMAddGlobal(ir->module, ir->i32, NAME);
    LLVMValueRef all = LLVMBuildLoad2(ir->builder, ir->i32, variable, "extensions");
    ir_mark_invariant(all);
    return LLVMBuildIsNotNull(ir->builder, LLVMBuildAnd(ir->builder, all, ir_i32(ir, extension), ""), "");
}

/* It claims side effects, or the back end might hoist it above the test. */
static LLVMValueRef call_assembly(Ir *ir, LLVMValueRef *x, const void *details) {
    const Instruction *instruction = details;
    LLVMTypeRef types[MAX_LANEWISE_OPERANDS];
    unsigned count = 0;
    for (; x[count]; count++)
        types[count] = LLVMTypeOf(x[count]);
    LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(x[0]), types, count, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, instruction->text, strlen(instruction->text), instruction->constraints,
                                         strlen(instruction->constraints), true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(ir->builder, type, code, x, count, "");
    ir_add_call_attribute(call, "memory", IR_MEMORY_NONE);
    ir_add_call_attribute(call, "nounwind", 0);
    ir_add_call_attribute(call, "willreturn", 0);
    return call;
}

static LLVMValueRef build(Ir *ir, const Instruction *instruction, LLVMValueRef *x) {
    return by_registers(ir, register_bits_for(ir, x[0], ZMM_BITS), call_assembly, x, instruction);
}

LLVMValueRef build_dot_product(Ir *ir, OcelotExtension extension, LLVMValueRef sum, LLVMValueRef a, LLVMValueRef b) {
    return build(ir, extension == OCELOT_BYTE_PRODUCTS ? &byte_products : &bf16_products,
                 (LLVMValueRef[]){sum, a, b, NULL});
}

static const Instruction *instruction_for(LLVMValueRef inst) {
    LLVMValueRef callee = ir_callee(inst);
    if (callee && is_lanewise(callee, DOT_BYTES))
        return &byte_products;
    if (!ir_calls_prefix(inst, "llvm.ctpop.v"))
        return NULL;
    return text_ends_with(ir_name(callee), "i32")   ? &count_words
           : text_ends_with(ir_name(callee), "i64") ? &count_longs
                                                    : NULL;
}

static LLVMValueRef last_of_run(LLVMValueRef first) {
    LLVMValueRef last = first, inst = first;
    for (unsigned gap = 0; gap <= MAX_GAP && (inst = LLVMGetNextInstruction(inst)); gap++) {
        const Instruction *instruction = instruction_for(inst);
        if (instruction && instruction->extension != instruction_for(first)->extension)
            break;
        if (instruction) {
            last = inst;
            gap = 0;
        }
    }
    return last;
}

/* Returns the copy of each instruction from `first` up to `end`. */
static Map copy_run(Arena *arena, Ir *ir, LLVMValueRef first, LLVMValueRef end, bool uses_extension) {
    Map copies = {0};
    for (LLVMValueRef inst = first; inst != end; inst = LLVMGetNextInstruction(inst)) {
        LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(inst));
        LLVMValueRef copy = ir_copy(ir, inst), x[MAX_LANEWISE_OPERANDS + 1] = {0};
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
            LLVMSetOperand(copy, i, map_get(&copies, LLVMGetOperand(inst, i)) ?: LLVMGetOperand(inst, i));
        if (uses_extension && instruction_for(inst)) {
            for (unsigned i = 0; i < LLVMGetNumArgOperands(inst); i++)
                x[i] = LLVMGetOperand(copy, i);
            LLVMInstructionEraseFromParent(copy);
            copy = build(ir, instruction_for(inst), x);
        }
        map_put(arena, &copies, inst, copy);
    }
    return copies;
}

static void version_run(Ir *ir, LLVMValueRef first, LLVMValueRef end) {
    Arena arena = {0};
    LLVMBasicBlockRef join = LLVMGetInstructionParent(first);
    ir_split_head(ir, first);
    LLVMBasicBlockRef arms[] = {ir_next_block(ir, "extended"), ir_next_block(ir, "plain")};
    LLVMValueRef test = has_extension(ir, instruction_for(first)->extension);
    ir_set_odds(ir, LLVMBuildCondBr(ir->builder, test, arms[0], arms[1]), ODDS_LIKELY);
    Map copies[COUNT_OF(arms)];
    for (size_t i = 0; i < COUNT_OF(arms); i++) {
        LLVMPositionBuilderAtEnd(ir->builder, arms[i]);
        copies[i] = copy_run(&arena, ir, first, end, i == 0);
        LLVMBuildBr(ir->builder, join);
    }
    for (LLVMValueRef inst; (inst = LLVMGetPreviousInstruction(end)) && !LLVMIsAPHINode(inst);) {
        LLVMValueRef phi = NULL;
        if (LLVMGetFirstUse(inst)) {
            LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction(join));
            phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(inst), "");
            LLVMAddIncoming(phi, (LLVMValueRef[]){map_get(&copies[0], inst), map_get(&copies[1], inst)}, arms, 2);
        }
        ir_replace(inst, phi);
    }
    arena_free(&arena);
}

/* The new blocks come before the rest of the old one. */
static void version_runs(Ir *ir, LLVMBasicBlockRef block) {
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block), next; inst; inst = next) {
        next = LLVMGetNextInstruction(instruction_for(inst) ? last_of_run(inst) : inst);
        if (instruction_for(inst))
            version_run(ir, inst, next);
    }
}

void use_extensions(Ir *ir) {
    ir_each_function(function, ir->module) {
        if (ir_has_attribute(function, "optnone"))
            continue;
        ir_each_block(block, function)
            version_runs(ir, block);
    }
}
