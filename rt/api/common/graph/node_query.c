/* Reading back what a graph node does, and the attributes of kernel nodes. */
#include "api/common/common.h"

#include <string.h>

static Status enter_node(Caller caller, cudaGraphNode_t handle, WorkKind kind, Node **node) {
    return STEPS(enter(caller), find_node(handle, node), valid((*node)->work.kind == kind));
}

static dim3 dim3_of(const uint32_t size[3]) {
    return (dim3){size[0], size[1], size[2]};
}

/* The list of arguments lasts as long as the graph, and what it points at until the node is changed. */
static struct cudaKernelNodeParams kernel_params(Node *node) {
    const Launch *launch = &node->work.launch;
    const KernelInfo *info = launch->kernel->info;
    node->arguments.count = 0;
    vec_each(param, &info->params)
        vec_push(&node->graph->arena, &node->arguments, (char *)launch->params + param->offset);
    return (struct cudaKernelNodeParams){
        (void *)kernel_handle(launch->kernel), dim3_of(launch->grid), dim3_of(launch->block),
        (unsigned)launch->shared_bytes,        node->arguments.items, NULL};
}

Status api_graph_kernel_node_get_params(Caller caller, cudaGraphNode_t handle, struct cudaKernelNodeParams *params) {
    Node *node;
    return enter_node(caller, handle, WORK_LAUNCH, &node) ?: STORE(params, kernel_params(node));
}

static struct cudaPitchedPtr pitched(Region region, Extent extent) {
    size_t rows = region.slice && region.pitch ? region.slice / region.pitch : extent.height;
    return (struct cudaPitchedPtr){region.base, region.pitch ?: extent.width, extent.width, rows};
}

struct cudaMemcpy3DParms copy_params(const Copy *copy) {
    Extent extent = copy->extent;
    return (struct cudaMemcpy3DParms){.srcPtr = pitched(copy->from, extent),
                                      .dstPtr = pitched(copy->to, extent),
                                      .extent = {extent.width, extent.height, extent.depth},
                                      .kind = (enum cudaMemcpyKind)copy->direction};
}

Status api_graph_memcpy_node_get_params(Caller caller, cudaGraphNode_t handle, struct cudaMemcpy3DParms *params) {
    Node *node;
    return enter_node(caller, handle, WORK_COPY, &node) ?: STORE(params, restore_arrays(copy_params(&node->work.copy)));
}

static struct cudaMemsetParams fill_params(const Fill *fill) {
    return (struct cudaMemsetParams){
        fill->to.base,      fill->to.pitch, fill->value, fill->element_bytes, fill->extent.width / fill->element_bytes,
        fill->extent.height};
}

Status api_graph_memset_node_get_params(Caller caller, cudaGraphNode_t handle, struct cudaMemsetParams *params) {
    Node *node;
    return STEPS(enter_node(caller, handle, WORK_FILL, &node),
                 check(node->work.fill.extent.depth <= 1, ERROR_LOSSY_QUERY),
                 STORE(params, fill_params(&node->work.fill)));
}

Status api_graph_host_node_get_params(Caller caller, cudaGraphNode_t handle, struct cudaHostNodeParams *params) {
    Node *node;
    return enter_node(caller, handle, WORK_HOST_CALL, &node)
               ?: STORE(params, (struct cudaHostNodeParams){node->work.call.function, node->work.call.data});
}

Status api_graph_child_graph_node_get_graph(Caller caller, cudaGraphNode_t handle, cudaGraph_t *graph) {
    Node *node;
    return enter_node(caller, handle, WORK_GRAPH, &node) ?: STORE(graph, (cudaGraph_t)node->work.graph);
}

Status api_graph_event_record_node_get_event(Caller caller, cudaGraphNode_t handle, cudaEvent_t *event) {
    Node *node;
    return enter_node(caller, handle, WORK_RECORD, &node) ?: STORE(event, (cudaEvent_t)node->work.event);
}

Status api_graph_event_wait_node_get_event(Caller caller, cudaGraphNode_t handle, cudaEvent_t *event) {
    Node *node;
    return enter_node(caller, handle, WORK_WAIT, &node) ?: STORE(event, (cudaEvent_t)node->work.event);
}

static struct cudaMemAllocNodeParams allocation_params(const Allocation *allocation) {
    return (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned,
                      .location = {cudaMemLocationTypeDevice, allocation->context->device->number}},
        .bytesize = allocation->size,
        .dptr = allocation->base,
    };
}

Status api_graph_mem_alloc_node_get_params(Caller caller, cudaGraphNode_t handle,
                                           struct cudaMemAllocNodeParams *params) {
    Node *node;
    return enter_node(caller, handle, WORK_ALLOCATE, &node) ?: STORE(params, allocation_params(node->work.allocation));
}

Status api_graph_mem_free_node_get_params(Caller caller, cudaGraphNode_t handle, void *pointer) {
    Node *node;
    return enter_node(caller, handle, WORK_FREE, &node) ?: STORE((void **)pointer, node->work.allocation->base);
}

