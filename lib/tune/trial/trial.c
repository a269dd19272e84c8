#include "tune/trial/trial.h"

#include "common/fatbin/container.h"
#include "common/support/demangle.h"

#include <math.h>
#include <string.h>

/* For what is not a launch, in case a wild store has left the worker stuck. */
enum { PATIENCE_SECONDS = 120 };

OcelotStatus trial_fail(OcelotTrial *trial, Verdict verdict, OcelotStatus status, const char *why) {
    if (!trial->status) {
        trial->verdict = verdict;
        trial->status = status;
        trial->why = why;
    }
    return trial->status;
}

OcelotStatus trial_misfit(OcelotTrial *trial, OcelotStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *why = arena_vprintf(trial->arena, format, arguments);
    va_end(arguments);
    trial->is_misfit |= !trial->status;
    return trial_fail(trial, FAILS_TO_RUN, status, why);
}

static Answer ask(OcelotTrial *trial, Request request, Bytes payload) {
    if (trial->status)
        return (Answer){.status = trial->status};
    double seconds = request.kind == REQUEST_LAUNCH ? trial->seconds - trial->ms / 1e3 : PATIENCE_SECONDS;
    Answer answer = worker_ask(trial->arena, &trial->worker, request, payload, fmax(seconds, 0));
    if (answer.status)
        trial_fail(trial, answer.verdict, answer.status, answer.why);
    return answer;
}

void trial_start(OcelotTrial *trial, const Toolchain *toolchain, Bytes library) {
    const char *problem = worker_start(trial->arena, toolchain, &trial->worker);
    if (problem)
        trial_misfit(trial, OCELOT_ERROR_UNKNOWN, "%s", problem);
    Container container = {0};
    Answer loaded = library.size ? ask(trial, (Request){.kind = REQUEST_LOAD}, library) : (Answer){0};
    if (loaded.bytes.size && !container_read(trial->arena, loaded.bytes, &container))
        trial->catalog = container.catalog;
    vec_each(buffer, trial->buffers)
        ask(trial, (Request){REQUEST_BUFFER, (uintptr_t)buffer->address, .number = buffer->is_written},
            (Bytes){buffer->first, buffer->bytes});
    trial->is_misfit = trial->status;
}

void trial_run(OcelotTrial *trial, OcelotLauncher *launcher, void *context) {
    trial->ms = 0;
    OcelotStatus status = ask(trial, (Request){.kind = REQUEST_REFILL}, (Bytes){0}).status ?: launcher(trial, context);
    if (status && !trial->status)
        trial_fail(trial, FAILS_TO_RUN, status, arena_printf(trial->arena, "the launcher returned %d", status));
}

const char *trial_read(OcelotTrial *trial, const void *address, size_t bytes) {
    return ask(trial, (Request){REQUEST_READ, (uintptr_t)address, .number = bytes}, (Bytes){0}).bytes.data;
}

void trial_check_bounds(OcelotTrial *trial, const Buffer *buffer) {
    Bytes side = ask(trial, (Request){REQUEST_GUARDS, .address = (uintptr_t)buffer->address}, (Bytes){0}).bytes;
    if (side.size)
        trial_fail(trial, FAILS_TO_RUN, OCELOT_ERROR_ILLEGAL_ADDRESS,
                   arena_printf(trial->arena, "%s is written %s", buffer->name, side.data));
}

/* Whether the symbol is the name, but for what follows one of the `ends` in either. */
static bool is_named(Arena *arena, const char *symbol, const char *name, const char *ends) {
    const char *spelled = demangle(arena, symbol);
    spelled = text_after(spelled, "(anonymous namespace)::") ?: spelled;
    size_t length = strcspn(name, ends);
    return strcspn(spelled, ends) == length && strncmp(spelled, name, length) == 0;
}

