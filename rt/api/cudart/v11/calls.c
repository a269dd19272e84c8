/* CUDA 11's forms of calls, in terms of later ones. */
#include "api/cudart/v12/structs.h"

enum { VERSION = 11080 };

enum {
    PROPERTIES_BYTES = 728, /* Up to reservedSharedMemPerBlock. */
    FUNCTION_ATTRIBUTES_BYTES = offsetof(struct cudaFuncAttributes, requiredClusterWidth),
    SAMPLER_BYTES = offsetof(struct cudaTextureDesc, seamlessCubemap),
};

Status cudart11_runtime_get_version(Caller caller, int *version) {
    return api_runtime_get_version(caller, version) ?: STORE(version, VERSION);
}

Status cudart11_get_driver_entry_point(Caller caller, const char *name, void **function, unsigned long long flags) {
    return cudart_get_driver_entry_point_by_version(caller, name, function, VERSION, flags, NULL)
               ?: check(*function, ERROR_NOT_FOUND);
}

Status cudart11_get_device_properties(Caller caller, void *properties, int number) {
    return store_older_properties(caller, properties, PROPERTIES_BYTES, number);
}

Status cudart11_func_get_attributes(Caller caller, void *attributes, const void *function) {
    struct cudaFuncAttributes whole;
    return api_func_get_attributes(caller, &whole, function)
               ?: store_start(attributes, &whole, FUNCTION_ATTRIBUTES_BYTES);
}

Status cudart11_create_texture_object(Caller caller, cudaTextureObject_t *handle, const void *resource,
                                      const void *sampler, const void *view) {
    return cudart12_create_texture_object(caller, handle, resource,
                                          EXTENDED(struct cudaTextureDesc, sampler, SAMPLER_BYTES), view);
}

Status cudart11_get_texture_object_texture_desc(Caller caller, void *sampler, cudaTextureObject_t handle) {
    struct cudaTextureDesc whole;
    return api_get_texture_object_texture_desc(caller, &whole, handle) ?: store_start(sampler, &whole, SAMPLER_BYTES);
}

Status cudart11_graph_instantiate(Caller caller, cudaGraphExec_t *executable, cudaGraph_t graph,
                                  cudaGraphNode_t *culprit, char *log, size_t log_bytes) {
    STORE_OPTIONAL(culprit, NULL);
    if (log && log_bytes)
        *log = '\0';
    return api_graph_instantiate(caller, executable, graph, 0);
}

Status cudart11_graph_exec_update(Caller caller, cudaGraphExec_t executable, cudaGraph_t graph,
                                  cudaGraphNode_t *culprit, enum cudaGraphExecUpdateResult *outcome) {
    cudaGraphExecUpdateResultInfo info = {0};
    Status status = api_graph_exec_update(caller, executable, graph, &info);
    STORE_OPTIONAL(culprit, info.errorNode);
    STORE_OPTIONAL(outcome, info.result);
    return status;
}

Status cudart11_stream_get_capture_info(Caller caller, cudaStream_t stream, enum cudaStreamCaptureStatus *state,
                                        unsigned long long *id) {
    return cudart12_stream_get_capture_info(caller, stream, state, id, NULL, NULL, NULL);
}
