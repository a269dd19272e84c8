/* The bodies of the warp functions for matrices, which the thread tier runs. Gangs run them only for what
 * lib/transforms/vectorize/matrix has no code for. They are never widened, so they may use vectors. */
#include "ir/matrix.h"
#include "translate/builtins/formats.h"

#include <ocelot/abi.h>

enum { LINES = TILE_LINES, MAX_ELEMENTS = 1024, MAX_K = 128 };

typedef uint32_t (*Slots)[OCELOT_WARP_SIZE];
typedef float Row __attribute__((ext_vector_type(LINES)));

double builtin_fma_f64(double a, double b, double c, Rounding rounding);

/* Element `index` of those that a lane holds. */
INLINED static uint64_t get(Slots slots, const Fragment *f, uint32_t lane, uint32_t index) {
    uint32_t slot = f->slot + index * f->bits / 32, word = slots[slot][lane];
    if (f->bits == 64)
        return (uint64_t)slots[slot + 1][lane] << 32 | word;
    return word >> index * f->bits % 32 & ~0U >> (32 - f->bits);
}

INLINED static void set(Slots slots, const Fragment *f, uint32_t lane, uint32_t index, uint64_t value) {
    uint32_t slot = f->slot + index * f->bits / 32;
    __builtin_memcpy((char *)&slots[slot][lane] + index * f->bits % 32 / 8, &value, f->bits < 32 ? f->bits / 8 : 4);
    if (f->bits == 64)
        slots[slot + 1][lane] = (uint32_t)(value >> 32);
}

INLINED static uint32_t lane_at(const Fragment *f, uint32_t line, uint32_t position) {
    return line % LINES * LANES_PER_LINE + position / lane_share(f) % LANES_PER_LINE;
}

INLINED static uint32_t index_at(const Fragment *f, uint32_t line, uint32_t position) {
    return tile_at(f, line, position) * lane_share(f) + position % lane_share(f);
}

INLINED static uint64_t element(Slots slots, const Fragment *f, uint32_t line, uint32_t position) {
    return get(slots, f, lane_at(f, line, position), index_at(f, line, position));
}

INLINED static void set_element(Slots slots, const Fragment *f, uint32_t line, uint32_t position, uint64_t value) {
    set(slots, f, lane_at(f, line, position), index_at(f, line, position), value);
}

/* Integers too: no sum of their products reaches 2^24. A 32-bit factor is a tf32, whose low bits do not count. */
INLINED static float to_float(const Fragment *f, uint32_t bits) {
    uint32_t sign = (uint32_t)((uint64_t)f->is_signed << (f->bits - 1));
    if (!f->exponent_bits)
        return (float)(int32_t)((bits ^ sign) - sign);
    if (f->bits == 32)
        return f32_from(f->slot == SLOT_C ? bits : bits >> 13 << 13);
    return decode(bits, f->exponent_bits, f->bits - 1 - f->exponent_bits);
}

/* D's element from C's and the sum of the products. */
INLINED static uint32_t accumulate(const MatrixOperation *op, uint32_t c, float sum) {
    if (!op->d.exponent_bits)
        return (uint32_t)(op->saturates ? __builtin_elementwise_add_sat((int32_t)c, (int32_t)sum)
                                        : (int32_t)c + (int32_t)sum);
    float d = to_float(&op->c, c) + sum;
    return op->d.bits == 32 ? f32_bits(d)
                            : encode(d, op->d.exponent_bits, 15 - op->d.exponent_bits, ROUND_NEAREST, false);
}

/* A factor's slots, read as one array, are its tiles in row order. */
INLINED static void unpack(float *tiles, Slots slots, const Fragment *f) {
    const void *packed = slots[f->slot];
    for (uint32_t i = 0; i < f->lines * f->length; i++) {
        uint32_t bits = f->bits == 32   ? ((const uint32_t *)packed)[i]
                        : f->bits == 16 ? ((const uint16_t *)packed)[i]
                        : f->bits == 8  ? ((const uint8_t *)packed)[i]
                                        : ((const uint8_t *)packed)[i / 2] >> i % 2 * 4 & 15;
        tiles[i] = to_float(f, bits);
    }
}

