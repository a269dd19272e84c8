/* The modules that are linked into the process, and their kernels and variables. */
#ifndef OCELOT_RT_CORE_MODULE_H
#define OCELOT_RT_CORE_MODULE_H

#include "core/work.h"
#include "fatbin/container.h"
#include "support/map.h"

#include <sys/queue.h>

/* What a program may set. The carveout and the policy have no effect. */
typedef struct KernelOptions {
    size_t max_dynamic_shared_bytes;
    int shared_carveout, cluster_policy, allows_large_clusters;
    uint32_t cluster[3]; /* The shape that launches must have, or zeros. */
} KernelOptions;

struct Kernel {
    Module *module;
    const KernelInfo *info;
    const void *code;   /* The device's. */
    const void *handle; /* What the program calls it. */
    KernelOptions options;
    bool refusal_reported;

    /* The device's notes from earlier launches. */
    _Atomic uint64_t logged_variants;
    _Atomic float ns_per_thread; /* 0 if unknown. */
};

typedef struct Variable {
    const VariableInfo *info;
    char *address;
    const char *initial; /* NULL: zeros. */
    Allocation *allocation;
} Variable;

struct Module {
    LIST_ENTRY(Module) link;
    Arena arena;
    const OcelotModuleRecord *record;
    void *library; /* The loader's handle, if it came from jit_load(). */
    Container container;
    const char *problem; /* Why it cannot run, or NULL. */
    Kernel *kernels;     /* These follow the container's tables. */
    Variable *variables;
    bool *claimed_units;
    void (*before_unload)(const Module *module); /* For the API that claimed them. */
    StringMap kernel_names, variable_names;      /* To the first of each name. */
};

enum { ANY_UNIT = UINT32_MAX };

/* NULL if the record was never registered. */
Module *module_of_record(const OcelotModuleRecord *record);

/* Takes the newest unit that came from this fatbin and that nobody has taken. Returns NULL if there is none. */
Module *module_claim(uint64_t origin, uint32_t *unit);

/* Look in `unit` first, then in the whole module. */
Kernel *module_kernel(Module *module, uint32_t unit, const char *name);
Variable *module_variable(Module *module, uint32_t unit, const char *name);

/* An error, with a line that says why, if the module cannot run. */
Status module_check(const Module *module);

/* Gives every variable and kernel option its first value. */
void module_reset_all(void);

#endif
