#include "common/settings/keys.h"

#include "common/fatbin/select.h"
#include "common/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 20 };

/* GPU Ocelot's back ends. */
#define BACK_ENDS "llvm emulated nvidia amd remote"
enum { LLVM = 1, EMULATED = 2, NVIDIA = 4, AMD = 8 };

typedef struct Reading {
    FILE *messages;
    const char *path;
    Settings *settings;
    const ConfigEntry *entry;
    const struct Key *key;
    const char *value;        /* The entry's only one, or "". */
    unsigned enabled, listed; /* Back ends. A list overrides the switches. */
} Reading;

typedef struct Key {
    const char *name;
    /* Returns NULL, or what the value should have been. */
    const char *(*apply)(Reading *reading);
    unsigned back_end;
    size_t flag;     /* The offset of a bool in Settings... */
    bool is_negated; /* ...that holds the opposite. */
} Key;

void say(FILE *messages, const char *format, ...) {
    if (!messages)
        return;
    va_list args;
    va_start(args, format);
    flockfile(messages);
    fputs("ocelot: ", messages);
    vfprintf(messages, format, args);
    fputc('\n', messages);
    funlockfile(messages);
    va_end(args);
}

int find_word(const char *word, const char *list) {
    for (int place = 0; *list; place++) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncasecmp(word, list, length) == 0)
            return place;
        list += length + (list[length] != '\0');
    }
    return -1;
}

bool read_whole_number(const char *text, int *number) {
    char *end;
    long value = strtol(text, &end, 10);
    *number = value > INT_MAX ? INT_MAX : value < INT_MIN ? INT_MIN : (int)value;
    return end > text && (!*end || strcmp(end, ".0") == 0);
}

static const char *read_switch(const Reading *reading, bool *is_on) {
    int place = find_word(reading->value, "false true 0 1 no yes off on");
    if (place < 0)
        return "true or false";
    *is_on = place % 2;
    return NULL;
}

static const char *apply_devices(Reading *reading) {
    unsigned listed = 0;
    vec_each(name, &reading->entry->values) {
        int place = find_word(*name, BACK_ENDS);
        if (place < 0)
            return "a list of llvm, emulated, nvidia and amd";
        listed |= 1U << place;
    }
    reading->listed = listed;
    return NULL;
}

static const char *apply_back_end(Reading *reading) {
    bool is_on = reading->enabled & reading->key->back_end;
    const char *expected = read_switch(reading, &is_on);
    reading->enabled = is_on ? reading->enabled | reading->key->back_end : reading->enabled & ~reading->key->back_end;
    return expected;
}

static const char *apply_worker_limit(Reading *reading) {
    int limit;
    if (!read_whole_number(reading->value, &limit))
        return "a whole number";
    reading->settings->max_threads = limit > 0 ? (unsigned)limit : 0;
    return NULL;
}

static const char *apply_flag(Reading *reading) {
    bool *flag = (bool *)((char *)reading->settings + reading->key->flag), is_on = *flag != reading->key->is_negated;
    const char *expected = read_switch(reading, &is_on);
    *flag = is_on != reading->key->is_negated;
    return expected;
}

static const char *apply_optimization(Reading *reading) {
    static const char *const levels[] = {"none debug report instrument memcheck 0", "basic 1", "space 2",
                                         "aggressive full 3"};
    for (unsigned level = 0; level < COUNT_OF(levels); level++) {
        if (find_word(reading->value, levels[level]) >= 0) {
            reading->settings->opt_level = level;
            return NULL;
        }
    }
    return "none, basic, space, aggressive or full";
}

static const char *apply_kernel_filter(Reading *reading) {
    if (reading->entry->values.count > 1)
        return "a kernel's name";
    free((void *)reading->settings->debugged_kernel);
    reading->settings->debugged_kernel = *reading->value ? strdup(reading->value) : NULL;
    return NULL;
}

#define FLAG(name) apply_flag, .flag = offsetof(Settings, name)