INLINED static const float *line_in(const float *tiles, const Fragment *f, uint32_t line, uint32_t position) {
    return tiles + (tile_at(f, line, position) * LINES + line % LINES) * tile_length(f) + position % tile_length(f);
}

/* The 8 by 8 sums at `row`, for the columns of B that are given. */
INLINED static void multiply_tile(Row sums[LINES], const float *a, const Fragment *f, uint32_t row, const Row *b) {
#pragma clang fp contract(fast)
    Row sum[LINES] = {0};
    for (uint32_t k = 0; k < f->length; k++) {
        const float *column = line_in(a, f, row, k);
#pragma clang loop unroll(full)
        for (uint32_t i = 0; i < LINES; i++)
            sum[i] += column[i * tile_length(f)] * b[k];
    }
    __builtin_memcpy(sums, sum, sizeof sum);
}

/* The column in which a sparse A's element belongs. Of each four units in a row two are stored, and two bits of
 * metadata give the place of each. A unit is 16 bits for the wider types and a byte for the others. */
INLINED static uint32_t dense_position(Slots slots, const Fragment *f, uint32_t row, uint32_t position) {
    bool is_wide = f->bits >= 16;
    uint32_t unit_bits = is_wide ? 16 : 8, unit = position * f->bits / unit_bits, half = row / LINES;
    uint32_t holders = f->length * f->bits / unit_bits / 8, holder = is_wide ? unit / 8 : unit / 16 * 2 + half;
    uint32_t lane = row % LINES * LANES_PER_LINE + (slots[SLOT_SELECTOR][0] * holders + holder) % LANES_PER_LINE;
    uint32_t place = slots[SLOT_METADATA][lane] >> 2 * (is_wide ? half * 8 + unit % 8 : unit % 16) & 3;
    return ((unit / 2 * 4 + place) * unit_bits + position * f->bits % unit_bits) / f->bits;
}

INLINED static void multiply_sparse_tile(Row sums[LINES], Slots slots, const float *a, const Fragment *f, uint32_t row,
                                         const Row *b) {
    for (uint32_t i = 0; i < LINES; i++) {
        sums[i] = 0;
        for (uint32_t k = 0; k < f->length; k++)
            sums[i] += *line_in(a, f, row + i, k) * b[dense_position(slots, f, row + i, k)];
    }
}

/* The analyzer does not know that the shapes agree, so that each array is filled before it is read. */
// NOLINTBEGIN(clang-analyzer-core.*)

/* `sums` is C's tiles in row order. All of C is read before D, whose elements may be wider, is written. */
INLINED static void finish(Slots slots, const MatrixOperation *op, const float *sums) {
    uint32_t count = op->c.lines * op->c.length / OCELOT_WARP_SIZE, d[LINES][OCELOT_WARP_SIZE];
    for (uint32_t index = 0; index < count; index++)
#pragma clang loop unroll(disable)
        for (uint32_t lane = 0; lane < OCELOT_WARP_SIZE; lane++)
            d[index][lane] = accumulate(op, (uint32_t)get(slots, &op->c, lane, index),
                                        sums[(index / 2 * OCELOT_WARP_SIZE + lane) * 2 + index % 2]);
    for (uint32_t slot = 0; slot < count * op->d.bits / 32; slot++)
        for (uint32_t lane = 0; lane < OCELOT_WARP_SIZE; lane++)
            slots[SLOT_C + slot][lane] =
                op->d.bits == 32 ? d[slot][lane] : d[2 * slot][lane] | d[2 * slot + 1][lane] << 16;
}

