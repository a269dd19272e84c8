/* A gang's texture lookups, a vector of lanes at a time. ../sampler.c defines the results, and these have the same
 * bits. Whatever is rare goes there, lane by lane. */
#include "devices/cpu/texture/gang/texels.h"

#include <stddef.h>

enum { MAX_CORNERS = 1 << AXES };
static const uint32_t ALL_LANES = UINT32_MAX >> (32 - LANES);

/* The lookups of one vector. Inactive lanes repeat an active one's. */
typedef struct Samples {
    const Texture *texture;
    uint32_t form;
    unsigned channels; /* Those that are wanted. */
    bool is_normalized;
    Floats at[AXES];
    Bits slice;
} Samples;

/* The texels that a filter reads along one axis: one or two `taps`. */
typedef struct Span {
    Ints index[2], is_border[2];
    Floats weight; /* The second's. */
} Span;

/* All that it reads. Bit n of a corner's number is its tap along axis n. */
typedef struct Footprint {
    TexelFormat format;
    unsigned dimensions, taps, corners;
    Span spans[AXES];
    bool is_paired; /* The second tap in each row is next to the first. */
    bool has_border;
} Footprint;

/* Returns the lanes whose coordinate is too far out for 32 bits, or NaN. */
INLINE Ints find_span(const Samples *samples, unsigned axis, uint32_t size, unsigned taps, Span *span) {
    if (taps == 1 && samples->form & OCELOT_IMAGE_INTEGER) {
        *span = (Span){.index = {BITS_AS(Ints, samples->at[axis])}};
        return 0;
    }
    /* With a bit more than the weights have, so that they can be rounded. */
    Floats scaled = samples->at[axis] * (samples->is_normalized ? (float)size * 2 * WEIGHT_ONE : 2 * WEIGHT_ONE);
    Ints fits = magnitude(scaled) < 0x1p30F, fixed = round_down(fits ? scaled : (Floats)0);
    fixed = (taps == 1 ? fixed : fixed - WEIGHT_ONE + 1) >> 1;
    *span = (Span){{fixed >> WEIGHT_BITS, (fixed >> WEIGHT_BITS) + 1},
                   .weight = CONVERT(fixed & (WEIGHT_ONE - 1), Floats) / WEIGHT_ONE};
    return ~fits;
}

/* A lane at the border gets some texel inside. */
INLINE Ints address(AddressMode mode, Ints index, int32_t size) {
    if (mode == ADDRESS_CLAMP || mode == ADDRESS_BORDER)
        return __builtin_elementwise_min(__builtin_elementwise_max(index, (Ints)0), (Ints)(size - 1));
    /* Half a texel keeps the quotient too far from a whole number to be rounded across it. */
    int32_t period = mode == ADDRESS_MIRROR ? 2 * size : size;
    Ints phase = index - period * round_down((CONVERT(index, Floats) + 0.5F) * (1 / (float)period));
    return phase < size ? phase : period - 1 - phase;
}

INLINE void apply_address_modes(const Samples *samples, const Texels *texels, Footprint *print) {
    Ints is_border = 0;
    each_unrolled(axis, print->dimensions) {
        AddressMode mode =
            samples->form & OCELOT_IMAGE_INTEGER ? ADDRESS_BORDER : samples->texture->sampler.modes[axis];
        Span *span = &print->spans[axis];
        each_unrolled(tap, print->taps) {
            Ints inside = address(mode, span->index[tap], (int32_t)texels->size[axis]);
            is_border |= span->is_border[tap] = mode == ADDRESS_BORDER ? inside != span->index[tap] : (Ints)0;
            span->index[tap] = inside;
        }
    }
    print->is_paired = print->taps == 2 && !any(print->spans[0].index[1] != print->spans[0].index[0] + 1);
    print->has_border = any(is_border);
}

