#include "tools/tune/replay.h"

#include "common/support/text.h"
#include "core/memory/memory.h"
#include "tune/trial/times.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_TIMEOUT_SECONDS = 3600 };

/* A fork does not copy these. Those of another process's memory, or of a file, are among them. */
static bool make_mappings_private(Arena *arena) {
    Bytes maps;
    if (!file_try_read(arena, "/proc/self/maps", &maps))
        return false;
    StringVec lines = text_split(arena, maps.data, "\n");
    vec_each(line, &lines) {
        char *rest, *start = (char *)strtoull(*line, &rest, 16), *end = (char *)strtoull(rest + 1, &rest, 16);
        if (!text_after(rest, " rw-s"))
            continue;
        size_t bytes = (size_t)(end - start);
        void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (copy == MAP_FAILED ||
            mremap(memcpy(copy, start, bytes), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
            return false;
    }
    return true;
}

static bool save(Replay *replay, char *base, size_t bytes) {
    char *first = malloc(bytes ?: 1);
    if (first)
        vec_push(&replay->arena, &replay->memory, (Saved){base, memcpy(first, base, bytes), .bytes = bytes});
    return first;
}

/* Returns true, which ends the walk, if memory is short. */
static bool save_allocation(const Allocation *allocation, const void *replay) {
    bool is_writable = allocation->owner != OWNER_ARRAY && allocation->base && !allocation->is_gone &&
                       (allocation->owner != OWNER_MAPPING || allocation->device_access == ACCESS_ALL);
    return is_writable && !save((Replay *)replay, allocation->base, allocation->size);
}

static Device *device_of(const Replay *replay) {
    return replay->launch->kernel->instance->device;
}

bool replay_open(Replay *replay, const Launch *launch) {
    *replay = (Replay){.launch = launch, .timeout_seconds = FIRST_TIMEOUT_SECONDS};
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    /* The program's handlers have no business here. */
    for (const int *number = (const int[]){SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0}; *number; number++)
        signal(*number, SIG_DFL);
    replay->log = session.services->settings->log ? dup(STDERR_FILENO) : -1;
    int nowhere = open("/dev/null", O_WRONLY), output = memory_file("ocelot-tuning", (Bytes){0});
    if (nowhere < 0 || output < 0 || dup2(nowhere, STDERR_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, fileno(stdout)) < 0)
        return false;
    device_of(replay)->ops->flush(device_of(replay));
    fflush(stdout);
    return make_mappings_private(&replay->arena) && !session.services->memory_search(save_allocation, replay);
}

/* Other code has its own variables. They start as the program's, and what it changes in them is copied back. */
static void lend_variables(const Replay *replay, const Code *code, char **lent) {
    const Instance *instance = replay->launch->kernel->instance;
    for (size_t i = 0; code->variables && i < instance->module->container.catalog.variables.count; i++) {
        const Variable *variable = &instance->variables[i];
        if (!variable->address || !code->variables[i] || !variable->info->size)
            continue;
        memcpy(code->variables[i], variable->address, variable->info->size);
        if (lent && (lent[i] = malloc(variable->info->size)))
            memcpy(lent[i], variable->address, variable->info->size);
    }
}

static void return_variables(const Replay *replay, const Code *code, char **lent) {
    const Instance *instance = replay->launch->kernel->instance;
    for (size_t i = 0; code->variables && i < instance->module->container.catalog.variables.count; i++) {
        const Variable *variable = &instance->variables[i];
        if (lent[i] && memcmp(lent[i], code->variables[i], variable->info->size) != 0)
            memcpy(variable->address, code->variables[i], variable->info->size);
        free(lent[i]);
    }
}

static double run(Replay *replay, const Code *code, char **lent) {
    Device *device = device_of(replay);
    vec_each(saved, &replay->memory)
        if (saved->is_written)
            memcpy(saved->base, saved->first, saved->bytes);
    lend_variables(replay, code, lent);
    if (ftruncate(STDOUT_FILENO, 0) != 0 || lseek(STDOUT_FILENO, 0, SEEK_SET) != 0)
        return INFINITY;
    device->failure = STATUS_OK;
    Launch launch = *replay->launch;
    launch.code = launch.kernel->code = &code->kernel;
    alarm(replay->timeout_seconds);
    double start = clock_ms();
    session.services->run_launch(&launch);
    double ms = clock_ms() - start;
    alarm(0);
    device->ops->flush(device);
    return device->failure ? INFINITY : ms;
}

double replay_time(Replay *replay, const Code *code) {
    return run(replay, code, NULL);
}

double replay_check(Replay *replay, const Code *code, Digest *outcome) {
    Arena arena = {0};
    DeviceInfo *info = &device_of(replay)->info;
    char **lent =
        arena_array(&arena, char *, replay->launch->kernel->instance->module->container.catalog.variables.count);
    unsigned workers = info->multiprocessors;
    info->multiprocessors = 1;
    double ms = run(replay, code, lent);
    info->multiprocessors = workers;
    return_variables(replay, code, lent);
    vec_each(saved, &replay->memory) {
        bool has_changed = memcmp(saved->base, saved->first, saved->bytes) != 0;
        digest_add(outcome, (Bytes){saved->base, has_changed ? saved->bytes : 0});
        saved->is_written |= has_changed;
    }
    Bytes printed = {0};
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    file_read_rest(&arena, STDOUT_FILENO, &printed);
    digest_add(outcome, printed);
    arena_free(&arena);
    return ms;
}
