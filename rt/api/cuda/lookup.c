/* Finding calls and errors by name. None of this needs cuInit. */
#include "api/cuda/driver.h"
#include "api/cuda/table.h"
#include "common/support/text.h"

#include <dlfcn.h>
#include <stdatomic.h>

Status find_driver_call(Caller caller, const char *name, void **function, int version, uint64_t flags, int *outcome) {
    if (!name || !function || version > DRIVER_VERSION || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return ERROR_INVALID_VALUE;
    bool per_thread = flags ? flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : caller.per_thread, is_known;
    *function = driver_call_named(name, version, per_thread, &is_known);
    STORE_OPTIONAL(outcome, *function  ? CU_GET_PROC_ADDRESS_SUCCESS
                            : is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                       : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    return STATUS_OK;
}

EXPORT CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                                    CUdriverProcAddressQueryResult *outcome) {
    return (CUresult)find_driver_call(any_context, name, function, version, flags, (int *)outcome);
}

EXPORT CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    return (CUresult)(find_driver_call(any_context, name, function, version, flags, NULL)
                          ?: check(*function, ERROR_NOT_FOUND));
}

/* NVIDIA's compilers ask too, and do without. */
#define COMPILERS "*libnvrtc* *libnvJitLink* *libnvvm*"

static bool is_in(const void *caller, const char *libraries) {
    Dl_info library;
    return dladdr(caller, &library) && text_matches(library.dli_fname, libraries);
}

/* Its tables are not documented. NVIDIA's runtime and libraries ask for them first. */
EXPORT CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    static _Atomic bool reported;
    (void)id;
    STORE_OPTIONAL(table, NULL);
    const void *caller = __builtin_return_address(0);
    if (is_in(caller, COMPILERS) || atomic_exchange(&reported, true))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (is_in(caller, "*libcudart.so*"))
        report("this program has loaded NVIDIA's own libcudart, which needs the real driver; Ocelot stands in for "
               "those of "
               "CUDA 11 to 13, and only under their usual file names");
    else
        report("this program holds NVIDIA's static runtime or one of its closed libraries, which need the real driver; "
               "relink it with ocelot-ld, or with nvcc -cudart shared");
    return CUDA_ERROR_NOT_SUPPORTED;
}

EXPORT CUresult cuGetErrorName(CUresult error, const char **name) {
    const char *found = NULL;
    switch (error) {
#define ERROR(constant, number)                                                                                        \
    case constant: found = #constant; break;
#include "abi/cuda_errors.def"
#undef ERROR
    }
    return (CUresult)(STORE(name, found) ?: valid(found));
}

EXPORT CUresult cuGetErrorString(CUresult error, const char **text) {
    CUresult result = cuGetErrorName(error, text);
    if (!result)
        *text = status_message((Status)error) ?: *text;
    return result;
}
