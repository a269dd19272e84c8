/* The folders in which the linker and the loader look for libraries. */
#ifndef OCELOT_LINK_FOLDERS_H
#define OCELOT_LINK_FOLDERS_H

#include "common/support/text.h"

/* Adds lld's options for the `given` values of -rpath and for the runtime's folder. */
void add_run_path(Arena *arena, const char *prefix, const StringVec *given, StringVec *command);

/* Appends -L for the libraries of the toolkit that nvcc belongs to, as nvcc would. */
void add_toolkit_folders(Arena *arena, StringVec *words);

#endif
