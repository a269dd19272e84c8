/* Asks for memory before it is needed. A gang reads short runs that lie far apart, or in bursts, which the processor
 * does not foresee. But it will do the same a fixed distance further on in the next iterations of its loop, and in the
 * next blocks, which the same worker will probably run. */
#include "transforms/analysis/recurrences.h"
#include "transforms/vectorize/leaders.h"
#include "transforms/vectorize/memory/scattered.h"

enum { STEPS_AHEAD = 4, LINE_BYTES = 64, SHORT_STEP = 256 };
/* A block that has this much data takes longer than memory does. With far more, the next one's would leave the cache.
 */
enum { LARGE_BLOCK_BYTES = 4 << 10, HUGE_BLOCK_BYTES = 128 << 10 };
enum { MIN_WALK_STEP = 16, WALK_AHEAD_BYTES = 512 };
enum { FOR_READING = 0, IN_ALL_CACHES = 3, AS_DATA = 1 };

/* Whether no access near this one has been prefetched for. */
static bool is_first_of_run(Widener *w, LLVMValueRef access) {
    Place place = place_of(w, access);
    LLVMValueRef last = map_get(&w->prefetched, place.root);
    if (last && last != access && LLVMGetInstructionParent(last) == LLVMGetInstructionParent(access) &&
        (uint64_t)place.offset - (uint64_t)place_of(w, last).offset + LINE_BYTES < 2ULL * LINE_BYTES)
        return false;
    map_put(w->arena, &w->prefetched, place.root, access);
    return true;
}

static bool is_short(Recurrence recurrence) {
    return !recurrence.factors[0] && recurrence.constant + SHORT_STEP <= 2ULL * SHORT_STEP;
}

void prefetch(Ir *ir, LLVMValueRef address) {
    LLVMValueRef args[] = {address, ir_i32(ir, FOR_READING), ir_i32(ir, IN_ALL_CACHES), ir_i32(ir, AS_DATA)};
    ir_intrinsic(ir, "llvm.prefetch", ir->ptr, args);
}

static bool may_prefetch(Widener *w, LLVMValueRef access) {
    return w->choices.of[CHOOSE_PREFETCH] != PREFETCH_NEVER && ir_memory_of(w->ir, access) == IR_MEMORY_GLOBAL;
}

/* A lane in each line that the gang touches. Returns 0 if the lanes share too few lines. */
static unsigned choose_lanes(const Pattern *pattern, unsigned lanes[MAX_LANES]) {
    unsigned count = 0;
    for (unsigned lane = 0; lane < pattern->lanes; lane++) {
        bool is_new = true;
        for (unsigned i = 0; i < count; i++)
            is_new &= pattern->leaders[lanes[i]] != pattern->leaders[lane] ||
                      (uint64_t)pattern->offsets[lane] - (uint64_t)pattern->offsets[lanes[i]] + LINE_BYTES - 1 >=
                          2 * LINE_BYTES - 1;
        if (is_new)
            lanes[count++] = lane;
    }
    return 2 * count <= pattern->lanes ? count : 0;
}

static LLVMValueRef build_step(Widener *w, Recurrence recurrence) {
    LLVMValueRef step = ir_i64(w->ir, recurrence.constant);
    for (unsigned i = 0; i < MAX_FACTORS && recurrence.factors[i]; i++) {
        LLVMValueRef factor = LLVMBuildSExtOrBitCast(w->builder, base_of(w, recurrence.factors[i], 0), w->ir->i64, "");
        step = LLVMBuildMul(w->builder, step, factor, "");
    }
    return LLVMBuildAShr(w->builder, step, ir_i64(w->ir, recurrence.shift), "");
}

static LLVMValueRef is_below(Widener *w, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildICmp(w->builder, LLVMIntULT, a, b, "");
}

static LLVMValueRef some_steps(Widener *w, LLVMValueRef step) {
    return LLVMBuildMul(w->builder, step, ir_i64(w->ir, STEPS_AHEAD), "");
}

/* A tile's step may pass over the data of many other blocks, so it does not tell the tile's size. */
static LLVMValueRef blocks_ahead(Widener *w, LLVMValueRef step) {
    if (w->rows > 1)
        return some_steps(w, step);
    return LLVMBuildSelect(w->builder, is_below(w, step, ir_i64(w->ir, LARGE_BLOCK_BYTES)), some_steps(w, step), step,
                           "");
}

/* A loop that stays within its block's own row may end, or get there, too soon. So it fetches the next block's row.
 * Unrolled, its step may be longer than that row. */
static LLVMValueRef build_distance(Widener *w, Recurrence in_loop, Recurrence in_grid) {
    if (!in_loop.constant)
        return blocks_ahead(w, build_step(w, in_grid));
    LLVMValueRef iteration = build_step(w, in_loop);
    if (!in_grid.constant)
        return some_steps(w, iteration);
    LLVMValueRef block = build_step(w, in_grid);
    LLVMValueRef is_row =
        both(w, is_below(w, iteration, some_steps(w, block)), is_below(w, block, ir_i64(w->ir, HUGE_BLOCK_BYTES)));
    return LLVMBuildSelect(w->builder, is_row, blocks_ahead(w, block), some_steps(w, iteration), "");
}

