__constant__ float weights[4] = {1.5f, 2.5f, 3.5f, 4.5f};
__device__ int total = 7;

__device__ __attribute__((noinline)) int triple(int x) {
    return 3 * x;
}

__global__ void mix(int *data, int offset, float scale) {
    __shared__ int tile[64];
    volatile int own[2];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = i + offset;
    own[offset / 100 & 1] = 1000 + i;
    __syncthreads();
    data[i] = triple(tile[63 - threadIdx.x]);
    if (i == 70)
        total = own[1] * scale * weights[offset & 3];
}

extern "C" int printf(const char *, ...);

int main() {
    int *data, last;
    cudaMalloc((void **)&data, 256 * sizeof(int));
    mix<<<4, 64>>>(data, 100, 2.0f);
    mix<<<1, 64>>>(data, 200, 2.0f);
    cudaMemcpy(&last, data + 255, sizeof last, cudaMemcpyDeviceToHost);
    printf("last %d\n", last);
    return 5;
}
