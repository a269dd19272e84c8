/* Ties the host's stand-ins for kernels and variables, which the constructors in nvcc's and clang's objects
 * announce, to the modules that ocelot-ld compiled from the same objects. */
#include "api/cudart/cudart.h"
#include "fatbin/nvidia.h"

#include <stdlib.h>
#include <string.h>

/* One fatbin. */
typedef struct Binary {
    LIST_ENTRY(Binary) link;
    Module *module; /* NULL if ocelot-ld compiled nothing for it. */
    uint32_t unit;
    struct Symbol *symbols;
} Binary;

typedef struct Symbol {
    struct Symbol *next_in_binary;
    struct Symbol *next_at_address; /* Several files may instantiate one template. */
    const void *address;
    const Binary *binary;
    bool is_kernel, reported;
    const void *target; /* A KernelInfo or a VariableInfo; NULL if the module lacks it. */
    char name[];
} Symbol;

static LIST_HEAD(, Binary) binaries;
static Arena arena;
static Map symbols;

static void add_symbol(Binary *binary, const void *address, const char *name, bool is_kernel, const void *target) {
    size_t length = strlen(name);
    Symbol *symbol = must_allocate(1, sizeof *symbol + length + 1);
    *symbol = (Symbol){binary->symbols, .address = address, .binary = binary, .is_kernel = is_kernel, .target = target};
    memcpy(symbol->name, name, length + 1);
    binary->symbols = symbol;
    /* The first that can be used wins, as the first definition does in the host's link. */
    Symbol *first = map_get(&symbols, address), **place = &first;
    while (*place && (*place)->target)
        place = &(*place)->next_at_address;
    symbol->next_at_address = *place;
    *place = symbol;
    map_put(&arena, &symbols, address, first);
}

static void remove_binary(Binary *binary) {
    for (Symbol *symbol; (symbol = binary->symbols);) {
        Symbol *first = map_get(&symbols, symbol->address), **place = &first;
        while (*place != symbol)
            place = &(*place)->next_at_address;
        *place = symbol->next_at_address;
        map_put(&arena, &symbols, symbol->address, first);
        binary->symbols = symbol->next_in_binary;
        free(symbol);
    }
    LIST_REMOVE(binary, link);
    free(binary);
}

static void remove_binaries_of(const Module *module) {
    for (Binary *binary = LIST_FIRST(&binaries), *next; binary; binary = next) {
        next = LIST_NEXT(binary, link);
        if (binary->module == module)
            remove_binary(binary);
    }
}

static Status find_symbol(const void *address, bool is_kernel, Device *device, Instance **instance,
                          const void **target) {
    Status unknown = is_kernel ? ERROR_INVALID_KERNEL : ERROR_INVALID_SYMBOL;
    Symbol *symbol = address ? map_get(&symbols, address) : NULL;
    if (!symbol || symbol->is_kernel != is_kernel)
        return unknown;
    Module *module = symbol->binary->module;
    if ((*target = symbol->target))
        return module_use(module, device, instance);
    if (!symbol->reported)
        report("cannot use %s: %s", symbol->name,
               module ? "the PTX of its file does not define it"
                      : "no code was compiled for it; its object must hold PTX and be linked by ocelot-ld");
    symbol->reported = true;
    return module ? unknown : ERROR_NO_IMAGE;
}

Status find_kernel_on(Device *device, const void *handle, Kernel **kernel) {
    Instance *instance;
    const void *info;
    return find_symbol(handle, true, device, &instance, &info) ?: STORE(kernel, instance_kernel_of(instance, info));
}

Status find_kernel(const void *handle, Kernel **kernel) {
    return find_kernel_on(device_current(), handle, kernel);
}

/* A managed variable has no stand-in: the program gives its very address. */
Status find_variable(const void *symbol, Variable **variable) {
    const Allocation *allocation = memory_find(symbol);
    if (allocation && allocation->kind == MEMORY_MANAGED && allocation->variable && allocation->base == symbol)
        return STORE(variable, allocation->variable);
    Instance *instance;
    const void *info;
    return STEPS(find_symbol(symbol, false, device_current(), &instance, &info),
                 STORE(variable, instance_variable_of(instance, info)), variable_check(*variable));
}

