// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// Cooperative launch with as many blocks as the occupancy query allows (at most 8): grid.sync() in a loop,
// with registers and shared memory kept across it. One block more than the limit is refused.
#include "check.h"
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
const u32 T = 64;

__global__ void kernel(u32 *data, u32 *out, u32 rounds) {
    __shared__ u32 kept[T];
    cg::grid_group grid = cg::this_grid();
    u32 i = grid.thread_rank(), n = grid.size(), v = mix(i);
    kept[threadIdx.x] = i;
    for (u32 r = 0; r < rounds; r++) {
        data[i] = v;
        grid.sync();
        v = v * 3 + data[(i + T + 1) % n] + data[n - 1 - i];
        grid.sync();
    }
    out[i] = v + kept[T - 1 - threadIdx.x];
}

static void test() {
    int supported = 0, processors = 0, each = 0;
    CK(cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, 0));
    CK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    CK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, T, 0));
    if (!supported || processors * each < 1) {
        FAIL("no cooperative launch: %d, %d x %d", supported, processors, each);
        return;
    }
    u32 blocks = std::min(processors * each, 8), n = blocks * T, rounds = 5;
    for (int pass = 0; pass < 2; pass++) {
        Buf<u32> data(n), d(n);
        void *args[] = {&data.p, &d.p, &rounds};
        CK(cudaLaunchCooperativeKernel((void *)kernel, blocks, T, args, 0, 0));
        auto out = d.get(), v = mixed(n);
        for (u32 r = 0; r < rounds; r++) {
            auto s = v;
            for (u32 i = 0; i < n; i++)
                v[i] = v[i] * 3 + s[(i + T + 1) % n] + s[n - 1 - i];
        }
        for (u32 i = 0; i < n; i++)
            EQ(out[i], v[i] + (i ^ (T - 1)), i);
        CK_IS(cudaLaunchCooperativeKernel((void *)kernel, processors * each + 1, T, args, 0, 0),
              cudaErrorCooperativeLaunchTooLarge);
        CK_IS(cudaGetLastError(), cudaErrorCooperativeLaunchTooLarge);
    }
}
