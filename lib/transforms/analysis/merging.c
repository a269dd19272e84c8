/* Finds kernels that do not care where one block ends and the next begins. They share nothing within a block, and use
 * tid.x and ctaid.x only in sums such as
 *
 *     ctaid.x * ntid.x + tid.x
 *
 * which stay the same if a thread is counted to the block before its own, with a tid.x that is larger by ntid.x. A
 * value's drift is how much that changes it. Nothing but more sums may use a value that drifts. */
#include "transforms/analysis/merging.h"

#include "ir/cfg.h"
#include "transforms/analysis/effects.h"
#include "transforms/serialize/context.h"

enum { MAX_CALL_DEPTH = 4 };

/* constant + widths * ntid.x */
typedef struct Drift {
    uint64_t constant, widths;
} Drift;

typedef struct Finder {
    Arena arena;
    Map drifts;
    Merging merging;
    bool reads_thread, reads_block;
} Finder;

/* Also through the extension of a register, which cannot have wrapped. */
static bool is_special(LLVMValueRef value, unsigned special) {
    if (ir_opcode(value) == LLVMZExt || ir_opcode(value) == LLVMSExt)
        value = LLVMGetOperand(value, 0);
    return marker_of(value) == MARKER_SPECIAL && special_of(value) == special;
}

static bool ignores_block(LLVMValueRef function, unsigned depth);

/* Of the special registers, the kernel's own are judged by their drift. */
static bool call_ignores_block(LLVMValueRef inst, unsigned depth) {
    if (is_device_call(inst))
        return ir_callee(inst) && depth < MAX_CALL_DEPTH && ignores_block(ir_callee(inst), depth + 1);
    switch (marker_of(inst)) {
    case MARKER_SPECIAL: return depth == 0 && special_of(inst) != SPECIAL_THREAD_INDEX;
    case MARKER_NONE:
    case MARKER_IS_LOCAL:
    case MARKER_TEXTURE:
    case MARKER_SURFACE:
    case MARKER_SURFACE_STORE:
    case MARKER_IMAGE_QUERY: return true;
    default: return false;
    }
}

static bool ignores_block(LLVMValueRef function, unsigned depth) {
    ir_each_inst_in_function(inst, function) {
        if (!call_ignores_block(inst, depth))
            return false;
    }
    return true;
}

static Drift drift_of(const Finder *finder, LLVMValueRef value, uint64_t scale) {
    const Drift *drift = map_get(&finder->drifts, value);
    return drift ? (Drift){drift->constant * scale, drift->widths * scale} : (Drift){0};
}

/* A drift may vanish for one size of block, as in `ctaid.x * 16 + tid.x`. */
static void demand_no_drift(Finder *finder, LLVMValueRef value) {
    Drift drift = drift_of(finder, value, 1);
    if (!drift.constant && !drift.widths)
        return;
    Merging *merging = &finder->merging;
    uint64_t width = merging->block_x ?: drift.widths ? (0 - drift.constant) / drift.widths : 0;
    if (width && width <= OCELOT_MAX_BLOCK_THREADS && drift.constant + drift.widths * width == 0)
        merging->block_x = (uint16_t)width;
    else
        merging->kind = OCELOT_MERGES_NEVER;
}

/* A tile takes ntid.x for a multiple of its width. In merged blocks only these products are. */
static void check_use_of_width(Finder *finder, LLVMValueRef inst, unsigned side) {
    LLVMValueRef other = ir_opcode(inst) == LLVMMul ? LLVMGetOperand(inst, !side) : NULL;
    if (is_special(inst, SPECIAL_NTID) || (other && is_special(other, SPECIAL_CTAID)))
        return;
    bool is_grid_size = other && is_special(other, SPECIAL_NCTAID);
    finder->merging.kind = is_grid_size && finder->merging.kind ? OCELOT_MERGES_EVENLY : OCELOT_MERGES_NEVER;
}

static Drift find_drift(Finder *finder, LLVMValueRef inst) {
    if (is_special(inst, SPECIAL_TID))
        return (Drift){.widths = 1};
    if (is_special(inst, SPECIAL_CTAID))
        return (Drift){.constant = UINT64_MAX};
    LLVMOpcode opcode = ir_opcode(inst);
    if (opcode == LLVMAdd || opcode == LLVMSub) {
        Drift a = drift_of(finder, LLVMGetOperand(inst, 0), 1);
        Drift b = drift_of(finder, LLVMGetOperand(inst, 1), opcode == LLVMAdd ? 1 : UINT64_MAX);
        return (Drift){a.constant + b.constant, a.widths + b.widths};
    }
    int64_t factor;
    if (opcode == LLVMShl && ir_is_int(LLVMGetOperand(inst, 1), &factor) && (uint64_t)factor < 32)
        return drift_of(finder, LLVMGetOperand(inst, 0), 1ULL << factor);
    for (unsigned side = 0; opcode == LLVMMul && side < 2; side++) {
        LLVMValueRef value = LLVMGetOperand(inst, side), other = LLVMGetOperand(inst, !side);
        if (ir_is_int(other, &factor))
            return drift_of(finder, value, (uint64_t)factor);
        if (is_special(value, SPECIAL_CTAID) && is_special(other, SPECIAL_NTID))
            return (Drift){.widths = UINT64_MAX};
    }
    for (unsigned i = 0; opcode != LLVMPHI && i < (unsigned)LLVMGetNumOperands(inst); i++)
        demand_no_drift(finder, LLVMGetOperand(inst, i));
    return (Drift){0};
}

static void visit(Finder *finder, LLVMValueRef inst) {
    Drift drift = find_drift(finder, inst);
    if (drift.constant || drift.widths)
        map_put(&finder->arena, &finder->drifts, inst, arena_copy(&finder->arena, &drift, sizeof drift));
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        if (is_special(LLVMGetOperand(inst, i), SPECIAL_NTID))
            check_use_of_width(finder, inst, i);
    finder->reads_thread |= marker_of(inst) == MARKER_SPECIAL && special_is_per_thread(special_of(inst));
    finder->reads_block |= is_special(inst, SPECIAL_CTAID);
}

Merging find_merging(LLVMValueRef kernel) {
    if (!ignores_block(kernel, 0))
        return (Merging){OCELOT_MERGES_NEVER};
    Finder finder = {.merging.kind = OCELOT_MERGES_FREELY};
    const Cfg *cfg = cfg_build(&finder.arena, kernel);
    vec_each(node, &cfg->nodes)
        ir_each_inst(inst, (*node)->block)
            visit(&finder, inst);
    vec_each(node, &cfg->nodes)
        ir_each_phi(phi, (*node)->block)
            for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
                demand_no_drift(&finder, LLVMGetIncomingValue(phi, i));
    arena_free(&finder.arena);
    if (!finder.reads_block)
        return (Merging){OCELOT_MERGES_NEVER};
    return finder.reads_thread ? finder.merging : (Merging){OCELOT_MERGES_THREADS, 1};
}

void add_thread_to_block_id(Ir *ir, LLVMValueRef kernel) {
    ir_each_inst_in_function(inst, kernel) {
        if (marker_of(inst) != MARKER_SPECIAL || special_of(inst) != SPECIAL_CTAID)
            continue;
        LLVMPositionBuilderBefore(ir->builder, inst);
        LLVMValueRef first = marker_special(ir, SPECIAL_CTAID);
        ir_replace(inst, LLVMBuildAdd(ir->builder, first, marker_special(ir, SPECIAL_TID), ""));
    }
}
