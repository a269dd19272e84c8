/* Lays the nodes out one after the other, each run under the mask of the lanes that have reached it.
 *
 * Lanes that take an edge are added to its target's entry mask. The gang then goes to the first node at which lanes
 * may be waiting, and a guard there skips on if none are. A uniform branch stays a branch. This is partial
 * linearization (Moll and Hack, 2018). The order of the nodes keeps dominance, so only phis need repair. */
#include "transforms/analysis/cost.h"
#include "transforms/late/lines.h"
#include "transforms/serialize/departures.h"
#include "transforms/vectorize/widener.h"

typedef struct Step {
    LLVMBasicBlockRef guard, body;

    LLVMValueRef entry_mask; /* A variable that holds a mask. */
    PhiVariables *phis;
    NodeVec deferred;  /* Later nodes at which lanes may be waiting when the gang gets here. */
    LLVMValueRef mask; /* While the node runs. */
} Step;

typedef struct Layout {
    Widener *w;
    const Cfg *cfg;
    Step *steps; /* By order. */
    LLVMBasicBlockRef end;
    bool is_in_masked_copy;
    /* While the nodes before `end` run for one group of lanes at a time. */
    struct Regrouping {
        unsigned end;
        LLVMBasicBlockRef next_group;
        NodeVec waiting;
    } *regrouping;
} Layout;

static Step *step_of(const Layout *layout, const Node *node) {
    return &layout->steps[node->order];
}

static LLVMBasicBlockRef body_of(const Layout *layout, const Node *node) {
    Step *step = step_of(layout, node);
    if (!step->body)
        step->body = ir_append_block(layout->w->ir, LLVMGetBasicBlockName(node->block));
    return step->body;
}

static bool is_exit(const Layout *layout, const Node *node) {
    return flow_of(layout->w->analysis, node)->is_exit;
}

static bool returns(const Node *node) {
    return ir_opcode(LLVMGetBasicBlockTerminator(node->block)) == LLVMRet;
}

static bool loses_lanes(const Layout *layout, const Node *node) {
    return returns(node) || flow_of(layout->w->analysis, node)->departure;
}

/* A dominator all of whose lanes go on to reach the node on the same iteration, or NULL. */
static const Node *control_equivalent_of(const Layout *layout, const Node *node) {
    const Node *equivalent = node_is_header(node) ? NULL : node->dominator;
    while (equivalent && equivalent->loop != node->loop)
        equivalent = equivalent->dominator;
    for (unsigned i = equivalent ? equivalent->order : node->order; i < node->order; i++) {
        const Node *between = layout->cfg->nodes.items[i];
        if (loses_lanes(layout, between))
            return NULL;
        vec_each(next, &between->successors) {
            if ((*next)->order <= equivalent->order || (*next)->order > node->order)
                return NULL;
        }
    }
    return equivalent;
}

static bool keeps_its_lanes(const Layout *layout, const Loop *loop) {
    bool splits = false, loses = flow_of(layout->w->analysis, loop->header)->loop_diverges;
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        splits |= layout->w->analysis->flow[i].splits;
        loses |= loses_lanes(layout, layout->cfg->nodes.items[i]);
    }
    vec_each(exit, &loop->exits)
        loses |= is_exit(layout, *exit);
    return !splits || !loses;
}

/* The mask that every edge to the node carries, if that is known without looking at the entry mask. */
static LLVMValueRef common_mask(const Layout *layout, const Node *node) {
    LLVMValueRef mask = NULL;
    if (flow_of(layout->w->analysis, node)->is_join || (node_is_header(node) && !keeps_its_lanes(layout, node->loop)))
        return NULL;
    vec_each(from, &node->predecessors) {
        if (is_back_edge(*from, node))
            continue;
        LLVMValueRef carried = step_of(layout, *from)->mask;
        if (flow_of(layout->w->analysis, *from)->splits || !carried || (mask && mask != carried))
            return NULL;
        mask = carried;
    }
    return mask;
}

