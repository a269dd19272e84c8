/* One model of a kernel's time, by which the forms of gang are ranked against each other and against scalar code.
 *
 * Each node costs what its instructions take to issue, or its longest chain of dependences if that is more. Wider gangs
 * share that chain and the scalar work among more threads. They pay with spills, with lanes that idle in loops of
 * different lengths, and with more streams than the cache keeps up with. */
#include "transforms/analysis/cost.h"

#include "ir/markers.h"
#include "transforms/analysis/effects.h"
#include "transforms/analysis/frequency.h"
#include "transforms/analysis/hazards.h"
#include "transforms/analysis/patterns.h"
#include "transforms/analysis/recurrences.h"
#include "transforms/analysis/regularity.h"
#include "transforms/canonicalize/alignment.h"
#include "transforms/canonicalize/nans.h"

#include <math.h>

enum { MIN_SCALARIZED_LANES = 4, MAX_ROW_STEP = 128 };
enum { FLOAT_LATENCY = 4, INTEGER_LATENCY = 2, GATHER_LATENCY = 60 };
enum { RUN_LATENCY = 4 /* Of each run that a loop reads from memory. */ };
enum { GANG_SAMPLE = 8, SCALAR_SAMPLE = 80 }; /* Cycles for each thread, in the runtime's samplers. */
enum { MEMORY_RATE = 8, CACHE_RATE = 32 };    /* Bytes in a cycle. */
enum { CACHED_OPERATIONS = 8000 };            /* The processor fetches longer code at half the rate. */
enum { USUAL_RUN = 256 };                     /* Of neighbouring threads for which a speculation holds. */
static const double IDLE_LANES = 3.0;         /* The longest loop of a warp, against the mean one. */
static const double EXPOSED = 0.8;            /* The part of a chain that does not overlap with what comes next. */
static const double SPILL_ACCESSES = 0.75;    /* For an operation whose values are in memory. Most fold into it. */

typedef struct Model {
    Arena arena;
    const Analysis *analysis;
    const TargetInfo *target;
    const double *frequencies;
    double width;
    Map callees; /* The Cycles of each. */
} Model;

/* What a node's instructions know of a value that they make or use. */
typedef struct Value {
    double ready; /* The cycle, counted from the start of the node. */
    unsigned uses_left;
    double held; /* The registers that it takes meanwhile. */
} Value;

/* Lanes that return do not make a loop diverge, since nothing waits for the others. */
static bool may_lose_lanes(const Analysis *analysis, const Loop *loop) {
    bool only_returns = true;
    vec_each(exit, &loop->exits)
        only_returns &= flow_of(analysis, *exit)->is_exit;
    return only_returns || flow_of(analysis, loop->header)->loop_diverges;
}

static bool is_irregular(const Analysis *analysis, const Loop *loop) {
    if (!may_lose_lanes(analysis, loop))
        return false;
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        const Node *node = analysis->cfg->nodes.items[i];
        if (splits_irregularly(analysis, node) &&
            !(loop_contains(loop, node->successors.items[0]) && loop_contains(loop, node->successors.items[1])))
            return true;
    }
    return false;
}

static bool steps_through_row(const Analysis *analysis, const Node *node, LLVMValueRef inst) {
    if (!node->loop || !LLVMIsALoadInst(inst) || ir_memory_of(analysis->ir, inst) != IR_MEMORY_GLOBAL)
        return false;
    Recurrence recurrence = recurrence_of(analysis, ir_pointer_of(inst), node->loop);
    return !recurrence.is_unknown && !recurrence.factors[0] && recurrence.constant &&
           recurrence.constant <= MAX_ROW_STEP;
}

/* A test such as `level[i] == current`, which picks the few threads that have work. */
static bool picks_by_data(const Analysis *analysis, const Node *node) {
    if (!flow_of(analysis, node)->splits || node->loop)
        return false;
    LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block));
    if (!LLVMIsAICmpInst(test) || LLVMGetICmpPredicate(test) > LLVMIntNE)
        return false;
    LLVMValueRef value = LLVMGetOperand(test, 0);
    return LLVMIsALoadInst(LLVMIsACastInst(value) ? LLVMGetOperand(value, 0) : value) &&
           shape_is_uniform(shape_of(analysis, LLVMGetOperand(test, 1)));
}

static bool is_for_few_threads(const Analysis *analysis, const Node *node) {
    while (node->order && !picks_by_data(analysis, node->dominator))
        node = node->dominator;
    return node->order;
}

