/* Reads a texel for each lane, and decodes it as ../texels.c does. Each lane makes a plain load, which is quicker than
 * the processors' gathers, and brings up to four words. */
#ifndef OCELOT_RT_DEVICES_CPU_TEXTURE_GANG_TEXELS_H
#define OCELOT_RT_DEVICES_CPU_TEXTURE_GANG_TEXELS_H

#include "devices/cpu/texture/gang/vectors.h"

#include <string.h>

enum { WORD_BYTES = 4, WORD_BITS = 32, QUAD = 4, MAX_LOAD_BYTES = 16, SMALLEST_PAGE = 4096 };

static inline bool has_vector_form(const Texture *texture) {
    return texture->format.kind <= CHANNEL_UNORM && !texture->sampler.is_srgb;
}

static inline unsigned words_in(unsigned bytes) {
    return (bytes + WORD_BYTES - 1) / WORD_BYTES;
}

/* Keeps LLVM from merging the steps that make and use a vector, which it does badly. */
#define KEEP_WHOLE(vector) __asm__("" : "+v"(vector))

/* Every second word of each quad of two registers, which is one instruction. */
INLINE Register alternate(const Register pair[2], unsigned first) {
    Register words = 0;
    each_unrolled(i, REGISTER_LANES)
        words[i] = pair[i / 2 % 2][i / QUAD * QUAD + i % 2 * 2 + first];
    KEEP_WHOLE(words);
    return words;
}

/* Each quad of the rows holds the texels of its own four lanes. Leaves one word of each texel in each row. */
INLINE void transpose(Register *rows, unsigned count) {
    each_unrolled(round, count / 2) {
        Register next[QUAD];
        each_unrolled(i, count)
            next[i] = alternate(&rows[2 * i % count], i >= count / 2);
        memcpy(rows, next, count * sizeof *rows);
    }
}

INLINE uint64_t load_bytes(const char *address, unsigned bytes) {
    uint64_t value = 0;
    memcpy(&value, address, bytes);
    return value;
}

/* As many texels as fit, each in whole words. */
INLINE Words load_quad(const char *base, const uint32_t *offsets, unsigned bytes) {
    typedef uint64_t Pair __attribute__((vector_size(sizeof(Words))));
    Words quad = {0};
    if (bytes == sizeof quad) {
        memcpy(&quad, base + offsets[0], bytes);
    } else if (bytes == sizeof(uint64_t)) {
        quad = (Words)(Pair){load_bytes(base + offsets[0], bytes), load_bytes(base + offsets[1], bytes)};
    } else {
        each_unrolled(i, QUAD)
            quad[i] = (uint32_t)load_bytes(base + offsets[i], bytes);
    }
    return quad;
}

/* For the lanes of one register of the vectors that `words` points into. */
INLINE void load_sized(const char *base, const uint32_t *offsets, unsigned bytes, Register *words) {
    unsigned count = words_in(bytes), per_quad = QUAD / count;
    Register rows[QUAD];
    each_unrolled(row, count) {
        each_unrolled(quad, REGISTER_LANES / QUAD) {
            const uint32_t *own = offsets + quad * QUAD + row * per_quad;
            Words texels = load_quad(base, own, bytes);
            memcpy((Words *)&rows[row] + quad, &texels, sizeof texels);
        }
        KEEP_WHOLE(rows[row]);
    }
    transpose(rows, count);
    each_unrolled(row, count)
        words[(size_t)row * REGISTERS] = rows[row];
}

/* For each of `count` vectors of offsets, appends words_in(bytes) vectors to `words`. Out of line, so that the offsets
 * come from memory and are not picked out of registers. */
__attribute__((noinline)) static void load_scattered(const char *base, const Bits *offsets, unsigned count,
                                                     unsigned bytes, Bits *words) {
    for (size_t i = 0; i < (size_t)count * REGISTERS; i++) {
        const uint32_t *own = (const uint32_t *)offsets + i * REGISTER_LANES;
        Register *to = (Register *)&words[i / REGISTERS * words_in(bytes)] + i % REGISTERS;
        switch (bytes) {
        case 1: load_sized(base, own, 1, to); break;
        case 2: load_sized(base, own, 2, to); break;
        case 4: load_sized(base, own, 4, to); break;
        case 8: load_sized(base, own, 8, to); break;
        default: load_sized(base, own, MAX_LOAD_BYTES, to); break;
        }
    }
}

