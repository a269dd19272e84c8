/* Hints about managed memory. They are kept to be read back, and passed on to a GPU's driver. On the CPU nothing moves.
 */
#include "api/common/common.h"
#include "core/memory/advice.h"

Status check_location(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeDevice)
        return check_device(location.id);
    return valid(location.type != cudaMemLocationTypeInvalid && location.type <= cudaMemLocationTypeHostNumaCurrent);
}

/* Pageable memory may be hinted at too, which gives no allocation. */
static Status find_range(const void *pointer, size_t bytes, Range *range) {
    Allocation *allocation = memory_find(pointer);
    *range = (Range){allocation, allocation ? (size_t)((const char *)pointer - allocation->base) : 0, bytes};
    if (!allocation)
        return valid(bytes ? memory_may_be_pageable(pointer) : pointer != NULL);
    return valid(allocation->kind == MEMORY_MANAGED && bytes <= allocation->size - range->offset);
}

static Place place_of(struct cudaMemLocation location) {
    bool has_id = location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHostNuma;
    return (Place){(int)location.type, has_id ? location.id : 0};
}

static Status change(Range range, Hint hint) {
    if (range.allocation)
        advice_change(range, hint);
    return STATUS_OK;
}

typedef struct Request {
    Device *device;
    Placement placement;
} Request;

static void pass_on_now(void *data) {
    Request *request = data;
    request->device->ops->place(request->device, &request->placement);
}

/* In the order of the stream, if there is one. A graph does without. */
static Status pass_on(Stream *stream, Range range, Placement placement) {
    Device *device = range.allocation ? range.allocation->context->device : NULL;
    if (!device || !device->ops->place || (stream && stream->capture))
        return STATUS_OK;
    placement.memory = range.allocation->base + range.offset;
    placement.bytes = range.bytes;
    Request request = {device, placement};
    if (!stream)
        return DO(pass_on_now(&request));
    return stream_submit(stream,
                         work_of_call((HostCall){pass_on_now, &request, .despite_failure = true}, sizeof request));
}

static const Device *device_of(struct cudaMemLocation location) {
    return location.type == cudaMemLocationTypeDevice ? device_numbered(location.id) : NULL;
}

static Status prefetch(Stream *stream, const void *pointer, size_t bytes, struct cudaMemLocation location) {
    Range range;
    return STEPS(find_range(pointer, bytes, &range), check_location(location),
                 change(range, (Hint){HINT_PREFETCHED, .place = place_of(location)}),
                 pass_on(stream, range, (Placement){PLACEMENT_PREFETCH, .where = device_of(location)}));
}

Status api_mem_prefetch_async(Caller caller, const void *pointer, size_t bytes, struct cudaMemLocation location,
                              unsigned flags, cudaStream_t handle) {
    Stream *stream;
    return STEPS(enter_stream(caller, handle, &stream), valid(!flags), prefetch(stream, pointer, bytes, location));
}

Status api_mem_prefetch_batch_async(Caller caller, void **pointers, size_t *sizes, size_t count,
                                    struct cudaMemLocation *locations, size_t *starts, size_t location_count,
                                    unsigned long long flags, cudaStream_t handle) {
    Stream *stream;
    Status status = enter_stream(caller, handle, &stream)
                        ?: valid(pointers && sizes && locations && starts && location_count && !flags);
    for (size_t i = 0, run = 0; i < count && !status; i++) {
        run += run + 1 < location_count && starts[run + 1] == i;
        status = prefetch(stream, pointers[i], sizes[i], locations[run]);
    }
    return status;
}

/* Discarded memory may hold anything, so it may as well keep what it has. */
Status api_mem_discard_batch_async(Caller caller, void **pointers, size_t *sizes, size_t count,
                                   unsigned long long flags, cudaStream_t handle) {
    Stream *stream;
    Range range;
    Status status = enter_stream(caller, handle, &stream) ?: valid(pointers && sizes && !flags);
    for (size_t i = 0; i < count && !status; i++)
        status = find_range(pointers[i], sizes[i], &range);
    return status;
}

Status api_stream_attach_mem_async(Caller caller, cudaStream_t handle, void *pointer, size_t bytes, unsigned flags) {
    Stream *stream;
    Range range;
    bool is_known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle;
    /* A stream's work goes to whichever of the driver's streams is free, so memory cannot be tied to one of those. */
    Placement attachment = {PLACEMENT_ATTACHMENT, .value = flags == cudaMemAttachSingle ? cudaMemAttachGlobal : flags};
    return STEPS(enter_stream(caller, handle, &stream), valid(is_known), find_range(pointer, bytes, &range),
                 pass_on(stream, range, attachment));
}

