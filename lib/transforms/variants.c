#include "transforms/variants.h"

#include "transforms/analysis/cost.h"
#include "transforms/canonicalize/block_size.h"
#include "transforms/forms.h"
#include "transforms/late/rolling.h"
#include "transforms/vectorize/slow_spots.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_LOCAL_BYTES = 1 << 20 };
/* With too few registers for a warp, its code is long and slow to compile. These are the most instructions for which
 * it is optimized, and for which it is built at all. An image of last resort gets a tenth. */
enum { MAX_OPTIMIZED_CRAMPED_WARP = 1000, MAX_CRAMPED_WARP = 10000, LAST_RESORT_SHARE = 10 };
enum { MAX_OPTIMIZED_DEPARTURE = 1000 };

typedef struct Plan {
    Arena *arena;
    Ir *ir;
    const TargetInfo *target;
    Pipeline *pipeline;
    KernelState *state; /* The pipeline's. */
    const KernelInfo *info;
    LLVMValueRef kernel;
    KernelTraits traits;
    bool serves_all;          /* Every block that the kernel is at all likely to have. */
    bool expects_whole_warps; /* It has no general form, though it could be launched with any block. */
    BuiltKernel *built;
    /* For the remark: the block shapes served so far, what is in the way, and what is slow in the likeliest variant. */
    const char *shapes, *hazard, *unvectorizable, *slow_spots;
} Plan;

static uint32_t local_bytes_of(Ir *ir, LLVMValueRef kernel) {
    size_t bytes = 0;
    ir_each_inst(inst, LLVMGetEntryBasicBlock(kernel)) {
        if (LLVMIsAAllocaInst(inst))
            bytes += ir_size_of(ir, LLVMGetAllocatedType(inst)) + LLVMGetAlignment(inst);
    }
    return bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX;
}

static Variant thread_variant(Ir *ir, LLVMValueRef entry, bool may_wait) {
    return (Variant){
        .entry = entry,
        .abi = {.tier = OCELOT_TIER_THREAD,
                .layout = OCELOT_LAYOUT_LINEAR,
                .gang_x = 1,
                .gang_y = 1,
                .stack_bytes = local_bytes_of(ir, entry),
                .may_wait = may_wait},
    };
}

static const Analysis *analyze_as(const Plan *plan, GangForm form) {
    return analyze(plan->traits.arena, plan->ir, plan->kernel, form);
}

static bool reads_row_number(const Plan *plan, const Effects *effects) {
    ir_each_inst_in_function(inst, plan->kernel) {
        if (effects_of_inst(effects, inst) & EFFECT_TID_YZ)
            return true;
    }
    return false;
}

static const char *name_form(Arena *arena, GangForm form) {
    if (form.layout == OCELOT_LAYOUT_TILES)
        return arena_printf(arena, "%ux%u", form.row_lanes, form.rows);
    return form.layout == OCELOT_LAYOUT_ROWS ? "rows" : "linear";
}

static bool has_variant(const Plan *plan, GangForm form) {
    vec_each(built, &plan->built->variants)
        if (built->abi.layout == form.layout && built->abi.gang_x == form.row_lanes && built->abi.gang_y == form.rows)
            return true;
    return false;
}

/* Only a tile counts on the size of a block, and only its own gangs reach beyond a row's end. */
static OcelotMerging merging_for(Merging merging, GangForm form) {
    if (form.layout == OCELOT_LAYOUT_LINEAR || gang_width(form) == 1)
        return OCELOT_MERGES_NEVER;
    return merging.kind == OCELOT_MERGES_EVENLY && form.layout == OCELOT_LAYOUT_ROWS ? OCELOT_MERGES_FREELY
                                                                                     : merging.kind;
}

