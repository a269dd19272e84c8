/* An auditor (rtld-audit(7)), which the loader tells of each program and library before any of its code runs.
 *
 * It has a libc of its own, which knows nothing of the program's threads and forks. So once the program has started,
 * it keeps away from malloc() and stdio. The loader's lock guards its variables. */
#include "common/fatbin/nvidia.h"
#include "interpose/static.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define PIECE(text) {(void *)(text), strlen(text)}

enum { DEFAULT_TLS_ROOM = 512 }; /* glibc's, which is left for the libraries that are opened later. */

static bool has_started;
static LoadedFile runtime; /* Kept mapped, since the file may be replaced while the program runs. */

static LoadedFile map_file(const struct link_map *map) {
    /* There is no interpreter if the loader itself was run, with the program as its argument. */
    const char *program = getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
    int descriptor = open(*map->l_name ? map->l_name : program, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (LoadedFile){0};
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    return data == MAP_FAILED ? (LoadedFile){0} : (LoadedFile){{data, size}, map->l_addr};
}

static void unmap_file(const LoadedFile *file) {
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
}

/* Room for thread variables */

static size_t tls_bytes(const struct link_map *map) {
    LoadedFile file = map_file(map);
    const Elf64_Ehdr *header = (const void *)file.bytes.data;
    size_t bytes = 0;
    for (size_t i = 0; header && i < header->e_phnum; i++) {
        const Elf64_Phdr *segment = (const Elf64_Phdr *)(file.bytes.data + header->e_phoff) + i;
        bytes += segment->p_type == PT_TLS ? segment->p_memsz + segment->p_align : 0;
    }
    unmap_file(&file);
    return bytes;
}

/* The last setting counts. */
static size_t tls_room(const char *tunables) {
    size_t room = DEFAULT_TLS_ROOM;
    while ((tunables = strstr(tunables, TLS_ROOM_TUNABLE)))
        room = strtoul(tunables += strlen(TLS_ROOM_TUNABLE), NULL, 0);
    return room;
}

/* Returns only if it fails. */
static void start_again(void) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return;
    char *text = NULL;
    size_t size = 0;
    FILE *copy = open_memstream(&text, &size);
    for (int byte; copy && (byte = getc(file)) != EOF;)
        putc(byte, copy);
    fclose(file);
    char **words = copy && fclose(copy) == 0 ? (char **)calloc(argz_count(text, size) + 1, sizeof *words) : NULL;
    if (words) {
        argz_extract(text, size, words);
        /* A process is named after the path by which it was started. */
        char path[PATH_MAX];
        execv(realpath("/proc/self/exe", path) ?: "/proc/self/exe", words);
    }
    free((void *)words);
    free(text);
}

/* For an auditor's sake, glibc lays out thread variables before it has seen the libraries that the program starts with.
 * Theirs must then fit in the spare room, and those of ThreadSanitizer or jemalloc need far more than the usual. The
 * room comes out of every thread's stack, so it cannot be large for all. No code of the program has run yet. */
static void make_tls_room(const struct link_map *library) {
    static size_t needed = DEFAULT_TLS_ROOM;
    const char *tunables = getenv(TUNABLES_VARIABLE) ?: "";
    size_t room = tls_room(tunables);
    char *more;
    needed += tls_bytes(library);
    if (needed <= room ||
        asprintf(&more, "%s%s" TLS_ROOM_TUNABLE "%zu", tunables, *tunables ? ":" : "", room + needed) < 0)
        return;
    if (setenv(TUNABLES_VARIABLE, more, true) == 0)
        start_again();
    free(more);
}

/* What the loader calls */

static void examine(const struct link_map *map) {
    LoadedFile file = map_file(map);
    const char *error = has_static_runtime(&file) ? replace_static_runtime(&file, &runtime) : NULL;
    unmap_file(&file);
    if (!error)
        return;
    const char *name = *map->l_name ? map->l_name : program_invocation_name;
    struct iovec line[] = {PIECE("ocelot: cannot replace NVIDIA's static runtime in '"), PIECE(name), PIECE("': "),
                           PIECE(error), PIECE("\n")};
    (void)!writev(STDERR_FILENO, line, COUNT_OF(line));
}

EXPORT unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name) */
EXPORT void la_activity(uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
    (void)cookie;
    if (space != LM_ID_BASE)
        return 0;
    if (!has_started && *map->l_name)
        make_tls_room(map);
    if (runtime.bytes.size) {
        examine(map);
    } else if (!has_started && strstr(basename(map->l_name), "libocelot.so")) {
        /* The program, and what the user preloads, come before the runtime. */
        runtime = map_file(map);
        for (const struct link_map *earlier = map->l_prev; earlier; earlier = earlier->l_prev)
            examine(earlier);
    }
    return 0;
}
/* NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name) */
