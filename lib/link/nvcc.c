/* ocelot-nvcc: nvcc's own command line, with the code for each architecture replaced by its PTX, which spares ptxas. */
#include "common/fatbin/nvidia.h"
#include "common/support/text.h"
#include "common/support/words.h"
#include "link/arguments.h"
#include "link/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RETIRED_HEADER "ocelot/cuda_retired.h"

/* The oldest that CUDA 13 knows, which is its default, and a later one that it no longer knows. */
enum { OLDEST_SM = 75, RENAMED_SM = 101 };

typedef struct Architecture {
    unsigned long sm;
    const char *suffix; /* "a" or "f" asks for one chip's or one family's own instructions. */
} Architecture;

typedef struct Invocation {
    StringVec words, link_flags;
    const char *output; /* NULL unless it is named. */
    Vec(Architecture) architectures;
    bool links, wants_machine_code, takes_one_architecture;
} Invocation;

static void add_architecture(Arena *arena, Invocation *invocation, Architecture named) {
    named.sm = named.sm < OLDEST_SM ? OLDEST_SM : named.sm;
    vec_push(arena, &invocation->architectures, named);
}

/* Takes "sm_60", "native", "arch=compute_80,code=[sm_80,compute_80]" and the like. */
static void read_architectures(Arena *arena, Diag *diag, Invocation *invocation, const Argument *argument) {
    /* The PTX is that of -arch, or of -gencode's arch=, whatever code is made from it. */
    if (text_matches(argument->name, "-code --gpu-code"))
        return;
    const char *key = strstr(argument->value, "arch=");
    StringVec names = text_split(arena, key ? key + strlen("arch=") : argument->value, ",\"'\\ ");
    const char *name = names.count ? names.items[0] : "";
    if (text_matches(name, "native all all-major")) {
        add_architecture(arena, invocation, (Architecture){NVIDIA_PREFERRED_SM, ""});
    } else if (text_matches(name, "sm_[1-9]* compute_[1-9]* lto_[1-9]*")) {
        char *suffix;
        unsigned long sm = strtoul(strchr(name, '_') + 1, &suffix, 10);
        add_architecture(arena, invocation, (Architecture){sm, suffix});
    } else {
        diag_error(diag, NO_LOC, "unknown GPU architecture '%s'", argument->value);
    }
}

/* nvcc puts a file's name between double quotes in a command for the shell, and so would use another file. */
static void check_name(Diag *diag, const char *name) {
    for (const char *at = name; (at = strpbrk(at, "$`\"")); at++) {
        if (at == name || at[-1] != '\\') {
            diag_error(diag, NO_LOC, "nvcc passes file names through a shell, so it cannot take the '%c' in '%s'", *at,
                       name);
            return;
        }
    }
}

static void add_argument(Arena *arena, Diag *diag, Invocation *invocation, const Argument *argument) {
    Role role = argument->role;
    if (role == ROLE_OUTPUT)
        check_name(diag, invocation->output = argument->value);
    if (role == ROLE_INPUT && access(argument->name, F_OK) == 0)
        check_name(diag, argument->name);
    invocation->links &= role != ROLE_NO_LINK && role != ROLE_MACHINE_CODE;
    invocation->wants_machine_code |= role == ROLE_MACHINE_CODE;
    invocation->takes_one_architecture |=
        role == ROLE_MACHINE_CODE ||
        (role == ROLE_NO_LINK &&
         text_matches(argument->words.items[0], "-ptx --ptx -E --preprocess -optix-ir --optix-ir"));
    if (role == ROLE_OCELOT || role == ROLE_DEVICE_DEBUG || role == ROLE_DEBUG)
        vec_push(arena, &invocation->link_flags, linker_word(arena, argument));
    if (role == ROLE_ARCHITECTURE)
        read_architectures(arena, diag, invocation, argument);
    else if (role != ROLE_OCELOT && role != ROLE_DEVICE_LTO)
        strings_append(arena, &invocation->words, &argument->words);
}

