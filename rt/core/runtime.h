/* What all of the runtime shares: statuses, settings, messages, handles and the one lock.
 *
 * Every function of rt/core is called with the lock held, unless it says otherwise. The lock is let go only while
 * a thread waits or performs work. */
#ifndef OCELOT_RT_CORE_RUNTIME_H
#define OCELOT_RT_CORE_RUNTIME_H

#include "common/settings/settings.h"
#include "common/support/vec.h"
#include "ocelot/abi.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

typedef enum Status {
#define STATUS(name, number, message) name = (number),
#include "core/status.def"
#undef STATUS
} Status;

/* NULL for a number that the runtime never returns. Needs no lock. */
const char *status_message(Status status);

/* Works out statuses in turn, and stops at the first error: `first ?: second ?: third`, for three to six. */
#define STEPS(...) STEPS_PICK(__VA_ARGS__, STEPS_6, STEPS_5, STEPS_4, STEPS_3, , )(__VA_ARGS__)
#define STEPS_PICK(a, b, c, d, e, f, picked, ...) picked
#define STEPS_3(a, b, c) ((a) ?: (b) ?: (c))
#define STEPS_4(a, ...) ((a) ?: STEPS_3(__VA_ARGS__))
#define STEPS_5(a, ...) ((a) ?: STEPS_4(__VA_ARGS__))
#define STEPS_6(a, ...) ((a) ?: STEPS_5(__VA_ARGS__))

static inline Status check(bool condition, Status otherwise) {
    return condition ? STATUS_OK : otherwise;
}

static inline Status valid(bool condition) {
    return check(condition, ERROR_INVALID_VALUE);
}

/* Read once. Neither of these needs the lock. */
const Settings *settings(void);
/* Writes one line to standard error. */
void report(const char *format, ...) PRINTF_LIKE(1, 2);

void runtime_lock(void);
void runtime_unlock(void);
void runtime_wait(pthread_cond_t *condition);
/* Returns false once monotonic_ns() has reached the deadline. */
bool runtime_wait_until(pthread_cond_t *condition, uint64_t deadline);

/* Starts a detached thread. Returns false if the system refuses. Needs no lock. */
bool runtime_start_thread(void *(*function)(void *), void *data, const char *name);

enum { PAGE_BYTES = 4096, CACHE_LINE_BYTES = 64 };
enum { NS_PER_US = 1000, NS_PER_MS = 1000 * 1000, NS_PER_S = 1000 * 1000 * 1000 };

static inline uint64_t monotonic_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* Zeroed memory for the runtime's own small records, to be given to free(). Never NULL. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW(Type) ((Type *)must_allocate(1, sizeof(Type)))

/* Declares `item`, and goes through a LIST whose entries are named `link`. The body may remove the present one. */
#define list_each(item, head)                                                                                          \
    for (__typeof__(*LIST_FIRST(head)) *item = LIST_FIRST(head), *item##_next;                                         \
         item && (item##_next = LIST_NEXT(item, link), true); item = item##_next)

/* Objects whose addresses programs hold, so that a stale or wild handle is an error and not a crash. */
typedef enum HandleKind {
    HANDLE_NONE,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_POOL,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_EXECUTABLE,
    HANDLE_USER_OBJECT,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_CONTEXT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_LINK,
    HANDLE_BACKING,
} HandleKind;

void handle_set(const void *object, HandleKind kind);
bool handle_is(const void *object, HandleKind kind);

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
