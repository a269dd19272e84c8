/* Multiplies panels, with the sums in the very lanes that C has them in.
 *
 * A register of sums has four lanes for each of a few rows, and either the even or the odd columns. For each k it takes
 * one multiplication:
 *
 *     sums  [c00 c02 c04 c06  c10 c12 c14 c16 ...]
 *     +=    [a0k a0k a0k a0k  a1k a1k a1k a1k ...]    one of A's four lanes for each row, copied to the others
 *     *     [bk0 bk2 bk4 bk6  bk0 bk2 bk4 bk6 ...]    a load that repeats four words
 *
 * Half of the registers hold sums, so each shuffle of A and each load of B serves several multiplications. The products
 * are summed in the order of k, and C is added last, as in the thread tier. */
#include "transforms/vectorize/matrix/tiles.h"

enum { PARAM_A, PARAM_B }; /* The routine's own. */
enum { MAX_SUMS = 16, MAX_WORDS = 16 };

/* The sums that are in registers at one time. */
typedef struct Block {
    Widener *w;
    const MatrixOperation *op;
    Words words;
    LLVMValueRef memory;    /* That the sums pass through, if any. */
    unsigned lanes;         /* Of a register. */
    unsigned rows, columns; /* In registers. */
    LLVMValueRef first;     /* Its first lane, of those that all the rows have. */
    LLVMValueRef sums[MAX_SUMS];
} Block;

static LLVMValueRef word_address(const Block *block, LLVMValueRef memory, LLVMValueRef index, unsigned offset) {
    Ir *ir = block->w->ir;
    LLVMValueRef start = LLVMBuildGEP2(ir->builder, block->words.type, memory, &index, 1, "");
    return field_address(ir, start, offset * ir_size_of(ir, block->words.type));
}

static LLVMValueRef times(const Block *block, LLVMValueRef index, unsigned factor) {
    return LLVMBuildMul(block->w->builder, index, ir_i64(block->w->ir, factor), "");
}

static unsigned lanes_of_all_rows(const Block *block) {
    return block->op->a.lines * LANES_PER_LINE;
}

static LLVMTypeRef register_type(const Block *block) {
    return LLVMVectorType(block->words.type, block->lanes);
}

static LLVMValueRef sum_address(const Block *block, unsigned index) {
    Ir *ir = block->w->ir;
    unsigned column = index % block->columns, lane = index / block->columns * block->lanes;
    unsigned tile = (column / SHARE_OF_SUMS * lanes_of_all_rows(block) + lane) / OCELOT_WARP_SIZE;
    LLVMValueRef size = ir_i64(ir, OCELOT_WARP_SIZE);
    LLVMValueRef vector =
        LLVMBuildAdd(ir->builder, times(block, LLVMBuildUDiv(ir->builder, block->first, size, ""), SHARE_OF_SUMS),
                     ir_i64(ir, tile * SHARE_OF_SUMS + column % SHARE_OF_SUMS), "");
    LLVMValueRef start = block->memory ? word_address(block, block->memory, times(block, vector, OCELOT_WARP_SIZE), 0)
                                       : slot_at(block->w, vector);
    return word_address(block, start, LLVMBuildURem(ir->builder, block->first, size, ""), lane % OCELOT_WARP_SIZE);
}

static LLVMValueRef load_a(const Block *block, LLVMValueRef tile, unsigned part, unsigned holder, unsigned row) {
    unsigned lanes = lanes_of_all_rows(block), order[MAX_WORDS];
    for (unsigned i = 0; i < block->lanes; i++)
        order[i] = i - i % LANES_PER_LINE + holder;
    LLVMValueRef index =
        LLVMBuildAdd(block->w->builder, times(block, tile, block->words.parts * lanes), block->first, "");
    LLVMValueRef address = word_address(block, own_param(block->w, PARAM_A), index, part * lanes + row * block->lanes);
    return reorder(block->w, load_aligned(block->w, register_type(block), address), order, block->lanes);
}

static LLVMValueRef load_b(const Block *block, LLVMValueRef tile, unsigned part, unsigned holder, unsigned column) {
    unsigned order[MAX_WORDS];
    for (unsigned i = 0; i < block->lanes; i++)
        order[i] = i % LANES_PER_LINE;
    LLVMValueRef address =
        word_address(block, own_param(block->w, PARAM_B + column / SHARE_OF_SUMS),
                     times(block, tile, block->words.parts * OCELOT_WARP_SIZE),
                     part * OCELOT_WARP_SIZE + holder * TILE_LINES + column % SHARE_OF_SUMS * LANES_PER_LINE);
    return reorder(block->w, load_aligned(block->w, LLVMVectorType(block->words.type, LANES_PER_LINE), address), order,
                   block->lanes);
}

/* For the words that are one part of what one of each line's four lanes holds. */
static void multiply_words(Block *block, LLVMValueRef tile, unsigned part, unsigned holder) {
    LLVMValueRef b[MAX_PANELS * SHARE_OF_SUMS] = {0}, *sum = block->sums;
    for (unsigned column = 0; column < block->columns; column++)
        b[column] = load_b(block, tile, part, holder, column);
    for (unsigned row = 0; row < block->rows; row++) {
        LLVMValueRef a = load_a(block, tile, part, holder, row);
        for (unsigned column = 0; column < block->columns; column++, sum++)
            *sum = add_products(block->w, block->words, *sum, a, b[column]);
    }
}

