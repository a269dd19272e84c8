/* Runs passes on LLVM IR from standard input, as for AVX2, and verifies the IR after each. A pass that works on one
 * kernel takes each function whose name starts with "kernel". */
#include "common/support/text.h"
#include "ir/flow.h"
#include "targets/amdgpu/passes.h"
#include "targets/cpu/cpu.h"
#include "targets/x86/remainder_peeling.h"
#include "targets/x86/vector_splitting.h"
#include "targets/x86/x86.h"
#include "transforms/analysis/patterns.h"
#include "transforms/canonicalize/prepare.h"
#include "transforms/late/rolling.h"
#include "transforms/pipeline.h"

#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

typedef Vec(const Pass *) PassVec;

static void print_shape(const char *name, Shape shape) {
    if (shape.kind == SHAPE_VARYING)
        printf("; %s: varying\n", name);
    else if (shape_is_uniform(shape))
        printf("; %s: uniform\n", name);
    else
        printf("; %s: stride %lld%s%s\n", name, (long long)shape.stride, shape.per_row ? ", per row" : "",
               shape.speculated ? ", speculated" : "");
}

static void print_shapes(Pipeline *p) {
    ir_each_inst_in_function(inst, p->function) {
        if (*ir_name(inst))
            print_shape(ir_name(inst), shape_of(p->kernel.analysis, inst));
    }
}

/* Each lane's offset, after a letter for its class where that changes. */
static void print_pattern(const Pattern *pattern) {
    char letters[MAX_LANES] = {0}, next = 'a';
    for (unsigned lane = 0; lane < pattern->lanes; lane++) {
        unsigned leader = pattern->leaders[lane];
        letters[leader] = leader == lane ? next++ : letters[leader];
        if (pattern->base.factor && (!lane || leader != pattern->leaders[lane - 1]))
            printf(" %c +", letters[leader]);
        printf(" %lld", (long long)pattern->offsets[lane]);
    }
    puts(pattern->speculated ? ", speculated" : ".");
}

static void print_patterns(Pipeline *p) {
    ir_each_inst_in_function(inst, p->function) {
        const Pattern *pattern = pattern_of(p->kernel.analysis, inst);
        if (*ir_name(inst))
            printf("; %s:%s", ir_name(inst), pattern ? "" : " none\n");
        if (*ir_name(inst) && pattern)
            print_pattern(pattern);
    }
}

static void print_hazard(Pipeline *p) {
    printf("; %s: %s\n", ir_name(p->function), find_hazards(p->kernel.analysis).first ?: "safe");
}

static void run_local_pointers(Ir *ir, LLVMValueRef function) {
    recover_local_pointers(ir, function);
}

/* For simulating lockstep: each block first reports its place, in an order in which lanes come together again. */
static void number_blocks(Ir *ir) {
    Arena arena = {0};
    LLVMValueRef report = ir_declare(ir, "enter_block", "vi");
    unsigned place = 0;
    ir_each_function(function, ir->module) {
        if (LLVMIsDeclaration(function))
            continue;
        canonicalize_flow(function);
        const Cfg *cfg = cfg_build(&arena, function);
        vec_each(node, &cfg->nodes) {
            LLVMPositionBuilderBefore(ir->builder, ir_first_non_phi((*node)->block));
            ir_call(ir, report, (LLVMValueRef[]){ir_i32(ir, place++)});
        }
    }
    arena_free(&arena);
}

static void roll_by_four_lanes(Ir *ir, LLVMValueRef function) {
    roll_arithmetic(ir, function, 4);
}

/* Beside those of the pipeline: analyses that print, and what is only a part of one of its rows. */
static const Pass extra_passes[] = {
    {STAGE_SHAPES, "shapes", .run = print_shapes},
    {STAGE_SHAPES, "patterns", .run = print_patterns},
    {STAGE_SHAPES, "hazards", .run = print_hazard},
    {STAGE_KERNEL, "local-pointers", .on_function = run_local_pointers},
    {STAGE_LATE, "remainder-peeling", .on_module = peel_remainders},
    {STAGE_LATE, "rolling", .on_function = roll_by_four_lanes},
    {STAGE_LATE, "vector-splitting", .on_module = split_vectors},
    {STAGE_LATE, "amdgpu-workarounds", .on_module = avoid_faults_of_llvm},
    {STAGE_LATE, "number-blocks", .on_module = number_blocks},
};