/* Where to go, given the nodes at which lanes may wait. `sure` is one at which some do, or NULL. */
static LLVMBasicBlockRef go_on(Layout *layout, const NodeVec *waiting, const Node *sure) {
    struct Regrouping *regrouping = layout->regrouping;
    if (regrouping && (!waiting->count || waiting->items[0]->order >= regrouping->end)) {
        vec_each(node, waiting)
            node_set_add(layout->w->arena, &regrouping->waiting, *node);
        return regrouping->next_group;
    }
    if (!waiting->count)
        return layout->end;
    Step *next = step_of(layout, waiting->items[0]);
    for (size_t i = 1; i < waiting->count; i++)
        node_set_add(layout->w->arena, &next->deferred, waiting->items[i]);
    if (waiting->items[0] == sure)
        return body_of(layout, waiting->items[0]);
    if (!next->guard)
        next->guard =
            LLVMInsertBasicBlockInContext(layout->w->ir->context, body_of(layout, waiting->items[0]), "guard");
    return next->guard;
}

static NodeVec copy_deferred(Layout *layout, const Node *node) {
    NodeVec copy = {0};
    vec_each(waiting, &step_of(layout, node)->deferred)
        vec_push(layout->w->arena, &copy, *waiting);
    return copy;
}

static LLVMValueRef load_entry_mask(Widener *w, const Step *step) {
    return LLVMBuildLoad2(w->builder, w->mask_type, step->entry_mask, "lanes");
}

static void add_to_entry_mask(Widener *w, const Step *step, LLVMValueRef mask) {
    LLVMBuildStore(w->builder, LLVMBuildOr(w->builder, load_entry_mask(w, step), mask, ""), step->entry_mask);
}

static void take_edge(Layout *layout, const Node *from, Node *to, LLVMValueRef mask, NodeVec *waiting) {
    Widener *w = layout->w;
    if (is_exit(layout, to))
        return;
    const Step *step = step_of(layout, to);
    write_phis(w, step->phis, from, mask);
    add_to_entry_mask(w, step, mask);
    if (!is_back_edge(from, to))
        node_set_add(w->arena, waiting, to);
}

static void jump(Layout *layout, const Node *from, Node *to) {
    NodeVec waiting = copy_deferred(layout, from);
    start_main_scope(layout->w);
    take_edge(layout, from, to, layout->w->mask, &waiting);
    LLVMBuildBr(layout->w->builder, is_back_edge(from, to) ? body_of(layout, to) : go_on(layout, &waiting, to));
}

static void branch_together(Layout *layout, const Node *node, LLVMValueRef condition) {
    Widener *w = layout->w;
    LLVMBasicBlockRef second = ir_next_block(w->ir, "edge"), first = ir_next_block(w->ir, "edge");
    LLVMBuildCondBr(w->builder, base_of(w, condition, 0), first, second);
    LLVMPositionBuilderAtEnd(w->builder, first);
    jump(layout, node, node->successors.items[0]);
    LLVMPositionBuilderAtEnd(w->builder, second);
    jump(layout, node, node->successors.items[1]);
}

/* On most iterations no lane leaves a loop, so the blends of an exit's phis are skipped then. */
static void take_edge_if_used(Layout *layout, const Node *from, Node *to, LLVMValueRef mask, NodeVec *waiting) {
    Widener *w = layout->w;
    if (!from->loop || loop_contains(from->loop, to) || !LLVMIsAPHINode(LLVMGetFirstInstruction(to->block))) {
        take_edge(layout, from, to, mask, waiting);
        return;
    }
    IrIf branch = ir_if(w->ir, is_any(w, mask), ODDS_EVEN);
    start_main_scope(w);
    take_edge(layout, from, to, mask, waiting);
    ir_end_if(w->ir, &branch);
    start_main_scope(w);
}

/* Lets a gang whose lanes plainly agree take the branch as a uniform one. */
static void take_shortcuts(Layout *layout, const Node *node, LLVMValueRef condition) {
    Widener *w = layout->w;
    const Node *const *next = (const Node *const *)node->successors.items;
    unsigned usual = is_back_edge(node, next[1]) || (!is_back_edge(node, next[0]) && next[1]->order < next[0]->order);
    LLVMValueRef tests[] = {is_surely(w, condition, true), is_surely(w, condition, false)};
    LLVMBasicBlockRef from = LLVMGetInsertBlock(w->builder);
    for (unsigned i = 0; i < 2; i++) {
        unsigned side = usual ^ i;
        if (LLVMIsNull(tests[side]))
            continue;
        LLVMBasicBlockRef others = ir_next_block(w->ir, "mixed"), agreed = ir_next_block(w->ir, "agreed");
        ir_set_odds(w->ir, LLVMBuildCondBr(w->builder, tests[side], agreed, others), ODDS_LIKELY);
        LLVMPositionBuilderAtEnd(w->builder, agreed);
        jump(layout, node, node->successors.items[side]);
        LLVMPositionBuilderAtEnd(w->builder, others);
        start_main_scope(w);
    }
    if (from != LLVMGetInsertBlock(w->builder))
        vec_push(w->arena, &w->slow_paths, ((SlowPath){from, LLVMGetInsertBlock(w->builder)}));
}

