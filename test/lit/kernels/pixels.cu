// What image filters do: operations on bytes, loads of three colours out of four, and tiles with halos.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers && env OCELOT_TARGET=x86-64 %t
// RUN: %if avx2 %{ env OCELOT_TARGET=x86-64-v3 %t %}
#include "check.h"

enum { OPERATIONS = 12, PAIRS = 256 * 256, WIDTH = 48, HEIGHT = 12 };

__global__ void __launch_bounds__(256) combine(const uint2 *in, u32 *out) {
    u32 i = blockIdx.x * 256 + threadIdx.x, a = in[i].x, b = in[i].y;
    u32 results[OPERATIONS] = {__vminu4(a, b),  __vmaxu4(a, b),  __vmins4(a, b),  __vmaxs4(a, b),
                               __vadd4(a, b),   __vsub4(a, b),   __vaddus4(a, b), __vsubus4(b, a),
                               __vaddss4(a, b), __vsubss4(a, b), __vavgu4(a, b),  __vmaxu4(__vminu4(a, b), ~b)};
    for (u32 k = 0; k < OPERATIONS; k++)
        out[k * PAIRS + i] = results[k];
}

static void check_bytes() {
    using std::clamp, std::max, std::min;
    vector<uint2> in(PAIRS);
    for (u32 i = 0; i < PAIRS; i++)
        in[i] = {mix(i) << 8 | i >> 8, mix(~i) << 8 | (i & 255)};
    Buf<uint2> pairs(in);
    Buf<u32> out(OPERATIONS * PAIRS);
    combine<<<PAIRS / 256, 256>>>(pairs.p, out.p);
    vector<u32> got = out.get();
    for (u32 i = 0; i < PAIRS; i++) {
        for (u32 shift = 0; shift < 32; shift += 8) {
            int a = (u8)(in[i].x >> shift), b = (u8)(in[i].y >> shift), x = (signed char)a, y = (signed char)b;
            int want[OPERATIONS] = {min(a, b),
                                    max(a, b),
                                    min(x, y),
                                    max(x, y),
                                    a + b,
                                    a - b,
                                    min(a + b, 255),
                                    max(b - a, 0),
                                    clamp(x + y, -128, 127),
                                    clamp(x - y, -128, 127),
                                    (a + b + 1) / 2,
                                    max(min(a, b), 255 - b)};
            for (u32 k = 0; k < OPERATIONS; k++)
                EQ((u8)(got[k * PAIRS + i] >> shift), want[k], k * PAIRS + i);
        }
    }
}

__host__ __device__ static u32 grey(const uchar4 *in, int x, int y) {
    x = x < 0 ? 0 : x < WIDTH ? x : WIDTH - 1;
    y = y < 0 ? 0 : y < HEIGHT ? y : HEIGHT - 1;
    uchar4 pixel = in[y * WIDTH + x];
    return 77 * pixel.x + 150 * pixel.y + 29 * pixel.z;
}

template <int SIDE> __global__ void cross(const uchar4 *in, u32 *out) {
    __shared__ u32 tile[6][SIDE + 2];
    int tx = threadIdx.x + 1, ty = threadIdx.y + 1, x = blockIdx.x * SIDE + threadIdx.x,
        y = blockIdx.y * 4 + threadIdx.y;
    tile[ty][tx] = grey(in, x, y);
    if (tx == 1)
        tile[ty][0] = grey(in, x - 1, y);
    if (tx == SIDE)
        tile[ty][SIDE + 1] = grey(in, x + 1, y);
    if (ty == 1)
        tile[0][tx] = grey(in, x, y - 1);
    if (ty == 4)
        tile[5][tx] = grey(in, x, y + 1);
    __syncthreads();
    out[y * WIDTH + x] =
        tile[ty][tx] + 2 * tile[ty][tx - 1] + 3 * tile[ty][tx + 1] + 5 * tile[ty - 1][tx] + 7 * tile[ty + 1][tx];
}

template <int SIDE> static void check_halos() {
    vector<uchar4> pixels(WIDTH * HEIGHT);
    for (u32 i = 0; i < pixels.size(); i++)
        pixels[i] = bits<uchar4>(mix(i));
    Buf<uchar4> in(pixels);
    Buf<u32> out(pixels.size());
    cross<SIDE><<<dim3(WIDTH / SIDE, HEIGHT / 4), dim3(SIDE, 4)>>>(in.p, out.p);
    vector<u32> got = out.get();
    auto at = [&](int x, int y) { return grey(pixels.data(), x, y); };
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            EQ(got[y * WIDTH + x], at(x, y) + 2 * at(x - 1, y) + 3 * at(x + 1, y) + 5 * at(x, y - 1) + 7 * at(x, y + 1),
               y * WIDTH + x);
}

static void test() {
    check_bytes();
    check_halos<8>();
    check_halos<16>();
}
