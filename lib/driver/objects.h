/* Hands compiled objects to LLVM's tools. */
#ifndef OCELOT_DRIVER_OBJECTS_H
#define OCELOT_DRIVER_OBJECTS_H

#include "common/jit/request.h"
#include "common/system/process.h"
#include "driver/driver.h"

/* Writes each object to a file, and appends its path to `command`. */
bool spill_objects(Arena *arena, Diag *diag, Scratch *scratch, const BytesVec *objects, StringVec *command);

/* lld as a filter from objects to what they link to. It needs no disk, which may be full or read-only. */
Filter start_linker(Arena *arena, Diag *diag, const StringVec *options);
bool link_objects(Arena *arena, Diag *diag, const Filter *linker, const BytesVec *objects, Bytes *linked);

/* Makes one relocatable object, in which the hidden symbols are local, so that they can collide with nothing. */
bool merge_objects(Arena *arena, Diag *diag, const BytesVec *objects, Bytes *merged);

/* library.c. Answers a request of common/jit/request.h. */

/* Reports why if it does not return JIT_DONE. */
JitOutcome compile_library(Arena *arena, Diag *diag, const char *prefix, const JitRequest *request, Bytes *library);

#endif
