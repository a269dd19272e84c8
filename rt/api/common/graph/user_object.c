/* Objects of the program's that graphs keep alive. */
#include "api/common/common.h"

static Status find_object(cudaUserObject_t handle, unsigned count, UserObject **object) {
    return valid(handle_is(handle, HANDLE_USER_OBJECT) && count > 0) ?: STORE(object, (UserObject *)handle);
}

Status api_user_object_create(Caller caller, cudaUserObject_t *handle, void *data, cudaHostFn_t destroy,
                              unsigned references, unsigned flags) {
    HostCall destructor = {destroy, data, .despite_failure = true};
    return STEPS(enter(caller), valid(destroy && references && flags == cudaUserObjectNoDestructorSync),
                 STORE(handle, (cudaUserObject_t)user_object_create(destructor, references)));
}

Status api_user_object_retain(Caller caller, cudaUserObject_t handle, unsigned count) {
    UserObject *object;
    return STEPS(enter(caller), find_object(handle, count, &object),
                 STORE(&object->references, object->references + count));
}

Status api_user_object_release(Caller caller, cudaUserObject_t handle, unsigned count) {
    UserObject *object;
    return STEPS(enter(caller), find_object(handle, count, &object), valid(count <= object->references),
                 DO(user_object_release(object, count)));
}

Status api_graph_retain_user_object(Caller caller, cudaGraph_t holder, cudaUserObject_t handle, unsigned count,
                                    unsigned flags) {
    Graph *graph;
    UserObject *object;
    Status status = STEPS(enter(caller), find_graph(holder, &graph), find_object(handle, count, &object),
                          valid(!flags || (flags == cudaGraphUserObjectMove && count <= object->references)));
    if (!status) {
        object->references += flags ? 0 : count;
        graph_retain_object(graph, object, count);
    }
    return status;
}

Status api_graph_release_user_object(Caller caller, cudaGraph_t holder, cudaUserObject_t handle, unsigned count) {
    Graph *graph;
    UserObject *object;
    return STEPS(enter(caller), find_graph(holder, &graph), find_object(handle, count, &object),
                 graph_release_object(graph, object, count));
}
