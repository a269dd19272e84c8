#include "core/module/module.h"

#include "core/memory/memory.h"
#include "core/module/jit.h"
#include "core/module/variables.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static LIST_HEAD(, Module) modules; /* Newest first. */
static unsigned needed_sm;

static Instance *create_instance(Module *module, Device *device) {
    const Catalog *catalog = &module->container.catalog;
    Instance *instance = arena_new(&module->arena, Instance);
    *instance = (Instance){module, device, .kernels = arena_array(&module->arena, Kernel, catalog->kernels.count),
                           .variables = arena_array(&module->arena, Variable, catalog->variables.count)};
    for (size_t i = 0; i < catalog->variables.count; i++)
        instance->variables[i].info = &catalog->variables.items[i];
    return instance;
}

static void start_kernels(Instance *instance, const ContainerImage *image) {
    vec_each(info, &instance->module->container.catalog.kernels) {
        Kernel *kernel = instance_kernel_of(instance, info);
        size_t fixed = min_size(info->shared_bytes, DEVICE_PLAIN_SHARED_BYTES);
        *kernel = (Kernel){instance, info, .options = {DEVICE_PLAIN_SHARED_BYTES - fixed, .shared_carveout = -1}};
        memcpy(kernel->options.cluster, info->required_cluster, sizeof kernel->options.cluster);
        kernel->refusal = image ? info->unsupported : NULL; /* NVIDIA's driver can compile any PTX. */
    }
    if (image)
        vec_each(refusal, &image->refusals)
            instance->kernels[refusal->kernel].refusal = refusal->why;
}

static void adopt_variables(Instance *instance) {
    vec_each(info, &instance->module->container.catalog.variables) {
        Variable *variable = instance_variable_of(instance, info);
        MemoryKind kind = info->is_managed ? MEMORY_MANAGED : MEMORY_DEVICE;
        if (variable->address && info->size)
            variable->allocation =
                memory_borrow(&instance->device->primary, kind, OWNER_MODULE, variable->address, info->size);
        if (variable->allocation)
            variable->allocation->variable = variable;
    }
}

static void point_mirrors(const Instance *instance) {
    if (instance->is_loaded && instance->module->home == instance->device)
        vec_each(mirror, &instance->module->mirrors)
            *mirror->pointer = instance_variable_of(instance, mirror->variable)->address ?: *mirror->pointer;
}

static Instance *load(Module *module, Device *device) {
    Instance **place = &module->instances[device->number];
    Instance *instance = *place ?: (*place = create_instance(module, device));
    if (instance->is_loaded || (instance->problem = instance->problem ?: module->problem))
        return instance;
    ImageChoice choice = select_image(&instance->arena, &module->container, device->processor, settings()->target);
    instance->image = choice.target ? arena_printf(&instance->arena, "image=%s (%s)", choice.target, choice.why) : NULL;
    start_kernels(instance, choice.image);
    instance->problem =
        choice.target ? device->ops->load(instance, choice) : device_explain(&instance->arena, choice.why);
    if ((instance->is_loaded = !instance->problem))
        adopt_variables(instance);
    else if (choice.target)
        device->ops->unload(instance);
    point_mirrors(instance);
    return instance;
}

static void unload(Instance *instance) {
    if (!instance)
        return;
    vec_each(info, &instance->module->container.catalog.variables) {
        Variable *variable = instance_variable_of(instance, info);
        if (variable->before_unload)
            variable->before_unload(variable);
        if (variable->allocation)
            allocation_end(variable->allocation);
        variable->allocation = NULL;
    }
    if (instance->is_loaded)
        instance->device->ops->unload(instance);
    instance->is_loaded = false;
    instance->problem = NULL;
    arena_free(&instance->arena);
}

