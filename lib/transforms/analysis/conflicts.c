/* Marks the accesses whose result may depend on a warp's lanes being in step: those that may touch what an earlier one
 * has, since the last barrier, where either writes.
 *
 *     x = a[t + 1];  a[t] = x;
 *
 * From sm_70 on, two such ordinary accesses by different lanes are a data race. They are still looked for, but not
 * through two different arguments of a kernel, nor through the generic pointers of a function that is not inlined.
 * Preserves the CFG. */
#include "ir/cfg.h"
#include "ir/markers.h"
#include "transforms/analysis/effects.h"
#include "transforms/analysis/operations.h"
#include "transforms/canonicalize/prepare.h"

#include <string.h>

/* A set of objects: shared memory, and a bit for each global one, which several may share. */
typedef uint64_t Objects;
static const Objects SHARED = 1, ANY = UINT64_MAX;
enum { GLOBAL_BITS = 63, MAX_STEPS = 64 };

typedef struct Touched {
    Objects read, written;
    Objects updated; /* By atomics whose result is not used, and whose order therefore does not matter. */
} Touched;

typedef struct Finder {
    Arena arena;
    Ir *ir;
    LLVMValueRef function;
    bool is_kernel, is_defined_in_step;
    Map numbers; /* Of the global objects, plus one. */
    unsigned count;
} Finder;

static Objects global_object(Finder *finder, const void *key) {
    if (!map_get(&finder->numbers, key))
        map_put(&finder->arena, &finder->numbers, key, (void *)(uintptr_t)(finder->count++ % GLOBAL_BITS + 1));
    return 1ULL << (uintptr_t)map_get(&finder->numbers, key);
}

static Objects object_of_load(Finder *finder, LLVMValueRef load) {
    LLVMValueRef pointer = ir_pointer_of(load);
    int64_t offset = 1, step;
    for (; LLVMIsAGetElementPtrInst(pointer) && ir_is_int(LLVMGetOperand(pointer, 1), &step);
         pointer = LLVMGetOperand(pointer, 0))
        offset += step;
    return finder->is_kernel && LLVMIsAArgument(pointer) && offset > 0 ? global_object(finder, (void *)offset) : ANY;
}

/* Follows the operands that can be addresses. An index comes from a product or an extension, and leads nowhere. */
static Objects objects_behind(Finder *finder, LLVMValueRef pointer) {
    LLVMValueRef seen[MAX_STEPS] = {pointer};
    Objects objects = 0;
    for (unsigned next = 0, count = 1; next < count; next++) {
        LLVMValueRef value = seen[next];
        unsigned first = 0, end = 0;
        switch (LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : ir_opcode(value)) {
        case LLVMGetElementPtr:
        case LLVMIntToPtr:
        case LLVMPtrToInt:
        case LLVMFreeze:
        case LLVMSub: end = 1; break;
        case LLVMSelect: first = 1, end = 3; break;
        case LLVMAdd:
        case LLVMAnd:
        case LLVMOr:
        case LLVMPHI: end = (unsigned)LLVMGetNumOperands(value); break;
        case LLVMMul:
        case LLVMShl:
        case LLVMSExt:
        case LLVMZExt: break;
        case LLVMLoad: objects |= object_of_load(finder, value); break;
        default:
            objects |= LLVMIsAGlobalVariable(value)               ? global_object(finder, value)
                       : marker_of(value) == MARKER_SHARED_WINDOW ? SHARED
                       : LLVMIsAConstantInt(value)                ? 0
                                                                  : ANY;
        }
        for (unsigned i = first; i < end; i++) {
            unsigned at = 0;
            while (at < count && seen[at] != LLVMGetOperand(value, i))
                at++;
            if (at == MAX_STEPS)
                return ANY;
            count += at == count;
            seen[at] = LLVMGetOperand(value, i);
        }
    }
    return objects ?: ANY;
}

static Objects objects_of(Finder *finder, LLVMValueRef access, LLVMValueRef pointer) {
    IrMemory memory = ir_memory_of(finder->ir, access);
    if (is_local_pointer(pointer) || memory == IR_MEMORY_SHARED)
        return memory == IR_MEMORY_SHARED ? SHARED : 0;
    bool is_ordinary = (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) && ir_is_ordinary(access);
    Objects objects = finder->is_defined_in_step || !is_ordinary ? ANY : objects_behind(finder, pointer);
    if (memory == IR_MEMORY_GLOBAL)
        return objects & ~SHARED;
    return objects == ANY && !finder->is_kernel && !finder->is_defined_in_step ? 0 : objects;
}

static Touched touched_by(Finder *finder, LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst) && !ir_is_invariant(finder->ir, inst))
        return (Touched){.read = objects_of(finder, inst, ir_pointer_of(inst))};
    if (LLVMIsAStoreInst(inst))
        return (Touched){.written = objects_of(finder, inst, ir_pointer_of(inst))};
    if (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst)) {
        Objects objects = objects_of(finder, inst, LLVMGetOperand(inst, 0));
        return (Touched){.updated = objects, .read = LLVMGetFirstUse(inst) ? objects : 0};
    }
    if (ir_calls_prefix(inst, "builtin_copy_piece")) /* cp.async */
        return (Touched){.read = objects_behind(finder, LLVMGetOperand(inst, 1)) & ~SHARED, .written = SHARED};
    bool is_call = calls_ptx(inst) && (finder->is_kernel || finder->is_defined_in_step) &&
                   !(ir_callee(inst) && only_computes(ir_callee(inst)));
    return (Touched){.written = is_call ? ANY : 0};
}

static bool conflict(Touched a, Touched b) {
    return (a.written & (b.read | b.written | b.updated)) | (a.read & (b.written | b.updated)) |
           (a.updated & (b.read | b.written));
}

static Touched joined(Touched a, Touched b) {
    return (Touched){a.read | b.read, a.written | b.written, a.updated | b.updated};
}

/* Returns what is pending at the node's end. */
static Touched mark_node(Finder *finder, const Node *node, Touched pending) {
    ir_each_inst(inst, node->block) {
        Touched own = touched_by(finder, inst);
        if (conflict(pending, own))
            mark_lockstep_access(inst);
        pending = is_barrier(inst) ? (Touched){0} : joined(pending, own);
    }
    return pending;
}

void mark_conflicts(Ir *ir, LLVMValueRef function) {
    Finder finder = {.ir = ir,
                     .function = function,
                     .is_kernel = LLVMGetLinkage(function) == LLVMExternalLinkage,
                     .is_defined_in_step = ir_has_string_attribute(function, ATTRIBUTE_IN_STEP)};
    const Cfg *cfg = cfg_build(&finder.arena, function);
    Touched *at_start = arena_array(&finder.arena, Touched, cfg->nodes.count);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(node, &cfg->nodes) {
            Touched pending = mark_node(&finder, *node, at_start[(*node)->order]);
            vec_each(next, &(*node)->successors) {
                Touched *known = &at_start[(*next)->order], all = joined(*known, pending);
                changed |= is_back_edge(*node, *next) && memcmp(&all, known, sizeof all) != 0;
                *known = all;
            }
        }
    }
    arena_free(&finder.arena);
}
