#include "common/jit/request.h"

#include "common/fatbin/nvidia.h"
#include "common/fatbin/select.h"
#include "common/support/text.h"
#include "common/system/cache.h"
#include "common/system/process.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUEST_TARGET, REQUEST_OPTIONS, REQUEST_KERNEL, REQUEST_INPUTS /* Each is a name and a text. */ };
enum { ANSWER_OUTCOME, ANSWER_LIBRARY, ANSWER_ITEMS };
enum { ENTRY_LOG, ENTRY_LIBRARY, ENTRY_ITEMS };

#define BYTES_OF(object) ((Bytes){(const char *)&(object), sizeof(object)})
#define NO_KEY ((Digest){0})

const char *jit_target(const char *forced) {
    X86Level level = forced ? x86_level_named(forced) : x86_host_level();
    return level == X86_NONE ? forced : x86_level_name(level);
}

unsigned jit_capability(const char *forced, unsigned device_capability) {
    return (forced ? target_sm(forced) : 0) ?: device_capability;
}

static int by_contents(const void *first, const void *second) {
    Bytes a = ((const Source *)first)->text, b = ((const Source *)second)->text;
    return a.size == b.size ? memcmp(a.data, b.data, a.size) : a.size < b.size ? -1 : 1;
}

const Source *jit_embedded_inputs(Arena *arena, const Bytes *fatbins, size_t count) {
    Source *inputs = arena_array(arena, Source, count);
    for (size_t i = 0; i < count; i++)
        inputs[i] = (Source){"<embedded PTX>", fatbins[i]};
    qsort(inputs, count, sizeof *inputs, by_contents);
    return inputs;
}

JitRequest jit_kernel_request(Arena *arena, const char *target, JitOptions options, const Container *container,
                              const KernelInfo *kernel, const uint32_t *block) {
    Source *inputs = arena_array(arena, Source, container->units.count);
    for (size_t i = 0; i < container->units.count; i++)
        inputs[i] = (Source){container->units.items[i].name, container->units.items[i].packed_ptx};
    JitRequest request = {
        target,
        {JIT_KERNEL, options.opt_level, options.debug_info, .probes = options.probes, .unit = kernel->unit},
        inputs,
        container->units.count,
        .kernel = kernel->name};
    if (block)
        memcpy(request.options.block, block, sizeof request.options.block);
    return request;
}

static bool takes_same_ptx(const JitRequest *request, unsigned capability) {
    for (size_t i = 0; i < request->input_count; i++)
        if (!nvidia_same_ptx(request->inputs[i].text, request->options.capability, capability))
            return false;
    return true;
}

static BytesVec list_request(Arena *arena, const JitRequest *request) {
    /* Capabilities that take the same PTX share an entry. */
    JitOptions *options = (JitOptions *)arena_copy(arena, &request->options, sizeof *options);
    while (options->capability && takes_same_ptx(request, options->capability - 1))
        options->capability--;
    BytesVec items = {0};
    vec_push(arena, &items, text_bytes(request->target));
    vec_push(arena, &items, BYTES_OF(*options));
    vec_push(arena, &items, text_bytes(request->kernel ?: ""));
    for (size_t i = 0; i < request->input_count; i++) {
        vec_push(arena, &items, text_bytes(request->inputs[i].name));
        vec_push(arena, &items, request->inputs[i].text);
    }
    return items;
}

bool jit_read_request(Arena *arena, JitRequest *request) {
    Bytes bundle;
    BytesVec items;
    if (!file_read_rest(arena, STDIN_FILENO, &bundle) || !bundle_unpack(arena, NO_KEY, bundle, &items) ||
        items.count <= REQUEST_INPUTS + 1 || items.items[REQUEST_OPTIONS].size != sizeof request->options)
        return false;
    size_t count = (items.count - REQUEST_INPUTS) / 2;
    Source *inputs = arena_array(arena, Source, count);
    for (size_t i = 0; i < count; i++)
        inputs[i] = (Source){items.items[REQUEST_INPUTS + 2 * i].data, items.items[REQUEST_INPUTS + 2 * i + 1]};
    *request = (JitRequest){items.items[REQUEST_TARGET].data, .inputs = inputs, .input_count = count,
                            .kernel = items.items[REQUEST_KERNEL].data};
    memcpy(&request->options, items.items[REQUEST_OPTIONS].data, sizeof request->options);
    return true;
}

