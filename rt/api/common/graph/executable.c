/* Instantiating, updating and launching graphs. */
#include "api/common/common.h"

Status find_executable(cudaGraphExec_t handle, Executable **executable) {
    return valid(handle_is(handle, HANDLE_EXECUTABLE)) ?: STORE(executable, (Executable *)handle);
}

static Status enter_executable(Caller caller, cudaGraphExec_t handle, Executable **executable) {
    return enter(caller) ?: find_executable(handle, executable);
}

static Status instantiate(cudaGraphExec_t *result, cudaGraph_t handle, unsigned long long flags) {
    static bool reported;
    if (flags & cudaGraphInstantiateFlagDeviceLaunch)
        return unsupported("cudaGraphInstantiateFlagDeviceLaunch", &reported);
    Graph *graph;
    Executable *executable;
    Status status = STEPS(valid(result && flags < 2 * cudaGraphInstantiateFlagUseNodePriority),
                          find_graph(handle, &graph), executable_create(graph, &executable));
    if (status)
        return status;
    executable->flags = flags & ~(uint64_t)cudaGraphInstantiateFlagUpload;
    executable->frees_on_launch = flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
    return STORE(result, (cudaGraphExec_t)executable);
}

Status api_graph_instantiate(Caller caller, cudaGraphExec_t *result, cudaGraph_t graph, unsigned long long flags) {
    return enter(caller) ?: instantiate(result, graph, flags);
}

Status api_graph_instantiate_with_params(Caller caller, cudaGraphExec_t *result, cudaGraph_t graph,
                                         cudaGraphInstantiateParams *params) {
    Status status = STEPS(enter(caller), valid(params), instantiate(result, graph, params->flags));
    if (params) {
        params->errNode_out = NULL;
        params->result_out = status ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
    }
    return status;
}

Status api_graph_exec_destroy(Caller caller, cudaGraphExec_t handle) {
    Executable *executable;
    return enter_executable(caller, handle, &executable) ?: DO(executable_destroy(executable));
}

Status api_graph_exec_get_flags(Caller caller, cudaGraphExec_t handle, unsigned long long *flags) {
    Executable *executable;
    return enter_executable(caller, handle, &executable) ?: STORE(flags, executable->flags);
}

Status api_graph_exec_get_id(Caller caller, cudaGraphExec_t handle, unsigned *id) {
    Executable *executable;
    return enter_executable(caller, handle, &executable) ?: STORE(id, executable->graph->id);
}

Status api_graph_launch(Caller caller, cudaGraphExec_t handle, cudaStream_t in) {
    Executable *executable;
    Stream *stream;
    return STEPS(enter_executable(caller, handle, &executable), find_stream(caller, in, &stream),
                 executable_launch(executable, stream));
}

/* A graph is ready to run as it is. */
Status api_graph_upload(Caller caller, cudaGraphExec_t handle, cudaStream_t in) {
    Executable *executable;
    Stream *stream;
    return enter_executable(caller, handle, &executable) ?: find_stream(caller, in, &stream);
}

Status api_graph_exec_update(Caller caller, cudaGraphExec_t handle, cudaGraph_t from,
                             cudaGraphExecUpdateResultInfo *info) {
    Executable *executable;
    Graph *graph;
    Status status = enter_executable(caller, handle, &executable) ?: find_graph(from, &graph);
    if (status)
        return status;
    Update update = executable_update(executable->graph, graph);
    STORE_OPTIONAL(info, (cudaGraphExecUpdateResultInfo){(enum cudaGraphExecUpdateResult)update.mismatch,
                                                         (cudaGraphNode_t)update.node, (cudaGraphNode_t)update.from});
    return check(!update.mismatch, ERROR_GRAPH_UPDATE);
}

Status find_executable_node(cudaGraphExec_t in, cudaGraphNode_t handle, Node **node) {
    Executable *executable;
    Node *original;
    return STEPS(find_executable(in, &executable), find_node(handle, &original),
                 STORE(node, graph_find_clone(executable->graph, original)), valid(*node));
}

static Status enter_switchable(Caller caller, cudaGraphExec_t in, cudaGraphNode_t handle, Node **node) {
    Status status = enter(caller) ?: find_executable_node(in, handle, node);
    return status ?: valid(work_is_for_device(&(*node)->work));
}

Status api_graph_node_set_enabled(Caller caller, cudaGraphExec_t in, cudaGraphNode_t handle, unsigned enabled) {
    Node *node;
    return enter_switchable(caller, in, handle, &node) ?: STORE(&node->disabled, !enabled);
}

Status api_graph_node_get_enabled(Caller caller, cudaGraphExec_t in, cudaGraphNode_t handle, unsigned *enabled) {
    Node *node;
    return enter_switchable(caller, in, handle, &node) ?: STORE(enabled, !node->disabled);
}
