/* Computes the results of straight code a few at a time, where that keeps more in registers.
 *
 *     a += x0 * p;  b += y0 * p;  a += x1 * q;  b += y1 * q    =>    a += x0 * p;  a += x1 * q;  b += y0 * p;  ...
 *
 * A GPU thread has registers for a tile of 64 sums, and updates each in turn. A gang has room for about 16 values, so
 * it would load and store a sum at every step. Only arithmetic and loads move. A loop that takes one step at a time is
 * unrolled first, which nvcc leaves to ptxas. */
#include "transforms/canonicalize/register_tiles.h"

#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/canonicalize/prepare.h"

#include <limits.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_HELD = 64, NEVER = INT_MAX };
enum { MIN_TILE_SUMS = 16, MAX_WORK_FOR_SUM = 3, MOST_STEPS = 16, USUAL_STEPS = 4 };
enum { COST_OF_RELOAD = 1, COST_OF_SPILL = 2 };

typedef struct Item {
    LLVMValueRef value;
    struct Item *inputs[MAX_INPUTS];
    bool is_vector;
    bool is_inside, is_result;
    unsigned batch; /* The first that needs it, counted from 1. */
    /* While an order is being costed. */
    int next_use;
    bool is_dirty;
} Item;
typedef Vec(Item *) ItemVec;

/* A run of instructions without effects. */
typedef struct Stretch {
    Arena arena;
    const Analysis *analysis;
    unsigned capacity; /* The values that the registers hold. */
    Map items;
    ItemVec order;
} Stretch;

static bool may_move(LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) ? ir_is_ordinary(inst) : is_pure(inst) && count_inputs(inst) <= MAX_INPUTS;
}

static Item *item_of(Stretch *s, LLVMValueRef value) {
    Item *item = map_get(&s->items, value);
    if (!item) {
        item = arena_new(&s->arena, Item);
        /* A uniform float takes a register too, once it is broadcast. */
        bool is_index = LLVMTypeOf(value) == s->analysis->ir->ptr || LLVMIsAConstant(value) ||
                        (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
                         shape_of(s->analysis, value).kind == SHAPE_AFFINE);
        *item = (Item){value, .is_vector = !is_index};
        map_put(&s->arena, &s->items, value, item);
    }
    return item;
}

static void add_instruction(Stretch *s, LLVMValueRef inst) {
    Item *item = item_of(s, inst);
    item->is_inside = true;
    for (unsigned i = 0; i < count_inputs(inst); i++)
        item->inputs[i] = item_of(s, LLVMGetOperand(inst, i));
    vec_push(&s->arena, &s->order, item);
}

static bool is_used_outside(const Stretch *s, const Item *item) {
    ir_each_use(use, item->value) {
        const Item *user = map_get(&s->items, LLVMGetUser(use));
        if (!user || !user->is_inside)
            return true;
    }
    return !LLVMGetFirstUse(item->value);
}

/* A batch is a few results, and all that they need and no earlier batch has. Each keeps its order. */
static ItemVec order_by_batches(Stretch *s) {
    unsigned results = 0, per_batch = s->capacity / 2;
    vec_each(item, &s->order) {
        (*item)->is_result = is_used_outside(s, *item);
        (*item)->batch = (*item)->is_result ? 1 + results / per_batch : UINT_MAX;
        results += (*item)->is_result && (*item)->is_vector && !LLVMIsALoadInst((*item)->value);
    }
    for (size_t i = s->order.count; i-- > 0;) {
        const Item *item = s->order.items[i];
        for (unsigned j = 0; j < MAX_INPUTS && item->inputs[j]; j++)
            item->inputs[j]->batch = item->batch < item->inputs[j]->batch ? item->batch : item->inputs[j]->batch;
    }
    ItemVec order = {0};
    for (unsigned batch = 1; results > s->capacity / 2 && order.count < s->order.count; batch++)
        vec_each(item, &s->order)
            if ((*item)->batch == batch)
                vec_push(&s->arena, &order, *item);
    return order;
}

typedef struct Registers {
    Item *held[MAX_HELD];
    unsigned count, capacity, cost;
} Registers;

/* What is needed last makes room. Returns whether the item was there. */
static bool hold(Registers *registers, Item *item) {
    unsigned last = 0;
    for (unsigned i = 0; i < registers->count; i++) {
        if (registers->held[i] == item)
            return true;
        last = registers->held[i]->next_use > registers->held[last]->next_use ? i : last;
    }
    if (registers->count < registers->capacity) {
        last = registers->count++;
    } else if (registers->count && registers->held[last]->is_dirty && registers->held[last]->next_use != NEVER) {
        registers->held[last]->is_dirty = false;
        registers->cost += COST_OF_SPILL;
    }
    registers->held[last] = item;
    return false;
}

