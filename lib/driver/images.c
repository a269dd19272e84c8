#include "driver/images.h"

#include "common/fatbin/container.h"
#include "common/support/map.h"
#include "common/support/text.h"
#include "common/system/process.h"
#include "common/system/resources.h"
#include "common/system/tasks.h"
#include "driver/record.h"
#include "driver/tuned.h"
#include "frontend/module.h"
#include "ir/parts.h"
#include "ir/passes.h"
#include "translate/translate.h"

#include <stdlib.h>
#include <string.h>

/* A module's way through translation: for one target, or for all that take parts. */
typedef struct Translation {
    const Build *build;
    Module *module;
    const Target *target;
    Image *image; /* Where a whole image goes. NULL for parts. */
    Catalog catalog;
    BytesVec parts;
} Translation;

/* One part for one target. */
typedef struct Job {
    const Build *build;
    const Target *target;
    Bytes part;
    Catalog catalog;
    const char *prefix; /* Of the variables' symbols. */
    ImageOptions options;
    Digest key;
    BytesVec result; /* A remark for each kernel of the catalog, and then the objects. */
} Job;

typedef struct Planner {
    Arena *arena;
    Vec(Job *) jobs;
    StringMap job_of_symbol;
} Planner;

static bool takes_parts(const CompileOptions *options, const Target *target) {
    return target->is_cpu && options->emit == EMIT_OBJECT;
}

Build begin_build(Arena *arena, const CompileOptions *options) {
    Build build = {options, options->watch, cache_open(arena), {{0}}};
    build.watch.verifies_each |= strcmp(getenv(VERIFY_VARIABLE) ?: "", "1") == 0;
    unsigned settings[] = {options->opt_level, options->debug_info, options->lenient, options->probes, 0, 0, 0};
    LLVMGetVersion(&settings[4], &settings[5], &settings[6]);
    digest_add(&build.key, (Bytes){(const char *)settings, sizeof settings});
    if (!digest_add_build_id(&build.key, RUNNING_PROGRAM))
        build.cache.problem = "the compiler has no build id";
    if (options->is_survey)
        build.cache.problem = "a survey makes no code";
    return build;
}

bool translate_module(Arena *arena, Diag *diag, const CompileOptions *options, const Module *module,
                      const Target *target, Program *program) {
    const PtxModule **units = arena_array(arena, const PtxModule *, module->units.count);
    for (size_t i = 0; i < module->units.count; i++)
        units[i] = module->units.items[i]->ptx;
    *program =
        (Program){.ir = target->create_module(target, module->units.items[0]->source.name), .dialect = target->dialect};
    return translate(arena, diag, units, module->units.count,
                     &(TranslateOptions){
                         .debug_info = options->debug_info, .lenient = options->lenient, .probes = options->probes},
                     program) &&
           ir_check(diag, &program->ir, "translation");
}

static bool translate_for(Arena *arena, Diag *diag, Translation *translation, Program *program) {
    bool done =
        translate_module(arena, diag, translation->build->options, translation->module, translation->target, program);
    translation->catalog = program->catalog;
    return done;
}

/* Other images may have the kernels that a GPU's lacks, so those do not stay marked in the catalog. */
static void move_refusals(Arena *arena, Catalog *catalog, Image *image) {
    image->refusals = arena_array(arena, const char *, catalog->kernels.count);
    for (size_t i = 0; i < catalog->kernels.count; i++) {
        image->refusals[i] = catalog->kernels.items[i].unsupported;
        image->remarks[i] = image->refusals[i] ?: image->remarks[i];
        catalog->kernels.items[i].unsupported = NULL;
    }
}

static bool make_whole(Arena *arena, Diag *diag, Translation *translation) {
    const Target *target = translation->target;
    ImageOptions options = {.opt_level = translation->build->options->opt_level,
                            .emit = translation->build->options->emit,
                            .watch = translation->build->watch,
                            .lenient = translation->build->options->lenient,
                            .is_survey = translation->build->options->is_survey,
                            .symbol = image_symbol(arena, translation->module, target->name)};
    Program program;
    bool done = translate_for(arena, diag, translation, &program);
    options.choices =
        choices_for(arena, translation->build->options, translation->module, &program.catalog, target->name);
    done = done && target->compile(target, arena, diag, &program, &options, translation->image);
    if (done && !target->is_cpu)
        move_refusals(arena, &translation->catalog, translation->image);
    ir_dispose(&program.ir);
    return done;
}

static Bytes write_catalog(Arena *arena, const Catalog *catalog, size_t unit_count) {
    Container container = {.catalog = *catalog};
    for (size_t i = 0; i < unit_count; i++)
        vec_push(arena, &container.units, (ContainerUnit){.name = ""});
    return container_write(arena, &container);
}

