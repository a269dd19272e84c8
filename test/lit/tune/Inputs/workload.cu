// Prints what a benchmark does.
#include <stdio.h>

__global__ void fill(int *out) {
    out[threadIdx.x] = 1;
}

int main() {
    int *out;
    cudaMallocManaged(&out, sizeof *out);
    fill<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    printf("workload %s 2.0\n", *out == 1 ? "ok" : "WRONG");
}
