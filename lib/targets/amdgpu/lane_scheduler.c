/* Lets the lanes of a wave wait for each other, as NVIDIA's can, by making the kernel a state machine:
 *
 *     do if (can run) switch (state) { case 0: ...; ask(marker); state = 1; break;  case 1: answer(); ... }
 *     while (serve());
 *
 * At each barrier, collective and yield a lane says what it waits for and goes to the end of the loop, where the whole
 * wave is together again and device/lane_scheduler.c serves it.
 *
 * A function that waits and could not be inlined becomes such a switch too. It keeps its variables in a frame, returns
 * to its caller when it must wait, and is called again with the same frame. */
#include "ir/flow.h"
#include "ir/passes.h"
#include "targets/amdgpu/device/layout.h"
#include "targets/amdgpu/passes.h"

/* The frames must fit beside a stack of no known bound: see stack.c. */
enum { FRAMES_BYTES = 12 * 1024, FRAME_ALIGNMENT = 16, EXTRA_PARAMS = 2 };

/* A lane that must wait leaves at `stop`, and comes back where `resume` leads. Both are plain branches. */
typedef struct Suspension {
    LLVMValueRef stop, resume;
} Suspension;

typedef struct StateMachine {
    const LaneScheduler *scheduler;
    Ir *ir;
    LLVMValueRef function;
    LLVMValueRef self, state; /* Pointers. */
    LLVMValueRef next_frame;  /* For the functions that it calls. */
    LLVMBasicBlockRef start, leave;
    Vec(Suspension) suspensions;
    uint32_t requests;
} StateMachine;

static bool suspends(const LaneScheduler *scheduler, LLVMValueRef function) {
    return effects_of_function(scheduler->effects, function) & EFFECTS_THAT_SUSPEND;
}

static bool is_waiting_marker(LLVMValueRef inst) {
    MarkerClass class = marker_class_of(inst);
    return class == MARKER_CLASS_BARRIER || class == MARKER_CLASS_COLLECTIVE || class == MARKER_CLASS_WARP_FENCE;
}

static LLVMValueRef is_running(const StateMachine *machine) {
    return call_library(machine->ir, "ocelot.turn.is.running", "bp", (LLVMValueRef[]){machine->self});
}

/* Ends the block before the instruction, and leaves the builder before the branch that it returns. */
static LLVMValueRef cut_before(Ir *ir, LLVMValueRef inst) {
    ir_split_head(ir, inst);
    LLVMValueRef branch = LLVMBuildBr(ir->builder, LLVMGetInstructionParent(inst));
    LLVMPositionBuilderBefore(ir->builder, branch);
    return branch;
}

static void ask(const StateMachine *machine, unsigned request, LLVMValueRef first, LLVMValueRef second,
                LLVMValueRef last) {
    Ir *ir = machine->ir;
    LLVMValueRef args[] = {machine->self, ir_i32(ir, request), first,
                           LLVMBuildZExtOrBitCast(ir->builder, second, ir->i64, ""),
                           LLVMBuildZExtOrBitCast(ir->builder, last, ir->i32, "")};
    call_library(ir, "ocelot.turn.ask", "vpiili", args);
}

/* A marker with few operands gets the number of its place instead. */
static void suspend_at_marker(StateMachine *machine, LLVMValueRef call) {
    Ir *ir = machine->ir;
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef branch = cut_before(ir, call), place = ir_i32(ir, machine->suspensions.count);
    ask(machine, marker_of(call), count > 0 ? LLVMGetOperand(call, 0) : place,
        count > 1 ? LLVMGetOperand(call, 1) : place, count > 2 ? LLVMGetOperand(call, count - 1) : place);
    vec_push(machine->scheduler->arena, &machine->suspensions, (Suspension){branch, branch});
    machine->requests |= 1U << marker_of(call);
    LLVMPositionBuilderBefore(ir->builder, call);
    ir_replace(call, call_library(ir, "ocelot.turn.answer", "ip", &machine->self));
}

static ValueVec arguments_of(Arena *arena, LLVMValueRef call) {
    ValueVec args = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        vec_push(arena, &args, LLVMGetOperand(call, i));
    return args;
}