/* The loads of a register's size that cover the lanes of a pattern. */
static unsigned count_pieces(const Model *m, const Pattern *pattern) {
    int64_t bytes = m->target->vector_bits / 8;
    unsigned pieces = 0;
    for (unsigned lane = 0; lane < pattern->lanes; lane++) {
        unsigned other = 0;
        while (pattern->leaders[other] != pattern->leaders[lane] ||
               distance_from_leader(pattern, other) / bytes != distance_from_leader(pattern, lane) / bytes)
            other++;
        pieces += other == lane;
    }
    return pieces;
}

/* Each lane that walks along a row of its own is a stream. */
static double gather_cost(const Model *m, const Node *node, LLVMValueRef inst) {
    const Costs *costs = m->target->costs;
    double streams = m->target->has_mask_registers ? OCELOT_WARP_SIZE : OCELOT_WARP_SIZE / 2;
    double cost = costs->lane_access * (steps_through_row(m->analysis, node, inst) ? fmax(m->width / streams, 1) : 1);
    const Pattern *pattern = ir_is_ordinary(inst) ? pattern_of(m->analysis, ir_pointer_of(inst)) : NULL;
    return pattern ? fmin(cost, count_pieces(m, pattern) * (costs->access + costs->operation) / m->width) : cost;
}

static Cycles access_cost(const Model *m, const Node *node, LLVMValueRef inst) {
    const Costs *costs = m->target->costs;
    Ir *ir = m->analysis->ir;
    Shape address = shape_of(m->analysis, ir_pointer_of(inst));
    int64_t size = (int64_t)ir_size_of(ir, ir_accessed_type(inst));
    if (shape_is_uniform(address))
        return (Cycles){costs->access / m->width, costs->access};
    if (address.kind != SHAPE_AFFINE || address.stride < -size || address.stride > MAX_GROUP_BYTES)
        return (Cycles){gather_cost(m, node, inst), costs->access};
    bool is_streamed = address.stride && ir_memory_of(ir, inst) != IR_MEMORY_SHARED;
    /* The field of a small struct moves with its neighbours, or else at a fixed offset for each lane. */
    double moving = address.stride > size ? costs->access : costs->access / lanes_in_register(m->target);
    unsigned tests = 2 * address.speculated + (m->analysis->form.layout != OCELOT_LAYOUT_TILES);
    double starting =
        (tests * costs->access + (is_streamed && node->loop ? RUN_LATENCY : 0)) / m->analysis->form.row_lanes;
    double waiting = !is_streamed ? 0 : (double)size / (node->loop ? CACHE_RATE : MEMORY_RATE);
    unsigned sharing_rows = address.per_row ? 1 : m->analysis->form.rows;
    return (Cycles){(moving + waiting + starting) / sharing_rows,
                    is_streamed && node->loop ? costs->far_access : costs->access + waiting};
}

/* Scalar code folds most of these into addressing modes and registers. */
static bool is_free(LLVMValueRef inst) {
    return LLVMIsAPHINode(inst) || LLVMIsAGetElementPtrInst(inst) || ir_opcode(inst) == LLVMIntToPtr ||
           ir_opcode(inst) == LLVMBitCast || is_alignment_check(inst);
}

/* What may be part of an address is mostly kept as a 32-bit index. */
static bool has_long_lanes(const Ir *ir, LLVMValueRef inst) {
    LLVMOpcode opcode = ir_opcode(inst);
    bool may_address = opcode == LLVMAdd || opcode == LLVMShl || opcode == LLVMMul || LLVMIsACastInst(inst);
    return LLVMTypeOf(inst) == ir->f64 || (LLVMTypeOf(inst) == ir->i64 && !may_address);
}

/* Masks have registers of their own. */
static double registers_of(const Model *m, LLVMValueRef inst) {
    const Ir *ir = m->analysis->ir;
    if (LLVMTypeOf(inst) == ir->i1 || shape_of(m->analysis, inst).kind != SHAPE_VARYING)
        return 0;
    return fmax(m->width * (has_long_lanes(ir, inst) ? 2 : 1) / lanes_in_register(m->target), 1);
}

/* A lookup at integer coordinates is only the way out of a plain load. */
static bool samples_texture(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_TEXTURE &&
           !(LLVMConstIntGetZExtValue(LLVMGetOperand(inst, 1)) & OCELOT_IMAGE_INTEGER);
}

