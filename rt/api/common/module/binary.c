#include "api/common/module/binary.h"

#include "core/stream/queue.h"

#include <stdlib.h>

typedef Vec(Binary *) BinaryVec;

BinaryList binaries;

static BytesVec fatbins_of(Arena *arena, const NvidiaWrapper *wrapper) {
    BytesVec fatbins = {0};
    if (wrapper->magic != NVIDIA_WRAPPER_MAGIC || !wrapper->data)
        return fatbins;
    if (wrapper->version == NVIDIA_WRAPPER_DEVICE_LINKED)
        for (const void *const *data = wrapper->linked; data && *data; data++)
            vec_push(arena, &fatbins, nvidia_fatbin_extent(*data));
    if (!fatbins.count)
        vec_push(arena, &fatbins, nvidia_fatbin_extent(wrapper->data));
    return fatbins;
}

static bool is_linked(const Binary *binary) {
    return binary->versions.count && !binary->versions.items[0].module->library;
}

static bool is_in(const Binary *binary, const Module *module) {
    vec_each(version, &binary->versions)
        if (version->module == module)
            return true;
    return false;
}

static Binary *any_binary_in(const Module *module) {
    list_each(binary, &binaries)
        if (is_in(binary, module))
            return binary;
    return NULL;
}

static void end(Binary *binary) {
    binary->before_end(binary);
    LIST_REMOVE(binary, link);
    vec_each(version, &binary->versions)
        if (version->module->library && !any_binary_in(version->module))
            jit_unload(version->module);
    arena_free(&binary->arena);
    free(binary);
}

static void end_all_in(const Module *module) {
    for (Binary *binary; (binary = any_binary_in(module));)
        end(binary);
}

/* The same object may be in the process twice, so each registration takes one module of each version. */
static bool has_version_like(const Module *module, const void *binary) {
    vec_each(version, &((const Binary *)binary)->versions)
        if (version->module->container.capability == module->container.capability)
            return true;
    return false;
}

Binary *binary_register(const NvidiaWrapper *wrapper, void (*before_end)(Binary *binary)) {
    Binary *binary = NEW(Binary);
    binary->before_end = before_end;
    binary->fatbins = fatbins_of(&binary->arena, wrapper);
    uint64_t origin = binary->fatbins.count ? nvidia_fatbin_key(wrapper->data) : 0;
    for (Version version; origin && (version.module = module_claim(origin, has_version_like, binary, &version.unit));) {
        version.module->before_unload = end_all_in;
        vec_push(&binary->arena, &binary->versions, version);
    }
    if (!is_linked(binary))
        module_expect_sm(nvidia_linked_sm(&binary->fatbins));
    LIST_INSERT_HEAD(&binaries, binary, link);
    return binary;
}

/* This comes before the destructors of other files, which may still launch kernels. So at exit a binary stays, and one
 * with a linked module stays until that is unloaded. */
void binary_unregister(const void *handle) {
    list_each(binary, &binaries)
        if (binary == handle && !queue_exiting() && !is_linked(binary)) {
            end(binary);
            return;
        }
}

const Version *binary_version_in_use(const Binary *binary) {
    vec_each(version, &binary->versions)
        if (version->module->home)
            return version;
    return NULL;
}

static bool has_ptx_for(const Module *module, const Device *device) {
    unsigned built = module->container.capability, wanted = jit_default_options(device).capability;
    list_each(binary, &binaries)
        if (built != wanted && is_in(binary, module))
            vec_each(fatbin, &binary->fatbins)
                if (!nvidia_same_ptx(*fatbin, built, wanted))
                    return false;
    return true;
}

static unsigned merit(const Version *version, const Device *device) {
    return select_merit(&version->module->container, device->processor, settings()->target);
}

static const Version *choose(const Binary *binary, const Device *device) {
    const Version *best = binary->versions.items;
    vec_each(version, &binary->versions)
        best = merit(version, device) > merit(best, device) ? version : best;
    /* As with NVIDIA's driver, a cubin that fits comes before any PTX. And no device gets code that the link left out.
     */
    bool is_cubin = best && device->processor->kind == PROCESSOR_NVIDIA && merit(best, device) >= MERIT_OF_IMAGE;
    if (is_cubin || (is_linked(binary) && !merit(best, device)))
        return best;
    vec_each(version, &binary->versions)
        if ((merit(version, device) || version->module->library) && has_ptx_for(version->module, device))
            return version;
    return NULL;
}

Version binary_find_version(Binary *binary, const Device *device) {
    Version *chosen = &binary->chosen[device->number];
    const Version *version = binary_version_in_use(binary) ?: chosen->module ? chosen : choose(binary, device);
    return version ? *chosen = *version : (Version){0};
}

/* The files of a link with -rdc are one module, and so are compiled together. */
static BinaryVec companions(Arena *arena, Binary *binary) {
    BinaryVec group = {0};
    list_each(other, &binaries)
        if (other == binary || (is_linked(binary) && is_in(other, binary->versions.items[0].module)))
            vec_push(arena, &group, other);
    return group;
}

static void compile(Binary *binary, const Device *device) {
    Arena scratch = {0};
    BinaryVec group = companions(&scratch, binary);
    BytesVec fatbins = {0};
    vec_each(member, &group) {
        compilation_begin(&(*member)->compilation);
        vec_each(fatbin, &(*member)->fatbins)
            vec_push(&scratch, &fatbins, *fatbin);
    }
    const char *log;
    Module *module;
    Status failure = jit_load(&scratch, jit_embedded_inputs(&scratch, fatbins.items, fatbins.count), fatbins.count,
                              jit_default_options(device), &log, &module);
    /* A lack of PTX is reported with the name of what needs it. */
    if (failure ? failure != ERROR_NO_IMAGE : settings()->log)
        fputs(log, stderr);
    vec_each(member, &group) {
        if (!((*member)->failure = failure))
            vec_push(&(*member)->arena, &(*member)->versions, (Version){module, ANY_UNIT});
        compilation_end(&(*member)->compilation);
    }
    arena_free(&scratch);
}

static void explain_other_ptx(const Binary *binary, const Device *device) {
    const Container *linked = &binary->versions.items[0].module->container;
    report("%s was linked for compute capability %u.%u, but device %d has %u.%u and so takes other PTX",
           linked->units.items[0].name, linked->capability / 10, linked->capability % 10, device->number,
           device->info.sm / 10, device->info.sm % 10);
}

Version binary_get_version(Binary *binary, const Device *device) {
    compilation_await(&binary->compilation);
    Version version = binary_find_version(binary, device);
    if (version.module || binary->failure)
        return version;
    compile(binary, device);
    version = binary_find_version(binary, device);
    if (is_linked(binary) && (!version.module || !merit(&version, device) || settings()->log))
        explain_other_ptx(binary, device);
    return version;
}
