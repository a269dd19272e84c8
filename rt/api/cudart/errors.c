/* Each thread's last error, and the names of errors. */
#include "api/cudart/cudart.h"

_Thread_local bool cudart_per_thread_call;
static _Thread_local Status last_error;

static const char unrecognized[] = "unrecognized error code";

cudaError_t leave(Status status) {
    runtime_unlock();
    cudart_per_thread_call = false;
    if (status != STATUS_OK && status != STATUS_NOT_READY)
        last_error = status;
    return (cudaError_t)status;
}

static Status peek(void) {
    Status status = STEPS(enter_query(), device_current()->failure, last_error);
    runtime_unlock();
    return status;
}

EXPORT cudaError_t cudaPeekAtLastError(void) {
    return (cudaError_t)peek();
}

EXPORT cudaError_t cudaGetLastError(void) {
    Status status = peek();
    last_error = STATUS_OK;
    return (cudaError_t)status;
}

EXPORT cudaError_t cudaDeviceReset(void) {
    last_error = STATUS_OK;
    return leave(enter_query() ?: context_clear(&device_current()->primary));
}

const char *error_name(cudaError_t error) {
    switch (error) {
#define ERROR(name, number)                                                                                            \
    case name: return #name;
#include "api/cudart/errors.def"
#undef ERROR
    }
    return unrecognized;
}

EXPORT const char *cudaGetErrorName(cudaError_t error) {
    return error_name(error);
}

EXPORT const char *cudaGetErrorString(cudaError_t error) {
    return status_message((Status)error) ?: cudaGetErrorName(error);
}

Status unsupported(const char *what, bool *reported) {
    if (!*reported)
        report("%s is not supported", what);
    *reported = true;
    return ERROR_NOT_SUPPORTED;
}
