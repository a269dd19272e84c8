/* Runs code that few lanes reach, such as what stands under `if (threadIdx.x == 0)`, as scalar code for each of them.
 *
 * The region is copied as it is into a loop over the active lanes. Values from before it are picked out of their
 * vectors, and each edge that leaves it hands over one lane. A loop is such a region once few lanes are left in it. */
#include "transforms/analysis/hazards.h"
#include "transforms/late/lines.h"
#include "transforms/vectorize/widener.h"

typedef struct Region {
    Widener *w;
    unsigned first, end;
    Map copies; /* Of its values and blocks, and of the values that it takes from outside. */
    Map spills; /* Where the vectors that it takes from outside are, for its lanes to load. */
    unsigned spill_count;
    LLVMValueRef lane;
    LLVMBasicBlockRef next_lane;
} Region;

static const Node *node_at(const Widener *w, unsigned order) {
    return w->analysis->cfg->nodes.items[order];
}

static bool is_id(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_SPECIAL || marker_of(inst) == MARKER_SHARED_WINDOW;
}

/* A phi beyond the region can take a single lane only if it is a vector. */
static bool can_leave_to(const Widener *w, const Node *to, unsigned first, unsigned end) {
    if ((to->order >= first && to->order < end) || flow_of(w->analysis, to)->is_exit)
        return true;
    return to->order >= end &&
           (flow_of(w->analysis, to)->is_join || !LLVMIsAPHINode(LLVMGetFirstInstruction(to->block)));
}

static bool comes_from_load_in(const Widener *w, const Loop *loop, LLVMValueRef value, unsigned depth) {
    enum { MAX_DEPTH = 6 };
    if (!LLVMIsAInstruction(value) || !loop_contains(loop, cfg_node_of(w->analysis->cfg, value)))
        return false;
    for (unsigned i = 0; is_pure(value) && depth < MAX_DEPTH && i < count_inputs(value); i++)
        if (comes_from_load_in(w, loop, LLVMGetOperand(value, i), depth + 1))
            return true;
    return LLVMIsALoadInst(value) != NULL;
}

/* Walks through graphs race like this on purpose, and from sm_70 on nothing says in which order. */
static bool races_at_loaded_index(const Widener *w, const Node *node, LLVMValueRef inst) {
    return node->loop && (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && ir_is_ordinary(inst) &&
           !ir_has_string_attribute(w->analysis->cfg->function, ATTRIBUTE_IN_STEP) &&
           comes_from_load_in(w, node->loop, ir_pointer_of(inst), 0);
}

/* Lanes that run one after the other are out of step only if two accesses of the region itself may conflict. */
static bool needs_lockstep(const Widener *w, unsigned first, unsigned end) {
    enum { ANY_MEMORY = 1 << IR_MEMORY_GLOBAL | 1 << IR_MEMORY_SHARED };
    unsigned touched = 0;
    for (unsigned i = first; i < end; i++) {
        touched |= node_is_header(node_at(w, i)) ? ANY_MEMORY : 0;
        ir_each_inst(inst, node_at(w, i)->block) {
            if (!touches_memory(w->ir, inst))
                continue;
            IrMemory memory = ir_memory_of(w->ir, inst);
            unsigned own = memory == IR_MEMORY_ANY ? ANY_MEMORY : 1U << memory;
            if (touched & own && is_lockstep_access(inst) && !races_at_loaded_index(w, node_at(w, i), inst))
                return true;
            touched |= own;
        }
    }
    return false;
}

bool can_scalarize(const Widener *w, unsigned first, unsigned end, bool is_alone) {
    if (!is_alone && needs_lockstep(w, first, end))
        return false;
    for (unsigned i = first; i < end; i++) {
        ir_each_inst(inst, node_at(w, i)->block) {
            if ((marker_of(inst) && !is_id(inst)) || is_device_call(inst) || is_hint(inst) ||
                (LLVMIsAReturnInst(inst) && LLVMGetNumOperands(inst)))
                return false;
        }
        vec_each(next, &node_at(w, i)->successors) {
            if (!can_leave_to(w, *next, first, end))
                return false;
        }
    }
    return true;
}

static bool contains(const Region *region, const Node *node) {
    return node->order >= region->first && node->order < region->end;
}

/* Ids are widened like any value from outside, and so were the first node's phis, unless a loop carries them. */
static bool is_copied(const Region *region, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || is_id(value))
        return false;
    const Node *node = cfg_node_of(region->w->analysis->cfg, value);
    return contains(region, node) && !(LLVMIsAPHINode(value) && node->order == region->first && !node_is_header(node));
}

static void for_each_input(Region *region, void (*visit)(Region *region, LLVMValueRef value)) {
    for (unsigned i = region->first; i < region->end; i++) {
        const Node *node = node_at(region->w, i);
        ir_each_inst(inst, node->block) {
            for (int j = 0; is_copied(region, inst) && j < LLVMGetNumOperands(inst); j++)
                visit(region, LLVMGetOperand(inst, (unsigned)j));
        }
        vec_each(next, &node->successors) {
            ir_each_phi(phi, (*next)->block)
                visit(region, ir_incoming(phi, node->block));
        }
    }
}

static bool is_input(const Region *region, LLVMValueRef value) {
    return !LLVMValueIsBasicBlock(value) && !is_copied(region, value);
}

