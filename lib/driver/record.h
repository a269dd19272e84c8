/* The object that ties a module together: its container, its OcelotModuleRecord, and the code that registers it. */
#ifndef OCELOT_DRIVER_RECORD_H
#define OCELOT_DRIVER_RECORD_H

#include "driver/driver.h"

const char *image_symbol(Arena *arena, const Module *module, const char *target);

/* Appends to the module's outputs. */
bool add_record_object(Arena *arena, Diag *diag, Module *module);

/* Other small host objects that hold only data and calls are made in the same way. */
Ir plain_create(const char *name);

/* A function that only calls `callee`: with `arguments`, or if that is NULL with its own. */
LLVMValueRef plain_forwarder(Ir *ir, const char *name, const char *signature, LLVMValueRef callee,
                             LLVMValueRef *arguments);

/* Appends the object to `objects`, and disposes of the IR. */
bool plain_finish(Arena *arena, Diag *diag, Ir *ir, BytesVec *objects);

#endif
