/* Small host objects that hold only data and calls. */
#ifndef OCELOT_DRIVER_PLAIN_H
#define OCELOT_DRIVER_PLAIN_H

#include "driver/driver.h"

Ir plain_create(const char *name);

/* A function that only calls `callee`: with `arguments`, or if that is NULL with its own. */
LLVMValueRef plain_forwarder(Ir *ir, const char *name, const char *signature, LLVMValueRef callee,
                             LLVMValueRef *arguments);

/* Appends the object to `objects`, and disposes of the IR. */
bool plain_finish(Arena *arena, Diag *diag, Ir *ir, BytesVec *objects);

#endif
