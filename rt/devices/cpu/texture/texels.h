/* What the texture and surface services share: finding an object, and converting one texel. */
#ifndef OCELOT_RT_DEVICES_CPU_TEXTURE_TEXELS_H
#define OCELOT_RT_DEVICES_CPU_TEXTURE_TEXELS_H

#include "core/memory/texture.h"

enum { AXES = 3, CHANNELS = 4, ALPHA = 3 };
enum { WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS, FILTERED_NAN = 0x7FFFFFFF };

#define INLINE __attribute__((always_inline)) static inline

/* Ends the kernel, saying why the handle will not do. */
_Noreturn void refuse_handle(uint64_t handle, OcelotHandleKind kind);

static inline const Texture *object_of(uint64_t handle, OcelotHandleKind kind) {
    const Texture *texture = texture_of(handle);
    if (!texture || texture->kind != kind)
        refuse_handle(handle, kind);
    return texture;
}

static inline int64_t clamp_index(int64_t index, int64_t size) {
    return index < 0 ? 0 : index < size ? index : size - 1;
}

/* NaN gives `low`. */
static inline float clamp_float(float value, float low, float high) {
    return value > low ? (value < high ? value : high) : low;
}

/* Of the channels that a format lacks, alpha reads as one and the others as zero. */
static inline Words lacking_channels(const Texture *texture) {
    return (Words){0, 0, 0, texture->format.channels < CHANNELS ? texture->alpha : 0};
}

Color decode_texel(const Texture *texture, const Texels *texels, size_t x, size_t y, size_t z);
Color decode_block(ChannelKind kind, const uint64_t *block, unsigned texel);
void encode_texel(TexelFormat format, Words channels, char *texel);

#endif
