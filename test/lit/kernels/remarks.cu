// Each kernel gets the tier that its structure allows, and widened code has a line table.
// RUN: %clang_cuda %s %t.o && ptx2obj --targets=x86-64-v3 --remarks %t.o.ptx -o %t.k.o 2>&1 | FileCheck %s
// RUN: ptx2obj -g --emit=asm %t.o.ptx -o - | FileCheck %s --check-prefix=ASM

// CHECK: saxpy{{.*}}: tier=vector width=32: no thread waits for another
// ASM-LABEL: saxpy{{.*}}.32x1.block:
// ASM:       .loc
// ASM:       vfmadd{{.*}}ps {{.*}}%ymm
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

// CHECK: reverse{{.*}}: tier=vector width=32: split at its barriers
__global__ void reverse(int *data) {
    __shared__ int cells[256];
    cells[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = cells[255 - threadIdx.x];
}

// With AVX2, a loop gets 64 lanes only if it has few values to keep, at addresses that are sure to be neighbours.
// CHECK: sum_columns{{.*}}: tier=vector width=64
__global__ void sum_columns(int n, const float *matrix, float *sums) {
    float sum = 0;
    for (int row = 0; row < n; row++)
        sum += matrix[row * n + threadIdx.x];
    sums[threadIdx.x] = sum;
}

// CHECK: sum_powers{{.*}}: tier=vector width=32
__global__ void sum_powers(int n, const float *matrix, float *sums) {
    float sum[6] = {};
    for (int row = 0; row < n; row++) {
        float cell = matrix[row * n + threadIdx.x], power = cell;
        for (int i = 0; i < 6; i++, power *= cell)
            sum[i] += power;
    }
    for (int i = 0; i < 6; i++)
        sums[i * n + threadIdx.x] = sum[i];
}

// CHECK: butterflies{{.*}}: tier=vector width=32
__global__ void butterflies(int n, float *cells) {
    for (int stride = n; stride; stride >>= 1) {
        int low = threadIdx.x & (stride - 1), i = 2 * (threadIdx.x - low) + low;
        float first = cells[i], second = cells[i + stride];
        cells[i] = second;
        cells[i + stride] = first;
        __syncthreads();
    }
}

// CHECK: chase{{.*}}: tier=vector width=1: SIMD lanes would mostly gather or sit idle
__global__ void chase(const int *next, int *last) {
    int at = threadIdx.x;
    while (next[at] >= 0)
        at = next[at];
    last[threadIdx.x] = at;
}

// CHECK: follow{{.*}}: tier=vector width=32: a loop may wait for another warp
__global__ void follow(volatile int *turn) {
    while (*turn != blockIdx.x) {
    }
    *turn = blockIdx.x + 1;
}

// CHECK: relay{{.*}}: tier=vector width=32: lanes may wait for each other in a loop, and depart if they do
__global__ void relay(volatile int *turn) {
    while (*turn != threadIdx.x) {
    }
    *turn = threadIdx.x + 1;
}