Digest key_of_code(Arena *arena, const Build *build, const Target *target, Bytes bitcode, const Catalog *catalog) {
    Digest key = build->key;
    digest_add_text(&key, target->name);
    digest_add(&key, bitcode);
    digest_add(&key, write_catalog(arena, catalog, 0));
    return key;
}

static Digest key_of_module(const Build *build, const Module *module) {
    Digest key = build->key;
    vec_each(unit, &module->units) {
        digest_add_text(&key, (*unit)->source.name);
        digest_add(&key, (*unit)->source.text);
    }
    return key;
}

/* The entry has the parts and then the catalog. It would not repeat warnings, so a module that has any gets none. */
static bool make_parts(Arena *arena, Diag *diag, Translation *translation) {
    const Cache *cache = &translation->build->cache;
    Digest key = key_of_module(translation->build, translation->module);
    Container container;
    BytesVec *parts = &translation->parts;
    if (cache_get(arena, cache, key, parts) && !container_read(arena, vec_pop(parts), &container)) {
        translation->catalog = container.catalog;
        return true;
    }
    Program program;
    bool done = translate_for(arena, diag, translation, &program);
    if (done)
        *parts = split_program(arena, &program);
    if (done && !diag->warnings) {
        vec_push(arena, parts, write_catalog(arena, &program.catalog, translation->module->units.count));
        cache_put(cache, key, parts);
        parts->count--;
    }
    ir_dispose(&program.ir);
    return done;
}

static bool run_translation(Arena *arena, Diag *diag, void *item) {
    Translation *translation = item;
    return translation->image ? make_whole(arena, diag, translation) : make_parts(arena, diag, translation);
}

static bool run_job(Arena *arena, Diag *diag, void *item) {
    Job *job = *(Job **)item;
    /* Watching changes no symbol, but what was compiled unwatched must be compiled again. */
    Digest key = job->key;
    digest_add_number(&key, job->options.watch.verifies_each);
    if (!job->options.watch.print_after && cache_get(arena, &job->build->cache, key, &job->result))
        return true;
    Arena scratch = {0};
    Program program = load_part(&scratch, job->part, &job->catalog, job->prefix);
    Image image = {0};
    bool done = job->target->compile(job->target, &scratch, diag, &program, &job->options, &image);
    ir_dispose(&program.ir);
    BytesVec made = {0};
    for (size_t i = 0; done && i < job->catalog.kernels.count; i++)
        vec_push(&scratch, &made, text_bytes(image.remarks[i] ?: ""));
    vec_push(&scratch, &made, image.bytes);
    vec_each(object, &image.variants)
        vec_push(&scratch, &made, *object);
    for (size_t i = 0; done && i < made.count; i++)
        vec_push(arena, &job->result,
                 (Bytes){arena_copy(arena, made.items[i].data, made.items[i].size), made.items[i].size});
    arena_free(&scratch);
    if (done)
        cache_put(&job->build->cache, key, &job->result);
    return done;
}

/* The names of a processor's levels sort in rising order. */
static bool has_better_image(const Module *module, const Target *target) {
    vec_each(name, &module->targets)
        if (target_named(*name)->is_cpu && target_named(*name)->details != target->details &&
            strcmp(*name, target->name) > 0)
            return true;
    return false;
}

static Job *describe_job(Arena *arena, const Translation *translation, const Target *target, Bytes part,
                         Catalog catalog) {
    const Build *build = translation->build;
    Job *job = arena_new(arena, Job);
    *job = (Job){build,
                 target,
                 part,
                 catalog,
                 image_symbol(arena, translation->module, target->name),
                 .options = {.opt_level = build->options->opt_level,
                             .watch = build->watch,
                             .is_survey = build->options->is_survey},
                 .key = key_of_code(arena, build, target, part, &catalog)};
    job->options.choices = choices_for(arena, build->options, translation->module, &catalog, target->name);
    digest_add(&job->key, (Bytes){(const char *)job->options.choices, catalog.kernels.count * sizeof(Choices)});
    digest_add_number(&job->key, job->options.is_trial = build->options->trial.kernel);
    digest_add_number(&job->key, job->options.is_last_resort = has_better_image(translation->module, target));
    return job;
}

