/* Gathers once what each iteration of a loop gathers again, as when a thread compares its own row with many others.
 *
 *     for c:                            for c:
 *         for d: x = load row + d   =>      for d: if (d < kept) x = copy[d]  else  x = copy[kept++] = load row + d
 *
 * The copy is a local array, whose lanes are interleaved, so reading it is one contiguous load. A row that is longer
 * than the array is gathered from there on. */
#include "transforms/canonicalize/memory/repeated_gathers.h"

#include "ir/flow.h"
#include "ir/markers.h"
#include "ir/passes.h"
#include "ir/promote.h"
#include "transforms/analysis/analysis.h"
#include "transforms/canonicalize/alignment.h"
#include "transforms/canonicalize/prepare.h"

enum { KEPT_BYTES = 1024 }; /* For each lane and node. */
enum { MAX_NODES = 8, MAX_LOADS = 16 };

/* A node's loads that see the same values each time round a loop. */
typedef struct Repeat {
    const Node *node;
    const Loop *loop;
    ValueVec loads;
} Repeat;

typedef struct Finder {
    Arena arena;
    Ir *ir;
    const Analysis *analysis;
    Vec(Repeat) repeats;
} Finder;

/* What a loop does that may differ from one iteration to the next. */
typedef struct Changes {
    Map values;
    unsigned memories; /* A bit for each IrMemory that it writes. */
} Changes;

static bool is_local(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) != NULL;
}

/* Returns false if the loop may write anywhere, or see what other threads write. */
static bool find_writes(Finder *f, const Loop *loop, Changes *changes) {
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        ir_each_inst(inst, f->analysis->cfg->nodes.items[i]->block) {
            if (LLVMIsAStoreInst(inst) && !is_local(ir_pointer_of(inst)))
                changes->memories |= 1U << ir_memory_of(f->ir, inst);
            bool is_access = LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst);
            if (is_access ? !ir_is_ordinary(inst)
                          : !is_pure(inst) && !LLVMIsAPHINode(inst) && !LLVMIsATerminatorInst(inst) &&
                                !is_alignment_check(inst) && marker_class_of(inst) != MARKER_CLASS_PURE)
                return false;
        }
    }
    return true;
}

static bool may_change(Finder *f, const Changes *changes, LLVMValueRef inst) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++)
        if (map_get(&changes->values, LLVMGetOperand(inst, i)))
            return true;
    if (!LLVMIsALoadInst(inst) || ir_is_invariant(f->ir, inst) || ir_has_metadata(inst, IR_READ_ONLY))
        return false;
    IrMemory memory = ir_memory_of(f->ir, inst);
    return memory == IR_MEMORY_ANY || changes->memories & (1U << memory | 1U << IR_MEMORY_ANY);
}

static void spread_changes(Finder *f, const Loop *loop, Changes *changes) {
    ValueVec work = {0};
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        ir_each_inst(inst, f->analysis->cfg->nodes.items[i]->block) {
            if ((i == loop->header->order && LLVMIsAPHINode(inst)) || may_change(f, changes, inst)) {
                map_put(&f->arena, &changes->values, inst, inst);
                vec_push(&f->arena, &work, inst);
            }
        }
    }
    for (size_t i = 0; i < work.count; i++) {
        ir_each_use(use, work.items[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!map_get(&changes->values, user) && loop_contains(loop, cfg_node_of(f->analysis->cfg, user))) {
                map_put(&f->arena, &changes->values, user, user);
                vec_push(&f->arena, &work, user);
            }
        }
    }
}

