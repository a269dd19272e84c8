// The calls that releases after CUDA 13.0 added, in both APIs. long/toolkits.test builds this with their headers.
// REQUIRES: nvcc
// RUN: rm -f %t.dot && %driver_program --cuda-version=13 && %t %t.dot
#include "driver.h"

#include <cuda_runtime_api.h>

typedef struct cudaExecutionContext_st *cudaExecutionContext_t;
cudaError_t cudaDeviceGetExecutionCtx(cudaExecutionContext_t *, int);
cudaError_t cudaExecutionCtxGetDevice(int *, cudaExecutionContext_t);
cudaError_t cudaExecutionCtxGetId(cudaExecutionContext_t, unsigned long long *);
cudaError_t cudaExecutionCtxStreamCreate(cudaStream_t *, cudaExecutionContext_t, unsigned, int);
cudaError_t cudaExecutionCtxSynchronize(cudaExecutionContext_t);
cudaError_t cudaGraphConditionalHandleCreate_v2(cudaGraphConditionalHandle *, cudaGraph_t, cudaExecutionContext_t,
                                                unsigned, unsigned);
cudaError_t cudaGraphExecGetId(cudaGraphExec_t, unsigned *), cudaGraphGetId(cudaGraph_t, unsigned *);
cudaError_t cudaGraphNodeGetContainingGraph(cudaGraphNode_t, cudaGraph_t *);
cudaError_t cudaGraphNodeGetLocalId(cudaGraphNode_t, unsigned *);
cudaError_t cudaGraphNodeGetParams(cudaGraphNode_t, struct cudaGraphNodeParams *);
cudaError_t cudaGraphNodeGetToolsId(cudaGraphNode_t, unsigned long long *);
cudaError_t cudaLaunchHostFunc_v2(cudaStream_t, cudaHostFn_t, void *, unsigned);
cudaError_t cudaMemcpy3DWithAttributesAsync(struct cudaMemcpy3DBatchOp *, unsigned long long, cudaStream_t);
cudaError_t cudaMemcpyWithAttributesAsync(void *, const void *, size_t, struct cudaMemcpyAttributes *, cudaStream_t);
CUresult cuFuncGetParamCount(CUfunction, size_t *), cuGraphNodeGetParams(CUgraphNode, CUgraphNodeParams *);

static void increment(void *word) {
    ++*(int *)word;
}

