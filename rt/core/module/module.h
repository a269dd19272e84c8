/* The modules of the process, and their kernels and variables on each device. */
#ifndef OCELOT_RT_CORE_MODULE_MODULE_H
#define OCELOT_RT_CORE_MODULE_MODULE_H

#include "common/jit/request.h"
#include "common/support/map.h"
#include "core/device/device.h"

/* What a program may set. The carveout and the policy have no effect. */
typedef struct KernelOptions {
    size_t max_dynamic_shared_bytes;
    int shared_carveout, cluster_policy, allows_large_clusters;
    uint32_t cluster[3]; /* The shape that launches must have, or zeros. */
} KernelOptions;

struct Kernel {
    Instance *instance;
    const KernelInfo *info;
    const char *refusal; /* Why it cannot be launched, or NULL. */
    const char *last_reported;
    KernelOptions options;

    /* The device's. Zeros if it has nothing to say. */
    const void *code;
    int registers;
    uint32_t max_threads;

    /* The device's notes from earlier launches. */
    _Atomic uint64_t logged_variants;
    _Atomic float ns_per_thread; /* 0 if unknown. */
    bool has_children;
};

typedef struct Variable {
    const VariableInfo *info;
    char *address;
    Allocation *allocation;
    void (*before_unload)(struct Variable *variable); /* For an API that has bound a texture or surface to it. */

    /* The CPU keeps these from one load to the next. */
    const char *initial; /* NULL: zeros. */
    bool is_used;
} Variable;

/* A module on one device. It is loaded when it is first needed, and again after a reset. */
struct Instance {
    Module *module;
    Device *device;
    bool is_loaded, is_announced;
    const char *problem; /* Why it cannot run there, or NULL. */
    const char *image;   /* Which was chosen and why, or NULL if none fits. */
    Arena arena;         /* For what lasts until it is unloaded. */
    void *code, *extras; /* The device's. */
    Kernel *kernels;     /* These follow the container's tables. */
    Variable *variables;
    const Context *user; /* Whose values they hold, or NULL. See variables.h. */
};

/* A pointer of the program's that follows a managed variable. */
typedef struct Mirror {
    const VariableInfo *variable;
    void **pointer;
} Mirror;

/* For the kernels that a module's library came without. See lazy.c. */
typedef struct LazyCode {
    JitOptions options;
    const OcelotCpuImage *image; /* The library's, whose variables they use. */
    struct KernelBuild **builds; /* A list for each kernel, once any has been launched. */
} LazyCode;

struct Module {
    LIST_ENTRY(Module) link;
    Arena arena;
    const OcelotModuleRecord *record;
    void *library;  /* The loader's handle, if it came from jit_load(). */
    Context *owner; /* The context that it is destroyed with, or NULL. */
    Container container;
    const char *problem; /* Why it cannot be read, or NULL. */
    bool *claimed_units;
    void (*before_unload)(const Module *module); /* For the API that claimed them. */
    StringMap kernel_names, variable_names;      /* To the first of each name. */
    const void **kernel_handles;                 /* What the program calls each kernel. */
    Instance *instances[MAX_DEVICES];

    /* Managed variables have one address, so a module that has any runs only on the first device to use it. */
    bool has_managed;
    Device *home;
    Vec(Mirror) mirrors;

    LazyCode lazy;
    Vec(void *) companions; /* The loader's handles for its kernels' libraries and its substitute's. */

    /* For the tools. See rebuild.c. */
    const OcelotCpuImage *substitute;
    const struct TracedModule *traced;
};

enum { ANY_UNIT = UINT32_MAX };

/* NULL if the record was never registered. */
Module *module_of_record(const OcelotModuleRecord *record);

/* Takes the newest unit that came from this fatbin and that nobody has taken, but none of a module that `is_needless`.
 * Returns NULL if there is none. */
Module *module_claim(uint64_t origin, bool (*is_needless)(const Module *module, const void *data), const void *data,
                     uint32_t *unit);

/* For those from jit_load(). These let go of the lock meanwhile. */
void module_destroy(Module *module);
void module_destroy_all(const Context *owner);

/* Look in `unit` first, then in the whole module. */
const KernelInfo *module_kernel(const Module *module, uint32_t unit, const char *name);
const VariableInfo *module_variable(const Module *module, uint32_t unit, const char *name);

void module_add_mirror(Module *module, const VariableInfo *variable, void **pointer);
/* Gives each module that has mirrors a home, by default the current device. */
void module_use_all_mirrored(void);

/* Loads the module if need be. An error, with a line that says why, if it cannot run on the device. */
Status module_use(Module *module, Device *device, Instance **instance);

/* For the choice of devices: the containers of all modules, and the compute capability that they need. */
ContainerVec module_containers(Arena *arena);
unsigned module_needed_sm(void);
/* Counts the `.target` of a module that is yet to be compiled. */
void module_expect_sm(unsigned sm);
/* Loads all that have an image for the device. Returns NULL, or why the device would not take one. */
const char *module_load_all(Device *device);
/* For a device that is chosen: says what OCELOT_LOG asks for, and holds the modules to OCELOT_TARGET. */
void module_announce_all(Device *device);
void module_unload_all(const Device *device);
/* After a reset, loads those that the program can reach without asking: by mirrors, or by the CPU's addresses. */
void module_reload(Device *device);

/* Each is NULL for NULL. */
static inline Kernel *instance_kernel_of(const Instance *instance, const KernelInfo *info) {
    return info ? &instance->kernels[info - instance->module->container.catalog.kernels.items] : NULL;
}

static inline Variable *instance_variable_of(const Instance *instance, const VariableInfo *info) {
    return info ? &instance->variables[info - instance->module->container.catalog.variables.items] : NULL;
}

static inline Kernel *instance_kernel(const Instance *instance, uint32_t unit, const char *name) {
    return instance_kernel_of(instance, module_kernel(instance->module, unit, name));
}

static inline Variable *instance_variable(const Instance *instance, uint32_t unit, const char *name) {
    return instance_variable_of(instance, module_variable(instance->module, unit, name));
}

/* A GPU's compiler may leave out a variable that no code uses. */
static inline Status variable_check(const Variable *variable) {
    return check(variable && (variable->address || !variable->info->size), ERROR_INVALID_SYMBOL);
}

static inline const void **module_kernel_handle(const Module *module, const KernelInfo *info) {
    return &module->kernel_handles[info - module->container.catalog.kernels.items];
}

static inline const void *kernel_handle(const Kernel *kernel) {
    return *module_kernel_handle(kernel->instance->module, kernel->info);
}

#endif
