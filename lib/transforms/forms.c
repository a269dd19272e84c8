/* Each form costs compile time, so a kernel gets the fastest one for the block that it most likely has, and a cheap one
 * that takes all blocks. A form for a less likely block is added if
 *
 *     the block's likelihood * the time that the form saves there * ALLOWANCE >= the size of the form's code
 *
 * What the kernel's code says about its blocks sets the likelihoods, and cost.c the times. */
#include "transforms/forms.h"

#include "ir/passes.h"
#include "transforms/analysis/block_shapes.h"
#include "transforms/analysis/cost.h"
#include "transforms/analysis/effects.h"
#include "transforms/analysis/hazards.h"
#include "transforms/analysis/patterns.h"
#include "transforms/serialize/context.h"

#include <math.h>
#include <stdlib.h>

enum { ALLOWANCE = 20000, MIN_LANES = 8 };
enum { HUGE_KERNEL = 10000 }; /* In instructions. A warp of more takes too long to compile. */

static const double SMALL_MARGIN = 1.02, LARGE_MARGIN = 1.25;
static const double NEEDED_GAIN = 0.08;        /* With this the likeliest tile is built, whatever its size. */
static const double GAIN_WITH_MATRICES = 0.05; /* Of a tile over rows. */
static const double FALLBACK_LOSS = 1.6;       /* How much slower than that a narrow general form may be. */
static const double WITHOUT_FAST_PATHS = 1.1, SHORT_ROW_LOSS = 2;
static const double SURE = 0.9, LIKELY = 0.4, POSSIBLE = 0.1, CONCEIVABLE = 0.03, UNLIKELY = 0.01;

/* One block that stands for its kind. */
typedef struct Guess {
    uint32_t block[3];
    double likelihood;
} Guess;

typedef Vec(Guess) GuessVec;

static GangForm form_of(const KernelTraits *k, OcelotLayout layout, unsigned row_lanes, unsigned rows) {
    return (GangForm){layout, row_lanes, rows, k->needs_warps};
}

static unsigned fewest_lanes(const KernelTraits *k) {
    unsigned lanes = lanes_in_register(k->target);
    return k->keeps_warps ? OCELOT_WARP_SIZE : lanes > MIN_LANES ? lanes : MIN_LANES;
}

static bool affords_warps(const KernelTraits *k) {
    return has_registers_for(k->target, OCELOT_WARP_SIZE) && ir_count_instructions(k->kernel) <= HUGE_KERNEL;
}

static bool tile_fits(const KernelTraits *k, GangForm tile, const uint32_t block[3]) {
    bool has_whole_warps = tile.row_lanes % OCELOT_WARP_SIZE == 0 || block[0] == tile.row_lanes;
    return block[0] % tile.row_lanes == 0 && block[1] % tile.rows == 0 && (has_whole_warps || !k->keeps_warps);
}

/* The tile that is one warp of the block. Its width is 0 if there is none. */
static GangForm warp_of(const KernelTraits *k, const uint32_t block[3]) {
    for (unsigned rows = 1; rows <= MAX_ROWS; rows *= 2) {
        GangForm tile = form_of(k, OCELOT_LAYOUT_TILES, OCELOT_WARP_SIZE / rows, rows);
        if (tile_fits(k, tile, block) && (rows == 1 || block[0] == tile.row_lanes))
            return tile;
    }
    return (GangForm){0};
}

static GangForm required_form(const KernelTraits *k, unsigned lanes) {
    const uint32_t *block = k->info->required_block;
    uint32_t threads = block[0] * block[1] * block[2];
    if (lanes == OCELOT_WARP_SIZE && warp_of(k, block).rows)
        return warp_of(k, block);
    bool merges = k->merging.kind && threads == block[0];
    while (!k->needs_warps && !merges && lanes > MIN_LANES && lanes / 2 >= threads)
        lanes /= 2;
    if (threads != block[0])
        return form_of(k, OCELOT_LAYOUT_LINEAR, lanes, 1);
    return form_of(k, threads % lanes ? OCELOT_LAYOUT_ROWS : OCELOT_LAYOUT_TILES, lanes, 1);
}

static GangForm general_form_of(const KernelTraits *k, unsigned lanes) {
    if (k->info->required_block[0])
        return required_form(k, lanes);
    return form_of(k, k->effects & EFFECT_TID_YZ ? OCELOT_LAYOUT_LINEAR : OCELOT_LAYOUT_ROWS, lanes, 1);
}

