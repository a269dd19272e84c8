#include "transforms/variants.h"

#include "transforms/analysis/cost.h"

/* Each variant costs compile time, so a kernel that weighs more than this gets fewer of them. */
enum { SMALL_KERNEL = 1000, LARGE_KERNEL = 4000, HUGE_KERNEL = 10000 };
enum { MAX_LOCAL_BYTES = 1 << 20, MIN_LANES = 8 };

typedef Vec(GangForm) FormVec;

typedef struct Plan {
    Arena *arena;
    Ir *ir;
    const TargetInfo *target;
    Pipeline *pipeline;
    KernelState *state; /* The pipeline's. */
    const KernelInfo *info;
    LLVMValueRef kernel;
    size_t weight;    /* Its instructions. */
    bool has_rows;    /* It tells the rows of a block apart. */
    bool keeps_warps; /* No warp may be spread over several gangs. */
    bool serves_all;
    BuiltKernel *built;
    /* For the remark: the block shapes served so far, and what is in the way. */
    const char *shapes, *hazard, *unvectorizable;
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

static GangForm form_of(const Plan *plan, OcelotLayout layout, unsigned row_lanes, unsigned rows) {
    return (GangForm){layout, row_lanes, rows, plan->state->needs_warps};
}

static bool has_registers_for_warp(const Plan *plan) {
    return has_registers_for(plan->target, OCELOT_WARP_SIZE);
}

/* The form that takes the block shapes which no tile fits. It is one register wide, but not under MIN_LANES, if a warp
 * would not fit in the registers, or in a huge kernel would take four times as long to compile. */
static GangForm general_form(const Plan *plan) {
    unsigned lanes = lanes_in_register(plan->target);
    if (!plan->keeps_warps && (!has_registers_for_warp(plan) || plan->weight > HUGE_KERNEL))
        return form_of(plan, OCELOT_LAYOUT_ROWS, lanes > MIN_LANES ? lanes : MIN_LANES, 1);
    return form_of(plan, plan->state->effects & EFFECT_TID_YZ ? OCELOT_LAYOUT_LINEAR : OCELOT_LAYOUT_ROWS,
                   OCELOT_WARP_SIZE, 1);
}

static bool tile_fits(const Plan *plan, GangForm tile, const uint32_t block[3]) {
    bool has_whole_warps = tile.row_lanes % OCELOT_WARP_SIZE == 0 || block[0] == tile.row_lanes;
    return block[0] % tile.row_lanes == 0 && block[1] % tile.rows == 0 && (has_whole_warps || !plan->keeps_warps);
}

static bool reads_row_number(const Plan *plan, const Effects *effects) {
    ir_each_inst_in_function(inst, plan->kernel) {
        if (effects_of_inst(effects, inst) & EFFECT_TID_YZ)
            return true;
    }
    return false;
}

static FormVec tile_forms(const Plan *plan, bool has_general_form) {
    unsigned most_rows = !plan->has_rows || plan->weight > LARGE_KERNEL ? 1
                         : plan->weight > SMALL_KERNEL                  ? 2
                                                                        : MAX_ROWS;
    bool general_is_fast = general_form(plan).layout == OCELOT_LAYOUT_ROWS;
    FormVec tiles = {0};
    if (has_general_form && (!has_registers_for_warp(plan) || (general_is_fast && plan->weight > SMALL_KERNEL)))
        return tiles;
    for (unsigned rows = 1; rows <= most_rows; rows *= 2)
        vec_push(plan->arena, &tiles, form_of(plan, OCELOT_LAYOUT_TILES, OCELOT_WARP_SIZE / rows, rows));
    return tiles;
}

static const char *name_form(Arena *arena, GangForm form) {
    if (form.layout == OCELOT_LAYOUT_TILES)
        return arena_printf(arena, "%ux%u", form.row_lanes, form.rows);
    return form.layout == OCELOT_LAYOUT_ROWS ? "rows" : "linear";
}

static bool add_variant(Plan *plan, const Analysis *analysis) {
    GangForm form = analysis->form;
    vec_each(built, &plan->built->variants)
        if (built->abi.layout == form.layout && built->abi.gang_x == form.row_lanes && built->abi.gang_y == form.rows)
            return true;
    KernelState *state = plan->state;
    state->analysis = analysis;
    run_stage(plan->pipeline, STAGE_HAZARDS, plan->kernel);
    if (!state->analysis) {
        plan->unvectorizable = state->hazards.first;
        return false;
    }
    plan->hazard = plan->shapes ? plan->hazard : state->hazards.first;
    /* Only the runtime tells one barrier from another. */
    unsigned needs_runtime = EFFECT_PARTIAL_BARRIER | (state->hazards.first ? EFFECT_NAMED_BARRIER : 0);
    OcelotTier tier = state->tier = state->effects & needs_runtime ? OCELOT_TIER_WARP : OCELOT_TIER_VECTOR;
    const char *name = state->suffix = name_form(plan->arena, form);
    state->favours_speed = form.layout == OCELOT_LAYOUT_TILES && plan->weight <= SMALL_KERNEL;
    run_stage(plan->pipeline, STAGE_VARIANT, plan->kernel);

    GangCode code = state->code;
    Variant variant = {
        .entry = plan->pipeline->function,
        .abi = {.tier = tier,
                .layout = form.layout,
                .gang_x = form.row_lanes,
                .gang_y = form.rows,
                .needs_warps = plan->keeps_warps && gang_width(form) % OCELOT_WARP_SIZE == 0,
                .frame_bytes = (uint32_t)code.frame_bytes,
                .stack_bytes = (uint32_t)plan->pipeline->outlined_stack_bytes,
                .may_wait = code.departs ? OCELOT_WAITS_AND_DEPARTS
                                         : tier == OCELOT_TIER_WARP || plan->state->effects & EFFECT_POLLS},
    };
    vec_push(plan->arena, &plan->built->variants, variant);
    plan->serves_all = form.layout != OCELOT_LAYOUT_TILES || code.is_scalar_loop;
    plan->shapes = plan->shapes ? arena_printf(plan->arena, "%s, %s", plan->shapes, name) : name;
    return true;
}

/* `.reqntid` leaves one block shape to serve. A large kernel whose `.maxntid` is whole warps is as good as sure to be
 * launched with whole warps. */
static bool needs_only(const Plan *plan, GangForm tile) {
    const KernelInfo *info = plan->info;
    if (info->required_block[0])
        return tile_fits(plan, tile, info->required_block);
    return info->max_threads && info->max_threads % OCELOT_WARP_SIZE == 0 && !(plan->state->effects & EFFECT_TID_YZ) &&
           plan->weight > SMALL_KERNEL;
}

/* Adds a tile of 64 lanes, made of two of these, if that is likely to be faster. */
static bool add_double_tile(Plan *plan, Arena *scratch, GangForm tile) {
    GangForm form = tile;
    *(plan->has_rows ? &form.rows : &form.row_lanes) *= 2;
    if (!has_registers_for_warp(plan) || plan->state->needs_warps || plan->weight > SMALL_KERNEL ||
        form.rows > MAX_ROWS || (plan->info->required_block[0] && !tile_fits(plan, form, plan->info->required_block)))
        return false;
    const Analysis *wide = analyze(scratch, plan->ir, plan->kernel, form);
    return wide_gangs_are_faster(wide, analyze(scratch, plan->ir, plan->kernel, tile), plan->target) &&
           !find_hazards(wide).first && add_variant(plan, wide);
}

static void add_gang_variants(Plan *plan, Arena *scratch, const Analysis *general) {
    FormVec tiles = tile_forms(plan, false);
    vec_each(tile, &tiles) {
        if (needs_only(plan, *tile) && (add_double_tile(plan, scratch, *tile) ||
                                        add_variant(plan, analyze(scratch, plan->ir, plan->kernel, *tile)))) {
            plan->serves_all = true;
            return;
        }
    }
    tiles = tile_forms(plan, true);
    if (tiles.count == 1 && !plan->keeps_warps && narrow_gangs_are_faster(general, plan->target))
        tiles.items[0].row_lanes /= 2;
    /* Only a tile of one row has likely block shapes, such as 96, that its double does not fit. */
    vec_each(tile, &tiles)
        if (!add_double_tile(plan, scratch, *tile) || tile->rows == 1)
            add_variant(plan, analyze(scratch, plan->ir, plan->kernel, *tile));
    /* Departures change the kernel. */
    add_variant(plan,
                plan->state->departures.entry ? analyze(scratch, plan->ir, plan->kernel, general->form) : general);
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
    const char *text = arena_printf(plan->arena, "tier=%s width=%u: %s; gangs are %s",
                                    first->tier == OCELOT_TIER_WARP ? "warp" : "vector", first->gang_x * first->gang_y,
                                    describe_tier(plan), plan->shapes);
    return plan->unvectorizable && !plan->serves_all
               ? arena_printf(plan->arena, "%s; other block shapes run thread by thread, since %s", text,
                              plan->unvectorizable)
               : text;
}

/* The others follow it, for the block shapes that it does not fit. Returns whether they are of no use. It may split a
 * warp whose ordinary accesses conflict, since tuning has compared the results. */
static bool add_chosen_variant(Plan *plan, Arena *scratch) {
    unsigned lanes, rows;
    if (!chosen_gang(plan->state->choices, &lanes, &rows) ||
        (plan->state->needs_warps && lanes * rows != OCELOT_WARP_SIZE) ||
        (plan->state->effects & EFFECT_VOLATILE && lanes * rows % OCELOT_WARP_SIZE) ||
        !add_variant(plan, analyze(scratch, plan->ir, plan->kernel, form_of(plan, OCELOT_LAYOUT_TILES, lanes, rows))))
        return false;
    return plan->serves_all |= plan->pipeline->options->is_trial;
}

/* Returns the remark. */
static const char *add_widened_variants(Plan *plan, Arena *scratch, const Analysis *general) {
    if (add_chosen_variant(plan, scratch))
        return describe_gangs(plan);
    if (plan->keeps_warps || !scalar_loops_are_faster(general, plan->target)) {
        add_gang_variants(plan, scratch, general);
        return describe_gangs(plan);
    }
    const char *chosen = plan->shapes ? describe_gangs(plan) : NULL;
    add_variant(plan, analyze(scratch, plan->ir, plan->kernel, form_of(plan, OCELOT_LAYOUT_TILES, 1, 1)));
    return chosen ?: "tier=vector width=1: SIMD lanes would mostly gather or sit idle";
}

static const char *add_tuned_variants(Plan *plan, Arena *scratch) {
    run_stage(plan->pipeline, STAGE_TUNED, plan->kernel);
    const char *remark = add_widened_variants(plan, scratch, plan->state->analysis),
               *choices = choices_text(plan->arena, plan->state->choices);
    return choices ? arena_printf(plan->arena, "%s; tuned: %s", remark, choices) : remark;
}

/* Runs the passes that need shapes, and finds out whether gangs must be warps because of a hazard. */
static void prepare_for_gangs(Plan *plan, Arena *scratch) {
    KernelState *state = plan->state;
    state->analysis = analyze(scratch, plan->ir, plan->kernel, general_form(plan));
    run_stage(plan->pipeline, STAGE_SHAPES, plan->kernel);
    if (state->needs_warps || !(state->effects & EFFECT_BARRIER) || !find_hazards(state->analysis).first)
        return;
    state->needs_warps = plan->keeps_warps = true;
    state->analysis = analyze(scratch, plan->ir, plan->kernel, general_form(plan));
}

static const char *why_too_large(const Plan *plan) {
    if (local_bytes_of(plan->ir, plan->kernel) > MAX_LOCAL_BYTES)
        return "its local variables are too large";
    if (has_registers_for_warp(plan))
        return NULL;
    if (plan->keeps_warps && ir_count_instructions(plan->kernel) > SMALL_KERNEL)
        return "with so few vector registers, 32 lanes of so large a kernel would take too long to compile";
    return plan->weight > HUGE_KERNEL ? "with so few vector registers, so large a kernel would take too long to compile"
                                      : NULL;
}

/* Returns the remark. */
static const char *widen_kernel(Plan *plan, Arena *scratch, const Effects *effects) {
    bool is_probed = LLVMGetNamedFunction(plan->ir->module, marker_info[MARKER_PROBE_ENTER].symbol);
    plan->state->needs_warps = plan->state->effects & (EFFECT_POLLS | EFFECT_PARTIAL_BARRIER | EFFECT_COLLECTIVE);
    plan->keeps_warps = plan->state->needs_warps || plan->state->effects & EFFECT_LOCKSTEP;
    if ((plan->unvectorizable = is_probed ? "it is probed" : why_kernel_is_unvectorizable(effects, plan->kernel)))
        return describe_gangs(plan);
    run_stage(plan->pipeline, STAGE_KERNEL, plan->kernel);
    plan->has_rows = reads_row_number(plan, effects);
    if ((plan->unvectorizable = why_too_large(plan)))
        return describe_gangs(plan);
    prepare_for_gangs(plan, scratch);
    plan->unvectorizable = why_too_large(plan);
    return plan->unvectorizable ? describe_gangs(plan) : add_tuned_variants(plan, scratch);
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

/* Returns the stack that the scalar code needs. */
static size_t build_kernel(Plan *plan, Choices choices, LLVMValueRef thread_entry) {
    Pipeline *p = plan->pipeline;
    Ir *ir = plan->ir;
    Arena scratch = {0};
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    p->kernel = (KernelState){.effects = effects_of_function(&p->effects, plan->kernel),
                              .choices = choices,
                              .is_large = plan->weight > LARGE_KERNEL,
                              .departures = {&scratch, ir, .kernel = plan->kernel}};
    plan->built->remark = widen_kernel(plan, &scratch, &p->effects);
    bool may_wait = LLVMGetNamedFunction(ir->module, marker_info[MARKER_PROBE_ENTER].symbol) ||
                    (effects_of_function(&p->effects, plan->kernel) & EFFECTS_THAT_WAIT);
    may_wait |= keep_threads_in_step(p, thread_entry, true);
    vec_push(plan->arena, &plan->built->variants, thread_variant(ir, thread_entry, may_wait));
    /* Where widened code takes every likely block shape, the thread tier is only a second opinion. */
    if (plan->serves_all)
        compile_quickly(thread_entry);
    size_t stack_bytes = finish_scalar_code(p, thread_entry);
    if (p->kernel.departures.entry) {
        run_stage(p, STAGE_DEPARTED, plan->kernel);
        if (plan->weight > SMALL_KERNEL)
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
        plan.weight = ir_count_instructions(plan.kernel);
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
