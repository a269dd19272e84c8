/* CUDA 12's forms of calls, in terms of today's. */
#include "api/cudart/v12/structs.h"

enum { VERSION = 12090 };

enum {
    POINTER_ATTRIBUTES_BYTES = offsetof(struct cudaPointerAttributes, reserved),
    VIEW_BYTES = offsetof(struct cudaResourceViewDesc, reserved),
    RESOURCE_BYTES = offsetof(struct cudaResourceDesc, res.pitch2D.pitchInBytes) + sizeof(size_t),
};

Status cudart12_runtime_get_version(Caller caller, int *version) {
    return api_runtime_get_version(caller, version) ?: STORE(version, VERSION);
}

Status cudart12_get_driver_entry_point(Caller caller, const char *name, void **function, unsigned long long flags,
                                       enum cudaDriverEntryPointQueryResult *outcome) {
    return cudart_get_driver_entry_point_by_version(caller, name, function, VERSION, flags, outcome);
}

/* It converted the number for GPUs that had no doubles. */
Status cudart12_set_double(Caller caller, double *number) { /* NOLINT(readability-non-const-parameter) */
    (void)number;
    return enter(caller);
}

/* Structs that grew */

Status cudart12_pointer_get_attributes(Caller caller, void *attributes, const void *pointer) {
    struct cudaPointerAttributes whole;
    return api_pointer_get_attributes(caller, &whole, pointer)
               ?: store_start(attributes, &whole, POINTER_ATTRIBUTES_BYTES);
}

Status cudart12_create_texture_object(Caller caller, cudaTextureObject_t *handle, const void *resource,
                                      const struct cudaTextureDesc *sampler, const void *view) {
    return api_create_texture_object(caller, handle, EXTENDED(struct cudaResourceDesc, resource, RESOURCE_BYTES),
                                     sampler, EXTENDED(struct cudaResourceViewDesc, view, VIEW_BYTES));
}

Status cudart12_create_surface_object(Caller caller, cudaSurfaceObject_t *handle, const void *resource) {
    return api_create_surface_object(caller, handle, EXTENDED(struct cudaResourceDesc, resource, RESOURCE_BYTES));
}

Status cudart12_get_texture_object_resource_desc(Caller caller, void *resource, cudaTextureObject_t handle) {
    struct cudaResourceDesc whole;
    return api_get_texture_object_resource_desc(caller, &whole, handle)
               ?: store_start(resource, &whole, RESOURCE_BYTES);
}

Status cudart12_get_surface_object_resource_desc(Caller caller, void *resource, cudaSurfaceObject_t handle) {
    struct cudaResourceDesc whole;
    return api_get_surface_object_resource_desc(caller, &whole, handle)
               ?: store_start(resource, &whole, RESOURCE_BYTES);
}

Status cudart12_get_texture_object_resource_view_desc(Caller caller, void *view, cudaTextureObject_t handle) {
    struct cudaResourceViewDesc whole;
    return api_get_texture_object_resource_view_desc(caller, &whole, handle) ?: store_start(view, &whole, VIEW_BYTES);
}

/* Devices in place of locations */

Status cudart12_mem_advise(Caller caller, const void *pointer, size_t bytes, enum cudaMemoryAdvise hint, int device) {
    return api_mem_advise(caller, pointer, bytes, hint, location_of(device));
}

Status cudart12_mem_prefetch_async(Caller caller, const void *pointer, size_t bytes, int device, cudaStream_t stream) {
    return api_mem_prefetch_async(caller, pointer, bytes, location_of(device), 0, stream);
}

/* Edges without data */

Status cudart12_graph_add_node(Caller caller, cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *inputs,
                               size_t count, struct cudaGraphNodeParams *params) {
    return api_graph_add_node(caller, node, graph, inputs, NULL, count, params);
}

Status cudart12_graph_add_dependencies(Caller caller, cudaGraph_t graph, const cudaGraphNode_t *from,
                                       const cudaGraphNode_t *to, size_t count) {
    return api_graph_add_dependencies(caller, graph, from, to, NULL, count);
}

Status cudart12_graph_remove_dependencies(Caller caller, cudaGraph_t graph, const cudaGraphNode_t *from,
                                          const cudaGraphNode_t *to, size_t count) {
    return api_graph_remove_dependencies(caller, graph, from, to, NULL, count);
}

Status cudart12_graph_get_edges(Caller caller, cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                size_t *count) {
    return api_graph_get_edges(caller, graph, from, to, NULL, count);
}

Status cudart12_graph_node_get_dependencies(Caller caller, cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                            size_t *count) {
    return api_graph_node_get_dependencies(caller, node, nodes, NULL, count);
}

Status cudart12_graph_node_get_dependent_nodes(Caller caller, cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                               size_t *count) {
    return api_graph_node_get_dependent_nodes(caller, node, nodes, NULL, count);
}

Status cudart12_stream_get_capture_info(Caller caller, cudaStream_t stream, enum cudaStreamCaptureStatus *state,
                                        unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **nodes,
                                        size_t *count) {
    return api_stream_get_capture_info(caller, stream, state, id, graph, nodes, NULL, count);
}

Status cudart12_stream_update_capture_dependencies(Caller caller, cudaStream_t stream, cudaGraphNode_t *nodes,
                                                   size_t count, unsigned flags) {
    return api_stream_update_capture_dependencies(caller, stream, nodes, NULL, count, flags);
}