static void branch_apart(Layout *layout, const Node *node, LLVMValueRef condition) {
    Widener *w = layout->w;
    if (has_quick_test(w, condition))
        take_shortcuts(layout, node, condition);
    NodeVec waiting = copy_deferred(layout, node);
    LLVMValueRef masks[2] = {both(w, mask_of(w, condition), w->mask)};
    masks[1] = LLVMBuildXor(w->builder, masks[0], w->mask, "");
    for (unsigned side = 0; side < 2; side++)
        take_edge_if_used(layout, node, node->successors.items[side], masks[side], &waiting);
    LLVMBasicBlockRef onward = go_on(layout, &waiting, NULL);
    for (unsigned side = 0; side < 2; side++) {
        const Node *next = node->successors.items[side];
        if (is_back_edge(node, next)) {
            LLVMBuildCondBr(w->builder, is_any(w, masks[side]), body_of(layout, next), onward);
            return;
        }
    }
    LLVMBuildBr(w->builder, onward);
}

static void leave_node(Layout *layout, const Node *node) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
    if (returns(node) && LLVMGetNumOperands(last))
        give_result(layout->w, LLVMGetOperand(last, 0));
    if (returns(node))
        LLVMBuildBr(layout->w->builder, go_on(layout, &step_of(layout, node)->deferred, NULL));
    else if (node->successors.count == 0)
        LLVMBuildUnreachable(layout->w->builder);
    else if (node->successors.count == 1)
        jump(layout, node, node->successors.items[0]);
    else if (flow_of(layout->w->analysis, node)->splits)
        branch_apart(layout, node, LLVMGetCondition(last));
    else
        branch_together(layout, node, LLVMGetCondition(last));
}

static void reset(Widener *w, const Step *step) {
    LLVMBuildStore(w->builder, constant_mask(w, 0), step->entry_mask);
    forget_phis(w, step->phis);
}

static void build_guard(Layout *layout, const Step *step, bool is_always_reached) {
    Widener *w = layout->w;
    LLVMPositionBuilderAtEnd(w->builder, step->guard);
    if (is_always_reached) {
        LLVMBuildBr(w->builder, step->body);
        return;
    }
    LLVMBasicBlockRef skip = ir_next_block(w->ir, "skip");
    LLVMBuildCondBr(w->builder, is_any(w, load_entry_mask(w, step)), step->body, skip);
    LLVMPositionBuilderAtEnd(w->builder, skip);
    reset(w, step);
    LLVMBuildBr(w->builder, go_on(layout, &step->deferred, NULL));
}

static void enter_node(Layout *layout, const Node *node) {
    Widener *w = layout->w;
    Step *step = step_of(layout, node);
    const Node *equivalent = control_equivalent_of(layout, node);
    if (step->guard)
        build_guard(layout, step, equivalent != NULL);
    if (node_is_header(node) && flow_of(w->analysis, node)->loop_diverges) {
        vec_each(exit, &node->loop->exits) {
            if (!is_exit(layout, *exit))
                node_set_add(w->arena, &step->deferred, *exit);
        }
    }
    LLVMPositionBuilderAtEnd(w->builder, step->body);

    if (!step->mask)
        step->mask = equivalent ? step_of(layout, equivalent)->mask : common_mask(layout, node);
    if (!step->mask)
        step->mask = load_entry_mask(w, step);
    w->mask = step->mask;
    start_main_scope(w);
    read_phis(w, step->phis);
    reset(w, step);
}

static void offer_departure(Layout *layout, const Node *node, const Departure *departure) {
    Widener *w = layout->w;
    const NodeVec *deferred = &step_of(layout, node)->deferred;
    LLVMValueRef waiting = constant_mask(w, 0);
    take_line_of(w->ir, departure->marker);
    vec_each(other, deferred)
        waiting = LLVMBuildOr(w->builder, waiting, load_entry_mask(w, step_of(layout, *other)), "");
    LLVMValueRef advice =
        marker_of(departure->marker) == MARKER_YIELD ? poll_in_loop(w, departure->marker, waiting) : NULL;
    LLVMValueRef must = advice ? LLVMBuildICmp(w->builder, LLVMIntEQ, advice, ir_i32(w->ir, OCELOT_DEPART), "")
                               : lacks_lanes(w, departure->marker, waiting);
    LLVMBasicBlockRef stays = ir_next_block(w->ir, "stays"), departs = ir_append_block(w->ir, "departs");
    ir_set_odds(w->ir, LLVMBuildCondBr(w->builder, must, departs, stays), ODDS_UNLIKELY);
    LLVMPositionBuilderAtEnd(w->builder, departs);
    depart(w, departure);
    LLVMBuildBr(w->builder, go_on(layout, deferred, NULL));
    LLVMPositionBuilderAtEnd(w->builder, stays);
    start_main_scope(w);
    if (advice)
        sit_out_if_advised(w, departure->marker, advice);
}

