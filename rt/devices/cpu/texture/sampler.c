/* Texture lookups: from coordinates to a face, a level and texels, and from those to one color. */
#include "core/tools.h"
#include "devices/cpu/exec/worker.h"
#include "devices/cpu/texture/texels.h"

#include <math.h>
#include <string.h>

/* A lookup, once a cube's direction has become a place on a face. */
typedef struct Sample {
    const Texture *texture;
    unsigned dimensions;
    bool is_normalized, is_cube;
    float at[AXES];
    int32_t offsets[AXES];
    uint32_t layer, face; /* The slice is their sum. */
} Sample;

/* Which axis of a direction gives each coordinate of a face, and with which sign. Face 2n + 1 looks down axis n. */
static const struct Face {
    unsigned axes[2];
    float signs[2];
} faces[CUBE_FACES] = {
    {{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}}, {{0, 2}, {1, 1}}, {{0, 2}, {1, -1}}, {{0, 1}, {1, -1}}, {{0, 1}, {-1, -1}},
};

/* Far beyond any texture the result saturates, and NaN gives 0. */
INLINE int64_t round_down(double value) {
    static const double limit = 0x1p60;
    if (!(fabs(value) < limit))
        return isnan(value) ? 0 : (int64_t)copysign(limit, value);
    int64_t whole = (int64_t)value;
    return whole - (value < (double)whole);
}

/* Returns the face, and leaves normalized coordinates in `at`. */
static uint32_t project(const float direction[AXES], float at[2]) {
    unsigned major = 0;
    for (unsigned axis = 1; axis < AXES; axis++)
        major = fabsf(direction[axis]) >= fabsf(direction[major]) ? axis : major;
    uint32_t face = 2 * major + (direction[major] < 0);
    for (unsigned i = 0; i < 2; i++)
        at[i] = (faces[face].signs[i] * direction[faces[face].axes[i]] / fabsf(direction[major]) + 1) / 2;
    return face;
}