EXPORT void **__cudaRegisterFatBinary(void *fatbin) {
    const NvidiaWrapper *wrapper = fatbin;
    uint64_t origin = wrapper->magic == NVIDIA_WRAPPER_MAGIC && wrapper->data ? nvidia_fatbin_key(wrapper->data) : 0;
    Binary *binary = NEW(Binary);
    runtime_lock();
    if (origin && (binary->module = module_claim(origin, &binary->unit)))
        binary->module->before_unload = remove_binaries_of;
    LIST_INSERT_HEAD(&binaries, binary, link);
    runtime_unlock();
    return (void **)binary;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **handle) {
    (void)handle;
}

/* This comes before the destructors of other files, which may still launch kernels. So a binary that has a module
 * stays until that is unloaded; and as either may come first, the handle may be gone. */
EXPORT void __cudaUnregisterFatBinary(void **handle) {
    runtime_lock();
    Binary *binary;
    LIST_FOREACH(binary, &binaries, link)
        if ((void **)binary == handle)
            break;
    if (binary && !binary->module)
        remove_binary(binary);
    runtime_unlock();
}

/* ocelot-ld sends every __cudaRegisterLinkedBinary<id> of an object built with -rdc here. */
EXPORT void ocelot_rt_register_linked_binary(void (*callback)(void **), void *wrapper, void *id,
                                             void (*keep_alive)(void *)) {
    (void)id, (void)keep_alive;
    callback(__cudaRegisterFatBinary(wrapper));
}

EXPORT void __cudaRegisterFunction(void **handle, const char *host_function, char *device_function, const char *name,
                                   int thread_limit, void *tid, void *bid, dim3 *block, dim3 *grid, int *warp_size) {
    (void)device_function, (void)thread_limit, (void)tid, (void)bid, (void)block, (void)grid, (void)warp_size;
    Binary *binary = (Binary *)handle;
    runtime_lock();
    const KernelInfo *kernel = binary->module ? module_kernel(binary->module, binary->unit, name) : NULL;
    if (kernel)
        *module_kernel_handle(binary->module, kernel) = host_function;
    add_symbol(binary, host_function, name, true, kernel);
    runtime_unlock();
}

static const VariableInfo *variable_named(const Binary *binary, const char *name) {
    return binary->module ? module_variable(binary->module, binary->unit, name) : NULL;
}

EXPORT void __cudaRegisterVar(void **handle, char *host_variable, char *device_address, const char *name, int is_extern,
                              size_t size, int is_constant, int is_global) {
    (void)device_address, (void)is_extern, (void)size, (void)is_constant, (void)is_global;
    runtime_lock();
    add_symbol((Binary *)handle, host_variable, name, false, variable_named((Binary *)handle, name));
    runtime_unlock();
}

EXPORT void __cudaRegisterManagedVar(void **handle, void **host_pointer, char *device_address, const char *name,
                                     int is_extern, size_t size, int is_constant, int is_global) {
    (void)device_address, (void)is_extern, (void)is_constant, (void)is_global;
    runtime_lock();
    Binary *binary = (Binary *)handle;
    const VariableInfo *variable = variable_named(binary, name);
    /* The host uses the variable without asking, so it needs memory even if no kernel can run. */
    *host_pointer = must_allocate(1, size);
    add_symbol(binary, *host_pointer, name, false, variable);
    if (variable)
        module_add_mirror(binary->module, variable, host_pointer);
    runtime_unlock();
}

/* Called before the host first uses a managed variable, which may be another file's. */
EXPORT char __cudaInitModule(void **handle) {
    (void)handle;
    if (enter_query() == STATUS_OK)
        module_use_all_mirrored();
    runtime_unlock();
    return 1;
}

/* A kernel's handle is its host function, so either may be given wherever CUDA takes both. */
EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function) {
    *kernel = (cudaKernel_t)function;
    return cudaSuccess;
}

EXPORT cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *function) {
    Kernel *kernel;
    return leave(STEPS(enter(), find_kernel(function, &kernel), STORE(handle, (cudaKernel_t)function)));
}

EXPORT cudaError_t cudaGetFuncBySymbol(cudaFunction_t *handle, const void *function) {
    return cudaGetKernel((cudaKernel_t *)handle, function);
}

EXPORT cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    Variable *variable;
    return leave(STEPS(enter(), find_variable(symbol, &variable), STORE(address, variable->address)));
}

EXPORT cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    Variable *variable;
    return leave(STEPS(enter(), find_variable(symbol, &variable), STORE(size, variable->info->size)));
}
