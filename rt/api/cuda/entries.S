/* What calls.def gives as jumps: a call that is the runtime API's, or another's, under its own name. */
#include "api/cudart/entry.inc"

#define ANYWHERE FACE_DRIVER
#define IN_CONTEXT FACE_DRIVER_IN_CONTEXT

#define CALL(name, since, suffix) variant name, suffix
#define MISSING CALL
#define SAME(name, since, suffix, where, target) entry name, target, cudart_face, where; variant name, suffix
#define ALIAS(name, since, suffix, target) entry name, target; variant name, suffix
#include "api/cuda/calls.def"
