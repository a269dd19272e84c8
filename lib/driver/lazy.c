#include "driver/lazy.h"

#include "driver/images.h"
#include "driver/record.h"
#include "frontend/module.h"
#include "ir/parts.h"
#include "ir/passes.h"

#include <string.h>

/* Reading */

static bool parse_in_full(Arena *arena, Diag *diag, const LazyStep *step) {
    for (size_t i = 0; i < step->module->units.count; i++)
        step->units[i].ptx = NULL;
    return parse_units(arena, diag, step->units, step->module->units.count);
}

/* Errors are left to a parse in full, which finds them all, in order. */
static bool skim(Arena *arena, const LazyStep *step, const StringMap *unskimmed) {
    for (Unit *unit = step->units; unit < step->units + step->module->units.count; unit++)
        if (!(unit->ptx = ptx_skim(arena, &(Diag){0}, &unit->source, unskimmed)))
            return false;
    return true;
}

static bool add_name(Arena *arena, StringMap *names, const PtxSymbol *symbol) {
    if (!symbol || !symbol->function || string_map_get(names, symbol->name))
        return false;
    string_map_put(arena, names, symbol->name, (void *)symbol);
    return true;
}

/* Returns whether any was new. Going by names takes in the definitions of all units. */
static bool add_callees(Arena *arena, const Module *module, StringMap *names) {
    bool has_grown = false;
    vec_each(unit, &module->units)
        vec_each(symbol, &(*unit)->ptx->symbols) {
            if (!string_map_get(names, (*symbol)->name))
                continue;
            has_grown |= add_name(arena, names, (*symbol)->aliasee);
            vec_each(used, &(*symbol)->uses)
                has_grown |= add_name(arena, names, *used);
        }
    return has_grown;
}

static bool has_skimmed(const Module *module, const StringMap *names) {
    vec_each(unit, &module->units)
        vec_each(symbol, &(*unit)->ptx->symbols)
            if ((*symbol)->function && (*symbol)->function->is_skimmed && string_map_get(names, (*symbol)->name))
                return true;
    return false;
}

static bool skim_for_kernel(Arena *arena, const LazyStep *step) {
    StringMap names = {0};
    string_map_put(arena, &names, step->request->kernel, (void *)step);
    if (!skim(arena, step, &names))
        return false;
    while (add_callees(arena, step->module, &names))
        continue;
    return !has_skimmed(step->module, &names) || skim(arena, step, &names);
}

/* The names of the functions and kernels whose addresses are taken, and of those that call through addresses. */
static StringMap find_address_users(Arena *arena, const Module *module) {
    StringMap names = {0};
    vec_each(unit, &module->units)
        vec_each(symbol, &(*unit)->ptx->symbols)
            if ((*symbol)->function && ((*symbol)->is_address_taken || (*symbol)->function->calls_indirectly))
                add_name(arena, &names, *symbol);
    return names;
}

/* Compiling */

static const Target *target_of(const LazyStep *step) {
    return target_named(step->options->targets.items[0]);
}

/* The objects are cached by the IR as well, so a change to one kernel of a file compiles only that kernel again. */
static bool generate(Arena *arena, Diag *diag, const LazyStep *step, Program *program, ImageOptions options) {
    const Target *target = target_of(step);
    BytesVec *objects = &step->module->outputs;
    Build build = begin_build(arena, step->options);
    options.opt_level = step->options->opt_level;
    options.watch = build.watch;
    options.choices = arena_array(arena, Choices, program->catalog.kernels.count);
    ir_run_passes(&program->ir, "globaldce", NULL);
    Digest key = key_of_code(arena, &build, target, write_bitcode(arena, program->ir.module), &program->catalog);
    digest_add_text(&key, options.symbol ?: options.omits_thread_tier ? "for one shape" : "for any shape");
    digest_add_number(&key, build.watch.verifies_each);
    if (cache_get(arena, &build.cache, key, objects))
        return true;
    Image image = {0};
    if (!target->compile(target, arena, diag, program, &options, &image))
        return false;
    *objects = image.variants;
    vec_push(arena, objects, image.bytes);
    cache_put(&build.cache, key, objects);
    return true;
}

/* A kernel whose address is taken gets its code now, so that a launch from the device never has to compile. */
static bool compile_without_kernels(Arena *arena, Diag *diag, LazyStep *step, Program *program) {
    Module *module = step->module;
    StringMap users = find_address_users(arena, module);
    bool *stays = arena_array(arena, bool, program->catalog.kernels.count);
    for (size_t i = 0; i < program->catalog.kernels.count; i++) {
        stays[i] = string_map_get(&users, program->catalog.kernels.items[i].name) != NULL;
        if (!users.table.count)
            remove_kernel(program, i);
    }
    remove_separable_kernels(arena, program, stays);
    module->catalog = program->catalog;
    module->targets = step->options->targets;
    module->images = arena_new(arena, Image);
    return generate(arena, diag, step, program,
                    (ImageOptions){.symbol = image_symbol(arena, module, target_of(step)->name)}) &&
           add_record_object(arena, diag, module);
}

static bool compile_kernel(Arena *arena, Diag *diag, LazyStep *step, Program *program) {
    const JitOptions *asked = &step->request->options;
    vec_each(kernel, &program->catalog.kernels) {
        if (kernel->unit != asked->unit || strcmp(kernel->name, step->request->kernel) != 0)
            continue;
        if ((step->unsupported = kernel->unsupported))
            return false;
        if (asked->block[0])
            memcpy(kernel->required_block, asked->block, sizeof asked->block);
        isolate_kernel(arena, program, (size_t)(kernel - program->catalog.kernels.items), JIT_VARIABLE_PREFIX);
        return generate(arena, diag, step, program,
                        (ImageOptions){.kernel_symbols = (const char *[]){LAZY_KERNEL_SYMBOL},
                                       .splits_variants = !asked->block[0],
                                       .omits_thread_tier = asked->block[0],
                                       .slices_code = asked->block[0]});
    }
    return diag_failure(diag, "the PTX has no kernel '%s'", step->request->kernel);
}

static bool can_skim(Arena *arena, const LazyStep *step) {
    switch (step->request->options.scope) {
    case JIT_KERNEL: return skim_for_kernel(arena, step);
    case JIT_SKIMMED_MODULE:
        return skim(arena, step, &(StringMap){0}) && !find_address_users(arena, step->module).table.count;
    default: return false;
    }
}

bool take_lazy_step(Arena *arena, Diag *diag, void *item) {
    LazyStep *step = item;
    if (!can_skim(arena, step) && !parse_in_full(arena, diag, step))
        return false;
    Program program;
    bool done = translate_module(arena, diag, step->options, step->module, target_of(step), &program);
    if (done && step->request->options.scope == JIT_KERNEL)
        done = compile_kernel(arena, diag, step, &program);
    else if (done)
        done = compile_without_kernels(arena, diag, step, &program);
    ir_dispose(&program.ir);
    return done;
}