/* Up to there all lanes take one path, and the same on each iteration, unless they leave the loop. */
static unsigned end_of_fixed_path(const Finder *f, const Loop *loop, const Changes *changes) {
    for (unsigned i = loop->header->order; i < loop->end; i++) {
        const Node *node = f->analysis->cfg->nodes.items[i];
        bool only_leaves = node->successors.count == 2 && !(loop_contains(loop, node->successors.items[0]) &&
                                                            loop_contains(loop, node->successors.items[1]));
        if (only_leaves || (!flow_of(f->analysis, node)->splits &&
                            !map_get(&changes->values, LLVMGetBasicBlockTerminator(node->block))))
            continue;
        const Loop *inner = node->loop;
        while (inner != loop && inner->parent != loop)
            inner = inner->parent;
        return inner == loop ? i + 1 : inner->header->order;
    }
    return loop->end;
}

static bool is_gather(const Analysis *analysis, LLVMValueRef load) {
    Shape address = shape_of(analysis, ir_pointer_of(load));
    return address.kind != SHAPE_AFFINE || address.stride < 0 ||
           address.stride > (int64_t)ir_size_of(analysis->ir, LLVMTypeOf(load));
}

/* Whether it can be computed at the head of its node. */
static bool is_movable(LLVMValueRef value, LLVMBasicBlockRef block, unsigned *budget) {
    if (!LLVMIsAInstruction(value) || LLVMIsAPHINode(value) || LLVMGetInstructionParent(value) != block)
        return true;
    if (!*budget || !(is_pure(value) || marker_class_of(value) == MARKER_CLASS_PURE))
        return false;
    --*budget;
    for (unsigned i = 0; i < count_inputs(value); i++)
        if (!is_movable(LLVMGetOperand(value, i), block, budget))
            return false;
    return true;
}

static bool is_taken(const Finder *f, const Node *node) {
    vec_each(repeat, &f->repeats)
        if (repeat->node == node)
            return true;
    return false;
}

static void find_repeats(Finder *f, const Loop *loop) {
    Changes changes = {0};
    if (!find_writes(f, loop, &changes))
        return;
    spread_changes(f, loop, &changes);
    unsigned end = end_of_fixed_path(f, loop, &changes);
    for (unsigned i = loop->header->order + 1; i < end && f->repeats.count < MAX_NODES; i++) {
        Repeat repeat = {f->analysis->cfg->nodes.items[i], .loop = loop};
        ir_each_inst(inst, repeat.node->block) {
            if (LLVMIsALoadInst(inst) && !map_get(&changes.values, inst) && is_gather(f->analysis, inst) &&
                repeat.loads.count < MAX_LOADS &&
                is_movable(ir_pointer_of(inst), repeat.node->block, &(unsigned){MAX_LOADS}))
                vec_push(&f->arena, &repeat.loads, inst);
        }
        if (repeat.loads.count && !is_taken(f, repeat.node))
            vec_push(&f->arena, &f->repeats, repeat);
    }
}

static LLVMValueRef copy_inputs(Ir *ir, LLVMValueRef inst, LLVMBasicBlockRef block) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (unsigned i = 0; i < count_inputs(inst); i++) {
        LLVMValueRef input = LLVMGetOperand(inst, i);
        if (LLVMIsAInstruction(input) && LLVMGetInstructionParent(input) == block)
            LLVMSetOperand(copy, i, copy_inputs(ir, input, block));
    }
    LLVMInsertIntoBuilder(ir->builder, copy);
    return copy;
}

static LLVMValueRef counter_from(Ir *ir, LLVMValueRef place, const char *name) {
    LLVMPositionBuilderBefore(ir->builder, place);
    LLVMValueRef counter = ir_alloca(ir, ir->i64, name);
    LLVMBuildStore(ir->builder, ir_i64(ir, 0), counter);
    return counter;
}

/* It is odd, so that the arrays do not fall on the same sets of the cache. */
static uint64_t capacity_for(const Ir *ir, const Repeat *repeat) {
    size_t bytes = 0;
    vec_each(load, &repeat->loads)
        bytes += ir_size_of(ir, LLVMTypeOf(*load));
    return repeat->node->loop == repeat->loop || !bytes ? 1 : KEPT_BYTES / bytes | 1;
}

