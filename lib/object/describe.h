/* What `ocelot info` prints. */
#ifndef OCELOT_OBJECT_DESCRIBE_H
#define OCELOT_OBJECT_DESCRIBE_H

#include "fatbin/select.h"
#include "support/diag.h"
#include "support/resources.h"

/* Finds the processors, opening only the GPU drivers that have a bit. */
typedef Machine Probe(Arena *arena, unsigned drivers);

void describe_devices(Arena *arena, FILE *out, Probe *probe, Workers workers);

/* The modules in an object, archive, library or program. Reports why if it returns false. */
bool describe_file(Arena *arena, Diag *diag, FILE *out, const char *path, Probe *probe);

#endif
