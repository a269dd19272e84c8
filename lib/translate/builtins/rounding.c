/* Directed rounding, without touching the processor's mode: take the nearest result, find the sign of its error,
 * and move by one step if the mode asks for that. An error that is NaN counts as none. */
#include "translate/builtins/common.h"

enum { F64_FRACTION_BITS = 52, F64_BIAS = 1023, SCALE_LIMIT = 300 };

/* What to add to the nearest result's bits. */
INLINED static int64_t step(bool is_negative, bool is_odd, double error, Rounding rounding) {
    bool is_outside = is_negative ? error < 0 : error > 0, is_inside = is_negative ? error > 0 : error < 0;
    bool goes_outward =
        rounding == ROUND_ODD ? is_outside != is_odd : rounding == (is_negative ? ROUND_DOWN : ROUND_UP);
    return goes_outward ? is_outside : -(int64_t)is_inside;
}

INLINED static double correct(double nearest, double error, Rounding rounding) {
    uint64_t bits = f64_bits(nearest);
    return f64_from(bits + (uint64_t)step(bits >> 63, bits & 1, error, rounding));
}

INLINED static float correct_f32(float nearest, double error, Rounding rounding) {
    uint32_t bits = f32_bits(nearest);
    return f32_from(bits + (uint32_t)step(bits >> 31, bits & 1, error, rounding));
}

INLINED float builtin_f64_to_f32(double x, Rounding rounding) {
    return correct_f32((float)x, x - (float)x, rounding);
}

/* Exact, and of the right sign if the sum overflowed. */
INLINED static double sum_error(double a, double b) {
    bool is_ordered = __builtin_fabs(a) >= __builtin_fabs(b);
    return (is_ordered ? b : a) - ((a + b) - (is_ordered ? a : b));
}

/* Has the sign of a * b + c. If that underflows, only the sign of a zero tells it from no error at all. */
INLINED static double residual(double a, double b, double c) {
    double value = __builtin_fma(a, b, c), opposite = __builtin_fma(-a, b, -c);
    return value != 0 ? value : __builtin_copysign(1, value) - __builtin_copysign(1, opposite);
}

/* When terms cancel, the sum is -0 if it is rounded down, and +0 otherwise. */
INLINED static double nearest_sum(double a, double b, Rounding rounding) {
    double sum = a + b;
    return rounding == ROUND_DOWN && sum == 0 ? f64_from((f64_bits(a) | f64_bits(b)) >> 63 << 63) : sum;
}

INLINED double builtin_add_f64(double a, double b, Rounding rounding) {
    return correct(nearest_sum(a, b, rounding), sum_error(a, b), rounding);
}

INLINED double builtin_multiply_f64(double a, double b, Rounding rounding) {
    return correct(a * b, residual(a, b, -(a * b)), rounding);
}

INLINED double builtin_divide_f64(double a, double b, Rounding rounding) {
    return correct(a / b, residual(-(a / b), b, a) * __builtin_copysign(1, b), rounding);
}

INLINED double builtin_sqrt_f64(double a, Rounding rounding) {
    double root = __builtin_sqrt(a);
    return correct(root, a == 0 ? 0 : residual(-root, root, a), rounding);
}

/* A finite number as fraction * 2^exponent, with a fraction that is 0 or from 1 to 2. */
typedef struct Split {
    double fraction;
    int64_t exponent;
} Split;

INLINED static Split split(double x) {
    const uint64_t exponent_mask = 0x7FFULL << F64_FRACTION_BITS;
    bool is_subnormal = !(f64_bits(x) & exponent_mask);
    uint64_t bits = f64_bits(is_subnormal ? x * 0x1p64 : x);
    return (Split){x == 0 ? x : f64_from((bits & ~exponent_mask) | f64_bits(1)),
                   (int64_t)((bits & exponent_mask) >> F64_FRACTION_BITS) - F64_BIAS - (is_subnormal ? 64 : 0)};
}

/* x / 2^exponent, except that a number far from 1 only stays far from it. */
INLINED static double rescale(double x, int64_t exponent) {
    Split parts = split(x);
    int64_t scale = parts.exponent - exponent;
    scale = scale < -SCALE_LIMIT ? -SCALE_LIMIT : scale > SCALE_LIMIT ? SCALE_LIMIT : scale;
    return parts.fraction * f64_from((uint64_t)(scale + F64_BIAS) << F64_FRACTION_BITS);
}

/* Has the sign of a * b + c - nearest, for finite numbers. It scales the product to about 1, where nothing
 * overflows or underflows, and there uses Boldo and Muller's exact error of a fused multiply-add. */
INLINED static double fma_error(double a, double b, double c, double nearest) {
    Split x = split(a), y = split(b);
    double product = x.fraction * y.fraction, product_error = __builtin_fma(x.fraction, y.fraction, -product);
    double addend = rescale(c, x.exponent + y.exponent), result = rescale(nearest, x.exponent + y.exponent);
    double scaled = __builtin_fma(x.fraction, y.fraction, addend), low = addend + product_error;
    double error = ((product + low - scaled) + sum_error(product, low)) + sum_error(addend, product_error);
    return nearest == c ? product : scaled != result ? scaled - result : error;
}

