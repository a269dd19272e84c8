#include "targets/cpu/cpu.h"

#include "common/system/resources.h"
#include "common/system/tasks.h"
#include "ir/parts.h"
#include "targets/cpu/image_table.h"

enum { LEAST_SLICE = 4000, MOST_SLICES = 8 }; /* Each has to read all the instructions. */

static const Cpu *cpu_of(const Target *target) {
    return target->details;
}

/* The medium code model puts large variables where they may exceed 2 GB. */
static LLVMTargetMachineRef create_machine(const Target *target, unsigned opt_level) {
    const Architecture *architecture = cpu_of(target)->architecture;
    ir_initialize_back_ends();
    return LLVMCreateTargetMachine(LLVMGetTargetFromName(architecture->back_end), architecture->triple, target->name,
                                   "", (LLVMCodeGenOptLevel)opt_level, LLVMRelocPIC, LLVMCodeModelMedium);
}

Ir cpu_create_module(const Target *target, const char *name) {
    Ir ir = ir_create(name);
    LLVMTargetMachineRef machine = create_machine(target, 0);
    ir_set_machine(&ir, machine);
    LLVMDisposeTargetMachine(machine);
    return ir;
}

static void set_function_attributes(const Target *target, Ir *ir) {
    ir_each_function(function, ir->module) {
        if (LLVMIsDeclaration(function))
            continue;
        ir_add_string_attribute(function, "target-cpu", target->name);
        cpu_of(target)->architecture->add_attributes(function);
        /* A large frame must not step over the stack's guard page. */
        ir_add_string_attribute(function, "probe-stack", "inline-asm");
        ir_add_attribute(function, "uwtable", 2);
    }
}

static bool emit(Arena *arena, Diag *diag, Ir *ir, LLVMTargetMachineRef machine, Emit kind, Bytes *bytes) {
    if (kind == EMIT_LLVM) {
        *bytes = ir_print(arena, ir);
        return true;
    }
    char *message;
    LLVMMemoryBufferRef buffer;
    LLVMCodeGenFileType type = kind == EMIT_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir->module, type, &message, &buffer)) {
        diag_error(diag, NO_LOC, "cannot generate code: %s", message);
        LLVMDisposeMessage(message);
        return false;
    }
    size_t size = LLVMGetBufferSize(buffer);
    *bytes = (Bytes){arena_copy(arena, LLVMGetBufferStart(buffer), size), size};
    LLVMDisposeMemoryBuffer(buffer);
    return true;
}

static Pipeline begin_pipeline(const Target *target, Arena *arena, Diag *diag, Ir *ir, const ImageOptions *options) {
    return (Pipeline){arena, diag, ir, target->name, &cpu_of(target)->info, .options = options};
}

static LLVMTargetMachineRef create_back_end(const Target *target, const ImageOptions *options) {
    return create_machine(target, options->is_hurried ? 0 : options->opt_level);
}

typedef struct SliceJob {
    const Target *target;
    const ImageOptions *options;
    Bytes bitcode;
    size_t index, count;
    Bytes object;
} SliceJob;

static bool emit_slice(Arena *arena, Diag *diag, void *item) {
    SliceJob *job = item;
    Ir ir = load_slice(job->bitcode, job->index, job->count);
    LLVMTargetMachineRef machine = create_back_end(job->target, job->options);
    bool done = emit(arena, diag, &ir, machine, EMIT_OBJECT, &job->object);
    LLVMDisposeTargetMachine(machine);
    ir_dispose(&ir);
    return done;
}

static bool emit_slices(Arena *arena, Diag *diag, SliceJob model, Image *image) {
    SliceJob *jobs = arena_array(arena, SliceJob, model.count);
    for (; model.index < model.count; model.index++)
        jobs[model.index] = model;
    bool done = run_tasks(arena, diag, emit_slice, jobs, model.count, sizeof *jobs);
    image->bytes = jobs[0].object;
    for (size_t i = 1; i < model.count; i++)
        vec_push(arena, &image->variants, jobs[i].object);
    return done;
}

