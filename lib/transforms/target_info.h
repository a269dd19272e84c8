/* What the passes may ask about the processor. They never ask which one it is. */
#ifndef OCELOT_TRANSFORMS_TARGET_INFO_H
#define OCELOT_TRANSFORMS_TARGET_INFO_H

#include "ir/ir.h"

#include <ocelot/abi.h>

/* Rough counts of cycles. */
typedef struct Costs {
    double operation, access;
    double lane_access; /* For each lane of a gather, or of a loop over lanes. */
    double far_access;  /* A scalar thread walks across memory that neighbouring threads share. */
    double barrier;     /* For each time that a gang, or a scalar thread, stops and resumes. */
    double loop_exit;   /* A scalar thread's mispredicted exit, spread over its last iterations. */
} Costs;

typedef struct TargetInfo {
    unsigned vector_bits, vector_registers;
    unsigned swap_bytes; /* The most that a compare-and-swap takes. */
    const Costs *costs;
    bool has_fma, has_gathers;
    bool has_mask_registers;  /* Masked stores, gathers and scatters are single, fast instructions. */
    bool converts_halves;     /* Between f16 and f32. */
    bool converts_long_lanes; /* From vectors of i64 to floats. */
    bool has_canonical_nans;  /* It computes the NaNs that a GPU does. */

    /* NULL, or the builders of a test at run time, and of what may stand behind it. x86/extensions.h has the terms. */
    LLVMValueRef (*has_extension)(Ir *ir, OcelotExtension extension);
    LLVMValueRef (*dot_product)(Ir *ir, OcelotExtension extension, LLVMValueRef sum, LLVMValueRef a, LLVMValueRef b);

    /* Picks from one register of i32 by the low bits of each lane of another. May be NULL. */
    LLVMValueRef (*permute)(Ir *ir, LLVMValueRef values, LLVMValueRef lanes);

    /* The target's own passes, any of which may be NULL. pipeline.c says when they run. */
    void (*replace_builtins)(Ir *ir), (*lower)(Ir *ir), (*optimize)(Ir *ir), (*select_instructions)(Ir *ir);
} TargetInfo;

/* Of 32 bits each. */
static inline unsigned lanes_in_register(const TargetInfo *target) {
    return target->vector_bits / 32;
}

/* Whether the registers hold enough values of so many lanes for ordinary arithmetic not to spill. */
static inline bool has_registers_for(const TargetInfo *target, unsigned lanes) {
    enum { LIVE_VALUES = 4 };
    return target->vector_registers * lanes_in_register(target) >= LIVE_VALUES * lanes;
}

#endif