static bool waits_in(const Widener *w, const Loop *loop) {
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        ir_each_inst(inst, w->analysis->cfg->nodes.items[i]->block)
            if (marker_of(inst) == MARKER_BARRIER)
                return true;
    }
    return false;
}

/* Such a loop has only a few iterations for each gang. */
static bool only_fills_tile(const Widener *w, const Loop *loop) {
    bool fills = false;
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        ir_each_inst(inst, w->analysis->cfg->nodes.items[i]->block) {
            bool is_access = LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst);
            bool is_shared = is_access && ir_memory_of(w->ir, inst) == IR_MEMORY_SHARED;
            if (is_shared && LLVMIsALoadInst(inst))
                return false;
            fills |= is_shared;
        }
    }
    return fills && !waits_in(w, loop);
}

/* The loop along which to look ahead, or NULL for the grid. */
static const Loop *leading_loop(const Widener *w, LLVMValueRef access) {
    const Loop *inner = cfg_node_of(w->analysis->cfg, access)->loop, *loop = inner;
    while (loop && only_fills_tile(w, loop))
        loop = loop->parent;
    return loop == inner || recurrence_of(w->analysis, ir_pointer_of(access), loop).is_unknown ? inner : loop;
}

/* NULL if nothing is to be prefetched. */
static LLVMValueRef find_distance(Widener *w, LLVMValueRef access, const Loop *loop) {
    LLVMValueRef pointer = ir_pointer_of(access);
    Recurrence in_loop = loop ? recurrence_of(w->analysis, pointer, loop) : (Recurrence){0};
    if (loop && is_short(in_loop))
        return NULL;
    Recurrence in_grid = recurrence_of(w->analysis, pointer, NULL);
    return (loop || in_grid.constant) && is_first_of_run(w, access) ? build_distance(w, in_loop, in_grid) : NULL;
}

void prefetch_ahead(Widener *w, LLVMValueRef access) {
    LLVMValueRef pointer = ir_pointer_of(access);
    Shape shape = shape_of(w->analysis, pointer);
    if (!may_prefetch(w, access) || (shape.kind == SHAPE_AFFINE && !shape.stride))
        return;
    const Pattern *pattern = pattern_of(w->analysis, pointer);
    /* A matrix product ends with dozens of such stores, and each class takes instructions to find. */
    if (pattern && pattern->classes > FEW_CLASSES && LLVMIsAStoreInst(access))
        return;
    unsigned lanes[MAX_LANES], count = pattern ? choose_lanes(pattern, lanes) : 0;
    const Loop *loop = count ? leading_loop(w, access) : NULL;
    LLVMValueRef distance = count ? find_distance(w, access, loop) : NULL;
    for (unsigned i = 0; distance && i < count; i++)
        prefetch(w->ir, ir_offset(w->ir, lane_of_pattern(w, pointer, lanes[i]), distance));
    /* A tile's row may end in one more line, which the next block would ask for too late. */
    bool walks_tiles = distance && loop && shape.kind == SHAPE_AFFINE && (w->rows > 1 || waits_in(w, loop));
    for (unsigned row = 1; walks_tiles && row <= w->rows; row++)
        prefetch(w->ir, ir_offset(w->ir, lane_of_pattern(w, pointer, row * w->row_lanes - 1), distance));
}

static LLVMValueRef address_of_lane(const Scattered *s, LLVMValueRef indices, unsigned lane) {
    LLVMValueRef index = LLVMBuildExtractElement(s->w->builder, indices, ir_i32(s->w->ir, lane), "");
    return address_at(s, LLVMBuildFreeze(s->w->builder, index, ""));
}

void prefetch_rows(const Access *access, const Scattered *lanes, LLVMValueRef indices) {
    Widener *w = access->w;
    if (!may_prefetch(w, access->inst) || pattern_of(w->analysis, access->pointer))
        return;
    LLVMValueRef distance = find_distance(w, access->inst, leading_loop(w, access->inst));
    for (unsigned row = 0; distance && row < w->rows; row++) {
        LLVMValueRef first = ir_offset(w->ir, address_of_lane(lanes, indices, row * w->row_lanes), distance);
        for (size_t offset = 0; offset < access->size * w->row_lanes; offset += LINE_BYTES)
            prefetch(w->ir, field_address(w->ir, first, offset));
        prefetch(w->ir, ir_offset(w->ir, address_of_lane(lanes, indices, (row + 1) * w->row_lanes - 1), distance));
    }
}

void prefetch_walk(Widener *w, LLVMValueRef load) {
    const Loop *loop = cfg_node_of(w->analysis->cfg, load)->loop;
    if (w->width > 1 || !loop || !may_prefetch(w, load))
        return;
    Recurrence recurrence = recurrence_of(w->analysis, ir_pointer_of(load), loop);
    if (is_short(recurrence) && (int64_t)recurrence.constant >= MIN_WALK_STEP && is_first_of_run(w, load))
        prefetch(w->ir, field_address(w->ir, base_of(w, ir_pointer_of(load), 0), WALK_AHEAD_BYTES));
}
