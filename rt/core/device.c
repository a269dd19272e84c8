#include "core/device.h"

#include "core/capture.h"
#include "core/event.h"
#include "core/memory.h"
#include "core/module.h"
#include "core/texture.h"
#include "fatbin/nvidia.h"

#include <stdatomic.h>

static _Thread_local Context *bound;

Context *context_bound(void) {
    return bound;
}

void context_bind(Context *context) {
    bound = context;
}

Context *context_current(void) {
    return bound ?: &device_numbered(0)->primary;
}

Context *context_create(Device *device, unsigned flags) {
    Context *context = NEW(Context);
    *context = (Context){device, device->primary.next, .is_active = true, .flags = flags};
    device->primary.next = context;
    handle_set(context, HANDLE_CONTEXT);
    return context;
}

Device *device_current(void) {
    return context_current()->device;
}

Status device_enter(void) {
    Status status = device_enter_query();
    if (status)
        return status;
    bound = context_current();
    bound->is_active |= bound == &bound->device->primary;
    return context_check(bound);
}

Status context_check(const Context *context) {
    return STEPS(context_failure(context), check(!work_in_host_call(), ERROR_NOT_PERMITTED),
                 check(context_is_alive(context), ERROR_CONTEXT_DESTROYED));
}

bool device_fail(Device *device, Status status) {
    Status none = STATUS_OK;
    return atomic_compare_exchange_strong(&device->failure, &none, status);
}

void device_fail_all(Status status) {
    for (int i = 0; i < device_count(); i++)
        device_fail(device_numbered(i), status);
}

/* Also runs after the program's own destructors, which may still launch kernels. */
__attribute__((destructor)) void device_flush_all(void) {
    for (int i = 0; i < device_count(); i++)
        device_observe(device_numbered(i));
}

Status device_observe(Device *device) {
    device->ops->flush(device);
    return device->failure;
}

Status device_synchronize(Device *device) {
    Status status = capture_refuse_any();
    if (status)
        return status;
    queue_wait_device(device);
    return device_observe(device);
}

void device_restore_limits(Device *device) {
    static const size_t defaults[LIMIT_COUNT] = {
        [LIMIT_STACK] = 1024,   [LIMIT_PRINTF_BUFFER] = 1 << 20, [LIMIT_HEAP] = 8 << 20,
        [LIMIT_SYNC_DEPTH] = 2, [LIMIT_PENDING_LAUNCHES] = 2048, [LIMIT_L2_FETCH] = 64,
    };
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        device->limits[limit] = defaults[limit];
}

Status device_set_limit(Device *device, Limit limit, size_t value) {
    enum { MAX_STACK_BYTES = 512 * 1024 };
    /* These are fixed by the first kernel to use them, which may be waiting its turn. */
    if (limit == LIMIT_HEAP || limit == LIMIT_PRINTF_BUFFER)
        queue_wait_device(device);
    Status status = STEPS(valid(limit != LIMIT_STACK || value <= MAX_STACK_BYTES),
                          check(limit != LIMIT_HEAP || value <= device->info.memory_bytes, ERROR_OUT_OF_MEMORY),
                          device->ops->set_limit(device, limit, value));
    if (!status)
        device->limits[limit] = value;
    return status;
}

static void reset(Device *device) {
    /* All of a GPU's contexts live in its driver's one. */
    for (Context *other = device->primary.next; other && device != &cpu_device; other = other->next)
        if (other->is_active)
            context_clear(other);
    module_unload_all(device);
    device->ops->reset(device);
    device_restore_limits(device);
    device->failure = STATUS_OK;
    module_reload(device);
}

Status context_clear(Context *context) {
    Device *device = context->device;
    if (work_in_host_call())
        return ERROR_NOT_PERMITTED;
    capture_abandon_all(context);
    queue_wait_all();
    device_observe(device);
    module_destroy_all(context);
    stream_destroy_all(context);
    event_destroy_all(context);
    texture_destroy_all(context);
    array_forget_all(context);
    memory_clear(context);
    context->is_active = false;
    context->failure = STATUS_OK;
    if (context == &device->primary)
        reset(device);
    else if (device == &cpu_device)
        device->failure = STATUS_OK;
    return STATUS_OK;
}

Status device_refuse(const Device *device, const char *feature) {
    report("%s cannot be used on device %d, %s; try the CPU device", feature, device->number, device->processor->name);
    return ERROR_NOT_SUPPORTED;
}

Status device_require_cpu(const char *feature) {
    return device_current() == &cpu_device ? STATUS_OK : device_refuse(device_current(), feature);
}

unsigned device_sm(const Device *device) {
    return device->info.sm ?: (unsigned)max_size(NVIDIA_PREFERRED_SM, module_highest_sm());
}

size_t device_max_shared_bytes(const Device *device) {
    return device->info.max_shared_bytes ?: (size_t)(device_sm(device) >= 90 ? 227 : 163) * 1024;
}
