#include "common/findings/kinds.h"
#include "common/findings/text.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_EXIT_STATUS = 255 };

static const Option options[] = {
    {"--checks", "LIST",
     "only these of out-of-bounds, misaligned, use-after-free, race,\nbarrier-divergence, uninitialized, leak and "
     "api-error"},
    {"--leaks", NULL, "also report memory that is never freed"},
    {"--api-errors", NULL, "also report CUDA calls that fail"},
    {"--same-value-writes", NULL, "also report races between writes of the same value"},
    {"--kernel", "PATTERN", "check only these kernels; may be repeated"},
    {"--skip-kernel", "PATTERN", "do not check these kernels; may be repeated"},
    {"--quick", NULL, "check only the first and the last block of each launch"},
    {"--suppressions", "FILE", "leave out what its lines of the form CHECK:PATTERN match"},
    {"--max-reports", "N", "print at most N findings, or all if N is 0 (100)"},
    {"--deadlock-timeout", "SECONDS", "how long threads may poll in vain, or 0 for ever (5)"},
    {"--log-file", "FILE", "print findings there instead of on standard error"},
    {"--json", "FILE", "also write the findings as JSON"},
    {"--sarif", "FILE", "also write them as SARIF"},
    {"--error-exitcode", "N", "the exit status if the program's is 0 and there are findings (1)"},
    {0},
};

static unsigned chosen_kinds(Arena *arena, Diag *diag, const CommandLine *line) {
    StringVec lists = option_values(arena, line, "--checks");
    unsigned kinds = lists.count ? parse_kinds(arena, diag, NO_LOC, text_join(arena, &lists, ",")) : USUAL_CHECKS;
    return kinds | (option_value(line, "--leaks") ? 1 << FINDING_LEAK : 0) |
           (option_value(line, "--api-errors") ? 1 << FINDING_API_ERROR : 0);
}

static json_t *describe_request(Arena *arena, Diag *diag, const CommandLine *line) {
    json_t *rules = json_array();
    StringVec files = option_values(arena, line, "--suppressions");
    vec_each(file, &files)
        read_suppressions(arena, diag, *file, rules);
    unsigned kinds = chosen_kinds(arena, diag, line);
    int max_reports = read_number(diag, line, "--max-reports", USUAL_MAX_REPORTS, INT_MAX);
    int timeout = read_number(diag, line, "--deadlock-timeout", USUAL_DEADLOCK_SECONDS, INT_MAX);
    return json_pack("{so si so so sb sb si si}", "suppressions", rules, "kinds", kinds, "kernels",
                     list_values(arena, line, "--kernel"), "skipped-kernels", list_values(arena, line, "--skip-kernel"),
                     "quick", option_value(line, "--quick") != NULL, "same-value-writes",
                     option_value(line, "--same-value-writes") != NULL, "max-reports", max_reports, "deadlock-timeout",
                     timeout);
}

/* The program's processes append to it too, wherever they run. An old file may have other names, so it is replaced. */
static int open_log(Arena *arena, Diag *diag, const char *path, json_t *request) {
    char whole[PATH_MAX];
    path = path && strcmp(path, "-") == 0 ? "/dev/stdout" : path;
    if (path && file_plan_draft(arena, path).path && !file_write_all(arena, diag, &(OutputFile){.path = path}, 1))
        return -1;
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : STDERR_FILENO;
    if (file < 0)
        diag_error(diag, NO_LOC, "cannot write '%s': %m", path);
    else if (path)
        json_object_set_new(request, "log-file", json_path(realpath(path, whole) ? whole : path));
    return file;
}

static void write_report(Arena *arena, Diag *diag, const char *path, json_t *report) {
    char *text = path ? json_dumps(report, JSON_INDENT(2)) : NULL;
    if (text)
        file_write_all(arena, diag, &(OutputFile){path, text_bytes(arena_printf(arena, "%s\n", text))}, 1);
    free(text);
    json_decref(report);
}

static int check(Arena *arena, Diag *diag, const CommandLine *line) {
    int status_of_findings = read_number(diag, line, "--error-exitcode", 1, MAX_EXIT_STATUS);
    json_t *request = describe_request(arena, diag, line), *records;
    size_t max_reports = (size_t)json_integer_at(request, "max-reports");
    check_reports(arena, diag, line, "--log-file --json --sarif");
    int log = export_program_options(arena, diag, line)
                  ? open_log(arena, diag, option_value(line, "--log-file"), request)
                  : -1;
    request_tool("check", request);
    if (log < 0)
        return EXIT_BAD_USAGE;
    int status = supervise(arena, diag, process_prefix(arena, 1), (char **)line->operands.items, &records);
    if (!records)
        return status;
    json_t *tally = tally_findings(records);
    json_decref(records);
    bool has_findings = json_array_size(json_object_get(tally, "findings"));
    if (!file_write_rest(log, text_bytes(tally_summary(arena, tally, max_reports))) && log != STDERR_FILENO)
        diag_error(diag, NO_LOC, "cannot write '%s': %m", option_value(line, "--log-file"));
    write_report(arena, diag, option_value(line, "--sarif"), tally_sarif(tally));
    write_report(arena, diag, option_value(line, "--json"), tally);
    return status ? status : diag->errors ? EXIT_BAD_INPUT : has_findings ? status_of_findings : EXIT_DONE;
}

const Command check_command = {
    .name = "check",
    .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .summary = "Finds bad accesses, races, divergent barriers and uninitialized memory.",
    .details =
        "The program needs no rebuild, but nvcc's -lineinfo gives source lines. The exit status is the program's,\n"
        "or 1 if that is 0 and there are findings.\n",
    .examples = "ocelot check -- ./app\n"
                "ocelot check --leaks --kernel='scan*' --sarif=findings.sarif -- ./app\n",
    .options = options,
    .shared_options = program_options,
    .operands = OPERANDS_PROGRAM,
    .run = check,
};
