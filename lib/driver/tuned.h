/* Finds each kernel's entry in a tuning file. */
#ifndef OCELOT_DRIVER_TUNED_H
#define OCELOT_DRIVER_TUNED_H

#include "driver/driver.h"

/* One for each kernel of `catalog`, which is the module's or a part of it. */
const Choices *choices_for(Arena *arena, const CompileOptions *options, const Module *module, const Catalog *catalog,
                           const char *target);

/* Warns of each entry that compiled modules had no use for. `is_whole_program` if one for an absent kernel counts. */
void report_unused_tuning(Arena *arena, Diag *diag, const CompileOptions *options, const Module *modules, size_t count,
                          bool is_whole_program);

#endif
