#include "targets/amdgpu/amdgpu.h"

#include "common/fatbin/container.h"
#include "common/support/text.h"
#include "common/system/process.h"
#include "ir/passes.h"
#include "targets/amdgpu/passes.h"
#include "transforms/pipeline.h"

#include <llvm-c/Target.h>
#include <ocelot/abi.h>
#include <ocelot/gpu_abi.h>

static const char TRIPLE[] = "amdgcn-amd-amdhsa";

/* What a thread gets for recursion and indirect calls. Code objects of version 4 cannot ask at run time. */
#define STACK_BYTES "16384"

/* There is no jump threading or unswitching, which could change where lanes come together. The attributor finds which
 * of the dispatch's registers a kernel does without. */
#define INLINE_LIBRARY                                                                                                 \
    "always-inline,globaldce,function(sroa,infer-address-spaces,instcombine<no-verify-fixpoint>,simplifycfg)"
#define DESCRIBE "globaldce,cgscc(function-attrs),rpo-function-attrs,amdgpu-attributor"
static const char PIPELINE[] =
    INLINE_LIBRARY ",function(loop(loop-unroll-full),sroa,early-cse<memssa>,infer-address-spaces,"
                   "instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),simplifycfg,adce)," DESCRIBE;

/* As for the CPU, all pointers are generic at first, so that the same analyses apply. */
static Ir create_module(const Target *target, const char *name) {
    (void)target;
    Ir ir = ir_create(name);
    LLVMSetDataLayout(ir.module, "e-i64:64-n32:64");
    return ir;
}

static const char *describe(Arena *arena, Lockstep lockstep, unsigned wave_size) {
    if (lockstep.hazard)
        return arena_printf(arena, "wave=%u: lanes take turns, since %s", wave_size, lockstep.hazard);
    return arena_printf(arena, "wave=%u: lanes run in lockstep%s", wave_size,
                        lockstep.needs_rows ? ", in blocks of one row or with rows of whole waves" : "");
}

/* The hardware runs other waves meanwhile, and such a loop does not wait for its own. */
static void drop_yields_of_working_loops(Ir *ir) {
    ir_each_function(function, ir->module)
        ir_each_inst_in_function(inst, function) {
            if (marker_of(inst) == MARKER_YIELD && LLVMGetOperand(inst, 0) == ir_i32(ir, OCELOT_LOOP_WORKS))
                LLVMInstructionEraseFromParent(inst);
        }
}

static void build_kernels(const GpuJob *job) {
    Program *program = job->program;
    Ir *ir = &program->ir;
    const KernelInfo *infos = program->catalog.kernels.items;
    size_t count = program->catalog.kernels.count;
    unsigned wave_size = *(const unsigned *)job->target->details;
    Effects effects = effects_find(job->arena, ir);
    Lockstep *verdicts = arena_array(job->arena, Lockstep, count);
    for (size_t i = 0; i < count; i++)
        if (program->kernels[i])
            verdicts[i] = judge_lockstep(&effects, program->kernels[i], &infos[i], wave_size);
    LaneScheduler scheduler = make_functions_resumable(job->arena, ir, &effects);
    job->image->remarks = arena_array(job->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef kernel = program->kernels[i];
        if (!kernel)
            continue;
        gpu_recover_parameters(ir, kernel);
        WorkspaceUse use = verdicts[i].hazard ? schedule_lanes(&scheduler, kernel) : WORKSPACE_UNUSED;
        program->kernels[i] = build_entry(job->arena, ir, kernel, &infos[i], use);
        if (verdicts[i].needs_rows) {
            /* The kernel fails, with a message, if a wave spans two rows of its block. */
            LLVMPositionBuilderBefore(ir->builder, first_statement(program->kernels[i]));
            call_library(ir, "ocelot.check.rows", "v", NULL);
        }
        job->image->remarks[i] = describe(job->arena, verdicts[i], wave_size);
    }
    refuse_shared_sizes(job->arena, ir);
    guard_stack(job->arena, ir);
}

