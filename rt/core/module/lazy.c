/* Compiles a kernel when it is first launched, into a library of its own that uses the module's variables. */
#include "common/support/text.h"
#include "core/module/jit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHAPES = 3 }; /* Later ones share the code that serves any. */

typedef struct KernelBuild {
    struct KernelBuild *next;
    uint32_t block[3]; /* Zeros for any shape. */
    Compilation compilation;
    const OcelotCpuKernel *code;
    Status failure;
} KernelBuild;

/* Once there is code for any shape, it serves all that have none of their own. */
static KernelBuild *find_build(Kernel *kernel, const uint32_t *block) {
    static const uint32_t any[3];
    Module *module = kernel->instance->module;
    const Catalog *catalog = &module->container.catalog;
    if (!module->lazy.builds)
        module->lazy.builds = arena_array(&module->arena, KernelBuild *, catalog->kernels.count);
    KernelBuild **place = &module->lazy.builds[kernel->info - catalog->kernels.items];
    unsigned shapes = 0;
    for (; *place; place = &(*place)->next) {
        if (!(*place)->block[0] || memcmp((*place)->block, block ?: any, sizeof any) == 0)
            return *place;
        shapes++;
    }
    *place = arena_new(&module->arena, KernelBuild);
    memcpy((*place)->block, block && shapes < MAX_SHAPES ? block : any, sizeof any);
    return *place;
}

/* The loader has taken each weak symbol for 0. It cannot do better, since every load of a module has the same names. */
static void bind_variables(const struct link_map *map, const char *file, void *const *variables) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type != SHT_RELA)
            continue;
        const Elf64_Rela *relocations = (const void *)(file + section->sh_offset);
        const Elf64_Sym *symbols = (const void *)(file + sections[section->sh_link].sh_offset);
        const char *names = file + sections[sections[section->sh_link].sh_link].sh_offset;
        for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++) {
            const char *number =
                text_after(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, JIT_VARIABLE_PREFIX);
            if (number)
                *(uintptr_t *)(map->l_addr + relocations[i].r_offset) +=
                    (uintptr_t)variables[strtoul(number, NULL, 10)];
        }
    }
}

/* Code for any shape is taken if the cache has it, so that nothing compiles after `ocelot cache fill`. */
static JitAnswer obtain(Arena *arena, const Kernel *kernel, const uint32_t block[3]) {
    const Module *module = kernel->instance->module;
    JitRequest own = jit_kernel_request(arena, NULL, module->lazy.options, &module->container, kernel->info, block);
    JitRequest general = jit_kernel_request(arena, NULL, module->lazy.options, &module->container, kernel->info, NULL);
    JitAnswer answer;
    return jit_find(arena, own, &answer) || jit_find(arena, general, &answer) ? answer : jit_compile(arena, own);
}

static void report_failure(const Kernel *kernel, const JitAnswer *answer) {
    int length = (int)strlen(answer->log);
    if (answer->outcome == JIT_UNSUPPORTED)
        report("cannot launch %s: %s", kernel->info->name, answer->library.data);
    else
        report("cannot launch %s: it does not compile:\n%.*s", kernel->info->name, length - (length > 0), answer->log);
}

static void compile(Kernel *kernel, KernelBuild *build) {
    Module *module = kernel->instance->module;
    Arena arena = {0};
    compilation_begin(&build->compilation);
    runtime_unlock();
    JitAnswer answer = obtain(&arena, kernel, build->block);
    void *library = answer.outcome == JIT_DONE ? jit_open(&arena, &answer) : NULL;
    const OcelotCpuKernel *code = library ? dlsym(library, JIT_KERNEL_SYMBOL) : NULL;
    struct link_map *map = NULL;
    if (library)
        dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
    else
        report_failure(kernel, &answer);
    runtime_lock();
    if (map) {
        const char *aligned = arena_copy(&arena, answer.library.data, answer.library.size);
        bind_variables(map, aligned, module->lazy.image->variables);
        vec_push(&module->arena, &module->companions, library);
    }
    arena_free(&arena);
    build->code = code;
    build->failure = jit_status(answer.outcome);
    kernel->logged_variants = 0;
    compilation_end(&build->compilation);
}

Status jit_kernel_code(Kernel *kernel, const uint32_t *block, const OcelotCpuKernel **code) {
    KernelBuild *build = find_build(kernel, block);
    if ((*code = build->code))
        return STATUS_OK;
    compilation_await(&build->compilation);
    if (!build->code && !build->failure)
        compile(kernel, build);
    *code = build->code;
    /* Another context may have used the variables meanwhile. */
    Instance *instance = kernel->instance;
    return build->failure ?: module_use(instance->module, instance->device, &instance);
}
