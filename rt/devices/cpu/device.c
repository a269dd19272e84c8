/* The CPU as a device. Its memory is the host's, and each worker thread is a multiprocessor. */
#include "common/system/resources.h"
#include "core/module/jit.h"
#include "core/module/module.h"
#include "core/stream/child_launches.h"
#include "core/stream/launch.h"
#include "core/tools.h"
#include "devices/cpu/arch/arch.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/exec/worker.h"
#include "devices/cpu/team/team.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

Device cpu_device = {.number = -1};
_Atomic bool cpu_limit_is_fixed[LIMIT_COUNT];
uint32_t ocelot_rt_extensions;

static Device *open_cpu(const Processor *processor) {
    long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    Resources resources = resources_find("");
    resources.affinity = cores_find();
    DeviceInfo *info = &cpu_device.info;
    *info = (DeviceInfo){
        .uuid = "Ocelot-CPU-0000",
        .multiprocessors = (unsigned)resources_workers(resources, settings()->max_threads).count,
        .clock_khz = NS_PER_MS, /* A cycle is a nanosecond. */
        .memory_bytes = resources.memory_bytes,
        .cache_bytes = cache_bytes > 0 ? (size_t)cache_bytes : 1 << 20,
    };
    snprintf(info->name, sizeof info->name, "Ocelot on %s", processor->name);
    ocelot_rt_extensions = settings()->uses_extensions ? arch_find_extensions() : 0;
    team_open();
    return &cpu_device;
}

/* The variables lie in the program, so a copy of their first values is kept for when the module is loaded again. */
static void start_variable(Arena *arena, Variable *variable) {
    const VariableInfo *info = variable->info;
    if (variable->is_used && variable->initial)
        memcpy(variable->address, variable->initial, info->size);
    else if (variable->is_used)
        memset(variable->address, 0, info->size);
    else if (info->has_initializer)
        variable->initial = arena_copy(arena, variable->address, info->size);
    variable->is_used = true;
}

static const char *load(Instance *instance, ImageChoice choice) {
    Module *module = instance->module;
    const Catalog *catalog = &module->container.catalog;
    const char *problem = tools && tools->rebuild.is_substitute ? module_rebuild(module, tools->rebuild) : NULL;
    if (problem)
        return problem;
    const OcelotCpuImage *image = module->substitute ?: module->record->cpu_images[choice.index];
    for (size_t i = 0; i < catalog->kernels.count; i++)
        instance->kernels[i].code = image->kernels[i];
    for (size_t i = 0; i < catalog->variables.count; i++)
        if ((instance->variables[i].address = image->variables[i]))
            start_variable(&module->arena, &instance->variables[i]);
    return NULL;
}

static void unload(Instance *instance) {
    (void)instance;
}

static Status pin(Device *device, void *memory, size_t bytes, void **alias) {
    (void)device, (void)bytes;
    *alias = memory;
    return STATUS_OK;
}

static void unpin(Device *device, void *memory) {
    (void)device, (void)memory;
}

static Status set_limit(Device *device, Limit limit, size_t value) {
    (void)device, (void)value;
    return valid(!cpu_limit_is_fixed[limit]);
}

static void flush(Device *device) {
    (void)device;
    cpu_flush_output();
}

static void reset(Device *device) {
    (void)device;
    cpu_reset_heap();
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        cpu_limit_is_fixed[limit] = false;
}

/* Only widened code gains by knowing the shape. Code for one shape may lack the thread tier, so it has to fit. */
static Status find_code(Launch *launch) {
    const OcelotCpuKernel *code = launch->code;
    if (code->variant_count)
        return STATUS_OK;
    Launch resolved = launch_resolve(launch);
    bool is_widened = settings()->first_tier == OCELOT_TIER_VECTOR && !code_is_probed();
    Status status = jit_kernel_code(launch->kernel, is_widened ? resolved.block : NULL, &code);
    if (!status && !variant_fits(choose_variant(code, resolved.block), resolved.block))
        status = jit_kernel_code(launch->kernel, NULL, &code);
    launch->code = code;
    return status;
}

/* Not when the work begins: by then a thread may be waiting for it inside dlclose(). */
static void expect_work(Device *device) {
    if (device->info.multiprocessors == 1 || team_is_started())
        return;
    runtime_unlock();
    team_start();
    runtime_lock();
}

static void run_with_children(const Launch *launch) {
    launch_tree_run(&cpu_device, launch, cpu_run);
}

static void run(Device *device, const Launch *launch) {
    (void)device;
    (tools && tools->run_launch ? tools->run_launch : run_with_children)(launch);
}

/* Only the vector tier shows that a kernel never waits. */
static bool may_poll(const Launch *launch) {
    const OcelotVariant *first = ((const OcelotCpuKernel *)launch->code)->variants;
    return first->tier != OCELOT_TIER_VECTOR || first->may_wait;
}

static void serve_tools(ToolServices *services) {
    services->kernel_fail = kernel_fail;
    services->kernel_probe_stack = kernel_probe_stack;
    services->flush_printf = cpu_flush_output;
    services->run_launch = run_with_children;
    services->choose_variant = choose_variant;
}

static const Launch *running_launch(void) {
    return ((const Block *)ocelot_rt_thread->block)->launch;
}

const DeviceOps cpu_device_ops = {
    .has_host_memory = true,
    .open = open_cpu,
    .load = load,
    .unload = unload,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .pin = pin,
    .unpin = unpin,
    .set_limit = set_limit,
    .flush = flush,
    .reset = reset,
    .find_code = find_code,
    .expect_work = expect_work,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .run = run,
    .trim = cpu_trim,
    .manages = cpu_manages,
    .share = cpu_share,
    .run_native = cpu_run_native,
    .may_poll = may_poll,
    .has_polled = cpu_has_polled,
    .serve_tools = serve_tools,
    .in_kernel = &(const InKernelOps){running_launch, kernel_fail, kernel_probe_stack},
};
