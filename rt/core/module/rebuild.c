/* Compiles a module again from the PTX that it carries, for a tool that needs other code. */

#include "core/module/jit.h"

#include <dlfcn.h>
#include <string.h>

/* The new image, with tables that follow the module's own, or NULL. The same PTX gives the same tables, except that
 * format 1 had no variables for texture and surface references. */
static const OcelotCpuImage *fit_image(Arena *arena, const OcelotModuleRecord *record, Module *module) {
    Container container;
    if (container_read(arena, (Bytes){record->container, record->container_bytes}, &container))
        return NULL;
    const Catalog *old = &module->container.catalog, *new = &container.catalog;
    bool is_same = new->kernels.count == old->kernels.count;
    for (size_t i = 0; is_same && i < old->kernels.count; i++)
        is_same = strcmp(new->kernels.items[i].name, old->kernels.items[i].name) == 0;
    void **variables = arena_array(&module->arena, void *, old->variables.count);
    size_t found = 0;
    for (size_t i = 0; i < new->variables.count && found < old->variables.count; i++)
        if (strcmp(new->variables.items[i].name, old->variables.items[found].name) == 0)
            variables[found++] = record->cpu_images[0]->variables[i];
    OcelotCpuImage *image = arena_new(&module->arena, OcelotCpuImage);
    *image = (OcelotCpuImage){record->cpu_images[0]->kernels, variables};
    return is_same && found == old->variables.count ? image : NULL;
}

static const char *rebuild(Arena *arena, Module *module, JitOptions options) {
    const Container *container = &module->container;
    Source *inputs = arena_array(arena, Source, container->units.count);
    for (size_t i = 0; i < container->units.count; i++) {
        inputs[i].name = container->units.items[i].name;
        if (!container_unpack_ptx(arena, container->units.items[i].packed_ptx, &inputs[i].text))
            return "its PTX is damaged";
    }
    options.scope = JIT_SKIMMED_MODULE;
    JitAnswer answer = jit_compile(arena, (JitRequest){.options = options, inputs, container->units.count});
    void *library = answer.outcome == JIT_DONE ? jit_open(arena, &answer) : NULL;
    if (!library)
        return answer.log;
    const OcelotModuleRecord *const *record = dlsym(library, JIT_MODULE_SYMBOL);
    if (!(module->substitute = fit_image(arena, *record, module))) {
        dlclose(library);
        return "its kernels differ from those of its PTX; link it again";
    }
    module->lazy = (LazyCode){options, .image = (*record)->cpu_images[0]};
    vec_push(&module->arena, &module->companions, library);
    return NULL;
}

const char *module_rebuild(Module *module, JitOptions options) {
    if (module->substitute)
        return NULL;
    Arena scratch = {0};
    const char *problem = rebuild(&scratch, module, options);
    if (problem)
        problem =
            arena_printf(&module->arena, "it cannot be compiled again: %.*s", (int)strcspn(problem, "\n"), problem);
    arena_free(&scratch);
    return problem;
}