static const Key keys[] = {
    {"executive.devices", .apply = apply_devices},
    {"executive.enableLLVM", apply_back_end, .back_end = LLVM},
    {"executive.enableEmulated", apply_back_end, .back_end = EMULATED},
    {"executive.enableNVIDIA", apply_back_end, .back_end = NVIDIA},
    {"executive.enableAMD", apply_back_end, .back_end = AMD},
    {"executive.workerThreadLimit", .apply = apply_worker_limit},
    {"executive.asynchronousKernelLaunch", FLAG(launches_block), .is_negated = true},
    {"executive.optimizationLevel", .apply = apply_optimization},
    {"trace.memoryChecker.enabled", FLAG(checks_memory)},
    {"trace.raceDetector.enabled", FLAG(checks_races)},
    {"trace.memoryChecker.checkInitialization", FLAG(checks_initialization)},
    {"trace.raceDetector.ignoreIrrelevantWrites", FLAG(reports_same_value_writes), .is_negated = true},
    {"trace.debugger.enabled", FLAG(debugs)},
    {"trace.debugger.alwaysAttach", FLAG(debugs_every_kernel)},
    {"trace.debugger.kernelFilter", .apply = apply_kernel_filter},
    /* Older files have these. */
    {"trace.memoryChecker", FLAG(checks_memory)},
    {"trace.raceDetector", FLAG(checks_races)},
};

static void apply_entry(Reading *reading, const ConfigEntry *entry) {
    const Key *key = keys;
    while (key < keys + COUNT_OF(keys) && strcasecmp(key->name, entry->key) != 0)
        key++;
    if (key == keys + COUNT_OF(keys)) {
        if (reading->settings->log)
            say(reading->messages, "%s:%u: %s has no effect", reading->path, entry->line, entry->key);
        return;
    }
    reading->entry = entry;
    reading->key = key;
    reading->value = entry->values.count == 1 ? entry->values.items[0] : "";
    const char *expected = key->apply(reading);
    if (expected)
        say(reading->messages, "%s:%u: ignoring %s: expected %s", reading->path, entry->line, entry->key, expected);
}

static void choose_devices(Settings *settings, unsigned back_ends) {
    settings->devices = (back_ends & (LLVM | EMULATED) ? 1U << PROCESSOR_CPU : 0) |
                        (back_ends & NVIDIA ? 1U << PROCESSOR_NVIDIA : 0) | (back_ends & AMD ? 1U << PROCESSOR_AMD : 0);
    if ((back_ends & (LLVM | EMULATED)) == EMULATED)
        settings->first_tier = OCELOT_TIER_THREAD;
}

/* Returns NULL, or why not. A pipe of that name must not stop every program that starts beside it. */
static const char *read_file(Arena *arena, const char *path, Bytes *text) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return strerror(errno);
    struct stat status;
    const char *problem = fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ? "it is not a plain file"
                          : status.st_size > MAX_FILE_BYTES                     ? "it is too large"
                          : file_read_rest(arena, file, text)                   ? NULL
                                                                                : strerror(errno);
    close(file);
    return problem;
}

static void apply_file(Arena *arena, Reading *reading) {
    Bytes text = {0};
    const char *problem = read_file(arena, reading->path, &text);
    if (problem) {
        say(reading->messages, "cannot read %s: %s", reading->path, problem);
        return;
    }
    Config config = config_parse(arena, text);
    if (config.error)
        say(reading->messages, "%s:%u: %s; the file is ignored", reading->path, config.error_line, config.error);
    else if (reading->settings->log)
        say(reading->messages, "reading %s", reading->path);
    vec_each(entry, &config.entries)
        apply_entry(reading, entry);
    choose_devices(reading->settings, reading->listed ?: reading->enabled);
}

void apply_config_file(FILE *messages, Settings *settings) {
    const char *named = getenv(CONFIG_VARIABLE);
    Reading reading = {messages, named && *named ? named : CONFIG_FILE, settings,
                       .enabled = LLVM | EMULATED | NVIDIA | AMD};
    /* A privileged program would show its caller parts of any file. */
    if (getauxval(AT_SECURE) || strcmp(reading.path, "/dev/null") == 0 ||
        (reading.path != named && access(reading.path, F_OK) != 0))
        return;
    Arena arena = {0};
    apply_file(&arena, &reading);
    arena_free(&arena);
}
