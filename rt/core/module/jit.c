#include "core/module/jit.h"

#include "common/system/cache.h"
#include "common/system/tasks.h"
#include "core/stream/queue.h"
#include "core/tools.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static char library_path[PATH_MAX];
static const char *prefix = "";
static _Atomic unsigned compilers;
/* glibc's list of libraries stays locked in a child that is forked while it changes. So loads share this lock, and a
 * fork takes it alone. */
static pthread_rwlock_t loading = PTHREAD_RWLOCK_INITIALIZER;
static bool fork_holds_loads;

/* At once, since the loader's name for this library may be relative to a folder that the program leaves.
 * It is called again if a thread loads a module while the process exits. */
__attribute__((constructor)) static void find_prefix(void) {
    Dl_info self;
    if (!*prefix && dladdr(library_path, &self) && realpath(self.dli_fname, library_path))
        prefix = dirname(dirname(library_path));
}

const char *runtime_prefix(void) {
    find_prefix(); /* The constructors of a library with NVIDIA's static runtime may come before ours. */
    return prefix;
}

void compilation_await(Compilation *compilation) {
    while (compilation->process && compilation->process == getpid())
        runtime_wait(&compilation->ended);
}

void compilation_begin(Compilation *compilation) {
    if (compilation->process)
        pthread_cond_init(&compilation->ended, NULL);
    compilation->process = getpid();
}

void compilation_end(Compilation *compilation) {
    compilation->process = 0;
    pthread_cond_broadcast(&compilation->ended);
}

bool jit_is_busy(void) {
    return compilers;
}

/* A load may need the runtime's lock. It may also wait for a library's constructor that forks, hence the limit. */
void jit_before_fork(void) {
    enum { TRIES = 10000, PAUSE_US = 200 };
    runtime_lock();
    for (int i = 0; !(fork_holds_loads = pthread_rwlock_trywrlock(&loading) == 0) && i < TRIES; i++) {
        runtime_unlock();
        usleep(PAUSE_US);
        runtime_lock();
    }
}

void jit_after_fork(void) {
    if (fork_holds_loads)
        pthread_rwlock_unlock(&loading);
    runtime_unlock();
}

void jit_forget_threads(void) {
    compilers = 0;
    pthread_rwlock_init(&loading, NULL);
}

static void *open_library(const char *path) {
    pthread_rwlock_rdlock(&loading);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pthread_rwlock_unlock(&loading);
    return library;
}

void jit_close(void *library) {
    pthread_rwlock_rdlock(&loading);
    dlclose(library);
    pthread_rwlock_unlock(&loading);
}

/* The debugger shows parameters as what their uses make them. */
JitOptions jit_default_options(const Device *device) {
    bool is_debugged = tools && tools->rebuild.probes == PROBES_REGISTERS;
    return (JitOptions){.scope = is_debugged ? JIT_CHECKED_MODULE : JIT_SKIMMED_MODULE,
                        .opt_level = settings()->opt_level,
                        .debug_info = settings()->debug_info,
                        .capability = jit_capability(settings()->target, device->info.sm)};
}

/* The loader takes a name that it has seen for the same library, and descriptors are used again, so a serial number is
 * spelled into the path. The process goes by its number, which also leads a debugger to the file. */
static const char *fresh_path(Arena *arena, int file) {
    static _Atomic uint64_t loads;
    char process[sizeof "-2147483648"] = "";
    const char *path = readlink("/proc/self", process, sizeof process - 1) > 0 ? process : "self";
    path = arena_printf(arena, "/proc/%s/fd/", path);
    for (uint64_t serial = ++loads; serial; serial >>= 1)
        path = arena_printf(arena, "%s%s", path, serial & 1 ? "./" : "/");
    return arena_printf(arena, "%s%d", path, file);
}

/* perf reads line tables after the process has ended. Each load of one process gets a file of its own. */
static void *open_from_cache(Arena *arena, Bytes library) {
    static _Atomic uint64_t loads;
    uint64_t serial = ++loads;
    Digest key = {0};
    digest_add(&key, library);
    digest_add(&key, (Bytes){(const char *)&serial, sizeof serial});
    Cache cache = cache_open(arena);
    const char *path = cache_put_file(arena, &cache, key, library);
    return path ? open_library(path) : NULL;
}