GangForm general_form(const KernelTraits *k) {
    return general_form_of(k, affords_warps(k) ? OCELOT_WARP_SIZE : fewest_lanes(k));
}

/* Only a warp can depart at a hazard. */
static Cycles cycles_of(const KernelTraits *k, GangForm form) {
    Arena arena = {0};
    const Analysis *analysis = analyze(&arena, k->ir, k->kernel, form);
    Cycles cycles = estimate_cycles(analysis, k->target);
    if (gang_width(form) > OCELOT_WARP_SIZE && find_hazards(analysis).first)
        cycles.together = INFINITY;
    arena_free(&arena);
    return cycles;
}

static ChosenForm rate(const KernelTraits *k, GangForm form) {
    return (ChosenForm){form, .cycles = cycles_of(k, form).together};
}

/* The model is rough, so a gang that is not a warp must be faster by a margin. */
static double margin_for(const KernelTraits *k, unsigned lanes) {
    if (lanes == OCELOT_WARP_SIZE)
        return 1;
    return lanes > OCELOT_WARP_SIZE && has_registers_for(k->target, lanes) ? SMALL_MARGIN : LARGE_MARGIN;
}

/* Of up to two warps. Several rows are no shorter than half a warp, unless the block is. */
static ChosenForm fastest_tile(const KernelTraits *k, const uint32_t block[3]) {
    ChosenForm best = rate(k, warp_of(k, block));
    if (k->needs_warps || !affords_warps(k))
        return best;
    unsigned shortest = (unsigned)min_size(best.form.row_lanes, OCELOT_WARP_SIZE / 2);
    for (unsigned lanes = k->keeps_warps ? OCELOT_WARP_SIZE : MIN_LANES; lanes <= 2 * OCELOT_WARP_SIZE; lanes *= 2) {
        for (unsigned rows = 1; rows == 1 || (rows <= MAX_ROWS && lanes / rows >= shortest); rows *= 2) {
            GangForm tile = form_of(k, OCELOT_LAYOUT_TILES, lanes / rows, rows);
            if (!tile_fits(k, tile, block) || (tile.row_lanes == best.form.row_lanes && rows == best.form.rows))
                continue;
            ChosenForm other = rate(k, tile);
            if (other.cycles * margin_for(k, lanes) < best.cycles * margin_for(k, gang_width(best.form)))
                best = other;
        }
    }
    return best;
}

static bool reads(const KernelTraits *k, unsigned special) {
    ir_each_inst_in_function(inst, k->kernel) {
        if (marker_of(inst) == MARKER_SPECIAL && special_of(inst) == special)
            return true;
    }
    return false;
}

/* A step of fewer lanes more likely belongs to code that only a few threads of a row run. */
static unsigned likely_width(const KernelTraits *k) {
    return guess_block_width(k->arena, cfg_build(k->arena, k->kernel), MIN_LANES);
}

static int most_likely_first(const void *first, const void *second) {
    const Guess *a = first, *b = second;
    return a->likelihood != b->likelihood ? (a->likelihood < b->likelihood ? 1 : -1) : (int)(a->block[0] - b->block[0]);
}

/* Code that works on warps mostly takes tid.x for the lane. Where blocks are merged, their width does not matter. */
static unsigned guess_row_lanes(const KernelTraits *k, unsigned most) {
    if (most && most < 3 * OCELOT_WARP_SIZE / 2)
        return most >= 32 ? 32 : most >= 16 ? 16 : 8;
    return k->effects & EFFECT_COLLECTIVE || (k->merging.kind && !k->keeps_warps) ? OCELOT_WARP_SIZE : 0;
}

