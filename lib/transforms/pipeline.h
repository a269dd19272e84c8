/* The passes between translation and code generation. pipeline.c has the table. */
#ifndef OCELOT_TRANSFORMS_PIPELINE_H
#define OCELOT_TRANSFORMS_PIPELINE_H

#include "ir/passes.h"
#include "ir/target.h"
#include "transforms/analysis/hazards.h"
#include "transforms/serialize/departures.h"
#include "transforms/vectorize/widen.h"

/* A stage is a run of passes with no decision between them. variants.c decides which functions go through which. */
typedef enum Stage {
    STAGE_PREPARE,  /* The module. Leaves SSA form, two-way branches and canonical loops. */
    STAGE_TIERS,    /* The module, on a CPU. */
    STAGE_KERNEL,   /* Each kernel that can be widened. */
    STAGE_SHAPES,   /* The same, once it is analyzed. */
    STAGE_TUNED,    /* The same, if it is known whether gangs must be warps. */
    STAGE_HAZARDS,  /* Each variant that is wanted. */
    STAGE_VARIANT,  /* Each variant that is possible. */
    STAGE_THREAD,   /* The thread tier's copy of each kernel, and each function that was not inlined. */
    STAGE_DEPARTED, /* Each kernel whose lanes may depart, after its last variant. */
    STAGE_SCALAR,   /* The functions of the last two stages. */
    STAGE_LOWER,    /* The module. */
    STAGE_LATE,     /* The module, or each variant as a module of its own. */
} Stage;

/* What the passes over one kernel are told, and what they leave for each other. */
typedef struct KernelState {
    unsigned effects;
    Choices choices;
    bool needs_warps; /* Each gang must be exactly one warp. */
    Departures departures;

    /* Of the variant at hand. */
    const Analysis *analysis; /* A pass that outdates it renews it. NULL if the hazards rule the variant out. */
    Hazards hazards;
    OcelotTier tier;
    bool favours_speed; /* It is likely to run, and so has a budget for fast paths. */
    const char *suffix;
    GangCode code;
} KernelState;

/* One module on its way through the passes. The caller fills in the first group. */
typedef struct Pipeline {
    Arena *arena;
    Diag *diag;
    Ir *ir;
    const char *target_name;
    const TargetInfo *target;
    const ImageOptions *options;
    Program *program;             /* For STAGE_TIERS. */
    LLVMTargetMachineRef machine; /* For STAGE_LATE. */

    Effects effects;
    LLVMValueRef *thread_entries; /* For each kernel of the catalog. */
    Meetings meetings;
    KernelState kernel;
    LLVMValueRef function; /* The one at hand, or NULL for the module. A pass that builds another moves on to it. */
    bool is_thread_entry;  /* Whether that function only ever runs on a thread's own fiber. */
    size_t outlined_stack_bytes;
} Pipeline;

/* At most one of the last four is set. */
typedef struct Pass {
    Stage stage;
    const char *name;
    void (*run)(Pipeline *p);
    void (*on_module)(Ir *ir);
    void (*on_function)(Ir *ir, LLVMValueRef function); /* In a stage of the module, on each that is defined. */
    const char *llvm;                                   /* Spelled as for `opt -passes`. */
} Pass;

/* `function` is NULL for a stage of the module. */
void run_stage(Pipeline *p, Stage stage, LLVMValueRef function);
/* Then prints and verifies the IR, if the options ask for that. Invalid IR is a compiler's bug, and aborts. */
void run_pass(Pipeline *p, const Pass *pass);

/* The first row with the name, or NULL. */
const Pass *pass_named(const char *name);
/* In order, each once. */
StringVec pass_names(Arena *arena);

#endif
