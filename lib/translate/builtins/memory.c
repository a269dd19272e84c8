/* Accesses that plain scalar loads and stores cannot express. */
#include "translate/builtins/formats.h"

#include <stddef.h>

/* An aligned 16-byte move is indivisible on every x86 with AVX, and in practice on the older ones. */
typedef uint64_t Whole __attribute__((vector_size(16)));

CALLED void builtin_load_whole(uint64_t *copy, const volatile Whole *from) {
    Whole whole = *from;
    copy[0] = whole[0];
    copy[1] = whole[1];
}

CALLED void builtin_store_whole(volatile Whole *to, uint64_t low, uint64_t high) {
    *to = (Whole){low, high};
}

/* The first `bytes` bytes of a word, and zeros after them. An aligned word lies in one page, so all of it can be read.
 */
INLINED uint32_t builtin_load_part(const uint32_t *from, int32_t bytes) {
    if (bytes <= 0)
        return 0;
    return *from & (bytes < 4 ? ~(~0U << 8 * bytes) : ~0U);
}

/* cp.async of 16 bytes. The vectorizer knows this function, and copies the pieces of a whole gang in its place. */
CALLED void builtin_copy_piece(uint32_t *to, const uint32_t *from, int32_t available) {
    if (available >= 16) {
        __builtin_memcpy(to, from, 16);
        return;
    }
    for (int32_t i = 0; i < 4; i++)
        to[i] = builtin_load_part(from + i, available - 4 * i);
}

CALLED void builtin_copy(void *to, const void *from, size_t size) {
    __builtin_memmove(to, from, size);
}

CALLED void builtin_zero(void *to, size_t size) {
    __builtin_memset(to, 0, size);
}

enum { UPDATE_ADD, UPDATE_MIN, UPDATE_MAX };

static float combine(float a, float b, uint32_t update) {
    if (update == UPDATE_ADD)
        return a + b;
    bool is_less = a < b || (a == b && __builtin_signbit(a));
    return __builtin_isnan(b) || (!__builtin_isnan(a) && is_less == (update == UPDATE_MIN)) ? a : b;
}

/* An atomic operation on an f16 or a bf16. Returns the old value. */
CALLED uint32_t builtin_update_half(uint16_t *half, uint32_t value, uint32_t update, uint32_t exponent_bits) {
    uint32_t fraction_bits = 15 - exponent_bits;
    uint16_t old = __atomic_load_n(half, __ATOMIC_RELAXED), replacement;
    do {
        float result =
            combine(decode(old, exponent_bits, fraction_bits), decode(value, exponent_bits, fraction_bits), update);
        replacement = (uint16_t)encode(result, exponent_bits, fraction_bits, ROUND_NEAREST, false);
    } while (!__atomic_compare_exchange_n(half, &old, replacement, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

#define COUNT_MASK ((1U << MBARRIER_COUNT_BITS) - 1)
#define TRANSACTION_MASK ((1U << (MBARRIER_PHASE_BIT - 2 * MBARRIER_COUNT_BITS)) - 1)

INLINED uint64_t builtin_mbarrier_state(uint32_t count) {
    return (uint64_t)(count & COUNT_MASK) << MBARRIER_COUNT_BITS | (count & COUNT_MASK);
}

/* Adds to the three counts, and ends the phase if nothing is outstanding. */
INLINED static uint64_t next_state(uint64_t old, uint32_t pending, uint32_t expected, uint32_t transactions) {
    uint64_t phase = old >> MBARRIER_PHASE_BIT;
    pending = (pending + (uint32_t)old) & COUNT_MASK;
    expected = (expected + (uint32_t)(old >> MBARRIER_COUNT_BITS)) & COUNT_MASK;
    transactions = (transactions + (uint32_t)(old >> 2 * MBARRIER_COUNT_BITS)) & TRANSACTION_MASK;
    if (!pending && !transactions) {
        phase ^= 1;
        pending = expected;
    }
    return phase << MBARRIER_PHASE_BIT | (uint64_t)transactions << 2 * MBARRIER_COUNT_BITS |
           (uint64_t)expected << MBARRIER_COUNT_BITS | pending;
}

/* Returns the old state. On the CPU a block's threads take turns, so this needs no atomic operation. */
CALLED uint64_t builtin_mbarrier_update(uint64_t *barrier, uint32_t pending, uint32_t expected, uint32_t transactions) {
    uint64_t old = *barrier;
    *barrier = next_state(old, pending, expected, transactions);
    return old;
}

/* The same for so many `lanes`, which all get the first one's state. They are in one phase, since the ISA lets no
 * thread arrive in the next before some thread has seen this one end. */
CALLED uint64_t builtin_mbarrier_arrive(uint64_t *barrier, uint32_t pending, uint32_t expected, uint32_t lanes) {
    uint64_t old = *barrier;
    uint32_t at_once = (uint64_t)-pending * lanes <= (old & COUNT_MASK) ? lanes : 1;
    for (; lanes; lanes -= at_once)
        *barrier = next_state(*barrier, pending * at_once, expected * at_once, 0);
    return old;
}

INLINED uint64_t builtin_mbarrier_update_at_once(uint64_t *barrier, uint32_t pending, uint32_t expected,
                                                 uint32_t transactions) {
    uint64_t old = __atomic_load_n(barrier, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(barrier, &old, next_state(old, pending, expected, transactions), false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        continue;
    return old;
}

/* `to` and `barrier` are in the cluster's first block, and those of the others follow `stride` bytes apart. */
CALLED void builtin_multicast(char *to, const void *from, uint32_t size, char *barrier, uint32_t blocks,
                              size_t stride) {
    for (; blocks; blocks &= blocks - 1) {
        size_t offset = (size_t)__builtin_ctz(blocks) * stride;
        builtin_copy(to + offset, from, size);
        builtin_mbarrier_update((uint64_t *)(barrier + offset), 0, 0, -size);
    }
}
