// Gangs get the same bits as single threads, from random textures and surfaces, in each image.
// REQUIRES: nvcc
// RUN: %cuda_program && env OCELOT_TIER=thread %t > %t.want
// RUN: %assert_tier %t | diff %t.want -
// RUN: env OCELOT_TARGET=x86-64 %t | diff %t.want -
// RUN: %if avx2 %{ env OCELOT_TARGET=x86-64-v3 %t | diff %t.want - %}
#include "textures.h"

const int WIDTH = 64, HEIGHT = 6, THREADS = WIDTH * HEIGHT, RESULTS = 5;

struct Trial {
    cudaTextureObject_t textures[2];
    cudaSurfaceObject_t surface;
    float4 *places;
    uint4 *out;
    int form, shift;
    u32 idle, second; // A bit for each lane that sits out, or that takes the other texture.
};

#define LOOK_UP(shape, coordinates, rest)                                                                              \
    asm(shape " {%0,%1,%2,%3}, [%4, {" coordinates "}]" rest ";"                                                       \
        : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)                                                                   \
        : "l"(t), "f"(at.x), "f"(at.y), "f"(at.z), "f"(at.w), "r"(i % 7 - 1))

enum { FLAT_FORMS = 9, FORMS = 11 };

__global__ void filtered(Trial trial) {
    int i = threadIdx.x;
    if (trial.idle >> i % 32 & 1)
        return;
    cudaTextureObject_t t = trial.second >> i % 32 & 1 ? trial.textures[1] : trial.textures[0];
    float4 at = trial.places[i];
    uint4 v;
    switch (trial.form) {
    case 0: LOOK_UP("tex.1d.v4.u32.f32", "%5", ""); break;
    case 1: LOOK_UP("tex.2d.v4.u32.f32", "%5,%6", ""); break;
    case 2: LOOK_UP("tex.3d.v4.u32.f32", "%5,%6,%7,%7", ""); break;
    case 3: LOOK_UP("tex.a1d.v4.u32.f32", "%9,%5", ""); break;
    case 4: LOOK_UP("tex.a2d.v4.u32.f32", "%9,%5,%6,%6", ""); break;
    case 5: LOOK_UP("tex.level.2d.v4.u32.f32", "%5,%6", ", %8"); break;
    case 6: LOOK_UP("tex.level.3d.v4.u32.f32", "%5,%6,%7,%7", ", %8"); break;
    case 7: LOOK_UP("tld4.g.2d.v4.u32.f32", "%5,%6", ""); break;
    case 8: LOOK_UP("tex.grad.2d.v4.u32.f32", "%5,%6", ", {%7,%8}, {%8,%5}"); break;
    case 9: LOOK_UP("tex.cube.v4.u32.f32", "%5,%6,%7,%7", ""); break;
    default: LOOK_UP("tex.level.acube.v4.u32.f32", "%9,%5,%6,%7", ", %8"); break;
    }
    trial.out[i] = v;
}

// These become plain accesses, if the format and the place allow it.
__global__ void direct(Trial trial) {
    int x = threadIdx.x + trial.shift, y = threadIdx.y - 1, i = threadIdx.y * WIDTH + threadIdx.x;
    if (trial.idle >> i % 32 & 1)
        return;
    cudaTextureObject_t t = trial.textures[0];
    uint2 pair = tex2D<uint2>(t, x - 1.5f, y + 0.75f);
    trial.out[i] = {tex1Dfetch<u32>(t, x), tex1Dfetch<u32>(trial.textures[i % 2], i * 5 % 67), pair.x, pair.y};
    trial.out[THREADS + i] = tex3D<uint4>(t, x, y, threadIdx.y / 2 + 0.5f);
    // As floats, the sums are rounded.
    float far = trial.shift + (1 << 25), last = u32(x);
    trial.out[2 * THREADS + i] = {tex2D<u32>(t, far + (float)(x - (1 << 25)), 0), tex1D<u32>(t, last + 2),
                                  tex2D<u32>(t, (float)x - (float)y, threadIdx.y), tex1Dfetch<uint4>(t, x).z};
    uchar4 bytes = tex2D<uchar4>(t, x, y);
    short2 shorts = tex1Dfetch<short2>(t, x);
    trial.out[4 * THREADS + i] = {u32(bytes.x + 2 * bytes.z), u32(shorts.x - shorts.y),
                                  u32(tex2D<signed char>(t, x, y)), tex2D<u32>(t, x, y) << 20};
    uint2 wide = surf2Dread<uint2>(trial.surface, 8 * x, y, cudaBoundaryModeClamp);
    trial.out[3 * THREADS + i] = {surf3Dread<u16>(trial.surface, 2 * x, y, y, cudaBoundaryModeZero),
                                  surf1Dread<u8>(trial.surface, 0), wide.x, wide.y};
}

