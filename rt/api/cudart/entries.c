/* The entry points of the CALL rows. */
#include "api/cudart/cudart.h"

#define CALL(...) EACH_NAME(RUNTIME_ENTRY, __VA_ARGS__)
#define OWN(name, suffix)
#define MISSING(name, suffix)
#include "api/common/cudart.def"
