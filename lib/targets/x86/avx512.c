/* AVX-512 rounds in any direction, and scales by a power of two, in one instruction. CUDA's expf() needs both. LLVM has
 * them only for whole registers, so they pass through the widener as lanewise functions. */
#include "targets/x86/avx512.h"

#include "ir/numbers.h"
#include "targets/x86/registers.h"
#include "transforms/canonicalize/native_halves.h"

typedef struct Instruction {
    const char *name, *intrinsic;
    unsigned rounding; /* As the intrinsic spells it. */
} Instruction;

static const Instruction scale = {"scale", "llvm.x86.avx512.mask.scalef.ps.512", 4};
static const Instruction fmas[] = {
    [ROUND_DOWN] = {"fma_down", "llvm.x86.avx512.vfmadd.ps.512", 9},
    [ROUND_UP] = {"fma_up", "llvm.x86.avx512.vfmadd.ps.512", 10},
    [ROUND_ZERO] = {"fma_zero", "llvm.x86.avx512.vfmadd.ps.512", 11},
};

static LLVMValueRef directed_fma(Ir *ir, LLVMValueRef call) {
    int64_t rounding;
    if (!ir_is_int(LLVMGetOperand(call, 3), &rounding) || rounding < ROUND_ZERO || rounding > ROUND_UP)
        return NULL;
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
    return call_lanewise(ir, fmas[rounding].name, operands, COUNT_OF(operands));
}

/* The instruction takes the floor of x itself. For an infinite x it ignores the NaN that the polynomial gives. */
static LLVMValueRef exponential(Ir *ir, LLVMValueRef call) {
    static const float terms[] = {EX2_TERMS};
    LLVMValueRef x = LLVMGetOperand(call, 0), sum = LLVMConstReal(ir->f32, terms[0]);
    LLVMValueRef fraction = LLVMBuildFSub(ir->builder, x, ir_intrinsic(ir, "llvm.floor", ir->f32, &x), "");
    for (size_t i = 1; i < COUNT_OF(terms); i++)
        sum = ir_intrinsic(ir, "llvm.fma", ir->f32, (LLVMValueRef[]){sum, fraction, LLVMConstReal(ir->f32, terms[i])});
    return call_lanewise(ir, scale.name, (LLVMValueRef[]){sum, x}, 2);
}

static LLVMValueRef flushing_exponential(Ir *ir, LLVMValueRef call) {
    LLVMValueRef is_tiny =
        LLVMBuildFCmp(ir->builder, LLVMRealOLT, LLVMGetOperand(call, 0), LLVMConstReal(ir->f32, -126), "");
    return LLVMBuildSelect(ir->builder, is_tiny, LLVMConstNull(ir->f32), exponential(ir, call), "");
}

void use_avx512(Ir *ir) {
    replace_calls(ir, "builtin_fma_f32", directed_fma);
    replace_calls(ir, "builtin_ex2", exponential);
    replace_calls(ir, "builtin_ex2_ftz", flushing_exponential);
}

static LLVMValueRef build_register(Ir *ir, LLVMValueRef *x, const void *details) {
    const Instruction *instruction = details;
    LLVMValueRef rounding = ir_i32(ir, instruction->rounding);
    if (instruction != &scale)
        return ir_intrinsic(ir, instruction->intrinsic, NULL, (LLVMValueRef[]){x[0], x[1], x[2], rounding});
    LLVMValueRef operands[] = {x[0], x[1], LLVMConstNull(LLVMTypeOf(x[0])), LLVMConstAllOnes(ir->i16), rounding};
    return ir_intrinsic(ir, instruction->intrinsic, NULL, operands);
}

static LLVMValueRef build_instruction(Ir *ir, LLVMValueRef *x, const void *instruction) {
    return by_registers(ir, ZMM_BITS, build_register, x, instruction);
}

void lower_avx512(Ir *ir) {
    lower_lanewise(ir, scale.name, build_instruction, &scale);
    for (Rounding rounding = ROUND_ZERO; rounding <= ROUND_UP; rounding++)
        lower_lanewise(ir, fmas[rounding].name, build_instruction, &fmas[rounding]);
}
