/* Rewrites the accesses to a local variable so that its lanes can be interleaved (see analysis/locals.c).
 *
 *     p = phi (v + 4), (v + 8)    =>    p = v + (phi 4, 8)
 *     load i8 (v + i)             =>    (load i32 (v + (i & ~3))) >> 8 * (i & 3)
 *
 * nvcc puts all of a kernel's arrays in one variable, so accesses of several sizes are common. They all become
 * accesses of words. Preserves the CFG. */
#include "transforms/canonicalize/memory/local_elements.h"

#include "common/support/map.h"
#include "ir/flow.h"

enum { WORD_BYTES = 4, WORD_BITS = 32 };

typedef struct Local {
    Arena arena;
    Ir *ir;
    LLVMValueRef variable;
    ValueVec pointers, accesses;
    Map is_pointer, offsets;
    size_t sizes; /* A bit for each size of access. */
    bool has_choices, fits_words;
} Local;

static bool is_choice(LLVMValueRef pointer) {
    return LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer);
}

static bool is_step(const Ir *ir, LLVMValueRef pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) == 2 &&
           LLVMGetGEPSourceElementType(pointer) == ir->i8 && LLVMTypeOf(LLVMGetOperand(pointer, 1)) == ir->i64;
}

static void add_pointer(Local *local, LLVMValueRef pointer) {
    if (map_get(&local->is_pointer, pointer))
        return;
    map_put(&local->arena, &local->is_pointer, pointer, pointer);
    vec_push(&local->arena, &local->pointers, pointer);
    local->has_choices |= is_choice(pointer);
}

static void add_access(Local *local, LLVMValueRef access) {
    const Ir *ir = local->ir;
    LLVMTypeRef type = ir_accessed_type(access);
    size_t size = ir_size_of(ir, type);
    bool is_number =
        type == ir->i8 || type == ir->i16 || type == ir->i32 || type == ir->i64 || type == ir->f32 || type == ir->f64;
    local->fits_words &= is_number && ir_is_ordinary(access) && LLVMGetAlignment(access) >= min_size(size, WORD_BYTES);
    local->sizes |= size;
    vec_push(&local->arena, &local->accesses, access);
}

/* Fails if the address escapes, or is one choice beside another variable's. */
static bool find_accesses(Local *local) {
    add_pointer(local, local->variable);
    for (size_t i = 0; i < local->pointers.count; i++) {
        LLVMValueRef pointer = local->pointers.items[i];
        ir_each_use(use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer))
                add_access(local, user);
            else if (is_step(local->ir, user) || is_choice(user))
                add_pointer(local, user);
            else if (!ir_calls_prefix(user, "llvm.lifetime."))
                return false;
        }
    }
    vec_each(pointer, &local->pointers) {
        for (int i = LLVMIsASelectInst(*pointer) != NULL; is_choice(*pointer) && i < LLVMGetNumOperands(*pointer); i++)
            if (!map_get(&local->is_pointer, LLVMGetOperand(*pointer, (unsigned)i)))
                return false;
    }
    return true;
}

/* The phis of offsets must exist. Moves the builder. */
static LLVMValueRef offset_of(Local *local, LLVMValueRef pointer) {
    LLVMBuilderRef builder = local->ir->builder;
    LLVMValueRef offset = map_get(&local->offsets, pointer);
    if (offset)
        return offset;
    bool selects = LLVMIsASelectInst(pointer) != NULL;
    LLVMValueRef first = offset_of(local, LLVMGetOperand(pointer, selects));
    LLVMValueRef second = selects ? offset_of(local, LLVMGetOperand(pointer, 2)) : LLVMGetOperand(pointer, 1);
    LLVMPositionBuilderBefore(builder, pointer);
    if (selects)
        offset = LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), first, second, "");
    else
        offset = LLVMIsNull(first) ? second : LLVMBuildAdd(builder, first, second, "");
    map_put(&local->arena, &local->offsets, pointer, offset);
    return offset;
}

static void choose_among_offsets(Local *local) {
    Ir *ir = local->ir;
    map_put(&local->arena, &local->offsets, local->variable, ir_i64(ir, 0));
    vec_each(pointer, &local->pointers) {
        if (!LLVMIsAPHINode(*pointer))
            continue;
        LLVMPositionBuilderBefore(ir->builder, *pointer);
        map_put(&local->arena, &local->offsets, *pointer, LLVMBuildPhi(ir->builder, ir->i64, "offset"));
    }
    vec_each(pointer, &local->pointers) {
        for (unsigned i = 0; LLVMIsAPHINode(*pointer) && i < LLVMCountIncoming(*pointer); i++) {
            LLVMValueRef offset = offset_of(local, LLVMGetIncomingValue(*pointer, i));
            LLVMAddIncoming(offset_of(local, *pointer), &offset,
                            (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(*pointer, i)}, 1);
        }
    }
}

/* Loads a word, or stores one that is not NULL. */
static LLVMValueRef access_word(const Local *local, LLVMValueRef access, LLVMValueRef offset, LLVMValueRef stored) {
    Ir *ir = local->ir;
    LLVMValueRef pointer = ir_offset(ir, local->variable, offset);
    LLVMValueRef built =
        stored ? LLVMBuildStore(ir->builder, stored, pointer) : LLVMBuildLoad2(ir->builder, ir->i32, pointer, "");
    ir_tag_access(ir, built, ir_memory_of(ir, access));
    return built;
}

