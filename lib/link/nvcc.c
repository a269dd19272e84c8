/* ocelot-nvcc: nvcc's own command line, with the architectures replaced by the one whose PTX Ocelot would pick. That
 * also spares nvcc the others, and ptxas. */
#include "fatbin/nvidia.h"
#include "link/arguments.h"
#include "link/link.h"
#include "support/text.h"
#include "support/words.h"

#include <stdlib.h>
#include <string.h>

/* The oldest that CUDA 13 knows, and its default. */
enum { OLDEST_SM = 75 };

typedef struct Architecture {
    unsigned long sm;
    const char *suffix; /* "a" or "f" asks for one chip's or one family's own instructions. */
} Architecture;

typedef struct Invocation {
    StringVec words, link_flags;
    Architecture architecture; /* 0 until one is named. */
    bool links, wants_machine_code;
} Invocation;

static void consider(Invocation *invocation, Architecture named) {
    Architecture *best = &invocation->architecture;
    named.sm = named.sm < OLDEST_SM ? OLDEST_SM : named.sm;
    if (!best->sm || nvidia_rank(named.sm, *named.suffix != '\0') < nvidia_rank(best->sm, *best->suffix != '\0'))
        *best = named;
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
        consider(invocation, (Architecture){NVIDIA_PREFERRED_SM, ""});
    } else if (text_matches(name, "sm_[1-9]* compute_[1-9]* lto_[1-9]*")) {
        char *suffix;
        unsigned long sm = strtoul(strchr(name, '_') + 1, &suffix, 10);
        consider(invocation, (Architecture){sm, suffix});
    } else {
        diag_error(diag, NO_LOC, "unknown GPU architecture '%s'", argument->value);
    }
}

static void add_argument(Arena *arena, Diag *diag, Invocation *invocation, const Argument *argument) {
    Role role = argument->role;
    invocation->links &= role != ROLE_NO_LINK && role != ROLE_MACHINE_CODE;
    invocation->wants_machine_code |= role == ROLE_MACHINE_CODE;
    if (role == ROLE_OCELOT || role == ROLE_DEVICE_DEBUG || role == ROLE_DEBUG)
        vec_push(arena, &invocation->link_flags, linker_word(arena, argument));
    if (role == ROLE_ARCHITECTURE)
        read_architectures(arena, diag, invocation, argument);
    else if (role != ROLE_OCELOT && role != ROLE_DEVICE_LTO)
        strings_append(arena, &invocation->words, &argument->words);
}

static void add_own_options(Arena *arena, const char *prefix, Invocation *invocation) {
    Architecture chosen = invocation->architecture.sm ? invocation->architecture : (Architecture){OLDEST_SM, ""};
    const char *name = arena_printf(arena, "%lu%s", chosen.sm, chosen.suffix);
    strings_push(arena, &invocation->words,
                 arena_printf(arena, "--generate-code=arch=compute_%s,code=%s_%s", name,
                              invocation->wants_machine_code ? "sm" : "compute", name));
    strings_push(arena, &invocation->words, "--pre-include",
                 arena_printf(arena, "%s/include/ocelot/cuda_retired.h", prefix));
    if (invocation->links)
        strings_push(arena, &invocation->words, "--no-device-link",
                     arena_printf(arena, "--compiler-options=\"-B%s/" LINKER_FOLDER "\"", prefix));
}

const char *find_nvcc(Arena *arena) {
    const char *named = getenv("OCELOT_NVCC");
    return named && *named ? named : process_find(arena, "nvcc");
}

int run_nvcc(Arena *arena, Diag *diag, const char *prefix, const StringVec *arguments) {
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
    if (words.count == 0)
        diag_error(diag, NO_LOC, "no input files");
    if (diag->errors)
        return EXIT_BAD_USAGE;
    add_own_options(arena, prefix, &invocation);
    setenv(LINK_FLAGS_VARIABLE, words_quote(arena, &invocation.link_flags), true);
    int status = process_run(arena, diag, &invocation.words, NULL);
    return status < 0 ? EXIT_BAD_INPUT : status;
}
