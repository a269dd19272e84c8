
#include "common/fatbin/nvidia.h"
#include "common/support/text.h"
#include "common/system/process.h"
#include "common/system/tasks.h"
#include "driver/lazy.h"
#include "driver/objects.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

static JitOutcome find_ptx(Arena *arena, Diag *diag, const Source *input, unsigned capability, Unit *unit) {
    Bytes ptx = {input->text.data, strnlen(input->text.data, input->text.size)};
    const char *error =
        nvidia_is_fatbin(input->text.data) ? nvidia_fatbin_ptx(arena, input->text, capability, &ptx) : NULL;
    if (error) {
        diag_error(diag, NO_LOC, "cannot read '%s': %s", input->name, error);
        return JIT_BAD_FATBIN;
    }
    if (!ptx.data) {
        diag_error(diag, NO_LOC, "'%s' holds no PTX, only machine code for NVIDIA's GPUs", input->name);
        return JIT_NO_PTX;
    }
    unit->source = (Source){input->name, {arena_copy(arena, ptx.data, ptx.size), ptx.size}};
    return JIT_DONE;
}

static JitOutcome unpack_ptx(Arena *arena, Diag *diag, const Source *input, Unit *unit) {
    unit->source.name = input->name;
    if (container_unpack_ptx(arena, input->text, &unit->source.text))
        return JIT_DONE;
    diag_error(diag, NO_LOC, "the PTX of '%s' is damaged", input->name);
    return JIT_BAD_FATBIN;
}

/* A program that launches from kernels has NVIDIA's libcudadevrt among its inputs. Ocelot has those calls itself. */
static bool is_device_runtime(const char *ptx) {
    for (const char *line = ptx; (line = strstr(line, "\n.visible .func")); line++)
        if (memmem(line, 1 + strcspn(line + 1, "\n"), " __cudaCDP", strlen(" __cudaCDP")))
            return true;
    return false;
}

/* A machine that only runs programs has no C compiler to say where its libraries are, but the loader knows. */
static void add_system_libraries(Arena *arena, StringVec *command) {
    static const char *const names[] = {LIBM_SO, LIBC_SO, LIBGCC_S_SO};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct link_map *map;
        void *library = dlopen(names[i], RTLD_LAZY);
        if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
            vec_push(arena, command, map->l_name);
    }
}

static Filter start_library_linker(Arena *arena, Diag *diag, const char *prefix, const JitOptions *asked) {
    StringVec options = STRINGS("-shared", "--no-undefined", "--allow-shlib-undefined", "--eh-frame-hdr", "--threads=1",
                                "--as-needed", arena_printf(arena, "%s/lib/libocelot.so", prefix));
    /* The runtime writes the variables' addresses once the loader is done. */
    if (asked->scope == JIT_KERNEL)
        strings_push(arena, &options, "--defsym=" JIT_KERNEL_SYMBOL "=" LAZY_KERNEL_SYMBOL, "-znorelro");
    if (asked->probes)
        strings_printf(arena, &options, "%s/" TOOLS_LIBRARY, prefix);
    add_system_libraries(arena, &options);
    return start_linker(arena, diag, &options);
}

static JitOutcome classify_failure(const Module *module) {
    vec_each(unit, &module->units)
        if (!(*unit)->ptx && ptx_is_too_new((*unit)->source.text.data))
            return JIT_NEWER_PTX;
    return JIT_BAD_PTX;
}

JitOutcome compile_library(Arena *arena, Diag *diag, const char *prefix, const JitRequest *request, Bytes *library) {
    CompileOptions options = {.opt_level = request->options.opt_level,
                              .debug_info = request->options.debug_info,
                              .lenient = !request->options.strict,
                              .splits_variants = !request->options.trial.kernel,
                              .trial = request->options.trial,
                              .probes = request->options.probes};
    if (!parse_targets(arena, diag, request->target, &options.targets))
        return JIT_FAILED;
    Module module = {.symbol = JIT_MODULE_SYMBOL,
                     .is_exported = true,
                     .is_substitute = request->options.is_substitute,
                     .capability = request->options.capability};
    bool is_for_kernel = request->options.scope == JIT_KERNEL;
    Unit *units = arena_array(arena, Unit, request->input_count);
    for (size_t i = 0; i < request->input_count; i++) {
        Unit *unit = &units[module.units.count];
        JitOutcome outcome = is_for_kernel ? unpack_ptx(arena, diag, &request->inputs[i], unit)
                                           : find_ptx(arena, diag, &request->inputs[i], module.capability, unit);
        if (outcome != JIT_DONE)
            return outcome;
        if (is_for_kernel || !is_device_runtime(unit->source.text.data) ||
            (!module.units.count && i + 1 == request->input_count))
            vec_push(arena, &module.units, unit);
    }
    /* lld is slow to load, and does so while the module compiles. */
    Filter linker = start_library_linker(arena, diag, prefix, &request->options);
    if (linker.child < 0)
        return JIT_FAILED;
    LazyStep step = {request, &options, &module, .units = units};
    bool is_lazy = request->options.scope != JIT_WHOLE_MODULE && target_named(options.targets.items[0])->is_cpu;
    if (is_lazy
            ? run_tasks(arena, diag, take_lazy_step, &step, 1, sizeof step)
            : parse_units(arena, diag, units, module.units.count) && compile_modules(arena, diag, &options, &module, 1))
        return link_objects(arena, diag, &linker, &module.outputs, library) ? JIT_DONE : JIT_FAILED;
    filter_finish(arena, &(Diag){0}, &linker, (Bytes){0}, &(Bytes){0});
    *library = text_bytes(step.unsupported ?: "");
    return step.unsupported ? JIT_UNSUPPORTED : classify_failure(&module);
}
