/* Runs a search: compiles what the study picks, tries it, and saves and shows what came of it. */
#ifndef OCELOT_TUNE_TUNER_H
#define OCELOT_TUNE_TUNER_H

#include "common/fatbin/select.h"
#include "common/tuning/tuning.h"
#include "tune/results.h"
#include "tune/trial/trial.h"

/* Kernels, and how to run them. */
typedef struct Work {
    KernelSource source;
    OcelotLauncher *launcher;
    void *context;
    /* May be NULL, and is called on any thread. */
    const char *(*more_macros)(Arena *arena, const void *context, const uint32_t *point);
} Work;

typedef struct Candidate {
    const struct Tuner *tuner;
    const Work *work;
    const uint32_t *point;
    Bytes library;
    const char *problem; /* Why it did not compile, or NULL. */
    double compiling, searching;
} Candidate;

typedef struct Tuner {
    /* The problem. */
    Space space;
    TuneOptions options;
    Toolchain toolchain;
    Journal journal;
    BufferVec buffers;
    Work work, reference; /* The second has no launcher if the buffers' `expected` is all there is. */
    const uint32_t *reference_point;
    bool is_default_the_reference; /* For want of another. */
    bool names_default;            /* A parameter has a Default. */
    StringVec inputs;              /* The files that describe the problem. */
    const volatile sig_atomic_t *is_interrupted;

    Study study;
    StringMap recording;
    Candidate compiled_reference;
    Arena batch_arena;
    Vec(Candidate) batch; /* Compiled and not yet tried, the next one last. */
    size_t misfits;
    const char *first_misfit;
    bool has_fit; /* Some configuration has compiled and was no misfit. */
} Tuner;

/* All of these report why, if they return false. */

/* For a space that is closed. The toolchain needs only its prefix. Resumes if it can. */
bool tuner_start(Tuner *tuner);
/* Fills `expected` of the buffers that take the reference, from their `first`. */
bool tuner_run_reference(Tuner *tuner);

/* Tries one more configuration, unless the search turns out to be over. If it is correct and `outputs` is not NULL,
 * that gets what it left in each validated buffer. */
bool tuner_try_next(Tuner *tuner, Arena *arena, const char **outputs);
bool tuner_is_over(const Tuner *tuner);

/* Saves the results and the plot, and shows the summary. */
bool tuner_finish(Tuner *tuner, FILE *summary);
void tuner_free(Tuner *tuner);

void candidate_compile(Arena *arena, Candidate *candidate);

/* program.c. Turns what the searches in a program found into a tuning file. */

/* Takes the records of rt/tools/tune, and prints a line for each kernel. */
Tuning gather_tuning(Arena *arena, const json_t *records, FILE *summary);

/* Adds what an earlier file has for other targets. */
void keep_other_targets(Arena *arena, Tuning *tuning, const Tuning *earlier);

/* spec/spec.c. Reads a spec in the T1 format into a tuner. */

/* The tuner has its space's arena and diagnostics, and no more. `given` overrides the spec. */
bool spec_read(Tuner *tuner, const char *path, const TuneOptions *given,
               HostInventory (*probe)(Arena *, unsigned drivers));

#endif
