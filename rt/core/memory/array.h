/* Arrays: device memory that holds texels, in one or more levels of detail. Rows and slices have no padding.
 * A GPU lays out its arrays in its own way. Their addresses here hold nothing, and only name the texels in copies. */
#ifndef OCELOT_RT_CORE_MEMORY_ARRAY_H
#define OCELOT_RT_CORE_MEMORY_ARRAY_H

#include "core/stream/work.h"

typedef enum ChannelKind {
    CHANNEL_SINT,
    CHANNEL_UINT,
    CHANNEL_FLOAT,
    CHANNEL_SNORM,
    CHANNEL_UNORM,
    CHANNEL_UNORM_1010102, /* Counts as four channels of a byte. */
    /* Only for views, where each texel of the array is a block of BLOCK_EDGE by BLOCK_EDGE. */
    CHANNEL_BC1,
    CHANNEL_BC2,
    CHANNEL_BC3,
    CHANNEL_BC4,
    CHANNEL_BC4_SIGNED,
    CHANNEL_BC5,
    CHANNEL_BC5_SIGNED,
} ChannelKind;

enum { BLOCK_EDGE = 4 };

typedef struct TexelFormat {
    ChannelKind kind;
    unsigned channels, channel_bytes;
} TexelFormat;

static inline size_t texel_bytes(TexelFormat format) {
    return (size_t)format.channels * format.channel_bytes;
}

/* One level's texels. No size is zero, and layers and the faces of cubes count as depth. */
typedef struct Texels {
    Region region;
    uint32_t size[3];
} Texels;

/* These have the values that both of CUDA's APIs give them. */
enum { ARRAY_LAYERED = 1, ARRAY_SURFACE = 2, ARRAY_CUBE = 4, ARRAY_GATHER = 8, ARRAY_COLOR_ATTACHMENT = 32 };
enum { CUBE_FACES = 6, MAX_LEVELS = 18 };

typedef struct Array Array;

/* Its address is a HANDLE_ARRAY. */
typedef struct Level {
    Texels texels;
    Array *array;
    void *code; /* A GPU's handle. */
} Level;

/* Its address is a HANDLE_MIPMAP, if it is mipmapped. */
struct Array {
    LIST_ENTRY(Array) link;
    Context *context;
    char *memory;
    void *code; /* A GPU's handle, if it is mipmapped. */
    size_t bytes;
    TexelFormat format;
    unsigned flags;
    unsigned dimensions;          /* Of one layer. */
    bool is_mipmapped, is_doomed; /* The second while a thread waits to destroy it. */
    unsigned level_count;
    Level levels[MAX_LEVELS];
};

/* `size` counts texels, and has zeros for the dimensions that are lacking. `levels` is 0 unless it is mipmapped. */
Status array_create(TexelFormat format, Extent size, unsigned flags, unsigned levels, Array **created);
/* Waits for the device first. */
Status array_destroy(Array *array);
void array_forget_all(const Context *context);

/* In the form that array_create() takes. */
Extent level_size(const Level *level);
/* The level that holds an address, or NULL. */
const Level *level_at(const char *address);
/* The part of a level that starts at `corner`. Both widths count bytes. */
Status level_region(const Level *level, Extent corner, Extent extent, Region *region);

#endif