INLINED void builtin_mma(Slots slots, const MatrixOperation *op) {
    float a[MAX_ELEMENTS], b[MAX_ELEMENTS];
    Row columns[MAX_K], sums[OCELOT_WARP_SIZE];
    unpack(a, slots, &op->a);
    unpack(b, slots, &op->b);
    for (uint32_t column = 0; column < op->b.lines; column += LINES) {
        for (uint32_t k = 0; k < op->b.length; k++)
            for (uint32_t i = 0; i < LINES; i++)
                columns[k][i] = line_in(b, &op->b, column, k)[i * tile_length(&op->b)];
        for (uint32_t row = 0; row < op->a.lines; row += LINES) {
            Row *tile = &sums[tile_at(&op->c, row, column) * LINES];
            if (op->a.length < op->b.length)
                multiply_sparse_tile(tile, slots, a, &op->a, row, columns);
            else
                multiply_tile(tile, a, &op->a, row, columns);
        }
    }
    finish(slots, op, (const float *)sums);
}

// NOLINTEND(clang-analyzer-core.*)

INLINED void builtin_mma_f64(Slots slots, const MatrixOperation *op) {
    for (uint32_t row = 0; row < op->c.lines; row++) {
        for (uint32_t column = 0; column < op->c.length; column++) {
            double sum = f64_from(element(slots, &op->c, row, column));
            for (uint32_t k = 0; k < op->a.length; k++) {
                double a = f64_from(element(slots, &op->a, row, k)), b = f64_from(element(slots, &op->b, column, k));
                sum =
                    op->rounding == ROUND_NEAREST ? __builtin_fma(a, b, sum) : builtin_fma_f64(a, b, sum, op->rounding);
            }
            set_element(slots, &op->d, row, column, f64_bits(sum));
        }
    }
}

INLINED static uint32_t *word_at(Slots slots, const Fragment *f, uint32_t line, uint32_t position) {
    return &slots[f->slot + tile_at(f, line, position)][lane_at(f, line, position)];
}

INLINED void builtin_mma_bits(Slots slots, const MatrixOperation *op) {
    for (uint32_t row = 0; row < op->c.lines; row++) {
        for (uint32_t column = 0; column < op->c.length; column++) {
            uint64_t sum = element(slots, &op->c, row, column);
            for (uint32_t k = 0; k < op->a.length; k += 32) {
                uint32_t a = *word_at(slots, &op->a, row, k), b = *word_at(slots, &op->b, column, k);
                sum += (uint32_t)__builtin_popcount(op->uses_xor ? a ^ b : a & b);
            }
            set_element(slots, &op->d, row, column, sum);
        }
    }
}

/* mma.m8n8k4 on f16 is four products, each in lanes 4q to 4q + 3 and the four that are 16 higher. */

INLINED static uint32_t quad_lane(uint32_t quad, uint32_t member) {
    return member / 4 * 16 + quad * 4 + member % 4;
}

INLINED static float quad_factor(Slots slots, const Fragment *f, uint32_t quad, uint32_t line, uint32_t k) {
    uint32_t member = f->is_transposed ? line / 4 * 4 + k : line;
    return to_float(f, (uint32_t)get(slots, f, quad_lane(quad, member), f->is_transposed ? line % 4 : k));
}

INLINED static uint32_t quad_member(const Fragment *f, uint32_t row, uint32_t column) {
    return f->bits == 16 ? row : (row & 5) | (column & 2);
}

INLINED static uint32_t quad_index(const Fragment *f, uint32_t row, uint32_t column) {
    return f->bits == 16 ? column : (column & 5) | (row & 2);
}

INLINED void builtin_mma_quads(Slots slots, const MatrixOperation *op) {
    for (uint32_t quad = 0; quad < 4; quad++) {
        uint32_t d[LINES * LINES];
        for (uint32_t i = 0; i < LINES * LINES; i++) {
            uint32_t row = i / LINES, column = i % LINES, lane = quad_lane(quad, quad_member(&op->c, row, column));
            float sum = 0;
            for (uint32_t k = 0; k < 4; k++)
                sum += quad_factor(slots, &op->a, quad, row, k) * quad_factor(slots, &op->b, quad, column, k);
            d[i] = accumulate(op, (uint32_t)get(slots, &op->c, lane, quad_index(&op->c, row, column)), sum);
        }
        for (uint32_t i = 0; i < LINES * LINES; i++)
            set(slots, &op->d, quad_lane(quad, quad_member(&op->d, i / LINES, i % LINES)),
                quad_index(&op->d, i / LINES, i % LINES), d[i]);
    }
}

