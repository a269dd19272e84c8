#include "driver/header.h"
#include "driver/objects.h"
#include "support/process.h"
#include "support/text.h"
#include "tool.h"

#include <getopt.h>

static const char usage[] =
    "usage: ptx2obj [OPTIONS] IN.ptx -o OUT.o\n"
    "\n"
    "Compiles PTX to one ELF object that holds an image for each target. Link it with ocelot-ld.\n"
    "A file named - is standard input or output.\n"
    "\n"
    "  -o FILE         where the output goes\n"
    "  --header FILE   also write a C header with a launch function for each kernel\n"
    "  --targets=LIST  from x86-64, x86-64-v2, x86-64-v3, x86-64-v4, native, sm_NN and gfxNNN\n"
    "                  (default: " DEFAULT_TARGETS ")\n"
    "  -O0 ... -O3     how much to optimize (default: -O3)\n"
    "  -g              add debug information\n"
    "  --emit=KIND     obj (default), or for one target llvm or asm (default target: x86-64-v3),\n"
    "                  or image, a GPU's bare cubin or code object\n"
    "  --remarks       say for each kernel its tier, its width and why\n"
    "  -fsyntax-only   only check the PTX\n"
    "  --help, --version\n";

enum { OPTION_HEADER = 256, OPTION_TARGETS, OPTION_EMIT, OPTION_REMARKS };

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"header", required_argument, NULL, OPTION_HEADER},
    {"targets", required_argument, NULL, OPTION_TARGETS},
    {"emit", required_argument, NULL, OPTION_EMIT},
    {"remarks", no_argument, NULL, OPTION_REMARKS},
    {0},
};

typedef struct Options {
    CompileOptions compile;
    const char *input, *output, *header;
    bool syntax_only;
} Options;

static void read_emit(Diag *diag, const char *kind, Emit *emit) {
    static const char *const kinds[] = {
        [EMIT_OBJECT] = "obj", [EMIT_LLVM] = "llvm", [EMIT_ASSEMBLY] = "asm", [EMIT_IMAGE] = "image"};
    for (*emit = 0; *emit < COUNT_OF(kinds); ++*emit)
        if (strcmp(kind, kinds[*emit]) == 0)
            return;
    diag_error(diag, NO_LOC, "unknown output kind '%s'; the kinds are obj, llvm, asm and image", kind);
}

/* `word` is the argument that getopt has just passed. */
static void read_option(Arena *arena, Diag *diag, Options *options, int option, const char *word) {
    if (option == 'o')
        options->output = optarg;
    else if (option == OPTION_HEADER)
        options->header = optarg;
    else if (option == OPTION_TARGETS)
        parse_targets(arena, diag, optarg, &options->compile.targets);
    else if (option == OPTION_EMIT)
        read_emit(diag, optarg, &options->compile.emit);
    else if (option == OPTION_REMARKS)
        options->compile.remarks = true;
    else if (option == 'g' && !optarg)
        options->compile.debug_info = true;
    else if (option == 'O' && optarg && text_matches(optarg, "[0-3]"))
        options->compile.opt_level = (unsigned)(optarg[0] - '0');
    else if (option == 'f' && optarg && strcmp(optarg, "syntax-only") == 0)
        options->syntax_only = true;
    else if (option == ':')
        diag_error(diag, NO_LOC, "option '%s' needs a value", word);
    else if (option == '?' && optopt && optopt < OPTION_HEADER)
        diag_error(diag, NO_LOC, "unknown option '-%c'", optopt);
    else
        diag_error(diag, NO_LOC, "unknown option '%s'", word);
}

static bool are_same(const char *path, const char *other) {
    return path && other && file_is_same(path, other);
}

static bool is_one_gpu(const StringVec *targets) {
    return targets->count == 1 && !target_named(targets->items[0])->is_cpu;
}

static void check_options(Diag *diag, const Options *options) {
    if (options->syntax_only && options->header)
        diag_error(diag, NO_LOC, "-fsyntax-only writes nothing, so it cannot be used with --header");
    else if (!options->syntax_only && !options->output)
        diag_error(diag, NO_LOC, "no output file; name one with -o");
    else if (are_same(options->input, options->output) || are_same(options->input, options->header))
        diag_error(diag, NO_LOC, "'%s' is both the input and an output", options->input);
    else if (are_same(options->output, options->header))
        diag_error(diag, NO_LOC, "'%s' is both the output and the header", options->output);
    else if (options->compile.emit == EMIT_IMAGE && !is_one_gpu(&options->compile.targets))
        diag_error(diag, NO_LOC, "--emit=image needs one GPU target");
    else if (options->compile.emit != EMIT_OBJECT && options->compile.targets.count > 1)
        diag_error(diag, NO_LOC, "--emit=llvm and --emit=asm take one target");
}

static bool read_options(Arena *arena, Diag *diag, int argc, char **argv, Options *options) {
    for (int option; !diag->errors && (option = getopt_long(argc, argv, ":o:O::f::g::", long_options, NULL)) != -1;)
        read_option(arena, diag, options, option, argv[optind - 1]);
    if (diag->errors)
        return false;
    options->input = argv[optind];
    if (!options->input)
        diag_error(diag, NO_LOC, "no input file");
    else if (argv[optind + 1])
        diag_error(diag, NO_LOC, "more than one input file: '%s' and '%s'", options->input, argv[optind + 1]);
    else
        check_options(diag, options);
    if (options->compile.targets.count == 0)
        parse_targets(arena, diag, options->compile.emit == EMIT_OBJECT ? DEFAULT_TARGETS : "x86-64-v3",
                      &options->compile.targets);
    return diag->errors == 0;
}

static bool compile(Arena *arena, Diag *diag, const Options *options) {
    Unit unit = {.source.name = strcmp(options->input, "-") == 0 ? "<stdin>" : options->input};
    if (!file_read(arena, diag, options->input, &unit.source.text) || !parse_units(arena, diag, &unit, 1))
        return false;
    if (options->syntax_only)
        return true;

    Module module = {.symbol = exported_symbol(arena, &unit), .is_exported = true};
    vec_push(arena, &module.units, &unit);
    if (!compile_modules(arena, diag, &options->compile, &module, 1))
        return false;
    OutputFile files[] = {{options->output, module.outputs.items[0]}, {.path = options->header}};
    if (options->compile.emit == EMIT_OBJECT && !merge_objects(arena, diag, &module.outputs, &files[0].contents))
        return false;
    if (options->header)
        files[1].contents = write_header(arena, &module, options->header, process_prefix(arena, 1));
    return file_write_all(arena, diag, files, options->header ? 2 : 1);
}

static ExitStatus run(Arena *arena, Diag *diag, int argc, char **argv) {
    Options options = {.compile.opt_level = DEFAULT_OPT_LEVEL};
    if (!read_options(arena, diag, argc, argv, &options))
        return EXIT_BAD_USAGE;
    return compile(arena, diag, &options) ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    return tool_main(&(Tool){.name = "ptx2obj", .usage = usage, .run = run}, argc, argv);
}
