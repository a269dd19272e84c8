/* What loads and stores have in common. Each has a fast form for when the address's shape holds and the mask allows
 * it, and otherwise gathers or scatters. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MEMORY_ACCESS_H
#define OCELOT_TRANSFORMS_VECTORIZE_MEMORY_ACCESS_H

#include "transforms/vectorize/widener.h"

enum { PAGE_BYTES = 4096 };

typedef struct Access {
    Widener *w;
    LLVMValueRef inst, pointer;
    Shape shape;         /* Of the pointer. */
    LLVMTypeRef element; /* As a vector holds it. */
    unsigned fields;     /* Elements for each lane. */
    size_t size;         /* Bytes for each lane. */
} Access;

Access describe_access(Widener *w, LLVMValueRef inst, unsigned fields);
bool is_contiguous(const Access *access);
/* Contiguous, or at one address in each row. */
bool is_whole(const Access *access);
/* Memory that only this host thread uses, and that has room for a whole vector around any lane's part of it. */
bool is_private(const Access *access);
bool has_masked_instructions(const Access *access);
/* Gives a new load or store what is known of the original. */
LLVMValueRef like_original(const Access *access, LLVMValueRef built);
/* For private memory, in place of a masked store: the first reads a vector, and the second puts it back with other
 * values in some lanes. */
LLVMValueRef load_for_write_back(const Access *access, LLVMTypeRef type, LLVMValueRef address);
void write_back(const Access *access, LLVMValueRef old, LLVMValueRef lanes, LLVMValueRef values);
/* Whether so many bytes from the address on lie in one page. */
LLVMValueRef lies_in_page(Ir *ir, LLVMValueRef address, size_t bytes);
LLVMValueRef call_masked(const Access *access, const char *name, unsigned lanes, LLVMValueRef pointer,
                         LLVMValueRef *args);
LLVMValueRef pointer_vector(Widener *w, Addresses addresses);
/* What Addresses says, for one lane's index. */
LLVMValueRef lane_address(Ir *ir, LLVMValueRef base, LLVMValueRef index, int64_t scale);
/* The base, or for a row with no active lane the middle of some scratch memory. */
LLVMValueRef readable_base(const Access *access, unsigned row);

/* scattered.c. These take any addresses. `values` has each lane's fields side by side. */
Fields gather(const Access *access);
void scatter(const Access *access, LLVMValueRef values);
/* The helper whose name is the stem and the bits that each lane moves. */
LLVMValueRef call_sized_helper(const Access *access, const char *stem, LLVMValueRef *args);

#endif
