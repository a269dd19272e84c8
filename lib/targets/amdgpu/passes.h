/* The steps from one thread's IR to an AMD kernel, in the order in which amdgpu.c runs them. */
#ifndef OCELOT_TARGETS_AMDGPU_PASSES_H
#define OCELOT_TARGETS_AMDGPU_PASSES_H

#include "ir/markers.h"
#include "targets/gpu/gpu.h"
#include "transforms/analysis/effects.h"

/* The effects at which a lane may have to wait for another. */
enum { EFFECTS_THAT_SUSPEND = EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_POLLS };

/* How a kernel uses the library's part of shared memory. In rising order. */
typedef enum WorkspaceUse { WORKSPACE_UNUSED, WORKSPACE_USED, WORKSPACE_CLEARED } WorkspaceUse;

/* hardware.c. Replaces the builtins that the hardware has instructions for. */
void use_hardware_builtins(Ir *ir);

/* stack.c. The first takes the memory for `alloca` from an array in its function. */
void pool_dynamic_variables(Ir *ir);
void guard_stack(Arena *arena, Ir *ir);

/* lockstep.c */
typedef struct Lockstep {
    const char *hazard; /* NULL, or why the kernel's lanes cannot run in lockstep. */
    bool needs_rows;    /* They can only if no wave spans two rows of a block. */
} Lockstep;

Lockstep judge_lockstep(const Effects *effects, LLVMValueRef kernel, const KernelInfo *info, unsigned wave_size);

/* lane_scheduler.c */
typedef struct LaneScheduler {
    Arena *arena;
    Ir *ir;
    const Effects *effects;
    Map step_of;       /* For each function that may suspend, the form that can be resumed. */
    uint32_t requests; /* A bit for each marker at which those wait. */
} LaneScheduler;

LaneScheduler make_functions_resumable(Arena *arena, Ir *ir, const Effects *effects);
WorkspaceUse schedule_lanes(const LaneScheduler *scheduler, LLVMValueRef kernel);

/* entry.c. Returns the kernel that replaces this one. */
LLVMValueRef build_entry(Arena *arena, Ir *ir, LLVMValueRef kernel, const KernelInfo *info, WorkspaceUse use);
/* Only a kernel knows how much of its shared memory is dynamic. */
void refuse_shared_sizes(Arena *arena, Ir *ir);
/* The first instruction that is not an alloca. */
LLVMValueRef first_statement(LLVMValueRef function);
/* Moves the blocks and attributes to a function that has none. Parameters are left to the caller. */
void move_body(LLVMValueRef from, LLVMValueRef to);

/* spaces.c. Until this, all pointers are generic. It needs the machine's data layout. */
void assign_address_spaces(Arena *arena, Program *program);

/* library.c. Defines the markers, and sets the processor of every function. */
bool link_library(const GpuJob *job);
void export_library_variables(const GpuJob *job);
/* Gets each kernel that reaches the builder's place refused. */
void refuse_here(Arena *arena, Ir *ir, const char *why);
LLVMValueRef call_library(Ir *ir, const char *name, const char *signature, LLVMValueRef *args);

/* workarounds.c */
void avoid_faults_of_llvm(Ir *ir);

#endif
