#include "common/system/cache.h"
#include "common/fatbin/nvidia.h"
#include "common/jit/request.h"
#include "common/object/object.h"
#include "common/settings/settings.h"
#include "common/support/suggest.h"
#include "common/system/tasks.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"

#include <inttypes.h>
#include <unistd.h>

static const double MEGABYTE = 1 << 20;

static void show_cache(Arena *arena) {
    Cache cache = cache_open(arena);
    CacheUsage usage = cache_trim(&cache, UINT64_MAX);
    printf("folder:  %s\n", cache.folder ? cache.folder : "none");
    printf("entries: %" PRIu64 "\n", usage.entries);
    printf("size:    %.1f MiB\n", (double)usage.bytes / MEGABYTE);
    if (cache.problem)
        printf("off:     %s\n", cache.problem);
    else
        printf("limit:   %.1f MiB\n", (double)cache.limit / MEGABYTE);
}

static void clear_cache(Arena *arena, Diag *diag) {
    Cache cache = cache_open(arena);
    CacheUsage left = cache_trim(&cache, 0);
    if (left.entries)
        diag_error(diag, NO_LOC, "cannot remove %" PRIu64 " entries from '%s'", left.entries, cache.folder);
}

typedef struct Filler {
    Arena *arena;
    Diag *diag;
    const char *prefix, *path;
    Settings settings;
    unsigned capability;
    size_t compiled, present;
} Filler;

/* A module without its kernels, or one of those. */
typedef struct Piece {
    const Filler *filler;
    JitRequest request;
    bool was_compiled;
} Piece;

static bool check_answer(Diag *diag, Piece *piece, const JitAnswer *answer) {
    const char *kernel = piece->request.kernel, *path = piece->filler->path;
    piece->was_compiled = answer->outcome == JIT_DONE && !answer->was_cached;
    if (answer->outcome == JIT_UNSUPPORTED) {
        diag_warning(diag, NO_LOC, "%s; kernel '%s' cannot be launched", answer->library.data, kernel);
        return true;
    }
    if (answer->outcome != JIT_DONE) {
        fputs(answer->log, diag->stream);
        return kernel ? diag_failure(diag, "cannot compile kernel '%s' of '%s'", kernel, path)
                      : diag_failure(diag, "cannot compile a module of '%s'", path);
    }
    return answer->is_cached ||
           diag_failure(diag, "cannot store a module of '%s': the cache is too small, full or read-only", path);
}

static bool fill_kernel(Arena *lasting, Diag *diag, void *item) {
    (void)lasting;
    Piece *piece = item;
    Arena arena = {0};
    JitAnswer answer = jit_ask(&arena, piece->filler->prefix, &piece->request);
    bool done = check_answer(diag, piece, &answer);
    arena_free(&arena);
    return done;
}

static bool read_container(Arena *arena, Diag *diag, Bytes library, Container *container) {
    ObjectVec objects = {0};
    int file = memory_file("ocelot-module", library);
    const char *error = object_read(arena, arena_printf(arena, "/proc/self/fd/%d", file),
                                    (ObjectFilter){CONTAINER_SECTION, ""}, &objects);
    close(file);
    error = error ?: container_read(arena, object_section(objects.items, CONTAINER_SECTION)->bytes, container);
    return !error || diag_failure(diag, "cannot read a compiled module: %s", error);
}

/* Each gets the code that serves any shape of block. An image for a GPU has them all already. */
static bool fill_kernels(Arena *arena, Piece *module, const Container *container) {
    const JitRequest *request = &module->request;
    Vec(Piece) pieces = {0};
    vec_each(kernel, &container->catalog.kernels)
        if (!container->images.items[0].code.size)
            vec_push(arena, &pieces,
                     (Piece){module->filler, .request = jit_kernel_request(arena, request->target, request->options,
                                                                           container, kernel, NULL)});
    bool done = run_long_tasks(arena, module->filler->diag, "compiling kernels", fill_kernel, pieces.items,
                               pieces.count, sizeof(Piece));
    vec_each(piece, &pieces)
        module->was_compiled |= piece->was_compiled;
    return done;
}

