/* The operations of the reducing marker. Helpers that are built to bitcode read this too. */
#ifndef OCELOT_IR_REDUCTION_H
#define OCELOT_IR_REDUCTION_H

#include <stdint.h>

typedef enum Reduction {
    REDUCTION_ADD,
    REDUCTION_SMIN,
    REDUCTION_SMAX,
    REDUCTION_UMIN,
    REDUCTION_UMAX,
    REDUCTION_AND,
    REDUCTION_OR,
    REDUCTION_XOR,
} Reduction;

static inline uint32_t reduction_apply(Reduction reduction, uint32_t a, uint32_t b) {
    switch (reduction) {
    case REDUCTION_ADD: return a + b;
    case REDUCTION_SMIN: return (int32_t)a < (int32_t)b ? a : b;
    case REDUCTION_SMAX: return (int32_t)a > (int32_t)b ? a : b;
    case REDUCTION_UMIN: return a < b ? a : b;
    case REDUCTION_UMAX: return a > b ? a : b;
    case REDUCTION_AND: return a & b;
    case REDUCTION_OR: return a | b;
    default: return a ^ b;
    }
}

#endif
