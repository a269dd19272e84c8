/* Hands an f16 or bf16 from one operation to the next as an f32, through registers that pack two, selects and phis.
 *
 *     p = join(encode x, encode y);  q = phi p, ...;  u = decode(low half of q)    =>    u = phi round(x), ...
 *
 * Whatever else looks at the packed bits still gets them. Preserves the CFG. */
#include "transforms/canonicalize/arithmetic/unpacked_halves.h"

#include "common/support/map.h"
#include "ir/flow.h"
#include "ir/numbers.h"

enum { HALF_BITS = 16, MAX_HALVES = 4, MAX_DEPTH = 3, BF16_FRACTION_BITS = 7 };

/* Sixteen bits of an integer. They are zeros if there is no value. */
typedef struct Field {
    LLVMValueRef value;
    unsigned shift;
} Field;

/* The f32 for each field of a value, read as f16 and as bf16. */
typedef struct Numbers {
    LLVMValueRef of[MAX_HALVES][2];
} Numbers;

typedef struct Unpacked {
    Field field;
    LLVMValueRef decoding; /* A call that names the format. */
    LLVMValueRef number;
} Unpacked;

typedef struct Unpacker {
    Arena arena;
    Ir *ir;
    Map may_hold_result; /* Encodings, and all that moves their bits. */
    Map numbers;
    Vec(Unpacked) phis;
} Unpacker;

static bool calls(LLVMValueRef value, const char *builtin) {
    return ir_calls_prefix(value, builtin);
}

static int64_t constant_operand(LLVMValueRef inst, unsigned index) {
    int64_t constant;
    return ir_is_int(LLVMGetOperand(inst, index), &constant) ? constant : -1;
}

/* For an encoding or a decoding. */
static bool is_for_16_bits(LLVMValueRef call) {
    return 1 + constant_operand(call, 1) + constant_operand(call, 2) == HALF_BITS;
}

static bool is_for_bf16(LLVMValueRef call) {
    return constant_operand(call, 2) == BF16_FRACTION_BITS;
}

static bool has_format_of(LLVMValueRef call, const char *builtin, LLVMValueRef model) {
    return calls(call, builtin) && is_for_16_bits(call) && is_for_bf16(call) == is_for_bf16(model);
}

static bool is_short_integer(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) % HALF_BITS == 0 &&
           LLVMGetIntTypeWidth(type) <= MAX_HALVES * HALF_BITS;
}

static bool moves_bits(LLVMValueRef inst) {
    LLVMOpcode opcode = ir_opcode(inst);
    return is_short_integer(inst) &&
           (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMOr ||
            opcode == LLVMSelect || opcode == LLVMPHI);
}

