#include "common/settings/settings.h"

#include "common/settings/keys.h"

#include <stdlib.h>
#include <string.h>

#define CAPABILITIES "5.0 5.2 5.3 6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.8 8.9 9.0 10.0 10.1 10.3 11.0 12.0 12.1"

typedef enum Name { TIER, THREADS, CAPABILITY, LOG, BLOCKING, DEBUG_INFO, EXTENSIONS, NAMES } Name;

static const struct {
    const char *name;
    const char *choices; /* NULL for a count. */
    const char *expected;
} variables[NAMES] = {
    [TIER] = {"OCELOT_TIER", "vector warp thread", "vector, warp or thread"},
    [THREADS] = {"OCELOT_THREADS", NULL, "a positive whole number"},
    [CAPABILITY] = {"OCELOT_CAPABILITY", CAPABILITIES, "one of " CAPABILITIES},
    [LOG] = {"OCELOT_LOG", "0 1", "0 or 1"},
    [BLOCKING] = {"CUDA_LAUNCH_BLOCKING", "0 1", "0 or 1"},
    [DEBUG_INFO] = {"OCELOT_DEBUG_INFO", "0 1", "0 or 1"},
    [EXTENSIONS] = {"OCELOT_EXTENSIONS", "0 1", "0 or 1"},
};

/* -1 if the value is not allowed. */
static int number_of(Name name, const char *value) {
    int count;
    if (name == CAPABILITY && find_word(value, CAPABILITIES) >= 0)
        return 10 * (int)strtol(value, NULL, 10) + value[strlen(value) - 1] - '0';
    if (variables[name].choices)
        return find_word(value, variables[name].choices);
    return read_whole_number(value, &count) && count > 0 ? count : -1;
}

const char *settings_check(const char *variable, const char *value) {
    for (Name name = 0; name < NAMES; name++)
        if (strcmp(variable, variables[name].name) == 0 && number_of(name, value) < 0)
            return variables[name].expected;
    return NULL;
}

static unsigned read_variable(FILE *messages, Name name, unsigned otherwise) {
    const char *value = getenv(variables[name].name);
    if (!value || !*value)
        return otherwise;
    int number = number_of(name, value);
    if (number < 0)
        say(messages, "ignoring %s=%s: expected %s", variables[name].name, value, variables[name].expected);
    return number < 0 ? otherwise : (unsigned)number;
}

/* Devices judge OCELOT_TARGET. */
Settings settings_read(FILE *messages) {
    Settings settings = {.devices = ~0U, .opt_level = 3, .log = read_variable(messages, LOG, false)};
    apply_config_file(messages, &settings);
    settings.first_tier = read_variable(messages, TIER, settings.first_tier);
    settings.max_threads = read_variable(messages, THREADS, settings.max_threads);
    settings.capability = read_variable(messages, CAPABILITY, 0);
    settings.launches_block = read_variable(messages, BLOCKING, settings.launches_block);
    settings.debug_info = read_variable(messages, DEBUG_INFO, false);
    settings.uses_extensions = read_variable(messages, EXTENSIONS, true);
    const char *tools = secure_getenv(TOOLS_VARIABLE);
    settings.tools = tools && *tools ? strdup(tools) : NULL;
    const char *target = getenv("OCELOT_TARGET");
    if (target && *target) {
        settings.target = strdup(target);
        settings.devices = ~0U;
    }
    return settings;
}
