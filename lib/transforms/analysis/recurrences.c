#include "transforms/analysis/recurrences.h"

#include "transforms/serialize/context.h"

#include <string.h>

enum { MAX_VISITS = 128 };

static const Recurrence FLAT = {0}, UNKNOWN = {.is_unknown = true};

typedef struct Walk {
    const Analysis *analysis;
    const Loop *loop;
    Node *user;
    Arena arena;
    Map known;
    unsigned visits;
} Walk;

static bool is_flat(Recurrence recurrence) {
    return !recurrence.is_unknown && !recurrence.constant;
}

static Recurrence times_constant(Recurrence recurrence, uint64_t factor) {
    recurrence.constant *= factor;
    return recurrence;
}

static bool is_at_hand(const Walk *walk, LLVMValueRef factor) {
    Node *node = LLVMIsAInstruction(factor) ? cfg_node_of(walk->analysis->cfg, factor) : walk->user;
    return shape_is_uniform(shape_of(walk->analysis, factor)) && node_dominates(node, walk->user) &&
           (!node->loop || loop_contains(node->loop, walk->user));
}

static Recurrence times(const Walk *walk, Recurrence recurrence, LLVMValueRef factor) {
    int64_t constant;
    if (ir_is_int(factor, &constant))
        return times_constant(recurrence, (uint64_t)constant);
    if (!recurrence.constant)
        return recurrence;
    if (recurrence.factors[MAX_FACTORS - 1] || !is_at_hand(walk, factor))
        return UNKNOWN;
    recurrence.factors[recurrence.factors[0] != NULL] = factor;
    return recurrence;
}

static Recurrence plus(Recurrence a, Recurrence b) {
    if (is_flat(a) || is_flat(b))
        return is_flat(a) ? b : a;
    if (a.is_unknown || b.is_unknown || a.shift != b.shift || memcmp(a.factors, b.factors, sizeof a.factors) != 0)
        return UNKNOWN;
    a.constant += b.constant;
    return a;
}

/* A step that is a multiple of the divisor moves only the quotient. Any other is taken to move only the remainder, as
 * it does along a row of a flattened grid. `divisor` is 0 if it is not known. */
static Recurrence divided(Recurrence step, uint64_t divisor, bool is_remainder) {
    if (step.is_unknown)
        return step;
    /* A factor is most often the size of the block. */
    bool has_warps = step.factors[0] && divisor && OCELOT_WARP_SIZE % divisor == 0;
    if (!has_warps && !(divisor && step.constant % divisor == 0))
        return is_remainder ? step : FLAT;
    if (has_warps)
        step.shift += (unsigned)__builtin_ctzll(divisor);
    else
        step.constant = (uint64_t)((int64_t)step.constant / (int64_t)divisor);
    return is_remainder || step.shift >= 64 ? FLAT : step;
}

static bool is_in_loop(const Walk *walk, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && loop_contains(walk->loop, cfg_node_of(walk->analysis->cfg, value));
}

/* What `next` has added to the phi. */
static Recurrence advance(const Walk *walk, LLVMValueRef phi, LLVMValueRef next) {
    Recurrence sum = FLAT;
    while (next != phi) {
        unsigned side = ir_opcode(next) == LLVMAdd && !is_in_loop(walk, LLVMGetOperand(next, 0));
        if (ir_opcode(next) != LLVMAdd || is_in_loop(walk, LLVMGetOperand(next, !side)))
            return UNKNOWN;
        sum = plus(sum, times(walk, (Recurrence){.constant = 1}, LLVMGetOperand(next, !side)));
        next = LLVMGetOperand(next, side);
    }
    return sum;
}

static Recurrence walk_value(Walk *walk, LLVMValueRef value);

static Recurrence walk_phi(Walk *walk, LLVMValueRef phi) {
    const Node *node = cfg_node_of(walk->analysis->cfg, phi);
    if (!node_is_header(node))
        return walk->loop ? UNKNOWN : walk_value(walk, LLVMGetIncomingValue(phi, 0));
    if (LLVMCountIncoming(phi) != 2)
        return UNKNOWN;
    unsigned back = loop_contains(node->loop, cfg_node(walk->analysis->cfg, LLVMGetIncomingBlock(phi, 1)));
    return node->loop == walk->loop ? advance(walk, phi, LLVMGetIncomingValue(phi, back))
                                    : walk_value(walk, LLVMGetIncomingValue(phi, !back));
}

