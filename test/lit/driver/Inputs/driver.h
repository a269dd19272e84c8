/* What the tests of the driver API share. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNELS INPUTS "/kernels.ptx"

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s is false\n", __LINE__, #condition), exit(1)))
#define GIVES(call, expected) gives(__LINE__, #call, call, expected)
#define OK(call) GIVES(call, 0)

static inline void gives(int line, const char *call, int result, int expected) {
    if (result != expected) {
        printf("line %d: %s gives %d, not %d\n", line, call, result, expected);
        exit(1);
    }
}

static inline CUcontext start(void) {
    CUcontext context;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    return context;
}

static inline CUfunction kernel_named(const char *name) {
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoad(&module, KERNELS));
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static inline CUdeviceptr zeros(size_t words) {
    CUdeviceptr data;
    OK(cuMemAlloc(&data, words * 4));
    OK(cuMemsetD32(data, 0, words));
    return data;
}

static inline int word_at(CUdeviceptr data, size_t index) {
    int value;
    OK(cuMemcpyDtoH(&value, data + 4 * index, sizeof value));
    return value;
}

static inline CUresult add(CUfunction function, char step, CUdeviceptr data, CUstream stream) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&step, &data}, NULL);
}
