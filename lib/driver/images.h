/* Builds each module's image for each target, on all cores.
 *
 * For the CPU, a module is translated once and cut into parts (ir/parts.h), which are compiled apart for each level.
 * Both steps are cached by content, so a change to one kernel compiles only that kernel again, and a kernel that
 * several modules have is compiled once. Text, and the image of a GPU, are made whole. */
#ifndef OCELOT_DRIVER_IMAGES_H
#define OCELOT_DRIVER_IMAGES_H

#include "driver/driver.h"

/* Sets each module's catalog and images, and adds the objects with CPU code to its outputs. */
bool build_images(Arena *arena, Diag *diag, const CompileOptions *options, Module *modules, size_t count);

#endif
