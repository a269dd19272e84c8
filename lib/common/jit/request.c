#include "common/jit/request.h"

#include "common/fatbin/nvidia.h"
#include "common/fatbin/select.h"
#include "common/support/text.h"
#include "common/system/cache.h"
#include "common/system/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUEST_TARGET, REQUEST_OPTIONS, REQUEST_INPUTS /* Each is a name and a text. */ };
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
    *request = (JitRequest){items.items[REQUEST_TARGET].data, .inputs = inputs, .input_count = count};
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

static JitAnswer compile(Arena *arena, const char *program, const BytesVec *request) {
    Streams streams;
    int error = 0;
    for (int i = 0; i < STREAMS; i++) {
        streams.of[i] = memory_file("ocelot-jit", i == STDIN_FILENO ? bundle_pack(arena, NO_KEY, request) : (Bytes){0});
        if (streams.of[i] < 0)
            error = errno;
    }
    pid_t child = 0;
    error = error ?: process_spawn(&child, (const char *[]){program, NULL}, streams, 0, compiler_environment(arena));
    JitAnswer answer = error ? (JitAnswer){JIT_NO_COMPILER, .log = arena_printf(arena, "cannot run '%s': %s\n", program,
                                                                                strerror(error))}
                             : read_answer(arena, child, streams);
    for (int i = 0; i < STREAMS; i++)
        if (streams.of[i] >= 0)
            close(streams.of[i]);
    return answer;
}

JitAnswer jit_ask(Arena *arena, const char *prefix, const JitRequest *request) {
    const char *program = arena_printf(arena, "%s/" JIT_PROGRAM, prefix);
    Cache cache = cache_open(arena);
    Digest key = {0};
    if (!digest_add_build_id(&key, program))
        cache.problem = "the compiler has no build id";
    BytesVec items = list_request(arena, request), entry;
    vec_each(item, &items)
        digest_add(&key, *item);
    if (cache_get(arena, &cache, key, &entry) && entry.count == ENTRY_ITEMS)
        return (JitAnswer){JIT_DONE, entry.items[ENTRY_LOG].data, entry.items[ENTRY_LIBRARY], .was_cached = true,
                           .is_cached = true};

    JitAnswer answer = compile(arena, program, &items);
    Bytes made[ENTRY_ITEMS] = {[ENTRY_LOG] = text_bytes(answer.log), [ENTRY_LIBRARY] = answer.library};
    answer.is_cached = answer.outcome == JIT_DONE && cache_put(&cache, key, &(BytesVec){made, .count = ENTRY_ITEMS});
    return answer;
}
