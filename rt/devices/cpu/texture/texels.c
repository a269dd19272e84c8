#include "devices/cpu/texture/texels.h"

#include "devices/cpu/exec/worker.h"

#include <math.h>
#include <string.h>

enum { PACKED_BITS = 10, PACKED_ALPHA_BITS = 2 };

void refuse_handle(uint64_t handle, OcelotHandleKind kind) {
    const char *name = kind == OCELOT_HANDLE_SURFACE ? "surface" : "texture";
    if (handle - OCELOT_UNBOUND_HANDLE <= OCELOT_HANDLE_SURFACE)
        kernel_fail(ERROR_ILLEGAL_ADDRESS, "a %s reference is not bound, or its settings do not fit its memory", name);
    kernel_fail(ERROR_ILLEGAL_ADDRESS, "0x%llx is not a %s object", (unsigned long long)handle, name);
}

static unsigned channel_bits(TexelFormat format, unsigned channel) {
    if (format.kind == CHANNEL_UNORM_1010102)
        return channel == ALPHA ? PACKED_ALPHA_BITS : PACKED_BITS;
    return 8 * format.channel_bytes;
}

static uint32_t highest(unsigned bits) {
    return UINT32_MAX >> (32 - bits);
}

typedef int32_t Integers __attribute__((vector_size(16)));

/* Each channel's bits, extended with zeros. */
static Words unpack(TexelFormat format, const char *texel) {
    const uint32_t *words = (const uint32_t *)texel;
    const uint16_t *halves = (const uint16_t *)texel;
    const uint8_t *bytes = (const uint8_t *)texel;
    if (format.kind == CHANNEL_UNORM_1010102)
        return (Words){*words, *words >> PACKED_BITS, *words >> 2 * PACKED_BITS, *words >> 3 * PACKED_BITS} &
               highest(PACKED_BITS);
#define UNPACK(from)                                                                                                   \
    (format.channels == CHANNELS ? (Words){from[0], from[1], from[2], from[3]}                                         \
                                 : (Words){from[0], format.channels > 1 ? from[1] : 0})
    return format.channel_bytes == sizeof *words ? UNPACK(words)
           : format.channel_bytes == 1           ? UNPACK(bytes)
                                                 : UNPACK(halves);
}

static float from_srgb(float value) {
    return (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
}

typedef union Half {
    uint16_t bits;
    _Float16 number;
} Half;

static Color from_halves(Words halves, unsigned count) {
    Color color = {0};
    for (unsigned i = 0; i < count; i++)
        color[i] = (Half){(uint16_t)halves[i]}.number;
    return color;
}

static Color convert(TexelFormat format, Words channels) {
    unsigned bits = channel_bits(format, 0);
    if (bits == 32 || format.kind == CHANNEL_UINT)
        return (Color)channels;
    Integers extended = (Integers)(channels << (32 - bits)) >> (32 - bits);
    float most = (float)highest(bits);
    switch (format.kind) {
    case CHANNEL_SINT: return (Color)extended;
    case CHANNEL_FLOAT: return from_halves(channels, format.channels);
    case CHANNEL_SNORM: /* The two lowest values are both -1. A true comparison is -1. */
        extended -= extended < -(int32_t)highest(bits - 1);
        return __builtin_convertvector(extended, Color) / (float)highest(bits - 1);
    default:
        return __builtin_convertvector((Integers)channels, Color) /
               (Color){most, most, most, (float)highest(channel_bits(format, ALPHA))};
    }
}

Color decode_texel(const Texture *texture, const Texels *texels, size_t x, size_t y, size_t z) {
    TexelFormat format = texture->format;
    Color color;
    if (format.kind < CHANNEL_BC1) {
        color = convert(format, unpack(format, region_row(texels->region, y, z) + x * texel_bytes(format)));
        color = (Color)((Words)color | lacking_channels(texture));
    } else {
        const char *block = region_row(texels->region, y / BLOCK_EDGE, z) + x / BLOCK_EDGE * texel_bytes(format);
        color = decode_block(format.kind, (const uint64_t *)block, y % BLOCK_EDGE * BLOCK_EDGE + x % BLOCK_EDGE);
    }
    if (!texture->sampler.is_srgb)
        return color;
    return (Color){from_srgb(color[0]), from_srgb(color[1]), from_srgb(color[2]), color[ALPHA]};
}

/* Every conversion saturates. */
static uint32_t encode_channel(ChannelKind kind, unsigned bits, uint32_t word, float number) {
    if (bits == 32)
        return word;
    int64_t half = 1 << (bits - 1);
    switch (kind) {
    case CHANNEL_SINT: return (uint32_t)(clamp_index((int32_t)word + half, 2 * half) - half);
    case CHANNEL_UINT: return (uint32_t)clamp_index(word, 2 * half);
    case CHANNEL_FLOAT: return (Half){.number = (_Float16)number}.bits;
    case CHANNEL_SNORM: return isnan(number) ? 0 : (uint32_t)lrintf(clamp_float(number, -1, 1) * (float)(half - 1));
    default: return (uint32_t)lrintf(clamp_float(number, 0, 1) * (float)highest(bits));
    }
}

void encode_texel(TexelFormat format, Words channels, char *texel) {
    unsigned __int128 packed = 0;
    for (unsigned i = 0, shift = 0; i < format.channels; shift += channel_bits(format, i++)) {
        unsigned bits = channel_bits(format, i);
        uint32_t value = encode_channel(format.kind, bits, channels[i], ((Color)channels)[i]) & highest(bits);
        packed |= (unsigned __int128)value << shift;
    }
    memcpy(texel, &packed, texel_bytes(format));
}
