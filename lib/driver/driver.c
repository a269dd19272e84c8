#include "driver/driver.h"

#include "common/support/demangle.h"
#include "common/system/tasks.h"
#include "driver/images.h"
#include "driver/record.h"

static bool parse_unit(Arena *arena, Diag *diag, void *item) {
    Unit *unit = item;
    unit->ptx = unit->ptx ?: ptx_parse(arena, diag, &unit->source);
    return unit->ptx != NULL;
}

bool parse_units(Arena *arena, Diag *diag, Unit *units, size_t count) {
    return run_tasks(arena, diag, parse_unit, units, count, sizeof *units);
}

/* Remarks name source lines, which only code with line tables has. So that asking for remarks changes no object, the
 * passes run a second time with those tables. */
static void add_lines_to_remarks(Arena *arena, CompileOptions options, Module *module) {
    Module survey = {.symbol = module->symbol, .units = module->units};
    vec_each(name, &module->targets)
        if (target_named(*name)->is_cpu)
            vec_push(arena, &survey.targets, *name);
    options.debug_info = options.is_survey = true;
    options.watch = (Watch){0};
    if (!build_images(arena, &(Diag){0}, &options, &survey, 1))
        return;
    for (size_t i = 0, surveyed = 0; i < module->targets.count; i++)
        if (target_named(module->targets.items[i])->is_cpu)
            module->images[i].remarks = survey.images[surveyed++].remarks;
}

static void print_remarks(Arena *arena, FILE *stream, const Module *module) {
    const StringVec *targets = &module->targets;
    for (size_t i = 0; i < module->catalog.kernels.count; i++) {
        const KernelInfo *kernel = &module->catalog.kernels.items[i];
        const char *name = demangle(arena, kernel->name);
        for (size_t j = 0; j < targets->count; j++)
            fprintf(stream, "%s: remark: %s [%s]: %s\n", module->units.items[kernel->unit]->source.name, name,
                    targets->items[j], kernel->unsupported ? kernel->unsupported : module->images[j].remarks[i]);
    }
}

bool compile_modules(Arena *arena, Diag *diag, const CompileOptions *options, Module *modules, size_t count) {
    for (Module *module = modules; module < modules + count; module++)
        module->targets = module->targets.count ? module->targets : options->targets;
    bool done = build_images(arena, diag, options, modules, count);
    for (Module *module = modules; done && module < modules + count; module++) {
        if (options->remarks && !options->debug_info)
            add_lines_to_remarks(arena, *options, module);
        if (options->remarks && diag->stream)
            print_remarks(arena, diag->stream, module);
        if (options->emit == EMIT_OBJECT)
            done = add_record_object(arena, diag, module);
        else
            vec_push(arena, &module->outputs, module->images[0].bytes);
    }
    return done;
}