static void widen_body(Layout *layout, const Node *node) {
    const Departure *departure = flow_of(layout->w->analysis, node)->departure;
    if (departure)
        offer_departure(layout, node, departure);
    ir_each_inst(inst, node->block) {
        if (!LLVMIsAPHINode(inst) && !LLVMIsATerminatorInst(inst) && !(departure && marker_of(inst) == MARKER_YIELD))
            widen_inst(layout->w, inst);
    }
}

/* The end of the nodes that can be entered only through this one, and whose values only they use. */
static unsigned end_of_dominated_region(const Layout *layout, const Node *node) {
    unsigned end = node->order + 1, limit = node->loop ? node->loop->end : (unsigned)layout->cfg->nodes.count;
    while (end < limit && layout->cfg->nodes.items[end]->dominator->order >= node->order)
        end++;
    return end;
}

static void send_lane(Layout *layout, const Node *from, const Node *to, LLVMValueRef lane, const Map *scalars) {
    Widener *w = layout->w;
    if (is_exit(layout, to))
        return;
    write_phis_of_lane(w, step_of(layout, to)->phis, from, lane, scalars);
    add_to_entry_mask(w, step_of(layout, to), mask_of_lane(w, lane));
}

static void run_scalarized(Layout *layout, const Node *node, unsigned end, bool is_alone) {
    NodeVec waiting = copy_deferred(layout, node);
    scalarize_region(layout->w, node->order, end, is_alone, &(LaneExit){layout, send_lane});
    for (unsigned i = node->order; i < end; i++) {
        vec_each(next, &layout->cfg->nodes.items[i]->successors) {
            if ((*next)->order >= end && !is_exit(layout, *next))
                node_set_add(layout->w->arena, &waiting, *next);
        }
    }
    LLVMBuildBr(layout->w->builder, go_on(layout, &waiting, NULL));
}

/* An iteration costs the gang the same however few lanes are left, so the last of them go on alone. */
static void scalarize_last_lanes(Layout *layout, const Node *header) {
    Widener *w = layout->w;
    unsigned limit = scalarization_threshold(w->analysis, w->target, header->loop);
    if (!limit || !can_scalarize(w, header->order, header->loop->end, true))
        return;
    if (!can_scalarize(w, header->order, header->loop->end, false))
        limit = 1;
    LLVMBasicBlockRef together = ir_next_block(w->ir, "together"), alone = ir_next_block(w->ir, "scalarized");
    LLVMValueRef count = count_lanes(w, w->mask);
    LLVMBuildCondBr(w->builder, LLVMBuildICmp(w->builder, LLVMIntUGT, count, ir_i32(w->ir, limit), ""), together,
                    alone);
    LLVMPositionBuilderAtEnd(w->builder, alone);
    run_scalarized(layout, header, header->loop->end, limit == 1);
    LLVMPositionBuilderAtEnd(w->builder, together);
    start_main_scope(w);
}

static void widen_nodes(Layout *layout, unsigned first, unsigned end);

/* Of the nodes from `first` on; if that is the one after `node`, then `node` has run, all but its branch. */
static void widen_copy(Layout *layout, const Node *node, unsigned first, unsigned end, LLVMValueRef mask) {
    Widener *w = layout->w;
    start_main_scope(w);
    for (unsigned i = first; i < end; i++) {
        ir_each_inst(inst, layout->cfg->nodes.items[i]->block) {
            if (!LLVMIsAPHINode(inst))
                *wide_of(w, inst) = (Wide){0};
        }
    }
    w->mask = step_of(layout, node)->mask = mask;
    if (first == node->order)
        widen_body(layout, node);
    leave_node(layout, node);
    widen_nodes(layout, node->order + 1, end);
    for (Step *step = step_of(layout, node) + 1; step < layout->steps + end; step++)
        *step = (Step){.entry_mask = step->entry_mask, .phis = step->phis};
    step_of(layout, node)->mask = NULL;
}

