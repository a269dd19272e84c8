#include "translate/builtins/common.h"

INLINED static uint32_t permuted_byte(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8 & 0xFF;
    return selector & 8 ? (byte >> 7) * 0xFF : byte;
}

INLINED uint32_t builtin_prmt(uint32_t low, uint32_t high, uint32_t control) {
    return permuted_byte(low, high, control) | permuted_byte(low, high, control >> 4) << 8 |
           permuted_byte(low, high, control >> 8) << 16 | permuted_byte(low, high, control >> 12) << 24;
}

INLINED static int32_t byte_of(uint32_t word, uint32_t index, bool is_signed) {
    return is_signed ? (int32_t)(word << (24 - 8 * index)) >> 24 : (int32_t)(word >> 8 * index & 0xFF);
}

INLINED int32_t builtin_dp4a(uint32_t a, uint32_t b, int32_t sum, uint32_t a_is_signed, uint32_t b_is_signed) {
#pragma clang loop unroll(full)
    for (uint32_t i = 0; i < 4; i++)
        sum += byte_of(a, i, a_is_signed) * byte_of(b, i, b_is_signed);
    return sum;
}

/* Searches by halves. A search downwards is one upwards in the mirrored mask. */
INLINED uint32_t builtin_fns(uint32_t mask, uint32_t base, int32_t offset) {
    bool is_downwards = offset < 0;
    uint32_t mirror = is_downwards ? 31 : 0, start = (base ^ mirror) & 31;
    uint32_t candidates = (is_downwards ? __builtin_bitreverse32(mask) : mask) & (offset ? ~0U : 1U) << start;
    uint32_t count = is_downwards ? -(uint32_t)offset : offset ? (uint32_t)offset : 1, position = 0;
#pragma clang loop unroll(full)
    for (uint32_t stride = 16; stride; stride /= 2)
        position += (uint32_t)__builtin_popcount(candidates & ~(~0U << (position + stride))) < count ? stride : 0;
    return base < 32 && (uint32_t)__builtin_popcount(candidates) >= count ? position ^ mirror : UINT32_MAX;
}
