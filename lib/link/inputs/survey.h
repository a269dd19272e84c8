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

typedef struct Survey {
    UnitVec whole;       /* Each is a module by itself. */
    UnitVec relocatable; /* From -rdc: together they are one. */
    unsigned
        capability;     /* What the CPU device will have, unless it is told otherwise. The units have the PTX for it. */
    Object program;     /* The trial's result, with the few symbols that later steps ask about. */
    StringVec archives; /* All that the linker opened. */
    StringVec with_module_id; /* The files from nvcc, and those from clang's -fgpu-rdc. */
} Survey;

/* `command` runs lld. The units are not parsed yet. Reports why if it returns false. */
bool survey_link(Arena *arena, Diag *diag, const StringVec *command, Survey *survey);

/* Gives a unit that has the PTX for one capability that for another. Reports it if that cannot be read. */
void choose_other_ptx(Arena *arena, Diag *diag, Unit *unit, unsigned old_capability, unsigned capability);

/* toolkits.c. The runtime has CUDA 13's interface. Some calls had the same name in older toolkits, and other
 * parameters. */

/* Every object of nvcc's refers to it, and none of clang's. */
#define NVCC_SYMBOL "__cudaInitModule"

/* CUDA 12 has another name for it. In 11 it had this one, and another struct. */
#define PROPERTIES_CALL "cudaGetDeviceProperties"

/* The calls whose parameters or structs differ between the headers of CUDA 12.9 and 13.0, and the names that 13
 * dropped. */
#define CHANGED_CALLS                                                                                                  \
    "cuda*_v[23] cuda*_v[23]_ptsz cudaChooseDevice cudaCreate*Object cudaGet*ObjectResource* cudaImportExternal* "     \
    "cudaExternalMemoryGet* cudaGraphAddNode cudaGraph*Dependencies cudaGraphNodeGetDependentNodes cudaGraphGetEdges " \
    "cudaMemAdvise cudaMemPrefetchAsync* cudaMemcpy*BatchAsync* cudaPointerGetAttributes "                             \
    "cudaStreamUpdateCaptureDependencies* " PROPERTIES_CALL

/* Reports the changed calls that the program makes, if an older nvcc has compiled any of it, or if lld's `command`
 * would find an older toolkit's runtime. */
void check_toolkit(Arena *arena, Diag *diag, const Survey *survey, const StringVec *command);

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
