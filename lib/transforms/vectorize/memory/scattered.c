/* Chooses the code for an access whose addresses have no shape that is of use. A hot one gets all of this:
 *
 *     if (each row is one run)                           a plain vector access
 *     else if (lanes seem near, and are in a few runs)   a masked access for each run
 *     else                                               an instruction, scalar code or a routine for all lanes
 *
 * In the steps of a network on shared memory, strips take the place of the few runs.
 * The first test is only for addresses that come from thread ids. Those that come from data seldom pass it. */
#include "transforms/vectorize/memory/scattered.h"

#include "transforms/analysis/patterns.h"

#include <stdio.h>

enum { MAX_ADDRESS_DEPTH = 8, MAX_VISITS = 64, MAX_HELPER_NAME = 32 };

/* What makes the lanes' addresses differ. */
typedef enum Origin {
    ORIGIN_IDS,
    ORIGIN_DATA,
    ORIGIN_SEARCH, /* Data, on which each lane goes its own way through a loop. */
} Origin;

typedef struct Site {
    const Access *access;
    Addresses addresses;
    Scattered lanes;
    LLVMValueRef values; /* NULL for a load. */
    Origin origin;
    bool is_hot;
} Site;

/* Speculation on an index that was combined with a run-time mask fails in each short step of a sorting network. */
static bool often_fails(const Widener *w, LLVMValueRef value, unsigned depth) {
    Shape shape = shape_of(w->analysis, value);
    if (!shape.speculated || !is_pure(value) || depth == MAX_ADDRESS_DEPTH)
        return false;
    for (unsigned i = 0; i < count_inputs(value); i++)
        if (often_fails(w, LLVMGetOperand(value, i), depth + 1))
            return true;
    return shape.check == CHECK_LANES && LLVMIsABinaryOperator(value);
}

/* Not just a way out for a speculation that rarely fails. */
static bool is_common(const Access *access) {
    Widener *w = access->w;
    return w->scope == w->main_scope || often_fails(w, access->pointer, 0);
}

static Origin origin_of(Widener *w, LLVMValueRef value, Map *seen) {
    if (shape_of(w->analysis, value).kind == SHAPE_AFFINE || map_get(seen, value))
        return ORIGIN_IDS;
    if (seen->table.count == MAX_VISITS || !(is_pure(value) || LLVMIsAPHINode(value)))
        return ORIGIN_DATA;
    map_put(w->arena, seen, value, value);
    Origin origin = ORIGIN_IDS;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
        Origin other = origin_of(w, LLVMGetOperand(value, i), seen);
        origin = other > origin ? other : origin;
    }
    bool is_carried = LLVMIsAPHINode(value) && node_is_header(cfg_node_of(w->analysis->cfg, value));
    return origin == ORIGIN_DATA && is_carried ? ORIGIN_SEARCH : origin;
}

static bool may_have_runs(const Site *site) {
    const Access *access = site->access;
    const Pattern *pattern = pattern_of(access->w->analysis, access->pointer);
    bool is_known = access->shape.kind == SHAPE_AFFINE ? !is_whole(access) : pattern && pattern->classes == 1;
    return !is_known && run_step(&site->lanes) && !LLVMGetVolatile(access->inst);
}

static bool uses_instruction(const Site *site) {
    const Access *access = site->access;
    unsigned way = site->values ? 0 : access->w->choices.of[CHOOSE_GATHER];
    if (!way)
        return has_masked_instructions(access);
    return way == GATHER_BY_INSTRUCTION && access->w->target->has_gathers && access->fields == 1 &&
           access->size >= sizeof(uint32_t) && !LLVMGetVolatile(access->inst);
}

static Fields move_by_instruction(const Site *site) {
    const Access *access = site->access;
    Widener *w = access->w;
    LLVMValueRef pointers = pointer_vector(w, site->addresses), lanes = mask_to_vector(w, w->mask, w->width);
    if (!site->values) {
        LLVMValueRef args[] = {pointers, lanes, LLVMConstNull(vector_type(w, access->element))};
        return (Fields){{call_masked(access, "llvm.masked.gather", w->width, pointers, args)}};
    }
    call_masked(access, "llvm.masked.scatter", w->width, pointers, (LLVMValueRef[]){site->values, pointers, lanes});
    return (Fields){0};
}

static Fields move_apart(const Site *site, bool seeks_runs) {
    const Access *access = site->access;
    unsigned way = access->w->choices.of[CHOOSE_GATHER];
    if (uses_instruction(site))
        return move_by_instruction(site);
    if (!site->values)
        return gather_fields(access->w, site->addresses, access->element, access->fields,
                             way == GATHER_IN_LINE || (way != GATHER_BY_CALL && site->is_hot && is_common(access)));
    scatter_by_call(site->lanes, site->addresses.index, site->values, seeks_runs);
    return (Fields){0};
}