static void name_symbols(const GpuJob *job) {
    const Program *program = job->program;
    for (size_t i = 0; i < program->catalog.variables.count; i++) {
        const char *own_name = arena_printf(job->arena, "%s" OCELOT_MANAGED_SUFFIX, ir_name(program->variables[i]));
        LLVMValueRef pointer = LLVMGetNamedGlobal(program->ir.module, own_name);
        if (pointer && program->catalog.variables.items[i].is_managed)
            gpu_export(pointer, arena_printf(job->arena, "%s" OCELOT_MANAGED_SUFFIX,
                                             container_variable_symbol(job->arena, &program->catalog, i)));
    }
    export_library_variables(job);
    gpu_name_symbols(job);
}

static bool lower(const GpuJob *job, LLVMTargetMachineRef machine) {
    Ir *ir = &job->program->ir;
    static const TargetInfo info = {.has_fma = true, .has_canonical_nans = true};
    use_hardware_builtins(ir);
    run_stage(&(Pipeline){job->arena, job->diag, ir, job->target->name, &info, .options = job->options}, STAGE_PREPARE,
              NULL);
    drop_yields_of_working_loops(ir);
    pool_dynamic_variables(ir);
    build_kernels(job);
    ir_set_machine(ir, machine);
    assign_address_spaces(job->arena, job->program);
    if (!link_library(job) || !ir_check(job->diag, ir, "lowering"))
        return false;
    gpu_mark_convergent(ir);
    ir_run_passes(ir, job->options->opt_level ? PIPELINE : INLINE_LIBRARY "," DESCRIBE, machine);
    name_symbols(job);
    return true;
}

static bool compile(const Target *target, Arena *arena, Diag *diag, Program *program, const ImageOptions *options,
                    Image *image) {
    GpuJob job = {target, arena, diag, program, options, image};
    LLVMTargetMachineRef machine = gpu_create_machine(TRIPLE, target->name);
    bool is_lowered = lower(&job, machine);
    LLVMDisposeTargetMachine(machine);
    GpuTools tools = {.pause = "structurizecfg", .mend = avoid_faults_of_llvm};
    strings_push(arena, &tools.llc_flags, options->opt_level > 1 ? "-O3" : "-O1",
                 "-amdgpu-assume-external-call-stack-size=" STACK_BYTES);
    strings_push(arena, &tools.packer, llvm_tool(arena, "ld.lld"), "-shared", "--no-undefined");
    return is_lowered && gpu_make_image(&job, &tools);
}

static const Lack lacks[] = {
    {"textures and surfaces", "tex|tld4|txq|istypep|suld|sust|sured|suq"},
    {"matrices", "mma|wmma.load|wmma.mma|wmma.store|ldmatrix|stmatrix|movmatrix"},
    {"clusters", "barrier.cluster|multicast::cluster"},
    {"cooperative launches", "%envreg"},
    {0},
};

#define GFX(number, wave_size)                                                                                         \
    {                                                                                                                  \
        .name = "gfx" #number, .create_module = create_module, .compile = compile,                                     \
        .details = &(const unsigned){wave_size}, .dialect = {                                                          \
            .gpus = "AMD GPUs",                                                                                        \
            .lacks = lacks,                                                                                            \
            .scopes = {"workgroup", "agent", "agent", ""}                                                              \
        }                                                                                                              \
    }

const Target amdgpu_targets[] = {GFX(906, 64),  GFX(908, 64),  GFX(90a, 64),  GFX(942, 64),  GFX(950, 64),
                                 GFX(1030, 32), GFX(1031, 32), GFX(1032, 32), GFX(1034, 32), GFX(1035, 32),
                                 GFX(1036, 32), GFX(1100, 32), GFX(1101, 32), GFX(1102, 32), GFX(1103, 32),
                                 GFX(1150, 32), GFX(1151, 32), GFX(1200, 32), GFX(1201, 32), {0}};