static GuessVec guess_blocks(const KernelTraits *k) {
    GuessVec guesses = {0};
    unsigned most = likely_width(k);
    if (k->has_rows) {
        unsigned lanes = guess_row_lanes(k, most);
        bool may_be_narrow = reads(k, SPECIAL_TID + 2) || (k->info->max_threads && k->info->max_threads <= 64);
        for (unsigned x = OCELOT_WARP_SIZE; x >= MIN_LANES; x /= 2) {
            double otherwise = x > MIN_LANES || may_be_narrow ? LIKELY : POSSIBLE;
            vec_push(k->arena, &guesses, (Guess){{x, 256 / x, 1}, !lanes ? otherwise : lanes == x ? SURE : UNLIKELY});
        }
    } else {
        most = k->info->max_threads ?: most;
        vec_push(k->arena, &guesses, (Guess){{most && most % OCELOT_WARP_SIZE == 0 ? most : 256, 1, 1}, SURE});
    }
    vec_push(k->arena, &guesses, (Guess){{96, 1, 1}, k->has_rows && most ? UNLIKELY : POSSIBLE});
    qsort(guesses.items, guesses.count, sizeof(Guess), most_likely_first);
    return guesses;
}

static bool merges_into(const KernelTraits *k, GangForm tile, const uint32_t block[3]) {
    uint32_t warp_rows = block[0] < OCELOT_WARP_SIZE ? OCELOT_WARP_SIZE / block[0] : 1;
    return k->merging.kind && (!k->merging.block_x || k->merging.block_x == block[0]) && block[1] % tile.rows == 0 &&
           (!k->keeps_warps || tile.rows % warp_rows == 0);
}

/* With the forms so far. The general one gathers everything if its gangs do not lie within a row. */
static double cycles_for(const KernelTraits *k, const FormVec *tiles, ChosenForm general, const uint32_t block[3]) {
    double least = block[0] < general.form.row_lanes ? INFINITY : general.cycles;
    vec_each(tile, tiles)
        if (tile_fits(k, tile->form, block) || merges_into(k, tile->form, block))
            least = fmin(least, tile->cycles);
    return least;
}

static bool pays(const KernelTraits *k, GangForm form, double likelihood, double gain) {
    double registers = fmax((double)gang_width(form) / lanes_in_register(k->target), 1);
    double size = (double)ir_count_instructions(k->kernel) * registers * (form.rows + 1) / 2;
    return likelihood * fmin(gain, 1) * ALLOWANCE >= size;
}

static ChosenForm narrowest_general_form(const KernelTraits *k, double most_cycles) {
    ChosenForm best = {.cycles = INFINITY};
    for (unsigned lanes = fewest_lanes(k); lanes <= OCELOT_WARP_SIZE && best.cycles > most_cycles; lanes *= 2) {
        ChosenForm general = rate(k, general_form_of(k, lanes));
        best = general.cycles < best.cycles ? general : best;
    }
    return best;
}

static bool shuffles_across_warp(const Analysis *analysis) {
    ir_each_inst_in_function(inst, analysis->cfg->function) {
        const Pattern *sources =
            marker_of(inst) == MARKER_SHUFFLE ? pattern_of(analysis, LLVMGetOperand(inst, 2)) : NULL;
        if (pattern_is_constant(sources) && sources->offsets[0] >= OCELOT_WARP_SIZE / 2)
            return true;
    }
    return false;
}

/* Threads that work together, and never ask how many they are, were written for one width of block. Their bound may
 * tell that it is whole warps, or else that they shuffle across a warp and take tid.x for the lane. */
static bool is_for_whole_warps(const KernelTraits *k) {
    if (!(k->effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE)) || reads(k, SPECIAL_NTID) ||
        k->info->max_threads % OCELOT_WARP_SIZE)
        return false;
    if (k->info->max_threads && !(k->effects & EFFECT_TID_YZ))
        return true;
    const Analysis *warp = analyze(k->arena, k->ir, k->kernel, form_of(k, OCELOT_LAYOUT_TILES, OCELOT_WARP_SIZE, 1));
    return guess_block_width(k->arena, warp->cfg, 1) % OCELOT_WARP_SIZE == 0 && shuffles_across_warp(warp);
}

/* The model does not see all that short rows cost. */
static double margin_for_rows(GangForm form) {
    return 1 + SHORT_ROW_LOSS / form.row_lanes;
}

/* A launch takes the first form that fits, even if only by merging blocks. */
static int fastest_first(const void *first, const void *second) {
    const ChosenForm *a = first, *b = second;
    double a_cycles = a->cycles * margin_for_rows(a->form), b_cycles = b->cycles * margin_for_rows(b->form);
    return (a_cycles > b_cycles) - (a_cycles < b_cycles);
}

static FormVec only(const KernelTraits *k, ChosenForm chosen, bool is_likely) {
    FormVec forms = {0};
    chosen.is_likely = is_likely;
    vec_push(k->arena, &forms, chosen);
    return forms;
}