static void suspend_at_call(StateMachine *machine, LLVMValueRef call, LLVMValueRef step) {
    Ir *ir = machine->ir;
    Arena *arena = machine->scheduler->arena;
    LLVMValueRef resume = cut_before(ir, call);
    LLVMBuildStore(ir->builder, ir_i32(ir, 0), machine->next_frame);
    ValueVec args = arguments_of(arena, call);
    vec_push(arena, &args, machine->self);
    vec_push(arena, &args, machine->next_frame);
    LLVMValueRef after = LLVMGetNextInstruction(call);
    LLVMPositionBuilderBefore(ir->builder, call);
    ir_replace(call, ir_call(ir, step, args.items));
    vec_push(arena, &machine->suspensions, (Suspension){cut_before(ir, after), resume});
}

/* Turns `pointer(...)` into `pointer == callee ? callee(...) : pointer(...)`, and returns the second call. */
static LLVMValueRef single_out(Ir *ir, LLVMValueRef call, LLVMValueRef callee) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(call);
    ir_split_head(ir, call);
    IrIf branch = ir_if(ir, LLVMBuildICmp(ir->builder, LLVMIntEQ, LLVMGetCalledValue(call), callee, ""), ODDS_EVEN);
    LLVMValueRef direct = ir_copy(ir, call);
    LLVMSetOperand(direct, LLVMGetNumArgOperands(call), callee);
    ir_else(ir, &branch);
    LLVMValueRef indirect = ir_copy(ir, call);
    ir_end_if(ir, &branch);
    LLVMValueRef result = LLVMTypeOf(call) == ir->void_type ? NULL : ir_merge(ir, &branch, direct, indirect);
    LLVMBuildBr(ir->builder, tail);
    ir_replace(call, result);
    return indirect;
}

static ValueVec calls_in(Arena *arena, LLVMValueRef function) {
    ValueVec calls = {0};
    ir_each_inst_in_function(inst, function) {
        if (LLVMIsACallInst(inst))
            vec_push(arena, &calls, inst);
    }
    return calls;
}

/* A pointer to a function that suspends only names it. */
static void make_calls_direct(const LaneScheduler *scheduler, LLVMValueRef function) {
    ValueVec calls = calls_in(scheduler->arena, function);
    vec_each(call, &calls) {
        if (ir_callee(*call))
            continue;
        ir_each_function(callee, scheduler->ir->module) {
            if (map_get(&scheduler->step_of, callee) && is_address_taken(callee) &&
                LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(*call))
                *call = single_out(scheduler->ir, *call, callee);
        }
    }
}

static void cut_at_suspensions(StateMachine *machine) {
    make_calls_direct(machine->scheduler, machine->function);
    ValueVec calls = calls_in(machine->scheduler->arena, machine->function);
    vec_each(call, &calls) {
        LLVMValueRef step = ir_callee(*call) ? map_get(&machine->scheduler->step_of, ir_callee(*call)) : NULL;
        if (step)
            suspend_at_call(machine, *call, step);
        else if (is_waiting_marker(*call))
            suspend_at_marker(machine, *call);
        else if (ir_calls_prefix(*call, "llvm.lifetime."))
            LLVMInstructionEraseFromParent(*call);
    }
    ir_run_function_passes(machine->function, "reg2mem");
}

/* Adds an entry block that has all the variables, and leaves the builder at its end. */
static void hoist_variables(StateMachine *machine) {
    Ir *ir = machine->ir;
    machine->start = LLVMGetEntryBasicBlock(machine->function);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMInsertBasicBlockInContext(ir->context, machine->start, "variables"));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (LLVMBasicBlockRef block = machine->start; block; block = LLVMGetNextBasicBlock(block)) {
        ir_each_inst(inst, block) {
            if (!LLVMIsAAllocaInst(inst))
                continue;
            LLVMInstructionRemoveFromParent(inst);
            LLVMInsertIntoBuilder(ir->builder, inst);
        }
    }
}

