#include "devices/cpu/exec/plan.h"

#include "core/stream/work.h"

#include <string.h>

/* A tile of 64 lanes is built only for code that two warps may run in step with each other. */
static bool gangs_are_warps(const OcelotVariant *variant, const uint32_t ntid[3]) {
    bool is_wide = variant->gang_x % OCELOT_WARP_SIZE == 0;
    switch (variant->layout) {
    case OCELOT_LAYOUT_TILES:
        return variant->gang_x * variant->gang_y % OCELOT_WARP_SIZE == 0 && (is_wide || ntid[0] == variant->gang_x);
    case OCELOT_LAYOUT_ROWS: return is_wide && (ntid[0] % OCELOT_WARP_SIZE == 0 || ntid[1] * ntid[2] == 1);
    default: return is_wide;
    }
}

bool variant_fits(const OcelotVariant *variant, const uint32_t ntid[3]) {
    if (variant->tier < settings()->first_tier || variant->merging == OCELOT_MERGES_THREADS)
        return false;
    if (variant->layout == OCELOT_LAYOUT_TILES && (ntid[0] % variant->gang_x || ntid[1] % variant->gang_y))
        return false;
    return !(variant->needs_warps || variant->tier == OCELOT_TIER_WARP) || gangs_are_warps(variant, ntid);
}

const OcelotVariant *choose_variant(const OcelotCpuKernel *kernel, const uint32_t ntid[3]) {
    const OcelotVariant *variant = kernel->variants, *last = variant + kernel->variant_count - 1;
    while (variant != last && !variant_fits(variant, ntid))
        variant++;
    return variant;
}

static bool merged_gangs_hold_warps(const OcelotVariant *variant, const uint32_t ntid[3]) {
    if (ntid[0] % OCELOT_WARP_SIZE == 0)
        return variant->gang_x % OCELOT_WARP_SIZE == 0;
    return variant->gang_x % ntid[0] == 0 && OCELOT_WARP_SIZE % ntid[0] == 0 &&
           variant->gang_y % min_size(OCELOT_WARP_SIZE / ntid[0], (size_t)ntid[1] * ntid[2]) == 0;
}

/* How many blocks from column `first` on the variant should run as one, or 0. */
static uint32_t count_to_merge(const OcelotVariant *variant, const uint32_t ntid[3], uint32_t columns, uint32_t first) {
    if (!variant->merging || variant->tier < settings()->first_tier || ntid[1] % variant->gang_y ||
        (variant->merged_ntid_x && ntid[0] != variant->merged_ntid_x) ||
        (variant->merging == OCELOT_MERGES_THREADS && volume(ntid) > 1) ||
        (variant->needs_warps && !merged_gangs_hold_warps(variant, ntid)))
        return 0;
    /* Widths are powers of two. */
    uint32_t count = variant->gang_x / (uint32_t)min_size(ntid[0] & -ntid[0], variant->gang_x);
    if (variant->layout == OCELOT_LAYOUT_ROWS)
        count = (uint32_t)min_size(count, columns - first);
    else if (count > columns - first || first % count || (variant->merging == OCELOT_MERGES_EVENLY && columns % count))
        return 0;
    size_t width = (size_t)count * ntid[0];
    size_t gangs = align_up(width, variant->gang_x) / variant->gang_x * ntid[1] * ntid[2];
    return width <= OCELOT_MAX_BLOCK_THREADS && gangs <= OCELOT_MAX_BLOCK_THREADS ? count : 0;
}

Band choose_band(const OcelotCpuKernel *kernel, const uint32_t ntid[3], const uint32_t nctaid[3], uint32_t first,
                 unsigned workers) {
    const OcelotVariant *alone = choose_variant(kernel, ntid);
    for (const OcelotVariant *variant = kernel->variants; variant <= alone; variant++) {
        uint32_t merged = count_to_merge(variant, ntid, nctaid[0], first);
        if (merged > 1 && volume(nctaid) / merged >= workers)
            return (Band){variant, first, merged, (nctaid[0] - first) / merged};
    }
    return (Band){alone, first, 1, nctaid[0] - first};
}

static uint32_t low_lanes(size_t count) {
    return count < OCELOT_WARP_SIZE ? (1U << count) - 1 : UINT32_MAX;
}

static void cut_rows(Plan *plan, struct Cut cut) {
    for (uint32_t z = 0; z < cut.ntid[2]; z++)
        for (uint32_t y = 0; y < cut.ntid[1]; y += cut.gang_y)
            for (uint32_t x = 0; x < cut.ntid[0]; x += cut.gang_x)
                plan->gangs[plan->gang_count++] = (OcelotGang){
                    .tid = {x, y, z},
                    .index = x + cut.ntid[0] * (y + cut.ntid[1] * z),
                    .lanes = low_lanes(min_size(cut.gang_x, cut.ntid[0] - x) * cut.gang_y),
                };
}

static void cut_linear(Plan *plan, struct Cut cut) {
    uint32_t threads = 0;
    for (uint32_t z = 0; z < cut.ntid[2]; z++)
        for (uint32_t y = 0; y < cut.ntid[1]; y++)
            for (uint32_t x = 0; x < cut.ntid[0]; x++, threads++) {
                plan->tids[0][threads] = x;
                plan->tids[1][threads] = y;
                plan->tids[2][threads] = z;
            }
    /* Absent lanes repeat the last thread, so that what is computed for them stays in range. */
    for (size_t i = threads; i < align_up(threads, OCELOT_WARP_SIZE); i++)
        for (size_t axis = 0; axis < 3; axis++)
            plan->tids[axis][i] = cut.ntid[axis] - 1;
    for (uint32_t i = 0; i < threads; i += cut.gang_x)
        plan->gangs[plan->gang_count++] = (OcelotGang){
            .tid = {plan->tids[0][i], plan->tids[1][i], plan->tids[2][i]},
            .index = i,
            .lanes = low_lanes(min_size(cut.gang_x, threads - i)),
        };
}

void plan_update(Plan *plan, const OcelotVariant *variant, const uint32_t ntid[3]) {
    struct Cut cut = {variant->layout, variant->gang_x, 1, {ntid[0], ntid[1], ntid[2]}};
    if (variant->tier == OCELOT_TIER_THREAD) {
        cut.layout = OCELOT_LAYOUT_LINEAR;
        cut.gang_x = 1;
    } else if (variant->layout == OCELOT_LAYOUT_TILES) {
        cut.gang_y = variant->gang_y;
    }
    if (memcmp(&cut, &plan->cut, sizeof cut) == 0)
        return;
    plan->cut = cut;
    plan->gang_count = 0;
    (cut.layout == OCELOT_LAYOUT_LINEAR ? cut_linear : cut_rows)(plan, cut);
}
