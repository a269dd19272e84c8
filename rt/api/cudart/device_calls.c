/* The calls that kernels make. A fault here ends the kernel, so its memory is never touched under the lock. */
#include "api/common/common.h"
#include "core/stream/child_launches.h"
#include "core/tools.h"

#include <stdatomic.h>
#include <string.h>

enum { TAIL_STREAM = 3, FIRE_AND_FORGET_STREAM = 4, FIRST_HANDLE = 0x100, BUFFER_ALIGNMENT = 64 };

/* An aggregate comes by address. */
typedef union Argument {
    uint64_t size;
    uint32_t word;
    int number;
    void *pointer;
} Argument;

/* A launch whose parameters are being written. */
typedef struct Buffer {
    const OcelotKernelName *kernel;
    dim3 grid, block;
    size_t shared_bytes, bytes;
} Buffer;

static const Launch *this_launch(void) {
    return device_host()->ops->in_kernel->launch();
}

static uintptr_t block_index(void) {
    const OcelotBlock *block = ocelot_rt_thread->block;
    return block->ctaid[0] + block->nctaid[0] * (block->ctaid[1] + (uintptr_t)block->nctaid[1] * block->ctaid[2]);
}

static const void *thread_key(void) {
    return (const void *)(block_index() * OCELOT_MAX_BLOCK_THREADS + ocelot_rt_thread->place.index + 1);
}

/* Returns the earlier one. */
static Status exchange_error(Status status) {
    LaunchNode *node = this_launch()->node;
    runtime_lock();
    Status earlier = (Status)(uintptr_t)map_get(&node->errors, thread_key());
    if (earlier != status)
        map_put(&node->arena, &node->errors, thread_key(), (void *)(uintptr_t)status);
    runtime_unlock();
    return earlier;
}

/* Makes an error the thread's last. */
static uint64_t finish(Status status) {
    if (status)
        exchange_error(status);
    return status;
}

static uint64_t call_GetLastError(const Argument *a) {
    (void)a;
    return exchange_error(STATUS_OK);
}

static uint64_t call_PeekAtLastError(const Argument *a) {
    return finish((Status)call_GetLastError(a));
}

static uint64_t call_GetErrorName(const Argument *a) {
    return (uintptr_t)error_name(a[0].word);
}

static uint64_t call_GetErrorString(const Argument *a) {
    return (uintptr_t)(status_message(a[0].word) ?: error_name(a[0].word));
}

/* Launches */

static Kernel *kernel_named(const OcelotKernelName *name) {
    return name ? instance_kernel(this_launch()->kernel->instance, name->unit, name->name) : NULL;
}

static uint64_t add_buffer(Buffer model) {
    LaunchNode *node = this_launch()->node;
    runtime_lock();
    Buffer *buffer = arena_new(&node->arena, Buffer);
    *buffer = model;
    size_t data =
        align_up((uintptr_t)arena_array(&node->arena, char, model.bytes + BUFFER_ALIGNMENT), BUFFER_ALIGNMENT);
    map_put(&node->arena, &node->buffers, (void *)data, buffer);
    runtime_unlock();
    if (code_is_probed())
        tools->kernel_allocated((void *)data, model.bytes, false);
    return data;
}

/* A launch with no parameters needs no buffer. */
static Buffer find_buffer(const void *data) {
    runtime_lock();
    const Buffer *buffer = data ? map_get(&this_launch()->node->buffers, data) : NULL;
    runtime_unlock();
    return buffer ? *buffer : (Buffer){0};
}

static uint64_t call_GetParameterBuffer(const Argument *a) {
    Status status = check(a[1].size <= MAX_ARGUMENT_BYTES, ERROR_OUT_OF_MEMORY);
    return finish(status) ? 0 : add_buffer((Buffer){.bytes = a[1].size});
}

static uint64_t call_GetParameterBufferV2(const Argument *a) {
    const Kernel *kernel = kernel_named(a[0].pointer);
    if (finish(check(kernel, ERROR_INVALID_KERNEL)))
        return 0;
    return add_buffer(
        (Buffer){a[0].pointer, *(dim3 *)a[1].pointer, *(dim3 *)a[2].pointer, a[3].word, kernel->info->param_bytes});
}

/* With the lock held. Makes the record if there is none. */
static void *record_in(Map *map, const void *key, size_t bytes) {
    Arena *arena = &this_launch()->node->arena;
    if (!map_get(map, key))
        map_put(arena, map, key, arena_alloc(arena, 1, bytes));
    return map_get(map, key);
}

/* Each block has a default stream of its own. */
static ChildStream *stream_of(Argument handle) {
    LaunchNode *node = this_launch()->node;
    if (handle.size == TAIL_STREAM || handle.size == FIRE_AND_FORGET_STREAM)
        return handle.size == TAIL_STREAM ? &node->tail_stream : NULL;
    return record_in(&node->streams, handle.size < FIRST_HANDLE ? (void *)~block_index() : handle.pointer,
                     sizeof(ChildStream));
}

