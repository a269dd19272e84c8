/* Stream memory operations: a stream of the CPU device writes a word, or waits for one to have a value. */
#include "api/cuda/driver.h"
#include "core/memory/mapping.h"

#include <stdatomic.h>

typedef struct Operation {
    bool is_wait;
    unsigned bytes;
    CUdeviceptr address;
    uint64_t value;
    unsigned flags;
} Operation;

static bool is_met(const void *data) {
    const Operation *wait = data;
    void *address = pointer_of(wait->address);
    uint64_t word =
        wait->bytes == 4 ? atomic_load((_Atomic uint32_t *)address) : atomic_load((_Atomic uint64_t *)address);
    unsigned unused_bits = 64 - 8 * wait->bytes;
    switch (wait->flags) {
    case CU_STREAM_WAIT_VALUE_EQ: return word == wait->value;
    case CU_STREAM_WAIT_VALUE_AND: return word & wait->value;
    case CU_STREAM_WAIT_VALUE_NOR: return ~(word | wait->value) << unused_bits;
    default: return (int64_t)((word - wait->value) << unused_bits) >= 0;
    }
}

static void perform(void *data) {
    const Operation *operation = data;
    if (operation->is_wait)
        work_await(is_met, operation);
    else if (operation->bytes == 4)
        atomic_store((_Atomic uint32_t *)pointer_of(operation->address), (uint32_t)operation->value);
    else
        atomic_store((_Atomic uint64_t *)pointer_of(operation->address), operation->value);
}

/* Only a device that can flush remote writes takes the flag for that. */
static Status check_operation(Operation operation) {
    const char *address = pointer_of(operation.address);
    const Allocation *allocation = memory_find(address);
    if (!allocation || operation.address % operation.bytes ||
        operation.bytes > allocation->size - (size_t)(address - allocation->base))
        return ERROR_INVALID_VALUE;
    bool is_reached = allocation->kind == MEMORY_HOST || allocation->context->device->ops->has_host_memory;
    unsigned most_flags = operation.is_wait ? CU_STREAM_WAIT_VALUE_NOR : CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
    return check(operation.flags < CU_STREAM_WAIT_VALUE_FLUSH, ERROR_NOT_SUPPORTED)
               ?: valid(is_reached && operation.flags <= most_flags &&
                        (!allocation->backing ||
                         mapping_allows(address, 1, operation.is_wait ? ACCESS_READ : ACCESS_ALL)));
}

static Status enter_for_words(Caller caller, CUstream handle, Stream **stream) {
    static bool reported;
    Status status = enter_stream(caller, handle, stream);
    if (!status && !(*stream)->context->device->ops->has_host_memory)
        return device_refuse((*stream)->context->device, "stream memory operations");
    if (!status && (*stream)->capture)
        unsupported("capturing stream memory operations", &reported);
    return status ?: stream_prepare(*stream);
}

static Status push(Stream *stream, Operation operation) {
    return DO(queue_push(stream->queue, work_of_call((HostCall){perform, &operation, false}, sizeof operation)));
}

static Status submit(Caller caller, CUstream handle, Operation operation) {
    Stream *stream;
    return STEPS(enter_for_words(caller, handle, &stream), check_operation(operation), push(stream, operation));
}

Status driver_stream_wait_value32_v2(Caller caller, CUstream stream, CUdeviceptr address, cuuint32_t value,
                                     unsigned flags) {
    return submit(caller, stream, (Operation){true, sizeof value, address, value, flags});
}

Status driver_stream_wait_value64_v2(Caller caller, CUstream stream, CUdeviceptr address, cuuint64_t value,
                                     unsigned flags) {
    return submit(caller, stream, (Operation){true, sizeof value, address, value, flags});
}

Status driver_stream_write_value32_v2(Caller caller, CUstream stream, CUdeviceptr address, cuuint32_t value,
                                      unsigned flags) {
    return submit(caller, stream, (Operation){false, sizeof value, address, value, flags});
}

Status driver_stream_write_value64_v2(Caller caller, CUstream stream, CUdeviceptr address, cuuint64_t value,
                                      unsigned flags) {
    return submit(caller, stream, (Operation){false, sizeof value, address, value, flags});
}

/* Writes have the layout of waits. A barrier needs nothing done, since every operation is one. */
static Status visit(const CUstreamBatchMemOpParams *given, Stream *stream_if_checked) {
    __auto_type p = &given->waitValue;
    bool is_wide = p->operation >= CU_STREAM_MEM_OP_WAIT_VALUE_64;
    Operation operation = {p->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
                               p->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64,
                           is_wide ? 8 : 4, p->address, is_wide ? p->value64 : (uint32_t)p->value64, p->flags};
    if (p->operation == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES)
        return ERROR_NOT_SUPPORTED;
    if (!p->operation || p->operation >= CU_STREAM_MEM_OP_BARRIER)
        return valid(p->operation == CU_STREAM_MEM_OP_BARRIER);
    return stream_if_checked ? push(stream_if_checked, operation) : check_operation(operation);
}

/* Nothing is submitted unless all of it can be. */
Status driver_stream_batch_mem_op_v2(Caller caller, CUstream handle, unsigned count,
                                     CUstreamBatchMemOpParams *operations, unsigned flags) {
    enum { MAX_OPERATIONS = 255 };
    Stream *stream;
    Status status =
        enter_for_words(caller, handle, &stream) ?: valid(count <= MAX_OPERATIONS && (operations || !count) && !flags);
    for (unsigned i = 0; i < count && !status; i++)
        status = visit(&operations[i], NULL);
    for (unsigned i = 0; i < count && !status; i++)
        status = visit(&operations[i], stream);
    return status;
}
