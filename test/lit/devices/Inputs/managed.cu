// A module of its own, since managed variables tie a module to one device.
extern "C" {
__managed__ int counter = 5;

__global__ void count() {
    atomicAdd(&counter, 1);
}

int count_threads(int threads) {
    counter += 100;
    count<<<1, threads>>>();
    cudaError_t error = cudaGetLastError() ?: cudaDeviceSynchronize();
    int copy = 0;
    return error ? -error : cudaMemcpyFromSymbol(&copy, counter, sizeof copy) ? 0 : copy;
}
}
