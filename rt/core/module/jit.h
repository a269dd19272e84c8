/* Modules that are compiled while the program runs. */
#ifndef OCELOT_RT_CORE_MODULE_JIT_H
#define OCELOT_RT_CORE_MODULE_JIT_H

#include "common/fatbin/nvidia.h"
#include "common/jit/request.h"
#include "core/module/module.h"

/* What the settings ask for, and the PTX that the device takes. */
JitOptions jit_default_options(const Device *device);

/* The folder above that of this library. */
const char *runtime_prefix(void);

Status jit_status(JitOutcome outcome);

/* Lets threads that need the same code wait for the one that compiles it. Starts as {0}, and needs the lock. */
typedef struct Compilation {
    pid_t process; /* In which a thread is at work, or 0. A fork leaves that thread behind, and those that wait. */
    pthread_cond_t ended;
} Compilation;

void compilation_await(Compilation *compilation);
void compilation_begin(Compilation *compilation);
void compilation_end(Compilation *compilation);

/* Whether some thread is waiting for the compiler. The second is for the child of a fork. */
bool jit_is_busy(void);
void jit_forget_threads(void);
/* They take and release the runtime's lock, and keep libraries from being opened or closed in between. */
void jit_before_fork(void);
void jit_after_fork(void);
void jit_close(void *library);

/* These do not touch the lock, but a module's library that is no substitute takes it to register itself. */

/* Fills in the request's target and terminal. The second only looks in the cache. */
JitAnswer jit_compile(Arena *arena, JitRequest request);
bool jit_find(Arena *arena, JitRequest request, JitAnswer *answer);
/* NULL if it fails, and then the answer says why. */
void *jit_open(Arena *arena, JitAnswer *answer);

/* The rest let go of the lock meanwhile. */

/* Links the inputs, which are PTX or fatbins, into a new module with variables of its own. If `module` is NULL, they
 * are only compiled. Nothing is printed: `*log` gets the warnings and errors, each with its newline, in `arena`. */
Status jit_load(Arena *arena, const Source *inputs, size_t count, JitOptions options, const char **log,
                Module **module);

/* Waits for all work, and frees the module. */
void jit_unload(Module *module);

/* lazy.c. The code of a kernel that its module's library came without: for blocks of this shape, or with NULL for any.
 * It is compiled when it is first asked for, and says why if that fails. */
Status jit_kernel_code(Kernel *kernel, const uint32_t *block, const OcelotCpuKernel **code);

/* rebuild.c. Sets the module's `substitute`, which has variables of its own, unless it has one. Returns NULL, or why
 * not. It keeps the lock, since the module is being loaded. */
const char *module_rebuild(Module *module, JitOptions options);

#endif
