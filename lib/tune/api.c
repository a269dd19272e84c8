/* The C API over the tuner. Once a search has ended, a launcher's calls go straight to the runtime. */
#include "tune/trial/loaded.h"
#include "tune/tuner.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <ocelot/abi.h>
#include <stdlib.h>

struct OcelotTuner {
    Arena arena;
    Diag diag;
    Tuner tuner;
    bool is_started, is_done;
    Loaded best;
    StringMap best_kernels; /* By the launcher's names. */
};

/* A trial that runs in this process, on the program's own buffers. */
typedef struct DirectTrial {
    OcelotTrial trial;
    OcelotTuner *owner;
} DirectTrial;

static char library_path[PATH_MAX];
static const char *prefix = "";

/* At once, since the loader's name for this library may be relative to a folder that the program leaves. */
__attribute__((constructor)) static void find_prefix(void) {
    Dl_info self;
    if (dladdr(library_path, &self) && realpath(self.dli_fname, library_path))
        prefix = dirname(dirname(library_path));
}

static OcelotStatus status_of(const OcelotTuner *self) {
    return !self || self->diag.errors ? OCELOT_ERROR_INVALID_VALUE : OCELOT_OK;
}

static OcelotStatus refuse(OcelotTuner *self, const char *call, const char *problem) {
    if (problem)
        diag_error(&self->diag, NO_LOC, "%s: %s", call, problem);
    return status_of(self);
}

static bool may_describe(OcelotTuner *self, const char *call, bool has_arguments) {
    return !status_of(self) && !refuse(self, call,
                                       !has_arguments     ? "an argument is NULL"
                                       : self->is_started ? "the search has begun"
                                                          : NULL);
}

OcelotTuner *ocelot_tuner_create(const char *source_path, OcelotLauncher *launcher, void *context) {
    OcelotTuner *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->diag = (Diag){.stream = stderr, .tool = "ocelot"};
    self->tuner = (Tuner){.space = {&self->arena, .diag = &self->diag},
                          .options = DEFAULT_TUNE_OPTIONS,
                          .toolchain.prefix = prefix,
                          .work = {.launcher = launcher, context},
                          .reference.launcher = launcher};
    self->tuner.options.is_quiet = true;
    if (may_describe(self, __func__, source_path && launcher))
        refuse(self, __func__, source_open(&self->arena, &self->tuner.work.source, source_path));
    return self;
}

void ocelot_tuner_destroy(OcelotTuner *self) {
    if (!self)
        return;
    if (self->is_started && !self->is_done && !status_of(self))
        tuner_finish(&self->tuner, NULL);
    loaded_close(&self->best);
    tuner_free(&self->tuner);
    arena_free(&self->arena);
    free(self);
}

OcelotStatus ocelot_tuner_parameter(OcelotTuner *self, const char *name, const char *values, const char *group) {
    if (!may_describe(self, __func__, name && values))
        return status_of(self);
    const Expression *expression;
    Value list;
    const char *problem = expression_parse(&self->arena, values, &(StringVec){0}, &expression)
                              ?: expression_evaluate(&self->arena, expression, NULL, &list);
    if (problem)
        return refuse(self, __func__, arena_printf(&self->arena, "the values of '%s': %s", name, problem));
    space_add_parameter(&self->tuner.space, __func__, name,
                        list.kind == VALUE_LIST ? list : (Value){VALUE_LIST, 1, .items = &list}, group);
    return status_of(self);
}

OcelotStatus ocelot_tuner_condition(OcelotTuner *self, const char *expression) {
    if (may_describe(self, __func__, expression))
        space_add_condition(&self->tuner.space, arena_printf(&self->arena, "condition '%s'", expression), expression);
    return status_of(self);
}

OcelotStatus ocelot_tuner_buffer(OcelotTuner *self, const void *memory, size_t bytes, OcelotBufferUse use) {
    if (!may_describe(self, __func__, memory))
        return status_of(self);
    if (use < OCELOT_INPUT || use > OCELOT_OUTPUT_DOUBLE)
        return refuse(self, __func__, "there is no such use");
    NumberType type = {use > OCELOT_OUTPUT_EXACT ? NUMBER_REAL : NUMBER_UNSIGNED,
                       use > OCELOT_OUTPUT_EXACT ? 1U << (use - OCELOT_OUTPUT_EXACT) : 1};
    if (!bytes || bytes % type.bytes)
        return refuse(self, __func__, "the size is no whole number of elements");
    BufferVec *buffers = &self->tuner.buffers;
    vec_each(other, buffers)
        if ((uintptr_t)memory - (uintptr_t)other->address < other->bytes ||
            (uintptr_t)other->address - (uintptr_t)memory < bytes)
            return refuse(self, __func__, arena_printf(&self->arena, "it overlaps %s", other->name));
    bool is_output = use >= OCELOT_OUTPUT_EXACT;
    Buffer buffer = {arena_printf(&self->arena, "buffer %zu", buffers->count),
                     (char *)memory,
                     bytes,
                     type,
                     use != OCELOT_INPUT,
                     is_output,
                     .first = arena_array(&self->arena, char, bytes),
                     is_output ? arena_array(&self->arena, char, bytes) : NULL};
    vec_push(&self->arena, buffers, buffer);
    return OCELOT_OK;
}

