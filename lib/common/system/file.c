#include "common/system/file.h"

#include "common/support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* There must be a limit, since a device such as /dev/zero never ends. */
enum { FIRST_READ_BYTES = 4096, MEBIBYTE = 1 << 20, MAX_FILE_BYTES = 2000 * MEBIBYTE };

/* How much of a file's name its draft keeps. lld adds an ending of its own to that, and would replace a '%'. */
enum { DRAFT_STEM_BYTES = NAME_MAX / 2 };

static bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool fail_with(int error) {
    errno = error;
    return false;
}

static bool read_rest(Arena *arena, int file, size_t limit, Bytes *contents) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    size_t size = 0, capacity = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (capacity > limit)
        return fail_with(EFBIG);
    capacity += FIRST_READ_BYTES;
    char *data = arena_try_alloc(arena, capacity, 1);
    for (ssize_t count; data && (count = TEMP_FAILURE_RETRY(read(file, data + size, capacity - size))) != 0;) {
        if (count < 0)
            return false;
        size += (size_t)count;
        if (size > limit)
            return fail_with(EFBIG);
        if (size < capacity)
            continue;
        capacity = 2 * capacity < limit ? 2 * capacity : limit + 1;
        char *larger = arena_try_alloc(arena, capacity, 1);
        data = larger ? memcpy(larger, data, size) : NULL;
    }
    *contents = (Bytes){data, size};
    return data || fail_with(ENOMEM);
}

bool file_read_rest(Arena *arena, int file, Bytes *contents) {
    return read_rest(arena, file, MAX_FILE_BYTES, contents);
}

Bytes file_read_log(Arena *arena, int file) {
    Bytes log;
    lseek(file, 0, SEEK_SET);
    return file_read_rest(arena, file, &log) ? log : text_bytes("");
}

static bool read_path(Arena *arena, const char *path, size_t limit, Bytes *contents) {
    if (is_standard_stream(path))
        return read_rest(arena, STDIN_FILENO, limit, contents);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool done = read_rest(arena, file, limit, contents);
    int error = done ? 0 : errno;
    close(file);
    errno = error;
    return done;
}

bool file_try_read(Arena *arena, const char *path, Bytes *contents) {
    return read_path(arena, path, MAX_FILE_BYTES, contents);
}

bool file_read_at_most(Arena *arena, Diag *diag, const char *path, size_t limit, Bytes *contents) {
    if (read_path(arena, path, limit, contents))
        return true;
    if (errno == EFBIG)
        diag_error(diag, NO_LOC, "cannot read '%s': it is larger than %zu MiB", path, limit / MEBIBYTE);
    else
        diag_error(diag, NO_LOC, "cannot read '%s': %m", path);
    return false;
}

bool file_read(Arena *arena, Diag *diag, const char *path, Bytes *contents) {
    return file_read_at_most(arena, diag, path, MAX_FILE_BYTES, contents);
}

bool file_read_text(Arena *arena, Diag *diag, const char *path, Bytes *text) {
    if (!file_read(arena, diag, path, text))
        return false;
    *text = without_byte_order_mark(*text);
    if (strlen(text->data) == text->size)
        return true;
    return diag_failure(diag, "'%s' is not text in UTF-8", path);
}

bool file_write_rest(int file, Bytes rest) {
    while (rest.size) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, rest.data, rest.size));
        if (count < 0)
            return false;
        rest = (Bytes){rest.data + count, rest.size - (size_t)count};
    }
    return true;
}

/* It lies above the standard streams, which the process may have closed. */
int memory_file(const char *name, Bytes contents) {
    int first = memfd_create(name, MFD_CLOEXEC);
    if (first < 0)
        return -1;
    bool is_full = file_write_rest(first, contents) && lseek(first, 0, SEEK_SET) == 0;
    int file = is_full ? fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    close(first);
    return file;
}

static bool write_to(const char *path, int flags, Bytes contents) {
    if (is_standard_stream(path))
        return file_write_rest(STDOUT_FILENO, contents);
    int file = open(path, O_WRONLY | O_CLOEXEC | flags, DEFFILEMODE);
    if (file < 0)
        return false;
    bool done = file_write_rest(file, contents);
    return close(file) == 0 && done;
}

