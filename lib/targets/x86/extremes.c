/* x86's min and max give their second operand if the two are equal or either is a NaN. Mending that takes five more
 * instructions, most of which the operands or the uses often make needless. AVX-512's `range` is right as it is, except
 * for a signalling NaN. */
#include "targets/x86/extremes.h"

#include "targets/x86/registers.h"
#include "transforms/canonicalize/native_halves.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>

enum { MAX_DEPTH = 5, RANGE_MIN = 4, RANGE_MAX = 5, CURRENT_ROUNDING = 4 };

typedef struct Extreme {
    const char *name;
    bool is_max;
    const char *scalar_range, *vector_range;
} Extreme;

static const Extreme extremes[] = {
    {"min_f32", false, "llvm.x86.avx512.mask.range.ss", "llvm.x86.avx512.mask.range.ps.512"},
    {"max_f32", true, "llvm.x86.avx512.mask.range.ss", "llvm.x86.avx512.mask.range.ps.512"},
    {"min_f64", false, "llvm.x86.avx512.mask.range.sd", "llvm.x86.avx512.mask.range.pd.512"},
    {"max_f64", true, "llvm.x86.avx512.mask.range.sd", "llvm.x86.avx512.mask.range.pd.512"},
};

static LLVMValueRef call_extreme(Ir *ir, LLVMValueRef call) {
    return LANEWISE(ir, ir_name(ir_callee(call)) + sizeof "builtin", LLVMGetOperand(call, 0), LLVMGetOperand(call, 1));
}

void use_extremes(Ir *ir) {
    static const char *const builtins[] = {"builtin_min_f32", "builtin_max_f32", "builtin_min_f64", "builtin_max_f64"};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        replace_calls(ir, builtins[i], call_extreme);
}

static const Extreme *extreme_of(LLVMValueRef value) {
    for (size_t i = 0; ir_callee(value) && i < COUNT_OF(extremes); i++)
        if (is_lanewise(ir_callee(value), extremes[i].name))
            return &extremes[i];
    return NULL;
}

/* Of a constant that is the same in all lanes; otherwise a NaN. */
static double number_of(LLVMValueRef value) {
    LLVMValueRef first =
        LLVMIsAConstant(value) && count_lanes_of(value) > 1 ? LLVMGetAggregateElement(value, 0) : value;
    for (unsigned i = 1; first != value && i < count_lanes_of(value); i++)
        if (LLVMGetAggregateElement(value, i) != first)
            return NAN;
    return first && LLVMIsAConstantFP(first) ? LLVMConstRealGetDouble(first, &(LLVMBool){false}) : NAN;
}

/* Whether it is sure to be no signalling NaN. */
static bool is_quiet(LLVMValueRef value, unsigned depth) {
    if (depth == MAX_DEPTH)
        return false;
    switch (ir_opcode(value)) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMSIToFP:
    case LLVMUIToFP: return true;
    case LLVMCall: return extreme_of(value) || ir_calls_prefix(value, "llvm.fma.");
    case LLVMPHI:
    case LLVMSelect:
    case LLVMShuffleVector:
        for (unsigned i = LLVMIsASelectInst(value) != NULL; i < (unsigned)LLVMGetNumOperands(value); i++)
            if (!is_quiet(LLVMGetOperand(value, i), depth + 1))
                return false;
        return true;
    default: return LLVMIsUndef(value) || !isnan(number_of(value));
    }
}

/* Whether it is only ever compared, so that the sign of a zero cannot show. */
static bool is_only_compared(LLVMValueRef value, unsigned depth) {
    ir_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        bool passes_on = depth < MAX_DEPTH && (extreme_of(user) || LLVMIsASelectInst(user));
        if (!LLVMIsAFCmpInst(user) && !(passes_on && is_only_compared(user, depth + 1)))
            return false;
    }
    return true;
}

typedef struct Call {
    LLVMValueRef inst;
    const Extreme *extreme;
    bool is_quiet[2], is_only_compared;
} Call;

static LLVMValueRef build_plain(Ir *ir, const Extreme *extreme, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef beats = LLVMBuildFCmp(ir->builder, extreme->is_max ? LLVMRealOGT : LLVMRealOLT, a, b, "");
    return LLVMBuildSelect(ir->builder, beats, a, b, "");
}