/* Returns -1 for the border. */
static int64_t address_outside(AddressMode mode, int64_t index, int64_t size) {
    if (mode == ADDRESS_CLAMP || mode == ADDRESS_BORDER)
        return mode == ADDRESS_CLAMP ? clamp_index(index, size) : -1;
    int64_t period = mode == ADDRESS_MIRROR ? 2 * size : size, phase = (index % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
}

INLINE int64_t address(AddressMode mode, int64_t index, int64_t size) {
    return __builtin_expect((uint64_t)index < (uint64_t)size, true) ? index : address_outside(mode, index, size);
}

/* The commonest texel is one word, which needs no decoding. */
INLINE Color read_texel(const Texture *texture, const Texels *texels, size_t x, size_t y, size_t z) {
    if (texture->format.channels != 1 || texture->format.channel_bytes != sizeof(uint32_t))
        return decode_texel(texture, texels, x, y, z);
    return (Color)((Words){((const uint32_t *)region_row(texels->region, y, z))[x]} | lacking_channels(texture));
}

/* Reads a texel that may lie beyond one edge of its face from the next face. */
static Color read_across_edge(const Sample *sample, const Texels *texels, int64_t x, int64_t y) {
    const struct Face *face = &faces[sample->face];
    int64_t size = texels->size[0];
    float direction[AXES], at[2];
    direction[sample->face / 2] = (float)(sample->face % 2 ? -size : size);
    direction[face->axes[0]] = face->signs[0] * (float)(2 * x + 1 - size);
    direction[face->axes[1]] = face->signs[1] * (float)(2 * y + 1 - size);
    size_t slice = sample->layer + project(direction, at);
    return read_texel(sample->texture, texels, (size_t)clamp_index(round_down(at[0] * (double)size), size),
                      (size_t)clamp_index(round_down(at[1] * (double)size), size), slice);
}

/* Only three texels meet at a cube's corner. Their mean stands for the fourth. */
static Color read_seamless(const Sample *sample, const Texels *texels, int64_t x, int64_t y) {
    int64_t inner_x = clamp_index(x, texels->size[0]), inner_y = clamp_index(y, texels->size[1]);
    if (x == inner_x || y == inner_y)
        return read_across_edge(sample, texels, x, y);
    return (read_across_edge(sample, texels, inner_x, inner_y) + read_across_edge(sample, texels, x, inner_y) +
            read_across_edge(sample, texels, inner_x, y)) /
           3;
}

INLINE Color read_addressed(const Sample *sample, const Texels *texels, int64_t x, int64_t y, int64_t z) {
    const Sampler *sampler = &sample->texture->sampler;
    if (sample->is_cube && sampler->is_seamless)
        return read_seamless(sample, texels, x, y);
    x = address(sampler->modes[0], x, texels->size[0]);
    y = sample->dimensions > 1 ? address(sampler->modes[1], y, texels->size[1]) : 0;
    z = sample->dimensions > 2 ? address(sampler->modes[2], z, texels->size[2]) : sample->layer + sample->face;
    return (x | y | z) < 0 ? sampler->border : read_texel(sample->texture, texels, (size_t)x, (size_t)y, (size_t)z);
}

INLINE float in_texels(const Sample *sample, const Texels *texels, unsigned axis) {
    return sample->is_normalized ? sample->at[axis] * (float)texels->size[axis] : sample->at[axis];
}

INLINE int64_t nearest(const Sample *sample, const Texels *texels, unsigned axis) {
    return axis < sample->dimensions ? round_down(in_texels(sample, texels, axis)) + sample->offsets[axis] : 0;
}

/* The two texels of the linear filter along one axis. The second's weight is rounded to 8 bits of fraction. */
typedef struct Span {
    int64_t first;
    double weight;
} Span;

INLINE Span span_of(const Sample *sample, const Texels *texels, unsigned axis) {
    if (axis >= sample->dimensions)
        return (Span){0};
    int64_t fixed = round_down((in_texels(sample, texels, axis) - 0.5) * WEIGHT_ONE + 0.5);
    return (Span){(fixed >> WEIGHT_BITS) + sample->offsets[axis], (double)(fixed & (WEIGHT_ONE - 1)) / WEIGHT_ONE};
}

/* A color in double precision, as two halves that fit the oldest vector registers. */
typedef struct Blend {
    double low __attribute__((vector_size(16))), high __attribute__((vector_size(16)));
} Blend;

INLINE Blend widened(Color color) {
    return (Blend){{color[0], color[1]}, {color[2], color[ALPHA]}};
}

/* Which NaN a sum gives would depend on the order of its operands. */
INLINE Color rounded(Blend blend) {
    Color color = {(float)blend.low[0], (float)blend.low[1], (float)blend.high[0], (float)blend.high[1]};
    Words is_nan = (Words)(color != color);
    return (Color)(((Words)color & ~is_nan) | (FILTERED_NAN & is_nan));
}

INLINE Blend mix(Blend first, Blend second, double weight) {
    return (Blend){first.low * (1 - weight) + second.low * weight, first.high * (1 - weight) + second.high * weight};
}

INLINE Blend read_for_filter(const Sample *sample, const Texels *texels, int64_t x, int64_t y, int64_t z) {
    Color color = read_addressed(sample, texels, x, y, z);
    if (sample->texture->filters_bytes)
        color *= UINT8_MAX; /* Rounding gives each byte back. */
    return widened(color);
}

/* A texel of no weight is not read, so that an infinity or a NaN there does no harm. */
INLINE Blend filter_row(const Sample *sample, const Texels *texels, Span x, int64_t y, int64_t z) {
    Blend first = read_for_filter(sample, texels, x.first, y, z);
    return x.weight > 0 ? mix(first, read_for_filter(sample, texels, x.first + 1, y, z), x.weight) : first;
}

INLINE Blend filter_slice(const Sample *sample, const Texels *texels, Span x, Span y, int64_t z) {
    Blend first = filter_row(sample, texels, x, y.first, z);
    return y.weight > 0 ? mix(first, filter_row(sample, texels, x, y.first + 1, z), y.weight) : first;
}

INLINE Color filter(const Sample *sample, const Texels *texels) {
    if (!sample->texture->sampler.is_linear)
        return read_addressed(sample, texels, nearest(sample, texels, 0), nearest(sample, texels, 1),
                              nearest(sample, texels, 2));
    Span x = span_of(sample, texels, 0), y = span_of(sample, texels, 1), z = span_of(sample, texels, 2);
    Blend first = filter_slice(sample, texels, x, y, z.first);
    Blend sum = z.weight > 0 ? mix(first, filter_slice(sample, texels, x, y, z.first + 1), z.weight) : first;
    return rounded(sample->texture->filters_bytes ? (Blend){sum.low / UINT8_MAX, sum.high / UINT8_MAX} : sum);
}

static Color filter_level(const Sample *sample, size_t level) {
    return filter(sample, &sample->texture->levels[level]);
}

static Color filter_levels(const Sample *sample, float level) {
    const Sampler *sampler = &sample->texture->sampler;
    level = clamp_float(level + sampler->level_bias, sampler->lowest_level, sampler->highest_level);
    size_t fixed = (size_t)lrintf(clamp_float(level, 0, (float)(sample->texture->level_count - 1)) * WEIGHT_ONE);
    Color first = filter_level(sample, (fixed + (sampler->blends_levels ? 0 : WEIGHT_ONE / 2)) / WEIGHT_ONE);
    if (!sampler->blends_levels || fixed % WEIGHT_ONE == 0)
        return first;
    Color second = filter_level(sample, fixed / WEIGHT_ONE + 1);
    return rounded(mix(widened(first), widened(second), (double)(fixed % WEIGHT_ONE) / WEIGHT_ONE));
}

/* How fast a coordinate changes along a gradient. On a cube, that is the derivative of the projection. */
static float slope(const Sample *sample, const float direction[AXES], const float gradient[AXES], unsigned axis) {
    if (!sample->is_cube)
        return gradient[axis];
    unsigned major = sample->face / 2, minor = faces[sample->face].axes[axis];
    return (gradient[minor] - direction[minor] * gradient[major] / direction[major]) / direction[major] / 2;
}

/* The level at which the longer gradient spans one texel. */
static float level_of_gradients(const Sample *sample, const float direction[AXES], const OcelotLookup *lookup) {
    float squares[2] = {0};
    for (unsigned i = 0; i < 2; i++)
        for (unsigned axis = 0; axis < sample->dimensions; axis++) {
            float size = (float)sample->texture->levels[0].size[axis];
            float texels = slope(sample, direction, lookup->gradients[i], axis) * size;
            squares[i] += texels * texels;
        }
    return log2f(fmaxf(squares[0], squares[1])) / 2;
}

/* One channel of each texel of the linear filter, counter-clockwise from the lower left. */
static Color gather(const Sample *sample, unsigned channel) {
    const Texels *texels = sample->texture->levels;
    int64_t x = span_of(sample, texels, 0).first, y = span_of(sample, texels, 1).first;
    Words gathered = {0};
    for (unsigned i = 0; i < CHANNELS; i++)
        gathered[i] = ((Words)read_addressed(sample, texels, x + (i == 1 || i == 2), y + (i < 2), 0))[channel];
    return (Color)gathered;
}

INLINE uint32_t first_slice(const Texture *texture, uint32_t form, const OcelotLookup *lookup) {
    uint32_t each = form & OCELOT_IMAGE_CUBE ? CUBE_FACES : 1;
    if (!(form & OCELOT_IMAGE_LAYERED && texture->flags & ARRAY_LAYERED))
        return 0;
    return each * (uint32_t)clamp_index(lookup->layer, texture->levels[0].size[2] / each);
}

/* Integer coordinates name one texel. Outside the texture they read zero. */
INLINE Color fetch(const Texture *texture, uint32_t form, Words at, const OcelotLookup *lookup) {
    float level = form & OCELOT_IMAGE_LEVEL ? lookup->level : 0;
    if (form & OCELOT_IMAGE_LEVEL && (level < 0 || level >= (float)texture->level_count))
        return (Color){0};
    const Texels *texels = &texture->levels[(size_t)level];
    uint32_t index[AXES] = {[2] = first_slice(texture, form, lookup)};
    for (unsigned axis = 0; axis < (form & OCELOT_IMAGE_DIMENSIONS); axis++) {
        index[axis] = at[axis] + (form & OCELOT_IMAGE_OFFSETS ? (uint32_t)lookup->offsets[axis] : 0);
        if (index[axis] >= texels->size[axis])
            return (Color){0};
    }
    return read_texel(texture, texels, index[0], index[1], index[2]);
}

INLINE Sample plain_sample(const Texture *texture, unsigned dimensions, Color at) {
    return (Sample){texture, dimensions, texture->sampler.is_normalized, .at = {at[0], at[1], at[2]}};
}

static Color look_up(const Texture *texture, uint32_t form, Color at, const OcelotLookup *lookup) {
    if (form & OCELOT_IMAGE_INTEGER)
        return fetch(texture, form, (Words)at, lookup);
    Sample sample = plain_sample(texture, (unsigned)min_size(form & OCELOT_IMAGE_DIMENSIONS, texture->dimensions), at);
    sample.is_cube = form & OCELOT_IMAGE_CUBE;
    if (sample.is_cube != ((texture->flags & ARRAY_CUBE) != 0))
        kernel_fail(ERROR_ILLEGAL_ADDRESS, "the texture is %sa cubemap", sample.is_cube ? "not " : "");
    sample.layer = first_slice(texture, form, lookup);
    const float direction[AXES] = {at[0], at[1], at[2]};
    if (sample.is_cube) {
        sample.face = project(direction, sample.at);
        sample.is_normalized = true;
    }
    if (form & OCELOT_IMAGE_OFFSETS)
        memcpy(sample.offsets, lookup->offsets, sizeof sample.offsets);
    if (form & OCELOT_IMAGE_GATHER)
        return gather(&sample, form >> OCELOT_IMAGE_CHANNEL_SHIFT);
    if (form & OCELOT_IMAGE_GRADIENTS)
        return filter_levels(&sample, level_of_gradients(&sample, direction, lookup));
    return form & OCELOT_IMAGE_LEVEL ? filter_levels(&sample, lookup->level) : filter_level(&sample, 0);
}

/* Ordinary memory has one level of at most two dimensions. */
__attribute__((cold, noinline)) static void tell_nearest_texel(const Texture *texture, uint32_t form, Words at,
                                                               const OcelotLookup *lookup) {
    const Texels *texels = texture->levels;
    Sample sample =
        plain_sample(texture, (unsigned)min_size(form & OCELOT_IMAGE_DIMENSIONS, texture->dimensions), (Color)at);
    int64_t index[2] = {0};
    for (unsigned axis = 0; axis < sample.dimensions && axis < 2; axis++) {
        bool is_integer = form & OCELOT_IMAGE_INTEGER;
        int64_t place = (is_integer ? (int32_t)at[axis] : nearest(&sample, texels, axis)) +
                        (form & OCELOT_IMAGE_OFFSETS ? lookup->offsets[axis] : 0);
        index[axis] = address(is_integer ? ADDRESS_BORDER : texture->sampler.modes[axis], place, texels->size[axis]);
    }
    size_t bytes = texel_bytes(texture->format);
    if ((index[0] | index[1]) >= 0)
        tools->texel_read(region_row(texels->region, (size_t)index[1], 0) + (size_t)index[0] * bytes, bytes);
}

/* The two commonest forms have copies of the code in which their options are known. */
EXPORT void ocelot_rt_texture(uint64_t handle, uint32_t form, uint32_t x, uint32_t y, uint32_t z,
                              OcelotLookup *lookup) {
    const Texture *texture = object_of(handle, OCELOT_HANDLE_TEXTURE);
    if (code_is_probed() && !texture->is_array)
        tell_nearest_texel(texture, form, (Words){x, y, z}, lookup);
    form &= ~(uint32_t)OCELOT_IMAGE_UNUSED;
    Color color;
    if (form == (OCELOT_IMAGE_INTEGER | 1)) {
        color = fetch(texture, OCELOT_IMAGE_INTEGER | 1, (Words){x}, lookup);
    } else if (form == 2 && texture->dimensions == 2 && !(texture->flags & ARRAY_CUBE)) {
        Sample sample = plain_sample(texture, 2, (Color)(Words){x, y});
        color = filter(&sample, texture->levels);
    } else {
        color = look_up(texture, form, (Color)(Words){x, y, z}, lookup);
    }
    memcpy(lookup->result, &color, sizeof color);
}