/* This and access_pair() take and return integers. */
static LLVMValueRef access_part(const Local *local, LLVMValueRef access, LLVMValueRef offset, LLVMValueRef stored) {
    Ir *ir = local->ir;
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef start = LLVMBuildAnd(builder, offset, ir_i64(ir, 0 - (uint64_t)WORD_BYTES), "");
    LLVMValueRef byte =
        LLVMBuildAnd(builder, LLVMBuildTrunc(builder, offset, ir->i32, ""), ir_i32(ir, WORD_BYTES - 1), "");
    LLVMValueRef shift = LLVMBuildShl(builder, byte, ir_i32(ir, 3), ""), word = access_word(local, access, start, NULL);
    if (!stored)
        return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, word, shift, ""), ir_accessed_type(access), "");
    LLVMValueRef ones = LLVMBuildZExt(builder, LLVMConstAllOnes(LLVMTypeOf(stored)), ir->i32, "");
    word = LLVMBuildAnd(builder, word, LLVMBuildNot(builder, LLVMBuildShl(builder, ones, shift, ""), ""), "");
    stored = LLVMBuildShl(builder, LLVMBuildZExt(builder, stored, ir->i32, ""), shift, "");
    return access_word(local, access, start, LLVMBuildOr(builder, word, stored, ""));
}

static LLVMValueRef access_pair(const Local *local, LLVMValueRef access, LLVMValueRef offset, LLVMValueRef stored) {
    Ir *ir = local->ir;
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef next = LLVMBuildAdd(builder, offset, ir_i64(ir, WORD_BYTES), ""), shift = ir_i64(ir, WORD_BITS);
    if (stored) {
        access_word(local, access, offset, LLVMBuildTrunc(builder, stored, ir->i32, ""));
        return access_word(local, access, next,
                           LLVMBuildTrunc(builder, LLVMBuildLShr(builder, stored, shift, ""), ir->i32, ""));
    }
    LLVMValueRef low = LLVMBuildZExt(builder, access_word(local, access, offset, NULL), ir->i64, "");
    LLVMValueRef high = LLVMBuildZExt(builder, access_word(local, access, next, NULL), ir->i64, "");
    return LLVMBuildOr(builder, low, LLVMBuildShl(builder, high, shift, ""), "");
}

static void access_words(const Local *local, LLVMValueRef access, LLVMValueRef offset) {
    Ir *ir = local->ir;
    LLVMTypeRef type = ir_accessed_type(access);
    bool is_pair = ir_size_of(ir, type) > WORD_BYTES;
    LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
    if (stored && is_pair)
        stored = LLVMBuildBitCast(ir->builder, stored, ir->i64, "");
    LLVMValueRef bits = (is_pair ? access_pair : access_part)(local, access, offset, stored);
    if (!stored)
        LLVMReplaceAllUsesWith(access, LLVMBuildBitCast(ir->builder, bits, type, ""));
    LLVMInstructionEraseFromParent(access);
}

static void rewrite(Local *local, bool needs_words) {
    Ir *ir = local->ir;
    choose_among_offsets(local);
    vec_each(access, &local->accesses) {
        LLVMValueRef offset = offset_of(local, ir_pointer_of(*access));
        LLVMPositionBuilderBefore(ir->builder, *access);
        LLVMSetOperand(*access, LLVMIsAStoreInst(*access) != NULL, ir_offset(ir, local->variable, offset));
    }
    for (size_t i = 1; i < local->pointers.count; i++)
        ir_replace(local->pointers.items[i], LLVMGetPoison(ir->ptr));
    /* One load may give another's offset, so only now can they go. */
    vec_each(access, &local->accesses) {
        if (!needs_words || ir_size_of(ir, ir_accessed_type(*access)) == WORD_BYTES)
            continue;
        LLVMValueRef pointer = ir_pointer_of(*access);
        LLVMPositionBuilderBefore(ir->builder, *access);
        access_words(local, *access, pointer == local->variable ? ir_i64(ir, 0) : LLVMGetOperand(pointer, 1));
    }
}

static void cut_into_elements(Ir *ir, LLVMValueRef variable) {
    Local local = {.ir = ir, .variable = variable};
    local.fits_words =
        LLVMGetAlignment(variable) >= WORD_BYTES && ir_size_of(ir, LLVMGetAllocatedType(variable)) % WORD_BYTES == 0;
    if (find_accesses(&local)) {
        bool has_sizes = local.sizes & (local.sizes - 1);
        if (has_sizes ? local.fits_words : local.has_choices)
            rewrite(&local, has_sizes);
    }
    arena_free(&local.arena);
}

void cut_locals_into_elements(Ir *ir, LLVMValueRef function) {
    LLVMValueRef inst = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    for (; inst; inst = LLVMGetNextInstruction(inst))
        if (LLVMIsAAllocaInst(inst))
            cut_into_elements(ir, inst);
}
