#include "core/runtime.h"

#include "common/support/map.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static Arena handle_arena;
static Map handles;
static Settings current_settings;

static void read_settings(void) {
    current_settings = settings_read(stderr);
}

const Settings *settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current_settings;
}

const char *status_message(Status status) {
    static const struct {
        Status status;
        const char *message;
    } messages[] = {
#define STATUS(name, number, message) {name, message},
#include "core/status.def"
#undef STATUS
    };
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        if (messages[i].status == status)
            return messages[i].message;
    return NULL;
}

void report(const char *format, ...) {
    va_list args;
    va_start(args, format);
    flockfile(stderr);
    fputs("ocelot: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(args);
}

void runtime_lock(void) {
    pthread_mutex_lock(&lock);
}

void runtime_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void runtime_wait(pthread_cond_t *condition) {
    pthread_cond_wait(condition, &lock);
}

bool runtime_wait_until(pthread_cond_t *condition, uint64_t deadline) {
    struct timespec time = {(time_t)(deadline / NS_PER_S), (long)(deadline % NS_PER_S)};
    return pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &time) != ETIMEDOUT;
}

bool runtime_start_thread(void *(*function)(void *), void *data, const char *name) {
    /* The program's signals are for its own threads. Workers unblock the faults that they handle. */
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, function, data) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

void *must_allocate(size_t count, size_t size) {
    void *memory = calloc(max_size(count, 1), max_size(size, 1));
    if (!memory) {
        report("out of memory");
        abort();
    }
    return memory;
}

void handle_set(const void *object, HandleKind kind) {
    if (kind == HANDLE_NONE)
        map_remove(&handles, object);
    else
        map_put(&handle_arena, &handles, object, (void *)(uintptr_t)kind);
}

bool handle_is(const void *object, HandleKind kind) {
    return object && (uintptr_t)map_get(&handles, object) == kind;
}