INLINE bool find_footprint(const Samples *samples, const Texels *texels, Footprint *print) {
    Ints is_far = 0, leaves = 0;
    each_unrolled(axis, print->dimensions) {
        is_far |= find_span(samples, axis, texels->size[axis], print->taps, &print->spans[axis]);
        leaves |= BITS_AS(Bits, print->spans[axis].index[0]) >= texels->size[axis] - (print->taps - 1);
    }
    print->is_paired = print->taps == 2;
    if (any(leaves))
        apply_address_modes(samples, texels, print);
    return !any(is_far);
}

INLINE Bits offset_of(const Samples *samples, const Texels *texels, const Footprint *print, unsigned corner) {
    const size_t strides[AXES] = {texel_bytes(print->format), texels->region.pitch, texels->region.slice};
    Bits offsets = print->dimensions < AXES ? samples->slice * (uint32_t)texels->region.slice : (Bits)0;
    each_unrolled(axis, print->dimensions)
        offsets += BITS_AS(Bits, print->spans[axis].index[corner >> axis & 1]) * (uint32_t)strides[axis];
    return offsets;
}

INLINE void load_corners(const Samples *samples, const Texels *texels, const Footprint *print, Bits *words) {
    unsigned bytes = (unsigned)texel_bytes(print->format);
    Bits offsets[MAX_CORNERS];
    if (print->is_paired && bytes < MAX_LOAD_BYTES) {
        each_unrolled(row, print->corners / 2)
            offsets[row] = offset_of(samples, texels, print, 2 * row);
        prefetch_beyond(texels->region.base, offsets[print->corners / 2 - 1]);
        load_pairs(texels->region.base, offsets, print->corners / 2, bytes, words);
        return;
    }
    each_unrolled(corner, print->corners)
        offsets[corner] = offset_of(samples, texels, print, corner);
    prefetch_beyond(texels->region.base, offsets[print->corners - 1]);
    if (print->taps > 1 || bytes > WORD_BYTES || !load_nearby(texels->region.base, offsets, words))
        load_scattered(texels->region.base, offsets, print->corners, bytes, words);
}

/* The channel's value at each corner. `scale` is 1, or 255 to leave bytes undivided. */
INLINE void read_channel(const Samples *samples, const Footprint *print, const Bits *words, unsigned channel,
                         float scale, Floats *values) {
    const Texture *texture = samples->texture;
    if (channel >= print->format.channels) {
        Bits lacking = channel == ALPHA ? texture->alpha : 0;
        each_unrolled(corner, print->corners)
            values[corner] = scale == 1 ? BITS_AS(Floats, lacking) : BITS_AS(Floats, lacking) * scale;
    } else if (scale == 1) {
        decode_channel(print->format, channel, words, print->corners, values);
    } else {
        each_unrolled(corner, print->corners)
            values[corner] = CONVERT(BITS_AS(Ints, words[corner] >> 8 * channel & UINT8_MAX), Floats);
    }
    if (!print->has_border)
        return;
    Floats border = samples->form & OCELOT_IMAGE_INTEGER ? 0 : texture->sampler.border[channel];
    each_unrolled(corner, print->corners) {
        Ints is_border = 0;
        each_unrolled(axis, print->dimensions)
            is_border |= print->spans[axis].is_border[corner >> axis & 1];
        values[corner] = is_border ? (scale == 1 ? border : border * scale) : values[corner];
    }
}

/* A macro, since Doubles are too large for a register. */
#define MIX(first, second, weight) ((first) * CONVERT(1 - (weight), Doubles) + (second) * CONVERT(weight, Doubles))

INLINE Floats with_fixed_nans(Floats values) {
    return values == values ? values : BITS_AS(Floats, (Bits)FILTERED_NAN);
}

