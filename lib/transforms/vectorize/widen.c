#include "ir/passes.h"
#include "transforms/analysis/broadcasts.h"
#include "transforms/analysis/effects.h"
#include "transforms/canonicalize/alignment.h"
#include "transforms/late/lines.h"
#include "transforms/late/outline.h"
#include "transforms/vectorize/widener.h"

bool may_expand(Widener *w) {
    return w->may_expand && w->unrolled++ < MAX_EXPANSIONS;
}

bool may_unroll(Widener *w) {
    return all_are_active(w) && may_expand(w);
}

bool is_hint(LLVMValueRef call) {
    static const char *const prefixes[] = {"llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.",
                                           "llvm.prefetch"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (ir_calls_prefix(call, prefixes[i]))
            return true;
    return false;
}

static void widen_alignment_check(Widener *w, LLVMValueRef check) {
    LLVMValueRef test = LLVMGetOperand(check, 0);
    bool is_uniform = shape_is_uniform(shape_of(w->analysis, test));
    LLVMValueRef fails = is_uniform ? base_of(w, test, 0) : is_any(w, both(w, mask_of(w, test), w->mask));
    LLVMSetOperand(plain_copy(w, check), 0, fails);
}

static void widen_call(Widener *w, LLVMValueRef call) {
    if (marker_of(call))
        widen_marker(w, call);
    else if (is_elementwise_call(call))
        widen_arithmetic(w, call);
    else if (is_alignment_check(call))
        widen_alignment_check(w, call);
    else if (is_piece_copy(call) && w->width > 1)
        widen_piece_copy(w, call);
    else if (is_shared_arrival(call) && shape_is_uniform(shape_of(w->analysis, call)))
        widen_shared_arrival(w, call);
    else if (!is_hint(call))
        widen_device_call(w, call);
}

void widen_inst(Widener *w, LLVMValueRef inst) {
    NodeBudget budget = w->budgets[cfg_node_of(w->analysis->cfg, inst)->order];
    w->favours_speed = budget.favours_speed;
    w->may_expand = budget.may_expand;
    take_line_of(w->ir, inst);
    switch (ir_opcode(inst)) {
    case LLVMAlloca: widen_local(w, inst); break;
    case LLVMLoad: widen_load(w, inst); break;
    case LLVMStore: widen_store(w, inst); break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: widen_atomic(w, inst); break;
    case LLVMFence: plain_copy(w, inst); break;
    case LLVMCall: widen_call(w, inst); break;
    default: widen_arithmetic(w, inst); break;
    }
}

Widener begin_widening(Arena *arena, const Analysis *analysis, const TargetInfo *target, bool favours_speed,
                       const char *suffix) {
    Ir *ir = analysis->ir;
    GangForm form = analysis->form;
    Widener w = {
        .arena = arena,
        .ir = ir,
        .builder = ir->builder,
        .analysis = analysis,
        .target = target,
        .width = gang_width(form),
        .row_lanes = form.row_lanes,
        .rows = form.rows,
        .mask_type = gang_width(form) == MAX_LANES ? ir->i64 : ir->i32,
        .budgets = spend_budget(arena, analysis, target, favours_speed),
        .code.function = begin_function(ir, analysis->cfg->function, suffix, "ipppppi"),
        .code.is_scalar_loop = gang_width(form) == 1,
    };
    LLVMBasicBlockRef start = ir_append_block(ir, "start");
    LLVMBuildBr(ir->builder, start);
    LLVMPositionBuilderAtEnd(ir->builder, start);
    return w;
}

void end_widening(Widener *w) {
    Ir *ir = w->ir;
    LLVMBuildRet(ir->builder, ir_i32(ir, (uint64_t)GANG_DONE));
    move_masks_to_slow_paths(w);
    promote_variables(ir, w->code.function);
    bool is_huge = ir_count_instructions(w->code.function) >= HUGE_GANG_CODE;
    /* instsimplify climbs the whole dominator tree for each freeze. */
    ir_run_function_passes(w->code.function, is_huge ? "mem2reg,adce" : "mem2reg,instsimplify,adce");
}

GangCode widen(const Analysis *analysis, const TargetInfo *target, OcelotTier tier, bool favours_speed, Choices choices,
               const char *suffix) {
    Arena arena = {0};
    Ir *ir = analysis->ir;
    Widener w = begin_widening(&arena, analysis, target, favours_speed, suffix);
    w.tier = tier;
    w.choices = choices;
    set_uniform(&w, LLVMGetParam(analysis->cfg->function, 0),
                LOAD_FIELD(ir, ptr, gang_param(&w, GANG_BLOCK), OcelotBlock, params));
    w.mask = analysis->form.layout == OCELOT_LAYOUT_TILES
                 ? all_lanes(&w)
                 : LOAD_FIELD(ir, i32, gang_param(&w, GANG_PLACE), OcelotGang, lanes);
    widen_flow(&w);
    end_widening(&w);
    widen_callees(&w);
    w.code.runs_backwards = w.code.has_barriers && !w.code.departs && overwrites_broadcast(analysis);
    arena_free(&arena);
    return w.code;
}
