#include "core/memory/memory.h"

#include "core/device/device.h"
#include "core/graph/capture.h"
#include "core/memory/device_memory.h"
#include "core/memory/mapping.h"
#include "core/memory/pool.h"
#include "core/tools.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

static LIST_HEAD(, Allocation) allocations;
static void *by_address; /* A tsearch() tree. */
static uint64_t last_serial;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    if ((uintptr_t)a->base < (uintptr_t)b->base)
        return (uintptr_t)b->base - (uintptr_t)a->base < a->size ? 0 : -1;
    return (uintptr_t)a->base - (uintptr_t)b->base < b->size ? 0 : 1;
}

static Allocation *find_in(void *const *tree, const void *base, size_t bytes) {
    Allocation key = {.base = (char *)base, .size = bytes};
    Allocation **found = (Allocation **)tfind(&key, tree, compare_ranges);
    return found ? *found : NULL;
}

Allocation *memory_find_within(const void *base, size_t bytes) {
    return find_in(&by_address, base, bytes);
}

static Allocation *find_part(Allocation *whole, const void *address) {
    return whole && whole->parts ? find_in(&whole->parts, address, 1) : NULL;
}

Allocation *memory_find(const void *address) {
    Allocation *whole = memory_find_within(address, 1), *part = find_part(whole, address);
    return part && part->live ? part : whole;
}

Allocation *memory_find_base(const void *address) {
    Allocation *whole = memory_find_within(address, 1), *allocation = find_part(whole, address) ?: whole;
    return allocation && allocation->base == address && allocation->owner == OWNER_RUNTIME ? allocation : NULL;
}

Device *memory_device_of(const void *address) {
    const Allocation *allocation = memory_find(address);
    if (!allocation)
        return pool_device_of(address);
    return allocation->kind == MEMORY_DEVICE ? allocation->context->device : NULL;
}

/* The checker reports what most GPUs cannot reach. */
bool device_reaches_pageable(const Device *device) {
    enum { PAGEABLE_MEMORY_ACCESS = 88 };
    int reaches = !memory_is_isolated();
    if (device->ops->attribute)
        device->ops->attribute(device, PAGEABLE_MEMORY_ACCESS, &reaches);
    return reaches;
}

bool memory_may_be_pageable(const void *address) {
    const Device *host = device_host();
    return address && !(host && host->ops->manages(address)) && !reservation_find(address) && !pool_device_of(address);
}

Allocation *memory_search(bool (*is_wanted)(const Allocation *allocation, const void *data), const void *data) {
    list_each(allocation, &allocations)
        if (is_wanted(allocation, data))
            return allocation;
    return NULL;
}

Allocation *memory_borrow(Context *context, MemoryKind kind, MemoryOwner owner, void *base, size_t bytes) {
    Allocation *allocation = NEW(Allocation);
    *allocation = (Allocation){
        .context = context, .base = base, .alias = base, .size = bytes, .kind = kind, .owner = owner, .live = true};
    Allocation **entry = (Allocation **)tsearch(allocation, &by_address, compare_ranges);
    if (!entry || *entry != allocation) {
        free(allocation);
        return NULL;
    }
    allocation->serial = ++last_serial;
    LIST_INSERT_HEAD(&allocations, allocation, link);
    tell_tools(allocated, allocation);
    return allocation;
}

Status memory_register(void *base, size_t bytes, unsigned flags) {
    Device *device = device_current();
    void *alias;
    Status status = check(!memory_find_within(base, bytes), ERROR_ALREADY_REGISTERED)
                        ?: device_memory_pin(device, base, bytes, &alias);
    if (status)
        return status;
    Allocation *allocation = memory_borrow(context_current(), MEMORY_HOST, OWNER_PROGRAM, base, bytes);
    if (!allocation) {
        device_memory_unpin(device, base);
        device_memory_flush(device);
        return ERROR_ALREADY_REGISTERED;
    }
    allocation->alias = alias;
    allocation->flags = flags;
    return STATUS_OK;
}

