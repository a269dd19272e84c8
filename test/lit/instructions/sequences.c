// Sequences that the compiler treats as a whole: operations on f16 and bf16 that feed each other, both halves of a
// product, a change to a high word, divisions whose divisor is the same in all lanes, and chains of `.ftz` operations.
// RUN: env TARGET=x86-64 %check_oracles
// RUN: %if avx2 %{ env TARGET=x86-64-v3 %check_oracles %}
// RUN: %if avx512vl %{ env TARGET=x86-64-v4 %check_oracles %}
// TIER: ^k\d+ may take the thread tier with SSE, since some of them are too large for that image.
#include "floats.h"

#define ORACLE(name) static u64 name(const u64 x[SOURCES], __attribute__((unused)) u64 got)

static double fused(double a, double b, double c) {
    MPFR_DECL_INIT(exact, 600);
    mpfr_set_d(exact, a, MPFR_RNDN);
    mpfr_mul_d(exact, exact, b, MPFR_RNDN);
    mpfr_t addend;
    mpfr_init_set_d(addend, c, MPFR_RNDN);
    mpfr_add(exact, exact, addend, MPFR_RNDN);
    mpfr_clear(addend);
    return round_to(exact, types[0]);
}

static double half(u64 pair, int index) {
    return number_of(pair >> 16 * index, types[0]);
}

static u64 pack(double low, double high) {
    return bits_of(low, types[0]) | bits_of(high, types[0]) << 16;
}

static void pairs(u64 x[SOURCES], unsigned trial) {
    floats_of(types[0], x);
    if (trial % 2)
        x[3] = random_bits();
}

/* Three halves times an odd number is a tie, which an addend far below f32's last bit must break. */
static void ties(u64 x[SOURCES], unsigned trial) {
    floats_of(types[0], x);
    u64 exponent = (u64)(bias(types[0]) + trial % 12) << types[0].fraction_bits;
    x[0] = pack(1.5, -1.5);
    x[1] = (exponent | low_bits(random_bits(), types[0].fraction_bits) | 1) * 0x10001;
    x[2] = random_bits() & 0x80038003;
}

ORACLE(one_fma) {
    return pack(fused(half(x[0], 0), half(x[1], 0), half(x[2], 0)), fused(half(x[0], 1), half(x[1], 1), half(x[2], 1)));
}

#define LOOP                                                                                                           \
    "add.rn.%1$s %%d32, %%a32, %%b32; and.b32 %%e32, %%e32, 3; again: fma.rn.%1$s %%d32, %%d32, %%b32, %%c32;"         \
    "mov.b32 {%%a16, %%b16}, %%d32; @%%ep mov.b32 %%d32, {%%b16, %%a16}; neg.%1$s %%d32, %%d32;"                       \
    "sub.s32 %%e32, %%e32, 1; setp.ge.s32 %%ap, %%e32, 0; @%%ap bra again; mul.rn.%1$s %%d32, %%d32, %%a32"

ORACLE(loop) {
    double d[2];
    for (int i = 0; i < 2; i++)
        d[i] = fused(half(x[0], i), 1, half(x[1], i));
    for (u64 trip = 0; trip <= x[3] % 4; trip++) {
        double low = fused(d[0], half(x[1], 0), half(x[2], 0)), high = fused(d[1], half(x[1], 1), half(x[2], 1));
        d[0] = -(x[3] & 0x8000 ? high : low);
        d[1] = -(x[3] & 0x8000 ? low : high);
    }
    return pack(fused(d[0], half(x[0], 0), -0.0), fused(d[1], half(x[0], 1), -0.0));
}

/* As CUDA writes (a * b + c) - a for bf16. */
#define CONSTANT_FMAS                                                                                                  \
    "fma.rn.bf16x2 %%d32, %%a32, %%b32, %%a32; mov.b32 %%e32, 0x80008000; fma.rn.bf16x2 %%d32, %%d32, %%b32, %%e32;"   \
    "mov.b32 %%e32, 0x3F803F80; fma.rn.bf16x2 %%d32, %%d32, %%e32, %%c32;"                                             \
    "mov.b32 %%e32, 0xBF80BF80; fma.rn.bf16x2 %%d32, %%a32, %%e32, %%d32"

ORACLE(constant_fmas) {
    double d[2];
    for (int i = 0; i < 2; i++) {
        double a = half(x[0], i), b = half(x[1], i);
        d[i] = fused(a, -1, fused(fused(fused(a, b, a), b, -0.0), 1, half(x[2], i)));
    }
    return pack(d[0], d[1]);
}

static void singles(u64 x[SOURCES], unsigned trial) {
    (void)trial;
    floats_of(type_named("f32"), x);
}

ORACLE(there_and_back) {
    return bits_of(fused(number_of(x[0], types[1]), 1, -0.0), types[1]);
}

ORACLE(through_f16) {
    return bits_of(number_of(x[0], types[1]), type_named("f32"));
}

static double fused_and_flushed(double a, double b, double c) {
    return fused(flushed(a, types[0]), flushed(b, types[0]), flushed(c, types[0]));
}

/* The least halves, and a few trips. */
static void small_halves(u64 x[SOURCES], unsigned trial) {
    for (int i = 0; i < 3; i++)
        x[i] = random_bits() & (trial % 2 ? 0x8003 : 0x83FF);
    x[3] = trial % 8;
}

