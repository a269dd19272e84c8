/* ocelot-ld's command line. The host's compiler knows the start files and libraries, so it is asked to link. */
#include "common/support/text.h"
#include "link/arguments.h"
#include "link/link.h"

#include <string.h>
#include <sys/stat.h>

typedef struct Command {
    const char *compiler, *output;
    StringVec words;
    bool has_input;
} Command;

/* CMake puts the compiler first when ocelot-ld is its linker launcher. */
static bool is_compiler(const char *word) {
    const char *file = basename(word);
    return word[0] != '-' &&
           text_matches(file, "cc c++ gcc g++ clang clang++ *-cc *-c++ *-gcc *-g++ *gcc-[0-9]* "
                              "*g++-[0-9]* clang-[0-9]*") &&
           !text_matches(file, "*.[aco] *.so *.so.*");
}

static const char *host_compiler(Arena *arena, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? arena_printf(arena, "%s/gcc", path) : path;
}

static void add_input(Arena *arena, Diag *diag, Command *command, const Argument *argument) {
    if (text_matches(argument->name, "[!-]*.cu"))
        diag_error(diag, NO_LOC, "'%s' is CUDA source: compile it first, or use ocelot-nvcc", argument->name);
    else if (text_matches(argument->name, "[!-]*.ptx"))
        diag_error(diag, NO_LOC, "'%s' is PTX: compile it with ptx2obj first", argument->name);
    command->has_input = true;
    strings_append(arena, &command->words, &argument->words);
}

/* nvcc's lists are split at commas and at spaces. A path that gcc's -Xlinker passes may hold spaces. */
static void add_linker_options(Arena *arena, Command *command, const char *list) {
    StringVec pieces = text_split(arena, list, text_matches(list, "-*[[:space:]]*") && !strchr(list, '=') ? ", " : ",");
    vec_each(piece, &pieces)
        strings_push(arena, &command->words, "-Xlinker", *piece);
    command->has_input = true;
}

/* nvcc's names for options that gcc has too. gcc wants the value joined on. */
static const struct {
    const char *nvcc, *gcc;
} spellings[] = {
    {"--library", "-l"},  {"--library-path", "-L"}, {"--include-path", "-I"},
    {"--optimize", "-O"}, {"-std", "-std="},        {"-m", "-m"},
};

static void add_other(Arena *arena, Command *command, const Argument *argument) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(argument->name, spellings[i].nvcc) == 0) {
            strings_printf(arena, &command->words, "%s%s", spellings[i].gcc, argument->value);
            return;
        }
    }
    if (text_matches(argument->name, "-o?*"))
        command->output = argument->name + strlen("-o");
    else if (!text_matches(argument->name, "-fuse-ld=* --ld-path=*"))
        strings_append(arena, &command->words, &argument->words);
}

static void add_argument(Arena *arena, Diag *diag, Command *command, const Argument *argument) {
    switch (argument->role) {
    case ROLE_INPUT: add_input(arena, diag, command, argument); break;
    case ROLE_OUTPUT: command->output = argument->value; break;
    case ROLE_HOST_COMPILER: command->compiler = host_compiler(arena, argument->value); break;
    case ROLE_LINKER_OPTIONS: add_linker_options(arena, command, argument->value); break;
    case ROLE_DEBUG:
        strings_push(arena, &command->words, argument->name, "-Xlinker", linker_word(arena, argument));
        break;
    case ROLE_OCELOT:
    case ROLE_DEVICE_DEBUG: strings_push(arena, &command->words, "-Xlinker", linker_word(arena, argument)); break;
    case ROLE_COMPILER_OPTIONS: {
        StringVec pieces = text_split(arena, argument->value, text_after(argument->value, "-Wl,") ? " " : ", ");
        strings_append(arena, &command->words, &pieces);
        break;
    }
    case ROLE_NO_LINK:
    case ROLE_MACHINE_CODE:
        diag_error(diag, NO_LOC, "ocelot-ld only links; '%s' is an option for ocelot-nvcc", argument->name);
        break;
    case ROLE_OTHER: add_other(arena, command, argument); break;
    case ROLE_DEVICE:
    case ROLE_DEVICE_LTO:
    case ROLE_ARCHITECTURE: break;
    }
}

static ExitStatus run_compiler(Arena *arena, Diag *diag, const char *prefix, const Command *command) {
    alias_tmpdir(arena);
    StringVec words = STRINGS(command->compiler, arena_printf(arena, "-B%s/" LINKER_FOLDER, prefix));
    strings_append(arena, &words, &command->words);
    /* Only the linker learns the output's name: a compiler deletes its output when a link fails. */
    strings_push(arena, &words, "-o", "/dev/null", "-Xlinker", arena_printf(arena, "--output=%s", command->output));

    Scratch scratch = {0};
    int status = process_run(arena, diag, &scratch, &words, NULL);
    /* If a dry run fails too, the compiler has refused an option. */
    vec_push(arena, &words, "-###");
    bool is_refused = status > 0 && process_run(arena, diag, &scratch, &words, &(Bytes){0}) > 0;
    scratch_remove(&scratch);
    if (status == 0)
        return EXIT_DONE;
    return is_refused ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
}

ExitStatus link_with_compiler(Arena *arena, Diag *diag, const char *prefix, const StringVec *arguments,
                              const StringVec *files) {
    StringVec words = *arguments;
    Command command = {.compiler = strings_contain(&words, "-static-libstdc++") ? "c++" : "cc", .output = "a.out"};
    if (words.count && is_compiler(words.items[0])) {
        command.compiler = *words.items++;
        words.count--;
    }
    ArgumentVec list = {0};
    if (!read_arguments(arena, diag, &words, &list))
        return EXIT_BAD_USAGE;
    vec_each(argument, &list)
        add_argument(arena, diag, &command, argument);
    check_output(arena, diag, command.output, &list, files);
    if (!command.has_input)
        diag_error(diag, NO_LOC, "no input files");
    if (diag->errors)
        return EXIT_BAD_USAGE;
    return check_loadable_prefix(diag, prefix) ? run_compiler(arena, diag, prefix, &command) : EXIT_BAD_INPUT;
}
