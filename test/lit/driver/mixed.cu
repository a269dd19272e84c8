// A program mixes the driver API with the runtime API, and uses the runtime's own calls for libraries.
// REQUIRES: nvcc
// RUN: ocelot-nvcc -arch=sm_75 --targets=native -Wno-deprecated-declarations -DINPUTS='"%S/Inputs"' %s -lcuda -o %t && %t
#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s is false\n", __LINE__, #condition), exit(1)))
#define OK(call) EXPECT(!(call))

__global__ void twice(int *data) {
    *data *= 2;
}

static int read(const int *data) {
    int value;
    OK(cuMemcpyDtoH(&value, (CUdeviceptr)data, sizeof value));
    return value;
}

int main() {
    // The runtime starts the driver, and its context is the primary one.
    int *data;
    CUcontext current, primary, own;
    OK(cudaMalloc(&data, sizeof *data));
    OK(cuCtxGetCurrent(&current));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuDevicePrimaryCtxRelease(0));
    EXPECT(current == primary);

    // Either API launches the other's kernels, in the other's streams.
    cudaStream_t stream;
    cudaFunction_t linked;
    cudaLibrary_t library;
    cudaKernel_t loaded;
    char step = 2;
    void *for_add[] = {&step, &data}, *for_twice[] = {&data}, *factor;
    OK(cudaStreamCreate(&stream));
    OK(cudaGetFuncBySymbol(&linked, (void *)twice));
    OK(cudaLibraryLoadFromFile(&library, INPUTS "/kernels.ptx", NULL, NULL, 0, NULL, NULL, 0));
    OK(cudaLibraryGetKernel(&loaded, library, "add"));
    OK(cudaLibraryGetGlobal(&factor, NULL, library, "factor"));
    OK(cuMemsetD32Async((CUdeviceptr)data, 1, 1, stream));
    OK(cudaLaunchKernel(loaded, 1, 1, for_add, 0, stream));
    OK(cuLaunchKernel(linked, 1, 1, 1, 1, 1, 1, 0, stream, for_twice, NULL));
    twice<<<1, 1, 0, stream>>>((int *)factor);
    OK(cuLaunchKernel((CUfunction)loaded, 1, 1, 1, 1, 1, 1, 0, stream, for_add, NULL));
    EXPECT(read(data) == 26);
    EXPECT(cudaLibraryGetKernel(&loaded, library, "absent") == cudaErrorSymbolNotFound && cudaGetLastError());
    OK(cudaLibraryUnload(library));

    // The driver's errors are not the runtime's last.
    EXPECT(cuMemFree(1) == CUDA_ERROR_INVALID_VALUE && cudaGetLastError() == cudaSuccess);

    // The runtime works in whichever context is current.
    int *inner;
    OK(cuCtxCreate(&own, NULL, 0, 0));
    OK(cudaMalloc(&inner, sizeof *inner));
    twice<<<1, 1>>>(data);
    OK(cuCtxDestroy(own));
    EXPECT(cudaFree(inner) == cudaErrorInvalidValue && read(data) == 52);

    void *found;
    cudaDriverEntryPointQueryResult outcome;
    OK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &found, 12000, cudaEnableDefault, &outcome));
    EXPECT(found == (void *)cuMemAlloc && outcome == cudaDriverEntryPointSuccess);
    OK(cudaGetDriverEntryPoint("cuNothing", &found, cudaEnableDefault, &outcome));
    EXPECT(!found && outcome == cudaDriverEntryPointSymbolNotFound);
}
