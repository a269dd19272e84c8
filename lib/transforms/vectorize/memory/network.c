/* In each round an output pairs off the registers that it draws on, and what it needs of a pair goes into one new
 * register, which other outputs fill up. So n registers are transposed in n log n steps. */
#include "transforms/vectorize/memory/network.h"

#include <string.h>

/* Those that the output draws on, in rising order. */
static unsigned list_registers(const Network *network, const int *wanted, unsigned *registers) {
    unsigned count = 0;
    for (unsigned i = 0; i < network->length; i++) {
        unsigned source = (unsigned)wanted[i] / network->length, at = 0;
        while (at < count && registers[at] < source)
            at++;
        if (wanted[i] == NOTHING || (at < count && registers[at] == source))
            continue;
        memmove(&registers[at + 1], &registers[at], (count++ - at) * sizeof *registers);
        registers[at] = source;
    }
    return count;
}

static Permutation empty_step(unsigned left, unsigned right) {
    Permutation step = {left, right, {0}};
    memset(step.order, NOTHING, sizeof step.order);
    return step;
}

static int8_t index_in(const Network *network, const Permutation *step, int element) {
    unsigned source = (unsigned)element / network->length, position = (unsigned)element % network->length;
    if (element == NOTHING || (source != step->left && source != step->right))
        return NOTHING;
    return (int8_t)(source == step->left ? position : network->length + position);
}

/* Of the index in the step, or else a free one, in the block of `destination` if possible. */
static int find_position(const Network *network, const Permutation *step, int8_t index, unsigned destination) {
    unsigned start = destination - destination % block_length(network->element_bytes);
    const int8_t *there = memchr(step->order, index, network->length);
    there = there ?: memchr(step->order + start, NOTHING, network->length - start);
    there = there ?: memchr(step->order, NOTHING, start);
    return there ? (int)(there - step->order) : NOTHING;
}

/* Has the step hold what the output needs of its two registers, unless there is no room. */
static bool pass_through(Network *network, size_t number, int *wanted) {
    Permutation step = network->steps.items[number];
    int moved[MAX_LANES];
    for (unsigned i = 0; i < network->length; i++) {
        int8_t index = index_in(network, &step, moved[i] = wanted[i]);
        if (index == NOTHING)
            continue;
        int position = find_position(network, &step, index, i);
        if (position == NOTHING)
            return false;
        step.order[position] = index;
        moved[i] = (int)((network->sources + number) * network->length) + position;
    }
    network->steps.items[number] = step;
    memcpy(wanted, moved, network->length * sizeof *wanted);
    return true;
}

static void merge_pair(Arena *arena, Network *network, size_t first_open, const unsigned pair[2], int *wanted) {
    for (size_t i = first_open; i < network->steps.count; i++) {
        const Permutation *step = &network->steps.items[i];
        if (step->left == pair[0] && step->right == pair[1] && pass_through(network, i, wanted))
            return;
    }
    vec_push(arena, &network->steps, empty_step(pair[0], pair[1]));
    pass_through(network, network->steps.count - 1, wanted);
}

static unsigned finish_output(Arena *arena, Network *network, const int *wanted) {
    unsigned registers[MAX_LANES] = {0}, count = list_registers(network, wanted, registers);
    Permutation step = empty_step(registers[0], registers[count > 1]);
    bool is_copy = true;
    for (unsigned i = 0; i < network->length; i++) {
        step.order[i] = index_in(network, &step, wanted[i]);
        is_copy &= step.order[i] == NOTHING || step.order[i] == (int)i;
    }
    if (is_copy)
        return step.left;
    size_t same = 0;
    while (same < network->steps.count && memcmp(&network->steps.items[same], &step, sizeof step) != 0)
        same++;
    if (same == network->steps.count)
        vec_push(arena, &network->steps, step);
    return network->sources + (unsigned)same;
}

void plan_network(Arena *arena, Network *network, int *wanted) {
    for (size_t first_open = SIZE_MAX; first_open != network->steps.count;) {
        first_open = network->steps.count;
        for (size_t output = 0; output < network->outputs; output++) {
            int *own = &wanted[output * network->length];
            unsigned registers[MAX_LANES], count = list_registers(network, own, registers);
            for (unsigned i = 0; count > 2 && i + 1 < count; i += 2)
                merge_pair(arena, network, first_open, &registers[i], own);
        }
    }
    network->results = arena_array(arena, unsigned, network->outputs);
    for (size_t output = 0; output < network->outputs; output++)
        network->results[output] = finish_output(arena, network, &wanted[output * network->length]);
}

static unsigned step_cost(const Network *network, const Permutation *step, const TargetInfo *target) {
    unsigned block = block_length(network->element_bytes);
    bool crosses_blocks = false;
    for (unsigned i = 0; i < network->length; i++)
        crosses_blocks |= step->order[i] != NOTHING && (unsigned)step->order[i] % network->length / block != i / block;
    if (target->has_mask_registers && network->element_bytes > 1)
        return 1;
    unsigned each = network->element_bytes < sizeof(uint32_t) && crosses_blocks ? 3 : 1;
    bool is_one_step = step->left == step->right || (!crosses_blocks && network->element_bytes >= sizeof(uint32_t));
    return is_one_step ? each : 2 * each + 1;
}

unsigned network_cost(const Network *network, const TargetInfo *target) {
    unsigned cost = 0;
    vec_each(step, &network->steps)
        cost += step_cost(network, step, target);
    return cost;
}

/* Depth first, so that few registers are live at a time. */
static LLVMValueRef build_register(Widener *w, const Network *network, LLVMValueRef *registers, unsigned number) {
    if (registers[number])
        return registers[number];
    const Permutation *step = &network->steps.items[number - network->sources];
    LLVMValueRef left = build_register(w, network, registers, step->left),
                 right = build_register(w, network, registers, step->right), order[MAX_LANES];
    for (unsigned i = 0; i < network->length; i++)
        order[i] = step->order[i] == NOTHING ? LLVMGetPoison(w->ir->i32) : ir_i32(w->ir, (uint64_t)step->order[i]);
    return registers[number] =
               LLVMBuildShuffleVector(w->builder, left, right, LLVMConstVector(order, network->length), "");
}

LLVMValueRef *build_network(Widener *w, const Network *network, const LLVMValueRef *sources) {
    LLVMValueRef *registers = arena_array(w->arena, LLVMValueRef, network->sources + network->steps.count),
                 *outputs = arena_array(w->arena, LLVMValueRef, network->outputs);
    memcpy(registers, sources, network->sources * sizeof *sources);
    for (unsigned i = 0; i < network->outputs; i++)
        outputs[i] = build_register(w, network, registers, network->results[i]);
    return outputs;
}