static Status submit(Work work, Argument stream) {
    runtime_lock();
    this_launch()->kernel->has_children = true;
    launch_tree_add(this_launch()->node, work, stream_of(stream), (ChildFence){0});
    runtime_unlock();
    return STATUS_OK;
}

/* Few kernels check their launches, so one that Ocelot cannot run ends its parent. */
static uint64_t launch_buffer(Buffer buffer, const char *data, Argument stream) {
    dim3 grid = buffer.grid, block = buffer.block;
    Launch launch = {kernel_named(buffer.kernel),
                     {grid.x, grid.y, grid.z},
                     {block.x, block.y, block.z},
                     .shared_bytes = buffer.shared_bytes};
    Work work;
    runtime_lock();
    Status status = check(launch.kernel, ERROR_INVALID_KERNEL) ?: packed_launch_work(launch, data, buffer.bytes, &work);
    runtime_unlock();
    if (status == ERROR_NOT_SUPPORTED)
        device_host()->ops->in_kernel->fail(status, "it launches a kernel that is not supported");
    return finish(status ?: submit(work, stream));
}

static uint64_t call_LaunchDevice(const Argument *a) {
    Buffer buffer = {a[0].pointer, *(dim3 *)a[2].pointer, *(dim3 *)a[3].pointer, a[4].word,
                     find_buffer(a[1].pointer).bytes};
    return launch_buffer(buffer, a[1].pointer, a[5]);
}

static uint64_t call_LaunchDeviceV2(const Argument *a) {
    return launch_buffer(find_buffer(a[0].pointer), a[0].pointer, a[1]);
}

/* Streams and events. Their state belongs to the grid, and is made when they are first used. */

static uint64_t create_handle(Argument result, bool is_allowed) {
    static _Atomic uint64_t next = FIRST_HANDLE;
    return finish(valid(is_allowed) ?: STORE((uint64_t *)result.pointer, next++));
}

static uint64_t call_StreamCreateWithFlags(const Argument *a) {
    return create_handle(a[0], a[1].word <= cudaStreamNonBlocking);
}

static uint64_t call_EventCreateWithFlags(const Argument *a) {
    return create_handle(a[0], a[1].word & cudaEventDisableTiming);
}

static uint64_t call_StreamDestroy(const Argument *a) {
    return finish(check(a[0].size >= FIRST_HANDLE, ERROR_INVALID_HANDLE));
}

static uint64_t call_EventDestroy(const Argument *a) {
    return call_StreamDestroy(a);
}

static uint64_t use_event(Argument handle, Argument in_stream, bool records) {
    Status status = check(handle.size >= FIRST_HANDLE, ERROR_INVALID_HANDLE) ?: valid(in_stream.size != TAIL_STREAM);
    if (status)
        return finish(status);
    LaunchNode *node = this_launch()->node;
    runtime_lock();
    ChildFence *event = record_in(&node->events, handle.pointer, sizeof *event);
    ChildStream *stream = stream_of(in_stream);
    if (records)
        *event = (ChildFence){stream, stream ? stream->submitted : 0};
    else
        launch_tree_add(node, (Work){0}, stream, *event);
    runtime_unlock();
    return STATUS_OK;
}

static uint64_t call_EventRecord(const Argument *a) {
    return use_event(a[0], a[1], true);
}

static uint64_t call_EventRecordWithFlags(const Argument *a) {
    return call_EventRecord(a);
}

static uint64_t call_StreamWaitEvent(const Argument *a) {
    return use_event(a[1], a[0], false);
}

/* Memory */

static uint64_t call_Malloc(const Argument *a) {
    void **result = (void **)a[0].pointer;
    return finish(STORE(result, ocelot_rt_malloc(a[1].size)) ?: check(*result, ERROR_OUT_OF_MEMORY));
}

static uint64_t call_Free(const Argument *a) {
    ocelot_rt_free(a[0].pointer);
    return STATUS_OK;
}

/* A wild address faults now, as the kernel's, and not when the work is done. */
static Status probe(Region region, Extent extent) {
    if (extent_is_empty(extent))
        return STATUS_OK;
    if (!region.base || (extent.height > 1 && extent.width > region.pitch))
        return region.base ? ERROR_INVALID_PITCH : ERROR_INVALID_VALUE;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            for (size_t x = 0; x < extent.width + PAGE_BYTES; x += PAGE_BYTES)
                (void)((const volatile char *)region_row(region, y, z))[min_size(x, extent.width - 1)];
    return STATUS_OK;
}