static void announce(Instance *instance) {
    const Container *container = &instance->module->container;
    if (instance->is_loaded && !instance->is_announced && settings()->log)
        report("%s: %s", container->units.count ? container->units.items[0].name : "a module", instance->image);
    instance->is_announced |= instance->is_loaded;
}

static bool breaks_forced_target(const Instance *instance) {
    return instance->problem && !instance->module->problem && settings()->target;
}

Status module_use(Module *module, Device *device, Instance **instance) {
    if (module->home && module->home != device) {
        report("cannot use a module on device %d: its managed variables are on device %d", device->number,
               module->home->number);
        return ERROR_NOT_SUPPORTED;
    }
    *instance = load(module, device);
    if (breaks_forced_target(*instance)) {
        device_disable_all((*instance)->problem);
        return ERROR_NO_DEVICE;
    }
    if ((*instance)->problem) {
        report("cannot use a module: %s", (*instance)->problem);
        return ERROR_NO_IMAGE;
    }
    announce(*instance);
    variables_take_turn(*instance, context_bound());
    if (module->has_managed && !module->home) {
        module->home = device;
        point_mirrors(*instance);
    }
    return STATUS_OK;
}

static void index_catalog(Module *module) {
    Arena *arena = &module->arena;
    Catalog *catalog = &module->container.catalog;
    module->claimed_units = arena_array(arena, bool, module->container.units.count);
    module->kernel_handles = arena_array(arena, const void *, catalog->kernels.count);
    for (size_t i = catalog->kernels.count; i-- > 0;)
        string_map_put(arena, &module->kernel_names, catalog->kernels.items[i].name, &catalog->kernels.items[i]);
    for (size_t i = catalog->variables.count; i-- > 0;) {
        VariableInfo *variable = &catalog->variables.items[i];
        string_map_put(arena, &module->variable_names, variable->name, variable);
        module->has_managed |= variable->is_managed;
    }
    module_expect_sm(select_needed_sm(&module->container));
}

/* Returns NULL, or why not. */
static const char *read_record(Module *module) {
    const OcelotModuleRecord *record = module->record;
    if (record->format_version > OCELOT_FORMAT_VERSION)
        return arena_printf(&module->arena, "it has object format %" PRIu64 ", but this runtime knows only up to %d",
                            record->format_version, OCELOT_FORMAT_VERSION);
    return container_read(&module->arena, (Bytes){record->container, record->container_bytes}, &module->container);
}

/* A driver is not opened here, before main(): the program may yet fork, or set the driver's environment. */
EXPORT void ocelot_rt_register(const OcelotModuleRecord *record) {
    runtime_lock();
    Module *module = NEW(Module);
    module->record = record;
    if ((module->problem = read_record(module)))
        report("cannot load a module: %s", module->problem);
    index_catalog(module);
    LIST_INSERT_HEAD(&modules, module, link);
    runtime_unlock();
}

EXPORT void ocelot_rt_unregister(const OcelotModuleRecord *record) {
    runtime_lock();
    Module *module = module_of_record(record);
    /* At exit nothing is unmapped, and other threads and destructors may still use the module. */
    bool ends = module && !queue_exiting();
    if (ends) {
        queue_wait_all();
        if (module->before_unload)
            module->before_unload(module);
        graph_forget_module(module);
        variables_forget_module(module);
        LIST_REMOVE(module, link);
        for (size_t i = 0; i < MAX_DEVICES; i++)
            unload(module->instances[i]);
    }
    runtime_unlock();
    if (!ends)
        return;
    vec_each(library, &module->companions)
        jit_close(*library);
    arena_free(&module->arena);
    free(module);
}

/* The API forgets it first, so that no other thread destroys it too. */
void module_destroy(Module *module) {
    module->before_unload(module);
    module->owner = NULL;
    jit_unload(module);
}

void module_destroy_all(const Context *owner) {
    for (Module *module = LIST_FIRST(&modules); module;) {
        bool is_owned = module->owner == owner;
        if (is_owned)
            module_destroy(module);
        module = is_owned ? LIST_FIRST(&modules) : LIST_NEXT(module, link);
    }
}

