/* Finds the device code that a link takes. lld links the inputs once with undefined symbols allowed, and the result
 * is read: so search paths, groups, scripts and the choice of archive members are all exactly the linker's. */
#ifndef OCELOT_LINK_INPUTS_SURVEY_H
#define OCELOT_LINK_INPUTS_SURVEY_H

#include "common/fatbin/nvidia.h"
#include "common/object/object.h"
#include "driver/driver.h"

/* The symbols by which -rdc objects register their device code. */
#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"
#define WRAPPER_PREFIX "__fatbinwrap"

typedef Vec(Unit) UnitVec;

/* An object with a fatbin, whether or not that has any code. */
typedef struct CudaFile {
    const char *name;     /* As the linker spells it. */
    unsigned ptx_version; /* The major one. */
    bool is_from_nvcc;
} CudaFile;

typedef struct Survey {
    UnitVec whole;       /* Each is a module by itself. */
    UnitVec relocatable; /* From -rdc: together they are one. */
    unsigned
        capability;     /* What the CPU device will have, unless it is told otherwise. The units have the PTX for it. */
    Object program;     /* The trial's result, with the few symbols that later steps ask about. */
    StringVec archives; /* All that the linker opened. */
    Vec(CudaFile) cuda_files;
    const char *references; /* The linker's cross-reference table. */
} Survey;

/* `command` runs lld. The units are not parsed yet. Reports why if it returns false. */
bool survey_link(Arena *arena, Diag *diag, const StringVec *command, Survey *survey);

/* The objects that refer to a call of the runtime's. */
StringVec survey_callers(Arena *arena, const Survey *survey, const char *call);

/* Gives a unit that has the PTX for one capability that for another. Reports it if that cannot be read. */
void choose_other_ptx(Arena *arena, Diag *diag, Unit *unit, unsigned old_capability, unsigned capability);

/* toolkits.c. Some calls have the same name in two versions of CUDA, and other parameters or structs. */

/* Reads "12" or "12.4". Reports why if it returns 0. */
unsigned parse_cuda_version(Diag *diag, const char *text);

/* What a link line says about the toolkit of objects that do not tell. */
typedef struct ToolkitHints {
    unsigned named;     /* By the user, or 0. */
    StringVec runtimes; /* The words that ask for a runtime. */
    const StringVec *command;
} ToolkitHints;

/* Appends an object that gives the changed calls the meanings of their callers' toolkits, unless all are the newest.
 * Reports why if it returns false. */
bool add_older_calls(Arena *arena, Diag *diag, const Survey *survey, ToolkitHints hints, BytesVec *objects);

/* members.c. Archive members that only device code needs. The host's linker cannot see that need. */

/* Appends options that make the linker take the members which define what the survey's parsed -rdc units lack.
 * Returns whether there were any. */
bool request_device_members(Arena *arena, const Survey *survey, StringVec *command);

/* versions.c. The modules of a link. An object may hold several versions of its PTX, and each target is built from the
 * best for it. */
typedef Vec(Module) ModuleVec;

/* Makes a module of each version that some target takes, and parses its units. Reports why if it returns false. */
bool plan_modules(Arena *arena, Diag *diag, const Survey *survey, const StringVec *targets, ModuleVec *modules);

/* glue.c. What stands in for the host object of NVIDIA's device link. */

/* Appends an object, which must be the last input with device code, and the linker options that it needs. */
bool add_glue(Arena *arena, Diag *diag, const Survey *survey, BytesVec *objects, StringVec *command);

#endif
