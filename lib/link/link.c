#include "link/link.h"

#include "common/fatbin/libraries.h"
#include "common/fatbin/nvidia.h"
#include "common/support/text.h"
#include "common/support/words.h"
#include "driver/objects.h"
#include "driver/tuned.h"
#include "link/folders.h"
#include "link/inputs/survey.h"
#include "link/outputs.h"

#include <stdlib.h>
#include <string.h>

typedef struct Link {
    Arena *arena;
    Diag *diag;
    Scratch scratch;
    CompileOptions options;
    const char *tuning;
    LinkOutputs outputs;
    StringVec run_path;    /* The values of -rpath. */
    StringVec words;       /* lld, and the arguments for it. */
    StringVec warned;      /* Titles of libraries. */
    StringVec runtimes;    /* The words that ask for Ocelot's runtime or one of NVIDIA's. */
    unsigned cuda_version; /* From --cuda-version, or 0. */
    bool names_toolkit;    /* Whether the line asks for any other library of NVIDIA's. */
} Link;

static bool any_matches(const StringVec *words, const char *patterns) {
    vec_each(word, words)
        if (text_matches(*word, patterns))
            return true;
    return false;
}

static void add_library(Link *link, const char *word) {
    Library library = identify_library(link->arena, word);
    if (library.kind == LIBRARY_RUNTIME) {
        vec_push(link->arena, &link->runtimes, word);
        return;
    }
    link->names_toolkit |= library.kind != LIBRARY_OTHER;
    if (library.title && !strings_contain(&link->warned, library.title)) {
        bool gives_work = library.kind == LIBRARY_GIVES_WORK;
        diag_warning(
            link->diag, NO_LOC, "%s (%s) is a closed library: its calls need an NVIDIA GPU%s", library.title, word,
            gives_work ? " and NVIDIA's runtime. They fail without a GPU, and Ocelot's calls fail with one" : "");
        if (gives_work)
            vec_push(link->arena, &link->words, "--defsym=" CLOSED_LIBRARY_SYMBOL "=1");
        vec_push(link->arena, &link->warned, library.title);
    }
    vec_push(link->arena, &link->words, word);
}

/* The value of the word at `*index` if that is one of the options, as "NAME=VALUE" or with the value as the next word.
 */
static const char *take_value(Arena *arena, const StringVec *words, size_t *index, const char *names) {
    const char *word = words->items[*index];
    size_t length = strcspn(word, "=");
    if (!text_matches(arena_copy(arena, word, length), names))
        return NULL;
    return word[length] ? word + length + 1 : *index + 1 < words->count ? words->items[++*index] : NULL;
}

/* Takes the options that name what is written, and the run path. lld gets them in another form. */
static bool take_path(Link *link, const StringVec *words, size_t *index) {
    const char *word = words->items[*index], *value;
    if (text_matches(word, "-o?*") && !text_after(word, "-orphan-handling"))
        link->outputs.program = word + strlen("-o");
    else if ((value = take_value(link->arena, words, index, "-o --output")))
        link->outputs.program = value;
    else if ((value = take_value(link->arena, words, index, "-Map --Map")))
        link->outputs.map = value;
    else if ((value = take_value(link->arena, words, index, "--dependency-file")))
        link->outputs.dependencies = value;
    else if ((value = take_value(link->arena, words, index, "-R -rpath --rpath")))
        vec_push(link->arena, &link->run_path, value);
    else
        return false;
    return true;
}

static void read_words(Link *link, const StringVec *words) {
    for (size_t i = 0; i < words->count; i++) {
        if (take_path(link, words, &i))
            continue;
        const char *word = words->items[i], *targets = text_after(word, "--targets=");
        bool has_next = i + 1 < words->count;
        if (targets)
            parse_targets(link->arena, link->diag, targets, &link->options.targets);
        else if (text_after(word, "--tuning="))
            link->tuning = text_after(word, "--tuning=");
        else if (text_after(word, "--cuda-version="))
            link->cuda_version = parse_cuda_version(link->diag, text_after(word, "--cuda-version="));
        else if (strcmp(word, "--remarks") == 0)
            link->options.remarks = true;
        else if (strcmp(word, "--strict") == 0)
            link->options.lenient = false;
        else if (strcmp(word, "--device-debug") == 0)
            link->options.debug_info = true;
        else if (has_next && text_matches(word, "-h -soname --soname"))
            strings_append(link->arena, &link->words, &(StringVec){.items = &words->items[i++], .count = 2});
        else if (has_next && strcmp(word, "-l") == 0)
            add_library(link, arena_printf(link->arena, "-l%s", words->items[++i]));
        else
            add_library(link, word);
    }
}

/* The runtime comes first, so that its CUDA calls win over any in another library. Only a sanitizer's library, which
 * insists on it, comes earlier. */
static size_t runtime_position(const StringVec *words) {
    for (size_t i = words->count; i > 0; i--)
        if (text_matches(words->items[i - 1], "-l[alt]san */libclang_rt.*san*.so"))
            return i;
    return 1;
}

