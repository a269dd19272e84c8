/* The interface for analyses of one's own. A plug-in is a shared library that defines ocelot_plugin_init(), and is
 * loaded with `ocelot run --plugin=FILE[,ARGUMENT]`.
 *
 * Events never overlap, although they may come on different host threads. They must not call CUDA. What an event points
 * at is valid until it returns; an instruction stays where it is for the whole run. Later releases only add fields. */
#ifndef OCELOT_PLUGIN_H
#define OCELOT_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct OcelotTraceKernel {
    const char *name;   /* Demangled. */
    const char *symbol; /* As in the PTX. */
    uint32_t grid[3], block[3];
    size_t dynamic_shared_bytes;
} OcelotTraceKernel;

typedef struct OcelotTraceBlock {
    const OcelotTraceKernel *kernel;
    uint32_t id[3];
} OcelotTraceBlock;

typedef struct OcelotTraceThread {
    const OcelotTraceBlock *block;
    uint32_t id[3];
    uint32_t index; /* In its block, x fastest. Each 32 make a warp. */
} OcelotTraceThread;

typedef struct OcelotTraceInstruction {
    const char *mnemonic; /* Such as "ld.global.f32". */
    const char *text;     /* With its guard and operands. */
    const char *function; /* Demangled. */
    /* In the CUDA source if the PTX has line information, and else in the PTX. For code that was inlined from the
     * toolkit's headers, it is the place of the call. */
    const char *file;
    uint32_t line;
    uint32_t ptx_line;
} OcelotTraceInstruction;

typedef enum OcelotAccessKind { OCELOT_ACCESS_LOAD, OCELOT_ACCESS_STORE, OCELOT_ACCESS_ATOMIC } OcelotAccessKind;

typedef enum OcelotSpace {
    OCELOT_SPACE_GLOBAL,
    OCELOT_SPACE_SHARED,
    OCELOT_SPACE_LOCAL,
    OCELOT_SPACE_CONSTANT,
    OCELOT_SPACE_PARAMETER,
} OcelotSpace;

typedef struct OcelotTraceAccess {
    const OcelotTraceInstruction *instruction;
    OcelotAccessKind kind;
    OcelotSpace space;   /* Also of a generic address. */
    const void *address; /* The host's, in every space. If the kernel has a bug, it may be invalid. */
    size_t bytes;
} OcelotTraceAccess;

/* Events that are left NULL cost nothing. Those of a thread come just before it acts. */
typedef struct OcelotPlugin {
    void *data; /* Passed to each event. */
    void (*kernel_begin)(void *data, const OcelotTraceKernel *kernel);
    void (*kernel_end)(void *data, const OcelotTraceKernel *kernel);
    void (*block_begin)(void *data, const OcelotTraceBlock *block);
    void (*block_end)(void *data, const OcelotTraceBlock *block);
    /* `is_enabled` is 0 if its guard is false. */
    void (*instruction)(void *data, const OcelotTraceThread *thread, const OcelotTraceInstruction *instruction,
                        int is_enabled);
    /* Textures and surfaces are left out, and so is what a call passes, except where the callee loads it. */
    void (*memory)(void *data, const OcelotTraceThread *thread, const OcelotTraceAccess *access);
    /* A barrier opens. `warps` has a bit for each warp that waited at it. */
    void (*barrier)(void *data, const OcelotTraceBlock *block, uint32_t id, uint32_t warps);
    /* The process exits. */
    void (*finish)(void *data);
} OcelotPlugin;

/* Called in each process that uses CUDA, before its first launch, to fill in `plugin`, which starts as zeros.
 * `argument` is "" if there is none. Returns 0, or else the program's CUDA calls fail. */
__attribute__((visibility("default"))) int ocelot_plugin_init(OcelotPlugin *plugin, const char *argument);

#ifdef __cplusplus
}
#endif

#endif
