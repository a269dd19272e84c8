/* Programs give each thread a place of its own, so where they compute
 *
 *     tile[threadIdx.y][threadIdx.x]    or    blockIdx.x * 16 + threadIdx.x
 *
 * the constant step from one row or block to the next bounds the width of the block. */
#include "transforms/analysis/block_shapes.h"

#include "transforms/serialize/context.h"

typedef enum Term { TERM_COLUMN, TERM_ROW, TERM_BLOCK, TERMS } Term;

/* The constant factors with which tid.x, tid.y and ctaid.x enter a sum. Its other terms are ignored. */
typedef struct Factors {
    uint64_t of[TERMS];
} Factors;

static Factors factors_of(const Map *known, LLVMValueRef value, uint64_t scale) {
    const Factors *found = map_get(known, value);
    Factors factors = {0};
    for (unsigned i = 0; found && i < TERMS; i++)
        factors.of[i] = found->of[i] * scale;
    return factors;
}

static Factors find_factors(const Map *known, LLVMValueRef inst) {
    static const unsigned specials[TERMS] = {SPECIAL_TID, SPECIAL_TID + 1, SPECIAL_CTAID};
    Factors factors = {0};
    int64_t constant;
    switch (ir_opcode(inst)) {
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc: return factors_of(known, LLVMGetOperand(inst, 0), 1);
    case LLVMMul:
    case LLVMShl:
        if (!ir_is_int(LLVMGetOperand(inst, 1), &constant))
            return factors;
        return factors_of(known, LLVMGetOperand(inst, 0),
                          ir_opcode(inst) == LLVMMul ? (uint64_t)constant : 1ULL << (constant & 63));
    case LLVMAdd:
        factors = factors_of(known, LLVMGetOperand(inst, 0), 1);
        for (unsigned i = 0; i < TERMS; i++)
            factors.of[i] += factors_of(known, LLVMGetOperand(inst, 1), 1).of[i];
        return factors;
    default:
        for (unsigned i = 0; marker_of(inst) == MARKER_SPECIAL && i < TERMS; i++)
            factors.of[i] = special_of(inst) == specials[i];
        return factors;
    }
}

unsigned guess_block_width(Arena *arena, const Cfg *cfg, unsigned least) {
    Map known = {0};
    uint64_t width = UINT32_MAX;
    vec_each(node, &cfg->nodes) {
        ir_each_inst(inst, (*node)->block) {
            Factors factors = find_factors(&known, inst);
            uint64_t column = factors.of[TERM_COLUMN];
            if (column || factors.of[TERM_ROW] || factors.of[TERM_BLOCK])
                map_put(arena, &known, inst, arena_copy(arena, &factors, sizeof factors));
            for (Term term = TERM_ROW; column && term < TERMS; term++)
                if (factors.of[term] / column >= least && factors.of[term] / column < width)
                    width = factors.of[term] / column;
        }
    }
    return width <= OCELOT_MAX_BLOCK_THREADS ? (unsigned)width : 0;
}
