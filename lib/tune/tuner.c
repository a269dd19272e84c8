#include "tune/tuner.h"

#include "common/jit/request.h"
#include "common/system/file.h"
#include "common/system/resources.h"
#include "common/system/tasks.h"
#include "tune/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The model picks worse points the further ahead it must pick. */
enum { MAX_BATCH = 32, MAX_MODEL_BATCH = 4, MAX_MISFITS = 2, MISFIT_PROBES = 6, DEFAULT_PROBES = 16 };
enum { FIRST_TIMEOUT = 30, LEAST_TIMEOUT = 10, TIMEOUT_FACTOR = 30, REFERENCE_TIMEOUT = 3600 };
enum { FEWEST_RUNS = 3, USUAL_RUNS = 7, MOST_RUNS = 31, BRIEF_MS = 20, LONG_MS = 1500 };
static const double CLOSE_TO_BEST = 1.25;

static bool is_interrupted(const Tuner *tuner) {
    return tuner->is_interrupted && *tuner->is_interrupted;
}

static bool prepare_tools(Tuner *tuner) {
    Arena *arena = tuner->space.arena;
    Digest *problem = &tuner->journal.problem;
    const char *forced = tuner->options.target ?: getenv("OCELOT_TARGET");
    tuner->journal.target = tuner->toolchain.target = jit_target(forced && *forced ? forced : tuner->toolchain.target);
    if (!text_matches(tuner->toolchain.target, "x86-64 x86-64-v[234] sm_[0-9]* gfx[0-9]*") ||
        strpbrk(tuner->toolchain.target, "\"\\,"))
        return diag_failure(tuner->space.diag, "unknown target '%s'", tuner->toolchain.target);
    if (!toolchain_find(arena, tuner->space.diag, tuner->options.compiler, &tuner->toolchain))
        return false;
    digest_add_text(problem, tuner->toolchain.target);
    digest_add_number(problem, tuner->toolchain.is_nvcc);
    source_digest(arena, &tuner->work.source, problem, &tuner->inputs);
    if (tuner->reference.launcher)
        source_digest(arena, &tuner->reference.source, problem, &tuner->inputs);
    vec_each(buffer, &tuner->buffers)
        digest_add_text(problem, arena_printf(arena, "%zu %d %g", buffer->bytes, buffer->tolerance.method,
                                              buffer->tolerance.threshold));
    return true;
}

static bool prepare_replay(Tuner *tuner) {
    const char *path = tuner->options.replay;
    Arena arena = {0};
    Bytes text;
    tuner->journal.target = "replay";
    if (file_try_read(&arena, path, &text))
        digest_add(&tuner->journal.problem, text);
    arena_free(&arena);
    vec_push(tuner->space.arena, &tuner->inputs, path);
    return recording_read(&tuner->space, path, &tuner->recording);
}

bool tuner_start(Tuner *tuner) {
    tuner->journal.path = tuner->options.output;
    digest_add_number(&tuner->journal.problem, tuner->journal.unit);
    strings_push(tuner->space.arena, &tuner->inputs, tuner->options.compiler);
    if (!(tuner->options.replay ? prepare_replay(tuner) : prepare_tools(tuner)) ||
        !file_check_outputs(tuner->space.diag, &STRINGS(tuner->options.output, tuner->options.plot), &tuner->inputs))
        return false;
    study_start(&tuner->study, &tuner->space, &tuner->options);
    if (!journal_open(&tuner->journal, &tuner->study))
        return false;
    vec_each(result, &tuner->study.results)
        tuner->has_fit |= result->verdict != FAILS_TO_COMPILE;
    if (tuner->study.results.count && !tuner->options.is_quiet)
        diag_note(tuner->space.diag, NO_LOC, "resuming after the %zu results in '%s'", tuner->study.results.count,
                  tuner->journal.path);
    return true;
}

void candidate_compile(Arena *arena, Candidate *candidate) {
    const Work *work = candidate->work;
    double start = clock_ms();
    const char *macros = work->more_macros ? work->more_macros(arena, work->context, candidate->point) : "";
    candidate->problem = source_compile(arena, &candidate->tuner->toolchain, &work->source, &candidate->tuner->space,
                                        candidate->point, macros, &candidate->library);
    candidate->compiling = clock_ms() - start;
}