/* The kernel's symbol is made from the key. Returns an earlier job if that makes the same. */
static Job *plan_kernel(Planner *planner, const Translation *translation, const Target *target, size_t index) {
    Arena *arena = planner->arena;
    Catalog catalog = {.sm = translation->catalog.sm};
    vec_push(arena, &catalog.kernels, translation->catalog.kernels.items[index]);
    Job *job = describe_job(arena, translation, target, translation->parts.items[index], catalog);
    if (part_uses_variables(job->part))
        digest_add_text(&job->key, job->prefix);
    job->options.splits_variants =
        translation->build->options->splits_variants && translation->catalog.kernels.count < core_count();
    const char **symbol = arena_new(arena, const char *);
    *symbol = arena_printf(arena, "ocelot.kernel.%s", digest_text(arena, job->key));
    job->options.kernel_symbols = symbol;
    Job *earlier = string_map_get(&planner->job_of_symbol, *symbol);
    if (earlier)
        return earlier;
    string_map_put(arena, &planner->job_of_symbol, *symbol, job);
    vec_push(arena, &planner->jobs, job);
    return job;
}

/* Returns a job for each of the translation's parts, or NULL for an empty one. */
static Job **plan_image(Planner *planner, const Translation *translation, const Target *target) {
    Arena *arena = planner->arena;
    size_t count = translation->catalog.kernels.count;
    Job **jobs = arena_array(arena, Job *, count + 1);
    const char **symbols = arena_array(arena, const char *, count);
    Job *rest = describe_job(arena, translation, target, translation->parts.items[count], translation->catalog);
    rest->options.symbol = rest->prefix;
    rest->options.kernel_symbols = symbols;
    digest_add_text(&rest->key, rest->prefix);
    for (size_t i = 0; i < count; i++) {
        size_t tried = translation->build->options->trial.kernel;
        if (!translation->parts.items[i].size || (tried && tried != i + 1))
            continue;
        jobs[i] = plan_kernel(planner, translation, target, i);
        symbols[i] = jobs[i]->options.kernel_symbols[0];
        digest_add_text(&rest->key, symbols[i]);
    }
    vec_push(arena, &planner->jobs, rest);
    jobs[count] = rest;
    return jobs;
}

/* A shared job's objects go to the first module that has them. */
static void collect_image(Arena *arena, Module *module, Image *image, Job **jobs) {
    size_t count = module->catalog.kernels.count;
    image->remarks = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        image->remarks[i] = jobs[i] ? jobs[i]->result.items[0].data : jobs[count]->result.items[i].data;
    for (size_t i = 0; i <= count; i++)
        while (jobs[i] && jobs[i]->result.count > jobs[i]->catalog.kernels.count)
            vec_push(arena, &module->outputs, vec_pop(&jobs[i]->result));
}

static int largest_first(const void *first, const void *second) {
    size_t a = (*(Job *const *)first)->part.size, b = (*(Job *const *)second)->part.size;
    return (a < b) - (a > b);
}

static bool compile_parts(Arena *arena, Diag *diag, const Translation *translations, size_t count) {
    typedef struct Planned {
        Module *module;
        Image *image;
        Job **jobs;
    } Planned;
    Vec(Planned) images = {0};
    Planner planner = {.arena = arena};
    for (const Translation *translation = translations; translation < translations + count; translation++) {
        const CompileOptions *options = translation->build->options;
        Module *module = translation->module;
        if (translation->target->is_cpu || !module->catalog.sm)
            module->catalog = translation->catalog;
        for (size_t i = 0; !translation->image && i < module->targets.count; i++) {
            const Target *target = target_named(module->targets.items[i]);
            if (takes_parts(options, target))
                vec_push(arena, &images,
                         (Planned){module, &module->images[i], plan_image(&planner, translation, target)});
        }
    }
    if (planner.jobs.count)
        qsort((void *)planner.jobs.items, planner.jobs.count, sizeof(Job *), largest_first);
    if (!run_long_tasks(arena, diag, "compiling kernels", run_job, (void *)planner.jobs.items, planner.jobs.count,
                        sizeof(Job *)))
        return false;
    vec_each(image, &images)
        collect_image(arena, image->module, image->image, image->jobs);
    return true;
}

bool build_images(Arena *arena, Diag *diag, const CompileOptions *options, Module *modules, size_t count) {
    Build build = begin_build(arena, options);
    Vec(Translation) translations = {0};
    for (Module *module = modules; module < modules + count; module++) {
        module->images = arena_array(arena, Image, module->targets.count);
        bool has_parts = false;
        for (size_t i = 0; i < module->targets.count; i++) {
            const Target *target = target_named(module->targets.items[i]);
            Image *whole = takes_parts(options, target) ? NULL : &module->images[i];
            if (whole || !has_parts)
                vec_push(arena, &translations, (Translation){&build, module, target, .image = whole});
            has_parts |= !whole;
        }
    }
    return run_long_tasks(arena, diag, "translating modules", run_translation, translations.items, translations.count,
                          sizeof(Translation)) &&
           compile_parts(arena, diag, translations.items, translations.count);
}
