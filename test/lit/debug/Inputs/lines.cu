extern "C" __device__ __attribute__((noinline)) float decay(float x, int trips) {
#pragma unroll 4
    for (int i = 0; i < trips; i++)
        x = x * 0.5f + 1;
    return x;
}

extern "C" __global__ void settle(float *data, int count, int trips) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        data[i] = decay(data[i], trips);
}

extern "C" int atoi(const char *) noexcept;

int main(int, char **argv) {
    float *data;
    cudaMalloc((void **)&data, 128 * sizeof(float));
    settle<<<2, 64>>>(data, 100, atoi(argv[1]));
    return cudaDeviceSynchronize();
}
