/* PTX text to a checked module. */
#ifndef OCELOT_FRONTEND_FRONTEND_H
#define OCELOT_FRONTEND_FRONTEND_H

#include "common/support/diag.h"
#include "common/support/map.h"

typedef struct PtxModule PtxModule;

/* Returns NULL after reporting errors. The source must outlive the module. */
const PtxModule *ptx_parse(Arena *arena, Diag *diag, const Source *source);

/* The same, many times as fast, but only the functions that `unskimmed` names are read in full. The other bodies keep
 * their declarations and every statement that names a variable or a function, and the rest of them goes unchecked. So
 * they must never run, but the module has the same symbols, and each kernel the same reach and memory. */
const PtxModule *ptx_skim(Arena *arena, Diag *diag, const Source *source, const StringMap *unskimmed);

/* Whether text that ptx_parse() has refused is of a version that is too new. It must end with a NUL. */
bool ptx_is_too_new(const char *text);

#endif