Status memory_unregister(void *base) {
    queue_wait_all(); /* The program may free the memory next. */
    Allocation *allocation = memory_find(base);
    if (!allocation || allocation->owner != OWNER_PROGRAM || allocation->base != base)
        return ERROR_NOT_REGISTERED;
    Device *device = allocation->context->device;
    allocation_end(allocation);
    device_memory_flush(device);
    return STATUS_OK;
}

static Context *context_for(const Pool *pool) {
    Context *context = context_current();
    return pool && pool->device && pool->device != context->device ? &pool->device->primary : context;
}

Allocation *memory_adopt(MemoryKind kind, void *base, size_t bytes, Pool *pool) {
    /* The program may have unmapped registered memory that lay here without saying so. */
    for (Allocation *stale; (stale = memory_find_within(base, bytes));)
        allocation_end(stale);
    Allocation *allocation = memory_borrow(context_for(pool), kind, OWNER_RUNTIME, base, bytes);
    if (allocation)
        allocation->pool = pool;
    return allocation;
}

/* A GPU's driver can give more of the other kinds than the GPU has. */
bool memory_could_hold(const Device *device, MemoryKind kind, size_t bytes) {
    return bytes <= (kind == MEMORY_DEVICE || device->ops->has_host_memory ? device->info.memory_bytes : SIZE_MAX >> 8);
}

void memory_tidy(Device *device) {
    if (!device->ops->has_driver || !device_memory_can_flush(device))
        return;
    pool_trim_all(device, false);
    device_memory_flush(device);
}

bool memory_reclaim(Device *device) {
    size_t before = device->used_bytes;
    pool_trim_all(device, true);
    return device_memory_flush(device) || device->used_bytes < before;
}

Status memory_allocate(MemoryKind kind, size_t bytes, Pool *pool, Allocation **allocation) {
    Device *device = context_for(pool)->device;
    void *base;
    Status status;
    memory_tidy(device);
    do
        status = device_memory_allocate(device, kind, bytes, &base);
    while (status == ERROR_OUT_OF_MEMORY && memory_could_hold(device, kind, bytes) &&
           (memory_reclaim(device) || pool_wait_for_free(device)));
    if (status)
        return status;
    if (!(*allocation = memory_adopt(kind, base, bytes, pool))) {
        device_memory_release(device, kind, bytes, base);
        return ERROR_OUT_OF_MEMORY;
    }
    if (pool)
        pool_charge(pool, bytes);
    return STATUS_OK;
}

/* The CPU's addresses count only once they are used. */
Status memory_reserve(size_t bytes, size_t most_bytes, Pool *pool, Allocation **allocation) {
    Device *device = device_current();
    size_t free_bytes;
    Status status =
        memory_count_free(device, &free_bytes)
            ?: memory_allocate(MEMORY_DEVICE, max_size(bytes, min_size(most_bytes, free_bytes)), NULL, allocation);
    if (status && (status = memory_allocate(MEMORY_DEVICE, bytes, NULL, allocation)))
        return status;
    Allocation *made = *allocation;
    made->room = device->ops->has_host_memory ? made->size - bytes : 0;
    made->size -= made->room;
    device->used_bytes -= made->room;
    made->pool = pool;
    pool_charge(pool, made->size);
    return STATUS_OK;
}

bool allocation_grow(Allocation *allocation, size_t bytes) {
    Device *device = allocation->context->device;
    size_t more = bytes - min_size(bytes, allocation->size);
    if (more > allocation->room || more > device->info.memory_bytes - device->used_bytes)
        return false;
    memory_restore(allocation);
    pool_refund(allocation->pool, allocation->size);
    allocation->size += more;
    allocation->room -= more;
    device->used_bytes += more;
    pool_charge(allocation->pool, allocation->size);
    return true;
}

Allocation *memory_carve(Allocation *whole, char *base, size_t bytes) {
    for (Allocation *older; (older = find_in(&whole->parts, base, bytes));)
        tdelete(older, &whole->parts, compare_ranges);
    Allocation *part = NEW(Allocation);
    *part = (Allocation){.context = whole->context,
                         .base = base,
                         .alias = base,
                         .size = bytes,
                         .serial = ++last_serial,
                         .kind = whole->kind,
                         .pool = whole->pool,
                         .whole = whole};
    whole->references++;
    tsearch(part, &whole->parts, compare_ranges);
    return part;
}

