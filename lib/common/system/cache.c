#include "common/system/cache.h"

#include "common/support/text.h"
#include "common/system/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file with one byte for each block in use. */
#define LEDGER "ledger"

enum { BLOCK_BYTES = 4096, DEFAULT_LIMIT = 1 << 30, KEY_DIGITS = 2 * sizeof(Digest), BITS_PER_UNIT = 10 };

enum { WAIT_MICROSECONDS = 500, MAX_WAITS = 1000 };

typedef struct Entry {
    const char *name;
    struct timespec used;
    uint64_t bytes;
} Entry;

typedef Vec(Entry) EntryVec;

static const char *absolute_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

/* Returns NULL, or why the cache is off. */
static const char *read_limit(Arena *arena, uint64_t *limit) {
    static const char units[] = "KMG";
    const char *text = secure_getenv(CACHE_SIZE_VARIABLE);
    if (!text || !*text)
        return NULL;
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    unsigned shift = unit ? BITS_PER_UNIT * (unsigned)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || end[unit != NULL] || count > (uint64_t)INT64_MAX >> shift)
        return arena_printf(arena, CACHE_SIZE_VARIABLE "=%s is not a size such as 500M or 2G", text);
    *limit = count << shift;
    return count ? NULL : CACHE_SIZE_VARIABLE " is 0";
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
}

/* Returns NULL, or why the folder cannot be used. */
static const char *claim_folder(Arena *arena, const char *folder) {
    struct stat status;
    if (stat(folder, &status) != 0)
        make_folders(arena_strdup(arena, folder));
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return "its folder cannot be made";
    if (status.st_uid != geteuid())
        return "its folder belongs to another user";
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) && chmod(folder, status.st_mode & S_IRWXU) != 0 && errno != EROFS)
        return "its folder cannot be made private";
    return NULL;
}

Cache cache_open(Arena *arena) {
    const char *root = absolute_variable("XDG_CACHE_HOME"), *home = absolute_variable("HOME");
    Cache cache = {.limit = DEFAULT_LIMIT};
    if (root || home)
        cache.folder = arena_printf(arena, root ? "%s/ocelot" : "%s/.cache/ocelot", root ? root : home);
    cache.problem = read_limit(arena, &cache.limit);
    if (!cache.problem)
        cache.problem = cache.folder ? claim_folder(arena, cache.folder) : "neither XDG_CACHE_HOME nor HOME is set";
    return cache;
}

static const char *path_of(Arena *arena, const Cache *cache, Digest key) {
    return arena_printf(arena, "%s/%s", cache->folder, digest_text(arena, key));
}

/* Entries hold code, so one that somebody else could have written is never read. */
static bool is_private(int file) {
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool cache_get(Arena *arena, const Cache *cache, Digest key, BytesVec *items) {
    int file = cache->problem ? -1 : open(path_of(arena, cache, key), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    Bytes bundle;
    bool found = is_private(file) && file_read_rest(arena, file, &bundle) && bundle_unpack(arena, key, bundle, items);
    if (found)
        futimens(file, NULL);
    close(file);
    return found;
}

/* Drafts count too, so that those of killed writers go in their turn. */
static EntryVec list_entries(Arena *arena, DIR *folder, int descriptor) {
    EntryVec entries = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));)
        if (strspn(file->d_name, "0123456789abcdef") == KEY_DIGITS &&
            fstatat(descriptor, file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            vec_push(arena, &entries,
                     (Entry){arena_strdup(arena, file->d_name), status.st_mtim,
                             align_up((size_t)status.st_size, BLOCK_BYTES)});
    return entries;
}

static int compare_ages(const void *first, const void *second) {
    struct timespec a = ((const Entry *)first)->used, b = ((const Entry *)second)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec ? -1 : 1) : (int)(a.tv_nsec - b.tv_nsec);
}

