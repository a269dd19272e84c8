/* The device code that nvcc and clang embed in host objects: a fatbin, or bare PTX text. */
#ifndef OCELOT_FATBIN_NVIDIA_H
#define OCELOT_FATBIN_NVIDIA_H

#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* The section that holds a program's wrappers. */
#define NVIDIA_WRAPPER_SECTION ".nvFatBinSegment"
/* Those that hold their data, without and with -rdc. */
#define FATBIN_SECTION ".nv_fatbin"
#define RELOCATABLE_SECTION "__nv_relfatbin"

/* The sonames of the libraries that Ocelot stands in for. */
#define RUNTIME_STANDIN "libcudart.so.13"
#define DRIVER_STANDIN "libcuda.so.1"

enum {
    NVIDIA_WRAPPER_MAGIC = 0x466243B1,
    NVIDIA_WRAPPER_PLAIN = 1,
    NVIDIA_WRAPPER_DEVICE_LINKED = 2, /* From `nvcc -dlink`: its own data has no PTX. */
};

/* What a host object passes to __cudaRegisterFatBinary. */
typedef struct NvidiaWrapper {
    uint32_t magic, version;
    const void *data;
    const void *const *linked; /* If device-linked: the data of the original wrappers, ended by NULL. */
} NvidiaWrapper;

typedef struct NvidiaFatbinHeader {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t entry_bytes;
} NvidiaFatbinHeader;

/* The compute capability that the CPU device reports, unless a module's lowest PTX needs more. */
enum { NVIDIA_PREFERRED_SM = 80 };

/* Whether a wrapper's data is a fatbin. Otherwise it is text that ends at a NUL. */
bool nvidia_is_fatbin(const void *data);

/* All of a wrapper's data. */
Bytes nvidia_fatbin_extent(const void *data);

/* A hash of the contents of a wrapper's data, never 0. The data must be whole: see nvidia_fatbin_ptx(). */
uint64_t nvidia_fatbin_key(const void *data);

/* Lower is better: the highest PTX not above NVIDIA_PREFERRED_SM, or else the lowest; sm_90 before sm_90a. */
uint64_t nvidia_rank(uint64_t sm, bool is_chip_specific);

/* Finds the PTX of the best rank; `ptx->data` is NULL if there is none.
 * `bytes` may run on past the end of the fatbin. Returns NULL, or why the bytes cannot be read. */
const char *nvidia_fatbin_ptx(Arena *arena, Bytes bytes, Bytes *ptx);

/* The architecture of that PTX, found without unpacking it, or 0. */
unsigned nvidia_fatbin_sm(Bytes bytes);

/* nvcc embeds PTX even for a file with no device code. */
bool ptx_declares_anything(Bytes ptx);

#endif