bool jit_write_answer(Arena *arena, JitOutcome outcome, Bytes library) {
    Bytes items[ANSWER_ITEMS] = {[ANSWER_OUTCOME] = BYTES_OF(outcome), [ANSWER_LIBRARY] = library};
    return file_write_rest(STDOUT_FILENO, bundle_pack(arena, NO_KEY, &(BytesVec){items, .count = ANSWER_ITEMS}));
}

/* What was meant for the process that asks, such as a sanitizer or its own C++ library, must not get into LLVM. */
static char **compiler_environment(Arena *arena) {
    StringVec kept = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (!text_after(*entry, "LD_"))
            vec_push(arena, &kept, *entry);
    vec_push(arena, &kept, NULL);
    return (char **)kept.items;
}

/* The process may reap or ignore its children, so the exit status is not relied on. */
static JitAnswer read_answer(Arena *arena, pid_t child, Streams streams) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    Bytes log = file_read_log(arena, streams.of[STDERR_FILENO]);
    BytesVec items;
    if (!bundle_unpack(arena, NO_KEY, file_read_log(arena, streams.of[STDOUT_FILENO]), &items) ||
        items.count != ANSWER_ITEMS)
        return (JitAnswer){JIT_FAILED,
                           .log = arena_printf(arena, "%sthe compiler gave no answer: %s\n", log.data,
                                               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended early")};
    JitAnswer answer = {.log = log.data, .library = items.items[ANSWER_LIBRARY]};
    memcpy(&answer.outcome, items.items[ANSWER_OUTCOME].data, sizeof answer.outcome);
    return answer;
}

static JitAnswer compile(Arena *arena, const char *program, const JitRequest *request, const BytesVec *items) {
    Streams streams;
    int error = 0;
    for (int i = 0; i < STREAMS; i++) {
        streams.of[i] = memory_file("ocelot-jit", i == STDIN_FILENO ? bundle_pack(arena, NO_KEY, items) : (Bytes){0});
        if (streams.of[i] < 0)
            error = errno;
    }
    /* In a group of its own, since a Ctrl-C that the program survives must not cost it a kernel. */
    pid_t child = 0;
    error = error
                ?: process_spawn(&child, (const char *[]){program, NULL}, streams, POSIX_SPAWN_SETPGROUP,
                                 compiler_environment(arena));
    if (!error && request->terminal)
        jit_show_wait(request, child);
    JitAnswer answer = error ? (JitAnswer){JIT_NO_COMPILER, .log = arena_printf(arena, "cannot run '%s': %s\n", program,
                                                                                strerror(error))}
                             : read_answer(arena, child, streams);
    for (int i = 0; i < STREAMS; i++)
        if (streams.of[i] >= 0)
            close(streams.of[i]);
    return answer;
}

/* A request, and its place in the cache. */
typedef struct Lookup {
    const char *program;
    BytesVec items;
    Cache cache;
    Digest key;
} Lookup;

static bool look_up(Arena *arena, const char *prefix, const JitRequest *request, Lookup *lookup, JitAnswer *answer) {
    *lookup = (Lookup){arena_printf(arena, "%s/" JIT_PROGRAM, prefix), list_request(arena, request),
                       .cache = cache_open(arena)};
    if (!digest_add_build_id(&lookup->key, lookup->program))
        lookup->cache.problem = "the compiler has no build id";
    vec_each(item, &lookup->items)
        digest_add(&lookup->key, *item);
    BytesVec entry;
    if (!cache_get(arena, &lookup->cache, lookup->key, &entry) || entry.count != ENTRY_ITEMS)
        return false;
    *answer = (JitAnswer){JIT_DONE, entry.items[ENTRY_LOG].data, entry.items[ENTRY_LIBRARY], .was_cached = true,
                          .is_cached = true};
    return true;
}

bool jit_recall(Arena *arena, const char *prefix, const JitRequest *request, JitAnswer *answer) {
    return look_up(arena, prefix, request, &(Lookup){0}, answer);
}

JitAnswer jit_ask(Arena *arena, const char *prefix, const JitRequest *request) {
    Lookup lookup;
    JitAnswer answer;
    if (look_up(arena, prefix, request, &lookup, &answer))
        return answer;
    answer = compile(arena, lookup.program, request, &lookup.items);
    Bytes made[ENTRY_ITEMS] = {[ENTRY_LOG] = text_bytes(answer.log), [ENTRY_LIBRARY] = answer.library};
    answer.is_cached =
        answer.outcome == JIT_DONE && cache_put(&lookup.cache, lookup.key, &(BytesVec){made, .count = ENTRY_ITEMS});
    return answer;
}
