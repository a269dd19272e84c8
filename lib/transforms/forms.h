/* Chooses the forms of gang that a kernel is compiled for. */
#ifndef OCELOT_TRANSFORMS_FORMS_H
#define OCELOT_TRANSFORMS_FORMS_H

#include "common/support/catalog.h"
#include "transforms/analysis/analysis.h"
#include "transforms/analysis/merging.h"
#include "transforms/target_info.h"

/* What the choice depends on. */
typedef struct KernelTraits {
    Arena *arena;
    Ir *ir;
    const TargetInfo *target;
    const KernelInfo *info;
    LLVMValueRef kernel;
    unsigned effects;
    bool has_rows;    /* It tells the rows of a block apart. */
    bool keeps_warps; /* No warp may be spread over several gangs. */
    bool needs_warps; /* Each gang must be exactly one warp. */
    Merging merging;
} KernelTraits;

typedef struct ChosenForm {
    GangForm form;
    bool is_likely; /* To run, so that it is worth its fast paths. */
    double cycles;  /* For each thread. */
} ChosenForm;

typedef Vec(ChosenForm) FormVec;

/* The widest form that takes every block which the kernel can be launched with. */
GangForm general_form(const KernelTraits *k);

/* In the order in which the runtime should try them. */
FormVec choose_forms(const KernelTraits *k);

#endif
