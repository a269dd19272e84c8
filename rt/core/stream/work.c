#include "core/stream/work.h"

#include "core/device/device.h"
#include "core/graph/graph.h"
#include "core/memory/memory.h"
#include "core/module/module.h"
#include "core/stream/event.h"
#include "core/tools.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_STAGED_BYTES = 64 << 20, SMALL_COPY_BYTES = 64 << 10 };

static _Thread_local bool in_host_call;
static size_t staged_bytes;

Work work_of_event(WorkKind kind, Event *event) {
    event->references++;
    return (Work){.kind = kind, .event = event};
}

Work work_of_allocation(WorkKind kind, Allocation *allocation) {
    allocation->references++;
    return (Work){.kind = kind, .allocation = allocation};
}

Work work_of_native(NativeLoop loop) {
    void *storage = must_allocate(1, max_size(loop.argument_bytes, 1));
    if (loop.argument_bytes)
        memcpy(storage, loop.argument, loop.argument_bytes);
    loop.argument = storage;
    return (Work){.kind = WORK_NATIVE, .native = loop, .storage = storage};
}

Work work_of_call(HostCall call, size_t bytes) {
    call.data = memcpy(must_allocate(1, bytes), call.data, bytes);
    return (Work){.kind = WORK_HOST_CALL, .call = call, .storage = call.data};
}

char *work_reserve_params(Work *work) {
    const KernelInfo *info = work->launch.kernel->info;
    size_t alignment = 16;
    vec_each(param, &info->params)
        alignment = max_size(alignment, param->alignment);
    work->storage = must_allocate(1, info->param_bytes + alignment);
    char *params = (char *)align_up((uintptr_t)work->storage, alignment);
    work->launch.params = params;
    if (tools && !work->launch.origin)
        work->launch.origin = tools->launch_origin();
    return params;
}

/* A GPU takes small copies however full its staging buffer is, so they have room of their own. */
bool work_stage(Work *work) {
    Copy *copy = &work->copy;
    Extent extent = copy->extent;
    size_t bytes = extent_bytes(extent), room = (size_t)MAX_STAGED_BYTES * (bytes <= SMALL_COPY_BYTES ? 2 : 1);
    if (bytes > room || staged_bytes > room - bytes || !(work->storage = malloc(bytes)))
        return false;
    staged_bytes += bytes;
    Region staged = {work->storage, extent.width, extent.width * extent.height};
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            memcpy(region_row(staged, y, z), region_row(copy->from, y, z), extent.width);
    copy->from = staged;
    return true;
}

Work work_clone(const Work *work) {
    Work clone = *work;
    switch (work->kind) {
    case WORK_LAUNCH:
        memcpy(work_reserve_params(&clone), work->launch.params, work->launch.kernel->info->param_bytes);
        return clone;
    case WORK_NATIVE: return work_of_native(work->native);
    case WORK_RECORD:
    case WORK_WAIT: return work_of_event(work->kind, work->event);
    case WORK_ALLOCATE:
    case WORK_FREE: return work_of_allocation(work->kind, work->allocation);
    case WORK_GRAPH: clone.graph = graph_clone(work->graph); return clone;
    case WORK_CONDITIONAL:
        clone.conditional.condition->references++;
        clone.conditional.bodies = graph_clone(work->conditional.bodies);
        return clone;
    default: return clone;
    }
}

void work_release(Work *work) {
    if (work->kind == WORK_RECORD || work->kind == WORK_WAIT)
        event_release(work->event);
    else if (work->kind == WORK_ALLOCATE || work->kind == WORK_FREE)
        allocation_release(work->allocation);
    else if (work->kind == WORK_CONDITIONAL)
        allocation_release(work->conditional.condition);
    else if (work->kind == WORK_COPY && work->storage)
        staged_bytes -= extent_bytes(work->copy.extent);
    if (work_graph(work))
        graph_destroy(work_graph(work));
    free(work->storage);
    *work = (Work){0};
}

static void call_host(Device *device, const HostCall *call) {
    Context *outer = context_bound();
    device->ops->flush(device);
    context_bind(&device->primary);
    in_host_call = true;
    runtime_unlock();
    call->function(call->data);
    runtime_lock();
    in_host_call = false;
    context_bind(outer);
}

static void finish(Device *device) {
    if (device->ops->finish)
        device->ops->finish(device);
}

void work_finish(Device *device) {
    if (!device->ops->finish)
        return;
    runtime_unlock();
    finish(device);
    runtime_lock();
}

