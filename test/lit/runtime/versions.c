// The calls that CUDA 13 changed keep their older meanings, for objects and for programs with the shared runtime.
// long/toolkits.test builds this with the real headers.
// DEFINE: %{cc} = cc -std=gnu17 -g -w -I%S/Inputs -I%repository/rt -c %s
// RUN: rm -rf %t && mkdir %t && cd %t && %{cc} -DRELEASE=12090 -o 12.o && %{cc} -DRELEASE=11080 -o 11.o
// RUN: ocelot-ld 12.o -o linked && ./linked
// RUN: ocelot-ld --cuda-version=11.8 11.o -o linked && ./linked
//
// RUN: bash %S/Inputs/link-shared.sh libcudart.so.12 12.o shared && ocelot run ./shared
// RUN: not ocelot check --api-errors ./shared misuse 2>&1 | FileCheck %s
// RUN: bash %S/Inputs/link-shared.sh libcudart.so.11.0 11.o shared && ocelot run ./shared
// CHECK: {{[ ']}}cudaMemAdvise{{[ ']}}
#ifdef RELEASE
#include "older_headers.h"
#else
#include <cuda_runtime_api.h>
#endif

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s is false\n", __LINE__, #condition), exit(1)))
#define OK(call) EXPECT((call) == cudaSuccess)

// A zeroed struct, followed by bytes that no call may read or write.
#define GUARDED(type, name)                                                                                            \
    struct {                                                                                                           \
        type value;                                                                                                    \
        unsigned char guard[512];                                                                                      \
    } name;                                                                                                            \
    memset(&name, 0xCD, sizeof name), memset(&name.value, 0, sizeof name.value)
#define INTACT(name) (name.guard[0] == 0xCD && !memcmp(name.guard, name.guard + 1, sizeof name.guard - 1))

static const size_t none = 0, one = 1, page = 4096;