/* From memory, so that each load has its own variables and needs no disk. */
static void *open_from_memory(Arena *arena, JitAnswer *answer) {
    int file = memory_file("ocelot-module", answer->library);
    void *library = file < 0 ? NULL : open_library(fresh_path(arena, file));
    if (!library) {
        answer->log = arena_printf(arena, "%scannot load the compiled code: %s\n", answer->log,
                                   file < 0 ? arena_printf(arena, "%m") : dlerror());
        answer->outcome = JIT_FAILED;
    }
    if (file >= 0)
        close(file);
    return library;
}

void *jit_open(Arena *arena, JitAnswer *answer) {
    return (answer->has_debug_info ? open_from_cache(arena, answer->library) : NULL) ?: open_from_memory(arena, answer);
}

static const char *subject_of(Arena *arena, const JitRequest *request) {
    const uint32_t *block = request->options.block;
    if (!request->kernel)
        return request->inputs[0].name;
    return block[0] ? arena_printf(arena, "%s for blocks of %ux%ux%u", request->kernel, block[0], block[1], block[2])
                    : arena_printf(arena, "%s for any block", request->kernel);
}

static void finish_answer(Arena *arena, const JitRequest *request, uint64_t start, JitAnswer *answer) {
    answer->has_debug_info = request->options.debug_info;
    if (settings()->log && answer->outcome == JIT_DONE)
        report("%s: %s in %.1f ms%s", subject_of(arena, request),
               answer->was_cached ? "found in the cache" : "compiled", (double)(monotonic_ns() - start) / NS_PER_MS,
               answer->is_cached ? "" : ", but not cached");
}

JitAnswer jit_compile(Arena *arena, JitRequest request) {
    uint64_t start = monotonic_ns();
    request.target = jit_target(settings()->target);
    request.terminal = can_show_progress(stderr) ? stderr : NULL;
    compilers++;
    JitAnswer answer = jit_ask(arena, runtime_prefix(), &request);
    compilers--;
    finish_answer(arena, &request, start, &answer);
    return answer;
}

bool jit_find(Arena *arena, JitRequest request, JitAnswer *answer) {
    uint64_t start = monotonic_ns();
    request.target = jit_target(settings()->target);
    if (!jit_recall(arena, runtime_prefix(), &request, answer))
        return false;
    finish_answer(arena, &request, start, answer);
    return true;
}

Status jit_status(JitOutcome outcome) {
    static const Status statuses[] = {
        [JIT_DONE] = STATUS_OK,
        [JIT_BAD_PTX] = ERROR_INVALID_PTX,
        [JIT_BAD_FATBIN] = ERROR_INVALID_IMAGE,
        [JIT_NO_PTX] = ERROR_NO_IMAGE,
        [JIT_NO_COMPILER] = ERROR_NO_COMPILER,
        [JIT_FAILED] = ERROR_NO_COMPILER,
        [JIT_NEWER_PTX] = ERROR_NEWER_PTX,
        [JIT_UNSUPPORTED] = ERROR_NOT_SUPPORTED,
    };
    return statuses[outcome];
}

Status jit_load(Arena *arena, const Source *inputs, size_t count, JitOptions options, const char **log,
                Module **module) {
    *log = "";
    if (!count)
        return ERROR_INVALID_VALUE;
    runtime_unlock();
    JitAnswer answer = jit_compile(arena, (JitRequest){.options = options, inputs, count});
    void *library = module && answer.outcome == JIT_DONE ? jit_open(arena, &answer) : NULL;
    const OcelotModuleRecord *const *record = library ? dlsym(library, JIT_MODULE_SYMBOL) : NULL;
    runtime_lock();
    *log = answer.log;
    if (record) {
        *module = module_of_record(*record);
        (*module)->library = library;
        (*module)->lazy = (LazyCode){options, .image = (*record)->cpu_images[0]};
    }
    return jit_status(answer.outcome);
}

void jit_unload(Module *module) {
    /* The module would stay registered, and pending work may still run its code. */
    if (queue_exiting())
        return;
    void *library = module->library;
    queue_wait_all(); /* Not under the loader's lock, which a program's callbacks may need. */
    runtime_unlock();
    jit_close(library);
    runtime_lock();
}
