/* AVX-512 rounds in any direction, and scales by a power of two, in one instruction. CUDA's expf() needs both. LLVM has
 * them only for whole registers, so they pass through the widener as lanewise functions. */
#include "targets/x86/avx512.h"

#include "ir/numbers.h"
#include "targets/x86/registers.h"
#include "transforms/canonicalize/nans.h"
#include "transforms/canonicalize/native_halves.h"

enum { CURRENT_ROUNDING = 4 };

typedef struct Instruction {
    const char *name, *intrinsic;
    unsigned rounding; /* As the intrinsic spells it. */
} Instruction;

static const Instruction scale = {"scale", "llvm.x86.avx512.mask.scalef.ps.512", CURRENT_ROUNDING};
static const Instruction fmas[] = {
    [ROUND_DOWN] = {"fma_down", "llvm.x86.avx512.vfmadd.ps.512", 9},
    [ROUND_UP] = {"fma_up", "llvm.x86.avx512.vfmadd.ps.512", 10},
    [ROUND_ZERO] = {"fma_zero", "llvm.x86.avx512.vfmadd.ps.512", 11},
};

/* NULL unless the mode is one of a direction. */
static LLVMValueRef round_fma(Ir *ir, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c, LLVMValueRef mode) {
    int64_t rounding;
    if (!ir_is_int(mode, &rounding) || rounding < ROUND_ZERO || rounding > ROUND_UP)
        return NULL;
    return LANEWISE(ir, fmas[rounding].name, a, b, c);
}

static LLVMValueRef directed_fma(Ir *ir, LLVMValueRef call) {
    return round_fma(ir, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2),
                     LLVMGetOperand(call, 3));
}

static LLVMValueRef directed_sum(Ir *ir, LLVMValueRef call) {
    return round_fma(ir, LLVMGetOperand(call, 0), LLVMConstReal(ir->f32, 1), LLVMGetOperand(call, 1),
                     LLVMGetOperand(call, 2));
}

/* It adds the zero that keeps the sign of either zero. */
static LLVMValueRef directed_product(Ir *ir, LLVMValueRef call) {
    LLVMValueRef mode = LLVMGetOperand(call, 2),
                 zero = LLVMConstReal(ir->f32, mode == ir_i32(ir, ROUND_DOWN) ? 0.0 : -0.0);
    return round_fma(ir, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), zero, mode);
}

/* Rounds to odd. Of the results on either side of an inexact one, just one is odd. */
static LLVMValueRef narrow_fma(Ir *ir, LLVMValueRef call) {
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
    LLVMValueRef down = call_lanewise(ir, fmas[ROUND_DOWN].name, operands, COUNT_OF(operands));
    LLVMValueRef up = call_lanewise(ir, fmas[ROUND_UP].name, operands, COUNT_OF(operands));
    LLVMValueRef last_bit =
        LLVMBuildAnd(ir->builder, LLVMBuildBitCast(ir->builder, down, ir->i32, ""), ir_i32(ir, 1), "");
    return LLVMBuildSelect(ir->builder, LLVMBuildIsNull(ir->builder, last_bit, ""), up, down, "");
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
    replace_calls(ir, "builtin_add_f32", directed_sum);
    replace_calls(ir, "builtin_multiply_f32", directed_product);
    replace_calls(ir, "builtin_fma_f16", narrow_fma);
    replace_calls(ir, "builtin_fma_bf16", narrow_fma);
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

/* The table has a digit for each class of number. A 0, for both kinds of NaN, picks the first operand. */
static LLVMValueRef fix_up_nans(Ir *ir, LLVMValueRef *x, const void *details) {
    (void)details;
    LLVMTypeRef words = with_lanes_of(x[0], ir->i32);
    LLVMValueRef nans = LLVMConstBitCast(ir_int(words, INT32_MAX), LLVMTypeOf(x[0]));
    LLVMValueRef operands[] = {
        nans, x[0], ir_int(words, 0x11111100), ir_i32(ir, 0), LLVMConstAllOnes(ir->i16), ir_i32(ir, CURRENT_ROUNDING)};
    return ir_intrinsic(ir, "llvm.x86.avx512.mask.fixupimm.ps.512", NULL, operands);
}

static LLVMValueRef settle(Ir *ir, LLVMValueRef *x, const void *details) {
    return register_bits_for(ir, x[0], ZMM_BITS) == ZMM_BITS ? by_registers(ir, ZMM_BITS, fix_up_nans, x, details)
                                                             : build_canonical_nan(ir, x[0]);
}

/* One permutation takes the low or the high words of two registers, where truncation takes three or five instructions.
 * CUDA's maths in f64 does that all the time. The back end has a better way for the high half of a product. */
static void permute_words(Ir *ir, LLVMValueRef truncation) {
    LLVMValueRef longs = LLVMGetOperand(truncation, 0), order[MAX_LANES];
    unsigned lanes = count_lanes_of(longs);
    if (lanes < ZMM_BITS / 32 || lanes > MAX_LANES || LLVMTypeOf(longs) != with_lanes_of(longs, ir->i64) ||
        LLVMTypeOf(truncation) != with_lanes_of(longs, ir->i32))
        return;
    bool is_high = ir_opcode(longs) == LLVMLShr && LLVMGetOperand(longs, 1) == ir_int(LLVMTypeOf(longs), 32);
    longs = is_high ? LLVMGetOperand(longs, 0) : longs;
    if (ir_opcode(longs) == LLVMMul)
        return;
    for (unsigned i = 0; i < lanes; i++)
        order[i] = ir_i32(ir, 2 * i + is_high);
    LLVMPositionBuilderBefore(ir->builder, truncation);
    LLVMValueRef words = as_vector_of(ir, longs, ir->i32);
    ir_replace(truncation, LLVMBuildShuffleVector(ir->builder, words, LLVMGetPoison(LLVMTypeOf(words)),
                                                  LLVMConstVector(order, lanes), ""));
}

void select_avx512(Ir *ir) {
    lower_lanewise(ir, SETTLE_F32, settle, NULL);
    ir_each_function(function, ir->module) {
        ir_each_inst_in_function(inst, function)
            if (ir_opcode(inst) == LLVMTrunc)
                permute_words(ir, inst);
    }
}
