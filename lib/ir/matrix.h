/* What a matrix instruction does, as its warp function and the vectorizer both see it. Code that is built to bitcode
 * reads this too.
 *
 * A fragment is a list of tiles of 8 lines, which are the rows of A and C and the columns of B. Four neighbouring
 * lanes share a line. Each holds one register of it in A and B, and two elements in C. */
#ifndef OCELOT_IR_MATRIX_H
#define OCELOT_IR_MATRIX_H

#include <stdint.h>

/* On the marker that runs the warp function: a string with the bytes of its MatrixOperation. */
#define MATRIX_METADATA "ocelot.matrix"

enum { TILE_LINES = 8, LANES_PER_LINE = 4 };

/* The first slot of each operand. An f64 or an address takes two. D replaces C. */
enum { SLOT_A = 0, SLOT_B = 16, SLOT_C = 32, SLOT_ADDRESS = 40, SLOT_STRIDE = 42, SLOT_METADATA, SLOT_SELECTOR };

typedef struct Fragment {
    uint32_t slot;
    uint32_t lines, length;                  /* Of the matrix: M and K, N and K, or M and N. */
    uint32_t bits, exponent_bits, is_signed; /* Of an element. An integer has no exponent. */
    uint32_t is_transposed;                  /* Memory, or mma.m8n8k4's registers, hold it across its lines. */
} Fragment;

typedef enum MatrixKind {
    MATRIX_MULTIPLY,
    MATRIX_MULTIPLY_QUADS, /* mma.m8n8k4 on f16, whose fragments are not tiles. */
    MATRIX_LOAD_FRAGMENT,  /* The warp gives one address and a stride. */
    MATRIX_STORE_FRAGMENT,
    MATRIX_LOAD_LINES, /* Each lane gives the address of one line. */
    MATRIX_STORE_LINES,
    MATRIX_TRANSPOSE,
} MatrixKind;

/* A constant of the program, so that each instruction's function is specialized. Moves use only `d`, which for
 * ldmatrix, stmatrix and movmatrix has a tile for each matrix. A sparse A has half of B's length. */
typedef struct MatrixOperation {
    MatrixKind kind;
    Fragment d, a, b, c;
    uint32_t rounding, saturates, uses_xor;
} MatrixOperation;

/* How many elements of a line each lane holds in one tile. */
static inline uint32_t lane_share(const Fragment *f) {
    return f->slot == SLOT_C ? 2 : f->bits < 32 ? 32 / f->bits : 1;
}

static inline uint32_t tile_length(const Fragment *f) {
    return LANES_PER_LINE * lane_share(f);
}

/* B's tiles go along its lines first, and the others' across them. */
static inline uint32_t tile_at(const Fragment *f, uint32_t line, uint32_t position) {
    uint32_t across = line / TILE_LINES, along = position / tile_length(f);
    return f->slot == SLOT_B ? across * (f->length / tile_length(f)) + along : along * (f->lines / TILE_LINES) + across;
}

static inline uint32_t slots_per_tile(const Fragment *f) {
    return lane_share(f) * f->bits / 32;
}

#endif