/* A texel of no weight counts as -0, which changes no sum. */
INLINE Floats blend_corners(const Footprint *print, const Floats *values) {
    Doubles sums[MAX_CORNERS];
    each_unrolled(corner, print->corners) {
        Ints is_weightless = 0;
        each_unrolled(axis, print->dimensions)
            is_weightless |= corner >> axis & 1 ? print->spans[axis].weight == 0 : (Ints)0;
        sums[corner] = CONVERT(is_weightless ? (Floats)-0.0F : values[corner], Doubles);
    }
    each_unrolled(row, print->corners / 2) {
#pragma clang fp contract(on) /* These products are exact. */
        sums[row] = MIX(sums[2 * row], sums[2 * row + 1], print->spans[0].weight);
    }
    each_unrolled(round, print->corners / 4)
        each_unrolled(i, print->corners / 4 >> round)
            sums[i] = MIX(sums[2 * i], sums[2 * i + 1], print->spans[round + 1].weight);
    return with_fixed_nans(CONVERT(sums[0], Floats));
}

/* A float holds the sums along two axes exactly. */
INLINE Floats blend_bytes(const Footprint *print, Floats *sums) {
#pragma clang fp contract(on)
    each_unrolled(axis, 2)
        each_unrolled(i, print->corners / 2 >> axis)
            sums[i] = sums[2 * i] + (sums[2 * i + 1] - sums[2 * i]) * print->spans[axis].weight;
    if (print->corners < MAX_CORNERS)
        return fraction_of(sums[0], 1.0 / UINT8_MAX, UINT8_MAX);
    Doubles sum =
        CONVERT(sums[0], Doubles) + CONVERT(sums[1] - sums[0], Doubles) * CONVERT(print->spans[2].weight, Doubles);
    return CONVERT(sum * (1.0 / UINT8_MAX), Floats);
}

INLINE void blend_channels(const Samples *samples, const Footprint *print, const Bits *words, bool are_bytes,
                           Floats *color) {
    for (unsigned channel = 0, count = samples->channels; channel < count; channel++) {
        Floats values[MAX_CORNERS];
        read_channel(samples, print, words, channel, are_bytes ? UINT8_MAX : 1, values);
        color[channel] = print->taps == 1 ? values[0]
                         : are_bytes      ? blend_bytes(print, values)
                                          : blend_corners(print, values);
    }
}

INLINE void make_color(const Samples *samples, const Texels *texels, const Footprint *print, Floats *color) {
    Bits words[MAX_CORNERS * CHANNELS];
    load_corners(samples, texels, print, words);
    if (print->taps > 1 && samples->texture->filters_bytes)
        blend_channels(samples, print, words, true, color);
    else
        blend_channels(samples, print, words, false, color);
}

/* Returns false if some lane needs the scalar code. */
typedef bool Filter(const Samples *samples, const Texels *texels, Floats color[CHANNELS]);

INLINE bool filter(const Samples *samples, const Texels *texels, Floats *color, unsigned dimensions, unsigned taps) {
    Footprint print = {samples->texture->format, dimensions, taps, .corners = taps == 1 ? 1 : 1 << dimensions};
    if (!find_footprint(samples, texels, &print))
        return false;
    /* The last coordinate often only picks a row or a slice. */
    if (print.corners > 2 && !any(print.spans[dimensions - 1].weight != 0)) {
        print.corners /= 2;
        make_color(samples, texels, &print, color);
    } else {
        make_color(samples, texels, &print, color);
    }
    return true;
}

static bool gather_2d(const Samples *samples, const Texels *texels, Floats color[CHANNELS]) {
    Footprint print = {samples->texture->format, .dimensions = 2, .taps = 2, .corners = 4};
    Bits words[MAX_CORNERS * CHANNELS];
    Floats values[MAX_CORNERS];
    if (!find_footprint(samples, texels, &print))
        return false;
    load_corners(samples, texels, &print, words);
    read_channel(samples, &print, words, samples->form >> OCELOT_IMAGE_CHANNEL_SHIFT, 1, values);
    memcpy(color, (Floats[]){values[2], values[3], values[1], values[0]}, CHANNELS * sizeof *color);
    return true;
}

#define FILTER(name, dimensions, taps)                                                                                 \
    static bool name(const Samples *samples, const Texels *texels, Floats color[CHANNELS]) {                           \
        return filter(samples, texels, color, dimensions, taps);                                                       \
    }
