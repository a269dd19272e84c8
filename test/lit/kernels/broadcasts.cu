// Two reductions in a row race if no barrier follows the read of the first result. It works on a GPU, and in gangs too.
// RUN: %clang_cuda %s %t.o -I%S/Inputs && ocelot-ld %t.o -o %t && %t
#include "expect.cuh"

__device__ u32 block_sum(u32 value) {
    __shared__ u32 cells[128];
    cells[rank()] = value;
    __syncthreads();
    for (u32 step = 64; step; step /= 2) {
        if (rank() < step && rank() + step < block_size())
            cells[rank()] += cells[rank() + step];
        __syncthreads();
    }
    return cells[0];
}

BOTH u32 work(u32 value, u32 steps) {
    for (u32 i = 0; i < steps; i++)
        value = mix(value);
    return value;
}

__global__ void two_sums(u32 *out, u32 steps) {
    out[rank()] = block_sum(work(block_sum(1), steps));
}

int main() {
    expect("two sums", [](u32 *out, dim3 block) { two_sums<<<1, block>>>(out, 100); }, [](u32, u32 n) { return n * work(n, 100); });
    return failures != 0;
}
