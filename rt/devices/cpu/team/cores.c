#include "devices/cpu/team/team.h"

#include "common/support/text.h"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CORES = 8192 }; /* As many as Linux can be built for. */

typedef struct Cores {
    cpu_set_t sets[MOST_CORES / CPU_SETSIZE];
} Cores;

typedef struct Runtime {
    int (*count_places)(void);
    int (*count_cores)(int place);
    void (*list_cores)(int place, int *ids);
} Runtime;

typedef Vec(Runtime) RuntimeVec;

static const Runtime own_runtime = {omp_get_num_places, omp_get_place_num_procs, omp_get_place_proc_ids};
static Cores process_cores;

static void bind_to(const Cores *cores) {
    sched_setaffinity(0, sizeof *cores, cores->sets);
}

static void add_place(Cores *cores, const Runtime *runtime, int place) {
    int count = runtime->count_cores(place), ids[count + 1];
    runtime->list_cores(place, ids);
    for (int i = 0; i < count; i++)
        CPU_SET_S((size_t)ids[i], sizeof *cores, cores->sets);
}

void cores_bind_to_all(void) {
    bind_to(&process_cores);
}

void cores_bind_to_place(int place) {
    Cores cores = {0};
    add_place(&cores, &own_runtime, place);
    bind_to(&cores);
}

typedef struct Libraries {
    Arena *arena;
    const char *patterns;
    StringVec paths;
} Libraries;

static int note_library(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    Libraries *found = data;
    if (text_matches(basename(library->dlpi_name), found->patterns))
        vec_push(found->arena, &found->paths, arena_strdup(found->arena, library->dlpi_name));
    return 0;
}

/* A runtime takes the loader's lock as it starts, which this thread may hold. So that happens here. */
static void add_loaded_runtimes(Arena *arena, RuntimeVec *runtimes, const char *patterns) {
    Libraries found = {.arena = arena, .patterns = patterns};
    dl_iterate_phdr(note_library, &found);
    vec_each(path, &found.paths) {
        void *library = dlopen(*path, RTLD_LAZY | RTLD_NOLOAD);
        if (!library || !dlsym(library, "omp_get_num_places"))
            continue;
        libomp_forget_runtimes();
        ((int (*)(void))dlsym(library, "omp_get_dynamic"))();
        vec_push(arena, runtimes,
                 (Runtime){dlsym(library, "omp_get_num_places"), dlsym(library, "omp_get_place_num_procs"),
                           dlsym(library, "omp_get_place_proc_ids")});
    }
}

/* A runtime makes its places from the cores of the first thread to ask, and binds any thread that does. */
static void *gather_places(void *runtimes) {
    vec_each(runtime, (RuntimeVec *)runtimes) {
        libomp_forget_runtimes();
        cores_bind_to_all();
        for (int place = runtime->count_places(); place-- > 0;)
            add_place(&process_cores, runtime, place);
    }
    libomp_forget_runtimes();
    return NULL;
}

size_t cores_find(void) {
    sched_getaffinity(0, sizeof process_cores, process_cores.sets);
    if (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY")) {
        Arena arena = {0};
        RuntimeVec runtimes = {0};
        /* libgomp binds the main thread as it is loaded, so it comes first. Python's packages rename their copies. */
        add_loaded_runtimes(&arena, &runtimes, "libgomp[.-]*");
        /* Beside a global runtime of libomp's family no other can start, and that one is the team's. */
        if (!dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
            add_loaded_runtimes(&arena, &runtimes, "libiomp5[.-]* libomp[.-]*");
        if (libomp_start())
            vec_push(&arena, &runtimes, own_runtime);
        pthread_t thread;
        if (pthread_create(&thread, NULL, gather_places, &runtimes) == 0)
            pthread_join(thread, NULL);
        arena_free(&arena);
    }
    return (size_t)CPU_COUNT_S(sizeof process_cores, process_cores.sets);
}
