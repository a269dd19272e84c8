/* The calls about graphs whose arguments differ from the runtime API's. */
#include "api/cuda/driver.h"

#include <string.h>

#define NEW_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *inputs, size_t count

/* Kernels */

static struct cudaKernelNodeParams convert_kernel(const CUDA_KERNEL_NODE_PARAMS *p) {
    return (struct cudaKernelNodeParams){p->func ? (void *)p->func : (void *)p->kern,
                                         {p->gridDimX, p->gridDimY, p->gridDimZ},
                                         {p->blockDimX, p->blockDimY, p->blockDimZ},
                                         p->sharedMemBytes,
                                         p->kernelParams,
                                         p->extra};
}

#define KERNEL(given) ((given) ? (struct cudaKernelNodeParams[]){convert_kernel(given)} : NULL)

EXPORT CUresult cuGraphAddKernelNode_v2(NEW_NODE, const CUDA_KERNEL_NODE_PARAMS *params) {
    return finish(api_graph_add_kernel_node(any_context, node, graph, inputs, count, KERNEL(params)));
}

EXPORT CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params) {
    return finish(api_graph_kernel_node_set_params(any_context, node, KERNEL(params)));
}

EXPORT CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                                  const CUDA_KERNEL_NODE_PARAMS *params) {
    return finish(api_graph_exec_kernel_node_set_params(any_context, executable, node, KERNEL(params)));
}

/* The structure starts as the runtime API's does. */
EXPORT CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *params) {
    struct cudaKernelNodeParams start;
    CUresult result = finish(api_graph_kernel_node_get_params(any_context, node, params ? &start : NULL));
    if (params && !result) {
        *params = (CUDA_KERNEL_NODE_PARAMS){.kern = start.func, .ctx = (CUcontext)context_current()};
        memcpy(params, &start, sizeof start);
    }
    return result;
}

/* Copies. They know their devices by their addresses. */

EXPORT CUresult cuGraphAddMemcpyNode(NEW_NODE, const CUDA_MEMCPY3D *given, CUcontext context) {
    (void)context;
    struct cudaMemcpy3DParms params;
    Status status = convert_copy(given, &params);
    return status ? refuse(status)
                  : finish(api_graph_add_memcpy_node(any_context, node, graph, inputs, count, &params));
}

EXPORT CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *given) {
    struct cudaMemcpy3DParms params;
    Status status = convert_copy(given, &params);
    return status ? refuse(status) : finish(api_graph_memcpy_node_set_params(any_context, node, &params));
}

EXPORT CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D *given,
                                               CUcontext context) {
    (void)context;
    struct cudaMemcpy3DParms params;
    Status status = convert_copy(given, &params);
    return status ? refuse(status)
                  : finish(api_graph_exec_memcpy_node_set_params(any_context, executable, node, &params));
}

/* Either side is given by its address, with its position added. */
static CUDA_MEMCPY3D describe_copy(const Copy *copy) {
    struct cudaMemcpy3DParms p = copy_params(copy);
    bool from_host = copy->direction <= HOST_TO_DEVICE;
    bool to_host = copy->direction == HOST_TO_HOST || copy->direction == DEVICE_TO_HOST;
    CUmemorytype elsewhere = copy->direction == ANY_DIRECTION ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_DEVICE;
    return (CUDA_MEMCPY3D){
        .srcMemoryType = from_host ? CU_MEMORYTYPE_HOST : elsewhere,
        .srcHost = p.srcPtr.ptr,
        .srcDevice = (uintptr_t)p.srcPtr.ptr,
        .srcPitch = p.srcPtr.pitch,
        .srcHeight = p.srcPtr.ysize,
        .dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : elsewhere,
        .dstHost = p.dstPtr.ptr,
        .dstDevice = (uintptr_t)p.dstPtr.ptr,
        .dstPitch = p.dstPtr.pitch,
        .dstHeight = p.dstPtr.ysize,
        .WidthInBytes = p.extent.width,
        .Height = p.extent.height,
        .Depth = p.extent.depth,
    };
}

EXPORT CUresult cuGraphMemcpyNodeGetParams(CUgraphNode handle, CUDA_MEMCPY3D *params) {
    Node *node;
    return finish(STEPS(enter_driver(), find_node(handle, &node), valid(node->work.kind == WORK_COPY),
                        STORE(params, describe_copy(&node->work.copy))));
}

/* Nodes of any kind. Only kernels and copies differ, and the other kinds write results back. */