static void count_up(Ir *ir, LLVMValueRef variable, unsigned step, unsigned end) {
    LLVMValueRef next = LLVMBuildAdd(ir->builder, variable, ir_i64(ir, step), "");
    ir_while(ir, variable, next,
             step < end ? LLVMBuildICmp(ir->builder, LLVMIntNE, next, ir_i64(ir, end), "") : ir_int(ir->i1, false));
}

static unsigned count_tiles(const Block *block) {
    return block->op->a.length / tile_length(&block->op->a);
}

static LLVMValueRef first_sums(const Block *block, unsigned index) {
    if (block->words.kind == WORD_DOUBLE)
        return load_aligned(block->w, register_type(block), sum_address(block, index));
    if (block->words.flips_a)
        return load_b(block, ir_i64(block->w->ir, count_tiles(block)), 0, 0, index % block->columns);
    return LLVMConstNull(LLVMVectorType(block->words.sum_type, block->lanes));
}

static void store_sums(const Block *block, unsigned index) {
    Widener *w = block->w;
    LLVMValueRef sums = block->sums[index], address = sum_address(block, index);
    if (!block->memory) {
        LLVMValueRef c = load_aligned(w, LLVMTypeOf(sums), address);
        sums = block->op->saturates
                   ? ir_intrinsic(w->ir, "llvm.sadd.sat", LLVMTypeOf(c), (LLVMValueRef[]){c, sums})
                   : LLVMBuildBinOp(w->builder, block->op->c.exponent_bits ? LLVMFAdd : LLVMAdd, c, sums, "");
    }
    store_aligned(w, sums, address);
}

static void multiply_block(Block *block) {
    Widener *w = block->w;
    Ir *ir = w->ir;
    unsigned count = block->rows * block->columns;
    LLVMValueRef phis[MAX_SUMS] = {0};
    for (unsigned i = 0; i < count; i++)
        block->sums[i] = first_sums(block, i);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(w->builder);
    LLVMValueRef tile = ir_do(ir, ir_i64(ir, 0));
    for (unsigned i = 0; i < count; i++) {
        phis[i] = LLVMBuildPhi(w->builder, LLVMTypeOf(block->sums[i]), "sum");
        LLVMAddIncoming(phis[i], &block->sums[i], &before, 1);
        block->sums[i] = phis[i];
    }
    for (unsigned holder = 0; holder < LANES_PER_LINE; holder++)
        for (unsigned part = 0; part < block->words.parts; part++)
            multiply_words(block, tile, part, holder);
    for (unsigned i = 0; i < count; i++)
        LLVMAddIncoming(phis[i], &block->sums[i], (LLVMBasicBlockRef[]){LLVMGetInsertBlock(w->builder)}, 1);
    count_up(ir, tile, 1, count_tiles(block));
    for (unsigned i = 0; i < count; i++)
        store_sums(block, i);
}

static void multiply_blocks(Words words, void *data) {
    Block *block = data;
    Ir *ir = block->w->ir;
    const TargetInfo *target = block->w->target;
    block->words = words;
    block->lanes = target->vector_bits / 8 / (unsigned)ir_size_of(ir, words.type);
    unsigned all_rows = lanes_of_all_rows(block) / block->lanes, room = target->vector_registers / 2 / block->columns;
    block->rows = all_rows < room ? all_rows : room;
    block->first = ir_do(ir, ir_i64(ir, 0));
    multiply_block(block);
    count_up(ir, block->first, block->rows * block->lanes, lanes_of_all_rows(block));
}

LLVMValueRef multiplying_routine(Widener *w, const MatrixCall *call, unsigned panels) {
    const MatrixOperation *op = &call->op;
    Routine routine;
    if (!begin_matrix_routine(w, &routine, call, panels == 1 ? "multiply" : "multiply_two", panels == 1 ? "pp" : "ppp"))
        return routine.function;
    Block block = {w, op, .columns = panels * SHARE_OF_SUMS};
    unsigned tiles = panels * op->c.lines / TILE_LINES;
    if (op->c.bits != 32 || op->d.bits != 32) {
        uint64_t count = (uint64_t)tiles * SHARE_OF_SUMS * OCELOT_WARP_SIZE;
        block.memory = ir_alloca(w->ir, LLVMArrayType2(plain_words(w, op).sum_type, count), "sums");
        LLVMSetAlignment(block.memory, VECTOR_ALIGNMENT);
    }
    for (unsigned tile = 0; op->c.bits == 64 && tile < tiles; tile++)
        start_sums(w, op, block.memory, tile);
    for_each_kind_of_words(w, op, multiply_blocks, &block);
    for (unsigned tile = 0; block.memory && tile < tiles; tile++)
        finish_sums(w, op, block.memory, tile);
    return end_routine(w, &routine);
}
