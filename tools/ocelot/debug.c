#include "common/system/file.h"
#include "tools/ocelot/commands.h"
#include "tools/ocelot/run/run.h"

#include <unistd.h>

static const Option options[] = {
    {"-x --script --command", "FILE", "carry out the commands in this file first; may be repeated"},
    {"-ex --eval-command", "COMMAND", "carry out this command first; may be repeated"},
    {"--batch", NULL, "never prompt: let the program run on after those commands"},
    {"--check", NULL, "run the checker too, and stop at each of its findings"},
    {0},
};

/* NULL if there is none. */
static json_t *read_script(Arena *arena, Diag *diag, const CommandLine *line) {
    json_t *script = NULL;
    vec_each(given, &line->options) {
        Bytes text = text_bytes(given->value);
        if (given->option != &options[1] &&
            (given->option != &options[0] || !file_read_text(arena, diag, given->value, &text)))
            continue;
        script = script ?: json_array();
        StringVec commands = text_split(arena, text.data, "\r\n");
        vec_each(command, &commands)
            json_array_append_new(script, json_text(*command));
    }
    return script;
}

static bool has_record(const json_t *records, const char *key) {
    json_each(record, records)
        if (json_object_get(record, key))
            return true;
    return false;
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    json_t *records;
    request_tool("debug", json_pack("{si sb so*}", "supervisor", getpid(), "batch",
                                    option_value(line, "--batch") != NULL, "script", read_script(arena, diag, line)));
    if (option_value(line, "--check"))
        request_tool("check", json_object());
    if (!export_program_options(arena, diag, line))
        return EXIT_BAD_USAGE;
    int status = supervise(arena, diag, process_prefix(arena, 1), (char **)line->operands.items, &records);
    if (records && !has_record(records, "has launched"))
        diag_warning(diag, NO_LOC, "the program launched no kernel on Ocelot");
    if (records && !has_record(records, "has quit"))
        printf("[the program has exited with status %d]\n", status);
    json_decref(records);
    return status;
}

const Command debug_command = {
    .name = "debug",
    .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .summary = "Steps through a program's kernels, with commands like gdb's.",
    .details = "It stops before the first kernel; type `help` there. Without a script, commands may also come from a\n"
               "pipe. Source lines need nvcc's -lineinfo or -G. The exit status is the program's.\n",
    .examples = "ocelot debug -- ./app\n"
                "ocelot debug --batch -ex 'break app.cu:12 thread 5' -ex continue -ex 'info registers' -- ./app\n"
                "ocelot debug --check -x commands.txt -- ./app\n",
    .options = options,
    .shared_options = program_options,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