OcelotStatus ocelot_tuner_reference(OcelotTuner *self, OcelotLauncher *reference) {
    if (may_describe(self, __func__, reference))
        self->tuner.reference.launcher = reference;
    return status_of(self);
}

OcelotStatus ocelot_tuner_option(OcelotTuner *self, const char *name, const char *value) {
    if (!may_describe(self, __func__, name && value))
        return status_of(self);
    return refuse(self, arena_printf(&self->arena, "option '%s'", name),
                  tune_option_set(&self->arena, &self->tuner.options, name, value));
}

/* The program's build id stands for its launcher and its data, which a search that resumes must share. */
static OcelotStatus start(OcelotTuner *self) {
    if (status_of(self) || self->is_started)
        return status_of(self);
    Tuner *tuner = &self->tuner;
    StringVec flags = text_split(&self->arena, tuner->options.flags ?: "", " ");
    bool has_output = false;
    vec_each(buffer, &tuner->buffers) {
        buffer->tolerance = tuner->options.tolerance;
        has_output |= buffer->takes_reference;
    }
    if (refuse(self, "option 'flags'", source_add_flags(&self->arena, &tuner->work.source, &flags, ".")) ||
        refuse(self, "option 'replay'", tuner->options.replay ? "it is only for specs" : NULL) ||
        refuse(self, "ocelot_tuner_buffer",
               has_output ? NULL : "no buffer is an output, so nothing could be validated") ||
        !space_close(&tuner->space, "ocelot_tuner_parameter"))
        return status_of(self);
    tuner->reference = (Work){tuner->work.source, tuner->reference.launcher, .context = tuner->work.context};
    tuner->toolchain.target = ocelot_rt_target();
    tuner->reference_point = space_default(&tuner->space);
    digest_add_build_id(&tuner->journal.problem, "/proc/self/exe");
    self->is_started = tuner_start(tuner);
    return status_of(self);
}

static OcelotStatus take_inputs(OcelotTuner *self) {
    vec_each(buffer, &self->tuner.buffers) {
        OcelotStatus status = ocelot_copy(buffer->first, buffer->address, buffer->bytes);
        if (status)
            return status;
    }
    tuner_run_reference(&self->tuner);
    return status_of(self);
}

static void finish_if_over(OcelotTuner *self) {
    if (self->is_done || status_of(self) || !tuner_is_over(&self->tuner))
        return;
    self->is_done = true;
    if (tuner_finish(&self->tuner, self->tuner.options.is_quiet ? NULL : stderr) && !self->tuner.study.best)
        diag_warning(&self->diag, NO_LOC, "no configuration of '%s' is correct; the first: %s",
                     self->tuner.work.source.path, self->tuner.study.results.items[0].why ?: "see the results");
}

OcelotStatus ocelot_tuner_search(OcelotTuner *self) {
    OcelotStatus status = start(self) ?: tuner_is_over(&self->tuner) ? OCELOT_OK : take_inputs(self);
    if (status)
        return status;
    while (!status_of(self) && !tuner_is_over(&self->tuner)) {
        Arena arena = {0};
        tuner_try_next(&self->tuner, &arena, NULL);
        arena_free(&arena);
    }
    finish_if_over(self);
    return status_of(self) ?: self->tuner.study.best ? OCELOT_OK : OCELOT_ERROR_LAUNCH_FAILED;
}

/* If the configuration fails, the outputs are the reference's. */
static OcelotStatus step_by_trial(OcelotTuner *self, Arena *arena) {
    const BufferVec *buffers = &self->tuner.buffers;
    const char **outputs = arena_array(arena, const char *, buffers->count);
    OcelotStatus status = take_inputs(self);
    if (!status && !self->is_done)
        tuner_try_next(&self->tuner, arena, outputs);
    for (size_t i = 0; !status && i < buffers->count; i++)
        if (buffers->items[i].expected)
            status = ocelot_copy(buffers->items[i].address, outputs[i] ?: buffers->items[i].expected,
                                 buffers->items[i].bytes);
    finish_if_over(self);
    return status ?: status_of(self);
}

