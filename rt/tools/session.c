#include "tools/session.h"

#include "common/system/file.h"
#include "tools/events.h"
#include "tools/tune/tune.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Session session;
static pid_t owner; /* A forked child has no tools of its own to finish. */

void complain(const char *format, ...) {
    Arena arena = {0};
    va_list args;
    va_start(args, format);
    fprintf(stderr, "ocelot: %s\n", arena_vprintf(&arena, format, args));
    va_end(args);
    arena_free(&arena);
}

/* One write to the end of the file, so that the records of several processes do not mix. The file is not kept open,
 * since programs close what they do not know. */
void send_record(json_t *record) {
    static bool has_complained;
    char *text = session.spool ? json_dumps(record, JSON_COMPACT) : NULL;
    json_decref(record);
    if (!text)
        return;
    size_t length = strlen(text);
    text[length] = '\n';
    int file = open(session.spool, O_WRONLY | O_APPEND | O_CLOEXEC);
    if ((file < 0 || !file_write_rest(file, (Bytes){text, length + 1})) && !has_complained) {
        complain("cannot write to '%s': %m", session.spool);
        has_complained = true;
    }
    if (file >= 0)
        close(file);
    free(text);
}

static bool start_plugin(const char *path, const char *argument) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(ocelot_plugin_init) *init = library ? dlsym(library, "ocelot_plugin_init") : NULL;
    if (!init) {
        complain("cannot load a plug-in: %s", dlerror());
        return false;
    }
    OcelotPlugin plugin = {0};
    int status = init(&plugin, argument);
    if (status) {
        complain("the plug-in '%s' did not start: it returned %d", path, status);
        return false;
    }
    if (plugin.instruction || plugin.memory)
        need_probes(PROBES_INSTRUCTIONS);
    else if (plugin.block_begin || plugin.block_end || plugin.barrier)
        need_probes(PROBES_MEMORY);
    add_listener((Listener){.plugin = plugin});
    return true;
}

static bool start_plugins(json_t *plugins) {
    size_t index;
    json_t *plugin;
    json_array_foreach(plugins, index, plugin) {
        const char *path = json_path_value(&session.names, json_array_get(plugin, 0));
        const char *argument = json_path_value(&session.names, json_array_get(plugin, 1));
        if (!path || !argument || !start_plugin(path, argument))
            return false;
    }
    return true;
}

/* Each gets the member of the request that has its name, or NULL. It says why if it returns false. */
static const struct {
    const char *name;
    bool (*start)(json_t *options);
} known_tools[] = {
    {"plugins", start_plugins}, {"check", start_checker}, {"profile", start_profiler},
    {"debug", start_debugger},  {"tune", start_tuning},
};

EXPORT const Tools *ocelot_tools_start(const ToolServices *services) {
    static Tools sources;
    const Settings *settings = services->settings;
    static json_t *request; /* The tools keep parts of it. */
    request = json_loads(settings->tools ?: "{}", 0, NULL);
    if (!json_is_object(request)) {
        complain(TOOLS_VARIABLE " is for `ocelot` to set");
        return NULL;
    }
    session = (Session){.services = services};
    session.spool = json_path_value(&session.names, json_object_get(request, "spool"));
    for (size_t i = 0; i < COUNT_OF(known_tools); i++)
        if (!known_tools[i].start(json_object_get(request, known_tools[i].name)))
            return NULL;
    owner = getpid();
    sources = event_sources;
    sources.run_launch = session.run_launch;
    sources.isolates_memory = session.isolates_memory;
    /* The probes take most of the time, so more optimization gains nothing. With registers in memory, none does. */
    sources.rebuild = (JitOptions){.opt_level = session.probes == PROBES_REGISTERS ? 0 : 1,
                                   .is_substitute = session.probes != PROBES_NONE,
                                   .probes = session.probes};
    return &sources;
}

/* After the program's own destructors, which may still free memory or launch kernels. */
__attribute__((destructor)) static void finish(void) {
    if (owner == getpid())
        announce_finish();
}
