#include "common/system/cache.h"
#include "common/fatbin/nvidia.h"
#include "common/jit/request.h"
#include "common/settings/settings.h"
#include "common/support/suggest.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"

#include <inttypes.h>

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

static void fill_module(Filler *filler, const Bytes *fatbins, size_t count) {
    Arena arena = {0};
    JitRequest request = {jit_target(filler->settings.target),
                          {.opt_level = filler->settings.opt_level,
                           .debug_info = filler->settings.debug_info,
                           .capability = filler->capability},
                          jit_embedded_inputs(&arena, fatbins, count),
                          count};
    JitAnswer answer = jit_ask(&arena, filler->prefix, &request);
    fputs(answer.log, filler->diag->stream);
    if (answer.outcome != JIT_DONE)
        diag_error(filler->diag, NO_LOC, "cannot compile a module of '%s'", filler->path);
    else if (!answer.is_cached)
        diag_error(filler->diag, NO_LOC, "cannot store a module of '%s': the cache is too small, full or read-only",
                   filler->path);
    else
        ++*(answer.was_cached ? &filler->present : &filler->compiled);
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
