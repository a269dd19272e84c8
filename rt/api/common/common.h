/* What the CUDA APIs share, besides whole calls. */
#ifndef OCELOT_RT_API_COMMON_COMMON_H
#define OCELOT_RT_API_COMMON_COMMON_H

#include "api/common/caller.h"
#include "core/device/device.h"
#include "core/memory/pool.h"
#include "core/stream/event.h"
#include "core/stream/launch.h"

/* rt/abi follows CUDA 13.0. This is what later releases have added, up to the one that the driver says it is. */
enum { DRIVER_VERSION = 13050, LAST_DEVICE_ATTRIBUTE = 161, LAST_FUNCTION_ATTRIBUTE = 17, LAST_LAUNCH_ATTRIBUTE = 18 };
typedef struct cudaExecutionContext_st *cudaExecutionContext_t;

/* Any API's table may name an api_ function. Each does what the runtime's call does whose row declares it here. */
#define CALL(name, suffix, function, ...) Status function(Caller __VA_OPT__(, ) __VA_ARGS__);
#define OWN(name, suffix)
#define MISSING(name, suffix)
#include "api/common/cudart.def"
#undef CALL
#undef OWN
#undef MISSING

/* Takes the parentheses off a macro's list of parameters. */
#define LIST(...) __VA_ARGS__

/* An assignment as a step of a chain. If `place` is NULL it is an error, and the value is not worked out. */
#define STORE(place, ...)                                                                                              \
    ({                                                                                                                 \
        __auto_type place_ = (place);                                                                                  \
        if (place_)                                                                                                    \
            *place_ = (__VA_ARGS__);                                                                                   \
        valid(place_);                                                                                                 \
    })

/* The same for a result that the program may decline, by passing NULL. */
#define STORE_OPTIONAL(place, ...)                                                                                     \
    ({                                                                                                                 \
        STORE(place, __VA_ARGS__);                                                                                     \
        STATUS_OK;                                                                                                     \
    })

/* An action that cannot fail as a step of a chain. */
#define DO(action) ((void)(action), STATUS_OK)

/* Reports once that something is not supported. `reported` is the caller's flag for it. */
Status unsupported(const char *what, bool *reported);

static inline Status check_device(int device) {
    return check(device_numbered(device), ERROR_INVALID_DEVICE);
}

/* At most one way of scheduling may be named. */
static inline Status check_context_flags(unsigned flags) {
    return valid(flags <= cudaDeviceMask && __builtin_popcount(flags & cudaDeviceScheduleMask) <= 1);
}

Status check_location(struct cudaMemLocation location);

/* Before CUDA 13, a device's number stood for a location. */
static inline struct cudaMemLocation location_of(int device) {
    return (struct cudaMemLocation){device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
                                    device};
}

/* The driver API defines this, since the runtime API hands out its entry points too. */
Status find_driver_call(Caller caller, const char *name, void **function, int version, uint64_t flags, int *outcome);

/* Each turns what the program holds into the core's object. */
Status find_stream(Caller caller, cudaStream_t handle, Stream **stream);
Status find_event(cudaEvent_t handle, Event **event);
Status find_kernel(const void *handle, Kernel **kernel);
Status find_kernel_on(Device *device, const void *handle, Kernel **kernel);
Status find_variable(const void *symbol, Variable **variable);
Status find_graph(cudaGraph_t handle, Graph **graph);
Status find_node(cudaGraphNode_t handle, Node **node);
Status find_executable(cudaGraphExec_t handle, Executable **executable);
/* The copy in an executable graph of a node of the graph that it was made from. */
Status find_executable_node(cudaGraphExec_t in, cudaGraphNode_t handle, Node **node);

static inline Status enter_stream(Caller caller, cudaStream_t handle, Stream **stream) {
    return enter(caller) ?: find_stream(caller, handle, stream);
}