FILTER(nearest_1d, 1, 1)
FILTER(nearest_2d, 2, 1)
FILTER(nearest_3d, 3, 1)
FILTER(linear_1d, 1, 2)
FILTER(linear_2d, 2, 2)
FILTER(linear_3d, 3, 2)

/* NULL if the scalar code must serve. It also reports mistakes. */
static Filter *filter_for(const Texture *texture, uint32_t form) {
    static Filter *const filters[][AXES] = {{nearest_1d, nearest_2d, nearest_3d}, {linear_1d, linear_2d, linear_3d}};
    unsigned dimensions = form & OCELOT_IMAGE_DIMENSIONS;
    bool is_cube = form & OCELOT_IMAGE_CUBE;
    if (!has_vector_form(texture) || !texture->has_short_offsets ||
        form & (OCELOT_IMAGE_GRADIENTS | OCELOT_IMAGE_OFFSETS))
        return NULL;
    if (form & OCELOT_IMAGE_INTEGER)
        return is_cube || form & OCELOT_IMAGE_LEVEL ? NULL : filters[0][dimensions - 1];
    if (is_cube != ((texture->flags & ARRAY_CUBE) != 0) || texture->sampler.is_seamless)
        return NULL;
    if (form & OCELOT_IMAGE_GATHER)
        return texture->dimensions > 1 ? gather_2d : NULL;
    return filters[texture->sampler.is_linear][min_size(dimensions, texture->dimensions) - 1];
}

/* Every lane is filtered in each level that some lane needs. */
static bool filter_levels(const Samples *samples, Filter *filter_level, Floats wanted, Floats color[CHANNELS]) {
    const Texture *texture = samples->texture;
    const Sampler *sampler = &texture->sampler;
    wanted = clamp_floats(wanted + sampler->level_bias, sampler->lowest_level, sampler->highest_level);
    wanted = clamp_floats(wanted, 0, (float)(texture->level_count - 1));
    Ints fixed = CONVERT(__builtin_elementwise_rint(wanted * WEIGHT_ONE), Ints);
    fixed = sampler->blends_levels ? fixed : (fixed + WEIGHT_ONE / 2) & -WEIGHT_ONE;
    Ints first = fixed >> WEIGHT_BITS, second = (fixed + WEIGHT_ONE - 1) >> WEIGHT_BITS;
    Floats weight = CONVERT(fixed & (WEIGHT_ONE - 1), Floats) / WEIGHT_ONE, firsts[CHANNELS] = {0},
           seconds[CHANNELS] = {0};
    for (int level = __builtin_reduce_min(first); level <= __builtin_reduce_max(second); level++) {
        if (!filter_level(samples, &texture->levels[level], color))
            return false;
        for (unsigned i = 0; i < samples->channels; i++) {
            firsts[i] = first == level ? color[i] : firsts[i];
            seconds[i] = second == level ? color[i] : seconds[i];
        }
    }
    for (unsigned i = 0; i < samples->channels; i++) {
        Doubles sum = MIX(CONVERT(firsts[i], Doubles), CONVERT(seconds[i], Doubles), weight);
        color[i] = first == second ? firsts[i] : with_fixed_nans(CONVERT(sum, Floats));
    }
    return true;
}

/* Turns a cube's direction into a face, and a place on it. */
static void project(Samples *samples) {
    Floats x = samples->at[0], y = samples->at[1], z = samples->at[2];
    Ints is_y = magnitude(y) >= magnitude(x), is_z = magnitude(z) >= magnitude(is_y ? y : x);
    Floats major = is_z ? z : is_y ? y : x, sign = major < 0 ? (Floats)-1 : (Floats)1;
    samples->slice += BITS_AS(Bits, (is_z ? (Ints)4 : is_y & 2) - (major < 0));
    samples->at[0] = ((is_z ? sign * x : is_y ? x : -sign * z) / magnitude(major) + 1) / 2;
    samples->at[1] = ((is_y & ~is_z ? sign * z : -y) / magnitude(major) + 1) / 2;
}

/* The part of a gang that one vector holds. Both arrays have a row of `width` words for each of their own. */
typedef struct Part {
    uint32_t lanes;
    size_t width;
    const uint32_t *at;
    uint32_t *lookup;
} Part;

