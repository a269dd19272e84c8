#include "core/tools.h"

#include "core/device/device.h"
#include "core/memory/memory.h"
#include "core/module/jit.h"
#include "core/stream/queue.h"

#include <dlfcn.h>
#include <unistd.h>

const Tools *tools;
static _Thread_local bool is_forking;

bool is_tuning_fork(void) {
    return is_forking;
}

static pid_t tuning_fork(void) {
    is_forking = true;
    pid_t child = fork();
    is_forking = child == 0;
    if (child == 0)
        tools = NULL;
    return child;
}

bool tools_open(void) {
    if (!settings_ask_for_tools(settings()))
        return true;
    static ToolServices services = {
        .tuning_fork = tuning_fork, .memory_search = memory_search, .current_stream = queue_current_label};
    device_ops_of_kind[PROCESSOR_CPU]->serve_tools(&services);
    services.settings = settings();
    services.prefix = runtime_prefix();
    Arena arena = {0};
    void *library = dlopen(arena_printf(&arena, "%s/" TOOLS_LIBRARY, runtime_prefix()), RTLD_NOW | RTLD_LOCAL);
    arena_free(&arena);
    __typeof__(ocelot_tools_start) *start = library ? dlsym(library, "ocelot_tools_start") : NULL;
    if (start)
        tools = start(&services);
    else
        report("%s", dlerror());
    return tools;
}
