/* `dp4a` and `prmt`. Each step is a lanewise function of its own, so LLVM shares and hoists what is done to an operand
 * that several instructions use. */
#include "targets/x86/bytes.h"

#include "ir/packed.h"
#include "targets/x86/registers.h"
#include "transforms/canonicalize/native_halves.h"

#include <stdio.h>

#define SIGNS 0x80808080U

enum { MAX_DEPTH = 3, MAX_SHIFTED_RUNS = 2, MAX_NAME = 48 };

typedef struct Instruction {
    const char *name, *xmm, *ymm, *zmm;
} Instruction;

static const Instruction dot_halves = {"dot_halves", "sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"};
/* Of unsigned and signed bytes, for each half. It saturates. */
static const Instruction dot_pairs = {"dot_pairs", "ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw",
                                      "avx512.pmaddubs.w.512"};
/* Picks each byte by an index from 0 to 3, or makes it zero if the index has its sign set. */
static const Instruction pick_bytes = {"pick_bytes", "ssse3.pshuf.b.128", "avx2.pshuf.b", "avx512.pshuf.b.512"};

typedef struct Factor {
    LLVMValueRef bytes;
    bool is_signed;
} Factor;

static LLVMValueRef with(Ir *ir, LLVMOpcode opcode, LLVMValueRef a, uint32_t b) {
    return LLVMBuildBinOp(ir->builder, opcode, a, ir_int(LLVMTypeOf(a), b), "");
}

/* A quantized weight is a few bits that were masked out of a word. */
static uint32_t possible_ones(LLVMValueRef word, unsigned depth) {
    int64_t constant;
    if (ir_is_int(word, &constant))
        return (uint32_t)constant;
    LLVMOpcode opcode = ir_opcode(word);
    if (depth == MAX_DEPTH || (opcode != LLVMAnd && opcode != LLVMOr))
        return UINT32_MAX;
    uint32_t a = possible_ones(LLVMGetOperand(word, 0), depth + 1);
    uint32_t b = possible_ones(LLVMGetOperand(word, 1), depth + 1);
    return opcode == LLVMAnd ? a & b : a | b;
}

static bool is_small(Factor factor) {
    return !(possible_ones(factor.bytes, 0) & SIGNS);
}

static Factor factor_of(LLVMValueRef call, unsigned index) {
    return (Factor){LLVMGetOperand(call, index), !LLVMIsNull(LLVMGetOperand(call, 3 + index))};
}

/* The even or the odd bytes, extended to halves. */
static LLVMValueRef spread(Ir *ir, Factor factor, bool takes_odd) {
    LLVMValueRef bytes = factor.bytes, eights = ir_int(LLVMTypeOf(bytes), 0x00080008);
    if (!takes_odd && !factor.is_signed)
        return with(ir, LLVMAnd, bytes, 0x00FF00FF);
    bytes = takes_odd ? bytes : call_packed(ir, PACKED_SHL, 16, bytes, eights);
    return call_packed(ir, PACKED_SHR + factor.is_signed, 16, bytes, eights);
}

static LLVMValueRef dot_through_halves(Ir *ir, LLVMValueRef sum, Factor a, Factor b) {
    LLVMValueRef parts[2];
    for (unsigned i = 0; i < COUNT_OF(parts); i++) {
        LLVMValueRef first = spread(ir, a, i);
        parts[i] = LANEWISE(ir, dot_halves.name, first, spread(ir, b, i));
    }
    return LLVMBuildAdd(ir->builder, sum, LLVMBuildAdd(ir->builder, parts[0], parts[1], ""), "");
}

static LLVMValueRef dot_with_sse(Ir *ir, LLVMValueRef call) {
    return dot_through_halves(ir, LLVMGetOperand(call, 2), factor_of(call, 0), factor_of(call, 1));
}

/* Finds an operand that can pass for unsigned while the other passes for signed. */
static bool find_mixed_signs(LLVMValueRef call, Factor *as_unsigned, Factor *as_signed) {
    for (unsigned i = 0; i < 2; i++) {
        *as_unsigned = factor_of(call, i);
        *as_signed = factor_of(call, !i);
        if ((!as_unsigned->is_signed || is_small(*as_unsigned)) && (as_signed->is_signed || is_small(*as_signed)))
            return true;
    }
    return false;
}