/* Of the spills and reloads that the best allocation of registers would need. */
static unsigned cost_of(Stretch *s, const ItemVec *order) {
    int (*later)[MAX_INPUTS] = (void *)arena_array(&s->arena, int, order->count *MAX_INPUTS);
    vec_each(item, order) {
        (*item)->next_use = NEVER;
        for (unsigned j = 0; j < MAX_INPUTS && (*item)->inputs[j]; j++)
            (*item)->inputs[j]->next_use = NEVER;
    }
    for (size_t i = order->count; i-- > 0;) {
        for (unsigned j = 0; j < MAX_INPUTS && order->items[i]->inputs[j]; j++) {
            later[i][j] = order->items[i]->inputs[j]->next_use;
            order->items[i]->inputs[j]->next_use = (int)i;
        }
    }
    Registers registers = {.capacity = s->capacity};
    for (size_t i = 0; i < order->count; i++) {
        Item *item = order->items[i];
        for (unsigned j = 0; j < MAX_INPUTS && item->inputs[j]; j++)
            registers.cost += item->inputs[j]->is_vector && !hold(&registers, item->inputs[j]) ? COST_OF_RELOAD : 0;
        for (unsigned j = MAX_INPUTS; j-- > 0;)
            if (item->inputs[j])
                item->inputs[j]->next_use = later[i][j];
        item->is_dirty = true;
        if (item->is_vector)
            hold(&registers, item);
    }
    return registers.cost;
}

static void schedule(Stretch *s, LLVMValueRef end) {
    LLVMBuilderRef builder = s->analysis->ir->builder;
    ItemVec batched = order_by_batches(s);
    if (!batched.count || 4 * cost_of(s, &batched) >= 3 * cost_of(s, &s->order))
        return;
    LLVMPositionBuilderBefore(builder, end);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    vec_each(item, &batched) {
        LLVMInstructionRemoveFromParent((*item)->value);
        LLVMInsertIntoBuilderWithName(builder, (*item)->value, ir_name((*item)->value));
    }
}

static unsigned capacity_of(const Analysis *analysis, const TargetInfo *target) {
    unsigned capacity = target->vector_registers * lanes_in_register(target) / gang_width(analysis->form);
    return capacity < MAX_INPUTS ? MAX_INPUTS : capacity < MAX_HELD ? capacity : MAX_HELD;
}

void schedule_register_tiles(const Analysis *analysis, const TargetInfo *target) {
    unsigned capacity = capacity_of(analysis, target);
    vec_each(node, &analysis->cfg->nodes) {
        for (LLVMValueRef inst = ir_first_non_phi((*node)->block); inst; inst = LLVMGetNextInstruction(inst)) {
            Stretch s = {.analysis = analysis, .capacity = capacity};
            for (; may_move(inst); inst = LLVMGetNextInstruction(inst))
                add_instruction(&s, inst);
            schedule(&s, inst);
            arena_free(&s.arena);
        }
    }
}

static bool steps_through_tile(const Analysis *analysis, const Loop *loop, unsigned capacity) {
    unsigned sums = 0, work = 0;
    if (loop->end != loop->header->order + 1 || flow_of(analysis, loop->header)->splits)
        return false;
    ir_each_inst(inst, loop->header->block) {
        if (!may_move(inst) && !LLVMIsAPHINode(inst) && !LLVMIsATerminatorInst(inst))
            return false;
        *(LLVMIsAPHINode(inst) ? &sums : &work) += shape_of(analysis, inst).kind == SHAPE_VARYING;
    }
    return sums >= MIN_TILE_SUMS && sums > capacity && work <= MAX_WORK_FOR_SUM * sums;
}

/* Of a loop of one node that counts from one constant to another; otherwise 0. */
static int64_t count_iterations(LLVMValueRef branch) {
    LLVMValueRef test = LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
    LLVMValueRef next = test ? LLVMGetOperand(test, 0) : branch;
    LLVMValueRef phi = ir_opcode(next) == LLVMAdd ? LLVMIsAPHINode(LLVMGetOperand(next, 0)) : NULL;
    int64_t first, step, end;
    if (!phi || !ir_is_int(LLVMGetIncomingValue(phi, LLVMGetIncomingValue(phi, 0) == next), &first) ||
        !ir_is_int(LLVMGetOperand(next, 1), &step) || !ir_is_int(LLVMGetOperand(test, 1), &end))
        return 0;
    return step > 0 && first >= 0 && end > first ? (end - first) / step : 0;
}

/* A loop's metadata starts with itself. */
static void ask_for_unrolling(Ir *ir, LLVMValueRef branch, int64_t count) {
    const char *hint = "llvm.loop.unroll.count", *kind = "llvm.loop";
    LLVMMetadataRef request[] = {LLVMMDStringInContext2(ir->context, hint, strlen(hint)),
                                 LLVMValueAsMetadata(ir_i32(ir, (uint64_t)count))};
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(ir->context, NULL, 0),
                               LLVMMDNodeInContext2(ir->context, request, COUNT_OF(request))};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(ir->context, parts, COUNT_OF(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], loop);
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(ir->context, kind, (unsigned)strlen(kind)),
                    LLVMMetadataAsValue(ir->context, loop));
}

bool unroll_register_tiles(const Analysis *analysis, const TargetInfo *target) {
    bool changed = false;
    vec_each(loop, &analysis->cfg->loops) {
        if (!steps_through_tile(analysis, *loop, capacity_of(analysis, target)))
            continue;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator((*loop)->header->block);
        int64_t iterations = count_iterations(branch);
        ask_for_unrolling(analysis->ir, branch, iterations && iterations <= MOST_STEPS ? iterations : USUAL_STEPS);
        changed = true;
    }
    if (!changed)
        return false;
    ir_run_function_passes(analysis->cfg->function, "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound;"
                                                    "full-unroll-max=0>,instsimplify,adce");
    canonicalize_flow(analysis->cfg->function);
    return true;
}
