/* Removes the steps of `.ftz` that cannot change their number. They cost several times the arithmetic itself.
 *
 *     s = fma(flush(half), flush(sitofp n), flush(sum))    =>    s = fma(half, sitofp n, sum)
 *
 * A half is a multiple of 2^-24, and an integer of 1. Sums and products of such multiples are multiples too, however
 * they round, and no multiple of 2^-126 is subnormal. Preserves the CFG. */
#include "transforms/canonicalize/arithmetic/flushes.h"

#include "common/support/map.h"
#include "transforms/canonicalize/nans.h"

#include <math.h>

/* A number is a multiple of 2 to the minus this. The two greatest values say less. */
typedef uintptr_t Places;
enum { MOST_PLACES = 126, NOT_SUBNORMAL, ANY_NUMBER };
enum { EXACT_ROUNDS = 3 }; /* What still grows after so many is fed back by a loop. */

static Places greater(Places a, Places b) {
    return a > b ? a : b;
}

static Places of_result(Places places) {
    return places > MOST_PLACES ? ANY_NUMBER : places;
}

static Places of_constant(double number) {
    if (fpclassify((float)number) == FP_SUBNORMAL)
        return ANY_NUMBER;
    Places places = 0;
    while (isfinite(number) && places <= MOST_PLACES && ldexp(number, (int)places) != trunc(ldexp(number, (int)places)))
        places++;
    return places;
}

/* A register of 32 bits may hold a float. */
static Places places_of(const Ir *ir, const Map *known, LLVMValueRef value) {
    if (LLVMTypeOf(value) != ir->f32 && LLVMTypeOf(value) != ir->i32)
        return ANY_NUMBER;
    if (LLVMIsAConstantInt(value))
        value = LLVMConstBitCast(value, ir->f32);
    if (LLVMIsAConstantFP(value))
        return of_constant(LLVMConstRealGetDouble(value, &(LLVMBool){false}));
    return LLVMIsAInstruction(value) ? (Places)map_get(known, value) : ANY_NUMBER;
}

static Places of_operands(const Ir *ir, const Map *known, LLVMValueRef inst, unsigned first, unsigned end) {
    Places places = 0;
    for (unsigned i = first; i < end; i++)
        places = greater(places, places_of(ir, known, LLVMGetOperand(inst, i)));
    return places;
}

static Places of_product(const Ir *ir, const Map *known, LLVMValueRef inst) {
    return of_result(of_operands(ir, known, inst, 0, 1) + of_operands(ir, known, inst, 1, 2));
}

static Places of_decoded(LLVMValueRef call) {
    int64_t exponent_bits, fraction_bits;
    if (!ir_is_int(LLVMGetOperand(call, 1), &exponent_bits) || !ir_is_int(LLVMGetOperand(call, 2), &fraction_bits))
        return ANY_NUMBER;
    return of_result((Places)((1LL << (exponent_bits - 1)) - 2 + fraction_bits));
}

static bool is_flush(LLVMValueRef inst) {
    return ir_calls_prefix(inst, "builtin_flush");
}

static Places of_call(const Ir *ir, const Map *known, LLVMValueRef call) {
    if (is_flush(call))
        return min_size(of_operands(ir, known, call, 0, 1), NOT_SUBNORMAL);
    if (ir_calls_prefix(call, "builtin_ex2_ftz"))
        return NOT_SUBNORMAL;
    if (ir_calls_prefix(call, "builtin_decode"))
        return of_decoded(call);
    if (ir_calls_prefix(call, "llvm.fma."))
        return of_result(greater(of_product(ir, known, call), of_operands(ir, known, call, 2, 3)));
    if (ir_calls_prefix(call, "builtin_min_") || ir_calls_prefix(call, "builtin_max_"))
        return of_operands(ir, known, call, 0, 2);
    bool keeps_size =
        ir_calls_prefix(call, "llvm.fabs.") || ir_calls_prefix(call, "llvm.copysign.") || canonicalizes_nan(call);
    return keeps_size ? of_operands(ir, known, call, 0, 1) : ANY_NUMBER;
}

static Places of_inst(const Ir *ir, const Map *known, LLVMValueRef inst) {
    switch (ir_opcode(inst)) {
    case LLVMSIToFP:
    case LLVMUIToFP: return 0;
    case LLVMBitCast:
    case LLVMFNeg: return of_operands(ir, known, inst, 0, 1);
    case LLVMSelect: return of_operands(ir, known, inst, 1, 3);
    case LLVMPHI: return of_operands(ir, known, inst, 0, LLVMCountIncoming(inst));
    case LLVMFAdd:
    case LLVMFSub: return of_result(of_operands(ir, known, inst, 0, 2));
    case LLVMFMul: return of_product(ir, known, inst);
    case LLVMCall: return of_call(ir, known, inst);
    default: return ANY_NUMBER;
    }
}

/* Starts from the hope that all are integers. */
static Map find_places(Arena *arena, const Ir *ir, LLVMValueRef function) {
    Map known = {0};
    for (unsigned round = 0, changes = 1; changes; round++) {
        changes = 0;
        ir_each_inst_in_function(inst, function) {
            Places old = places_of(ir, &known, inst), places = old == ANY_NUMBER ? old : of_inst(ir, &known, inst);
            if (places <= old)
                continue;
            map_put(arena, &known, inst, (void *)(round < EXACT_ROUNDS ? places : greater(places, NOT_SUBNORMAL)));
            changes++;
        }
    }
    return known;
}

/* A result may round up to the least normal number and still be flushed, so that takes more than being normal. */
static bool is_needless(const Ir *ir, const Map *known, LLVMValueRef flush) {
    Places most = ir_calls_prefix(flush, "builtin_flush_result") ? MOST_PLACES : NOT_SUBNORMAL;
    return of_operands(ir, known, flush, 0, 1) <= most;
}

void remove_needless_flushes(Ir *ir, LLVMValueRef function) {
    Arena arena = {0};
    ValueVec flushes = {0}, needless = {0};
    ir_each_inst_in_function(inst, function)
        if (is_flush(inst))
            vec_push(&arena, &flushes, inst);
    Map known = flushes.count ? find_places(&arena, ir, function) : (Map){0};
    vec_each(flush, &flushes)
        if (is_needless(ir, &known, *flush))
            vec_push(&arena, &needless, *flush);
    vec_each(flush, &needless)
        ir_replace(*flush, LLVMGetOperand(*flush, 0));
    arena_free(&arena);
}