/* `visits` counts how often the node has run in this iteration of the loop. Visits beyond the capacity share one spare
 * element, which is never read. */
static void keep_loads(Ir *ir, const Repeat *repeat, LLVMValueRef visits, LLVMValueRef kept) {
    LLVMBuilderRef builder = ir->builder;
    LLVMBasicBlockRef rest = repeat->node->block;
    uint64_t capacity = capacity_for(ir, repeat);
    ir_split_head(ir, ir_first_non_phi(rest));
    LLVMValueRef visit = LLVMBuildLoad2(builder, ir->i64, visits, "visit"), last = ir_i64(ir, capacity);
    LLVMValueRef next = LLVMBuildAdd(builder, visit, ir_i64(ir, 1), ""), values[2][MAX_LOADS], copies[MAX_LOADS];
    LLVMBuildStore(builder, next, visits);
    LLVMValueRef is_kept = LLVMBuildICmp(builder, LLVMIntULT, visit, LLVMBuildLoad2(builder, ir->i64, kept, ""), "");
    IrIf branch = ir_if(ir, is_kept, ODDS_LIKELY);
    for (size_t i = 0; i < repeat->loads.count; i++) {
        LLVMTypeRef type = LLVMTypeOf(repeat->loads.items[i]);
        copies[i] = ir_alloca(ir, LLVMArrayType2(type, capacity + 2), "copy");
        values[0][i] = LLVMBuildLoad2(builder, type, LLVMBuildGEP2(builder, type, copies[i], &visit, 1, ""), "");
    }
    ir_else(ir, &branch);
    for (size_t i = 0; i < repeat->loads.count; i++)
        values[1][i] = copy_inputs(ir, repeat->loads.items[i], rest);
    LLVMValueRef element = ir_intrinsic(ir, "llvm.umin", ir->i64, (LLVMValueRef[]){visit, last});
    for (size_t i = 0; i < repeat->loads.count; i++)
        LLVMBuildStore(builder, values[1][i],
                       LLVMBuildGEP2(builder, LLVMTypeOf(values[1][i]), copies[i], &element, 1, ""));
    LLVMBuildStore(builder, ir_intrinsic(ir, "llvm.umin", ir->i64, (LLVMValueRef[]){next, last}), kept);
    ir_end_if(ir, &branch);
    for (size_t i = 0; i < repeat->loads.count; i++)
        ir_replace(repeat->loads.items[i], ir_merge(ir, &branch, values[0][i], values[1][i]));
    LLVMBuildBr(builder, rest);
}

void keep_repeated_gathers(Ir *ir, LLVMValueRef kernel) {
    Finder f = {.ir = ir};
    bool has_nest = false;
    const Cfg *cfg = cfg_build(&f.arena, kernel);
    vec_each(loop, &cfg->loops)
        has_nest |= (*loop)->parent != NULL;
    if (has_nest) {
        f.analysis = analyze(&f.arena, ir, kernel, (GangForm){OCELOT_LAYOUT_TILES, OCELOT_WARP_SIZE, .rows = 1});
        vec_each(node, &f.analysis->cfg->nodes)
            if (node_is_header(*node))
                find_repeats(&f, (*node)->loop);
    }
    LLVMValueRef counters[MAX_NODES][2];
    for (size_t i = 0; i < f.repeats.count; i++) {
        const Node *header = f.repeats.items[i].loop->header;
        counters[i][0] = counter_from(ir, LLVMGetBasicBlockTerminator(header->block), "visits");
        counters[i][1] = counter_from(ir, LLVMGetBasicBlockTerminator(header->dominator->block), "kept");
    }
    for (size_t i = 0; i < f.repeats.count; i++)
        keep_loads(ir, &f.repeats.items[i], counters[i][0], counters[i][1]);
    if (f.repeats.count) {
        promote_variables(ir, kernel);
        ir_run_function_passes(kernel, "early-cse,adce," CANONICAL_FLOW);
    }
    arena_free(&f.arena);
}
