/* Execution contexts, which CUDA 13.1 brought. A handle is a Context, as in the driver API. */
#include "api/cudart/cudart.h"

static Status enter_execution_ctx(Caller caller, cudaExecutionContext_t handle, Context **context) {
    return STEPS(enter_query(caller), valid(handle_is(handle, HANDLE_CONTEXT)), STORE(context, (Context *)handle),
                 check(context_is_alive(*context), ERROR_CONTEXT_DESTROYED));
}

Status cudart_device_get_execution_ctx(Caller caller, cudaExecutionContext_t *handle, int number) {
    Device *device;
    return STEPS(enter_device(caller, number, &device), STORE(handle, (cudaExecutionContext_t)&device->primary),
                 STORE(&device->primary.is_active, true));
}

Status cudart_execution_ctx_get_device(Caller caller, int *number, cudaExecutionContext_t handle) {
    Context *context;
    return enter_execution_ctx(caller, handle, &context) ?: STORE(number, context->device->number);
}

Status cudart_execution_ctx_get_id(Caller caller, cudaExecutionContext_t handle, unsigned long long *id) {
    Context *context;
    return enter_execution_ctx(caller, handle, &context) ?: STORE(id, (uintptr_t)context);
}

Status cudart_execution_ctx_synchronize(Caller caller, cudaExecutionContext_t handle) {
    Context *context;
    return STEPS(enter_execution_ctx(caller, handle, &context), context_check(context),
                 device_synchronize(context->device));
}

Status cudart_execution_ctx_stream_create(Caller caller, cudaStream_t *stream, cudaExecutionContext_t handle,
                                          unsigned flags, int priority) {
    Context *context;
    Status status = enter_execution_ctx(caller, handle, &context);
    if (status)
        return status;
    Context *outer = context_bound();
    context_bind(context);
    runtime_unlock(); /* The call takes the lock again. */
    status = api_stream_create_with_priority(caller, stream, flags, priority);
    context_bind(outer);
    return status;
}

/* A condition belongs to its graph, whatever the context. */
Status cudart_graph_conditional_handle_create_in(Caller caller, cudaGraphConditionalHandle *result, cudaGraph_t graph,
                                                 cudaExecutionContext_t context, unsigned value, unsigned flags) {
    (void)context;
    return api_graph_conditional_handle_create(caller, result, graph, value, flags);
}