/* Ends the current block with the switch, and sends each suspension to `leave`. */
static void dispatch(const StateMachine *machine) {
    Ir *ir = machine->ir;
    LLVMValueRef state = LLVMBuildLoad2(ir->builder, ir->i32, machine->state, "");
    LLVMValueRef choice = LLVMBuildSwitch(ir->builder, state, machine->start, (unsigned)machine->suspensions.count);
    for (size_t i = 0; i < machine->suspensions.count; i++) {
        const Suspension *suspension = &machine->suspensions.items[i];
        LLVMAddCase(choice, ir_i32(ir, i + 1), LLVMGetSuccessor(suspension->resume, 0));
        LLVMPositionBuilderBefore(ir->builder, suspension->stop);
        LLVMBuildStore(ir->builder, ir_i32(ir, i + 1), machine->state);
        if (suspension->stop == suspension->resume)
            LLVMBuildBr(ir->builder, machine->leave);
        else
            LLVMBuildCondBr(ir->builder, is_running(machine), LLVMGetSuccessor(suspension->stop, 0), machine->leave);
        LLVMInstructionEraseFromParent(suspension->stop);
    }
}

/* The state comes first, and the variables follow at their strictest alignment. Returns the end. */
static LLVMValueRef move_variables_to_frame(Ir *ir, LLVMValueRef frame, LLVMValueRef next_frame) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(ir->builder);
    size_t alignment = FRAME_ALIGNMENT, size = 0;
    ir_each_inst(variable, block) {
        if (LLVMGetAlignment(variable) > alignment)
            alignment = LLVMGetAlignment(variable);
    }
    LLVMValueRef address = LLVMBuildPtrToInt(ir->builder, frame, ir->i64, "");
    LLVMValueRef excess = LLVMBuildAnd(ir->builder, address, ir_i64(ir, alignment - 1), "");
    LLVMValueRef base = ir_offset(ir, frame, LLVMBuildSub(ir->builder, ir_i64(ir, alignment), excess, ""));
    for (LLVMValueRef variable = LLVMGetFirstInstruction(block), next; variable != address; variable = next) {
        next = LLVMGetNextInstruction(variable);
        if (variable == next_frame)
            continue;
        size_t offset = align_up(size, LLVMGetAlignment(variable));
        size = offset + ir_size_of(ir, LLVMGetAllocatedType(variable));
        ir_replace(variable, ir_offset(ir, base, ir_i64(ir, offset)));
    }
    return ir_offset(ir, base, ir_i64(ir, align_up(size, FRAME_ALIGNMENT)));
}

static LLVMValueRef declare_step(Arena *arena, Ir *ir, LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned count = LLVMCountParamTypes(type);
    LLVMTypeRef *params = arena_array(arena, LLVMTypeRef, count + EXTRA_PARAMS);
    LLVMGetParamTypes(type, params);
    params[count] = params[count + 1] = ir->ptr;
    LLVMValueRef step = LLVMAddFunction(ir->module, arena_printf(arena, "%s.step", ir_name(function)),
                                        LLVMFunctionType(LLVMGetReturnType(type), params, count + EXTRA_PARAMS, false));
    LLVMSetLinkage(step, LLVMInternalLinkage);
    return step;
}

/* Returns the markers at which it waits. What is left of the function fails if a mistyped pointer leads there. */
static uint32_t define_step(const LaneScheduler *scheduler, LLVMValueRef function, LLVMValueRef step) {
    Ir *ir = scheduler->ir;
    unsigned count = LLVMCountParams(function);
    move_body(function, step);
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(function, i), LLVMGetParam(step, i));
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, function, ""));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    marker_call(ir, MARKER_TRAP, NULL);
    LLVMBuildUnreachable(ir->builder);

    LLVMPositionBuilderAtEnd(ir->builder, LLVMGetEntryBasicBlock(step));
    StateMachine machine = {scheduler,
                            ir,
                            step,
                            LLVMGetParam(step, count),
                            LLVMGetParam(step, count + 1),
                            .next_frame = ir_alloca(ir, ir->i32, "stand.in")};
    cut_at_suspensions(&machine);
    hoist_variables(&machine);
    LLVMValueRef end = move_variables_to_frame(ir, machine.state, machine.next_frame);
    ir_replace(machine.next_frame, end);
    call_library(ir, "ocelot.turn.claim.frame", "vpp", (LLVMValueRef[]){machine.self, end});
    machine.leave = ir_append_block(ir, "leave");
    dispatch(&machine);
    LLVMPositionBuilderAtEnd(ir->builder, machine.leave);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(step));
    LLVMBuildRet(ir->builder, result == ir->void_type ? NULL : LLVMConstNull(result));
    return machine.requests;
}

