/* The pipeline is the table `passes` below. The functions above it hand each pass what it needs. */
#include "transforms/pipeline.h"

#include "common/support/text.h"
#include "ir/packed.h"
#include "ir/promote.h"
#include "transforms/canonicalize/alignment.h"
#include "transforms/canonicalize/arithmetic/byte_idioms.h"
#include "transforms/canonicalize/arithmetic/flushes.h"
#include "transforms/canonicalize/arithmetic/unpacked_halves.h"
#include "transforms/canonicalize/arithmetic/word_joins.h"
#include "transforms/canonicalize/direct_texels.h"
#include "transforms/canonicalize/locks.h"
#include "transforms/canonicalize/loop_interchange.h"
#include "transforms/canonicalize/memory/local_elements.h"
#include "transforms/canonicalize/memory/repeated_gathers.h"
#include "transforms/canonicalize/memory/two_way_loads.h"
#include "transforms/canonicalize/nans.h"
#include "transforms/canonicalize/native_halves.h"
#include "transforms/canonicalize/pointer_induction.h"
#include "transforms/canonicalize/prepare.h"
#include "transforms/canonicalize/register_tiles.h"
#include "transforms/late/line_copies.h"
#include "transforms/late/outline.h"
#include "transforms/serialize/context.h"
#include "transforms/serialize/shared_atomics.h"
#include "transforms/serialize/swap_loops.h"
#include "transforms/vectorize/matrix/homes.h"
#include "transforms/vectorize/matrix/sinking.h"

#include <llvm-c/Analysis.h>
#include <stdlib.h>
#include <string.h>

static void run_hook(const Pipeline *p, void (*hook)(Ir *ir)) {
    if (hook)
        hook(p->ir);
}

/* A GPU has no such instructions. */
static void run_byte_idioms(Pipeline *p) {
    ir_each_function(function, p->ir->module)
        if (p->target->vector_bits && is_from_ptx(function))
            recognize_byte_idioms(p->ir, function);
}

static void run_fma_contraction(Pipeline *p) {
    ir_each_function(function, p->ir->module)
        if (!LLVMIsDeclaration(function))
            contract_fmas(p->ir, function, p->target->has_fma);
}

static void run_canonical_nans(Pipeline *p) {
    if (!p->target->has_canonical_nans)
        canonicalize_nans(p->ir);
}

static void run_target_builtins(Pipeline *p) {
    run_hook(p, p->target->replace_builtins);
    if (p->target->converts_halves)
        convert_halves_natively(p->ir);
}

/* Only widening gains from it. A GPU has no vectors of threads, and calls through pointers by itself. */
static void run_dispatch(Pipeline *p) {
    if (p->target->vector_bits)
        dispatch_indirect_calls(p->ir);
}

static void run_conflicts(Ir *ir, LLVMValueRef function) {
    if (is_from_ptx(function))
        mark_conflicts(ir, function);
}

static void run_thread_copies(Pipeline *p) {
    p->effects = effects_find(p->arena, p->ir);
    p->thread_entries = copy_kernels_for_threads(p->arena, p->program);
}

static void run_unroll_shuffles(Pipeline *p) {
    unroll_shuffles(p->function);
}

static void analyze_again(Pipeline *p) {
    const Analysis *old = p->kernel.analysis;
    p->kernel.analysis = analyze(old->arena, p->ir, p->function, old->form);
}

static void run_locks(Pipeline *p) {
    enum { MAX_LOCKS = 8 };
    for (int i = 0; p->kernel.effects & EFFECT_POLLS && i < MAX_LOCKS && take_turns_at_lock(p->kernel.analysis); i++)
        analyze_again(p);
}

static void run_tail_duplication(Pipeline *p) {
    if (p->kernel.effects & EFFECT_BARRIER && duplicate_tails(p->kernel.analysis))
        analyze_again(p);
}

static void run_pointer_induction(Pipeline *p) {
    if (split_pointer_inductions(p->kernel.analysis))
        analyze_again(p);
}

static void run_register_tiles(Pipeline *p) {
    if (unroll_register_tiles(p->kernel.analysis, p->target))
        analyze_again(p);
    schedule_register_tiles(p->kernel.analysis, p->target);
}

static void run_loop_interchange(Pipeline *p) {
    KernelState *kernel = &p->kernel;
    unsigned order = kernel->choices.of[CHOOSE_LOOP_ORDER];
    /* Lanes that leave a loop early would go on to a warp operation without the others. */
    if (order && !kernel->needs_warps && !(kernel->effects & EFFECT_BARRIER) &&
        interchange_loops(p->ir, p->function, order == TURNS_IN_INNER_LOOPS)) {
        kernel->effects |= EFFECT_BARRIER;
        analyze_again(p);
    }
}

