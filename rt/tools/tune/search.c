/* Changes one choice at a time, and keeps a value only if it gives the same output in clearly less time. */
#include "common/system/tasks.h"
#include "tools/tune/replay.h"
#include "tune/trial/loaded.h"
#include "tune/trial/times.h"

#include <elf.h>
#include <math.h>
#include <string.h>

enum { FEWEST_ROUNDS = 3, USUAL_ROUNDS = 15, MOST_ROUNDS = 200, BRIEF_MS = 60, LONG_MS = 2000 };
enum { LEAST_TIMEOUT_SECONDS = 30, TIMEOUT_FACTOR = 100 };
static const double CLEAR_GAIN = 1.04, HOPELESS = 1.5;

typedef struct Rival {
    const struct Search *search;
    Choices choices;
    Bytes library;
    Code code;
    Digest identity; /* Of all that makes it run as it does. */
    double times[MOST_ROUNDS], ms;
    size_t runs;
} Rival;

typedef struct Search {
    Replay replay;
    const Source *inputs;
    const char *target;
    Digest outcome;
    json_t *rejected;
} Search;

static bool compile(Arena *arena, Diag *diag, void *item) {
    (void)diag;
    Rival *rival = item;
    const Search *search = rival->search;
    const Kernel *kernel = search->replay.launch->kernel;
    const Container *container = &kernel->instance->module->container;
    JitOptions options = {.opt_level = session.services->settings->opt_level,
                          .is_substitute = true,
                          .trial = {(uint32_t)(kernel->info - container->catalog.kernels.items) + 1, rival->choices}};
    memset(&options.trial.choices.of[CHOOSE_BLOCK_ORDER], 0, CHOICE_KEYS - CHOOSE_BLOCK_ORDER);
    JitRequest request = {search->target, options, .inputs = search->inputs, container->units.count};
    rival->library = jit_ask(arena, session.services->prefix, &request).library;
    return true;
}

static void add_machine_code(Digest *digest, Bytes library) {
    Elf64_Ehdr file;
    memcpy(&file, library.data, sizeof file);
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, library.data + file.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            digest_add(digest, (Bytes){library.data + segment.p_offset, segment.p_filesz});
    }
}

/* Keeps only the variant that the launch would run. Returns false if that is not one with the chosen gang. */
static bool load(Search *search, Rival *rival) {
    const Launch *launch = search->replay.launch;
    const Catalog *own = &launch->kernel->instance->module->container.catalog;
    size_t index = (size_t)(launch->kernel->info - own->kernels.items);
    Loaded loaded = {0};
    if (!rival->library.size || loaded_open(&search->replay.arena, rival->library, &loaded) ||
        loaded.catalog.kernels.count != own->kernels.count || loaded.catalog.variables.count != own->variables.count)
        return false;
    const OcelotCpuImage *image = ((const OcelotModuleRecord *)loaded.module)->cpu_images[0];
    if (!image->kernels[index]->variant_count)
        return false;
    OcelotVariant *variant = arena_new(&search->replay.arena, OcelotVariant);
    *variant = *session.services->choose_variant(image->kernels[index], launch->block);
    apply_block_choices(rival->choices, variant);
    rival->code = (Code){{variant, 1}, image->variables};
    add_machine_code(&rival->identity, rival->library);
    digest_add_number(&rival->identity,
                      (uint64_t)variant->chunk << 1 | (variant->walks_columns && launch->grid[1] > 1));
    unsigned lanes, rows;
    return !chosen_gang(rival->choices, &lanes, &rows) ||
           (variant->tier == OCELOT_TIER_VECTOR && variant->layout == OCELOT_LAYOUT_TILES && variant->gang_x == lanes &&
            variant->gang_y == rows);
}

static bool gives_same_output(Search *search, const Code *code) {
    Digest outcome = {0};
    return isfinite(replay_check(&search->replay, code, &outcome)) &&
           memcmp(&outcome, &search->outcome, sizeof outcome) == 0;
}

static void add_time(Search *search, Rival *rival) {
    rival->times[rival->runs++] = replay_time(&search->replay, &rival->code);
    double ms = steady_time(rival->times, rival->runs);
    rival->ms = isfinite(rival->times[rival->runs - 1]) ? ms : INFINITY;
}

