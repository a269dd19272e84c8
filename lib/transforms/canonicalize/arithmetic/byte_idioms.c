/* CUDA expands __vminu4() and its kin to a dozen operations on words, which nvcc then rearranges. So they are known by
 * what they compute: a formula of two words that keeps their bytes apart is tried on every pair of bytes.
 *
 *     m = signs((~a | b) - (((~a ^ b) & 0xfefefefe) >> 1)); y = m & a | ~m & b    =>    y = umin_i8(a, b)
 *
 * Preserves the CFG. */
#include "transforms/canonicalize/arithmetic/byte_idioms.h"

#include "common/support/map.h"
#include "ir/packed.h"

#include <string.h>

enum { MAX_STEPS = 32, MAX_INPUTS = 8, BYTE_VALUES = 256, EACH_BYTE = 0x01010101, SPREAD_SIGNS = 0xba98 };

/* An instruction that may treat all four bytes alike. */
typedef struct Step {
    LLVMValueRef inst;
    size_t order;
} Step;

typedef struct Formula {
    LLVMValueRef steps[MAX_STEPS]; /* The result is first, and operands come after their users. */
    LLVMValueRef inputs[MAX_INPUTS + 1];
    unsigned step_count, input_count;
    bool has_sum, has_mask;
} Formula;

/* A byte's value for one byte of the first input, and each of the second. */
typedef uint8_t Row[BYTE_VALUES];

static uint64_t constant_operand(LLVMValueRef inst, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(inst, index);
    return LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : UINT64_MAX;
}

static bool is_alike_in_bytes(LLVMValueRef inst, unsigned index) {
    uint64_t word = constant_operand(inst, index);
    return !LLVMIsAConstant(LLVMGetOperand(inst, index)) || word == (word & UINT8_MAX) * EACH_BYTE;
}

static bool is_step(const Ir *ir, LLVMValueRef inst) {
    if (LLVMTypeOf(inst) != ir->i32)
        return false;
    switch (ir_opcode(inst)) {
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMAdd:
    case LLVMSub: return is_alike_in_bytes(inst, 0) && is_alike_in_bytes(inst, 1);
    case LLVMLShr: return is_alike_in_bytes(inst, 0) && constant_operand(inst, 1) < 8;
    default:
        return ir_callee(inst) && strcmp(ir_name(ir_callee(inst)), "builtin_prmt") == 0 && is_alike_in_bytes(inst, 0) &&
               constant_operand(inst, 2) == SPREAD_SIGNS;
    }
}

static unsigned count_words(LLVMValueRef step) {
    return ir_opcode(step) == LLVMLShr || ir_opcode(step) == LLVMCall ? 1 : 2;
}

/* Returns `count` if it is not there. */
static unsigned index_in(const LLVMValueRef *values, unsigned count, LLVMValueRef value) {
    unsigned i = 0;
    while (i < count && values[i] != value)
        i++;
    return i;
}