/* Only a tile knows its mask to be full across a barrier. And a loop over memory may take all the time, however much
 * other code there is. */
static bool may_need_tile(const KernelTraits *k, GangForm tile) {
    if (k->effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE) || k->has_rows)
        return true;
    const Analysis *analysis = analyze(k->arena, k->ir, k->kernel, tile);
    vec_each(node, &analysis->cfg->nodes) {
        ir_each_inst(inst, (*node)->block) {
            bool is_access = LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst);
            if ((*node)->loop && is_access && shape_of(analysis, ir_pointer_of(inst)).stride)
                return true;
        }
    }
    return false;
}

/* Such a kernel spends its time in routines, which are the same for every form of gang. */
static bool has_matrices(const KernelTraits *k) {
    ir_each_inst_in_function(inst, k->kernel) {
        if (marker_of(inst) == MARKER_WARP_APPLY)
            return true;
    }
    return false;
}

static FormVec choose_tiles(const KernelTraits *k, ChosenForm widest) {
    GuessVec guesses = guess_blocks(k);
    const Guess *likeliest = guesses.items;
    ChosenForm first = fastest_tile(k, likeliest->block);
    double gain = widest.cycles / first.cycles - 1;
    if (gain < NEEDED_GAIN && !pays(k, first.form, SURE, gain) && !may_need_tile(k, first.form))
        return only(k, widest, true);
    FormVec forms = only(k, first, true);
    ChosenForm general = narrowest_general_form(k, FALLBACK_LOSS * first.cycles);
    bool needs_general = pays(k, general.form, CONCEIVABLE, 1) || !is_for_whole_warps(k);
    if (needs_general && widest.form.layout == OCELOT_LAYOUT_ROWS && has_matrices(k) &&
        !pays(k, first.form, SURE, GAIN_WITH_MATRICES))
        return only(k, widest, true);
    general.cycles *= needs_general ? WITHOUT_FAST_PATHS : INFINITY;
    for (const Guess *guess = likeliest + 1; guess < guesses.items + guesses.count; guess++) {
        double cycles = cycles_for(k, &forms, general, guess->block);
        bool is_needed = !needs_general && guess->block[0] % OCELOT_WARP_SIZE == 0 && isinf(cycles);
        if (!is_needed && !pays(k, warp_of(k, guess->block), guess->likelihood, 1))
            continue;
        ChosenForm tile = fastest_tile(k, guess->block);
        tile.is_likely = guess->likelihood >= POSSIBLE && !is_needed;
        if (is_needed || pays(k, tile.form, guess->likelihood, cycles / tile.cycles - 1))
            vec_push(k->arena, &forms, tile);
    }
    qsort(forms.items, forms.count, sizeof(ChosenForm), fastest_first);
    if (needs_general)
        vec_push(k->arena, &forms, general);
    return forms;
}

static FormVec choose_gangs(const KernelTraits *k, ChosenForm widest) {
    const uint32_t *block = k->info->required_block;
    bool is_cramped = !has_registers_for(k->target, OCELOT_WARP_SIZE),
         is_narrow = gang_width(widest.form) < OCELOT_WARP_SIZE;
    if (block[0])
        return only(k, warp_of(k, block).rows && !is_narrow ? fastest_tile(k, block) : widest, !is_cramped);
    bool has_ids = k->has_rows || reads(k, SPECIAL_TID) || reads(k, SPECIAL_THREAD_INDEX);
    return is_cramped || is_narrow || !has_ids ? only(k, widest, !is_cramped) : choose_tiles(k, widest);
}

FormVec choose_forms(const KernelTraits *k) {
    const uint32_t *block = k->info->required_block;
    GangForm general = general_form(k);
    Cycles cycles = cycles_of(k, general);
    FormVec scalar = only(k, (ChosenForm){form_of(k, OCELOT_LAYOUT_TILES, 1, 1), .cycles = cycles.alone}, true);
    if (block[0] * block[1] * block[2] == 1 && !k->needs_warps)
        return scalar;
    FormVec gangs = choose_gangs(k, (ChosenForm){general, .cycles = cycles.together});
    vec_each(gang, &gangs)
        if (k->keeps_warps || gang->cycles <= cycles.alone * margin_for(k, 1))
            return gangs;
    return scalar;
}