static void fill_module(Filler *filler, const Bytes *fatbins, size_t count) {
    Arena arena = {0};
    Piece module = {filler, .request = {jit_target(filler->settings.target),
                                        {JIT_SKIMMED_MODULE, filler->settings.opt_level, filler->settings.debug_info,
                                         .capability = filler->capability},
                                        jit_embedded_inputs(&arena, fatbins, count),
                                        count}};
    JitAnswer answer = jit_ask(&arena, filler->prefix, &module.request);
    Container container;
    if (check_answer(filler->diag, &module, &answer) &&
        read_container(&arena, filler->diag, answer.library, &container) && fill_kernels(&arena, &module, &container))
        ++*(module.was_compiled ? &filler->compiled : &filler->present);
    arena_free(&arena);
}

/* Compiles what a run of the program or library would, with the present settings. */
static void fill_cache(Arena *arena, Diag *diag, const char *prefix, const char *path) {
    unsigned errors = diag->errors;
    Embedded embedded = {0};
    const char *problem = cache_open(arena).problem, *error = embedded_read(arena, path, &embedded);
    if (problem)
        diag_error(diag, NO_LOC, "the cache is off: %s", problem);
    else if (error)
        diag_error(diag, NO_LOC, "cannot read '%s': %s", path, error);
    if (diag->errors > errors || !embedded_check(diag, path, &embedded))
        return;
    if (embedded.is_linked_by_ocelot) {
        printf("%s: Ocelot linked it, so its kernels are compiled already\n", path);
        return;
    }
    Filler filler = {arena, diag, prefix, path, .settings = settings_read(diag->stream)};
    filler.capability =
        jit_capability(filler.settings.target, nvidia_capability(filler.settings.capability, embedded.needed_sm));
    vec_each(fatbin, &embedded.whole)
        fill_module(&filler, fatbin, 1);
    if (embedded.relocatable.count)
        fill_module(&filler, embedded.relocatable.items, embedded.relocatable.count);
    if (embedded.without_ptx)
        diag_error(diag, NO_LOC, "some device code of '%s' holds no PTX, only machine code for NVIDIA's GPUs", path);
    else if (!embedded.whole.count && !embedded.relocatable.count)
        diag_note(diag, NO_LOC, "'%s' holds no kernels; PTX that it loads is cached when it first runs", path);
    printf("%s: modules compiled: %zu, in the cache already: %zu\n", path, filler.compiled, filler.present);
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    size_t count = line->operands.count;
    const char *action = count ? line->operands.items[0] : "show";
    if (strcmp(action, "show") == 0 && count <= 1) {
        show_cache(arena);
    } else if (strcmp(action, "clear") == 0 && count == 1) {
        clear_cache(arena, diag);
    } else if (strcmp(action, "fill") == 0 && count > 1) {
        for (size_t i = 1; i < count; i++)
            fill_cache(arena, diag, process_prefix(arena, 1), line->operands.items[i]);
    } else {
        StringVec actions = STRINGS("show", "clear", "fill");
        diag_error(diag, NO_LOC, "cache takes 'show', 'clear', or 'fill' and some files");
        if (!strings_contain(&actions, action))
            suggest_name(diag, action, &actions);
        return EXIT_BAD_USAGE;
    }
    return diag->errors ? EXIT_BAD_INPUT : EXIT_DONE;
}

const Command cache_command = {
    .name = "cache",
    .synopsis = "[show | clear | fill FILE...]",
    .summary = "Shows, clears or fills the cache of compiled code.",
    .details = "fill compiles what 'ocelot run' would compile for the programs and libraries, without running them.\n"
               "XDG_CACHE_HOME says where the cache is, and OCELOT_CACHE_SIZE how large it may grow.\n",
    .examples = "ocelot cache\n"
                "ocelot cache fill ./app libkernels.so\n",
    .run = run,
};
