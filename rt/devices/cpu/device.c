/* The CPU as a device. Its memory is the host's, and each worker thread is a multiprocessor. */
#include "core/module.h"
#include "devices/cpu/cpu.h"
#include "fatbin/select.h"

#include <cpuid.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static unsigned count_workers(void) {
    cpu_set_t allowed;
    size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                       : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)min_size(count, settings()->max_threads ?: count);
}

static void name_device(DeviceInfo *info) {
    enum { BRAND_LEAF = 0x80000002U, BRAND_LEAVES = 3 };
    unsigned words[BRAND_LEAVES + 1][4] = {0};
    for (unsigned i = 0; i < BRAND_LEAVES; i++)
        __get_cpuid(BRAND_LEAF + i, &words[i][0], &words[i][1], &words[i][2], &words[i][3]);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int length = (int)strlen(brand);
    while (length && brand[length - 1] == ' ')
        length--;
    snprintf(info->name, sizeof info->name, length ? "Ocelot on %.*s" : "Ocelot", length, brand);
}

static Status check_forced_target(const char *target) {
    X86Level level = x86_level_named(target), host = x86_host_level();
    if (level == X86_NONE)
        report("OCELOT_TARGET=%s, but there is no such image for a CPU (try x86-64, x86-64-v2, -v3, -v4 or native)",
               target);
    else if (level > host)
        report("OCELOT_TARGET=%s, but this CPU supports only %s", target, x86_level_name(host));
    return check(level != X86_NONE && level <= host, ERROR_NO_DEVICE);
}

static Status cpu_open(Device *device) {
    long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    device->info = (DeviceInfo){
        .multiprocessors = count_workers(),
        .clock_khz = NS_PER_MS, /* A cycle is a nanosecond. */
        .memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES,
        .cache_bytes = cache_bytes > 0 ? (size_t)cache_bytes : 1 << 20,
    };
    name_device(&device->info);
    return settings()->target ? check_forced_target(settings()->target) : STATUS_OK;
}

static void cpu_load(Module *module) {
    const Container *container = &module->container;
    ImageChoice choice = select_image(&module->arena, container, settings()->target);
    if (!choice.image) {
        module->problem = choice.why;
        return;
    }
    if (settings()->log)
        report("%s: image=%s (%s)", container->units.count ? container->units.items[0].name : "a module",
               choice.image->target, choice.why);
    const OcelotCpuImage *image = module->record->cpu_images[choice.index];
    for (size_t i = 0; i < container->catalog.kernels.count; i++)
        module->kernels[i].code = image->kernels[i];
    for (size_t i = 0; i < container->catalog.variables.count; i++)
        module->variables[i].address = image->variables[i];
}

const DeviceOps cpu_device_ops = {
    .open = cpu_open,
    .load = cpu_load,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .share = cpu_share,
    .flush = cpu_flush_output,
    .reset = cpu_reset_heap,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .run = cpu_run,
};