/* A line that names a runtime keeps it even if only a shared library needs it. */
static StringVec with_runtime(const Link *link, const char *prefix) {
    Arena *arena = link->arena;
    const StringVec *words = &link->words;
    size_t position = runtime_position(words);
    StringVec command = {0};
    strings_append(arena, &command, &(StringVec){.items = words->items, .count = position});
    strings_push(arena, &command, "--push-state", "-Bdynamic", link->runtimes.count ? "--no-as-needed" : "--as-needed",
                 arena_printf(arena, "%s/lib/libocelot.so", prefix), "--pop-state");
    strings_append(arena, &command, &(StringVec){.items = words->items + position, .count = words->count - position});
    add_run_path(arena, prefix, &link->run_path, &command);
    strings_push(arena, &command, "-Bdynamic", "--as-needed", arena_printf(arena, "%s/lib/libocelot-tune.so", prefix),
                 "-lm", "-lstdc++");
    if (link->names_toolkit)
        add_toolkit_folders(arena, &command);
    return command;
}

static bool compile_survey(Link *link, Survey *survey, BytesVec *objects) {
    Arena *arena = link->arena;
    ModuleVec modules = {0};
    if (!plan_modules(arena, link->diag, survey, &link->options.targets, &modules) ||
        !compile_modules(arena, link->diag, &link->options, modules.items, modules.count))
        return false;
    report_unused_tuning(arena, link->diag, &link->options, modules.items, modules.count, true);
    vec_each(module, &modules)
        vec_append(arena, objects, &module->outputs);
    return true;
}

static bool add_device_code(Link *link, Survey *survey, BytesVec *objects, StringVec *command) {
    if (object_section(&survey->program, NVIDIA_WRAPPER_SECTION))
        return compile_survey(link, survey, objects) && add_glue(link->arena, link->diag, survey, objects, command);
    if (link->tuning)
        diag_warning(link->diag, NO_LOC, "this link compiles no kernel: give --tuning to ptx2obj instead");
    return true;
}

static void explain_missing_modules(Link *link, const Survey *survey) {
    vec_each(symbol, &survey->program.symbols)
        if (!symbol->is_defined && text_after(symbol->name, EXPORTED_MODULE_PREFIX))
            diag_note(link->diag, NO_LOC,
                      "%s comes from a ptx2obj header: link the object made with it, or if the PTX has changed, "
                      "recompile the files that include the header",
                      symbol->name);
}

static bool link_dynamic(Link *link, const char *prefix) {
    if (!check_loadable_prefix(link->diag, prefix))
        return false;
    StringVec command = with_runtime(link, prefix);
    Survey survey;
    do {
        if (!survey_link(link->arena, link->diag, &command, &survey) ||
            !parse_units(link->arena, link->diag, survey.relocatable.items, survey.relocatable.count))
            return false;
    } while (request_device_members(link->arena, &survey, &command));
    BytesVec objects = {0};
    ToolkitHints hints = {link->cuda_version, link->runtimes, &link->words};
    if (!add_older_calls(link->arena, link->diag, &survey, hints, &objects) ||
        !add_device_code(link, &survey, &objects, &command) ||
        !spill_objects(link->arena, link->diag, &link->scratch, &objects, &command))
        return false;
    if (link_to_outputs(link->arena, link->diag, &link->scratch, &command, &link->outputs))
        return true;
    explain_missing_modules(link, &survey);
    return false;
}

/* For a partial link, whose device code is compiled by the final one, and for a static program. */
static bool link_plain(Link *link, bool is_final) {
    Survey survey = {0};
    if (is_final && !survey_link(link->arena, link->diag, &link->words, &survey))
        return false;
    if (survey.program.sections.count == 0)
        return link_to_outputs(link->arena, link->diag, &link->scratch, &link->words, &link->outputs);
    return diag_failure(link->diag, "a program with kernels cannot be linked with -static: it needs libocelot.so");
}

static bool link_or_answer(Link *link, const char *prefix, const StringVec *arguments) {
    if ((arguments->count == 1 && any_matches(arguments, "-v -V")) || any_matches(&link->words, "--version --help"))
        return process_run_llvm(link->arena, link->diag, &link->scratch, &link->words) == 0;
    if (link->tuning && !tuning_read(link->arena, link->diag, link->tuning, &link->options.tuning))
        return false;
    vec_push(link->arena, &link->outputs.other_inputs, link->tuning);
    bool is_final = !any_matches(&link->words, "-r --relocatable");
    bool is_dynamic = any_matches(&link->words, "-shared --shared -dynamic-linker* --dynamic-linker*");
    return is_final && is_dynamic ? link_dynamic(link, prefix) : link_plain(link, is_final);
}

ExitStatus link_program(Arena *arena, Diag *diag, const char *prefix, const StringVec *arguments,
                        const StringVec *files) {
    Link link = {.arena = arena,
                 .diag = diag,
                 .options = {.opt_level = DEFAULT_OPT_LEVEL, .lenient = true},
                 .outputs.program = "a.out",
                 .words = STRINGS(llvm_tool(arena, "ld.lld"))};
    StringVec words = words_unquote(
        arena, arena_printf(arena, "--targets=" DEFAULT_TARGETS " %s", getenv(LINK_FLAGS_VARIABLE) ?: ""));
    strings_append(arena, &words, arguments);
    strings_append(arena, &link.outputs.other_inputs, files);
    read_words(&link, &words);
    ExitStatus status = diag->errors                               ? EXIT_BAD_USAGE
                        : link_or_answer(&link, prefix, arguments) ? EXIT_DONE
                                                                   : EXIT_BAD_INPUT;
    scratch_remove(&link.scratch);
    if (status != EXIT_DONE)
        keep_from_clang(arena, link.outputs.program);
    return status;
}
