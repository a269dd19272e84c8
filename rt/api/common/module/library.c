/* The calls about libraries. They serve the driver API's modules too. */
#include "api/common/module/library.h"

Status find_library(const void *handle, Module **module) {
    return check(handle_is(handle, HANDLE_MODULE), ERROR_INVALID_HANDLE) ?: STORE(module, (Module *)handle);
}

Status find_function(const void *handle, Function **function) {
    return check(handle_is(handle, HANDLE_FUNCTION), ERROR_INVALID_HANDLE) ?: STORE(function, (Function *)handle);
}

/* A library outlasts contexts, and their failures. */
static Status enter_library(Caller caller, cudaLibrary_t handle, Module **module) {
    return enter_query(caller) ?: find_library(handle, module);
}

/* A library's own options only allow things that are never done. */
static Status load(Caller caller, cudaLibrary_t *library, const void *image, const char *path, JitList list,
                   bool is_sane) {
    return STEPS(enter_query(caller), valid(is_sane), library_load(image, path, list, NULL, (Module **)library));
}

Status api_library_load_data(Caller caller, cudaLibrary_t *library, const void *image, enum cudaJitOption *names,
                             void **values, unsigned count, enum cudaLibraryOption *own_names, void **own_values,
                             unsigned own_count) {
    return load(caller, library, image, NULL, (JitList){names, values, count}, !own_count || (own_names && own_values));
}

Status api_library_load_from_file(Caller caller, cudaLibrary_t *library, const char *path, enum cudaJitOption *names,
                                  void **values, unsigned count, enum cudaLibraryOption *own_names, void **own_values,
                                  unsigned own_count) {
    return load(caller, library, NULL, path, (JitList){names, values, count}, !own_count || (own_names && own_values));
}

Status library_unload(Module *module) {
    if (work_in_host_call())
        return ERROR_NOT_PERMITTED;
    module_destroy(module);
    return STATUS_OK;
}

Status api_library_unload(Caller caller, cudaLibrary_t handle) {
    Module *module;
    return enter_library(caller, handle, &module) ?: library_unload(module);
}

Status api_library_get_kernel(Caller caller, cudaKernel_t *kernel, cudaLibrary_t handle, const char *name) {
    Module *module;
    const KernelInfo *info;
    return STEPS(enter_library(caller, handle, &module), valid(name),
                 check((info = module_kernel(module, ANY_UNIT, name)), ERROR_NOT_FOUND),
                 STORE(kernel, (cudaKernel_t)*module_kernel_handle(module, info)));
}

Status api_library_get_kernel_count(Caller caller, unsigned *count, cudaLibrary_t handle) {
    Module *module;
    return enter_library(caller, handle, &module) ?: STORE(count, (unsigned)module->container.catalog.kernels.count);
}

Status api_library_enumerate_kernels(Caller caller, cudaKernel_t *kernels, unsigned room, cudaLibrary_t handle) {
    Module *module;
    Status status = enter_library(caller, handle, &module) ?: valid(kernels || !room);
    for (size_t i = 0; !status && i < min_size(room, module->container.catalog.kernels.count); i++)
        kernels[i] = (cudaKernel_t)module->kernel_handles[i];
    return status;
}

static Status locate(Module *module, const char *name, bool must_be_managed, void **address, size_t *bytes) {
    const VariableInfo *info = module_variable(module, ANY_UNIT, name);
    Device *device = module->owner ? module->owner->device : module->home ?: device_current();
    Instance *instance;
    return STEPS(check(info && (info->is_managed || !must_be_managed), ERROR_NOT_FOUND),
                 module_use(module, device, &instance), variable_check(instance_variable_of(instance, info)),
                 STORE_OPTIONAL(address, instance_variable_of(instance, info)->address),
                 STORE_OPTIONAL(bytes, info->size));
}

static Status get_variable(Caller caller, void **address, size_t *bytes, cudaLibrary_t handle, const char *name,
                           bool managed) {
    Module *module;
    return STEPS(enter(caller), find_library(handle, &module), valid(name && (address || bytes)),
                 locate(module, name, managed, address, bytes));
}

Status api_library_get_global(Caller caller, void **address, size_t *bytes, cudaLibrary_t handle, const char *name) {
    return get_variable(caller, address, bytes, handle, name, false);
}

Status api_library_get_managed(Caller caller, void **address, size_t *bytes, cudaLibrary_t handle, const char *name) {
    return get_variable(caller, address, bytes, handle, name, true);
}
