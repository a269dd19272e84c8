/* Inlines nearly everything, since a call hides the shapes of addresses, and widened code cannot call a function that
 * waits for other threads. Only recursion, growth beyond reason and many copies of a long formula stop it. */
#include "ir/passes.h"
#include "transforms/analysis/effects.h"
#include "transforms/analysis/operations.h"
#include "transforms/canonicalize/prepare.h"

/* Instructions that all the copies of one function may add to a caller. */
enum { GROWTH_LIMIT = 20000, WAITING_GROWTH_LIMIT = 200000, ALWAYS_WORTH_IT = 40, MAX_CALL_DEPTH = 256 };
/* Beside a formula as long as that of pow(), a call costs little. */
enum { LONG_FORMULA = 200, FORMULA_GROWTH_LIMIT = 1500 };

typedef struct Callee {
    bool is_open, is_kept;
    size_t size; /* With its own calls inlined. */
} Callee;

typedef struct Inliner {
    Arena arena;
    Effects effects;
    Map callees;
} Inliner;

static size_t count_calls(LLVMValueRef function, LLVMValueRef caller) {
    size_t count = 0;
    ir_each_use(use, function)
        count += is_direct_callee(use) && LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))) == caller;
    return count;
}

static bool grows_too_much(Inliner *inliner, LLVMValueRef function, size_t size, LLVMValueRef caller) {
    bool waits = effects_of_function(&inliner->effects, function) & EFFECTS_THAT_WAIT;
    size_t calls = count_calls(function, caller);
    if (size >= LONG_FORMULA && size * (calls - 1) > FORMULA_GROWTH_LIMIT && only_computes(function))
        return true;
    return size > ALWAYS_WORTH_IT && size * calls > (waits ? WAITING_GROWTH_LIMIT : GROWTH_LIMIT);
}

/* Keeping the target of each call that closes a cycle breaks all recursion. */
static Callee *visit(Inliner *inliner, LLVMValueRef function, unsigned depth) {
    Callee *self = map_get(&inliner->callees, function);
    if (self) {
        self->is_kept |= self->is_open;
        return self;
    }
    self = arena_new(&inliner->arena, Callee);
    map_put(&inliner->arena, &inliner->callees, function, self);
    self->is_kept = ir_has_attribute(function, "noinline") || depth == MAX_CALL_DEPTH;
    if (depth == MAX_CALL_DEPTH)
        return self;
    self->is_open = true;
    ir_each_inst_in_function(inst, function) {
        self->size++;
        if (!is_device_call(inst) || !ir_callee(inst))
            continue;
        Callee *callee = visit(inliner, ir_callee(inst), depth + 1);
        callee->is_kept = callee->is_kept || grows_too_much(inliner, ir_callee(inst), callee->size, function);
        self->size += callee->is_kept ? 0 : callee->size;
    }
    self->is_open = false;
    return self;
}

void inline_calls(Ir *ir) {
    Inliner inliner = {0};
    inliner.effects = effects_find(&inliner.arena, ir);
    ir_each_function(function, ir->module) {
        if (!LLVMIsDeclaration(function))
            visit(&inliner, function, 0);
    }
    ir_each_function(function, ir->module) {
        Callee *callee = map_get(&inliner.callees, function);
        if (callee && !callee->is_kept)
            ir_add_attribute(function, "alwaysinline", 0);
    }
    ir_run_passes(ir, "always-inline,globaldce", NULL);
    arena_free(&inliner.arena);
}
