/* The functions that PTX leaves for the system to define. */
#include "translate/translator.h"

#include "common/support/text.h"

#include <ocelot/abi.h>
#include <string.h>

typedef struct SystemFunction {
    const char *name;
    const char *sizes; /* Of the result, then of each parameter, in bytes. */
    Marker marker;     /* Takes the first parameters. Without one, the second is stored at the first. */
} SystemFunction;

static const SystemFunction system_functions[] = {
    {"vprintf", "488", MARKER_PRINTF},
    {"__assertfail", "088488", MARKER_ASSERT_FAIL},
    {"malloc", "88", MARKER_MALLOC},
    {"free", "08", MARKER_FREE},
    {"__cxa_pure_virtual", "0", MARKER_TRAP},
    {"cudaGraphSetConditional", "084", MARKER_NONE}, /* The runtime makes a handle the address of its value. */
};

#define DEVICE_CALL(name, sizes) {#name, sizes, MARKER_DEVICE_CALL},
static const SystemFunction device_calls[] = {OCELOT_DEVICE_CALLS(DEVICE_CALL)};

static bool has_size(const PtxSymbol *param, char digit) {
    return ptx_is_aggregate(param) ? digit == 'a' : param->size == (uint64_t)(digit - '0');
}

static bool has_sizes(const PtxFunction *function, const char *sizes) {
    if (function->results.count != (sizes[0] != '0') || function->params.count != strlen(sizes) - 1)
        return false;
    for (size_t i = 0; i < function->params.count; i++)
        if (!has_size(function->params.items[i], sizes[i + 1]))
            return false;
    return !function->results.count || has_size(function->results.items[0], sizes[0]);
}

/* The names without `CDP2` are those of older toolkits, and of the PTX that the CUDA guide describes. */
static const SystemFunction *find_device_call(const PtxFunction *function) {
    const char *name = function->symbol->name;
    name = text_after(name, "__cudaCDP2") ?: text_after(name, "cuda");
    for (size_t i = 0; name && i < COUNT_OF(device_calls); i++) {
        const char *suffix = text_after(name, device_calls[i].name);
        if (suffix && (!*suffix || strcmp(suffix, "_ptsz") == 0) && has_sizes(function, device_calls[i].sizes))
            return &device_calls[i];
    }
    return NULL;
}

static const SystemFunction *find_system_function(const PtxFunction *function) {
    for (size_t i = 0; i < COUNT_OF(system_functions); i++)
        if (strcmp(function->symbol->name, system_functions[i].name) == 0 &&
            has_sizes(function, system_functions[i].sizes))
            return &system_functions[i];
    return find_device_call(function);
}

bool is_system_function(const PtxFunction *function) {
    return !function->is_kernel && find_system_function(function);
}

static Value call_marker(Translator *t, Marker marker) {
    const char *signature = marker_info[marker].signature;
    ValueVec args = {0};
    for (unsigned i = 0; signature[i + 1]; i++) {
        Value param = LLVMGetParam(t->body.value, i);
        vec_push(t->arena, &args, signature[i + 1] == 'p' ? generic_pointer(t, param) : param);
    }
    Value result = marker_call(t->ir, marker, args.items);
    return signature[0] == 'p' ? generic_address(t, result) : result;
}

static Value store_parameter(Translator *t) {
    Access access = {.pointer = generic_pointer(t, LLVMGetParam(t->body.value, 0)), .memory = IR_MEMORY_GLOBAL};
    return store_to(t, access, LLVMGetParam(t->body.value, 1));
}

static Value call_device_runtime(Translator *t, const PtxFunction *function) {
    const SystemFunction *call = find_device_call(function);
    unsigned count = (unsigned)strlen(call->sizes) - 1;
    Access arguments = {.pointer =
                            LLVMBuildAlloca(t->entry_builder, LLVMArrayType2(t->ir->i64, count ?: 1), "arguments")};
    for (unsigned i = 0; i < count; i++) {
        Value param = LLVMGetParam(t->body.value, i);
        store_to(t, advance(t, arguments, i * sizeof(uint64_t)),
                 call->sizes[i + 1] == 'a' ? generic_address(t, param) : resize(t, param, 64, false));
    }
    Value result = MARK(t, DEVICE_CALL, word(t, (uint64_t)(call - device_calls)), arguments.pointer);
    return resize(t, result, 8 * (unsigned)(call->sizes[0] - '0'), false);
}

void define_system_function(Translator *t, Entity *entity) {
    Marker marker = find_system_function(entity->symbol->function)->marker;
    Value result = NULL;
    open_function(t, entity);
    if (t->dialect->gpus && (marker == MARKER_DEVICE_CALL || marker == MARKER_NONE))
        refuse(t, entity->symbol->name, "CUDA calls in kernels");
    else if (marker == MARKER_DEVICE_CALL)
        result = call_device_runtime(t, entity->symbol->function);
    else
        result = marker ? call_marker(t, marker) : store_parameter(t);
    return_value(t, result);
    close_function(t);
}

Value kernel_address(Translator *t, Entity *kernel) {
    if (kernel->kernel_name)
        return kernel->kernel_name;
    const char *name = kernel->symbol->name;
    Value fields[] = {word(t, kernel->unit), LLVMConstStringInContext2(t->ir->context, name, strlen(name), false)};
    Value initializer = LLVMConstStructInContext(t->ir->context, fields, COUNT_OF(fields), false);
    kernel->kernel_name = LLVMAddGlobal(t->ir->module, LLVMTypeOf(initializer), "kernel.name");
    LLVMSetInitializer(kernel->kernel_name, initializer);
    LLVMSetGlobalConstant(kernel->kernel_name, true);
    LLVMSetLinkage(kernel->kernel_name, LLVMPrivateLinkage);
    return kernel->kernel_name;
}
