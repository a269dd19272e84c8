/* How widened code passes fragments to the routines for matrices.
 *
 * A slot is one 32-bit register of the whole warp. A routine finds each of its slots in memory, at an offset that a
 * constant table of the call's own gives, and leaves its results in their place. Widening stores the operands to one
 * array before each call, and loads the results from it. give_fragments_homes() then removes most of those moves. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MATRIX_HOMES_H
#define OCELOT_TRANSFORMS_VECTORIZE_MATRIX_HOMES_H

#include "transforms/vectorize/widen.h"

/* Attributes of such a routine, and of one that only reads its slots. */
#define HAS_SLOTS "ocelot-has-slots"
#define KEEPS_SLOTS "ocelot-keeps-slots"

enum { PARAM_HOMES, PARAM_OFFSETS, FIRST_OWN_PARAM };
enum { SLOT_BYTES = OCELOT_WARP_SIZE * sizeof(uint32_t), MAX_ROUTINE_SLOTS = 16 };

/* Runs between widening and splitting. It may add to the frame. */
void give_fragments_homes(Ir *ir, GangCode *code);

#endif
