/* Finds a race that many reductions have. All threads read the result, and the next reduction uses its element again:
 *
 *     barrier;  sum = elements[0];  ...;  elements[warp] = part;  barrier;
 *
 * On a GPU every warp has read the element long before the first one writes it. So that one's gang should run last. */
#include "transforms/analysis/broadcasts.h"

#include "ir/markers.h"
#include "transforms/analysis/effects.h"

enum { MAX_DEPTH = 8 };

/* The constant terms of a shared address, which say in what variable it lies. */
static uint64_t constant_part(LLVMValueRef value, unsigned depth) {
    int64_t constant;
    if (ir_is_int(value, &constant))
        return (uint64_t)constant;
    LLVMOpcode opcode = ir_opcode(value);
    bool is_sum = opcode == LLVMGetElementPtr || opcode == LLVMAdd || opcode == LLVMSExt || opcode == LLVMZExt;
    uint64_t sum = 0;
    for (int i = 0; is_sum && depth < MAX_DEPTH && i < LLVMGetNumOperands(value); i++)
        sum += constant_part(LLVMGetOperand(value, (unsigned)i), depth + 1);
    return sum;
}

/* A key for a map. */
static void *element_of(LLVMValueRef access) {
    return (void *)(uintptr_t)(constant_part(ir_pointer_of(access), 0) << 1 | 1);
}

static bool is_fixed(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer) && LLVMIsAConstant(LLVMGetOperand(pointer, 1)))
        pointer = LLVMGetOperand(pointer, 0);
    return marker_of(pointer) == MARKER_SHARED_WINDOW;
}

/* The elements that the node reads after its last barrier. */
static Map find_broadcasts(Arena *arena, const Node *node) {
    Map elements = {0};
    ir_each_inst(inst, node->block) {
        if (is_barrier(inst))
            elements = (Map){0};
        else if (LLVMIsALoadInst(inst) && is_fixed(ir_pointer_of(inst)))
            map_put(arena, &elements, element_of(inst), inst);
    }
    return elements;
}

static bool is_written_before_barrier(Arena *arena, Ir *ir, const Node *reader, const Map *elements) {
    NodeVec reached = {0};
    Map seen = {0};
    vec_each(next, &reader->successors)
        vec_push(arena, &reached, *next);
    for (size_t i = 0; i < reached.count; i++) {
        Node *node = reached.items[i];
        if (map_get(&seen, node))
            continue;
        map_put(arena, &seen, node, node);
        LLVMValueRef inst = LLVMGetFirstInstruction(node->block);
        for (; inst && !is_barrier(inst); inst = LLVMGetNextInstruction(inst))
            if (LLVMIsAStoreInst(inst) && ir_memory_of(ir, inst) == IR_MEMORY_SHARED &&
                map_get(elements, element_of(inst)))
                return true;
        for (size_t j = 0; !inst && j < node->successors.count; j++)
            vec_push(arena, &reached, node->successors.items[j]);
    }
    return false;
}

bool overwrites_broadcast(const Analysis *analysis) {
    vec_each(node, &analysis->cfg->nodes) {
        /* What only some lanes read is no broadcast. */
        Map elements = flow_of(analysis, *node)->waiting.count ? (Map){0} : find_broadcasts(analysis->arena, *node);
        if (elements.table.count && is_written_before_barrier(analysis->arena, analysis->ir, *node, &elements))
            return true;
    }
    return false;
}
