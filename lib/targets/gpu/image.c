/* Generates the code. LLVM's GPU back ends end the process on what they cannot compile, so they run as llc. If that or
 * the packer fails, a search by halves finds the kernels that are to blame. */
#include "common/support/text.h"
#include "common/system/process.h"
#include "ir/parts.h"
#include "ir/passes.h"
#include "targets/gpu/gpu.h"

#include <llvm-c/IRReader.h>
#include <string.h>

typedef struct Maker {
    const GpuJob *job;
    const GpuTools *tools;
    Scratch scratch;
    const char *bitcode, *code, *image; /* Paths. */
    const char *complaint;              /* Of the last tool that failed. */
} Maker;

/* The first error in what a tool printed, without the name of its scratch file. */
static const char *first_error(Arena *arena, const char *log) {
    static const char *const leads[] = {
        GPU_REFUSAL_MARK, "error: <unknown>:0:0: ", "error: ", "ERROR: ", "error   : ", "fatal   : "};
    StringVec lines = text_split(arena, log, "\n");
    vec_each(line, &lines) {
        for (size_t i = 0; i < COUNT_OF(leads); i++) {
            const char *lead = strstr(*line, leads[i]);
            if (lead)
                return lead + strlen(leads[i]);
        }
    }
    return NULL;
}

static bool run_tool(Maker *maker, const StringVec *command) {
    Arena *arena = maker->job->arena;
    Bytes log;
    int status = process_run(arena, &(Diag){0}, NULL, command, &log);
    if (status == 0)
        return true;
    const char *error = first_error(arena, log.data) ?: status < 0 ? "it crashed, or cannot run" : "it failed";
    maker->complaint = arena_printf(arena, "%s: %s", basename(command->items[0]), error);
    return false;
}

static bool spill_module(Maker *maker, LLVMModuleRef module) {
    Arena arena = {0};
    maker->bitcode = scratch_write(maker->job->arena, maker->job->diag, &maker->scratch, "kernels.bc",
                                   write_bitcode(&arena, module));
    arena_free(&arena);
    maker->complaint = "llc: its input cannot be written";
    return maker->bitcode;
}

static bool run_llc(Maker *maker, const char *output, const char *option, const char *other_option) {
    Arena *arena = maker->job->arena;
    StringVec llc = STRINGS(llvm_tool(arena, "llc"), maker->bitcode, "-o", output, option,
                            arena_printf(arena, "-mcpu=%s", maker->job->target->name));
    strings_append(arena, &llc, &maker->tools->llc_flags);
    if (other_option)
        vec_push(arena, &llc, other_option);
    return run_tool(maker, &llc);
}

/* When llc stops early it writes YAML, whose first document is the IR. Returns NULL if that cannot be read. */
static LLVMModuleRef read_paused(const Maker *maker, LLVMContextRef context) {
    Bytes yaml;
    const char *start = file_try_read(maker->job->arena, maker->code, &yaml) ? text_after(yaml.data, "--- |") : NULL;
    const char *end = start ? strstr(start, "\n...\n") : NULL;
    LLVMModuleRef module = NULL;
    if (!end)
        return NULL;
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, (size_t)(end - start), "");
    LLVMParseIRInContext2(context, text, &module, NULL);
    LLVMDisposeMemoryBuffer(text);
    return module;
}

static bool mend(Maker *maker) {
    const char *stop = arena_printf(maker->job->arena, "-stop-before=%s", maker->tools->pause);
    if (!run_llc(maker, maker->code, stop, NULL))
        return false;
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = read_paused(maker, context);
    if (!module) {
        LLVMContextDispose(context);
        maker->complaint = "llc: its output cannot be read";
        return false;
    }
    Ir ir = ir_adopt(module);
    maker->tools->mend(&ir);
    bool done = spill_module(maker, module);
    ir_dispose(&ir);
    return done;
}

static bool run_tools(Maker *maker) {
    Arena *arena = maker->job->arena;
    const GpuTools *tools = maker->tools;
    const char *start = tools->pause ? arena_printf(arena, "-start-before=%s", tools->pause) : NULL;
    if (tools->pause && !mend(maker))
        return false;
    if (maker->job->options->emit == EMIT_ASSEMBLY)
        return run_llc(maker, maker->image, "-filetype=asm", start);
    StringVec packer = {0};
    strings_append(arena, &packer, &tools->packer);
    strings_push(arena, &packer, maker->code, "-o", maker->image);
    return run_llc(maker, maker->code, tools->packs_assembly ? "-filetype=asm" : "-filetype=obj", start) &&
           run_tool(maker, &packer);
}

/* Builds the variables, and those kernels from `first` to before `end` that have not been refused. */
static bool try_kernels(Maker *maker, size_t first, size_t end) {
    const Program *program = maker->job->program;
    Ir copy = {.module = LLVMCloneModule(program->ir.module)};
    for (size_t i = 0; i < program->catalog.kernels.count; i++)
        if (program->kernels[i] && (i < first || i >= end || program->catalog.kernels.items[i].unsupported))
            LLVMDeleteFunction(LLVMGetNamedFunction(copy.module, ir_name(program->kernels[i])));
    ir_run_passes(&copy, "globaldce", NULL);
    bool is_written = spill_module(maker, copy.module);
    LLVMDisposeModule(copy.module);
    return is_written && run_tools(maker);
}

static void refuse(const Maker *maker, size_t index) {
    const GpuJob *job = maker->job;
    KernelInfo *kernel = &job->program->catalog.kernels.items[index];
    kernel->unsupported =
        arena_printf(job->arena, "it cannot be built for %s (%s)", job->target->name, maker->complaint);
    diag_report(job->diag, job->options->lenient ? SEVERITY_WARNING : SEVERITY_ERROR, job->program->kernel_locs[index],
                "kernel '%s' cannot be built for %s (%s)", kernel->name, job->target->name, maker->complaint);
}

static void refuse_culprits(Maker *maker, size_t first, size_t end) {
    if (first == end || try_kernels(maker, first, end))
        return;
    size_t middle = (first + end) / 2;
    if (middle == first) {
        refuse(maker, first);
        return;
    }
    refuse_culprits(maker, first, middle);
    refuse_culprits(maker, middle, end);
}

static bool make(Maker *maker) {
    const GpuJob *job = maker->job;
    size_t count = job->program->catalog.kernels.count;
    unsigned errors = job->diag->errors;
    bool is_built = try_kernels(maker, 0, count);
    if (!is_built && try_kernels(maker, 0, 0)) {
        refuse_culprits(maker, 0, count);
        if (job->diag->errors != errors)
            return false;
        is_built = try_kernels(maker, 0, count);
    }
    if (!is_built)
        diag_error(job->diag, NO_LOC, "'%s' cannot be built for %s (%s)",
                   LLVMGetModuleIdentifier(job->program->ir.module, &(size_t){0}), job->target->name, maker->complaint);
    return is_built && file_read(job->arena, job->diag, maker->image, &job->image->bytes);
}

bool gpu_make_image(const GpuJob *job, const GpuTools *tools) {
    if (job->options->emit == EMIT_LLVM) {
        job->image->bytes = ir_print(job->arena, &job->program->ir);
        return true;
    }
    Maker maker = {.job = job, .tools = tools};
    maker.image = scratch_path(job->arena, job->diag, &maker.scratch, "image");
    if (!maker.image)
        return false;
    maker.code =
        scratch_path(job->arena, job->diag, &maker.scratch, tools->packs_assembly ? "kernels.ptx" : "kernels.o");
    bool done = make(&maker);
    scratch_remove(&maker.scratch);
    return done;
}