/* Takes in the step that makes the latest input. */
static bool grow(Formula *formula, const Map *steps) {
    const Step *latest = NULL;
    for (unsigned i = 0; i < formula->input_count; i++) {
        const Step *step = map_get(steps, formula->inputs[i]);
        if (step && (!latest || step->order > latest->order))
            latest = step;
    }
    if (!latest || formula->step_count == MAX_STEPS || formula->input_count > MAX_INPUTS)
        return false;
    LLVMValueRef inst = latest->inst;
    unsigned place = index_in(formula->inputs, formula->input_count, inst);
    formula->inputs[place] = formula->inputs[--formula->input_count];
    formula->steps[formula->step_count++] = inst;
    formula->has_sum |= ir_opcode(inst) == LLVMAdd || ir_opcode(inst) == LLVMSub;
    for (unsigned i = 0; i < count_words(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (index_in(formula->steps, formula->step_count, operand) < formula->step_count)
            return false; /* The blocks are not laid out in the order in which they run. */
        if (LLVMIsAConstant(operand))
            formula->has_mask |= ir_opcode(inst) == LLVMAnd;
        else if (index_in(formula->inputs, formula->input_count, operand) == formula->input_count)
            formula->inputs[formula->input_count++] = operand;
    }
    return true;
}

/* Returns whether no bit passes from one byte to another. */
static bool evaluate_step(LLVMValueRef step, const Row a, const Row b, uint8_t *restrict result) {
    LLVMOpcode opcode = ir_opcode(step);
    unsigned shift = opcode == LLVMLShr ? (unsigned)(constant_operand(step, 1) % 8) : 0, lost = 0;
    for (unsigned i = 0; i < BYTE_VALUES; i++) {
        unsigned x = a[i], y = b[i];
        unsigned whole = opcode == LLVMAnd    ? x & y
                         : opcode == LLVMOr   ? x | y
                         : opcode == LLVMXor  ? x ^ y
                         : opcode == LLVMAdd  ? x + y
                         : opcode == LLVMSub  ? x - y
                         : opcode == LLVMLShr ? x >> shift
                                              : (x >> 7) * UINT8_MAX;
        lost |= whole >> 8 | (x & ((1U << shift) - 1));
        result[i] = (uint8_t)whole;
    }
    return !lost;
}

static bool evaluate(const Formula *formula, uint8_t first, Row rows[MAX_STEPS]) {
    Row inputs[2], constants[2];
    memset(inputs[0], first, sizeof(Row));
    for (unsigned i = 0; i < BYTE_VALUES; i++)
        inputs[1][i] = (uint8_t)i;
    for (unsigned s = formula->step_count; s--;) {
        LLVMValueRef step = formula->steps[s];
        const uint8_t *operands[] = {inputs[0], inputs[0]};
        for (unsigned i = 0; i < count_words(step); i++) {
            LLVMValueRef operand = LLVMGetOperand(step, i);
            unsigned source = index_in(formula->steps, formula->step_count, operand);
            if (LLVMIsAConstant(operand))
                operands[i] = memset(constants[i], (uint8_t)constant_operand(step, i), sizeof(Row));
            else
                operands[i] = source < formula->step_count ? rows[source] : inputs[operand == formula->inputs[1]];
        }
        if (!evaluate_step(step, operands[0], operands[1], rows[s]))
            return false;
    }
    return true;
}

static int clamp_to(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

static uint8_t operate(Packed operation, uint8_t a, uint8_t b) {
    int x = a - (a >> 7) * BYTE_VALUES, y = b - (b >> 7) * BYTE_VALUES;
    switch (operation) {
    case PACKED_ADD: return (uint8_t)(a + b);
    case PACKED_SUB: return (uint8_t)(a - b);
    case PACKED_ADD_SAT: return (uint8_t)clamp_to(a + b, 0, UINT8_MAX);
    case PACKED_SIGNED_ADD_SAT: return (uint8_t)clamp_to(x + y, INT8_MIN, INT8_MAX);
    case PACKED_SUB_SAT: return (uint8_t)clamp_to(a - b, 0, UINT8_MAX);
    case PACKED_SIGNED_SUB_SAT: return (uint8_t)clamp_to(x - y, INT8_MIN, INT8_MAX);
    case PACKED_MIN: return a < b ? a : b;
    case PACKED_SIGNED_MIN: return x < y ? a : b;
    case PACKED_MAX: return a > b ? a : b;
    default: return x > y ? a : b;
    }
}

typedef struct Candidate {
    Packed operation;
    bool swaps;
} Candidate;

static bool agrees(Candidate candidate, uint8_t first, const Row results) {
    for (unsigned i = 0; i < BYTE_VALUES; i++) {
        uint8_t second = (uint8_t)i;
        if (results[i] !=
            operate(candidate.operation, candidate.swaps ? second : first, candidate.swaps ? first : second))
            return false;
    }
    return true;
}

static bool replace_formula(Ir *ir, const Formula *formula) {
    Candidate candidates[] = {
        {PACKED_ADD, false},
        {PACKED_SUB, false},
        {PACKED_SUB, true},
        {PACKED_ADD_SAT, false},
        {PACKED_SUB_SAT, false},
        {PACKED_SUB_SAT, true},
        {PACKED_SIGNED_ADD_SAT, false},
        {PACKED_SIGNED_SUB_SAT, false},
        {PACKED_SIGNED_SUB_SAT, true},
        {PACKED_MIN, false},
        {PACKED_SIGNED_MIN, false},
        {PACKED_MAX, false},
        {PACKED_SIGNED_MAX, false},
    };
    size_t count = COUNT_OF(candidates);
    Row rows[MAX_STEPS] = {0};
    for (unsigned first = 0; first < BYTE_VALUES; first++) {
        if (!evaluate(formula, (uint8_t)first, rows))
            return false;
        for (size_t i = count; i--;)
            if (!agrees(candidates[i], (uint8_t)first, rows[0]))
                candidates[i] = candidates[--count];
        if (!count)
            return false;
    }
    LLVMValueRef result = formula->steps[0], a = formula->inputs[candidates->swaps];
    LLVMPositionBuilderBefore(ir->builder, result);
    LLVMReplaceAllUsesWith(result, call_packed(ir, candidates->operation, 8, a, formula->inputs[!candidates->swaps]));
    return true;
}

void recognize_byte_idioms(Ir *ir, LLVMValueRef function) {
    Arena arena = {0};
    Map steps = {0};
    size_t order = 0;
    ir_each_inst_in_function(inst, function) {
        if (!is_step(ir, inst))
            continue;
        Step *step = arena_new(&arena, Step);
        *step = (Step){inst, order++};
        map_put(&arena, &steps, inst, step);
        Formula formula = {.inputs = {inst}, .input_count = 1};
        while (grow(&formula, &steps))
            if (formula.input_count == 2 && formula.has_sum && formula.has_mask && replace_formula(ir, &formula))
                break;
    }
    arena_free(&arena);
}
