// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Odd block sizes and 3D grids: every thread runs once, sees its own indices and lane number, and meets
// the rest of its block at a barrier.
#include "check.h"
struct Seen { u32 tid, bid, lane, opposite, dims; };

__host__ __device__ u32 pack(u32 x, u32 y, u32 z) { return x + 1031 * (y + 1031 * z); }

__global__ void __launch_bounds__(1024) kernel(Seen* out, u32* total) {
  __shared__ u32 s[1024];
  u32 n = blockDim.x * blockDim.y * blockDim.z, lane;
  u32 t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  u32 b = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  s[t] = mix(b * n + t);
  __syncthreads();
  out[b * n + t] = {pack(threadIdx.x, threadIdx.y, threadIdx.z), pack(blockIdx.x, blockIdx.y, blockIdx.z), lane,
                    s[n - 1 - t], pack(gridDim.x, gridDim.y, gridDim.z) + warpSize};
  atomicAdd(total, 1);
}

static void run(dim3 g, dim3 k) {
  u32 n = k.x * k.y * k.z, all = n * g.x * g.y * g.z;
  Buf<Seen> d(all + 32);
  Buf<u32> total(vector<u32>{0});
  kernel<<<g, k>>>(d.p, total.p);
  auto out = d.get();
  int before = failures;
  EQ(total.get()[0], all, 0);
  for (u32 i = 0; i < all; i++) {
    u32 b = i / n, t = i % n;
    EQ(out[i].tid, pack(t % k.x, t / k.x % k.y, t / k.x / k.y), i);
    EQ(out[i].bid, pack(b % g.x, b / g.x % g.y, b / g.x / g.y), i);
    EQ(out[i].lane, t % 32, i);
    EQ(out[i].opposite, mix(b * n + n - 1 - t), i);
    EQ(out[i].dims, pack(g.x, g.y, g.z) + 32, i);
  }
  for (u32 i = all; i < all + 32; i++) EQ(out[i].tid, POISON, i);
  if (failures != before) printf("in grid %ux%ux%u of %ux%ux%u\n", g.x, g.y, g.z, k.x, k.y, k.z);
}

static void test() {
  for (dim3 block : {dim3(1), dim3(31), dim3(33), dim3(7, 5, 3), dim3(16, 3), dim3(48, 2), dim3(1, 1, 64), dim3(2, 2, 9),
                     dim3(1023), dim3(1024), dim3(1, 1024), dim3(32, 8, 4)})
    for (dim3 grid : {dim3(1), dim3(3, 2, 4), dim3(1, 1, 5)}) run(grid, block);
  run(dim3(66000), dim3(1));
  run(dim3(1, 65535), dim3(1));
}