static bool compile_task(Arena *arena, Diag *diag, void *candidate) {
    (void)diag;
    candidate_compile(arena, candidate);
    return true;
}

/* On all cores, and to the end, so that no compiler runs beside a measurement. */
static void compile_batch(Tuner *tuner) {
    size_t most = tuner->options.replay ? 1 : tuner->study.searcher.kind == SEARCH_MODEL ? MAX_MODEL_BATCH : MAX_BATCH;
    arena_free(&tuner->batch_arena);
    Candidate *batch = arena_array(&tuner->batch_arena, Candidate, most), *next = batch + most;
    most = min_size(most, core_count());
    size_t count = 0;
    for (; count < most; count++) {
        double start = clock_ms();
        const uint32_t *point = study_next(&tuner->study);
        if (!point)
            break;
        *--next = (Candidate){tuner, &tuner->work, point, .searching = clock_ms() - start};
    }
    tuner->batch.items = next;
    tuner->batch.count = count;
    if (!tuner->options.replay)
        run_tasks(&tuner->batch_arena, tuner->space.diag, compile_task, next, count, sizeof *next);
}

static double allowed_seconds(const Tuner *tuner) {
    const Study *study = &tuner->study;
    double usual = study->best ? fmax(LEAST_TIMEOUT, TIMEOUT_FACTOR * study->best_time / 1e3) : FIRST_TIMEOUT;
    return tuner->options.timeout ?: usual;
}

static OcelotTrial start_trial(const Tuner *tuner, Arena *arena, const Candidate *candidate, double seconds) {
    OcelotTrial trial = {arena, &tuner->space, candidate->point, &tuner->buffers, .seconds = seconds};
    trial.worker.is_interrupted = tuner->is_interrupted;
    trial_start(&trial, &tuner->toolchain, candidate->library);
    return trial;
}

/* A reference that is no configuration of the search may be far slower than they are. */
static double reference_seconds(const Tuner *tuner) {
    bool is_configuration =
        tuner->reference.launcher == tuner->work.launcher && tuner->reference.context == tuner->work.context;
    return is_configuration && tuner->options.timeout ? tuner->options.timeout : REFERENCE_TIMEOUT;
}

/* Returns NULL, or why it failed. A reference that is computed on the host works even if its configuration does not
 * compile. */
static const char *run_reference(Tuner *tuner, const Candidate *reference, double seconds) {
    Arena arena = {0};
    OcelotTrial trial = start_trial(tuner, &arena, reference, seconds);
    trial_run(&trial, tuner->reference.launcher, tuner->reference.context);
    vec_each(buffer, &tuner->buffers) {
        const char *contents = buffer->takes_reference ? trial_read(&trial, buffer->address, buffer->bytes) : NULL;
        if (contents)
            memcpy(buffer->expected, contents, buffer->bytes);
    }
    worker_stop(&trial.worker);
    const char *why = trial.status ? arena_strdup(tuner->space.arena, reference->problem ?: trial.why ?: "") : NULL;
    arena_free(&arena);
    return why;
}

static const char *run_as_reference(Tuner *tuner, const uint32_t *point) {
    Arena arena = {0};
    Candidate candidate = {tuner, &tuner->reference, .point = point};
    candidate_compile(&arena, &candidate);
    const char *why = run_reference(tuner, &candidate, tuner->options.timeout ?: FIRST_TIMEOUT);
    arena_free(&arena);
    return why;
}

/* Where the spec names no default, it is the first configuration that runs. */
static bool run_default(Tuner *tuner) {
    Space *space = &tuner->space;
    uint32_t *point = point_copy(space->arena, space, tuner->reference_point);
    const char *first_why = run_as_reference(tuner, point), *why = first_why;
    for (unsigned i = 1; why && !tuner->names_default && i < DEFAULT_PROBES && !is_interrupted(tuner) &&
                         space_advance(space, ALL_GROUPS, point);
         i++)
        why = run_as_reference(tuner, point);
    if (is_interrupted(tuner))
        return true;
    if (why) {
        diag_error(space->diag, NO_LOC, "the default configuration, %s, fails: %s",
                   point_text(space->arena, space, tuner->reference_point), first_why);
        diag_note(space->diag, NO_LOC, "the others are checked against it; a parameter's Default can name another");
    } else if (!tuner->options.is_quiet) {
        diag_note(space->diag, NO_LOC, "the spec has no reference, so outputs are checked against those of %s",
                  point_text(space->arena, space, point));
    }
    return !why;
}

