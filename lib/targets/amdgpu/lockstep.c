/* The lanes of a wave run in lockstep as those of a gang do, so the same hazards apply, with two differences. LLVM, not
 * Ocelot, chooses which arm of a branch runs first. And in a wave of 64, one warp may be switched off while the other
 * waits for it. */
#include "targets/amdgpu/passes.h"
#include "transforms/hazards.h"

static bool may_suspend(const Effects *effects, const Node *node) {
    ir_each_inst(inst, node->block) {
        if (effects_of_inst(effects, inst) & EFFECTS_THAT_SUSPEND)
            return true;
    }
    return false;
}

/* Marks the nodes that lead to `last` without going round a loop. */
static void find_ancestors(const Cfg *cfg, const Node *last, bool *leads) {
    for (size_t i = cfg->nodes.count; i-- > 0;) {
        const Node *node = cfg->nodes.items[i];
        leads[i] = node == last;
        vec_each(next, &node->successors)
            leads[i] |= !is_back_edge(node, *next) && leads[(*next)->order];
    }
}

/* If lanes on their way to a node may wait while another node runs, then that one's lanes may wait for them instead. */
static void allow_any_order(const Effects *effects, Analysis *analysis) {
    const Cfg *cfg = analysis->cfg;
    bool *leads = arena_array(analysis->arena, bool, cfg->nodes.count);
    for (size_t i = cfg->nodes.count; i-- > 0;) {
        Node *node = cfg->nodes.items[i];
        if (!may_suspend(effects, node))
            continue;
        find_ancestors(cfg, node, leads);
        for (size_t earlier = 0; earlier < i; earlier++) {
            vec_each(waiting, &analysis->flow[earlier].waiting) {
                if (!leads[earlier] && leads[(*waiting)->order] && (*waiting)->order > earlier)
                    node_set_add(analysis->arena, &flow_of(analysis, node)->waiting, cfg->nodes.items[earlier]);
            }
        }
    }
}

static const char *hazard_among(const Effects *effects, LLVMValueRef kernel, unsigned warps) {
    Arena arena = {0};
    Analysis *analysis =
        analyze(&arena, effects->ir, kernel, (GangForm){OCELOT_LAYOUT_LINEAR, OCELOT_WARP_SIZE, warps, true});
    allow_any_order(effects, analysis);
    const char *hazard = find_hazard(analysis);
    arena_free(&arena);
    return hazard;
}

/* An aligned barrier promises only that each warp is there as a whole. */
static void forget_alignment(const Ir *ir, LLVMValueRef kernel) {
    ir_each_inst_in_function(inst, kernel) {
        if (is_barrier(inst))
            LLVMSetOperand(inst, 2, LLVMConstNull(ir->i1));
    }
}

const char *find_lockstep_hazard(const Effects *effects, LLVMValueRef kernel, unsigned wave_size) {
    unsigned own = effects_of_function(effects, kernel);
    if (!(own & EFFECTS_THAT_SUSPEND))
        return NULL;
    if (own & EFFECT_PARTIAL_BARRIER)
        return "a barrier is for part of the block";
    ir_each_inst_in_function(inst, kernel) {
        if (is_device_call(inst) && effects_of_inst(effects, inst) & EFFECTS_THAT_SUSPEND)
            return "a function that cannot be inlined waits for other threads";
    }
    const char *hazard = hazard_among(effects, kernel, 1);
    if (hazard || wave_size == OCELOT_WARP_SIZE)
        return hazard;
    forget_alignment(effects->ir, kernel);
    return hazard_among(effects, kernel, wave_size / OCELOT_WARP_SIZE);
}