Module *module_of_record(const OcelotModuleRecord *record) {
    list_each(module, &modules)
        if (module->record == record)
            return module;
    return NULL;
}

Module *module_claim(uint64_t origin, bool (*is_needless)(const Module *module, const void *data), const void *data,
                     uint32_t *unit) {
    list_each(module, &modules)
        for (uint32_t i = 0; i < module->container.units.count; i++)
            if (module->container.units.items[i].origin == origin && !module->claimed_units[i] &&
                !is_needless(module, data)) {
                module->claimed_units[i] = true;
                *unit = i;
                return module;
            }
    return NULL;
}

#define find_in_unit(names, entries, wanted_unit, wanted_name)                                                         \
    ({                                                                                                                 \
        __typeof__(*(entries)->items) *first = string_map_get(names, wanted_name), *entry = first;                     \
        __auto_type end = (entries)->items + (entries)->count;                                                         \
        while (first && (wanted_unit) != ANY_UNIT && entry < end &&                                                    \
               (entry->unit != (wanted_unit) || strcmp(entry->name, wanted_name) != 0))                                \
            entry++;                                                                                                   \
        entry == end ? first : entry;                                                                                  \
    })

const KernelInfo *module_kernel(const Module *module, uint32_t unit, const char *name) {
    return find_in_unit(&module->kernel_names, &module->container.catalog.kernels, unit, name);
}

const VariableInfo *module_variable(const Module *module, uint32_t unit, const char *name) {
    return find_in_unit(&module->variable_names, &module->container.catalog.variables, unit, name);
}

void module_add_mirror(Module *module, const VariableInfo *variable, void **pointer) {
    vec_push(&module->arena, &module->mirrors, (Mirror){variable, pointer});
    if (module->home)
        point_mirrors(module->instances[module->home->number]);
}

void module_use_all_mirrored(void) {
    Module *module;
    Instance *instance;
    LIST_FOREACH(module, &modules, link)
        if (module->mirrors.count)
            module_use(module, module->home ?: device_current(), &instance);
}

void module_reload(Device *device) {
    list_each(module, &modules)
        if (device->ops->has_driver ? module->mirrors.count && module->home == device
                                    : module->instances[device->number] != NULL)
            load(module, device);
}

ContainerVec module_containers(Arena *arena) {
    ContainerVec containers = {0};
    list_each(module, &modules)
        vec_push(arena, &containers, &module->container);
    return containers;
}

unsigned module_needed_sm(void) {
    return needed_sm;
}

void module_expect_sm(unsigned sm) {
    needed_sm = (unsigned)max_size(needed_sm, sm);
}

static bool is_superseded(const Module *module, const ContainerVec *all, const Device *device) {
    return select_is_superseded(&module->container, all, device->processor, settings()->target);
}

const char *module_load_all(Device *device) {
    Arena scratch = {0};
    ContainerVec all = module_containers(&scratch);
    const char *problem = NULL;
    for (Module *module = LIST_FIRST(&modules); module && !problem; module = LIST_NEXT(module, link)) {
        const Instance *instance = is_superseded(module, &all, device) ? NULL : load(module, device);
        problem = instance && instance->image ? instance->problem : NULL;
    }
    arena_free(&scratch);
    return problem;
}

void module_announce_all(Device *device) {
    Arena scratch = {0};
    ContainerVec all = module_containers(&scratch);
    list_each(module, &modules) {
        if (is_superseded(module, &all, device))
            continue;
        Instance *instance = load(module, device);
        announce(instance);
        if (breaks_forced_target(instance))
            device_disable_all(instance->problem);
    }
    arena_free(&scratch);
}

void module_unload_all(const Device *device) {
    list_each(module, &modules)
        if (!module->owner)
            unload(module->instances[device->number]);
}
