/* Lays out the lanes' copies of a local variable.
 *
 * If its address never escapes and all accesses have one size, the copies are interleaved: element 0 of each lane, then
 * element 1 of each. Lanes that use the same index then touch one vector. Otherwise the copies follow one another. */
#include "transforms/analysis/analysis.h"

#include "ir/markers.h"

static bool is_simple_gep(const Ir *ir, LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) && LLVMGetNumOperands(value) == 2 &&
           LLVMTypeOf(LLVMGetOperand(value, 1)) == ir->i64;
}

/* Returns false if the pointer is used for anything but accesses of `*element` bytes, which it sets if that is 0.
 * A texture lookup takes either layout. */
static bool find_element_size(const Ir *ir, LLVMValueRef pointer, size_t *element) {
    ir_each_use(use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer)) {
            size_t size = ir_size_of(ir, ir_accessed_type(user));
            if ((*element && *element != size))
                return false;
            *element = size;
        } else if (!ir_calls_prefix(user, "llvm.lifetime.") && marker_of(user) != MARKER_TEXTURE &&
                   !(is_simple_gep(ir, user) && find_element_size(ir, user, element))) {
            return false;
        }
    }
    return true;
}

static const char WHOLE[] = "ocelot.whole";

void keep_local_whole(LLVMValueRef variable) {
    ir_set_metadata(variable, WHOLE, NULL, 0);
}

void lay_out_locals(Analysis *analysis) {
    ir_each_inst(inst, LLVMGetEntryBasicBlock(analysis->cfg->function)) {
        size_t *element = LLVMIsAAllocaInst(inst) ? arena_new(analysis->arena, size_t) : NULL;
        if (element && !ir_has_metadata(inst, WHOLE) && find_element_size(analysis->ir, inst, element) && *element)
            map_put(analysis->arena, &analysis->element_sizes, inst, element);
    }
}

size_t local_bytes_per_lane(const Analysis *analysis, LLVMValueRef variable) {
    size_t size = ir_size_of(analysis->ir, LLVMGetAllocatedType(variable));
    return align_up(size, LLVMGetAlignment(variable));
}

size_t local_stride(const Analysis *analysis, LLVMValueRef variable) {
    const size_t *element = map_get(&analysis->element_sizes, variable);
    return element ? *element : local_bytes_per_lane(analysis, variable);
}

bool is_interleaved(const Analysis *analysis, LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return map_get(&analysis->element_sizes, pointer) != NULL;
}

int64_t gep_scale(const Analysis *analysis, LLVMValueRef value) {
    if (!is_simple_gep(analysis->ir, value))
        return 0;
    size_t lanes = is_interleaved(analysis, value) ? gang_width(analysis->form) : 1;
    return (int64_t)(lanes * ir_size_of(analysis->ir, LLVMGetGEPSourceElementType(value)));
}
