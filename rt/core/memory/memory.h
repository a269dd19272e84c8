/* The memory that the runtime knows of, by address. */
#ifndef OCELOT_RT_CORE_MEMORY_MEMORY_H
#define OCELOT_RT_CORE_MEMORY_MEMORY_H

#include "core/device/device.h"
#include "core/stream/stream.h"

typedef enum MemoryOwner {
    OWNER_RUNTIME,
    OWNER_PROGRAM, /* Registered host memory. */
    OWNER_MODULE,  /* A variable. */
    OWNER_ARRAY,   /* Addresses that stand for a GPU's array. */
    OWNER_MAPPING, /* See mapping.h. */
    OWNER_OTHER_PROCESS,
} MemoryOwner;

/* With the numbers of CUmemAccess_flags. */
typedef enum Access { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_ALL = 3 } Access;

typedef struct Pool Pool;

/* What another process needs to find an allocation. */
typedef struct MemoryName {
    SharedName file;
    uint64_t offset, bytes, serial;
} MemoryName;

/* The memory is kept while it is live or some work refers to it. That of a graph is live from the submission of
 * its allocation node to that of its free. */
struct Allocation {
    LIST_ENTRY(Allocation) link;
    Context *context;
    char *base;
    char *alias; /* Where the device's kernels find it. */
    size_t size;
    uint64_t serial;
    MemoryKind kind;
    MemoryOwner owner;
    bool live, is_condition, is_gone;
    unsigned references;
    unsigned flags; /* As the API was given them. */
    struct Variable *variable;
    struct Runs *advice; /* See advice.h. Given to free() with the allocation. */

    bool syncs_transfers; /* A copy or fill that is not one of the Async calls always waits. */
    Fence transferred;    /* The last such one that did not. */

    Pool *pool;
    bool is_in_chunk;
    struct Span *span; /* Of that chunk, until it is freed. */
    Fence born, freed; /* The free whose memory it has taken, and its own. */
    TAILQ_ENTRY(Allocation) dying_link;

    /* A graph's allocations are parts of larger ones, and may overlap. */
    Allocation *whole;
    void *parts;     /* A tsearch() tree of those that no newer one overlaps. */
    size_t room;     /* The addresses beyond `size` that it may grow into. */
    bool is_trimmed; /* Its pages have gone back, and its pool does not count them. */

    struct Backing *backing; /* NULL unless it is a mapping. */
    Access device_access, host_access;

    MemoryName name; /* Zeros until it is exported or imported. */
    SharedFile imported;
    unsigned imports;
};

/* `pool` may be NULL, and only keeps accounts. It may let go of the lock. */
Status memory_allocate(MemoryKind kind, size_t bytes, Pool *pool, Allocation **allocation);
/* Makes an allocation of memory that was taken from the pool's device, or else the current one. */
Allocation *memory_adopt(MemoryKind kind, void *base, size_t bytes, Pool *pool);
/* Device memory that can grow to `most_bytes`, if there are that many. It may let go of the lock. */
Status memory_reserve(size_t bytes, size_t most_bytes, Pool *pool, Allocation **allocation);
/* Returns whether it then has at least so many bytes. */
bool allocation_grow(Allocation *allocation, size_t bytes);
/* Makes a part, which is not live. It keeps the whole alive, and is found in its stead while it is live. */
Allocation *memory_carve(Allocation *whole, char *base, size_t bytes);
/* For an API: checks `base`, and gives NULL for no bytes. */
Status memory_allocate_now(MemoryKind kind, size_t bytes, unsigned flags, void **base);
/* Makes known memory that lies elsewhere. Returns NULL if some of it is known already. */
Allocation *memory_borrow(Context *context, MemoryKind kind, MemoryOwner owner, void *base, size_t bytes);
/* For the program's own memory. */
Status memory_register(void *base, size_t bytes, unsigned flags);
Status memory_unregister(void *base);

/* Ends the allocation's life at once. */
void allocation_end(Allocation *allocation);
/* The same, but the memory stays until pending work is done. Returns the sticky error. */
Status allocation_end_after_work(Allocation *allocation);
void allocation_release(Allocation *allocation);
/* Parts it from its memory, though something may still refer to it. */
void allocation_give_back(Allocation *allocation);

/* The allocation that holds an address, or NULL. */
Allocation *memory_find(const void *address);
/* The same, if the runtime allocated it at exactly this address. */
Allocation *memory_find_base(const void *address);
/* The device whose own memory this is, or NULL. Pending work may ask about what has been freed since. */
Device *memory_device_of(const void *address);
/* Any that overlaps the range. */
Allocation *memory_find_within(const void *base, size_t bytes);
/* Whether kernels can use memory from malloc(). */
bool device_reaches_pageable(const Device *device);
/* Whether the host's own memory may lie there. Addresses that were freed are known not to be that. */
bool memory_may_be_pageable(const void *address);
Allocation *memory_search(bool (*is_wanted)(const Allocation *allocation, const void *data), const void *data);

/* Waits for the device first, unless the memory is a pool's. `host` says which kind the caller means to free. */
Status memory_free(void *base, bool host);
/* An error, of which the tools hear, unless it `is_valid` to free this. */
Status check_free(const void *base, bool is_valid);

/* Whether it is worth waiting for so much to be freed. */
bool memory_could_hold(const Device *device, MemoryKind kind, size_t bytes);
/* Gives the device what pools keep beyond their thresholds, if that takes no waiting. May let go of the lock. */
void memory_tidy(Device *device);
/* The same for all that they keep, whatever it takes. Returns false if that is nothing. */
bool memory_reclaim(Device *device);
Status memory_count_free(Device *device, size_t *bytes);
/* Frees all but variables and mappings, and on the CPU the memory of pools. */
void memory_clear(const Context *context);

#endif
