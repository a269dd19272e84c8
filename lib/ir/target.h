/* A machine that Ocelot compiles for. A target turns a translated program into one image. */
#ifndef OCELOT_IR_TARGET_H
#define OCELOT_IR_TARGET_H

#include "common/support/diag.h"
#include "common/tuning/choices.h"
#include "ir/program.h"

/* To a GPU's target an object and an image are the same. */
typedef enum Emit { EMIT_OBJECT, EMIT_LLVM, EMIT_ASSEMBLY, EMIT_IMAGE } Emit;

/* For those who work on the compiler. Neither changes an image. */
typedef struct Watch {
    const char *print_after; /* NULL, or the name of a pass. */
    bool verifies_each;
} Watch;

typedef struct ImageOptions {
    unsigned opt_level; /* 0 to 3. */
    Emit emit;
    Watch watch;
    bool lenient; /* A kernel that a GPU cannot run is a warning, and is marked in the program's catalog. */
    /* For a CPU. The symbols are hidden. */
    const char *symbol; /* Of the OcelotCpuImage. NULL for a kernel's part, which has none. */
    /* NULL, or for each kernel NULL or the symbol of its OcelotCpuKernel, which the part with its code defines. */
    const char *const *kernel_symbols;
    bool splits_variants;   /* See CompileOptions. Only for a kernel's part. */
    const Choices *choices; /* For each kernel. */
    bool is_survey;         /* Only the remarks are wanted. */
    bool is_trial;          /* See ChoiceTrial. */
    bool is_last_resort;    /* The module has an image for a better CPU too. Only a CPU with few registers minds. */
    bool is_hurried;        /* The back end does not optimize. The target sets this itself. */
    bool omits_thread_tier; /* For a kernel whose widened code serves all its blocks. */
    bool slices_code;       /* Spare cores may share the back end's work on a kernel that is a library by itself. */
} ImageOptions;

typedef struct Image {
    Bytes bytes;
    BytesVec variants;     /* If they or slices were split off: an object for each. */
    const char **remarks;  /* For each kernel of the catalog: its tier, width and why, and what is slow. NULL if it is
                              unsupported. */
    const char **refusals; /* Likewise why a GPU's image lacks it, or NULL. The driver fills it in. */
} Image;

/* Different programs may be compiled on different threads at once. */
typedef struct Target {
    const char *name;
    Ir (*create_module)(const struct Target *target, const char *name);
    /* Consumes the program's IR, which the caller then disposes of. Reports why if it returns false. */
    bool (*compile)(const struct Target *target, Arena *arena, Diag *diag, Program *program,
                    const ImageOptions *options, Image *image);
    const void *details;
    bool is_cpu; /* Its images are objects, and it can compile parts. All such targets make the same modules. */
    Dialect dialect;
} Target;

#endif
