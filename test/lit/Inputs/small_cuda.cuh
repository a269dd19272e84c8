// The little of the CUDA runtime that the link tests use, for clang without a toolkit.
#include <ocelot/clang_cuda.h>
#include <stddef.h>

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

enum { cudaMemcpyDeviceToHost = 2 };

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = 0);
int cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream);
int cudaMalloc(void **memory, size_t bytes);
int cudaMemcpy(void *destination, const void *source, size_t bytes, int kind);
int cudaDeviceSynchronize();
int cudaGetLastError();
}
