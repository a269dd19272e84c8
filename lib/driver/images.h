/* Builds each module's image for each target, on all cores.
 *
 * For the CPU, a module is translated once and cut into parts (ir/parts.h), which are compiled apart for each level.
 * Both steps are cached by content, so a change to one kernel compiles only that kernel again, and a kernel that
 * several modules have is compiled once. Text, and the image of a GPU, are made whole. */
#ifndef OCELOT_DRIVER_IMAGES_H
#define OCELOT_DRIVER_IMAGES_H

#include "common/system/cache.h"
#include "driver/driver.h"

/* Sets each module's catalog and images, and adds the objects with CPU code to its outputs. */
bool build_images(Arena *arena, Diag *diag, const CompileOptions *options, Module *modules, size_t count);

/* The steps that lazy.c shares. */

/* Makes the program, whose IR is to be disposed of even if this fails. */
bool translate_module(Arena *arena, Diag *diag, const CompileOptions *options, const Module *module,
                      const Target *target, Program *program);

typedef struct Build {
    const CompileOptions *options;
    Watch watch;
    Cache cache;
    Digest key; /* Of the compiler and the options. Every other key starts from it. */
} Build;

Build begin_build(Arena *arena, const CompileOptions *options);
Digest key_of_code(Arena *arena, const Build *build, const Target *target, Bytes bitcode, const Catalog *catalog);

#endif