static Recurrence walk_operand(Walk *walk, LLVMValueRef inst, unsigned index) {
    return walk_value(walk, LLVMGetOperand(inst, index));
}

static Recurrence walk_division(Walk *walk, LLVMValueRef inst) {
    LLVMOpcode opcode = ir_opcode(inst);
    int64_t constant = 0;
    ir_is_int(LLVMGetOperand(inst, 1), &constant);
    if (!is_flat(walk_operand(walk, inst, 1)))
        return UNKNOWN;
    Recurrence step = walk_operand(walk, inst, 0);
    uint64_t divisor = constant > 0 ? (uint64_t)constant : 0;
    if (opcode == LLVMLShr || opcode == LLVMAShr)
        return divided(step, divisor && divisor < 63 ? 1ULL << divisor : 0, false);
    if (opcode == LLVMAnd)
        return divided(step, divisor && !(divisor & (divisor + 1)) ? divisor + 1 : 0, true);
    return divided(step, divisor, opcode == LLVMSRem || opcode == LLVMURem);
}

static Recurrence flat_if_inputs_are(Walk *walk, LLVMValueRef inst) {
    for (unsigned i = 0; i < count_inputs(inst); i++)
        if (!is_flat(walk_operand(walk, inst, i)))
            return UNKNOWN;
    return FLAT;
}

/* A uniform choice is most often a division's test for zero. */
static Recurrence walk_select(Walk *walk, LLVMValueRef select) {
    return walk_operand(walk, select, shape_is_uniform(shape_of(walk->analysis, LLVMGetOperand(select, 0))) ? 2 : 1);
}

static Recurrence walk_inst(Walk *walk, LLVMValueRef value) {
    int64_t count;
    switch (ir_opcode(value)) {
    case LLVMPHI: return walk_phi(walk, value);
    case LLVMOr:
    case LLVMAdd: return plus(walk_operand(walk, value, 0), walk_operand(walk, value, 1));
    case LLVMSub: return plus(walk_operand(walk, value, 0), times_constant(walk_operand(walk, value, 1), UINT64_MAX));
    case LLVMMul:
        return plus(times(walk, walk_operand(walk, value, 0), LLVMGetOperand(value, 1)),
                    times(walk, walk_operand(walk, value, 1), LLVMGetOperand(value, 0)));
    case LLVMShl:
        if (!ir_is_int(LLVMGetOperand(value, 1), &count) || (uint64_t)count >= 64)
            return flat_if_inputs_are(walk, value);
        return times_constant(walk_operand(walk, value, 0), 1ULL << count);
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem: return walk_division(walk, value);
    case LLVMGetElementPtr:
        count = gep_scale(walk->analysis, value);
        return count ? plus(walk_operand(walk, value, 0), times_constant(walk_operand(walk, value, 1), (uint64_t)count))
                     : UNKNOWN;
    case LLVMSelect: return walk_select(walk, value);
    case LLVMLoad: return ir_is_invariant(walk->analysis->ir, value) ? FLAT : UNKNOWN;
    case LLVMCall:
        if (marker_of(value) == MARKER_SPECIAL)
            return (Recurrence){.constant = !walk->loop && special_of(value) == SPECIAL_CTAID};
        return is_elementwise_call(value) ? walk_operand(walk, value, 0) : UNKNOWN;
    default:
        if (LLVMIsACastInst(value))
            return walk_operand(walk, value, 0);
        return is_pure(value) ? flat_if_inputs_are(walk, value) : UNKNOWN;
    }
}

static Recurrence walk_value(Walk *walk, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || (walk->loop && !is_in_loop(walk, value)))
        return FLAT;
    Recurrence *known = map_get(&walk->known, value);
    if (known)
        return *known;
    if (++walk->visits > MAX_VISITS)
        return UNKNOWN;
    known = arena_new(&walk->arena, Recurrence);
    *known = walk_inst(walk, value);
    map_put(&walk->arena, &walk->known, value, known);
    return *known;
}

Recurrence recurrence_of(const Analysis *analysis, LLVMValueRef value, const Loop *loop) {
    if (!LLVMIsAInstruction(value))
        return FLAT;
    Walk walk = {.analysis = analysis, .loop = loop, .user = cfg_node_of(analysis->cfg, value)};
    Recurrence recurrence = walk_value(&walk, value);
    arena_free(&walk.arena);
    return recurrence;
}