static void spill_vector(Region *region, LLVMValueRef value) {
    Widener *w = region->w;
    LLVMValueRef vector = wide_of(w, value)->vector;
    size_t size = vector ? ir_size_of(w->ir, LLVMTypeOf(value)) : 0;
    if (size && size * w->width == ir_size_of(w->ir, LLVMTypeOf(vector)) && !map_get(&region->spills, value))
        map_put(w->arena, &region->spills, value, spill(w, region->spill_count++, vector));
}

static void spill_input(Region *region, LLVMValueRef value) {
    if (is_input(region, value))
        spill_vector(region, value);
}

static LLVMValueRef pick(const Region *region, LLVMValueRef value) {
    Widener *w = region->w;
    LLVMValueRef memory = map_get(&region->spills, value), lane = region->lane;
    if (!memory)
        return value_in_lane(w, value, lane);
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMBuildLoad2(w->builder, type, LLVMBuildGEP2(w->builder, type, memory, &lane, 1, ""), "");
}

static void pick_input(Region *region, LLVMValueRef value) {
    if (is_input(region, value) && !map_get(&region->copies, value))
        map_put(region->w->arena, &region->copies, value, pick(region, value));
}

static void copy_node(Region *region, const Node *node) {
    Widener *w = region->w;
    LLVMPositionBuilderAtEnd(w->builder, map_get(&region->copies, node->block));
    ir_each_inst(inst, node->block) {
        if (!is_copied(region, inst) || LLVMIsATerminatorInst(inst))
            continue;
        take_line_of(w->ir, inst);
        LLVMValueRef copy = LLVMIsAPHINode(inst) ? LLVMBuildPhi(w->builder, LLVMTypeOf(inst), "") : plain_copy(w, inst);
        for (unsigned i = 0; !LLVMIsAPHINode(inst) && i < (unsigned)LLVMGetNumOperands(inst); i++)
            LLVMSetOperand(copy, i, map_get(&region->copies, LLVMGetOperand(inst, i)));
        map_put(w->arena, &region->copies, inst, copy);
    }
}

static LLVMBasicBlockRef copy_edge(Region *region, const Node *from, const Node *to, const LaneExit *exit) {
    Widener *w = region->w;
    LLVMBasicBlockRef edge = ir_next_block(w->ir, "edge");
    LLVMPositionBuilderAtEnd(w->builder, edge);
    if (!contains(region, to)) {
        exit->leave(exit->layout, from, to, region->lane, &region->copies);
        LLVMBuildBr(w->builder, region->next_lane);
        return edge;
    }
    ir_each_phi(phi, to->block) {
        LLVMValueRef value = map_get(&region->copies, ir_incoming(phi, from->block));
        LLVMAddIncoming(map_get(&region->copies, phi), &value, &edge, 1);
    }
    LLVMBuildBr(w->builder, map_get(&region->copies, to->block));
    return edge;
}

static void copy_terminator(Region *region, const Node *node, const LaneExit *exit) {
    LLVMBuilderRef builder = region->w->builder;
    LLVMBasicBlockRef block = map_get(&region->copies, node->block), targets[2] = {region->next_lane};
    for (size_t i = 0; i < node->successors.count; i++) {
        LLVMPositionBuilderAtEnd(builder, block);
        targets[i] = copy_edge(region, node, node->successors.items[i], exit);
    }
    LLVMPositionBuilderAtEnd(builder, block);
    if (node->successors.count == 2)
        LLVMBuildCondBr(builder, map_get(&region->copies, LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block))),
                        targets[0], targets[1]);
    else
        LLVMBuildBr(builder, targets[0]);
}

/* A loop takes up where the gang left it. */
static void enter_loop(Region *region, const Node *header) {
    Widener *w = region->w;
    Map starts = {0};
    ir_each_phi(phi, header->block)
        map_put(w->arena, &starts, phi, pick(region, phi));
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(w->builder);
    ir_each_phi(phi, header->block)
        LLVMAddIncoming(map_get(&region->copies, phi), (LLVMValueRef[]){map_get(&starts, phi)}, &entry, 1);
}

void scalarize_region(Widener *w, unsigned first, unsigned end, bool is_alone, const LaneExit *exit) {
    Region region = {.w = w, .first = first, .end = end};
    for (unsigned i = first; i < end; i++) {
        ir_each_inst(inst, node_at(w, i)->block) {
            if (is_id(inst))
                widen_inst(w, inst);
        }
    }
    if (!LLVMIsAConstant(w->mask) || !is_alone) {
        for_each_input(&region, spill_input);
        ir_each_phi(phi, node_at(w, first)->block)
            spill_vector(&region, phi);
    }
    LLVMValueRef left = is_alone ? w->mask : ir_do(w->ir, w->mask);
    region.lane = first_lane(w, left);
    for_each_input(&region, pick_input);
    region.next_lane = ir_next_block(w->ir, "next_lane");
    for (unsigned i = end; i-- > first;)
        map_put(w->arena, &region.copies, node_at(w, i)->block, ir_next_block(w->ir, "lane"));
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(w->builder);
    for (unsigned i = first; i < end; i++)
        copy_node(&region, node_at(w, i));
    LLVMPositionBuilderAtEnd(w->builder, entry);
    if (node_is_header(node_at(w, first)))
        enter_loop(&region, node_at(w, first));
    LLVMBuildBr(w->builder, map_get(&region.copies, node_at(w, first)->block));
    for (unsigned i = first; i < end; i++)
        copy_terminator(&region, node_at(w, i), exit);
    LLVMPositionBuilderAtEnd(w->builder, region.next_lane);
    if (!is_alone)
        end_lane_loop(w, left);
}