__global__ void overwrite(Trial trial) {
    int x = threadIdx.x + trial.shift, y = threadIdx.y - 1;
    surf2Dwrite(ushort2{u16(x), u16(y)}, trial.surface, 4 * x, y, cudaBoundaryModeZero);
}

static u32 below(u32 limit) {
    static u32 count;
    return mix(count++) % limit;
}

static float between(float low, float high) {
    return low + (high - low) * below(1 << 20) / (1 << 20);
}

// Floats of all sizes, with infinities, NaNs and zeros of both signs among them.
static void fill(cudaArray_t array, cudaChannelFormatDesc format) {
    const u32 odd[] = {0, 0x80000000, 0x80008000, 0x7F800000, 0xFF800001, 0x7C01FC00};
    cudaMemcpy3DParms copy = {.dstArray = array, .kind = cudaMemcpyHostToDevice};
    CK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
    size_t pitch = copy.extent.width * (format.x + format.y + format.z + format.w) / 8;
    copy.extent.height += !copy.extent.height;
    copy.extent.depth += !copy.extent.depth;
    vector<u32> words(pitch * copy.extent.height * copy.extent.depth / 4 + 1);
    for (u32 &word : words)
        word = below(8) ? below(~0u) & (below(4) ? 0xC3FFFFFF : ~0u) : odd[below(6)];
    copy.srcPtr = {words.data(), pitch, copy.extent.width, copy.extent.height};
    CK(cudaMemcpy3D(&copy));
}

static cudaTextureDesc random_sampler(cudaChannelFormatDesc format, bool is_mipmapped) {
    cudaTextureDesc sampler = {};
    for (int axis = 0; axis < 3; axis++)
        sampler.addressMode[axis] = cudaTextureAddressMode(below(4));
    sampler.readMode = cudaTextureReadMode(format.x < 32 && below(4));
    if (format.f == cudaChannelFormatKindFloat || sampler.readMode) {
        sampler.filterMode = cudaTextureFilterMode(below(3) > 0);
        sampler.mipmapFilterMode = cudaTextureFilterMode(below(2));
    }
    bool is_plain = below(2);
    for (float &channel : sampler.borderColor)
        channel = is_plain ? below(2) : below(8) ? between(-1, 1) : INFINITY;
    sampler.normalizedCoords = is_mipmapped || below(2);
    sampler.sRGB = !below(16);
    sampler.mipmapLevelBias = between(-1, 1);
    sampler.maxMipmapLevelClamp = between(0, 9);
    return sampler;
}

// Along a line or scattered, inside the texture or around it, and often exactly at a texel's center or edge.
static vector<float4> random_places(cudaExtent size, bool is_normalized, bool is_cube) {
    const float odd[] = {NAN, INFINITY, -3e9f, 2097151.5f, -1e-30f, -0.f};
    const float reaches[][2] = {{0.3f, 0.7f}, {0, 1}, {-2, 3}, {-20000, 20000}}, *reach = reaches[below(4)];
    float sizes[] = {float(size.width), float(size.height ?: 1), float(size.depth ?: 1)};
    vector<float4> places(THREADS);
    for (int axis = 0; axis < 3; axis++) {
        float from = between(reach[0], reach[1]), to = axis && below(2) ? from : between(reach[0], reach[1]);
        bool is_line = below(2), is_snapped = !below(3), has_odd = !below(8);
        for (int i = 0; i < THREADS; i++) {
            float texels = sizes[axis] * (is_line ? from + (to - from) * (i % 48) / 48 : between(reach[0], reach[1]));
            texels = is_snapped ? roundf(2 * texels) / 2 : texels;
            float place = is_cube ? texels / sizes[axis] - 0.5f : is_normalized ? texels / sizes[axis] : texels;
            (&places[i].x)[axis] = has_odd && !below(40) ? odd[below(6)] : place;
            places[i].w = below(50) ? between(-1, 4) : NAN;
        }
    }
    return places;
}

