/* Built by clang, whose parallel regions call libomp.
 *
 * The parallel regions are begun by a thread of the runtime's own, the leader, while the thread that brings a job does
 * a member's share outside OpenMP. So there is one team whoever launches, it is never nested in a region of the
 * program's, and no thread of the program's has its OpenMP settings or its cores changed. */
#include "devices/cpu/team/team.h"

#include "core/runtime.h"
#include "core/stream/internal_threads.h"
#include "devices/cpu/arch/arch.h"

#include <errno.h>
#include <omp.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SPIN_MS = 1, /* Before an idle worker sleeps. libomp's default is 200. */
    SPINS_BETWEEN_YIELDS = 256,
};

/* ThreadSanitizer cannot see how libomp orders its threads. */
#if THREAD_SANITIZER
void __tsan_acquire(void *token), __tsan_release(void *token);
#define HAPPENS_BEFORE __tsan_release
#define HAPPENS_AFTER __tsan_acquire
#else
#define HAPPENS_BEFORE(token)
#define HAPPENS_AFTER(token)
#endif

static atomic_bool taken, started, closed, has_libomp;
static atomic_uint starters;

/* It belongs to the thread that has taken the team, and from `begun` until `ended` to the leader. */
static struct {
    _Alignas(CACHE_LINE_BYTES) sem_t begun;
    TeamJob *job;
    void *data;
    unsigned members;
    _Alignas(CACHE_LINE_BYTES) sem_t ended;
    _Alignas(CACHE_LINE_BYTES) unsigned size; /* 0 until the first job. */
    omp_proc_bind_t policy;
    _Atomic uint64_t spin_ns;
} team;

/* If another thread was in the middle of loading libomp, nobody can finish that, and the child works alone. */
static void forget_parent(void) {
    taken = false;
    closed = closed || starters;
    started = closed;
    team.size = 0;
}

/* libomp's destructor comes later, and pulls the ground from under a job that is beginning or ending. Other threads may
 * go on launching, and then work alone. */
static void close_team(void) {
    enum { STEP_US = 100, TIMEOUT_US = 500 * 1000 };
    started = closed = true;
    for (unsigned waited = 0; taken && waited < TIMEOUT_US; waited += STEP_US)
        usleep(STEP_US);
}

void team_open(void) {
    pthread_atfork(NULL, NULL, forget_parent);
    atexit(close_team);
}

bool team_is_started(void) {
    return started;
}

void team_start(void) {
    starters++;
    has_libomp = libomp_start();
    starters--;
    started = true;
}

/* Waits as libomp's workers do, since waking a thread costs more than a small launch. */
static void await(sem_t *event) {
    uint64_t start = 0;
    for (unsigned spins = 1; sem_trywait(event) != 0; spins++) {
        arch_spin_hint();
        if (spins % SPINS_BETWEEN_YIELDS)
            continue;
        uint64_t now = monotonic_ns();
        start = start ?: now;
        if (now - start >= team.spin_ns) {
            TEMP_FAILURE_RETRY(sem_wait(event));
            return;
        }
        sched_yield();
    }
}

/* libomp would count the places from the leader's. The first is left to the thread that brings the job. */
static void take_place(unsigned member, unsigned members) {
    omp_proc_bind_t policy = team.policy;
    unsigned places = (unsigned)omp_get_num_places();
    if (policy != omp_proc_bind_false && places)
        cores_bind_to_place(
            (int)(policy == omp_proc_bind_spread || members > places ? member * places / members : member));
}

/* Not inlined, since clang calls libomp on entry to a function that holds a parallel region. Regions may use no local
 * variable from outside: see libomp.c. */
__attribute__((noinline)) static void form_team(void) {
    if (!getenv("KMP_BLOCKTIME") && !getenv("OMP_WAIT_POLICY"))
        kmp_set_blocktime(SPIN_MS);
    team.spin_ns = (uint64_t)kmp_get_blocktime() * NS_PER_MS;
    omp_set_dynamic(false);
    omp_set_max_active_levels(1);
    team.policy = omp_get_proc_bind();
#pragma omp parallel num_threads(team.members - 1)
    {
        unsigned members = (unsigned)omp_get_num_threads() + 1;
        thread_mark_internal();
        take_place((unsigned)omp_get_thread_num() + 1, members);
        if (omp_get_thread_num() == 0)
            team.size = members;
    }
}

/* The region is always the whole team, so that libomp keeps each thread where it is. */
__attribute__((noinline)) static void run_job(void) {
    HAPPENS_BEFORE(&team.job);
#pragma omp parallel num_threads(team.size - 1)
    {
        HAPPENS_AFTER(&team.job);
        unsigned member = (unsigned)omp_get_thread_num() + 1;
        if (member < team.members)
            team.job(team.data, member, team.members);
        HAPPENS_BEFORE(&team.data);
    }
    HAPPENS_AFTER(&team.data);
}

static void *lead(void *unused) {
    cores_bind_to_all();
    libomp_forget_runtimes(); /* After a fork, libomp starts again only now. */
    form_team();
    libomp_forget_runtimes();
    for (;;) {
        sem_post(&team.ended);
        await(&team.begun);
        run_job();
    }
    return unused;
}

/* The program's signals are for its own threads. Workers unblock the faults that they handle. */
static void start_leader(unsigned size) {
    sem_init(&team.begun, false, 0);
    sem_init(&team.ended, false, 0);
    team.members = size;
    team.size = 1;
    pthread_attr_t attributes;
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, lead, NULL) == 0) {
        pthread_setname_np(thread, "ocelot-worker");
        pthread_detach(thread);
        await(&team.ended);
    }
    pthread_attr_destroy(&attributes);
}

static void share_job(unsigned size, TeamJob *job, void *data) {
    if (!team.size && size > 1 && has_libomp)
        start_leader(size);
    unsigned members = size < team.size ? size : team.size;
    if (members <= 1) {
        job(data, 0, 1);
        return;
    }
    team.job = job;
    team.data = data;
    team.members = members;
    sem_post(&team.begun);
    job(data, 0, members);
    await(&team.ended);
}

bool team_try(unsigned size, TeamJob *job, void *data) {
    if (closed || atomic_exchange(&taken, true))
        return false;
    bool is_open = !closed;
    if (is_open)
        share_job(size, job, data);
    atomic_store_explicit(&taken, false, memory_order_release);
    return is_open;
}

bool team_is_free(void) {
    return !atomic_load_explicit(&taken, memory_order_relaxed) && !closed;
}
