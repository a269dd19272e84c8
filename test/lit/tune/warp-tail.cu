// No choice of loop order lets the lanes that leave a loop first go on to a warp operation without the others.
// REQUIRES: nvcc
// RUN: echo '{"format": "ocelot-tuning", "version": 1,' > %t.tuning
// RUN: echo '"kernels": [{"name": "sum_warps", "choices": {"loop-order": "outer"}}]}' >> %t.tuning
// RUN: ocelot-nvcc --tuning %t.tuning --targets=native --remarks %s -o %t 2>&1 | FileCheck %s
// CHECK: sum_warps{{.*}}: tier=vector width=32{{.*}}; tuned: loop-order=outer
// RUN: %t | FileCheck %s --check-prefix=SUM
// SUM: 4950
#include <cstdio>

extern "C" __global__ void sum_warps(int n, const int *values, int *total) {
    int sum = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        sum += values[i];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

int main() {
    enum { N = 100 };
    int *values;
    cudaMallocManaged(&values, (N + 1) * sizeof *values);
    for (int i = 0; i <= N; i++)
        values[i] = i % N;
    sum_warps<<<1, 64>>>(N, values, &values[N]);
    cudaDeviceSynchronize();
    printf("%d\n", values[N]);
}