static void streams(void) {
    cudaExecutionContext_t context;
    CUcontext primary, owner, current, outer;
    unsigned long long id, same_id;
    int device = -1, *words;
    cudaStream_t stream;
    OK(cuCtxGetCurrent(&outer));
    OK(cudaDeviceGetExecutionCtx(&context, 0));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    EXPECT(!cudaExecutionCtxGetDevice(&device, context) && device == 0);
    EXPECT(!cudaExecutionCtxGetId(context, &id) && !cuCtxGetId(primary, &same_id) && id == same_id);
    OK(cudaExecutionCtxStreamCreate(&stream, context, 0, 0));
    EXPECT(!cuStreamGetCtx(stream, &owner) && owner == primary && !cuCtxGetCurrent(&current) && current == outer);
    GIVES(cudaExecutionCtxSynchronize(NULL), cudaErrorInvalidValue);

    OK(cudaMallocManaged((void **)&words, 3 * sizeof *words, cudaMemAttachGlobal));
    words[0] = 41;
    OK(cudaLaunchHostFunc_v2(stream, increment, words, 1));
    GIVES(cudaLaunchHostFunc_v2(stream, increment, words, 2), cudaErrorInvalidValue);
    struct cudaMemcpyAttributes how = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    OK(cudaMemcpyWithAttributesAsync(words + 1, words, sizeof *words, &how, stream));
    struct cudaMemcpy3DBatchOp copy = {.src = {cudaMemcpyOperandTypePointer, .op.ptr.ptr = words + 1},
                                       .dst = {cudaMemcpyOperandTypePointer, .op.ptr.ptr = words + 2},
                                       .extent = {sizeof *words, 1, 1},
                                       .srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    OK(cudaMemcpy3DWithAttributesAsync(&copy, 0, stream));
    EXPECT(!cudaExecutionCtxSynchronize(context) && words[2] == 42);
}

static void graphs(const char *path) {
    CUfunction function = kernel_named("add");
    CUdeviceptr data = zeros(2);
    size_t count = 3;
    EXPECT(!cuFuncGetParamCount(function, &count) && count == 2);
    cudaStream_t stream;
    cudaGraph_t graph, owner;
    cudaGraphNode_t nodes[4];
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(add(function, 5, data, stream));
    OK(cuMemcpyDtoDAsync(data + 4, data, 4, stream));
    OK(cuMemsetD8Async(data, 9, 3, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    count = 3;
    OK(cudaGraphGetNodes(graph, nodes, &count));

    CUgraphNodeParams own;
    EXPECT(!cuGraphNodeGetParams(nodes[0], &own) && own.type == CU_GRAPH_NODE_TYPE_KERNEL &&
           own.kernel.func == function);
    EXPECT(own.kernel.blockDimX == 1 && *(char *)own.kernel.kernelParams[0] == 5 && own.kernel.ctx);
    EXPECT(!cuGraphNodeGetParams(nodes[1], &own) && own.memcpy.copyParams.dstDevice == data + 4 && own.memcpy.copyCtx);
    struct cudaGraphNodeParams p, branch = {.type = cudaGraphNodeTypeConditional, .conditional.size = 2};
    EXPECT(!cudaGraphNodeGetParams(nodes[1], &p) && p.memcpy.copyParams.extent.width == 4);
    EXPECT(!cudaGraphNodeGetParams(nodes[2], &p) && p.type == cudaGraphNodeTypeMemset && p.memset.value == 9);
    OK(cudaGraphConditionalHandleCreate_v2(&branch.conditional.handle, graph, NULL, 0, 0));
    OK(cudaGraphAddNode(&nodes[3], graph, NULL, NULL, 0, &branch));
    EXPECT(!cudaGraphNodeGetParams(nodes[3], &p) && p.conditional.handle == branch.conditional.handle);
    EXPECT(p.conditional.size == 2 && p.conditional.phGraph_out[1] == branch.conditional.phGraph_out[1]);

    cudaGraphExec_t executable;
    unsigned id, executable_id, from, to;
    unsigned long long tools_ids[2];
    EXPECT(!cudaGraphNodeGetContainingGraph(nodes[2], &owner) && owner == graph);
    OK(cudaGraphDestroyNode(nodes[0]));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    EXPECT(!cudaGraphGetId(graph, &id) && !cudaGraphExecGetId(executable, &executable_id) && id != executable_id);
    EXPECT(!cudaGraphNodeGetToolsId(nodes[1], tools_ids) && !cudaGraphNodeGetToolsId(nodes[2], tools_ids + 1));
    EXPECT(tools_ids[0] != tools_ids[1] && !cudaGraphNodeGetLocalId(nodes[1], &from) &&
           !cudaGraphNodeGetLocalId(nodes[2], &to));
    char text[1024] = "", name[32], edge[32];
    OK(cudaGraphDebugDotPrint(graph, path, 0));
    FILE *file = fopen(path, "r");
    EXPECT(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
    sprintf(name, "graph_%u ", id), sprintf(edge, "n%u -> n%u;", from, to);
    EXPECT(strstr(text, name) && strstr(text, edge));
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    start();
    streams();
    graphs(argv[1]);
    void *found;
    int value = 1;
    EXPECT(!cuGetProcAddress("cuFuncGetParamCount", &found, 13020, 0, NULL) && found == (void *)cuFuncGetParamCount);
    EXPECT(!cuGetProcAddress("cuFuncGetParamCount", &found, 13010, 0, NULL) && !found);
    EXPECT(!cuDeviceGetAttribute(&value, (CUdevice_attribute)151, 0) && value == 0);
    return 0;
}
