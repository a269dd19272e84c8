/* Conversions between f32 and the narrower formats: tf32, f16, bf16, e5m2 and e4m3. */
#ifndef OCELOT_TRANSLATE_BUILTINS_FORMATS_H
#define OCELOT_TRANSLATE_BUILTINS_FORMATS_H

#include "translate/builtins/common.h"

/* e4m3 has no infinity: its highest exponent holds numbers, and one NaN. */
INLINED static inline uint32_t highest_finite(uint32_t exponent_bits, uint32_t fraction_bits) {
    uint32_t all_ones = (1U << (exponent_bits + fraction_bits)) - 1;
    return exponent_bits == 4 ? all_ones - 1 : all_ones - (1U << fraction_bits);
}

INLINED static inline float decode(uint32_t bits, uint32_t exponent_bits, uint32_t fraction_bits) {
    uint32_t width = exponent_bits + fraction_bits, magnitude = bits & ((1U << width) - 1);
    if (exponent_bits == F32_EXPONENT_BITS)
        return f32_from(bits << (F32_FRACTION_BITS - fraction_bits));
    int32_t bias = (1 << (exponent_bits - 1)) - 1;
    uint32_t aligned = magnitude << (F32_FRACTION_BITS - fraction_bits);
    uint32_t normal = aligned + ((uint32_t)(F32_BIAS - bias) << F32_FRACTION_BITS);
    uint32_t subnormal = f32_bits((float)(int32_t)magnitude * power_of_two(1 - bias - (int32_t)fraction_bits));
    uint32_t result = magnitude >> fraction_bits ? normal : subnormal;
    result = magnitude > highest_finite(exponent_bits, fraction_bits) ? aligned | INFINITY_F32 : result;
    return f32_from(result | bits >> width << 31);
}

/* Adding a power of two whose last bit is the result's does the rounding, and leaves the significand in the low bits.
 */
INLINED static inline uint32_t nearest_magnitude(uint32_t magnitude, uint32_t lowest_normal, uint32_t fraction_bits) {
    uint32_t least = lowest_normal << F32_FRACTION_BITS, shift = F32_FRACTION_BITS - fraction_bits;
    uint32_t size = __builtin_elementwise_min(magnitude, f32_bits(0x1p20F));
    uint32_t scale = __builtin_elementwise_max(size & INFINITY_F32, least),
             rounder = scale + (shift << F32_FRACTION_BITS);
    return f32_bits(f32_from(size) + f32_from(rounder)) - rounder + ((scale - least) >> shift);
}

INLINED static inline uint32_t encode(float x, uint32_t exponent_bits, uint32_t fraction_bits, Rounding rounding,
                                      bool stays_finite) {
    uint32_t magnitude = f32_bits(x) & ~SIGN_F32, is_negative = f32_bits(x) >> 31,
             exponent = magnitude >> F32_FRACTION_BITS;
    uint32_t lowest_normal = F32_BIAS + 2 - (1U << (exponent_bits - 1));
    uint32_t width = exponent_bits + fraction_bits, nan = (1U << width) - 1;

    /* The result is `exact >> shift`, rounded. A carry out of the fraction raises the exponent by itself. */
    uint32_t shift = F32_FRACTION_BITS - fraction_bits, exact = magnitude;
    if (exponent_bits != F32_EXPONENT_BITS) {
        uint32_t kept = exponent < lowest_normal ? exponent : lowest_normal;
        exact -= (kept ? kept - 1 : 0) << F32_FRACTION_BITS;
        shift += lowest_normal - kept;
        shift = shift < 31 ? shift : 31;
    }
    bool is_nearest = rounding == ROUND_NEAREST || rounding == ROUND_NEAREST_AWAY;
    bool goes_outward = rounding == (is_negative ? ROUND_DOWN : ROUND_UP);
    uint32_t unit = 1U << shift, tie = rounding == ROUND_NEAREST ? exact >> shift & 1 : 1;
    uint32_t result = (exact + (is_nearest ? unit / 2 - 1 + tie : goes_outward ? unit - 1 : 0)) >> shift;
    if (exponent_bits != F32_EXPONENT_BITS && rounding == ROUND_NEAREST)
        result = nearest_magnitude(magnitude, lowest_normal, fraction_bits);

    bool may_be_infinite = !stays_finite && (is_nearest || goes_outward || magnitude == INFINITY_F32);
    uint32_t limit = highest_finite(exponent_bits, fraction_bits) + may_be_infinite;
    result = (result < limit ? result : limit) | is_negative << width;

    /* With f32's range, only what should become infinite does, and the sign can stay where it is. */
    if (exponent_bits == F32_EXPONENT_BITS && is_nearest && !stays_finite)
        result = (f32_bits(x) + unit / 2 - 1 + (rounding == ROUND_NEAREST ? f32_bits(x) >> shift & 1 : 1)) >> shift;
    return __builtin_isnan(x) ? nan : result;
}

#endif