bool tuner_run_reference(Tuner *tuner) {
    Candidate *reference = &tuner->compiled_reference;
    if (!tuner->reference.launcher || tuner->options.replay)
        return true;
    if (tuner->is_default_the_reference)
        return run_default(tuner);
    if (!reference->work) {
        *reference = (Candidate){tuner, &tuner->reference, .point = tuner->reference_point};
        candidate_compile(tuner->space.arena, reference);
    }
    const char *why = run_reference(tuner, reference, reference_seconds(tuner));
    if (why && !is_interrupted(tuner))
        diag_error(tuner->space.diag, NO_LOC, "the reference kernel fails with %s: %s",
                   point_text(tuner->space.arena, &tuner->space, reference->point), why);
    return !why;
}

static void validate(OcelotTrial *trial, const char **outputs) {
    for (size_t i = 0; i < trial->buffers->count; i++) {
        const Buffer *buffer = &trial->buffers->items[i];
        const char *found = outputs[i] = buffer->expected ? trial_read(trial, buffer->address, buffer->bytes) : NULL;
        const char *difference =
            found ? data_compare(trial->arena, buffer->type, buffer->tolerance, found, buffer->expected, buffer->bytes)
                  : NULL;
        if (difference)
            trial_fail(trial, WRONG, OCELOT_ERROR_UNKNOWN,
                       arena_printf(trial->arena, "%s%s", buffer->name, difference));
    }
    vec_each(buffer, trial->buffers)
        trial_check_bounds(trial, buffer);
}

/* Brief runs are noisy, and noise matters most in a configuration that might win, so those get more runs. */
static bool has_enough_runs(const Tuner *tuner, const Result *result) {
    size_t count = result->runs.count;
    if (tuner->options.repeats)
        return (double)count >= tuner->options.repeats;
    double total = 0, least = INFINITY;
    vec_each(run, &result->runs) {
        total += *run;
        least = fmin(least, *run);
    }
    bool may_win = !tuner->study.best || least < CLOSE_TO_BEST * tuner->study.best_time;
    if (total > LONG_MS)
        return count >= (may_win ? FEWEST_RUNS : 1);
    return count >= MOST_RUNS || (count >= (may_win ? 2 * USUAL_RUNS + 1 : USUAL_RUNS) && total > BRIEF_MS);
}

/* The run that is validated also warms up. */
static void measure(Tuner *tuner, Arena *arena, const Candidate *candidate, Result *result, const char **outputs) {
    double start = clock_ms(), running = 0;
    result->allowed_seconds = allowed_seconds(tuner);
    OcelotTrial trial = start_trial(tuner, arena, candidate, result->allowed_seconds);
    trial_run(&trial, tuner->work.launcher, tuner->work.context);
    result->validating = clock_ms();
    validate(&trial, outputs);
    result->validating = clock_ms() - result->validating;
    while (!trial.status && !has_enough_runs(tuner, result) && !is_interrupted(tuner)) {
        trial_run(&trial, tuner->work.launcher, tuner->work.context);
        if (!trial.status)
            vec_push(tuner->space.arena, &result->runs, trial.ms);
        running += trial.ms;
    }
    worker_stop(&trial.worker);
    if (!trial.ms)
        trial_misfit(&trial, OCELOT_ERROR_INVALID_VALUE, "the launcher launched no kernel");
    result->verdict = trial.verdict;
    result->why = trial.status ? arena_strdup(tuner->space.arena, trial.why) : NULL;
    if (result->runs.count)
        result->time = steady_time((double *)arena_copy(arena, result->runs.items, result->runs.count * sizeof(double)),
                                   result->runs.count);
    result->overhead = fmax(0, clock_ms() - start - running - result->validating);
    if (trial.is_misfit && !tuner->misfits++)
        tuner->first_misfit = result->why;
    tuner->has_fit |= !trial.is_misfit;
}

