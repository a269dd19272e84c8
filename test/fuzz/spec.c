/* Tuning specs and their expressions. Every file that a spec names exists, and holds the same few bytes. */
#include "tune/tuner.h"

#include "fuzz.h"

#include <limits.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming) */
int __wrap_access(const char *path, int mode) {
    (void)path, (void)mode;
    return 0;
}

char *__wrap_realpath(const char *path, char *resolved) {
    snprintf(resolved, PATH_MAX, "/%s", path);
    return resolved;
}

bool __wrap_file_try_read(Arena *arena, const char *path, Bytes *contents) {
    (void)arena, (void)path;
    *contents = text_bytes("/* 16 bytes */ \n");
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    Tuner tuner = {.space = {arena, .diag = diag}, .toolchain.prefix = ""};
    spec_read(&tuner, fuzz_path(arena, input), &(TuneOptions){0}, fuzz_probe);
}
