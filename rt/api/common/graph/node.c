/* What graph nodes do. Each kind has one function that makes its work, and that work then goes to a new node, to
 * one that exists, or to the copy of one in an executable graph. */
#include "api/common/common.h"
#include "core/graph/capture.h"
#include "core/transfer/transfer.h"

#include <stdlib.h>
#include <string.h>

/* Where work goes: to a new node of `graph` if `added` is set, or else to `node`, or its copy in `executable`. */
typedef struct Target {
    cudaGraphNode_t *added;
    cudaGraph_t graph;
    Dependencies dependencies;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    bool in_executable;
} Target;

static Target added(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *inputs, size_t count) {
    return (Target){.added = node, .graph = graph, .dependencies = {inputs, NULL, count}};
}

static Target existing(cudaGraphNode_t node) {
    return (Target){.node = node};
}

static Target instantiated(cudaGraphExec_t executable, cudaGraphNode_t node) {
    return (Target){.node = node, .executable = executable, .in_executable = true};
}

/* The items of `inputs` are for free(), also after a failure. */
static Status find_place(Target target, Graph **graph, EdgeVec *inputs) {
    Status status =
        STEPS(valid(target.added), find_graph(target.graph, graph), check_dependencies(*graph, target.dependencies));
    size_t count = status ? 0 : target.dependencies.count;
    *inputs = (EdgeVec){must_allocate(count, sizeof(Edge)), count, count};
    for (size_t i = 0; i < count; i++)
        inputs->items[i] = dependency_edge(target.dependencies, i);
    return status ?: valid(edges_make_distinct(inputs));
}

static Status add_node(Target target, Work *work) {
    Graph *graph;
    EdgeVec inputs;
    Status status = find_place(target, &graph, &inputs);
    if (!status) {
        *target.added = (cudaGraphNode_t)graph_add(graph, *work, inputs.items, inputs.count);
        *work = (Work){0};
    }
    free(inputs.items);
    return status;
}

static Status change_node(Target target, Work *work) {
    Node *node;
    Status status = target.in_executable ? find_executable_node(target.executable, target.node, &node)
                                         : find_node(target.node, &node);
    if ((status = status ?: valid(node->work.kind == work->kind)))
        return status;
    if (work->kind == WORK_GRAPH && target.in_executable)
        return valid(!executable_update(node->work.graph, work->graph).mismatch);
    if (work->kind == WORK_LAUNCH) {
        /* These came from attributes, which stay. */
        work->launch.cooperative = node->work.launch.cooperative;
        memcpy(work->launch.cluster, node->work.launch.cluster, sizeof work->launch.cluster);
        if ((status = launch_check(&work->launch)))
            return status;
    }
    node_set_work(node, *work);
    *work = (Work){0};
    return STATUS_OK;
}

static Status put(Target target, Work work) {
    Status status = target.added ? add_node(target, &work) : change_node(target, &work);
    work_release(&work);
    return status;
}

static Status put_kernel(Target target, const struct cudaKernelNodeParams *p) {
    Launch launch;
    Work work;
    return STEPS(valid(p), launch_of(p->func, p->gridDim, p->blockDim, p->sharedMemBytes, &launch),
                 any_launch_work(launch, p->kernelParams, p->extra, &work), put(target, work));
}

static Status put_copy(Target target, Copy copy) {
    return copy_check(&copy) ?: put(target, (Work){.kind = WORK_COPY, .copy = copy});
}

static Status put_copy_3d(Target target, const struct cudaMemcpy3DParms *params) {
    Copy copy;
    return copy_of_3d(params, &copy) ?: put_copy(target, copy);
}

static Status put_copy_to(Target target, const void *symbol, const void *from, size_t bytes, size_t offset,
                          enum cudaMemcpyKind kind) {
    Copy copy;
    return copy_to_symbol(symbol, from, bytes, offset, kind, &copy) ?: put_copy(target, copy);
}

static Status put_copy_from(Target target, void *to, const void *symbol, size_t bytes, size_t offset,
                            enum cudaMemcpyKind kind) {
    Copy copy;
    return copy_from_symbol(to, symbol, bytes, offset, kind, &copy) ?: put_copy(target, copy);
}

