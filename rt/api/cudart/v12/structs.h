/* Most structs of an older version are the start of today's. */
#ifndef OCELOT_RT_API_CUDART_V12_STRUCTS_H
#define OCELOT_RT_API_CUDART_V12_STRUCTS_H

#include "api/cudart/cudart.h"

#include <string.h>

static inline Status store_start(void *older, const void *whole, size_t bytes) {
    return valid(older) ?: DO(memcpy(older, whole, bytes));
}

/* Today's `type`, with zeros after the bytes that the program gave, or NULL if it gave none. */
#define EXTENDED(type, older, bytes) ((older) ? (const type *)memcpy(&(type){0}, older, bytes) : NULL)

/* Stores the first bytes of CUDA 12's cudaDeviceProp. */
Status store_older_properties(Caller caller, void *properties, size_t bytes, int number);

#endif
