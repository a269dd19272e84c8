/* What programs hand over to be loaded: PTX, a fatbin, or the result of the linker calls. And what they are told. */
#include "api/common/module/library.h"
#include "common/fatbin/nvidia.h"
#include "common/system/file.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define LINKED_MAGIC "\177OcLink"

/* There is no cubin to give, so linking gives this: the header, and then each input's name, size and bytes. */
typedef struct LinkedHeader {
    char magic[sizeof LINKED_MAGIC];
    uint64_t bytes;
} LinkedHeader;

/* NULL if the option is not there. */
static void **find_value(JitList list, unsigned name) {
    for (unsigned i = 0; i < list.count; i++)
        if (list.names[i] == name)
            return &list.values[i];
    return NULL;
}

static unsigned number_or(JitList list, unsigned name, unsigned otherwise) {
    void **value = find_value(list, name);
    return value ? (unsigned)(uintptr_t)*value : otherwise;
}

/* The option after a buffer's is its size, and then the length of its text. */
static JitLog find_log(JitList list, unsigned name) {
    void **buffer = find_value(list, name);
    if (!buffer || !*buffer)
        return (JitLog){0};
    return (JitLog){*buffer, number_or(list, name + 1, 0), .length = find_value(list, name + 1)};
}

/* The options that are not named here are about a GPU's registers, caches and chip. */
Status jit_job_read(JitList list, JitJob *job) {
    enum { FULL_OPTIMIZATION = 4, OPTION_COUNT = 35, SYMBOL_COUNT = 19 };
    static bool reported;
    if (list.count && !(list.names && list.values))
        return ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < list.count; i++)
        if (list.names[i] >= OPTION_COUNT)
            return ERROR_INVALID_VALUE;
    if (number_or(list, SYMBOL_COUNT, 0))
        return unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES", &reported);
    unsigned level = number_or(list, cudaJitOptimizationLevel, FULL_OPTIMIZATION);
    *job = (JitJob){jit_default_options(device_current()), find_log(list, cudaJitInfoLogBuffer),
                    find_log(list, cudaJitErrorLogBuffer), .wall_time = find_value(list, cudaJitWallTime)};
    job->options.opt_level = (uint32_t)min_size(level, job->options.opt_level);
    job->options.debug_info |=
        number_or(list, cudaJitGenerateDebugInfo, 0) || number_or(list, cudaJitGenerateLineInfo, 0);
    return valid(level <= FULL_OPTIMIZATION);
}

static void write_log(JitLog *log, const char *text) {
    if (!log->room)
        return;
    snprintf(log->text + log->used, log->room - log->used, "%s", text);
    log->used = strlen(log->text);
    *log->length = (void *)log->used;
}

/* Errors go to standard error if the program has no buffer for them, and a lack of PTX always does. */
static Status tell(JitJob *job, Status status, const char *log) {
    write_log(&job->info, status ? "" : log);
    write_log(&job->errors, status ? log : "");
    size_t length = strlen(log);
    if (status && length && (!job->errors.room || status == ERROR_NO_IMAGE))
        report("cannot load a module: %.*s", (int)(length - (log[length - 1] == '\n')), log);
    return status;
}

static Status add_linked(Arena *arena, const char *image, size_t bytes, SourceVec *inputs) {
    LinkedHeader header;
    memcpy(&header, image, sizeof header);
    if (header.bytes > bytes || header.bytes < sizeof header)
        return ERROR_INVALID_IMAGE;
    for (const char *at = image + sizeof header, *end = image + header.bytes; at < end;) {
        const char *name = at;
        uint64_t size;
        at += strnlen(name, (size_t)(end - at)) + 1;
        if (end - at < (ptrdiff_t)sizeof size)
            return ERROR_INVALID_IMAGE;
        memcpy(&size, at, sizeof size);
        if (size > (size_t)(end - (at += sizeof size)))
            return ERROR_INVALID_IMAGE;
        vec_push(arena, inputs, (Source){arena_strdup(arena, name), {arena_copy(arena, at, size), size}});
        at += size;
    }
    return STATUS_OK;
}

/* Text may end before the magic would. */
static bool starts_with(const char *image, size_t bytes, const char *magic, size_t header_bytes) {
    return bytes >= header_bytes && strncmp(image, magic, strlen(magic)) == 0;
}

static bool is_linked(const char *image, size_t bytes) {
    return starts_with(image, bytes, LINKED_MAGIC, sizeof(LinkedHeader));
}