static Status put_fill(Target target, const struct cudaMemsetParams *p) {
    if (!p || (p->elementSize != 1 && p->elementSize != 2 && p->elementSize != 4) || p->width > PTRDIFF_MAX / 4)
        return ERROR_INVALID_VALUE;
    Fill fill = {{p->dst, p->pitch, 0}, {p->width * p->elementSize, p->height, 1}, p->value, p->elementSize};
    return STEPS(valid(p->height <= 1 || fill.extent.width <= p->pitch), fill_check(&fill),
                 put(target, (Work){.kind = WORK_FILL, .fill = fill}));
}

static Status put_host_call(Target target, const struct cudaHostNodeParams *p) {
    return valid(p && p->fn)
               ?: put(target, (Work){.kind = WORK_HOST_CALL, .call = {.function = p->fn, .data = p->userData}});
}

static Status move_child(Target target, Graph *child) {
    Graph *parent;
    if (!target.added || find_graph(target.graph, &parent) || child->is_owned || capture_fills(child) ||
        graph_holds(child, parent))
        return ERROR_INVALID_VALUE;
    Status status = add_node(target, &(Work){.kind = WORK_GRAPH, .graph = child});
    child->is_owned = !status;
    return status;
}

static Status put_child(Target target, cudaGraph_t handle, bool moves) {
    Graph *child;
    Status status = find_graph(handle, &child);
    if (status || moves)
        return status ?: move_child(target, child);
    return check(!graph_is_unique(child), ERROR_NOT_SUPPORTED)
               ?: put(target, (Work){.kind = WORK_GRAPH, .graph = graph_clone(child)});
}

static Status put_event(Target target, WorkKind kind, cudaEvent_t handle) {
    Event *event;
    return valid(find_event(handle, &event) == STATUS_OK) ?: put(target, work_of_event(kind, event));
}

static Status put_allocation(Target target, struct cudaMemAllocNodeParams *p) {
    Graph *graph;
    EdgeVec inputs = {0};
    Work work;
    Status status =
        STEPS(valid(p && p->bytesize && !p->poolProps.handleTypes), check_location(p->poolProps.location),
              find_place(target, &graph, &inputs), memory_allocation_node(graph, &inputs, p->bytesize, &work),
              STORE(&p->dptr, work.allocation->base), put(target, work));
    free(inputs.items);
    return status;
}

static Status put_free(Target target, void *pointer) {
    Graph *graph;
    Work work;
    return STEPS(find_graph(target.graph, &graph), memory_free_node(graph, pointer, &work), put(target, work));
}

static Status put_conditional(Target target, struct cudaConditionalNodeParams *p) {
    Work work;
    Status status = STEPS(valid(target.added),
                          conditional_work((ConditionalKind)p->type, (void *)(uintptr_t)p->handle, p->size, &work),
                          put(target, work));
    if (status)
        return status;
    Graph *bodies = work.conditional.bodies;
    p->phGraph_out = arena_array(&bodies->arena, cudaGraph_t, p->size);
    cudaGraph_t *next = p->phGraph_out;
    each_node(node, bodies)
        *next++ = (cudaGraph_t)node->work.graph;
    return STATUS_OK;
}

