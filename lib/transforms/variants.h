/* Builds the variants of each kernel: one for each form that forms.c chooses, and the thread tier's. */
#ifndef OCELOT_TRANSFORMS_VARIANTS_H
#define OCELOT_TRANSFORMS_VARIANTS_H

#include "transforms/pipeline.h"

#include <ocelot/abi.h>

typedef struct Variant {
    LLVMValueRef entry;
    OcelotVariant abi; /* All but `entry`. */
} Variant;

typedef struct BuiltKernel {
    Vec(Variant) variants; /* Best first. */
    const char *remark;
    bool is_hurried; /* The back end should spend as little time on it as it can. */
} BuiltKernel;

/* Follows STAGE_PREPARE, and leaves no marker. The result has an item for each kernel of the catalog. */
BuiltKernel *build_tiers(Pipeline *p);

#endif
