// A kernel is compiled for the blocks that it is likely to have, and its hot code gets the fast paths.
// RUN: %clang_cuda %s %t.o -gline-tables-only
// RUN: ptx2obj --targets=x86-64-v3 --remarks --emit=llvm %t.o.ptx -o %t.ll 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not='!dbg' < %t.ll

#define TIMES_16(code) code code code code code code code code code code code code code code code code
#define LONG_CHAIN(x) TIMES_16(TIMES_16(x = x * x + 1; x = x * x + 2; x = x * x + 3; x = x * x + 4;))

extern "C" {
// CHECK: tiled {{.*}} gangs are 16x{{[24]}}, linear{{$}}
__global__ void tiled(int n, const float *in, float *out) {
    __shared__ float tile[16][16];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * n + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * n + threadIdx.x] = tile[15 - threadIdx.y][threadIdx.x];
}

// CHECK: any_shape {{.*}} gangs are 32x{{.*}}, 16x{{.*}}, linear{{$}}
__global__ void any_shape(int n, float *cells) {
    float cell = cells[threadIdx.y * n + threadIdx.x];
    __syncthreads();
    cells[threadIdx.y * n + threadIdx.x + 1] = cell;
}

// A launch takes the first form that fits. Rows that share their loads are faster than one long row.
// CHECK: product {{.*}} gangs are 16x4, 32x1
__global__ void product(int n, const float *a, const float *b, float *c) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// A bound does not say that warps are whole.
// CHECK: bounded {{.*}} gangs are {{.*}}rows{{$}}
__global__ void __attribute__((launch_bounds(256))) bounded(float *cells) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = cells[i];
    LONG_CHAIN(x)
    cells[i] = x;
}

// The loop gets an unmasked copy and prefetches, however long the rest is. The rest gets no copy.
// IR-LABEL: define {{.*}} @ptx.hot_loop.{{[0-9]+}}x1.block(
// IR-DAG:   {{^}}unmasked
// IR-DAG:   @llvm.prefetch
// IR-LABEL: {{^}}}
__global__ void hot_loop(int n, int never, const float *in, float *out) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = t; i < n; i += blockDim.x * gridDim.x)
        sum += in[i];
    if (never) {
        LONG_CHAIN(sum)
    }
    out[t] = sum;
}

__device__ void *malloc(size_t);

// CHECK:      slow {{.*}} gangs are
// CHECK-NEXT: gathers: 2 at {{.*}}forms.cu:[[#@LINE+5]], [[#@LINE+6]]{{$}}
// CHECK-NEXT: scatters: 1 at {{.*}}forms.cu:[[#@LINE+6]]{{$}}
// CHECK-NEXT: calls, lane by lane: 1 at {{.*}}forms.cu:[[#@LINE+6]]{{$}}
__global__ void slow(int *table, int *out) {
    int at = out[threadIdx.x];
    int next = table[at];
    int last = table[next];
    table[last] = at;
    out[threadIdx.x] = (size_t)malloc(at);
}
}
