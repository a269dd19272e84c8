// Contexts own what is made in them, and each thread has a stack of them.
// REQUIRES: nvcc
// RUN: %driver_program && %t 2>&1 | FileCheck %s --implicit-check-not=ocelot:
#include "driver.h"

#include <pthread.h>

static CUcontext current(void) {
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

static void before_any_context(void) {
    int number;
    CUdeviceptr data;
    const char *text;
    EXPECT(cuDriverGetVersion(&number) == CUDA_SUCCESS && number == 13050);
    GIVES(cuDeviceGetCount(&number), CUDA_ERROR_NOT_INITIALIZED);
    GIVES(cuMemAlloc(&data, 4), CUDA_ERROR_NOT_INITIALIZED);
    GIVES(cuInit(1), CUDA_ERROR_INVALID_VALUE);
    OK(cuInit(0));
    EXPECT(cuDeviceGetCount(&number) == CUDA_SUCCESS && number == 1);
    GIVES(cuDeviceGet(&number, 1), CUDA_ERROR_INVALID_DEVICE);
    EXPECT(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0) == CUDA_SUCCESS && number == 32);
    char name[7];
    EXPECT(cuDeviceGetName(name, sizeof name, 0) == CUDA_SUCCESS && strcmp(name, "Ocelot") == 0);
    GIVES(cuMemAlloc(&data, 4), CUDA_ERROR_INVALID_CONTEXT);
    GIVES(cuStreamSynchronize(NULL), CUDA_ERROR_INVALID_CONTEXT);
    GIVES(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
    GIVES(cuCtxPopCurrent(NULL), CUDA_ERROR_INVALID_CONTEXT);
    GIVES(cuCtxSetCurrent((CUcontext)&number), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(!current());
    EXPECT(cuGetErrorName(209, &text) == CUDA_SUCCESS && strcmp(text, "CUDA_ERROR_NO_BINARY_FOR_GPU") == 0);
    EXPECT(cuGetErrorString(2, &text) == CUDA_SUCCESS && strcmp(text, "out of memory") == 0);
    EXPECT(cuGetErrorString(12345, &text) == CUDA_ERROR_INVALID_VALUE && !text);
}

static void primary_counts_its_users(void) {
    CUcontext context, again;
    unsigned flags;
    int is_active;
    OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    EXPECT(cuDevicePrimaryCtxGetState(0, &flags, &is_active) == 0 && flags == CU_CTX_SCHED_YIELD && !is_active);
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    EXPECT(context == again && !current());
    OK(cuCtxPushCurrent(context));
    CUdeviceptr data = zeros(1);
    GIVES(cuCtxDestroy(context), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuDevicePrimaryCtxRelease(0));
    EXPECT(word_at(data, 0) == 0);
    OK(cuDevicePrimaryCtxRelease(0));
    GIVES(cuMemAlloc(&data, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    GIVES(cuMemFree(data), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuCtxPopCurrent(NULL));
}

static void *use_elsewhere(void *context) {
    EXPECT(!current());
    OK(cuCtxSetCurrent(context));
    return (void *)zeros(1);
}

static void destroying_frees_only_its_own(void) {
    CUcontext outer = start(), popped;
    CUfunction kept = kernel_named("add");
    CUdeviceptr data = zeros(1);
    CUcontext inner = start();
    CUfunction lost = kernel_named("add");
    CUstream stream;
    CUevent event;
    pthread_t thread;
    void *theirs;
    OK(cuStreamCreate(&stream, 0));
    OK(cuEventCreate(&event, 0));
    EXPECT(cuStreamGetCtx(stream, &popped) == CUDA_SUCCESS && popped == inner);
    EXPECT(pthread_create(&thread, NULL, use_elsewhere, inner) == 0 && pthread_join(thread, &theirs) == 0);
    EXPECT(cuCtxPopCurrent(&popped) == CUDA_SUCCESS && popped == inner && current() == outer);
    OK(cuCtxPushCurrent(inner));

    // CHECK: ocelot: kernel add failed
    OK(add(lost, 1, 0, NULL));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    OK(cuCtxDestroy(inner));
    EXPECT(current() == outer);
    GIVES(cuCtxPushCurrent(inner), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    GIVES(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
    GIVES(cuEventQuery(event), CUDA_ERROR_INVALID_HANDLE);
    GIVES(cuMemFree((CUdeviceptr)theirs), CUDA_ERROR_INVALID_VALUE);
    GIVES(add(lost, 1, data, NULL), CUDA_ERROR_INVALID_HANDLE);
    OK(cuDevicePrimaryCtxReset(0));
    OK(add(kept, 1, data, NULL));
    EXPECT(word_at(data, 0) == 3);
}

static int launch_with_factor(CUkernel kernel) {
    CUdeviceptr data = zeros(1);
    OK(add((CUfunction)kernel, 1, data, NULL));
    return word_at(data, 0);
}

static void each_has_its_own_variables_of_a_library(void) {
    CUlibrary library;
    CUkernel kernel;
    CUdeviceptr first_factor, second_factor;
    CUcontext first = start();
    OK(cuLibraryLoadFromFile(&library, KERNELS, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add"));
    OK(cuLibraryGetGlobal(&first_factor, NULL, library, "factor"));
    OK(cuMemsetD32(first_factor, 10, 1));
    CUcontext second = start();
    EXPECT(launch_with_factor(kernel) == 3);
    OK(cuLibraryGetGlobal(&second_factor, NULL, library, "factor"));
    OK(cuMemsetD32(second_factor, 20, 1));
    OK(cuCtxPushCurrent(first));
    EXPECT(word_at(first_factor, 0) == 10);
    OK(cuDevicePrimaryCtxReset(0));
    EXPECT(launch_with_factor(kernel) == 10);
    OK(cuCtxPopCurrent(&first));
    EXPECT(launch_with_factor(kernel) == 20);
    OK(cuCtxDestroy(second));
    second = start();
    EXPECT(launch_with_factor(kernel) == 3);
    OK(cuCtxDestroy(second));
    EXPECT(launch_with_factor(kernel) == 10);
    OK(cuLibraryUnload(library));
    OK(cuCtxDestroy(first));
}

static void failure_stays_with_its_context(void) {
    CUcontext failing = start();
    CUfunction function = kernel_named("add");
    CUcontext other = start();
    OK(cuCtxPopCurrent(NULL));
    // CHECK: ocelot: kernel add failed
    OK(add(function, 1, 0, NULL));
    OK(cuCtxDestroy(other));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    GIVES(cuStreamSynchronize(NULL), CUDA_ERROR_ILLEGAL_ADDRESS);
    OK(cuCtxDestroy(failing));
    OK(cuCtxSynchronize());
}

static void allocate_in_callback(void *result) {
    *(CUresult *)result = cuMemAlloc(&(CUdeviceptr){0}, 4);
}

static void wrong_states_are_told_apart(void) {
    CUresult in_callback;
    CUcontext context = start();
    GIVES(cuCtxCreate(&context, NULL, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuLaunchHostFunc(NULL, allocate_in_callback, &in_callback));
    OK(cuCtxPushCurrent(context));
    OK(cuCtxDestroy(context));
    EXPECT(in_callback == CUDA_ERROR_NOT_PERMITTED && current() == context);
    GIVES(cuStreamSynchronize(NULL), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    GIVES(cuMemAllocAsync(&(CUdeviceptr){0}, 4, NULL), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(cuCtxPopCurrent(NULL));
}

// A name's rules hold for its own call, and for no later one.
static void suffix_chooses_the_default_stream(void) {
    extern CUresult cuStreamGetId_ptsz(CUstream, unsigned long long *);
    unsigned long long legacy, own, found;
    CUcontext context;
    OK(cuCtxCreate(&context, NULL, 0, 0));
    OK(cuStreamGetId(CU_STREAM_LEGACY, &legacy));
    OK(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
    EXPECT(cuStreamGetId_ptsz(NULL, &found) == 0 && found == own);
    EXPECT(cuStreamGetId(NULL, &found) == 0 && found == legacy && legacy != own);
    OK(cuCtxDestroy(context));
}

static void calls_are_found_by_version(void) {
    void *found;
    CUdriverProcAddressQueryResult outcome;
    extern int cuCtxCreate_v2(), cuMemcpyHtoD_v2_ptds();
    EXPECT(cuGetProcAddress("cuCtxCreate", &found, 13000, 0, &outcome) == 0 && found == (void *)cuCtxCreate &&
           !outcome);
    EXPECT(cuGetProcAddress("cuCtxCreate", &found, 11000, 0, NULL) == 0 && found == (void *)cuCtxCreate_v2);
    OK(cuGetProcAddress("cuMemcpyHtoD", &found, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    EXPECT(found == (void *)cuMemcpyHtoD_v2_ptds);
    OK(cuGetProcAddress("cuLaunchKernelEx", &found, 11000, 0, &outcome));
    EXPECT(!found && outcome == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    OK(cuGetProcAddress("cuCtx", &found, 13000, 0, &outcome));
    EXPECT(!found && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    GIVES(cuGetProcAddress("cuInit", &found, 14000, 0, NULL), CUDA_ERROR_INVALID_VALUE);

    // CHECK: ocelot: cuGreenCtxDestroy is not supported
    GIVES(cuGreenCtxDestroy(NULL), CUDA_ERROR_NOT_SUPPORTED);
    // CHECK: ocelot: '{{.*}}contexts.c.tmp' holds NVIDIA's static runtime
    GIVES(cuGetExportTable((const void **)&found, NULL), CUDA_ERROR_NOT_SUPPORTED);
}

int main(void) {
    before_any_context();
    primary_counts_its_users();
    destroying_frees_only_its_own();
    each_has_its_own_variables_of_a_library();
    failure_stays_with_its_context();
    wrong_states_are_told_apart();
    suffix_chooses_the_default_stream();
    calls_are_found_by_version();
    puts("ok"); // CHECK: ok
}