static struct cudaConditionalNodeParams conditional_params(const Conditional *conditional) {
    Graph *bodies = conditional->bodies;
    cudaGraph_t *graphs = arena_array(&bodies->arena, cudaGraph_t, bodies->node_count), *next = graphs;
    each_node(node, bodies)
        *next++ = (cudaGraph_t)node->work.graph;
    return (struct cudaConditionalNodeParams){(uintptr_t)conditional->condition->base,
                                              (enum cudaGraphConditionalNodeType)conditional->kind,
                                              (unsigned)bodies->node_count, graphs};
}

/* The toolkit gives the members of this union types of their own, with the same layouts. */
#define MEMBER(member, ...) STORE((__typeof__(__VA_ARGS__) *)&(member), __VA_ARGS__)

static Status describe_node(Node *node, struct cudaGraphNodeParams *p) {
    const Work *work = &node->work;
    switch (work->kind) {
    case WORK_NOTHING: return STATUS_OK;
    case WORK_LAUNCH: return MEMBER(p->kernel, kernel_params(node));
    case WORK_COPY: return STORE(&p->memcpy.copyParams, restore_arrays(copy_params(&work->copy)));
    case WORK_FILL:
        return check(work->fill.extent.depth <= 1, ERROR_LOSSY_QUERY) ?: MEMBER(p->memset, fill_params(&work->fill));
    case WORK_HOST_CALL: return MEMBER(p->host, (struct cudaHostNodeParams){work->call.function, work->call.data});
    case WORK_GRAPH: return STORE(&p->graph.graph, (cudaGraph_t)work->graph);
    case WORK_RECORD: return STORE(&p->eventRecord.event, (cudaEvent_t)work->event);
    case WORK_WAIT: return STORE(&p->eventWait.event, (cudaEvent_t)work->event);
    case WORK_ALLOCATE: return MEMBER(p->alloc, allocation_params(work->allocation));
    case WORK_FREE: return STORE(&p->free.dptr, work->allocation->base);
    case WORK_CONDITIONAL: return STORE(&p->conditional, conditional_params(&work->conditional));
    default: return ERROR_NOT_SUPPORTED;
    }
}

Status api_graph_node_get_params(Caller caller, cudaGraphNode_t handle, struct cudaGraphNodeParams *params) {
    enum cudaGraphNodeType type;
    return STEPS(api_graph_node_get_type(caller, handle, &type),
                 STORE(params, (struct cudaGraphNodeParams){.type = type}), describe_node((Node *)handle, params));
}

static cudaLaunchAttributeValue *attributes_of(Node *node) {
    if (!node->attributes) {
        node->attribute_bytes = sizeof(LaunchAttributes);
        node->attributes = arena_new(&node->graph->arena, LaunchAttributes);
    }
    cudaLaunchAttributeValue *values = node->attributes;
    const Launch *launch = &node->work.launch;
    values[cudaLaunchAttributeCooperative].cooperative = launch->cooperative;
    values[cudaLaunchAttributePriority].priority = node->priority;
    memcpy(&values[cudaLaunchAttributeClusterDimension].clusterDim, launch->cluster, sizeof launch->cluster);
    return values;
}

void keep_attribute(Node *node, cudaLaunchAttributeID id, cudaLaunchAttributeValue value) {
    if (id == cudaLaunchAttributePriority)
        node->priority = value.priority;
    else
        attributes_of(node)[id] = value;
}

static Status set_attribute(Node *node, cudaLaunchAttributeID id, cudaLaunchAttributeValue value) {
    Launch launch = node->work.launch;
    Status status = apply_attribute(&launch, id, &value) ?: launch_check(&launch);
    if (!status) {
        node->work.launch = launch;
        keep_attribute(node, id, value);
    }
    return status;
}

Status api_graph_kernel_node_get_attribute(Caller caller, cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                           cudaLaunchAttributeValue *value) {
    Node *node;
    return STEPS(enter_node(caller, handle, WORK_LAUNCH, &node), check_attribute(id),
                 STORE(value, attributes_of(node)[id]));
}

Status api_graph_kernel_node_set_attribute(Caller caller, cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                           const cudaLaunchAttributeValue *value) {
    Node *node;
    return STEPS(enter_node(caller, handle, WORK_LAUNCH, &node), valid(value), set_attribute(node, id, *value));
}

Status api_graph_kernel_node_copy_attributes(Caller caller, cudaGraphNode_t to_handle, cudaGraphNode_t from_handle) {
    Node *to, *from;
    Status status = STEPS(enter_node(caller, to_handle, WORK_LAUNCH, &to), find_node(from_handle, &from),
                          valid(from->work.kind == WORK_LAUNCH));
    for (cudaLaunchAttributeID id = 0; !status && check_attribute(id) == STATUS_OK; id++)
        status = set_attribute(to, id, attributes_of(from)[id]);
    return status;
}
