#include "common/object/describe.h"

#include "common/fatbin/nvidia.h"
#include "common/object/object.h"
#include "common/support/demangle.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {"CPU", "NVIDIA GPU", "AMD GPU"};

void describe_devices(Arena *arena, FILE *out, Probe *probe, Workers workers) {
    HostInventory inventory = probe(arena, ~0U);
    for (size_t i = 0; i < inventory.processors.count; i++) {
        const Processor *processor = inventory.processors.items[i];
        fprintf(out, "device %zu: %s, %s\n", i, kind_names[processor->kind], processor->name);
        if (processor->kind != PROCESSOR_CPU)
            fprintf(out, "  target:  %s\n", processor->target);
    }
    StringVec targets = {0};
    for (X86Level level = X86_V1; level <= x86_host_level(); level++)
        vec_push(arena, &targets, x86_level_name(level));
    fprintf(out, "  workers: %zu (%s)\n", workers.count, workers.why);
    fprintf(out, "  targets: %s\n", text_join(arena, &targets, ", "));
    fprintf(out, "  native:  %s\n", x86_level_name(x86_host_level()));
    vec_each(absence, &inventory.absences)
        fprintf(out, "%s\n", absence->why);
}

static void describe_name(Arena *arena, FILE *out, const char *kind, const char *name) {
    const char *source_name = demangle(arena, name);
    fprintf(out, "  %-8s %s", kind, source_name);
    if (source_name != name)
        fprintf(out, " [%s]", name);
}

static void describe_catalog(Arena *arena, FILE *out, const Catalog *catalog) {
    vec_each(kernel, &catalog->kernels) {
        describe_name(arena, out, "kernel", kernel->name);
        if (kernel->unsupported)
            fprintf(out, ": cannot be launched: %s\n", kernel->unsupported);
        else
            fprintf(out, ": %u bytes of parameters, %u shared, %u local\n", kernel->param_bytes, kernel->shared_bytes,
                    kernel->local_bytes);
    }
    vec_each(variable, &catalog->variables) {
        describe_name(arena, out, variable->is_constant ? "constant" : "variable", variable->name);
        fprintf(out, ": %llu bytes%s\n", (unsigned long long)variable->size, variable->is_managed ? ", managed" : "");
    }
}

static void describe_module(Arena *arena, FILE *out, const Container *container, ImageChoice choice) {
    StringVec units = {0}, images = {0};
    vec_each(unit, &container->units)
        vec_push(arena, &units, unit->name);
    vec_each(image, &container->images)
        vec_push(arena, &images, image->target);
    fprintf(out, "module %s (PTX for sm_%u)\n", text_join(arena, &units, ", "), container->catalog.sm);
    fprintf(out, "  images   %s\n", text_join(arena, &images, ", "));
    fprintf(out, "  picked   %s: %s\n", choice.target ?: "none", choice.why);
    describe_catalog(arena, out, &container->catalog);
    vec_each(image, &container->images)
        vec_each(refusal, &image->refusals) {
            describe_name(arena, out, "refused", container->catalog.kernels.items[refusal->kernel].name);
            fprintf(out, ": not in %s: %s\n", image->target, refusal->why);
        }
}

/* Chooses as a program that holds just these modules would. */
static void describe_modules(Arena *arena, FILE *out, const ContainerVec *containers, Probe *probe) {
    const char *forced = getenv("OCELOT_TARGET");
    forced = forced && *forced ? forced : NULL;
    unsigned drivers = select_drivers(containers, forced);
    HostInventory inventory = probe(arena, drivers);
    ProcessorVec devices = select_processors(arena, &inventory, containers, forced);
    for (size_t i = 0; i < devices.count && drivers; i++)
        fprintf(out, "device %zu: %s, %s\n", i, kind_names[devices.items[i]->kind], devices.items[i]->name);
    vec_each(absence, &inventory.absences)
        fprintf(out, "%s\n", absence->why);
    vec_each(container, containers) {
        ImageChoice choice = select_image(arena, *container, devices.items[0], forced);
        if (select_is_superseded(*container, containers, devices.items[0], forced))
            choice = (ImageChoice){.why = "another version of its PTX suits the device better"};
        else if (!choice.target)
            choice.why = select_explain(arena, &inventory, choice.why);
        describe_module(arena, out, *container, choice);
    }
}

static void read_section(Arena *arena, Diag *diag, const char *file, Bytes rest, ContainerVec *containers) {
    while (rest.size) {
        Container *container = arena_new(arena, Container);
        const char *error = container_read(arena, container_take(&rest), container);
        if (error)
            diag_error(diag, NO_LOC, "cannot read a module of '%s': %s", file, error);
        else
            vec_push(arena, containers, container);
    }
}

/* The only symbols that were read are those of NVIDIA's static runtime. */
static bool has_replaceable_runtime(const Object *object) {
    return object_loader_name(object, RUNTIME_STANDINS) ||
           (object_section(object, DYNAMIC_NAMES) && object->symbols.count);
}

bool describe_file(Arena *arena, Diag *diag, FILE *out, const char *path, Probe *probe) {
    ObjectVec objects = {0};
    const char *error = object_read(
        arena, path,
        (ObjectFilter){CONTAINER_SECTION " " NVIDIA_WRAPPER_SECTION " " DYNAMIC_NAMES, STATIC_RUNTIME_PREFIX "*"},
        &objects);
    if (error)
        return diag_failure(diag, "cannot read '%s': %s", path, error);
    ContainerVec containers = {0};
    bool has_cuda = false;
    vec_each(object, &objects) {
        has_cuda |= object_section(object, NVIDIA_WRAPPER_SECTION) != NULL;
        vec_each(section, &object->sections)
            if (strcmp(section->name, CONTAINER_SECTION) == 0)
                read_section(arena, diag, object->name, section->bytes, &containers);
    }
    describe_modules(arena, out, &containers, probe);
    if (!containers.count && !diag->errors)
        diag_error(diag, NO_LOC, "'%s' holds no Ocelot module%s", path,
                   has_cuda ? "; its CUDA code becomes one when ocelot-ld links it" : "");
    if (!containers.count && has_cuda && has_replaceable_runtime(objects.items))
        diag_note(diag, NO_LOC, "as it stands, it runs under 'ocelot run'");
    return diag->errors == 0;
}
