/* Gives each call that CUDA has changed the meaning that its callers were compiled for. What is known of an object is
 * a set of versions. If they do not agree on a call that it makes, the link fails: a guess could corrupt memory. */
#include "link/inputs/survey.h"

#include "common/support/text.h"
#include "driver/plain.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST = 11, NEWEST = 13 };
/* Each toolkit so far has brought a new major version of PTX. */
enum { PTX_TO_CUDA = 4 };

typedef unsigned Versions; /* A bit for each. */
#define ONLY(version) (1u << (version))
#define FROM(version) (ONLY(NEWEST + 1) - ONLY(version))

typedef struct Change {
    const char *name;
    unsigned forms[NEWEST - OLDEST + 1];
    enum { DIFFERS, GREW, NUMBER } how;
} Change;

static const Change changes[] = {
#define ROW_plain(name, ...) {name, __VA_ARGS__},
#define ROW_ptsz(name, ...) {name, __VA_ARGS__}, {name "_ptsz", __VA_ARGS__},
#define CHANGED(name, suffix, in_11, in_12, how) ROW_##suffix(#name, {in_11, in_12, NEWEST}, how)
#include "common/fatbin/changed_calls.def"
};

/* CUDA 12's headers give these calls other names. */
static const struct {
    const char *name;
    Versions versions;
} telling_calls[] = {
    {"cudaGetDeviceProperties", ~ONLY(12)},
    {"cudaGetDeviceProperties_v2", ONLY(12)},
    {"cudaStreamGetCaptureInfo", ~ONLY(12)},
    {"cudaStreamGetCaptureInfo_ptsz", ~ONLY(12)},
};

typedef struct Evidence {
    Arena *arena;
    Diag *diag;
    const Survey *survey;
    unsigned named;
    Versions of_link; /* Those of its runtime, and of its objects that leave no doubt. */
    StringVec tellers[COUNT_OF(telling_calls)];
} Evidence;

unsigned parse_cuda_version(Diag *diag, const char *text) {
    if (text_matches(text, "1[123] 1[123].[0-9]*"))
        return (unsigned)strtoul(text, NULL, 10);
    diag_error(diag, NO_LOC, "--cuda-version=%s: expected 11, 12 or 13", text);
    return 0;
}

static unsigned newest_of(Versions versions) {
    return (unsigned)(31 - __builtin_clz(versions));
}

static bool is_one(Versions versions) {
    return __builtin_popcount(versions) == 1;
}

/* nvcc writes the newest PTX that it knows. clang may write older PTX, but its toolkit has assembled that. */
static Versions versions_of_file(const Evidence *evidence, const char *name) {
    Versions versions = FROM(OLDEST), of_nvcc = 0;
    vec_each(file, &evidence->survey->cuda_files) {
        size_t version = min_size((size_t)file->ptx_version + PTX_TO_CUDA, NEWEST);
        if (strcmp(file->name, name) != 0)
            continue;
        of_nvcc |= file->is_from_nvcc ? ONLY(version) : 0;
        versions &= FROM(version);
    }
    for (size_t i = 0; i < COUNT_OF(telling_calls); i++)
        if (strings_contain(&evidence->tellers[i], name))
            versions &= telling_calls[i].versions;
    return of_nvcc ?: versions ?: FROM(OLDEST);
}

static Versions version_in_name(const char *path) {
    char real[PATH_MAX];
    const char *number = realpath(path, real) ? text_after(basename(real), "libcudart.so.") : NULL;
    return number ? ONLY(min_size(strtoul(number, NULL, 10), NEWEST)) : 0;
}

