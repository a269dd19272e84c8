/* Sorts the elements of some registers into other registers, with permutations of two at a time. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MEMORY_NETWORK_H
#define OCELOT_TRANSFORMS_VECTORIZE_MEMORY_NETWORK_H

#include "transforms/vectorize/widener.h"

enum { NOTHING = -1 };

typedef struct Permutation {
    unsigned left, right;
    int8_t order[MAX_LANES]; /* As in a shufflevector. */
} Permutation;

/* Registers are numbered: first the sources, and then the steps. An element is register * length + position. */
typedef struct Network {
    unsigned length, sources, outputs;
    size_t element_bytes;
    Vec(Permutation) steps;
    unsigned *results; /* The register that each output is. */
} Network;

/* `wanted` has the element, or NOTHING, for each position of each output. It is overwritten. */
void plan_network(Arena *arena, Network *network, int *wanted);
/* In instructions. */
unsigned network_cost(const Network *network, const TargetInfo *target);
LLVMValueRef *build_network(Widener *w, const Network *network, const LLVMValueRef *sources);

/* The elements of a block of 16 bytes, within which every target permutes cheaply. */
static inline unsigned block_length(size_t element_bytes) {
    return 16 / (unsigned)element_bytes;
}

#endif