#define ROW_OF(part, field) ((part).lookup + offsetof(OcelotLookup, field) / sizeof(uint32_t) * (part).width)

INLINE Bits load_row(const uint32_t *row) {
    Bits words;
    memcpy(&words, row, sizeof words);
    return words;
}

INLINE Bits load_operand(Part part, const uint32_t *row) {
    return part.lanes == ALL_LANES ? load_row(row)
           : lanes_in(part.lanes)  ? load_row(row)
                                   : (Bits)row[__builtin_ctz(part.lanes)];
}

INLINE bool look_up(Samples *samples, Filter *filter_level, Part part) {
    const Texture *texture = samples->texture;
    each_unrolled(axis, AXES)
        if (axis < (samples->form & OCELOT_IMAGE_DIMENSIONS) || samples->form & OCELOT_IMAGE_CUBE)
            samples->at[axis] = BITS_AS(Floats, load_operand(part, part.at + axis * part.width));
    samples->slice = 0;
    if (samples->form & OCELOT_IMAGE_LAYERED && texture->flags & ARRAY_LAYERED) {
        uint32_t each = samples->form & OCELOT_IMAGE_CUBE ? CUBE_FACES : 1;
        Bits last = texture->levels[0].size[2] / each - 1;
        samples->slice = each * __builtin_elementwise_min(load_operand(part, ROW_OF(part, layer)), last);
    }
    if (samples->form & OCELOT_IMAGE_CUBE)
        project(samples);
    Floats color[CHANNELS];
    if (samples->form & OCELOT_IMAGE_LEVEL
            ? !filter_levels(samples, filter_level, BITS_AS(Floats, load_operand(part, ROW_OF(part, level))), color)
            : !filter_level(samples, texture->levels, color))
        return false;
    for (unsigned channel = 0; channel < CHANNELS && channel < samples->channels; channel++) {
        uint32_t *row = ROW_OF(part, result) + channel * part.width;
        if (part.lanes != ALL_LANES)
            color[channel] = lanes_in(part.lanes) ? color[channel] : BITS_AS(Floats, load_row(row));
        memcpy(row, &color[channel], sizeof(Floats));
    }
    return true;
}

__attribute__((noinline)) static void look_up_lane_by_lane(uint64_t handle, uint32_t form, Part part) {
    for (; part.lanes; part.lanes &= part.lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(part.lanes);
        uint32_t words[sizeof(OcelotLookup) / sizeof(uint32_t)];
        for (size_t i = CHANNELS; i < COUNT_OF(words); i++)
            words[i] = part.lookup[i * part.width + lane];
        const uint32_t *at = part.at + lane;
        ocelot_rt_texture(handle, form, at[0], at[part.width], at[2 * part.width], (OcelotLookup *)words);
        for (size_t i = 0; i < CHANNELS; i++)
            part.lookup[i * part.width + lane] = words[i];
    }
}

#define JOINED(stem, number) stem##number
#define NUMBERED(stem, number) JOINED(stem, number)

EXPORT void NUMBERED(ocelot_rt_texture_x, LANES)(uint64_t handle, uint32_t form, uint64_t lanes, uint32_t width,
                                                 const uint32_t *at, uint32_t *lookup) {
    Samples samples;
    samples.texture = object_of(handle, OCELOT_HANDLE_TEXTURE);
    samples.form = form;
    samples.channels = CHANNELS - (form & OCELOT_IMAGE_UNUSED) / OCELOT_IMAGE_ONE_UNUSED;
    samples.is_normalized = samples.texture->sampler.is_normalized || form & OCELOT_IMAGE_CUBE;
    Filter *filter_level = filter_for(samples.texture, form);
    for (; lanes; lanes >>= LANES, at += LANES, lookup += LANES) {
        Part part = {lanes & ALL_LANES, width, at, lookup};
        if (part.lanes && !(filter_level && look_up(&samples, filter_level, part)))
            look_up_lane_by_lane(handle, form, part);
    }
}