static u64 hash_of(const vector<uint4> &results) {
    u64 hash = 0;
    for (uint4 v : results)
        for (u32 word : {v.x, v.y, v.z, v.w})
            hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15;
    return hash;
}

static void run_trial(int number) {
    int bits = 8 << below(3), channels = 1 << below(3);
    cudaChannelFormatDesc format = {bits, bits * (channels > 1), bits * (channels > 2), bits * (channels > 2),
                                    cudaChannelFormatKind(below(bits > 8 ? 3 : 2))};
    Trial trial = {.form = number % FORMS, .shift = int(below(9)) - 6};
    trial.idle = below(2) ? 0 : below(~0u) << below(32);
    trial.second = below(4) ? 0 : below(~0u);
    bool is_cube = trial.form >= FLAT_FORMS, is_mipmapped = trial.form > 4 && below(4);
    unsigned flags = (is_cube ? cudaArrayCubemap : 0) | (trial.form == FORMS - 1 || !below(3) ? cudaArrayLayered : 0);
    cudaExtent size = {1 + below(is_cube ? 9 : 80), below(9), flags ? 1 + below(5) : 0};
    if (is_cube)
        size = {size.width, size.width, flags & cudaArrayLayered ? 6 * size.depth : 6};
    else if (!flags && size.height)
        size.depth = below(6);

    cudaMipmappedArray_t mipmap;
    cudaArray_t level;
    CK(cudaMallocMipmappedArray(&mipmap, &format, size, 99, flags));
    for (int i = 0; cudaGetMipmappedArrayLevel(&level, mipmap, i) == cudaSuccess; i++)
        fill(level, format);
    CK_IS(cudaGetLastError(), cudaErrorInvalidValue);
    CK(cudaGetMipmappedArrayLevel(&level, mipmap, 0));
    cudaResourceDesc resource = resource_of(level);
    if (is_mipmapped)
        resource = {cudaResourceTypeMipmappedArray, {.mipmap = {mipmap}}};
    cudaTextureDesc sampler = random_sampler(format, is_mipmapped);
    trial.textures[0] = texture_of(resource, sampler);
    trial.textures[1] = texture_of(resource, random_sampler(format, is_mipmapped));

    Buf<float4> places(random_places(size, sampler.normalizedCoords, is_cube));
    Buf<uint4> colors(THREADS), texels(RESULTS * THREADS);
    trial.places = places.p;
    trial.out = colors.p;
    filtered<<<1, THREADS - below(2) * 21>>>(trial);
    if (!is_cube) {
        cudaArray_t canvas;
        CK(cudaMalloc3DArray(&canvas, &format, size, flags));
        fill(canvas, format);
        trial.surface = surface_of(canvas);
        trial.out = texels.p;
        dim3 block(WIDTH >> below(4), below(2) ? 4 : HEIGHT);
        overwrite<<<1, block>>>(trial);
        direct<<<1, block>>>(trial);
    }
    printf("%d: %016llx %016llx\n", number, hash_of(colors.get()), hash_of(texels.get()));
}

// Bytes are filtered exactly, and the result is rounded once.
static void test_bytes() {
    vector<u8> bytes(256);
    for (int i = 0; i < 256; i++)
        bytes[i] = mix(i);
    cudaTextureDesc sampler = {.filterMode = cudaFilterModeLinear, .readMode = cudaReadModeNormalizedFloat};
    vector<float4> at(THREADS);
    for (int i = 0; i < THREADS; i++)
        at[i].x = 0.5f + i * 167 / 256.f;
    Buf<float4> places(at);
    Buf<uint4> colors(THREADS);
    filtered<<<1, THREADS>>>({{texture_of(resource_of(array_of(bytes, {256})), sampler)}, 0, places.p, colors.p});
    vector<uint4> got = colors.get();
    for (int i = 0; i < THREADS; i++) {
        int first = i * 167 / 256, weight = i * 167 % 256;
        EQ(bits<float>(got[i].x), (bytes[first] * (256 - weight) + bytes[first + 1] * weight) / (255.0 * 256), i);
    }
}

static void test() {
    test_bytes();
    for (int number = 0; number < 100 * FORMS; number++)
        run_trial(number);
}
