// Launches whose effects would show if one of them ran twice.
#include <stdio.h>
#include <sys/mman.h>

enum { N = 1 << 14 };
__device__ int calls;

__device__ __noinline__ float weight(int i) {
    return i % 7 + STEP;
}

extern "C" __global__ void accumulate(float *sums, int *host_count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    sums[i] += weight(i);
    if (i == 0) {
        printf("call %d\n", ++calls);
        ++*host_count;
    }
}

// Its result depends on how many threads run in step.
extern "C" __global__ void racy(int *cells) {
    int *mine = cells + blockIdx.x * 33 + threadIdx.x;
    mine[1] = mine[0] + 1;
}

int main() {
    static float host[N];
    float *sums;
    int *cells, *count = (int *)mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cudaMalloc((void **)&sums, sizeof host);
    cudaMalloc((void **)&cells, sizeof host);
    cudaMemcpy(sums, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemcpy(cells, host, sizeof host, cudaMemcpyHostToDevice);
    printf("start\n");
    for (int i = 0; i < 2; i++)
        accumulate<<<N / 64, 64>>>(sums, count);
    racy<<<64, 32>>>(cells);
    cudaMemcpy(host, sums, sizeof host, cudaMemcpyDeviceToHost);
    printf("sum %g, count %d\n", host[N - 1], *count);
}
