/* Finding calls and errors by name. None of this needs cuInit. */
#include "api/cuda/driver.h"
#include "api/cuda/table.h"
#include "common/fatbin/libraries.h"
#include "common/fatbin/nvidia.h"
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

static void explain_private_call(const char *file) {
    Arena arena = {0};
    const char *title = identify_library(&arena, file).title;
    arena_free(&arena);
    if (title)
        report("'%s' is NVIDIA's %s, which needs the real driver", file, title);
    else if (text_matches(file, "*libcudart*.so*"))
        report("'%s' is NVIDIA's own runtime, which needs the real driver; Ocelot stands in for those of CUDA 11 to "
               "13, and "
               "only under their usual file names",
               file);
    else
        report("'%s' " STRIPPED_RUNTIME_MESSAGE, file);
}

/* Its tables are not documented. NVIDIA's runtime and libraries ask for them first. Its compilers do without. */
EXPORT CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    static void *_Atomic last_told;
    (void)id;
    STORE_OPTIONAL(table, NULL);
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) &&
        !text_matches(caller.dli_fname, "*libnvrtc* *libnvJitLink* *libnvvm*") &&
        atomic_exchange(&last_told, caller.dli_fbase) != caller.dli_fbase)
        explain_private_call(caller.dli_fname);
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