static bool add_variant(Plan *plan, GangForm form, bool is_likely, Merging merging) {
    KernelState *state = plan->state;
    state->analysis = analyze_as(plan, form);
    run_stage(plan->pipeline, STAGE_HAZARDS, plan->kernel);
    if (!state->analysis) {
        plan->unvectorizable = state->hazards.first;
        return false;
    }
    plan->hazard = plan->shapes ? plan->hazard : state->hazards.first;
    /* Only the runtime tells one barrier from another. */
    unsigned needs_runtime = EFFECT_PARTIAL_BARRIER | (state->hazards.first ? EFFECT_NAMED_BARRIER : 0);
    OcelotTier tier = state->tier = state->effects & needs_runtime ? OCELOT_TIER_WARP : OCELOT_TIER_VECTOR;
    const char *name = state->suffix = merging.kind == OCELOT_MERGES_THREADS ? "blocks" : name_form(plan->arena, form);
    state->favours_speed = is_likely;
    run_stage(plan->pipeline, STAGE_VARIANT, plan->kernel);
    if (!is_likely)
        ir_add_string_attribute(plan->pipeline->function, FAVOURS_SIZE, "");

    GangCode code = state->code;
    Variant variant = {
        .entry = plan->pipeline->function,
        .abi = {.tier = tier,
                .layout = form.layout,
                .gang_x = form.row_lanes,
                .gang_y = form.rows,
                .needs_warps = plan->traits.keeps_warps && gang_width(form) % OCELOT_WARP_SIZE == 0,
                .frame_bytes = (uint32_t)code.frame_bytes,
                .stack_bytes = (uint32_t)plan->pipeline->outlined_stack_bytes,
                .may_wait = code.departs ? OCELOT_WAITS_AND_DEPARTS
                                         : tier == OCELOT_TIER_WARP || plan->state->effects & EFFECT_POLLS,
                .merging = merging_for(merging, form),
                .merged_ntid_x = merging.block_x},
    };
    vec_push(plan->arena, &plan->built->variants, variant);
    if (!plan->slow_spots && LLVMGetSubprogram(plan->kernel) && !code.is_scalar_loop)
        plan->slow_spots = describe_slow_spots(plan->arena, code.function, gang_width(form));
    plan->shapes = plan->shapes ? arena_printf(plan->arena, "%s, %s", plan->shapes, name) : name;
    return true;
}

static const char *describe_tier(const Plan *plan) {
    if (plan->hazard)
        return arena_printf(plan->arena, "%s, and depart if they do", plan->hazard);
    if (plan->state->effects & EFFECT_PARTIAL_BARRIER)
        return "a barrier is for part of the block";
    if (plan->state->effects & EFFECT_POLLS)
        return "a loop may wait for another warp";
    if (plan->state->effects & EFFECT_BARRIER)
        return "split at its barriers";
    return plan->state->needs_warps ? "each warp runs in lockstep" : "no thread waits for another";
}

static const char *describe_gangs(const Plan *plan) {
    if (!plan->shapes)
        return arena_printf(plan->arena, "tier=thread width=1: %s", plan->unvectorizable);
    const OcelotVariant *first = &plan->built->variants.items[0].abi;
    if (first->gang_x == 1 && !plan->state->choices.of[CHOOSE_GANG])
        return "tier=vector width=1: SIMD lanes would mostly gather or sit idle";
    const char *text = arena_printf(plan->arena, "tier=%s width=%u: %s; gangs are %s",
                                    first->tier == OCELOT_TIER_WARP ? "warp" : "vector", first->gang_x * first->gang_y,
                                    describe_tier(plan), plan->shapes);
    if (plan->expects_whole_warps)
        return arena_printf(plan->arena,
                            "%s; other block shapes run thread by thread, since it seems written for these", text);
    return plan->unvectorizable && !plan->serves_all
               ? arena_printf(plan->arena, "%s; other block shapes run thread by thread, since %s", text,
                              plan->unvectorizable)
               : text;
}

/* The others follow it, for the block shapes that it does not fit. Returns whether they are of no use. It may split a
 * warp whose ordinary accesses conflict, since tuning has compared the results. */
static bool add_chosen_variant(Plan *plan) {
    GangForm form = {OCELOT_LAYOUT_TILES, .is_warp = plan->state->needs_warps};
    return chosen_gang(plan->state->choices, &form.row_lanes, &form.rows) &&
           (!form.is_warp || gang_width(form) == OCELOT_WARP_SIZE) &&
           (!(plan->state->effects & EFFECT_VOLATILE) || gang_width(form) % OCELOT_WARP_SIZE == 0) &&
           add_variant(plan, form, true, (Merging){0}) && plan->pipeline->options->is_trial;
}

/* A kernel that never reads a thread's id is launched with one thread in each block, so its gangs are of blocks. This
 * changes the kernel, and the variant goes in front. */
static void add_variant_for_blocks(Plan *plan, Merging merging) {
    const uint32_t *block = plan->info->required_block;
    if (plan->state->choices.of[CHOOSE_GANG] || !has_registers_for(plan->target, OCELOT_WARP_SIZE) ||
        block[0] * block[1] * block[2] > 1)
        return;
    GangForm form = {OCELOT_LAYOUT_ROWS, OCELOT_WARP_SIZE, 1, .is_warp = false};
    add_thread_to_block_id(plan->ir, plan->kernel);
    Cycles cycles = estimate_cycles(analyze_as(plan, form), plan->target);
    if (cycles.together >= cycles.alone || !add_variant(plan, form, true, merging))
        return;
    Variant *variants = plan->built->variants.items, added = variants[plan->built->variants.count - 1];
    memmove(variants + 1, variants, (plan->built->variants.count - 1) * sizeof *variants);
    variants[0] = added;
}

