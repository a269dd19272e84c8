/* Finds the patterns of a kernel's values, on top of their shapes, when one is first asked for.
 *
 * Where known bits are too few for a rule, it guesses what holds for nearly all indices: that they are not negative,
 * and that a gang's first one is a round number. A shape serves as the pattern wherever it has fewer classes. */
#include "transforms/analysis/patterns.h"

#include "ir/markers.h"
#include "transforms/serialize/context.h"

#include <string.h>

enum { MAX_CONDITION_DEPTH = 4, MIN_GUESSED_BITS = 16 };

static bool is_integral(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static Pattern blank(const Analysis *analysis, LLVMValueRef value) {
    return blank_pattern(gang_width(analysis->form), value);
}

/* It has a class for each lane. */
static Pattern unknown(const Analysis *analysis, LLVMValueRef value) {
    Pattern pattern = blank(analysis, value);
    pattern.classes = pattern.lanes;
    return pattern;
}

static bool is_useful(const Pattern *pattern) {
    return 2 * pattern->classes <= pattern->lanes;
}

static Pattern of_shape(const Analysis *analysis, LLVMValueRef value) {
    Shape shape = shape_of(analysis, value);
    if (shape.kind != SHAPE_AFFINE)
        return unknown(analysis, value);
    Pattern pattern = blank(analysis, value);
    int64_t constant = 0, rows[MAX_LANES] = {0};
    bool is_bounded = shape.bits < pattern.bits && !shape.stride;
    if (!ir_is_int(value, &constant))
        set_base(&pattern, value, shape.zeros, is_bounded ? (1ULL << shape.bits) - 1 : UNBOUNDED);
    for (unsigned lane = 0; lane < pattern.lanes; lane++) {
        uint64_t steps = (uint64_t)shape.stride * (lane % analysis->form.row_lanes);
        pattern.offsets[lane] = wrapped((uint64_t)constant + steps, pattern.bits);
        rows[lane] = lane / analysis->form.row_lanes;
    }
    if (shape.per_row && pattern.base.factor)
        split_classes(&pattern, rows);
    pattern.source = FROM_SHAPE;
    pattern.speculated = shape.speculated;
    return pattern;
}

/* Shapes treat the rows of a tile apart, but they follow each other in the block. */
static Pattern of_special(const Analysis *analysis, LLVMValueRef call) {
    GangForm form = analysis->form;
    unsigned special = special_of(call);
    Pattern pattern = of_shape(analysis, call);
    bool counts_rows = form.rows > 1 && special == SPECIAL_TID + 1;
    bool counts_lanes = form.is_warp && special == SPECIAL_THREAD_INDEX;
    if (!special_is_per_thread(special))
        return pattern;
    unsigned zeros = base_zeros(&pattern);
    if (counts_rows || counts_lanes) {
        pattern = blank(analysis, call);
        pattern.source = FROM_SHAPE;
        zeros = (unsigned)__builtin_ctz(counts_rows ? form.rows : pattern.lanes);
        for (unsigned lane = 0; lane < pattern.lanes; lane++)
            pattern.offsets[lane] = counts_rows ? lane / form.row_lanes : lane;
    }
    set_base(&pattern, call, zeros, OCELOT_MAX_BLOCK_THREADS - (1U << zeros));
    return pattern;
}

static const Pattern *known(const Analysis *analysis, LLVMValueRef value) {
    Pattern *pattern = map_get(&analysis->patterns->of_values, value);
    if (!pattern && !LLVMIsAInstruction(value) && is_integral(value)) {
        pattern = arena_new(analysis->arena, Pattern);
        *pattern = of_shape(analysis, value);
        map_put(analysis->arena, &analysis->patterns->of_values, value, pattern);
    }
    return pattern;
}

static bool lanes_differ(const Pattern *pattern) {
    for (unsigned lane = 0; lane < pattern->lanes; lane++)
        if (distance_from_leader(pattern, lane))
            return true;
    return false;
}

int64_t least_gap(const Pattern *pattern, uint64_t lanes) {
    uint64_t least = INT64_MAX;
    for (unsigned a = 0; a < pattern->lanes; a++) {
        for (unsigned b = 0; lanes >> a & 1 && b < pattern->lanes; b++) {
            uint64_t gap = (uint64_t)pattern->offsets[a] - (uint64_t)pattern->offsets[b];
            if (gap && gap < least && lanes >> b & 1 && pattern->leaders[a] == pattern->leaders[b])
                least = gap;
        }
    }
    return (int64_t)least;
}

static Pattern guess(const Analysis *analysis, LLVMValueRef inst, const Pattern *const *inputs, Pattern proved) {
    LLVMOpcode opcode = ir_opcode(inst);
    const Pattern *first = inputs[0];
    bool shifts = opcode == LLVMLShr || opcode == LLVMAShr, extends = opcode == LLVMSExt || opcode == LLVMZExt;
    bool masks = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    if (!(extends || ((shifts || masks) && !inputs[1]->base.factor)) || first->bits < MIN_GUESSED_BITS ||
        !proved.base.factor || !lanes_differ(first))
        return proved;
    bool takes_sign = shifts && inputs[1]->offsets[0] == first->bits - 1;
    if (!takes_sign &&
        (proved.classes <= first->classes || proved.classes <= 2 || shape_of(analysis, inst).kind == SHAPE_AFFINE))
        return proved;
    unsigned most = base_zeros(first) + (unsigned)__builtin_ctz(first->lanes);
    for (unsigned zeros = base_zeros(first); zeros <= most && zeros < first->bits - 1; zeros++) {
        Assumption assumption = {!masks, zeros == base_zeros(first) ? 0 : (uint8_t)zeros};
        Pattern guessed = apply_pattern_rule(analysis, inst, inputs, assumption);
        if (guessed.classes <= first->classes) {
            guessed.assumption = assumption;
            guessed.speculated = true;
            return guessed;
        }
    }
    return proved;
}

/* All that a test of the vector can show is how the lanes differ, and their low bits. */
static Pattern from_vector(Pattern pattern, LLVMValueRef inst) {
    set_base(&pattern, inst, base_zeros(&pattern), pattern.speculated ? UNBOUNDED : pattern.base.most);
    pattern.source = FROM_VECTOR;
    return pattern;
}

static Pattern of_operation(const Analysis *analysis, LLVMValueRef inst) {
    const Pattern *inputs[MAX_INPUTS] = {0};
    bool speculated = false;
    for (unsigned i = 0; i < count_inputs(inst); i++) {
        if (i == MAX_INPUTS || !(inputs[i] = known(analysis, LLVMGetOperand(inst, i))) || !is_useful(inputs[i]))
            return unknown(analysis, inst);
        speculated |= inputs[i]->speculated;
    }
    if (!inputs[0])
        return unknown(analysis, inst);
    Pattern pattern = guess(analysis, inst, inputs, apply_pattern_rule(analysis, inst, inputs, (Assumption){0}));
    pattern.speculated |= speculated;
    bool may_trap = is_division(ir_opcode(inst));
    return pattern.classes > FEW_CLASSES || (may_trap && pattern.base.factor) ? from_vector(pattern, inst) : pattern;
}

/* Lanes that read one address get one value. Those that are inactive get none, hence the speculation. */
static Pattern of_read(const Analysis *analysis, LLVMValueRef inst, LLVMValueRef source) {
    const Pattern *where = known(analysis, source);
    Pattern pattern = blank(analysis, inst);
    if (!where || !is_useful(where) || pattern.bits < 32)
        return unknown(analysis, inst);
    memcpy(pattern.leaders, where->leaders, sizeof pattern.leaders);
    split_classes(&pattern, where->offsets);
    set_base(&pattern, inst, 0, UNBOUNDED);
    pattern.speculated = true;
    return from_vector(pattern, inst);
}

/* It only ever gets weaker, which makes the iteration end. */
static Pattern of_phi(const Analysis *analysis, LLVMValueRef phi) {
    const Node *node = cfg_node_of(analysis->cfg, phi);
    Shape shape = shape_of(analysis, phi);
    if ((shape.kind == SHAPE_AFFINE && (shape.speculated || !shape.per_row)))
        return unknown(analysis, phi);
    const Pattern *before = known(analysis, phi);
    Pattern pattern = before ? *before : (Pattern){0};
    if (before && (!is_useful(before) || before->source == FROM_SHAPE))
        return unknown(analysis, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const Pattern *incoming = known(analysis, LLVMGetIncomingValue(phi, i));
        if (!incoming)
            continue;
        if (!pattern.lanes)
            pattern = *incoming;
        if (!is_useful(incoming) || !is_useful(&pattern))
            return unknown(analysis, phi);
        admit(&pattern, incoming, phi);
    }
    /* The lanes of a class nearly always come the same way. */
    pattern.speculated |= flow_of(analysis, node)->is_join;
    pattern.assumption = (Assumption){0};
    bool is_idle_guess = flow_of(analysis, node)->is_join && !lanes_differ(&pattern);
    return pattern.lanes && !is_idle_guess ? from_vector(pattern, phi) : unknown(analysis, phi);
}

static Pattern infer_pattern(const Analysis *analysis, LLVMValueRef inst) {
    if (marker_of(inst) == MARKER_SPECIAL)
        return of_special(analysis, inst);
    Pattern borrowed = of_shape(analysis, inst), own = unknown(analysis, inst);
    if (LLVMIsAPHINode(inst))
        own = of_phi(analysis, inst);
    else if (is_pure(inst))
        own = of_operation(analysis, inst);
    else if (!is_useful(&borrowed) && (LLVMIsALoadInst(inst) || marker_of(inst) == MARKER_SHUFFLE))
        own = of_read(analysis, inst, LLVMGetOperand(inst, LLVMIsALoadInst(inst) ? 0 : 2));
    return own.classes <= borrowed.classes && is_useful(&own) ? own : borrowed;
}

static bool are_alike(const Pattern *a, const Pattern *b) {
    return a->classes == b->classes && a->base.factor == b->base.factor && a->speculated == b->speculated &&
           a->source == b->source;
}

/* Returns whether a phi has changed. */
static bool update_node(const Analysis *analysis, const Node *node) {
    static const Pattern NONE = {.classes = 1};
    Map *patterns = &analysis->patterns->of_values;
    bool changed = false;
    ir_each_inst(inst, node->block) {
        if (!is_integral(inst))
            continue;
        Pattern found = infer_pattern(analysis, inst), *slot = map_get(patterns, inst);
        changed |= LLVMIsAPHINode(inst) && (!slot || (is_useful(slot) && !are_alike(slot, &found)));
        if (!is_useful(&found))
            slot = (Pattern *)&NONE;
        else
            *(slot = slot && slot != &NONE ? slot : arena_new(analysis->arena, Pattern)) = found;
        map_put(analysis->arena, patterns, inst, slot);
    }
    return changed;
}

/* The lanes in which the condition may have this value. */
static uint64_t lanes_with(const Analysis *analysis, LLVMValueRef condition, bool value, unsigned depth) {
    const Pattern *pattern = known(analysis, condition);
    uint64_t lanes = 0;
    if (pattern && is_useful(pattern) && pattern_is_constant(pattern)) {
        for (unsigned lane = 0; lane < pattern->lanes; lane++)
            lanes |= (uint64_t)((pattern->offsets[lane] != 0) == value) << lane;
        return lanes;
    }
    LLVMOpcode opcode = ir_opcode(condition);
    if (depth == MAX_CONDITION_DEPTH || (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor))
        return UINT64_MAX;
    LLVMValueRef a = LLVMGetOperand(condition, 0), b = LLVMGetOperand(condition, 1);
    if (opcode == LLVMXor)
        return b == ir_int(analysis->ir->i1, true) ? lanes_with(analysis, a, !value, depth + 1) : UINT64_MAX;
    uint64_t first = lanes_with(analysis, a, value, depth + 1), second = lanes_with(analysis, b, value, depth + 1);
    return (opcode == LLVMAnd) == value ? first & second : first | second;
}

static uint64_t *find_possible_lanes(const Analysis *analysis) {
    uint64_t *lanes = arena_array(analysis->arena, uint64_t, analysis->cfg->nodes.count);
    lanes[0] = UINT64_MAX >> (MAX_LANES - gang_width(analysis->form));
    vec_each(node, &analysis->cfg->nodes) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator((*node)->block);
        for (size_t side = 0; side < (*node)->successors.count; side++) {
            uint64_t taking =
                flow_of(analysis, *node)->splits ? lanes_with(analysis, LLVMGetCondition(last), !side, 0) : UINT64_MAX;
            lanes[(*node)->successors.items[side]->order] |= lanes[(*node)->order] & taking;
        }
    }
    return lanes;
}

static void find_patterns(const Analysis *analysis) {
    if (analysis->patterns->possible_lanes)
        return;
    for (bool changed = gang_width(analysis->form) > 1; changed;) {
        changed = false;
        vec_each(node, &analysis->cfg->nodes)
            changed |= update_node(analysis, *node);
    }
    analysis->patterns->possible_lanes = find_possible_lanes(analysis);
}

const Pattern *pattern_of(const Analysis *analysis, LLVMValueRef value) {
    find_patterns(analysis);
    const Pattern *pattern = known(analysis, value);
    return pattern && is_useful(pattern) ? pattern : NULL;
}

uint64_t possible_lanes(const Analysis *analysis, const Node *node) {
    find_patterns(analysis);
    return analysis->patterns->possible_lanes[node->order];
}
