/* The pipeline: PTX text to objects that register themselves with the runtime. */
#ifndef OCELOT_DRIVER_DRIVER_H
#define OCELOT_DRIVER_DRIVER_H

#include "driver/options.h"
#include "frontend/frontend.h"

/* One PTX file. It must not move once it is parsed. */
typedef struct Unit {
    Source source;
    uint64_t origin; /* See ContainerUnit. */
    Bytes fatbin;    /* The same one, which may hold other versions of the PTX. */
    const PtxModule *ptx;
} Unit;

/* Units whose device symbols are resolved against each other. */
typedef struct Module {
    const char *symbol; /* Names its images. No other module in the same link may have it. */
    bool is_exported;   /* Whether `symbol` is itself defined, as a pointer to the module for host code to use. */
    bool is_substitute; /* For another, whose images it replaces. It does not register itself. */
    Vec(const Unit *) units;
    unsigned capability; /* See Container. */
    StringVec targets;   /* Some of those in the options, or none for all. */

    /* What compile_modules() makes. */
    Catalog catalog;
    Image *images;    /* One for each target. The bytes of a CPU's objects are not here, but among the outputs. */
    BytesVec outputs; /* One text, or objects that must be linked with those of the other modules. */
} Module;

/* Both work on all cores, and report why if they return false. No unit is parsed twice. */
bool parse_units(Arena *arena, Diag *diag, Unit *units, size_t count);
bool compile_modules(Arena *arena, Diag *diag, const CompileOptions *options, Module *modules, size_t count);

/* header.c. The C header of a module: a typed launch function for each kernel. */
#define EXPORTED_MODULE_PREFIX "ocelot_module_"

/* The symbol by which a header finds its module. It depends on the PTX's visible characters alone, so a header fits the
 * objects made from that PTX with any options, and no others. */
const char *exported_symbol(Arena *arena, const Unit *unit);

/* `path` is where the header will be, and `prefix` where Ocelot is. */
Bytes write_header(Arena *arena, const Module *module, const char *path, const char *prefix);

#endif
