/* The choices that ptx2obj and ocelot-ld share. */
#ifndef OCELOT_DRIVER_OPTIONS_H
#define OCELOT_DRIVER_OPTIONS_H

#include "common/jit/probe_level.h"
#include "common/tuning/tuning.h"
#include "ir/target.h"

#define DEFAULT_TARGETS "x86-64,x86-64-v3,x86-64-v4"

/* Set to 1, it has the effect of --verify-each on every compiler, the one that a running program starts included. */
#define VERIFY_VARIABLE "OCELOT_VERIFY_EACH"

enum { DEFAULT_OPT_LEVEL = 3 };

typedef struct CompileOptions {
    StringVec targets;
    unsigned opt_level;
    Emit emit;
    Watch watch;
    bool debug_info, remarks;
    bool is_survey; /* See ImageOptions. */
    bool lenient;   /* See TranslateOptions. */
    /* Spare cores may compile a kernel's variants side by side. Their symbols are then unique only in one image. */
    bool splits_variants;
    ProbeLevel probes;
    Tuning tuning;
    ChoiceTrial trial;
} CompileOptions;

/* For a name from parse_targets(). */
const Target *target_named(const char *name);

/* Checks the value of --print-after, and reports what is wrong with it. */
void check_pass_name(Arena *arena, Diag *diag, const char *name);

/* Reads the value of --targets into names that the driver knows, each once. Reports why if it returns false. */
bool parse_targets(Arena *arena, Diag *diag, const char *list, StringVec *targets);

#endif