/* The rivals take turns, so that a change in the machine's load hits all alike. Returns the first, unless another
 * is clearly faster. */
static Rival *race(Search *search, Rival **rivals, size_t count) {
    for (size_t i = 0; i < count; i++)
        rivals[i]->runs = 0;
    double start = clock_ms();
    Rival *best = rivals[0];
    for (unsigned round = 1; count > 1 && round <= MOST_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            if (i == 0 || round <= 2 || rivals[i]->ms < HOPELESS * best->ms)
                add_time(search, rivals[i]);
        for (size_t i = 0; i < count; i++)
            best = rivals[i]->ms < best->ms ? rivals[i] : best;
        double spent = clock_ms() - start;
        if (round >= (spent > LONG_MS ? FEWEST_ROUNDS : USUAL_ROUNDS) && spent > BRIEF_MS)
            break;
    }
    for (size_t i = 0; count > 1 && search->replay.log >= 0 && i < count; i++)
        dprintf(search->replay.log, "ocelot: %10.4f ms with %s\n", rivals[i]->ms,
                choices_text(&search->replay.arena, rivals[i]->choices) ?: "the defaults");
    return best->ms * CLEAR_GAIN < rivals[0]->ms ? best : rivals[0];
}

static bool is_new(const Rival *rival, Rival *const *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (memcmp(&rival->identity, &others[i]->identity, sizeof(Digest)) == 0)
            return false;
    return true;
}

static bool may_fit(const Launch *launch, Choices choices) {
    unsigned lanes, rows;
    return !chosen_gang(choices, &lanes, &rows) || (launch->block[0] % lanes == 0 && launch->block[1] % rows == 0);
}

static Rival *improve(Search *search, Rival *best, ChoiceKey key) {
    Arena *arena = &search->replay.arena;
    Rival *others = arena_array(arena, Rival, MAX_CHOICE_VALUES), *rivals[MAX_CHOICE_VALUES] = {best};
    size_t count = 0, kept = 1;
    for (Choices choices = best->choices; choice_value_name(key, ++choices.of[key]);)
        if (may_fit(search->replay.launch, choices))
            others[count++] = (Rival){search, .choices = choices};
    run_tasks(arena, &(Diag){0}, compile, others, count, sizeof *others);
    for (Rival *rival = others; rival < others + count; rival++) {
        if (!load(search, rival) || !is_new(rival, rivals, kept))
            continue;
        if (gives_same_output(search, &rival->code))
            rivals[kept++] = rival;
        else
            json_array_append_new(search->rejected, json_pack("[ii]", key, rival->choices.of[key]));
    }
    return race(search, rivals, kept);
}

/* Returns NULL, or why there can be no search. */
static const char *prepare(Search *search, const Launch *launch, Rival *untuned) {
    Code linked = {.kernel = *(const OcelotCpuKernel *)launch->code};
    if (!replay_open(&search->replay, launch))
        return "there is no room for a copy of its memory";
    double ms = replay_check(&search->replay, &linked, &search->outcome);
    if (!isfinite(ms))
        return "it fails";
    search->replay.timeout_seconds = LEAST_TIMEOUT_SECONDS + (unsigned)(TIMEOUT_FACTOR * ms / 1000);
    compile(&search->replay.arena, NULL, untuned);
    if (!load(search, untuned))
        return "it cannot be compiled again";
    return gives_same_output(search, &untuned->code) ? NULL : "its output differs from run to run";
}

void search_choices(const Launch *launch, const Source *inputs, TunedKernel entry) {
    Search search = {.inputs = inputs, entry.target, .rejected = json_array()};
    Rival untuned = {.search = &search}, *best = &untuned;
    const char *why_not = prepare(&search, launch, &untuned);
    for (ChoiceKey key = 0; !why_not && key < CHOICE_KEYS; key++)
        best = improve(&search, best, key);
    /* The luck that made it win must not count towards its gain. */
    if (best != &untuned)
        best = race(&search, (Rival *[]){&untuned, best}, 2);
    if (!why_not && !untuned.runs)
        add_time(&search, &untuned);
    entry.choices = best->choices;
    entry.default_ms = isfinite(untuned.ms) ? untuned.ms : 0;
    entry.tuned_ms = isfinite(best->ms) ? best->ms : 0;
    send_tuning(&entry, why_not, search.rejected);
}