/* A kernel's callees count with their own cost, in the faster of their forms. Deeper calls count as an access. */
static Cycles call_cost(Model *m, LLVMValueRef call) {
    const Analysis *caller = m->analysis;
    double access = m->target->costs->access;
    if (LLVMGetLinkage(caller->cfg->function) != LLVMExternalLinkage)
        return (Cycles){access / lanes_in_register(m->target), access};
    if (!map_get(&m->callees, ir_callee(call))) {
        const Analysis *callee =
            analyze_callee(&m->arena, caller->ir, ir_callee(call), caller->form, varying_arguments(caller, call));
        Cycles cost = estimate_cycles(callee, m->target);
        cost.together = fmin(cost.together, cost.alone + m->target->costs->lane_access);
        map_put(&m->arena, &m->callees, ir_callee(call), arena_copy(&m->arena, &cost, sizeof cost));
    }
    return *(const Cycles *)map_get(&m->callees, ir_callee(call));
}

static Cycles inst_cost(Model *m, const Node *node, LLVMValueRef inst) {
    const Costs *costs = m->target->costs;
    if (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst))
        return access_cost(m, node, inst);
    if (is_device_call(inst) && can_widen_call(inst))
        return call_cost(m, inst);
    if (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst) || is_device_call(inst))
        return (Cycles){costs->lane_access, costs->access};
    if (samples_texture(inst))
        return (Cycles){GANG_SAMPLE, SCALAR_SAMPLE};
    if (marker_class_of(inst) == MARKER_CLASS_BARRIER)
        return (Cycles){costs->barrier / m->width, costs->barrier};
    Shape shape = shape_of(m->analysis, inst);
    double failing = shape.check == CHECK_LANES && !is_free(inst) ? costs->lane_access * m->width / USUAL_RUN : 0;
    double operations = shape.kind != SHAPE_VARYING ? (shape.per_row ? m->analysis->form.rows : 1)
                                                    : registers_of(m, inst) ?: m->width / lanes_in_register(m->target);
    return is_free(inst) ? (Cycles){0} : (Cycles){costs->operation * operations / m->width + failing, costs->operation};
}

static Value *value_of(Model *m, Map *values, LLVMValueRef value) {
    if (!map_get(values, value))
        map_put(&m->arena, values, value, arena_new(&m->arena, Value));
    return map_get(values, value);
}

static bool is_used_outside(LLVMValueRef inst) {
    ir_each_use(use, inst) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) || LLVMGetInstructionParent(user) != LLVMGetInstructionParent(inst))
            return true;
    }
    return false;
}