static OcelotStatus step_directly(OcelotTuner *self, Arena *arena) {
    Tuner *tuner = &self->tuner;
    if (!self->best.library) {
        Candidate best = {tuner, &tuner->work, .point = tuner->study.best};
        candidate_compile(arena, &best);
        if (refuse(self, "cannot load the best configuration",
                   best.problem ?: loaded_open(&self->arena, best.library, &self->best)))
            return status_of(self);
    }
    DirectTrial direct = {{arena, &tuner->space, tuner->study.best, &tuner->buffers, .catalog = self->best.catalog},
                          self};
    OcelotStatus status = tuner->work.launcher(&direct.trial, tuner->work.context);
    if (direct.trial.is_misfit)
        refuse(self, "the launcher", direct.trial.why);
    return direct.trial.status ?: status;
}

OcelotStatus ocelot_tuner_step(OcelotTuner *self) {
    if (start(self))
        return status_of(self);
    Arena arena = {0};
    finish_if_over(self);
    OcelotStatus status =
        self->is_done && self->tuner.study.best ? step_directly(self, &arena) : step_by_trial(self, &arena);
    arena_free(&arena);
    return status;
}

int ocelot_tuner_is_done(const OcelotTuner *self) {
    return status_of(self) || self->is_done;
}

static bool find_value(const Space *space, const uint32_t *point, const char *name, Value *value) {
    const Parameter *parameter = point && name ? space_parameter(space, name) : NULL;
    if (parameter)
        *value = point_value(space, point, (size_t)(parameter - space->parameters.items));
    return parameter;
}

const char *ocelot_tuner_best(const OcelotTuner *self, const char *parameter) {
    Value value;
    const Space *space = self ? &self->tuner.space : NULL;
    return space && find_value(space, self->tuner.study.best, parameter, &value) ? value_text(space->arena, value)
                                                                                 : NULL;
}

/* 1 is the least harmful answer for a launcher that goes on to divide by it. */
long long ocelot_trial_integer(OcelotTrial *trial, const char *parameter) {
    Value value;
    if (find_value(trial->space, trial->point, parameter, &value) && value.kind <= VALUE_INT)
        return value.integer;
    trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: '%s' is no integer parameter", __func__, parameter ?: "");
    return 1;
}

const char *ocelot_trial_text(OcelotTrial *trial, const char *parameter) {
    Value value;
    if (find_value(trial->space, trial->point, parameter, &value))
        return value_text(trial->arena, value);
    trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: unknown parameter '%s'", __func__, parameter ?: "");
    return "";
}

/* NULL if the trial has a worker. One that has lost it has failed, and gets no further. */
static OcelotTuner *direct_owner(OcelotTrial *trial) {
    return trial->worker.process ? NULL : ((DirectTrial *)trial)->owner;
}

static OcelotStatus note(OcelotTrial *trial, OcelotStatus status) {
    return status ? trial_fail(trial, FAILS_TO_RUN, status, ocelot_status_message(status)) : OCELOT_OK;
}

static bool may_go_on(OcelotTrial *trial, const char *call, bool has_arguments) {
    if (!has_arguments)
        trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: an argument is NULL", call);
    return has_arguments && !trial->status;
}

OcelotStatus ocelot_trial_launch(OcelotTrial *trial, const char *kernel, OcelotLaunch launch, void *const *arguments) {
    if (!may_go_on(trial, __func__, kernel))
        return trial->status;
    OcelotTuner *self = direct_owner(trial);
    const KernelInfo *known = self ? string_map_get(&self->best_kernels, kernel) : NULL;
    const KernelInfo *info = known ?: trial_kernel(trial, __func__, kernel);
    if (!info || !may_go_on(trial, __func__, arguments || !info->params.count))
        return trial->status;
    if (!self)
        return trial_launch(trial, info, launch, arguments);
    if (!known)
        string_map_put(&self->arena, &self->best_kernels, arena_strdup(&self->arena, kernel), (void *)info);
    return note(trial, ocelot_launch(self->best.module, info->name, launch, arguments));
}

OcelotStatus ocelot_trial_copy(OcelotTrial *trial, void *destination, const void *source, size_t bytes) {
    if (!may_go_on(trial, __func__, destination && source))
        return trial->status;
    return direct_owner(trial) ? note(trial, ocelot_copy(destination, source, bytes))
                               : trial_copy(trial, destination, source, bytes);
}

OcelotStatus ocelot_trial_set_variable(OcelotTrial *trial, const char *variable, const void *source, size_t bytes) {
    const VariableInfo *info =
        may_go_on(trial, __func__, variable && source) ? trial_variable(trial, __func__, variable, bytes) : NULL;
    if (!info)
        return trial->status;
    OcelotTuner *self = direct_owner(trial);
    return self ? note(trial, loaded_set_variable(&self->best, info, (Bytes){source, bytes}))
                : trial_set_variable(trial, info, (Bytes){source, bytes});
}