INLINED static char *address_in(Slots slots, uint32_t lane) {
    return (char *)((uint64_t)slots[SLOT_ADDRESS + 1][lane] << 32 | slots[SLOT_ADDRESS][lane]);
}

INLINED static void move(void *in_slots, void *in_memory, size_t size, bool is_store) {
    __builtin_memcpy(is_store ? in_memory : in_slots, is_store ? in_slots : in_memory, size);
}

/* A tile of 16-bit elements. */
INLINED static void transpose(uint32_t *words) {
    typedef uint16_t Tile __attribute__((vector_size(LINES * LINES * sizeof(uint16_t)), aligned(4)));
#define COLUMN(i) i, 8 + i, 16 + i, 24 + i, 32 + i, 40 + i, 48 + i, 56 + i
    Tile *tile = (Tile *)words;
    *tile = __builtin_shufflevector(*tile, *tile, COLUMN(0), COLUMN(1), COLUMN(2), COLUMN(3), COLUMN(4), COLUMN(5),
                                    COLUMN(6), COLUMN(7));
}

/* Much quicker than moving the elements one by one. */
INLINED static void load_transposed_tiles(Slots slots, const Fragment *f) {
    const uint16_t *memory = (const uint16_t *)address_in(slots, 0);
    int64_t stride = (int32_t)slots[SLOT_STRIDE][0];
    for (uint32_t line = 0; line < f->lines; line += LINES) {
        for (uint32_t position = 0; position < f->length; position += LINES) {
            uint32_t *tile = word_at(slots, f, line, position);
            for (uint32_t i = 0; i < LINES; i++)
                __builtin_memcpy(tile + i * LANES_PER_LINE, memory + (position + i) * stride + line,
                                 LINES * sizeof *memory);
            transpose(tile);
        }
    }
}

INLINED static void move_fragment(Slots slots, const Fragment *f, bool is_store) {
    char *memory = address_in(slots, 0);
    int64_t stride = (int32_t)slots[SLOT_STRIDE][0];
    bool moves_lines = !f->is_transposed && lane_share(f) * f->bits == 32;
    for (uint32_t line = 0; line < f->lines; line++) {
        for (uint32_t position = 0; position < f->length; position += moves_lines ? tile_length(f) : 1) {
            char *place =
                memory + (f->is_transposed ? position * stride + line : line * stride + position) * f->bits / 8;
            if (moves_lines) {
                move(word_at(slots, f, line, position), place, LANES_PER_LINE * sizeof(uint32_t), is_store);
                continue;
            }
            uint64_t value = is_store ? element(slots, f, line, position) : 0;
            move(&value, place, f->bits / 8, is_store);
            if (!is_store)
                set_element(slots, f, line, position, value);
        }
    }
}

INLINED void builtin_load_fragment(Slots slots, const MatrixOperation *op) {
    if (op->d.is_transposed && op->d.bits == 16)
        load_transposed_tiles(slots, &op->d);
    else
        move_fragment(slots, &op->d, false);
}

INLINED void builtin_store_fragment(Slots slots, const MatrixOperation *op) {
    move_fragment(slots, &op->d, true);
}

INLINED void builtin_transpose(Slots slots, const MatrixOperation *op) {
    for (uint32_t i = 0; op->d.is_transposed && i < op->d.lines / LINES; i++)
        transpose(slots[op->d.slot + i]);
}

INLINED static void move_lines(Slots slots, const Fragment *f, bool is_store) {
    for (uint32_t line = 0; line < f->lines; line++)
        move(word_at(slots, f, line, 0), address_in(slots, line), LANES_PER_LINE * sizeof(uint32_t), is_store);
}

INLINED void builtin_load_lines(Slots slots, const MatrixOperation *op) {
    move_lines(slots, &op->d, false);
    builtin_transpose(slots, op);
}

INLINED void builtin_store_lines(Slots slots, const MatrixOperation *op) {
    builtin_transpose(slots, op);
    move_lines(slots, &op->d, true);
}
