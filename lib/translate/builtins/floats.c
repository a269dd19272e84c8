/* What looks at a float's bits but makes no difference between NaNs. As builtins these count as arithmetic, so they do
 * not make lib/transforms/canonicalize/nans.c settle their operands. */
#include "translate/builtins/common.h"

/* -0 is below +0, and a NaN loses. */
#define EXTREME(name, type, format, beats, merge)                                                                      \
    INLINED type builtin_##name##_##format(type a, type b) {                                                           \
        type result = a beats b ? a : b;                                                                               \
        result = a == b ? format##_from(format##_bits(a) merge format##_bits(b)) : result;                             \
        return __builtin_isnan(b) ? a : result;                                                                        \
    }

EXTREME(min, float, f32, <, |)
EXTREME(max, float, f32, >, &)
EXTREME(min, double, f64, <, |)
EXTREME(max, double, f64, >, &)

INLINED float builtin_flush(float x) {
    return f32_from(f32_bits(x) & (f32_bits(x) & INFINITY_F32 ? ~0U : SIGN_F32));
}

/* A result is tiny if it is below 2^-126 once rounded to 24 bits. Only twice that result is rounded so. */
INLINED float builtin_flush_result(float x, float doubled) {
    return f32_from(f32_bits(x) & (f32_bits(doubled) & INFINITY_F32 & ~f32_bits(0x1p-126F) ? ~0U : SIGN_F32));
}
