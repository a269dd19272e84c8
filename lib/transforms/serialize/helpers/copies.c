/* The copies of a gang's cp.async. */
#include "transforms/serialize/helpers/helper.h"

#include <stdbool.h>
#include <stdint.h>

enum { WARP_LANES = 32, PIECE_BYTES = 16, RUN_LANES = 4, BEYOND_FIRST_CACHE = 2 };
static const uint64_t FIRST_LANES_OF_RUNS = 0x1111111111111111;

typedef int8_t Piece __attribute__((vector_size(PIECE_BYTES), aligned(1)));
typedef int8_t Run __attribute__((vector_size(RUN_LANES * PIECE_BYTES), aligned(1)));
typedef uint64_t RunAddresses __attribute__((vector_size(RUN_LANES * sizeof(uint64_t))));

/* Whether each four lanes of a warp name neighbouring pieces, as those that fill the rows of a tile mostly do. */
static inline bool are_runs(const uint64_t *addresses) {
    static const RunAddresses steps = {0, PIECE_BYTES, 2 * PIECE_BYTES, 3 * PIECE_BYTES};
    RunAddresses errors = {0};
#pragma unroll
    for (uint32_t lane = 0; lane < WARP_LANES; lane += RUN_LANES)
        errors |= *(const RunAddresses *)(addresses + lane) - addresses[lane] ^ steps;
    return !__builtin_reduce_or(errors);
}

static inline void copy_warp(const uint64_t *restrict to, const uint64_t *restrict from) {
    if (to[RUN_LANES - 1] - to[0] == (RUN_LANES - 1) * PIECE_BYTES && are_runs(to) && are_runs(from)) {
#pragma unroll
        for (uint32_t lane = 0; lane < WARP_LANES; lane += RUN_LANES)
            *(Run *)to[lane] = *(const Run *)from[lane];
        return;
    }
#pragma unroll 8
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        *(Piece *)to[lane] = *(const Piece *)from[lane];
}

/* A piece is aligned, so it lies in one page, and can be read whole if any of it is available. */
static inline Piece load_part(const Piece *from, int32_t available) {
    static const Piece positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return available > 0 ? *from & (positions < (int8_t)available) : (Piece){0};
}

/* The instruction will probably copy from as far beyond these pieces as they are from its last ones. A guess made at
 * run time also serves the iterators of GEMM libraries, whose steps no analysis can follow. */
static inline void prefetch_next(const uint64_t *from, uint64_t lanes, uint64_t *last) {
    uint64_t first = from[__builtin_ctzll(lanes)], step = first - *last;
    *last = first;
    each_lane(lane, lanes & FIRST_LANES_OF_RUNS)
        __builtin_prefetch((const void *)(from[lane] + step), 0, BEYOND_FIRST_CACHE);
}

/* Of the lanes, those that are not `whole` have fewer bytes available, and get zeros for the rest. `last` is the
 * instruction's own word in the frame, or null to prefetch nothing. */
HELPER(__attribute__((noinline)) void, copy_pieces, const uint64_t *to, const uint64_t *from, const int32_t *available,
       uint64_t lanes, uint64_t whole, uint64_t *last) {
    if (last && whole)
        prefetch_next(from, whole, last);
    each_lane(lane, lanes & ~whole)
        *(Piece *)to[lane] = load_part((const Piece *)from[lane], available[lane]);
    for (; whole; whole >>= WARP_LANES, to += WARP_LANES, from += WARP_LANES) {
        if ((uint32_t)whole == UINT32_MAX)
            copy_warp(to, from);
        else
            each_lane(lane, (uint32_t)whole)
                *(Piece *)to[lane] = *(const Piece *)from[lane];
    }
}