static Status advise(Range range, enum cudaMemoryAdvise advice, struct cudaMemLocation location) {
    int accessor = location.type == cudaMemLocationTypeDevice ? location.id : MAX_DEVICES;
    switch (advice) {
    case cudaMemAdviseSetReadMostly:
    case cudaMemAdviseUnsetReadMostly:
        return change(range, (Hint){HINT_READ_MOSTLY, .is_set = advice == cudaMemAdviseSetReadMostly});
    case cudaMemAdviseSetPreferredLocation:
        return check_location(location) ?: change(range, (Hint){HINT_PREFERRED, .place = place_of(location)});
    case cudaMemAdviseUnsetPreferredLocation: return change(range, (Hint){.kind = HINT_PREFERRED});
    case cudaMemAdviseSetAccessedBy:
    case cudaMemAdviseUnsetAccessedBy:
        return check_location(location)
                   ?: change(range,
                             (Hint){HINT_ACCESSED_BY, advice == cudaMemAdviseSetAccessedBy, .accessor = accessor});
    default: return ERROR_INVALID_VALUE;
    }
}

Status api_mem_advise(Caller caller, const void *pointer, size_t bytes, enum cudaMemoryAdvise hint,
                      struct cudaMemLocation location) {
    Range range;
    return STEPS(enter(caller), find_range(pointer, bytes, &range), advise(range, hint, location),
                 pass_on(NULL, range, (Placement){PLACEMENT_ADVICE, .value = hint, .where = device_of(location)}));
}

static int device_at(Place place) {
    if (place.type == cudaMemLocationTypeInvalid)
        return cudaInvalidDeviceId;
    return place.type == cudaMemLocationTypeDevice ? place.id : cudaCpuDeviceId;
}

static void list_accessors(const Advice *advice, int *devices, size_t room) {
    size_t count = 0;
    for (int i = 0; i <= MAX_DEVICES && count < room; i++)
        if (advice->accessors >> i & 1)
            devices[count++] = i < MAX_DEVICES ? i : cudaCpuDeviceId;
    while (count < room)
        devices[count++] = cudaInvalidDeviceId;
}

static Status read_advice(const Advice *advice, enum cudaMemRangeAttribute attribute, int *data, size_t bytes) {
    const int values[] = {
        [cudaMemRangeAttributeReadMostly] = advice->read_mostly,
        [cudaMemRangeAttributePreferredLocation] = device_at(advice->preferred),
        [cudaMemRangeAttributePreferredLocationType] = advice->preferred.type,
        [cudaMemRangeAttributePreferredLocationId] = advice->preferred.id,
        [cudaMemRangeAttributeLastPrefetchLocation] = device_at(advice->prefetched),
        [cudaMemRangeAttributeLastPrefetchLocationType] = advice->prefetched.type,
        [cudaMemRangeAttributeLastPrefetchLocationId] = advice->prefetched.id,
    };
    if (attribute != cudaMemRangeAttributeAccessedBy)
        return valid(attribute > 0 && attribute < COUNT_OF(values) && bytes == sizeof *data)
                   ?: STORE(data, values[attribute]);
    if (!data || !bytes || bytes % sizeof *data)
        return ERROR_INVALID_VALUE;
    list_accessors(advice, data, bytes / sizeof *data);
    return STATUS_OK;
}

Status api_mem_range_get_attributes(Caller caller, void **data, size_t *sizes, enum cudaMemRangeAttribute *attributes,
                                    size_t count, const void *pointer, size_t bytes) {
    Range range;
    Status status = STEPS(enter(caller), valid(data && sizes && attributes), find_range(pointer, bytes, &range),
                          valid(range.allocation));
    Advice advice = status ? (Advice){0} : advice_in_common(range);
    for (size_t i = 0; i < count && !status; i++)
        status = read_advice(&advice, attributes[i], data[i], sizes[i]);
    return status;
}

Status api_mem_range_get_attribute(Caller caller, void *data, size_t size, enum cudaMemRangeAttribute attribute,
                                   const void *pointer, size_t bytes) {
    return api_mem_range_get_attributes(caller, &data, &size, &attribute, 1, pointer, bytes);
}
