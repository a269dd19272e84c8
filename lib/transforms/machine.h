/* What the passes know of the processor. */
#ifndef OCELOT_TRANSFORMS_MACHINE_H
#define OCELOT_TRANSFORMS_MACHINE_H

#include <stdbool.h>

typedef struct Machine {
    unsigned vector_bits;
    bool has_fma, converts_halves;
    bool has_mask_registers; /* Masked stores, gathers and scatters are single, fast instructions. */
} Machine;

#endif