LaneScheduler make_functions_resumable(Arena *arena, Ir *ir, const Effects *effects) {
    LaneScheduler scheduler = {.arena = arena, .ir = ir, .effects = effects};
    ValueVec functions = {0};
    ir_each_function(function, ir->module) {
        if (LLVMGetLinkage(function) == LLVMInternalLinkage && suspends(&scheduler, function))
            vec_push(arena, &functions, function);
    }
    vec_each(function, &functions)
        map_put(arena, &scheduler.step_of, *function, declare_step(arena, ir, *function));
    vec_each(function, &functions)
        scheduler.requests |= define_step(&scheduler, *function, map_get(&scheduler.step_of, *function));
    return scheduler;
}

static LLVMValueRef add_bytes(Ir *ir, size_t size, const char *name) {
    LLVMValueRef variable = ir_alloca(ir, LLVMArrayType2(ir->i8, size), name);
    LLVMSetAlignment(variable, FRAME_ALIGNMENT);
    return variable;
}

static void leave_instead_of_returning(const StateMachine *machine) {
    Ir *ir = machine->ir;
    ir_each_block(block, machine->function) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (!last || ir_opcode(last) != LLVMRet)
            continue;
        LLVMPositionBuilderBefore(ir->builder, last);
        ask(machine, MARKER_END, ir_i32(ir, 0), ir_i32(ir, 0), ir_i32(ir, 0));
        LLVMBuildBr(ir->builder, machine->leave);
        LLVMInstructionEraseFromParent(last);
    }
}

WorkspaceUse schedule_lanes(const LaneScheduler *scheduler, LLVMValueRef kernel) {
    Ir *ir = scheduler->ir;
    LLVMPositionBuilderAtEnd(ir->builder, LLVMGetEntryBasicBlock(kernel));
    StateMachine machine = {scheduler,
                            ir,
                            kernel,
                            add_bytes(ir, sizeof(LaneState), "turn"),
                            ir_alloca(ir, ir->i32, "state"),
                            .next_frame = add_bytes(ir, FRAMES_BYTES + FRAME_ALIGNMENT, "frames")};
    cut_at_suspensions(&machine);
    bool has_frames = LLVMGetFirstUse(machine.next_frame) != NULL;
    uint32_t requests = machine.requests | (has_frames ? scheduler->requests : 0);
    bool has_named_barriers = effects_of_function(scheduler->effects, kernel) & EFFECT_PARTIAL_BARRIER;

    hoist_variables(&machine);
    LLVMValueRef end =
        has_frames ? ir_offset(ir, machine.next_frame, ir_i64(ir, FRAMES_BYTES)) : LLVMConstNull(ir->ptr);
    call_library(ir, "ocelot.turn.begin", "vpp", (LLVMValueRef[]){machine.self, end});
    LLVMBuildStore(ir->builder, ir_i32(ir, 0), machine.state);
    LLVMBasicBlockRef run = ir_next_block(ir, "run"), round = ir_next_block(ir, "round");
    machine.leave = ir_append_block(ir, "serve");
    LLVMBuildBr(ir->builder, round);
    LLVMPositionBuilderAtEnd(ir->builder, round);
    LLVMBuildCondBr(ir->builder, is_running(&machine), run, machine.leave);
    LLVMPositionBuilderAtEnd(ir->builder, run);
    dispatch(&machine);
    leave_instead_of_returning(&machine);

    LLVMPositionBuilderAtEnd(ir->builder, machine.leave);
    LLVMValueRef args[] = {machine.self, ir_i32(ir, requests), ir_int(ir->i1, has_named_barriers)};
    LLVMBasicBlockRef done = ir_append_block(ir, "done");
    LLVMBuildCondBr(ir->builder, call_library(ir, "ocelot.turn.serve", "bpib", args), round, done);
    LLVMPositionBuilderAtEnd(ir->builder, done);
    LLVMBuildRetVoid(ir->builder);
    return has_named_barriers                     ? WORKSPACE_CLEARED
           : requests >> MARKER_BARRIER_COUNT & 1 ? WORKSPACE_USED
                                                  : WORKSPACE_UNUSED;
}