/* A template's arguments may be macros, so they count only if there are several instances. */
const KernelInfo *trial_kernel(OcelotTrial *trial, const char *key, const char *name) {
    static const char *const ends[] = {"", "(", "(<"};
    StringVec names = {0};
    vec_each(kernel, &trial->catalog.kernels)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const KernelInfo *found = NULL;
        size_t count = 0;
        vec_each(kernel, &trial->catalog.kernels)
            if (is_named(trial->arena, kernel->name, name, ends[i]) && ++count)
                found = kernel;
        if (count == 1)
            return found;
    }
    vec_each(kernel, &trial->catalog.kernels)
        vec_push(trial->arena, &names, demangle(trial->arena, kernel->name));
    trial_misfit(trial, OCELOT_ERROR_NO_SUCH_KERNEL, "%s: '%s' is not the name of one kernel; the source has %s", key,
                 name, names.count ? text_join(trial->arena, &names, ", ") : "none");
    return NULL;
}

const VariableInfo *trial_find_variable(const OcelotTrial *trial, const char *name) {
    vec_each(variable, &trial->catalog.variables)
        if (is_named(trial->arena, variable->name, name, ""))
            return variable;
    return NULL;
}

const VariableInfo *trial_variable(OcelotTrial *trial, const char *key, const char *name, size_t bytes) {
    const VariableInfo *variable = trial_find_variable(trial, name);
    if (variable && variable->size >= bytes)
        return variable;
    trial_misfit(trial, OCELOT_ERROR_NO_SUCH_VARIABLE, "%s: the source has no variable '%s' that holds %zu bytes", key,
                 name, bytes);
    return NULL;
}

OcelotStatus trial_launch(OcelotTrial *trial, const KernelInfo *kernel, OcelotLaunch launch, void *const *arguments) {
    if (kernel->unsupported)
        return trial_fail(trial, FAILS_TO_COMPILE, OCELOT_ERROR_NOT_SUPPORTED, kernel->unsupported);
    char *block = arena_array(trial->arena, char, kernel->param_bytes);
    for (size_t i = 0; i < kernel->params.count; i++)
        memcpy(block + kernel->params.items[i].offset, arguments[i], kernel->params.items[i].size);
    Request request = {REQUEST_LAUNCH, .number = (uint64_t)(kernel - trial->catalog.kernels.items), .launch = launch};
    Answer answer = ask(trial, request, (Bytes){block, kernel->param_bytes});
    trial->ms += answer.ms;
    if (answer.why &&
        (answer.status == OCELOT_ERROR_INVALID_VALUE || answer.status == OCELOT_ERROR_INVALID_CONFIGURATION))
        trial->why =
            arena_printf(trial->arena, "%s (blocks of %u x %u x %u threads, %zu bytes of dynamic shared memory)",
                         trial->why, launch.block.x, launch.block.y ?: 1, launch.block.z ?: 1, launch.shared_bytes);
    return trial->status;
}

static bool is_in_buffer(OcelotTrial *trial, const void *address, size_t bytes) {
    vec_each(buffer, trial->buffers) {
        size_t offset = (uintptr_t)address - (uintptr_t)buffer->address;
        if (offset < buffer->bytes && bytes > buffer->bytes - offset)
            trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "a copy runs past the end of %s", buffer->name);
        if (offset < buffer->bytes)
            return true;
    }
    return false;
}

OcelotStatus trial_copy(OcelotTrial *trial, void *destination, const void *source, size_t bytes) {
    if (is_in_buffer(trial, source, bytes))
        source = trial_read(trial, source, bytes);
    if (is_in_buffer(trial, destination, bytes))
        ask(trial, (Request){REQUEST_WRITE, .address = (uintptr_t)destination}, (Bytes){source, bytes});
    else if (!trial->status)
        memmove(destination, source, bytes);
    return trial->status;
}

OcelotStatus trial_set_variable(OcelotTrial *trial, const VariableInfo *variable, Bytes contents) {
    return ask(trial, (Request){REQUEST_VARIABLE, .number = (uint64_t)(variable - trial->catalog.variables.items)},
               contents)
        .status;
}
