/* What the files of the CUDA driver API share. A call that is written out here has the form
 *
 *     return finish(STEPS(enter_driver(), step(), step()));
 *
 * or changes the form of its arguments, and finishes with a call of api/common. */
#ifndef OCELOT_RT_API_CUDA_DRIVER_H
#define OCELOT_RT_API_CUDA_DRIVER_H

#include "abi/cuda.h"
#include "api/common/common.h"

static const Caller in_context = {CONTEXT_REQUIRED, false}, any_context = {CONTEXT_OPTIONAL, false};

/* Ends a call, with the driver's error code. */
CUresult finish(Status status);

static inline Status enter_driver(void) {
    return enter_query(any_context);
}

static inline Status enter_context(void) {
    return enter(in_context);
}

/* Ends a call that has not entered. */
static inline CUresult refuse(Status status) {
    return finish(enter_driver() ?: status);
}

static inline void *pointer_of(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

/* NULL stands for the current one. */
Status find_context(CUcontext handle, Context **context);

/* Takes the lock itself. Arrays are replaced by their memory. */
Status convert_copy(const CUDA_MEMCPY3D *given, struct cudaMemcpy3DParms *params);

#define CALL(name, since, suffix, context, function, ...) Status function(Caller __VA_OPT__(, ) __VA_ARGS__);
#define OWN(...)
#define ALIAS(...)
#define MISSING(...)
#include "api/cuda/calls.def"
#undef CALL
#undef OWN
#undef ALIAS
#undef MISSING

/* The two APIs' forms of formats and samplers. */

/* For a format that is not supported it has no channels, which the runtime API refuses. */
struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count);
struct cudaTextureDesc convert_sampler(const CUDA_TEXTURE_DESC *given);
CUresult describe_sampler(const struct cudaTextureDesc *own, CUDA_TEXTURE_DESC *result);
/* Takes the lock itself. */
CUresult describe_channels(struct cudaChannelFormatDesc channels, CUarray_format *format, unsigned *count);

#endif
