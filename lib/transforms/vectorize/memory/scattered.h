/* Accesses whose addresses are known only at run time. Most of their code is in routines, which save the registers
 * that they use. Vectors pass to and from a routine through memory. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MEMORY_SCATTERED_H
#define OCELOT_TRANSFORMS_VECTORIZE_MEMORY_SCATTERED_H

#include "transforms/vectorize/memory/access.h"

/* Scalar code is written out for this many lanes. */
enum { UNROLLED_LANES = 8 };

typedef struct Scattered {
    Widener *w;
    LLVMTypeRef element, index;
    unsigned fields;
    int64_t scale;
    LLVMValueRef base;            /* NULL if the indices are whole addresses. */
    LLVMValueRef indices, values; /* Memory. */
    LLVMValueRef mask;
    LLVMValueRef inst;   /* For an atomic. */
    const void *details; /* Whatever else the builder of a routine needs. */
} Scattered;

/* indices.c. Leaves `indices` and `values` to the caller. */
Scattered describe_scattered(Widener *w, Addresses addresses, LLVMTypeRef element, unsigned fields);
size_t lane_bytes(const Scattered *s);
/* Calls the routine of this kind, which `build` writes if the module lacks it. */
void call_routine(const Scattered *s, const char *kind, void (*build)(const Scattered *s));
/* Here a lane is an i64. */
LLVMValueRef element_at(Widener *w, LLVMValueRef memory, LLVMTypeRef type, LLVMValueRef position);
LLVMValueRef lane_after(Widener *w, LLVMValueRef lane, unsigned count);
LLVMValueRef is_lane(Widener *w, LLVMValueRef lane);
LLVMValueRef load_index(const Scattered *s, LLVMValueRef lane);
LLVMValueRef load_indices(const Scattered *s);
LLVMValueRef address_at(const Scattered *s, LLVMValueRef index);
LLVMValueRef unaligned(LLVMValueRef access);
/* The back end would take indices out of their vector one by one, or store a vector in halves or under a mask. */
LLVMValueRef as_written(LLVMValueRef access);

/* runs.c. How far the index rises along a run; 0 if the lanes cannot form one. */
uint64_t run_step(const Scattered *s);
/* A quick guess: most of the first lanes are next to their neighbours. */
LLVMValueRef seem_near(const Scattered *s, LLVMValueRef indices);
/* The mask of the lanes whose run goes on in the next lane. */
LLVMValueRef lanes_that_lead(const Scattered *s, LLVMValueRef indices);
/* Whether all lanes are active, and each row is one run. Also finds where the rows start. */
LLVMValueRef rows_are_runs(const Scattered *s, LLVMValueRef indices, LLVMValueRef starts[MAX_ROWS]);
void go_on_if(Ir *ir, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
LLVMValueRef call_on_run(Ir *ir, const char *intrinsic, LLVMValueRef values, LLVMValueRef *args);
/* These two jump to `otherwise` if the lanes are in no such order, when some may have been stored already.
 * The first needs mask registers, and takes single fields. */
LLVMValueRef load_runs(const Scattered *s, LLVMValueRef indices, LLVMBasicBlockRef otherwise);
void store_runs(const Scattered *s, LLVMValueRef indices, LLVMValueRef values, LLVMBasicBlockRef otherwise);

/* strips.c. How the lanes are likely to lie, if a strip can serve them. */
typedef enum Spread { SPREAD_UNKNOWN, SPREAD_SWAPPED, SPREAD_WITH_GAPS } Spread;
Spread spread_of(const Access *access, const Scattered *s);
/* These jump to `otherwise` like those for runs. The values are whole groups, one lane's after the other's. */
LLVMValueRef load_strips(const Scattered *s, Spread spread, LLVMValueRef indices, LLVMBasicBlockRef otherwise);
void store_strips(const Scattered *s, Spread spread, LLVMValueRef indices, LLVMValueRef values,
                  LLVMBasicBlockRef otherwise);

/* prefetch.c. For rows that are likely to be one run, or two. */
void prefetch_rows(const Access *access, const Scattered *lanes, LLVMValueRef indices);

/* scatter.c */
void scatter_by_call(Scattered s, LLVMValueRef indices, LLVMValueRef values, bool seeks_runs);

#endif
