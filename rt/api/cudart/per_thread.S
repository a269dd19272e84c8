#include "api/cudart/entry.inc"

#define CALL(name, suffix) variant name, suffix
#define MISSING CALL
#include "api/cudart/calls.def"