static bool generate(const Target *target, Arena *arena, Diag *diag, Ir *ir, const ImageOptions *options,
                     Image *image) {
    Pipeline pipeline = begin_pipeline(target, arena, diag, ir, options);
    pipeline.machine = create_back_end(target, options);
    run_stage(&pipeline, STAGE_LATE, NULL);
    size_t slices = options->slices_code ? min_size(count_module_instructions(ir->module) / LEAST_SLICE,
                                                    min_size(core_count(), MOST_SLICES))
                                         : 1;
    bool done =
        slices > 1
            ? emit_slices(arena, diag,
                          (SliceJob){target, options, write_for_slicing(arena, ir->module), .count = slices}, image)
            : emit(arena, diag, ir, pipeline.machine, options->emit, &image->bytes);
    LLVMDisposeTargetMachine(pipeline.machine);
    return done;
}

typedef struct VariantJob {
    const Target *target;
    const ImageOptions *options;
    Bytes library;
    const char *entry;
    Image image;
} VariantJob;

static bool generate_variant(Arena *arena, Diag *diag, void *item) {
    VariantJob *job = item;
    Ir ir = load_function(job->library, job->entry);
    LLVMSetVisibility(LLVMGetNamedFunction(ir.module, job->entry), LLVMHiddenVisibility);
    bool done = generate(job->target, arena, diag, &ir, job->options, &job->image);
    ir_dispose(&ir);
    return done;
}

/* Makes an object of each variant, on all cores, and leaves declarations in their places. */
static bool split_variants(const Target *target, Arena *arena, Diag *diag, Ir *ir, BuiltKernel *kernel,
                           const ImageOptions *options, BytesVec *objects) {
    Bytes library = write_bitcode(arena, ir->module);
    Vec(VariantJob) jobs = {0};
    /* The later of the widened variants are the larger, and the thread tier's, which is last, fills a gap. */
    for (size_t count = kernel->variants.count, i = 1; i <= count; i++) {
        Variant *variant = &kernel->variants.items[i < count ? count - 1 - i : count - 1];
        const char *name = arena_strdup(arena, ir_name(variant->entry));
        vec_push(arena, &jobs, (VariantJob){target, options, library, .entry = name});
        LLVMDeleteFunction(variant->entry);
        variant->entry = ir_declare(ir, name, "vp");
        LLVMSetVisibility(variant->entry, LLVMHiddenVisibility);
    }
    bool done = run_tasks(arena, diag, generate_variant, jobs.items, jobs.count, sizeof(VariantJob));
    vec_each(job, &jobs)
        vec_push(arena, objects, job->image.bytes);
    return done;
}

bool cpu_compile(const Target *target, Arena *arena, Diag *diag, Program *program, const ImageOptions *options,
                 Image *image) {
    Ir *ir = &program->ir;
    Pipeline pipeline = begin_pipeline(target, arena, diag, ir, options);
    pipeline.program = program;
    run_stage(&pipeline, STAGE_PREPARE, NULL);
    BuiltKernel *kernels = build_tiers(&pipeline);
    image->remarks = arena_array(arena, const char *, program->catalog.kernels.count);
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        image->remarks[i] = kernels[i].remark;
    if (options->is_survey)
        return true;
    run_stage(&pipeline, STAGE_LOWER, NULL);
    ImageOptions late = *options;
    late.is_hurried = program->catalog.kernels.count == 1 && kernels[0].is_hurried;
    set_function_attributes(target, ir);
    if (!ir_check(diag, ir, "widening") ||
        (options->splits_variants && !split_variants(target, arena, diag, ir, kernels, &late, &image->variants)))
        return false;
    add_image_table(arena, program, kernels, options);
    return generate(target, arena, diag, ir, &late, image);
}

bool cpu_emit_plain_object(const Target *target, Arena *arena, Diag *diag, Ir *ir, Bytes *object) {
    LLVMTargetMachineRef machine = create_machine(target, 0);
    ir_set_machine(ir, machine);
    bool done = ir_check(diag, ir, "building a record") && emit(arena, diag, ir, machine, EMIT_OBJECT, object);
    LLVMDisposeTargetMachine(machine);
    return done;
}