static const struct {
    const char *name;
    GangForm form;
} forms[] = {
    {"32x1", {OCELOT_LAYOUT_TILES, 32, 1, true}},
    {"16x2", {OCELOT_LAYOUT_TILES, 16, 2, true}},
    {"rows", {OCELOT_LAYOUT_ROWS, 32, 1, true}},
};

static bool works_on_module(const Pass *pass) {
    return pass->stage < STAGE_KERNEL || pass->stage >= STAGE_LOWER;
}

static Pipeline begin_kernel(Pipeline p, LLVMValueRef kernel) {
    p.function = kernel;
    p.is_thread_entry = true;
    p.kernel = (KernelState){.effects = EFFECT_BARRIER,
                             .departures = {p.arena, p.ir, .kernel = kernel},
                             .tier = OCELOT_TIER_VECTOR,
                             .favours_speed = true,
                             .suffix = "gang",
                             .code = {.function = kernel, .has_barriers = true}};
    return p;
}

static void run_passes(Pipeline *whole, const PassVec *passes, GangForm form) {
    Vec(Pipeline) kernels = {0};
    ir_each_function(function, whole->ir->module)
        if (text_after(ir_name(function), "kernel"))
            vec_push(whole->arena, &kernels, begin_kernel(*whole, function));
    vec_each(pass, passes) {
        if (works_on_module(*pass)) {
            run_pass(whole, *pass);
            continue;
        }
        vec_each(p, &kernels) {
            if (!p->kernel.analysis && (*pass)->stage >= STAGE_SHAPES && (*pass)->stage <= STAGE_VARIANT)
                p->kernel.analysis = analyze(p->arena, p->ir, p->function, form);
            run_pass(p, *pass);
        }
    }
}

static int run(Arena *arena, const PassVec *passes, GangForm form) {
    LLVMMemoryBufferRef text;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithSTDIN(&text, &message) ||
        LLVMParseIRInContext2(LLVMContextCreate(), text, &module, &message)) {
        fprintf(stderr, "%s\n", message);
        return 1;
    }
    LLVMDisposeMemoryBuffer(text);
    Program program = {.ir = ir_adopt(module)};
    const Target *target = x86_target("x86-64-v3");
    Diag diag = {.stream = stderr, .tool = "ocelot-opt"};
    ImageOptions options = {.opt_level = 3, .watch.verifies_each = true};
    const Cpu *cpu = target->details;
    run_passes(&(Pipeline){arena, &diag, &program.ir, target->name, &cpu->info, &options, .program = &program}, passes,
               form);
    fputs(ir_print(arena, &program.ir).data, stdout);
    ir_dispose(&program.ir);
    return 0;
}

static bool find_passes(Arena *arena, const char *list, PassVec *passes) {
    StringVec names = text_split(arena, list, ",");
    vec_each(name, &names) {
        const Pass *pass = pass_named(*name);
        for (size_t i = 0; !pass && i < COUNT_OF(extra_passes); i++)
            pass = strcmp(*name, extra_passes[i].name) == 0 ? &extra_passes[i] : NULL;
        if (!pass)
            return false;
        vec_push(arena, passes, pass);
    }
    return true;
}

static int print_usage(Arena *arena) {
    StringVec names = pass_names(arena);
    for (size_t i = 0; i < COUNT_OF(extra_passes); i++)
        vec_push(arena, &names, extra_passes[i].name);
    fprintf(stderr, "usage: ocelot-opt PASS[,PASS...] [32x1 | 16x2 | rows] < IN.ll\npasses: %s\n",
            text_join(arena, &names, " "));
    return 2;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    PassVec passes = {0};
    GangForm form = {0};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcmp(argc > 2 ? argv[2] : "32x1", forms[i].name) == 0)
            form = forms[i].form;
    bool is_usable = argc > 1 && form.rows && find_passes(&arena, argv[1], &passes);
    int status = is_usable ? run(&arena, &passes, form) : print_usage(&arena);
    arena_free(&arena);
    return status;
}
