/* A fatbin that a program has registered, and the modules that hold its PTX.
 *
 * Of a fatbin's PTX versions a device runs the best for its capability. ocelot-ld has made a module of each version
 * that one of its targets would take. Any other is compiled when it is first needed, as are those of a program that
 * Ocelot did not link. */
#ifndef OCELOT_RT_API_COMMON_MODULE_BINARY_H
#define OCELOT_RT_API_COMMON_MODULE_BINARY_H

#include "core/module/jit.h"

typedef struct Version {
    Module *module;
    uint32_t unit; /* The fatbin's, among those that were linked together. */
} Version;

typedef struct Binary {
    LIST_ENTRY(Binary) link;
    Arena arena;
    BytesVec fatbins;      /* Several if nvcc has linked them. */
    Vec(Version) versions; /* The linked ones come first. */
    Version chosen[MAX_DEVICES];
    Status failure; /* Why it cannot be compiled. */
    Compilation compilation;

    /* For symbols.c. */
    struct Symbol *symbols;
    void (*before_end)(struct Binary *binary);
    bool lacks_mirrors;
} Binary;

typedef LIST_HEAD(BinaryList, Binary) BinaryList;
extern BinaryList binaries;

Binary *binary_register(const NvidiaWrapper *wrapper, void (*before_end)(Binary *binary));
/* `handle` may be one that has gone with its module. */
void binary_unregister(const void *handle);

/* The version whose managed variables are in use, which is then the only one that runs. NULL if there is none. */
const Version *binary_version_in_use(const Binary *binary);

/* The version for the device. Its module is NULL if it is yet to be compiled. */
Version binary_find_version(Binary *binary, const Device *device);
/* The same, but compiles it, and lets go of the lock meanwhile. If that fails, `failure` says why. */
Version binary_get_version(Binary *binary, const Device *device);

/* The host's stand-ins for its kernels and variables. `mirror` is the host's pointer to a managed variable. */
struct Symbol *add_symbol(Binary *binary, const void *address, const char *name, bool is_kernel);
void add_managed_symbol(Binary *binary, void **mirror, const char *name);
void remove_symbols(Binary *binary);
/* Gives the managed variables of every binary their memory. */
void use_managed_variables(void);

#endif