/* A static runtime is known by the shared one beside it. */
static Versions versions_of_library(Arena *arena, const char *path) {
    Versions versions = version_in_name(path);
    const char *folder = text_escape(arena, arena_copy(arena, path, (size_t)(basename(path) - path)), "*?[\\", '\\');
    glob_t found = {0};
    if (!versions && glob(arena_printf(arena, "%slibcudart.so*", folder), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            versions |= version_in_name(found.gl_pathv[i]);
    globfree(&found);
    return versions;
}

static Versions versions_of_runtime(Arena *arena, const char *word, const StringVec *command) {
    if (!text_after(word, "-l"))
        return text_after(basename(word), "libcudart") ? versions_of_library(arena, word) : 0;
    if (!text_matches(word, "-lcudart* -l:libcudart*"))
        return 0;
    const char *before = "", *file = text_after(word, "-l:") ?: "libcudart.so";
    Versions versions = 0;
    vec_each(option, command) {
        const char *folder = text_matches(before, "-L") ? *option : text_after(*option, "-L");
        before = *option;
        if (!versions && folder && *folder)
            versions = versions_of_library(arena, arena_printf(arena, "%s/%s", folder, file));
    }
    return versions;
}

static void gather(Evidence *evidence, ToolkitHints hints) {
    StringVec files = {0};
    for (size_t i = 0; i < COUNT_OF(telling_calls); i++) {
        evidence->tellers[i] = survey_callers(evidence->arena, evidence->survey, telling_calls[i].name);
        strings_append(evidence->arena, &files, &evidence->tellers[i]);
    }
    vec_each(file, &evidence->survey->cuda_files)
        vec_push(evidence->arena, &files, file->name);
    vec_each(file, &files) {
        Versions versions = versions_of_file(evidence, *file);
        evidence->of_link |= is_one(versions) ? versions : 0;
    }
    vec_each(word, &hints.runtimes)
        evidence->of_link |= versions_of_runtime(evidence->arena, *word, hints.command);
}

static Versions versions_of_caller(const Evidence *evidence, const char *file) {
    Versions own = versions_of_file(evidence, file);
    if (is_one(own))
        return own;
    if (evidence->named)
        return own & ONLY(evidence->named) ?: own;
    return evidence->of_link && evidence->of_link < ONLY(OLDEST) ? evidence->of_link : own & evidence->of_link ?: own;
}

/* The form that serves callers of all those versions, or 0. */
static unsigned common_form(const Change *change, Versions versions) {
    Versions forms = 0;
    for (unsigned version = OLDEST; version <= NEWEST; version++)
        forms |= versions & ONLY(version) ? ONLY(change->forms[version - OLDEST]) : 0;
    if (change->how == NUMBER)
        return forms ? newest_of(forms) : OLDEST;
    if (versions & ~FROM(OLDEST))
        return 0;
    return is_one(forms) ? newest_of(forms) : change->how == GREW && forms == FROM(12) ? 12 : 0;
}

static void report_caller(Diag *diag, const char *file, Versions versions, const char *call) {
    if (versions & ~FROM(OLDEST)) {
        diag_error(diag, NO_LOC, "'%s' calls %s of CUDA %u, but Ocelot has only those of CUDA 11 to 13", file, call,
                   (unsigned)__builtin_ctz(versions));
        return;
    }
    diag_error(diag, NO_LOC, "'%s' calls %s, which differs between versions of CUDA, and does not say which it is for",
               file, call);
    if (diag->errors == 1)
        diag_note(diag, NO_LOC,
                  "name the version of its headers, as in --cuda-version=13, on the link line or in OCELOT_LDFLAGS");
}

/* Returns 0 after it has reported why there is none. */
static unsigned choose_form(const Evidence *evidence, const Change *change) {
    StringVec callers = survey_callers(evidence->arena, evidence->survey, change->name);
    Versions all = 0;
    vec_each(file, &callers) {
        Versions versions = versions_of_caller(evidence, *file);
        if (!common_form(change, versions)) {
            report_caller(evidence->diag, *file, versions, change->name);
            return 0;
        }
        if (!common_form(change, all |= versions)) {
            diag_error(evidence->diag, NO_LOC, "'%s' and '%s' call %s of different versions of CUDA", callers.items[0],
                       *file, change->name);
            diag_note(evidence->diag, NO_LOC, "compile them with one toolkit, or link one into a shared library");
            return 0;
        }
    }
    return all ? common_form(change, all) : NEWEST;
}

bool add_older_calls(Arena *arena, Diag *diag, const Survey *survey, ToolkitHints hints, BytesVec *objects) {
    Evidence evidence = {arena, diag, survey, .named = hints.named};
    gather(&evidence, hints);
    unsigned forms[COUNT_OF(changes)];
    bool has_older = false;
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        has_older |= (forms[i] = choose_form(&evidence, &changes[i])) != NEWEST;
    if (diag->errors || !has_older)
        return !diag->errors;
    /* Each is a jump, which passes on any arguments. It is hidden, since other libraries have their own versions. */
    Ir ir = plain_create("ocelot.older_calls");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (forms[i] == NEWEST)
            continue;
        LLVMValueRef form = ir_declare(&ir, arena_printf(arena, "ocelot_cudart%u_%s", forms[i], changes[i].name), "v");
        LLVMSetVisibility(plain_forwarder(&ir, changes[i].name, "v", form, NULL), LLVMHiddenVisibility);
    }
    return plain_finish(arena, diag, &ir, objects);
}
