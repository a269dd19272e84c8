/* What the files of the CUDA runtime API share. */
#ifndef OCELOT_RT_API_CUDART_CUDART_H
#define OCELOT_RT_API_CUDART_CUDART_H

#include "api/common/common.h"
#include "api/common/entry.h"

struct surfaceReference;
struct textureReference;

#define CALL(name, suffix, function, ...) Status function(Caller __VA_OPT__(, ) __VA_ARGS__);
#define FORM(version, ...) CALL(__VA_ARGS__)
#define OWN(name, suffix)
#define MISSING(name, suffix)
#include "api/cudart/v11/differences.def"
#include "api/cudart/v12/differences.def"
#undef CALL
#undef FORM
#undef OWN
#undef MISSING

/* Ends a call, and keeps the thread's last error. */
cudaError_t leave(Status status);

/* Defines one name of a CALL row. */
#define RUNTIME_ENTRY(name, per_thread, function, ...)                                                                 \
    EXPORT cudaError_t name(PARAMETERS(__VA_ARGS__)) {                                                                 \
        return leave(function((Caller){CONTEXT_IMPLICIT, per_thread} __VA_OPT__(, ARGUMENTS(__VA_ARGS__))));           \
    }

/* Defines a copy or a fill that waits, and its form that takes a stream. Both pass the last arguments to `send`. */
#define BOTH_FORMS(waiting, async, parameters, send, ...)                                                              \
    Status waiting(Caller caller, LIST parameters) {                                                                   \
        return enter(caller) ?: send(caller, blocking, __VA_ARGS__);                                                   \
    }                                                                                                                  \
    Status async(Caller caller, LIST parameters, cudaStream_t stream) {                                                \
        return enter(caller) ?: send(caller, on(stream), __VA_ARGS__);                                                 \
    }

#endif