static uint64_t submit_copy(Copy copy, Argument stream) {
    bool is_on_device = copy.direction == DEVICE_TO_DEVICE || copy.direction == ANY_DIRECTION;
    return finish(STEPS(check(is_on_device, ERROR_INVALID_DIRECTION), probe(copy.to, copy.extent),
                        probe(copy.from, copy.extent), submit((Work){.kind = WORK_COPY, .copy = copy}, stream)));
}

static uint64_t submit_fill(Region to, Extent extent, Argument value, Argument stream) {
    Work work = {.kind = WORK_FILL, .fill = {to, extent, (uint8_t)value.word, 1}};
    return finish(probe(to, extent) ?: submit(work, stream));
}

static uint64_t call_MemcpyAsync(const Argument *a) {
    return submit_copy(copy_of_bytes(a[0].pointer, a[1].pointer, a[2].size, a[3].word), a[4]);
}

static uint64_t call_Memcpy2DAsync(const Argument *a) {
    Copy copy = {{a[0].pointer, a[1].size, 0}, {a[2].pointer, a[3].size, 0}, {a[4].size, a[5].size, 1}, a[6].word};
    return submit_copy(copy, a[7]);
}

static uint64_t call_Memcpy3DAsync(const Argument *a) {
    const struct cudaMemcpy3DParms *params = a[0].pointer;
    Copy copy;
    Status status = valid(params && !params->srcArray && !params->dstArray) ?: copy_of_3d(params, &copy);
    return finish(status) ?: submit_copy(copy, a[1]);
}

static uint64_t call_MemsetAsync(const Argument *a) {
    return submit_fill(region_at(a[0].pointer), (Extent){a[2].size, 1, 1}, a[1], a[3]);
}

static uint64_t call_Memset2DAsync(const Argument *a) {
    return submit_fill((Region){a[0].pointer, a[1].size, 0}, (Extent){a[3].size, a[4].size, 1}, a[2], a[5]);
}

static uint64_t call_Memset3DAsync(const Argument *a) {
    const struct cudaPitchedPtr *to = a[0].pointer;
    const struct cudaExtent *extent = a[2].pointer;
    return submit_fill((Region){to->ptr, to->pitch, to->pitch * to->ysize},
                       (Extent){extent->width, extent->height, extent->depth}, a[1], a[3]);
}

/* Queries */

static uint64_t answer(Argument result, int value) {
    return finish(STORE((int *)result.pointer, value));
}

static uint64_t call_GetDevice(const Argument *a) {
    return answer(a[0], device_host()->number);
}

static uint64_t call_GetDeviceCount(const Argument *a) {
    return answer(a[0], device_count());
}

static uint64_t call_RuntimeGetVersion(const Argument *a) {
    return answer(a[0], CUDART_VERSION);
}

static uint64_t call_DeviceGetAttribute(const Argument *a) {
    return finish(check_device(a[2].number) ?: valid(a[1].number > 0 && a[1].number <= LAST_DEVICE_ATTRIBUTE))
               ?: answer(a[0], attribute_value(device_numbered(a[2].number), a[1].word));
}

static uint64_t call_DeviceGetCacheConfig(const Argument *a) {
    return answer(a[0], (int)device_host()->primary.cache_config);
}

static uint64_t call_DeviceGetSharedMemConfig(const Argument *a) {
    return answer(a[0], cudaSharedMemBankSizeFourByte);
}

static uint64_t call_DeviceGetLimit(const Argument *a) {
    return finish(check(a[1].word < LIMIT_COUNT, ERROR_UNSUPPORTED_LIMIT)
                      ?: STORE((size_t *)a[0].pointer, device_host()->limits[a[1].word]));
}

static uint64_t call_FuncGetAttributes(const Argument *a) {
    const Kernel *kernel = kernel_named(a[1].pointer);
    return finish(check(kernel, ERROR_INVALID_KERNEL)
                      ?: STORE((struct cudaFuncAttributes *)a[0].pointer, kernel_attributes(kernel)));
}

static uint64_t call_OccupancyMaxActiveBlocksPerMultiprocessor(const Argument *a) {
    const Kernel *kernel = kernel_named(a[1].pointer);
    return finish(check(kernel, ERROR_INVALID_KERNEL) ?: valid(a[2].number > 0))
               ?: answer(a[0], (int)kernel_resident_blocks(kernel, a[2].word, a[3].size));
}

static uint64_t call_OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(const Argument *a) {
    return call_OccupancyMaxActiveBlocksPerMultiprocessor(a);
}

EXPORT uint64_t ocelot_rt_device_call(uint32_t call, const uint64_t *arguments) {
#define CALL(name, sizes) call_##name,
    static uint64_t (*const calls[])(const Argument *) = {OCELOT_DEVICE_CALLS(CALL)};
    device_host()->ops->in_kernel->probe_stack();
    if (code_is_probed())
        tools->device_call(false);
    uint64_t result = calls[call]((const Argument *)arguments);
    if (code_is_probed())
        tools->device_call(true);
    return result;
}
