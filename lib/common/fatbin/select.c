#include "common/fatbin/select.h"

#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>

static const char *const level_names[] = {"none", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

/* In rising order of level. */
static const struct {
    X86Level level;
    unsigned feature;
} requirements[] = {
    {X86_V2, x86_cpu_CMPXCHG16B}, {X86_V2, x86_cpu_LAHF64_SAHF64}, {X86_V2, x86_cpu_POPCNT},
    {X86_V2, x86_cpu_SSE3},       {X86_V2, x86_cpu_SSSE3},         {X86_V2, x86_cpu_SSE4_1},
    {X86_V2, x86_cpu_SSE4_2},     {X86_V3, x86_cpu_AVX},           {X86_V3, x86_cpu_AVX2},
    {X86_V3, x86_cpu_BMI1},       {X86_V3, x86_cpu_BMI2},          {X86_V3, x86_cpu_F16C},
    {X86_V3, x86_cpu_FMA},        {X86_V3, x86_cpu_LZCNT},         {X86_V3, x86_cpu_MOVBE},
    {X86_V4, x86_cpu_AVX512F},    {X86_V4, x86_cpu_AVX512BW},      {X86_V4, x86_cpu_AVX512CD},
    {X86_V4, x86_cpu_AVX512DQ},   {X86_V4, x86_cpu_AVX512VL},
};

X86Level x86_host_level(void) {
    /* glibc calls a feature active only if the operating system saves its registers. */
    for (size_t i = 0; i < COUNT_OF(requirements); i++)
        if (!x86_cpu_active(requirements[i].feature))
            return requirements[i].level - 1;
    return X86_V4;
}

const char *x86_level_name(X86Level level) {
    return level_names[level];
}

X86Level x86_level_named(const char *name) {
    for (X86Level level = X86_V1; level <= X86_V4; level++)
        if (strcmp(name, level_names[level]) == 0)
            return level;
    return strcmp(name, "native") == 0 ? x86_host_level() : X86_NONE;
}

static const char *list_images(Arena *arena, const Container *container) {
    const char *list = NULL;
    vec_each(image, &container->images)
        list = list ? arena_printf(arena, "%s, %s", list, image->target) : image->target;
    return list ? list : "none";
}

unsigned target_sm(const char *target) {
    const char *number = text_after(target, "sm_");
    return number ? (unsigned)strtoul(number, NULL, 10) : 0;
}

static ProcessorKind kind_of(const char *target) {
    return target_sm(target) ? PROCESSOR_NVIDIA : text_after(target, "gfx") ? PROCESSOR_AMD : PROCESSOR_CPU;
}

/* How well an image suits a processor: higher is better, and 0 if it cannot run there. */
static unsigned fit(const char *image, const Processor *processor) {
    if (processor->kind == PROCESSOR_AMD)
        return strcmp(image, processor->target) == 0;
    if (processor->kind == PROCESSOR_CPU)
        return x86_level_named(image) <= x86_level_named(processor->target) ? x86_level_named(image) : 0;
    /* A cubin also runs on later chips of its own generation. */
    unsigned built = target_sm(image), chip = target_sm(processor->target);
    return built / 10 == chip / 10 && built <= chip ? built : 0;
}

static bool is_allowed(const char *image, const char *forced) {
    X86Level level = x86_level_named(image);
    return !forced || (level ? level == x86_level_named(forced) : strcmp(image, forced) == 0);
}

static bool has_image(const Container *container, const char *forced) {
    vec_each(image, &container->images)
        if (is_allowed(image->target, forced))
            return true;
    return false;
}

/* Any GPU image shows that the program is meant for GPUs, and NVIDIA's can do with the PTX. */
unsigned select_drivers(const ContainerVec *containers, const char *forced) {
    unsigned kinds = forced && !containers->count && kind_of(forced) != PROCESSOR_CPU ? 1U << kind_of(forced) : 0;
    vec_each(container, containers)
        vec_each(image, &(*container)->images)
            if (kind_of(image->target) != PROCESSOR_CPU && is_allowed(image->target, forced))
                kinds |= 1U << kind_of(image->target) | (forced ? 0 : 1U << PROCESSOR_NVIDIA);
    return kinds;
}

static const char *describe(Arena *arena, const Processor *processor) {
    if (processor->kind == PROCESSOR_CPU)
        return arena_printf(arena, "this CPU, which supports %s", processor->target);
    return arena_printf(arena, "%s, which is %s", processor->name, processor->target);
}

static const char *why_none(Arena *arena, const Container *container, const Processor *processor, const char *forced) {
    const char *images = list_images(arena, container);
    bool is_cpu = processor->kind == PROCESSOR_CPU;
    if (!forced && is_cpu)
        return arena_printf(arena, "no image runs on this CPU, which supports only %s (images: %s)", processor->target,
                            images);
    if (!forced)
        return arena_printf(arena, "no image runs on %s (images: %s)", describe(arena, processor), images);
    if (!has_image(container, forced))
        return arena_printf(arena, "OCELOT_TARGET=%s, but there is no such image (images: %s)", forced, images);
    if (is_cpu && kind_of(forced) == PROCESSOR_CPU)
        return arena_printf(arena, "OCELOT_TARGET=%s, but this CPU supports only %s", forced, processor->target);
    return arena_printf(arena, "OCELOT_TARGET=%s, but no GPU here runs it", forced);
}

static const ContainerImage *best_image(const Container *container, const Processor *processor, const char *forced) {
    const ContainerImage *best = NULL;
    vec_each(image, &container->images)
        if (is_allowed(image->target, forced) &&
            fit(image->target, processor) > (best ? fit(best->target, processor) : 0))
            best = image;
    return best;
}

static bool takes_ptx(const Container *container, const Processor *processor, const char *forced) {
    return !forced && processor->kind == PROCESSOR_NVIDIA && container->catalog.sm <= target_sm(processor->target);
}

const char *select_misfit(Arena *arena, const Processor *processor, const char *forced) {
    if (fit(forced, processor))
        return NULL;
    if (kind_of(forced) != PROCESSOR_CPU)
        return arena_printf(arena, "OCELOT_TARGET=%s, but no GPU here runs it", forced);
    return arena_printf(arena, "OCELOT_TARGET=%s, but there is no such image for %s", forced,
                        describe(arena, processor));
}

ImageChoice select_image(Arena *arena, const Container *container, const Processor *processor, const char *forced) {
    ImageChoice choice = {0};
    const ContainerImage *best = best_image(container, processor, forced);
    if (best) {
        choice = (ImageChoice){best->target, best, .index = (size_t)(best - container->images.items)};
        choice.why = forced ? "forced by OCELOT_TARGET"
                            : arena_printf(arena, "the best image for %s", describe(arena, processor));
    } else if (takes_ptx(container, processor, forced)) {
        choice.target = "ptx";
        choice.why = arena_printf(arena, "no cubin fits %s", describe(arena, processor));
    } else {
        choice.why = why_none(arena, container, processor, forced);
    }
    return choice;
}

unsigned select_merit(const Container *container, const Processor *processor, const char *forced) {
    const ContainerImage *image = best_image(container, processor, forced);
    if (image)
        return MERIT_OF_IMAGE + fit(image->target, processor);
    return takes_ptx(container, processor, forced) ? 1 + container->catalog.sm : 0;
}

static uint64_t origin_of(const Container *container) {
    return container->units.count ? container->units.items[0].origin : 0;
}

bool select_is_superseded(const Container *container, const ContainerVec *others, const Processor *processor,
                          const char *forced) {
    unsigned merit = select_merit(container, processor, forced);
    /* All images but NVIDIA's come from one version. */
    if (!origin_of(container) || (merit && processor->kind != PROCESSOR_NVIDIA))
        return false;
    vec_each(other, others)
        if (origin_of(*other) == origin_of(container) && select_merit(*other, processor, forced) > merit)
            return true;
    return false;
}

unsigned select_needed_sm(const Container *container) {
    vec_each(image, &container->images)
        if (kind_of(image->target) != PROCESSOR_NVIDIA)
            return container->catalog.sm;
    return 0;
}

typedef enum Rank { RUNS_ALL, RUNS_ALL_WITH_PTX, CPU_RUNS_ALL, RUNS_SOME, RUNS_NONE } Rank;

static Rank rank(const Processor *processor, const ContainerVec *containers, const char *forced) {
    size_t modules = 0, fitting = 0, with_image = 0;
    vec_each(container, containers) {
        /* nvcc leaves an empty module in a file that has no device code. */
        if (!(*container)->catalog.kernels.count && !(*container)->catalog.variables.count)
            continue;
        if (select_is_superseded(*container, containers, processor, forced))
            continue;
        unsigned merit = select_merit(*container, processor, forced);
        modules++;
        fitting += merit > 0;
        with_image += merit >= MERIT_OF_IMAGE;
    }
    if (forced && !fit(forced, processor))
        return RUNS_NONE;
    if (fitting < modules)
        return fitting ? RUNS_SOME : RUNS_NONE;
    return processor->kind == PROCESSOR_CPU ? CPU_RUNS_ALL : with_image < modules ? RUNS_ALL_WITH_PTX : RUNS_ALL;
}

ProcessorVec select_processors(Arena *arena, const HostInventory *inventory, const ContainerVec *containers,
                               const char *forced) {
    const ProcessorVec *all = &inventory->processors;
    Rank *ranks = arena_array(arena, Rank, all->count);
    for (size_t i = 0; i < all->count; i++)
        ranks[i] = rank(all->items[i], containers, forced);
    ProcessorVec chosen = {0};
    for (Rank wanted = RUNS_ALL; wanted < RUNS_NONE; wanted++)
        for (size_t i = 0; i < all->count; i++)
            if (ranks[i] == wanted)
                vec_push(arena, &chosen, all->items[i]);
    if (!chosen.count)
        vec_push(arena, &chosen, all->items[all->count - 1]);
    return chosen;
}

const char *select_explain(Arena *arena, const HostInventory *inventory, const char *why) {
    vec_each(processor, &inventory->processors)
        if ((*processor)->kind != PROCESSOR_CPU)
            why = arena_printf(arena, "%s; this machine has %s", why, describe(arena, *processor));
    vec_each(absence, &inventory->absences)
        why = arena_printf(arena, "%s; %s", why, absence->why);
    return why;
}

StringVec x86_level_names(Arena *arena) {
    StringVec names = {0};
    for (X86Level level = X86_V1; level <= X86_V4; level++)
        vec_push(arena, &names, x86_level_name(level));
    vec_push(arena, &names, "native");
    return names;
}
