/* Memory that is allocated and freed in the order of a stream or a graph. */
#ifndef OCELOT_RT_CORE_POOL_H
#define OCELOT_RT_CORE_POOL_H

#include "core/memory.h"

/* Only keeps accounts. The device's allocator does the caching. */
struct Pool {
    Device *device; /* NULL: whichever is current. */
    MemoryKind kind;
    size_t used, peak_used, peak_reserved;
    size_t limit; /* 0: none. */
    uint64_t release_threshold;
    int reuse_policies[3];
    bool destroyed;
};

Pool *pool_create(Device *device, MemoryKind kind, size_t limit);
void pool_destroy(Pool *pool);
Pool *pool_of_graphs(void);
void pool_charge(Pool *pool, size_t bytes);
/* A pool that was destroyed goes with its last bytes. */
void pool_refund(Pool *pool, size_t bytes);

Status memory_allocate_async(Stream *stream, Pool *pool, size_t bytes, void **base);
Status memory_free_async(Stream *stream, void *base);
/* The work for a new node of a graph. The memory has its address from now on. */
Status memory_allocation_node(const Graph *graph, const EdgeVec *inputs, size_t bytes, Work *work);
Status memory_free_node(const Graph *graph, void *base, Work *work);

#endif