static Device *owner_of(Region region) {
    return device_count() > 1 ? memory_device_of(region.base) : NULL;
}

/* Any device can copy the CPU's memory. */
static Device *gpu_behind(Region region) {
    Device *owner = owner_of(region);
    return owner && !owner->ops->has_host_memory ? owner : NULL;
}

static void copy_now(Device *device, Copy copy) {
    device->ops->copy(device, &copy);
    finish(device);
}

/* Two GPUs may have different drivers, so the bytes go through the host, a piece at a time. */
static void copy_between(Device *target, Device *source, const Copy *copy) {
    enum { PIECE_BYTES = 16 << 20 };
    Extent extent = copy->extent;
    char *piece = must_allocate(min_size(extent.width, PIECE_BYTES), 1);
    for (size_t row = 0; row < extent.height * extent.depth; row++)
        for (size_t x = 0; x < extent.width && !source->failure && !target->failure; x += PIECE_BYTES) {
            size_t y = row % extent.height, z = row / extent.height, bytes = min_size(extent.width - x, PIECE_BYTES);
            copy_now(source, copy_of_bytes(piece, region_row(copy->from, y, z) + x, bytes, DEVICE_TO_HOST));
            copy_now(target, copy_of_bytes(region_row(copy->to, y, z) + x, piece, bytes, HOST_TO_DEVICE));
        }
    free(piece);
}

static void begin(Device *device, const Work *work) {
    switch (work->kind) {
    case WORK_LAUNCH: device->ops->run(device, &work->launch); break;
    case WORK_COPY: device->ops->copy(device, &work->copy); break;
    case WORK_NATIVE: device->ops->run_native(&work->native); break;
    default: device->ops->fill(device, &work->fill); break;
    }
}

/* A copy or a graph can reach beyond the device of its queue, which then shares the other's failure. */
static void perform_on_devices(Device *own, const Work *work) {
    Device *target = work->kind == WORK_LAUNCH   ? work->launch.kernel->instance->device
                     : work->kind == WORK_NATIVE ? device_host()
                     : work->kind == WORK_FILL   ? owner_of(work->fill.to)
                                                 : gpu_behind(work->copy.to);
    Device *source = work->kind == WORK_COPY ? gpu_behind(work->copy.from) : NULL;
    target = target ?: source ?: own;
    source = source ?: target;
    runtime_unlock();
    if (target == own && source == own) {
        begin(own, work);
    } else {
        finish(own);
        if (source != target)
            copy_between(target, source, &work->copy);
        else if (!own->failure && !target->failure)
            begin(target, work);
        finish(target);
        device_fail(own, source->failure ?: target->failure);
    }
    runtime_lock();
}

static bool is_device_memory(Region region) {
    const Allocation *allocation = memory_find(region.base);
    return allocation && (allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_MANAGED);
}

/* Only the tools care which way a copy goes. */
static void perform_with_direction(Device *device, Work work) {
    static const Direction directions[2][2] = {{HOST_TO_HOST, HOST_TO_DEVICE}, {DEVICE_TO_HOST, DEVICE_TO_DEVICE}};
    work.copy.direction = directions[is_device_memory(work.copy.from)][is_device_memory(work.copy.to)];
    perform_on_devices(device, &work);
}

void work_perform(Device *device, const Work *work, uint64_t serial) {
    if (work->kind == WORK_RECORD)
        event_stamp(work->event, serial);
    else if (work->kind == WORK_CONDITIONAL)
        conditional_perform(device, &work->conditional);
    else if (work->kind == WORK_HOST_CALL && (!device->failure || work->call.despite_failure))
        call_host(device, &work->call);
    else if (tools && work->kind == WORK_COPY && work->copy.direction == ANY_DIRECTION && !device->failure)
        perform_with_direction(device, *work);
    else if (work_is_for_device(work) && !device->failure)
        perform_on_devices(device, work);
}

/* The pauses grow, so that many waiting streams leave the cores to the others. */
void work_await(bool (*has_happened)(const void *data), const void *data) {
    enum { FIRST_PAUSE_NS = 50 * NS_PER_US, LAST_PAUSE_NS = 2 * NS_PER_MS, GROWTH_SHARE = 16 };
    for (size_t pause = FIRST_PAUSE_NS; !has_happened(data) && !device_current()->failure;
         pause = min_size(pause + pause / GROWTH_SHARE, LAST_PAUSE_NS))
        nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
}

bool work_in_host_call(void) {
    return in_host_call;
}
