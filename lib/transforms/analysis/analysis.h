/* How a kernel's values and control flow differ between the lanes of a gang. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_ANALYSIS_H
#define OCELOT_TRANSFORMS_ANALYSIS_ANALYSIS_H

#include "ir/cfg.h"
#include "transforms/analysis/operations.h"

#include <ocelot/abi.h>

enum { MAX_ROWS = 4 };
enum { MAX_GROUP_BYTES = 16 }; /* What each lane can move in one access. */

/* A gang is `rows` runs of `row_lanes` threads. In a tile, each row is part of one row of the block. */
typedef struct GangForm {
    OcelotLayout layout;
    unsigned row_lanes, rows;
    bool is_warp;
} GangForm;

static inline unsigned gang_width(GangForm form) {
    return form.row_lanes * form.rows;
}

/* Like a wave of 64 lanes on an AMD GPU. Such a form is only searched for hazards between its warps. */
static inline bool spans_warps(GangForm form) {
    return form.is_warp && gang_width(form) > OCELOT_WARP_SIZE;
}

typedef enum ShapeKind {
    SHAPE_UNSEEN,
    SHAPE_AFFINE, /* Lane i of a row holds the row's base plus i * stride, in the value's own arithmetic. */
    SHAPE_VARYING,
} ShapeKind;

/* What a gang must test before it relies on an affine shape. */
typedef enum Check {
    CHECK_NONE,          /* Nothing beyond what its operands need. */
    CHECK_SIGNED_ENDS,   /* The strided operand does not wrap, and the last lane's result is as the shape says. */
    CHECK_UNSIGNED_ENDS, /* Likewise. */
    CHECK_LANES,         /* The value is computed as a vector, and each active lane is compared with the shape. */
} Check;

typedef struct Shape {
    ShapeKind kind;
    bool per_row;    /* The rows' bases may differ. */
    bool speculated; /* Holds only if this value's check and those of its operands pass. */
    Check check;
    uint8_t zeros; /* Low bits of each base that are known to be zero. */
    uint8_t bits;  /* Every lane is below 2^bits. */
    uint8_t depth; /* Operations between a speculated value and the vectors that it can be recomputed from. */
    int64_t stride;
} Shape;

static inline bool shape_is_uniform_in_rows(Shape shape) {
    return shape.kind == SHAPE_AFFINE && shape.stride == 0 && !shape.speculated;
}

static inline bool shape_is_uniform(Shape shape) {
    return shape_is_uniform_in_rows(shape) && !shape.per_row;
}

typedef struct NodeFlow {
    bool is_exit;                      /* Does nothing but return, so lanes that go there are simply dropped. */
    bool splits;                       /* Ends in a branch on which lanes may differ. */
    bool is_join;                      /* Lanes may arrive by different edges, or on different iterations of a loop. */
    bool loop_diverges;                /* For a header: lanes may leave the loop while others stay. */
    NodeVec waiting;                   /* Where other lanes may be waiting while this node runs. */
    const struct Departure *departure; /* If all the lanes that enter it may leave the gang there. */
} NodeFlow;

/* patterns.c fills these in when it is first asked. */
typedef struct Patterns {
    Map of_values;
    uint64_t *possible_lanes; /* By order. */
} Patterns;

typedef struct Analysis {
    Arena *arena;
    Ir *ir;
    const Cfg *cfg;
    GangForm form;
    Map shapes;
    Map element_sizes; /* Of the local variables that are interleaved. */
    NodeFlow *flow;    /* By order. */
    Patterns *patterns;
} Analysis;

/* The kernel must have been through STAGE_PREPARE. */
Analysis *analyze(Arena *arena, Ir *ir, LLVMValueRef kernel, GangForm form);
/* The same for a function that a gang calls. `varying` has a bit for each argument that is not uniform. */
Analysis *analyze_callee(Arena *arena, Ir *ir, LLVMValueRef function, GangForm form, uint64_t varying);
uint64_t varying_arguments(const Analysis *analysis, LLVMValueRef call);
Shape shape_of(const Analysis *analysis, LLVMValueRef value);

static inline NodeFlow *flow_of(const Analysis *analysis, const Node *node) {
    return &analysis->flow[node->order];
}

/* If the value only adds something exactly affine to one speculated operand, that operand; otherwise NULL. */
LLVMValueRef shifted_operand(const Analysis *analysis, LLVMValueRef value);
/* For a GEP with one 64-bit index, the bytes that one step of it moves; otherwise 0. */
int64_t gep_scale(const Analysis *analysis, LLVMValueRef value);
/* Whether the value is used only as an offset into the shared window. */
bool is_shared_offset(const Analysis *analysis, LLVMValueRef value);
/* Whether it points into a local variable whose lanes are interleaved. */
bool is_interleaved(const Analysis *analysis, LLVMValueRef pointer);
size_t local_bytes_per_lane(const Analysis *analysis, LLVMValueRef variable);
/* Bytes from one lane's copy to the next. */
size_t local_stride(const Analysis *analysis, LLVMValueRef variable);

/* Keeps later analyses from interleaving it. */
void keep_local_whole(LLVMValueRef variable);

/* The parts of analyze(). */
void lay_out_locals(Analysis *analysis);
Shape infer_shape(const Analysis *analysis, LLVMValueRef inst);
void spread_divergence(Analysis *analysis, Node *branch);

#endif