Status memory_allocate_now(MemoryKind kind, size_t bytes, unsigned flags, void **base) {
    if (!base)
        return ERROR_INVALID_VALUE;
    *base = NULL;
    if (!bytes)
        return STATUS_OK;
    Allocation *allocation;
    Status status = capture_refuse_unsafe() ?: memory_allocate(kind, bytes, NULL, &allocation);
    if (!status) {
        allocation->flags = flags;
        *base = allocation->base;
    }
    return status;
}

void allocation_give_back(Allocation *allocation) {
    Device *device = allocation->context->device;
    if (allocation->is_gone)
        return;
    allocation->is_gone = true;
    tell_tools(released, allocation);
    tdelete(allocation, &by_address, compare_ranges);
    LIST_REMOVE(allocation, link);
    if (allocation->owner == OWNER_ARRAY)
        munmap(allocation->base, allocation->size);
    if (allocation->owner == OWNER_PROGRAM)
        device_memory_unpin(device, allocation->base);
    device->used_bytes += allocation->room;
    if (allocation->owner == OWNER_RUNTIME && !allocation->is_in_chunk)
        device_memory_release(device, allocation->kind, allocation->size + allocation->room, allocation->base);
}

static void collect(Allocation *allocation) {
    if (allocation->live || allocation->references)
        return;
    Allocation *whole = allocation->whole;
    if (whole) {
        if (find_part(whole, allocation->base) == allocation)
            tdelete(allocation, &whole->parts, compare_ranges);
        allocation_release(whole);
    } else {
        allocation_give_back(allocation);
        pool_collect(allocation);
    }
    shared_file_close(&allocation->imported);
    free(allocation->advice);
    free(allocation);
}

void allocation_end(Allocation *allocation) {
    allocation->live = false;
    collect(allocation);
}

void allocation_release(Allocation *allocation) {
    allocation->references--;
    collect(allocation);
}

Status allocation_end_after_work(Allocation *allocation) {
    Device *device = allocation->context->device;
    if (!allocation->pool) {
        allocation->live = false;
        allocation->references++;
        queue_wait_all();
        allocation_release(allocation);
        device_memory_flush(device);
    } else if (fence_passed(allocation->born)) {
        allocation_end(allocation);
    } else {
        allocation_end_in(allocation->born.queue, allocation);
    }
    memory_tidy(device);
    return device_observe(device);
}

Status check_free(const void *base, bool is_valid) {
    if (!is_valid)
        tell_tools(refused_free, base);
    return valid(is_valid);
}

Status memory_free(void *base, bool host) {
    if (!base)
        return STATUS_OK;
    Allocation *allocation = memory_find_base(base);
    bool is_expected_kind = allocation && ((allocation->kind == MEMORY_HOST) == host || allocation->pool);
    return STEPS(check_free(base, is_expected_kind && allocation->live), capture_refuse_unsafe(),
                 allocation_end_after_work(allocation));
}

Status memory_count_free(Device *device, size_t *bytes) {
    memory_tidy(device);
    if (device->ops->count_free_bytes)
        return device->ops->count_free_bytes(device, bytes);
    *bytes = device->info.memory_bytes - device->used_bytes;
    return STATUS_OK;
}

void memory_clear(const Context *context) {
    const DeviceOps *ops = context->device->ops;
    tell_tools(clearing, context);
    list_each(allocation, &allocations) {
        bool lasts = allocation->owner == OWNER_MODULE || allocation->backing || (allocation->pool && !ops->has_driver);
        if (allocation->context != context || lasts)
            continue;
        if (ops->has_driver) /* Its reset takes the memory, whatever still refers to it. */
            allocation_give_back(allocation);
        allocation_end(allocation);
    }
    memory_reclaim(context->device);
    if (ops->trim)
        ops->trim();
}
