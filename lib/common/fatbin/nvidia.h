/* The device code that nvcc and clang embed in host objects: a fatbin, or bare PTX text. */
#ifndef OCELOT_COMMON_FATBIN_NVIDIA_H
#define OCELOT_COMMON_FATBIN_NVIDIA_H

#include "common/support/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* The section that holds a program's wrappers. */
#define NVIDIA_WRAPPER_SECTION ".nvFatBinSegment"
/* Those that hold their data, without and with -rdc. */
#define FATBIN_SECTION ".nv_fatbin"
#define RELOCATABLE_SECTION "__nv_relfatbin"

/* The sonames of the libraries that Ocelot stands in for. */
#define RUNTIME_STANDINS "libcudart.so.13 libcudart.so.12 libcudart.so.11.0"
#define DRIVER_STANDIN "libcuda.so.1"
/* The auditor that replaces the static runtime, and how the names of that runtime's inner functions start. */
#define STATIC_AUDITOR "libocelot-static.so"
#define STATIC_RUNTIME_PREFIX "libcudart_static_"
#define STRIPPED_RUNTIME_MESSAGE                                                                                       \
    "holds NVIDIA's static runtime and is stripped, so that cannot be replaced; use a build that has its symbols, or " \
    "one with the shared runtime (nvcc -cudart shared, and most of conda-forge's packages)"
/* How the loader is given the room for thread variables that an auditor makes it need. */
#define TUNABLES_VARIABLE "GLIBC_TUNABLES"
#define TLS_ROOM_TUNABLE "glibc.rtld.optional_static_tls="
/* How `ocelot run` says where the real one is. It is no part of the public interface. */
#define DRIVER_VARIABLE "OCELOT_INTERNAL_DRIVER"
/* What tells a stand-in from the real one. */
#define STANDIN_SYMBOL "ocelot_rt_register"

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

enum { NVIDIA_PREFERRED_SM = 80 };

/* The compute capability of a device that has none of its own. `asked` is the user's, or 0. */
static inline unsigned nvidia_capability(unsigned asked, unsigned needed) {
    return asked ?: needed > NVIDIA_PREFERRED_SM ? needed : NVIDIA_PREFERRED_SM;
}

/* Whether a wrapper's data is a fatbin. Otherwise it is text that ends at a NUL. */
bool nvidia_is_fatbin(const void *data);

/* All of a wrapper's data. */
Bytes nvidia_fatbin_extent(const void *data);

/* A hash of the contents of a wrapper's data, never 0. The data must be whole: see nvidia_fatbin_ptx(). */
uint64_t nvidia_fatbin_key(const void *data);

/* How well PTX suits a device of some compute capability; lower is better. First comes the highest that NVIDIA's driver
 * would take, sm_90 before sm_90a, and then the lowest of the rest. `suffix` is 'a', 'f' or NUL. */
uint64_t nvidia_rank(uint64_t sm, char suffix, unsigned capability);

/* In the rest, `bytes` may run on past the end of the fatbin. */

/* Finds the PTX of the best rank; `ptx->data` is NULL if there is none. Returns NULL, or why the bytes cannot be read.
 */
const char *nvidia_fatbin_ptx(Arena *arena, Bytes bytes, unsigned capability, Bytes *ptx);

/* Whether that is the same for two capabilities. */
bool nvidia_same_ptx(Bytes bytes, unsigned one, unsigned other);

/* The capability that a fatbin needs: that of its lowest PTX, or 0. */
unsigned nvidia_fatbin_sm(Bytes bytes);
/* The same for those that nvcc has linked. They may include NVIDIA's own, whose PTX is for its newest GPU, so the
 * lowest counts. */
unsigned nvidia_linked_sm(const BytesVec *fatbins);

/* nvcc embeds PTX even for a file with no device code. True also if some PTX cannot be read. */
bool nvidia_declares_anything(Bytes bytes);

#endif
