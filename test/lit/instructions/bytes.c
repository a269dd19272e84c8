// The instructions that work on the bytes of a word, in every form that a target treats in a way of its own.
// RUN: env TARGET=x86-64 %check_oracles
// RUN: %if avx2 %{ env TARGET=x86-64-v3 %check_oracles %}
// RUN: %if avx512vl %{ env TARGET=x86-64-v4 %check_oracles && env OCELOT_EXTENSIONS=0 %t.d/run %}
#include "oracle.h"

#define ORACLE(name) static u64 name(const u64 x[SOURCES], __attribute__((unused)) u64 got)

/* The ends of a byte's ranges are where products saturate. */
static void bytes(u64 x[SOURCES], unsigned trial) {
    static const uint8_t edges[] = {0, 1, 0x7F, 0x80, 0x81, 0xFF};
    for (int i = 0; i < SOURCES; i++) {
        x[i] = random_bits();
        for (int k = 0; trial % 2 && k < 4; k++)
            x[i] = x[i] << 8 | edges[random_bits() % COUNT_OF(edges)];
    }
}

static i128 dot(u64 a, u64 b) {
    i128 sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += extend(a >> shift, 8, types[0].kind == 's') * extend(b >> shift, 8, types[1].kind == 's');
    return sum;
}

ORACLE(chain) {
    return (uint32_t)(x[2] + dot(x[0], x[1]) + dot(x[3], x[0]) + dot(x[1], x[3]));
}

ORACLE(small_factors) {
    u64 small = x[0] & 0x7F7F7F7F;
    return (uint32_t)(x[2] + dot(x[0], 0x01010101) + dot(small, x[1]) + dot(x[3], small));
}

static u64 permuted(u64 low, u64 high, u64 control) {
    u64 result = 0;
    for (int i = 0; i < 4; i++, control >>= 4) {
        u64 byte = (high << 32 | (uint32_t)low) >> control % 8 * 8 & 0xFF;
        result |= (control & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
}

static u64 first_constant(void) {
    return strtoul(text + strcspn(text, "x") + 1, NULL, 16);
}

ORACLE(fixed_permutation) {
    return permuted(x[0], x[1], first_constant());
}

ORACLE(lookup) {
    return permuted(0x8A7B6C5D, 0x01F2E3D4, x[2] & first_constant());
}

ORACLE(bit_counts) {
    return (u64)__builtin_popcount((uint32_t)x[0]) + __builtin_popcountll(x[1]);
}

/* The plain forms of the video instructions. */
ORACLE(parts) {
    int bits = 32 / (strchr(text, '.')[-1] - '0');
    u64 result = has("add") ? x[2] : 0;
    for (int shift = 0; shift < 32; shift += bits) {
        i128 a = extend(x[0] >> shift, bits, types[1].kind == 's'),
             b = extend(x[1] >> shift, bits, types[2].kind == 's');
        i128 d = strstr(text, "vadd")                        ? a + b
                 : strstr(text, "vsub")                      ? a - b
                 : strstr(text, "vabs")                      ? (a < b ? b - a : a - b)
                 : (a < b) == (strstr(text, "vmin") != NULL) ? a
                                                             : b;
        d = has("sat") ? clamp_to(d, bits, types[0].kind == 's') : d;
        result += has("add") ? (u64)d : low_bits(d, bits) << shift;
    }
    return (uint32_t)result;
}

static void cases(void) {
    EACH(signs, "u32.u32", "u32.s32", "s32.u32", "s32.s32") {
        check(bytes, chain,
              "dp4a.%1$s %%d32, %%a32, %%b32, %%c32; dp4a.%1$s %%d32, %%e32, %%a32, %%d32;"
              "dp4a.%1$s %%d32, %%b32, %%e32, %%d32",
              signs);
        check(bytes, small_factors,
              "dp4a.%1$s %%d32, %%a32, 0x01010101, %%c32; and.b32 %%a32, %%a32, 0x7F7F7F7F;"
              "dp4a.%1$s %%d32, %%a32, %%b32, %%d32; dp4a.%1$s %%d32, %%e32, %%a32, %%d32",
              signs);
    }
    EACH(control, "0123", "6420", "5410", "7531", "8880", "1B40", "BA98", "BB99")
        check(bytes, fixed_permutation, "prmt.b32 %%d32, %%a32, %%b32, 0x%s", control);
    EACH(mask, "7777", "FFFFFFFF")
        check(integers, lookup, "and.b32 %%c32, %%c32, 0x%s; prmt.b32 %%d32, 0x8A7B6C5D, 0x01F2E3D4, %%c32", mask);
    EACH(op, "vadd", "vsub", "vabsdiff", "vmin", "vmax")
        EACH(form, "4.u32.u32.u32", "4.s32.s32.s32.sat", "2.u32.u32.u32.sat", "2.s32.s32.s32")
            check(bytes, parts, "%s%s %%d32, %%a32, %%b32, %%c32", op, form);
    EACH(signs, "u32.u32.u32", "s32.s32.s32")
        check(bytes, parts, "vabsdiff4.%s.add %%d32, %%a32, %%b32, %%c32", signs);
    check(integers, bit_counts, "popc.b32 %%a32, %%a32; popc.b64 %%b32, %%b64; add.u32 %%d32, %%a32, %%b32");
}