static void widen_twice(Layout *layout, const Node *node, unsigned end) {
    Widener *w = layout->w;
    LLVMValueRef mask = w->mask;
    LLVMBasicBlockRef masked = ir_next_block(w->ir, "masked"), unmasked = ir_next_block(w->ir, "unmasked");
    ir_set_odds(w->ir, LLVMBuildCondBr(w->builder, is_all(w, mask), unmasked, masked), ODDS_LIKELY);
    LLVMPositionBuilderAtEnd(w->builder, unmasked);
    widen_copy(layout, node, node->order, end, all_lanes(w));
    LLVMPositionBuilderAtEnd(w->builder, masked);
    bool was_masked = layout->is_in_masked_copy;
    layout->is_in_masked_copy = true;
    widen_copy(layout, node, node->order, end, mask);
    layout->is_in_masked_copy = was_masked;
}

/* Runs what follows the node once for each value of the key, with the lanes that hold it. */
static void widen_in_groups(Layout *layout, const Node *node, unsigned end, LLVMValueRef key) {
    Widener *w = layout->w;
    struct Regrouping regrouping = {.end = end, .next_group = ir_append_block(w->ir, "next_group")};
    widen_body(layout, node);
    LLVMValueRef keys = vector_of(w, key), left = ir_do(w->ir, w->mask);
    LLVMValueRef chosen = LLVMBuildExtractElement(w->builder, keys, first_lane(w, left), "");
    LLVMValueRef matches = LLVMBuildICmp(w->builder, LLVMIntEQ, keys, splat(w, chosen, w->width), "");
    LLVMValueRef group = w->mask = both(w, vector_to_mask(w, matches), left);
    layout->regrouping = &regrouping;
    widen_copy(layout, node, node->order + 1, end, group);
    layout->regrouping = NULL;
    LLVMPositionBuilderAtEnd(w->builder, regrouping.next_group);
    LLVMValueRef rest = LLVMBuildXor(w->builder, left, group, "");
    ir_while(w->ir, left, rest, is_any(w, rest));
    LLVMBuildBr(w->builder, go_on(layout, &regrouping.waiting, NULL));
}

/* Returns the end of the nodes that it has dealt with. */
static unsigned widen_node(Layout *layout, const Node *node) {
    Widener *w = layout->w;
    enter_node(layout, node);
    if (node_is_header(node))
        scalarize_last_lanes(layout, node);
    unsigned end = end_of_dominated_region(layout, node);
    LLVMValueRef key = !layout->regrouping ? grouping_key(w, node, end) : NULL;
    if (should_scalarize(w, node) && can_scalarize(w, node->order, end, has_one_lane(w, node))) {
        run_scalarized(layout, node, end, has_one_lane(w, node));
        step_of(layout, node)->mask = NULL;
    } else if (key) {
        widen_in_groups(layout, node, end, key);
    } else if (!layout->is_in_masked_copy && deserves_unmasked_copy(w, node)) {
        widen_twice(layout, node, end);
    } else {
        widen_body(layout, node);
        leave_node(layout, node);
        return node->order + 1;
    }
    return end;
}

static void widen_nodes(Layout *layout, unsigned first, unsigned end) {
    for (unsigned i = first; i < end;) {
        const Node *node = layout->cfg->nodes.items[i];
        i = is_exit(layout, node) ? i + 1 : widen_node(layout, node);
    }
}

void widen_flow(Widener *w) {
    Ir *ir = w->ir;
    const Cfg *cfg = w->analysis->cfg;
    Layout layout = {.w = w, .cfg = cfg, .steps = arena_array(w->arena, Step, cfg->nodes.count)};
    vec_each(node, &cfg->nodes) {
        if (is_exit(&layout, *node))
            continue;
        Step *step = step_of(&layout, *node);
        step->entry_mask = ir_transient_variable(ir, w->mask_type, "entry_mask");
        step->phis = declare_phis(w, *node);
        reset(w, step);
    }
    layout.steps[0].mask = w->mask;
    LLVMBuildBr(w->builder, body_of(&layout, cfg->nodes.items[0]));
    layout.end = ir_append_block(ir, "end");
    widen_nodes(&layout, 0, (unsigned)cfg->nodes.count);
    LLVMPositionBuilderAtEnd(w->builder, layout.end);
}