static LLVMValueRef dot_with_avx2(Ir *ir, LLVMValueRef call) {
    Factor a, b;
    if (!find_mixed_signs(call, &a, &b) || !(is_small(a) || b.bytes == ir_i32(ir, 0x01010101)))
        return dot_with_sse(ir, call);
    LLVMValueRef pairs = LANEWISE(ir, dot_pairs.name, a.bytes, b.bytes);
    return LLVMBuildAdd(ir->builder, LLVMGetOperand(call, 2),
                        LANEWISE(ir, dot_halves.name, pairs, ir_i32(ir, 0x00010001)), "");
}

static bool is_dot(LLVMValueRef value) {
    return ir_callee(value) && is_lanewise(ir_callee(value), DOT_BYTES);
}

static bool is_from_block_of(LLVMValueRef value, LLVMValueRef inst) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == LLVMGetInstructionParent(inst);
}

/* With like signs one operand is shifted by 128, and the excess taken off. A chain of products has a second chain for
 * the excess. That depends only on the other operand, which is best one from outside the loop. */
static LLVMValueRef dot_with_vnni(Ir *ir, LLVMValueRef call) {
    LLVMValueRef sum = LLVMGetOperand(call, 2), excess = ir_i32(ir, 0), signs = ir_i32(ir, SIGNS);
    Factor a, b;
    if (find_mixed_signs(call, &a, &b))
        return LANEWISE(ir, DOT_BYTES, sum, a.bytes, b.bytes);
    if (ir_opcode(sum) == LLVMSub && is_dot(LLVMGetOperand(sum, 1)) && is_from_block_of(sum, call)) {
        excess = LLVMGetOperand(sum, 1);
        sum = LLVMGetOperand(sum, 0);
    }
    bool shifts_a = is_from_block_of(a.bytes, call);
    LLVMValueRef shifted = with(ir, LLVMXor, shifts_a ? a.bytes : b.bytes, SIGNS), kept = shifts_a ? b.bytes : a.bytes;
    sum = a.is_signed ? LANEWISE(ir, DOT_BYTES, sum, shifted, kept) : LANEWISE(ir, DOT_BYTES, sum, kept, shifted);
    excess = a.is_signed ? LANEWISE(ir, DOT_BYTES, excess, signs, kept) : LANEWISE(ir, DOT_BYTES, excess, kept, signs);
    return LLVMBuildSub(ir->builder, sum, excess, "");
}

/* The builtin takes a shift and a mask for each run of neighbouring bytes, and LLVM sees through those. */
static bool is_better_shifted(LLVMValueRef call) {
    int64_t control;
    if (!ir_is_int(LLVMGetOperand(call, 2), &control))
        return false;
    unsigned runs = 0;
    for (int64_t i = 0, before = -2; i < 4; before = control >> 4 * i & 7, i++) {
        int64_t byte = control >> 4 * i & 7;
        runs += !LLVMIsAConstant(LLVMGetOperand(call, byte >= 4)) && (byte != before + 1 || byte == 4);
    }
    return runs <= MAX_SHIFTED_RUNS || control & 0x8888;
}

/* CUDA's comparisons and saturating sums of bytes and halves spread each part's sign over the part. */
static LLVMValueRef spread_signs(Ir *ir, LLVMValueRef call) {
    LLVMValueRef control = LLVMGetOperand(call, 2);
    unsigned bits = control == ir_i32(ir, 0xBA98) ? 8 : control == ir_i32(ir, 0xBB99) ? 16 : 0;
    return bits ? call_packed(ir, PACKED_SIGNED_LESS, bits, LLVMGetOperand(call, 0), ir_i32(ir, 0)) : NULL;
}