/* The same for each texel and the next in its row, which one load brings. */
INLINE void load_pairs(const char *base, const Bits *offsets, unsigned count, unsigned bytes, Bits *words) {
    load_scattered(base, offsets, count, 2 * bytes, words);
    for (size_t i = count; bytes < WORD_BYTES && i--;) {
        words[2 * i + 1] = words[i] >> 8 * bytes;
        words[2 * i] = words[i];
    }
}

/* A block's tile has more rows than the processor follows by itself, and the next blocks mostly go on along them. */
INLINE void prefetch_beyond(const char *base, Bits offsets) {
    enum { DISTANCE = 192 };
    each_unrolled(i, LANES / 8)
        __builtin_prefetch(base + offsets[8 * i] + DISTANCE);
}

#define WINDOW_BYTES ((uint32_t)sizeof(Register))

INLINE bool stays_in_page(const char *window) {
    return (uintptr_t)window % SMALLEST_PAGE <= SMALLEST_PAGE - WINDOW_BYTES;
}

INLINE Register pick_from(const char *window, Register distances) {
    Register words;
    memcpy(&words, window, sizeof words);
    return __builtin_shufflevector(words, distances / WORD_BYTES);
}

/* Neighbouring threads mostly read neighbouring texels, of one row or two. For texels of at most a word, this looks in
 * a register's worth of memory from the first lane's on, and from the middle lane's. */
INLINE bool load_from_windows(const char *base, Register offsets, Register *words) {
    const char *first = base + offsets[0], *second = base + offsets[REGISTER_LANES / 2];
    Register from_first = offsets - offsets[0], from_second = offsets - offsets[REGISTER_LANES / 2];
    Register distances = from_first < WINDOW_BYTES ? from_first : from_second;
    if (__builtin_reduce_or(distances >= WINDOW_BYTES) || !stays_in_page(first) || !stays_in_page(second))
        return false;
    *words = (from_first < WINDOW_BYTES ? pick_from(first, distances) : pick_from(second, distances)) >>
             distances % WORD_BYTES * 8;
    return true;
}

INLINE bool load_nearby(const char *base, const Bits *offsets, Bits *words) {
    each_unrolled(i, REGISTERS)
        if (IS_SSE || !load_from_windows(base, ((const Register *)offsets)[i], (Register *)words + i))
            return false;
    return true;
}

/* Rounds as the division does: no such quotient is near enough to a tie for the reciprocal's 48 bits to matter. */
INLINE Floats fraction_of(Floats values, double reciprocal, float denominator) {
    float high = (float)reciprocal, low = (float)(reciprocal - high);
    return IS_SSE ? values / denominator : __builtin_elementwise_fma(values, (Floats)high, values * low);
}

/* One channel of `count` texels, whose words follow each other. Integers keep their bits. */
INLINE void decode_channel(TexelFormat format, unsigned channel, const Bits *words, unsigned count, Floats *values) {
    unsigned bits = 8 * format.channel_bytes, spare = WORD_BITS - bits,
             stride = bits == 8 ? 1 : words_in(texel_bytes(format));
    words += bits == 8 ? 0 : channel * bits / WORD_BITS;
#define DECODE(expression)                                                                                             \
    each_unrolled(i, count) {                                                                                          \
        Bits top = words[i * stride] << (spare - channel * bits % WORD_BITS);                                          \
        values[i] = BITS_AS(Floats, expression);                                                                       \
    }
#define UNSIGNED BITS_AS(Ints, top >> spare)
#define SIGNED (BITS_AS(Ints, top) >> (int)spare)
#define UNORM(most) fraction_of(CONVERT(UNSIGNED, Floats), 1.0 / (most), most)
#define SNORM(most) fraction_of(CONVERT(__builtin_elementwise_max(SIGNED, (Ints)(-(most))), Floats), 1.0 / (most), most)
    if (bits == WORD_BITS) {
        each_unrolled(i, count)
            values[i] = BITS_AS(Floats, words[i * stride]);
        return;
    }
    switch (format.kind) {
    case CHANNEL_SINT: DECODE(SIGNED) break;
    case CHANNEL_UINT: DECODE(UNSIGNED) break;
    case CHANNEL_FLOAT: DECODE(CONVERT(BITS_AS(Halves, CONVERT(UNSIGNED, Shorts)), Floats)) break;
    case CHANNEL_SNORM: DECODE(bits == 8 ? SNORM(INT8_MAX) : SNORM(INT16_MAX)) break;
    default: DECODE(bits == 8 ? UNORM(UINT8_MAX) : UNORM(UINT16_MAX)) break;
    }
}

#endif
