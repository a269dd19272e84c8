#include "driver/driver.h"
#include "driver/objects.h"
#include "driver/tuned.h"
#include "frontend/module.h"
#include "tools/common/compiler_options.h"
#include "tools/common/tool.h"

#define EMIT_KINDS "obj|llvm|asm|image" /* In the order of Emit. */

static const Option option_table[] = {
    {"-o --output", "FILE", "where the output goes"},
    {"--header", "FILE", "also write a C header with a launch function for each kernel"},
    TARGETS_OPTION,
    {"-O0 -O1 -O2 -O3", NULL, "how much to optimize (default: -O3)"},
    {"-g", NULL, "add debug information"},
    {"--emit", EMIT_KINDS,
     "an object (the default); text for one target (default: x86-64-v3);\nor one GPU's bare cubin or code object"},
    TUNING_OPTION,
    REMARKS_OPTION,
    {"-fsyntax-only", NULL, "only check the PTX"},
    {"--print-after", "PASS", "write the LLVM IR to standard error after each run of a pass, such as widen"},
    {"--verify-each", NULL, "check the LLVM IR after every pass"},
    {0},
};

typedef struct Options {
    CompileOptions compile;
    const char *input, *output, *header, *tuning;
    bool syntax_only;
} Options;

static bool is_one_gpu(const StringVec *targets) {
    return targets->count == 1 && !target_named(targets->items[0])->is_cpu;
}

static void check_options(Diag *diag, const Options *options) {
    if (options->syntax_only && options->header)
        diag_error(diag, NO_LOC, "-fsyntax-only writes nothing, so it cannot be used with --header");
    else if (!options->syntax_only && !options->output)
        diag_error(diag, NO_LOC, "no output file; name one with -o");
    else if (file_is_same(options->output, options->header) ||
             (options->header && strcmp(options->output, options->header) == 0))
        diag_error(diag, NO_LOC, "'%s' is both the output and the header", options->output);
    else if (options->compile.emit == EMIT_IMAGE && !is_one_gpu(&options->compile.targets))
        diag_error(diag, NO_LOC, "--emit=image needs one GPU target");
    else if (options->compile.emit != EMIT_OBJECT && options->compile.targets.count > 1)
        diag_error(diag, NO_LOC, "--emit=llvm and --emit=asm take one target");
}

static void check_files(Diag *diag, const Options *options) {
    const char *input = strcmp(options->input, "-") == 0 ? "/dev/stdin" : options->input;
    file_check_outputs(diag, &STRINGS(options->output, options->header), &STRINGS(input, options->tuning));
}

static bool read_options(Arena *arena, Diag *diag, const CommandLine *line, Options *options) {
    const char *level = option_value(line, "-O0"), *targets = option_value(line, "--targets");
    *options = (Options){
        .compile = {.opt_level = level ? (unsigned)(level[strlen("-O")] - '0') : DEFAULT_OPT_LEVEL,
                    .emit = (Emit)ptx_word_index(EMIT_KINDS, option_value(line, "--emit") ?: "obj"),
                    .watch = {option_value(line, "--print-after"), option_value(line, "--verify-each") != NULL},
                    .debug_info = option_value(line, "-g") != NULL,
                    .remarks = option_value(line, "--remarks") != NULL},
        .input = line->operands.items[0],
        .output = option_value(line, "-o"),
        .header = option_value(line, "--header"),
        .tuning = option_value(line, "--tuning"),
        .syntax_only = option_value(line, "-fsyntax-only") != NULL,
    };
    const char *otherwise = options->compile.emit == EMIT_OBJECT ? DEFAULT_TARGETS : "x86-64-v3";
    if (!parse_targets(arena, diag, targets ?: otherwise, &options->compile.targets))
        return false;
    if (options->compile.watch.print_after)
        check_pass_name(arena, diag, options->compile.watch.print_after);
    if (!options->input)
        diag_error(diag, NO_LOC, "no input file");
    else if (line->operands.count > 1)
        diag_error(diag, NO_LOC, "more than one input file: '%s' and '%s'", options->input, line->operands.items[1]);
    else
        check_options(diag, options);
    if (options->input && !diag->errors)
        check_files(diag, options);
    return diag->errors == 0;
}

static bool compile(Arena *arena, Diag *diag, const Options *options) {
    Unit unit = {.source.name = strcmp(options->input, "-") == 0 ? "<stdin>" : options->input};
    if (!file_read_at_most(arena, diag, options->input, MAX_SOURCE_BYTES, &unit.source.text) ||
        !parse_units(arena, diag, &unit, 1))
        return false;
    if (options->syntax_only)
        return true;

    Module module = {.symbol = exported_symbol(arena, &unit), .is_exported = true};
    vec_push(arena, &module.units, &unit);
    if (!compile_modules(arena, diag, &options->compile, &module, 1))
        return false;
    report_unused_tuning(arena, diag, &options->compile, &module, 1, false);
    OutputFile files[] = {{options->output, module.outputs.items[0]}, {.path = options->header}};
    if (options->compile.emit == EMIT_OBJECT && !merge_objects(arena, diag, &module.outputs, &files[0].contents))
        return false;
    if (options->header)
        files[1].contents = write_header(arena, &module, options->header, process_prefix(arena, 1));
    return file_write_all(arena, diag, files, options->header ? 2 : 1);
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    Options options;
    if (!read_options(arena, diag, line, &options))
        return EXIT_BAD_USAGE;
    if (options.tuning && !tuning_read(arena, diag, options.tuning, &options.compile.tuning))
        return EXIT_BAD_INPUT;
    return compile(arena, diag, &options) ? EXIT_DONE : EXIT_BAD_INPUT;
}

static const Command tool = {
    .name = "ptx2obj",
    .synopsis = "[OPTIONS] IN.ptx -o OUT.o",
    .summary = "Compiles PTX to one ELF object that holds an image for each target.",
    .details = "Link the object with ocelot-ld. A file named - is standard input or output.\n",
    .examples = "nvcc -ptx k.cu && ptx2obj k.ptx -o k.o --header k.h && ocelot-ld main.c k.o -o app\n"
                "ptx2obj k.ptx --emit=asm --remarks -o -\n",
    .options = option_table,
    .run = run,
};

int main(int argc, char **argv) {
    return tool_main(&tool, argc, argv);
}
