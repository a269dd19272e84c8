#include "transforms/vectorize/memory/access.h"

void widen_local(Widener *w, LLVMValueRef variable) {
    Ir *ir = w->ir;
    size_t alignment = LLVMGetAlignment(variable);
    size_t lane_bytes = local_bytes_per_lane(w->analysis, variable);
    size_t offset = align_up(w->code.frame_bytes, VECTOR_ALIGNMENT),
           slack = alignment > VECTOR_ALIGNMENT ? alignment : 0;
    w->code.frame_bytes = offset + slack + lane_bytes * w->width;
    LLVMValueRef first = field_address(ir, gang_param(w, GANG_FRAME), offset);
    if (slack) {
        LLVMValueRef distance = LLVMBuildNeg(w->builder, LLVMBuildPtrToInt(w->builder, first, ir->i64, ""), "");
        first = ir_offset(ir, first, LLVMBuildAnd(w->builder, distance, ir_i64(ir, alignment - 1), ""));
    }
    for (unsigned row = 0; row < w->rows; row++)
        wide_of(w, variable)->bases[row] =
            field_address(ir, first, local_stride(w->analysis, variable) * w->row_lanes * row);
}

bool has_vector_form(const Widener *w, LLVMValueRef access) {
    LLVMTypeRef type = ir_accessed_type(access);
    size_t size = ir_size_of(w->ir, type);
    bool is_odd = LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) != 8 * size;
    return !is_odd && size <= sizeof(uint64_t) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

Access describe_access(Widener *w, LLVMValueRef inst, unsigned fields) {
    LLVMValueRef pointer = ir_pointer_of(inst);
    LLVMTypeRef type = ir_accessed_type(inst);
    return (Access){w,
                    inst,
                    pointer,
                    shape_of(w->analysis, pointer),
                    LLVMGetElementType(vector_type(w, type)),
                    fields,
                    fields * ir_size_of(w->ir, type)};
}

bool is_contiguous(const Access *access) {
    return access->shape.kind == SHAPE_AFFINE && access->shape.stride == (int64_t)access->size;
}

bool is_whole(const Access *access) {
    return is_contiguous(access) || (access->shape.kind == SHAPE_AFFINE && !access->shape.stride);
}

bool is_private(const Access *access) {
    return ir_memory_of(access->w->ir, access->inst) == IR_MEMORY_SHARED ||
           is_interleaved(access->w->analysis, access->pointer);
}

bool has_masked_instructions(const Access *access) {
    return access->w->target->has_mask_registers && access->fields == 1 && access->size >= sizeof(uint32_t);
}

LLVMValueRef like_original(const Access *access, LLVMValueRef built) {
    LLVMSetAlignment(built, 1);
    LLVMSetVolatile(built, LLVMGetVolatile(access->inst));
    ir_tag_access(access->w->ir, built, ir_memory_of(access->w->ir, access->inst));
    return built;
}

LLVMValueRef load_for_write_back(const Access *access, LLVMTypeRef type, LLVMValueRef address) {
    LLVMValueRef old = like_original(access, LLVMBuildLoad2(access->w->builder, type, address, ""));
    LLVMSetVolatile(old, true); /* Or the back end makes a slow masked store of it. */
    return old;
}

void write_back(const Access *access, LLVMValueRef old, LLVMValueRef lanes, LLVMValueRef values) {
    LLVMBuilderRef builder = access->w->builder;
    values = LLVMBuildSelect(builder, lanes, values, old, "");
    like_original(access, LLVMBuildStore(builder, values, ir_pointer_of(old)));
}

LLVMValueRef lies_in_page(Ir *ir, LLVMValueRef address, size_t bytes) {
    LLVMValueRef offset = LLVMBuildPtrToInt(ir->builder, address, ir->i64, "");
    offset = LLVMBuildAnd(ir->builder, offset, ir_i64(ir, PAGE_BYTES - 1), "");
    return LLVMBuildICmp(ir->builder, LLVMIntULE, offset, ir_i64(ir, PAGE_BYTES - bytes), "");
}

LLVMValueRef call_masked(const Access *access, const char *name, unsigned lanes, LLVMValueRef pointer,
                         LLVMValueRef *args) {
    LLVMTypeRef overloads[] = {LLVMVectorType(access->element, lanes), LLVMTypeOf(pointer)};
    return ir_call(access->w->ir, ir_intrinsic_function(access->w->ir, name, overloads, COUNT_OF(overloads)), args);
}

LLVMValueRef pointer_vector(Widener *w, Addresses addresses) {
    if (!addresses.base)
        return LLVMBuildIntToPtr(w->builder, addresses.index, LLVMVectorType(w->ir->ptr, w->width), "");
    if (addresses.scale > 0 && addresses.scale <= PAGE_BYTES)
        return LLVMBuildGEP2(w->builder, LLVMArrayType2(w->ir->i8, (uint64_t)addresses.scale), addresses.base,
                             &addresses.index, 1, "");
    LLVMTypeRef offsets = vector_type(w, w->ir->i64);
    LLVMValueRef index = LLVMBuildSExt(w->builder, addresses.index, offsets, "");
    return ir_offset(w->ir, addresses.base,
                     LLVMBuildMul(w->builder, index, ir_int(offsets, (uint64_t)addresses.scale), ""));
}

LLVMValueRef readable_base(const Access *access, unsigned row) {
    Widener *w = access->w;
    LLVMValueRef base = base_of(w, access->pointer, row);
    if (w->rows == 1 || all_are_active(w))
        return base;
    LLVMValueRef scrap = field_address(w->ir, scratch(w, SCRATCH_LOADED), access->size * w->row_lanes);
    return LLVMBuildSelect(w->builder, is_any(w, row_mask(w, row)), base, scrap, "");
}

LLVMValueRef lane_address(Ir *ir, LLVMValueRef base, LLVMValueRef index, int64_t scale) {
    if (!base)
        return LLVMBuildIntToPtr(ir->builder, index, ir->ptr, "");
    index = LLVMBuildSExtOrBitCast(ir->builder, index, ir->i64, "");
    return ir_offset(ir, base, LLVMBuildMul(ir->builder, index, ir_i64(ir, (uint64_t)scale), ""));
}