static void add_widened_variants(Plan *plan) {
    if ((plan->serves_all = add_chosen_variant(plan)))
        return;
    Merging merging = find_merging(plan->kernel);
    plan->traits.effects = plan->state->effects;
    plan->traits.merging = merging.kind == OCELOT_MERGES_THREADS ? (Merging){0} : merging;
    FormVec forms = choose_forms(&plan->traits);
    /* The last form takes all the blocks that are left. */
    vec_each(chosen, &forms)
        plan->serves_all =
            has_variant(plan, chosen->form) || add_variant(plan, chosen->form, chosen->is_likely, plan->traits.merging);
    GangForm last = forms.items[forms.count - 1].form;
    plan->expects_whole_warps =
        last.layout == OCELOT_LAYOUT_TILES && gang_width(last) > 1 && !plan->info->required_block[0];
    if (merging.kind == OCELOT_MERGES_THREADS)
        add_variant_for_blocks(plan, merging);
}

/* Runs the passes that need shapes, and finds out whether gangs must be warps because of a hazard. */
static void prepare_for_gangs(Plan *plan) {
    KernelState *state = plan->state;
    state->analysis = analyze_as(plan, general_form(&plan->traits));
    run_stage(plan->pipeline, STAGE_SHAPES, plan->kernel);
    if (state->needs_warps || !(state->effects & EFFECT_BARRIER) || !find_hazards(state->analysis).first)
        return;
    state->needs_warps = plan->traits.needs_warps = plan->traits.keeps_warps = true;
    state->analysis = analyze_as(plan, general_form(&plan->traits));
}

static bool is_cramped_beyond(const Plan *plan, size_t most) {
    most /= plan->pipeline->options->is_last_resort ? LAST_RESORT_SHARE : 1;
    return !has_registers_for(plan->target, OCELOT_WARP_SIZE) && ir_count_instructions(plan->kernel) > most;
}

static const char *why_too_large(const Plan *plan) {
    if (local_bytes_of(plan->ir, plan->kernel) > MAX_LOCAL_BYTES)
        return "its local variables are too large";
    if (plan->traits.keeps_warps && is_cramped_beyond(plan, MAX_CRAMPED_WARP))
        return "with so few vector registers, 32 lanes of so large a kernel would take too long to compile";
    return is_cramped_beyond(plan, (size_t)MAX_CRAMPED_WARP * LAST_RESORT_SHARE)
               ? "with so few vector registers, so large a kernel would take too long to compile"
               : NULL;
}

/* Returns why it cannot, or NULL. */
static const char *prepare_to_widen(Plan *plan, const Effects *effects) {
    if (LLVMGetNamedFunction(plan->ir->module, marker_info[MARKER_PROBE_ENTER].symbol))
        return "it is probed";
    const char *obstacle = why_kernel_is_unvectorizable(effects, plan->kernel);
    if (obstacle)
        return obstacle;
    KernelTraits *traits = &plan->traits;
    traits->effects = plan->state->effects;
    traits->needs_warps = plan->state->needs_warps =
        traits->effects & (EFFECT_POLLS | EFFECT_PARTIAL_BARRIER | EFFECT_COLLECTIVE);
    traits->keeps_warps = traits->needs_warps || traits->effects & EFFECT_LOCKSTEP;
    run_stage(plan->pipeline, STAGE_KERNEL, plan->kernel);
    if (plan->info->required_block[0])
        fold_block_size(plan->ir, plan->kernel, plan->info->required_block);
    traits->has_rows = reads_row_number(plan, effects);
    if (!why_too_large(plan))
        prepare_for_gangs(plan);
    return why_too_large(plan);
}

/* Returns the remark. */
static const char *widen_kernel(Plan *plan, const Effects *effects) {
    if ((plan->unvectorizable = prepare_to_widen(plan, effects)))
        return describe_gangs(plan);
    plan->built->is_hurried = plan->traits.keeps_warps && is_cramped_beyond(plan, MAX_OPTIMIZED_CRAMPED_WARP);
    run_stage(plan->pipeline, STAGE_TUNED, plan->kernel);
    add_widened_variants(plan);
    const char *choices = choices_text(plan->arena, plan->state->choices);
    return arena_printf(plan->arena, "%s%s%s%s", describe_gangs(plan), choices ? "; tuned: " : "", choices ?: "",
                        plan->slow_spots ?: "");
}