static LLVMValueRef build_mended(Ir *ir, const Call *call, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef result = build_plain(ir, call->extreme, a, b);
    if (!call->is_only_compared) {
        bool is_single = ir_size_of(ir, LLVMTypeOf(a)) == sizeof(float) * count_lanes_of(a);
        LLVMTypeRef bits = with_lanes_of(a, is_single ? ir->i32 : ir->i64);
        LLVMValueRef tie =
            LLVMBuildBinOp(builder, call->extreme->is_max ? LLVMAnd : LLVMOr, LLVMBuildBitCast(builder, a, bits, ""),
                           LLVMBuildBitCast(builder, b, bits, ""), "");
        result = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, a, b, ""),
                                 LLVMBuildBitCast(builder, tie, LLVMTypeOf(a), ""), result, "");
    }
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, b, b, ""), a, result, "");
}

static LLVMValueRef build_vector_range(Ir *ir, LLVMValueRef *x, const void *details) {
    const Extreme *extreme = details;
    LLVMValueRef operands[] = {x[0],
                               x[1],
                               ir_i32(ir, extreme->is_max ? RANGE_MAX : RANGE_MIN),
                               LLVMConstNull(LLVMTypeOf(x[0])),
                               LLVMConstAllOnes(LLVMIntTypeInContext(ir->context, count_lanes_of(x[0]))),
                               ir_i32(ir, CURRENT_ROUNDING)};
    return ir_intrinsic(ir, extreme->vector_range, NULL, operands);
}

static LLVMValueRef build_scalar_range(Ir *ir, LLVMValueRef *x, const Extreme *extreme) {
    LLVMTypeRef type = LLVMVectorType(LLVMTypeOf(x[0]), XMM_BITS / 8 / (unsigned)ir_size_of(ir, LLVMTypeOf(x[0])));
    LLVMValueRef first = ir_i32(ir, 0);
    LLVMValueRef operands[] = {NULL,
                               NULL,
                               LLVMConstNull(type),
                               LLVMConstAllOnes(ir->i8),
                               ir_i32(ir, extreme->is_max ? RANGE_MAX : RANGE_MIN),
                               ir_i32(ir, CURRENT_ROUNDING)};
    for (unsigned i = 0; i < 2; i++)
        operands[i] = LLVMBuildInsertElement(ir->builder, LLVMGetPoison(type), x[i], first, "");
    return LLVMBuildExtractElement(ir->builder, ir_intrinsic(ir, extreme->scalar_range, NULL, operands), first, "");
}

static LLVMValueRef build_extreme(Ir *ir, const Call *call, bool has_range) {
    LLVMValueRef x[] = {LLVMGetOperand(call->inst, 0), LLVMGetOperand(call->inst, 1), NULL};
    for (unsigned side = 0; side < 2; side++) {
        double bound = number_of(x[side]);
        if (!isnan(bound) && (bound != 0 || !signbit(bound) == call->extreme->is_max || call->is_only_compared))
            return build_plain(ir, call->extreme, x[!side], x[side]);
    }
    if (!has_range)
        return build_mended(ir, call, x[0], x[1]);
    for (unsigned side = 0; side < 2; side++)
        if (!call->is_quiet[side])
            x[side] = ir_intrinsic(ir, "llvm.canonicalize", LLVMTypeOf(x[side]), &x[side]);
    return count_lanes_of(x[0]) == 1 ? build_scalar_range(ir, x, call->extreme)
                                     : by_registers(ir, ZMM_BITS, build_vector_range, x, call->extreme);
}

static Call describe_call(LLVMValueRef inst) {
    return (Call){inst,
                  extreme_of(inst),
                  {is_quiet(LLVMGetOperand(inst, 0), 0), is_quiet(LLVMGetOperand(inst, 1), 0)},
                  is_only_compared(inst, 0)};
}

void lower_extremes(Ir *ir, bool has_range) {
    Arena arena = {0};
    Vec(Call) calls = {0};
    ir_each_function(function, ir->module) {
        ir_each_use(use, function)
            if (extreme_of(LLVMGetUser(use)))
                vec_push(&arena, &calls, describe_call(LLVMGetUser(use)));
    }
    vec_each(call, &calls) {
        LLVMPositionBuilderBefore(ir->builder, call->inst);
        LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call->inst));
        ir_replace(call->inst, build_extreme(ir, call, has_range));
    }
    arena_free(&arena);
}
