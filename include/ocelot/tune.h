/* Autotuning, offline and online. ocelot-ld links the library, libocelot-tune.so, into programs that call it.
 *
 * A tuner has a CUDA source, parameters that reach it as macros, and a launcher that runs its kernels. Each
 * configuration is tried in a process of its own, on copies of the buffers, so one that is wrong, crashes or hangs
 * cannot harm the program.
 *
 * A mistake in a call gives a line on standard error, and that tuner's later calls fail too. So it is enough to check
 * ocelot_tuner_search() and ocelot_tuner_step(). A tuner belongs to one thread at a time. */
#ifndef OCELOT_TUNE_H
#define OCELOT_TUNE_H

#include "ocelot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct OcelotTuner OcelotTuner;
/* One run of one configuration. It lasts as long as the call of the launcher. */
typedef struct OcelotTrial OcelotTrial;

/* Does the work once, and touches the device only through the ocelot_trial_ calls. If one of those fails, so does the
 * trial, whatever the launcher returns. A configuration's time is the sum of its launches. */
typedef OcelotStatus OcelotLauncher(OcelotTrial *trial, void *context);

typedef enum OcelotBufferUse {
    OCELOT_INPUT,        /* Only read. */
    OCELOT_SCRATCH,      /* Written, but of no use afterwards, so it may differ between configurations. */
    OCELOT_OUTPUT_EXACT, /* Written and perhaps read. Each byte must equal the reference's. */
    OCELOT_OUTPUT_HALF,  /* The same for numbers, which must be within the tolerance. */
    OCELOT_OUTPUT_FLOAT,
    OCELOT_OUTPUT_DOUBLE,
} OcelotBufferUse;

/* NULL only if memory is short. */
OCELOT_API OcelotTuner *ocelot_tuner_create(const char *source_path, OcelotLauncher *launcher, void *context);
OCELOT_API void ocelot_tuner_destroy(OcelotTuner *tuner);

/* The next five come before the first search or step. */

/* `values` is a Python list, such as "[1, 2, 4]" or "range(8, 65, 8)". Groups are searched one after another, so their
 * sizes add up instead of multiplying. `group` may be NULL. */
OCELOT_API OcelotStatus ocelot_tuner_parameter(OcelotTuner *tuner, const char *name, const char *values,
                                               const char *group);
/* A Python expression over parameters that have been added, such as "X * Y <= 1024". */
OCELOT_API OcelotStatus ocelot_tuner_condition(OcelotTuner *tuner, const char *expression);
/* All device memory that the kernels touch must be in buffers, and reach them through their arguments. */
OCELOT_API OcelotStatus ocelot_tuner_buffer(OcelotTuner *tuner, const void *memory, size_t bytes, OcelotBufferUse use);
/* What `reference` leaves in the outputs is right. It may launch a reference kernel, or copy in known data or what a
 * host function has computed. It gets the first configuration. By default it is the launcher itself. */
OCELOT_API OcelotStatus ocelot_tuner_reference(OcelotTuner *tuner, OcelotLauncher *reference);
/* The long options of `ocelot tune`, such as "search", "count" and "output". A flag takes "yes" or "no". */
OCELOT_API OcelotStatus ocelot_tuner_option(OcelotTuner *tuner, const char *name, const char *value);

/* Offline: searches to the end, on the buffers' present contents, which it does not change. Fails with
 * OCELOT_ERROR_LAUNCH_FAILED if no configuration is correct. */
OCELOT_API OcelotStatus ocelot_tuner_search(OcelotTuner *tuner);

/* Online: does the launcher's work once, and leaves correct results in the outputs. While the search lasts, each call
 * tries one more configuration. After that it only starts the best one's kernels, as ocelot_launch() would. */
OCELOT_API OcelotStatus ocelot_tuner_step(OcelotTuner *tuner);

/* Whether the search has ended. */
OCELOT_API int ocelot_tuner_is_done(const OcelotTuner *tuner);
/* The value in the best configuration so far, as its macro has it, or NULL. It lasts as long as the tuner. */
OCELOT_API const char *ocelot_tuner_best(const OcelotTuner *tuner, const char *parameter);

/* A parameter's value in this trial. */
OCELOT_API long long ocelot_trial_integer(OcelotTrial *trial, const char *parameter);
OCELOT_API const char *ocelot_trial_text(OcelotTrial *trial, const char *parameter);

/* As ocelot_launch(), but `kernel` may also be the name in the source. */
OCELOT_API OcelotStatus ocelot_trial_launch(OcelotTrial *trial, const char *kernel, OcelotLaunch launch,
                                            void *const *arguments);
/* Either side lies within a buffer, or in host memory. */
OCELOT_API OcelotStatus ocelot_trial_copy(OcelotTrial *trial, void *destination, const void *source, size_t bytes);
/* Copies host memory to the start of a `__constant__` or `__device__` variable. */
OCELOT_API OcelotStatus ocelot_trial_set_variable(OcelotTrial *trial, const char *variable, const void *source,
                                                  size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
