/* Calls of functions that were not inlined. Such a function is widened too, once for each pattern of uniform and
 * varying arguments, and the gang calls that with its mask.
 *
 * A widened function has a gang function's parameters, but in the place of the votes it gets a CallArea. Its frame is
 * on the stack. Where few lanes make the call, or recursion has used much stack, they call the function one by one. */
#include "ir/passes.h"
#include "transforms/analysis/cost.h"
#include "transforms/analysis/hazards.h"
#include "transforms/vectorize/widener.h"

#include <math.h>

enum {
    MAX_FRAME_BYTES = 32 << 10,
    MAX_STACK_BYTES = 192 << 10,
    LEAST_LANES = 4,
};

/* The result follows it, and then each argument, as a scalar or a vector. */
typedef struct CallArea {
    uint64_t mask;
    uint64_t stack_limit;
} CallArea;

typedef struct Callee {
    LLVMValueRef function;
    uint64_t varying; /* A bit for each parameter. */
    const Analysis *analysis;
    unsigned least_lanes; /* With fewer, scalar code is faster. */
    LLVMValueRef widened; /* Only a declaration, until its turn comes. */
} Callee;

struct Callees {
    Vec(Callee) all;
    size_t size;
};

static LLVMTypeRef result_type(LLVMValueRef function) {
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

static bool is_varying(const Callee *callee, unsigned parameter) {
    return callee->varying >> parameter & 1;
}

static LLVMTypeRef passed_type(const Widener *w, const Callee *callee, unsigned parameter) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(callee->function, parameter));
    return is_varying(callee, parameter) ? vector_type(w, type) : type;
}

/* In the area. One past the last parameter gives the area's size. */
static size_t offset_of_argument(const Widener *w, const Callee *callee, unsigned parameter) {
    LLVMTypeRef result = result_type(callee->function);
    size_t offset = VECTOR_ALIGNMENT + (result == w->ir->void_type ? 0 : ir_size_of(w->ir, vector_type(w, result)));
    for (unsigned i = 0; i < parameter; i++)
        offset += align_up(ir_size_of(w->ir, passed_type(w, callee, i)), VECTOR_ALIGNMENT);
    return offset;
}

static LLVMValueRef load_from_area(Widener *w, LLVMTypeRef type, LLVMValueRef area, size_t offset) {
    LLVMValueRef load = LLVMBuildLoad2(w->builder, type, field_address(w->ir, area, offset), "");
    LLVMSetAlignment(load, 1);
    return load;
}

static void store_to_area(Widener *w, LLVMValueRef value, LLVMValueRef area, size_t offset) {
    LLVMSetAlignment(LLVMBuildStore(w->builder, value, field_address(w->ir, area, offset)), 1);
}

static LLVMValueRef stack_memory(Ir *ir, size_t bytes, const char *name) {
    LLVMValueRef memory = ir_alloca(ir, LLVMArrayType2(ir->i8, bytes), name);
    LLVMSetAlignment(memory, VECTOR_ALIGNMENT);
    return memory;
}

static size_t local_bytes(const Widener *w, LLVMValueRef function) {
    size_t bytes = 0;
    ir_each_inst(inst, LLVMGetEntryBasicBlock(function)) {
        if (LLVMIsAAllocaInst(inst))
            bytes += local_bytes_per_lane(w->analysis, inst) * w->width;
    }
    return bytes;
}

static void plan_callee(Widener *w, Callee *callee) {
    size_t size = ir_count_instructions(callee->function);
    if (w->callees->size + size > MAX_WIDENED_SIZE || local_bytes(w, callee->function) > MAX_FRAME_BYTES)
        return;
    callee->analysis = analyze_callee(w->arena, w->ir, callee->function, w->analysis->form, callee->varying);
    Cycles cycles = estimate_cycles(callee->analysis, w->target);
    if (cycles.together >= cycles.alone)
        return;
    callee->least_lanes = (unsigned)fmax(w->width * cycles.together / cycles.alone, LEAST_LANES);
    callee->widened = LLVMAddFunction(w->ir->module, "", LLVMGlobalGetValueType(w->code.function));
    w->callees->size += size;
}

/* Its `widened` is NULL if the lanes must make the call one by one. */
static Callee find_callee(Widener *w, LLVMValueRef call) {
    if (w->width == 1 || !can_widen_call(call))
        return (Callee){0};
    Callee callee = {ir_callee(call), .varying = varying_arguments(w->analysis, call)};
    w->callees = w->callees ?: arena_new(w->arena, struct Callees);
    vec_each(known, &w->callees->all)
        if (known->function == callee.function && known->varying == callee.varying)
            return *known;
    plan_callee(w, &callee);
    vec_push(w->arena, &w->callees->all, callee);
    return callee;
}