static void replay(const Tuner *tuner, Arena *arena, Result *result) {
    const Result *recorded =
        string_map_get(&tuner->recording, point_key(arena, &tuner->space, ALL_GROUPS, result->point));
    result->verdict = recorded ? recorded->verdict : FAILS_TO_RUN;
    result->why = recorded ? recorded->why : "it is not in the recording";
    if (result->verdict == CORRECT)
        vec_push(tuner->space.arena, &result->runs, result->time = recorded->time);
}

/* While nothing has got as far as a launch, the description of the problem may be at fault, and nothing is saved. */
static bool is_in_doubt(const Tuner *tuner) {
    return !tuner->has_fit && !tuner->options.replay;
}

/* The first configurations may share a value that, say, leaves the kernel out of the source. */
static bool finds_fit_elsewhere(Tuner *tuner, Arena *arena) {
    Random random = {0};
    for (unsigned i = 0; i < MISFIT_PROBES && !tuner->has_fit && !is_interrupted(tuner); i++) {
        uint32_t *point = point_copy(arena, &tuner->space, NULL);
        space_draw(&tuner->space, ALL_GROUPS, &random, point);
        Candidate probe = {tuner, &tuner->work, .point = point};
        candidate_compile(arena, &probe);
        if (!probe.problem)
            measure(tuner, arena, &probe, &(Result){0}, arena_array(arena, const char *, tuner->buffers.count));
    }
    return tuner->has_fit;
}

static bool report_misfit(const Tuner *tuner) {
    end_progress(stderr);
    return diag_failure(tuner->space.diag, "%s", tuner->first_misfit);
}

bool tuner_is_over(const Tuner *tuner) {
    return study_is_over(&tuner->study) || is_interrupted(tuner);
}

bool tuner_try_next(Tuner *tuner, Arena *arena, const char **outputs) {
    if (!tuner->batch.count)
        compile_batch(tuner);
    if (!tuner->batch.count || is_interrupted(tuner))
        return !tuner->space.is_broken;
    const Candidate *candidate = &vec_pop(&tuner->batch);
    const char **found = arena_array(arena, const char *, tuner->buffers.count);
    Result result = {candidate->point, .compiling = candidate->compiling, .searching = candidate->searching};
    if (tuner->options.replay) {
        replay(tuner, arena, &result);
    } else if (candidate->problem) {
        result.verdict = FAILS_TO_COMPILE;
        result.why = arena_strdup(tuner->space.arena, candidate->problem);
    } else {
        measure(tuner, arena, candidate, &result, found);
    }
    if (is_interrupted(tuner))
        return true;
    if (outputs && result.verdict == CORRECT)
        memcpy(outputs, found, tuner->buffers.count * sizeof *found);
    study_record(&tuner->study, result);
    if (!tuner->options.is_quiet && !tuner->options.replay)
        show_progress(stderr, &tuner->study);
    if (is_in_doubt(tuner) && tuner->misfits < MAX_MISFITS)
        return true;
    if (is_in_doubt(tuner) && !finds_fit_elsewhere(tuner, arena))
        return report_misfit(tuner);
    return journal_save(&tuner->journal, &tuner->study, !tuner->options.replay && !tuner->journal.is_stream);
}

bool tuner_finish(Tuner *tuner, FILE *summary) {
    if (tuner->misfits && is_in_doubt(tuner))
        return report_misfit(tuner);
    if (!tuner->options.is_quiet)
        end_progress(stderr);
    if (!journal_save(&tuner->journal, &tuner->study, true))
        return false;
    if (summary)
        show_summary(summary, &tuner->study);
    Arena *arena = tuner->space.arena;
    return !tuner->options.plot || !tuner->study.best ||
           file_write_all(arena, tuner->space.diag, &(OutputFile){tuner->options.plot, draw_plot(arena, &tuner->study)},
                          1);
}

void tuner_free(Tuner *tuner) {
    arena_free(&tuner->batch_arena);
}
