#include "targets/nvptx/nvptx.h"

#include "common/support/text.h"
#include "common/system/process.h"
#include "ir/passes.h"
#include "targets/gpu/gpu.h"
#include "transforms/pipeline.h"

#include <string.h>

static const char TRIPLE[] = "nvptx64-nvidia-cuda";

/* PTX comes optimized, and ptxas optimizes it again, so LLVM only tidies what translation has spelled out. */
static const char PIPELINE[] = "function(infer-address-spaces,early-cse,instsimplify,simplifycfg,adce),"
                               "globaldce";

static Ir create_module(const Target *target, const char *name) {
    Ir ir = ir_create(name);
    LLVMTargetMachineRef machine = gpu_create_machine(TRIPLE, target->name);
    ir_set_machine(&ir, machine);
    LLVMDisposeTargetMachine(machine);
    return ir;
}

/* The oldest that has both the machine and the input's instructions, so that older toolkits can assemble it. */
static unsigned ptx_version(const GpuJob *job) {
    enum { NEWEST = 90, LAST_OF_EIGHT = 88 };
    unsigned least = *(const unsigned *)job->target->details, given = job->program->ptx_version;
    vec_each(kernel, &job->program->catalog.kernels)
        if (kernel->grid_counts_clusters)
            return NEWEST;
    return given > LAST_OF_EIGHT ? NEWEST : given > least ? given : least;
}

static void annotate_managed(Ir *ir, LLVMValueRef variable) {
    LLVMMetadataRef parts[] = {LLVMValueAsMetadata(variable),
                               LLVMMDStringInContext2(ir->context, "managed", strlen("managed")),
                               LLVMValueAsMetadata(ir_i32(ir, 1))};
    LLVMAddNamedMetadataOperand(
        ir->module, "nvvm.annotations",
        LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, parts, COUNT_OF(parts))));
}

static void describe_symbols(const GpuJob *job) {
    Program *program = job->program;
    job->image->remarks = arena_array(job->arena, const char *, program->catalog.kernels.count);
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        job->image->remarks[i] = "its threads are the GPU's own";
    for (size_t i = 0; i < program->catalog.variables.count; i++)
        if (program->catalog.variables.items[i].is_managed)
            annotate_managed(&program->ir, program->variables[i]);
    gpu_name_symbols(job);
}

static void optimize(const GpuJob *job) {
    Ir *ir = &job->program->ir;
    LLVMTargetMachineRef machine = gpu_create_machine(TRIPLE, job->target->name);
    Pipeline pipeline = {job->arena, job->diag, ir, job->target->name, .options = job->options};
    run_pass(&pipeline, pass_named("translate"));
    run_pass(&pipeline, pass_named("inline-builtins"));
    run_pass(&pipeline, pass_named("ssa"));
    if (job->options->opt_level) {
        run_pass(&pipeline, pass_named("inline"));
        run_pass(&pipeline, pass_named("ssa"));
    }
    for (size_t i = 0; i < job->program->catalog.kernels.count; i++)
        if (job->program->kernels[i])
            gpu_recover_parameters(ir, job->program->kernels[i]);
    lower_markers_to_nvvm(job->arena, ir);
    gpu_mark_convergent(ir);
    ir_run_passes(ir, job->options->opt_level ? PIPELINE : "globaldce", machine);
    LLVMDisposeTargetMachine(machine);
}

static bool compile(const Target *target, Arena *arena, Diag *diag, Program *program, const ImageOptions *options,
                    Image *image) {
    GpuJob job = {target, arena, diag, program, options, image};
    const char *ptxas = process_find(arena, "ptxas");
    if (!ptxas && options->emit != EMIT_LLVM && options->emit != EMIT_ASSEMBLY)
        return diag_failure(diag, "target '%s' needs NVIDIA's ptxas, which is not in PATH", target->name);
    optimize(&job);
    describe_symbols(&job);
    const char *level = arena_printf(arena, "-O%u", options->opt_level);
    /* Sinking instructions spoils the order that ptxas was given, which costs registers. */
    GpuTools tools = {.packs_assembly = true};
    strings_push(arena, &tools.llc_flags, "-O2", "-disable-machine-sink",
                 arena_printf(arena, "-mattr=+ptx%u", ptx_version(&job)));
    strings_push(arena, &tools.packer, ptxas, level, arena_printf(arena, "-arch=%s", target->name));
    if (LLVMGetNamedMetadataNumOperands(program->ir.module, "llvm.dbg.cu"))
        vec_push(arena, &tools.packer, "-lineinfo");
    return ir_check(diag, &program->ir, "lowering") && gpu_make_image(&job, &tools);
}

#define SM(number, version)                                                                                            \
    {                                                                                                                  \
        .name = "sm_" #number, .create_module = create_module, .compile = compile,                                     \
        .details = &(const unsigned){version}, .dialect = {                                                            \
            .gpus = "NVIDIA GPUs",                                                                                     \
            .scopes = {"block", "cluster", "device", ""},                                                              \
            .sm = (number)                                                                                             \
        }                                                                                                              \
    }

/* With the first PTX version that has each, but none before 7.8. */
const Target nvptx_targets[] = {SM(75, 78),  SM(80, 78),  SM(86, 78),  SM(87, 78),  SM(88, 90),  SM(89, 78), SM(90, 78),
                                SM(100, 86), SM(103, 88), SM(110, 90), SM(120, 87), SM(121, 88), {0}};
