#include "core/device/inventory.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"
#include "tune/tuner.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

enum { ECHO_MS = 200 };

/* The last name of each, without its dashes, is the tuner's. */
static const Option options[] = {
    {"-o --output", "FILE", "save the results here; a search that finds its own there resumes"},
    {"--restart", NULL, "do not resume"},
    {"--plot", "FILE", "draw the search as SVG here; by default beside the results"},
    {"--quiet", NULL, "show no progress"},
    {"--search", "NAME", "exhaustive, random, or model, which learns"},
    {"--seed", "N", "for random and model; 0 by default"},
    {"--count", "N", "stop after N configurations"},
    {"--fraction", "F", "stop after this part of the space"},
    {"--seconds", "S", "stop after this time"},
    {"--good-enough", "MS", "stop at a configuration that takes at most so many milliseconds"},
    {"--timeout", "S", "give up on a run that takes longer"},
    {"--repeats", "N", "time each configuration N times"},
    {"--comparison", "absolute|relative|total", "how outputs are compared with the reference"},
    {"--tolerance", "T", "by how much they may differ"},
    {"--replay", "FILE", "take the times from recorded results, and run nothing"},
    {"--target", "NAME", "tune for this x86 level or GPU (OCELOT_TARGET)"},
    {"--compiler", "NAME", "nvcc, clang, or the path of one; by default nvcc if there is one"},
    {"--flags", "FLAGS", "more options for it, as nvcc spells them"},
    {0},
};

static volatile sig_atomic_t interruption;

/* A later signal ends the process at once, but not the echo that timeout(1) sends to the whole group. */
static void interrupt(int number) {
    static double first_ms;
    if (!interruption)
        first_ms = clock_ms();
    else if (clock_ms() > first_ms + ECHO_MS)
        _exit(SIGNAL_STATUS_BASE + number);
    interruption = number;
}

static void catch_signals(void) {
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);
}

static bool read_options(Arena *arena, Diag *diag, const CommandLine *line, TuneOptions *tuning) {
    vec_each(given, &line->options) {
        const char *name = strstr(given->option->names, "--");
        const char *problem = tune_option_set(arena, tuning, name + 2, given->option->value ? given->value : "yes");
        if (problem)
            diag_error(diag, NO_LOC, "%s: %s", name, problem);
    }
    return !diag->errors;
}

static int search(Diag *diag, Tuner *tuner) {
    catch_signals();
    bool is_sound = tuner_start(tuner) && (tuner_is_over(tuner) || tuner_run_reference(tuner));
    while (is_sound && !tuner_is_over(tuner)) {
        Arena arena = {0};
        is_sound = tuner_try_next(tuner, &arena, NULL);
        arena_free(&arena);
    }
    is_sound = is_sound && tuner_finish(tuner, tuner->journal.is_stream ? stderr : stdout);
    tuner_free(tuner);
    if (interruption) {
        diag_note(diag, NO_LOC, "interrupted; the same command goes on from here");
        return SIGNAL_STATUS_BASE + interruption;
    }
    if (is_sound && !tuner->study.best)
        diag_error(diag, NO_LOC, "no configuration is correct");
    return diag->errors ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int tune_spec(Arena *arena, Diag *diag, const char *path, const TuneOptions *given) {
    Tuner tuner = {
        .space = {arena, .diag = diag}, .toolchain.prefix = process_prefix(arena, 1), .is_interrupted = &interruption};
    if (!spec_read(&tuner, path, given, inventory_probe))
        return EXIT_BAD_INPUT;
    const char *output = tuner.options.output;
    if (!output)
        return usage_error(diag, "no file for the results: give -o, or General.OutputFile");
    if (!tuner.options.plot && file_plan_draft(arena, output).path)
        tuner.options.plot = arena_printf(
            arena, "%.*s.svg", (int)(strlen(output) - text_ends_with(output, ".json") * strlen(".json")), output);
    return search(diag, &tuner);
}

static bool check_program_options(Arena *arena, Diag *diag, const CommandLine *line) {
    vec_each(given, &line->options)
        if (!text_matches(strstr(given->option->names, "--"), "--output --target --quiet"))
            diag_error(diag, NO_LOC, "%s is for a spec, not for a program", strstr(given->option->names, "--"));
    if (!option_value(line, "-o"))
        diag_error(diag, NO_LOC, "no file for the choices: give -o");
    else if (!line->operands.count)
        diag_error(diag, NO_LOC, "no program to run");
    else
        check_reports(arena, diag, line, "--output");
    return !diag->errors;
}

/* Only a tuning file is ever replaced, and not by the findings of a run that failed. */
static int tune_program(Arena *arena, Diag *diag, const CommandLine *line, const TuneOptions *given) {
    const char *output = given->output;
    Tuning earlier = {0};
    Bytes contents = {0};
    bool is_file = file_plan_draft(arena, output).path;
    bool exists = is_file && file_try_read(arena, output, &contents) && contents.size;
    if (exists && !tuning_read(arena, diag, output, &earlier))
        diag_note(diag, NO_LOC, "remove '%s', or give another file", output);
    else if (is_file && access(dirname(arena_strdup(arena, output)), W_OK) != 0)
        diag_error(diag, NO_LOC, "cannot write '%s': %m", output);
    if (diag->errors)
        return EXIT_BAD_INPUT;
    if (given->target)
        setenv("OCELOT_TARGET", given->target, true);
    request_tool("tune", json_pack("{sb}", "quiet", given->is_quiet));
    json_t *records;
    int status = supervise(arena, diag, process_prefix(arena, 1), (char **)line->operands.items, &records);
    if (!records)
        return status;
    Tuning tuning = gather_tuning(arena, records, stderr);
    json_decref(records);
    if (!tuning.kernels.count)
        diag_error(diag, NO_LOC, "'%s' launched no kernel on the CPU", line->operands.items[0]);
    else if (status && exists)
        diag_warning(diag, NO_LOC, "the program failed, so '%s' is left as it was", output);
    keep_other_targets(arena, &tuning, &earlier);
    if (!diag->errors && !(status && exists))
        file_write_all(arena, diag, &(OutputFile){output, tuning_text(arena, &tuning)}, 1);
    return status ?: diag->errors ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    TuneOptions given = {0};
    if (!read_options(arena, diag, line, &given))
        return EXIT_BAD_USAGE;
    if (line->has_dashes && !(line->operands.count == 1 && text_ends_with(line->operands.items[0], ".json")))
        return check_program_options(arena, diag, line) ? tune_program(arena, diag, line, &given) : EXIT_BAD_USAGE;
    if (line->operands.count != 1)
        return usage_error(diag, "tune takes one spec, or -- and a program");
    return tune_spec(arena, diag, line->operands.items[0], &given);
}

const Command tune_command = {
    .name = "tune",
    .synopsis = "[OPTIONS] SPEC.json -o RESULTS.json | -o FILE -- PROGRAM [ARGUMENTS]",
    .summary = "Searches for the fastest correct configuration of a kernel.",
    .details =
        "The spec is in the T1 format and the results are in T4. Options override the spec.\n"
        "With a program it searches the compiler's own choices for each kernel that is launched, and saves them for\n"
        "ocelot-ld --tuning. The exit status is then the program's.\n",
    .examples = "ocelot tune matmul.json -o results.json\n"
                "ocelot tune matmul.json -o results.json --search=model --seconds=60\n"
                "ocelot tune -o app.tuning -- ./app && ocelot-ld --tuning app.tuning app.o -o app\n",
    .options = options,
    .run = run,
};
