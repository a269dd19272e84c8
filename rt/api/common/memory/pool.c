/* Stream-ordered allocation. */
#include "api/common/common.h"

/* Those of one device and kind of memory. A missing current pool is the default one. */
typedef struct Pools {
    Device *device;
    MemoryKind kind;
    Pool *initial, *current;
} Pools;

static Pools *pools_of(Device *device, MemoryKind kind) {
    static Pools all[MAX_DEVICES][MEMORY_MANAGED + 1];
    Pools *pools = &all[device->number][kind];
    pools->device = device;
    pools->kind = kind;
    return pools;
}

static Pool *default_pool(Pools *pools) {
    return pools->initial ?: (pools->initial = pool_create(pools->device, pools->kind, 0));
}

static Pool *current_pool(Pools *pools) {
    return pools->current ?: default_pool(pools);
}

static Status enter_pool(Caller caller, cudaMemPool_t handle, Pool **pool) {
    *pool = (Pool *)handle;
    return enter(caller) ?: valid(handle_is(handle, HANDLE_POOL));
}

static Status find_pools(const struct cudaMemLocation *location, enum cudaMemAllocationType type, Pools **pools) {
    if (!location)
        return ERROR_INVALID_VALUE;
    bool is_device = location->type == cudaMemLocationTypeDevice;
    Device *device = device_numbered(is_device ? location->id : 0);
    if (type == cudaMemAllocationTypeManaged)
        return check(device, ERROR_INVALID_DEVICE) ?: STORE(pools, pools_of(device, MEMORY_MANAGED));
    return STEPS(valid(type == cudaMemAllocationTypePinned), check_location(*location),
                 STORE(pools, pools_of(device, is_device ? MEMORY_DEVICE : MEMORY_HOST)));
}

Status api_malloc_async(Caller caller, void **pointer, size_t bytes, cudaStream_t handle) {
    Stream *stream;
    return STEPS(
        enter_stream(caller, handle, &stream), valid(pointer),
        memory_allocate_async(stream, current_pool(pools_of(stream->context->device, MEMORY_DEVICE)), bytes, pointer));
}

Status api_malloc_from_pool_async(Caller caller, void **pointer, size_t bytes, cudaMemPool_t from,
                                  cudaStream_t handle) {
    Pool *pool;
    Stream *stream;
    return STEPS(enter_pool(caller, from, &pool), find_stream(caller, handle, &stream), valid(pointer),
                 memory_allocate_async(stream, pool, bytes, pointer));
}

Status api_free_async(Caller caller, void *pointer, cudaStream_t handle) {
    Stream *stream;
    return enter_stream(caller, handle, &stream) ?: memory_free_async(stream, pointer);
}

Status api_mem_pool_create(Caller caller, cudaMemPool_t *pool, const struct cudaMemPoolProps *props) {
    static bool reported;
    Pools *pools;
    Status status = STEPS(enter(caller), valid(props), find_pools(&props->location, props->allocType, &pools));
    if (!status && props->handleTypes)
        status = unsupported("sharing a memory pool between processes", &reported);
    return status ?: STORE(pool, (cudaMemPool_t)pool_create(pools->device, pools->kind, props->maxSize));
}

Status api_mem_pool_destroy(Caller caller, cudaMemPool_t handle) {
    Pool *pool;
    Status status = enter_pool(caller, handle, &pool) ?: valid(pool != pools_of(pool->device, pool->kind)->initial);
    if (!status) {
        Pools *pools = pools_of(pool->device, pool->kind);
        if (pools->current == pool)
            pools->current = NULL;
        pool_destroy(pool);
        memory_tidy(pools->device);
    }
    return status;
}

Status api_mem_get_default_mem_pool(Caller caller, cudaMemPool_t *pool, struct cudaMemLocation *location,
                                    enum cudaMemAllocationType type) {
    Pools *pools;
    return STEPS(enter(caller), find_pools(location, type, &pools), STORE(pool, (cudaMemPool_t)default_pool(pools)));
}

Status api_mem_get_mem_pool(Caller caller, cudaMemPool_t *pool, struct cudaMemLocation *location,
                            enum cudaMemAllocationType type) {
    Pools *pools;
    return STEPS(enter(caller), find_pools(location, type, &pools), STORE(pool, (cudaMemPool_t)current_pool(pools)));
}

Status api_mem_set_mem_pool(Caller caller, struct cudaMemLocation *location, enum cudaMemAllocationType type,
                            cudaMemPool_t handle) {
    Pool *pool;
    Pools *pools;
    return STEPS(enter_pool(caller, handle, &pool), find_pools(location, type, &pools),
                 valid(pools_of(pool->device, pool->kind) == pools), STORE(&pools->current, pool));
}

#define ON_DEVICE(device) (&(struct cudaMemLocation){cudaMemLocationTypeDevice, device})

Status api_device_get_default_mem_pool(Caller caller, cudaMemPool_t *pool, int device) {
    return api_mem_get_default_mem_pool(caller, pool, ON_DEVICE(device), cudaMemAllocationTypePinned);
}

Status api_device_get_mem_pool(Caller caller, cudaMemPool_t *pool, int device) {
    return api_mem_get_mem_pool(caller, pool, ON_DEVICE(device), cudaMemAllocationTypePinned);
}

Status api_device_set_mem_pool(Caller caller, int device, cudaMemPool_t pool) {
    return api_mem_set_mem_pool(caller, ON_DEVICE(device), cudaMemAllocationTypePinned, pool);
}