static void compile_quickly(LLVMValueRef function) {
    ir_remove_attribute(function, "alwaysinline");
    ir_add_attribute(function, "noinline", 0);
    ir_add_attribute(function, "optnone", 0);
}

/* Returns the stack that it may need beyond its own variables. */
static size_t finish_scalar_code(Pipeline *p, LLVMValueRef function) {
    run_stage(p, STAGE_SCALAR, function);
    return p->outlined_stack_bytes;
}

/* Returns whether its threads meet. */
static bool keep_threads_in_step(Pipeline *p, LLVMValueRef function, bool is_entry) {
    uint32_t before = p->meetings.count;
    p->is_thread_entry = is_entry;
    run_stage(p, STAGE_THREAD, function);
    return p->meetings.count != before;
}

/* Returns the stack that it may need beyond its own variables. */
static size_t add_thread_variant(Plan *plan, LLVMValueRef thread_entry) {
    Pipeline *p = plan->pipeline;
    Ir *ir = plan->ir;
    if (plan->serves_all && p->options->omits_thread_tier) {
        LLVMDeleteFunction(thread_entry);
        return 0;
    }
    bool may_wait = LLVMGetNamedFunction(ir->module, marker_info[MARKER_PROBE_ENTER].symbol) ||
                    (effects_of_function(&p->effects, plan->kernel) & EFFECTS_THAT_WAIT);
    may_wait |= keep_threads_in_step(p, thread_entry, true);
    vec_push(plan->arena, &plan->built->variants, thread_variant(ir, thread_entry, may_wait));
    /* Where widened code takes every likely block shape, the thread tier is only a second opinion. */
    if (plan->serves_all)
        compile_quickly(thread_entry);
    return finish_scalar_code(p, thread_entry);
}

/* Returns the stack that the scalar code needs. */
static size_t build_kernel(Plan *plan, Choices choices, LLVMValueRef thread_entry) {
    Pipeline *p = plan->pipeline;
    Ir *ir = plan->ir;
    Arena scratch = {0};
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    p->kernel = (KernelState){.effects = effects_of_function(&p->effects, plan->kernel),
                              .choices = choices,
                              .departures = {&scratch, ir, .kernel = plan->kernel}};
    plan->traits = (KernelTraits){&scratch, ir, plan->target, plan->info, .kernel = plan->kernel};
    plan->built->remark = widen_kernel(plan, &p->effects);
    size_t stack_bytes = add_thread_variant(plan, thread_entry);
    if (p->kernel.departures.entry) {
        run_stage(p, STAGE_DEPARTED, plan->kernel);
        if (ir_count_instructions(plan->kernel) > MAX_OPTIMIZED_DEPARTURE)
            compile_quickly(plan->kernel);
        stack_bytes += local_bytes_of(ir, plan->kernel);
        stack_bytes += finish_scalar_code(p, plan->kernel);
        LLVMSetLinkage(plan->kernel, LLVMInternalLinkage);
    } else {
        LLVMDeleteFunction(plan->kernel);
    }
    vec_each(variant, &plan->built->variants)
        if (!variant->abi.may_wait)
            apply_block_choices(plan->state->choices, &variant->abi);
    arena_free(&scratch);
    return stack_bytes;
}

BuiltKernel *build_tiers(Pipeline *p) {
    const Program *program = p->program;
    ValueVec callees = {0};
    ir_each_function(function, p->ir->module)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMExternalLinkage)
            vec_push(p->arena, &callees, function);
    run_stage(p, STAGE_TIERS, NULL);
    size_t stack_bytes = 0;
    BuiltKernel *built = arena_array(p->arena, BuiltKernel, program->catalog.kernels.count);
    for (size_t i = 0; i < program->catalog.kernels.count; i++) {
        Plan plan = {.arena = p->arena,
                     .ir = p->ir,
                     .target = p->target,
                     .pipeline = p,
                     .state = &p->kernel,
                     .info = &program->catalog.kernels.items[i],
                     .kernel = program->kernels[i],
                     .built = &built[i]};
        if (!plan.kernel)
            continue;
        stack_bytes += build_kernel(&plan, p->options->choices[i], p->thread_entries[i]);
    }
    vec_each(function, &callees) {
        if (is_from_ptx(*function))
            keep_threads_in_step(p, *function, false);
        stack_bytes += local_bytes_of(p->ir, *function);
        stack_bytes += finish_scalar_code(p, *function);
    }
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        vec_each(variant, &built[i].variants)
            variant->abi.stack_bytes += (uint32_t)stack_bytes;
    return built;
}
