/* The pattern of one instruction's result, given those of its operands.
 *
 * Sums and constant factors keep the classes. An operation on bits keeps them as far as the offsets stay within the
 * bases' low zeros. Any operation at all has a pattern once the classes are split so that their lanes are equal. */
#include "transforms/analysis/patterns.h"

#define each_lane(lane, pattern) for (unsigned lane = 0; lane < (pattern)->lanes; lane++)

/* Beyond this a bound is of no use, and sums of bounds could overflow. */
static const uint64_t MAX_BOUND = 1ULL << 61;
enum { MAX_KEPT_ZEROS = 16, SHARED_DISTANCE_BITS = 24 };

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static uint64_t low_bits(unsigned count) {
    return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static unsigned zeros_of(uint64_t value) {
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

/* All ones, up to the value's highest. */
static uint64_t smeared(uint64_t value) {
    return value ? UINT64_MAX >> __builtin_clzll(value) : 0;
}

int64_t wrapped(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static uint64_t bounded_sum(uint64_t a, uint64_t b) {
    return a < MAX_BOUND && b < MAX_BOUND ? a + b : UNBOUNDED;
}

static uint64_t bounded_product(uint64_t a, uint64_t b) {
    return a < MAX_BOUND && b < MAX_BOUND / (a + 1) ? a * b : UNBOUNDED;
}

int64_t distance_from_leader(const Pattern *pattern, unsigned lane) {
    return wrapped((uint64_t)pattern->offsets[lane] - (uint64_t)pattern->offsets[pattern->leaders[lane]],
                   pattern->bits);
}

unsigned base_zeros(const Pattern *pattern) {
    return least(zeros_of(pattern->base.factor), pattern->bits);
}

static unsigned lane_zeros(const Pattern *pattern) {
    uint64_t all = pattern->base.factor;
    each_lane(lane, pattern)
        all |= (uint64_t)pattern->offsets[lane];
    return zeros_of(all);
}

/* Of the lanes, if no offset and no lane is negative; otherwise UNBOUNDED. */
static uint64_t highest(const Pattern *pattern) {
    uint64_t offset = 0;
    each_lane(lane, pattern)
        offset = (uint64_t)pattern->offsets[lane] > offset ? (uint64_t)pattern->offsets[lane] : offset;
    uint64_t most = bounded_sum(pattern->base.most, offset);
    return most <= low_bits(pattern->bits - 1) ? most : UNBOUNDED;
}

static bool is_constant(const Pattern *pattern) {
    return !pattern->base.factor;
}

static bool is_one_constant(const Pattern *pattern) {
    bool are_equal = is_constant(pattern);
    each_lane(lane, pattern)
        are_equal &= pattern->offsets[lane] == pattern->offsets[0];
    return are_equal;
}

Pattern blank_pattern(unsigned lanes, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 64;
    return (Pattern){.lanes = lanes, .bits = bits, .classes = 1};
}

void set_base(Pattern *pattern, LLVMValueRef origin, unsigned zeros, uint64_t most) {
    bool is_zero = zeros >= pattern->bits || zeros >= 64 || !(most >> zeros);
    pattern->base = is_zero ? (Base){0} : (Base){origin, 1ULL << zeros, most};
}

void split_classes(Pattern *pattern, const int64_t *keys) {
    uint8_t leaders[MAX_LANES];
    pattern->classes = 0;
    each_lane(lane, pattern) {
        unsigned first = pattern->leaders[lane];
        while (pattern->leaders[first] != pattern->leaders[lane] || keys[first] != keys[lane])
            first++;
        leaders[lane] = (uint8_t)first;
        pattern->classes += first == lane;
    }
    each_lane(lane, pattern)
        pattern->leaders[lane] = leaders[lane];
}

static void split_like(Pattern *pattern, const Pattern *other) {
    int64_t keys[MAX_LANES] = {0};
    each_lane(lane, pattern)
        keys[lane] = other->leaders[lane];
    if (other->classes > 1)
        split_classes(pattern, keys);
}

/* By what the other's offsets have above their low bits. */
static void split_above(Pattern *pattern, const Pattern *other, unsigned bits) {
    int64_t keys[MAX_LANES] = {0};
    each_lane(lane, pattern)
        keys[lane] = (int64_t)((uint64_t)other->offsets[lane] & ~low_bits(bits) & low_bits(other->bits));
    split_like(pattern, other);
    split_classes(pattern, keys);
}

void admit(Pattern *pattern, const Pattern *other, LLVMValueRef origin) {
    int64_t gaps[MAX_LANES] = {0};
    uint64_t all = pattern->base.factor | other->base.factor;
    each_lane(lane, pattern) {
        gaps[lane] = wrapped((uint64_t)other->offsets[lane] - (uint64_t)pattern->offsets[lane], pattern->bits);
        all |= (uint64_t)gaps[lane];
    }
    split_like(pattern, other);
    split_classes(pattern, gaps);
    set_base(pattern, origin, zeros_of(all), UNBOUNDED);
    pattern->speculated |= other->speculated;
}

typedef struct Operation {
    LLVMValueRef inst;
    LLVMOpcode opcode;
    const Pattern *a, *b;
    bool cannot_wrap; /* In each class of `a`, the lanes are as far apart as their offsets say. */
} Operation;

static bool compare(LLVMIntPredicate test, int64_t a, int64_t b) {
    bool is_less = test >= LLVMIntSGT ? a < b : (uint64_t)a < (uint64_t)b;
    switch (test) {
    case LLVMIntEQ: return a == b;
    case LLVMIntNE: return a != b;
    case LLVMIntULT:
    case LLVMIntSLT: return is_less;
    case LLVMIntULE:
    case LLVMIntSLE: return is_less || a == b;
    case LLVMIntUGE:
    case LLVMIntSGE: return !is_less;
    default: return !is_less && a != b;
    }
}

/* The test under which a minimum or maximum is its first operand; 0 for anything else. */
static LLVMIntPredicate clamping_test(LLVMValueRef inst) {
    static const char *const names[] = {"smin", "smax", "umin", "umax"};
    static const LLVMIntPredicate tests[] = {LLVMIntSLT, LLVMIntSGT, LLVMIntULT, LLVMIntUGT};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (calls_intrinsic_among(inst, &names[i], 1))
            return tests[i];
    return 0;
}

/* What would be poison is 0. */
static uint64_t fold(const Operation *op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a & low_bits(op->a->bits), y = (uint64_t)b & low_bits(op->a->bits);
    switch (op->opcode) {
    case LLVMMul: return x * y;
    case LLVMAnd: return x & y;
    case LLVMOr: return x | y;
    case LLVMXor: return x ^ y;
    case LLVMShl: return y < 64 ? x << y : 0;
    case LLVMLShr: return y < 64 ? x >> y : 0;
    case LLVMAShr: return y < 64 ? (uint64_t)(a >> y) : 0;
    case LLVMUDiv: return y ? x / y : 0;
    case LLVMURem: return y ? x % y : 0;
    case LLVMSDiv: return b == -1 ? 0 - x : b ? (uint64_t)(a / b) : 0;
    case LLVMSRem: return b == -1 || !b ? 0 : (uint64_t)(a % b);
    case LLVMSExt: return (uint64_t)a;
    case LLVMICmp: return compare(LLVMGetICmpPredicate(op->inst), a, b);
    case LLVMCall: return compare(clamping_test(op->inst), a, b) ? x : y;
    default: return x;
    }
}

static bool can_fold(const Operation *op) {
    bool has_rule = op->opcode == LLVMAdd || op->opcode == LLVMSub;
    return is_constant(op->a) && is_constant(op->b) && !has_rule &&
           (LLVMIsABinaryOperator(op->inst) || LLVMIsACastInst(op->inst) || op->opcode == LLVMICmp ||
            clamping_test(op->inst));
}

static Pattern scaled(Pattern pattern, uint64_t factor) {
    pattern.base.factor *= factor;
    pattern.base.most = pattern.base.factor ? bounded_product(pattern.base.most, factor) : 0;
    each_lane(lane, &pattern)
        pattern.offsets[lane] = (int64_t)((uint64_t)pattern.offsets[lane] * factor);
    return pattern;
}

static Pattern sum(const Operation *op, Pattern other) {
    Pattern result = *op->a;
    Base a = op->a->base, b = other.base;
    split_like(&result, &other);
    each_lane(lane, &result)
        result.offsets[lane] = (int64_t)((uint64_t)result.offsets[lane] + (uint64_t)other.offsets[lane]);
    if (!a.factor || !b.factor || a.origin == b.origin)
        result.base = (Base){a.factor ? a.origin : b.origin, a.factor + b.factor, bounded_sum(a.most, b.most)};
    else
        set_base(&result, op->inst, zeros_of(a.factor | b.factor), bounded_sum(a.most, b.most));
    return result;
}

/* For an extension, which shifts by 0, or a right shift. */
static void shift(const Operation *op, Pattern *result, unsigned count) {
    const Pattern *a = op->a;
    unsigned zeros = base_zeros(a), left = zeros > count ? zeros - count : 0;
    uint64_t most = highest(a);
    if (most != UNBOUNDED && !(most >> count))
        return;
    if (most == UNBOUNDED && !op->cannot_wrap) {
        bool is_signed = op->opcode == LLVMAShr || op->opcode == LLVMSExt;
        split_above(result, a, zeros);
        each_lane(lane, a)
            result->offsets[lane] = (int64_t)(((uint64_t)a->offsets[lane] & low_bits(zeros)) >> count);
        set_base(result, op->inst, left, is_signed ? UNBOUNDED : low_bits(a->bits - count) & ~low_bits(left));
        return;
    }
    int64_t carries[MAX_LANES] = {0};
    each_lane(lane, a) {
        result->offsets[lane] = a->offsets[lane] >> count;
        carries[lane] = (int64_t)((uint64_t)a->offsets[lane] & low_bits(count) & ~low_bits(zeros));
    }
    split_like(result, a);
    split_classes(result, carries);
    if (most != UNBOUNDED && zeros >= count)
        result->base = (Base){a->base.origin, a->base.factor >> count, a->base.most >> count};
    else
        set_base(result, op->inst, left, most == UNBOUNDED ? most : most >> count);
}

/* Whether the constant `b` leaves alone every bit from `zeros` up that a lane of `a` may have. */
static bool spares_base(const Operation *op, unsigned zeros) {
    uint64_t changed = 0;
    each_lane(lane, op->b)
        changed |= op->opcode == LLVMAnd ? ~(uint64_t)op->b->offsets[lane] & smeared(highest(op->a))
                                         : (uint64_t)op->b->offsets[lane];
    return is_constant(op->b) && !(changed & ~low_bits(zeros) & low_bits(op->a->bits));
}

static Pattern bitwise(const Operation *op) {
    Pattern a = *op->a, b = *op->b, result = blank_pattern(a.lanes, op->inst);
    uint64_t a_bits = smeared(highest(&a)), b_bits = smeared(highest(&b));
    if (op->opcode != LLVMAnd && (a_bits <= low_bits(lane_zeros(&b)) || b_bits <= low_bits(lane_zeros(&a))))
        return sum(op, b);
    if (op->opcode == LLVMXor && is_one_constant(&b) && b.offsets[0] == -1)
        return sum(&(Operation){op->inst, LLVMAdd, .a = &b}, scaled(a, UINT64_MAX));
    unsigned zeros = least(base_zeros(&a), base_zeros(&b));
    uint64_t low = low_bits(zeros), bits = op->opcode == LLVMAnd ? a_bits & b_bits : a_bits | b_bits;
    bool keeps_base = spares_base(op, zeros);
    each_lane(lane, &a) {
        result.offsets[lane] = (int64_t)(fold(op, a.offsets[lane], b.offsets[lane]) & low);
        result.offsets[lane] |= keeps_base ? a.offsets[lane] & (int64_t)~low : 0;
        a.offsets[lane] &= (int64_t)bits;
        b.offsets[lane] &= (int64_t)bits;
    }
    if (keeps_base) {
        split_like(&result, &a);
        result.base = a.base;
        return result;
    }
    split_above(&result, &a, zeros);
    split_above(&result, &b, zeros);
    if (op->opcode == LLVMAnd && lane_zeros(op->b) > zeros)
        zeros = lane_zeros(op->b);
    set_base(&result, op->inst, zeros, bits == UNBOUNDED ? bits : bits & ~low);
    return result;
}

static Pattern selection(LLVMValueRef inst, const Pattern *condition, const Pattern *a, const Pattern *b) {
    Pattern result = *a;
    if (!is_constant(condition)) {
        admit(&result, b, inst);
        split_above(&result, condition, 0);
        return result;
    }
    if (is_one_constant(condition))
        return condition->offsets[0] ? *a : *b;
    each_lane(lane, &result)
        result.offsets[lane] = (condition->offsets[lane] ? a : b)->offsets[lane];
    if (a->base.origin != b->base.origin || a->base.factor != b->base.factor) {
        split_like(&result, b);
        split_above(&result, condition, 0);
        set_base(&result, inst, zeros_of(a->base.factor | b->base.factor), UNBOUNDED);
    }
    return result;
}

/* The lanes of a class all get the same operands. */
static Pattern any_operation(const Analysis *analysis, const Operation *op, const Pattern *const *inputs) {
    Pattern result = blank_pattern(op->a->lanes, op->inst);
    for (unsigned i = 0; i < count_inputs(op->inst); i++)
        split_above(&result, inputs[i], 0);
    Shape shape = shape_of(analysis, op->inst);
    if (op->opcode == LLVMMul)
        set_base(&result, op->inst, lane_zeros(op->a) + lane_zeros(op->b),
                 bounded_product(highest(op->a), highest(op->b)));
    else if (shape_is_uniform_in_rows(shape))
        set_base(&result, op->inst, shape.zeros, low_bits(shape.bits));
    else
        set_base(&result, op->inst, 0, UNBOUNDED);
    return result;
}

static Pattern apply(const Analysis *analysis, const Operation *op, const Pattern *const *inputs) {
    Pattern result = blank_pattern(op->a->lanes, op->inst);
    if (can_fold(op)) {
        each_lane(lane, &result)
            result.offsets[lane] = (int64_t)fold(op, op->a->offsets[lane], op->b->offsets[lane]);
        return result;
    }
    uint64_t constant = (uint64_t)op->b->offsets[0];
    bool has_constant = is_one_constant(op->b), has_count = has_constant && constant < op->a->bits;
    int64_t scale = gep_scale(analysis, op->inst);
    switch (op->opcode) {
    case LLVMAdd: return sum(op, *op->b);
    case LLVMSub: return sum(op, scaled(*op->b, UINT64_MAX));
    case LLVMGetElementPtr:
        return scale ? sum(op, scaled(*op->b, (uint64_t)scale)) : any_operation(analysis, op, inputs);
    case LLVMMul: return has_constant ? scaled(*op->a, constant) : any_operation(analysis, op, inputs);
    case LLVMShl: return has_count ? scaled(*op->a, 1ULL << constant) : any_operation(analysis, op, inputs);
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor: return bitwise(op);
    case LLVMSelect: return selection(op->inst, inputs[0], inputs[1], inputs[2]);
    case LLVMLShr:
    case LLVMAShr:
        if (!has_count)
            return any_operation(analysis, op, inputs);
        /* The sign, with which a signed division begins. */
        if (!(op->cannot_wrap && constant == op->a->bits - 1))
            shift(op, &result, (unsigned)constant);
        return result;
    case LLVMSExt:
    case LLVMZExt: shift(op, &result, 0); return result;
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMTrunc:
    case LLVMFreeze: return result.bits <= op->a->bits ? *op->a : any_operation(analysis, op, inputs);
    default: return any_operation(analysis, op, inputs);
    }
}

/* Moves all but the low bits of the leaders' offsets into the bases. Fails if a class is too wide. */
static bool rebase(Pattern *pattern, LLVMValueRef origin, unsigned distance_bits) {
    Pattern old = *pattern;
    unsigned zeros = least(base_zeros(pattern), least(MAX_KEPT_ZEROS, distance_bits));
    set_base(pattern, origin, zeros, UNBOUNDED);
    each_lane(lane, pattern) {
        int64_t distance = distance_from_leader(&old, lane);
        if (wrapped((uint64_t)distance, distance_bits) != distance)
            return false;
        pattern->offsets[lane] = (old.offsets[old.leaders[lane]] & (int64_t)low_bits(zeros)) + distance;
    }
    return true;
}

Pattern apply_pattern_rule(const Analysis *analysis, LLVMValueRef inst, const Pattern *const *inputs,
                           Assumption assumption) {
    Operation op = {inst, ir_opcode(inst), inputs[0], inputs[count_inputs(inst) > 1], false};
    Pattern first = *op.a;
    if (assumption.zeros) {
        set_base(&first, inst, assumption.zeros, first.base.most);
        op.a = &first;
    }
    Pattern rebased = first;
    bool is_shared = op.opcode == LLVMSExt && is_shared_offset(analysis, inst);
    if ((assumption.is_natural || is_shared) && !is_constant(&first) && highest(&first) == UNBOUNDED &&
        rebase(&rebased, inst, is_shared ? SHARED_DISTANCE_BITS : first.bits - 2)) {
        op.a = &rebased;
        op.cannot_wrap = true;
    }
    if (LLVMIsABinaryOperator(inst) && is_constant(op.a) &&
        (op.opcode == LLVMMul || op.opcode == LLVMAnd || op.opcode == LLVMOr || op.opcode == LLVMXor))
        op = (Operation){inst, op.opcode, op.b, op.a, false};

    Pattern found = apply(analysis, &op, inputs), result = blank_pattern(found.lanes, inst);
    if (found.base.factor & low_bits(result.bits)) {
        result.base = found.base;
        split_like(&result, &found);
    }
    each_lane(lane, &result)
        result.offsets[lane] = wrapped((uint64_t)found.offsets[lane], result.bits);
    return result;
}
