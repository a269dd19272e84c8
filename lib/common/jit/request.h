/* Asks for device code to be compiled for this machine, into a shared library. The answer comes from the cache, or else
 * from the ocelot-jit program, so the process that asks never loads LLVM and survives a fault in it. */
#ifndef OCELOT_COMMON_JIT_REQUEST_H
#define OCELOT_COMMON_JIT_REQUEST_H

#include "common/fatbin/container.h"
#include "common/jit/probe_level.h"
#include "common/support/vec.h"
#include "common/system/file.h"
#include "common/tuning/choices.h"

#include <sys/types.h>

/* Where, below the prefix, the compiler lies. */
#define JIT_PROGRAM "libexec/ocelot/ocelot-jit"

/* The one export of a module's library, a pointer to its OcelotModuleRecord. */
#define JIT_MODULE_SYMBOL "ocelot_module"
/* That of a kernel's library, its OcelotCpuKernel. */
#define JIT_KERNEL_SYMBOL "ocelot_kernel"
/* A kernel's library leaves each variable as a weak symbol: this, and its place in the module's catalog. */
#define JIT_VARIABLE_PREFIX "ocelot.variable."

/* What a library holds. */
typedef enum JitScope {
    JIT_WHOLE_MODULE,
    /* The variables, and code only for the kernels that deal in addresses of functions. The others have no variants. */
    JIT_CHECKED_MODULE,
    /* The same, but what is malformed or unsupported in a kernel may go unseen until that is asked for. The kinds of
     * parameters are only those that are declared. */
    JIT_SKIMMED_MODULE,
    JIT_KERNEL,
} JitScope;

typedef struct JitOptions {
    JitScope scope;
    uint32_t opt_level; /* 0 to 3. */
    uint32_t debug_info;
    uint32_t strict; /* Fail on what is unsupported or undefined, instead of disabling the kernels that reach it. */
    uint32_t is_substitute; /* The library does not register itself, since it is to stand in for a module. */
    uint32_t capability;    /* Which of a fatbin's PTX versions to take: see nvidia_rank(). */
    ProbeLevel probes;
    ChoiceTrial trial;
    uint32_t unit, block[3]; /* The kernel's, and the only shape that it must serve, or zeros. */
} JitOptions;

typedef struct JitRequest {
    const char *target;
    JitOptions options;
    const Source *inputs; /* PTX or fatbins, which are linked into one module. */
    size_t input_count;
    const char *kernel; /* For JIT_KERNEL, whose inputs are a container's packed units. */
    FILE *terminal;     /* NULL, or where a long wait is shown. */
} JitRequest;

typedef enum JitOutcome {
    JIT_DONE,
    JIT_BAD_PTX,
    JIT_NEWER_PTX,
    JIT_BAD_FATBIN,
    JIT_NO_PTX,
    JIT_NO_COMPILER,
    JIT_FAILED,
    JIT_UNSUPPORTED, /* The kernel is. The answer's `library` says why. */
} JitOutcome;

typedef struct JitAnswer {
    JitOutcome outcome;
    const char *log; /* The compiler's messages, each with its newline. */
    Bytes library;
    bool was_cached, is_cached;
    bool has_debug_info; /* Set by the runtime. */
} JitAnswer;

/* `forced` is the value of OCELOT_TARGET, or NULL. */
const char *jit_target(const char *forced);
/* That of the device, unless an image for an NVIDIA GPU is forced. */
unsigned jit_capability(const char *forced, unsigned device_capability);

/* Names the fatbins of a program and puts them in a fixed order, so that all who ask for them share an entry. */
const Source *jit_embedded_inputs(Arena *arena, const Bytes *fatbins, size_t count);

/* For a kernel of a module that was made with `options`. `block` is NULL for code that serves any shape. */
JitRequest jit_kernel_request(Arena *arena, const char *target, JitOptions options, const Container *container,
                              const KernelInfo *kernel, const uint32_t *block);

/* Any number of threads may ask at once. The second only looks in the cache. */
JitAnswer jit_ask(Arena *arena, const char *prefix, const JitRequest *request);
bool jit_recall(Arena *arena, const char *prefix, const JitRequest *request, JitAnswer *answer);

/* progress.c. Waits until the compiler has ended, and shows the request on its terminal if waiting has gone on for
 * long.
 */
void jit_show_wait(const JitRequest *request, pid_t compiler);

/* The compiler's side: a request comes on standard input, and the answer goes to standard output. */
bool jit_read_request(Arena *arena, JitRequest *request);
bool jit_write_answer(Arena *arena, JitOutcome outcome, Bytes library);

#endif
