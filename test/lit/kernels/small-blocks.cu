// Blocks that share nothing run as one where that fills the gangs. Those that can tell do not.
// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: env OCELOT_LOG=1 OCELOT_THREADS=1 %t 2>&1 | FileCheck %s --implicit-check-not='_apart: {{.*}}merged'
#include "check.h"

extern "C" {
// CHECK: kernel number: tier=vector {{.*}} blocks=merged
__global__ void number(u32 *out, u32 width) {
    u32 x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    u32 z = blockIdx.z * blockDim.z + threadIdx.z;
    out[(z * gridDim.y * blockDim.y + y) * width + x] = x + 1000 * y + 1000000 * z;
}

// CHECK: kernel stride: tier=vector {{.*}} blocks=merged
__global__ void stride(u32 *out, u32 n) {
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i] = i / 32;
}

// CHECK: kernel by_eights: tier=vector {{.*}} blocks=merged
__global__ void by_eights(u32 *out) { out[blockIdx.x * 8 + threadIdx.x] = blockIdx.x * 8 + threadIdx.x; }

// CHECK: kernel by_blocks: tier=vector {{.*}} blocks=merged
__global__ void by_blocks(u32 *out) { out[blockIdx.x] = blockIdx.x * blockIdx.x; }

// Each warp turns its own cells round, which needs its lanes in step.
// CHECK: kernel turn: tier=vector {{.*}} blocks=merged
__global__ void turn(u32 *cells, u32 size) {
    u32 i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[i] = cells[i / size * size + (i + 1) % size];
}

__global__ void threads_apart(u32 *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }
__global__ void blocks_apart(u32 *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x; }
__global__ void widths_apart(u32 *out) {
    u32 i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = (i + blockDim.x) / 32;
}
}

template <class Launch, class Want> static void check(u32 count, Launch launch, Want want) {
    vector<u32> start(count + 64);
    for (u32 i = 0; i < start.size(); i++)
        start[i] = ~i;
    Buf<u32> out(start);
    launch(out.p);
    vector<u32> got = out.get();
    for (u32 i = 0; i < got.size(); i++)
        EQ(got[i], i < count ? want(i) : ~i, i);
}

static void test() {
    for (dim3 block : {dim3(8, 8), dim3(4, 4, 4), dim3(16), dim3(1, 64), dim3(1), dim3(10, 3), dim3(96)})
        for (dim3 grid : {dim3(128, 2, 2), dim3(71, 3), dim3(3, 5)}) {
            if (grid.x * block.x > 1000)
                grid.x = 9;
            u32 width = grid.x * block.x, height = grid.y * block.y;
            check(width * height * grid.z * block.z, [&](u32 *out) { number<<<grid, block>>>(out, width); },
                  [&](u32 i) { return i % width + i / width % height * 1000 + i / width / height * 1000000; });
        }
    for (u32 blocks : {256, 201, 3}) {
        for (u32 threads : {1, 8, 24})
            check(9000, [&](u32 *out) { stride<<<blocks, threads>>>(out, 9000); }, [](u32 i) { return i / 32; });
        check(blocks * 8, [&](u32 *out) { by_eights<<<blocks, 8>>>(out); }, [](u32 i) { return i; });
        check(blocks * 8, [&](u32 *out) { by_eights<<<blocks, 4>>>(out); }, [](u32 i) { return i & 4 ? ~i : i; });
        for (u32 threads : {1, 5})
            check(blocks, [&](u32 *out) { by_blocks<<<blocks, threads>>>(out); }, [](u32 i) { return i * i; });
        for (u32 size : {8, 24})
            check(blocks * size, [&](u32 *out) { turn<<<blocks, size>>>(out, size); },
                  [&](u32 i) { return ~(i / size * size + (i + 1) % size); });
        check(blocks * 8, [&](u32 *out) { threads_apart<<<blocks, 8>>>(out); }, [](u32 i) { return i % 8; });
        check(blocks * 8, [&](u32 *out) { blocks_apart<<<blocks, 8>>>(out); }, [](u32 i) { return i / 8; });
        check(blocks * 8, [&](u32 *out) { widths_apart<<<blocks, 8>>>(out); }, [](u32 i) { return (i + 8) / 32; });
    }
}
