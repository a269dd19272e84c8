/* The calls that link, and only say that they are not supported. They ignore their arguments, and so declare none. */
#include "api/cudart/cudart.h"

static cudaError_t refuse(const char *name, bool *reported) {
    runtime_lock();
    return leave(unsupported(name, reported));
}

#define ENTRY(name, per_thread, text, reported)                                                                        \
    EXPORT cudaError_t name(void) {                                                                                    \
        return refuse(text, &reported);                                                                                \
    }

#define CALL(...)
#define FORM(...)
#define OWN(name, suffix)
#define MISSING(name, suffix)                                                                                          \
    static bool name##_reported;                                                                                       \
    EACH_NAME(ENTRY, name, suffix, #name, name##_reported)
#include "api/common/cudart.def"
#include "api/cudart/v11/differences.def"
#include "api/cudart/v12/differences.def"
