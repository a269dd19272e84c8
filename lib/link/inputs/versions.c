#include "link/inputs/survey.h"

#include "common/fatbin/select.h"

typedef struct Planner {
    Arena *arena;
    Diag *diag;
    const Survey *survey;
    ModuleVec *modules;
    Unit *units; /* With room for all, since they must not move. */
    size_t unit_count;
} Planner;

static bool has_ptx_for(const Module *module, unsigned capability) {
    vec_each(unit, &module->units)
        if (!nvidia_same_ptx((*unit)->fatbin, module->capability, capability))
            return false;
    return true;
}

static void add_module(Planner *planner, const Unit *units, size_t count, unsigned capability) {
    Arena *arena = planner->arena;
    Module module = {.symbol = arena_printf(arena, "ocelot.module.%zu", planner->modules->count),
                     .capability = capability};
    for (size_t i = 0; i < count; i++) {
        Unit *unit = &planner->units[planner->unit_count++];
        *unit = units[i];
        choose_other_ptx(arena, planner->diag, unit, planner->survey->capability, capability);
        vec_push(arena, &module.units, unit);
    }
    vec_push(arena, planner->modules, module);
}

/* Only NVIDIA's GPUs have capabilities of their own. The other devices take the program's. */
static void add_versions(Planner *planner, const Unit *units, size_t count, const StringVec *targets) {
    ModuleVec *modules = planner->modules;
    size_t first = modules->count;
    vec_each(target, targets) {
        unsigned capability = target_sm(*target) ?: planner->survey->capability;
        size_t version = first;
        while (version < modules->count && !has_ptx_for(&modules->items[version], capability))
            version++;
        if (version == modules->count)
            add_module(planner, units, count, capability);
        vec_push(planner->arena, &modules->items[version].targets, *target);
    }
}

bool plan_modules(Arena *arena, Diag *diag, const Survey *survey, const StringVec *targets, ModuleVec *modules) {
    size_t most = (survey->whole.count + survey->relocatable.count) * targets->count;
    Planner planner = {arena, diag, survey, modules, .units = arena_array(arena, Unit, most)};
    vec_each(unit, &survey->whole)
        add_versions(&planner, unit, 1, targets);
    if (survey->relocatable.count)
        add_versions(&planner, survey->relocatable.items, survey->relocatable.count, targets);
    return !diag->errors && parse_units(arena, diag, planner.units, planner.unit_count);
}