static inline Status enter_device(Caller caller, int number, Device **device) {
    return enter_query(caller) ?: check((*device = device_numbered(number)), ERROR_INVALID_DEVICE);
}

/* The values that were set on a stream or a kernel node, by cudaLaunchAttributeID. */
typedef cudaLaunchAttributeValue LaunchAttributes[LAST_LAUNCH_ATTRIBUTE + 1];

static inline Status check_attribute(cudaLaunchAttributeID id) {
    return valid((unsigned)id <= LAST_LAUNCH_ATTRIBUTE);
}

enum { MAX_ARGUMENT_BYTES = 32764 };

/* For the calls that kernels make. */
int attribute_value(const Device *device, enum cudaDeviceAttr attribute);
struct cudaFuncAttributes kernel_attributes(const Kernel *kernel);

Status configure_launch(Caller caller, const cudaLaunchConfig_t *config, const void *function, Launch *launch,
                        Stream **stream);
Status launch_of(const void *function, dim3 grid, dim3 block, size_t shared_bytes, Launch *launch);
Status apply_attribute(Launch *launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);
/* Only so that it can be read back. */
void keep_attribute(Node *node, cudaLaunchAttributeID id, cudaLaunchAttributeValue value);
/* The arguments lie in one buffer, laid out as the kernel expects them. */
Status packed_launch_work(Launch launch, const char *arguments, size_t bytes, Work *work);

/* The keys of a launch's `extra` list, which names such a buffer and its size. */
enum { EXTRA_BUFFER = 1, EXTRA_BUFFER_SIZE = 2 };
/* The arguments are in either form. */
Status any_launch_work(Launch launch, void **arguments, void **extra, Work *work);
Status launch_configured(Caller caller, const cudaLaunchConfig_t *config, const void *function, void **arguments,
                         void **extra);

/* Where a transfer goes, and whether the call is one of the Async ones. */
typedef struct Route {
    cudaStream_t stream;
    bool async;
} Route;

static const Route blocking = {0};

static inline Route on(cudaStream_t stream) {
    return (Route){stream, true};
}

static inline Extent extent_of(struct cudaExtent extent) {
    return (Extent){extent.width, extent.height, extent.depth};
}

Status send_copy(Caller caller, Route route, Copy copy);
Status send_fill(Caller caller, Route route, Fill fill);
Status region_of(struct cudaPitchedPtr memory, struct cudaPos at, Extent extent, Region *region);
/* Positions have been added to the pointers. */
struct cudaMemcpy3DParms copy_params(const Copy *copy);

/* Turn a copy that names arrays, and counts texels, into one that names their memory, and back. */
Status replace_arrays(struct cudaMemcpy3DParms *params);
struct cudaMemcpy3DParms restore_arrays(struct cudaMemcpy3DParms params);

Status copy_of_3d(const struct cudaMemcpy3DParms *params, Copy *copy);
Status copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                      Copy *copy);
Status copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                        Copy *copy);

/* CUDA 12's batches, which say which copy failed, or give SIZE_MAX if none did. */
Status api_memcpy_batch_with_index(Caller caller, void *const *to, const void *const *from, const size_t *sizes,
                                   size_t count, struct cudaMemcpyAttributes *attributes, size_t *starts,
                                   size_t attribute_count, size_t *failed, cudaStream_t handle);
Status api_memcpy_3d_batch_with_index(Caller caller, size_t count, struct cudaMemcpy3DBatchOp *batch, size_t *failed,
                                      unsigned long long flags, cudaStream_t handle);

/* A program's list of nodes to depend on. `data` may be NULL. */
typedef struct Dependencies {
    const cudaGraphNode_t *nodes;
    const cudaGraphEdgeData *data;
    size_t count;
} Dependencies;

Status check_dependencies(const Graph *graph, Dependencies dependencies);
Edge dependency_edge(Dependencies dependencies, size_t index);
cudaGraphEdgeData edge_data(Edge edge);

#endif
