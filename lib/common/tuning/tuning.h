/* A tuning file: the choices that won for some kernels. */
#ifndef OCELOT_COMMON_TUNING_TUNING_H
#define OCELOT_COMMON_TUNING_TUNING_H

#include "common/support/keys.h"
#include "common/support/vec.h"
#include "common/tuning/choices.h"

typedef struct TunedKernel {
    const char *name;
    const char *fingerprint, *target; /* NULL: any. */
    Choices choices;
    double default_ms, tuned_ms; /* Only for people to read. 0 if unknown. */
} TunedKernel;

typedef struct Tuning {
    const char *path;
    Vec(TunedKernel) kernels;
} Tuning;

/* Adds the file's entries. Reports why if it returns false. */
bool tuning_read(Arena *arena, Diag *diag, const char *path, Tuning *tuning);
Bytes tuning_text(Arena *arena, const Tuning *tuning);

/* One entry. Errors are counted in the key's diagnostics. */
TunedKernel tuned_kernel_read(Key key);
json_t *tuned_kernel_json(const TunedKernel *kernel);

/* fingerprint.c. Tells whether a kernel has changed since it was tuned. */

/* A hash of the kernel's PTX and that of its callees in the same file. Comments, spacing, line numbers, the names of
 * labels and the file's other kernels do not count. Tuning files hold it, so it must never change. The text is followed
 * by a NUL. */
const char *kernel_fingerprint(Arena *arena, const char *ptx, const char *kernel);

#endif