static CacheUsage remove_oldest(Arena *arena, DIR *folder, int descriptor, uint64_t bytes) {
    EntryVec entries = list_entries(arena, folder, descriptor);
    CacheUsage usage = {.entries = entries.count};
    vec_each(entry, &entries)
        usage.bytes += entry->bytes;
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), compare_ages);
    vec_each(entry, &entries)
        if ((usage.bytes > bytes || !bytes) && (unlinkat(descriptor, entry->name, 0) == 0 || errno == ENOENT))
            usage = (CacheUsage){usage.entries - 1, usage.bytes - entry->bytes};
    return usage;
}

CacheUsage cache_trim(const Cache *cache, uint64_t bytes) {
    DIR *folder = cache->folder ? opendir(cache->folder) : NULL;
    int descriptor = folder ? dirfd(folder) : -1;
    if (descriptor < 0)
        return (CacheUsage){0};
    Arena arena = {0};
    CacheUsage usage = remove_oldest(&arena, folder, descriptor, bytes);
    if (!bytes)
        unlinkat(descriptor, LEDGER, 0);
    arena_free(&arena);
    closedir(folder);
    return usage;
}

/* The ledger is written before the entry, so a kill makes it too long, which only brings the next count forward. A
 * count leaves a quarter free, so that counts are rare. */
static bool make_room(Arena *arena, const Cache *cache, int ledger, size_t bytes) {
    off_t blocks = lseek(ledger, 0, SEEK_END);
    if (blocks <= 0 || (uint64_t)blocks * BLOCK_BYTES + bytes > cache->limit) {
        uint64_t room = cache->limit - bytes;
        if (ftruncate(ledger, (off_t)(cache_trim(cache, room - room / 4 + 1).bytes / BLOCK_BYTES)) != 0)
            return false;
    }
    return file_write_rest(ledger, (Bytes){arena_alloc(arena, bytes / BLOCK_BYTES, 1), bytes / BLOCK_BYTES});
}

/* Writers take turns, or each would make room only for its own entry. One that is stopped holds up nobody for long. */
static bool take_turn(int ledger) {
    for (int waits = 0; flock(ledger, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; waits++) {
        if (waits == MAX_WAITS)
            return false;
        usleep(WAIT_MICROSECONDS);
    }
    return true;
}

static bool fits(const Cache *cache, size_t bytes) {
    /* A write past the process's own limit on files would kill it. */
    struct rlimit most;
    return bytes <= cache->limit && getrlimit(RLIMIT_FSIZE, &most) == 0 && bytes <= most.rlim_cur &&
           cache->limit / BLOCK_BYTES <= most.rlim_cur;
}

static int open_ledger(Arena *arena, const Cache *cache) {
    return open(arena_printf(arena, "%s/" LEDGER, cache->folder), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                S_IRUSR | S_IWUSR);
}

static bool store(Arena *arena, const char *path, Bytes bundle) {
    char *draft = arena_printf(arena, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    bool done = file_write_rest(file, bundle);
    if (close(file) == 0 && done && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

const char *cache_put_file(Arena *arena, const Cache *cache, Digest key, Bytes contents) {
    size_t bytes = align_up(contents.size, BLOCK_BYTES);
    int ledger = !cache->problem && fits(cache, bytes) ? open_ledger(arena, cache) : -1;
    bool done = ledger >= 0 && take_turn(ledger) && make_room(arena, cache, ledger, bytes) &&
                store(arena, path_of(arena, cache, key), contents);
    if (ledger >= 0) {
        flock(ledger, LOCK_UN); /* A child that has just been forked may share it. */
        close(ledger);
    }
    return done ? path_of(arena, cache, key) : NULL;
}

bool cache_put(const Cache *cache, Digest key, const BytesVec *items) {
    Arena arena = {0};
    bool done = !cache->problem && cache_put_file(&arena, cache, key, bundle_pack(&arena, key, items));
    arena_free(&arena);
    return done;
}