/* The toolkit gives the members of this union types of their own, with the same layouts. */
static Status put_any(Target target, struct cudaGraphNodeParams *p) {
    static bool reported;
    if (!p || p->type >= cudaGraphNodeTypeCount)
        return ERROR_INVALID_VALUE;
    switch (p->type) {
    case cudaGraphNodeTypeKernel: return put_kernel(target, (void *)&p->kernel);
    case cudaGraphNodeTypeMemcpy: return put_copy_3d(target, &p->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return put_fill(target, (void *)&p->memset);
    case cudaGraphNodeTypeHost: return put_host_call(target, (void *)&p->host);
    case cudaGraphNodeTypeGraph:
        return put_child(target, p->graph.graph, p->graph.ownership == cudaGraphChildGraphOwnershipMove);
    case cudaGraphNodeTypeEmpty: return put(target, (Work){0});
    case cudaGraphNodeTypeWaitEvent: return put_event(target, WORK_WAIT, p->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return put_event(target, WORK_RECORD, p->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: return put_allocation(target, (void *)&p->alloc);
    case cudaGraphNodeTypeMemFree: return put_free(target, p->free.dptr);
    case cudaGraphNodeTypeConditional: return put_conditional(target, &p->conditional);
    default: return unsupported("a semaphore node", &reported);
    }
}

/* How the calls that add a node begin, and the target that they name. */
#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *inputs, size_t count
#define ADDED added(node, graph, inputs, count)

Status api_graph_add_node(Caller caller, cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *inputs,
                          const cudaGraphEdgeData *data, size_t count, struct cudaGraphNodeParams *params) {
    Target target = ADDED;
    target.dependencies.data = data;
    return enter(caller) ?: put_any(target, params);
}

Status api_graph_node_set_params(Caller caller, cudaGraphNode_t node, struct cudaGraphNodeParams *params) {
    return enter(caller) ?: put_any(existing(node), params);
}

Status api_graph_exec_node_set_params(Caller caller, cudaGraphExec_t executable, cudaGraphNode_t node,
                                      struct cudaGraphNodeParams *params) {
    return enter(caller) ?: put_any(instantiated(executable, node), params);
}

Status api_graph_add_child_graph_node(Caller caller, NEW_NODE, cudaGraph_t child) {
    return enter(caller) ?: put_child(ADDED, child, false);
}

Status api_graph_exec_child_graph_node_set_params(Caller caller, cudaGraphExec_t executable, cudaGraphNode_t node,
                                                  cudaGraph_t child) {
    return enter(caller) ?: put_child(instantiated(executable, node), child, false);
}

Status api_graph_add_empty_node(Caller caller, NEW_NODE) {
    return enter(caller) ?: put(ADDED, (Work){0});
}

Status api_graph_add_mem_alloc_node(Caller caller, NEW_NODE, struct cudaMemAllocNodeParams *params) {
    return enter(caller) ?: put_allocation(ADDED, params);
}

Status api_graph_add_mem_free_node(Caller caller, NEW_NODE, void *pointer) {
    return enter(caller) ?: put_free(ADDED, pointer);
}

/* Most kinds have a call for each of the three targets. All pass the last arguments to `put`. */
#define NODE_CALLS(add, set, set_in_executable, parameters, put, ...)                                                  \
    Status add(Caller caller, NEW_NODE, LIST parameters) {                                                             \
        return enter(caller) ?: put(ADDED, __VA_ARGS__);                                                               \
    }                                                                                                                  \
    Status set(Caller caller, cudaGraphNode_t node, LIST parameters) {                                                 \
        return enter(caller) ?: put(existing(node), __VA_ARGS__);                                                      \
    }                                                                                                                  \
    Status set_in_executable(Caller caller, cudaGraphExec_t executable, cudaGraphNode_t node, LIST parameters) {       \
        return enter(caller) ?: put(instantiated(executable, node), __VA_ARGS__);                                      \
    }

NODE_CALLS(api_graph_add_kernel_node, api_graph_kernel_node_set_params, api_graph_exec_kernel_node_set_params,
           (const struct cudaKernelNodeParams *params), put_kernel, params)
NODE_CALLS(api_graph_add_memset_node, api_graph_memset_node_set_params, api_graph_exec_memset_node_set_params,
           (const struct cudaMemsetParams *params), put_fill, params)
NODE_CALLS(api_graph_add_host_node, api_graph_host_node_set_params, api_graph_exec_host_node_set_params,
           (const struct cudaHostNodeParams *params), put_host_call, params)
NODE_CALLS(api_graph_add_memcpy_node, api_graph_memcpy_node_set_params, api_graph_exec_memcpy_node_set_params,
           (const struct cudaMemcpy3DParms *params), put_copy_3d, params)
NODE_CALLS(api_graph_add_memcpy_node_1d, api_graph_memcpy_node_set_params_1d, api_graph_exec_memcpy_node_set_params_1d,
           (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind), put_copy,
           copy_of_bytes(to, from, bytes, (Direction)kind))
NODE_CALLS(api_graph_add_memcpy_node_to_symbol, api_graph_memcpy_node_set_params_to_symbol,
           api_graph_exec_memcpy_node_set_params_to_symbol,
           (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind), put_copy_to,
           symbol, from, bytes, offset, kind)
NODE_CALLS(api_graph_add_memcpy_node_from_symbol, api_graph_memcpy_node_set_params_from_symbol,
           api_graph_exec_memcpy_node_set_params_from_symbol,
           (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind), put_copy_from, to,
           symbol, bytes, offset, kind)
NODE_CALLS(api_graph_add_event_record_node, api_graph_event_record_node_set_event,
           api_graph_exec_event_record_node_set_event, (cudaEvent_t event), put_event, WORK_RECORD, event)
NODE_CALLS(api_graph_add_event_wait_node, api_graph_event_wait_node_set_event, api_graph_exec_event_wait_node_set_event,
           (cudaEvent_t event), put_event, WORK_WAIT, event)
