#include "tools/ocelot/run/run.h"

#include "common/fatbin/nvidia.h"
#include "common/fatbin/select.h"
#include "common/support/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STANDIN_FOLDER "lib/ocelot"

static void extend_variable(Arena *arena, const char *name, const char *item, bool goes_first) {
    const char *old = getenv(name);
    if (old && *old)
        item = arena_printf(arena, "%s:%s", goes_first ? item : old, goes_first ? old : item);
    setenv(name, item, true);
}

/* A preloaded library answers to its soname whatever rpath a program has. LD_PRELOAD cannot hold a space; then it gets
 * a name that only this folder has. */
static bool preload(Arena *arena, Diag *diag, const char *folder, const char *name) {
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    if (strchr(folder, ';') || access(path, R_OK) != 0) {
        diag_error(diag, NO_LOC, "cannot use '%s': %s", path,
                   strchr(folder, ';') ? "the loader cannot take a path with ';'" : strerror(errno));
        return false;
    }
    extend_variable(arena, "LD_PRELOAD", strchr(folder, ' ') ? arena_printf(arena, "ocelot-%s", name) : path, false);
    return true;
}

/* It has room for the thread variables of most programs' libraries, and sees to the others itself. */
static void add_auditor(Arena *arena, const char *folder) {
    if (strstr(getenv("LD_AUDIT") ?: "", STATIC_AUDITOR))
        return;
    /* The loader skips a longer entry. LD_LIBRARY_PATH has the folder too. */
    const char *path = arena_printf(arena, "%s/" STATIC_AUDITOR, folder);
    extend_variable(arena, "LD_AUDIT", strlen(path) < NAME_MAX ? path : STATIC_AUDITOR, false);
    extend_variable(arena, TUNABLES_VARIABLE, TLS_ROOM_TUNABLE "4096", true);
}

/* What cannot be read, such as a script, is left to the system. */
static bool can_run(Arena *arena, Diag *diag, const char *program) {
    const char *path = strchr(program, '/') ? program : process_find(arena, program);
    Embedded embedded;
    return !path || embedded_read(arena, path, &embedded) || embedded_check(diag, program, &embedded);
}

/* Behind the stand-in the loader no longer finds NVIDIA's driver, which keeps a program on the CPU unless it is told.
 */
static void reveal_driver(void) {
    void *library = target_sm(getenv("OCELOT_TARGET") ?: "") ? dlopen(DRIVER_STANDIN, RTLD_LAZY) : NULL;
    struct link_map *map;
    char path[PATH_MAX];
    if (library && !dlsym(library, STANDIN_SYMBOL) && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 &&
        realpath(map->l_name, path))
        setenv(DRIVER_VARIABLE, path, true);
}

int run_on_ocelot(Arena *arena, Diag *diag, const char *prefix, char **command) {
    const char *folder = arena_printf(arena, "%s/" STANDIN_FOLDER, prefix);
    if (!can_run(arena, diag, command[0]) || !check_loadable_prefix(diag, prefix))
        return EXIT_BAD_INPUT;
    /* The runtime comes first, or a call that asks for no version would get an older stand-in's. */
    StringVec libraries = text_split(arena, "libocelot.so " RUNTIME_STANDINS " " DRIVER_STANDIN, " ");
    vec_each(library, &libraries)
        if (!preload(arena, diag, folder, *library))
            return EXIT_BAD_INPUT;
    add_auditor(arena, folder);
    reveal_driver();
    extend_variable(arena, "LD_LIBRARY_PATH", folder, true);
    /* AddressSanitizer refuses to start behind a preloaded library, in case that defines malloc. These do not. */
    extend_variable(arena, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    diag_error(diag, NO_LOC, "cannot run '%s': %m", command[0]);
    return status;
}