static void run_departures(Pipeline *p) {
    KernelState *kernel = &p->kernel;
    kernel->hazards = find_hazards(kernel->analysis);
    if (kernel->hazards.first)
        kernel->analysis = kernel->analysis->form.is_warp
                               ? add_departures(&kernel->departures, kernel->analysis, &kernel->hazards.markers)
                               : NULL;
}

static void run_widen(Pipeline *p) {
    KernelState *k = &p->kernel;
    k->code = widen(k->analysis, p->target, k->tier, k->favours_speed, k->choices, k->suffix);
    p->function = k->code.function;
}

static void run_fragment_homes(Pipeline *p) {
    give_fragments_homes(p->ir, &p->kernel.code);
}

static void run_split(Pipeline *p) {
    GangCode *code = &p->kernel.code;
    if (code->has_barriers)
        split_at_barriers(p->ir, code);
    if (code->has_barriers && p->kernel.favours_speed)
        code->region_count = count_regions(code->function);
    code->frame_bytes = align_up(code->frame_bytes, VECTOR_ALIGNMENT);
}

static void outline_gang_code(Pipeline *p) {
    p->outlined_stack_bytes = outline(p->ir, p->function, HUGE_GANG_CODE);
}

static void run_gang_loop(Pipeline *p) {
    p->function = build_gang_entry(p->ir, &p->kernel.code, p->kernel.tier);
    if (p->kernel.code.is_scalar_loop)
        ir_add_string_attribute(p->function, SCALAR_THREAD_LOOP, "");
}

static void run_meetings(Pipeline *p) {
    place_meetings(&p->meetings, p->ir, p->function, p->is_thread_entry);
}

static void run_resume(Pipeline *p) {
    p->function = p->kernel.departures.kernel;
    resume_at_departures(&p->kernel.departures, &p->meetings);
}

static void outline_thread_code(Pipeline *p) {
    p->outlined_stack_bytes = outline(p->ir, p->function, HUGE_THREAD_CODE);
}

static void run_target_lowering(Pipeline *p) {
    run_hook(p, p->target->lower);
}

/* PTX comes optimized, and widened code is large, so this is far shorter than LLVM's default. Speculation would hoist
 * the work of rare paths to where every gang does it. */
static void run_clean_up(Pipeline *p) {
    static const char OPTIMIZE[] =
        "always-inline,globaldce,function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
        "loop-mssa(licm<no-allowspeculation>),simplifycfg,adce),cgscc(inline),globaldce";
    ir_run_passes(p->ir, p->options->opt_level ? OPTIMIZE : "always-inline,globaldce", p->machine);
}

static void run_target_passes(Pipeline *p) {
    if (p->options->opt_level)
        run_hook(p, p->target->optimize);
}

static void run_target_instructions(Pipeline *p) {
    run_hook(p, p->target->select_instructions);
}