static void call_together(Widener *w, const Callee *callee, LLVMValueRef call, LLVMValueRef area, LLVMValueRef limit) {
    store_to_area(w, long_mask(w, w->mask), area, offsetof(CallArea, mask));
    store_to_area(w, limit, area, offsetof(CallArea, stack_limit));
    for (unsigned i = 0; i < count_inputs(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        store_to_area(w, is_varying(callee, i) ? vector_of(w, argument) : base_of(w, argument, 0), area,
                      offset_of_argument(w, callee, i));
    }
    LLVMValueRef args[] = {gang_param(w, GANG_THREAD),
                           gang_param(w, GANG_BLOCK),
                           gang_param(w, GANG_PLACE),
                           LLVMConstNull(w->ir->ptr),
                           area,
                           ir_i32(w->ir, GANG_START)};
    ir_call(w->ir, callee->widened, args);
}

void widen_device_call(Widener *w, LLVMValueRef call) {
    Ir *ir = w->ir;
    Callee callee = find_callee(w, call);
    if (!callee.widened) {
        run_lane_by_lane(w, call);
        return;
    }
    LLVMValueRef area = stack_memory(ir, offset_of_argument(w, &callee, count_inputs(call)), "area");
    LLVMValueRef depth = LLVMBuildPtrToInt(w->builder, area, ir->i64, "");
    LLVMValueRef limit = w->stack_limit ?: LLVMBuildSub(w->builder, depth, ir_i64(ir, MAX_STACK_BYTES), "");
    LLVMValueRef least = ir_i32(ir, callee.least_lanes);
    LLVMValueRef pays = LLVMBuildICmp(w->builder, LLVMIntUGE, count_lanes(w, w->mask), least, "");
    if (w->stack_limit)
        pays = both(w, pays, LLVMBuildICmp(w->builder, LLVMIntUGT, depth, limit, ""));
    bool is_used = LLVMGetFirstUse(call) != NULL;
    IrIf branch = ir_if(ir, pays, ODDS_LIKELY);
    start_side_scope(w);
    call_together(w, &callee, call, area, limit);
    LLVMValueRef result = is_used ? load_from_area(w, vector_type(w, LLVMTypeOf(call)), area, VECTOR_ALIGNMENT) : NULL;
    ir_else(ir, &branch);
    start_side_scope(w);
    run_lane_by_lane(w, call);
    end_side_scope(w);
    ir_end_if(ir, &branch);
    if (is_used)
        set_vector(w, call, ir_merge(ir, &branch, result, wide_of(w, call)->vector));
}

void give_result(Widener *w, LLVMValueRef value) {
    LLVMValueRef others = LLVMBuildLoad2(w->builder, LLVMGetAllocatedType(w->result), w->result, "");
    LLVMBuildStore(w->builder, blend(w, w->mask, vector_of(w, value), others), w->result);
}

static void take_arguments(Widener *w, const Callee *callee, LLVMValueRef area) {
    LLVMValueRef mask = load_from_area(w, w->ir->i64, area, offsetof(CallArea, mask));
    w->mask = LLVMBuildTruncOrBitCast(w->builder, mask, w->mask_type, "");
    w->stack_limit = load_from_area(w, w->ir->i64, area, offsetof(CallArea, stack_limit));
    for (unsigned i = 0; i < LLVMCountParams(callee->function); i++) {
        LLVMValueRef argument = load_from_area(w, passed_type(w, callee, i), area, offset_of_argument(w, callee, i));
        (is_varying(callee, i) ? set_vector : set_uniform)(w, LLVMGetParam(callee->function, i), argument);
    }
}

static LLVMValueRef widen_callee(const Widener *kernel, Callee callee, const char *suffix) {
    Ir *ir = kernel->ir;
    Widener w = begin_widening(kernel->arena, callee.analysis, kernel->target, false, suffix);
    w.callees = kernel->callees;
    LLVMValueRef area = gang_param(&w, GANG_VOTES);
    LLVMTypeRef type = result_type(callee.function);
    take_arguments(&w, &callee, area);
    if (type != ir->void_type)
        w.result = ir_alloca(ir, vector_type(&w, type), "result");
    widen_flow(&w);
    if (w.result)
        store_to_area(&w, LLVMBuildLoad2(w.builder, vector_type(&w, type), w.result, ""), area, VECTOR_ALIGNMENT);
    LLVMReplaceAllUsesWith(gang_param(&w, GANG_FRAME), stack_memory(ir, w.code.frame_bytes, "frame"));
    end_widening(&w);
    ir_add_attribute(w.code.function, "noinline", 0);
    return w.code.function;
}

void widen_callees(const Widener *w) {
    for (size_t i = 0; w->callees && i < w->callees->all.count; i++) {
        Callee callee = w->callees->all.items[i];
        if (!callee.widened)
            continue;
        const char *suffix = arena_printf(w->arena, "%zu.%s", i, ir_name(w->code.function));
        LLVMValueRef widened = widen_callee(w, callee, suffix);
        w->callees->all.items[i].widened = widened;
        LLVMReplaceAllUsesWith(callee.widened, widened);
        LLVMDeleteFunction(callee.widened);
    }
}