static LLVMValueRef permute(Ir *ir, LLVMValueRef call) {
    if (is_better_shifted(call))
        return NULL;
    LLVMBuilderRef builder = ir->builder;
    /* Each selector goes to the low end of its byte. */
    LLVMValueRef selectors = with(ir, LLVMAnd, LLVMGetOperand(call, 2), 0xFFFF);
    selectors = with(ir, LLVMAnd, LLVMBuildOr(builder, selectors, with(ir, LLVMShl, selectors, 8), ""), 0x00FF00FF);
    selectors = LLVMBuildOr(builder, selectors, with(ir, LLVMShl, selectors, 4), "");
    LLVMValueRef indices = with(ir, LLVMAnd, selectors, 0x03030303);
    indices = LLVMBuildOr(builder, indices, with(ir, LLVMAnd, with(ir, LLVMShl, selectors, 5), SIGNS), "");
    LLVMValueRef bytes = LANEWISE(ir, pick_bytes.name, LLVMGetOperand(call, 0), indices);
    LLVMValueRef high = LANEWISE(ir, pick_bytes.name, LLVMGetOperand(call, 1), with(ir, LLVMXor, indices, SIGNS));
    bytes = LLVMBuildOr(builder, bytes, high, "");
    if (!(possible_ones(LLVMGetOperand(call, 2), 0) & 0x8888))
        return bytes;
    LLVMValueRef zero = ir_i32(ir, 0), signs = call_packed(ir, PACKED_SIGNED_LESS, 8, bytes, zero);
    LLVMValueRef wants_sign = call_packed(ir, PACKED_SIGNED_LESS, 8, with(ir, LLVMShl, selectors, 4), zero);
    LLVMValueRef change = LLVMBuildAnd(builder, LLVMBuildXor(builder, bytes, signs, ""), wants_sign, "");
    return LLVMBuildXor(builder, bytes, change, "");
}

void use_byte_instructions(Ir *ir, unsigned vector_bits) {
    replace_calls(ir, "builtin_prmt", spread_signs);
    if (vector_bits > XMM_BITS)
        replace_calls(ir, "builtin_prmt", permute);
    replace_calls(ir, "builtin_dp4a",
                  vector_bits == ZMM_BITS   ? dot_with_vnni
                  : vector_bits == YMM_BITS ? dot_with_avx2
                                            : dot_with_sse);
}

/* The instruction counts a register's bytes in sixteens. */
static LLVMValueRef add_lane_offsets(Ir *ir, LLVMValueRef indices) {
    LLVMValueRef offsets[ZMM_BITS / 32];
    for (unsigned i = 0; i < count_lanes_of(indices); i++)
        offsets[i] = ir_i32(ir, i % 4 * 0x04040404ULL);
    return LLVMBuildOr(ir->builder, indices, LLVMConstVector(offsets, count_lanes_of(indices)), "");
}

static LLVMValueRef build_register(Ir *ir, LLVMValueRef *x, const void *details) {
    const Instruction *instruction = details;
    unsigned bits = register_bits_for(ir, x[0], ZMM_BITS);
    char name[MAX_NAME];
    snprintf(name, sizeof name, "llvm.x86.%s",
             bits == ZMM_BITS   ? instruction->zmm
             : bits == YMM_BITS ? instruction->ymm
                                : instruction->xmm);
    LLVMTypeRef part = instruction == &dot_halves ? ir->i16 : ir->i8;
    LLVMValueRef first = as_vector_of(ir, x[0], part);
    LLVMValueRef second = as_vector_of(ir, instruction == &pick_bytes ? add_lane_offsets(ir, x[1]) : x[1], part);
    return ir_intrinsic(ir, name, NULL, (LLVMValueRef[]){first, second});
}

typedef struct Use {
    const Instruction *instruction;
    unsigned vector_bits;
} Use;

static LLVMValueRef build_instruction(Ir *ir, LLVMValueRef *x, const void *details) {
    const Use *use = details;
    return by_registers(ir, register_bits_for(ir, x[0], use->vector_bits), build_register, x, use->instruction);
}

static LLVMValueRef dot_without_vnni(Ir *ir, LLVMValueRef *x, const void *details) {
    (void)details;
    return dot_through_halves(ir, x[0], (Factor){x[1], false}, (Factor){x[2], true});
}

void lower_byte_instructions(Ir *ir, unsigned vector_bits) {
    static const Instruction *const all[] = {&dot_halves, &dot_pairs, &pick_bytes};
    lower_lanewise(ir, DOT_BYTES, dot_without_vnni, NULL);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        lower_lanewise(ir, all[i]->name, build_instruction, &(Use){all[i], vector_bits});
}
