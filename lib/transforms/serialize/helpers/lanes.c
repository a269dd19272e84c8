/* Stores for a target without mask registers. They stay out of line to keep kernels small, and
 * save the few registers that they use, so that a caller's vectors stay where they are. */
#include "transforms/serialize/helpers/helper.h"

#include <stdint.h>

#define OUT_OF_LINE __attribute__((noinline, preserve_all)) void

typedef unsigned __int128 uint128_t;

enum { RUN_LANES = 8 };

/* The first lane of each aligned run that is all active. */
static inline uint64_t full_runs(uint64_t lanes) {
    lanes &= lanes >> 4;
    lanes &= lanes >> 2;
    return lanes & lanes >> 1 & 0x0101010101010101;
}

#define ACCESSES(bits)                                                                                                 \
    typedef uint##bits##_t Lane##bits __attribute__((aligned(1)));                                                     \
    HELPER(OUT_OF_LINE, store##bits, const Lane##bits *restrict values, Lane##bits *first, uint64_t lanes) {           \
        uint64_t runs = full_runs(lanes);                                                                              \
        each_lane(lane, runs)                                                                                          \
            __builtin_memcpy_inline(first + lane, values + lane, RUN_LANES * sizeof *values);                          \
        each_lane(lane, lanes & ~(runs * UINT8_MAX))                                                                   \
            first[lane] = values[lane];                                                                                \
    }

ACCESSES(8)
ACCESSES(16)
ACCESSES(32)
ACCESSES(64)
ACCESSES(128)
