// Streams run in order, apart from the host and from each other, under the rules for the default streams.
// REQUIRES: nvcc
// RUN: %cuda_program && timeout 60 %t
// RUN: env NVCC_APPEND_FLAGS="-default-stream per-thread" %cuda_program && timeout 60 %t
#include "Inputs/gate.h"

__global__ void wait_for(volatile u32 *flag, u32 value) {
    while (*flag != value) {
    }
}

__global__ void add(u32 *sum) {
    atomicAdd(sum, 1);
}

__global__ void fail() {
    __trap();
}

static void runs_without_being_asked() {
    volatile u32 *number = new_words();
    append<<<1, 1>>>((u32 *)number, 7);
    while (*number != 7)
        std::this_thread::yield();
}

static void kernels_of_two_streams_overlap() {
    u32 *flag = new_words();
    cudaStream_t waiting = new_stream(), other = new_stream();
    wait_for<<<4, 1, 0, waiting>>>(flag, 64 * 32);
    CK_IS(cudaStreamQuery(waiting), cudaErrorNotReady);
    CK(cudaGetLastError());
    add<<<64, 32, 0, other>>>(flag);
    CK(cudaStreamSynchronize(waiting));
}

static void legacy_stream_orders_blocking_streams() {
    u32 *number = new_words(), *apart = new_words();
    cudaStream_t first = new_stream(), last = new_stream(), free = new_stream(cudaStreamNonBlocking);
    Gate gate(first);
    append<<<1, 1, 0, first>>>(number, 1);
    CK_IS(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
    append<<<1, 1, 0, cudaStreamLegacy>>>(number, 2);
    append<<<1, 1, 0, last>>>(number, 3);
    append<<<1, 1, 0, free>>>(apart, 4);
    CK(cudaStreamSynchronize(free));
    EXPECT(*number == 0 && *apart == 4);
    CK(cudaStreamDestroy(first));
    FAILS(cudaStreamQuery(first), cudaErrorInvalidResourceHandle);
    gate.open();
    CK(cudaStreamSynchronize(last));
    EQ(*number, 123, 0);
}

static void default_stream_is_as_compiled() {
    u32 *number = new_words();
    cudaStream_t blocking = new_stream();
    Gate gate(blocking);
    append<<<1, 1, 0, blocking>>>(number, 1);
    append<<<1, 1>>>(number, 2);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    u32 copy;
    CK(cudaMemcpy(&copy, number, sizeof copy, cudaMemcpyDefault));
    EQ(copy, 2, 0);
    const u32 order = 21;
#else
    const u32 order = 12;
#endif
    gate.open();
    SYNC();
    EQ(*number, order, 0);
}

static void events_join_and_time() {
    u32 *number = new_words();
    cudaStream_t a = new_stream(), b = new_stream();
    cudaEvent_t start = new_event(), done = new_event(), untimed = new_event(cudaEventDisableTiming);
    float ms;
    CK(cudaEventQuery(done));
    FAILS(cudaEventElapsedTime(&ms, start, done), cudaErrorInvalidResourceHandle);
    CK(cudaEventRecord(start, a));
    Gate gate(a);
    append<<<1, 1, 0, a>>>(number, 1);
    CK(cudaEventRecord(done, a));
    CK(cudaEventRecord(untimed, a));
    CK(cudaStreamWaitEvent(b, untimed));
    CK(cudaEventRecord(untimed, new_stream())); // The wait keeps the earlier record.
    append<<<1, 1, 0, b>>>(number, 2);
    CK_IS(cudaEventQuery(done), cudaErrorNotReady);
    CK_IS(cudaEventElapsedTime(&ms, start, done), cudaErrorNotReady);
    usleep(3000);
    gate.open();
    CK(cudaStreamSynchronize(b));
    EQ(*number, 12, 0);
    CK(cudaEventElapsedTime(&ms, start, done));
    EXPECT(ms >= 3);
    FAILS(cudaEventElapsedTime(&ms, start, untimed), cudaErrorInvalidResourceHandle);
    CK(cudaEventDestroy(done));
    FAILS(cudaEventSynchronize(done), cudaErrorInvalidResourceHandle);
}

static void pageable_memory_is_free_at_once() {
    u32 *device = new_words(2), source = 5, result[2] = {};
    cudaStream_t stream = new_stream();
    Gate gate(stream);
    CK(cudaMemcpyAsync(device, &source, sizeof source, cudaMemcpyHostToDevice, stream));
    source = 6;
    append<<<1, 1, 0, stream>>>(device + 1, source);
    gate.open();
    CK(cudaMemcpyAsync(result, device, sizeof result, cudaMemcpyDeviceToHost, stream));
    EXPECT(result[0] == 5 && result[1] == 6);
}

static void many_host_threads() {
    u32 *sum = new_words();
    vector<std::thread> threads;
    for (int t = 0; t < 8; t++)
        threads.emplace_back([=] {
            cudaStream_t streams[] = {0, cudaStreamPerThread, new_stream(), new_stream(cudaStreamNonBlocking)};
            cudaEvent_t event = new_event();
            for (int i = 0; i < 200; i++) {
                void *scratch;
                cudaStream_t stream = streams[(t + i) % 4];
                CK(cudaMallocAsync(&scratch, 1000, stream));
                CK(cudaStreamWaitEvent(stream, event));
                add<<<3, 5, 0, stream>>>(sum);
                CK(cudaEventRecord(event, stream));
                CK(cudaFreeAsync(scratch, stream));
                if (i % 17 == 0)
                    CK(i % 2 ? cudaDeviceSynchronize() : cudaEventSynchronize(event));
            }
            CK_IS(cudaSetDevice(t + 1), cudaErrorInvalidDevice); // Each thread has its own last error.
        });
    for (std::thread &thread : threads)
        thread.join();
    SYNC();
    EQ(*sum, 8 * 200 * 15, 0);
}

static void callbacks_and_failure() {
    static cudaError_t inside, told;
    static bool ran_after_failure;
    cudaStream_t stream = new_stream();
    cudaEvent_t event;
    CK(cudaEventCreate(&event));
    CK(cudaLaunchHostFunc(stream, [](void *) { inside = cudaDeviceSynchronize(); }, nullptr));
    SYNC();
    CK_IS(inside, cudaErrorNotPermitted);
    {
        Gate gate(stream);
        fail<<<1, 1, 0, stream>>>();
        CK(cudaLaunchHostFunc(stream, [](void *) { ran_after_failure = true; }, nullptr));
        CK(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t status, void *) { told = status; }, nullptr, 0));
    }
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
    CK_IS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    CK(cudaDeviceReset());
    CK_IS(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle);
    CK_IS(cudaEventQuery(event), cudaErrorInvalidResourceHandle);
    CK_IS(cudaGetLastError(), cudaErrorInvalidResourceHandle);
    EXPECT(told == cudaErrorLaunchFailure && !ran_after_failure);
    SYNC();
}

static void test() {
    runs_without_being_asked();
    kernels_of_two_streams_overlap();
    legacy_stream_orders_blocking_streams();
    default_stream_is_as_compiled();
    events_join_and_time();
    pageable_memory_is_free_at_once();
    many_host_threads();
    callbacks_and_failure();
}