/* A half times a constant, which is a multiple of 2^-126 or just not, and then times halves until it is too small. */
#define DWINDLING                                                                                                      \
    "neg.ftz.f32 %%d32, 0f%1$08X; cvt.f32.%2$s %%a32, %%a16; cvt.f32.%2$s %%b32, %%b16; mul.ftz.f32 %%d32, %%d32, "    \
    "%%a32;"                                                                                                           \
    "%3$s"
#define TRIPS                                                                                                          \
    "again: setp.eq.s32 %ap, %e32, 0; @%ap bra out; fma.rn.ftz.f32 %d32, %d32, %b32, %d32; mul.ftz.f32 %d32, %d32, "   \
    "%b32;"                                                                                                            \
    "sub.s32 %e32, %e32, 1; bra again; out:"

ORACLE(dwindling) {
    Type narrow = type_named(strstr(text, "bf16") ? "bf16" : "f16");
    double b = number_of(x[1], narrow), d = -number_of(strtoul(strstr(text, "0f") + 2, NULL, 16), types[0]);
    d = fused_and_flushed(d, number_of(x[0], narrow), -0.0);
    for (u64 trip = 0; strstr(text, "again") && trip < x[3]; trip++)
        d = fused_and_flushed(fused_and_flushed(d, b, d), b, -0.0);
    return bits_of(d, types[0]);
}

/* The PTX makes the same number from the block's. */
static u64 divisor_of(unsigned block) {
    return (block + 1) * 0x9E3779B97F4A7C15 >> block * 4;
}

/* Dividends next to a multiple of the divisor. */
static void near_multiples(u64 x[SOURCES], unsigned trial) {
    x[1] = strstr(text, "%j") ? divisor_of(trial / BLOCK) : random_bits() >> random_bits() % 64 | 1;
    x[0] = random_bits() >> (trial % 2 ? 0 : random_bits() % 64);
    x[0] = (x[0] - x[0] % x[1] + random_bits() % 3 - 1) * (trial % 3 ? 1 : -1);
}

ORACLE(division) {
    i128 a = extend(x[0], 64, strstr(text, ".s64")), b = extend(x[1], 64, strstr(text, ".s64"));
    return (u64)(strstr(text, "div") ? a / b : a % b);
}

ORACLE(halves_of_product) {
    i128 product = value_of(x[0], types[0]) * value_of(x[1], types[0]);
    return (uint32_t)(product + (product >> 32) * 3);
}

ORACLE(high_product) {
    return (u64)((unsigned __int128)value_of(x[0], types[0]) * extend(0xC000000000000005, 64, types[0].kind == 's') >>
                 64);
}

ORACLE(new_high_word) {
    uint32_t high = ((uint32_t)(x[0] >> 32) + (uint32_t)x[1] - 7) & (uint32_t)x[2];
    return (u64)high << 32 | (uint32_t)x[0];
}

static void cases(void) {
    EACH(type, "f16x2", "bf16x2") {
        check(ties, one_fma, "fma.rn.%s %%d32, %%a32, %%b32, %%c32", type);
        check(pairs, loop, LOOP, type);
    }
    check(pairs, constant_fmas, CONSTANT_FMAS);
    EACH(type, "f16", "bf16")
        check(singles, there_and_back, "cvt.rn.%1$s.f32 %%a16, %%a32; cvt.f32.%1$s %%d32, %%a16", type);
    EACH(type, "e4m3x2", "e5m2x2")
        check(integers, through_f16,
              "cvt.rn.f16x2.%s %%a32, %%a16; mov.b32 {%%a16, %%b16}, %%a32; cvt.f32.f16 %%d32, %%a16", type);
    for (unsigned exponent = 127 - 103; exponent <= 127 - 102; exponent++)
        check(small_halves, dwindling, DWINDLING, exponent << 23, "f16", "mov.b32 %d32, %d32");
    check(small_halves, dwindling, DWINDLING, 127 << 23, "f16", TRIPS "mov.b32 %d32, %d32");
    check(small_halves, dwindling, DWINDLING, 200 << 23, "bf16", "mov.b32 %d32, %d32");
    EACH(op, "div.u64", "div.s64", "rem.u64", "rem.s64") {
        check(near_multiples, division, "%s %%d64, %%a64, %%b64", op);
        check(near_multiples, division,
              "cvt.u64.u32 %%b64, %%j; mad.lo.u64 %%b64, %%b64, 0x9E3779B97F4A7C15, 0x9E3779B97F4A7C15;"
              "shl.b32 %%c32, %%j, 2; shr.u64 %%b64, %%b64, %%c32; %s %%d64, %%a64, %%b64",
              op);
    }
    EACH(type, "u32", "s32")
        check(integers, halves_of_product,
              "mul.wide.%s %%a64, %%a32, %%b32; mov.b64 {%%a32, %%b32}, %%a64; mad.lo.u32 %%d32, %%b32, 3, %%a32",
              type);
    EACH(type, "u64", "s64")
        check(integers, high_product, "mul.hi.%s %%d64, %%a64, 0xC000000000000005", type);
    check(integers, new_high_word,
          "mov.b64 {%%a32, %%e32}, %%a64; add.s32 %%e32, %%b32, %%e32; sub.s32 %%e32, %%e32, 7;"
          "and.b32 %%e32, %%e32, %%c32; mov.b64 %%d64, {%%a32, %%e32}");
}
