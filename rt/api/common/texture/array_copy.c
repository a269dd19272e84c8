/* Arrays as the sides of three-dimensional copies. */
#include "api/common/texture/array.h"
#include "core/transfer/transfer.h"

/* Puts the array's own memory in its place. `unit` is 0, or the texel size that the other side has set. */
static Status replace_array(cudaArray_t *array, struct cudaPos *at, struct cudaPitchedPtr *memory,
                            struct cudaExtent extent, size_t *unit) {
    const Level *level;
    Status status = valid(!memory->ptr) ?: find_level(*array, &level);
    if (status)
        return status;
    size_t bytes = texel_bytes(level->array->format);
    if ((*unit && *unit != bytes) || at->x > UINT32_MAX || extent.width > UINT32_MAX)
        return ERROR_INVALID_VALUE;
    *unit = bytes;
    at->x *= bytes;
    Region region = level->texels.region;
    *memory = (struct cudaPitchedPtr){region.base, region.pitch, region.pitch, level->texels.size[1]};
    *array = NULL;
    return level_region(level, (Extent){at->x, at->y, at->z},
                        (Extent){extent.width * bytes, extent.height, extent.depth}, &region);
}

Status replace_arrays(struct cudaMemcpy3DParms *p) {
    size_t unit = 0;
    Status status = STATUS_OK;
    if (p->srcArray)
        status = check_direction((Direction)p->kind, HOST_TO_DEVICE)
                     ?: replace_array(&p->srcArray, &p->srcPos, &p->srcPtr, p->extent, &unit);
    if (p->dstArray && !status)
        status = check_direction((Direction)p->kind, DEVICE_TO_HOST)
                     ?: replace_array(&p->dstArray, &p->dstPos, &p->dstPtr, p->extent, &unit);
    p->extent.width *= unit ?: 1;
    return status;
}

static void restore_array(cudaArray_t *array, struct cudaPos *at, struct cudaPitchedPtr *memory, size_t *unit) {
    const Level *level = level_at(memory->ptr);
    if (!level)
        return;
    Region whole = level->texels.region;
    size_t offset = (size_t)((char *)memory->ptr - whole.base);
    *unit = texel_bytes(level->array->format);
    *array = (cudaArray_t)level;
    *at = (struct cudaPos){offset % whole.pitch / *unit, offset % whole.slice / whole.pitch, offset / whole.slice};
    *memory = (struct cudaPitchedPtr){0};
}

struct cudaMemcpy3DParms restore_arrays(struct cudaMemcpy3DParms p) {
    size_t unit = 1;
    restore_array(&p.srcArray, &p.srcPos, &p.srcPtr, &unit);
    restore_array(&p.dstArray, &p.dstPos, &p.dstPtr, &unit);
    p.extent.width /= unit;
    return p;
}

/* An array sets the unit in which a batch counts. */
static Status check_operand(const struct cudaMemcpy3DOperand *operand, size_t *unit) {
    const Level *level;
    if (operand->type != cudaMemcpyOperandTypeArray)
        return valid(operand->type == cudaMemcpyOperandTypePointer && operand->op.ptr.rowLength <= UINT32_MAX);
    return find_level(operand->op.array.array, &level) ?: STORE(unit, texel_bytes(level->array->format));
}

static void read_operand(const struct cudaMemcpy3DOperand *operand, struct cudaExtent extent, size_t unit,
                         cudaArray_t *array, struct cudaPos *at, struct cudaPitchedPtr *memory) {
    if (operand->type == cudaMemcpyOperandTypeArray) {
        *array = operand->op.array.array;
        *at = (struct cudaPos){operand->op.array.offset.x, operand->op.array.offset.y, operand->op.array.offset.z};
        return;
    }
    *memory = (struct cudaPitchedPtr){operand->op.ptr.ptr, (operand->op.ptr.rowLength ?: extent.width) * unit,
                                      extent.width, operand->op.ptr.layerHeight ?: extent.height};
}

static Status copy_of_batch(const struct cudaMemcpy3DBatchOp *given, Copy *copy) {
    size_t unit = 1;
    Status status = check_operand(&given->src, &unit) ?: check_operand(&given->dst, &unit);
    struct cudaMemcpy3DParms p = {.extent = given->extent, .kind = cudaMemcpyDefault};
    read_operand(&given->src, p.extent, unit, &p.srcArray, &p.srcPos, &p.srcPtr);
    read_operand(&given->dst, p.extent, unit, &p.dstArray, &p.dstPos, &p.dstPtr);
    return STEPS(status, copy_of_3d(&p, copy), valid(!extent_is_empty(copy->extent)));
}

Status api_memcpy_3d_batch_with_index(Caller caller, size_t count, struct cudaMemcpy3DBatchOp *batch, size_t *failed,
                                      unsigned long long flags, cudaStream_t handle) {
    Stream *stream;
    STORE_OPTIONAL(failed, SIZE_MAX);
    Status status = enter_stream(caller, handle, &stream) ?: valid(batch && !flags);
    for (size_t i = 0; i < count && !status; i++) {
        Copy copy;
        status = copy_of_batch(&batch[i], &copy) ?: send_in_batch(stream, copy, batch[i].srcAccessOrder);
        STORE_OPTIONAL(failed, status ? i : SIZE_MAX);
    }
    return status;
}

Status api_memcpy_3d_batch_async(Caller caller, size_t count, struct cudaMemcpy3DBatchOp *batch,
                                 unsigned long long flags, cudaStream_t handle) {
    return api_memcpy_3d_batch_with_index(caller, count, batch, NULL, flags, handle);
}

Status api_memcpy_3d_with_attributes_async(Caller caller, struct cudaMemcpy3DBatchOp *copy, unsigned long long flags,
                                           cudaStream_t handle) {
    return api_memcpy_3d_batch_async(caller, 1, copy, flags, handle);
}