/* Lists of dependencies name the header, so it cannot be reached through an alias. */
static const char *retired_calls_header(Arena *arena, const char *prefix) {
    if (!strpbrk(prefix, ",'`\"\\\n"))
        return arena_printf(arena, "%s/include/" RETIRED_HEADER, prefix);
    const char *earlier = getenv("CPATH") ?: "";
    setenv("CPATH", arena_printf(arena, "%s%s%s/include", earlier, *earlier ? ":" : "", prefix), true);
    return RETIRED_HEADER;
}

static uint64_t rank(const Architecture *architecture) {
    return nvidia_rank(architecture->sm, *architecture->suffix, NVIDIA_PREFERRED_SM);
}

/* Which of them a device takes is not known until the program runs. */
static void ask_for_ptx(Arena *arena, Invocation *invocation) {
    if (!invocation->architectures.count)
        add_architecture(arena, invocation, (Architecture){OLDEST_SM, ""});
    const Architecture *likeliest = invocation->architectures.items;
    vec_each(named, &invocation->architectures)
        likeliest = rank(named) < rank(likeliest) ? named : likeliest;
    vec_each(named, &invocation->architectures) {
        const char *name = arena_printf(arena, "%lu%s", named->sm, named->suffix);
        const char *option = arena_printf(arena, "--generate-code=arch=compute_%s,code=%s_%s", name,
                                          invocation->wants_machine_code ? "sm" : "compute", name);
        bool is_wanted = named == likeliest || (!invocation->takes_one_architecture && named->sm != RENAMED_SM);
        if (is_wanted && !strings_contain(&invocation->words, option))
            vec_push(arena, &invocation->words, option);
    }
}

static void add_own_options(Arena *arena, const char *prefix, Invocation *invocation) {
    ask_for_ptx(arena, invocation);
    strings_push(arena, &invocation->words, "--pre-include", retired_calls_header(arena, prefix));
    if (invocation->links)
        strings_push(
            arena, &invocation->words, "--no-device-link",
            arena_printf(arena, "--compiler-options=\"-B%s/" LINKER_FOLDER "\"", folder_alias(arena, prefix, NULL)));
}

const char *find_nvcc(Arena *arena) {
    const char *named = getenv("OCELOT_NVCC");
    return named && *named ? named : process_find(arena, "nvcc");
}

int run_nvcc(Arena *arena, Diag *diag, const char *prefix, const StringVec *arguments, const StringVec *files) {
    StringVec words = *arguments;
    const char *nvcc = find_nvcc(arena);
    /* CMake puts the compiler first when ocelot-nvcc is its launcher. */
    if (words.count && text_matches(basename(words.items[0]), "nvcc ocelot-nvcc")) {
        nvcc = text_ends_with(words.items[0], "ocelot-nvcc") ? nvcc : words.items[0];
        words.items++;
        words.count--;
    }
    if (!nvcc) {
        diag_error(diag, NO_LOC, "nvcc is not in PATH; install the CUDA toolkit, or name nvcc in OCELOT_NVCC");
        return EXIT_BAD_INPUT;
    }

    Invocation invocation = {.links = true, .link_flags = words_unquote(arena, getenv(LINK_FLAGS_VARIABLE) ?: "")};
    vec_push(arena, &invocation.words, nvcc);
    ArgumentVec list = {0};
    if (read_arguments(arena, diag, &words, &list))
        vec_each(argument, &list)
            add_argument(arena, diag, &invocation, argument);
    check_output(arena, diag, invocation.output, &list, files);
    if (words.count == 0)
        diag_error(diag, NO_LOC, "no input files");
    if (diag->errors)
        return EXIT_BAD_USAGE;
    if (!check_loadable_prefix(diag, prefix))
        return EXIT_BAD_INPUT;
    add_own_options(arena, prefix, &invocation);
    alias_tmpdir(arena);
    setenv(LINK_FLAGS_VARIABLE, words_quote(arena, &invocation.link_flags), true);
    int status = process_run(arena, diag, NULL, &invocation.words, NULL);
    return status < 0 ? EXIT_BAD_INPUT : status;
}