Status api_mem_pool_trim_to(Caller caller, cudaMemPool_t handle, size_t bytes_to_keep) {
    Pool *pool;
    return enter_pool(caller, handle, &pool) ?: DO(pool_trim_to(pool, bytes_to_keep));
}

static int *reuse_policy(Pool *pool, enum cudaMemPoolAttr attribute) {
    size_t index = (size_t)attribute - cudaMemPoolReuseFollowEventDependencies;
    return index < COUNT_OF(pool->reuse_policies) ? &pool->reuse_policies[index] : NULL;
}

static uint64_t *counter(Pool *pool, enum cudaMemPoolAttr attribute) {
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: return &pool->release_threshold;
    case cudaMemPoolAttrReservedMemCurrent: return &pool->reserved;
    case cudaMemPoolAttrUsedMemCurrent: return &pool->used;
    case cudaMemPoolAttrReservedMemHigh: return &pool->peak_reserved;
    case cudaMemPoolAttrUsedMemHigh: return &pool->peak_used;
    default: return NULL;
    }
}

static Status get_attribute(Pool *pool, enum cudaMemPoolAttr attribute, void *value) {
    const int *policy = reuse_policy(pool, attribute);
    const uint64_t *number = counter(pool, attribute);
    return policy ? STORE((int *)value, *policy) : valid(number) ?: STORE((uint64_t *)value, *number);
}

static Status set_attribute(Pool *pool, enum cudaMemPoolAttr attribute, const void *value) {
    int *policy = reuse_policy(pool, attribute);
    uint64_t *number = counter(pool, attribute);
    if (!value)
        return ERROR_INVALID_VALUE;
    if (policy)
        return STORE(policy, *(const int *)value);
    if (attribute == cudaMemPoolAttrReleaseThreshold)
        return STORE(number, *(const uint64_t *)value);
    /* A peak can only be set to zero, which starts it again. */
    bool is_peak = number == &pool->peak_used || number == &pool->peak_reserved;
    return valid(is_peak && !*(const uint64_t *)value)
               ?: STORE(number, number == &pool->peak_used ? pool->used : pool->reserved);
}

Status api_mem_pool_get_attribute(Caller caller, cudaMemPool_t handle, enum cudaMemPoolAttr attribute, void *value) {
    Pool *pool;
    Status status = enter_pool(caller, handle, &pool);
    if (!status)
        memory_tidy(pool->device);
    return status ?: get_attribute(pool, attribute, value);
}

Status api_mem_pool_set_attribute(Caller caller, cudaMemPool_t handle, enum cudaMemPoolAttr attribute, void *value) {
    Pool *pool;
    return enter_pool(caller, handle, &pool) ?: set_attribute(pool, attribute, value);
}

/* The CPU's memory is the host's, and a GPU's is for itself alone. That cannot be changed. */
static enum cudaMemAccessFlags access_of(const Pool *pool, struct cudaMemLocation location) {
    const Device *from = location.type == cudaMemLocationTypeDevice ? device_numbered(location.id) : device_host();
    bool reaches = from == pool->device || (from == device_host() && pool->kind != MEMORY_DEVICE);
    return reaches ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
}

Status api_mem_pool_set_access(Caller caller, cudaMemPool_t handle, const struct cudaMemAccessDesc *list,
                               size_t count) {
    Pool *pool;
    Status status = enter_pool(caller, handle, &pool) ?: valid(list || !count);
    for (size_t i = 0; i < count && !status; i++)
        status = check_location(list[i].location) ?: valid(list[i].flags == access_of(pool, list[i].location));
    return status;
}

Status api_mem_pool_get_access(Caller caller, enum cudaMemAccessFlags *flags, cudaMemPool_t handle,
                               struct cudaMemLocation *location) {
    Pool *pool;
    return STEPS(enter_pool(caller, handle, &pool), valid(location), check_location(*location),
                 STORE(flags, access_of(pool, *location)));
}

static Status enter_graph_attribute(Caller caller, int device, enum cudaGraphMemAttributeType type,
                                    enum cudaMemPoolAttr *attribute) {
    static const enum cudaMemPoolAttr attributes[] = {
        [cudaGraphMemAttrUsedMemCurrent] = cudaMemPoolAttrUsedMemCurrent,
        [cudaGraphMemAttrUsedMemHigh] = cudaMemPoolAttrUsedMemHigh,
        [cudaGraphMemAttrReservedMemCurrent] = cudaMemPoolAttrReservedMemCurrent,
        [cudaGraphMemAttrReservedMemHigh] = cudaMemPoolAttrReservedMemHigh,
    };
    return STEPS(enter(caller), check_device(device), valid(type < COUNT_OF(attributes)),
                 STORE(attribute, attributes[type]));
}

Status api_device_get_graph_mem_attribute(Caller caller, int device, enum cudaGraphMemAttributeType type, void *value) {
    enum cudaMemPoolAttr attribute;
    return enter_graph_attribute(caller, device, type, &attribute) ?: get_attribute(pool_of_graphs(), attribute, value);
}

Status api_device_set_graph_mem_attribute(Caller caller, int device, enum cudaGraphMemAttributeType type, void *value) {
    enum cudaMemPoolAttr attribute;
    return enter_graph_attribute(caller, device, type, &attribute) ?: set_attribute(pool_of_graphs(), attribute, value);
}

Status api_device_graph_mem_trim(Caller caller, int device) {
    return STEPS(enter(caller), check_device(device), DO(memory_trim_graphs(device_numbered(device))));
}
