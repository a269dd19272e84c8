struct Curve { static __device__ __attribute__((noinline)) float decay(float x, int trips) {
#pragma unroll 4
    for (int i = 0; i < trips; i++)
        x = x * 0.5f + 1;
    return x;
} };

// Each thread makes one trip fewer than the grid has blocks.
extern "C" __global__ void settle(float *data) {
    if (threadIdx.x < 50)
        data[threadIdx.x] = Curve::decay(threadIdx.x, gridDim.x - 1);
}

extern "C" int atoi(const char *) noexcept;

int main(int, char **argv) {
    float *data;
    cudaMalloc((void **)&data, 64 * sizeof(float));
    settle<<<atoi(argv[1]), 64>>>(data);
    return cudaDeviceSynchronize();
}
