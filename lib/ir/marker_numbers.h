/* The markers and their special values. Code that is built to bitcode reads this too. */
#ifndef OCELOT_IR_MARKER_NUMBERS_H
#define OCELOT_IR_MARKER_NUMBERS_H

typedef enum Marker {
    MARKER_NONE,
#define MARKER(name, symbol, signature, class, service) MARKER_##name,
#include "ir/markers.def"
#undef MARKER
    MARKER_END,
} Marker;

typedef enum Special {
    SPECIAL_TID,                            /* Three each: x, y, z. */
    SPECIAL_THREAD_INDEX = SPECIAL_TID + 3, /* Within the block; lane and warp numbers derive from it. */
    SPECIAL_NTID,
    SPECIAL_CTAID = SPECIAL_NTID + 3,
    SPECIAL_NCTAID = SPECIAL_CTAID + 3,
    SPECIAL_CLUSTER_NCTAID = SPECIAL_NCTAID + 3,
    SPECIAL_EXPLICIT_CLUSTER = SPECIAL_CLUSTER_NCTAID + 3,
    SPECIAL_SMID,
    SPECIAL_NSMID,
    SPECIAL_GRIDID,
    SPECIAL_DYNAMIC_SHARED_BYTES,
    SPECIAL_TOTAL_SHARED_BYTES,
    SPECIAL_RESERVED_SHARED_OFFSET, /* Only on a GPU. */
    SPECIAL_ENVREG,                 /* 32 of them. */
} Special;

#endif
