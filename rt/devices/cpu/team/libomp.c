/* libomp is opened, not linked. Linked, it would be global wherever Ocelot is: it would take over the calls of
 * libraries that were built for libgomp, and those that Intel's libiomp5 makes to itself, which then hangs. */
#include "devices/cpu/team/team.h"

#include "core/runtime.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define LIBRARY "libomp.so.5"
/* What libomp and libiomp5 call their own symbols' version. libgomp has others. */
#define VERSION "VERSION"

/* clang-format off */
/* The first three are what clang makes of a parallel region that captures no variable. */
#define CALLS(CALL)                                                                                                    \
    CALL(int, __kmpc_global_thread_num, (void *where), (where))                                                        \
    CALL(void, __kmpc_push_num_threads, (void *where, int thread, int count), (where, thread, count))                  \
    CALL(void, __kmpc_fork_call, (void *where, int captured, void *region, ...), (where, captured, region))            \
    CALL(int, kmp_get_blocktime, (void), ())                                                                           \
    CALL(void, kmp_set_blocktime, (int ms), (ms))                                                                      \
    CALL(void, omp_set_dynamic, (int is_dynamic), (is_dynamic))                                                        \
    CALL(void, omp_set_max_active_levels, (int levels), (levels))                                                      \
    CALL(int, omp_get_thread_num, (void), ())                                                                          \
    CALL(int, omp_get_num_threads, (void), ())                                                                         \
    CALL(int, omp_get_proc_bind, (void), ())                                                                           \
    CALL(int, omp_get_num_places, (void), ())                                                                          \
    CALL(int, omp_get_place_num_procs, (int place), (place))                                                           \
    CALL(void, omp_get_place_proc_ids, (int place, int *ids), (place, ids))
/* clang-format on */

#define FORWARD(Result, name, parameters, arguments)                                                                   \
    static void *_Atomic real_##name;                                                                                  \
    Result name parameters {                                                                                           \
        return ((__typeof__(name) *)real_##name)arguments;                                                             \
    }
CALLS(FORWARD)

/* Each runtime leaves a file as it starts, and ends the process if another's is there. They fear a program that mixes
 * their calls, which the team does not. KMP_DUPLICATE_LIB_OK would have to stay in the program's environment. */
void libomp_forget_runtimes(void) {
    static const char *const folders[] = {"/dev/shm", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/__KMP_REGISTERED_LIB_%d_%d", folders[i], getpid(), (int)getuid());
        unlink(path);
    }
}

/* One that the program has made global would take over libomp's calls to itself, so it serves instead. */
static bool open_library(void) {
    void *library = RTLD_DEFAULT;
    if (!dlvsym(library, "__kmpc_fork_call", VERSION) && !(library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL))) {
        report("kernels get only one worker: %s", dlerror());
        return false;
    }
    /* The first runtime to be found stays, also if several threads get here. */
#define BIND(Result, name, parameters, arguments)                                                                      \
    atomic_compare_exchange_strong(&real_##name, &(void *){NULL}, dlvsym(library, #name, VERSION));
    CALLS(BIND)
#ifdef __SANITIZE_ADDRESS__
    /* libomp's destructor forgets the teams of threads that still live, so leaks are counted before it. */
    atexit(__lsan_do_leak_check);
#endif
    return true;
}

bool libomp_start(void) {
    /* A forked child starts it again, but may find the loader in the middle of another thread's call. */
    static atomic_bool is_open;
    if (!is_open && !open_library())
        return false;
    is_open = true;
    libomp_forget_runtimes();
    kmp_get_blocktime(); /* Any call will do. */
    libomp_forget_runtimes();
    return true;
}