static const Pass passes[] = {
    {STAGE_PREPARE, "translate", .run = NULL}, /* Has been done. The row lets its IR be printed. */
    {STAGE_PREPARE, "loop-separation", .on_function = separate_loops},
    {STAGE_PREPARE, "promote", .on_function = promote_variables},
    {STAGE_PREPARE, "byte-idioms", .run = run_byte_idioms},
    {STAGE_PREPARE, "dead-code", .llvm = "function(adce)"},
    /* All images must round alike, so this comes before whatever depends on the target. */
    {STAGE_PREPARE, "fma-contraction", .run = run_fma_contraction},
    {STAGE_PREPARE, "word-joins", .on_function = avoid_word_joins},
    {STAGE_PREPARE, "canonical-nans", .run = run_canonical_nans},
    {STAGE_PREPARE, "flushes", .on_function = remove_needless_flushes},
    {STAGE_PREPARE, "unpacked-halves", .on_function = keep_halves_unpacked},
    {STAGE_PREPARE, "target-builtins", .run = run_target_builtins},
    {STAGE_PREPARE, "inline-builtins", .llvm = "always-inline,globaldce"},
    {STAGE_PREPARE, "ssa", .on_function = build_ssa},
    {STAGE_PREPARE, "dispatch", .run = run_dispatch},
    {STAGE_PREPARE, "inline", .on_module = inline_calls},
    {STAGE_PREPARE, "ssa", .on_function = build_ssa},
    {STAGE_PREPARE, "canonical-loops", .llvm = "function(" CANONICAL_FLOW ")"},
    {STAGE_PREPARE, "alignment", .on_module = place_alignment_checks},
    {STAGE_PREPARE, "yields", .on_module = place_yields},

    {STAGE_TIERS, "conflicts", .on_function = run_conflicts},
    {STAGE_TIERS, "thread-copies", .run = run_thread_copies},
    {STAGE_TIERS, "fenced-atomics", .on_module = release_fenced_atomics},
    {STAGE_TIERS, "helpers", .on_module = link_helpers},

    {STAGE_KERNEL, "linear-thread-id", .on_function = recognize_linear_thread_id},
    {STAGE_KERNEL, "local-elements", .on_function = cut_locals_into_elements},
    {STAGE_KERNEL, "two-way-loads", .on_function = select_two_way_loads},
    {STAGE_KERNEL, "repeated-gathers", .on_function = keep_repeated_gathers},
    {STAGE_KERNEL, "direct-texels", .on_function = access_texels_directly},
    {STAGE_KERNEL, "unroll-shuffles", .run = run_unroll_shuffles},
    {STAGE_KERNEL, "join-separation", .on_function = separate_joins},
    {STAGE_KERNEL, "product-sinking", .on_function = sink_products},
    {STAGE_SHAPES, "locks", .run = run_locks},
    {STAGE_SHAPES, "tail-duplication", .run = run_tail_duplication},
    {STAGE_SHAPES, "pointer-induction", .run = run_pointer_induction},
    {STAGE_SHAPES, "register-tiles", .run = run_register_tiles},
    {STAGE_TUNED, "loop-interchange", .run = run_loop_interchange},

    {STAGE_HAZARDS, "departures", .run = run_departures},
    {STAGE_VARIANT, "widen", .run = run_widen},
    {STAGE_VARIANT, "fragment-homes", .run = run_fragment_homes},
    {STAGE_VARIANT, "split", .run = run_split},
    {STAGE_VARIANT, "shared-atomics", .on_function = relax_shared_atomics},
    {STAGE_VARIANT, "outline", .run = outline_gang_code},
    {STAGE_VARIANT, "gang-loop", .run = run_gang_loop},

    {STAGE_THREAD, "meetings", .run = run_meetings},
    {STAGE_DEPARTED, "resume", .run = run_resume},
    {STAGE_SCALAR, "lower-markers", .on_function = lower_markers_for_thread},
    {STAGE_SCALAR, "shared-atomics", .on_function = relax_shared_atomics},
    {STAGE_SCALAR, "outline", .run = outline_thread_code},

    {STAGE_LOWER, "swap-loops", .on_module = expand_swap_loops},
    {STAGE_LOWER, "target-lowering", .run = run_target_lowering},
    {STAGE_LATE, "clean-up", .run = run_clean_up},
    {STAGE_LATE, "test-nans", .on_module = test_for_nans},
    {STAGE_LATE, "target-passes", .run = run_target_passes},
    {STAGE_LATE, "target-instructions", .run = run_target_instructions},
    {STAGE_LATE, "lower-nans", .on_module = lower_canonical_nans},
    {STAGE_LATE, "lower-packed", .on_module = lower_packed},
    {STAGE_LATE, "lower-alignment", .on_module = lower_alignment_checks},
    {STAGE_LATE, "debug-scopes", .on_module = scope_line_copies},
};

static void print_ir(const Pipeline *p, const Pass *pass) {
    char *text = p->function ? LLVMPrintValueToString(p->function) : LLVMPrintModuleToString(p->ir->module);
    fprintf(p->diag->stream, "; IR after %s [%s]\n%s\n", pass->name, p->target_name, text);
    LLVMDisposeMessage(text);
}

/* A task's own stream is a buffer, which would be lost. */
static void verify_ir(const Pipeline *p, const Pass *pass) {
    if ((!p->function || LLVMVerifyFunction(p->function, LLVMReturnStatusAction)) &&
        !ir_check(&(Diag){.stream = stderr, .tool = p->diag->tool}, p->ir, pass->name))
        abort();
}

void run_pass(Pipeline *p, const Pass *pass) {
    if (pass->run) {
        pass->run(p);
    } else if (pass->on_module) {
        pass->on_module(p->ir);
    } else if (pass->llvm && p->function) {
        ir_run_function_passes(p->function, pass->llvm);
    } else if (pass->llvm) {
        ir_run_passes(p->ir, pass->llvm, p->machine);
    } else if (pass->on_function && p->function) {
        pass->on_function(p->ir, p->function);
    } else if (pass->on_function) {
        ir_each_function(function, p->ir->module)
            if (!LLVMIsDeclaration(function))
                pass->on_function(p->ir, function);
    }
    const Watch *watch = &p->options->watch;
    if (watch->print_after && strcmp(watch->print_after, pass->name) == 0)
        print_ir(p, pass);
    if (watch->verifies_each)
        verify_ir(p, pass);
}

void run_stage(Pipeline *p, Stage stage, LLVMValueRef function) {
    p->function = function;
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (passes[i].stage == stage)
            run_pass(p, &passes[i]);
}

const Pass *pass_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (strcmp(passes[i].name, name) == 0)
            return &passes[i];
    return NULL;
}

StringVec pass_names(Arena *arena) {
    StringVec names = {0};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (pass_named(passes[i].name) == &passes[i])
            vec_push(arena, &names, passes[i].name);
    return names;
}