static Fields split_fields(const Access *access, LLVMValueRef groups) {
    Widener *w = access->w;
    Fields fields = {0};
    for (unsigned i = 0; i < access->fields; i++)
        fields.of[i] = LLVMBuildShuffleVector(w->builder, groups, groups,
                                              progression(w->ir->i32, i, access->fields, w->width), "");
    return fields;
}

static Fields move_rows(const Site *site, LLVMValueRef starts[MAX_ROWS]) {
    const Access *access = site->access;
    Widener *w = access->w;
    LLVMTypeRef type = LLVMVectorType(access->element, w->row_lanes * access->fields);
    LLVMValueRef rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < w->rows; row++)
        rows[row] =
            like_original(access, site->values ? LLVMBuildStore(w->builder, take_row(w, site->values, row), starts[row])
                                               : LLVMBuildLoad2(w->builder, type, starts[row], ""));
    return site->values ? (Fields){0} : split_fields(access, concatenate(w, rows, w->rows));
}

static Fields join(const Site *site, IrIf *branch, Fields first, Fields second) {
    Ir *ir = site->access->w->ir;
    ir_end_if(ir, branch);
    for (unsigned i = 0; !site->values && i < site->access->fields; i++)
        first.of[i] = ir_merge(ir, branch, first.of[i], second.of[i]);
    return first;
}

/* It goes through whole addresses, so it is worth a search for runs even once the budget is spent. */
static bool is_slowest_scatter(const Site *site) {
    const Access *access = site->access;
    return site->values && site->origin == ORIGIN_DATA && !site->addresses.base && access->w->favours_speed &&
           is_common(access) && ir_memory_of(access->w->ir, access->inst) == IR_MEMORY_GLOBAL;
}

static Fields move_strips(const Site *site, Spread spread) {
    Ir *ir = site->access->w->ir;
    IrIf branch = ir_if(ir, ir_int(ir->i1, true), ODDS_LIKELY);
    Fields near = {0};
    if (site->values)
        store_strips(&site->lanes, spread, site->addresses.index, site->values, branch.second);
    else
        near = split_fields(site->access, load_strips(&site->lanes, spread, site->addresses.index, branch.second));
    ir_else(ir, &branch);
    return join(site, &branch, near, move_apart(site, false));
}

static Fields move_runs(const Site *site) {
    Widener *w = site->access->w;
    Spread spread = site->is_hot && site->origin == ORIGIN_IDS ? spread_of(site->access, &site->lanes) : SPREAD_UNKNOWN;
    if (spread)
        return move_strips(site, spread);
    bool has_masks = w->target->has_mask_registers && site->access->fields == 1;
    if (!has_masks || !(site->is_hot || is_slowest_scatter(site)))
        return move_apart(site, true);
    IrIf branch = ir_if(w->ir, seem_near(&site->lanes, site->addresses.index), ODDS_EVEN);
    Fields near = {0};
    if (site->values)
        store_runs(&site->lanes, site->addresses.index, site->values, branch.second);
    else
        near.of[0] = load_runs(&site->lanes, site->addresses.index, branch.second);
    ir_else(w->ir, &branch);
    return join(site, &branch, near, move_apart(site, false));
}

static Fields move(const Site *site) {
    const Access *access = site->access;
    Widener *w = access->w;
    if (site->origin == ORIGIN_SEARCH || !may_have_runs(site))
        return move_apart(site, false);
    if (site->origin != ORIGIN_IDS || access->shape.kind == SHAPE_AFFINE || !is_common(access))
        return move_runs(site);
    prefetch_rows(access, &site->lanes, site->addresses.index);
    LLVMValueRef starts[MAX_ROWS];
    IrIf branch = ir_if(w->ir, rows_are_runs(&site->lanes, site->addresses.index, starts), ODDS_EVEN);
    Fields whole = move_rows(site, starts);
    ir_else(w->ir, &branch);
    return join(site, &branch, whole, move_runs(site));
}

static Site site_of(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    Addresses addresses = addresses_of(w, access->pointer);
    Map seen = {0};
    /* Where a speculation fails, at the edge of a grid, the lanes are still in runs. */
    bool may_gain = (is_common(access) || w->target->has_mask_registers) && !LLVMGetVolatile(access->inst);
    return (Site){.access = access,
                  .addresses = addresses,
                  .lanes = describe_scattered(w, addresses, access->element, access->fields),
                  .values = values,
                  .origin = origin_of(w, access->pointer, &seen),
                  .is_hot = may_gain && may_expand(w)};
}

Fields gather(const Access *access) {
    Site site = site_of(access, NULL);
    return move(&site);
}

void scatter(const Access *access, LLVMValueRef values) {
    Site site = site_of(access, values);
    move(&site);
}

LLVMValueRef call_sized_helper(const Access *access, const char *stem, LLVMValueRef *args) {
    char name[MAX_HELPER_NAME];
    snprintf(name, sizeof name, "%s%zu", stem, 8 * access->size);
    return call_helper(access->w->ir, name, args);
}