Draft file_plan_draft(Arena *arena, const char *path) {
    struct stat status;
    if (text_matches(path, "- /dev/stdout /dev/stderr /dev/fd/*") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return (Draft){0};
    char resolved[PATH_MAX];
    const char *final_path = realpath(path, resolved) ? arena_strdup(arena, resolved) : path;
    const char *name = basename(final_path);
    int length = (int)(name - final_path + min_size(strcspn(name, "%"), DRAFT_STEM_BYTES));
    return (Draft){arena_printf(arena, "%.*s.%08x.tmp", length, final_path, arc4random()), final_path};
}

/* Returns the file that could not be written, or NULL. */
static const OutputFile *write_drafts(const OutputFile *files, const Draft *drafts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (drafts[i].path && !write_to(drafts[i].path, O_CREAT | O_EXCL, files[i].contents))
            return &files[i];
    for (size_t i = 0; i < count; i++)
        if (!drafts[i].path && !write_to(files[i].path, O_APPEND, files[i].contents))
            return &files[i];
    for (size_t i = 0; i < count; i++)
        if (drafts[i].path && rename(drafts[i].path, drafts[i].final_path) != 0)
            return &files[i];
    return NULL;
}

bool file_write_all(Arena *arena, Diag *diag, const OutputFile *files, size_t count) {
    Draft *drafts = arena_array(arena, Draft, count);
    for (size_t i = 0; i < count; i++)
        drafts[i] = file_plan_draft(arena, files[i].path);
    const OutputFile *failed = write_drafts(files, drafts, count);
    if (!failed)
        return true;
    diag_error(diag, NO_LOC, "cannot write '%s': %m", failed->path);
    for (size_t i = 0; i < count; i++)
        if (drafts[i].path)
            unlink(drafts[i].path);
    return false;
}

static bool is_same_node(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static bool stat_folder(const char *path, struct stat *status) {
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path) < PATH_MAX &&
           stat(folder, status) == 0;
}

bool file_is_same(const char *path, const char *other) {
    struct stat first, second;
    if (!path || !other || is_standard_stream(path) || is_standard_stream(other))
        return false;
    if (stat(path, &first) == 0 && stat(other, &second) == 0)
        return S_ISREG(first.st_mode) && is_same_node(&first, &second);
    return strcmp(basename(path), basename(other)) == 0 && stat_folder(path, &first) && stat_folder(other, &second) &&
           is_same_node(&first, &second);
}

static const char *find_same(const char *path, const char *const *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (file_is_same(path, others[i]))
            return others[i];
    return NULL;
}

bool file_check_outputs(Diag *diag, const StringVec *outputs, const StringVec *inputs) {
    bool is_safe = true;
    for (size_t i = 0; i < outputs->count; i++) {
        const char *output = outputs->items[i], *input = find_same(output, inputs->items, inputs->count);
        const char *earlier = find_same(output, outputs->items, i);
        if (input && strcmp(input, output) == 0)
            diag_error(diag, NO_LOC, "'%s' is both an input and an output", input);
        else if (input)
            diag_error(diag, NO_LOC, "'%s' is both an input and an output, as '%s'", input, output);
        else if (earlier)
            diag_error(diag, NO_LOC, "two outputs name the same file, '%s'", output);
        is_safe &= !input && !earlier;
    }
    return is_safe;
}

const char *folder_alias(Arena *arena, const char *folder, int *descriptor) {
    bool is_plain = !strpbrk(folder, "%$`\"'\\, \t\r\n") && !strspn(folder, "-@");
    int first = is_plain ? -1 : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (first < 0)
        return folder;
    int inherited = fcntl(first, F_DUPFD, STDERR_FILENO + 1);
    close(first);
    if (inherited < 0)
        return folder;
    if (descriptor)
        *descriptor = inherited;
    return arena_printf(arena, "/proc/self/fd/%d", inherited);
}

void alias_tmpdir(Arena *arena) {
    const char *folder = getenv("TMPDIR");
    if (folder)
        setenv("TMPDIR", folder_alias(arena, folder, NULL), true);
}

static char *make_folder(Arena *arena, const char *parent) {
    return parent && *parent ? mkdtemp(arena_printf(arena, "%s/ocelot-XXXXXX", parent)) : NULL;
}

const char *scratch_path(Arena *arena, Diag *diag, Scratch *scratch, const char *name) {
    if (!scratch->folder && (scratch->folder = make_folder(arena, getenv("TMPDIR")) ?: make_folder(arena, P_tmpdir))) {
        scratch->janitor = (Janitor){scratch->folder, .prefix = ""};
        janitor_start(&scratch->janitor);
        scratch->folder = folder_alias(arena, scratch->folder, &scratch->descriptor);
    }
    if (scratch->folder)
        return arena_printf(arena, "%s/%u-%s", scratch->folder, scratch->files++, name);
    diag_error(diag, NO_LOC, "cannot make a temporary folder: %m");
    return NULL;
}

const char *scratch_write(Arena *arena, Diag *diag, Scratch *scratch, const char *name, Bytes contents) {
    const char *path = scratch_path(arena, diag, scratch, name);
    return path && file_write_all(arena, diag, &(OutputFile){path, contents}, 1) ? path : NULL;
}

void scratch_remove(Scratch *scratch) {
    if (scratch->folder)
        janitor_finish(&scratch->janitor);
    if (scratch->descriptor)
        close(scratch->descriptor);
    *scratch = (Scratch){0};
}