#define each_input(input, inst)                                                                                        \
    for (int input##_index = 0; !LLVMIsAPHINode(inst) && input##_index < LLVMGetNumOperands(inst); input##_index++)    \
        for (LLVMValueRef input = LLVMGetOperand(inst, (unsigned)input##_index); LLVMIsAInstruction(input);            \
             input = NULL)

/* Counts the uses. Returns the registers that the values from earlier nodes take. Those that it does not use can wait
 * in memory. */
static double enter_node(Model *m, Map *values, const Node *node) {
    double live = 0;
    ir_each_inst(inst, node->block) {
        value_of(m, values, inst)->uses_left = is_used_outside(inst);
        each_input(input, inst) {
            Value *value = value_of(m, values, input);
            value->uses_left++;
            if (LLVMGetInstructionParent(input) != node->block && !value->held)
                live += value->held = registers_of(m, input);
        }
    }
    return live;
}

static double latency_of(const Analysis *analysis, LLVMValueRef inst) {
    const Ir *ir = analysis->ir;
    if (LLVMIsALoadInst(inst) && shape_of(analysis, ir_pointer_of(inst)).kind == SHAPE_VARYING &&
        !pattern_of(analysis, ir_pointer_of(inst)))
        return GATHER_LATENCY;
    if (is_free(inst) || canonicalizes_nan(inst) || LLVMIsALoadInst(inst))
        return 0;
    return LLVMTypeOf(inst) == ir->f32 || LLVMTypeOf(inst) == ir->f64 ? FLOAT_LATENCY : INTEGER_LATENCY;
}

static Cycles node_cost(Model *m, const Node *node) {
    Map values = {0};
    Cycles total = {0};
    double live = enter_node(m, &values, node), chain = 0;
    ir_each_inst(inst, node->block) {
        Value *made = value_of(m, &values, inst);
        each_input(input, inst) {
            Value *value = value_of(m, &values, input);
            made->ready = fmax(made->ready, value->ready);
            live -= --value->uses_left ? 0 : value->held;
        }
        double registers = made->uses_left ? registers_of(m, inst) : 0;
        made->ready += latency_of(m->analysis, inst);
        chain = registers ? fmax(chain, made->ready) : chain;
        /* A value with one use is made and used a register at a time. */
        live += made->held = made->uses_left > 1 || is_used_outside(inst) ? registers : fmin(registers, 1);
        double spilled = is_free(inst) || !registers ? 0 : fmax(1 - m->target->vector_registers / live, 0);
        Cycles cost = inst_cost(m, node, inst);
        total.together += cost.together + spilled * registers * SPILL_ACCESSES * m->target->costs->access / m->width;
        total.alone += cost.alone;
    }
    if (total.together * m->width > CACHED_OPERATIONS * m->target->costs->operation)
        total.together *= 2;
    /* A scalar thread is so short that its chains overlap with those of the next ones. */
    return (Cycles){hypot(total.together, EXPOSED * chain / m->width), total.alone};
}

static Model begin_model(const Analysis *analysis, const TargetInfo *target) {
    Model m = {.analysis = analysis, .target = target, .width = gang_width(analysis->form)};
    m.frequencies = estimate_frequencies(&m.arena, analysis->cfg);
    return m;
}

/* Threads differ more, the further apart they are. */
static double idleness_of(GangForm form) {
    return IDLE_LANES * pow((double)(form.row_lanes + form.rows - 1) / OCELOT_WARP_SIZE, 1.0 / 8);
}

/* For each node, whether it is in a loop inside `outer` in which lanes idle. */
static bool *find_idling(Model *m, const Loop *outer) {
    bool *idles = arena_array(&m->arena, bool, m->analysis->cfg->nodes.count);
    vec_each(loop, &m->analysis->cfg->loops) {
        bool is_inside = !outer || (*loop != outer && loop_contains(outer, (*loop)->header));
        if (is_inside && is_irregular(m->analysis, *loop))
            for (unsigned i = (*loop)->header->order; i < (*loop)->end; i++)
                idles[i] = true;
    }
    return idles;
}

/* Of one iteration of the loop, or with none, of the kernel. */
static Cycles cost_of(const Analysis *analysis, const TargetInfo *target, const Loop *outer) {
    Model m = begin_model(analysis, target);
    const bool *idles = find_idling(&m, outer);
    size_t first = outer ? outer->header->order : 0;
    Cycles total = {0};
    for (size_t i = first; i < (outer ? outer->end : analysis->cfg->nodes.count); i++) {
        const Node *node = analysis->cfg->nodes.items[i];
        double frequency = m.frequencies[i] / m.frequencies[first];
        Cycles cost = node_cost(&m, node);
        /* A gang passes the test in one step, and its few lanes with work then run one at a time. */
        if (!outer && idles[i] && is_for_few_threads(analysis, node))
            cost.together = cost.alone /= OCELOT_WARP_SIZE;
        else if (idles[i])
            cost.together *= idleness_of(analysis->form);
        total.together += frequency * cost.together;
        total.alone += frequency * cost.alone;
    }
    arena_free(&m.arena);
    return total;
}

static bool loop_fills_registers(const Analysis *analysis, const TargetInfo *target) {
    Model m = {.analysis = analysis, .target = target, .width = gang_width(analysis->form)};
    vec_each(loop, &analysis->cfg->loops) {
        double carried = 0;
        ir_each_phi(phi, (*loop)->header->block)
            carried += registers_of(&m, phi);
        if (carried >= target->vector_registers)
            return true;
    }
    return false;
}

Cycles estimate_cycles(const Analysis *analysis, const TargetInfo *target) {
    Cycles cycles = cost_of(analysis, target, NULL);
    /* A register tile runs in batches that fit a warp. The spills of wider ones cost more than they seem to. */
    if (gang_width(analysis->form) > OCELOT_WARP_SIZE && loop_fills_registers(analysis, target))
        cycles.together *= 2;
    return cycles;
}

unsigned scalarization_threshold(const Analysis *analysis, const TargetInfo *target, const Loop *loop) {
    if (!is_irregular(analysis, loop))
        return 0;
    Cycles cost = cost_of(analysis, target, loop);
    unsigned width = gang_width(analysis->form),
             count = (unsigned)(cost.together * width / (cost.alone + target->costs->loop_exit));
    return count < MIN_SCALARIZED_LANES ? 0 : count < width / 2 ? count : width / 2;
}