INLINED double builtin_fma_f64(double a, double b, double c, Rounding rounding) {
    double nearest = __builtin_fma(a, b, c);
    double error = __builtin_isinf(nearest) ? -nearest : fma_error(a, b, c, nearest);
    error = __builtin_isfinite(a) && __builtin_isfinite(b) && __builtin_isfinite(c) ? error : 0;
    bool cancels = nearest == 0 && error == 0;
    return cancels ? nearest_sum(a * b, c, rounding) : correct(nearest, error, rounding);
}

INLINED double builtin_integer_to_f64(uint64_t x, uint32_t is_signed, Rounding rounding) {
    double high = is_signed ? (double)(int32_t)(x >> 32) : (double)(uint32_t)(x >> 32);
    return builtin_add_f64(high * 0x1p32, (uint32_t)x, rounding);
}

/* In f64 a product of two f32 is exact, and a quotient or root is an f32 only if it is exact. */

INLINED static float fma_through_f64(float a, float b, float c, Rounding rounding) {
    double product = (double)a * b;
    return builtin_f64_to_f32(correct(nearest_sum(product, c, rounding), sum_error(product, c), ROUND_ODD), rounding);
}

/* CUDA's expf() rounds by adding a large constant. Where the addend dominates like that, c - nearest is exact, and
 * one more operation in f32 gives the error, which a whole-numbered factor keeps from underflowing. If `a` is known
 * to be from 0 to 1, as it is there, constants decide the case. */
INLINED float builtin_fma_f32(float a, float b, float c, Rounding rounding, uint32_t a_is_saturated) {
    float nearest = __builtin_fmaf(a, b, c), error = __builtin_fmaf(a, b, c - nearest);
    float outside = f32_from(f32_bits(error) ^ (f32_bits(c) & 1U << 31));
    bool goes_outward = rounding == (c < 0 ? ROUND_DOWN : ROUND_UP);
    float result = f32_from(f32_bits(nearest) + (goes_outward ? outside > 0 : -(uint32_t)(outside < 0)));
    float addend = __builtin_fabsf(c), factor = __builtin_fabsf(b);
    bool is_whole = (factor + 0x1p23F) - 0x1p23F == factor;
    float change = a_is_saturated ? 2 * factor : __builtin_fabsf(c - nearest);
    bool dominates = (change < addend / 4) & (addend < 0x1p126F) & is_whole;
    return __builtin_expect(dominates, true) ? result : fma_through_f64(a, b, c, rounding);
}

/* Rounds product + c to odd, given their nearest sum. */
INLINED static float sum_to_odd(float product, float c, float sum) {
    float c_part = sum - product, error = (product - (sum - c_part)) + (c - c_part);
    uint32_t bits = f32_bits(sum), is_inside = (f32_bits(error) ^ bits) >> 31;
    return __builtin_fabsf(error) > 0 ? f32_from((bits - is_inside) | 1) : sum;
}

/* These two give an f32 whose nearest f16 or bf16 is that of the exact result. A product of two f16 is exact in f32. */
INLINED float builtin_fma_f16(float a, float b, float c) {
    float product = a * b;
    return sum_to_odd(product, c, product + c);
}

/* A product of two bf16 is too, unless it underflows, and is then too small to make a tie, or overflows, and then a
 * finite tie is exact. */
INLINED float builtin_fma_bf16(float a, float b, float c) {
    return sum_to_odd(a * b, c, __builtin_fmaf(a, b, c));
}

/* As builtin_add_f64(). CUDA's roundf() needs it, and a detour through f64 would take twice the registers. */
INLINED float builtin_add_f32(float a, float b, Rounding rounding) {
    bool is_ordered = __builtin_fabsf(a) >= __builtin_fabsf(b);
    float sum = a + b, error = (is_ordered ? b : a) - (sum - (is_ordered ? a : b));
    float outside = f32_from(f32_bits(error) ^ (f32_bits(sum) & SIGN_F32));
    bool goes_outward = rounding == (sum < 0 ? ROUND_DOWN : ROUND_UP);
    uint32_t bits = f32_bits(sum) + (goes_outward ? outside > 0 : -(uint32_t)(outside < 0));
    return f32_from(rounding == ROUND_DOWN && sum == 0 ? (f32_bits(a) | f32_bits(b)) & SIGN_F32 : bits);
}

INLINED float builtin_multiply_f32(float a, float b, Rounding rounding) {
    return builtin_f64_to_f32((double)a * b, rounding);
}

INLINED float builtin_divide_f32(float a, float b, Rounding rounding) {
    return builtin_f64_to_f32((double)a / b, rounding);
}

INLINED float builtin_sqrt_f32(float a, Rounding rounding) {
    return builtin_f64_to_f32(__builtin_sqrt(a), rounding);
}