static Status convert_node(CUgraphNodeParams *given, struct cudaGraphNodeParams *own,
                           struct cudaGraphNodeParams **params) {
    *params = (struct cudaGraphNodeParams *)given;
    if (!given || given->type > CU_GRAPH_NODE_TYPE_MEMCPY)
        return STATUS_OK;
    *params = own;
    *own = (struct cudaGraphNodeParams){.type = (enum cudaGraphNodeType)given->type};
    if (given->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return convert_copy(&given->memcpy.copyParams, &own->memcpy.copyParams);
    struct cudaKernelNodeParams kernel = convert_kernel((const void *)&given->kernel);
    memcpy(&own->kernel, &kernel, sizeof kernel);
    return STATUS_OK;
}

EXPORT CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *inputs,
                                  const CUgraphEdgeData *data, size_t count, CUgraphNodeParams *given) {
    struct cudaGraphNodeParams own, *params;
    Status status = convert_node(given, &own, &params);
    return status ? refuse(status)
                  : finish(api_graph_add_node(any_context, node, graph, inputs, (const cudaGraphEdgeData *)data, count,
                                              params));
}

EXPORT CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *given) {
    struct cudaGraphNodeParams own, *params;
    Status status = convert_node(given, &own, &params);
    return status ? refuse(status) : finish(api_graph_node_set_params(any_context, node, params));
}

EXPORT CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *given) {
    struct cudaGraphNodeParams own, *params;
    Status status = convert_node(given, &own, &params);
    return status ? refuse(status) : finish(api_graph_exec_node_set_params(any_context, executable, node, params));
}

static Status describe_for_driver(const Node *node, CUgraphNodeParams *params) {
    CUcontext context = (CUcontext)context_current();
    if (node->work.kind == WORK_LAUNCH) {
        params->kernel.kern = (CUkernel)params->kernel.func;
        params->kernel.ctx = context;
    } else if (node->work.kind == WORK_COPY) {
        params->memcpy.copyCtx = context;
        params->memcpy.copyParams = describe_copy(&node->work.copy);
    }
    return STATUS_OK;
}

EXPORT CUresult cuGraphNodeGetParams(CUgraphNode node, CUgraphNodeParams *params) {
    return finish(api_graph_node_get_params(any_context, node, (struct cudaGraphNodeParams *)params)
                      ?: describe_for_driver((Node *)node, params));
}

EXPORT CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph, CUcontext context,
                                               unsigned value, unsigned flags) {
    (void)context;
    return finish(
        api_graph_conditional_handle_create(in_context, (cudaGraphConditionalHandle *)handle, graph, value, flags));
}

/* Earlier versions, most of them from before edges had data. */

EXPORT CUresult cuGraphAddNode(NEW_NODE, CUgraphNodeParams *params) {
    return cuGraphAddNode_v2(node, graph, inputs, NULL, count, params);
}

EXPORT CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
    return finish(api_graph_add_dependencies(any_context, graph, from, to, NULL, count));
}

EXPORT CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
    return finish(api_graph_remove_dependencies(any_context, graph, from, to, NULL, count));
}

EXPORT CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count) {
    return finish(api_graph_get_edges(any_context, graph, from, to, NULL, count));
}

EXPORT CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return finish(api_graph_node_get_dependencies(any_context, node, nodes, NULL, count));
}

EXPORT CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return finish(api_graph_node_get_dependent_nodes(any_context, node, nodes, NULL, count));
}

EXPORT CUresult cuGraphInstantiate_v2(CUgraphExec *executable, CUgraph graph, CUgraphNode *culprit, char *log,
                                      size_t log_bytes) {
    STORE_OPTIONAL(culprit, NULL);
    if (log && log_bytes)
        *log = '\0';
    return finish(api_graph_instantiate(any_context, executable, graph, 0));
}

EXPORT CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphNode *culprit,
                                  CUgraphExecUpdateResult *outcome) {
    cudaGraphExecUpdateResultInfo info = {0};
    CUresult result = finish(api_graph_exec_update(any_context, executable, graph, &info));
    STORE_OPTIONAL(culprit, info.errorNode);
    STORE_OPTIONAL(outcome, (CUgraphExecUpdateResult)info.result);
    return result;
}

Status driver_stream_begin_capture(Caller caller, CUstream stream) {
    return api_stream_begin_capture(caller, stream, 0);
}

Status driver_stream_get_capture_info_v2(Caller caller, CUstream stream, CUstreamCaptureStatus *state, cuuint64_t *id,
                                         CUgraph *graph, const CUgraphNode **nodes, size_t *count) {
    return api_stream_get_capture_info(caller, stream, (enum cudaStreamCaptureStatus *)state, (unsigned long long *)id,
                                       graph, nodes, NULL, count);
}

Status driver_stream_get_capture_info(Caller caller, CUstream stream, CUstreamCaptureStatus *state, cuuint64_t *id) {
    return driver_stream_get_capture_info_v2(caller, stream, state, id, NULL, NULL, NULL);
}

Status driver_stream_update_capture_dependencies(Caller caller, CUstream stream, CUgraphNode *nodes, size_t count,
                                                 unsigned flags) {
    return api_stream_update_capture_dependencies(caller, stream, nodes, NULL, count, flags);
}
