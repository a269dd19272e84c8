#include "tools/ocelot/profile/profile.h"

#include "common/system/file.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"

#include <limits.h>
#include <stdlib.h>

enum { DEFAULT_HOT_LINES = 10, DEFAULT_MAX_EVENTS = 100000 };

static const Option options[] = {
    {"--counts", NULL, "count instructions, bytes, divergence, coalescing and bank conflicts"},
    {"--kernel", "PATTERN", "count only these kernels; may be repeated"},
    {"--lines", "N", "show the N hottest lines of each kernel (10)"},
    {"--log-file", "FILE", "write the text report here instead of to standard error"},
    {"--json", "FILE", "write everything as JSON"},
    {"--html", "FILE", "write one page with charts and annotated source"},
    {"--timeline", "FILE", "write the launches and copies as a trace for Perfetto"},
    {"--max-events", "N", "keep the first N of each process for the timeline (100000)"},
    {0},
};

static const struct {
    const char *option;
    ProfileWriter *write;
} reports[] = {
    {"--log-file", write_profile_text},
    {"--json", write_profile_json},
    {"--html", write_profile_html},
    {"--timeline", write_profile_timeline},
};

static Bytes render(Arena *arena, ProfileWriter *write, const Profile *profile) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    write(arena, out, profile);
    fclose(out);
    Bytes copy = {arena_copy(arena, text, size), size};
    free(text);
    return copy;
}

static void write_reports(Arena *arena, Diag *diag, const CommandLine *line, const Profile *profile) {
    if (!option_value(line, "--log-file"))
        fputs(render(arena, write_profile_text, profile).data, stderr);
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        const char *path = option_value(line, reports[i].option);
        if (path)
            file_write_all(arena, diag, &(OutputFile){path, render(arena, reports[i].write, profile)}, 1);
    }
    if (option_value(line, "--timeline") && (json_int_t)profile->spans.count < profile->event_count)
        diag_warning(diag, NO_LOC, "the timeline has the first %zu of %lld events; --max-events raises the limit",
                     profile->spans.count, profile->event_count);
}

static void warn_if_none_counted(Diag *diag, const Profile *profile) {
    json_each(kernel, json_object_get(profile->summary, "kernels"))
        if (json_object_get(kernel, "counts"))
            return;
    diag_warning(diag, NO_LOC, "--kernel matches none of the kernels that ran");
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    bool counts = option_value(line, "--counts"),
         has_spans = option_value(line, "--timeline") || option_value(line, "--html");
    int hot_lines = read_number(diag, line, "--lines", DEFAULT_HOT_LINES, INT_MAX);
    int max_events = read_number(diag, line, "--max-events", DEFAULT_MAX_EVENTS, INT_MAX);
    bool is_choosy = option_value(line, "--kernel");
    if (is_choosy && !counts)
        diag_error(diag, NO_LOC, "--kernel needs --counts");
    check_reports(arena, diag, line, "--log-file --json --html --timeline");
    if (!export_program_options(arena, diag, line))
        return EXIT_BAD_USAGE;
    json_t *kernels = list_values(arena, line, "--kernel"), *records;
    request_tool("profile",
                 json_pack("{sb so si}", "counts", counts, "kernels", kernels, "spans", has_spans ? max_events : 0));
    int status = supervise(arena, diag, process_prefix(arena, 1), (char **)line->operands.items, &records);
    if (!records)
        return status;
    Profile profile = profile_summarize(arena, diag, records, &line->operands, status);
    json_object_set_new(profile.summary, "counted", json_boolean(counts));
    profile.hot_lines = (size_t)hot_lines;
    write_reports(arena, diag, line, &profile);
    if (is_choosy)
        warn_if_none_counted(diag, &profile);
    profile_release(&profile);
    json_decref(records);
    return status ?: diag->errors ? EXIT_BAD_INPUT : 0;
}

const Command profile_command = {
    .name = "profile",
    .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .summary = "Times a program's kernels, or counts what a GPU would execute.",
    .details = "Without --counts the program runs at full speed. Source lines need nvcc's -lineinfo or -G. The exit\n"
               "status is the program's. A FILE of - is standard output.\n",
    .examples = "ocelot profile --timeline trace.json -- ./app\n"
                "ocelot profile --counts --html profile.html -- ./app\n",
    .options = options,
    .shared_options = program_options,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
