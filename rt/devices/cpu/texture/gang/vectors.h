/* Vectors with a value for each of LANES lanes. This folder is compiled by clang, once for each size of register.
 * A vector fills two registers, since a lookup is a long chain of steps, and one chain leaves the processor idle. */
#ifndef OCELOT_RT_DEVICES_CPU_TEXTURE_GANG_VECTORS_H
#define OCELOT_RT_DEVICES_CPU_TEXTURE_GANG_VECTORS_H

#include "devices/cpu/texture/texels.h"

enum { REGISTERS = 2, REGISTER_LANES = LANES / REGISTERS, IS_SSE = REGISTER_LANES == 4 };

#define VECTOR_OF(type) type __attribute__((ext_vector_type(LANES)))
#define CONVERT __builtin_convertvector
#define each_unrolled(i, count) _Pragma("clang loop unroll(full)") for (unsigned i = 0; i < (count); i++)

/* A comparison gives Ints, with -1 for true. */
typedef VECTOR_OF(int32_t) Ints;
typedef VECTOR_OF(uint32_t) Bits;
typedef VECTOR_OF(float) Floats;
typedef VECTOR_OF(double) Doubles;
typedef VECTOR_OF(uint16_t) Shorts;
typedef VECTOR_OF(_Float16) Halves;
typedef uint32_t Register __attribute__((ext_vector_type(REGISTER_LANES)));

#define BITS_AS(Type, vector) __builtin_bit_cast(Type, vector)

INLINE bool any(Ints condition) {
    return __builtin_reduce_or(condition) < 0;
}

/* The lanes whose bits are set in the mask. */
INLINE Ints lanes_in(uint32_t mask) {
    Bits bits = 0;
    each_unrolled(lane, LANES)
        bits[lane] = 1U << lane;
    return (bits & mask) != 0;
}

INLINE Floats magnitude(Floats values) {
    return __builtin_elementwise_abs(values);
}

/* The results must fit. SSE2 has no instruction that rounds down. */
INLINE Ints round_down(Floats values) {
    if (!IS_SSE)
        return CONVERT(__builtin_elementwise_floor(values), Ints);
    Ints whole = CONVERT(values, Ints);
    return whole + (values < CONVERT(whole, Floats));
}

/* NaN gives `low`. */
INLINE Floats clamp_floats(Floats values, float low, float high) {
    return values > low ? (values < high ? values : (Floats)high) : (Floats)low;
}

#endif