static int attribute(enum cudaDeviceAttr which) {
    int value;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static void devices(void) {
    int number = -1;
    EXPECT(!cudaRuntimeGetVersion(&number) && number / 1000 == CUDART_VERSION / 1000);
    GUARDED(struct cudaDeviceProp, p);
    OK(cudaGetDeviceProperties(&p.value, 0));
    EXPECT(INTACT(p) && p.value.clockRate == attribute(cudaDevAttrClockRate) && p.value.totalConstMem == 65536);
    EXPECT(p.value.major == 8 && p.value.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
    EXPECT(p.value.sharedMemPerBlockOptin == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    EXPECT(!cudaChooseDevice(&number, &p.value) && number == 0);
    EXPECT(cudaGetDeviceProperties(NULL, 0) == cudaErrorInvalidValue);
    size_t limit;
    OK(cudaThreadSetLimit(cudaLimitStackSize, page));
    EXPECT(!cudaThreadGetLimit(&limit, cudaLimitStackSize) && limit == page);
}

static void memory(int misuses) {
    char *data;
    int where = 7;
    OK(cudaMallocManaged((void **)&data, page, cudaMemAttachGlobal));
    GUARDED(struct cudaPointerAttributes, a);
    OK(cudaPointerGetAttributes(&a.value, data));
    EXPECT(INTACT(a) && a.value.type == cudaMemoryTypeManaged && a.value.hostPointer == data);
    OK(cudaMemAdvise(data, page, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
    OK(cudaMemRangeGetAttribute(&where, sizeof where, cudaMemRangeAttributePreferredLocation, data, page));
    EXPECT(where == cudaCpuDeviceId);
    OK(cudaMemPrefetchAsync(data, page, 0, NULL));
    OK(cudaMemRangeGetAttribute(&where, sizeof where, cudaMemRangeAttributeLastPrefetchLocation, data, page));
    EXPECT(where == 0);
    if (misuses)
        cudaMemAdvise(NULL, page, cudaMemAdviseSetReadMostly, 0);
#if CUDART_VERSION >= 12080
    struct cudaMemcpyAttributes how[] = {{cudaMemcpySrcAccessOrderStream}, {0}};
    void *to[] = {data + 1, data + 2}, *from[] = {data, data};
    size_t sizes[] = {1, 1}, starts[] = {0, 1}, failed = 0;
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    data[0] = 42;
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2 * one, how, starts, one, &failed, stream));
    EXPECT(!cudaDeviceSynchronize() && data[2] == 42 && failed == SIZE_MAX);
    EXPECT(cudaMemcpyBatchAsync(to, from, sizes, 2 * one, how, starts, 2 * one, &failed, stream) && failed == 1);
    EXPECT(cudaMemcpy3DBatchAsync(one, &(struct cudaMemcpy3DBatchOp){0}, &failed, 0ull, stream) && failed == 0);
#endif
}

static void textures(void) {
    cudaArray_t array;
    struct cudaChannelFormatDesc channels = {32, 0, 0, 0, cudaChannelFormatKindFloat};
    OK(cudaMallocArray(&array, &channels, 8 * one, 4 * one, cudaArraySurfaceLoadStore));
    GUARDED(struct cudaResourceDesc, resource);
    GUARDED(struct cudaResourceViewDesc, view);
    GUARDED(struct cudaTextureDesc, sampler);
    resource.value.res.array.array = array;
    view.value.width = 8, view.value.height = 4;
    sampler.value.normalizedCoords = 1;
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    // If these were read and written back, they would not pass for the guards that are checked.
    resource.guard[0] = view.guard[0] = 0;
    OK(cudaCreateTextureObject(&texture, &resource.value, &sampler.value, &view.value));
    OK(cudaCreateSurfaceObject(&surface, &resource.value));
    GUARDED(struct cudaResourceDesc, found);
    view.value.height = 0, view.guard[0] = 0xCD;
    EXPECT(!cudaGetTextureObjectResourceDesc(&found.value, texture) && found.value.res.array.array == array);
    found.value.res.array.array = NULL;
    EXPECT(!cudaGetSurfaceObjectResourceDesc(&found.value, surface) && found.value.res.array.array == array);
    EXPECT(!cudaGetTextureObjectResourceViewDesc(&view.value, texture) && view.value.height == 4);
    sampler.value.normalizedCoords = 0;
    EXPECT(!cudaGetTextureObjectTextureDesc(&sampler.value, texture) && sampler.value.normalizedCoords == 1);
    EXPECT(INTACT(found) && INTACT(view) && INTACT(sampler));
}

static void graphs(void) {
    cudaGraph_t graph;
    cudaGraphNode_t a, b, from, to;
    size_t count = 1;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddEmptyNode(&a, graph, NULL, none));
#if CUDART_VERSION >= 12020
    OK(cudaGraphAddNode(&b, graph, &a, one, &(struct cudaGraphNodeParams){cudaGraphNodeTypeEmpty}));
#else
    OK(cudaGraphAddEmptyNode(&b, graph, &a, one));
#endif
    EXPECT(!cudaGraphGetEdges(graph, &from, &to, &count) && count == 1 && from == a && to == b);
    OK(cudaGraphRemoveDependencies(graph, &a, &b, one));
    OK(cudaGraphAddDependencies(graph, &b, &a, one));
    EXPECT(!cudaGraphNodeGetDependencies(a, &from, &count) && count == 1 && from == b);
    EXPECT(!cudaGraphNodeGetDependentNodes(b, &to, &count) && count == 1 && to == a);
#if CUDART_VERSION < 12000
    cudaGraphExec_t executable;
    enum cudaGraphExecUpdateResult outcome;
    char log[] = "old";
    EXPECT(!cudaGraphInstantiate(&executable, graph, &from, log, sizeof log) && !from && !*log);
    OK(cudaGraphAddEmptyNode(&a, graph, NULL, none));
    EXPECT(cudaGraphExecUpdate(executable, graph, &from, &outcome) &&
           outcome == cudaGraphExecUpdateErrorTopologyChanged);
#endif
}

static void captures(void) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    const cudaGraphNode_t *frontier;
    enum cudaStreamCaptureStatus state;
    unsigned long long id = 0;
    size_t count;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
#if CUDART_VERSION < 12000
    EXPECT(!cudaStreamGetCaptureInfo(stream, &state, &id) && state == cudaStreamCaptureStatusActive && id);
#endif
    OK(cudaStreamGetCaptureInfo_v2(stream, &state, &id, &graph, NULL, NULL));
    OK(cudaGraphAddEmptyNode(&node, graph, NULL, none));
    OK(cudaStreamUpdateCaptureDependencies(stream, &node, one, cudaStreamSetCaptureDependencies));
    EXPECT(!cudaStreamGetCaptureInfo_v2(stream, &state, NULL, NULL, &frontier, &count) && count == 1 &&
           *frontier == node);
    OK(cudaStreamEndCapture(stream, &graph));
}

// CUDA 13's form of this call has another parameter.
static void driver_calls(void) {
    int (*get_device)(int *, void *), device = -1;
#if CUDART_VERSION < 12000
    OK(cudaGetDriverEntryPoint("cuCtxGetDevice", (void **)&get_device, 0ull));
    EXPECT(cudaGetDriverEntryPoint("cuCtxGetId", &(void *){0}, 0ull) == cudaErrorSymbolNotFound);
#else
    OK(cudaGetDriverEntryPoint("cuCtxGetDevice", (void **)&get_device, 0ull, NULL));
#endif
    EXPECT(!get_device(&device, &device) && device == 0);
}

int main(int argc, char **argv) {
    devices();
    memory(argc > 1);
    textures();
    graphs();
    captures();
    driver_calls();
    return 0;
}