static void find_results(Unpacker *u, LLVMValueRef function) {
    ValueVec work = {0};
    ir_each_inst_in_function(inst, function) {
        if (calls(inst, "builtin_encode") && is_for_16_bits(inst)) {
            map_put(&u->arena, &u->may_hold_result, inst, inst);
            vec_push(&u->arena, &work, inst);
        }
    }
    for (size_t i = 0; i < work.count; i++) {
        ir_each_use(use, work.items[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            if (moves_bits(user) && !map_get(&u->may_hold_result, user)) {
                map_put(&u->arena, &u->may_hold_result, user, user);
                vec_push(&u->arena, &work, user);
            }
        }
    }
}

/* Follows a field back through what packs and unpacks registers. Of the ways to join, it knows only translation's. */
static Field trace(LLVMValueRef value, int64_t shift) {
    if (shift < 0 || shift >= LLVMGetIntTypeWidth(LLVMTypeOf(value)))
        return (Field){0};
    Field itself = {value, (unsigned)shift};
    if (!moves_bits(value) || !is_short_integer(LLVMGetOperand(value, 0)))
        return itself;
    LLVMValueRef first = LLVMGetOperand(value, 0);
    switch (ir_opcode(value)) {
    case LLVMTrunc:
    case LLVMZExt: return trace(first, shift);
    case LLVMShl:
    case LLVMLShr: {
        int64_t amount = constant_operand(value, 1);
        return amount < 0 || amount % HALF_BITS
                   ? itself
                   : trace(first, shift + (ir_opcode(value) == LLVMShl ? -amount : amount));
    }
    case LLVMOr: {
        LLVMValueRef second = LLVMGetOperand(value, 1);
        if (ir_opcode(second) != LLVMShl || ir_opcode(LLVMGetOperand(second, 0)) != LLVMZExt)
            return itself;
        Field a = trace(first, shift), b = trace(second, shift);
        return !a.value ? b : !b.value ? a : itself;
    }
    default: return itself;
    }
}

static LLVMValueRef decode_here(Ir *ir, Field field, LLVMValueRef decoding) {
    LLVMValueRef bits = field.value ?: ir_i32(ir, 0);
    if (field.shift)
        bits = LLVMBuildLShr(ir->builder, bits, ir_int(LLVMTypeOf(bits), field.shift), "");
    bits = LLVMBuildZExt(ir->builder, LLVMBuildTruncOrBitCast(ir->builder, bits, ir->i16, ""), ir->i32, "");
    LLVMValueRef copy = ir_copy(ir, decoding);
    LLVMSetOperand(copy, 0, bits);
    return copy;
}

/* Whether rounding cannot change it. */
static bool is_exact(LLVMValueRef number, LLVMValueRef decoding, unsigned depth) {
    if (calls(number, "builtin_decode"))
        return constant_operand(number, 1) <= constant_operand(decoding, 1) &&
               constant_operand(number, 2) <= constant_operand(decoding, 2);
    if (depth == MAX_DEPTH)
        return false;
    if (ir_opcode(number) == LLVMFNeg || calls(number, "llvm.fabs."))
        return is_exact(LLVMGetOperand(number, 0), decoding, depth + 1);
    return (calls(number, "builtin_min_f32") || calls(number, "builtin_max_f32")) &&
           is_exact(LLVMGetOperand(number, 0), decoding, depth + 1) &&
           is_exact(LLVMGetOperand(number, 1), decoding, depth + 1);
}

/* Arithmetic on bf16 gives only NaNs whose low half is zero, which rounding leaves as they are. */
static bool has_short_nans(LLVMValueRef number, LLVMValueRef decoding) {
    LLVMOpcode opcode = ir_opcode(number);
    if (opcode != LLVMFAdd && opcode != LLVMFSub && opcode != LLVMFMul)
        return calls(number, "builtin_fma_bf16");
    return has_format_of(LLVMGetOperand(number, 0), "builtin_decode", decoding) &&
           has_format_of(LLVMGetOperand(number, 1), "builtin_decode", decoding);
}

static LLVMValueRef round_to_bf16(Ir *ir, LLVMValueRef number, bool needs_nan_test) {
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef bits = LLVMBuildBitCast(builder, number, ir->i32, "");
    LLVMValueRef is_odd =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, bits, ir_i32(ir, HALF_BITS), ""), ir_i32(ir, 1), "");
    bits = LLVMBuildAdd(builder, LLVMBuildAdd(builder, bits, ir_i32(ir, INT16_MAX), ""), is_odd, "");
    bits = LLVMBuildAnd(builder, bits, ir_i32(ir, 0xFFFF0000), "");
    if (needs_nan_test)
        bits = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, number, number, ""), ir_i32(ir, 0x7FFF0000),
                               bits, "");
    return LLVMBuildBitCast(builder, bits, ir->f32, "");
}

/* A target that converts f16 knows a decoding that follows an encoding at once. */
static LLVMValueRef round_result(Ir *ir, LLVMValueRef encoding, LLVMValueRef decoding) {
    LLVMValueRef number = LLVMGetOperand(encoding, 0);
    bool may_be_infinite = LLVMIsNull(LLVMGetOperand(encoding, 4));
    if (may_be_infinite && is_exact(number, decoding, 0))
        return number;
    ir_position_after(ir, encoding);
    if (may_be_infinite && is_for_bf16(encoding) && constant_operand(encoding, 3) == ROUND_NEAREST)
        return round_to_bf16(ir, number, !has_short_nans(number, decoding));
    LLVMValueRef copy = ir_copy(ir, decoding);
    LLVMSetOperand(copy, 0, encoding);
    return copy;
}