Status image_add(Arena *arena, JitJob *job, const char *name, const void *image, size_t bytes, SourceVec *inputs) {
    static const char wrapper_magic[] = "\xB1\x43\x62\x46";
    if (bytes == SIZE_MAX && starts_with(image, bytes, wrapper_magic, sizeof(NvidiaWrapper)))
        image = ((const NvidiaWrapper *)image)->data;
    if (!image || !bytes)
        return image ? ERROR_INVALID_IMAGE : ERROR_INVALID_VALUE;
    if (starts_with(image, bytes, ELFMAG, SELFMAG))
        return tell(job, ERROR_NO_IMAGE,
                    "it is a cubin, and Ocelot runs only PTX; compile with -ptx, or to a fatbin\n");
    if (is_linked(image, bytes))
        return add_linked(arena, image, bytes, inputs);
    bool is_fatbin = bytes >= sizeof(NvidiaFatbinHeader) && nvidia_is_fatbin(image);
    size_t size =
        is_fatbin ? min_size(nvidia_fatbin_extent(image).size, bytes) : strnlen(image, min_size(bytes, PTRDIFF_MAX));
    vec_push(arena, inputs, (Source){arena_strdup(arena, name), {arena_copy(arena, image, size), size}});
    return STATUS_OK;
}

Status image_read_file(Arena *arena, const char *path, Bytes *contents) {
    return valid(path) ?: check(file_try_read(arena, path, contents), ERROR_FILE_NOT_FOUND);
}

/* A link fails on any symbol that is undefined. So does its result, which is then found in the cache. */
static Status compile(Arena *arena, JitJob *job, const SourceVec *inputs, bool is_link, Module **module) {
    JitOptions options = job->options;
    const char *log = "";
    uint64_t start = monotonic_ns();
    options.scope = JIT_CHECKED_MODULE;
    options.strict |= is_link;
    Status status = jit_load(arena, inputs->items, inputs->count, options, &log, module);
    job->milliseconds += (float)(monotonic_ns() - start) / NS_PER_MS;
    if (job->wall_time)
        memcpy((void *)job->wall_time, &job->milliseconds, sizeof job->milliseconds);
    return tell(job, status, log);
}

Status image_link(Arena *arena, JitJob *job, const SourceVec *inputs, Bytes *image) {
    LinkedHeader header = {LINKED_MAGIC, sizeof header};
    vec_each(input, inputs)
        header.bytes += strlen(input->name) + 1 + sizeof(uint64_t) + input->text.size;
    char *start = arena_array(arena, char, header.bytes), *at = mempcpy(start, &header, sizeof header);
    vec_each(input, inputs) {
        at = mempcpy(stpcpy(at, input->name) + 1, &input->text.size, sizeof(uint64_t));
        at = mempcpy(at, input->text.data, input->text.size);
    }
    *image = (Bytes){start, header.bytes};
    return compile(arena, job, inputs, true, NULL);
}

static void forget_handles(const Module *module) {
    handle_set(module, HANDLE_NONE);
    for (size_t i = 0; i < module->container.catalog.kernels.count; i++)
        handle_set(module->kernel_handles[i], HANDLE_NONE);
}

/* A module that belongs to a context is loaded on its device at once, so that the program hears of a problem now. */
static Status adopt(Module *module, Context *owner) {
    Instance *instance;
    Status status = owner ? module_use(module, owner->device, &instance) : STATUS_OK;
    if (status) {
        jit_unload(module);
        return status;
    }
    vec_each(info, &module->container.catalog.kernels) {
        Function *function = arena_new(&module->arena, Function);
        *function = (Function){module, info, .block = {1, 1, 1}};
        *module_kernel_handle(module, info) = function;
        handle_set(function, HANDLE_FUNCTION);
    }
    handle_set(module, HANDLE_MODULE);
    module->before_unload = forget_handles;
    module->owner = owner;
    return STATUS_OK;
}

Status library_load(const void *image, const char *path, JitList list, Context *owner, Module **module) {
    Arena arena = {0};
    Bytes bytes = {image, SIZE_MAX};
    SourceVec inputs = {0};
    JitJob job;
    Module *loaded;
    Status status =
        STEPS(valid(module) ?: jit_job_read(list, &job), image ? STATUS_OK : image_read_file(&arena, path, &bytes),
              image_add(&arena, &job, image ? "<module>" : path, bytes.data, bytes.size, &inputs),
              compile(&arena, &job, &inputs, is_linked(bytes.data, bytes.size), &loaded), adopt(loaded, owner),
              STORE(module, loaded));
    arena_free(&arena);
    return status;
}
