/* The object that ties a module together: its container, its OcelotModuleRecord, and the code that registers it. */
#ifndef OCELOT_DRIVER_RECORD_H
#define OCELOT_DRIVER_RECORD_H

#include "driver/driver.h"

const char *image_symbol(Arena *arena, const Module *module, const char *target);

/* Appends to the module's outputs. */
bool add_record_object(Arena *arena, Diag *diag, Module *module);

#endif