static LLVMValueRef number_before(Unpacker *u, LLVMValueRef place, Field field, LLVMValueRef decoding);

static LLVMValueRef build_number(Unpacker *u, Field field, LLVMValueRef decoding) {
    Ir *ir = u->ir;
    LLVMValueRef value = field.value, arms[2];
    if (LLVMIsACallInst(value))
        return round_result(ir, value, decoding);
    if (LLVMIsAPHINode(value)) {
        LLVMPositionBuilderBefore(ir->builder, value);
        LLVMValueRef phi = LLVMBuildPhi(ir->builder, ir->f32, "");
        vec_push(&u->arena, &u->phis, ((Unpacked){field, decoding, phi}));
        return phi;
    }
    for (unsigned i = 0; i < COUNT_OF(arms); i++)
        arms[i] = number_before(u, value, trace(LLVMGetOperand(value, 1 + i), field.shift), decoding);
    LLVMPositionBuilderBefore(ir->builder, value);
    return LLVMBuildSelect(ir->builder, LLVMGetOperand(value, 0), arms[0], arms[1], "");
}

/* NULL if the field can only be decoded. */
static LLVMValueRef find_number(Unpacker *u, Field field, LLVMValueRef decoding) {
    LLVMValueRef value = field.value;
    if (!value || !map_get(&u->may_hold_result, value) ||
        !(LLVMIsAPHINode(value) || LLVMIsASelectInst(value) ||
          (has_format_of(value, "builtin_encode", decoding) && !field.shift)))
        return NULL;
    if (!map_get(&u->numbers, value))
        map_put(&u->arena, &u->numbers, value, arena_new(&u->arena, Numbers));
    Numbers *numbers = map_get(&u->numbers, value);
    LLVMValueRef *number = &numbers->of[field.shift / HALF_BITS][is_for_bf16(decoding)];
    return *number = *number ?: build_number(u, field, decoding);
}

static LLVMValueRef number_before(Unpacker *u, LLVMValueRef place, Field field, LLVMValueRef decoding) {
    LLVMValueRef number = find_number(u, field, decoding);
    LLVMPositionBuilderBefore(u->ir->builder, place);
    return number ?: decode_here(u->ir, field, decoding);
}

static void fill_phi(Unpacker *u, Unpacked phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi.field.value); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi.field.value, i);
        Field field = trace(LLVMGetIncomingValue(phi.field.value, i), phi.field.shift);
        /* All of a phi's entries for one block must be the same value. */
        LLVMValueRef number =
            ir_incoming(phi.number, from) ?: number_before(u, LLVMGetBasicBlockTerminator(from), field, phi.decoding);
        LLVMAddIncoming(phi.number, &number, &from, 1);
    }
}

void keep_halves_unpacked(Ir *ir, LLVMValueRef function) {
    if (!LLVMGetNamedFunction(ir->module, "builtin_encode"))
        return;
    Unpacker u = {.ir = ir};
    find_results(&u, function);
    Vec(Unpacked) decodings = {0};
    BlockVec blocks = reachable_blocks(&u.arena, LLVMGetEntryBasicBlock(function));
    vec_each(block, &blocks)
        ir_each_inst(inst, *block) {
            if (calls(inst, "builtin_decode") && is_for_16_bits(inst))
                vec_push(&u.arena, &decodings, ((Unpacked){trace(LLVMGetOperand(inst, 0), 0), .decoding = inst}));
        }
    vec_each(decoding, &decodings)
        decoding->number = find_number(&u, decoding->field, decoding->decoding);
    for (size_t i = 0; i < u.phis.count; i++)
        fill_phi(&u, u.phis.items[i]);
    /* Only now, since the tests above look at the decodings. They are left dead. */
    vec_each(decoding, &decodings)
        if (decoding->number)
            LLVMReplaceAllUsesWith(decoding->decoding, decoding->number);
    arena_free(&u.arena);
}
